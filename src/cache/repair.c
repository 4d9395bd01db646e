/*
 * Finding damage in the cache, and repairing it.
 *
 * A check verifies every document again, compares it with its summary, and then
 * compares the tables with each other.  It writes nothing.
 *
 * A rebuild reads the raw bytes of the file with no help from LMDB, so that it
 * works on a damaged file and on another LMDB's.  It searches them for frames
 * three times:
 *  - for the keys that documents were verified under.  These let every record
 *    be carried over, but earn no trust: the cache still serves only what the
 *    user's keys signed;
 *  - for the documents, which are verified and stored as in an import.  Old
 *    copies turn up as well, and so may those of removed records;
 *  - for the summaries, which name what was lost, and have the latest times.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/str.h"
#include "cache/private.h"
#include "cache/queue.h"

#define CHUNK (256 * KIB)
#define SECTOR (4 * KIB) /* what is given up when the disk fails a read */
#define TIMES_BATCH 1024 /* summaries to a commit */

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
	struct cache_state state;
	uint64_t seen;
	enum status status;
	struct error *err;
};

struct scanner {
	int fd;
	off_t size, next;
	struct buf window; /* the bytes of the file just before next */
	size_t at;         /* where in window the search goes on */
	bool unreadable;   /* the disk failed a read */
};

