/* CSL-JSON, with the fields that Zotero gives a preprint. */

#include "base/text.h"
#include "cite/private.h"

static void
add_member(
    struct buf *out, const char *before, const char *name, struct str value)
{
	if (value.len == 0)
		return;
	buf_printf(out, "%s\"%s\": ", before, name);
	text_add_json(out, value);
}

static void
add_field(struct buf *out, const char *name, struct str value)
{
	add_member(out, ",\n    ", name, value);
}

static void
add_authors(struct buf *out, const struct cite_fields *fields)
{
	buf_add(out, STR(",\n    \"author\": ["));
	for (size_t i = 0; i < fields->name_count; i++) {
		const struct name *name = &fields->names[i];

		add_member(out, i == 0 ? "\n      {" : ",\n      {",
		    name->kind == NAME_LITERAL ? "literal" : "family",
		    name->family);
		add_member(out, ", ", "given", name->given);
		add_member(out, ", ", "non-dropping-particle", name->particle);
		add_member(out, ", ", "suffix", name->suffix);
		buf_add_byte(out, '}');
	}
	if (fields->others)
		buf_add(out, STR(",\n      {\"literal\": \"others\"}"));
	buf_add(out, STR("\n    ]"));
}

void
csl_write(const struct cite_fields *fields, struct buf *out)
{
	struct buf text = { 0 };

	add_member(out, "  {\n    ", "id", buf_str(&fields->key));
	add_field(out, "type", STR("article"));
	add_field(out, "title", buf_str(&fields->title));
	if (fields->name_count > 0)
		add_authors(out, fields);
	if (fields->year != 0)
		buf_printf(out,
		    ",\n    \"issued\": {\"date-parts\": [[%u, %u, %u]]}",
		    fields->year, fields->month, fields->day);
	if (fields->eprint.len > 0) {
		buf_set(&text, STR("arXiv:"));
		buf_add(&text, buf_str(&fields->eprint));
		add_field(out, "publisher", STR("arXiv"));
		add_field(out, "number", buf_str(&text));
	}
	add_field(out, "DOI", buf_str(&fields->doi));
	add_field(out, "URL", buf_str(&fields->url));
	buf_set(&text, buf_str(&fields->number));
	if (fields->unordered)
		buf_add(&text, STR("\n" CITE_ORDER_NOTE));
	add_field(out, "note", buf_str(&text));
	buf_add(out, STR("\n  }"));
	buf_free(&text);
}
