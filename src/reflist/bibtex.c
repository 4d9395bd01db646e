/*
 * BibTeX and BibLaTeX.
 *
 * An entry that lacks a brace swallows those after it, so after a fault we go
 * back to the next entry's start.  Text that is being read for the second time
 * is suspect: in it, the start of an entry ends any open value.  That keeps
 * the work linear however many entries are broken.
 */

#include "base/strmap.h"
#include "base/text.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* Fields that mean something only together with others. */
enum kept {
	KEPT_TITLE,
	KEPT_SUBTITLE,
	KEPT_EPRINT,
	KEPT_TYPE,
	KEPT_CLASS,
	KEPT_COUNT
};

static const struct {
	const char *name;
	enum kept slot;
} kept_fields[] = {
	{ "title", KEPT_TITLE },
	{ "subtitle", KEPT_SUBTITLE },
	{ "eprint", KEPT_EPRINT },
	{ "eprinttype", KEPT_TYPE },
	{ "archiveprefix", KEPT_TYPE },
	{ "primaryclass", KEPT_CLASS },
	{ "eprintclass", KEPT_CLASS },
};

struct bibtex {
	struct strmap macros; /* what @string defined, by lower-case name */
	size_t macro_bytes;
	struct buf folded;
	struct buf value, kept[KEPT_COUNT];
	uint64_t suspect_end; /* an offset in the feed */
	bool in_comment, recovering;
	bool after_text; /* not at the start of a line, or just after a } */
};

/* One attempt to read one item. */
struct parser {
	struct bibtex *bib;
	struct fields *fields;
	struct str rest;
	bool suspect;
	char closer;
	bool closed; /* the closer has been read */
	size_t expanded;
	struct str field;  /* the last one that was begun */
	const char *fault; /* set by whatever returns false */
};

enum item {
	ITEM_STRAY, /* an @ that starts nothing */
	ITEM_SILENT,
	ITEM_ENTRY,
	ITEM_FAULTY,
};

static bool
fail(struct parser *p, const char *fault)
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
	if (s->len == 0 || s->ptr[0] != c)
		return false;
	*s = str_skip(*s, 1);
	return true;
}

static struct str
name_take(struct str *s)
{
	struct str start, after;

	space_skip(s);
	for (start = after = *s; after.len > 0; *s = after) {
		int32_t c = text_next(&after);

		if (text_is_space(c) ||
		    (c < 0x80 && !ascii_is_alnum(c) &&
			strchr("\"#%(),={}@", c) != NULL))
			break;
	}
	return str_head(start, start.len - s->len);
}

/* Removes "@misc{" and returns the closer to expect, or 0 if it is not that. */
static char
head_take(struct str *s, struct str *type)
{
	str_take_ci(s, "@");
	while (s->len > 0 && s->ptr[0] == ' ')
		*s = str_skip(*s, 1);
	*type = str_head(*s, 0);
	while (type->len < s->len && ascii_is_alpha(s->ptr[type->len]))
		type->len++;
	*s = str_skip(*s, type->len);
	while (s->len > 0 && ascii_is_space(s->ptr[0]))
		*s = str_skip(*s, 1);
	if (type->len == 0)
		return 0;
	return str_take_ci(s, "{") ? '}' : str_take_ci(s, "(") ? ')' : 0;
}

bool
bibtex_opens(struct str text)
{
	struct str type;

	return str_starts(text, STR("@")) && head_take(&text, &type) != 0;
}

static bool
follows_text(bool after_text, char c)
{
	return c == ' ' || c == '\t' ? after_text : c != '\n' && c != '}';
}

/* Reads up to and over a closer that lies outside all braces. */
static bool
group_take(struct parser *p, char closer, struct str *group)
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
		after_text = follows_text(after_text, c);
	}
	p->rest = str_skip(s, i);
	return fail(p,
	    closer == '"' ? "a closing quote is missing"
			  : "a closing brace is missing");
}

/* A name in lower case, until the next call. */
static struct str
name_fold(struct bibtex *bib, struct str name)
{
	buf_set(&bib->folded, name);
	for (size_t i = 0; i < name.len; i++)
		bib->folded.ptr[i] = ascii_lower(name.ptr[i]);
	return buf_str(&bib->folded);
}

