/*
 * A static mirror on disk, laid out as the registry is.  Each file appears
 * whole, and one that is already right is left alone.
 */

#ifndef PITH_MIRROR_TREE_H
#define PITH_MIRROR_TREE_H

#include "base/strmap.h"
#include "mirror/folder.h"

/* Set folder, which must be open, and zero the rest. */
struct tree {
	struct export_folder *folder;
	struct buf path, name, scratch;
	struct lookup lookup;
	struct strmap shared_dois; /* found to fit several papers */

	/* The record being added. */
	struct cache_entry cached;
	struct buf primary; /* its path */
	struct buf text;    /* its bytes */
	enum level level;
	struct verified *better; /* the tree's copy, if it beats the cache's */
};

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

#endif
