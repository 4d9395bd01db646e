/*
 * Reads BibTeX and BibLaTeX into entries.
 *
 * An entry that lacks a brace swallows those after it, so after a fault we go
 * back to the next entry's start.  Text that is being read for the second time
 * is suspect: in it, the start of an entry ends any open value.  That keeps
 * the work linear however many entries are broken.
 *
 * An entry inherits from the one that its crossref names, which BibTeX wants
 * later in the file and biber takes anywhere.  So the first entries are kept,
 * and the first child whose parent is not among them makes us look ahead.
 */

#include <stdlib.h>

#include "alias/scan.h"
#include "base/text.h"
#include "reflist/bibtex_syntax.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* Fields that mean something only together with others. */
enum kept {
	KEPT_EPRINT,
	KEPT_TYPE,
	KEPT_CLASS,
	KEPT_CROSSREF,
	KEPT_COUNT
};

static const struct {
	const char *name;
	enum kept slot;
} kept_fields[] = {
	{ "eprint", KEPT_EPRINT },
	{ "eprinttype", KEPT_TYPE },
	{ "archiveprefix", KEPT_TYPE },
	{ "primaryclass", KEPT_CLASS },
	{ "eprintclass", KEPT_CLASS },
	{ "crossref", KEPT_CROSSREF },
};

struct bibtex {
	struct strmap macros; /* what @string defined, by lower-case name */
	size_t macro_bytes;
	struct strmap entries; /* their text, by lower-case key */
	struct strmap parents; /* the keys that a crossref has named */
	bool looked_ahead;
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

	for (size_t i = 0; i < COUNT(kept_fields); i++) {
		struct buf *kept = &r->bibtex->kept[kept_fields[i].slot];

		if (!str_is_ci(p->field, kept_fields[i].name))
			continue;
		if (kept->len == 0)
			text_collapse(kept, value);
		else if (kept_fields[i].slot == KEPT_EPRINT)
			break; /* a second one may contradict the first */
		return;
	}
	fields_offer(&r->fields, p->field, role_of_field(p->field), value);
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
	for (size_t i = 0; i < KEPT_COUNT; i++)
		r->bibtex->kept[i].len = 0;
	bibtex_key_take(p);
	text_collapse(&r->fields.key, p->key);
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
		return bibtex_group_take(p, p->closer, &ignored) ? ITEM_SILENT
								 : ITEM_FAULTY;
	r->has_content = true;
	if (str_is_ci(p->type, "string"))
		return string_take(bib, p) ? ITEM_SILENT : ITEM_FAULTY;
	return entry_take(r, p) ? ITEM_ENTRY : ITEM_FAULTY;
}

static void
entry_keep(struct bibtex *bib, struct str key, struct str text)
{
	key = reference_fold_key(&bib->folded, key);
	if (strmap_get(&bib->entries, key).ptr == NULL)
		strmap_put(&bib->entries, key, text);
}

/* Keeps every entry in text, each up to the start of the next. */
static void
entries_keep(struct bibtex *bib, struct str text)
{
	struct bibtex_parser p = { 0 };
	bool after_text = false;
	size_t start = 0;

	for (size_t i = 0; i <= text.len; i++) {
		if (i == text.len ||
		    (text.ptr[i] == '@' && !after_text &&
			bibtex_opens(str_skip(text, i)))) {
			p.rest = str_skip(str_head(text, i), start);
			p.closer = 0;
			if (bibtex_head_take(&p)) {
				bibtex_key_take(&p);
				entry_keep(bib, p.key,
				    str_skip(str_head(text, i), start));
			}
			start = i;
		}
		if (i < text.len)
			after_text =
			    bibtex_follows_text(after_text, text.ptr[i]);
	}
}

/* Whether an entry of this type holds many papers, each with its own title. */
static bool
is_container(struct str type)
{
	static const char *const parts[] = { "collection", "periodical",
		"proceedings", "reference" };

	return !str_starts_ci(type, "in") &&
	    text_has_any(type, parts, COUNT(parts));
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
	     has_authors = r->fields.said[ROLE_AUTHORS].len > 0;
	bool has_title = r->fields.said[ROLE_TITLE].len > 0, part;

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
		    (role >= ROLE_JOURNAL && role <= ROLE_VOLUME && part))
			fields_describe(&r->fields, role, buf_str(&p.value));
		else if (part || role == ROLE_IGNORED)
			continue;
		else if (role == ROLE_AUTHORS ? !has_authors
			: role >= ROLE_TITLE  ? !has_title
					      : !has_title && !has_id)
			field_offer(r, &p);
	}
	eprint_offer(r->bibtex, &r->fields);
	buf_free(&p.value);
}

/* The text of the entry's parent, if it has one.  False to wait for more. */
static bool
parent_find(struct reflist *r, struct str *parent)
{
	struct bibtex *bib = r->bibtex;
	struct str key = buf_str(&bib->kept[KEPT_CROSSREF]);
	struct window ahead;

	*parent = STR_NONE;
	if (key.len == 0)
		return true;
	strmap_put(
	    &bib->parents, reference_fold_key(&bib->folded, key), STR(""));
	*parent = strmap_get(&bib->entries, buf_str(&bib->folded));
	if (parent->ptr != NULL || bib->looked_ahead)
		return true;
	ahead = feed_window(&r->feed, LIMIT_CROSSREF_AHEAD_BYTES);
	if (ahead.edge == EDGE_OPEN) {
		feed_wait(&r->feed, ahead);
		return false;
	}
	entries_keep(bib, ahead.text);
	bib->looked_ahead = true;
	*parent =
	    strmap_get(&bib->entries, reference_fold_key(&bib->folded, key));
	return true;
}

