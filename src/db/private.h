/* What the files behind db.h share. */

#ifndef PITH_DB_PRIVATE_H
#define PITH_DB_PRIVATE_H

#include <lmdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "db/db.h"

#define DB_MAX_CURSORS 8
#define DB_MAX_TRIES 100 /* at a step that another process can foil */

struct db {
	const struct db_schema *schema;
	char *dir, *path, *lock_path;

	/* Shared by transactions; exclusive to open or close the file. */
	pthread_rwlock_t lock;
	MDB_env *env; /* NULL while closed, or if there is no file */
	MDB_dbi unnamed, tables[DB_MAX_TABLES];
	unsigned format, table_count;    /* of the open file */
	struct stat opened, opened_lock; /* st_ino is 0 if there is none */
	size_t page_size;
	const char *map;              /* NULL if its exact place is not known */
	uintptr_t map_start, map_end; /* addresses that include it */
	bool for_writing; /* false until the first write, as it slows opening */
	int read_only; /* why the file cannot be written, as an errno; or 0 */
	bool too_new;  /* its format is why it would not open */
	/*
	 * LMDB has a reader with our process id, in another container.  Reads
	 * then use write transactions, which need no place among the readers.
	 */
	bool pid_is_taken;
	/* The least that the map reaches past the end of the file. */
	_Atomic size_t headroom;

	atomic_bool current;    /* env reflects what is at path */
	MDB_txn *_Atomic spare; /* a read transaction, reset for reuse */
	pthread_mutex_t writing;
};

/* A transaction, or the opening of a file. */
struct db_txn {
	struct db *db;
	MDB_txn *mdb; /* NULL when there is no file */
	unsigned table_count;
	bool write;
	/* If the last put went past the end of a table: that table, plus 1. */
	unsigned appending;
	volatile bool in_lmdb;
	int failure; /* LMDB's last error, which may call for another try */
	/* Kept here so that they can be closed after a fault. */
	MDB_cursor *cursors[DB_MAX_CURSORS];
	unsigned cursor_count;
};

/* db.c */

/* Sets the message for an LMDB or errno code. */
enum status db_failure(const struct db *db, int code, struct error *err);

/* Closes the cursors of the struct db_txn at arg, and aborts it. */
void db_txn_abort(void *arg);

/* fault.c */

/* Runs work.  False if damage to txn's file cut it short. */
bool fault_guard(struct db_txn *txn, void (*work)(void *arg), void *arg);

/* Abandons the innermost fault_guard of this thread. */
_Noreturn void fault_raise(void);

/* file.c.  Opening and closing need db->lock held exclusively. */

enum status db_file_open(struct db *db, bool create, struct error *err);
void db_file_close(struct db *db);

/* Creates the file, unless it is there. */
enum status db_file_create(struct db *db, struct error *err);

/* Whether env has the files that the two paths name. */
bool db_file_is_current(const struct db *db);

/* Opens the tables from txn->table_count on, as far as the file has them. */
int db_tables_open(struct db_txn *txn, unsigned flags);

/* The format that the file records; 0 if that is unreadable. */
unsigned db_format_get(const struct db_txn *txn);
int db_format_put(const struct db_txn *txn);

/* lock.c */

bool db_is_at(const struct stat *file, const char *path);

/*
 * Locks the folder with LOCK_SH or LOCK_EX, or keeps writers out of the file.
 * Pass *fd to db_unlock, even after a failure.  Without wait, a file that is
 * locked gives STATUS_NOT_CACHED.
 */
enum status db_lock_dir(
    const struct db *db, int operation, int *fd, struct error *err);
enum status db_lock_file(struct db *db, bool wait, int *fd, struct error *err);
void db_unlock(int fd);

/* Gives the file a blank lock file.  Hold the folder's lock exclusively. */
int db_lock_file_renew(const struct db *db);

/* Warns, once, if the folder is on a network file system. */
void db_dir_check(const struct db *db);

/* pages.c */

/* If they are not, LMDB may mistake an earlier commit for the last. */
bool db_headers_are_sound(const struct db *db);

/* Whether the file is that of an LMDB with another layout than this one's. */
bool db_is_from_other_lmdb(const struct db *db);

/* Finds the map from a value in it.  False if that value's page is bad. */
bool db_map_locate(struct db *db, const void *within);

/* Whether a value lies on a page that is in its place, and ends in the map. */
bool db_value_is_in_place(const struct db_txn *txn, MDB_val value);

/* Whether the pages on the way to a key are sound and in their places. */
bool db_path_is_sound(const struct db_txn *txn, unsigned table, struct str key);

#endif
