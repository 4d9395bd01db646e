/*
 * Recognises a file's format by its content, and runs that format's reader.
 *
 * The choice is made on a sample: JSON, BibTeX, YAML and tagged formats
 * announce themselves, a table has regular rows, a list is mostly aliases, and
 * all else is running text.  The last two differ in what becomes of a line that
 * is no alias: in a list it is an error, and in text it is just text.
 */

#include <stdlib.h>

#include "base/error.h"
#include "reflist/private.h"

/* The most text that is kept back while the format is in doubt. */
#define SAMPLE_BYTES (64 * KIB)

/* Where a tar archive says "ustar". */
#define TAR_MAGIC 257

/*
 * A line with a bare id counts this many times in favour of a list, since in
 * running text the id would be ignored.
 */
#define BARE_WEIGHT 4

struct reader {
	struct reflist reading;
	/* The bytes as they came, for as long as a converter may need them. */
	struct buf raw;
	bool converting, finished;
	enum conversion conversion;
	struct str sheets; /* those of raw that are still to be read */
	struct str sheet_name;
	struct error sheet_failure; /* of the first that could not be used */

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

/* Drops leading blank lines and comments, and shows the next line. */
static struct window
first_line(struct reflist *r)
{
	struct text_feed *feed = &r->feed;

	for (;;) {
		struct window line = feed_line(feed, SAMPLE_BYTES);
		struct str text = line.text;

		/* These are no comments: a heading with a link, or
		 * "#SAT,2502.04063". */
		if (line.edge != EDGE_END ||
		    (r->references && text_is_bibliography_heading(text)) ||
		    (feed->line == 1 && str_starts(text, STR(LIST_MARK))) ||
		    (csv_row_is_comment(text) ? text_has(text, "](") ||
				(text.len > 1 && ascii_is_alnum(text.ptr[1]) &&
				    text_digits(text) >= 7)
					      : !alias_is_blank(text)))
			return line;
		feed_take_line(feed, line);
	}
}

/* One control character spoils only its line, but many mean a binary file. */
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
	if (str_starts(str_skip(text, text.len < TAR_MAGIC ? 0 : TAR_MAGIC),
		STR("ustar")))
		return error_set(err, STATUS_INVALID,
		    "this is a tar archive; for a paper's source, try: tar -xOf FILE --wildcards '*.bbl' | pith check -");
	if (is_binary(text))
		return error_set(err, STATUS_INVALID,
		    "this is binary data, not plain text; save it as text, CSV or PDF, or name the text's encoding with --encoding");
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

/* Whether text is a paper, which may quote an entry of BibTeX too. */
static bool
is_paper(struct str text)
{
	bool found = text_has(text, "\f");

	while (!found && text.len > 0)
		found = text_is_bibliography_heading(str_cut(&text, '\n'));
	return found;
}

/* The format that the sample announces, or NULL. */
static format_next *
announced_format(struct reflist *r, struct str text)
{
	static const char *const markup[] = { "<!doctype", "<html", "<?xml",
		"```", "\\begin{", "\\documentclass", "\\bibitem", "\\entry{" };
	bool quoted = false, only_comments = true;

	if (is_json(text))
		return csl_next;
	if (yaml_is_bibliography(text))
		return yaml_next;
	while (text.len > 0) {
		struct str from = str_trim(text);
		struct str line = str_head(from, str_find_byte(from, '\n'));

		text = str_skip(from, line.len);
		if (!quoted && (r->tags = tag_set_find(from)) != NULL)
			return tagged_next;
		if (str_starts(line, STR("%")))
			continue;

		/* A table may have a whole entry in a quoted cell. */
		if (!quoted &&
		    (only_comments ? bibtex_opens(from)
				   : bibtex_opens_clearly(from)))
			return !only_comments && is_paper(text) ? prose_next
								: bibtex_next;

		/* A code fence with nothing after it announces nothing. */
		for (size_t i = 0; i < COUNT(markup) && !quoted; i++)
			if (str_starts_ci(line, markup[i]) &&
			    (line.ptr[0] != '`' || str_trim(text).len > 0))
				return prose_next;
		only_comments = false;
		for (size_t i = 0; i < line.len; i++)
			quoted ^= line.ptr[i] == '"';
	}
	return only_comments ? bibtex_next : NULL;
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

	/* In a list of references, a link often wraps onto a line of its own.
	 */
	if (text_is_bibliography_heading(line) ||
	    (marker_read(line).mark == MARK_CITATION && text_words(line) > 3))
		return -BARE_WEIGHT;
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

static format_next *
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
		return prose_next;
	return for_list >= for_prose ? list_next : prose_next;
}

/* Makes a block of what stands above a table, less its comments. */
static void
preamble_read(struct reflist *r, struct str text)
{
	struct buf kept = { 0 };

	while (text.len > 0) {
		struct str line = str_cut(&text, '\n');

		if (!csv_row_is_comment(line))
			buf_add(&kept, line);
		buf_add_byte(&kept, '\n');
	}
	block_start(&r->block, buf_str(&kept), r->feed.line,
	    (struct context){ .ids_only = true, .references = r->references });
	buf_free(&kept);
}

static format_next *
table_detect(struct reader *reader, struct window sample)
{
	struct reflist *r = &reader->reading;
	size_t start;

	/* If it had columns but was no table, it is text with links in it. */
	if (!table_recognise(&r->columns, sample, str_from(r->options.column),
		&start, &reader->failure))
		return r->columns.width > 0
		    ? prose_next
		    : list_or_prose(reader, sample.text);
	if (reader->failure.status != STATUS_OK)
		return NULL;
	preamble_read(r, str_head(sample.text, start));
	feed_take(&r->feed, start);
	return table_next;
}

/* NULL if more text is needed, or if the file is of no use. */
static format_next *
format_choose(struct reader *reader)
{
	struct reflist *r = &reader->reading;
	format_next *format;
	struct window sample;

	if (reader->conversion == CONVERSION_DOCUMENT)
		return prose_next;
	if (!reader->sampling) {
		struct window line = first_line(r);

		if (line.edge == EDGE_OPEN)
			return r->feed.finished ? list_next : NULL;
		reader->starts_plain =
		    r->options.column == NULL && is_plain_alias(line.text);
		if (str_starts(line.text, STR(LIST_MARK)) ||
		    (reader->starts_plain && !r->options.whole))
			return list_next;
		reader->sampling = true;
	}
	sample = feed_window(&r->feed, SAMPLE_BYTES);
	if (sample.edge == EDGE_OPEN)
		return NULL;
	if (reader->starts_plain)
		return list_or_prose(reader, sample.text);
	if (reader->raw.len > 0 && reader->conversion == CONVERSION_NONE &&
	    (reader->converting = convert_is_needed(buf_str(&reader->raw))))
		return NULL;
	if (sample_check(str_trim(sample.text), &reader->failure) != STATUS_OK)
		return NULL;
	format = announced_format(r, str_trim(sample.text));

	/* Only a document has pages, or line numbers and "References". */
	if (format == NULL && r->options.column == NULL &&
	    (text_has(sample.text, "\f") ||
		(ascii_is_digit(sample.text.ptr[0]) && is_paper(sample.text))))
		return prose_next;
	return format != NULL ? format : table_detect(reader, sample);
}

bool
stray_text_read(struct reflist *r, struct str text, unsigned long line,
    struct reference *entry)
{
	block_start(&r->block, text, line,
	    (struct context){ .ids_only = true,
		.references = r->references,
		.bare_cells = r->bare_cells,
		.commented = r->commented });
	return block_next(&r->block, entry);
}

static void
reading_start(struct reader *reader, struct reader_options options)
{
	struct reflist *r = &reader->reading;

	*r = (struct reflist){ .options = options };
	r->has_content = r->references = options.mode == READER_REFERENCES;
	feed_init(&r->feed, options.encoding);
	if (options.mode == READER_LINES)
		r->next = list_next;
	reader->sampling = reader->starts_plain = false;
}

static void
reading_end(struct reflist *r)
{
	bibtex_free(r->bibtex);
	block_free(&r->block);
	buf_free(&r->columns.header);
	buf_free(&r->prose.lines);
	fields_free(&r->fields);
	feed_free(&r->feed);
}

struct reader *
reader_new(const struct reader_options *options)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reading_start(reader, *options);
	return reader;
}

