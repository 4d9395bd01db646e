/* Transactions: the one place that begins them, guards them and tries again. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/limits.h"
#include "db/private.h"

/* The map is kept small, so that pith runs under 'ulimit -v'. */
#define FIRST_HEADROOM (16 * MIB)

/* Two more reasons, beside LMDB's codes, to open the file again and retry. */
#define RETRY_CHANGED MDB_MAP_RESIZED
#define RETRY_STALE_LOCK (MDB_KEYEXIST - 1)

struct txn_try {
	struct db_txn txn;
	db_work *work;
	void *arg;
	struct error *err;
	enum status status;
};

enum status
db_damage(const struct db *db, const char *what, struct error *err)
{
	return error_set(err, STATUS_STORAGE, "%s is damaged (%s); %s",
	    db->path, what, db->schema->remedy);
}

enum status
db_damaged(struct db_txn *txn, const char *what, struct error *err)
{
	return db_damage(txn->db, what, err);
}

enum status
db_failure(const struct db *db, int code, struct error *err)
{
	switch (code) {
#ifdef MDB_SHORT_WRITE
	case MDB_SHORT_WRITE:
#endif
	case EIO: /* a short write, in LMDB 0.9 */
	case ENOSPC:
	case EDQUOT:
	case EFBIG:
		return error_set(err, STATUS_STORAGE,
		    "cannot write %s: %s; if the disk is full, free some space and run the command again; what was stored is kept",
		    db->path, mdb_strerror(code));
	case ENOMEM:
	case MDB_MAP_FULL:
		return error_set(err, STATUS_STORAGE,
		    "cannot map %s (%.0f MB) into memory; raise 'ulimit -v', or if the file is damaged, %s",
		    db->path, (double)db_size(db) / 1e6, db->schema->remedy);
	case MDB_READERS_FULL:
		return error_set(err, STATUS_STORAGE,
		    "too many processes have %s open; run fewer at once",
		    db->path);
	default:
		if (code < 0 || code == EINVAL || code == EFAULT)
			return db_damage(db, mdb_strerror(code), err);
		return error_set(err, STATUS_STORAGE,
		    "cannot use %s: %s; fix that, or choose another folder with --cache",
		    db->path, strerror(code));
	}
}

struct db *
db_new(const char *dir, const struct db_schema *schema)
{
	struct db *db = xcalloc(1, sizeof(*db));

	db->schema = schema;
	db->dir = xstrdup(dir);
	db->path = xasprintf("%s/%s", dir, schema->file);
	db->lock_path = xasprintf("%s-lock", db->path);
	db->headroom = FIRST_HEADROOM;
	pthread_rwlock_init(&db->lock, NULL);
	pthread_mutex_init(&db->writing, NULL);
	return db;
}

void
db_free(struct db *db)
{
	if (db == NULL)
		return;
	db_file_close(db);
	pthread_rwlock_destroy(&db->lock);
	pthread_mutex_destroy(&db->writing);
	free(db->dir);
	free(db->path);
	free(db->lock_path);
	free(db);
}

void
db_recheck(struct db *db)
{
	db->current = false;
}

const char *
db_path(const struct db *db)
{
	return db->path;
}

uint64_t
db_size(const struct db *db)
{
	struct stat st;

	return stat(db->path, &st) == 0 ? (uint64_t)st.st_size : 0;
}

/*
 * LMDB builds on the commit that its lock file names.  If that file was made
 * while a commit was under way, doing so would undo the commit.
 */
static int
write_begin(struct db_txn *txn)
{
	MDB_env *env = txn->db->env;
	MDB_envinfo info;
	int rc, dead;

	/* A killed reader would keep old pages from being reused. */
	mdb_reader_check(env, &dead);
	if ((rc = mdb_txn_begin(env, NULL, 0, &txn->mdb)) != 0 ||
	    (rc = mdb_env_info(env, &info)) != 0)
		return rc;
	return mdb_txn_id(txn->mdb) > info.me_last_txnid ? 0 : RETRY_STALE_LOCK;
}

static int
txn_begin(struct db_txn *txn)
{
	struct db *db = txn->db;
	int rc;

	txn->table_count = db->table_count;
	if (txn->write)
		rc = write_begin(txn);
	else if ((txn->mdb = atomic_exchange(&db->spare, NULL)) != NULL)
		rc = mdb_txn_renew(txn->mdb);
	else
		rc = mdb_txn_begin(db->env, NULL,
		    db->pid_is_taken ? 0 : MDB_RDONLY, &txn->mdb);
	/* Another process may have migrated the file since it was opened. */
	if (rc == 0 && (txn->write || db->format < db->schema->format) &&
	    db_format_get(txn) != db->format)
		return RETRY_CHANGED;
	return rc;
}

void
db_txn_abort(void *arg)
{
	struct db_txn *txn = arg;

	while (txn->cursor_count > 0)
		mdb_cursor_close(txn->cursors[--txn->cursor_count]);
	mdb_txn_abort(txn->mdb);
	txn->mdb = NULL;
}

static enum status
migration_run(struct db_txn *txn, struct error *err)
{
	if ((txn->failure = db_tables_open(txn, MDB_CREATE)) != 0 ||
	    (txn->failure = db_format_put(txn)) != 0)
		return db_failure(txn->db, txn->failure, err);
	return STATUS_OK;
}

