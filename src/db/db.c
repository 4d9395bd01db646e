/* Transactions: the one place that begins them, guards them and tries again. */
#include <stdlib.h>
#include <sys/file.h>

#include "base/limits.h"
#include "db/fault.h"
#include "db/private.h"

/*
 * Modest, so that pith runs under 'ulimit -v'.  It doubles when a write needs
 * more.
 */
#define FIRST_HEADROOM (16 * MIB)

struct attempt {
	struct db_txn txn;
	db_work *work;
	void *arg;
	struct error *err;
	enum status status;
};

struct db *
db_new(const char *dir, const struct db_schema *schema)
{
	struct db *db = xcalloc(1, sizeof(*db));

	db->schema = schema;
	db->dir = xstrdup(dir);
	db->path = xasprintf("%s/%s", dir, schema->file);
	db->headroom = FIRST_HEADROOM;
	db->seized = -1;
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
	db_release(db);
	pthread_rwlock_destroy(&db->lock);
	pthread_mutex_destroy(&db->writing);
	free(db->dir);
	free(db->path);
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

static int
txn_begin(struct db *db, bool write, MDB_txn **txn)
{
	int dead;

	if (write) {
		/* A killed reader would keep old pages from being reused. */
		mdb_reader_check(db->env, &dead);
		return mdb_txn_begin(db->env, NULL, 0, txn);
	}
	*txn = atomic_exchange(&db->spare, NULL);
	return *txn != NULL ? mdb_txn_renew(*txn)
			    : mdb_txn_begin(db->env, NULL, MDB_RDONLY, txn);
}

static void
txn_abort(void *arg)
{
	struct db_txn *txn = arg;

	while (txn->cursor_count > 0)
		mdb_cursor_close(txn->cursors[--txn->cursor_count]);
	mdb_txn_abort(txn->mdb);
}

static void
attempt_guarded(void *arg)
{
	struct attempt *a = arg;
	struct db_txn *txn = &a->txn;
	struct db *db = txn->db;

	if (db->env != NULL &&
	    (txn->failure = txn_begin(db, txn->write, &txn->mdb)) != 0) {
		a->status = db_failure(db, txn->failure, a->err);
		return;
	}
	a->status = a->work(txn, a->arg, a->err);
	if (txn->mdb == NULL || (txn->write && a->status != STATUS_OK))
		return;
	if (!txn->write) {
		mdb_txn_reset(txn->mdb);
		txn->mdb = atomic_exchange(&db->spare, txn->mdb);
		return;
	}
	txn->failure = mdb_txn_commit(txn->mdb);
	txn->mdb = NULL;
	if (txn->failure != 0)
		a->status = db_failure(db, txn->failure, a->err);
}

static void
attempt_run(struct attempt *a)
{
	if (!fault_guard(attempt_guarded, a))
		a->status = db_damaged(&a->txn, "a page is unreadable", a->err);
	if (a->txn.mdb != NULL)
		fault_guard(txn_abort, &a->txn);
}

static void
attempt_write(struct attempt *a)
{
	struct db *db = a->txn.db;
	int fd = -1;

	if (db->env != NULL && db->read_only != 0) {
		a->status = db_failure(db, db->read_only, a->err);
		return;
	}
	mdb_env_get_fd(db->env, &fd);
	db_flock(fd, LOCK_EX);
	if (db_file_is_current(db))
		attempt_run(a);
	else
		a->txn.failure = MDB_MAP_RESIZED; /* reopen, and try again */
	db_flock(fd, LOCK_UN);
}

/*
 * Brings the map up to date with the file.  why is what the last try ran into.
 */
static enum status
refresh(struct db *db, bool create, int why, struct error *err)
{
	enum status status = STATUS_OK;

	pthread_rwlock_wrlock(&db->lock);
	if (why == MDB_MAP_FULL && db->headroom < SIZE_MAX / 4)
		db->headroom *= 2;
	if (why != 0 || (create && !db->for_writing) || !db_file_is_current(db))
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
		struct attempt a = { .txn.db = db,
			.txn.write = write,
			.work = work,
			.arg = arg,
			.err = err };

		if ((write || why != 0 || !db->current) &&
		    refresh(db, write, why, err) != STATUS_OK)
			return err->status;
		pthread_rwlock_rdlock(&db->lock);
		if (db->env == NULL && !db->current)
			/*
			 * Another thread failed to reopen it: that is not
			 * "empty".
			 */
			a.txn.failure = MDB_MAP_RESIZED;
		else if (write)
			attempt_write(&a);
		else
			attempt_run(&a);
		pthread_rwlock_unlock(&db->lock);
		why = a.txn.failure;
		if (why != MDB_MAP_FULL && why != MDB_MAP_RESIZED)
			return a.status;
	}
	return db_failure(db, MDB_MAP_FULL, err);
}

enum status
db_read(struct db *db, db_work *work, void *arg, struct error *err)
{
	return transact(db, false, work, arg, err);
}

enum status
db_write(struct db *db, db_work *work, void *arg, struct error *err)
{
	enum status status;

	pthread_mutex_lock(&db->writing);
	status = transact(db, true, work, arg, err);
	pthread_mutex_unlock(&db->writing);
	return status;
}

enum status
db_damaged(struct db_txn *txn, const char *what, struct error *err)
{
	return db_damage(txn->db, what, err);
}
