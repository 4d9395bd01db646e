/*
 * Loading a snapshot.  The calling thread cuts the text into chunks of lines.
 * Workers turn those into papers, which it adds in the order of the file.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <zlib.h>

#include "arxiv/arxiv.h"
#include "base/codec.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "index/harvest.h"

#define CHUNK_LINES 128
#define CHUNK_BYTES (256 * KIB)
#define READ_BYTES (64 * KIB)
#define MAX_BYTES_PENDING (8 * MIB)

/* A file that starts with this many bad lines is not a snapshot. */
#define MAX_BAD_START 100

struct line {
	unsigned long number;
	size_t len;
	bool too_long; /* then its text was not kept */
	struct paper paper;
	struct buf hold;
	struct error *why; /* NULL if there is a paper */
};

struct chunk {
	struct job job;
	struct buf text; /* the lines, end to end */
	size_t count;
	struct line lines[CHUNK_LINES];
};

struct loader {
	struct index_load *load;
	struct snapshot *snapshot;
	struct index *index;
	struct pool *pool;
	size_t max_pending, bytes_pending;
	struct chunk *filling;
	unsigned long line_number;
	bool overlong; /* the start of the current line was thrown away */
	uint64_t papers;
	/* If the index was loaded before: a uint64_t hash of each id read. */
	bool reloading;
	struct buf ids;
	bool incomplete; /* the file lacks a paper that the index has */
	int64_t now;
	int64_t latest;       /* of the papers' dates, less any in the future */
	struct error failure; /* the first; nothing is added after it */
};

static void
chunk_run(struct job *job)
{
	struct chunk *chunk = (struct chunk *)job;
	struct str text = buf_str(&chunk->text);

	for (size_t i = 0; i < chunk->count; i++) {
		struct line *line = &chunk->lines[i];
		struct error why;
		enum status status = line->too_long
		    ? error_set(&why, STATUS_INVALID,
			  "longer than the limit of %zu MiB",
			  LIMIT_SNAPSHOT_LINE_BYTES / MIB)
		    : snapshot_read_line(str_head(text, line->len),
			  &line->paper, &line->hold, &why);

		if (status != STATUS_OK) {
			line->why = xmalloc(sizeof(why));
			*line->why = why;
		}
		text = str_skip(text, line->len);
	}
}

static enum status
not_a_snapshot(struct error *err, const char *finding)
{
	return error_set(err, STATUS_INVALID,
	    "%s; an arXiv snapshot has one JSON object on each line, with id, title, abstract, categories and versions",
	    finding);
}

static uint64_t
id_hash(struct str id)
{
	struct digest digest;

	digest_compute(id, &digest);
	return decode_be(digest.bytes, sizeof(uint64_t));
}

static void
line_deliver(struct loader *l, const struct line *line)
{
	if (line->why == NULL) {
		l->failure.status =
		    index_load_add(l->load, &line->paper, &l->failure);
		l->papers += l->failure.status == STATUS_OK;
		if (line->paper.updated > l->latest &&
		    line->paper.updated <= l->now)
			l->latest = line->paper.updated;
		if (l->reloading)
			buf_add(&l->ids,
			    str_make(&(uint64_t){ id_hash(line->paper.id) },
				sizeof(uint64_t)));
		return;
	}
	report_printf(REPORT_MESSAGE, "%s:%lu: %s; skipped", l->snapshot->name,
	    line->number, line->why->text);
	if (++l->snapshot->skipped == MAX_BAD_START && l->papers == 0)
		not_a_snapshot(&l->failure, "its first lines hold no paper");
}

static void
chunk_collect(struct loader *l)
{
	struct chunk *chunk = (struct chunk *)pool_collect(l->pool, true);

	for (size_t i = 0; i < chunk->count; i++) {
		if (l->failure.status == STATUS_OK)
			line_deliver(l, &chunk->lines[i]);
		buf_free(&chunk->lines[i].hold);
		free(chunk->lines[i].why);
	}
	l->bytes_pending -= chunk->text.len;
	buf_free(&chunk->text);
	free(chunk);
}

