/*
 * What the word index holds of a title and its authors, and how a query is
 * ranked against it.  A table and a scan give the same hits in the same order.
 */

#ifndef PITH_INDEX_TERMS_H
#define PITH_INDEX_TERMS_H

#include "index/postings.h"

/* A word of a title has this tag plus the number of words in the title. */
#define TAG_AUTHOR 1

#define DOC_ID_SIZE sizeof("plasm-ph/9901001")

/* Each arXiv id is a document number.  0 for anything else. */
uint32_t doc_from_id(struct str id);
/* Empty if doc is no id's. */
struct str doc_id(uint32_t doc, char id[DOC_ID_SIZE]);

/*
 * A whole title is one more word, which no text can spell.  The word and its
 * tag together hold 22 bits of the title's words_hash.
 */
struct title_term {
	char word[3];
	uint8_t tag;
};

struct title_term title_term_make(uint64_t hash);

/* A title and its authors, folded.  Zero it first; it may be used again. */
struct folded {
	struct buf title, authors;
	struct buf marked; /* the title's words that keep a sign, as c++ */
};

void folded_set(struct folded *folded, struct str title, struct str authors);
void folded_free(struct folded *folded);

bool words_contain(struct str folded, struct str word);

/* Adds a document's postings, or removes them. */
void folded_edit(const struct folded *folded, uint32_t doc, bool remove,
    struct edits *edits);

/* Words that must all be found.  Zero it, then call query_add. */
struct query {
	struct buf words; /* folded, for comparing with a whole title */
	struct buf terms; /* the same, but those like c++ keep their sign */
	bool substring;   /* they may lie inside words, which takes a scan */
	/* Scratch space for query_run. */
	struct postings run, best;
};

void query_add(struct query *query, struct str text);
void query_free(struct query *query);

/* How well a document fits; 0 if it lacks a word. */
uint32_t query_score(const struct query *query, const struct folded *folded);

/* Replaces hits with a table's documents that fit, in order, with scores. */
enum status query_run(struct query *query, struct db_txn *txn, unsigned table,
    struct postings *hits, struct error *err);

/* Keeps the limit hits of highest value, best first.  Ties go by document. */
void hits_rank(struct postings *hits, size_t limit);

#endif