void
reader_free(struct reader *reader)
{
	if (reader == NULL)
		return;
	reading_end(&reader->reading);
	buf_free(&reader->raw);
	free(reader);
}

void
reader_feed(struct reader *reader, struct str bytes)
{
	struct reflist *r = &reader->reading;

	if (reader->failure.status != STATUS_OK)
		return;
	if (r->options.convert && r->next == NULL)
		buf_add(&reader->raw, bytes);
	if (!reader->converting)
		feed_add(&r->feed, bytes, false);
	if (r->next != list_next &&
	    (reader->raw.len > LIMIT_INPUT_BYTES ||
		r->feed.text.len > LIMIT_INPUT_BYTES))
		error_set(&reader->failure, STATUS_INVALID,
		    "larger than the limit of %zu MiB for a file that is not a plain list; split it, or give one alias a line",
		    LIMIT_INPUT_BYTES / MIB);
}

void
reader_finish(struct reader *reader)
{
	reader->finished = true;
	feed_add(&reader->reading.feed, STR(""), true);
}

/* Starts again, on the text that a converter gave. */
static void
text_replace(struct reader *reader, struct str text)
{
	struct reader_options options = reader->reading.options;

	if (reader->conversion != CONVERSION_GZIP)
		options.encoding = "UTF-8";
	options.whole = true;
	reading_end(&reader->reading);
	reading_start(reader, options);
	feed_add(&reader->reading.feed, text, true);
}