static bool
entry_give(struct reflist *r, const struct bibtex_parser *p, struct str text,
    struct reference *entry)
{
	struct bibtex *bib = r->bibtex;
	struct str parent, crossref;

	if (!parent_find(r, &parent))
		return false;
	if (parent.ptr != NULL)
		parent_inherit(r, p->type, parent);
	buf_set(&r->fields.said[ROLE_TYPE], p->type);
	fields_finish(&r->fields, entry);
	crossref = buf_str(&bib->kept[KEPT_CROSSREF]);
	if (crossref.len > 0 && parent.ptr == NULL &&
	    entry->kind == REFERENCE_NO_IDENTIFIER)
		error_append(&entry->error,
		    ", and its crossref \"%.*s\" is not in this file",
		    STR_ARG(crossref));

	/* What a parent gained, its children would inherit. */
	entry->offset = r->feed.offset;
	if (p->key.len > 0 && !is_container(p->type) &&
	    strmap_get(&bib->parents, reference_fold_key(&bib->folded, p->key))
		    .ptr == NULL)
		entry->addable = ~p->taken & ((1U << BIB_FIELD_COUNT) - 1);
	if (r->feed.offset < LIMIT_CROSSREF_BEHIND_BYTES)
		entry_keep(bib, p->key, text);
	return true;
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

static enum bibtex_step
item_read(struct reflist *r, struct reference *entry)
{
	struct bibtex *bib = r->bibtex;
	struct window w = feed_window(&r->feed, LIMIT_ENTRY_BYTES);
	struct bibtex_parser p = { .rest = w.text,
		.macros = &bib->macros,
		.suspect = r->feed.offset < bib->suspect_end };
	enum item item;

	fields_start(&r->fields, r->feed.line, STR(""));
	item = item_take(r, &p);
	buf_free(&p.value);
	if (w.edge == EDGE_OPEN &&
	    (item == ITEM_STRAY || item == ITEM_FAULTY) && p.rest.len < KIB) {
		feed_wait(&r->feed, w);
		return BIBTEX_HUNGRY;
	}
	w.text.len -= p.rest.len;
	fields_name(&r->fields, w.text);
	if (item == ITEM_ENTRY && !entry_give(r, &p, w.text, entry))
		return BIBTEX_HUNGRY;
	if (item == ITEM_FAULTY)
		fault_report(r, &p, w.edge, entry);
	item_leave(bib, &r->feed, item, w.text.len);
	return item == ITEM_ENTRY || item == ITEM_FAULTY ? BIBTEX_ENTRY
							 : BIBTEX_SILENT;
}

enum bibtex_step
bibtex_item_read(struct reflist *r, struct reference *entry)
{
	bibtex_get(r)->after_text = false;
	return item_read(r, entry);
}

/* The length of what precedes a comment or an @ in a line between items. */
static size_t
gap_measure(struct bibtex *bib, struct str line)
{
	size_t i;

	for (i = 0; i < line.len && line.ptr[i] != '@'; i++) {
		/* Within a word, % is part of a link. */
		if (line.ptr[i] == '%' &&
		    (i == 0 || !ascii_is_alnum(line.ptr[i - 1])))
			break;
		bib->after_text =
		    bibtex_follows_text(bib->after_text, line.ptr[i]);
	}
	return i;
}

/* BibTeX ignores the text between items, but it may cite papers too. */
static enum reader_result
bibtex_next(struct reflist *r, struct reference *entry)
{
	struct bibtex *bib = bibtex_get(r);

	for (;;) {
		struct str rest = feed_rest(&r->feed), gap;
		unsigned long number = r->feed.line;
		enum bibtex_step step;
		struct window line;

		if (str_starts(rest, STR("@"))) {
			if ((step = item_read(r, entry)) == BIBTEX_SILENT)
				continue;
			return step == BIBTEX_ENTRY ? READER_ENTRY
						    : READER_HUNGRY;
		}
		line = feed_until(&r->feed, "\n@", LIMIT_ENTRY_BYTES);
		if (line.edge == EDGE_OPEN)
			return READER_HUNGRY;
		gap = str_head(line.text, gap_measure(bib, line.text));
		if (gap.len == line.text.len && gap.len < rest.len &&
		    rest.ptr[gap.len] == '@') {
			feed_take(&r->feed, gap.len);
		} else {
			feed_take_line(&r->feed, line);
			bib->recovering &= line.text.len > 0 ||
			    bib->after_text ||
			    r->feed.offset < bib->suspect_end;
			bib->after_text = false;
		}
		if (bib->recovering || str_trim(gap).len == 0)
			continue;
		r->has_content = true;
		if (reading_pass(r, gap, number, entry))
			return READER_ENTRY;
	}
}

void
bibtex_free(struct bibtex *bib)
{
	if (bib == NULL)
		return;
	strmap_free(&bib->macros);
	strmap_free(&bib->entries);
	strmap_free(&bib->parents);
	buf_free(&bib->folded);
	for (size_t i = 0; i < KEPT_COUNT; i++)
		buf_free(&bib->kept[i]);
	free(bib);
}

const struct format format_bibtex = { .next = bibtex_next };
