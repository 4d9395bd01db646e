/*
 * What the files of search/ share.
 *
 * A document is a paper in the index or a record in the cache.  Its terms are
 * its words and a few hashes (terms.c).  A posting says that a document has a
 * term, and its tag says where.  The index and the cache are each a corpus
 * (corpus.c), whose postings lie in a file that is never edited, the segment
 * (segment.c), but for those of the latest documents, the tail, which is read
 * into memory.  query.c and propose.c search a corpus.
 */

#ifndef PITH_SEARCH_PRIVATE_H
#define PITH_SEARCH_PRIVATE_H

#include "db/db.h"
#include "db/sorter.h"
#include "search/search.h"

/* postings.c */

/* Longer terms are cut to this.  A term holds no zero byte. */
#define TERM_MAX 200
#define POSTING_MAX_BYTES 13

struct posting {
	uint64_t doc;   /* below 2 to the 63 */
	uint32_t value; /* the tag, below 2 to the 16; or in a hit, the score */
};

struct postings {
	struct posting *items;
	size_t count, cap;
};

void postings_add(struct postings *list, uint64_t doc, uint32_t value);
void postings_append(struct postings *list, const struct postings *more);
void postings_free(struct postings *list);

/* Sorts by document.  Those of one document keep their order. */
void postings_sort(struct postings *list);

/* Sorts by document, and keeps the highest value of each. */
void postings_unite(struct postings *list);

/*
 * The posting of doc in a sorted list, or NULL.  *cursor starts as 0, and makes
 * a series of rising documents quick to find.
 */
struct posting *postings_find(
    const struct postings *list, uint64_t doc, size_t *cursor);

/* Keeps the limit hits of highest value, best first.  Ties go by document. */
void postings_rank(struct postings *hits, size_t limit);

/*
 * Some postings of one term, encoded.  Each is twice the step from the previous
 * document, plus one if another tag follows.  A run starts from zeros.
 */
struct run {
	struct str term, bytes;
	size_t count;
};

/* Writes at most POSTING_MAX_BYTES to follow last, and returns how many. */
size_t posting_encode(char *out, struct posting last, struct posting next);
/* Appends the postings to out. */
void run_decode(struct str bytes, struct postings *out);

/* Returns whether to go on. */
typedef bool run_visit(const struct run *run, void *arg);

/* How a term answers a word that is sought.  The values weigh in a score. */
enum fit {
	FIT_NONE = 0,
	FIT_INSIDE = 1,
	FIT_START = 4,
	FIT_WHOLE = 16
};

/* The terms that fit word at least as well as least. */
struct pattern {
	struct str word;
	enum fit least;
};

struct pattern pattern_make(struct str word, enum fit least);
enum fit pattern_fit(const struct pattern *pattern, struct str term);

/* A hash table from terms to their postings.  A zeroed one is empty. */
struct table {
	struct table_term *slots;
	size_t slot_count, count;
	struct buf arena; /* holds the terms and their postings */
};

/* Add one document at a time.  A word that it repeats keeps its first tag. */
void table_add(
    struct table *table, struct str term, uint64_t doc, uint32_t tag);
/* A NULL pattern stands for every term. */
void table_read(const struct table *table, const struct pattern *pattern,
    run_visit *visit, void *arg);
void table_free(struct table *table);

/* terms.c */

/* The tags of words.  A title's is TAG_TITLE plus the count of its words. */
enum {
	TAG_AUTHOR,
	TAG_CROWD, /* an author far down a long list */
	TAG_TITLE,
	TAG_LONGEST = 127
};

/* Terms that are not words start with one of these, and sort before words. */
enum term_kind {
	TERM_TITLE = 1, /* a whole title */
	TERM_PLACE,     /* the first author with a number, such as the volume */
	TERM_ALL        /* every record has it */
};

#define FIRST_WORD STR("0")
#define ALL_TERM STR("\3")

/* The term holds 14 bits of a hash, and the tag 14 more. */
struct hashed {
	char term[3];
	uint32_t tag;
};

/* Goes on hashing folded words, ignoring their spaces.  Start from 0. */
uint64_t hash_words(uint64_t hash, struct str folded);
struct hashed hashed_title(uint64_t hash);
struct hashed hashed_place(struct str surname, uint32_t number);

/* The distinct numbers of a text, from its start.  Zero it first. */
struct numbers {
	uint32_t items[16];
	size_t count;
};

void numbers_add(struct numbers *numbers, struct str text);

/* These append words to a list, with a space before each. */
void words_add(struct buf *words, struct str text);
/* Those whose sign is part of their name, such as "c++". */
void words_add_signed(struct buf *words, struct str text);
/* Those that a hyphen joins, as one: "pretraining". */
void words_add_joined(struct buf *words, struct str text);

struct document {
	uint64_t doc;
	struct str title, authors, journal_ref, dois;
	size_t leaders; /* how many authors count as the first */
};

void terms_add(
    struct table *table, const struct document *document, struct buf *scratch);

/* segment.c */

/* A state of the cache or the index. */
struct stamp {
	uint64_t identity; /* serials compare only within one identity */
	uint64_t serial;   /* rises by one with each document that changes */
	uint64_t documents, untrusted;
};

/* A file that is missing, damaged or of another format has a zero stamp. */
struct stamp segment_stamp(struct db *db);

enum status segment_read(struct db *db, const struct pattern *pattern,
    run_visit *visit, void *arg, struct error *err);

/* Moves table's postings to sorter, where they wait for segment_write. */
enum status segment_spill(
    struct table *table, struct sorter *sorter, struct error *err);

/* Fills an empty file with what was spilled. */
enum status segment_write(struct db *fresh, struct sorter *sorter,
    const struct stamp *stamp, struct error *err);

/* corpus.c */

/*
 * A paper's document is doc_from_id's.  A record's is its paper's, followed by
 * the first five characters of its number.
 */
#define RECORD_BITS 25

uint64_t record_doc(struct str arxiv_id, const struct digest *digest);

struct corpus {
	struct search *search;
	struct db *file;      /* the segment in the cache's folder */
	struct db *segment;   /* that, a temporary one, or NULL */
	struct stamp covered; /* by the segment and the tail together */
	struct table tail;
	struct postings changed; /* the tail's documents, sorted */
	struct error failure;    /* why the source could not be scanned */
	bool damaged;            /* the segment could not be read */

	struct sorter *sorter; /* while a segment is being made */
	struct postings decoded;
	struct buf scratch;
};

struct search {
	struct cache *cache;
	struct index *index;
	struct corpus records, papers;
};

/* Reads a corpus, and appends hits. */
typedef void corpus_finder(
    struct corpus *corpus, void *arg, struct postings *hits);

/*
 * Brings corpus up to date, and replaces hits with what find gives.  Records
 * that have been removed may be among them, unless exact is set.
 */
enum status corpus_search(struct corpus *corpus, bool exact,
    corpus_finder *find, void *arg, struct postings *hits, struct error *err);

/* About how many postings fit.  It stops counting once it is past most. */
size_t corpus_count(struct corpus *corpus, struct pattern pattern, size_t most);

/* Takes some postings of a term.  They need not be in order. */
typedef void corpus_visit(enum fit fit, const struct postings *some, void *arg);

void corpus_read(struct corpus *corpus, struct pattern pattern,
    corpus_visit *visit, void *arg);

/* These append to out: a word's postings, and the documents with a hash. */
void corpus_get(struct corpus *corpus, struct str term, struct postings *out);
void corpus_get_hashed(
    struct corpus *corpus, struct hashed hashed, struct postings *out);

#endif
