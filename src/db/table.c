/* Keys and values within a transaction.  A value ends in its checksum. */
#include <errno.h>

#include "base/codec.h"
#include "base/digest.h"
#include "base/limits.h"
#include "db/private.h"

#define SUM_SIZE 8
#define MAX_VALUE (4 * LIMIT_DOCUMENT_BYTES)

/* What one transaction of a walk copies out. */
#define WALK_BYTES (256 * KIB)

/* Tells fault.c that a call follows the file's offsets, and so may fault. */
#define IN_LMDB(txn, call) ((txn)->in_lmdb = true, lmdb_leave(txn, call))

/* A cursor, and the checked entry that it is on.  key is absent off the end. */
struct place {
	MDB_cursor *cursor;
	unsigned table;
	struct str key, value;
	struct str last; /* if present, keys above it count as off the end */
};

struct pairs {
	unsigned table;
	struct str encoded;
};

struct walk {
	unsigned table;
	struct str prefix;
	struct buf from,
	    next;         /* where this batch starts, and the next if any */
	struct buf pairs; /* encoded strings: key, value, key, ... */
};

static int
lmdb_leave(struct db_txn *txn, int result)
{
	txn->in_lmdb = false;
	return result;
}

static MDB_val
val_from(struct str s)
{
	return (MDB_val){ s.len, (void *)s.ptr };
}

static uint64_t
entry_sum(unsigned table, struct str key, struct str value)
{
	return checksum(value, checksum(key, table + 1));
}

static enum status
lmdb_status(struct db_txn *txn, int rc, struct error *err)
{
	if (rc == 0)
		return STATUS_OK;
	txn->failure = rc;
	return db_failure(txn->db, rc, err);
}

static enum status
value_check(struct db_txn *txn, unsigned table, struct str key, MDB_val stored,
    struct str *value, struct error *err)
{
	if (key.len > DB_MAX_KEY || stored.mv_size < SUM_SIZE ||
	    stored.mv_size > MAX_VALUE)
		return db_damaged(txn, "an entry has an impossible size", err);
	if (!db_value_is_in_place(txn, stored))
		return db_damaged(txn, "a page is out of place", err);
	*value = str_make(stored.mv_data, stored.mv_size - SUM_SIZE);
	if (entry_sum(table, key, *value) !=
	    decode_be(value->ptr + value->len, SUM_SIZE))
		return db_damaged(txn, "an entry fails its checksum", err);
	return STATUS_OK;
}

static enum status
place_move(struct db_txn *txn, struct place *at, MDB_cursor_op op,
    struct str to, struct error *err)
{
	MDB_val key = val_from(to), stored = { 0, NULL };
	int rc = IN_LMDB(txn, mdb_cursor_get(at->cursor, &key, &stored, op));
	struct str found;

	at->key = STR_NONE;
	if (rc != 0)
		return rc == MDB_NOTFOUND ? STATUS_OK
					  : lmdb_status(txn, rc, err);
	found = str_make(key.mv_data, key.mv_size);
	if (at->last.ptr != NULL && str_compare(found, at->last) > 0)
		return STATUS_OK;
	at->key = found;
	return value_check(txn, at->table, at->key, stored, &at->value, err);
}

/*
 * Moves to the first entry not less than key.  A search that damage led astray
 * ends beside a bad or misplaced entry, so the entries on both sides are
 * checked.
 */
static enum status
place_seek(
    struct db_txn *txn, struct place *at, struct str key, struct error *err)
{
	MDB_cursor_op seek = key.len > 0 ? MDB_SET_RANGE : MDB_FIRST;
	/* A run of appends follows one path, which the first has checked. */
	bool check_path = txn->appending != at->table + 1;
	struct place before = *at;

	if (check_path && !IN_LMDB(txn, db_path_is_sound(txn, at->table, key)))
		return db_damaged(txn, "a page is out of place", err);

	if (place_move(txn, at, seek, key, err) != STATUS_OK ||
	    place_move(txn, &before, at->key.ptr != NULL ? MDB_PREV : MDB_LAST,
		STR_NONE, err) != STATUS_OK)
		return err->status;
	if ((at->key.ptr != NULL && str_compare(at->key, key) < 0) ||
	    (before.key.ptr != NULL && str_compare(before.key, key) >= 0))
		return db_damaged(txn, "its keys are out of order", err);
	if (at->key.ptr == NULL)
		return before.key.ptr != NULL || db_count(txn, at->table) == 0
		    ? STATUS_OK
		    : db_damaged(txn, "a table has lost its entries", err);
	return place_move(txn, at,
	    before.key.ptr != NULL ? MDB_NEXT : MDB_FIRST, STR_NONE, err);
}

