/*
 * What is known about one host: when it may next be asked, how many requests
 * it may have at once, and whether it is worth asking at all.  Times are
 * monotonic, and are passed in so that the rules can be tested.
 */

#ifndef PITH_NET_HOST_H
#define PITH_NET_HOST_H

#include "net/net.h"

/* How one attempt went wrong, which decides what is tried next. */
enum error_class {
	ERROR_NONE,
	ERROR_FINAL,     /* this request will never work */
	ERROR_TRANSIENT, /* a 5xx, a reset, a cut body */
	ERROR_TIMEOUT,
	ERROR_LATE,        /* it outlasted a short wait, which is no fault */
	ERROR_THROTTLED,   /* 429, 503 or the like */
	ERROR_UNREACHABLE, /* no connection could be made */
	/* A bad certificate, or an address that is not allowed. */
	ERROR_UNUSABLE
};

/* One attempt's ending. */
struct report {
	enum error_class error_class;
	int64_t started;
	/* How long the host asked for; negative if it did not. */
	int64_t retry_after;
	bool arriving; /* it timed out while its body was still coming */
};

/* First in, first out.  end is the last link, and is valid if first is set. */
struct transfer_queue {
	struct transfer *first, **end;
};

struct host {
	struct host *next;
	char *origin;
	const struct policy *policy;
	const struct net_options *options;
	char *pace_path; /* shared with other runs; NULL if there is no cache */
	struct transfer_queue waiting;
	int64_t next_turn; /* at its rate, in this run */
	int64_t
	    next_start; /* that, less its burst, unless it has to wait longer */

	unsigned active, window; /* requests in flight, and the most allowed */
	int64_t narrowed;        /* when the window was last made smaller */
	bool contacted; /* its first connection has been made, or has failed */
	int64_t answered; /* when it last gave a proper answer */
	bool multiplexes; /* it has answered over HTTP/2 */

	/* Since its last proper answer: */
	unsigned rounds;   /* failures, counting those of one moment once */
	unsigned failures; /* transfers that have failed */
	unsigned timeouts; /* rounds of them */
	int64_t next_round;

	/* Transfers wait for a pause to end.  During a cooldown they fail. */
	int64_t paused_until, cooldown_until, next_cooldown;
	int64_t silent_until; /* before which short waits fail at once */
	int64_t announced;    /* the end of the last pause that was shown */
	struct error why;     /* it is paused or in a cooldown */
};

/* Keeps policy and options. */
struct host *host_new(struct str origin, const struct policy *policy,
    const struct net_options *options);
void host_free(struct host *host);

/* Forgets its failures, but not a pause that it asked for. */
void host_forgive(struct host *host);

/*
 * Takes the host's next turn if it has come.  If not, lowers *wake to when it
 * may.  This is also where a pause that another run was asked for is learned.
 */
bool host_claim(struct host *host, int64_t now, int64_t *wake);

/*
 * Whether an attempt that is still running has outlasted a short wait.  If the
 * host has answered nothing meanwhile, it counts as silent until it does.
 */
bool host_is_late(struct host *host, int64_t started, int64_t now);

/*
 * Learns from an attempt, which no longer counts as active.  Returns whether
 * transfer should be tried again, and sets when.
 */
bool host_note(struct host *host, struct transfer *transfer,
    const struct report *report, int64_t now);

#endif
