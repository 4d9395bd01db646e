/*
 * Writes citations.  A citation is first made into plain fields, which every
 * format shares; the formats follow, and their table is at the end.
 */

#include <stdlib.h>

#include "alias/alias.h"
#include "base/json.h"
#include "cite/cite.h"
#include "match/names.h"
#include "tex/tex.h"

#define WARNING_SORTED "Authors are sorted, not in the order of the paper"
#define WARNING_UNSIGNED "No signed record: this is arXiv's unsigned metadata"

/* No journal's command is longer than this. */
#define MAX_COMMAND 16

#define EN_DASH "\u2013"

/* Each format's name for a kind of work, and BibTeX's for its publisher. */
static const struct kind_names {
	const char *bibtex, *ris, *csl, *publisher;
} kind_names[] = {
	[CITE_PREPRINT] = { "misc", "GEN", "article", "publisher" },
	[CITE_IN_JOURNAL] = { "article", "JOUR", "article-journal",
	    "publisher" },
	[CITE_IN_PROCEEDINGS] = { "inproceedings", "CPAPER", "paper-conference",
	    "publisher" },
	[CITE_IN_BOOK] = { "incollection", "CHAP", "chapter", "publisher" },
	[CITE_BOOK] = { "book", "BOOK", "book", "publisher" },
	[CITE_REPORT] = { "techreport", "RPRT", "report", "institution" },
	[CITE_PHD_THESIS] = { "phdthesis", "THES", "thesis", "school" },
	[CITE_MASTERS_THESIS] = { "mastersthesis", "THES", "thesis", "school" },
};

/*
 * A citation's values as one line of Unicode each, empty where absent.  From
 * number to category, they are ASCII that no format needs to escape.
 */
struct cite_fields {
	const struct citation *citation;
	enum cite_kind kind;
	struct buf key;
	struct buf number;
	struct buf eprint; /* the arXiv id, with any version */
	struct buf doi;
	struct buf url;
	struct buf category;
	struct buf title, venue, volume, issue, publisher;
	struct buf pages; /* a range has one hyphen */
	struct name *names;
	size_t name_count;
	bool others;         /* the names end in "et al." */
	struct str warning;  /* that the entry must carry */
	unsigned year;       /* 0 if unknown */
	unsigned month, day; /* both 0 if either is unknown */
};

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
cite_key(
    enum cite_format format, const struct citation *citation, struct buf *out)
{
	const char *unsafe =
	    format == CITE_BIBTEX || format == CITE_BIBLATEX ? " ,{}%\\^" : "";

