/*
 * Bulk loading.  Papers are sorted, and merged into their table at each
 * checkpoint.  Their hints are scattered over the whole table of hints, which
 * would be rewritten each time, so they wait for the end.  Until then the
 * totals say that some are missing; after a kill, a rewrite derives them all
 * afresh.
 *
 * A rewrite also keeps the file small, as LMDB fills a page only when keys are
 * appended, and never gives space back.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/error.h"
#include "base/file.h"
#include "index/private.h"

#define SORT_BYTES (16 * MIB)

/*
 * LMDB keeps each page that a transaction changes on the heap, and each key may
 * change one.  Hints, the shortest, come to 8,000 in so many bytes.
 */
#define HINT_BATCH_BYTES (96 * KIB)
#define BATCH_BYTES (2 * MIB)

/* What a paper needs in full pages beyond its id and value, hints included. */
#define PAPER_OVERHEAD 75

/* A file this much larger than it need be is rewritten. */
#define SLACK_PERCENT 25
#define SLACK_BYTES (256 * KIB)

struct lock {
	char *path;
	int fd;
};

/* Keys and values bound for one table, a transaction's worth at a time. */
struct batch {
	struct db *db;
	enum index_table table;
	struct buf pairs; /* encoded strings: key, value, key, ... */
};

struct rewrite {
	struct index *index;
	bool stoppable;
	struct batch batch;
	struct sorter *hints;
	enum status status;
	struct error *err;
};

struct index_load {
	struct index *index;
	struct lock lock;
	struct sorter *papers, *hints;
	bool rewrite; /* it began with hints missing, or an outdated file */
	struct buf
	    pending; /* for each paper or link: its table, key and value */
	struct merge merge;
	struct buf encoded;
	struct index_tally tally; /* of the transactions that were committed */
	struct error failure; /* papers or hints may be lost: write no more */
};

/* The file is removed while still locked, so lock_try can tell a stale one. */
static void
lock_release(struct lock *lock)
{
	if (lock->fd >= 0) {
		unlink(lock->path);
		close(lock->fd);
	}
	free(lock->path);
}

/* Gives ESTALE if the last holder removed the file as it was being locked. */
static int
lock_try(struct lock *lock)
{
	int fd = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666), rc = 0;
	struct stat st;

	if (fd < 0)
		return errno;
	if (flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &st) != 0)
		rc = errno;
	else if (st.st_nlink == 0)
		rc = ESTALE;
	if (rc == 0)
		lock->fd = fd;
	else
		close(fd);
	return rc;
}

/* Call lock_release whether or not this succeeds. */
static enum status
lock_acquire(struct index *index, struct lock *lock, struct error *err)
{
	int rc = file_make_dirs(index->dir);

	*lock = (struct lock){ xasprintf("%s/index.busy", index->dir), -1 };
	if (rc == 0 && (rc = lock_try(lock)) == ESTALE)
		rc = lock_try(lock);
	if (rc == EWOULDBLOCK || rc == ESTALE)
		return error_set(err, STATUS_STORAGE,
		    "another 'pith index', or a sync or a first search, is at work on the index in %s; wait for it to end",
		    index->dir);
	if (rc != 0)
		return error_set(err, STATUS_STORAGE,
		    "cannot write in %s: %s; fix that, or choose another folder with --cache",
		    index->dir, strerror(rc));
	index_recheck(index);
	return STATUS_OK;
}

enum status
index_clear(struct index *index, struct error *err)
{
	struct lock lock;
	enum status status;

	if (access(index->dir, F_OK) != 0 && errno == ENOENT)
		return STATUS_OK;
	if ((status = lock_acquire(index, &lock, err)) == STATUS_OK)
		status = db_remove(index->db, err);
	lock_release(&lock);
	return status;
}

static enum status
batch_flush(struct batch *batch, struct error *err)
{
	return db_put_pairs(batch->db, batch->table, &batch->pairs, err);
}

/* Adds to the batch in arg, and writes it if it is full. */
static enum status
batch_add(struct str key, struct str value, void *arg, struct error *err)
{
	struct batch *batch = arg;
	size_t full =
	    batch->table == TABLE_HINTS ? HINT_BATCH_BYTES : BATCH_BYTES;

	encode_str(&batch->pairs, key);
	encode_str(&batch->pairs, value);
	return batch->pairs.len >= full ? batch_flush(batch, err) : STATUS_OK;
}

static enum status
hint_sort(struct str key, struct str value, void *sorter, struct error *err)
{
	return sorter_add(sorter, key, value, err);
}

