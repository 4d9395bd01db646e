/* What the files behind mirror.h share. */

#ifndef PITH_MIRROR_PRIVATE_H
#define PITH_MIRROR_PRIVATE_H

#include "base/file.h"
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

/* export.c: one export of packs. */

/* A file being written. */
struct output {
	struct draft draft;
	struct digester *digester;
	uint64_t size, documents;
	struct packfile_writer *writer;
};

struct exporter {
	struct export_folder *folder;
	struct export_totals *totals;
	struct manifest before, manifest;
	struct buf path, scratch;
	struct cache *cache;
	struct selection *selection;
	struct buf published; /* a sorted array, if there is no cursor */
	struct strmap named; /* the arXiv ids of a selection of named records */
	uint64_t named_sum;  /* a checksum of those */
	struct output output;
	uint64_t pack_documents; /* the most in a new pack */
	uint64_t exported; /* the packs have every document up to this serial */
	struct importer *importer;
	struct cache_entry cached;
	struct error error; /* the first failure */
};

/* Whether to go on.  After a failure or an interrupt, every step is skipped. */
bool export_goes_on(struct exporter *e);

/* Begins a file in the mirror.  output_write's arg is the exporter. */
bool output_open(struct exporter *e);
void output_write(struct str bytes, void *arg);

/*
 * Gives the file its name, and fills in all of its entry but the mark.  A NULL
 * suffix discards it.  Returns whether it was kept.
 */
bool output_close(
    struct exporter *e, const char *suffix, struct manifest_file *file);

/* index_file.c: a mirror's copy of the index. */

/*
 * Adds what the mirror lacks of the index.  A failure to read the index leaves
 * the rest of the export to go on.
 */
enum status index_publish(struct exporter *e, struct error *err);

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
