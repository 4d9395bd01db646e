/*
 * Reads BibTeX and BibLaTeX, leniently: first the syntax of an item, which
 * bibtex_insert.c uses too, and then the entry that it makes.
 *
 * An entry that lacks a brace swallows those after it, so after a fault we go
 * back to the next entry's start.  Text that is being read for the second time
 * is suspect: in it, the start of an entry ends any open value.  That keeps
 * the work linear however many entries are broken.
 *
 * An entry inherits from the one that its crossref names, which BibTeX wants
 * later in the file and biber takes anywhere.  So the first crossref makes us
 * list every entry of the file by its key.
 */

#include <stdlib.h>

#include "reflist/private.h"

/* No entry type is longer, even Semantic Scholar's ['JournalArticle', ...]. */
#define TYPE_BYTES 128

/* The most words in a field's name, after the first. */
#define NAME_WORDS 3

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

/*
 * Tracks whether an @ after c would be in the middle of a line.  Spaces keep
 * the state; a line end or a closing brace clears it.
 */
static bool
follows_text(bool after_text, char c)
{
	return c == ' ' || c == '\t' ? after_text : c != '\n' && c != '}';
}

/* Reads up to and over a closer that lies outside all braces. */
static bool
delimited_take(struct bibtex_parser *p, char closer, struct str *group)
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
piece_take(struct bibtex_parser *p, struct str *piece)
{
	struct buf name = { 0 };
	struct str value = STR_NONE;

	if (byte_take(&p->rest, '{'))
		return delimited_take(p, '}', piece);
	if (byte_take(&p->rest, '"'))
		return delimited_take(p, '"', piece);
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

	/* Scopus writes "funding_text 1 = {...}". */
	for (size_t i = 0; i < NAME_WORDS && str_starts(p->rest, STR(" "));
	     i++) {
		struct str word = name_take(&p->rest);

		if (word.len > 0)
			name.len = (size_t)(word.ptr - name.ptr) + word.len;
	}
	p->field = name;
	p->lead = str_make(end, (size_t)(name.ptr - end));
	if (!byte_take(&p->rest, '='))
		return fail(p, "expected an equals sign");
	if (!value_take(p))
		return false;
	p->taken |= taken_bits(p);
	return true;
}

/* Fields that mean something only together with others. */
enum kept {
	KEPT_NONE,
	KEPT_EPRINT,
	KEPT_TYPE,
	KEPT_CLASS,
	KEPT_CROSSREF,
	KEPT_COLLABORATION,
	KEPT_COUNT
};

static const char *const kept_names[] = {
	[KEPT_EPRINT] = "eprint",
	[KEPT_TYPE] = "archiveprefix eprinttype",
	[KEPT_CLASS] = "primaryclass eprintclass",
	[KEPT_CROSSREF] = "crossref",
	[KEPT_COLLABORATION] = "collaboration",
};

struct bibtex {
	struct strmap macros; /* what @string defined, by lower-case name */
	size_t macro_bytes;
	struct strmap entries; /* where each is, by lower-case key */
	bool listed;           /* entries has been filled in */
	struct buf folded, kept[KEPT_COUNT];
	uint64_t suspect_end; /* an offset in the feed */
	bool recovering;      /* the text at hand is part of a faulty item */
	bool after_text; /* not at the start of a line, or just after a } */
};

enum item {
	ITEM_STRAY, /* an @ that starts nothing */
	ITEM_SILENT,
	ITEM_ENTRY,
	ITEM_FAULTY,
};

static void
field_offer(struct reflist *r, const struct bibtex_parser *p)
{
	struct str value = buf_str(&p->value);
	enum kept slot = LIST_FIND(kept_names, p->field);

	/* A second eprint is offered, as it may contradict the first. */
	if (slot != KEPT_NONE && r->bibtex->kept[slot].len == 0)
		text_collapse(&r->bibtex->kept[slot], value);
	else if (slot == KEPT_NONE || slot == KEPT_EPRINT)
		fields_offer(
		    &r->fields, p->field, role_of_field(p->field), value);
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
		buf_set(&bib->folded, class);
		buf_add_byte(&bib->folded, '/');
		buf_add(&bib->folded, eprint);
		eprint = buf_str(&bib->folded);
	}
	if (type.len == 0)
		fields_offer(fields, STR("eprint"), ROLE_EPRINT, eprint);
	else if (text_has(type, "arxiv"))
		fields_offer(fields, STR("eprint"), ROLE_ARXIV, eprint);
	else if (str_is_ci(type, "doi"))
		fields_offer(fields, STR("eprint"), ROLE_DOI, eprint);
	bib->kept[KEPT_EPRINT].len = 0;
}

