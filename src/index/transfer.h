/*
 * The index as a stream of bytes, to be carried to another cache.  The stream
 * is not compressed, and the same index always gives the same one.
 */

#ifndef PITH_INDEX_TRANSFER_H
#define PITH_INDEX_TRANSFER_H

#include "base/str.h"
#include "index/index.h"

/* Equal stamps mean that the index has not changed. */
struct index_stamp {
	bool empty;
	uint64_t epoch;  /* tells indexes apart */
	uint64_t serial; /* rises with each change to a paper or a link */
};

enum status index_stamp(
    struct index *index, struct index_stamp *stamp, struct error *err);

/* What to put in a stream, and where to send it. */
struct index_export {
	/*
	 * Only what changed after this serial, from a stamp of the same epoch;
	 * or everything, if it is 0.  Get the next stamp before the export.
	 */
	uint64_t since;
	/* If set, only what concerns the arXiv ids that are its keys. */
	const struct strmap *papers;
	/* From coverage_encode, read before the export; or empty. */
	struct str coverage;
	/* Given each piece, outside any transaction.  A failure ends the
	 * export. */
	enum status (*sink)(struct str bytes, void *arg, struct error *err);
	void *arg;
};

/* Sends nothing at all if there is nothing to put in the stream. */
enum status index_export(
    struct index *index, const struct index_export *export, struct error *err);

/* Merges one untrusted stream into a load.  Set the first three members. */
struct index_import {
	struct index *index;
	struct index_load *load;
	int64_t snapshot; /* that of the index's own coverage */

	bool adds_older;     /* the stream had a new paper dated before that */
	struct buf coverage; /* that the stream carried; the caller frees it */

	struct buf input; /* what is not yet a whole record */
	struct buf value;
	bool begun, ended;
};

/*
 * Accepts the stream in pieces of any size.  Fails with STATUS_REJECTED if it
 * is malformed; what came before that point is kept.
 */
enum status index_import_add(
    struct index_import *import, struct str bytes, struct error *err);

/* Always call it.  Fails likewise if the stream was cut short. */
enum status index_import_end(struct index_import *import, struct error *err);

#endif
