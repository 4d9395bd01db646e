/* A mirror's copy of the index: index_export's stream, in one zstd frame. */

#ifndef PITH_MIRROR_INDEX_FILE_H
#define PITH_MIRROR_INDEX_FILE_H

#include "index/transfer.h"

/* As index_export, but sink is given compressed bytes. */
enum status index_file_write(struct index *index, uint64_t since,
    index_sink *sink, void *arg, struct error *err);

/*
 * Merges what is left of fd into a load, under the limits for a pack.  Fails
 * with STATUS_REJECTED if it is malformed, or if stop says to give up.
 */
enum status index_file_read(int fd, struct index_load *load, struct error *err);

#endif
