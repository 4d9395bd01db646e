/*
 * Searching the cache and the index together.
 *
 * A small cache is scanned.  The words of a large one are kept in search.mdb,
 * which the search itself brings up to date, so that storing a record costs
 * nothing more.  That file only suggests: each hit is read from the cache, and
 * if the file is damaged or cannot be written, the cache is scanned.
 *
 * words    Postings, as in the index.  Documents count from 0.
 * records  Key: the document, 4 bytes.  Value: the record's digest, and the
 *          document that its paper is in the index, 4 bytes.
 * coverage Key: "coverage".  Value: the COVER_ fields, 8 bytes each.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/codec.h"
#include "index/private.h"
#include "index/search.h"

#define SCANNED_RECORDS 2000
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

struct record_hit {
	struct digest digest;
	uint32_t paper; /* its document in the index */
	uint32_t score;
};

struct searching {
	struct search *search;
	struct folded folded;
	struct buf records; /* of struct record_hit */
	struct postings hits;

	struct db *db;
	struct coverage now, stored;
	bool current; /* stored is now, and records is filled */

	/* While the file is being brought up to date. */
	struct edits *edits;
	struct index_batch batch;
	uint64_t seen;

	/* While the index's hits are being visited. */
	struct cache_entries entries;
	struct postings promoted;
	size_t skipped;
	bool stopped;
	struct error failure;
};

static bool
record_score(const struct cache_entry *cached, void *arg)
{
	struct searching *s = arg;
	const struct record *record = &cached->record;
	struct record_hit hit = { .digest = record->digest };

	folded_set(&s->folded, record->title, record->authors);
	if ((hit.score = query_score(&s->search->query, &s->folded)) > 0) {
		hit.paper = doc_from_id(record_arxiv_id(record));
		buf_add(&s->records, str_make(&hit, sizeof(hit)));
	}
	return true;
}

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

static enum status
query_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct searching *s = arg;

	if (coverage_get(txn, &s->stored, err) != STATUS_OK)
		return err->status;
	if (!coverage_agrees(&s->stored, &s->now, COVER_DOCS))
		return STATUS_OK;
	if (query_run(&s->search->query, txn, SEARCH_WORDS, &s->hits, err) !=
	    STATUS_OK)
		return err->status;
	s->records.len = 0;
	for (size_t i = 0; i < s->hits.count; i++) {
		struct record_hit hit = { .score = s->hits.items[i].value };
		char key[DOC_SIZE];
		struct str value;

		encode_be(key, s->hits.items[i].doc, DOC_SIZE);
		if (db_get(txn, SEARCH_RECORDS, str_make(key, DOC_SIZE), &value,
			err) != STATUS_OK)
			return err->status;
		if (value.len != DIGEST_SIZE + DOC_SIZE)
			return db_damaged(txn, "a record is missing", err);
		memcpy(hit.digest.bytes, value.ptr, DIGEST_SIZE);
		hit.paper =
		    (uint32_t)decode_be(value.ptr + DIGEST_SIZE, DOC_SIZE);
		buf_add(&s->records, str_make(&hit, sizeof(hit)));
	}
	s->current = true;
	return STATUS_OK;
}

/* Without a file to write to, the batch just grows. */
static bool
record_index(const struct cache_entry *cached, void *arg)
{
	struct searching *s = arg;
	const struct record *record = &cached->record;
	char key[DOC_SIZE], value[DIGEST_SIZE + DOC_SIZE];
	uint32_t doc = (uint32_t)s->now.fields[COVER_DOCS];

	if (cached->serial > s->now.fields[COVER_SERIAL])
		return true;
	s->seen++;
	if (!record_is_trusted(record, s->search->keys))
		return true;
	s->now.fields[COVER_DOCS]++;
	folded_set(&s->folded, record->title, record->authors);
	folded_edit(&s->folded, doc, false, s->edits);
	encode_be(key, doc, DOC_SIZE);
	memcpy(value, record->digest.bytes, DIGEST_SIZE);
	encode_be(value + DIGEST_SIZE, doc_from_id(record_arxiv_id(record)),
	    DOC_SIZE);
	if (index_batch_push(&s->batch, str_make(key, sizeof(key)),
		str_make(value, sizeof(value))) &&
	    s->batch.db != NULL)
		s->failure.status = index_batch_flush(&s->batch, &s->failure);
	return s->failure.status == STATUS_OK;
}

