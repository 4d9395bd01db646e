/* The records to write out: all that are cached, or those that were named. */

#ifndef PITH_MIRROR_SELECTION_H
#define PITH_MIRROR_SELECTION_H

#include "cache/cache.h"
#include "db/sorter.h"

struct export_selection {
	struct cache *cache;
	struct sorter *chosen; /* its keys are digests; NULL for every record */
	uint64_t untrusted;    /* counts those left out for want of a key */
};

/* Returns whether to go on.  text is the record's document. */
typedef bool selection_visit(
    const struct record *record, struct str text, void *arg);

/*
 * Visits each chosen record once, in order of digest, and empties chosen.  If
 * none was chosen, visits the trusted records as cache_scan_since does.
 */
enum status selection_scan(struct export_selection *selection, uint64_t after,
    selection_visit *visit, void *arg, struct error *err);

#endif
