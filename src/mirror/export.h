/* Writes cached documents as a mirror made of packs. */

#ifndef PITH_MIRROR_EXPORT_H
#define PITH_MIRROR_EXPORT_H

#include "mirror/folder.h"
#include "mirror/selection.h"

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
