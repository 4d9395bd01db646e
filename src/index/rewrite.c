/*
 * Copying the index to a new file.  LMDB fills a page only when keys are
 * appended, and never gives space back, so this is what keeps the file small.
 */
#include "index/private.h"

struct copy {
	struct db *from;
	struct index_batch batch;
	struct sorter *hints;
	enum status status;
	struct error *err;
};

/* schema must outlast the result. */
static struct db *
draft_new(const struct index *index, struct db_schema *schema)
{
	*schema = index_schema;
	schema->file = "index.draft.mdb";
	return db_new(index->dir, schema);
}

enum status
index_rewrite_discard(struct index *index, struct error *err)
{
	struct db_schema schema;
	struct db *draft = draft_new(index, &schema);
	enum status status = db_replace(draft, NULL, err);

	db_free(draft);
	return status;
}

static enum status
hints_derive(struct copy *copy, struct str key, struct str value)
{
	struct index_entry entry;

	if (!index_entry_unpack(key, value, &entry))
		return db_read(
		    copy->from, index_entry_damaged, NULL, copy->err);
	return index_hints_each(
	    &entry.paper, index_sorter_add, copy->hints, copy->err);
}

static bool
pair_copy(struct str key, struct str value, void *arg)
{
	struct copy *copy = arg;

	copy->status = index_batch_add(key, value, &copy->batch, copy->err);
	if (copy->status == STATUS_OK && copy->batch.table == TABLE_PAPERS)
		copy->status = hints_derive(copy, key, value);
	return copy->status == STATUS_OK;
}

static enum status
tables_copy(struct copy *copy, struct error *err)
{
	static const enum index_table tables[] = { TABLE_PAPERS, TABLE_TOTALS,
		TABLE_BOOKMARKS };

	for (size_t i = 0; i < COUNT(tables); i++) {
		copy->batch.table = tables[i];
		if (index_walk(copy->from, tables[i], STR(""), pair_copy, copy,
			err) != STATUS_OK ||
		    copy->status != STATUS_OK ||
		    index_batch_flush(&copy->batch, err) != STATUS_OK)
			return err->status;
	}
	return index_hints_store(copy->batch.db, copy->hints, err);
}

enum status
index_rewrite(struct index *index, struct error *err)
{
	struct db_schema schema;
	struct db *draft = draft_new(index, &schema);
	struct copy copy = { .from = index->db,
		.batch.db = draft,
		.hints = sorter_new(index->dir, INDEX_RUN_BYTES),
		.err = err };
	struct error ignored;
	int fd;
	enum status status = db_seize(index->db, &fd, err);

	if (status == STATUS_OK)
		status = tables_copy(&copy, err);
	if (status == STATUS_OK)
		status = db_replace(index->db, draft, err);
	if (status != STATUS_OK) {
		db_replace(draft, NULL, &ignored);
		db_free(index->db); /* lets writers in again */
		index->db = db_new(index->dir, &index_schema);
	}
	sorter_free(copy.hints);
	buf_free(&copy.batch.pairs);
	db_free(draft);
	return status;
}
