/*
 * Building the cache anew from the raw bytes of its file, with no help from
 * LMDB, so that it works on a damaged file and on another LMDB's.  The file is
 * searched for frames three times:
 *  - for the keys that documents were verified under.  These carry records
 *    over, and give no trust: the cache serves only what the user's keys
 * signed;
 *  - for the documents, which are verified and stored as in an import.  Old
 *    copies turn up as well, and so may those of removed records;
 *  - for the summaries, which name what was lost, and have the latest times.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/report.h"
#include "base/strmap.h"
#include "cache/private.h"
#include "cache/queue.h"

#define CHUNK (256 * KIB)
#define SECTOR (4 * KIB) /* what is given up when the disk fails a read */
#define TIMES_BATCH_BYTES MIB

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
};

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
		item->job.put.freshness =
		    (struct freshness){ .checked_at = freshness.checked_at };
		importer_add(importer, item);
	}
	importer_free(importer);
	keyring_free(&ring);
	buf_free(&text);
}

/* Reports a record, or the best copy of it, if that was not recovered. */
static void
loss_check(
    struct rebuild *r, const struct record *record, struct cache_entries *found)
{
	char number[NUMBER_FULL_SIZE], *text;

	r->failure.status = cache_find(&r->fresh, ALIAS_NUMBER,
	    str_from(number_from_digest(&record->digest, number)), found,
	    &r->failure);
	if (r->failure.status != STATUS_OK || found->untrusted > 0 ||
	    (found->count > 0 &&
		(!record_is_trusted(record, r->fresh.keys) ||
		    record_compare_copies(record, &found->items[0].record) <=
			0)) ||
	    strmap_add(&r->missing, digest_str(&record->digest), "") != NULL)
		return;
	r->report->lost++;
	text = xasprintf(found->count > 0
		? "%s: lost, but for an older copy (%.*s:%.*s); fetch it with --refresh"
		: "%s: lost (%.*s:%.*s); unless you had removed it, fetch it again",
	    record_number(record, number), STR_ARG(record->source_kind),
	    STR_ARG(record->source_id));
	report_printf(REPORT_MESSAGE, "%s", text);
	free(text);
}

static void
summaries_recover(struct rebuild *r)
{
	struct cache_entries found = { 0 };
	struct cache_entry cached = { 0 };
	struct buf frames = { 0 };
	struct str frame, payload;

	scanner_rewind(&r->scanner);
	for (bool more = true; more && rebuild_goes_on(r);) {
		more = scanner_next(&r->scanner, &frame);
		if (more && frame_read(frame, FRAME_SUMMARY, &payload) &&
		    summary_read(frame, &cached)) {
			loss_check(r, &cached.record, &found);
			encode_str(&frames, frame);
		}
		if ((more && frames.len < TIMES_BATCH_BYTES) ||
		    !rebuild_goes_on(r))
			continue;
		r->failure.status = summaries_merge_times(
		    &r->fresh, buf_str(&frames), &r->failure);
		frames.len = 0;
	}
	cache_entries_free(&found);
	buf_free(&cached.bytes);
	buf_free(&frames);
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
	cache_init(&r->fresh, fresh, r->old->keys);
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
	/* What could be read another day is not thrown away. */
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
	if (r.scanner.fd >= 0) {
		close(r.scanner.fd);
		pthread_mutex_destroy(&r.fresh.remade_lock);
	}
	buf_free(&r.scanner.window);
	strmap_free(&r.missing);
	return status;
}