/* Gathers the words of the records that came after those of since. */
static enum status
records_index(struct searching *s, const struct coverage *since, struct db *to,
    struct error *err)
{
	edits_free(s->edits);
	s->edits = edits_new(s->search->index->dir);
	buf_free(&s->batch.pairs);
	s->batch = (struct index_batch){ .db = to, .table = SEARCH_RECORDS };
	s->now.fields[COVER_DOCS] = since->fields[COVER_DOCS];
	s->seen = since->fields[COVER_RECORDS];
	if (cache_scan_since(s->search->cache, since->fields[COVER_SERIAL],
		record_index, s, err) != STATUS_OK)
		return err->status;
	*err = s->failure;
	s->failure.status = STATUS_OK;
	return err->status;
}

static enum status
file_fill(struct db *fresh, void *arg, struct error *err)
{
	static const struct coverage nothing;
	struct searching *s = arg;

	if (records_index(s, &nothing, fresh, err) != STATUS_OK ||
	    index_batch_flush(&s->batch, err) != STATUS_OK ||
	    edits_store(s->edits, fresh, SEARCH_WORDS, err) != STATUS_OK)
		return err->status;
	return db_write(fresh, coverage_put, &s->now, err);
}

static enum status
add_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct searching *s = arg;
	struct coverage stored;
	enum status status = coverage_get(txn, &stored, err);

	if (status != STATUS_OK)
		return status;
	/* The edits are used up by one try. */
	if (s->seen == 0 || !coverage_agrees(&stored, &s->stored, COVER_FIELDS))
		return error_set(err, STATUS_NOT_CACHED, "it has changed");
	s->seen = 0;
	if (index_batch_put(txn, &s->batch, err) != STATUS_OK ||
	    edits_apply(s->edits, txn, SEARCH_WORDS, err) != STATUS_OK)
		return err->status;
	return coverage_put(txn, &s->now, err);
}

/* If records were removed or replaced, the numbers do not add up. */
static enum status
file_update(struct searching *s, struct error *err)
{
	if (coverage_agrees(&s->stored, &s->now, COVER_SERIAL) &&
	    s->now.fields[COVER_SERIAL] - s->stored.fields[COVER_SERIAL] <=
		ADDED_RECORDS &&
	    records_index(s, &s->stored, NULL, err) == STATUS_OK &&
	    s->seen == s->now.fields[COVER_RECORDS] &&
	    db_write(s->db, add_work, s, err) == STATUS_OK)
		return STATUS_OK;
	return db_rewrite(s->db, file_fill, s, err);
}

/* Sets s->current if the file has answered. */
static void
file_search(struct searching *s)
{
	const char *dir = s->search->index->dir;
	const struct keyring *keys = s->search->keys;
	struct error ignored;

	s->now.fields[COVER_KEYS] = checksum(
	    str_make(keys->keys, keys->count * sizeof(*keys->keys)), 0);
	if (cache_identity(s->search->cache, &s->now.fields[COVER_IDENTITY],
		&ignored) != STATUS_OK)
		return;
	s->db = db_new(dir, &search_schema);
	if (db_read(s->db, query_work, s, &ignored) != STATUS_OK)
		s->stored = (struct coverage){ 0 };
	if (!s->current && access(dir, W_OK) == 0 &&
	    file_update(s, &ignored) == STATUS_OK)
		db_read(s->db, query_work, s, &ignored);
	db_free(s->db);
}

static int
record_hit_compare(const void *left, const void *right)
{
	const struct record_hit *a = left, *b = right;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	if (a->paper != b->paper)
		return a->paper < b->paper ? -1 : 1;
	return memcmp(a->digest.bytes, b->digest.bytes, DIGEST_SIZE);
}

static enum status
records_find(struct searching *s, struct error *err)
{
	struct search *search = s->search;
	uint64_t *now = s->now.fields;

	if (cache_mark(search->cache, &now[COVER_SERIAL], &now[COVER_RECORDS],
		err) != STATUS_OK)
		return err->status;
	if (now[COVER_RECORDS] >= SCANNED_RECORDS && !search->query.substring)
		file_search(s);
	if (s->current) {
		search->untrusted =
		    now[COVER_RECORDS] - s->stored.fields[COVER_DOCS];
		return STATUS_OK;
	}
	s->records.len = 0;
	return cache_scan(
	    search->cache, record_score, s, &search->untrusted, err);
}

