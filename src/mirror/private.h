/* What the files behind mirror.h share. */

#ifndef PITH_MIRROR_PRIVATE_H
#define PITH_MIRROR_PRIVATE_H

#include "base/limits.h"
#include "index/transfer.h"
#include "mirror/mirror.h"

/*
 * manifest.c: the list of a pack mirror's files.
 *
 * The packs form a chain.  Each ends at a mark, and holds all that was exported
 * between the mark before it and its own.  A merged pack spans the same marks
 * as its parts did, so a client that has the parts knows that it can skip it.
 */

#define MANIFEST_NAME "manifest.json"

#define MARK_LENGTH 32
#define EPOCH_DIGITS 16
#define MARK_START "00000000000000000000000000000000"

struct manifest_file {
	char name[128]; /* safe in a path and in a URL */
	uint64_t size;
	char sha256[DIGEST_HEX_SIZE];
	/* Hex.  For a file of the index, it begins with the index's epoch. */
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

/* Reads some hex digits of a mark, at most 16, as a number. */
uint64_t mark_number(const struct manifest_file *file, size_t at, int digits);

/* index_file.c: a mirror's copy of the index, as one zstd frame. */

/* As index_export, but export->sink is given compressed bytes. */
enum status index_file_write(
    struct index *index, const struct index_export *export, struct error *err);

/*
 * Decompresses the rest of fd into an import, under the limits for a pack.
 * Fails with STATUS_REJECTED if it is malformed.
 */
enum status index_file_read(
    int fd, struct index_import *import, struct error *err);

/* folder.c */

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
