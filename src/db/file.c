/*
 * Creating and opening an LMDB file.  A file appears at its path whole, by
 * rename, so an empty or tableless one is always damage.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "db/private.h"

#define MAX_READERS 1024
#define FREE_LIST 0 /* the table in which LMDB lists unused pages */

/*
 * Every format keeps its number here, in the unnamed table: four big-endian
 * bytes, and then their complement.
 */
#define FORMAT_KEY "pith-format"
#define FORMAT_SIZE 8

struct opening {
	struct db_txn txn;
	struct error *err;
	enum status status;
	int tries;
};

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

/* Written out so that compilers make it one load. */
static inline uint64_t
prefix_of(const uint8_t *p)
{
	return (uint64_t)p[0] << 56 | (uint64_t)p[1] << 48 |
	    (uint64_t)p[2] << 40 | (uint64_t)p[3] << 32 | (uint64_t)p[4] << 24 |
	    (uint64_t)p[5] << 16 | (uint64_t)p[6] << 8 | p[7];
}

/*
 * The same order as LMDB's own.  No key is empty, so one that is means damage,
 * on which LMDB's search could loop for ever.
 */
static int
key_compare(const MDB_val *a, const MDB_val *b)
{
	if (b->mv_size == 0)
		fault_raise();
	if (a->mv_size >= sizeof(uint64_t) && b->mv_size >= sizeof(uint64_t)) {
		uint64_t x = prefix_of(a->mv_data), y = prefix_of(b->mv_data);

		if (x != y)
			return x < y ? -1 : 1;
	}
	return str_compare(
	    str_make(a->mv_data, a->mv_size), str_make(b->mv_data, b->mv_size));
}

int
db_tables_open(struct db_txn *txn, unsigned flags)
{
	const char *const *names = txn->db->schema->tables;

	for (unsigned i = txn->table_count;
	     i < DB_MAX_TABLES && names[i] != NULL; txn->table_count = ++i) {
		MDB_dbi *table = &txn->db->tables[i];
		int rc = mdb_dbi_open(txn->mdb, names[i], flags, table);

		if (rc != 0 ||
		    (rc = mdb_set_compare(txn->mdb, *table, key_compare)) != 0)
			return rc;
	}
	return 0;
}

static const char *
format_find(const struct db_txn *txn)
{
	MDB_val key = { strlen(FORMAT_KEY), (void *)FORMAT_KEY }, value;

	if (mdb_get(txn->mdb, txn->db->unnamed, &key, &value) != 0 ||
	    value.mv_size != FORMAT_SIZE)
		return NULL;
	return value.mv_data;
}

unsigned
db_format_get(const struct db_txn *txn)
{
	const char *bytes = format_find(txn);
	uint32_t format = bytes != NULL ? (uint32_t)decode_be(bytes, 4) : 0;

	return format != 0 && ~format == decode_be(bytes + 4, 4) ? format : 0;
}

int
db_format_put(const struct db_txn *txn)
{
	char bytes[FORMAT_SIZE];
	MDB_val key = { strlen(FORMAT_KEY), (void *)FORMAT_KEY },
		value = { sizeof(bytes), bytes };

	encode_be(bytes, txn->db->schema->format, 4);
	encode_be(bytes + 4, ~txn->db->schema->format, 4);
	return mdb_put(txn->mdb, txn->db->unnamed, &key, &value, 0);
}

static int
empty_file_write(const struct db_schema *schema, const char *path)
{
	struct db db = { .schema = schema };
	struct db_txn txn = { .db = &db };
	int rc;

	if ((rc = env_open(&db.env, path, MIB, MDB_NOLOCK)) == 0 &&
	    (rc = mdb_txn_begin(db.env, NULL, 0, &txn.mdb)) == 0) {
		if ((rc = db_tables_open(&txn, MDB_CREATE)) == 0 &&
		    (rc = mdb_dbi_open(txn.mdb, NULL, 0, &db.unnamed)) == 0 &&
		    (rc = db_format_put(&txn)) == 0)
			rc = mdb_txn_commit(txn.mdb);
		else
			mdb_txn_abort(txn.mdb);
	}
	mdb_env_close(db.env);
	return rc;
}

/* The folder is locked. */
static int
empty_file_install(const struct db *db)
{
	char *temp = xasprintf("%s-new", db->path);
	int rc;

	unlink(temp);
	unlink(db->lock_path);
	if ((rc = empty_file_write(db->schema, temp)) == 0)
		rc = rename(temp, db->path) == 0 ? file_sync_dir(db->dir)
						 : errno;
	unlink(temp);
	free(temp);
	return rc;
}

