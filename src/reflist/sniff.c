#include "reflist/sniff.h"
#include "base/text.h"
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
	if (str_starts(line, STR("[\"")) || mention_digits(line) == 0)
		return false; /* JSON, or a heading such as "Articles" */
	return mention_is_id_shaped(line) ||
	    alias_parse(line, &alias, &err) == STATUS_OK;
}

/* Drops leading blank lines and comments, and shows the line after them. */
static struct window
first_line(struct source *source)
{
	for (;;) {
		struct window line = source_line(source, SAMPLE_BYTES);

		if (line.edge != EDGE_END ||
		    (!row_is_comment(line.text) && !alias_is_blank(line.text)))
			return line;
		source_take_line(source, line);
	}
}

/* A stray control character is one line's fault; many are not text. */
static bool
is_binary(struct str text)
{
	size_t controls = 0;

	for (size_t i = 0; i < text.len; i++)
		controls +=
		    (uint8_t)text.ptr[i] < ' ' && !ascii_is_space(text.ptr[i]);
	return controls >= 4 && controls > text.len / 32;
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
binary_refuse(const char *what, struct error *err)
{
	return error_set(err, STATUS_INVALID,
	    "this is %s, not plain text; unpack it, or export the references "
	    "as CSV, BibTeX, RIS or CSL-JSON",
	    what);
}

static enum status
sample_check(struct str text, struct error *err)
{
	if (is_binary(text))
		return binary_refuse("binary data", err);
	if (is_markup(text))
		return error_set(err, STATUS_INVALID,
		    "this is a web page or an XML file; give the paper's link "
		    "itself, or export the references as CSV, BibTeX, RIS or "
		    "CSL-JSON");
	if (is_json(text) &&
	    (mention_has(text, "\"canonical_record\"") ||
		mention_has(text, "\"pith_open_graph_")))
		return error_set(err, STATUS_INVALID,
		    "this is a Pith document, not a list of references; use "
		    "`pith import` to verify and cache it");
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
	struct survey survey;

	if (!survey_take(sample, column, &survey) && column.ptr == NULL) {
		*format = &format_list;
		return STATUS_OK;
	}
	if (layout_plan(&r->layout, sample, &survey, column, err) != STATUS_OK)
		return err->status;
	source_take(&r->source, survey.start);
	*format = &format_table;
	return STATUS_OK;
}

enum status
sniff(struct reading *r, enum reader_mode mode, struct str column,
    const struct format **format, struct error *err)
{
	struct window sample;

	if (r->source.decoder.binary != NULL)
		return binary_refuse(r->source.decoder.binary, err);
	if (!r->sampling) {
		struct window line = first_line(&r->source);

		if (line.edge == EDGE_OPEN)
			return STATUS_OK;
		if (mode == READER_ANY && column.ptr == NULL &&
		    is_plain_alias(line.text)) {
			*format = &format_list;
			return STATUS_OK;
		}
		r->sampling = true;
	}
	sample = source_window(&r->source, SAMPLE_BYTES);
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