static bool
entry_take(struct reflist *r, struct bibtex_parser *p)
{
	bibtex_key_take(p);
	text_collapse(&r->fields.values[ROLE_KEY], p->key);
	while (bibtex_field_next(p))
		field_offer(r, p);
	eprint_offer(r->bibtex, &r->fields);
	return p->closed;
}

static bool
string_take(struct bibtex *bib, struct bibtex_parser *p)
{
	while (bibtex_field_next(p)) {
		size_t size = p->field.len + p->value.len;

		strmap_remove(
		    &bib->macros, reference_fold_key(&bib->folded, p->field));
		if (p->value.len > LIMIT_ALIAS_BYTES ||
		    size > LIMIT_ENTRY_BYTES - bib->macro_bytes) {
			p->fault =
			    "the abbreviations are past their size limit";
			return false;
		}
		bib->macro_bytes += size;
		strmap_put(
		    &bib->macros, buf_str(&bib->folded), buf_str(&p->value));
	}
	return p->closed;
}

static enum item
item_take(struct reflist *r, struct bibtex_parser *p)
{
	struct bibtex *bib = r->bibtex;
	bool clear = bibtex_opens_clearly(p->rest), opens = bibtex_head_take(p);
	bool comment = str_is_ci(p->type, "comment");
	struct str ignored;

	if ((bib->after_text && (bib->recovering || !opens)) ||
	    (p->type.len == 0 && !clear) || (comment && !opens))
		return ITEM_STRAY;
	if (!opens) {
		p->fault = "expected an opening brace after the entry's type";
		return ITEM_FAULTY;
	}
	if (comment || str_is_ci(p->type, "preamble"))
		return delimited_take(p, p->closer, &ignored) ? ITEM_SILENT
							      : ITEM_FAULTY;
	r->has_content = true;
	if (str_is_ci(p->type, "string"))
		return string_take(bib, p) ? ITEM_SILENT : ITEM_FAULTY;
	return entry_take(r, p) ? ITEM_ENTRY : ITEM_FAULTY;
}

/* Notes the entry that text starts with, unless its key is taken. */
static void
entry_list(struct bibtex *bib, struct str text)
{
	struct bibtex_parser p = { .rest = text };
	struct str key;

	if (!bibtex_head_take(&p))
		return;
	bibtex_key_take(&p);
	key = reference_fold_key(&bib->folded, p.key);
	if (strmap_get(&bib->entries, key).ptr == NULL)
		strmap_put(&bib->entries, key, str_make(&text, sizeof(text)));
}

static void
entries_list(struct bibtex *bib, struct str text)
{
	bool after_text = false;
	size_t start = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] == '@' && !after_text &&
		    bibtex_opens(str_skip(text, i))) {
			entry_list(bib, str_skip(str_head(text, i), start));
			start = i;
		}
		after_text = follows_text(after_text, text.ptr[i]);
	}
	entry_list(bib, str_skip(text, start));
	bib->listed = true;
}

/* Whether an entry of this type holds many papers, each with its own title. */
static bool
is_container(struct str type)
{
	return !str_starts_ci(type, "in") &&
	    text_has_any(type, "collection|periodical|proceedings|reference");
}

/*
 * Gives the entry what it lacks.  From a volume, a paper in it takes only the
 * year and the place: the volume's title and identifiers are those of another
 * work. So are those of any parent, if the entry has a title of its own.
 */
