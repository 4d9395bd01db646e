/* What the files of the index share. */

#ifndef PITH_INDEX_PRIVATE_H
#define PITH_INDEX_PRIVATE_H

#include "base/limits.h"
#include "db/sorter.h"
#include "index/format.h"

#define INDEX_RUN_BYTES (16 * MIB)

struct index {
	char *dir;
	struct db *db;
};

enum status index_totals_read(
    struct db *db, struct index_totals *totals, struct error *err);

/* Returns whether to go on.  It is called outside any transaction. */
typedef bool index_walk_visit(struct str key, struct str value, void *arg);

/* Visits the keys of a table that start with prefix, in order. */
enum status index_walk(struct db *db, enum index_table table, struct str prefix,
    index_walk_visit *visit, void *arg, struct error *err);

/*
 * Keys and values on their way to one table, a transaction's worth at a time.
 */
struct index_batch {
	struct db *db;
	enum index_table table;
	struct buf pairs; /* packed strings: key, value, key, ... */
	size_t count;
};

/* Returns whether the batch is now full. */
bool index_batch_push(
    struct index_batch *batch, struct str key, struct str value);

/* Adds to the batch in arg, and writes it if it is full. */
index_pair_visit index_batch_add;

/* Writes what the batch holds as it is, and empties it. */
enum status index_batch_flush(struct index_batch *batch, struct error *err);

/* Adds to the sorter in arg. */
index_pair_visit index_sorter_add;

/* Moves a sorter's hints to the table, and records that none is missing. */
enum status index_hints_store(
    struct db *db, struct sorter *hints, struct error *err);

enum index_change {
	CHANGE_ADDED,
	CHANGE_UPDATED,
	CHANGE_REMOVED,
	CHANGE_NONE,
	CHANGE_OUTDATED,
	CHANGES
};

/*
 * Stores entry unless the table has newer, and keeps totals in step.  Its hints
 * are the caller's to store.  packed is scratch space.
 */
enum status index_merge(struct db_txn *txn, struct index_entry *entry,
    struct index_totals *totals, struct buf *packed, enum index_change *change,
    struct error *err);

/*
 * Replaces the file by one with full pages and exactly the right hints.  Other
 * processes can read meanwhile, and wait to write.  Hold the load's lock.
 */
enum status index_rewrite(struct index *index, struct error *err);

/* Deletes what a rewrite that was killed left behind.  Hold the load's lock. */
enum status index_rewrite_discard(struct index *index, struct error *err);

#endif
