/*
 * A static mirror on disk, laid out as the registry is.  Each file appears
 * whole, and one that is already right is left alone.
 */

#ifndef PITH_MIRROR_TREE_H
#define PITH_MIRROR_TREE_H

#include "resolve/lookup.h"

/* Set the first three members, and zero the rest. */
struct tree {
	const char *dir;
	struct store *store;
	const struct keyring *keys;

	uint64_t written, removed; /* files */
	struct buf path, name, scratch;
	struct lookup lookup;

	/* The record being added. */
	struct cache_entry cached;
	struct buf primary; /* its path */
	struct buf text;    /* its bytes */
	enum level level;
};

void tree_free(struct tree *tree);

/* Writes the list of mirrors, which names this one.  base_url may be empty. */
enum status tree_add_manifest(
    struct tree *tree, struct str base_url, struct error *err);

/*
 * Writes a cached record under its number, and under each alias that resolves
 * to it here.  An alias that no path can spell is left out, with a warning.
 */
enum status tree_add_record(
    struct tree *tree, const struct digest *digest, struct error *err);

#endif
