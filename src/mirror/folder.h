/* What both kinds of export do to their folder: lock it, and tidy it. */

#ifndef PITH_MIRROR_FOLDER_H
#define PITH_MIRROR_FOLDER_H

#include "base/error.h"
#include "resolve/lookup.h"

/* One export.  The caller sets the members down to keys, and zeroes the rest.
 */
struct export_folder {
	const char *dir;
	struct store *store;
	const struct keyring *keys;

	int lock;
	uint64_t written, removed; /* files */
};

/*
 * Makes the folder, and waits until no other export is writing to it.  On
 * success, end with folder_close.
 */
enum status folder_open(struct export_folder *folder, struct error *err);
void folder_close(struct export_folder *folder);

/* path is what follows the folder's name.  Returns whether to go on. */
typedef bool folder_visit(const char *path, void *arg);

/*
 * Removes the temporary files of killed exports, anywhere under dir + below.
 * visit, if it is not NULL, is given each other file.
 */
void folder_sweep(struct export_folder *folder, const char *below,
    folder_visit *visit, void *arg);

/* The error for an errno value from writing path; STATUS_OK for 0. */
enum status folder_status(const char *path, int rc, struct error *err);

#endif
