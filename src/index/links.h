/*
 * Learned links: what a catalog answered about a DOI or a title.  They are kept
 * in the index's file, and are as unsigned as the rest of it.
 */

#ifndef PITH_INDEX_LINKS_H
#define PITH_INDEX_LINKS_H

#include "index/index.h"

/* The strings are borrowed UTF-8.  Any may be empty or absent. */
struct link {
	int64_t time;      /* when the catalog was asked */
	struct str origin; /* which catalog */
	struct str arxiv;  /* ids, separated by spaces; none for a miss */
	struct str title, authors; /* as the catalog gives them */
	unsigned year;
	bool retracted;
	unsigned flags; /* the caller's own */
	/* The ids in all the links of this answer.  Defaults to arxiv. */
	struct str papers;
	/*
	 * Set by the index if this answer corrects an earlier one: the papers
	 * of that one, which may be empty.  Otherwise absent.
	 */
	struct str replaced;
};

/*
 * key is the question, in any spelling that the caller keeps to, and of any
 * length.  Fails with STATUS_NOT_CACHED if nothing is known.  link borrows from
 * hold.
 */
enum status index_link_get(struct index *index, struct str key,
    struct link *link, struct buf *hold, struct error *err);

/* Replaces what was known.  Like index_put, it never waits for a writer. */
enum status index_link_put(struct index *index, struct str key,
    const struct link *link, struct error *err);

#endif
