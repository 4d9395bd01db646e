/* Shared by the files behind db.h. */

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
	char *dir, *path;

	/*
	 * Transactions share it.  Opening and closing the file take it alone.
	 */
	pthread_rwlock_t lock;
	MDB_env *env; /* NULL while closed, or if there is no file */
	MDB_dbi unnamed, tables[DB_MAX_TABLES];
	struct stat opened; /* the file that env maps */
	size_t page_size, map_pages;
	const char *map;  /* NULL if its place is not known */
	bool for_writing; /* not until need be, since it makes opening slower */
	int read_only;   /* why the file cannot be written, as an errno; or 0 */
	bool too_new;    /* its format is why it would not open */
	size_t headroom; /* how far the map reaches past the file's end */

	atomic_bool current;    /* env reflects what is at path */
	MDB_txn *_Atomic spare; /* a read transaction, reset for reuse */
	pthread_mutex_t writing;
	int seized; /* the descriptor that keeps writers out, or -1 */
};

struct db_txn {
	struct db *db;
	MDB_txn *mdb; /* NULL when there is no file */
	bool write;
	int failure; /* LMDB's last error, which may call for another try */
	/* Kept here so that they can be closed after a fault. */
	MDB_cursor *cursors[DB_MAX_CURSORS];
	unsigned cursor_count;
};

/* These need db->lock held alone, or no other thread. */
enum status db_file_open(struct db *db, bool create, struct error *err);
void db_file_close(struct db *db);

/* Whether path still names what env maps, or as before, nothing. */
bool db_file_is_current(const struct db *db);

/* flock(), where the file system has it. */
void db_flock(int fd, int operation);

/* Words an LMDB or errno code. */
enum status db_failure(const struct db *db, int code, struct error *err);

/* If not, LMDB may be taking an earlier commit for the last. */
bool db_headers_are_sound(const struct db *db);

/* Finds where the map starts, from a value in it.  False if its page is bad. */
bool db_map_locate(struct db *db, const void *within);

/*
 * Each page holds its own number.  These check that of a value, and those on
 * the way to a key.
 */
bool db_page_is_in_place(const struct db_txn *txn, const void *value);
bool db_path_is_sound(const struct db_txn *txn, unsigned table, struct str key);

#endif
