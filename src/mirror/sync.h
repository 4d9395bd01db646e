/*
 * Takes from a pack mirror what this cache has not yet taken.  Nothing that the
 * mirror says is trusted: every document goes through the import queue.
 */

#ifndef PITH_MIRROR_SYNC_H
#define PITH_MIRROR_SYNC_H

#include "cache/queue.h"
#include "net/net.h"
#include "resolve/lookup.h"

/* The caller sets the members down to arg, and zeroes the rest. */
struct sync {
	struct store *store;
	const struct keyring *keys;
	const struct net_options *net;
	const char *dir; /* the cache's, for a temporary file */
	bool index;      /* take the index too */
	bool again;      /* take even what has been taken before */
	importer_report *report;
	/* For a file that was not taken whole, which the next sync retries. */
	void (*problem)(const char *url, const struct error *err, void *arg);
	void *arg;

	uint64_t bytes, bytes_wanted; /* of packs */
	uint64_t index_files;         /* taken whole */
	struct index_tally papers;
};

/*
 * base is the mirror's URL.  Fails only if there is no usable manifest: with
 * STATUS_NOT_FOUND if the mirror has none.
 */
enum status sync_run(struct sync *sync, const char *base, struct error *err);

#endif