static void
file_convert(struct reader *reader)
{
	reader->converting = false;
	if (convert(&reader->raw, &reader->conversion, &reader->failure) !=
	    STATUS_OK)
		return;
	if (reader->conversion == CONVERSION_SHEETS)
		reader->sheets = buf_str(&reader->raw);
	text_replace(
	    reader, reader->sheets.len > 0 ? STR("") : buf_str(&reader->raw));
}

/*
 * Each sheet is a file of its own, below a line that names it.  One that cannot
 * be used, such as a sheet of sums, is no fault unless all of them are so.
 */
static void
sheet_start(struct reader *reader)
{
	struct str sheet;

	scan_byte(&reader->sheets, '\f');
	sheet = str_cut(&reader->sheets, '\f');
	reader->sheet_name = str_trim(str_cut(&sheet, '\n'));
	text_replace(reader, sheet);
}

static void
sheet_skip(struct reader *reader)
{
	if (reader->sheet_failure.status == STATUS_OK)
		reader->sheet_failure = reader->failure;
	report_printf(REPORT_NOTE, "sheet %.*s is passed over: %s",
	    STR_ARG(reader->sheet_name), reader->failure.text);
	reader->failure.status = STATUS_OK;
}

/* Says whether entry was filled in.  If not, there may be a failure. */
static bool
entry_read(struct reader *reader, struct reference *entry)
{
	struct reflist *r = &reader->reading;

	if (r->feed.unknown)
		error_set(&reader->failure, STATUS_INVALID,
		    "unknown encoding \"%s\"; 'iconv -l' lists the names",
		    r->feed.encoding);
	if (r->next == NULL && !reader->converting &&
	    reader->failure.status == STATUS_OK) {
		r->next = format_choose(reader);
		r->has_content |= r->next == prose_next;
	}
	if (r->next == NULL || reader->failure.status != STATUS_OK ||
	    (r->next != list_next && !reader->finished) ||
	    !(block_next(&r->block, entry) || r->next(r, entry)))
		return false;
	if (r->prose.typeset)
		entry->line = prose_source_line(&r->prose, entry->line);
	entry->encoding = r->feed.foreign;
	entry->is_converted = reader->conversion != CONVERSION_NONE;
	if (entry->is_converted || r->prose.typeset)
		entry->addable = 0;
	return true;
}

static void
emptiness_report(struct reader *reader)
{
	const struct reflist *r = &reader->reading;

	if (reader->conversion == CONVERSION_DOCUMENT)
		error_set(&reader->failure, STATUS_INVALID, "%s",
		    r->references
			? "found no references in this document's text; if it has some, save it as PDF"
			: "found no arXiv id, DOI or Pith Number in this document; 'pith check' looks its references up by their words");
	else
		error_set(&reader->failure, STATUS_INVALID,
		    "found no entries; expected BibTeX (@article{...}), RIS (TY  - ...), CSL-JSON ([{...}]), a table, one alias a line, or text with arXiv links, arXiv: ids or DOIs%s",
		    r->references || r->next != prose_next
			? ""
			: "; to look up a list of titles, use '--title - < FILE'");
}

enum reader_result
reader_next(struct reader *reader, struct reference *entry)
{
	struct reflist *r = &reader->reading;
	struct error *failure = &reader->failure;

	for (;;) {
		if (entry_read(reader, entry)) {
			reader->has_entries = true;
			return READER_ENTRY;
		}
		if (failure->status != STATUS_OK &&
		    reader->sheet_name.ptr != NULL && !r->feed.unknown)
			sheet_skip(reader);
		if (failure->status != STATUS_OK)
			break;
		if (!reader->finished)
			return READER_HUNGRY;
		if (reader->converting)
			file_convert(reader);
		else if (reader->sheets.len > 0)
			sheet_start(reader);
		else
			break;
	}
	if (failure->status == STATUS_OK && !reader->has_entries) {
		*failure = reader->sheet_failure;
		if (failure->status == STATUS_OK && r->has_content)
			emptiness_report(reader);
	}
	if (failure->status == STATUS_OK)
		return READER_END;
	entry->error = *failure;
	return READER_FAILED;
}

bool
reader_is_list(const struct reader *reader)
{
	return reader->reading.next == list_next && !reader->reading.no_aliases;
}
