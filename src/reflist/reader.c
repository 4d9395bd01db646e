/* Recognises a file's format by its content, and runs that format's reader. */

#include <stdlib.h>

#include "base/text.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* The most text that is held back while the format is in doubt. */
#define SAMPLE_BYTES (64 * KIB)

/* Whether line can only be an item of a list, whatever follows it. */
static bool
is_plain_alias(struct str line)
{
	struct alias alias;
	struct error err;
	size_t depth = 0;

	for (size_t i = 0; i < line.len; i++) {
		char c = line.ptr[i];

		depth += c == '[';
		depth -= c == ']' && depth > 0;
		if (c == '\t' || c == '|' || c == ';' ||
		    (c == ',' && depth == 0))
			return false;
	}
	line = str_trim(line);
	if (str_starts(line, STR("[\"")) || text_digits(line) == 0)
		return false; /* JSON, or a heading such as "Articles" */
	return text_is_id_shaped(line) ||
	    alias_parse(line, &alias, &err) == STATUS_OK;
}

/* Drops leading blank lines and comments, and shows the line after them. */
static struct window
first_line(struct feed *feed)
{
	for (;;) {
		struct window line = feed_line(feed, SAMPLE_BYTES);

		if (line.edge != EDGE_END ||
		    (!csv_row_is_comment(line.text) &&
			!alias_is_blank(line.text)))
			return line;
		feed_take_line(feed, line);
	}
}

/* A stray control character is one line's fault; many are not text. */
static bool
is_binary(struct str text)
{
	size_t controls = 0;

	for (size_t i = 0; i < text.len; i++)
		controls += ((uint8_t)text.ptr[i] < ' ' &&
				!ascii_is_space(text.ptr[i])) ||
		    str_starts(str_skip(text, i), STR(REPLACEMENT));
	return controls >= 4 && controls > text.len / 128;
}

static bool
is_markup(struct str text)
{
	static const char *const openings[] = { "<!doctype", "<html", "<head",
		"<body", "<meta", "<table", "<?xml", "<!--" };

	for (size_t i = 0; i < COUNT(openings); i++)
		if (str_starts_ci(text, openings[i]))
			return true;
	return false;
}

static bool
is_json(struct str text)
{
	struct str inside = str_trim(str_skip(text, text.len > 0));

	if (str_starts(text, STR("{")))
		return str_starts(inside, STR("\"")) ||
		    str_starts(inside, STR("}"));
	return str_starts(text, STR("[")) &&
	    (inside.len == 0 || str_find_byte(STR("{\"]"), inside.ptr[0]) < 3);
}

static enum status
sample_check(struct str text, struct error *err)
{
	if (str_starts(text, STR("%PDF-")))
		return error_set(err, STATUS_INVALID,
		    "this is a PDF file; take out its text first, with 'pdftotext FILE.pdf', and give the .txt file");
	if (is_binary(text))
		return error_set(err, STATUS_INVALID,
		    "this is binary data, not plain text; unpack a zip or gzip file, save a spreadsheet as CSV, or name the text's encoding with --encoding");
	if (is_markup(text))
		return error_set(err, STATUS_INVALID,
		    "this is a web page or an XML file; give the paper's link itself, or export the references as CSV, BibTeX, RIS or CSL-JSON");
	if (is_json(text) &&
	    (text_has(text, "\"canonical_record\"") ||
		text_has(text, "\"pith_open_graph_")))
		return error_set(err, STATUS_INVALID,
		    "this is a Pith document, not a list of references; use `pith import` to verify and cache it");
	return STATUS_OK;
}

/* The bibliography format of the sample, or NULL. */
static const struct format *
bibliography_detect(struct str text)
{
	bool quoted = false, only_comments = true;

	if (is_json(text))
		return &format_csl;
	while (text.len > 0) {
		struct str from = str_trim(text);
		struct str line = str_head(from, str_find_byte(from, '\n'));

		text = str_skip(from, line.len);
		if (str_starts(line, STR("%")))
			continue;
		/* A table may hold a whole entry in a quoted cell. */
		if (!quoted && bibtex_opens(from))
			return &format_bibtex;
		if (!quoted && ris_opens(line))
			return &format_ris;
		only_comments = false;
		for (size_t i = 0; i < line.len; i++)
			quoted ^= line.ptr[i] == '"';
	}
	return only_comments ? &format_bibtex : NULL;
}

static enum status
table_detect(struct reading *r, struct window sample, struct str column,
    const struct format **format, struct error *err)
{
	struct csv_dialect dialect;

	if (!csv_dialect_find(sample, column, &dialect) && column.ptr == NULL) {
		*format = &format_list;
		return STATUS_OK;
	}
	if (csv_columns_plan(&r->columns, sample, &dialect, column, err) !=
	    STATUS_OK)
		return err->status;
	feed_take(&r->feed, dialect.start);
	*format = &format_table;
	return STATUS_OK;
}

/*
 * Sets *format, unless more text is needed, and leaves the feed where that
 * format should start.  Fails if the file is of no use in this mode.
 */
static enum status
sniff(struct reading *r, enum reader_mode mode, struct str column,
    const struct format **format, struct error *err)
{
	struct window sample;

	if (!r->sampling) {
		struct window line = first_line(&r->feed);

		if (line.edge == EDGE_OPEN)
			return STATUS_OK;
		if (mode == READER_ANY && column.ptr == NULL &&
		    is_plain_alias(line.text)) {
			*format = &format_list;
			return STATUS_OK;
		}
		r->sampling = true;
	}
	sample = feed_window(&r->feed, SAMPLE_BYTES);
	if (sample.edge == EDGE_OPEN)
		return STATUS_OK;
	if (sample_check(str_trim(sample.text), err) != STATUS_OK)
		return err->status;
	*format = bibliography_detect(str_trim(sample.text));
	if (*format == NULL && mode == READER_BIBLIOGRAPHY)
		*format = &format_bibtex;
	return *format != NULL ? STATUS_OK
			       : table_detect(r, sample, column, format, err);
}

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
	feed_init(&reader->reading.feed, NULL);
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
	csv_columns_free(&reader->reading.columns);
	fields_free(&reader->reading.fields);
	feed_free(&reader->reading.feed);
	free(reader->column);
	free(reader);
}

void
reader_feed(struct reader *reader, struct str bytes)
{
	if (reader->failure.status == STATUS_OK)
		feed_add(&reader->reading.feed, bytes, false);
}

void
reader_finish(struct reader *reader)
{
	feed_add(&reader->reading.feed, STR(""), true);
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
	bool finished = reader->reading.feed.finished;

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
		    "found no entries; expected BibTeX (@article{...}), RIS (TY  - ...) or CSL-JSON ([{...}])");
	if (reader->failure.status == STATUS_OK)
		return finished ? READER_END : READER_HUNGRY;
	entry->error = reader->failure;
	return READER_FAILED;
}
