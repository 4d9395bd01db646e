/*
 * The list of a pack mirror's files.  pith-cache(5) has the format.
 *
 * The packs form a chain.  Each ends at a mark, and holds all that was exported
 * between the mark before it and its own.  A merged pack spans the same marks
 * as its parts did, so whoever took those knows that it has nothing new.
 */

#ifndef PITH_MIRROR_MANIFEST_H
#define PITH_MIRROR_MANIFEST_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/limits.h"

#define PATH_PACKS "/packs/"
#define MANIFEST_NAME "manifest.json"

#define MARK_LENGTH 32
#define MARK_START "00000000000000000000000000000000"

struct manifest_file {
	char name[128]; /* safe in a path and in a URL */
	uint64_t size;
	char sha256[DIGEST_HEX_SIZE];
	/* Hex.  For the index, the stamp that this file brings it up to. */
	char mark[MARK_LENGTH + 1];
};

struct manifest_list {
	struct manifest_file *files;
	size_t count;
};

/* Zero it first. */
struct manifest {
	struct manifest_list packs, index;
};

void manifest_free(struct manifest *manifest);

/* text is not trusted.  Fails with STATUS_REJECTED. */
enum status manifest_parse(
    struct manifest *manifest, struct str text, struct error *err);
void manifest_write(const struct manifest *manifest, struct buf *out);

void manifest_list_add(
    struct manifest_list *list, const struct manifest_file *file);
void manifest_list_remove(struct manifest_list *list, size_t at, size_t count);

/* The mark at which pack number at starts; at may be the count of packs. */
const char *manifest_mark_before(const struct manifest *manifest, size_t at);

bool manifest_lists(const struct manifest *manifest, const char *name);

#endif
