/*
 * A static mirror on disk, laid out as the registry is.  Each file appears
 * whole, and one that is already right is left alone.
 */

#ifndef PITH_MIRROR_TREE_H
#define PITH_MIRROR_TREE_H

#include "record/verify.h"

struct tree {
	const char *dir;
	const struct keyring *keys;
	uint64_t written, removed; /* files */
	struct buf path, scratch;

	/* The record that was last added. */
	struct buf primary; /* its path */
	struct buf text;    /* its bytes */
	enum level level;
};

void tree_free(struct tree *tree);

/* Writes the list of mirrors, which names this one.  base_url may be empty. */
enum status tree_add_manifest(
    struct tree *tree, struct str base_url, struct error *err);

/* Files a document under its number, unless the tree has a better copy. */
enum status tree_add_record(struct tree *tree, const struct record *record,
    struct str text, struct error *err);

/*
 * Files the record last added under an alias.  If that leaves the version open,
 * a later version in the tree is kept.  STATUS_INVALID if no path can spell it.
 */
enum status tree_add_alias(struct tree *tree, const struct record *record,
    struct str name, bool any_version, struct error *err);

enum status tree_remove_alias(
    struct tree *tree, struct str name, struct error *err);

#endif
