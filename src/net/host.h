/*
 * What is known about one host: when it may next be asked, and whether to
 * bother.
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
	ERROR_THROTTLED,   /* 429 or 503 */
	ERROR_UNREACHABLE, /* no connection could be made */
	/* A bad certificate, or an address that is not allowed. */
	ERROR_UNUSABLE
};

/* One attempt's ending.  Times are monotonic. */
struct report {
	enum error_class error_class;
	int64_t started;
	/* How long the host asked for; negative if it did not. */
	int64_t retry_after;
};

/* First in, first out.  end is the last link, and is valid if first is set. */
struct transfer_queue {
	struct transfer *first, **end;
};

struct host {
	struct host *next;
	char *origin;
	const struct policy *policy;
	struct transfer_queue waiting;
	unsigned active;
	int64_t next_start;

	/* Since its last proper answer: */
	unsigned rounds;   /* failures, counting those of one moment once */
	unsigned failures; /* transfers that have failed */
	unsigned timeouts; /* rounds of them */
	int64_t next_round;

	int64_t cooldown_until, next_cooldown;
	int64_t paused_until;
	struct error why; /* it is in a cooldown or paused */
};

struct host *host_new(struct str origin, const struct policy *policy);
void host_free(struct host *host);

/*
 * Takes the host's next turn if it has come.  If not, lowers *wake to when it
 * may.
 */
bool host_claim(struct host *host, int64_t now, int64_t *wake);

/*
 * Learns from an attempt.  Returns whether transfer should be tried again, and
 * sets when.
 */
bool host_note(struct host *host, struct transfer *transfer,
    const struct report *report, unsigned retries);

#endif
