/*
 * The words of a large cache, in search.mdb.  Whoever opens that file brings it
 * up to date, so that storing a record costs nothing more.  It only suggests:
 * the caller reads each hit from the cache, and scans the cache if the file is
 * damaged or cannot be written.
 *
 * words    Postings, as in the index.  Documents count from 0.
 * records  Key: the document, 4 bytes.  Value: the record's digest, and the
 *          document that its paper is in the index, 4 bytes.
 * coverage Key: "coverage".  Value: the COVER_ fields, 8 bytes each.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/report.h"
#include "index/record_words.h"

/* Fewer records are quick to scan. */
#define LEAST_RECORDS 2000
/* So many take long enough to be worth a word. */
#define NOTED_RECORDS 100000
/* Up to this many new records are added in place, in one transaction. */
#define ADDED_RECORDS 4000

#define COVERAGE_KEY STR("coverage")

enum {
	SEARCH_WORDS,
	SEARCH_RECORDS,
	SEARCH_COVERAGE
};

static const struct db_schema search_schema = {
	.file = "search.mdb",
	.format = 1,
	.remedy = "delete it",
	.tables = { "words", "records", "coverage" },
};

/* The state of the cache that the file describes. */
enum {
	COVER_IDENTITY,
	COVER_KEYS, /* a checksum of the trusted keys */
	COVER_SERIAL,
	COVER_RECORDS,
	COVER_DOCS, /* how many of the records are trusted, and so indexed */
	COVER_FIELDS
};

struct coverage {
	uint64_t fields[COVER_FIELDS];
};

struct record_words {
	struct cache *cache;
	struct index *index;
	struct db *db;
	struct coverage now, stored;

	/* While the file is being brought up to date. */
	struct edits *edits;
	struct folded folded;
	struct index_batch batch;
	uint64_t seen;
	struct error failure;

	/* While it is being searched. */
	const struct word_search *search;
	struct postings hits;
	struct buf *records;
};

static enum status
coverage_get(struct db_txn *txn, struct coverage *coverage, struct error *err)
{
	struct str value;

	*coverage = (struct coverage){ 0 };
	if (db_get(txn, SEARCH_COVERAGE, COVERAGE_KEY, &value, err) !=
	    STATUS_OK)
		return err->status;
	for (size_t i = 0; value.len == sizeof(*coverage) && i < COVER_FIELDS;
	     i++)
		coverage->fields[i] = decode_be(value.ptr + 8 * i, 8);
	return STATUS_OK;
}

static enum status
coverage_put(struct db_txn *txn, void *arg, struct error *err)
{
	const struct coverage *coverage = arg;
	char value[sizeof(*coverage)];

	for (size_t i = 0; i < COVER_FIELDS; i++)
		encode_be(value + 8 * i, coverage->fields[i], 8);
	return db_put(txn, SEARCH_COVERAGE, COVERAGE_KEY,
	    str_make(value, sizeof(value)), err);
}

/* Whether they agree in the fields before end. */
static bool
coverage_agrees(const struct coverage *a, const struct coverage *b, size_t end)
{
	return memcmp(a->fields, b->fields, end * sizeof(a->fields[0])) == 0;
}

/* Without a file to write to, the batch just grows. */
static bool
record_index(const struct cache_entry *cached, void *arg)
{
	struct record_words *w = arg;
	const struct record *record = &cached->record;
	char key[DOC_SIZE], value[DIGEST_SIZE + DOC_SIZE];
	uint32_t doc = (uint32_t)w->now.fields[COVER_DOCS];

	if (stop_requested()) {
		error_set(&w->failure, STATUS_NOT_CACHED, "stopped");
		return false;
	}
	if (cached->serial > w->now.fields[COVER_SERIAL])
		return true;
	w->seen++;
	if (!record_is_trusted(record, cache_keys(w->cache)))
		return true;
	w->now.fields[COVER_DOCS]++;
	folded_set(&w->folded, record->title, record->authors);
	folded_edit(&w->folded, doc, false, w->edits);
	encode_be(key, doc, DOC_SIZE);
	memcpy(value, record->digest.bytes, DIGEST_SIZE);
	encode_be(value + DIGEST_SIZE, doc_from_id(record_arxiv_id(record)),
	    DOC_SIZE);
	if (index_batch_push(&w->batch, str_make(key, sizeof(key)),
		str_make(value, sizeof(value))) &&
	    w->batch.db != NULL)
		w->failure.status = index_batch_flush(&w->batch, &w->failure);
	return w->failure.status == STATUS_OK;
}

/* Gathers the words of the records that came after those of since. */
static enum status
records_index(struct record_words *w, const struct coverage *since,
    struct db *to, struct error *err)
{
	edits_free(w->edits);
	w->edits = edits_new(w->index->dir);
	buf_free(&w->batch.pairs);
	w->batch = (struct index_batch){ .db = to, .table = SEARCH_RECORDS };
	w->now.fields[COVER_DOCS] = since->fields[COVER_DOCS];
	w->seen = since->fields[COVER_RECORDS];
	if (cache_scan_since(w->cache, since->fields[COVER_SERIAL],
		record_index, w, err) != STATUS_OK)
		return err->status;
	*err = w->failure;
	w->failure.status = STATUS_OK;
	return err->status;
}

static enum status
file_fill(struct db *fresh, void *arg, struct error *err)
{
	static const struct coverage nothing;
	struct record_words *w = arg;

	if (records_index(w, &nothing, fresh, err) != STATUS_OK ||
	    index_batch_flush(&w->batch, err) != STATUS_OK ||
	    edits_store(w->edits, fresh, SEARCH_WORDS, err) != STATUS_OK)
		return err->status;
	return db_write(fresh, coverage_put, &w->now, err);
}

