#include <stdlib.h>

#include "alias/number.h"
#include "cite/private.h"
#include "tex/tex.h"

bool
cite_format_parse(const char *name, enum cite_format *format)
{
	static const char *const names[] = { [CITE_BIBTEX] = "bibtex",
		[CITE_CSL_JSON] = "csl-json",
		[CITE_RIS] = "ris",
		[CITE_LATEX] = "latex" };

	for (size_t i = 0; i < COUNT(names); i++) {
		if (strcmp(name, names[i]) == 0) {
			*format = (enum cite_format)i;
			return true;
		}
	}
	return false;
}

/* A byte that no well-formed id has, and that could be syntax, becomes '-'. */
static void
add_identifier(struct buf *out, struct str id)
{
	for (size_t i = 0; i < id.len; i++) {
		char c = id.ptr[i];
		bool safe =
		    ascii_is_alnum(c) || c == '.' || c == '/' || c == ':';

		buf_add_byte(out, safe ? c : '-');
	}
}

static void
add_eprint(struct buf *out, const struct citation *citation)
{
	add_identifier(out, citation->arxiv);
	if (citation->arxiv.len > 0 && citation->version != 0)
		buf_printf(out, "v%u", citation->version);
}

static void
add_bare_number(struct buf *out, struct str number)
{
	if (number.len > NUMBER_LENGTH)
		number = str_skip(number, number.len - NUMBER_LENGTH);
	add_identifier(out, number);
}

void
cite_key(const struct citation *citation, struct buf *out)
{
	if (citation->arxiv.len > 0) {
		buf_add(out, STR("arxiv:"));
		add_eprint(out, citation);
	} else {
		add_identifier(out, citation->number);
	}
}

static void
name_count(struct str written, void *count)
{
	struct name name;

	name_parse(&name, written);
	*(size_t *)count += name.kind != NAME_OTHERS;
	name_free(&name);
}

bool
cite_order_matters(struct str authors)
{
	size_t count = 0;

	names_each(authors, name_count, &count);
	return count > 1;
}

static void
name_collect(struct str written, void *context)
{
	struct cite_fields *fields = context;
	struct name name;

	name_parse(&name, written);
	if (name.kind == NAME_OTHERS) {
		fields->others = true;
		name_free(&name);
	} else {
		fields->names[fields->name_count++] = name;
	}
}

static void
date_read(struct cite_fields *fields, struct str date)
{
	uint64_t year, month, day;

	if (date.len >= strlen("YYYY-MM-DD") &&
	    str_to_uint(str_head(date, 4), 9999, &year) &&
	    str_to_uint(str_make(date.ptr + 5, 2), 12, &month) &&
	    str_to_uint(str_make(date.ptr + 8, 2), 31, &day)) {
		fields->year = (unsigned)year;
		fields->month = (unsigned)month;
		fields->day = (unsigned)day;
	}
}

static void
fields_fill(struct cite_fields *fields, const struct citation *citation)
{
	size_t count = 0;

	*fields = (struct cite_fields){ .citation = citation };
	cite_key(citation, &fields->key);
	add_identifier(&fields->number, citation->number);
	add_eprint(&fields->eprint, citation);
	add_identifier(&fields->doi, citation->doi);
	add_identifier(&fields->category, citation->primary_cat);
	if (citation->arxiv.len > 0) {
		buf_add(&fields->url, STR("https://arxiv.org/abs/"));
		add_eprint(&fields->url, citation);
	} else {
		buf_add(&fields->url, STR("https://pith.science/pith/"));
		add_bare_number(&fields->url, citation->number);
	}
	tex_to_unicode(&fields->title, citation->title);
	date_read(fields, citation->submitted_at);
	names_each(citation->authors, name_count, &count);
	if (count > 0) {
		fields->names = xcalloc(count, sizeof(*fields->names));
		names_each(citation->authors, name_collect, fields);
	}
	fields->unordered = !citation->authors_in_order && count > 1;
}

static void
fields_free(struct cite_fields *fields)
{
	for (size_t i = 0; i < fields->name_count; i++)
		name_free(&fields->names[i]);
	free(fields->names);
	buf_free(&fields->key);
	buf_free(&fields->number);
	buf_free(&fields->eprint);
	buf_free(&fields->doi);
	buf_free(&fields->url);
	buf_free(&fields->category);
	buf_free(&fields->title);
}

static void
latex_write(const struct citation *citation, size_t position, struct buf *out)
{
	if (position == 0)
		buf_add(out, STR("\\usepackage{pith}\n"));
	buf_add(out, STR("\\pithnumber{"));
	add_bare_number(out, citation->number);
	buf_add(out, STR("}\n"));
}

void
cite_write(enum cite_format format, const struct citation *citation,
    size_t position, struct buf *out)
{
	struct cite_fields fields;

	if (format == CITE_LATEX) {
		latex_write(citation, position, out);
		return;
	}
	fields_fill(&fields, citation);
	if (format == CITE_CSL_JSON) {
		buf_add_cstr(out, position == 0 ? "[\n" : ",\n");
		csl_write(&fields, out);
	} else {
		buf_add_cstr(out, position == 0 ? "" : "\n");
		(format == CITE_RIS ? ris_write : bibtex_write)(&fields, out);
	}
	fields_free(&fields);
}

void
cite_finish(enum cite_format format, size_t count, struct buf *out)
{
	if (format == CITE_CSL_JSON)
		buf_add_cstr(out, count == 0 ? "[]\n" : "\n]\n");
}
