/*
 * Creating, opening and replacing an LMDB file.
 *
 * A file appears at its path whole, by rename, so an empty or tableless one is
 * always damage.  Two locks keep processes apart:
 *  - on the folder, shared to open a file and exclusive to rename one, so that
 *    a data file is never paired with another's lock file;
 *  - on the data file, exclusive to write to it or to replace it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pack.h"
#include "db/fault.h"
#include "db/private.h"

#define MAX_READERS 1024
#define FREE_LIST 0 /* the table in which LMDB lists unused pages */

/*
 * Every format keeps its number here, in the unnamed table: four big-endian
 * bytes, and then their complement.
 */
#define FORMAT_KEY "pith-format"

struct opening {
	struct db *db;
	MDB_txn *txn;
	MDB_cursor *cursor; /* kept here to be closed after a fault */
	struct error *err;
	enum status status;
	int tries;
};

enum status
db_damage(const struct db *db, const char *what, struct error *err)
{
	return error_set(err, STATUS_STORAGE, "%s is damaged (%s); %s",
	    db->path, what, db->schema->remedy);
}

enum status
db_failure(const struct db *db, int code, struct error *err)
{
	switch (code) {
	case ENOSPC:
	case EDQUOT:
	case EFBIG:
	case EIO: /* also LMDB's word for a short write */
		return error_set(err, STATUS_STORAGE,
		    "cannot write %s: %s; if the disk is full, "
		    "free some space and run the command again; what was "
		    "stored is kept",
		    db->path, strerror(code));
	case ENOMEM:
	case MDB_MAP_FULL:
		return error_set(err, STATUS_STORAGE,
		    "cannot map %s into memory; raise 'ulimit -v', "
		    "or if the file is damaged, %s",
		    db->path, db->schema->remedy);
	case MDB_READERS_FULL:
		return error_set(err, STATUS_STORAGE,
		    "over %d processes have %s open; run fewer at once",
		    MAX_READERS, db->path);
	default:
		if (code < 0 || code == EINVAL || code == EFAULT)
			return db_damage(db, mdb_strerror(code), err);
		return error_set(err, STATUS_STORAGE,
		    "cannot use %s: %s; fix that, or choose "
		    "another folder with --cache",
		    db->path, strerror(code));
	}
}

void
db_flock(int fd, int operation)
{
	while (flock(fd, operation) != 0 && errno == EINTR)
		continue;
}

/* Closing the result releases the lock. */
static int
dir_lock(const struct db *db, int operation)
{
	int fd = open(db->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		db_flock(fd, operation);
	return fd;
}

static void
dir_unlock(int fd)
{
	if (fd >= 0)
		close(fd);
}

static void
lock_file_remove(const char *path)
{
	char *lock = xasprintf("%s-lock", path);

	unlink(lock);
	free(lock);
}

static void
on_assert(MDB_env *env, const char *message)
{
	(void)env;
	(void)message;
	fault_raise();
}

/* Leaves *env to be closed, even on failure. */
static int
env_open(MDB_env **env, const char *path, size_t map_size, unsigned flags)
{
	int rc;

	if ((rc = mdb_env_create(env)) != 0 ||
	    (rc = mdb_env_set_assert(*env, on_assert)) != 0 ||
	    (rc = mdb_env_set_maxdbs(*env, DB_MAX_TABLES)) != 0 ||
	    (rc = mdb_env_set_maxreaders(*env, MAX_READERS)) != 0 ||
	    (rc = mdb_env_set_mapsize(*env, map_size & ~(size_t)0xffff)) != 0)
		return rc;
	return mdb_env_open(*env, path, flags | MDB_NOSUBDIR | MDB_NOTLS, 0666);
}

/* LMDB's own order.  It can search a damaged page of empty keys for ever. */
static int
key_compare(const MDB_val *a, const MDB_val *b)
{
	if (b->mv_size == 0)
		fault_raise();
	return str_compare(
	    str_make(a->mv_data, a->mv_size), str_make(b->mv_data, b->mv_size));
}

static int
tables_open(struct db *db, MDB_txn *txn, unsigned flags)
{
	const char *const *names = db->schema->tables;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < DB_MAX_TABLES && names[i] != NULL;
	     i++)
		if ((rc = mdb_dbi_open(txn, names[i], flags, &db->tables[i])) ==
		    0)
			rc = mdb_set_compare(txn, db->tables[i], key_compare);
	return rc;
}

