/* Takes BibTeX items apart into type, key and fields, leniently. */

#include "reflist/bibtex_syntax.h"
#include "alias/scan.h"
#include "base/text.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* No entry type is longer, even Semantic Scholar's ['JournalArticle', ...]. */
#define TYPE_BYTES 128

#define EPRINT_BITS \
	(1U << BIB_EPRINT | 1U << BIB_ARCHIVE_PREFIX | 1U << BIB_PRIMARY_CLASS)

static bool
fail(struct bibtex_parser *p, const char *fault)
{
	p->fault = fault;
	return false;
}

static void
space_skip(struct str *s)
{
	while (s->len > 0) {
		struct str after = *s;
		int32_t c = text_next(&after);

		if (c == '%')
			str_cut(&after, '\n');
		else if (!text_is_space(c))
			break;
		*s = after;
	}
}

static bool
byte_take(struct str *s, char c)
{
	space_skip(s);
	return scan_byte(s, c);
}

static struct str
name_take(struct str *s)
{
	struct str start, after;

	space_skip(s);
	for (start = after = *s; after.len > 0; *s = after) {
		int32_t c = text_next(&after);

		if (text_is_space(c) || c == 0 ||
		    (c == '@' && bibtex_opens(*s)) ||
		    (c < 0x80 && scan_is_in((char)c, "\"#%(),={}")))
			break;
	}
	return str_head(start, start.len - s->len);
}

bool
bibtex_head_take(struct bibtex_parser *p)
{
	struct str head;

	scan_byte(&p->rest, '@');
	scan_while(&p->rest, " \t\n");
	head = str_limit(p->rest, TYPE_BYTES);
	p->type = scan_until(
	    &head, str_starts(head, STR("[")) ? "{\n@" : " \t\n\"#%'(),={}@");
	p->rest = str_skip(p->rest, p->type.len);
	scan_while(&p->rest, " \t\n");
	if (scan_byte(&p->rest, '{'))
		p->closer = '}';
	else if (p->type.len > 0 && scan_byte(&p->rest, '('))
		p->closer = ')';
	return p->closer != 0;
}

bool
bibtex_opens(struct str text)
{
	struct bibtex_parser p = { .rest = text };

	return str_starts(text, STR("@")) && bibtex_head_take(&p) &&
	    p.type.len > 0;
}

bool
bibtex_opens_clearly(struct str text)
{
	struct bibtex_parser p = { .rest = str_limit(text, KIB) };

	if (!str_starts(text, STR("@")) || !bibtex_head_take(&p))
		return false;
	bibtex_key_take(&p);
	byte_take(&p.rest, ',');
	return name_take(&p.rest).len > 0 && byte_take(&p.rest, '=');
}

bool
bibtex_group_take(struct bibtex_parser *p, char closer, struct str *group)
{
	struct str s = p->rest;
	bool after_text = true;
	size_t depth = 0, i;

	for (i = 0; i < s.len; i++) {
		char c = s.ptr[i];

		if (c == closer && depth == 0 &&
		    (c != '"' || i == 0 || s.ptr[i - 1] != '\\')) {
			*group = str_head(s, i);
			p->rest = str_skip(s, i + 1);
			return true;
		}
		if ((c == '}' && depth-- == 0) ||
		    (c == '@' && p->suspect && !after_text &&
			bibtex_opens(str_skip(s, i))))
			break;
		depth += c == '{';
		after_text = bibtex_follows_text(after_text, c);
	}
	p->rest = str_skip(s, i);
	return fail(p,
	    closer == '"' ? "a closing quote is missing"
			  : "a closing brace is missing");
}

