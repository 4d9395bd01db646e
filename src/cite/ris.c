#include "cite/private.h"

static void
add_part(
    struct buf *out, const char *before, struct str part, const char *after)
{
	if (part.len == 0)
		return;
	buf_add_cstr(out, before);
	buf_add(out, part);
	buf_add_cstr(out, after);
}

static void
add_author(struct buf *out, const struct name *name)
{
	buf_add(out, STR("AU  - "));
	add_part(out, "", name->particle, " ");
	buf_add(out, name->family);
	add_part(out, ", ", name->given, "");
	add_part(out, name->given.len > 0 ? ", " : " ", name->suffix, "");
	buf_add_byte(out, '\n');
}

void
ris_write(const struct cite_fields *fields, struct buf *out)
{
	buf_add(out, STR("TY  - GEN\n"));
	add_part(out, "ID  - ", buf_str(&fields->key), "\n");
	add_part(out, "TI  - ", buf_str(&fields->title), "\n");
	for (size_t i = 0; i < fields->name_count; i++)
		add_author(out, &fields->names[i]);
	if (fields->others)
		buf_add(out, STR("AU  - et al.\n"));
	if (fields->year != 0)
		buf_printf(out, "PY  - %04u\nDA  - %04u/%02u/%02u/\n",
		    fields->year, fields->year, fields->month, fields->day);
	add_part(
	    out, "PB  - arXiv\nAN  - arXiv:", buf_str(&fields->eprint), "\n");
	add_part(out, "DO  - ", buf_str(&fields->doi), "\n");
	add_part(out, "UR  - ", buf_str(&fields->url), "\n");
	add_part(out, "N1  - ", buf_str(&fields->number), "\n");
	if (fields->unordered)
		buf_add(out, STR("N1  - " CITE_ORDER_NOTE "\n"));
	buf_add(out, STR("ER  - \n"));
}