static int
empty_file_write(struct db *db, const char *path)
{
	char name[] = FORMAT_KEY, format[8];
	MDB_val key = { strlen(name), name },
		value = { sizeof(format), format };
	MDB_env *env = NULL;
	MDB_txn *txn;
	MDB_dbi unnamed;
	int rc;

	pack_be(format, db->schema->format, 4);
	pack_be(format + 4, ~db->schema->format, 4);
	if ((rc = env_open(&env, path, db->headroom, MDB_NOLOCK)) == 0 &&
	    (rc = mdb_txn_begin(env, NULL, 0, &txn)) == 0) {
		if ((rc = tables_open(db, txn, MDB_CREATE)) == 0 &&
		    (rc = mdb_dbi_open(txn, NULL, 0, &unnamed)) == 0 &&
		    (rc = mdb_put(txn, unnamed, &key, &value, 0)) == 0)
			rc = mdb_txn_commit(txn);
		else
			mdb_txn_abort(txn);
	}
	mdb_env_close(env);
	return rc;
}

/* The folder is locked. */
static int
file_install(const struct db *db, const char *from)
{
	if (rename(from, db->path) != 0)
		return errno;
	lock_file_remove(db->path);
	return file_sync_dir(db->dir);
}

static int
file_create(struct db *db)
{
	int rc = file_make_dirs(db->dir), dir;

	if (rc != 0)
		return rc;
	dir = dir_lock(db, LOCK_EX);
	if (access(db->path, F_OK) != 0) {
		char *temp = xasprintf("%s-new", db->path);

		unlink(temp);
		if ((rc = empty_file_write(db, temp)) == 0)
			rc = file_install(db, temp);
		unlink(temp);
		free(temp);
	}
	dir_unlock(dir);
	return rc;
}

static uint64_t
free_pages_from(struct opening *o, size_t first)
{
	MDB_val key, list;
	uint64_t count = 0;
	MDB_stat stat;

	if (mdb_stat(o->txn, FREE_LIST, &stat) != 0 ||
	    mdb_cursor_open(o->txn, FREE_LIST, &o->cursor) != 0)
		return 0;
	while (stat.ms_entries-- > 0 &&
	    mdb_cursor_get(o->cursor, &key, &list, MDB_NEXT) == 0)
		/* A list is its length and then page numbers. */
		for (size_t i = 1, page; i < list.mv_size / sizeof(page); i++) {
			memcpy(&page, (char *)list.mv_data + i * sizeof(page),
			    sizeof(page));
			count += page >= first;
		}
	mdb_cursor_close(o->cursor);
	o->cursor = NULL;
	return count;
}

/*
 * Begins the first transaction, and sees whether the file is long enough for
 * it. LMDB does not write pages that it frees at once, so a sound file may lack
 * its last few.
 */
static int
first_txn_begin(struct opening *o, bool *cut)
{
	MDB_env *env = o->db->env;
	MDB_envinfo info;
	MDB_stat sizes;
	struct stat st;
	size_t pages;
	int rc, dead;

	do {
		mdb_txn_abort(o->txn);
		o->txn = NULL;
		rc = mdb_txn_begin(env, NULL, MDB_RDONLY, &o->txn);
		if (rc == MDB_READERS_FULL &&
		    mdb_reader_check(env, &dead) == 0 && dead > 0)
			rc = mdb_txn_begin(env, NULL, MDB_RDONLY, &o->txn);
		if (rc != 0 || (rc = mdb_env_info(env, &info)) != 0 ||
		    (rc = mdb_env_stat(env, &sizes)) != 0)
			return rc;
		if (stat(o->db->path, &st) != 0)
			return errno;
		o->db->page_size = sizes.ms_psize;
		pages = (size_t)st.st_size / sizes.ms_psize;
		*cut = pages <= info.me_last_pgno &&
		    free_pages_from(o, pages) <= info.me_last_pgno - pages;
	} while (*cut && info.me_last_txnid > mdb_txn_id(o->txn) &&
	    ++o->tries < DB_MAX_TRIES);
	return 0;
}

static enum status
format_check(struct db *db, MDB_txn *txn, struct error *err)
{
	char name[] = FORMAT_KEY;
	MDB_val key = { strlen(name), name }, value;
	uint32_t format;

	if (mdb_dbi_open(txn, NULL, 0, &db->unnamed) != 0 ||
	    mdb_get(txn, db->unnamed, &key, &value) != 0 || value.mv_size != 8)
		return db_damage(db, "no format number", err);
	format = (uint32_t)unpack_be(value.mv_data, 4);
	if (format == 0 || ~format != unpack_be((char *)value.mv_data + 4, 4))
		return db_damage(db, "a bad format number", err);
	if (!db_map_locate(db, value.mv_data))
		return db_damage(db, "a page is out of place", err);
	db->too_new = format > db->schema->format;
	if (db->too_new)
		return error_set(err, STATUS_STORAGE,
		    "%s is in format %u, and this pith reads up to format %u; "
		    "upgrade pith, or choose another folder with --cache",
		    db->path, format, db->schema->format);
	return STATUS_OK;
}