static void
chunk_submit(struct loader *l)
{
	if (l->filling == NULL)
		return;
	l->bytes_pending += l->filling->text.len;
	pool_submit(l->pool, &l->filling->job);
	l->filling = NULL;
	while (pool_pending(l->pool) > l->max_pending ||
	    l->bytes_pending > MAX_BYTES_PENDING)
		chunk_collect(l);
}

static void
line_add(struct loader *l, struct str text)
{
	bool too_long = l->overlong || text.len > LIMIT_SNAPSHOT_LINE_BYTES;
	struct chunk *chunk;

	l->line_number++;
	l->overlong = false;
	if (too_long)
		text.len = 0;
	else if (str_trim(text_skip_bom(text)).len == 0)
		return;
	if (l->filling == NULL) {
		l->filling = xcalloc(1, sizeof(*l->filling));
		l->filling->job.run = chunk_run;
		buf_reserve(&l->filling->text, CHUNK_BYTES);
	}
	chunk = l->filling;
	chunk->lines[chunk->count++] = (struct line){
		.number = l->line_number, .len = text.len, .too_long = too_long
	};
	buf_add(&chunk->text, text);
	if (chunk->count == CHUNK_LINES || chunk->text.len >= CHUNK_BYTES)
		chunk_submit(l);
}

/* Removes the whole lines from text, whose first seen bytes hold no newline. */
static void
lines_add(struct loader *l, struct buf *text, size_t seen)
{
	struct str rest = buf_str(text);
	size_t len = seen + str_find_byte(str_skip(rest, seen), '\n');

	for (; len < rest.len; len = str_find_byte(rest, '\n')) {
		line_add(l, str_head(rest, len));
		rest = str_skip(rest, len + 1);
	}
	if (rest.len > LIMIT_SNAPSHOT_LINE_BYTES) {
		l->overlong = true;
		rest.len = 0;
	}
	if (rest.len < text->len)
		buf_drop(text, text->len - rest.len);
}

static void
progress_report(const struct loader *l, gzFile file)
{
	z_off_t offset = gzoffset(file); /* a pipe has none */

	report_progress(
	    l->papers, offset > 0 ? (uint64_t)offset : 0, l->snapshot->size);
}

