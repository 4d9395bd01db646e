/*
 * Turns a document into text: gzip with zlib, and the rest with other programs.
 * A program reads a private copy as its standard input, so it never sees the
 * file's name, and it is killed if it runs too long or writes too much.
 */

#define ZLIB_CONST

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/file.h"
#include "reflist/private.h"

#define GZIP "\x1f\x8b"
#define ZIP "PK\3\4"
#define OLD_OFFICE "\xd0\xcf\x11\xe0"

#define CHUNK (64 * KIB)
#define POLL_MS 100

/* Markdown keeps a document's headings and the targets of its links.
 */
#define PANDOC(format)                                                      \
	{                                                                   \
		"pandoc", "--sandbox", "--wrap=none", "--to=gfm", "--from", \
		    format                                                  \
	}

static const struct converter {
	const char *what;
	const char *magic, *inside; /* how the file starts, and what it holds */
	const char *package;
	enum conversion conversion;
	const char *argv[8];
} converters[] = {
	/* With -raw, one column of a page comes after the other. */
	{ "a PDF", "%PDF-", "", "poppler-utils", CONVERSION_DOCUMENT,
	    { "pdftotext", "-raw", "-enc", "UTF-8", "-", "-" } },
	{ "a Word document", ZIP, "word/document", "pandoc",
	    CONVERSION_DOCUMENT, PANDOC("docx") },
	{ "an OpenDocument text", ZIP, "opendocument.text", "pandoc",
	    CONVERSION_DOCUMENT, PANDOC("odt") },
	{ "a notebook", "{", "\"cell_type\":", "pandoc", CONVERSION_DOCUMENT,
	    PANDOC("ipynb") },
	{ "an Excel workbook", ZIP, "xl/workbook", "xlsx2csv",
	    CONVERSION_SHEETS,
	    { "xlsx2csv", "--all", "--sheetdelimiter=\\f", "/dev/stdin" } },
};

#ifndef __GLIBC__
extern char **environ;
#endif

static const struct converter *
converter_find(struct str bytes)
{
	for (size_t i = 0; i < COUNT(converters); i++)
		if (str_starts(bytes, str_from(converters[i].magic)) &&
		    str_find(bytes, str_from(converters[i].inside)) < bytes.len)
			return &converters[i];
	return NULL;
}

bool
convert_is_needed(struct str head)
{
	return str_starts(head, STR(GZIP)) || str_starts(head, STR(ZIP)) ||
	    str_starts(head, STR(OLD_OFFICE)) || converter_find(head) != NULL;
}

static enum status
excess_report(struct error *err)
{
	return error_set(err, STATUS_INVALID,
	    "its text is larger than the limit of %zu MiB; split the file",
	    LIMIT_INPUT_BYTES / MIB);
}

static enum status
gzip_unpack(struct str bytes, struct buf *out, struct error *err)
{
	z_stream z = { .next_in = (const Bytef *)bytes.ptr,
		.avail_in = (uInt)bytes.len };
	int rc = inflateInit2(&z, 16 + MAX_WBITS);

	while (rc == Z_OK && out->len <= LIMIT_INPUT_BYTES) {
		z.next_out = (Bytef *)buf_reserve(out, CHUNK);
		z.avail_out = CHUNK;
		rc = inflate(&z, Z_NO_FLUSH);
		out->len += CHUNK - z.avail_out;

		/* Files that were joined end to end are one file. */
		if (rc == Z_STREAM_END && z.avail_in > 0 && z.next_in[0] != 0)
			rc = inflateReset(&z);
	}
	inflateEnd(&z);
	if (out->len > LIMIT_INPUT_BYTES)
		return excess_report(err);
	if (rc != Z_STREAM_END)
		return error_set(err, STATUS_INVALID,
		    "this gzip file is %s; get it again",
		    rc == Z_BUF_ERROR ? "cut short" : "damaged");
	return STATUS_OK;
}