/*
 * Call place_close whether or not this succeeds.  If the file lacks the table,
 * there is no cursor.
 */
static enum status
place_new(
    struct db_txn *txn, struct place *at, unsigned table, struct error *err)
{
	int rc = MDB_CURSOR_FULL;

	*at = (struct place){ .table = table };
	if (table >= txn->table_count)
		return STATUS_OK;
	if (txn->cursor_count < DB_MAX_CURSORS)
		rc = IN_LMDB(txn,
		    mdb_cursor_open(
			txn->mdb, txn->db->tables[table], &at->cursor));
	if (rc == 0)
		txn->cursors[txn->cursor_count++] = at->cursor;
	return lmdb_status(txn, rc, err);
}

/* The same, and moves to key. */
static enum status
place_open(struct db_txn *txn, struct place *at, unsigned table, struct str key,
    struct error *err)
{
	enum status status = place_new(txn, at, table, err);

	return status == STATUS_OK && at->cursor != NULL
	    ? place_seek(txn, at, key, err)
	    : status;
}

static enum status
place_close(struct db_txn *txn, struct place *at, enum status status)
{
	if (at->cursor != NULL)
		mdb_cursor_close(txn->cursors[--txn->cursor_count]);
	return status;
}

static bool
place_is(const struct place *at, struct str key)
{
	return at->key.ptr != NULL && str_eq(at->key, key);
}

/*
 * A page lists its entries by offset.  If damage points one offset at another
 * sound entry, the first is hidden and no checksum fails.  But the keys are
 * then out of order within two entries of where it should be, so we read those.
 */
static enum status
absence_check(struct db_txn *txn, struct place *at, struct error *err)
{
	if (at->key.ptr != NULL &&
	    place_move(txn, at, MDB_NEXT, STR_NONE, err) != STATUS_OK)
		return err->status;
	for (int i = 0; i < 3; i++) {
		struct str later = at->key;

		if (place_move(txn, at, later.ptr != NULL ? MDB_PREV : MDB_LAST,
			STR_NONE, err) != STATUS_OK)
			return err->status;
		if (at->key.ptr == NULL)
			break;
		if (later.ptr != NULL && str_compare(at->key, later) >= 0)
			return db_damaged(
			    txn, "its keys are out of order", err);
	}
	return STATUS_OK;
}

enum status
db_get(struct db_txn *txn, unsigned table, struct str key, struct str *value,
    struct error *err)
{
	MDB_val wanted = val_from(key), stored = { 0, NULL };
	struct place at;
	enum status status;

	if (table < txn->table_count &&
	    IN_LMDB(txn,
		mdb_get(txn->mdb, txn->db->tables[table], &wanted, &stored)) ==
		0)
		return value_check(txn, table, key, stored, value, err);
	status = place_open(txn, &at, table, key, err);
	*value =
	    status == STATUS_OK && place_is(&at, key) ? at.value : STR_NONE;
	if (status == STATUS_OK && value->ptr == NULL && at.cursor != NULL)
		status = absence_check(txn, &at, err);
	return place_close(txn, &at, status);
}

static int
place_write(struct place *at, struct str key, struct str value)
{
	MDB_val name = val_from(key), room = { value.len + SUM_SIZE, NULL };
	uint64_t sum = entry_sum(at->table, key, value);
	int rc;

	if (room.mv_size > MAX_VALUE)
		return EFBIG;
	rc = mdb_cursor_put(at->cursor, &name, &room,
	    MDB_RESERVE | (at->key.ptr == NULL ? MDB_APPEND : 0));
	if (rc != 0)
		return rc;
	if (value.len > 0)
		memcpy(room.mv_data, value.ptr, value.len);
	encode_be((char *)room.mv_data + value.len, sum, SUM_SIZE);
	return 0;
}

enum status
db_put(struct db_txn *txn, unsigned table, struct str key, struct str value,
    struct error *err)
{
	struct place at;
	enum status status = place_open(txn, &at, table, key, err);

	txn->appending = at.key.ptr == NULL ? table + 1 : 0;
	if (status == STATUS_OK)
		status = lmdb_status(
		    txn, IN_LMDB(txn, place_write(&at, key, value)), err);
	return place_close(txn, &at, status);
}

static enum status
pairs_put(struct db_txn *txn, void *arg, struct error *err)
{
	const struct pairs *pairs = arg;
	struct decoder in = { pairs->encoded, false };
	enum status status = STATUS_OK;

	while (status == STATUS_OK && in.rest.len > 0) {
		struct str key = decode_str(&in), value = decode_str(&in);

		status = db_put(txn, pairs->table, key, value, err);
	}
	return status;
}