static void
parent_inherit(struct reflist *r, struct str child_type, struct str text)
{
	struct bibtex_parser p = { .rest = text, .macros = &r->bibtex->macros };
	bool has_id = fields_have_id(&r->fields),
	     has_authors = r->fields.values[ROLE_AUTHORS].len > 0;
	bool has_title = r->fields.values[ROLE_TITLE].len > 0, part;

	bibtex_head_take(&p);
	bibtex_key_take(&p);
	part = is_container(p.type) ||
	    (str_starts_ci(child_type, "in") && text_has(p.type, "book") &&
		!str_starts_ci(p.type, "in"));
	r->fields.published |= part;
	while (bibtex_field_next(&p)) {
		enum role role = role_of_field(p.field);

		if (part && role == ROLE_TITLE)
			role = ROLE_JOURNAL;
		if (role == ROLE_YEAR ||
		    (role >= ROLE_JOURNAL && role <= ROLE_VOLUME &&
			(part || !has_title)))
			fields_describe(&r->fields, role, buf_str(&p.value));
		if (part || role == ROLE_IGNORED ||
		    str_is_ci(p.field, "crossref"))
			continue;
		if (role == ROLE_AUTHORS     ? !has_authors
			: role >= ROLE_TITLE ? !has_title
					     : !has_title && !has_id)
			field_offer(r, &p);
	}
	eprint_offer(r->bibtex, &r->fields);
	buf_free(&p.value);
}

/* The text of the entry's parent.  Absent if it has none. */
static struct str
parent_find(struct reflist *r)
{
	struct bibtex *bib = r->bibtex;
	struct str key = buf_str(&bib->kept[KEPT_CROSSREF]), place;
	struct str parent = STR_NONE;

	if (key.len == 0)
		return parent;
	if (!bib->listed)
		entries_list(bib, buf_str(&r->feed.text));
	key = reference_fold_key(&bib->folded, key);
	if ((place = strmap_get(&bib->entries, key)).ptr != NULL)
		memcpy(&parent, place.ptr, sizeof(parent));
	return str_limit(parent, LIMIT_ENTRY_BYTES);
}

/* INSPIRE gives one author "and others", and the collaboration in a field. */
static void
collaboration_offer(struct bibtex *bib, struct fields *fields)
{
	struct str name = buf_str(&bib->kept[KEPT_COLLABORATION]);

	if (name.len == 0)
		return;
	bib->folded.len = 0;
	buf_printf(&bib->folded, "{%.*s%s}", STR_ARG(name),
	    text_has(name, "collab") ? "" : " Collaboration");
	fields_describe(fields, ROLE_AUTHORS, buf_str(&bib->folded));
}

static void
entry_give(
    struct reflist *r, const struct bibtex_parser *p, struct reference *entry)
{
	struct bibtex *bib = r->bibtex;
	struct str parent = parent_find(r), crossref;

	if (parent.ptr != NULL)
		parent_inherit(r, p->type, parent);
	if (r->references)
		collaboration_offer(bib, &r->fields);
	buf_set(&r->fields.values[ROLE_TYPE], p->type);
	fields_finish(&r->fields, entry);
	crossref = buf_str(&bib->kept[KEPT_CROSSREF]);
	if (crossref.len > 0 && parent.ptr == NULL &&
	    entry->kind == REFERENCE_NO_IDENTIFIER)
		error_append(&entry->error,
		    ", and its crossref \"%.*s\" is not in this file",
		    STR_ARG(crossref));

	entry->offset = r->feed.offset;
	if (p->key.len > 0 && !is_container(p->type))
		entry->addable = ~p->taken & ((1U << BIB_FIELD_COUNT) - 1);
}

static void
fault_report(struct reflist *r, const struct bibtex_parser *p, enum edge edge,
    struct reference *entry)
{
	fields_fail(&r->fields, entry, "not valid BibTeX: ");
	error_append(&entry->error, "%s", p->fault);
	if (p->field.len > 0)
		error_append(&entry->error, ", at the field \"%.*s\"",
		    STR_ARG(p->field));
	if (p->rest.len == 0 && edge == EDGE_LIMIT)
		error_append(&entry->error,
		    " (looked as far as the limit of %zu MiB)",
		    LIMIT_ENTRY_BYTES / MIB);
}