static enum status
add_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct record_words *w = arg;
	struct coverage stored;
	enum status status = coverage_get(txn, &stored, err);

	if (status != STATUS_OK)
		return status;
	/* The edits are used up by one try. */
	if (w->seen == 0 || !coverage_agrees(&stored, &w->stored, COVER_FIELDS))
		return error_set(err, STATUS_NOT_CACHED, "it has changed");
	w->seen = 0;
	if (index_batch_put(txn, &w->batch, err) != STATUS_OK ||
	    edits_apply(w->edits, txn, SEARCH_WORDS, err) != STATUS_OK)
		return err->status;
	return coverage_put(txn, &w->now, err);
}

/* If records were removed or replaced, the numbers do not add up. */
static enum status
file_update(struct record_words *w, struct error *err)
{
	if (coverage_agrees(&w->stored, &w->now, COVER_SERIAL) &&
	    w->now.fields[COVER_SERIAL] - w->stored.fields[COVER_SERIAL] <=
		ADDED_RECORDS &&
	    records_index(w, &w->stored, NULL, err) == STATUS_OK &&
	    w->seen == w->now.fields[COVER_RECORDS] &&
	    db_write(w->db, add_work, w, err) == STATUS_OK)
		return STATUS_OK;
	if (w->now.fields[COVER_RECORDS] >= NOTED_RECORDS)
		report_printf(REPORT_NOTE,
		    "indexing the words of %" PRIu64 " cached records",
		    w->now.fields[COVER_RECORDS]);
	return db_rewrite(w->db, file_fill, w, err);
}

static enum status
stored_work(struct db_txn *txn, void *stored, struct error *err)
{
	return coverage_get(txn, stored, err);
}

static bool
file_is_current(struct record_words *w)
{
	struct error ignored;

	if (db_read(w->db, stored_work, &w->stored, &ignored) != STATUS_OK)
		w->stored = (struct coverage){ 0 };
	return coverage_agrees(&w->stored, &w->now, COVER_DOCS);
}

struct record_words *
record_words_open(struct cache *cache, struct index *index)
{
	const struct keyring *keys = cache_keys(cache);
	struct coverage now = { 0 };
	struct record_words *w;
	struct error ignored;
	bool current;

	if (cache_mark(cache, &now.fields[COVER_SERIAL],
		&now.fields[COVER_RECORDS], &ignored) != STATUS_OK ||
	    now.fields[COVER_RECORDS] < LEAST_RECORDS ||
	    cache_identity(cache, &now.fields[COVER_IDENTITY], &ignored) !=
		STATUS_OK)
		return NULL;
	now.fields[COVER_KEYS] = checksum(
	    str_make(keys->keys, keys->count * sizeof(*keys->keys)), 0);
	w = xmalloc(sizeof(*w));
	*w = (struct record_words){ .cache = cache,
		.index = index,
		.db = db_new(index->dir, &search_schema),
		.now = now };
	current = file_is_current(w) ||
	    (access(index->dir, W_OK) == 0 &&
		file_update(w, &ignored) == STATUS_OK && file_is_current(w));
	edits_free(w->edits);
	folded_free(&w->folded);
	buf_free(&w->batch.pairs);
	if (current)
		return w;
	record_words_close(w);
	return NULL;
}

void
record_words_close(struct record_words *w)
{
	if (w == NULL)
		return;
	db_free(w->db);
	postings_free(&w->hits);
	free(w);
}

uint64_t
record_words_untrusted(const struct record_words *w)
{
	return w->stored.fields[COVER_RECORDS] - w->stored.fields[COVER_DOCS];
}

static enum status
find_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct record_words *w = arg;
	struct coverage found;

	/* Another run may have added to it, or remade it for other keys. */
	if (coverage_get(txn, &found, err) != STATUS_OK)
		return err->status;
	if (!coverage_agrees(&found, &w->now, COVER_SERIAL) ||
	    found.fields[COVER_SERIAL] < w->now.fields[COVER_SERIAL])
		return error_set(err, STATUS_NOT_CACHED, "it has changed");
	if (word_search_run(w->search, txn, SEARCH_WORDS,
		found.fields[COVER_DOCS], &w->hits, err) != STATUS_OK)
		return err->status;
	w->records->len = 0;
	for (size_t i = 0; i < w->hits.count; i++) {
		struct record_hit hit = { .score = w->hits.items[i].value };
		char key[DOC_SIZE];
		struct str value;

		encode_be(key, w->hits.items[i].doc, DOC_SIZE);
		if (db_get(txn, SEARCH_RECORDS, str_make(key, DOC_SIZE), &value,
			err) != STATUS_OK)
			return err->status;
		if (value.len != DIGEST_SIZE + DOC_SIZE)
			return db_damaged(txn, "a record is missing", err);
		memcpy(hit.digest.bytes, value.ptr, DIGEST_SIZE);
		hit.paper =
		    (uint32_t)decode_be(value.ptr + DIGEST_SIZE, DOC_SIZE);
		buf_add(w->records, str_make(&hit, sizeof(hit)));
	}
	return STATUS_OK;
}

bool
record_words_find(struct record_words *w, const struct word_search *search,
    struct buf *records)
{
	struct error ignored;

	if (w == NULL)
		return false;
	w->search = search;
	w->records = records;
	return db_read(w->db, find_work, w, &ignored) == STATUS_OK;
}
