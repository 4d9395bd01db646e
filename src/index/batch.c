/* Writing long sorted series of keys, in transactions of bounded size. */
#include "base/pack.h"
#include "index/private.h"

/* LMDB keeps each page that a transaction changes on the heap. */
#define BATCH_PAIRS 8192
#define BATCH_BYTES (4 * MIB)

bool
index_batch_push(struct index_batch *batch, struct str key, struct str value)
{
	pack_str(&batch->pairs, key);
	pack_str(&batch->pairs, value);
	return ++batch->count >= BATCH_PAIRS || batch->pairs.len >= BATCH_BYTES;
}

enum status
index_batch_add(struct str key, struct str value, void *arg, struct error *err)
{
	return index_batch_push(arg, key, value) ? index_batch_flush(arg, err)
						 : STATUS_OK;
}

static enum status
flush_work(struct db_txn *txn, void *arg, struct error *err)
{
	const struct index_batch *batch = arg;
	struct unpack in = { buf_str(&batch->pairs), false };
	enum status status = STATUS_OK;

	while (status == STATUS_OK && in.rest.len > 0) {
		struct str key = unpack_str(&in), value = unpack_str(&in);

		status = db_put(txn, batch->table, key, value, err);
	}
	return status;
}

enum status
index_batch_flush(struct index_batch *batch, struct error *err)
{
	enum status status = batch->count > 0
	    ? db_write(batch->db, flush_work, batch, err)
	    : STATUS_OK;

	batch->pairs.len = 0;
	batch->count = 0;
	return status;
}

enum status
index_sorter_add(struct str key, struct str value, void *arg, struct error *err)
{
	return sorter_add(arg, key, value, err);
}

static enum status
hinted_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct index_totals totals;

	(void)arg;
	if (index_totals_get(txn, &totals, err) != STATUS_OK)
		return err->status;
	totals.unhinted = false;
	return index_totals_put(txn, &totals, err);
}

enum status
index_hints_store(struct db *db, struct sorter *hints, struct error *err)
{
	struct index_batch batch = { .db = db, .table = TABLE_HINTS };
	enum status status = sorter_drain(hints, index_batch_add, &batch, err);

	if (status == STATUS_OK)
		status = index_batch_flush(&batch, err);
	if (status == STATUS_OK)
		status = db_write(db, hinted_work, NULL, err);
	buf_free(&batch.pairs);
	return status;
}