/* Appends more of the file.  A signal ends the wait, and is no failure. */
static enum status
text_read(gzFile file, struct buf *text, bool *end, struct error *err)
{
	int n = gzread(file, buf_reserve(text, READ_BYTES), READ_BYTES);
	int cause = errno, code;

	*end = n == 0;
	if (n > 0)
		text->len += (size_t)n;
	/*
	 * Check after every read: zlib 1.3.2 reports a truncated file along
	 * with the last of its text, and forgets that at the next read.
	 */
	gzerror(file, &code);
	if (code == Z_OK)
		return STATUS_OK;
	if (code == Z_ERRNO && cause == EINTR) {
		gzclearerr(file);
		return STATUS_OK;
	}
	if (code == Z_ERRNO || code == Z_MEM_ERROR)
		return error_set(
		    err, STATUS_INVALID, "cannot read it: %s", strerror(cause));
	return error_set(err, STATUS_INVALID,
	    "its gzip data is %s; download it again",
	    code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool
is_binary(struct str head)
{
	return str_find_byte(head, '\0') < head.len &&
	    !str_starts(str_trim(text_skip_bom(head)), STR("{\""));
}

static int
hash_compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

/*
 * Looks for an entry that would gain the snapshot's date without being in it.
 */
static bool
omission_find(const struct paper *paper, void *arg)
{
	struct loader *l = arg;
	uint64_t hash;

	if (paper->asked > 0 || paper->updated >= l->latest)
		return true;
	hash = id_hash(paper->id);
	l->incomplete = bsearch(&hash, l->ids.ptr, l->ids.len / sizeof(hash),
			    sizeof(hash), hash_compare) == NULL;
	return !l->incomplete;
}

/*
 * Records the snapshot's date: the latest in it, or else the present.  People
 * also load parts of snapshots, which say nothing of the other papers in the
 * index.  Then only the earlier of the old and the new date holds for all.
 */
static enum status
date_record(struct loader *l, bool whole, struct error *err)
{
	bool dated = l->latest >= DAY;
	char date[TIMESTAMP_SIZE];
	struct coverage coverage;
	enum status status = STATUS_OK;

	if (!dated)
		l->latest = l->now;
	if (l->reloading) {
		qsort(l->ids.ptr, l->ids.len / sizeof(uint64_t),
		    sizeof(uint64_t), hash_compare);
		status = index_scan(l->index, omission_find, l, err);
	}
	coverage_read(l->index, &coverage);
	if (!l->incomplete || l->latest < coverage.snapshot)
		coverage.snapshot = l->latest;
	coverage.mirror = 0;
	if (status == STATUS_OK)
		status = coverage_save(&coverage, l->load, err);
	coverage_free(&coverage);
	if (status != STATUS_OK || !whole || !dated)
		return status;
	return index_load_checkpoint(l->load, SNAPSHOT_BOOKMARK,
	    str_make(timestamp_format(l->latest, date), DATE_LENGTH), err);
}

static enum status
file_load(struct loader *l, gzFile file, struct error *err)
{
	struct buf text = { 0 };
	enum status status;
	bool end = false;

	do {
		size_t seen = text.len;

		status = text_read(file, &text, &end, err);
		if (l->line_number == 0 && seen == 0 &&
		    is_binary(buf_str(&text)))
			status = error_set(err, STATUS_INVALID,
			    "it holds binary data; an arXiv snapshot is JSON Lines in UTF-8, plain or gzip; unpack anything else on the way, as in 'unzip -p FILE | pith index -'");
		else
			lines_add(l, &text, seen);
		progress_report(l, file);
	} while (status == STATUS_OK && l->failure.status == STATUS_OK &&
	    !end && !stop_requested());

	/*
	 * A last line needs no newline, but after a failure it may be cut
	 * short.
	 */
	if (status == STATUS_OK && end)
		line_add(l, buf_str(&text));
	buf_free(&text);
	chunk_submit(l);
	while (pool_pending(l->pool) > 0)
		chunk_collect(l);
	progress_report(l, file);

	if (l->failure.status != STATUS_OK) {
		*err = l->failure;
		return err->status;
	}
	end &= status == STATUS_OK;
	if (l->papers > 0 && date_record(l, end, err) != STATUS_OK)
		return err->status;
	if (l->papers == 0 && end)
		return not_a_snapshot(err,
		    l->snapshot->skipped > 0 ? "it holds no paper"
					     : "it is empty");
	return status;
}

enum status
snapshot_load(struct snapshot *snapshot, struct index *index,
    struct index_load *load, struct error *err)
{
	gzFile file = gzdopen(fcntl(snapshot->fd, F_DUPFD_CLOEXEC, 0), "r");
	unsigned cores = pool_cores();
	struct loader l = {
		.load = load,
		.snapshot = snapshot,
		.index = index,
		.now = timestamp_now(),
		.reloading = index_is_loaded(index),
		/* Enough to keep the workers busy while the load sorts its
		   papers. */
		.max_pending = 16 * (size_t)cores,
	};
	enum status status;

	if (file == NULL)
		return error_set(
		    err, STATUS_INVALID, "cannot read it: %s", strerror(errno));
	gzbuffer(file, READ_BYTES / 2);
	l.pool = pool_new(cores, POOL_AS_SUBMITTED);
	status = file_load(&l, file, err);
	gzclose(file);
	pool_free(l.pool);
	buf_free(&l.ids);
	return status;
}
