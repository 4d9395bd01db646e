/* Reads signed documents out of files, folders and pipes. */
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/documents.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "record/splitter.h"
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

static int
splitter_fill(
    struct documents *d, int fd, bool may_block, struct splitter *splitter)
{
	size_t got;
	int rc;

	if (may_block && !file_is_ready(fd, d->idle != NULL ? 0 : 200)) {
		if (d->idle != NULL)
			d->idle(fd, d->arg);
		return 0;
	}
	rc = file_read_some(
	    fd, &splitter->input, CHUNK + splitter->input.len / 2, &got);
	splitter->ended = got == 0;
	return rc;
}

static bool
looks_like_ours(struct str text)
{
	return str_starts(str_trim(text_skip_bom(text)), STR("{")) &&
	    document_is_pith(text);
}

/* In a folder, a file counts as ours from its first document that looks so. */
static void
stream_read(struct documents *d, const char *path, int fd, bool in_folder)
{
	struct document document = { .path = path };
	struct splitter splitter = { 0 };
	bool ours = !in_folder;
	int rc = 0;

	while (rc == 0 && splitter.mode != SPLIT_DONE && !interrupted()) {
		if (!splitter_next(&splitter, &document.text, &document.line))
			rc = splitter.mode != SPLIT_DONE
			    ? splitter_fill(d, fd, !in_folder, &splitter)
			    : 0;
		else if (ours || (ours = looks_like_ours(document.text)))
			d->visit(&document, d->arg);
		else if (document.line != 1 || splitter.skipping)
			break;
	}
	if (rc != 0)
		fail(d, path, rc);
	else if (!ours && !interrupted())
		skip(path);
	buf_free(&splitter.input);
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
	uint64_t identity[] = { st->st_dev, st->st_ino };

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
