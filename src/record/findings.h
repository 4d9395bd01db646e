/*
 * The registry's integrity findings on a paper.  A bundle reports them twice,
 * in its latest graph snapshot and as events, and neither list is complete.
 */

#ifndef PITH_RECORD_FINDINGS_H
#define PITH_RECORD_FINDINGS_H

#include "base/json.h"
#include "record/record.h"

struct integrity_finding {
	/* As signed: the last report that did not rescind it, if any. */
	const json_t *json;
	const json_t *event; /* whose payload json is; NULL for a snapshot's */
	enum severity severity; /* one that is unknown counts as advisory */
	bool rescinded;
};

struct findings {
	struct integrity_finding *items; /* each finding once */
	size_t count;
	/* It includes what the snapshot counts but does not list. */
	struct integrity integrity;
};

/*
 * Borrows from bundle, which has been verified.  invalid says for each event
 * whether it failed its checks; those are ignored.
 */
void findings_read(
    struct findings *findings, const json_t *bundle, const bool *invalid);
void findings_free(struct findings *findings);

#endif
