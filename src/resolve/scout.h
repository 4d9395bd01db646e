/*
 * Runs the look-ups of a long list on another thread, while this one reads and
 * prints.  A short list never starts the thread.
 */

#ifndef PITH_RESOLVE_SCOUT_H
#define PITH_RESOLVE_SCOUT_H

#include "resolve/lookup.h"

struct errand {
	const struct alias *alias;
	struct lookup *lookup;
	struct error *error; /* its status is what lookup_run gave */
	void *owner;
};

/* done is called from scout_poll, in the order of adding. */
struct scout *scout_new(struct library *library, void (*done)(void *owner));
void scout_free(struct scout *scout);

/* What errand points to is the scout's until it is done. */
void scout_add(struct scout *scout, struct errand errand);

/*
 * Reports finished errands.  If patient, finishes at least one, unless there is
 * none.
 */
void scout_poll(struct scout *scout, bool patient);

bool scout_is_idle(const struct scout *scout);

#endif
