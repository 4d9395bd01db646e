/* Checking the cache, and rebuilding it. */

#ifndef PITH_CACHE_REBUILD_H
#define PITH_CACHE_REBUILD_H

#include "cache/cache.h"

struct upkeep {
	void (*problem)(const char *text);
	void (*progress)(uint64_t records, void *arg);
	bool (*stop)(void);
	void *arg;

	uint64_t sound;     /* records that verified */
	uint64_t lost;      /* those that did not, or are gone */
	uint64_t untrusted; /* those left alone, for want of their key */
	char *kept; /* where a rebuild left the old file, or NULL; free it */
};

/* Verifies every stored document again, and holds it against its summary. */
enum status upkeep_check(struct upkeep *upkeep, struct cache *cache,
    const struct keyring *keys, struct error *err);

/*
 * Changes nothing unless it runs to its end.  STATUS_NOT_CACHED if there is no
 * file.
 */
enum status upkeep_rebuild(struct upkeep *upkeep, struct cache *cache,
    const char *dir, const struct keyring *keys, struct error *err);

#endif
