/* What the cache and the index know about an alias.  No network is used. */

#ifndef PITH_RESOLVE_LOOKUP_H
#define PITH_RESOLVE_LOOKUP_H

#include <stdatomic.h>

#include "cache/cache.h"
#include "index/index.h"
#include "resolve/binding.h"

/* Both databases.  A failure of the index never fails a look-up. */
struct store {
	struct cache *cache;
	struct index *index;
	struct search *search;
	atomic_bool warned; /* of the index */
};

void store_init(
    struct store *store, const char *dir, const struct keyring *keys);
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
	struct index *index; /* that was asked */
	bool indexed;        /* paper is the index's entry for this paper */
	struct paper paper;
	struct buf paper_bytes;
};

void lookup_free(struct lookup *lookup);

/*
 * Gives STATUS_OK with cached set; STATUS_NOT_CACHED, without a text; or a
 * failure that no source could mend.
 */
enum status lookup_run(struct lookup *lookup, struct store *store,
    const struct alias *alias, struct error *err);

/* Whether alias asks for the latest version of a paper, whichever that is. */
static inline bool
alias_leaves_version_open(const struct alias *alias)
{
	return alias->kind != ALIAS_NUMBER && alias->version == 0;
}

/* Reads the index's entry for id, which may be empty, into lookup. */
void lookup_read_paper(
    struct lookup *lookup, struct store *store, struct str id);

/* Takes a copy of what arXiv has just said, in place of the index's entry. */
void lookup_set_paper(struct lookup *lookup, const struct paper *paper);

/* The arXiv id of the paper that alias names; empty if that is not known. */
struct str lookup_arxiv_id(
    const struct lookup *lookup, const struct alias *alias);

/* Whether digest, one of those computed for the paper, could answer alias. */
bool lookup_computed_fits(const struct lookup *lookup,
    const struct alias *alias, const struct digest *digest);

static inline bool
lookup_has_computed(const struct lookup *lookup, const struct alias *alias)
{
	return lookup_computed_fits(lookup, alias, &lookup->paper.digest);
}

/* The paper's highest version in the cache or the index; 0 if none. */
unsigned lookup_latest_version(const struct lookup *lookup);

#endif
