/*
 * The index as a stream of bytes, to be carried to another cache.  The stream
 * is not compressed, and the same index always gives the same one.
 */

#ifndef PITH_INDEX_TRANSFER_H
#define PITH_INDEX_TRANSFER_H

#include "index/index.h"

/* Equal stamps mean that the index has not changed. */
struct index_stamp {
	uint64_t epoch;  /* tells indexes apart; 0 if there is nothing in it */
	uint64_t serial; /* rises with each change */
};

/* Costs one look-up. */
enum status index_stamp(
    struct index *index, struct index_stamp *stamp, struct error *err);

/* Takes the next piece of a stream.  A failure ends it. */
typedef enum status index_sink(struct str bytes, void *arg, struct error *err);

/*
 * Writes the papers and links that changed after the serial since, which is
 * from a stamp of the same epoch; or all of them if since is 0.  Take the next
 * stamp before the call.  sink is called outside any transaction.
 */
enum status index_export(struct index *index, uint64_t since, index_sink *sink,
    void *arg, struct error *err);

/* Merges one stream, which need not be trusted, into a load. */
struct index_import;

struct index_import *index_import_begin(struct index_load *load);

/*
 * Takes the stream in pieces of any size.  Fails with STATUS_REJECTED if it is
 * malformed; what came before that point is kept.
 */
enum status index_import_add(
    struct index_import *import, struct str bytes, struct error *err);

/* Frees import.  Fails likewise if the stream was cut short. */
enum status index_import_end(struct index_import *import, struct error *err);

#endif
