/*
 * Writing a static mirror, as a tree of the registry's own paths or as packs,
 * and bringing a cache up to date from packs.  pith-cache(5) has the layouts.
 */

#ifndef PITH_MIRROR_MIRROR_H
#define PITH_MIRROR_MIRROR_H

#include "cache/queue.h"
#include "db/sorter.h"
#include "net/net.h"
#include "resolve/lookup.h"

#define PATH_PACKS "/packs/"

/* The records to write out: all that are cached, or those that were named. */
struct selection {
	struct cache *cache;
	struct sorter *named; /* its keys are digests; NULL for every record */
	uint64_t untrusted;   /* counts those left out for want of a key */
};

/* Returns whether to go on.  text is the record's document. */
typedef bool selection_visit(
    const struct record *record, struct str text, void *arg);

/*
 * Visits each named record once, in order of digest, and empties named.  If
 * none was named, visits the trusted records as cache_scan_since does.
 */
enum status selection_scan(struct selection *selection, uint64_t after,
    selection_visit *visit, void *arg, struct error *err);

/* The folder that an export writes to.  Set dir and store; zero the rest. */
struct export_folder {
	const char *dir;
	struct store *store;

	int lock;
	uint64_t written, removed; /* files */
};

/*
 * Makes the folder, and waits until no other export is writing to it.  On
 * success, end with folder_close.
 */
enum status folder_open(struct export_folder *folder, struct error *err);
void folder_close(struct export_folder *folder);

struct export_totals {
	uint64_t documents; /* that the mirror did not have */
	uint64_t packs;     /* that it lists */
	uint64_t bytes;     /* that were written */
};

/*
 * Adds to an open folder's packs what they lack, and what the index says of the
 * selection.  Readers see all of the change, or after a failure, none.
 */
enum status export_packs(struct export_folder *folder,
    struct selection *selection, struct export_totals *totals,
    struct error *err);

/* A tree being written.  A file that is already right is left alone. */
struct tree;

/* folder must be open. */
struct tree *tree_new(struct export_folder *folder);
void tree_free(struct tree *tree);

/*
 * Writes the list of mirrors, which names this one.  base_url may be empty; if
 * it is NULL, the list keeps the URL that it has.
 */
enum status tree_start(
    struct tree *tree, const char *base_url, struct error *err);

/*
 * Removes what earlier exports have left: temporary files, and DOIs that the
 * tree's bundles do not list.
 */
enum status tree_sweep(struct tree *tree, struct error *err);

/*
 * Writes a cached record under its number, and under each alias that resolves
 * to it here.  An alias that no path can spell is left out, with a warning.
 */
enum status tree_add_record(
    struct tree *tree, const struct digest *digest, struct error *err);

/* The caller sets the members down to arg, and zeroes the rest. */
struct sync {
	struct store *store;
	const struct net_options *net;
	const char *dir; /* the cache's, for a temporary file */
	bool index;      /* get the index too */
	bool again;      /* get even the files that an earlier sync got */
	importer_report *report; /* for each document */
	/* For each file that failed, which the next sync tries again. */
	void (*problem)(const char *url, const struct error *err, void *arg);
	void *arg;

	uint64_t bytes, bytes_wanted; /* of packs */
	uint64_t index_files;         /* that were loaded whole */
	struct index_tally papers;
};

/*
 * Imports what is new in the mirror at the URL base, verifying every document.
 * Fails only if there is no usable manifest: with STATUS_NOT_FOUND if the
 * mirror has none.
 */
enum status sync_run(struct sync *sync, const char *base, struct error *err);

#endif
