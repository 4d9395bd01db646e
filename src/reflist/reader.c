/*
 * Recognises a file's format by its content, and runs that format's reader.
 *
 * The choice is made on a sample: CSL-JSON, BibTeX and RIS announce themselves,
 * a table has regular rows, a list is mostly aliases, and all else is running
 * text.  The last two differ in what becomes of a line that is no alias: in a
 * list it is an error, and in text it is just text.
 */

#include <stdlib.h>

#include "alias/scan.h"
#include "base/text.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* The most text that is kept back while the format is in doubt. */
#define SAMPLE_BYTES (64 * KIB)

/* How many lines of prose one bare id outweighs.  Prose would drop the id. */
#define BARE_WEIGHT 4

struct reader {
	struct reflist reading;
	bool sampling;     /* the first line did not settle the format */
	bool starts_plain; /* that line is an alias and nothing more */
	bool has_entries;
	struct error failure; /* its status is STATUS_OK until there is one */
};

/* Whether line is an alias, and no table row, list item or PDF stamp. */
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
		if (scan_is_in(c, "\t|;") || (c == ',' && depth == 0))
			return false;
	}
	line = str_trim(line);
	if (str_starts(line, STR("[\"")) || text_digits(line) == 0 ||
	    text_words(line) > 3 || marker_read(line).mark != MARK_NONE)
		return false;
	return text_is_id_shaped(line) ||
	    alias_parse(line, &alias, &err) == STATUS_OK;
}

/* Drops leading blank lines and mere comments, and shows the next line. */
static struct window
first_line(struct text_feed *feed)
{
	for (;;) {
		struct window line = feed_line(feed, SAMPLE_BYTES);
		struct str text = line.text;

		/* A heading with a link, or a row such as "#SAT,2502.04063". */
		if (line.edge != EDGE_END ||
		    (feed->line == 1 && str_starts(text, STR(LIST_MARK))) ||
		    (csv_row_is_comment(text) ? text_has(text, "](") ||
				(text.len > 1 && ascii_is_alnum(text.ptr[1]) &&
				    text_digits(text) >= 7)
					      : !alias_is_blank(text)))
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
				!ascii_is_space(text.ptr[i]) &&
				glyph_spelling(text.ptr[i]) == NULL) ||
		    str_starts(str_skip(text, i), STR(REPLACEMENT));
	return controls >= 4 && controls > text.len / 128;
}

static bool
is_json(struct str text)
{
	struct str inside = str_trim(str_skip(text, text.len > 0));

	if (str_starts(text, STR("{")))
		return str_starts(inside, STR("\"")) ||
		    str_starts(inside, STR("}"));
	if (!str_starts(text, STR("[")))
		return false;
	if (inside.len == 0 || scan_is_in(inside.ptr[0], "{\"]"))
		return true;

	/* An array of numbers, and not "[2502.04063] A title". */
	return text_is_id_shaped(scan_while(&inside, "0123456789.")) &&
	    (str_starts(inside, STR(",")) || str_is(str_trim(inside), "]"));
}

static enum status
sample_check(struct str text, struct error *err)
{
	if (str_starts(text, STR("%PDF-")))
		return error_set(err, STATUS_INVALID,
		    "this is a PDF file; take out its text first, with 'pdftotext -raw FILE.pdf', and give the .txt file");
	if (is_binary(text))
		return error_set(err, STATUS_INVALID,
		    "this is binary data, not plain text; unpack a zip or gzip file, save a spreadsheet as CSV, or name the text's encoding with --encoding");
	if (str_starts(text, STR("\\relax")) &&
	    (text_has(text, "\n\\citation{") ||
		text_has(text, "\n\\@writefile")))
		return error_set(err, STATUS_INVALID,
		    "this is LaTeX's .aux file, which has only the keys; expected the .bib or the .bbl file");
	if (is_json(text) &&
	    (text_has(text, "\"canonical_record\"") ||
		text_has(text, "\"pith_open_graph_")))
		return error_set(err, STATUS_INVALID,
		    "this is a Pith document, not a list of references; use `pith import` to verify and cache it");
	return STATUS_OK;
}