struct rebuild {
	struct cache *old, fresh;
	struct cache_report *report;
	struct scanner scanner;
	struct error failure;
	bool refused;          /* an intact document did not verify */
	struct strmap missing; /* the digests of lost records */
	struct cache_entry recovered;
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

static enum status
serial_check(struct audit *a)
{
	struct number_key key;
	struct str digest;

	if (db_get(a->txn, TABLE_SERIALS,
		number_key_make(&key, a->cached.serial), &digest,
		a->err) != STATUS_OK)
		return STATUS_STORAGE;
	if (a->state.migrated &&
	    !str_eq(digest, digest_str(&a->cached.record.digest)))
		return db_damaged(
		    a->txn, "a record has lost its serial", a->err);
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
	else if ((a->status = serial_check(a)) == STATUS_OK)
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
	if (state_get(txn, &a->state, err) != STATUS_OK)
		return STATUS_STORAGE;
	for (unsigned table = TABLE_SUMMARIES; table <= TABLE_SERIALS;
	     table++) {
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

/* The item's data has the facts of the stored summary. */
static void
check_report(const struct import_item *item, void *arg)
{
	struct check *check = arg;
	struct cache_report *report = check->report;
	const char *why = item->job.error.text;

	if (item->job.error.status == STATUS_OK) {
		facts_write(import_job_record(&item->job), &check->scratch);
		why = str_eq(buf_str(&check->scratch), buf_str(&item->data))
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

	if (entry_load(check->cache, digest, &check->cached, &check->scratch,
		&job->error) != STATUS_OK)
		return job->error.status;
	if (!document_read(
		buf_str(&check->scratch), &job->text, &keys, &freshness))
		return cache_damaged(check->cache,
		    "a record has lost its document", &job->error);
	facts_write(&check->cached.record, &item->data);
	return STATUS_OK;
}

/* A summary that is unreadable is left for cache_tables_check to report. */
static bool
record_check(struct str key, struct str summary, void *arg)
{
	struct check *check = arg;
	const struct record *record = &check->cached.record;
	char number[NUMBER_FULL_SIZE];
	struct import_item *item;

	(void)key;
	if (!summary_read(summary, &check->cached))
		return true;
	if (!record_is_trusted(record, check->cache->keys)) {
		check->report->untrusted++;
		return true;
	}
	item = import_item_new(record_number(record, number), 0);
	if (item_fill(check, &record->digest, item) == STATUS_NOT_CACHED)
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

	check.importer = importer_new(NULL, cache->keys, check_report, &check);
	status = db_walk(cache->db, TABLE_SUMMARIES, STR(""), STR(""),
	    record_check, &check, err);
	importer_free(check.importer);
	buf_free(&check.cached.bytes);
	buf_free(&check.scratch);
	if (status != STATUS_OK || stop_requested())
		return status;
	return report->lost > 0
	    ? cache_damaged(cache, "not every record verifies", err)
	    : cache_tables_check(cache, err);
}

static void
scanner_rewind(struct scanner *s)
{
	s->window.len = s->at = 0;
	s->next = 0;
}

/* False at the end.  A sector that the disk cannot give reads as zeros. */
static bool
scanner_read(struct scanner *s)
{
	char *room = buf_reserve(&s->window, CHUNK);
	ssize_t n = pread(s->fd, room, CHUNK, s->next);

	if (n < 0 && (n = pread(s->fd, room, SECTOR, s->next)) < 0 &&
	    s->next < s->size) {
		memset(room, 0, SECTOR);
		n = SECTOR;
		s->unreadable = true;
	}
	if (n <= 0)
		return false;
	s->window.len += (size_t)n;
	s->next += n;
	return true;
}

/*
 * Finds the next bytes that claim to be a frame.  A claim may be false, so the
 * search goes on from just inside it.
 */
static bool
scanner_next(struct scanner *s, struct str *frame)
{
	for (;;) {
		struct str rest = str_skip(buf_str(&s->window), s->at);
		size_t skip = str_find(rest, FRAME_MAGIC), size;

		if (skip == rest.len)
			skip = rest.len > FRAME_MAGIC.len
			    ? rest.len - FRAME_MAGIC.len + 1
			    : 0;
		s->at += skip;
		rest = str_skip(rest, skip);
		size = frame_size(rest);
		if (rest.len < FRAME_HEADER_SIZE || size > rest.len) {
			buf_drop(&s->window, s->at);
			s->at = 0;
			if (scanner_read(s))
				continue;
			if (s->window.len < FRAME_HEADER_SIZE)
				return false;
			size = 0;
		}
		s->at++;
		if (size > 0) {
			*frame = str_head(rest, size);
			return true;
		}
	}
}

static bool
rebuild_goes_on(const struct rebuild *r)
{
	return r->failure.status == STATUS_OK && !stop_requested();
}

static void
on_stored(const struct import_item *item, void *arg)
{
	struct rebuild *r = arg;
	const struct import_job *job = &item->job;

	if (job->error.status == STATUS_STORAGE)
		r->failure = job->error;
	else if (job->error.status != STATUS_OK)
		r->refused = true;
	else if (job->put.outcome == PUT_ADDED)
		report_progress(++r->report->sound, 0, 0);
}

static void
documents_recover(struct rebuild *r)
{
	struct keyring ring = { 0 };
	struct importer *importer;
	struct freshness freshness;
	struct buf text = { 0 };
	struct str frame, keys;

	while (rebuild_goes_on(r) && scanner_next(&r->scanner, &frame))
		if (document_read(frame, NULL, &keys, &freshness))
			document_keys_add(&ring, keys);
	scanner_rewind(&r->scanner);
	importer = importer_new(&r->fresh, &ring, on_stored, r);
	while (rebuild_goes_on(r) && scanner_next(&r->scanner, &frame)) {
		struct import_item *item;

		if (!document_read(frame, &text, &keys, &freshness))
			continue;
		item = import_item_new(NULL, 0);
		item->job.text = text;
		text = (struct buf){ 0 };
		item->job.put.confirms = true;
		item->job.put.freshness.checked_at = freshness.checked_at;
		importer_add(importer, item);
	}
	importer_free(importer);
	keyring_free(&ring);
	buf_free(&text);
}

/*
 * Compares a summary from the old file with what was recovered, and reports a
 * loss.  Returns whether the very copy that it describes was recovered.
 */
static bool
copy_was_recovered(struct rebuild *r, const struct record *record)
{
	const struct keyring *keys = r->fresh.keys;
	const struct record *recovered = &r->recovered.record;
	char number[NUMBER_FULL_SIZE];
	struct error err;
	enum status status =
	    cache_get(&r->fresh, &record->digest, &r->recovered, &err);
	int order =
	    status == STATUS_OK ? record_compare_copies(record, recovered) : 1;

	if (status == STATUS_STORAGE) {
		r->failure = err;
		return false;
	}
	if (order <= 0 ||
	    (status == STATUS_OK &&
		!(record_is_trusted(record, keys) &&
		    record_is_trusted(recovered, keys))) ||
	    strmap_add(&r->missing, digest_str(&record->digest), "") != NULL)
		return order == 0;
	r->report->lost++;
	report_printf(REPORT_MESSAGE,
	    status == STATUS_OK
		? "%s: lost, but for an older copy (%.*s:%.*s); fetch it with --refresh"
		: "%s: lost (%.*s:%.*s); unless you had removed it, fetch it again",
	    record_number(record, number), STR_ARG(record->source_kind),
	    STR_ARG(record->source_id));
	return false;
}

/* Gives each recovered record the times that its old summaries hold. */
static void
summaries_recover(struct rebuild *r)
{
	struct cache_entry *old = xcalloc(TIMES_BATCH, sizeof(*old));
	struct put *puts = xcalloc(TIMES_BATCH, sizeof(*puts));
	struct str frame, payload;
	size_t n = 0;

	scanner_rewind(&r->scanner);
	for (bool more = true; more && rebuild_goes_on(r);) {
		more = scanner_next(&r->scanner, &frame);
		if (more && frame_read(frame, FRAME_SUMMARY, &payload) &&
		    summary_read(frame, &old[n]) &&
		    copy_was_recovered(r, &old[n].record)) {
			puts[n] = (struct put){ .digest = old[n].record.digest,
				.freshness = old[n].freshness,
				.confirms = true,
				.next = n > 0 ? &puts[n - 1] : NULL };
			n++;
		}
		if (n == TIMES_BATCH || (!more && n > 0)) {
			r->failure.status =
			    cache_put(&r->fresh, &puts[n - 1], &r->failure);
			n = 0;
		}
	}
	for (size_t i = 0; i < TIMES_BATCH; i++)
		buf_free(&old[i].bytes);
	free(old);
	free(puts);
}

static bool
sound_count(const struct cache_entry *cached, void *arg)
{
	(void)cached;
	((struct cache_report *)arg)->sound++;
	return true;
}

/* Gives the old file a second name that no earlier one has. */
static enum status
old_keep(const char *path, char **kept, struct error *err)
{
	for (unsigned n = 1;; n++) {
		int rc;

		*kept = xasprintf("%s-damaged-%u", path, n);
		if (link(path, *kept) == 0)
			return STATUS_OK;
		rc = errno;
		free(*kept);
		*kept = NULL;
		if (rc != EEXIST)
			return error_set(err, STATUS_STORAGE,
			    "cannot keep a copy of %s: %s; move the cache to a file system with hard links",
			    path, strerror(rc));
	}
}

static enum status
rebuild_fill(struct db *fresh, void *arg, struct error *err)
{
	struct rebuild *r = arg;
	struct cache_report *report = r->report;
	const char *path = db_path(r->old->db);

	if ((r->scanner.fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return error_set(err, STATUS_STORAGE, "cannot read %s: %s",
		    path, strerror(errno));
	r->scanner.size = (off_t)db_size(r->old->db);
	r->fresh = (struct cache){ .db = fresh, .keys = r->old->keys };
	documents_recover(r);
	summaries_recover(r);
	if (r->failure.status != STATUS_OK) {
		*err = r->failure;
		return err->status;
	}
	if (stop_requested())
		return error_set(err, STATUS_NOT_CACHED, "interrupted");
	/* The totals are the new file's, in which each record counts once. */
	report->sound = 0;
	if (cache_scan(&r->fresh, sound_count, report, &report->untrusted,
		err) != STATUS_OK)
		return err->status;
	/* The old file is kept if it may hold more than we could recover. */
	return r->refused || r->scanner.unreadable
	    ? old_keep(path, &report->kept, err)
	    : STATUS_OK;
}

enum status
cache_rebuild(
    struct cache *cache, struct cache_report *report, struct error *err)
{
	struct rebuild r = { .old = cache, .report = report, .scanner.fd = -1 };
	enum status status;

	if (access(db_path(cache->db), F_OK) != 0 && errno == ENOENT)
		return error_set(err, STATUS_NOT_CACHED,
		    "there is no cache at %s", db_path(cache->db));
	status = db_rewrite(cache->db, rebuild_fill, &r, err);
	if (r.scanner.fd >= 0)
		close(r.scanner.fd);
	buf_free(&r.recovered.bytes);
	buf_free(&r.scanner.window);
	strmap_free(&r.missing);
	return status;
}
