/* Opens and reads the files that a command names, without ever waiting. */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/inputs.h"
#include "match/judge.h"
#include "search/search.h"

#define CHUNK (64 * KIB)

int
input_open(const char *path, struct error *err)
{
	int fd = strcmp(path, "-") == 0 ? STDIN_FILENO
					: open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		error_set(err, STATUS_INVALID, "cannot read this file: %s",
		    strerror(errno));
	return fd;
}

void
input_close(int fd)
{
	if (fd > STDIN_FILENO)
		close(fd);
}

const char *
input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "(standard input)" : path;
}

uint64_t
input_size(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? (uint64_t)st.st_size
							  : 0;
}

bool
input_is_list(const char *path, const char *encoding)
{
	struct reader_options options = {
		.mode = READER_ANY, .encoding = encoding, .whole = true
	};
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct buf chunk = { 0 };
	struct reference entry;
	struct reader *reader;
	size_t got;
	bool list;

	if (fd < 0)
		return errno == ENOENT || errno == ENOTDIR;
	reader = reader_new(&options);
	while (reader_next(reader, &entry) == READER_HUNGRY) {
		chunk.len = 0;
		if (file_read_some(fd, &chunk, CHUNK, &got) == 0 && got > 0)
			reader_feed(reader, buf_str(&chunk));
		else
			reader_finish(reader);
	}
	list = reader_is_list(reader);
	reader_free(reader);
	buf_free(&chunk);
	close(fd);
	return list;
}

/* Returns whether arg is a file to read.  If not, it is the entry. */
static bool
arg_is_file(struct inputs *inputs, const char *arg, struct reference *entry)
{
	struct str text = str_from(arg);

	if (inputs->kind == INPUTS_BIBLIOGRAPHIES || str_is(text, "-"))
		return true;
	if (inputs->kind == INPUTS_ITEMS &&
	    (str_starts(text, STR("/")) || str_starts(text, STR("./")) ||
		str_starts(text, STR("../"))))
		return true;
	reference_init(
	    entry, inputs->titles ? REFERENCE_TITLE : REFERENCE_ALIAS, text);
	if (inputs->titles) {
		entry->title = text;
		if (alias_is_blank(text)) {
			entry->kind = REFERENCE_BROKEN;
			error_set(&entry->error, STATUS_INVALID,
			    "the title is empty");
		}
		return false;
	}
	if (alias_parse(text, &entry->alias, &entry->error) == STATUS_OK)
		return false;
	entry->kind = REFERENCE_BROKEN;
	if (inputs->kind == INPUTS_ALIASES) {
		if (access(arg, F_OK) == 0)
			error_append(&entry->error,
			    "; to read that file, use 'pith fetch'");
		else
			list_suggest_title(entry);
		return false;
	}
	if (access(arg, F_OK) == 0)
		return true;
	/*
	 * As the only argument, it is more likely a mistyped file name than a
	 * damaged alias.
	 */
	inputs->incomplete |= inputs->count == 1;
	error_prefix(&entry->error, "no such file, and not an alias");
	if (str_find_byte(text, ' ') < text.len ||
	    str_find_byte(text, '.') == text.len)
		list_suggest_title(entry);
	return false;
}

static void
file_close(struct inputs *inputs)
{
	if (inputs->reader == NULL)
		return;
	reader_free(inputs->reader);
	inputs->reader = NULL;
	input_close(inputs->fd);
}

static enum inputs_step
file_fail(struct inputs *inputs, struct reference *entry)
{
	reference_init(entry, REFERENCE_BROKEN, str_from(inputs->file));
	inputs->incomplete = true;
	file_close(inputs);
	return INPUTS_ENTRY;
}

/* A search of running text for the place where a further reference starts. */
struct paper_search {
	struct reference reference;
	size_t after, found;
};

static bool
paper_consider(
    const struct cache_entry *cached, const struct paper *paper, void *arg)
{
	struct paper_search *s = arg;
	struct work work =
	    work_from(cached != NULL ? &cached->record : NULL, paper);
	struct judgement j = judge(&s->reference, &work);
	size_t at;

	if (j.likeness != LIKENESS_SAME || j.people < PEOPLE_MOST ||
	    j.passage.len == 0)
		return true;
	at = (size_t)(j.passage.ptr - s->reference.text.ptr);
	if (at > s->after && at < s->found)
		s->found = at;
	return true;
}

