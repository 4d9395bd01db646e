/* Ranked search by words, over the cache's records and then the index. */

#ifndef PITH_INDEX_SEARCH_H
#define PITH_INDEX_SEARCH_H

#include "cache/cache.h"
#include "index/index.h"
#include "index/terms.h"

/*
 * Takes one hit, and returns whether to go on.  cached is NULL if only the
 * index has the paper, and paper if only the cache has.
 */
typedef bool search_visit(
    const struct cache_entry *cached, const struct paper *paper, void *arg);

struct search {
	struct cache *cache;
	struct index *index;
	struct query query;
	size_t limit; /* on the hits that are visited */
	search_visit *visit;
	void *arg;

	uint64_t visited, found;
	uint64_t untrusted; /* records that were not searched */
};

/*
 * Visits the verified records that fit, best first, and then the other papers.
 * If the index fails, the records have been visited.
 */
enum status search_run(struct search *search, struct error *err);

#endif
