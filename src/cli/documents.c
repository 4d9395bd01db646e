/*
 * Reads signed documents out of files, packs, folders and pipes, and reports on
 * those that were imported.
 */
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/documents.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/row.h"
#include "mirror/packfile.h"
#include "record/verify.h"

#define CHUNK (32 * KIB)

/* Paths are sorted this many at a time, so memory is level in a huge folder. */
#define PATHS_AT_ONCE 4096
#define OPEN_FOLDERS 16

/* The folder being read.  nftw() passes no argument to its callback. */
static struct {
	struct documents *documents;
	const char *top;
	size_t top_len; /* of the name that nftw() was given */
	char **paths;
	size_t count;
} walk;

static void
fail(struct documents *d, const char *path, int code)
{
	struct error err;
	struct document document = { .path = path, .error = &err };

	error_set(&err, STATUS_INVALID, "cannot read it: %s", strerror(code));
	d->visit(&document, d->arg);
}

static void
skip(const char *path)
{
	note("%s: skipped, as it is not a Pith document", path);
}

/* One file or pipe being read. */
struct stream {
	struct documents *documents;
	const char *path;
	int fd;
	bool in_folder;
	struct splitter splitter; /* its input is what has been read */
	bool ours, foreign; /* neither, until a document has shown which */
	int failure;        /* an errno value */
};

static bool
stream_is_open(const struct stream *s)
{
	return s->failure == 0 && !s->foreign && !interrupted();
}

static void
stream_fill(struct stream *s)
{
	struct documents *d = s->documents;
	size_t got;

	if (!s->in_folder && !file_is_ready(s->fd, d->idle != NULL ? 0 : 200)) {
		if (d->idle != NULL)
			d->idle(s->fd, d->arg);
		return;
	}
	s->failure = file_read_some(
	    s->fd, &s->splitter.input, CHUNK + s->splitter.input.len / 2, &got);
	s->splitter.ended = got == 0;
}

static bool
looks_like_ours(struct str text)
{
	return str_starts(str_trim(text_skip_bom(text)), STR("{")) &&
	    document_is_pith(text);
}

/* In a folder, a file is ours if its first or second document looks so. */
static void
stream_visit(struct str text, unsigned long line, void *arg)
{
	struct stream *s = arg;
	struct document document = {
		.path = s->path, .line = line, .text = text
	};

	if (!stream_is_open(s))
		return;
	if (s->ours || (s->ours = looks_like_ours(text)))
		s->documents->visit(&document, s->documents->arg);
	else
		s->foreign = line != 1 || text.len > LIMIT_DOCUMENT_BYTES;
}

static void
plain_read(struct stream *s)
{
	unsigned long line;
	struct str text;

	while (s->splitter.mode != SPLIT_DONE && stream_is_open(s))
		if (splitter_next(&s->splitter, &text, &line))
			stream_visit(text, line, s);
		else if (s->splitter.mode != SPLIT_DONE)
			stream_fill(s);
}

static void
packed_read(struct stream *s)
{
	struct packfile_reader *reader = packfile_reader_new(stream_visit, s);
	struct buf *input = &s->splitter.input;
	enum status status = STATUS_OK;
	struct error err;
	struct document broken = { .path = s->path, .error = &err };

	while (status == STATUS_OK && !s->splitter.ended && stream_is_open(s)) {
		status = packfile_reader_add(reader, buf_str(input), &err);
		input->len = 0;
		if (status == STATUS_OK)
			stream_fill(s);
	}
	if (status == STATUS_OK && stream_is_open(s))
		status = packfile_reader_end(reader, &err);
	s->ours |= packfile_reader_is_pack(reader);
	if (status != STATUS_OK && s->ours)
		s->documents->visit(&broken, s->documents->arg);
	s->documents->packs += packfile_reader_is_pack(reader);
	packfile_reader_free(reader);
}

static void
stream_read(struct documents *d, const char *path, int fd, bool in_folder)
{
	struct stream s = { .documents = d,
		.path = path,
		.fd = fd,
		.in_folder = in_folder,
		.ours = !in_folder };

	while (s.splitter.input.len < PACKFILE_MAGIC_SIZE &&
	    !s.splitter.ended && stream_is_open(&s))
		stream_fill(&s);
	if (packfile_detect(buf_str(&s.splitter.input)))
		packed_read(&s);
	else
		plain_read(&s);
	if (s.failure != 0)
		fail(d, path, s.failure);
	else if (!s.ours && !interrupted())
		skip(path);
	buf_free(&s.splitter.input);
}

static void
file_visit(struct documents *d, const char *path, bool in_folder)
{
	struct error err;
	struct document unread = { .path = path, .error = &err };
	int fd = input_open(path, &err);

	if (fd < 0)
		d->visit(&unread, d->arg);
	else
		stream_read(d, path, fd, in_folder);
	input_close(fd);
}

static bool
was_seen(struct documents *d, const struct stat *st)
{
	uint64_t identity[] = { (uint64_t)st->st_dev, (uint64_t)st->st_ino };

	return st->st_nlink > 1 &&
	    strmap_add(&d->seen, str_make(identity, sizeof(identity)), "") !=
	    NULL;
}

