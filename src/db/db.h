/*
 * All of LMDB, behind an interface that does not trust the file.
 *
 * Every value carries a checksum over itself and its key.  A key is only
 * reported absent after its neighbours have been checked.  A fault while
 * reading the map becomes an error.  Every failure is STATUS_STORAGE.  Damage
 * that only lowers a page's count of entries can be found only by comparing a
 * scan with db_count.
 *
 * A struct db may be used by several threads; a process opens each file once.
 */

#ifndef PITH_DB_DB_H
#define PITH_DB_DB_H

#include "base/buf.h"
#include "base/error.h"

#define DB_MAX_TABLES 12
#define DB_MAX_KEY 511

struct db;
struct db_txn;

/*
 * What one kind of file holds.  A file of a later format is refused untouched.
 * One of an earlier format is read as it is: the tables that it lacks, which
 * must be the last in the list, are empty.  Before the first write to it, one
 * transaction adds those tables and records the new format.  The values stay as
 * they were, so each must show its own format; db_rewrite can convert them all.
 */
struct db_schema {
	const char *file; /* within the cache folder */
	unsigned format;
	const char *remedy;   /* what to do about damage: "run 'pith ...'" */
	bool remedy_converts; /* it also converts the file of another LMDB */
	/* Callers name a table by its position in this list. */
	const char *tables[DB_MAX_TABLES];
};

/* Touches no file: that happens in the first transaction.  schema must outlive
 * db. */
struct db *db_new(const char *dir, const struct db_schema *schema);
void db_free(struct db *db);

/*
 * Reads do not ask the system each time whether another process has created or
 * replaced the file.  This makes the next one ask.
 */
void db_recheck(struct db *db);

const char *db_path(const struct db *db);

/* The file's size; 0 if there is none. */
uint64_t db_size(const struct db *db);

/*
 * The work of one transaction.  It must not wait on a pipe or the network, or
 * begin another transaction on the same db.  It may be abandoned at any call to
 * db_*, or at any use of a value, so whatever it allocates should be reachable
 * from arg.  In a write it may be run again from the start, once the map has
 * grown.  Keys and values that it is given last until it returns or writes.
 */
typedef enum status db_work(struct db_txn *txn, void *arg, struct error *err);

/* A file that does not exist reads as empty, and is not created. */
enum status db_read(struct db *db, db_work *work, void *arg, struct error *err);

/* Commits, durably, if work gives STATUS_OK.  Creates the file if need be. */
enum status db_write(
    struct db *db, db_work *work, void *arg, struct error *err);

/* The same, but gives STATUS_NOT_CACHED at once if another is writing. */
enum status db_try_write(
    struct db *db, db_work *work, void *arg, struct error *err);

/*
 * Puts pairs (encoded strings: key, value, key, ...) in one transaction of its
 * own, unless there are none, and empties the buffer.
 */
enum status db_put_pairs(
    struct db *db, unsigned table, struct buf *pairs, struct error *err);

/* Sets *value to STR_NONE if key is absent. */
enum status db_get(struct db_txn *txn, unsigned table, struct str key,
    struct str *value, struct error *err);

/* A key beyond the table's last is appended, which leaves pages full. */
enum status db_put(struct db_txn *txn, unsigned table, struct str key,
    struct str value, struct error *err);

/* An absent key is no error. */
enum status db_delete(
    struct db_txn *txn, unsigned table, struct str key, struct error *err);

/* Returns whether to go on.  It may read any table, but not write. */
typedef bool db_visit(struct str key, struct str value, void *arg);

/*
 * Visits entries in key order, from the first not less than from (may be
 * empty).
 */
enum status db_scan(struct db_txn *txn, unsigned table, struct str from,
    db_visit *visit, void *arg, struct error *err);

/*
 * The same from first to last, both included.  Quicker for a few: it reads the
 * neighbours only if the range is empty.
 */
enum status db_scan_range(struct db_txn *txn, unsigned table, struct str first,
    struct str last, db_visit *visit, void *arg, struct error *err);

/*
 * Visits in order the keys that start with prefix and are not less than from;
 * either may be empty.  Entries are copied out a batch at a time, so visit runs
 * outside any transaction: it may wait, and may use db.  Changes made meanwhile
 * may or may not be seen.
 */
enum status db_walk(struct db *db, unsigned table, struct str prefix,
    struct str from, db_visit *visit, void *arg, struct error *err);

uint64_t db_count(struct db_txn *txn, unsigned table);

/* Fails with the message for a damaged file; what says what was found. */
enum status db_damaged(struct db_txn *txn, const char *what, struct error *err);

/* The same, outside a transaction. */
enum status db_damage(const struct db *db, const char *what, struct error *err);

/* Writes into fresh, an empty file of the current format. */
typedef enum status db_fill(struct db *fresh, void *arg, struct error *err);

/*
 * Replaces the file, which may be damaged, by the one that fill makes, with the
 * same owner and mode.  Meanwhile other processes can read, and wait to write.
 * A failure or a kill leaves the old file as it was.  fill may read db.
 */
enum status db_rewrite(
    struct db *db, db_fill *fill, void *arg, struct error *err);

/* Deletes the file, which may be damaged. */
enum status db_remove(struct db *db, struct error *err);

/*
 * Locks fd, which is path, as flock(2) does.  A long wait is reported as one
 * for another holder, such as "process", and can be interrupted.
 */
enum status lock_wait(int fd, int operation, const char *path,
    const char *holder, struct error *err);

#endif