enum status
db_file_create(struct db *db, struct error *err)
{
	enum status status;
	int dir, rc;

	if (access(db->path, F_OK) == 0)
		return STATUS_OK;
	if ((rc = file_make_dirs(db->dir)) != 0)
		return db_failure(db, rc, err);
	if ((status = db_lock_dir(db, LOCK_EX, &dir, err)) == STATUS_OK &&
	    access(db->path, F_OK) != 0 && (rc = empty_file_install(db)) != 0)
		status = db_failure(db, rc, err);
	db_unlock(dir);
	return status;
}

static uint64_t
free_pages_from(struct db_txn *txn, size_t first)
{
	MDB_val key, list;
	uint64_t count = 0;
	MDB_stat stat;

	if (mdb_stat(txn->mdb, FREE_LIST, &stat) != 0 ||
	    mdb_cursor_open(txn->mdb, FREE_LIST, &txn->cursors[0]) != 0)
		return 0;
	txn->cursor_count = 1;
	while (stat.ms_entries-- > 0 &&
	    mdb_cursor_get(txn->cursors[0], &key, &list, MDB_NEXT) == 0)
		/* A list is its length and then page numbers. */
		for (size_t i = 1, page; i < list.mv_size / sizeof(page); i++) {
			memcpy(&page, (char *)list.mv_data + i * sizeof(page),
			    sizeof(page));
			count += page >= first;
		}
	mdb_cursor_close(txn->cursors[--txn->cursor_count]);
	return count;
}

/*
 * Begins the first transaction, and sees whether the file is long enough for
 * it.  LMDB does not write pages that it frees at once, so a sound file may
 * lack its last few.  Only a read transaction can list those.
 */
static int
first_txn_begin(struct opening *o, bool *cut)
{
	struct db_txn *txn = &o->txn;
	struct db *db = txn->db;
	unsigned flags = db->pid_is_taken ? 0 : MDB_RDONLY;
	MDB_envinfo info;
	MDB_stat sizes;
	struct stat st;
	size_t pages;
	int rc, dead;

	do {
		db_txn_abort(txn);
		rc = mdb_txn_begin(db->env, NULL, flags, &txn->mdb);
		if (rc == MDB_READERS_FULL &&
		    mdb_reader_check(db->env, &dead) == 0 && dead > 0)
			rc = mdb_txn_begin(db->env, NULL, flags, &txn->mdb);
		if (rc != 0 || (rc = mdb_env_info(db->env, &info)) != 0 ||
		    (rc = mdb_env_stat(db->env, &sizes)) != 0)
			return rc;
		if (stat(db->path, &st) != 0)
			return errno;
		db->page_size = sizes.ms_psize;
		pages = (size_t)st.st_size / sizes.ms_psize;
		*cut = !db->pid_is_taken && pages <= info.me_last_pgno &&
		    free_pages_from(txn, pages) <= info.me_last_pgno - pages;
	} while (*cut && info.me_last_txnid > mdb_txn_id(txn->mdb) &&
	    ++o->tries < DB_MAX_TRIES);
	return 0;
}

/* Reads the format, and opens the tables that the file has. */
static enum status
schema_check(struct db_txn *txn, struct error *err)
{
	struct db *db = txn->db;
	MDB_stat unnamed;
	int rc;

	if (mdb_dbi_open(txn->mdb, NULL, 0, &db->unnamed) != 0 ||
	    (db->format = db_format_get(txn)) == 0)
		return db_damage(db, "it has no format number", err);
	if (!db_map_locate(db, format_find(txn)))
		return db_damage(db, "a page is out of place", err);
	db->too_new = db->format > db->schema->format;
	if (db->too_new)
		return error_set(err, STATUS_STORAGE,
		    "%s is in format %u, and this pith reads up to format %u; upgrade pith, or choose another folder with --cache",
		    db->path, db->format, db->schema->format);
	rc = db_tables_open(txn, 0);
	db->table_count = txn->table_count;
	/* An earlier format has fewer tables, and no others. */
	if (rc == MDB_NOTFOUND && db->format < db->schema->format &&
	    mdb_stat(txn->mdb, db->unnamed, &unnamed) == 0 &&
	    unnamed.ms_entries == db->table_count + 1)
		rc = 0;
	if (rc == 0) {
		rc = mdb_txn_commit(txn->mdb);
		txn->mdb = NULL;
	}
	return rc == 0 ? STATUS_OK : db_failure(db, rc, err);
}

/*
 * Opens for writing if it may, else for reading, and at worst without locks.  A
 * writer's map has room for an eighth more, or as much of that as will fit.
 */
