/*
 * Verifies documents that are already at hand, stores them, and reports on them
 * in order.
 */

#ifndef PITH_RESOLVE_BULK_H
#define PITH_RESOLVE_BULK_H

#include "resolve/intake.h"

struct bulk_item {
	struct parcel parcel; /* its error says how it went */
	struct bulk_item *next;
	bool done;
	char *name;
	unsigned long line;
	struct buf note; /* the caller's */
};

/* It is called once an item has been committed, or has failed. */
typedef void bulk_report(const struct bulk_item *item, void *arg);

struct bulk;

/* With a NULL store, documents are only verified. */
struct bulk *bulk_new(struct store *store, const struct keyring *keys,
    bulk_report *report, void *arg);

/* Finishes and reports everything that was added. */
void bulk_free(struct bulk *bulk);

/* An item that counts as checked now.  name may be NULL. */
struct bulk_item *bulk_item_new(const char *name, unsigned long line);

/* For an item that is not added after all. */
void bulk_item_free(struct bulk_item *item);

/*
 * Takes an item whose parcel has either its text or an error.  Waits while too
 * much is under way.
 */
void bulk_add(struct bulk *bulk, struct bulk_item *item);

/* Carries on until fd is readable, or for a moment.  */
void bulk_wait(struct bulk *bulk, int fd);

#endif
