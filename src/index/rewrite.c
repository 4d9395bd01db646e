/*
 * Writing in bulk: long sorted series of keys, the tables that are derived from
 * the papers, and a whole new file.  LMDB fills a page only when keys are
 * appended, and never gives space back, so a rewrite keeps the file small.
 */
#include "base/codec.h"
#include "base/report.h"
#include "index/private.h"

/* LMDB keeps each page that a transaction changes on the heap. */
#define BATCH_PAIRS 8192
#define BATCH_BYTES (4 * MIB)

struct copy {
	struct index *index;
	bool stoppable;
	struct index_batch batch;
	struct derived derived;
	struct index_totals totals;
	enum status status;
	struct error *err;
};

bool
index_batch_push(struct index_batch *batch, struct str key, struct str value)
{
	encode_str(&batch->pairs, key);
	encode_str(&batch->pairs, value);
	return ++batch->count >= BATCH_PAIRS || batch->pairs.len >= BATCH_BYTES;
}

enum status
index_batch_add(struct str key, struct str value, void *arg, struct error *err)
{
	return index_batch_push(arg, key, value) ? index_batch_flush(arg, err)
						 : STATUS_OK;
}

enum status
index_batch_put(struct db_txn *txn, void *arg, struct error *err)
{
	const struct index_batch *batch = arg;
	struct decoder in = { buf_str(&batch->pairs), false };
	enum status status = STATUS_OK;

	while (status == STATUS_OK && in.rest.len > 0) {
		struct str key = decode_str(&in), value = decode_str(&in);

		status = db_put(txn, batch->table, key, value, err);
	}
	return status;
}

enum status
index_batch_flush(struct index_batch *batch, struct error *err)
{
	enum status status = batch->count > 0
	    ? db_write(batch->db, index_batch_put, batch, err)
	    : STATUS_OK;

	batch->pairs.len = 0;
	batch->count = 0;
	return status;
}

bool
words_differ(const struct paper *paper, const struct paper *old)
{
	return paper->deleted != old->deleted ||
	    !str_eq(paper->title, old->title) ||
	    !str_eq(paper->authors, old->authors);
}

static void
words_edit(struct edits *edits, const struct paper *paper, bool remove,
    struct folded *folded)
{
	if (paper->deleted)
		return;
	folded_set(folded, paper->title, paper->authors);
	folded_edit(folded, doc_from_id(paper->id), remove, edits);
}

void
words_replace(struct edits *edits, const struct paper *paper,
    const struct paper *old, struct folded *folded)
{
	if (!words_differ(paper, old))
		return;
	words_edit(edits, old, true, folded);
	words_edit(edits, paper, false, folded);
}

void
derived_init(struct derived *derived, const char *dir)
{
	*derived = (struct derived){ .hints = sorter_new(dir, INDEX_RUN_BYTES),
		.words = edits_new(dir) };
}

void
derived_free(struct derived *derived)
{
	sorter_free(derived->hints);
	edits_free(derived->words);
	folded_free(&derived->folded);
}

static enum status
hint_sort(struct str key, struct str value, void *sorter, struct error *err)
{
	return sorter_add(sorter, key, value, err);
}

enum status
derived_add(struct derived *derived, const struct paper *paper,
    const struct paper *old, struct error *err)
{
	words_replace(derived->words, paper, old, &derived->folded);
	return index_hints_each(paper, hint_sort, derived->hints, err);
}

enum status
derived_store(struct derived *derived, struct db *db, struct error *err)
{
	struct index_batch batch = { .db = db, .table = TABLE_HINTS };
	enum status status =
	    sorter_drain(derived->hints, index_batch_add, &batch, err);

	if (status == STATUS_OK)
		status = index_batch_flush(&batch, err);
	if (status == STATUS_OK)
		status = edits_store(derived->words, db, TABLE_WORDS, err);
	buf_free(&batch.pairs);
	return status;
}

static enum status
entry_derive(struct copy *copy, struct str key, struct str value)
{
	static const struct paper none = { .deleted = true };
	struct index_entry entry;

	if (!index_entry_decode(key, value, &entry))
		return db_damage(copy->index->db, ENTRY_MALFORMED, copy->err);
	return derived_add(&copy->derived, &entry.paper, &none, copy->err);
}

static bool
pair_copy(struct str key, struct str value, void *arg)
{
	struct copy *copy = arg;

	copy->status = copy->stoppable && stop_requested()
	    ? error_set(copy->err, STATUS_NOT_CACHED,
		  "stopped; the index is as it was")
	    : index_batch_add(key, value, &copy->batch, copy->err);
	if (copy->status == STATUS_OK && copy->batch.table == TABLE_PAPERS)
		copy->status = entry_derive(copy, key, value);
	return copy->status == STATUS_OK;
}

static enum status
totals_work(struct db_txn *txn, void *totals, struct error *err)
{
	return index_totals_put(txn, totals, err);
}

static enum status
file_fill(struct db *fresh, void *arg, struct error *err)
{
	static const enum index_table tables[] = { TABLE_PAPERS,
		TABLE_BOOKMARKS, TABLE_LINKS };
	struct copy *copy = arg;

	copy->batch.db = fresh;
	copy->err = err;
	for (size_t i = 0; i < COUNT(tables); i++) {
		copy->batch.table = tables[i];
		if (index_walk(copy->index->db, tables[i], STR(""), pair_copy,
			copy, err) != STATUS_OK ||
		    copy->status != STATUS_OK ||
		    index_batch_flush(&copy->batch, err) != STATUS_OK)
			return err->status;
	}
	if (derived_store(&copy->derived, fresh, err) != STATUS_OK ||
	    index_totals_read(copy->index->db, &copy->totals, err) != STATUS_OK)
		return err->status;
	copy->totals.loading = copy->totals.wordless = false;
	return db_write(fresh, totals_work, &copy->totals, err);
}

enum status
index_rewrite(struct index *index, bool stoppable, struct error *err)
{
	struct copy copy = { .index = index, .stoppable = stoppable };
	enum status status;

	derived_init(&copy.derived, index->dir);
	status = db_rewrite(index->db, file_fill, &copy, err);
	derived_free(&copy.derived);
	buf_free(&copy.batch.pairs);
	return status;
}