/* Opens for writing if it may, else for reading, and at worst without locks. */
static int
env_open_somehow(struct db *db)
{
	static const unsigned ways[] = { 0, MDB_RDONLY,
		MDB_RDONLY | MDB_NOLOCK };
	size_t map_size = (size_t)db->opened.st_size + db->headroom;
	int rc = 0;

	for (size_t i = db->for_writing ? 0 : 1; i < COUNT(ways); i++) {
		db_file_close(db);
		db->read_only = rc;
		rc = env_open(&db->env, db->path, map_size, ways[i]);
		if (rc != EACCES && rc != EROFS && rc != EPERM && rc != ENOSPC)
			break;
	}
	return rc;
}

static void
open_guarded(void *arg)
{
	struct opening *o = arg;
	struct db *db = o->db;
	bool cut = false;
	int rc;

	/* A writer may outgrow the map between these two steps. */
	while ((rc = env_open_somehow(db)) == 0 &&
	    (rc = first_txn_begin(o, &cut)) == MDB_MAP_RESIZED &&
	    ++o->tries < DB_MAX_TRIES)
		continue;
	if (rc == 0 && (cut || !db_headers_are_sound(db))) {
		o->status = db_damage(db,
		    cut ? "it is cut short" : "its two headers disagree",
		    o->err);
		return;
	}
	if (rc == 0 &&
	    (o->status = format_check(db, o->txn, o->err)) != STATUS_OK)
		return;
	if (rc == 0 && (rc = tables_open(db, o->txn, 0)) == 0) {
		rc = mdb_txn_commit(o->txn);
		o->txn = NULL;
	}
	o->status = rc == 0 ? STATUS_OK : db_failure(db, rc, o->err);
}

enum status
db_file_open(struct db *db, bool create, struct error *err)
{
	struct opening o = { .db = db, .err = err };
	int dir, rc;

	db_file_close(db);
	db->too_new = false;
	db->for_writing |= create;
	if (create && access(db->path, F_OK) != 0 &&
	    (rc = file_create(db)) != 0)
		return db_failure(db, rc, err);
	dir = dir_lock(db, LOCK_SH);
	if (stat(db->path, &db->opened) != 0)
		o.status =
		    errno == ENOENT ? STATUS_OK : db_failure(db, errno, err);
	else if (db->opened.st_size == 0)
		o.status = db_damage(db, "it is empty", err);
	else if (!fault_guard(open_guarded, &o))
		o.status = db_damage(db, "a page is unreadable", err);
	dir_unlock(dir);
	mdb_cursor_close(o.cursor);
	mdb_txn_abort(o.txn);
	if (o.status != STATUS_OK)
		db_file_close(db);
	return o.status;
}

void
db_file_close(struct db *db)
{
	mdb_txn_abort(atomic_exchange(&db->spare, NULL));
	mdb_env_close(db->env);
	db->env = NULL;
}

static bool
is_at(const struct stat *file, const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && st.st_dev == file->st_dev &&
	    st.st_ino == file->st_ino;
}

bool
db_file_is_current(const struct db *db)
{
	return db->env != NULL && is_at(&db->opened, db->path);
}

enum status
db_seize(struct db *db, int *fd, struct error *err)
{
	struct stat st;

	while (db->seized < 0) {
		if (db_file_open(db, false, err) != STATUS_OK && db->too_new)
			return err->status;
		db_file_close(db);
		db_recheck(db);
		if ((db->seized = open(db->path, O_RDONLY | O_CLOEXEC)) < 0) {
			*fd = -1;
			return errno == ENOENT ? STATUS_OK
					       : db_failure(db, errno, err);
		}
		db_flock(db->seized, LOCK_EX);
		/* It may have been replaced while we waited. */
		if (fstat(db->seized, &st) == 0 && !is_at(&st, db->path))
			db_release(db);
	}
	*fd = db->seized;
	return STATUS_OK;
}

void
db_release(struct db *db)
{
	if (db->seized >= 0)
		close(db->seized);
	db->seized = -1;
}

enum status
db_replace(struct db *db, struct db *fresh, struct error *err)
{
	int fd, dir, rc = 0;

	if (db_seize(db, &fd, err) != STATUS_OK)
		return err->status;
	db_file_close(db);
	db_recheck(db);
	dir = dir_lock(db, LOCK_EX);
	if (fresh != NULL) {
		db_file_close(fresh);
		db_recheck(fresh);
		lock_file_remove(fresh->path);
		rc = file_install(db, fresh->path);
	} else if (unlink(db->path) == 0 || errno == ENOENT) {
		lock_file_remove(db->path);
	} else {
		rc = errno;
	}
	dir_unlock(dir);
	db_release(db);
	return rc == 0 ? STATUS_OK : db_failure(db, rc, err);
}
