#include "cite/private.h"
#include "tex/tex.h"

/* The bytes that a label's three characters can take, with their braces. */
#define LABEL_REACH 8

struct entry_text {
	struct buf body;
	struct buf preamble;
};

static void
add_field(struct buf *out, const char *name, struct str value)
{
	if (value.len == 0)
		return;
	buf_printf(out, "  %s = {", name);
	buf_add(out, value);
	buf_add(out, STR("},\n"));
}

/* Braces around the whole keep a style from changing any letter's case. */
static void
add_title(struct entry_text *entry, struct str title)
{
	struct buf tex = { 0 };

	tex_rewrite(&tex, &entry->preamble, title);
	/* BibTeX takes "{\" for an accent, and does change the case in that. */
	buf_printf(&entry->body, "  title = {{%s%s}},\n",
	    buf_cstr(&tex)[0] == '\\' ? "{}" : "", buf_cstr(&tex));
	buf_free(&tex);
}

static void
add_part(struct entry_text *entry, const char *before, struct str part,
    const char *after)
{
	if (part.len == 0)
		return;
	buf_add_cstr(&entry->body, before);
	tex_escape(&entry->body, &entry->preamble, part);
	buf_add_cstr(&entry->body, after);
}

/* Appends tex with braces around each stretch that lies between its groups. */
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
 * A style may cut a label from the start of a name, and BibTeX keeps a command
 * whole only in outermost braces.  Either way the name stays one word.
 */
static void
add_literal(struct entry_text *entry, struct str name)
{
	struct buf tex = { 0 };
	size_t command;

	tex_escape(&tex, &entry->preamble, name);
	command = str_find_byte(buf_str(&tex), '\\');
	if (command < tex.len && command < LABEL_REACH)
		add_stretches(&entry->body, buf_str(&tex));
	else
		buf_printf(&entry->body, "{%s}", buf_cstr(&tex));
	buf_free(&tex);
}

/* "von Last, Jr, First" is the one order that BibTeX cannot misread. */
static void
add_name(struct entry_text *entry, const struct name *name)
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
add_authors(struct entry_text *entry, const struct cite_fields *fields)
{
	for (size_t i = 0; i < fields->name_count; i++) {
		buf_add_cstr(&entry->body, i == 0 ? "  author = {" : " and ");
		add_name(entry, &fields->names[i]);
	}
	if (fields->name_count > 0)
		buf_add_cstr(
		    &entry->body, fields->others ? " and others},\n" : "},\n");
}

static void
add_identifiers(struct buf *out, const struct cite_fields *fields)
{
	if (fields->eprint.len > 0) {
		add_field(out, "eprint", buf_str(&fields->eprint));
		add_field(out, "archivePrefix", STR("arXiv"));
		add_field(out, "primaryClass", buf_str(&fields->category));
	}
	add_field(out, "doi", buf_str(&fields->doi));
	add_field(out, "url", buf_str(&fields->url));
	add_field(out, "pith", buf_str(&fields->number));
}

void
bibtex_write(const struct cite_fields *fields, struct buf *out)
{
	struct entry_text entry = { 0 };

	if (fields->title.len > 0)
		add_title(&entry, fields->citation->title);
	add_authors(&entry, fields);
	if (fields->year != 0)
		buf_printf(&entry.body, "  year = {%u},\n", fields->year);
	add_identifiers(&entry.body, fields);
	if (fields->unordered)
		add_field(&entry.body, "pithwarning", STR(CITE_ORDER_NOTE));

	for (struct str lines = buf_str(&entry.preamble); lines.len > 0;) {
		struct str line = str_cut(&lines, '\n');

		buf_printf(out, "@preamble{\"%.*s\"}\n", STR_ARG(line));
	}
	buf_add(out, STR("@misc{"));
	buf_add(out, buf_str(&fields->key));
	buf_printf(out, ",\n%s}\n", buf_cstr(&entry.body));
	buf_free(&entry.body);
	buf_free(&entry.preamble);
}