/* The format that the sample announces, or NULL. */
static const struct format *
announced_format(struct str text)
{
	static const char *const markup[] = { "<!doctype", "<html", "<?xml",
		"```", "\\begin{", "\\documentclass", "\\bibitem" };
	bool quoted = false, only_comments = true;

	if (is_json(text))
		return &format_csl;
	while (text.len > 0) {
		struct str from = str_trim(text);
		struct str line = str_head(from, str_find_byte(from, '\n'));

		text = str_skip(from, line.len);
		if (marker_read(from).mark == MARK_TAGGED && !quoted &&
		    !text_has(text, "\nTY  -"))
			return &format_prose;
		if (str_starts(line, STR("%")))
			continue;

		/* A table may have a whole entry in a quoted cell. */
		if (!quoted &&
		    (only_comments ? bibtex_opens(from)
				   : bibtex_opens_clearly(from)))
			return &format_bibtex;
		if (!quoted && ris_is_line(line))
			return &format_ris;
		for (size_t i = 0; i < COUNT(markup) && !quoted; i++)
			if (str_starts_ci(line, markup[i]) &&
			    (i != 3 || str_trim(text).len > 0))
				return &format_prose;
		only_comments = false;
		for (size_t i = 0; i < line.len; i++)
			quoted ^= line.ptr[i] == '"';
	}
	return only_comments ? &format_bibtex : NULL;
}

/* How much a line speaks for a list, or if negative, for running text. */
static int
line_weigh(struct str line, bool *has_id)
{
	struct str rest = line, first = scan_until(&rest, " \t");
	bool marked = marker_read(line).mark != MARK_NONE;
	struct alias alias;
	struct error err;

	if (line.len == 0 || csv_row_is_comment(line))
		return -text_has(line, "](");
	if (text_is_id_shaped(first))
		return BARE_WEIGHT;
	if (alias_parse(line, &alias, &err) == STATUS_OK) {
		if (alias.kind != ALIAS_NUMBER || alias.labelled)
			return marked ? -1 : text_words(line) <= 3;
		return text_digits(line) > 0 || alias.len > 16 ||
			str_find(line, alias_value(&alias)) < line.len
		    ? BARE_WEIGHT
		    : 0;
	}
	if (marked)
		return -1;
	if (rest.len == 0 &&
	    (text_is_link(line) || text_claims_arxiv(line) ||
		str_starts(line, STR("10."))))
		return ascii_is_alnum(line.ptr[0]);
	if (text_has_id(line)) {
		*has_id = true;
		return 0;
	}
	return -(text_words(line) >= 3 ||
	    (rest.len > 0 && str_ends_ci(first, ":")) ||
	    scan_is_in(line.ptr[0], "<\\"));
}

/* Whether what starts a line is in the middle of a sentence. */
static bool
is_wrapped(struct str before, struct str text)
{
	struct str word;

	str_next_word(&text, &word);
	return text_words(before) >= 5 && str_next_word(&text, &word) &&
	    text_digits(word) == 0 && word.ptr[0] >= 'a' && word.ptr[0] <= 'z';
}

static const struct format *
list_or_prose(struct reader *reader, struct str text)
{
	int for_list = reader->starts_plain ? BARE_WEIGHT : 0, for_prose = 0;
	bool has_id = false, has_input = false;
	struct str line = STR("");

	while (text.len > 0) {
		bool wrapped = is_wrapped(line, text);
		int weight =
		    line_weigh(line = str_trim(str_cut(&text, '\n')), &has_id);

		if (wrapped && weight > 0)
			weight = -1;

		has_input |= line.len > 0 && line.ptr[0] != '#';
		*(weight > 0 ? &for_list : &for_prose) += abs(weight);
	}
	reader->reading.no_aliases = for_list == 0 && has_input;
	if (reader->reading.no_aliases &&
	    (has_id || reader->reading.references))
		return &format_prose;
	return for_list >= for_prose ? &format_list : &format_prose;
}

/* Makes a block of what stands above a table, less its comments. */
static void
preamble_pass(struct reflist *r, struct str text)
{
	struct buf kept = { 0 };

	while (text.len > 0) {
		struct str line = str_cut(&text, '\n');

		if (!csv_row_is_comment(line))
			buf_add(&kept, line);
		buf_add_byte(&kept, '\n');
	}
	block_start(&r->block, buf_str(&kept), r->feed.line,
	    (struct setting){ .references = r->references });
	buf_free(&kept);
}

