/*
 * Bulk loading.  Papers are sorted, and merged into their table at each
 * checkpoint.  Hints and words fall all over theirs, so writing them as often
 * would rewrite those whole tables each time: they wait for the end.  Until
 * then the totals say that some are missing, and whoever finds this said while
 * no load is running derives them all afresh.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/file.h"
#include "base/report.h"
#include "index/private.h"

/* What a paper needs in full pages beyond its id and value: hints and words. */
#define PAPER_OVERHEAD 75
#define WORDS_PERCENT 35

/* A file this much larger than it need be is rewritten. */
#define SLACK_PERCENT 25
#define SLACK_BYTES (256 * KIB)

struct lock {
	char *path;
	int fd;
};

struct index_load {
	struct index *index;
	struct lock lock;
	struct sorter *papers;
	struct derived derived;
	bool rewrite; /* it began with hints or words missing */
	struct index_batch batch, links;
	struct merge merge;
	/* For each of the batch, its outcome and the value that it replaced. */
	struct buf outcomes;
	struct buf encoded;
	uint64_t counts[MERGE_OUTCOMES];
	struct error failure; /* papers or hints may be lost: write no more */
};

/* The file goes while it is still locked: see lock_try. */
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
lock_take(struct index *index, struct lock *lock, struct error *err)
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
	if ((status = lock_take(index, &lock, err)) == STATUS_OK)
		status = db_remove(index->db, err);
	lock_release(&lock);
	return status;
}

static enum words_state
words_state(const struct index_totals *totals)
{
	if (totals->wordless)
		return WORDS_UNUSABLE;
	return totals->loading ? WORDS_BEHIND : WORDS_COMPLETE;
}

/* The caller can do without, so a failure is only noted. */
static void
words_build(struct index *index)
{
	struct index_totals totals;
	struct error err;
	struct lock lock;

	if (lock_take(index, &lock, &err) == STATUS_OK &&
	    index_totals_read(index->db, &totals, &err) == STATUS_OK &&
	    words_state(&totals) != WORDS_COMPLETE) {
		report_printf(REPORT_NOTE,
		    "indexing the words of %" PRIu64 " papers, once",
		    totals.papers);
		if (index_rewrite(index, true, &err) != STATUS_OK)
			report_printf(REPORT_NOTE, "%s", err.text);
		else if (totals.detailed < totals.papers)
			report_printf(REPORT_NOTE, INDEX_RELOAD_ADVICE,
			    totals.papers - totals.detailed);
	}
	lock_release(&lock);
}

enum status
index_words_prepare(
    struct index *index, enum words_state *state, struct error *err)
{
	struct index_totals totals;

	if (index_totals_read(index->db, &totals, err) != STATUS_OK)
		return err->status;
	if ((*state = words_state(&totals)) == WORDS_COMPLETE)
		return STATUS_OK;
	if (!index->repair_tried && access(db_path(index->db), W_OK) == 0)
		words_build(index);
	index->repair_tried = true;
	index_recheck(index);
	if (index_totals_read(index->db, &totals, err) != STATUS_OK)
		return err->status;
	*state = words_state(&totals);
	return STATUS_OK;
}

enum status
index_load_begin(
    struct index *index, struct index_load **load, struct error *err)
{
	struct index_totals totals;
	struct lock lock;

	*load = NULL;
	if (lock_take(index, &lock, err) != STATUS_OK ||
	    index_totals_read(index->db, &totals, err) != STATUS_OK) {
		lock_release(&lock);
		return err->status;
	}
	*load = xmalloc(sizeof(**load));
	**load = (struct index_load){
		.index = index,
		.lock = lock,
		.papers = sorter_new(index->dir, INDEX_RUN_BYTES),
		.rewrite = totals.loading || totals.wordless,
	};
	derived_init(&(*load)->derived, index->dir);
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

static bool
entry_next(struct decoder *in, struct index_entry *entry)
{
	struct str id = decode_str(in), value = decode_str(in);

	return !in->failed && index_entry_decode(id, value, entry);
}

static bool
is_change(uint64_t outcome)
{
	return outcome != MERGE_SAME && outcome != MERGE_OUTDATED;
}

static enum status
merge_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct index_load *load = arg;
	struct merge *merge = &load->merge;
	struct decoder in = { buf_str(&load->batch.pairs), false };
	struct index_entry entry;

	if (merge_begin(merge, txn, err) != STATUS_OK)
		return err->status;
	for (load->outcomes.len = 0; entry_next(&in, &entry);) {
		if (merge_paper(merge, txn, &entry, err) != STATUS_OK)
			return err->status;
		encode_uint(&load->outcomes, merge->outcome);
		encode_str(&load->outcomes, buf_str(&merge->old));
		merge->totals.loading |= is_change(merge->outcome);
	}
	return merge_end(merge, txn, err);
}

