/*
 * Checking the cache: every document against its signature and its summary, and
 * then the tables against each other.  Nothing is written.
 */
#include <stdlib.h>

#include "base/report.h"
#include "cache/private.h"
#include "cache/queue.h"

struct check {
	struct cache *cache;
	struct cache_report *report;
	struct importer *importer;
	struct cache_entry cached;
	struct buf scratch;
};

struct audit {
	struct db_txn *txn;
	struct cache_entry cached;
	uint64_t seen;
	enum status status;
	struct error *err;
};

static enum status
alias_check(
    struct str key, const struct record *record, void *arg, struct error *err)
{
	struct audit *a = arg;
	struct str digests;

	if (db_get(a->txn, TABLE_ALIASES, key, &digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (digests_find(digests, &record->digest) == digests.len)
		return db_damaged(a->txn, "a record has lost an alias", err);
	return STATUS_OK;
}

static bool
summary_visit(struct str key, struct str frame, void *arg)
{
	struct audit *a = arg;

	a->seen++;
	if (!summary_read(frame, &a->cached) ||
	    !str_eq(key, digest_str(&a->cached.record.digest)))
		a->status =
		    db_damaged(a->txn, "a summary is unreadable", a->err);
	else
		a->status =
		    alias_keys_each(&a->cached.record, alias_check, a, a->err);
	return a->status == STATUS_OK;
}

/* The scan itself checks each entry's checksum. */
static bool
entry_visit(struct str key, struct str value, void *arg)
{
	(void)key;
	(void)value;
	((struct audit *)arg)->seen++;
	return true;
}

static enum status
audit_run(struct db_txn *txn, void *arg, struct error *err)
{
	struct audit *a = arg;

	a->txn = txn;
	for (unsigned table = TABLE_SUMMARIES; table <= TABLE_NOTES; table++) {
		a->seen = 0;
		if (db_scan(txn, table, STR(""),
			table == TABLE_SUMMARIES ? summary_visit : entry_visit,
			a, err) != STATUS_OK ||
		    a->status != STATUS_OK)
			return STATUS_STORAGE;
		if (a->seen != db_count(txn, table))
			return db_damaged(txn, "a table has lost entries", err);
	}
	if (db_count(txn, TABLE_SUMMARIES) != db_count(txn, TABLE_DOCUMENTS))
		return db_damaged(
		    txn, "summaries and documents differ in number", err);
	return STATUS_OK;
}

enum status
cache_tables_check(struct cache *cache, struct error *err)
{
	struct audit a = { .err = err };
	enum status status = db_read(cache->db, audit_run, &a, err);

	buf_free(&a.cached.bytes);
	return status;
}

/* Enough of a record to tell whether two are the same. */
static void
facts_write(const struct record *record, struct buf *out)
{
	buf_set(out, digest_str(&record->digest));
	record_encode(record, out);
}

/* The item's note has the stored facts; if outdated, only the digest. */
static void
on_verified(const struct import_item *item, void *arg)
{
	struct check *check = arg;
	struct cache_report *report = check->report;
	const char *why = item->job.error.text;

	if (item->job.error.status == STATUS_OK) {
		facts_write(import_job_record(&item->job), &check->scratch);
		if (item->note.len == DIGEST_SIZE)
			check->scratch.len = DIGEST_SIZE;
		why = str_eq(buf_str(&check->scratch), buf_str(&item->note))
		    ? NULL
		    : "its summary differs from its document";
	}
	if (why != NULL)
		report_printf(REPORT_MESSAGE, "%s: %s", item->name, why);
	++*(why != NULL ? &report->lost : &report->sound);
	report_progress(report->sound + report->lost, 0, 0);
}

/* The summary is read again, with its document: a writer may replace both. */
static enum status
item_fill(
    struct check *check, const struct digest *digest, struct import_item *item)
{
	struct import_job *job = &item->job;
	struct freshness freshness;
	struct str keys;

	if (cache_stored_get(check->cache, digest, &check->cached,
		&check->scratch, &job->error) != STATUS_OK)
		return job->error.status;
	if (!document_read(
		buf_str(&check->scratch), &job->text, &keys, &freshness))
		return cache_damaged(check->cache,
		    "a record has lost its document", &job->error);
	facts_write(&check->cached.record, &item->note);
	if (summary_is_outdated(&check->cached))
		item->note.len = DIGEST_SIZE;
	return STATUS_OK;
}

static bool
record_visit(const struct cache_entry *cached, void *arg)
{
	struct check *check = arg;
	char number[NUMBER_FULL_SIZE];
	struct import_item *item;

	if (!record_is_trusted(&cached->record, check->cache->keys)) {
		check->report->untrusted++;
		return true;
	}
	item = import_item_new(record_number(&cached->record, number), 0);
	if (item_fill(check, &cached->record.digest, item) == STATUS_NOT_CACHED)
		import_item_free(item);
	else
		importer_add(check->importer, item);
	return !stop_requested();
}

enum status
cache_check(struct cache *cache, struct cache_report *report, struct error *err)
{
	struct check check = { .cache = cache, .report = report };
	enum status status;

	check.importer = importer_new(NULL, cache->keys, on_verified, &check);
	status = cache_scan_since(cache, 0, record_visit, &check, err);
	importer_free(check.importer);
	buf_free(&check.cached.bytes);
	buf_free(&check.scratch);
	if (status != STATUS_OK || stop_requested())
		return status;
	return report->lost > 0
	    ? cache_damaged(cache, "not every record verifies", err)
	    : cache_tables_check(cache, err);
}
