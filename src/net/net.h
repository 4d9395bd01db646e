/*
 * Getting bytes from https:// and file:// URLs: many at once, politely, within
 * bounds.
 */

#ifndef PITH_NET_NET_H
#define PITH_NET_NET_H

#include "base/buf.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/task.h"

#define NET_MAX_WATCHED 4

struct net_options {
	const char *cacert; /* NULL for the system's roots */
	int64_t timeout;    /* for a whole request, with its redirects */
	unsigned retries, jobs;
	/* The folder through which runs share their pace; NULL for none. */
	const char *cache;
};

/* How a host is treated.  It must outlive the net. */
struct policy {
	int64_t interval; /* the least time between two requests */
	unsigned burst;   /* how many turns may be taken early, after a lull */
	unsigned most_active; /* requests at once; 0 for as many as --jobs */
	bool public_only;     /* no loopback, private or link-local address */
	/*
	 * For arXiv, whose services share one allowance: all hosts that name
	 * this file take turns, one request at a time, and it carries their
	 * pace between runs.  Its other ways of throttling are understood too.
	 */
	const char *pace_path;
	const char *name; /* tells apart services on one host; may be NULL */
	bool forbidden_throttles; /* its 403 means "too many requests" */
	/*
	 * Others can stand in for it: it gets few jobs, is soon left out, and
	 * gives way to any other service with the same pace_path.
	 */
	bool optional;
};

enum transfer_outcome {
	TRANSFER_BODY,
	TRANSFER_UNCHANGED, /* the copy with that ETag is current */
	TRANSFER_REFUSED,   /* a 4xx that is not transient, or no such file */
	TRANSFER_TOO_LARGE,
	TRANSFER_FAILED /* the host could not be asked */
};

/* Zero it before its first use; it may then be used again and again. */
struct transfer {
	/* The request. */
	struct buf url;
	/* If not empty, asks on condition; replaced by the answer's. */
	struct buf etag;
	/* A header that holds a key: never sent to another origin.  Or NULL. */
	const char *secret;
	size_t limit; /* on the body, decoded */
	const struct policy *policy;
	/*
	 * If set, takes the body piece by piece, each byte once and in order,
	 * even across retries.  It may block; false ends the transfer as
	 * failed.  The timeout then bounds a silence, not the whole request.
	 */
	bool (*sink)(struct transfer *transfer, struct str bytes);
	void *owner;             /* for the sink's use */
	unsigned timeout_factor; /* for a slow request; 0 counts as 1 */
	unsigned tried;          /* tries that were spent on it before */
	bool json; /* so a body that stops short can be told, and tried again */
	bool guessed;  /* the server may not know such a path */
	bool no_retry; /* one try, and no waiting for a host that is paused */
	/*
	 * With no_retry: it fails, as retryable and at the cost of no try, if
	 * it takes over LIMIT_SHORT_WAIT_SECONDS or its host has fallen silent.
	 */
	bool short_wait;

	/* The answer. */
	bool finished;
	bool html;      /* it was labelled as a web page, even if a refusal */
	bool retryable; /* only no_retry kept it from more tries */
	enum transfer_outcome outcome;
	struct error error; /* unless there is a body or it is unchanged */
	long code;
	int64_t retry_after; /* that a throttling host asked for, or negative */
	struct buf body;

	/* The net's own. */
	struct transfer *next;
	struct host *host;
	struct waiters waiter; /* the task that is in net_get */
	int64_t not_before;
	size_t delivered; /* to the sink */
	unsigned failures, timeouts;
	/* It starts only when its whole limit fits the budget. */
	bool needs_room;
};

void transfer_free(struct transfer *transfer);

struct net;

struct net *net_new(const struct net_options *options);

/* Abandons unfinished transfers, which must still exist. */
void net_free(struct net *net);

/* Queues a transfer, which net_wait then moves on until it is finished. */
void net_start(struct net *net, struct transfer *transfer);

/*
 * Moves transfers on, waiting at most timeout for one to progress or for one of
 * fds (negative ones are ignored) to become readable.  retained is how many
 * bytes of earlier bodies the caller still has: they count against the budget.
 */
void net_wait(struct net *net, const int *fds, size_t count, int64_t timeout,
    size_t retained);

/*
 * Runs one transfer to its end.  In a task it waits for the main thread's
 * net_wait to do so.  False if it was cancelled, which leaves it failed.
 */
bool net_get(struct net *net, struct transfer *transfer);

/* Ends the cooldown of url's host, for a caller that has waited instead. */
void net_forgive(struct net *net, struct str url, const struct policy *policy);

/* Whether url's host is in a cooldown, so that asking would fail at once. */
bool net_is_down(struct net *net, struct str url, const struct policy *policy);

#endif
