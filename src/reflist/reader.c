#include <stdlib.h>

#include "reflist/reader.h"
#include "reflist/sniff.h"

struct reader {
	enum reader_mode mode;
	char *column;
	const struct format *format; /* NULL until it is recognised */
	bool has_entries;
	struct error failure; /* its status is STATUS_OK until there is one */
	struct reading reading;
};

struct reader *
reader_new(enum reader_mode mode, const char *column)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->mode = mode;
	reader->column = column != NULL ? xstrdup(column) : NULL;
	reader->format = mode == READER_LINES ? &format_list : NULL;
	source_init(&reader->reading.source);
	return reader;
}

void
reader_free(struct reader *reader)
{
	if (reader == NULL)
		return;
	if (reader->reading.state != NULL)
		reader->format->release(reader->reading.state);
	free(reader->reading.state);
	layout_free(&reader->reading.layout);
	draft_free(&reader->reading.draft);
	source_free(&reader->reading.source);
	free(reader->column);
	free(reader);
}

void
reader_feed(struct reader *reader, struct str bytes)
{
	if (reader->failure.status == STATUS_OK)
		source_feed(&reader->reading.source, bytes, false);
}

void
reader_finish(struct reader *reader)
{
	source_feed(&reader->reading.source, STR(""), true);
}

static void
format_choose(struct reader *reader)
{
	sniff(&reader->reading, reader->mode, str_from(reader->column),
	    &reader->format, &reader->failure);
	if (reader->format != NULL && reader->format->state_size > 0)
		reader->reading.state = xcalloc(1, reader->format->state_size);
}

enum reader_result
reader_next(struct reader *reader, struct reference *entry)
{
	bool finished = reader->reading.source.finished;

	if (reader->format == NULL && reader->failure.status == STATUS_OK)
		format_choose(reader);
	if (reader->format != NULL &&
	    reader->format->next(&reader->reading, entry) == READER_ENTRY) {
		reader->has_entries = true;
		return READER_ENTRY;
	}
	if (finished && reader->mode == READER_BIBLIOGRAPHY &&
	    !reader->has_entries && reader->failure.status == STATUS_OK)
		error_set(&reader->failure, STATUS_INVALID,
		    "found no entries; expected BibTeX (@article{...}), RIS "
		    "(TY  - ...) or CSL-JSON ([{...}])");
	if (reader->failure.status == STATUS_OK)
		return finished ? READER_END : READER_HUNGRY;
	entry->error = reader->failure;
	return READER_FAILED;
}
