/*
 * Runs the look-ups of a long list on another thread, while this one reads and
 * prints.  A short list never starts the thread.
 */

#ifndef PITH_RESOLVE_PREFETCH_H
#define PITH_RESOLVE_PREFETCH_H

#include "resolve/lookup.h"

struct prefetch_request {
	const struct alias *alias;
	struct lookup *lookup;
	struct error *error; /* its status is what lookup_run gave */
	void *owner;
};

/* done is called from prefetch_poll, in the order of adding. */
struct prefetch *prefetch_new(struct store *store, void (*done)(void *owner));
void prefetch_free(struct prefetch *prefetch);

/* What errand points to is the scout's until it is done. */
void prefetch_add(struct prefetch *prefetch, struct prefetch_request request);

/*
 * Reports finished errands.  If patient, finishes at least one, unless there is
 * none.
 */
void prefetch_poll(struct prefetch *prefetch, bool patient);

bool prefetch_is_idle(const struct prefetch *prefetch);

#endif