/* A transaction may be run again, so its changes are counted after it. */
static enum status
batch_merge(struct index_load *load, struct error *err)
{
	struct decoder in = { buf_str(&load->batch.pairs), false }, outcomes;
	struct index_entry entry;

	if (load->batch.count == 0)
		return STATUS_OK;
	if (db_write(load->index->db, merge_work, load, err) != STATUS_OK)
		return err->status;
	outcomes = (struct decoder){ buf_str(&load->outcomes), false };
	while (entry_next(&in, &entry)) {
		uint64_t outcome = decode_uint(&outcomes);
		struct paper old =
		    merge_old_paper(entry.paper.id, decode_str(&outcomes));

		load->counts[outcome]++;
		if (is_change(outcome) && !load->rewrite &&
		    derived_add(&load->derived, &entry.paper, &old, err) !=
			STATUS_OK)
			return err->status;
	}
	load->batch.pairs.len = 0;
	load->batch.count = 0;
	return STATUS_OK;
}

static enum status
links_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct index_load *load = arg;
	struct decoder in = { buf_str(&load->links.pairs), false };
	enum status status = merge_begin(&load->merge, txn, err);

	while (status == STATUS_OK && in.rest.len > 0) {
		struct str key = decode_str(&in), value = decode_str(&in);

		status = merge_link(&load->merge, txn, key, value, true, err);
	}
	return status == STATUS_OK ? merge_end(&load->merge, txn, err) : status;
}

static enum status
links_merge(struct index_load *load, struct error *err)
{
	if (load->links.count > 0 &&
	    db_write(load->index->db, links_work, load, err) != STATUS_OK)
		return load_fail(load, err);
	load->links.pairs.len = 0;
	load->links.count = 0;
	return STATUS_OK;
}

enum status
index_load_link(struct index_load *load, struct str key, struct str value,
    struct error *err)
{
	if (load_status(load, err) != STATUS_OK)
		return err->status;
	return index_batch_push(&load->links, key, value)
	    ? links_merge(load, err)
	    : STATUS_OK;
}

static enum status
paper_queue(struct str id, struct str value, void *arg, struct error *err)
{
	struct index_load *load = arg;

	return index_batch_push(&load->batch, id, value)
	    ? batch_merge(load, err)
	    : STATUS_OK;
}

static enum status
papers_store(struct index_load *load, struct error *err)
{
	if (load_status(load, err) != STATUS_OK ||
	    links_merge(load, err) != STATUS_OK ||
	    sorter_drain(load->papers, paper_queue, load, err) != STATUS_OK)
		return err->status;
	return batch_merge(load, err);
}

enum status
index_load_checkpoint(struct index_load *load, struct str name,
    struct str value, struct error *err)
{
	struct index_batch mark = { .db = load->index->db,
		.table = TABLE_BOOKMARKS };
	enum status status = papers_store(load, err);
	struct digest key;

	digest_compute(name, &key);
	index_batch_push(&mark, digest_str(&key), value);
	if (status == STATUS_OK)
		status = index_batch_flush(&mark, err);
	buf_free(&mark.pairs);
	return status == STATUS_OK ? status : load_fail(load, err);
}

static bool
is_bloated(const struct index *index, const struct index_totals *totals)
{
	uint64_t need = totals->bytes + totals->bytes / 100 * WORDS_PERCENT +
	    totals->papers * PAPER_OVERHEAD;

	return db_size(index->db) >
	    need + need / 100 * SLACK_PERCENT + SLACK_BYTES;
}

static enum status
completed_work(struct db_txn *txn, void *totals, struct error *err)
{
	if (index_totals_get(txn, totals, err) != STATUS_OK)
		return err->status;
	((struct index_totals *)totals)->loading = false;
	return index_totals_put(txn, totals, err);
}

static enum status
load_complete(struct index_load *load, struct error *err)
{
	struct index *index = load->index;
	struct index_totals totals;

	if (load->rewrite)
		return index_rewrite(index, false, err);
	if (index_totals_read(index->db, &totals, err) != STATUS_OK)
		return err->status;
	/* These first, as the disk may have no room for a second file. */
	if (totals.loading &&
	    (derived_store(&load->derived, index->db, err) != STATUS_OK ||
		db_write(index->db, completed_work, &totals, err) != STATUS_OK))
		return err->status;
	return totals.wordless || is_bloated(index, &totals)
	    ? index_rewrite(index, false, err)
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
		*tally = (struct index_tally){
			.added = load->counts[MERGE_ADDED],
			.updated = load->counts[MERGE_UPDATED],
			.unchanged = load->counts[MERGE_SAME],
			.removed = load->counts[MERGE_REMOVED],
			.outdated = load->counts[MERGE_OUTDATED],
		};
	sorter_free(load->papers);
	derived_free(&load->derived);
	merge_free(&load->merge);
	buf_free(&load->links.pairs);
	buf_free(&load->batch.pairs);
	buf_free(&load->outcomes);
	buf_free(&load->encoded);
	lock_release(&load->lock);
	free(load);
	return status;
}