static const struct format *
table_detect(struct reader *reader, struct window sample)
{
	struct reflist *r = &reader->reading;
	struct error *err = &reader->failure;
	struct str column = str_from(r->options.column), above;
	struct csv_dialect dialect;
	enum status status;

	if (!csv_dialect_find(sample, column, &dialect) && column.ptr == NULL)
		return list_or_prose(reader, sample.text);
	status = csv_columns_plan(&r->columns, sample, &dialect, column, err);
	above = str_head(sample.text, dialect.start);

	/* Markdown has links anywhere, and a sentence can pass for a header. */
	if (status == STATUS_OK ? r->columns.markdown && text_has_id(above)
				: column.ptr == NULL &&
		    (r->columns.markdown || text_has(dialect.header, ", ")) &&
		    text_has_id(sample.text)) {
		err->status = STATUS_OK;
		return &format_prose;
	}
	if (status != STATUS_OK)
		return NULL;
	preamble_pass(r, above);
	feed_take(&r->feed, dialect.start);
	return &format_table;
}

/* NULL if more text is needed, or if the file is of no use. */
static const struct format *
format_choose(struct reader *reader)
{
	struct reflist *r = &reader->reading;
	const struct format *format;
	struct window sample;

	if (!reader->sampling) {
		struct window line = first_line(&r->feed);

		if (line.edge == EDGE_OPEN)
			return r->feed.finished ? &format_list : NULL;
		reader->starts_plain =
		    r->options.column == NULL && is_plain_alias(line.text);
		if (str_starts(line.text, STR(LIST_MARK)) ||
		    (reader->starts_plain && !r->options.whole))
			return &format_list;
		reader->sampling = true;
	}
	sample = feed_window(&r->feed, SAMPLE_BYTES);
	if (sample.edge == EDGE_OPEN)
		return NULL;
	if (reader->starts_plain)
		return list_or_prose(reader, sample.text);
	if (sample_check(str_trim(sample.text), &reader->failure) != STATUS_OK)
		return NULL;
	format = announced_format(str_trim(sample.text));
	return format != NULL ? format : table_detect(reader, sample);
}

void
reading_switch(struct reflist *r, const struct format *format)
{
	if (r->format != NULL && r->format->release != NULL)
		r->format->release(r->state);
	free(r->state);
	r->feed.searched = 0;
	r->format = format;
	r->state = format != NULL ? xcalloc(1, format->state_size + 1) : NULL;
	r->has_content |= format == &format_prose;
}

bool
reading_pass(struct reflist *r, struct str text, unsigned long line,
    struct reference *entry)
{
	block_start(&r->block, text, line,
	    (struct setting){ .references = r->references,
		.bare_cells = r->bare_cells,
		.commented = r->commented });
	return block_next(&r->block, entry);
}

struct reader *
reader_new(const struct reader_options *options)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	struct reflist *r = &reader->reading;

	r->options = *options;
	r->has_content = r->references = options->mode == READER_REFERENCES;
	feed_init(&r->feed, options->encoding);
	if (options->mode == READER_LINES)
		reading_switch(r, &format_list);
	return reader;
}

void
reader_free(struct reader *reader)
{
	if (reader == NULL)
		return;
	reading_switch(&reader->reading, NULL);
	bibtex_free(reader->reading.bibtex);
	block_free(&reader->reading.block);
	csv_columns_free(&reader->reading.columns);
	fields_free(&reader->reading.fields);
	feed_free(&reader->reading.feed);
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

enum reader_result
reader_next(struct reader *reader, struct reference *entry)
{
	struct reflist *r = &reader->reading;
	struct error *failure = &reader->failure;

	if (r->feed.unknown)
		error_set(failure, STATUS_INVALID,
		    "unknown encoding \"%s\"; 'iconv -l' lists the names",
		    r->feed.encoding);
	if (r->format == NULL && failure->status == STATUS_OK)
		reading_switch(r, format_choose(reader));
	if (r->format != NULL &&
	    (block_next(&r->block, entry) ||
		r->format->next(r, entry) == READER_ENTRY)) {
		entry->encoding = r->feed.foreign;
		reader->has_entries = true;
		return READER_ENTRY;
	}
	if (r->feed.finished && r->has_content && !reader->has_entries &&
	    failure->status == STATUS_OK)
		error_set(failure, STATUS_INVALID,
		    "found no entries; expected BibTeX (@article{...}), RIS (TY  - ...), CSL-JSON ([{...}]), a table, one alias a line, or text with arXiv links, arXiv: ids or DOIs%s",
		    r->references || r->format != &format_prose
			? ""
			: "; to look up a list of titles, use '--title - < FILE'");
	if (failure->status == STATUS_OK)
		return r->feed.finished ? READER_END : READER_HUNGRY;
	entry->error = *failure;
	return READER_FAILED;
}

bool
reader_is_list(const struct reader *reader)
{
	return reader->reading.format == &format_list &&
	    !reader->reading.no_aliases;
}