static bool
hit_visit(struct searching *s, const struct cache_entry *cached,
    const struct paper *paper)
{
	struct search *search = s->search;

	search->visited++;
	s->stopped = !search->visit(cached, paper, search->arg);
	return !s->stopped;
}

/* The record with this number, or NULL.  A failure is kept in s. */
static const struct cache_entry *
record_get(struct searching *s, const struct digest *digest)
{
	char number[NUMBER_SIZE];

	s->failure.status = cache_find(s->search->cache, ALIAS_NUMBER,
	    str_from(number_from_digest(digest, number)), &s->entries,
	    &s->failure);
	s->stopped = s->failure.status != STATUS_OK;
	return !s->stopped && s->entries.count > 0 ? s->entries.items : NULL;
}

static void
records_visit(struct searching *s)
{
	struct search *search = s->search;
	struct record_hit *hits = (void *)s->records.ptr;
	size_t count = s->records.len / sizeof(*hits);
	struct buf hold = { 0 };

	if (count > 1)
		qsort(hits, count, sizeof(*hits), record_hit_compare);
	search->found = count;
	for (size_t i = 0;
	     i < count && search->visited < search->limit && !s->stopped; i++) {
		const struct cache_entry *cached =
		    record_get(s, &hits[i].digest);
		struct error ignored;
		struct paper paper;

		if (cached == NULL)
			search->found--;
		else if (index_get(search->index,
			     record_arxiv_id(&cached->record), &paper, &hold,
			     &ignored) == STATUS_OK)
			hit_visit(s, cached, &paper);
		else
			hit_visit(s, cached, NULL);
	}
	buf_free(&hold);
}

/* Drops the index's hits for papers that have a record among the hits. */
static void
papers_drop_found(struct searching *s)
{
	const struct record_hit *records = (void *)s->records.ptr;
	struct postings found = { 0 }, *hits = &s->hits;
	size_t kept = 0;

	for (size_t i = 0; i < s->records.len / sizeof(*records); i++)
		postings_add(&found, records[i].paper, 0);
	postings_sort(&found);
	postings_sort(hits);
	for (size_t i = 0, at = 0; i < hits->count; i++) {
		while (at < found.count &&
		    found.items[at].doc < hits->items[i].doc)
			at++;
		if (at == found.count ||
		    found.items[at].doc != hits->items[i].doc)
			hits->items[kept++] = hits->items[i];
	}
	hits->count = kept;
	postings_free(&found);
}

/* A record may lack the words that arXiv has, as a lone one lacks authors. */
static bool
paper_promote(const struct paper *paper, void *arg)
{
	struct searching *s = arg;
	const struct cache_entry *cached = record_get(s, &paper->digest);

	if (cached == NULL)
		return !s->stopped;
	postings_add(&s->promoted, doc_from_id(paper->id), 0);
	return hit_visit(s, cached, paper);
}

static bool
paper_visit(const struct paper *paper, void *arg)
{
	struct searching *s = arg;

	if (s->skipped == s->promoted.count ||
	    s->promoted.items[s->skipped].doc != doc_from_id(paper->id))
		return hit_visit(s, NULL, paper);
	s->skipped++;
	return true;
}

static enum status
papers_search(struct searching *s, struct error *err)
{
	struct search *search = s->search;

	if (index_search(search->index, &search->query, &s->hits, err) !=
	    STATUS_OK)
		return err->status;
	papers_drop_found(s);
	search->found += s->hits.count;
	hits_rank(&s->hits, search->limit - (size_t)search->visited);
	if (s->now.fields[COVER_RECORDS] > 0 &&
	    index_visit_docs(search->index, &s->hits, paper_promote, s, err) !=
		STATUS_OK)
		return err->status;
	return s->stopped
	    ? STATUS_OK
	    : index_visit_docs(search->index, &s->hits, paper_visit, s, err);
}

enum status
search_run(struct search *search, struct error *err)
{
	struct searching s = { .search = search };
	enum status status = records_find(&s, err);

	if (status == STATUS_OK)
		records_visit(&s);
	if (status == STATUS_OK && !s.stopped)
		status = papers_search(&s, err);
	if (s.failure.status != STATUS_OK) {
		*err = s.failure;
		status = err->status;
	}
	folded_free(&s.folded);
	buf_free(&s.records);
	postings_free(&s.hits);
	edits_free(s.edits);
	buf_free(&s.batch.pairs);
	cache_entries_free(&s.entries);
	postings_free(&s.promoted);
	return status;
}
