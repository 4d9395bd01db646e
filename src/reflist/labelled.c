/*
 * Formats that put a label on each field: tagged lines such as RIS's, YAML, the
 * records of XML exports, and the .bbl files of REVTeX, ACM and biber.  Each
 * has a few lines that find the labels and values, and fields.c does the rest.
 */

#include <stdio.h>

#include "reflist/private.h"

/* The elements of one XML record that are looked at. */
#define MAX_ELEMENTS 2000

/* Tagged lines */

struct tag_set {
	/* Lines that a file of this format has, and no other. */
	const char *signs[4];
	const char *first; /* the tag that a record has once, mostly first */
	const char *last;  /* the one that ends it, or NULL */
	const char *roles[ROLE_COUNT]; /* the tags, separated by spaces */
};

static const struct tag_set tag_sets[] = {
	/* RIS */
	{ { "TY  -", "TY -", "ER  -", "ER -" }, "TY", "ER",
	    { [ROLE_DOI] = "DO DI",
		[ROLE_LINK] = "UR LK L1 L2 L3",
		[ROLE_JOURNAL] = "JO JF JA J1 J2 T2 BT",
		[ROLE_PUBLISHER] = "PB",
		[ROLE_VOLUME] = "VL",
		[ROLE_ISSUE] = "IS",
		[ROLE_PAGES] = "SP",
		[ROLE_WHERE] = "DB AN M1 M3",
		[ROLE_NOTE] = "N1 C1",
		[ROLE_OTHER] =
		    "AV C2 C3 C4 C5 C6 C7 C8 CN L4 M2 SN U1 U2 U3 U4 U5",
		[ROLE_TITLE] = "TI T1",
		[ROLE_AUTHORS] = "AU A1",
		[ROLE_EDITORS] = "ED A2",
		[ROLE_YEAR] = "PY Y1 DA",
		[ROLE_TYPE] = "TY",
		[ROLE_KEY] = "ID" } },
	/* EndNote, refer and ADS */
	{ { "%0 ", "%A ", "%R ", "%T " }, "%0", NULL,
	    { [ROLE_LINK] = "%R %U %Y %>",
		[ROLE_JOURNAL] = "%J %B",
		[ROLE_PUBLISHER] = "%I",
		[ROLE_VOLUME] = "%V",
		[ROLE_ISSUE] = "%N",
		[ROLE_PAGES] = "%P",
		[ROLE_NOTE] = "%Z %O %M",
		[ROLE_TITLE] = "%T",
		[ROLE_AUTHORS] = "%A",
		[ROLE_EDITORS] = "%E",
		[ROLE_YEAR] = "%D",
		[ROLE_TYPE] = "%0",
		[ROLE_KEY] = "%F" } },
	/* PubMed */
	{ { "PMID- " }, "PMID", NULL,
	    { [ROLE_LINK] = "LID AID",
		[ROLE_JOURNAL] = "JT",
		[ROLE_VOLUME] = "VI",
		[ROLE_ISSUE] = "IP",
		[ROLE_PAGES] = "PG",
		[ROLE_TITLE] = "TI",
		[ROLE_AUTHORS] = "FAU CN",
		[ROLE_YEAR] = "DP" } },
	/* Web of Science */
	{ { "PT J\n", "PT C\n", "PT B\n", "PT S\n" }, "PT", "ER",
	    { [ROLE_DOI] = "DI",
		[ROLE_JOURNAL] = "SO",
		[ROLE_VOLUME] = "VL",
		[ROLE_ISSUE] = "IS",
		[ROLE_PAGES] = "BP",
		[ROLE_ARTICLE_NUMBER] = "AR",
		[ROLE_WHERE] = "UT",
		[ROLE_TITLE] = "TI",
		[ROLE_AUTHORS] = "AU",
		[ROLE_YEAR] = "PY" } },
	/* RefWorks */
	{ { "RT Journal", "RT Conference", "RT Book", "RT Generic" }, "RT",
	    NULL,
	    { [ROLE_DOI] = "DO",
		[ROLE_LINK] = "UL LK",
		[ROLE_JOURNAL] = "JF JO T2",
		[ROLE_VOLUME] = "VO",
		[ROLE_PAGES] = "SP",
		[ROLE_NOTE] = "NO",
		[ROLE_TITLE] = "T1",
		[ROLE_AUTHORS] = "A1",
		[ROLE_YEAR] = "YR",
		[ROLE_TYPE] = "RT" } },
};