static int
path_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void
walk_flush(void)
{
	qsort(walk.paths, walk.count, sizeof(*walk.paths), path_compare);
	for (size_t i = 0; i < walk.count; i++) {
		if (!interrupted())
			file_visit(walk.documents, walk.paths[i], true);
		free(walk.paths[i]);
	}
	walk.count = 0;
}

/* Links to files are followed.  Links to folders could form a loop. */
static int
walk_visit(const char *name, const struct stat *st, int type, struct FTW *ftw)
{
	const char *below = name + walk.top_len;
	struct stat target;
	char *path;

	if (type == FTW_D)
		return interrupted();
	if (ftw->level > 0 && str_ends_ci(str_from(walk.top), "/"))
		below++;
	path = xasprintf("%s%s", walk.top, below);
	if (type == FTW_SL && stat(path, &target) == 0)
		st = &target;
	if (file_is_temp(path))
		note("%s: skipped, as it is an export's temporary file", path);
	else if (type == FTW_DNR || type == FTW_NS)
		fail(walk.documents, path,
		    access(path, R_OK) != 0 ? errno : EACCES);
	else if (!S_ISREG(st->st_mode))
		skip(path);
	else if (!was_seen(walk.documents, st))
		walk.paths[walk.count++] = xstrdup(path);
	free(path);
	if (walk.count == PATHS_AT_ONCE)
		walk_flush();
	return interrupted();
}

static void
folder_read(struct documents *d, const char *path)
{
	/* With the dot, a path that is itself a link is followed. */
	char *top = xasprintf("%s/.", path);

	walk.documents = d;
	walk.top = path;
	walk.top_len = strlen(top);
	walk.paths = xcalloc(PATHS_AT_ONCE, sizeof(*walk.paths));
	if (nftw(top, walk_visit, OPEN_FOLDERS, FTW_PHYS) < 0)
		fail(d, path, errno);
	walk_flush();
	free(walk.paths);
	free(top);
}

void
documents_read(struct documents *d, const char *path)
{
	struct stat st;

	if (strcmp(path, "-") != 0 && stat(path, &st) == 0 &&
	    S_ISDIR(st.st_mode))
		folder_read(d, path);
	else
		file_visit(d, path, false);
}

void
documents_free(struct documents *d)
{
	strmap_free(&d->seen);
}

void
document_add_place(const char *path, unsigned long line, struct buf *to)
{
	buf_add_cstr(to, path);
	if (line > 0)
		buf_printf(to, ":%lu", line);
}

int
documents_none_found(void)
{
	if (!interrupted())
		say("no document was found; expected bundles, states or records in JSON");
	return status_exit_code(STATUS_INVALID);
}

static void
item_print(const struct import_item *item)
{
	static const char *const outcomes[] = {
		[PUT_ADDED] = "added",
		[PUT_REPLACED] = "updated",
		[PUT_SAME] = "unchanged",
		[PUT_BEHIND] = "superseded",
	};
	const struct import_job *job = &item->job;
	struct row row = { .input = str_from(item->name),
		.line = item->line,
		.status = job->error.status };
	struct json_writer *json;

	if (row.status == STATUS_OK) {
		row.record = import_job_record(job);
		row.match = MATCH_RECORD;
		row.checked_at = job->put.freshness.checked_at;
		row.origin = row.input;
	} else {
		row.error = job->error.text;
	}
	json = row_open(&row);
	if (row.status == STATUS_OK)
		json_put_cstr(json, "stored", outcomes[job->put.outcome]);
	row_close();
}

void
import_totals_add(struct import_totals *totals, const struct import_item *item)
{
	const struct import_job *job = &item->job;
	bool ok = job->error.status == STATUS_OK;
	struct buf place = { 0 };

	totals->count++;
	++*(ok ? &totals->outcomes[job->put.outcome] : &totals->failed);
	totals->worst = status_worse(totals->worst, job->error.status);
	if (ok ? import_job_record(job)->title_unhashed
	       : totals->failures_said == 0 ||
		    totals->failed <= totals->failures_said) {
		document_add_place(item->name, item->line, &place);
		say("%s: %s", buf_cstr(&place),
		    ok ? "warning: " TITLE_UNHASHED : job->error.text);
		buf_free(&place);
	} else if (!ok && totals->failed == totals->failures_said + 1) {
		say("more documents failed; -v names them all");
	}
	if (totals->json)
		item_print(item);
}

void
import_totals_note(const struct import_totals *totals)
{
	note("%" PRIu64 " document%s: %" PRIu64 " added, %" PRIu64
	     " updated, %" PRIu64 " already cached, %" PRIu64 " failed",
	    totals->count, plural(totals->count), totals->outcomes[PUT_ADDED],
	    totals->outcomes[PUT_REPLACED],
	    totals->outcomes[PUT_SAME] + totals->outcomes[PUT_BEHIND],
	    totals->failed);
}
