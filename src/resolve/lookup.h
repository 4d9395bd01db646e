/*
 * What this machine knows about an alias, from the cache and the index.  No
 * network.
 */

#ifndef PITH_RESOLVE_LOOKUP_H
#define PITH_RESOLVE_LOOKUP_H

#include "cache/cache.h"
#include "index/index.h"
#include "resolve/binding.h"

/* The two files.  Trouble with the index never fails a look-up. */
struct store {
	struct cache *cache;
	struct index *index;
	void (*warn)(const char *text);
	bool warned; /* of the index */
};

void store_init(struct store *store, const char *dir,
    const struct keyring *keys, void (*warn)(const char *text));
void store_free(struct store *store);

/* Notices files that other processes have created or replaced. */
void store_recheck(struct store *store);

/* Reports a failure of the index, the first time. */
void store_index_failed(struct store *store, const struct error *err);

/* Zero it first; it keeps its memory from one look-up to the next. */
struct lookup {
	const struct cache_entry *cached; /* the answer, or NULL */
	enum match match;
	/* With the paper's other versions, for an id or DOI. */
	struct cache_entries entries;
	struct buf via; /* the arXiv id that the index gives for a DOI */
	/* If ambiguous: full numbers, separated by spaces. */
	struct buf candidates;
	bool indexed; /* paper is the index's entry for this paper */
	struct paper paper;
	struct buf paper_bytes;
};

void lookup_free(struct lookup *lookup);

/*
 * Gives STATUS_OK with held set; STATUS_NOT_CACHED, without a text; or a
 * failure that no source could mend.
 */
enum status lookup_run(struct lookup *lookup, struct store *store,
    const struct alias *alias, struct error *err);

/* Takes a copy of what arXiv has just said, in place of the index's entry. */
void lookup_set_paper(struct lookup *lookup, const struct paper *paper);

/* The arXiv id of the paper that alias names; empty if that is not known. */
struct str lookup_arxiv_id(
    const struct lookup *lookup, const struct alias *alias);

/* Whether the index's number could be the answer to alias. */
bool lookup_has_computed(
    const struct lookup *lookup, const struct alias *alias);

/*
 * The highest version of the paper that the cache or the index knows; 0 if
 * none.
 */
unsigned lookup_latest_version(const struct lookup *lookup);

/* Appends to err the versions that are known, other than the one asked for. */
void lookup_explain_versions(
    const struct lookup *lookup, unsigned asked, struct error *err);

#endif
