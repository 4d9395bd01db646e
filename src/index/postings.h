/*
 * A table of postings, each of which says that a document has a word.  It knows
 * nothing of what the documents are.
 *
 * The postings are sorted by word and then document, and cut into blocks of
 * half a page, so a rare word costs a few bytes and no entry of its own.
 *
 * Key:    the block's last word, a zero byte, and its last document (4 bytes,
 *         big-endian).
 * Value:  runs.  Each has a byte for how much of its word the previous run's
 *         gives, the rest of the word, a count, and a string of that many
 *         postings.  A posting is twice the step from the previous document,
 *         plus one if a byte with another tag follows.  A run starts from
 *         document 0 and tag 1.
 */

#ifndef PITH_INDEX_POSTINGS_H
#define PITH_INDEX_POSTINGS_H

#include "base/buf.h"
#include "db/db.h"

#define DOC_SIZE 4

/* Longer words are cut to this.  A word holds no zero byte. */
#define WORD_MAX 64

/* Tags are the caller's, but for this one, which takes a posting away. */
#define TAG_REMOVE 0

struct posting {
	uint32_t doc;
	uint32_t value; /* the tag, or what the reader makes of it */
};

struct postings {
	struct posting *items;
	size_t count, cap;
};

/* Makes room for extra more, and returns it.  The caller advances count. */
struct posting *postings_reserve(struct postings *list, size_t extra);
void postings_add(struct postings *list, uint32_t doc, uint32_t value);
void postings_free(struct postings *list);

/* Sorts by document.  Those of one document keep their order. */
void postings_sort(struct postings *list);

/* Some of one word's postings, as they lie in the table. */
struct word_run {
	struct str word, bytes;
	size_t count;
};

void word_run_decode(const struct word_run *run, struct postings *out);

/* Returns whether to go on. */
typedef bool word_run_visit(const struct word_run *run, void *arg);

/* Decodes into the struct postings in arg. */
word_run_visit word_run_keep;

/* Visits the runs of word, and with prefix, of all words that start with it. */
enum status postings_read(struct db_txn *txn, unsigned table, struct str word,
    bool prefix, word_run_visit *visit, void *arg, struct error *err);

/* Whether a value of the table is well formed. */
bool postings_block_is_sound(struct str block);

/*
 * Changes on their way to a table, in any order and in bounded memory.  Of two
 * for one word and document, the later counts.
 */
struct edits;

/* Keeps dir, where the excess waits. */
struct edits *edits_new(const char *dir);
void edits_free(struct edits *edits);

/* A failure is reported when the edits are stored. */
void edits_add(struct edits *edits, struct str word, uint32_t doc, uint8_t tag);

/* These empty edits: in many transactions, or in the caller's. */
enum status edits_store(
    struct edits *edits, struct db *db, unsigned table, struct error *err);
enum status edits_apply(
    struct edits *edits, struct db_txn *txn, unsigned table, struct error *err);

#endif