const struct tag_set *
tag_set_find(struct str text)
{
	/* "%A " could start a comment in BibTeX or TeX. */
	if (str_starts(text, STR("%")) && !str_starts(text, STR("%0 ")) &&
	    !(text_has(str_limit(text, 2 * KIB), "\n%T ") ||
		text_has(str_limit(text, 2 * KIB), "\n%D ")))
		return NULL;
	for (size_t i = 0; i < COUNT(tag_sets); i++)
		for (size_t k = 0; k < 4 && tag_sets[i].signs[k] != NULL; k++)
			if (str_starts(text, str_from(tag_sets[i].signs[k])))
				return &tag_sets[i];
	return NULL;
}

/* Whether word is "%T", "TI" or "PMID", as the format has it. */
static bool
is_tag(const struct tag_set *set, struct str word)
{
	struct str rest = word;

	if (set->first[0] == '%')
		return word.len == 2 && word.ptr[0] == '%';
	scan_while(&rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
	return rest.len == 0 && word.len >= 2 &&
	    word.len <= strlen(set->first) && !ascii_is_digit(word.ptr[0]);
}

/* Removes the tag of a line such as "TI  - Title", and returns it. */
static struct str
tag_take(const struct tag_set *set, struct str *line)
{
	bool is_ris = set == tag_sets,
	     dashed = strchr(set->signs[0], '-') != NULL;
	struct str rest = text_skip_bom(*line), tag;

	/* RIS has a space before its dash, and so can allow indented tags. */
	if (is_ris)
		rest = str_trim(rest);
	if (!is_tag(set, tag = scan_until(&rest, " \t-")))
		return STR_NONE;
	if (str_is(tag, "ER") && text_words(rest) == 0)
		return tag;
	if ((scan_while(&rest, " \t").len == 0 && is_ris) ||
	    (dashed && !scan_byte(&rest, '-')))
		return STR_NONE;
	*line = rest;
	return tag;
}

static void
tag_offer(struct reflist *r, struct str tag, struct str value)
{
	struct buf *pages = &r->fields.values[ROLE_PAGES];
	enum role role = LIST_FIND(r->tags->roles, tag);

	if (str_is(tag, "EP") && pages->len > 0) {
		buf_add(pages, STR("--"));
		text_collapse(pages, value);
	}

	/* Web of Science has an author on each line, and ADS all on one. */
	for (char end = text_has(value, ";") ? ';' : '\n';
	     role == ROLE_AUTHORS && value.len > 0;)
		fields_describe(&r->fields, role, str_cut(&value, end));
	fields_offer(&r->fields, tag, role, value);
}

/* Removes a field, with the lines that continue it, and returns its tag. */
static struct str
tagged_field_take(struct reflist *r, struct str *value)
{
	struct str rest = feed_rest(&r->feed), start = rest, line;
	struct str tag;

	*value = str_cut(&rest, '\n');
	tag = tag_take(r->tags, value);
	while (tag.len > 0 && !str_is(tag, "ER") && rest.len > 0) {
		struct str after = rest;

		line = str_cut(&after, '\n');
		if (tag_take(r->tags, &line).len > 0)
			break;
		value->len = (size_t)(line.ptr - value->ptr) + line.len;
		rest = after;
	}
	feed_take(&r->feed, start.len - rest.len);
	return tag;
}

static struct str
tag_peek(const struct reflist *r)
{
	struct str rest = feed_rest(&r->feed), line = str_cut(&rest, '\n');

	return tag_take(r->tags, &line);
}

/* Reads a record.  False if it was only stray tags that say nothing. */
static bool
tagged_record_read(struct reflist *r, struct reference *entry)
{
	const struct tag_set *set = r->tags;
	struct str start = feed_rest(&r->feed), tag, value;
	bool typed = false, paused = false, ended = false;

	/*
	 * Some exports put a record's type last.  But if the last record had it
	 * first, tags that come straight after that record belong to none.
	 */
	bool trailing = r->type_first &&
	    !str_ends_ci(str_head(buf_str(&r->feed.text), r->feed.at), "\n\n");

	fields_start(&r->fields, r->feed.line,
	    str_head(start, str_find_byte(start, '\n')));
	r->type_first = str_is(tag_peek(r), set->first);
	while (!ended && (tag = tag_peek(r)).len > 0) {
		if (str_is(tag, set->first) &&
		    feed_rest(&r->feed).ptr != start.ptr &&
		    (typed || paused || trailing))
			break;
		if (paused && set->last == NULL && !typed)
			break;
		typed |= str_is(tag, set->first);
		tagged_field_take(r, &value);
		paused = str_ends_ci(value, "\n");
		if (!(ended = str_is(tag, "ER")))
			tag_offer(r, tag, value);
	}
	if (fields_fail_large(
		&r->fields, entry, start.len - feed_rest(&r->feed).len))
		return true;
	if (typed && !ended && set->last != NULL &&
	    feed_rest(&r->feed).len == 0) {
		fields_fail(&r->fields, entry,
		    "the file ends before this record's \"ER\" line; was it cut short?");
		return true;
	}
	fields_finish(&r->fields, entry);
	return typed || entry->kind != REFERENCE_NO_IDENTIFIER ||
	    entry->title.len > 0;
}

bool
tagged_next(struct reflist *r, struct reference *entry)
{
	while (feed_rest(&r->feed).len > 0) {
		unsigned long line = r->feed.line;
		struct str text;

		if (tag_peek(r).len > 0) {
			if (tagged_record_read(r, entry))
				return true;
			continue;
		}
		tagged_field_take(r, &text);
		if (stray_text_read(r, text, line, entry))
			return true;
	}
	return false;
}

/* YAML, as CSL, CITATION.cff and Hayagriva use it, and "Title: ..." lines */

struct yaml_line {
	size_t column; /* of its key or value */
	bool dashed;   /* it starts an item of a list */
	struct str key, value;
};

static struct yaml_line
yaml_line_take(struct str *text)
{
	struct str line = str_cut(text, '\n'), rest = line, key;
	struct yaml_line y = { 0 };

	scan_while(&rest, " ");
	while (str_take_ci(&rest, "- "))
		y.dashed = true;
	scan_while(&rest, " ");
	y.column = line.len - rest.len;
	y.value = rest;
	key = scan_letters(&rest, "0123456789_-");
	if (key.len > 0 && scan_byte(&rest, ':') &&
	    (rest.len == 0 || rest.ptr[0] == ' ')) {
		y.key = key;
		y.value = rest;
	}
	y.value = str_trim(y.value);
	if (y.key.len == 0 &&
	    (str_starts(y.value, STR("#")) || str_is(y.value, "---") ||
		str_is(y.value, "...")))
		y.value.len = 0;
	return y;
}

/* Whether every line at the margin has a key, and some key is "title". */
bool
yaml_is_bibliography(struct str text)
{
	bool titled = false, closed = false;

	while (str_find_byte(text, '\n') < text.len) {
		bool rule = str_starts(text, STR("---"));
		struct yaml_line y = yaml_line_take(&text);

		/* A document's front matter is YAML, but then comes its text.
		 */
		if (y.key.len == 0 && y.value.len > 0 &&
		    (y.column == 0 || closed))
			return false;
		titled |= str_is_ci(y.key, "title");
		closed = rule ? titled : closed && y.key.len == 0;
	}
	return titled;
}

/* Removes the lines that continue a value, and returns it without quotes. */
static struct str
yaml_value_take(struct str *text, struct yaml_line y)
{
	struct str value = y.value, rest = *text;

	while (value.len > 0 && rest.len > 0) {
		struct str line = str_cut(&rest, '\n'), words = line;

		if (scan_while(&words, " ").len <=
			y.column - (y.key.len == 0) &&
		    words.len > 0)
			break;
		value.len = (size_t)(line.ptr - value.ptr) + line.len;
		*text = rest;
	}
	value = str_trim(value);
	if (value.len > 1 && scan_is_in(value.ptr[0], "\"'") &&
	    value.ptr[value.len - 1] == value.ptr[0])
		return str_make(value.ptr + 1, value.len - 2);
	if (scan_byte(&value, '>') || scan_byte(&value, '|'))
		scan_while(&value, "+-");
	else
		value.len = str_find(value, STR(" #")); /* a comment */
	return value;
}

/* Whether a key holds a list of other works, each an entry of its own. */
static bool
yaml_holds_works(struct str key)
{
	return str_is_among(key,
	    "entries items papers preferred-citation publications references");
}

/* Offers a value that is nested under a field of the entry. */
static void
yaml_nested_offer(struct fields *fields, struct person *person,
    struct str field, struct str key, struct str value)
{
	enum role role = role_of_field(field);

	if (role_names_people(role)) {
		if (!person_offer(fields, person, key, value) &&
		    (key.len == 0 || str_is(key, "literal") ||
			str_is(key, "name")))
			fields_describe(fields, role, value);
	} else if (str_is(field, "parent")) {
		if (str_is_among(key, "title volume"))
			fields_describe(fields,
			    str_is(key, "title") ? ROLE_JOURNAL : ROLE_VOLUME,
			    value);
	} else if (role != ROLE_NONE) {
		fields_offer(fields, field, role, value);
	} else if (!field_is_foreign(field)) {
		fields_offer(fields, field, ROLE_OTHER, value);
	}
}

/* Reads the mapping that starts the text, whose keys are in this column. */
static void
yaml_item_take(struct fields *fields, struct str *text, size_t column)
{
	struct person person = { ROLE_AUTHORS, STR_NONE, STR_NONE };
	struct str field = STR(""), first = STR("");

	for (struct str rest = *text; rest.len > 0; *text = rest) {
		struct yaml_line y = yaml_line_take(&rest);
		struct str value = yaml_value_take(&rest, y);

		if (y.key.len + y.value.len == 0)
			continue;
		if (y.column < column ||
		    (y.column == column && field.len > 0 &&
			(y.dashed || str_eq(y.key, first) ||
			    yaml_holds_works(y.key))))
			break;
		if (y.dashed || y.column == column)
			person_end(fields, &person);
		if (y.column > column) {
			yaml_nested_offer(fields, &person, field, y.key, value);
			continue;
		}
		field = y.key;
		first = first.len > 0 ? first : field;
		if (role_names_people(role_of_field(field))) {
			person.role = role_of_field(field);
			fields_offer_names(fields, person.role, value);
		} else {
			fields_offer(fields, field,
			    str_is(field, "id") ? ROLE_KEY
						: role_of_field(field),
			    value);
		}
	}
	person_end(fields, &person);
}

/*
 * Whether text names a paper that the entry made of it has passed over, as
 * under a key that is not known.  An abstract is expected to.
 */
static bool
yaml_names_more(struct str text, const struct reference *entry)
{
	struct text_ids ids = { .rest = text };
	bool more = false;

	while (text_ids_next(&ids))
		more |= ids.kind == TEXT_ID_PROVEN &&
		    (entry->kind == REFERENCE_NO_IDENTIFIER ||
			(reference_cites(entry, ALIAS_ARXIV) &&
			    ids.alias.kind == ALIAS_ARXIV &&
			    !str_eq(alias_value(&ids.alias),
				alias_value(&entry->alias))));
	return more && !text_has_any(text, "abstract:|note:");
}

bool
yaml_next(struct reflist *r, struct reference *entry)
{
	bool found = false;

	r->has_content = true;
	while (!found && feed_rest(&r->feed).len > 0) {
		struct str text = feed_rest(&r->feed), rest = text;
		struct yaml_line y = yaml_line_take(&rest);

		/* Any other key with nothing after it only groups the items. */
		if (y.key.len > 0 && !yaml_holds_works(y.key) &&
		    (y.dashed || y.value.len > 0 ||
			role_of_field(y.key) != ROLE_NONE)) {
			rest = text;
			fields_start(&r->fields, r->feed.line, y.value);
			yaml_item_take(&r->fields, &rest, y.column);
			fields_finish(&r->fields, entry);
			found = entry->kind != REFERENCE_NO_IDENTIFIER ||
			    entry->title.len > 0;

			/* At the top level it may be a web site's settings. */
			entry->is_private = y.column == 0;
		}
		text.len -= rest.len;
		if (!found || yaml_names_more(text, entry))
			found |= stray_text_read(r, text, r->feed.line, entry);
		feed_take(&r->feed, text.len);
	}
	return found;
}

/* XML and TeX */

/* Offers a value that may have markup of its own. */
static void
marked_offer(
    struct fields *fields, struct str label, enum role role, struct str value)
{
	struct buf plain = { 0 };

	if (role != ROLE_NONE)
		markup_remove(&plain, value);
	fields_offer(fields, label, role, buf_str(&plain));
	buf_free(&plain);
}

/* What the elements of XML exports hold, where BibTeX has no such field. */
static const char *const element_names[ROLE_COUNT] = {
	[ROLE_TITLE] = "article-title articletitle",
	[ROLE_AUTHORS] = "creator collab collectivename corporate",
	[ROLE_JOURNAL] = "secondary-title journalname journal-title source",
	[ROLE_PAGES] = "fpage medlinepgn",
	[ROLE_YEAR] = "published",
	[ROLE_NOTE] = "notes",
	[ROLE_KEY] = "tag",
	[ROLE_EPRINT] = "id",
};

/* These, and all that they hold, speak of other works or of none. */
#define FOREIGN_ELEMENTS \
	"abstract affiliation annotation comment comments commentscorrectionslist content description referencelist relateditem secondary-authors summary"

struct element {
	struct str name; /* without its namespace */
	struct str attributes;
	struct str inside;
};

/* Removes text up to the end of the next start tag.  False if there is none. */
static bool
element_open(struct str *text, struct element *e)
{
	char closer[64];

	for (e->name = STR(""); e->name.len == 0 && text->len > 0;) {
		str_cut(text, '<');
		e->name = scan_letters(text, "0123456789:_-");
	}
	snprintf(closer, sizeof(closer), "</%.*s>", STR_ARG(e->name));
	if (text_has(e->name, ":"))
		str_cut(&e->name, ':');
	e->attributes = str_cut(text, '>');
	e->inside = str_head(*text,
	    str_ends_ci(e->attributes, "/")
		? 0
		: str_find(*text, str_from(closer)));
	return e->name.len > 0;
}

/* A walk through one record. */
struct walk {
	struct fields *fields;
	struct person person;
	const char *journal_end, *people_end; /* of the last such elements */
};

/* Whatever has no other role may still hold an identifier. */
static enum role
element_role(const struct walk *w, const struct element *e)
{
	enum role role = LIST_FIND(element_names, e->name);

	if (role == ROLE_NONE)
		role = role_of_field(e->name);
	if (role == ROLE_TITLE &&
	    (e->inside.ptr < w->journal_end ||
		text_has(e->attributes, "level=\"j\"")))
		return ROLE_JOURNAL;
	if (str_is_ci(e->name, "namepart") ||
	    (str_is_ci(e->name, "name") && e->inside.ptr < w->people_end))
		return w->person.role;
	if (role != ROLE_NONE && role != ROLE_OTHER)
		return role;
	return text_has(e->attributes, "arxiv\"") ? ROLE_ARXIV : ROLE_LINK;
}

/* Whether an element holds further fields, and is not a value with markup. */
static bool
element_has_fields(const struct element *e, enum role role)
{
	struct str inside = str_trim(e->inside);

	if (str_starts(inside, STR("<style")) || str_starts(inside, STR("<![")))
		return false;
	return role == ROLE_LINK
	    ? text_has(inside, "</")
	    : role != ROLE_TITLE && str_starts(inside, STR("<"));
}

static void
element_offer(struct walk *w, struct element e, enum role role)
{
	struct str value = str_trim(e.inside);

	if (str_take_ci(&value, "<![CDATA["))
		scan_suffix(&value, "]]>");
	if (str_is_ci(e.name, "namepart") && text_has(e.attributes, "type="))
		e.name = text_has(e.attributes, "family") ? STR("family")
							  : STR("given");
	if (person_offer(w->fields, &w->person, e.name, value))
		return;
	if (text_has(e.attributes, "href") &&
	    !text_has(e.attributes, "related"))
		fields_offer(w->fields, e.name, ROLE_LINK, e.attributes);
	if (role <= ROLE_LINK && !text_has(value, "</"))
		fields_offer(w->fields, e.name, role, value);
	else
		marked_offer(w->fields, e.name, role, value);
}

static void
xml_offer(struct fields *fields, struct str text)
{
	struct walk w = { fields, { .role = ROLE_AUTHORS }, text.ptr,
		text.ptr };
	struct element e;

	element_open(&text, &e);
	fields_offer(fields, STR("url"), ROLE_LINK, e.attributes);
	for (size_t n = 0; n < MAX_ELEMENTS && element_open(&text, &e); n++) {
		enum role role = element_role(&w, &e);
		bool foreign = str_is_among(e.name, FOREIGN_ELEMENTS);

		if (role_names_people(role) && !str_is_ci(e.name, "namepart"))
			person_end(fields, &w.person);
		if (foreign || !element_has_fields(&e, role)) {
			if (!foreign)
				element_offer(&w, e, role);
			text = str_skip(text, e.inside.len);
		} else if (role == ROLE_JOURNAL) {
			w.journal_end = e.inside.ptr + e.inside.len;
		} else if (role_names_people(role)) {
			w.person.role = role;
			w.people_end = e.inside.ptr + e.inside.len;
		}
	}
	person_end(fields, &w.person);
}

/* Removes what comes before the next labelled value, and returns its label. */
static struct str
tex_label_take(struct str *text)
{
	while (text->len > 0) {
		bool command = scan_byte(text, '\\');
		struct str word = scan_letters(text, "");

		if (word.len == 0)
			*text = str_skip(*text, text->len > 0);
		else if (!command && str_starts(*text, STR("={")) &&
		    scan_byte(text, '='))
			return word;
		else if (command && str_is(word, "showarticletitle"))
			return STR("title");
		else if (command &&
		    str_is_among(word, "bibfield bibinfo field name"))
			return group_take(text, '{', '}');
	}
	return STR_NONE;
}

static void
tex_offer(struct fields *fields, struct str text)
{
	struct person person = { ROLE_AUTHORS, STR_NONE, STR_NONE };
	bool has_others =
	    text_has(text, "{et~al") || text_has(text, "{moreauthor}");

	fields_offer(fields, STR("text"), ROLE_LINK, text);
	while (text.len > 0) {
		struct str label = tex_label_take(&text), rest = text;
		struct str value = group_take(&rest, '{', '}');
		enum role role = str_is(label, "person") ? person.role
							 : role_of_field(label);

		if (role_names_people(role))
			person_end(fields, &person);

		/* \bibfield and \name only group other labelled values. */
		if (value.ptr == NULL || text_has(value, "\\bibinfo") ||
		    (role_names_people(role) &&
			text_digits(value) == value.len)) {
			person.role =
			    role_names_people(role) ? role : person.role;
			continue;
		}
		text = rest;
		if (!person_offer(fields, &person, label, value) &&
		    role >= ROLE_JOURNAL && role != ROLE_OTHER)
			marked_offer(fields, label, role, value);
	}
	person_end(fields, &person);
	if (has_others && fields->values[ROLE_AUTHORS].len > 0)
		fields_describe(fields, ROLE_AUTHORS, STR("others"));
}

bool
labelled_read(struct reflist *r, struct str text, struct reference *entry)
{
	struct marker marker = marker_read(text);
	struct fields *fields = &r->fields;
	bool xml = text.ptr[0] == '<';

	/* To fetch, each identifier of a .bbl file is an entry, labelled or
	 * not. */
	if (marker.mark != MARK_CITATION || marker.closer == NULL ||
	    (!xml && !r->references))
		return false;
	fields_start(fields, r->feed.line, STR(""));
	fields_describe(fields, ROLE_KEY, marker.key);
	if (xml) {
		xml_offer(fields, text);
	} else {
		text = str_skip(text, marker.len);
		fields_describe(fields, ROLE_TYPE, group_take(&text, '{', '}'));
		tex_offer(fields, text);
	}
	fields_finish(fields, entry);
	if (entry->kind == REFERENCE_BROKEN)
		return false;
	if (xml || text_has(text, "\\field{"))
		return entry->title.len > 0;

	/* REVTeX may print no title; ACM's style may leave one unlabelled. */
	return entry->authors.len + entry->editors.len > 0 &&
	    (entry->title.len > 0 || !text_has(text, "\\newblock"));
}
