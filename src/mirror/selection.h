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

/* Visits each document once, in order of digest.  It empties chosen. */
enum status selection_scan(struct export_selection *selection,
    cache_document_visit *visit, void *arg, struct error *err);

#endif