static void
try_guarded(void *arg)
{
	struct txn_try *a = arg;
	struct db_txn *txn = &a->txn;
	struct db *db = txn->db;
	bool migrates = txn->write && db->format < db->schema->format;

	if (db->env != NULL && (txn->failure = txn_begin(txn)) != 0) {
		a->status = db_failure(db, txn->failure, a->err);
		return;
	}
	txn->in_lmdb = migrates;
	a->status = migrates ? migration_run(txn, a->err)
			     : a->work(txn, a->arg, a->err);
	txn->in_lmdb = true;
	if (txn->write && a->status == STATUS_OK) {
		txn->failure = mdb_txn_commit(txn->mdb);
		txn->mdb = NULL;
		if (txn->failure != 0)
			a->status = db_failure(db, txn->failure, a->err);
		else if (migrates)
			txn->failure = RETRY_CHANGED;
	} else if (!txn->write && txn->mdb != NULL && !db->pid_is_taken) {
		mdb_txn_reset(txn->mdb);
		txn->mdb = atomic_exchange(&db->spare, txn->mdb);
	}
}

static void
try_run(struct txn_try *a)
{
	struct db_txn *txn = &a->txn;
	struct db *db = txn->db;

	/* If another thread failed to reopen the file, it must not read as
	 * empty. */
	if (db->env == NULL && (txn->write || !db->current))
		txn->failure = RETRY_CHANGED;
	else if (txn->write && db->read_only != 0)
		a->status = db_failure(db, db->read_only, a->err);
	else if (!fault_guard(txn, try_guarded, a))
		a->status = db_damaged(txn, "a page is unreadable", a->err);
	if (txn->mdb != NULL)
		fault_guard(txn, db_txn_abort, txn);
	/*
	 * If the lock file was deleted, writers cannot see this reader and
	 * reuse its pages.  That looks like damage, but is not.
	 */
	if (a->status == STATUS_STORAGE && !txn->write && db->env != NULL &&
	    db_is_at(&db->opened, db->path) && !db_file_is_current(db)) {
		db_recheck(db);
		error_set(a->err, STATUS_STORAGE,
		    "%s was deleted while in use; run the command again",
		    db->lock_path);
	}
}

static enum status
lock_file_replace(const struct db *db, struct error *err)
{
	int dir, rc;
	enum status status = db_lock_dir(db, LOCK_EX, &dir, err);

	if (status == STATUS_OK && (rc = db_lock_file_renew(db)) != 0)
		status = db_failure(db, rc, err);
	db_unlock(dir);
	return status;
}

/* Brings the map up to date with the file.  why is the last try's failure. */
static enum status
refresh(struct db *db, bool create, int why, struct error *err)
{
	enum status status = STATUS_OK;

	pthread_rwlock_wrlock(&db->lock);
	if (why == RETRY_STALE_LOCK)
		status = lock_file_replace(db, err);
	if (status == STATUS_OK &&
	    (why != 0 || (create && !db->for_writing) ||
		!db_file_is_current(db)))
		status = db_file_open(db, create, err);
	db->current = status == STATUS_OK;
	pthread_rwlock_unlock(&db->lock);
	return status;
}

static enum status
transact(struct db *db, bool write, db_work *work, void *arg, struct error *err)
{
	int why = 0;

	for (int tries = 0; tries < DB_MAX_TRIES; tries++) {
		struct txn_try a = { .txn.db = db,
			.txn.write = write,
			.work = work,
			.arg = arg,
			.err = err };

		if ((write || why != 0 || !db->current) &&
		    refresh(db, write, why, err) != STATUS_OK)
			return err->status;
		pthread_rwlock_rdlock(&db->lock);
		try_run(&a);
		pthread_rwlock_unlock(&db->lock);
		/* A new map filled up too, so the work needs more headroom. */
		if (why == MDB_MAP_FULL && a.txn.failure == why &&
		    db->headroom < SIZE_MAX / 4)
			db->headroom = 2 * db->headroom;
		why = a.txn.failure;
		if (why != MDB_MAP_FULL && why != RETRY_CHANGED &&
		    why != RETRY_STALE_LOCK)
			return a.status;
	}
	return db_failure(db, MDB_MAP_FULL, err);
}

enum status
db_read(struct db *db, db_work *work, void *arg, struct error *err)
{
	return transact(db, false, work, arg, err);
}

/*
 * Releases db->writing.  db->lock is not held while the file's lock is awaited,
 * so that other threads can go on reading.
 */
static enum status
write_run(struct db *db, bool wait, db_work *work, void *arg, struct error *err)
{
	int fd;
	enum status status = db_lock_file(db, wait, &fd, err);

	if (status == STATUS_OK)
		status = transact(db, true, work, arg, err);
	db_unlock(fd);
	pthread_mutex_unlock(&db->writing);
	return status;
}

enum status
db_write(struct db *db, db_work *work, void *arg, struct error *err)
{
	pthread_mutex_lock(&db->writing);
	return write_run(db, true, work, arg, err);
}

enum status
db_try_write(struct db *db, db_work *work, void *arg, struct error *err)
{
	if (pthread_mutex_trylock(&db->writing) != 0)
		return error_set(
		    err, STATUS_NOT_CACHED, "%s is busy", db->path);
	return write_run(db, false, work, arg, err);
}
