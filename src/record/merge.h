/* pith-open-graph-merge-v1, as far as it is known. */

#ifndef PITH_RECORD_MERGE_H
#define PITH_RECORD_MERGE_H

#include "record/canon.h"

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