	if (citation->key.len > 0) {
		for (struct str rest = citation->key; rest.len > 0;) {
			int32_t c = text_next(&rest);
			bool safe = c < 0x7f
			    ? c >= ' ' && strchr(unsafe, c) == NULL
			    : c > 0x9f && !text_is_space(c);

			text_add_char(out, safe ? c : '-');
		}
	} else if (citation->arxiv.len > 0) {
		buf_add(out, STR("arxiv:"));
		if (citation->bare_key)
			add_identifier(out, citation->arxiv);
		else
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

	names_each_signed(authors, name_count, &count);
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
date_read(struct cite_fields *fields, const struct citation *citation)
{
	struct str date = citation->date;
	uint64_t year, month, day;

	fields->year = citation->year;
	if (citation->publication.year != 0) {
		fields->year = citation->publication.year;
	} else if (str_to_uint(str_cut(&date, '-'), 9999, &year) &&
	    str_to_uint(str_cut(&date, '-'), 12, &month) &&
	    str_to_uint(str_cut(&date, 'T'), 31, &day)) {
		fields->year = (unsigned)year;
		fields->month = (unsigned)month;
		fields->day = (unsigned)day;
	}
}

static void
publication_read(struct cite_fields *fields, const struct publication *where)
{
	struct buf pages = { 0 };

	fields->kind = where->kind;
	tex_to_unicode(&fields->venue, where->venue);
	tex_to_unicode(&fields->volume, where->volume);
	/* BibTeX's styles refuse a book that has both a volume and a number. */
	if (where->kind == CITE_IN_JOURNAL || where->volume.len == 0)
		tex_to_unicode(&fields->issue, where->issue);
	tex_to_unicode(&fields->publisher, where->publisher);
	tex_to_unicode(&pages, where->pages);
	for (struct str rest = buf_str(&pages); rest.len > 0;) {
		if (str_take_ci(&rest, EN_DASH) || str_take_ci(&rest, "-")) {
			fields->pages.len =
			    str_trim(buf_str(&fields->pages)).len;
			buf_add_byte(&fields->pages, '-');
			rest = str_trim(rest);
		} else {
			text_add_char(&fields->pages, text_next(&rest));
		}
	}
	buf_free(&pages);
}

static void
fields_fill(struct cite_fields *fields, enum cite_format format,
    const struct citation *citation)
{
	void (*each)(struct str, void (*)(struct str, void *), void *) =
	    citation->authors_in_order ? names_each : names_each_signed;
	size_t count = 0;

	*fields = (struct cite_fields){ .citation = citation };
	cite_key(format, citation, &fields->key);
	add_identifier(&fields->number, citation->number);
	add_eprint(&fields->eprint, citation);
	/* What TeX would act on in a DOI is spelled as in a URL. */
	text_add_percent(&fields->doi, citation->doi, "/:;()<>[]+=*#&@,!'?|$");
	add_identifier(&fields->category, citation->primary_cat);
	if (citation->arxiv.len > 0) {
		buf_add(&fields->url, STR("https://arxiv.org/abs/"));
		add_eprint(&fields->url, citation);
	} else {
		buf_add(&fields->url, STR("https://pith.science/pith/"));
		add_bare_number(&fields->url, citation->number);
	}
	tex_to_unicode(&fields->title, citation->title);
	date_read(fields, citation);
	publication_read(fields, &citation->publication);
	each(citation->authors, name_count, &count);
	if (count > 0) {
		fields->names = xcalloc(count, sizeof(*fields->names));
		each(citation->authors, name_collect, fields);
	}
	if (citation->number.len == 0)
		fields->warning = STR(WARNING_UNSIGNED);
	else if (!citation->authors_in_order && count > 1)
		fields->warning = STR(WARNING_SORTED);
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
	buf_free(&fields->venue);
	buf_free(&fields->volume);
	buf_free(&fields->issue);
	buf_free(&fields->publisher);
	buf_free(&fields->pages);
}

/* A style's label is three characters, which with braces can be this long. */
#define LABEL_REACH 8

static void
add_field(struct buf *out, const char *name, struct str value)
{
	if (value.len == 0)
		return;
	buf_printf(out, "  %s = {", name);
	buf_add(out, value);
	buf_add(out, STR("},\n"));
}

/* Converts source into tex, not into the entry, which gains only preamble. */
static void
text_divert(struct tex_output *entry,
    void (*write)(struct tex_output *, struct str), struct str source,
    struct buf *tex)
{
	size_t start = entry->text.len;

	write(entry, source);
	buf_set(tex, str_skip(buf_str(&entry->text), start));
	entry->text.len = start;
}

/* Braces around the whole keep a style from changing any letter's case. */
static void
add_title(struct tex_output *entry, struct str title)
{
	struct buf tex = { 0 };

	text_divert(entry, tex_rewrite, title, &tex);
	/* BibTeX takes "{\" for an accent, and does change the case in that. */
	buf_printf(&entry->text, "  title = {{%s%s}},\n",
	    buf_cstr(&tex)[0] == '\\' ? "{}" : "", buf_cstr(&tex));
	buf_free(&tex);
}

static void
add_part(struct tex_output *entry, const char *before, struct str part,
    const char *after)
{
	if (part.len == 0)
		return;
	buf_add_cstr(&entry->text, before);
	tex_escape(entry, part);
	buf_add_cstr(&entry->text, after);
}

/* Appends tex, putting in braces each stretch of it that is not in any yet. */
static void
add_stretches(struct buf *out, struct str tex)
{
	while (tex.len > 0) {
		size_t len = str_find_byte(tex, '{'), depth = 0;

		if (len > 0) {
			buf_printf(out, "{%.*s}", (int)len, tex.ptr);
		} else {
			do {
				depth += tex.ptr[len] == '{';
				depth -= tex.ptr[len++] == '}';
			} while (depth > 0);
			buf_add(out, str_head(tex, len));
		}
		tex = str_skip(tex, len);
	}
}

/*
 * Braces make BibTeX take a collaboration's name as one word.  But a style such
 * as alpha cuts a label from the start of the name, and would cut an accent in
 * half unless the accent's own braces are the outermost.  So a name with a
 * command near its start is braced piece by piece.
 */
static void
add_literal(struct tex_output *entry, struct str name)
{
	struct buf tex = { 0 };
	size_t command;

	text_divert(entry, tex_escape, name, &tex);
	command = str_find_byte(buf_str(&tex), '\\');
	if (command < tex.len && command < LABEL_REACH)
		add_stretches(&entry->text, buf_str(&tex));
	else
		buf_printf(&entry->text, "{%s}", buf_cstr(&tex));
	buf_free(&tex);
}

/* "von Last, Jr, First" is the one order that BibTeX cannot misread. */
static void
add_name(struct tex_output *entry, const struct name *name)
{
	if (name->kind == NAME_LITERAL) {
		add_literal(entry, name->family);
		return;
	}
	add_part(entry, "", name->particle, " ");
	add_part(entry, "", name->family, "");
	/* After a lone comma, a suffix would be taken for the given name. */
	add_part(entry, name->given.len > 0 ? ", " : " ", name->suffix, "");
	add_part(entry, ", ", name->given, "");
}

static void
add_authors(struct tex_output *entry, const struct cite_fields *fields)
{
	for (size_t i = 0; i < fields->name_count; i++) {
		buf_add_cstr(&entry->text, i == 0 ? "  author = {" : " and ");
		add_name(entry, &fields->names[i]);
	}
	if (fields->name_count > 0)
		buf_add_cstr(
		    &entry->text, fields->others ? " and others},\n" : "},\n");
}

static void
add_text_field(struct tex_output *entry, const char *name, struct str source)
{
	struct buf tex = { 0 };

	text_divert(entry, tex_rewrite, source, &tex);
	add_field(&entry->text, name, buf_str(&tex));
	buf_free(&tex);
}

/*
 * Astronomers and physicists name a journal by a command of their document
 * class, such as \apj.  That is kept, with a definition for other classes.
 */
static void
add_venue(struct tex_output *entry, const char *field, struct str venue)
{
	struct str name = venue;
	bool is_command =
	    str_take_ci(&name, "\\") && name.len > 0 && name.len <= MAX_COMMAND;

	for (size_t i = 0; i < name.len; i++)
		is_command &= ascii_is_alpha(name.ptr[i]);
	if (!is_command || tex_is_known(name)) {
		add_text_field(entry, field, venue);
		return;
	}
	add_field(&entry->text, field, venue);
	buf_printf(&entry->preamble, "\\providecommand{%.*s}{%.*s}\n",
	    STR_ARG(venue), STR_ARG(name));
}

static void
add_publication(struct tex_output *entry, const struct cite_fields *fields,
    const char *journal_field)
{
	const struct publication *where = &fields->citation->publication;
	struct buf pages = { 0 };

	add_text_field(entry, "editor", where->editors);
	add_venue(entry,
	    fields->kind == CITE_IN_JOURNAL ? journal_field : "booktitle",
	    where->venue);
	add_text_field(entry, "volume", where->volume);
	if (fields->issue.len > 0)
		add_text_field(entry, "number", where->issue);
	for (struct str rest = buf_str(&fields->pages); rest.len > 0;) {
		buf_add(&pages, str_cut(&rest, '-'));
		buf_add_cstr(&pages, rest.len > 0 ? "--" : "");
	}
	add_text_field(entry, "pages", buf_str(&pages));
	add_text_field(
	    entry, kind_names[fields->kind].publisher, where->publisher);
	buf_free(&pages);
}

/* Ends an entry of BibTeX or biblatex, appends it to out, and frees it. */
static void
entry_finish(struct tex_output *entry, const char *type,
    const struct cite_fields *fields, struct buf *out)
{
	add_field(&entry->text, "doi", buf_str(&fields->doi));
	add_field(&entry->text, "url", buf_str(&fields->url));
	add_field(&entry->text, "pith", buf_str(&fields->number));
	add_field(&entry->text, "pithwarning", fields->warning);
	for (struct str lines = buf_str(&entry->preamble); lines.len > 0;) {
		struct str line = str_cut(&lines, '\n');

		buf_printf(out, "@preamble{\"%.*s\"}\n", STR_ARG(line));
	}
	buf_printf(out, "@%s{", type);
	buf_add(out, buf_str(&fields->key));
	buf_printf(out, ",\n%s}\n", buf_cstr(&entry->text));
	buf_free(&entry->text);
	buf_free(&entry->preamble);
}

static void
bibtex_write(const struct cite_fields *fields, struct buf *out)
{
	struct tex_output entry = { 0 };
	struct str eprint = buf_str(&fields->eprint);

	if (fields->title.len > 0)
		add_title(&entry, fields->citation->title);
	add_authors(&entry, fields);
	add_publication(&entry, fields, "journal");
	if (fields->year != 0)
		buf_printf(&entry.text, "  year = {%u},\n", fields->year);
	if (eprint.len > 0) {
		/* The standard styles print a note, and know no eprint. */
		buf_printf(
		    &entry.text, "  note = {arXiv:%.*s},\n", STR_ARG(eprint));
		add_field(&entry.text, "eprint", eprint);
		add_field(&entry.text, "archivePrefix", STR("arXiv"));
		add_field(
		    &entry.text, "primaryClass", buf_str(&fields->category));
	}
	entry_finish(&entry, kind_names[fields->kind].bibtex, fields, out);
}

static void
biblatex_write(const struct cite_fields *fields, struct buf *out)
{
	struct tex_output entry = { .utf8 = true };
	struct buf composed = { 0 };

	if (fields->title.len > 0)
		add_title(&entry, fields->citation->title);
	add_authors(&entry, fields);
	add_publication(&entry, fields, "journaltitle");
	/* TeX's accents came out as combining marks: join them to letters. */
	tex_normalize(&composed, buf_str(&entry.text), true);
	buf_free(&entry.text);
	entry.text = composed;
	if (fields->day != 0)
		buf_printf(&entry.text, "  date = {%04u-%02u-%02u},\n",
		    fields->year, fields->month, fields->day);
	else if (fields->year != 0)
		buf_printf(&entry.text, "  date = {%04u},\n", fields->year);
	if (fields->eprint.len > 0) {
		add_field(&entry.text, "eprint", buf_str(&fields->eprint));
		add_field(&entry.text, "eprinttype", STR("arxiv"));
		add_field(
		    &entry.text, "eprintclass", buf_str(&fields->category));
	}
	entry_finish(&entry,
	    fields->kind == CITE_PREPRINT ? "online"
					  : kind_names[fields->kind].bibtex,
	    fields, out);
}

/* Appends part between before and after, unless it is empty. */
static void
add_between(
    struct buf *out, const char *before, struct str part, const char *after)
{
	if (part.len == 0)
		return;
	buf_add_cstr(out, before);
	buf_add(out, part);
	buf_add_cstr(out, after);
}

static void
ris_add_author(struct buf *out, const struct name *name)
{
	buf_add(out, STR("AU  - "));
	add_between(out, "", name->particle, " ");
	buf_add(out, name->family);
	add_between(out, ", ", name->given, "");
	add_between(out, name->given.len > 0 ? ", " : " ", name->suffix, "");
	buf_add_byte(out, '\n');
}

static void
ris_add_publication(struct buf *out, const struct cite_fields *fields)
{
	struct str pages = buf_str(&fields->pages);

	add_between(out, "T2  - ", buf_str(&fields->venue), "\n");
	add_between(out, "VL  - ", buf_str(&fields->volume), "\n");
	add_between(out, "IS  - ", buf_str(&fields->issue), "\n");
	add_between(out, "SP  - ", str_cut(&pages, '-'), "\n");
	add_between(out, "EP  - ", pages, "\n");
	add_between(out, "PB  - ", buf_str(&fields->publisher), "\n");
}

static void
ris_write(const struct cite_fields *fields, struct buf *out)
{
	buf_printf(out, "TY  - %s\n", kind_names[fields->kind].ris);
	add_between(out, "ID  - ", buf_str(&fields->key), "\n");
	add_between(out, "TI  - ", buf_str(&fields->title), "\n");
	for (size_t i = 0; i < fields->name_count; i++)
		ris_add_author(out, &fields->names[i]);
	if (fields->others)
		buf_add(out, STR("AU  - et al.\n"));
	if (fields->year != 0)
		buf_printf(out, "PY  - %04u\n", fields->year);
	if (fields->day != 0)
		buf_printf(out, "DA  - %04u/%02u/%02u/\n", fields->year,
		    fields->month, fields->day);
	if (fields->kind != CITE_PREPRINT)
		ris_add_publication(out, fields);
	else if (fields->eprint.len > 0)
		buf_add(out, STR("PB  - arXiv\n"));
	add_between(out, "AN  - arXiv:", buf_str(&fields->eprint), "\n");
	add_between(out, "DO  - ", buf_str(&fields->doi), "\n");
	add_between(out, "UR  - ", buf_str(&fields->url), "\n");
	add_between(out, "N1  - ", buf_str(&fields->number), "\n");
	add_between(out, "N1  - ", fields->warning, "\n");
	buf_add(out, STR("ER  - \n"));
}

/* A member that is empty is left out. */
static void
csl_add(struct json_writer *json, const char *name, struct str value)
{
	if (value.len > 0)
		json_put_str(json, name, value);
}

static void
csl_add_authors(struct json_writer *json, const struct cite_fields *fields)
{
	json_open_array(json, "author");
	for (size_t i = 0; i < fields->name_count; i++) {
		const struct name *name = &fields->names[i];

		json_open_object(json, NULL);
		csl_add(json, name->kind == NAME_LITERAL ? "literal" : "family",
		    name->family);
		csl_add(json, "given", name->given);
		csl_add(json, "non-dropping-particle", name->particle);
		csl_add(json, "suffix", name->suffix);
		json_close_object(json);
	}
	if (fields->others) {
		json_open_object(json, NULL);
		csl_add(json, "literal", STR("others"));
		json_close_object(json);
	}
	json_close_array(json);
}

static void
csl_add_date(struct json_writer *json, const struct cite_fields *fields)
{
	json_open_object(json, "issued");
	json_open_array(json, "date-parts");
	json_open_array(json, NULL);
	json_put_uint(json, NULL, fields->year);
	if (fields->day != 0) {
		json_put_uint(json, NULL, fields->month);
		json_put_uint(json, NULL, fields->day);
	}
	json_close_array(json);
	json_close_array(json);
	json_close_object(json);
}

static void
csl_add_publication(struct json_writer *json, const struct cite_fields *fields)
{
	csl_add(json, "container-title", buf_str(&fields->venue));
	csl_add(json, "volume", buf_str(&fields->volume));
	csl_add(json, "issue", buf_str(&fields->issue));
	csl_add(json, "page", buf_str(&fields->pages));
	csl_add(json, "publisher", buf_str(&fields->publisher));
}

/* One item of an array.  A preprint has the fields that Zotero gives one. */
static void
csl_write(const struct cite_fields *fields, struct buf *out)
{
	struct json_writer json = { .out = out, .spread = 3, .depth = 1 };
	struct buf text = { 0 };

	json_open_object(&json, NULL);
	csl_add(&json, "id", buf_str(&fields->key));
	csl_add(&json, "type", str_from(kind_names[fields->kind].csl));
	csl_add(&json, "title", buf_str(&fields->title));
	if (fields->name_count > 0)
		csl_add_authors(&json, fields);
	json.spread = 2; /* a date reads best on one line */
	if (fields->year != 0)
		csl_add_date(&json, fields);
	if (fields->kind != CITE_PREPRINT) {
		csl_add_publication(&json, fields);
	} else if (fields->eprint.len > 0) {
		buf_set(&text, STR("arXiv:"));
		buf_add(&text, buf_str(&fields->eprint));
		csl_add(&json, "publisher", STR("arXiv"));
		csl_add(&json, "number", buf_str(&text));
	}
	csl_add(&json, "DOI", buf_str(&fields->doi));
	csl_add(&json, "URL", buf_str(&fields->url));
	buf_set(&text, buf_str(&fields->number));
	add_between(&text, text.len > 0 ? "\n" : "", fields->warning, "");
	csl_add(&json, "note", buf_str(&text));
	json_close_object(&json);
	buf_free(&text);
}

static void
latex_write(const struct cite_fields *fields, struct buf *out)
{
	buf_add(out, STR("\\pithnumber{"));
	add_bare_number(out, fields->citation->number);
	buf_add(out, STR("}\n"));
}

static const struct {
	const char *name;
	void (*write)(const struct cite_fields *fields, struct buf *out);
	/* Before the first entry, between two, after the last; and for none. */
	const char *first, *between, *last, *empty;
} formats[] = {
	[CITE_BIBTEX] = { "bibtex", bibtex_write, "", "\n", "", "" },
	[CITE_BIBLATEX] = { "biblatex", biblatex_write, "", "\n", "", "" },
	[CITE_CSL_JSON] = { "csl-json", csl_write, "[", ",", "\n]\n", "[]\n" },
	[CITE_RIS] = { "ris", ris_write, "", "\n", "", "" },
	[CITE_LATEX] = { "latex", latex_write, "\\usepackage{pith}\n", "", "",
	    "" },
};

bool
cite_format_parse(const char *name, enum cite_format *format)
{
	for (size_t i = 0; i < COUNT(formats); i++) {
		if (strcmp(name, formats[i].name) == 0) {
			*format = (enum cite_format)i;
			return true;
		}
	}
	return false;
}

void
cite_write(enum cite_format format, const struct citation *citation,
    size_t position, struct buf *out)
{
	struct cite_fields fields;

	fields_fill(&fields, format, citation);
	buf_add_cstr(out,
	    position == 0 ? formats[format].first : formats[format].between);
	formats[format].write(&fields, out);
	fields_free(&fields);
}

void
cite_finish(enum cite_format format, size_t count, struct buf *out)
{
	buf_add_cstr(
	    out, count > 0 ? formats[format].last : formats[format].empty);
}
