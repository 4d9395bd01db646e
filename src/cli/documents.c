#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/documents.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/output.h"
#include "record/splitter.h"

#define CHUNK (32 * KIB)

/*
 * Names are sorted this many at a time, so a huge folder takes no more memory.
 */
#define NAMES_AT_ONCE 4096

static void folder_read(struct documents *d, const char *path);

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

/*
 * Links to files are followed.  Links to folders are not: they could form a
 * loop.
 */
static void
member_visit(struct documents *d, const char *path)
{
	struct stat st;

	if (file_is_temp(path))
		note("%s: skipped, as it is an export's temporary file", path);
	else if (lstat(path, &st) != 0)
		fail(d, path, errno);
	else if (S_ISDIR(st.st_mode))
		folder_read(d, path);
	else if ((S_ISLNK(st.st_mode) && stat(path, &st) != 0) ||
	    !S_ISREG(st.st_mode))
		skip(path);
	else if (!was_seen(d, &st))
		file_visit(d, path, true);
}

static int
name_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Returns 0 or an errno value. */
static int
names_read(DIR *dir, const char *path, struct list *names)
{
	const char *slash = str_ends_ci(str_from(path), "/") ? "" : "/";

	while (names->count < NAMES_AT_ONCE) {
		const struct dirent *member;

		errno = 0;
		if ((member = readdir(dir)) == NULL)
			return errno;
		if (strcmp(member->d_name, ".") != 0 &&
		    strcmp(member->d_name, "..") != 0)
			list_add(names,
			    xasprintf("%s%s%s", path, slash, member->d_name));
	}
	return 0;
}

static void
folder_read(struct documents *d, const char *path)
{
	DIR *dir = opendir(path);
	struct list names = { 0 };
	int rc;

	if (dir == NULL) {
		fail(d, path, errno);
		return;
	}
	do {
		names.count = 0;
		rc = names_read(dir, path, &names);
		if (names.count > 0)
			qsort(names.items, names.count, sizeof(*names.items),
			    name_compare);
		for (size_t i = 0; i < names.count; i++) {
			if (!interrupted())
				member_visit(d, names.items[i]);
			free(names.items[i]);
		}
	} while (rc == 0 && names.count == NAMES_AT_ONCE && !interrupted());
	if (rc != 0)
		fail(d, path, rc);
	free(names.items);
	closedir(dir);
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
		say("no document was found; expected bundles, states or "
		    "records in JSON");
	return status_exit_code(STATUS_INVALID);
}
