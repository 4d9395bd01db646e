/*
 * Verifies documents that are already at hand, stores them, and reports on them
 * in order.
 */

#ifndef PITH_CACHE_IMPORT_H
#define PITH_CACHE_IMPORT_H

#include "cache/queue.h"

struct import_item {
	struct import_job job; /* its error says how it went */
	struct import_item *next;
	bool done;
	char *name;
	unsigned long line;
	struct buf note; /* the caller's */
};

/* It is called once an item has been committed, or has failed. */
typedef void importer_report(const struct import_item *item, void *arg);

struct importer;

/* With a NULL store, documents are only verified. */
struct importer *importer_new(struct cache *cache, const struct keyring *keys,
    importer_report *report, void *arg);

/* Finishes and reports everything that was added. */
void importer_free(struct importer *importer);

/* An item that counts as checked now.  name may be NULL. */
struct import_item *import_item_new(const char *name, unsigned long line);

/* For an item that is not added after all. */
void import_item_free(struct import_item *item);

/*
 * Takes an item whose parcel has either its text or an error.  Waits while too
 * much is under way.
 */
void importer_add(struct importer *importer, struct import_item *item);

/* Carries on until fd is readable, or for a moment.  */
void importer_wait(struct importer *importer, int fd);

#endif