static enum status
hints_store(struct sorter *hints, struct db *db, struct error *err)
{
	struct batch batch = { .db = db, .table = TABLE_HINTS };
	enum status status = sorter_drain(hints, batch_add, &batch, err);

	if (status == STATUS_OK)
		status = batch_flush(&batch, err);
	buf_free(&batch.pairs);
	return status;
}

static enum status
completed_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct index_totals *totals = arg;

	if (index_totals_get(txn, totals, err) != STATUS_OK)
		return err->status;
	totals->loading = totals->outdated = false;
	return index_totals_put(txn, totals, err);
}

static bool
pair_copy(struct str key, struct str value, void *arg)
{
	struct rewrite *r = arg;
	struct error *err = r->err;
	struct index_entry entry = { .paper.deleted = true };

	if (r->stoppable && stop_requested())
		r->status = error_set(
		    err, STATUS_NOT_CACHED, "stopped; the index is as it was");
	else if (r->batch.table == TABLE_PAPERS &&
	    !index_entry_decode(key, value, &entry))
		r->status = db_damage(r->index->db, ENTRY_MALFORMED, err);
	else if ((r->status = batch_add(key, value, &r->batch, err)) ==
	    STATUS_OK)
		r->status =
		    index_hints_each(&entry.paper, hint_sort, r->hints, err);
	return r->status == STATUS_OK;
}

static enum status
file_fill(struct db *fresh, void *arg, struct error *err)
{
	struct rewrite *r = arg;
	struct index_totals totals;

	r->batch.db = fresh;
	r->err = err;
	for (enum index_table table = 0; table < INDEX_TABLES; table++) {
		if (table == TABLE_HINTS || table == TABLE_OLD_WORDS)
			continue;
		r->batch.table = table;
		if (db_walk(r->index->db, table, STR(""), STR(""), pair_copy, r,
			err) != STATUS_OK ||
		    r->status != STATUS_OK ||
		    batch_flush(&r->batch, err) != STATUS_OK)
			return err->status;
	}
	if (hints_store(r->hints, fresh, err) != STATUS_OK)
		return err->status;
	return db_write(fresh, completed_work, &totals, err);
}

/*
 * Replaces the file by one with full pages and exactly the right hints.  Other
 * processes can read meanwhile.  The caller holds the load's lock.
 */
static enum status
file_rewrite(struct index *index, bool stoppable, struct error *err)
{
	struct rewrite r = { index, stoppable,
		.hints = sorter_new(index->dir, SORT_BYTES) };
	enum status status = db_rewrite(index->db, file_fill, &r, err);

	sorter_free(r.hints);
	buf_free(&r.batch.pairs);
	return status;
}

/* The index answers without this, so a failure is only noted. */
bool
index_repair(struct index *index)
{
	struct index_totals totals;
	struct error err;
	struct lock lock;
	bool locked;

	if (index->repair_failed || access(db_path(index->db), W_OK) != 0)
		return index->repair_failed;
	locked = lock_acquire(index, &lock, &err) == STATUS_OK;
	if (locked &&
	    index_totals_read(index->db, &totals, &err) == STATUS_OK &&
	    (totals.loading || totals.outdated)) {
		report_printf(REPORT_NOTE,
		    "rewriting the index of %" PRIu64 " papers, once",
		    totals.papers);
		index->repair_failed =
		    file_rewrite(index, true, &err) != STATUS_OK;
		if (index->repair_failed)
			report_printf(REPORT_NOTE, "%s", err.text);
		else if (totals.detailed < totals.papers)
			report_printf(REPORT_NOTE, INDEX_RELOAD_ADVICE,
			    totals.papers - totals.detailed);
	}
	lock_release(&lock);
	return locked;
}

/* If the transaction is run again, a hint is stored twice, harmlessly. */
static enum status
hint_defer(struct str key, struct str value, void *arg, struct error *err)
{
	struct index_load *load = arg;

	load->merge.totals.loading = true;
	return load->rewrite ? STATUS_OK
			     : sorter_add(load->hints, key, value, err);
}

enum status
index_load_begin(
    struct index *index, struct index_load **load, struct error *err)
{
	struct index_totals totals;
	struct lock lock;

	*load = NULL;
	if (lock_acquire(index, &lock, err) != STATUS_OK ||
	    index_totals_read(index->db, &totals, err) != STATUS_OK) {
		lock_release(&lock);
		return err->status;
	}
	*load = xmalloc(sizeof(**load));
	**load = (struct index_load){
		.index = index,
		.lock = lock,
		.papers = sorter_new(index->dir, SORT_BYTES),
		.hints = sorter_new(index->dir, SORT_BYTES),
		.rewrite = totals.loading || totals.outdated,
		.merge = { .in_load = true, .hint = hint_defer, .arg = *load },
	};
	return STATUS_OK;
}

