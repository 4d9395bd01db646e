/* The text of a snapshot file, which may be gzip and may be a pipe. */

#ifndef PITH_ARXIV_SNAPSHOT_FILE_H
#define PITH_ARXIV_SNAPSHOT_FILE_H

#include "base/buf.h"
#include "base/error.h"

struct snapshot_file;

/* fd stays the caller's. */
struct snapshot_file *snapshot_file_new(int fd);
void snapshot_file_free(struct snapshot_file *file);

/*
 * Appends a bounded amount of text, perhaps none, and sets *end after the last.
 * Fails with STATUS_INVALID, at once if the file is plainly of another kind;
 * what was appended by then is still good.
 */
enum status snapshot_file_read(
    struct snapshot_file *file, struct buf *text, bool *end, struct error *err);

/* The bytes read from the descriptor so far. */
uint64_t snapshot_file_offset(const struct snapshot_file *file);

#endif