/* Returns 0 or an errno value.  fds are its input, output and errors. */
static int
program_start(const struct converter *c, const int fds[3], pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	int rc = posix_spawn_file_actions_init(&actions);

	if (rc != 0)
		return rc;
	for (int i = 0; i < 3 && rc == 0; i++)
		rc = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
	if (rc == 0)
		rc = posix_spawnp(pid, c->argv[0], &actions, NULL,
		    (char *const *)c->argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return rc;
}

/* Takes a program's output until it ends, and leaves no process behind. */
static enum status
program_await(const struct converter *c, pid_t pid, int fd, struct buf *out,
    bool *failed, struct error *err)
{
	time_t deadline = time(NULL) + LIMIT_CONVERT_SECONDS;
	enum status status = STATUS_OK;
	size_t got = 1;
	int how = 0;

	while (status == STATUS_OK &&
	    (got > 0 || waitpid(pid, &how, WNOHANG) == 0)) {
		if (got == 0)
			nanosleep(
			    &(struct timespec){ .tv_nsec = 1000000 }, NULL);
		else if (file_is_ready(fd, POLL_MS) &&
		    file_read_some(fd, out, CHUNK, &got) != 0)
			got = 0;
		if (out->len > LIMIT_INPUT_BYTES)
			status = excess_report(err);
		else if (stop_requested())
			status = error_set(err, STATUS_INVALID, "interrupted");
		else if (time(NULL) > deadline)
			status = error_set(err, STATUS_INVALID,
			    "%s took longer than the limit of %d seconds; run it yourself, and give its output",
			    c->argv[0], LIMIT_CONVERT_SECONDS);
	}
	if (status != STATUS_OK) {
		kill(pid, SIGKILL);
		while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
			;
	}
	*failed = how != 0;
	return status;
}

/* The last thing that a program says is most often the cause of its failure. */
static enum status
failure_report(const struct converter *c, FILE *messages, struct error *err)
{
	char line[256], last[sizeof(line)] = "";

	rewind(messages);
	while (fgets(line, sizeof(line), messages) != NULL)
		if (str_trim(str_from(line)).len > 0)
			memcpy(last, line, sizeof(last));
	if (text_has(str_from(last), "password"))
		return error_set(err, STATUS_INVALID,
		    "this is %s that is encrypted; save a copy without the password",
		    c->what);
	return error_set(err, STATUS_INVALID,
	    "this is %s that %s cannot read, so it may be damaged or cut short (\"%.*s\")",
	    c->what, c->argv[0], STR_ARG(str_trim(str_from(last))));
}

static enum status
program_run(const struct converter *c, FILE *input, FILE *messages,
    struct buf *out, struct error *err)
{
	enum status status;
	bool failed = false;
	int ends[2], rc;
	pid_t pid;

	if (pipe(ends) != 0)
		return error_set(err, STATUS_INVALID, "cannot run %s: %s",
		    c->argv[0], strerror(errno));
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	rc = program_start(
	    c, (int[]){ fileno(input), ends[1], fileno(messages) }, &pid);
	close(ends[1]);
	if (rc != 0)
		status = error_set(err, STATUS_INVALID,
		    "this is %s, and %s, which reads it, cannot be run: %s; install the package %s",
		    c->what, c->argv[0], strerror(rc), c->package);
	else
		status = program_await(c, pid, ends[0], out, &failed, err);
	close(ends[0]);
	return status == STATUS_OK && failed ? failure_report(c, messages, err)
					     : status;
}

/*
 * Removes the stars of Markdown's italics, and the backslash that pandoc puts
 * before a document's own punctuation.
 */
static void
markdown_simplify(struct buf *text)
{
	size_t len = 0;

	for (size_t i = 0; i < text->len; i++) {
		if (text->ptr[i] == '*')
			continue;
		i += text->ptr[i] == '\\' && i + 1 < text->len &&
		    scan_is_in(text->ptr[i + 1], "[]()._-#&$<>~*");
		text->ptr[len++] = text->ptr[i];
	}
	text->len = len;
}

static enum status
document_read(const struct converter *c, struct str bytes, struct buf *out,
    struct error *err)
{
	FILE *input = tmpfile(), *messages = input != NULL ? tmpfile() : NULL;
	int rc =
	    messages == NULL ? errno : file_write_all(fileno(input), bytes);
	enum status status;

	if (rc != 0 || lseek(fileno(input), 0, SEEK_SET) != 0)
		status = error_set(err, STATUS_INVALID,
		    "cannot make a temporary copy for %s: %s", c->argv[0],
		    strerror(rc != 0 ? rc : errno));
	else
		status = program_run(c, input, messages, out, err);
	if (input != NULL)
		fclose(input);
	if (messages != NULL)
		fclose(messages);
	if (status == STATUS_OK && text_words(buf_str(out)) == 0)
		return error_set(err, STATUS_INVALID,
		    "this is %s with no text in it; if it is a scan, run it through a program such as ocrmypdf first",
		    c->what);
	if (strcmp(c->argv[0], "pandoc") == 0)
		markdown_simplify(out);
	return status;
}

enum status
convert(struct buf *bytes, enum conversion *done, struct error *err)
{
	const struct converter *c = converter_find(buf_str(bytes));
	struct buf text = { 0 };
	enum status status;

	if (*done == CONVERSION_NONE && str_starts(buf_str(bytes), STR(GZIP))) {
		*done = CONVERSION_GZIP;
		status = gzip_unpack(buf_str(bytes), &text, err);
	} else if (c != NULL) {
		*done = c->conversion;
		status = document_read(c, buf_str(bytes), &text, err);
	} else {
		status = error_set(err, STATUS_INVALID, "%s",
		    str_starts(buf_str(bytes), STR(OLD_OFFICE))
			? "this is an Office file that is encrypted, or of the old kind; save it as .docx or .xlsx, with no password"
			: "this is an archive, or a document that is damaged; unpack it, or save it as PDF, .docx, .odt, .xlsx or CSV");
	}
	buf_free(bytes);
	*bytes = text;
	if (status == STATUS_OK && *done == CONVERSION_GZIP &&
	    convert_is_needed(buf_str(bytes)))
		return convert(bytes, done, err);
	return status;
}
