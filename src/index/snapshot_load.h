/* Loads arXiv's metadata snapshot into the index, on all cores. */

#ifndef PITH_INDEX_SNAPSHOT_LOAD_H
#define PITH_INDEX_SNAPSHOT_LOAD_H

#include "index/index.h"

/* The latest date, YYYY-MM-DD, in the last snapshot that was read whole. */
#define SNAPSHOT_BOOKMARK STR("snapshot")

struct snapshot_observer {
	/* A line, counted from 1, could not be used and is skipped. */
	void (*bad_line)(
	    unsigned long line, const struct error *why, void *arg);
	/*
	 * Called often, with the bytes read from the file.  False stops the
	 * load.
	 */
	bool (*progress)(uint64_t papers, uint64_t bytes, void *arg);
	void *arg;
};

/*
 * Reads JSON Lines, plain or gzip, from fd into load.  Input that cannot be
 * read to its end fails with STATUS_INVALID; the papers before that point were
 * added.  So does input that holds no paper.  A load that the observer stops
 * gives STATUS_OK.  The observer's functions run on the calling thread.
 */
enum status snapshot_load(int fd, struct index_load *load,
    const struct snapshot_observer *observer, struct error *err);

#endif