enum status
db_put_pairs(
    struct db *db, unsigned table, struct buf *pairs, struct error *err)
{
	struct pairs work = { table, buf_str(pairs) };

	pairs->len = 0;
	return work.encoded.len > 0 ? db_write(db, pairs_put, &work, err)
				    : STATUS_OK;
}

enum status
db_delete(struct db_txn *txn, unsigned table, struct str key, struct error *err)
{
	struct place at;
	enum status status = place_open(txn, &at, table, key, err);

	if (status == STATUS_OK && place_is(&at, key))
		status = lmdb_status(
		    txn, IN_LMDB(txn, mdb_cursor_del(at.cursor, 0)), err);
	return place_close(txn, &at, status);
}

/* Visits the entries from the cursor's on. */
static enum status
place_visit(struct db_txn *txn, struct place *at, db_visit *visit, void *arg,
    struct error *err)
{
	while (at->key.ptr != NULL && visit(at->key, at->value, arg)) {
		struct str previous = at->key;

		if (place_move(txn, at, MDB_NEXT, STR_NONE, err) != STATUS_OK)
			return err->status;
		/*
		 * Keys must rise.  That also ends the walk if damaged pages
		 * form a cycle.
		 */
		if (at->key.ptr != NULL && str_compare(at->key, previous) <= 0)
			return db_damaged(
			    txn, "its keys are out of order", err);
	}
	return STATUS_OK;
}

enum status
db_scan(struct db_txn *txn, unsigned table, struct str from, db_visit *visit,
    void *arg, struct error *err)
{
	struct place at;
	enum status status = place_open(txn, &at, table, from, err);

	if (status == STATUS_OK)
		status = place_visit(txn, &at, visit, arg, err);
	return place_close(txn, &at, status);
}

enum status
db_scan_range(struct db_txn *txn, unsigned table, struct str first,
    struct str last, db_visit *visit, void *arg, struct error *err)
{
	struct place at;
	enum status status = place_new(txn, &at, table, err);

	if (at.cursor == NULL)
		return status;
	at.last = last;
	status = place_move(txn, &at, MDB_SET_RANGE, first, err);
	if (status == STATUS_OK && at.key.ptr != NULL) {
		status = str_compare(at.key, first) >= 0
		    ? place_visit(txn, &at, visit, arg, err)
		    : db_damaged(txn, "its keys are out of order", err);
	} else if (status == STATUS_OK) {
		at.last = STR_NONE;
		if ((status = place_seek(txn, &at, first, err)) == STATUS_OK)
			status = absence_check(txn, &at, err);
	}
	return place_close(txn, &at, status);
}

uint64_t
db_count(struct db_txn *txn, unsigned table)
{
	MDB_stat stat;

	if (table >= txn->table_count ||
	    IN_LMDB(txn, mdb_stat(txn->mdb, txn->db->tables[table], &stat)) !=
		0)
		return 0;
	return stat.ms_entries;
}

static bool
walk_copy(struct str key, struct str value, void *arg)
{
	struct walk *walk = arg;

	if (!str_starts(key, walk->prefix))
		return false;
	if (walk->pairs.len >= WALK_BYTES) {
		buf_set(&walk->next, key);
		return false;
	}
	encode_str(&walk->pairs, key);
	encode_str(&walk->pairs, value);
	return true;
}

static enum status
walk_batch(struct db_txn *txn, void *arg, struct error *err)
{
	struct walk *walk = arg;

	walk->pairs.len = walk->next.len = 0;
	return db_scan(
	    txn, walk->table, buf_str(&walk->from), walk_copy, walk, err);
}

enum status
db_walk(struct db *db, unsigned table, struct str prefix, struct str from,
    db_visit *visit, void *arg, struct error *err)
{
	struct walk walk = { .table = table, .prefix = prefix };
	enum status status;
	bool going = true;

	buf_set(&walk.from, str_compare(from, prefix) > 0 ? from : prefix);
	while (going &&
	    (status = db_read(db, walk_batch, &walk, err)) == STATUS_OK) {
		struct decoder in = { buf_str(&walk.pairs), false };

		while (going && in.rest.len > 0) {
			struct str key = decode_str(&in);

			going = visit(key, decode_str(&in), arg);
		}
		going &= walk.next.len > 0;
		buf_set(&walk.from, buf_str(&walk.next));
	}
	buf_free(&walk.from);
	buf_free(&walk.next);
	buf_free(&walk.pairs);
	return status;
}