static bool
piece_take(struct bibtex_parser *p, struct str *piece)
{
	struct buf name = { 0 };
	struct str value = STR_NONE;

	if (byte_take(&p->rest, '{'))
		return bibtex_group_take(p, '}', piece);
	if (byte_take(&p->rest, '"'))
		return bibtex_group_take(p, '"', piece);
	*piece = name_take(&p->rest);
	if (piece->len == 0)
		return fail(p, "a value is missing");
	if (p->macros != NULL)
		value =
		    strmap_get(p->macros, reference_fold_key(&name, *piece));
	buf_free(&name);
	if (value.ptr != NULL)
		*piece = value;
	p->expanded += piece->len;
	return p->expanded <= LIMIT_ENTRY_BYTES ||
	    fail(p, "its abbreviations expand past the limit for one entry");
}

static bool
value_take(struct bibtex_parser *p)
{
	struct str piece;

	space_skip(&p->rest);
	p->written = p->rest;
	p->value.len = 0;
	do {
		if (!piece_take(p, &piece))
			return false;
		buf_add(&p->value, piece);
		p->written.len = (size_t)(p->rest.ptr - p->written.ptr);
	} while (byte_take(&p->rest, '#'));
	return true;
}

/* Whether s starts with one word and a comma, and its brackets all close. */
static bool
key_is_bracketed(struct str s)
{
	struct str key = scan_until(&s, ", \n=@");
	size_t depth = 0;

	for (size_t i = 0; i < key.len; i++) {
		depth += scan_is_in(key.ptr[i], "{(");
		if (scan_is_in(key.ptr[i], "})") && depth-- == 0)
			return false;
	}
	return depth == 0 && str_starts(s, STR(","));
}

void
bibtex_key_take(struct bibtex_parser *p)
{
	struct str s;

	space_skip(&p->rest);
	s = p->rest;
	p->key = str_trim(scan_until(&s,
	    key_is_bracketed(s)    ? ","
		: p->closer == ')' ? ",\n={})"
				   : ",\n={}"));
	if (str_starts(s, STR("=")))
		p->key.len =
		    0; /* there is no key, and that was a field's name */
	else
		p->rest = s;
	p->written = p->key;
}

/* The fields that the last one rules out. */
static unsigned
taken_bits(const struct bibtex_parser *p)
{
	struct str value = buf_str(&p->value);
	struct alias alias;
	struct error err;

	if (str_is_ci(p->field, "eprint"))
		return alias_parse(value, &alias, &err) == STATUS_OK &&
			alias.kind == ALIAS_ARXIV
		    ? 1U << BIB_EPRINT
		    : EPRINT_BITS;
	if (str_is_ci(p->field, "archiveprefix") ||
	    str_is_ci(p->field, "eprinttype"))
		return text_has(value, "arxiv") ? 1U << BIB_ARCHIVE_PREFIX
						: EPRINT_BITS;
	if (str_is_ci(p->field, "primaryclass") ||
	    str_is_ci(p->field, "eprintclass"))
		return 1U << BIB_PRIMARY_CLASS;
	if (str_is_ci(p->field, "pith") || str_is_ci(p->field, "pith_number"))
		return 1U << BIB_PITH;
	return str_is_ci(p->field, "doi") ? 1U << BIB_DOI : 0;
}

bool
bibtex_field_next(struct bibtex_parser *p)
{
	const char *end = p->written.ptr != NULL
	    ? p->written.ptr + p->written.len
	    : p->rest.ptr;
	bool separated = p->field.len == 0;
	struct str name;

	while (byte_take(&p->rest, ','))
		separated = true;
	if ((p->closed = byte_take(&p->rest, p->closer)))
		return false;
	if (!separated)
		return fail(p, "expected a comma or the closing brace");
	if ((name = name_take(&p->rest)).len == 0)
		return fail(p, "expected a field or the closing brace");
	p->field = name;
	p->lead = str_make(end, (size_t)(name.ptr - end));
	if (!byte_take(&p->rest, '='))
		return fail(p, "expected an equals sign");
	if (!value_take(p))
		return false;
	p->taken |= taken_bits(p);
	return true;
}
