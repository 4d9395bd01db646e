/*
 * From words to papers, among the cache's records and the index's papers.  No
 * network.  Each call sees what any process had stored before it.  A struct
 * search is for one thread at a time, and a process needs only one.
 */

#ifndef PITH_SEARCH_SEARCH_H
#define PITH_SEARCH_SEARCH_H

#include "alias/reference.h"
#include "cache/cache.h"
#include "index/index.h"

struct search;

/* Keeps both, and touches no file. */
struct search *search_new(struct cache *cache, struct index *index);
void search_free(struct search *search);

/*
 * Call this after loading or clearing the index, so that the next search does
 * not have to index its words first.  A failure is only noted, as searches work
 * regardless.
 */
void search_prepare(struct search *search);

/*
 * Takes one result, and returns whether to go on.  cached is NULL if only the
 * index has the paper, and paper if only the cache has.  Both last until it
 * returns.  It may read the cache and the index, but must not search or wait
 * for another task.
 */
typedef bool search_visit(
    const struct cache_entry *cached, const struct paper *paper, void *arg);

/*
 * Visits the arXiv papers that a reference may mean, for the judge to decide:
 * every one whose title it gives, those whose first author and numbers (volume,
 * page) it gives, and a few that share its rarer words.  It may be structured
 * or running text.  A paper is visited once for each of its cached records, or
 * once if it has none.  If the cache or the index cannot be read, what the
 * other gave is still visited.
 */
enum status search_propose(struct search *search,
    const struct reference *reference, search_visit *visit, void *arg,
    struct error *err);

/* A user's search for papers that have all of some words. */
struct query {
	struct str text;
	bool substring; /* the words may lie inside longer ones */
	size_t limit;   /* on the results that are visited */
	search_visit *visit;
	void *arg;

	uint64_t visited, found;
	uint64_t untrusted; /* records that were not searched */
};

/*
 * Visits the verified records that fit, best first, and then the other papers.
 * If the index fails, the records have been visited.  Fails with STATUS_INVALID
 * if the text has no word.
 */
enum status search_query(
    struct search *search, struct query *query, struct error *err);

#endif