static bool
piece_take(struct parser *p, struct str *piece)
{
	struct str value;

	if (byte_take(&p->rest, '{'))
		return group_take(p, '}', piece);
	if (byte_take(&p->rest, '"'))
		return group_take(p, '"', piece);
	*piece = name_take(&p->rest);
	if (piece->len == 0)
		return fail(p, "a value is missing");
	value = strmap_get(&p->bib->macros, name_fold(p->bib, *piece));
	if (value.ptr != NULL)
		*piece = value;
	p->expanded += piece->len;
	return p->expanded <= LIMIT_ENTRY_BYTES ||
	    fail(p, "its abbreviations expand past the limit for one entry");
}

/* Reads "name = value" into p->field and the value buffer. */
static bool
field_take(struct parser *p)
{
	struct str name = name_take(&p->rest), piece;

	if (name.len == 0)
		return fail(p, "expected a field or the closing brace");
	p->field = name;
	if (!byte_take(&p->rest, '='))
		return fail(p, "expected an equals sign");
	p->bib->value.len = 0;
	do {
		if (!piece_take(p, &piece))
			return false;
		buf_add(&p->bib->value, piece);
	} while (byte_take(&p->rest, '#'));
	return true;
}

static void
field_offer(struct parser *p)
{
	struct str value = buf_str(&p->bib->value);

	for (size_t i = 0; i < COUNT(kept_fields); i++) {
		struct buf *kept = &p->bib->kept[kept_fields[i].slot];

		if (!str_is_ci(p->field, kept_fields[i].name))
			continue;
		if (kept->len == 0)
			text_collapse(kept, value);
		else if (kept_fields[i].slot == KEPT_EPRINT)
			break; /* a second one may contradict the first */
		return;
	}
	fields_offer(p->fields, role_of_field(p->field), value);
}

static void
eprint_offer(struct bibtex *bib, struct fields *fields)
{
	struct str eprint = buf_str(&bib->kept[KEPT_EPRINT]);
	struct str type = buf_str(&bib->kept[KEPT_TYPE]);
	struct str class = buf_str(&bib->kept[KEPT_CLASS]);

	/* Mendeley moves the archive of an old id into the class. */
	if (eprint.len >= 7 && text_digits(str_head(eprint, 7)) == 7 &&
	    class.len > 0 && text_has(type, "arxiv")) {
		buf_set(&bib->value, class);
		buf_add_byte(&bib->value, '/');
		buf_add(&bib->value, eprint);
		eprint = buf_str(&bib->value);
	}
	if (type.len == 0)
		fields_offer(fields, ROLE_EPRINT, eprint);
	else if (text_has(type, "arxiv"))
		fields_offer(fields, ROLE_ARXIV, eprint);
	else if (str_is_ci(type, "doi"))
		fields_offer(fields, ROLE_DOI, eprint);
}

static void
kept_offer(struct bibtex *bib, struct fields *fields)
{
	buf_set(&fields->title, buf_str(&bib->kept[KEPT_TITLE]));
	if (fields->title.len > 0 && bib->kept[KEPT_SUBTITLE].len > 0) {
		buf_add(&fields->title, STR(": "));
		buf_add(&fields->title, buf_str(&bib->kept[KEPT_SUBTITLE]));
	}
	eprint_offer(bib, fields);
}

static void
key_take(struct parser *p)
{
	struct str s;
	size_t n = 0;

	space_skip(&p->rest);
	s = p->rest;
	while (n < s.len && s.ptr[n] != p->closer &&
	    strchr(",\n={}", s.ptr[n]) == NULL)
		n++;
	if (n < s.len && s.ptr[n] == '=')
		return; /* there is no key, and that was a field's name */
	text_collapse(&p->fields->key, str_head(s, n));
	p->rest = str_skip(s, n);
}

static bool
entry_take(struct parser *p)
{
	for (size_t i = 0; i < KEPT_COUNT; i++)
		p->bib->kept[i].len = 0;
	key_take(p);
	for (;;) {
		bool separated = p->field.len == 0;

		while (byte_take(&p->rest, ','))
			separated = true;
		if (byte_take(&p->rest, p->closer))
			break;
		if (!separated)
			return fail(p, "expected a comma or the closing brace");
		if (!field_take(p))
			return false;
		field_offer(p);
	}
	kept_offer(p->bib, p->fields);
	return true;
}

static bool
string_take(struct parser *p)
{
	struct bibtex *bib = p->bib;
	size_t size;

	if (!field_take(p))
		return false;
	byte_take(&p->rest, ',');
	p->closed = byte_take(&p->rest, p->closer);
	if (!p->closed)
		return fail(p, "expected the closing brace");
	strmap_remove(&bib->macros, name_fold(bib, p->field));
	size = p->field.len + bib->value.len;
	if (bib->value.len > LIMIT_ALIAS_BYTES ||
	    size > LIMIT_ENTRY_BYTES - bib->macro_bytes)
		return fail(p, "the abbreviations are past their size limit");
	bib->macro_bytes += size;
	strmap_put(&bib->macros, buf_str(&bib->folded), buf_str(&bib->value));
	return true;
}