/* Fails as the load did before, if it has. */
static enum status
load_status(const struct index_load *load, struct error *err)
{
	if (load->failure.status != STATUS_OK)
		*err = load->failure;
	return load->failure.status;
}

static enum status
load_fail(struct index_load *load, const struct error *err)
{
	load->failure = *err;
	return err->status;
}

enum status
index_load_add(
    struct index_load *load, const struct paper *paper, struct error *err)
{
	struct index_entry entry;

	if (load_status(load, err) != STATUS_OK ||
	    index_entry_make(paper, false, &entry, err) != STATUS_OK)
		return load_fail(load, err);
	index_entry_encode(&entry, &load->encoded);
	if (sorter_add(load->papers, paper->id, buf_str(&load->encoded), err) !=
	    STATUS_OK)
		return load_fail(load, err);
	return STATUS_OK;
}

static enum status
pending_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct index_load *load = arg;
	struct decoder in = { buf_str(&load->pending), false };
	enum status status = merge_begin(&load->merge, txn, err);

	load->merge.tally = load->tally;
	while (status == STATUS_OK && in.rest.len > 0) {
		enum index_table table = (enum index_table)decode_uint(&in);
		struct str key = decode_str(&in), value = decode_str(&in);

		status = merge_add(&load->merge, table, key, value, err);
	}
	return status == STATUS_OK ? merge_end(&load->merge, err) : status;
}

static enum status
pending_merge(struct index_load *load, struct error *err)
{
	if (load->pending.len == 0)
		return STATUS_OK;
	if (db_write(load->index->db, pending_work, load, err) != STATUS_OK)
		return load_fail(load, err);
	load->tally = load->merge.tally;
	load->pending.len = 0;
	return STATUS_OK;
}

static enum status
pending_add(struct index_load *load, enum index_table table, struct str key,
    struct str value, struct error *err)
{
	if (load_status(load, err) != STATUS_OK)
		return err->status;
	encode_uint(&load->pending, table);
	encode_str(&load->pending, key);
	encode_str(&load->pending, value);
	return load->pending.len >= BATCH_BYTES ? pending_merge(load, err)
						: STATUS_OK;
}

enum status
index_load_link(struct index_load *load, struct str key, struct str value,
    struct error *err)
{
	return pending_add(load, TABLE_LINKS, key, value, err);
}

static enum status
paper_queue(struct str id, struct str value, void *load, struct error *err)
{
	return pending_add(load, TABLE_PAPERS, id, value, err);
}

static enum status
papers_store(struct index_load *load, struct error *err)
{
	if (load_status(load, err) != STATUS_OK ||
	    sorter_drain(load->papers, paper_queue, load, err) != STATUS_OK)
		return err->status;
	return pending_merge(load, err);
}

enum status
index_load_checkpoint(struct index_load *load, struct str name,
    struct str value, struct error *err)
{
	struct digest key;

	digest_compute(name, &key);
	load->encoded.len = 0;
	encode_str(&load->encoded, digest_str(&key));
	encode_str(&load->encoded, value);
	if (papers_store(load, err) != STATUS_OK ||
	    db_put_pairs(load->index->db, TABLE_BOOKMARKS, &load->encoded,
		err) != STATUS_OK)
		return load_fail(load, err);
	return STATUS_OK;
}

static bool
is_bloated(const struct index *index, const struct index_totals *totals)
{
	uint64_t need = totals->bytes + totals->papers * PAPER_OVERHEAD;

	return db_size(index->db) >
	    need + need / 100 * SLACK_PERCENT + SLACK_BYTES;
}

static enum status
load_complete(struct index_load *load, struct error *err)
{
	struct index *index = load->index;
	struct index_totals totals;

	if (load->rewrite)
		return file_rewrite(index, false, err);
	if (index_totals_read(index->db, &totals, err) != STATUS_OK)
		return err->status;
	/* The hints first, as the disk may have no room for a second file. */
	if (totals.loading &&
	    (hints_store(load->hints, index->db, err) != STATUS_OK ||
		db_write(index->db, completed_work, &totals, err) != STATUS_OK))
		return err->status;
	return is_bloated(index, &totals) ? file_rewrite(index, false, err)
					  : STATUS_OK;
}

enum status
index_load_end(
    struct index_load *load, struct index_tally *tally, struct error *err)
{
	enum status status = papers_store(load, err);

	if (status == STATUS_OK)
		status = load_complete(load, err);
	if (tally != NULL)
		*tally = load->tally;
	sorter_free(load->papers);
	sorter_free(load->hints);
	merge_free(&load->merge);
	buf_free(&load->pending);
	buf_free(&load->encoded);
	lock_release(&load->lock);
	free(load);
	return status;
}
