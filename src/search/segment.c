/*
 * A segment: the postings of a corpus, in a file that is written once.  They
 * are sorted by term and then document, and cut into blocks of half a page, so
 * that a rare word costs a few bytes and no entry of its own.
 *
 * Its one table has these keys:
 *
 *   "\0"       The stamp: its four numbers, as in base/codec.h.
 *   a block's  Its last term, a zero byte, and the block's number (4 bytes).
 *              The value is a series of runs.  Each has the length that its
 *              term shares with the previous run's, the rest of the term, the
 *              count of postings, and a string of them.
 */
#include "base/codec.h"
#include "base/limits.h"
#include "search/private.h"

#define TABLE_WORDS 0
#define STAMP_KEY STR("\0")
#define KEY_SUFFIX_BYTES 5

/* A key and value of this size fill half of a 4 KiB page. */
#define BLOCK_BYTES 2016
#define RUN_HEADER_BYTES 8

/* LMDB keeps each page that a transaction changes on the heap. */
#define BATCH_BYTES (4 * MIB)

struct reading {
	const struct pattern *pattern;
	run_visit *visit;
	void *arg;
	bool malformed;
};

struct spilling {
	struct sorter *sorter;
	enum status status;
	struct error *err;
};

struct writer {
	struct db *db;
	struct buf term; /* the one that the sorter is giving */
	struct postings postings;
	struct buf run, block, previous; /* the last term in block */
	uint32_t blocks;
	struct buf batch; /* encoded strings: key, value, key, ... */
};

static enum status
stamp_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct stamp *stamp = arg;
	struct decoder in = { 0 };

	if (db_get(txn, TABLE_WORDS, STAMP_KEY, &in.rest, err) != STATUS_OK)
		return err->status;
	stamp->identity = decode_uint(&in);
	stamp->serial = decode_uint(&in);
	stamp->documents = decode_uint(&in);
	stamp->untrusted = decode_uint(&in);
	return STATUS_OK;
}

struct stamp
segment_stamp(struct db *db)
{
	struct stamp stamp = { 0 };
	struct error ignored;

	db_recheck(db);
	return db_read(db, stamp_work, &stamp, &ignored) == STATUS_OK
	    ? stamp
	    : (struct stamp){ 0 };
}

/* Moves run on to the next, with its term in term.  False if malformed. */
static bool
run_next(struct decoder *in, struct run *run, char term[TERM_MAX])
{
	uint64_t shared = decode_uint(in);
	struct str rest = decode_str(in);

	run->count = (size_t)decode_uint(in);
	run->bytes = decode_str(in);
	if (in->failed || rest.ptr == NULL || run->bytes.ptr == NULL ||
	    shared > run->term.len || rest.len > TERM_MAX - shared)
		return false;
	memcpy(term + shared, rest.ptr, rest.len);
	run->term = str_make(term, (size_t)shared + rest.len);
	return true;
}

static bool
block_read(struct str key, struct str block, void *arg)
{
	struct reading *r = arg;
	const struct pattern *pattern = r->pattern;
	struct decoder in = { block, false };
	struct run run = { 0 };
	char term[TERM_MAX];

	(void)key;
	while (in.rest.len > 0) {
		if ((r->malformed = !run_next(&in, &run, term)))
			return false;
		if (pattern->least != FIT_INSIDE &&
		    str_compare(run.term, pattern->word) < 0)
			continue;
		if (pattern_fit(pattern, run.term) != FIT_NONE) {
			if (!r->visit(&run, r->arg))
				return false;
		} else if (pattern->least != FIT_INSIDE) {
			return false; /* terms that start alike lie together */
		}
	}
	return true;
}

static enum status
read_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct reading *r = arg;
	struct str from =
	    r->pattern->least == FIT_INSIDE ? FIRST_WORD : r->pattern->word;

	if (db_scan(txn, TABLE_WORDS, from, block_read, r, err) != STATUS_OK)
		return err->status;
	return r->malformed ? db_damaged(txn, "a block is malformed", err)
			    : STATUS_OK;
}