/* Moves past a whole item, or else past its @ alone. */
static void
item_leave(struct bibtex *bib, struct text_feed *feed, enum item item, size_t n)
{
	bool whole = item == ITEM_ENTRY || item == ITEM_SILENT;

	if (item == ITEM_FAULTY && feed->offset + n > bib->suspect_end)
		bib->suspect_end = feed->offset + n;
	if (item != ITEM_STRAY)
		bib->recovering = !whole;
	bib->after_text = !whole;
	feed_take(feed, whole ? n : 1);
}

static struct bibtex *
bibtex_get(struct reflist *r)
{
	if (r->bibtex == NULL)
		r->bibtex = xcalloc(1, sizeof(*r->bibtex));
	return r->bibtex;
}

static bool
item_read(struct reflist *r, struct reference *entry)
{
	struct bibtex *bib = r->bibtex;
	struct window w = feed_window(&r->feed, LIMIT_ENTRY_BYTES);
	struct bibtex_parser p = { .rest = w.text,
		.macros = &bib->macros,
		.suspect = r->feed.offset < bib->suspect_end };
	enum item item;

	fields_start(&r->fields, r->feed.line, STR(""));
	for (size_t i = 0; i < KEPT_COUNT; i++)
		bib->kept[i].len = 0;
	item = item_take(r, &p);
	buf_free(&p.value);
	w.text.len -= p.rest.len;
	fields_name(&r->fields, w.text);
	if (item == ITEM_ENTRY)
		entry_give(r, &p, entry);
	if (item == ITEM_FAULTY)
		fault_report(r, &p, w.edge, entry);
	if ((item == ITEM_ENTRY || item == ITEM_FAULTY) &&
	    bib->kept[KEPT_CROSSREF].len > 0)
		entry->parent = buf_str(&bib->kept[KEPT_CROSSREF]);
	item_leave(bib, &r->feed, item, w.text.len);
	return item == ITEM_ENTRY || item == ITEM_FAULTY;
}

bool
bibtex_item_read(struct reflist *r, struct reference *entry)
{
	bibtex_get(r)->after_text = false;
	return item_read(r, entry);
}

/*
 * Removes the text between items up to an @ or the end of the line, and returns
 * it without any comment.
 */
static struct str
gap_take(struct bibtex *bib, struct text_feed *feed)
{
	struct str rest = feed_rest(feed);
	size_t n;

	for (n = 0; n < rest.len && !scan_is_in(rest.ptr[n], "@\n"); n++) {
		/* Within a word, % is part of a link. */
		if (rest.ptr[n] == '%' &&
		    (n == 0 || !ascii_is_alnum(rest.ptr[n - 1])))
			break;
		bib->after_text = follows_text(bib->after_text, rest.ptr[n]);
	}
	if (n < rest.len && rest.ptr[n] == '@') {
		feed_take(feed, n);
	} else {
		feed_take_line(feed, feed_line(feed, SIZE_MAX));

		/* An empty line ends what is left of a faulty item. */
		bib->recovering &= rest.ptr[0] != '\n' || bib->after_text ||
		    feed->offset < bib->suspect_end;
		bib->after_text = false;
	}
	return str_head(rest, n);
}

/* BibTeX ignores the text between items, but it may cite papers too. */
bool
bibtex_next(struct reflist *r, struct reference *entry)
{
	struct bibtex *bib = bibtex_get(r);

	while (feed_rest(&r->feed).len > 0) {
		unsigned long line = r->feed.line;
		struct str gap;

		if (feed_rest(&r->feed).ptr[0] == '@') {
			if (item_read(r, entry))
				return true;
			continue;
		}
		gap = gap_take(bib, &r->feed);
		if (bib->recovering || str_trim(gap).len == 0)
			continue;
		r->has_content = true;
		if (stray_text_read(r, gap, line, entry))
			return true;
	}
	return false;
}

void
bibtex_free(struct bibtex *bib)
{
	if (bib == NULL)
		return;
	strmap_free(&bib->macros);
	strmap_free(&bib->entries);
	buf_free(&bib->folded);
	for (size_t i = 0; i < KEPT_COUNT; i++)
		buf_free(&bib->kept[i]);
	free(bib);
}
