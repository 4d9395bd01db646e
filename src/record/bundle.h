/*
 * Reading a bundle: its events and state, the facts that a cache keeps of it,
 * the registry's integrity findings, and the merge.  Nothing here verifies.
 */

#ifndef PITH_RECORD_BUNDLE_H
#define PITH_RECORD_BUNDLE_H

#include "record/canon.h"
#include "record/record.h"

/* The bundle's graph_snapshot event with the latest created_at, or NULL. */
const json_t *snapshot_latest(const json_t *bundle);

/* A part, such as "paper", of a snapshot event or of its entry in a state. */
const json_t *snapshot_part(const json_t *event, const char *name);

/* A list of a bundle's state, such as "corrections", or NULL. */
const json_t *state_list(const json_t *bundle, const char *name);

bool event_is(const json_t *event, const char *type);

/* An event's created_at; 0 if it is unreadable. */
int64_t event_time(const json_t *event);

/* Whether title has the hash that a canonical record gives for it. */
bool title_has_hash(struct str title, const json_t *canonical_record);

/*
 * Fills in what only a bundle says of record, whose digest and version are set.
 * bundle has been verified, and invalid says for each event whether it failed
 * its checks.  record then borrows from bundle, dois and hints.
 */
void bundle_facts(const json_t *bundle, const bool *invalid,
    struct record *record, struct buf *dois, struct buf *hints);

/*
 * A bundle reports integrity findings twice, in its latest graph snapshot and
 * as events, and neither list is complete.
 */
struct integrity_finding {
	/* As signed: the last report that did not rescind it, if any. */
	const json_t *json;
	const json_t *event; /* whose payload json is; NULL for a snapshot's */
	enum severity severity; /* one that is unknown counts as advisory */
	bool rescinded;
	unsigned other_version; /* the paper's, unless it is the bundle's own */
};

struct findings {
	struct integrity_finding *items; /* each finding once */
	size_t count;
	/* It includes what the snapshot counts but does not list. */
	struct integrity integrity;
};

/* findings borrows from bundle.  The arguments are as for bundle_facts. */
void findings_read(
    struct findings *findings, const json_t *bundle, const bool *invalid);
void findings_free(struct findings *findings);

/* Whether an entry of a snapshot's detectors_run did run, and to its end. */
bool detector_completed(const json_t *detector);

#define MERGE_VERSION "pith-open-graph-merge-v1"

/*
 * Appends the canonical form of the state that a bundle's events give, without
 * its state_sha256.  False if they are beyond the known rules, which cover one
 * record_created and any number of graph_snapshot events.  memo is as for
 * canon_rewrite.
 */
bool merge_write(struct buf *out, const struct canon_memo *memo,
    const json_t *bundle, enum canon_mode mode);

#endif