static enum item
item_take(struct parser *p)
{
	struct str type, ignored;
	bool comment;

	p->closer = head_take(&p->rest, &type);
	comment = str_is_ci(type, "comment");
	if (p->bib->recovering && p->bib->after_text)
		return ITEM_STRAY;
	if (p->closer == 0) {
		p->fault = "expected an opening brace after the entry's type";
		return p->bib->after_text || comment || type.len == 0
		    ? ITEM_STRAY
		    : ITEM_FAULTY;
	}
	if (comment || str_is_ci(type, "preamble"))
		return group_take(p, p->closer, &ignored) ? ITEM_SILENT
							  : ITEM_FAULTY;
	if (str_is_ci(type, "string"))
		return string_take(p) ? ITEM_SILENT : ITEM_FAULTY;
	return entry_take(p) ? ITEM_ENTRY : ITEM_FAULTY;
}

/* Drops what lies between items.  Says whether an @ comes next. */
static bool
gap_skip(struct bibtex *bib, struct feed *feed)
{
	struct str s = feed_rest(feed);
	size_t i;

	for (i = 0; i < s.len && (s.ptr[i] != '@' || bib->in_comment); i++) {
		if (s.ptr[i] == '%' || s.ptr[i] == '\n')
			bib->in_comment = s.ptr[i] == '%';
		bib->after_text = follows_text(bib->after_text, s.ptr[i]);
	}
	feed_take(feed, i);
	return i < s.len;
}

static enum reader_result
fault_report(const struct parser *p, enum edge edge, struct reference *entry)
{
	fields_fail(p->fields, entry, "not valid BibTeX: ");
	error_append(&entry->error, "%s", p->fault);
	if (p->field.len > 0)
		error_append(&entry->error, ", at the field \"%.*s\"",
		    STR_ARG(p->field));
	if (p->rest.len == 0 && edge == EDGE_LIMIT)
		error_append(&entry->error,
		    " (looked as far as the limit of %zu MiB)",
		    LIMIT_ENTRY_BYTES / MIB);
	return READER_ENTRY;
}

/* Moves past a whole item, or else past its @ alone. */
static void
item_leave(struct bibtex *bib, struct feed *feed, enum item item, size_t n)
{
	bool whole = item == ITEM_ENTRY || item == ITEM_SILENT;

	if (item == ITEM_FAULTY && feed->offset + n > bib->suspect_end)
		bib->suspect_end = feed->offset + n;
	if (item != ITEM_STRAY)
		bib->recovering = !whole;
	bib->after_text = !whole;
	feed_take(feed, whole ? n : 1);
}

static enum reader_result
bibtex_next(struct reading *r, struct reference *entry)
{
	struct bibtex *bib = r->state;

	while (gap_skip(bib, &r->feed)) {
		struct window w = feed_window(&r->feed, LIMIT_ENTRY_BYTES);
		struct parser p = { .bib = bib,
			.fields = &r->fields,
			.rest = w.text,
			.suspect = r->feed.offset < bib->suspect_end };
		enum item item;

		fields_start(&r->fields, r->feed.line, STR(""));
		item = item_take(&p);
		if (p.rest.len == 0 && w.edge == EDGE_OPEN && !p.closed &&
		    (item == ITEM_STRAY || item == ITEM_FAULTY)) {
			feed_wait(&r->feed, w);
			break;
		}
		w.text.len -= p.rest.len;
		fields_name(&r->fields, w.text);
		item_leave(bib, &r->feed, item, w.text.len);
		if (item == ITEM_ENTRY)
			return fields_finish(&r->fields, entry);
		if (item == ITEM_FAULTY)
			return fault_report(&p, w.edge, entry);
	}
	return READER_HUNGRY;
}

static void
bibtex_release(void *state)
{
	struct bibtex *bib = state;

	strmap_free(&bib->macros);
	buf_free(&bib->folded);
	buf_free(&bib->value);
	for (size_t i = 0; i < KEPT_COUNT; i++)
		buf_free(&bib->kept[i]);
}

const struct format format_bibtex = { sizeof(struct bibtex), bibtex_next,
	bibtex_release };