enum status
segment_read(struct db *db, const struct pattern *pattern, run_visit *visit,
    void *arg, struct error *err)
{
	struct reading r = { pattern, visit, arg, false };

	return db_read(db, read_work, &r, err);
}

static bool
run_spill(const struct run *run, void *arg)
{
	struct spilling *s = arg;

	s->status = sorter_add(s->sorter, run->term, run->bytes, s->err);
	return s->status == STATUS_OK;
}

enum status
segment_spill(struct table *table, struct sorter *sorter, struct error *err)
{
	struct spilling s = { sorter, STATUS_OK, err };

	table_read(table, NULL, run_spill, &s);
	table_free(table);
	return s.status;
}

/* Moves the block, unless it is empty, to the batch. */
static void
block_finish(struct writer *w)
{
	struct buf *key = &w->previous;

	if (w->block.len == 0)
		return;
	encode_be(
	    buf_reserve(key, KEY_SUFFIX_BYTES), w->blocks++, KEY_SUFFIX_BYTES);
	key->len += KEY_SUFFIX_BYTES;
	encode_str(&w->batch, buf_str(key));
	encode_str(&w->batch, buf_str(&w->block));
	w->block.len = w->previous.len = 0;
}

/* Adds as many of the postings as fit to the block, and returns how many. */
static size_t
block_add(struct writer *w, const struct posting *postings, size_t count)
{
	struct str term = buf_str(&w->term);
	/* The term may end up in the key as well. */
	size_t used =
	    w->block.len + RUN_HEADER_BYTES + 2 * term.len + KEY_SUFFIX_BYTES;
	size_t added = 0, shared = 0;
	struct posting last = { 0 };

	w->run.len = 0;
	while (added < count &&
	    used + w->run.len + POSTING_MAX_BYTES <= BLOCK_BYTES) {
		w->run.len +=
		    posting_encode(buf_reserve(&w->run, POSTING_MAX_BYTES),
			last, postings[added]);
		last = postings[added++];
	}
	if (added == 0)
		return 0;
	while (shared < w->previous.len && shared < term.len &&
	    w->previous.ptr[shared] == term.ptr[shared])
		shared++;
	encode_uint(&w->block, shared);
	encode_str(&w->block, str_skip(term, shared));
	encode_uint(&w->block, added);
	encode_str(&w->block, buf_str(&w->run));
	buf_set(&w->previous, term);
	return added;
}

/* Puts all the postings of the term at hand into blocks. */
static void
term_finish(struct writer *w)
{
	struct postings *all = &w->postings;

	postings_sort(all);
	for (size_t done = 0; done < all->count;) {
		done += block_add(w, all->items + done, all->count - done);
		if (done < all->count)
			block_finish(w);
	}
	all->count = 0;
}

static enum status
run_gather(struct str term, struct str bytes, void *arg, struct error *err)
{
	struct writer *w = arg;

	if (!str_eq(term, buf_str(&w->term))) {
		term_finish(w);
		buf_set(&w->term, term);
	}
	run_decode(bytes, &w->postings);
	return w->batch.len >= BATCH_BYTES
	    ? db_put_pairs(w->db, TABLE_WORDS, &w->batch, err)
	    : STATUS_OK;
}

enum status
segment_write(struct db *fresh, struct sorter *sorter,
    const struct stamp *stamp, struct error *err)
{
	struct writer w = { .db = fresh };
	enum status status;

	encode_uint(&w.run, stamp->identity);
	encode_uint(&w.run, stamp->serial);
	encode_uint(&w.run, stamp->documents);
	encode_uint(&w.run, stamp->untrusted);
	encode_str(&w.batch, STAMP_KEY);
	encode_str(&w.batch, buf_str(&w.run));
	if ((status = sorter_drain(sorter, run_gather, &w, err)) == STATUS_OK) {
		term_finish(&w);
		block_finish(&w);
		status = db_put_pairs(fresh, TABLE_WORDS, &w.batch, err);
	}
	buf_free(&w.term);
	postings_free(&w.postings);
	buf_free(&w.run);
	buf_free(&w.block);
	buf_free(&w.previous);
	buf_free(&w.batch);
	return status;
}