/* If the search fails, it will again for the entry, and be reported then. */
static size_t
paper_find(struct str text, size_t after, void *search)
{
	struct paper_search s = { .after = after, .found = SIZE_MAX };
	struct error ignored;

	reference_init(&s.reference, REFERENCE_NO_IDENTIFIER, text);
	s.reference.text = text;
	search_propose(search, &s.reference, paper_consider, &s, &ignored);
	return s.found;
}

static enum inputs_step
arg_read(struct inputs *inputs, struct reference *entry)
{
	static const enum reader_mode modes[] = {
		[INPUTS_ALIASES] = READER_LINES,
		[INPUTS_ITEMS] = READER_ANY,
		[INPUTS_BIBLIOGRAPHIES] = READER_REFERENCES,
	};
	const char *arg = inputs->args[inputs->next++];

	inputs->file = arg_is_file(inputs, arg, entry) ? arg : NULL;
	if (inputs->file == NULL)
		return INPUTS_ENTRY;
	if ((inputs->fd = input_open(arg, &entry->error)) < 0)
		return file_fail(inputs, entry);
	inputs->reader = reader_new(&(struct reader_options){
	    .mode = inputs->titles ? READER_LINES : modes[inputs->kind],
	    .column = inputs->column,
	    .encoding = inputs->encoding,
	    .titles = inputs->titles,
	    .paper_find =
		inputs->search != NULL && inputs->kind == INPUTS_BIBLIOGRAPHIES
		? paper_find
		: NULL,
	    .paper_arg = inputs->search,
	    .convert = !inputs->counting,
	    .whole = input_size(inputs->fd) > 0 });
	return INPUTS_READ;
}

static enum inputs_step
file_read_on(struct inputs *inputs, struct reference *entry)
{
	size_t got;
	int rc;

	if (!file_is_ready(inputs->fd, 0))
		return INPUTS_STARVED;
	inputs->chunk.len = 0;
	if ((rc = file_read_some(inputs->fd, &inputs->chunk, CHUNK, &got)) !=
	    0) {
		error_set(&entry->error, STATUS_INVALID,
		    "cannot read this file: %s%s", strerror(rc),
		    rc == EISDIR
			? "; for a folder of documents, use 'pith import'"
			: "");
		return file_fail(inputs, entry);
	}
	if (got > 0)
		reader_feed(inputs->reader, buf_str(&inputs->chunk));
	else
		reader_finish(inputs->reader);
	return INPUTS_READ;
}

enum inputs_step
inputs_next(struct inputs *inputs, struct reference *entry)
{
	if (inputs->reader == NULL)
		return inputs->next < inputs->count ? arg_read(inputs, entry)
						    : INPUTS_END;
	switch (reader_next(inputs->reader, entry)) {
	case READER_ENTRY:
		return INPUTS_ENTRY;
	case READER_HUNGRY:
		return file_read_on(inputs, entry);
	case READER_FAILED:
		return file_fail(inputs, entry);
	case READER_END:
		break;
	}
	file_close(inputs);
	return INPUTS_READ;
}

void
inputs_close(struct inputs *inputs)
{
	file_close(inputs);
	buf_free(&inputs->chunk);
}

static bool
can_read_twice(const struct inputs *inputs)
{
	struct stat st;

	for (size_t i = 0; i < inputs->count; i++)
		if (strcmp(inputs->args[i], "-") == 0 ||
		    (stat(inputs->args[i], &st) == 0 && !S_ISREG(st.st_mode)))
			return false;
	return true;
}

uint64_t
inputs_count(const struct inputs *inputs)
{
	struct inputs again = { .kind = inputs->kind,
		.args = inputs->args,
		.count = inputs->count,
		.column = inputs->column,
		.encoding = inputs->encoding,
		.titles = inputs->titles,
		.counting = true };
	enum inputs_step step;
	struct reference entry;
	uint64_t count = 0;

	if (!can_read_twice(inputs))
		return 0;
	while ((step = inputs_next(&again, &entry)) != INPUTS_END)
		count += step == INPUTS_ENTRY;
	inputs_close(&again);
	return again.incomplete ? 0 : count;
}
