/* When an answer will do: before a fetch, from the cache, and during one. */

#ifndef PITH_RESOLVE_FRESHNESS_H
#define PITH_RESOLVE_FRESHNESS_H

#include "resolve/fetch.h"
#include "resolve/resolver.h"

/* What a run asks of its answers. */
struct needs {
	const struct resolver_options *options;
	const struct sources *sources;
	int64_t started;
};

/*
 * Whether the cached answer to alias leaves something to ask the sources for;
 * if so, sets goal.  round is when the reference's round of input began.
 */
bool goal_choose(const struct needs *needs, const struct result *result,
    const struct alias *alias, int64_t round, enum goal *goal);

/* Whether arXiv is to be asked about the paper of the cached answer. */
bool authors_are_wanted(const struct needs *needs, const struct lookup *lookup);

/* The present step has failed.  Returns whether that may hide a version. */
bool latest_note_failure(struct fetch *f, const struct error *why);

/* The present step has brought record, which binds. */
void latest_note_record(struct fetch *f, const struct record *record);

/* Whether a failure may have hidden a version later than this one. */
bool latest_is_doubtful(const struct fetch *f, unsigned version);

/* Whether this version may be recorded as the latest, as of now. */
bool latest_is_confirmed(const struct fetch *f, unsigned version);

/* Whether no step that is left could better the present one's record. */
bool record_is_conclusive(const struct fetch *f, const struct record *record);

#endif
