/* Writes cached documents as one pack, or as a mirror made of packs. */

#ifndef PITH_MIRROR_EXPORT_H
#define PITH_MIRROR_EXPORT_H

#include "db/sorter.h"
#include "mirror/folder.h"

/* Which records to write. */
struct export_selection {
	struct cache *cache;
	struct sorter *chosen; /* its keys are digests; NULL for every record */
	uint64_t untrusted;    /* counts those left out for want of a key */
};

/* Visits each document once, in order of digest.  It empties chosen. */
enum status selection_scan(struct export_selection *selection,
    cache_document_visit *visit, void *arg, struct error *err);

struct export_totals {
	uint64_t documents; /* that the mirror did not have */
	uint64_t packs;     /* that it lists */
	uint64_t bytes;     /* that were written */
};

/*
 * Adds to an open folder's packs what they lack, and brings its copy of the
 * index up to date.  Readers see all of the change, or after a failure, none.
 */
enum status export_packs(struct export_folder *folder,
    struct export_selection *selection, struct export_totals *totals,
    struct error *err);

#endif
