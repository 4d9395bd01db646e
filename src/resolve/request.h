/*
 * One reference on its way to a result.  These functions are for code that runs
 * in the request's task, and each may wait (base/task.h).
 */

#ifndef PITH_RESOLVE_REQUEST_H
#define PITH_RESOLVE_REQUEST_H

#include "resolve/resolver.h"

struct request {
	struct result result;
	/* The last request_get, with GET_BRIEFLY, left some source unasked. */
	bool cut_short;

	/* The engine's own. */
	struct resolver *resolver;
	struct request *next; /* in a queue, or among the spares */
	struct buf text;      /* what the reference's strings borrow from */
	struct alias *sought; /* a copy of the last alias asked for, or NULL */
	/* The reference's alias, or the number that it pins, or NULL. */
	const struct alias *alias;
	int64_t round;      /* when its round of input began */
	int64_t list_start; /* see list_start_for; 0 if it is not queued */
	bool answered;      /* only what options.more adds is left to do */
	bool done;
};

enum get_flags {
	/* Others can be asked instead, so wait for no slow or failing host. */
	GET_BRIEFLY = 1 << 0,
	/* Seek a later version, unless a source has said there is none. */
	GET_LATEST = 1 << 1
};

/*
 * Fills the result with the record of alias: from the cache if that will do,
 * and otherwise from the sources, by way of the cache.  Returns the status.
 * With or without a record, the result has what arXiv is known to say.
 */
enum status request_get(
    struct request *request, const struct alias *alias, unsigned flags);

/* Empties the result of all that request_get put there, except the error. */
void request_clear(struct request *request);

/*
 * Asks arXiv about the result's paper, unless it is off, and keeps the answer
 * in the index and the result.  A failure changes nothing.
 */
void request_ask_arxiv(struct request *request);

/* The state that all requests share for identifying; made on first use. */
struct identifier *request_identifier(struct request *request);

#endif
