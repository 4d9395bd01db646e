/*
 * BibTeX and BibLaTeX.
 *
 * An entry that lacks a brace swallows those after it, so after a fault we go
 * back to the next entry's start.  Text that is being read for the second time
 * is suspect: in it, the start of an entry ends any open value.  That keeps
 * the work linear however many entries are broken.
 */

#include "base/text.h"
#include "reflist/format.h"
#include "reflist/macros.h"
#include "reflist/text_ids.h"

/* Fields that mean something only together with others. */
enum held {
	HELD_TITLE,
	HELD_SUBTITLE,
	HELD_EPRINT,
	HELD_TYPE,
	HELD_CLASS,
	HELD_COUNT
};

static const struct {
	const char *name;
	enum held slot;
} held_fields[] = {
	{ "title", HELD_TITLE },
	{ "subtitle", HELD_SUBTITLE },
	{ "eprint", HELD_EPRINT },
	{ "eprinttype", HELD_TYPE },
	{ "archiveprefix", HELD_TYPE },
	{ "primaryclass", HELD_CLASS },
	{ "eprintclass", HELD_CLASS },
};

struct bibtex {
	struct macros macros;
	struct buf value, held[HELD_COUNT];
	uint64_t suspect_end; /* an offset in the source */
	bool in_comment, recovering;
	bool after_text; /* not at the start of a line, or just after a } */
};

/* One attempt to read one item. */
struct parser {
	struct bibtex *bib;
	struct draft *draft;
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

static bool
piece_take(struct parser *p, struct str *piece)
{
	if (byte_take(&p->rest, '{'))
		return group_take(p, '}', piece);
	if (byte_take(&p->rest, '"'))
		return group_take(p, '"', piece);
	*piece = name_take(&p->rest);
	if (piece->len == 0)
		return fail(p, "a value is missing");
	*piece = macros_expand(&p->bib->macros, *piece);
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

	for (size_t i = 0; i < COUNT(held_fields); i++) {
		struct buf *held = &p->bib->held[held_fields[i].slot];

		if (!str_is_ci(p->field, held_fields[i].name))
			continue;
		if (held->len == 0)
			text_collapse(held, value);
		else if (held_fields[i].slot == HELD_EPRINT)
			break; /* a second one may contradict the first */
		return;
	}
	draft_offer(p->draft, role_of_field(p->field), value);
}

static void
eprint_offer(struct bibtex *bib, struct draft *draft)
{
	struct str eprint = buf_str(&bib->held[HELD_EPRINT]);
	struct str type = buf_str(&bib->held[HELD_TYPE]);
	struct str class = buf_str(&bib->held[HELD_CLASS]);

	/* Mendeley moves the archive of an old id into the class. */
	if (eprint.len >= 7 && mention_digits(str_head(eprint, 7)) == 7 &&
	    class.len > 0 && mention_has(type, "arxiv")) {
		buf_set(&bib->value, class);
		buf_add_byte(&bib->value, '/');
		buf_add(&bib->value, eprint);
		eprint = buf_str(&bib->value);
	}
	if (type.len == 0)
		draft_offer(draft, ROLE_EPRINT, eprint);
	else if (mention_has(type, "arxiv"))
		draft_offer(draft, ROLE_ARXIV, eprint);
	else if (str_is_ci(type, "doi"))
		draft_offer(draft, ROLE_DOI, eprint);
}

static void
held_offer(struct bibtex *bib, struct draft *draft)
{
	buf_set(&draft->title, buf_str(&bib->held[HELD_TITLE]));
	if (draft->title.len > 0 && bib->held[HELD_SUBTITLE].len > 0) {
		buf_add(&draft->title, STR(": "));
		buf_add(&draft->title, buf_str(&bib->held[HELD_SUBTITLE]));
	}
	eprint_offer(bib, draft);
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
	text_collapse(&p->draft->key, str_head(s, n));
	p->rest = str_skip(s, n);
}

static bool
entry_take(struct parser *p)
{
	for (size_t i = 0; i < HELD_COUNT; i++)
		p->bib->held[i].len = 0;
	key_take(p);
	for (;;) {
		bool parted = p->field.len == 0;

		while (byte_take(&p->rest, ','))
			parted = true;
		if (byte_take(&p->rest, p->closer))
			break;
		if (!parted)
			return fail(p, "expected a comma or the closing brace");
		if (!field_take(p))
			return false;
		field_offer(p);
	}
	held_offer(p->bib, p->draft);
	return true;
}

static bool
string_take(struct parser *p)
{
	if (!field_take(p))
		return false;
	byte_take(&p->rest, ',');
	p->closed = byte_take(&p->rest, p->closer);
	if (!p->closed)
		return fail(p, "expected the closing brace");
	return macros_define(
		   &p->bib->macros, p->field, buf_str(&p->bib->value)) ||
	    fail(p, "the abbreviations are past their size limit");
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
gap_skip(struct bibtex *bib, struct source *source)
{
	struct str s = source_rest(source);
	size_t i;

	for (i = 0; i < s.len && (s.ptr[i] != '@' || bib->in_comment); i++) {
		if (s.ptr[i] == '%' || s.ptr[i] == '\n')
			bib->in_comment = s.ptr[i] == '%';
		bib->after_text = follows_text(bib->after_text, s.ptr[i]);
	}
	source_take(source, i);
	return i < s.len;
}

static enum reader_result
fault_report(const struct parser *p, enum edge edge, struct reference *entry)
{
	draft_fail(p->draft, entry, "not valid BibTeX: ");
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
item_leave(struct bibtex *bib, struct source *source, enum item item, size_t n)
{
	bool whole = item == ITEM_ENTRY || item == ITEM_SILENT;

	if (item == ITEM_FAULTY && source->offset + n > bib->suspect_end)
		bib->suspect_end = source->offset + n;
	if (item != ITEM_STRAY)
		bib->recovering = !whole;
	bib->after_text = !whole;
	source_take(source, whole ? n : 1);
}

static enum reader_result
bibtex_next(struct reading *r, struct reference *entry)
{
	struct bibtex *bib = r->state;

	while (gap_skip(bib, &r->source)) {
		struct window w = source_window(&r->source, LIMIT_ENTRY_BYTES);
		struct parser p = { .bib = bib,
			.draft = &r->draft,
			.rest = w.text,
			.suspect = r->source.offset < bib->suspect_end };
		enum item item;

		draft_start(&r->draft, r->source.line, STR(""));
		item = item_take(&p);
		if (p.rest.len == 0 && w.edge == EDGE_OPEN && !p.closed &&
		    (item == ITEM_STRAY || item == ITEM_FAULTY)) {
			source_wait(&r->source, w);
			break;
		}
		w.text.len -= p.rest.len;
		draft_name(&r->draft, w.text);
		item_leave(bib, &r->source, item, w.text.len);
		if (item == ITEM_ENTRY)
			return draft_finish(&r->draft, entry);
		if (item == ITEM_FAULTY)
			return fault_report(&p, w.edge, entry);
	}
	return READER_HUNGRY;
}

static void
bibtex_release(void *state)
{
	struct bibtex *bib = state;

	macros_free(&bib->macros);
	buf_free(&bib->value);
	for (size_t i = 0; i < HELD_COUNT; i++)
		buf_free(&bib->held[i]);
}

const struct format format_bibtex = { sizeof(struct bibtex), bibtex_next,
	bibtex_release };
