/* What the files of the index share. */

#ifndef PITH_INDEX_PRIVATE_H
#define PITH_INDEX_PRIVATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/limits.h"
#include "base/strmap.h"
#include "db/sorter.h"
#include "index/format.h"
#include "index/terms.h"

#define INDEX_RUN_BYTES (16 * MIB)

struct index {
	char *dir;
	struct db *db;
	bool repair_tried; /* by index_words_prepare */

	/*
	 * Single papers and links that met another writer, and wait.  A key is
	 * a byte for the table and then the table's key.  One thread changes
	 * the map, under the lock; any other reads it under the lock.
	 */
	struct strmap waiting;
	pthread_mutex_t waiting_lock;
	atomic_bool any_waiting; /* spares most look-ups the lock */
	struct buf waiting_keys; /* encoded strings */
};

/* Replaces value with a table's, or that which waits for it; empty if none. */
enum status index_value_get(struct index *index, enum index_table table,
    struct str key, struct buf *value, struct error *err);

/* Replaces value with that which waits for a table's key; empty if none. */
void index_waiting_get(struct index *index, enum index_table table,
    struct str key, struct buf *value);

/* Gives what waits a last, short chance to be written, and forgets it. */
void index_waiting_end(struct index *index);

enum status index_totals_read(
    struct db *db, struct index_totals *totals, struct error *err);

/* Returns whether to go on.  It is called outside any transaction. */
typedef bool index_walk_visit(struct str key, struct str value, void *arg);

/* Visits the keys of a table that start with prefix, in order. */
enum status index_walk(struct db *db, enum index_table table, struct str prefix,
    index_walk_visit *visit, void *arg, struct error *err);

/* Keys and values bound for one table, a transaction's worth at a time. */
struct index_batch {
	struct db *db;
	unsigned table;
	struct buf pairs; /* encoded strings: key, value, key, ... */
	size_t count;
};

/* Returns whether the batch is now full. */
bool index_batch_push(
    struct index_batch *batch, struct str key, struct str value);

/* Adds to the batch in arg, and writes it if it is full. */
index_pair_visit index_batch_add;

/* Puts what the batch in arg holds. */
db_work index_batch_put;

/* Writes what the batch holds as it is, and empties it. */
enum status index_batch_flush(struct index_batch *batch, struct error *err);

/* The hints and words of many papers, on their way to their tables. */
struct derived {
	struct sorter *hints;
	struct edits *words;
	struct folded folded;
};

void derived_init(struct derived *derived, const char *dir);
void derived_free(struct derived *derived);

/* Notes that paper has taken the place of old, which may be a deleted one. */
enum status derived_add(struct derived *derived, const struct paper *paper,
    const struct paper *old, struct error *err);

enum status derived_store(
    struct derived *derived, struct db *db, struct error *err);

/* Whether two entries of one paper differ in their words. */
bool words_differ(const struct paper *paper, const struct paper *old);

/* Replaces old's postings with paper's.  folded is scratch space. */
void words_replace(struct edits *edits, const struct paper *paper,
    const struct paper *old, struct folded *folded);

enum merge_outcome {
	MERGE_ADDED,
	MERGE_UPDATED,
	MERGE_REMOVED,
	MERGE_SAME,
	MERGE_OUTDATED,
	MERGE_OUTCOMES
};

/* The papers and links that one transaction merges into the file. */
struct merge {
	struct index_totals totals;
	bool wrote, changed; /* anything; more than a date */
	/* What became of the last paper, and the value that it met. */
	enum merge_outcome outcome;
	struct buf old;
	struct buf encoded;
};

enum status merge_begin(
    struct merge *merge, struct db_txn *txn, struct error *err);

/* Stores entry unless the table has newer.  What it derives is left undone. */
enum status merge_paper(struct merge *merge, struct db_txn *txn,
    struct index_entry *entry, struct error *err);

/* Stores a link's value.  A foreign one, from another cache, may lose. */
enum status merge_link(struct merge *merge, struct db_txn *txn, struct str key,
    struct str value, bool foreign, struct error *err);

enum status merge_end(
    struct merge *merge, struct db_txn *txn, struct error *err);
void merge_free(struct merge *merge);

/* The paper in a value that merge_paper replaced; a deleted one if none. */
struct paper merge_old_paper(struct str id, struct str value);

/* Adds a link from another cache to a load. */
enum status index_load_link(struct index_load *load, struct str key,
    struct str value, struct error *err);

/*
 * Replaces the file by one with full pages, and exactly the right hints and
 * words.  Other processes can read meanwhile.  Hold the load's lock.  If stop,
 * which may be NULL, says so, it gives up with STATUS_NOT_CACHED.
 */
enum status index_rewrite(
    struct index *index, bool stoppable, struct error *err);

enum words_state {
	WORDS_UNUSABLE,
	WORDS_BEHIND, /* they lack the papers of a load that has not ended */
	WORDS_COMPLETE
};

/* Completes the words if need be and if it can, and says how good they are. */
enum status index_words_prepare(
    struct index *index, enum words_state *state, struct error *err);

/* What to seek in a table of words. */
struct word_search {
	enum {
		FIND_QUERY,
		FIND_TITLE,  /* with that words_hash, and rarely others */
		FIND_SIMILAR /* the limit best with the rarer of the words */
	} kind;
	struct query *query;
	uint64_t title;
	struct str words; /* folded */
	size_t limit;
};

/* Replaces hits with those that fit, of the table's docs documents. */
enum status word_search_run(const struct word_search *search,
    struct db_txn *txn, unsigned table, uint64_t docs, struct postings *hits,
    struct error *err);

/* Replaces hits with the papers that fit, and their scores. */
enum status index_search(struct index *index, const struct word_search *search,
    struct postings *hits, struct error *err);

/* Visits the papers that docs lists, in its order. */
enum status index_visit_docs(struct index *index, const struct postings *docs,
    index_visit *visit, void *arg, struct error *err);

/* Both of those. */
enum status index_find_words(struct index *index,
    const struct word_search *search, index_visit *visit, void *arg,
    struct error *err);

#endif
