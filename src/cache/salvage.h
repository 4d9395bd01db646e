/*
 * Building the cache anew from the raw bytes of its file, with no help from
 * LMDB.  Writers are kept out from salvage_begin to salvage_free.
 */

#ifndef PITH_CACHE_SALVAGE_H
#define PITH_CACHE_SALVAGE_H

#include "cache/cache.h"

struct salvage;

/* Gives *salvage NULL if there is no file.  Keeps store. */
enum status salvage_begin(struct cache *cache, const char *dir,
    struct salvage **salvage, struct error *err);

/* Deletes the new file, unless it was installed. */
void salvage_free(struct salvage *salvage);

/* The empty store that recovered documents go into. */
struct cache *salvage_target(struct salvage *salvage);

/*
 * Adds the keys that the documents were stored under.  They serve to carry
 * records over, and give no trust: the store still serves only what the user's
 * keys signed.
 */
void salvage_keys(struct salvage *salvage, struct keyring *ring);

/*
 * Is given each intact document, unverified, and may take text.  Returns
 * whether to go on.
 */
typedef bool salvage_visit(
    struct buf *text, const struct freshness *freshness, void *arg);

/* Old copies turn up as well, and so may those of removed records. */
void salvage_documents(
    struct salvage *salvage, salvage_visit *visit, void *arg);

/* Visits every intact summary, some more than once. */
void salvage_summaries(struct salvage *salvage, cache_visit *visit, void *arg);

/* How many stretches of the file the disk could not read. */
uint64_t salvage_unreadable(const struct salvage *salvage);

/*
 * Puts the new file in place.  Unless kept is NULL, the old one stays, under
 * the name *kept; free it.
 */
enum status salvage_install(
    struct salvage *salvage, char **kept, struct error *err);

#endif