static int
env_open_somehow(struct db *db)
{
	static const unsigned ways[] = { 0, MDB_RDONLY,
		MDB_RDONLY | MDB_NOLOCK };
	size_t size = (size_t)db->opened.st_size;
	size_t room = db->headroom + (db->for_writing ? size / 8 : 0);
	int rc = 0;

	db->read_only = 0;
	for (size_t i = db->for_writing ? 0 : 1; i < COUNT(ways);) {
		db_file_close(db);
		rc = env_open(&db->env, db->path, size + room, ways[i]);
		if (rc == ENOMEM && room > MIB) {
			room /= 4;
			continue;
		}
		if (rc != EACCES && rc != EROFS && rc != EPERM && rc != ENOSPC)
			break;
		db->read_only = rc;
		i++;
	}
	if (rc == 0 && stat(db->lock_path, &db->opened_lock) != 0)
		db->opened_lock.st_ino = 0;
	return rc;
}

/* Opens the file, and begins the first transaction. */
static int
env_start(struct opening *o, bool *cut)
{
	struct db *db = o->txn.db;
	int rc;

	while ((rc = env_open_somehow(db)) == 0) {
		rc = first_txn_begin(o, cut);
		if (rc == EAGAIN && !db->pid_is_taken)
			db->pid_is_taken = db->for_writing = true;
		/* A writer may outgrow the map between the two steps. */
		else if (rc != MDB_MAP_RESIZED || ++o->tries >= DB_MAX_TRIES)
			break;
	}
	return rc;
}

static void
open_guarded(void *arg)
{
	struct opening *o = arg;
	struct db *db = o->txn.db;
	bool cut = false;
	int rc = env_start(o, &cut);

	if (rc != 0 && db_is_from_other_lmdb(db))
		o->status = error_set(o->err, STATUS_STORAGE,
		    "%s was written with another version of the LMDB library, and this one (%d.%d) cannot read it; to %s it, %s",
		    db->path, MDB_VERSION_MAJOR, MDB_VERSION_MINOR,
		    db->schema->remedy_converts ? "convert" : "replace",
		    db->schema->remedy);
	else if (rc != 0 && db->pid_is_taken && db->read_only != 0)
		o->status = error_set(o->err, STATUS_STORAGE,
		    "a process in another container has %s open under the same process id, and LMDB cannot tell the two apart; mount the whole folder read-only, or let this one write there",
		    db->path);
	else if (rc != 0)
		o->status = db_failure(db, rc, o->err);
	else if (cut)
		o->status = db_damage(db, "it is cut short", o->err);
	else if (!db_headers_are_sound(db))
		o->status = db_damage(db, "its two headers disagree", o->err);
	else
		o->status = schema_check(&o->txn, o->err);
}

/* The folder is locked, so nobody is half way through replacing the file. */
static enum status
open_locked(struct db *db, struct error *err)
{
	struct opening o = { .txn.db = db, .err = err };

	if (db->env != NULL && db_is_at(&db->opened, db->path) &&
	    !db_file_is_current(db))
		report_printf(REPORT_WARNING,
		    "%s was deleted while in use, and is made again; leave it alone while pith is running",
		    db->lock_path);
	db_file_close(db);
	if (stat(db->path, &db->opened) != 0)
		return errno == ENOENT ? STATUS_OK : db_failure(db, errno, err);
	if (db->opened.st_size == 0)
		return db_damage(db, "it is empty", err);
	if (!fault_guard(&o.txn, open_guarded, &o))
		o.status = db_damage(db, "a page is unreadable", err);
	db_txn_abort(&o.txn);
	return o.status;
}

enum status
db_file_open(struct db *db, bool create, struct error *err)
{
	enum status status = create ? db_file_create(db, err) : STATUS_OK;
	int dir = -1;

	db->too_new = false;
	db->for_writing |= create;
	/*
	 * A reader does without a lock that cannot be had.  There may be no
	 * folder yet, and where locks do not work nothing can replace the file.
	 */
	if (status == STATUS_OK)
		status = db_lock_dir(db, LOCK_SH, &dir, err);
	if (status == STATUS_OK || (!create && !stop_requested()))
		status = open_locked(db, err);
	db_unlock(dir);
	if (status != STATUS_OK)
		db_file_close(db);
	else if (create && db->read_only == 0)
		db_dir_check(db);
	return status;
}

void
db_file_close(struct db *db)
{
	mdb_txn_abort(atomic_exchange(&db->spare, NULL));
	mdb_env_close(db->env);
	db->env = NULL;
	db->map_start = db->map_end = 0;
}

bool
db_file_is_current(const struct db *db)
{
	return db->env != NULL && db_is_at(&db->opened, db->path) &&
	    (db->opened_lock.st_ino == 0 ||
		db_is_at(&db->opened_lock, db->lock_path));
}
