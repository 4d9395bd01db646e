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
	const char *roles[ROLE_COUNT]; /* the tags, between spaces */
};

static const struct tag_set tag_sets[] = {
	/* RIS */
	{ { "TY  -", "TY -", "ER  -", "ER -" }, "TY", "ER",
	    { [ROLE_DOI] = " DO DI ",
		[ROLE_LINK] = " UR LK L1 L2 L3 ",
		[ROLE_JOURNAL] = " JO JF JA J1 J2 T2 BT ",
		[ROLE_PUBLISHER] = " PB ",
		[ROLE_VOLUME] = " VL ",
		[ROLE_ISSUE] = " IS ",
		[ROLE_PAGES] = " SP ",
		[ROLE_VENUE] = " DB AN M1 M3 ",
		[ROLE_NOTE] = " N1 C1 ",
		[ROLE_OTHER] =
		    " AV C2 C3 C4 C5 C6 C7 C8 CN L4 M2 SN U1 U2 U3 U4 U5 ",
		[ROLE_TITLE] = " TI T1 ",
		[ROLE_AUTHORS] = " AU A1 ",
		[ROLE_EDITORS] = " ED A2 ",
		[ROLE_YEAR] = " PY Y1 DA ",
		[ROLE_TYPE] = " TY ",
		[ROLE_KEY] = " ID " } },
	/* EndNote, refer and ADS */
	{ { "%0 ", "%A ", "%R ", "%T " }, "%0", NULL,
	    { [ROLE_LINK] = " %R %U %Y %> ",
		[ROLE_JOURNAL] = " %J %B ",
		[ROLE_PUBLISHER] = " %I ",
		[ROLE_VOLUME] = " %V ",
		[ROLE_ISSUE] = " %N ",
		[ROLE_PAGES] = " %P ",
		[ROLE_NOTE] = " %Z %O %M ",
		[ROLE_TITLE] = " %T ",
		[ROLE_AUTHORS] = " %A ",
		[ROLE_EDITORS] = " %E ",
		[ROLE_YEAR] = " %D ",
		[ROLE_TYPE] = " %0 ",
		[ROLE_KEY] = " %F " } },
	/* PubMed */
	{ { "PMID- " }, "PMID", NULL,
	    { [ROLE_LINK] = " LID AID ",
		[ROLE_JOURNAL] = " JT ",
		[ROLE_VOLUME] = " VI ",
		[ROLE_ISSUE] = " IP ",
		[ROLE_PAGES] = " PG ",
		[ROLE_TITLE] = " TI ",
		[ROLE_AUTHORS] = " FAU CN ",
		[ROLE_YEAR] = " DP " } },
	/* Web of Science */
	{ { "PT J\n", "PT C\n", "PT B\n", "PT S\n" }, "PT", "ER",
	    { [ROLE_DOI] = " DI ",
		[ROLE_JOURNAL] = " SO ",
		[ROLE_VOLUME] = " VL ",
		[ROLE_ISSUE] = " IS ",
		[ROLE_PAGES] = " BP ",
		[ROLE_ARTICLE_NUMBER] = " AR ",
		[ROLE_VENUE] = " UT ",
		[ROLE_TITLE] = " TI ",
		[ROLE_AUTHORS] = " AU ",
		[ROLE_YEAR] = " PY " } },
	/* RefWorks */
	{ { "RT Journal", "RT Conference", "RT Book", "RT Generic" }, "RT",
	    NULL,
	    { [ROLE_DOI] = " DO ",
		[ROLE_LINK] = " UL LK ",
		[ROLE_JOURNAL] = " JF JO T2 ",
		[ROLE_VOLUME] = " VO ",
		[ROLE_PAGES] = " SP ",
		[ROLE_NOTE] = " NO ",
		[ROLE_TITLE] = " T1 ",
		[ROLE_AUTHORS] = " A1 ",
		[ROLE_YEAR] = " YR ",
		[ROLE_TYPE] = " RT " } },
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

/* Removes the tag of a line such as "TI  - Title", and returns it. */
static struct str
tag_take(const struct tag_set *set, struct str *line)
{
	bool dashed = text_has(str_from(set->signs[0]), "-");
	struct str rest = text_skip_bom(*line), tag;

	if (set == tag_sets)
		rest = str_trim(rest);
	tag = scan_until(&rest, " \t-");
	if (set->first[0] == '%'
		? tag.len != 2 || tag.ptr[0] != '%'
		: tag.len < 2 || tag.len > strlen(set->first) ||
		    !ascii_is_alpha(tag.ptr[0]) ||
		    ascii_upper(tag.ptr[0]) != tag.ptr[0] ||
		    ascii_upper(tag.ptr[1]) != tag.ptr[1])
		return STR_NONE;
	if (str_is(tag, "ER") && text_words(rest) == 0)
		return tag;
	if ((scan_while(&rest, " \t").len == 0 && set == tag_sets) ||
	    (dashed && !scan_byte(&rest, '-')))
		return STR_NONE;
	*line = rest;
	return tag;
}

static void
tag_offer(struct reflist *r, struct str tag, struct str value)
{
	struct buf *pages = &r->fields.said[ROLE_PAGES];
	char word[8];
	enum role role = ROLE_COUNT - 1;

	snprintf(word, sizeof(word), " %.*s ", STR_ARG(tag));
	while (role > ROLE_NONE &&
	    (r->tags->roles[role] == NULL ||
		strstr(r->tags->roles[role], word) == NULL))
		role--;
	if (str_is(tag, "EP") && pages->len > 0) {
		buf_add(pages, STR("--"));
		text_collapse(pages, value);
	}

	/* Web of Science has an author on each line, and ADS all on one. */
	while (role == ROLE_AUTHORS && value.len > 0) {
		struct str name =
		    scan_until(&value, text_has(value, ";") ? ";" : "\n");

		fields_offer(&r->fields, tag, role, name);
		scan_while(&value, ";\n");
	}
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

	/* Tags straight after a record that began with its type are strays. */
	bool trailing =
	    r->type_first && start.ptr[-1] == '\n' && start.ptr[-2] != '\n';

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
		if (reading_pass(r, text, line, entry))
			return true;
	}
	return false;
}

/* Names in parts, as YAML, XML and biber give them */

struct person {
	enum role role; /* ROLE_AUTHORS or ROLE_EDITORS */
	struct str family, given;
};

static void
person_flush(struct fields *fields, struct person *person)
{
	struct buf family = { 0 }, given = { 0 };

	markup_remove(
	    &family, person->family.len > 0 ? person->family : STR(""));
	markup_remove(&given, person->given.len > 0 ? person->given : STR(""));
	fields_offer_person(fields, person->role, str_trim(buf_str(&family)),
	    str_trim(buf_str(&given)));
	buf_free(&family);
	buf_free(&given);
	person->family = person->given = STR_NONE;
}

/* Takes a value if its label is that of a part of a name. */
static bool
person_offer(struct fields *fields, struct person *person, struct str label,
    struct str value)
{
	struct str *part =
	    str_is_among(
		label, "family family-names keyname last lastname surname")
	    ? &person->family
	    : str_is_among(
		  label, "first firstname forename forenames given given-names")
	    ? &person->given
	    : NULL;

	if (part == &person->family && part->len > 0)
		person_flush(fields, person);
	if (part == &person->given && part->len > 0 && person->family.len > 0)
		person_flush(fields, person);
	if (part != NULL && part->len == 0)
		*part = value;
	return part != NULL;
}

static bool
names_people(enum role role)
{
	return role == ROLE_AUTHORS || role == ROLE_EDITORS;
}

/* YAML, as CSL, CITATION.cff and Hayagriva use it */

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
	bool titled = false;

	while (str_find_byte(text, '\n') < text.len) {
		struct yaml_line y = yaml_line_take(&text);

		if (y.key.len == 0 && y.value.len > 0 && y.column == 0)
			return false;

		/* A document's front matter is followed by its text. */
		if (y.key.len == 0 && y.dashed && y.column == 2 &&
		    text_words(y.value) > 3)
			return false;
		titled |= str_is(y.key, "title");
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
	return value;
}

/* Whether a key holds a list of other works, each an entry of its own. */
static bool
yaml_holds_works(struct str key)
{
	return str_is(key, "references") || str_is(key, "preferred-citation");
}

/* Takes a value that is nested under a field of the entry. */
static void
yaml_nested_offer(struct fields *fields, struct person *person,
    struct str field, struct str key, struct str value)
{
	enum role role = role_of_field(field);

	if (names_people(role)) {
		if (!person_offer(fields, person, key, value) &&
		    (key.len == 0 || str_is(key, "literal") ||
			str_is(key, "name")))
			fields_describe(fields, role, value);
	} else if (str_is(field, "parent")) {
		fields_describe(fields,
		    str_is(key, "title")                    ? ROLE_JOURNAL
			: role_of_field(key) == ROLE_VOLUME ? ROLE_VOLUME
							    : ROLE_NONE,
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
	struct str field = STR("");

	for (struct str rest = *text; rest.len > 0; *text = rest) {
		struct yaml_line y = yaml_line_take(&rest);
		struct str value = yaml_value_take(&rest, y);

		if (y.key.len + y.value.len == 0)
			continue;
		if (y.column < column ||
		    (y.column == column && field.len > 0 &&
			(y.dashed || yaml_holds_works(y.key))))
			break;
		if (y.dashed || y.column == column)
			person_flush(fields, &person);
		if (y.column > column) {
			yaml_nested_offer(fields, &person, field, y.key, value);
			continue;
		}
		field = y.key;
		if (names_people(role_of_field(field))) {
			person.role = role_of_field(field);
			fields_offer_names(fields, person.role, value);
		} else {
			fields_offer(fields, field,
			    str_is(field, "id") ? ROLE_KEY
						: role_of_field(field),
			    value);
		}
	}
	person_flush(fields, &person);
}

bool
yaml_next(struct reflist *r, struct reference *entry)
{
	bool found = false;

	r->has_content = true;
	while (!found && feed_rest(&r->feed).len > 0) {
		struct str start = feed_rest(&r->feed), rest = start;
		struct yaml_line y = yaml_line_take(&rest);

		/* Any other key with nothing after it only groups the items. */
		if (y.key.len > 0 && !yaml_holds_works(y.key) &&
		    (y.dashed || y.value.len > 0 ||
			role_of_field(y.key) != ROLE_NONE)) {
			rest = start;
			fields_start(&r->fields, r->feed.line, y.value);
			yaml_item_take(&r->fields, &rest, y.column);
			fields_finish(&r->fields, entry);
			found = entry->kind != REFERENCE_NO_IDENTIFIER ||
			    entry->title.len > 0;
		}

		/* No link is passed over, even under a key that is not known.
		 */
		if (!found ||
		    (entry->kind == REFERENCE_NO_IDENTIFIER &&
			!text_has(
			    str_head(start, start.len - rest.len), "abstract")))
			found |= reading_pass(r,
			    str_head(start, start.len - rest.len), r->feed.line,
			    entry);
		feed_take(&r->feed, start.len - rest.len);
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
static const struct {
	const char *name;
	enum role role;
} element_roles[] = {
	{ "article-title", ROLE_TITLE },
	{ "articletitle", ROLE_TITLE },
	{ "creator", ROLE_AUTHORS },
	{ "collab", ROLE_AUTHORS },
	{ "collectivename", ROLE_AUTHORS },
	{ "corporate", ROLE_AUTHORS },
	{ "secondary-title", ROLE_JOURNAL },
	{ "journalname", ROLE_JOURNAL },
	{ "journal-title", ROLE_JOURNAL },
	{ "source", ROLE_JOURNAL },
	{ "fpage", ROLE_PAGES },
	{ "medlinepgn", ROLE_PAGES },
	{ "published", ROLE_YEAR },
	{ "notes", ROLE_NOTE },
	{ "tag", ROLE_KEY },
	{ "id", ROLE_EPRINT },
};

/* Whether an element and all that it holds are about other works, or no work.
 */
static bool
element_is_foreign(struct str name)
{
	return str_is_among(name,
	    "abstract affiliation annotation comment comments commentscorrectionslist content description referencelist relateditem secondary-authors summary");
}

/* Removes the next start tag, and returns its name with any prefix. */
static struct str
element_open(struct str *text, struct str *attributes)
{
	struct str name = STR("");

	while (name.len == 0 && text->len > 0) {
		str_cut(text, '<');
		name = scan_letters(text, "0123456789:_-");
	}
	*attributes = str_cut(text, '>');
	return name;
}

/* What an element holds, given the text after its start tag. */
static struct str
element_inside(struct str name, struct str attributes, struct str text)
{
	char closer[64];

	snprintf(closer, sizeof(closer), "</%.*s>", STR_ARG(name));
	return str_head(text,
	    str_ends_ci(attributes, "/") ? 0
					 : str_find(text, str_from(closer)));
}

static enum role
element_role(struct str name)
{
	for (size_t i = 0; i < COUNT(element_roles); i++)
		if (str_is_ci(name, element_roles[i].name))
			return element_roles[i].role;
	return role_of_field(name);
}

/*
 * Takes the fields of an XML record.  An element with text of its own is a
 * value, and one with none is opened.  A title inside a journal is the
 * journal's.
 */
static void
xml_offer(struct fields *fields, struct str text)
{
	struct person person = { ROLE_AUTHORS, STR_NONE, STR_NONE };
	const char *journal_end = text.ptr, *person_end = text.ptr;
	struct str attributes, name;

	element_open(&text, &attributes);
	fields_offer(fields, STR("url"), ROLE_LINK, attributes);
	for (size_t n = 0; n < MAX_ELEMENTS &&
	     (name = element_open(&text, &attributes)).len > 0;
	     n++) {
		struct str inside = element_inside(name, attributes, text),
			   own = str_trim(inside);
		enum role role;

		if (text_has(name, ":"))
			str_cut(&name, ':');
		role = element_role(name);
		if (names_people(role) || str_is_ci(name, "person") ||
		    str_is_ci(name, "name"))
			person_flush(fields, &person);
		if (!element_is_foreign(name) && str_starts(own, STR("<")) &&
		    (role != ROLE_TITLE || text.ptr < journal_end) &&
		    !str_starts(own, STR("<style")) &&
		    !str_starts(own, STR("<!["))) {
			if (role == ROLE_JOURNAL)
				journal_end = inside.ptr + inside.len;
			if (names_people(role)) {
				person.role = role;
				person_end = inside.ptr + inside.len;
			}
			continue;
		}
		if (str_is_ci(name, "namepart") &&
		    text_has(attributes, "type="))
			name = text_has(attributes, "family") ? STR("family")
							      : STR("given");
		if (role == ROLE_TITLE &&
		    (text.ptr < journal_end ||
			text_has(attributes, "level=\"j\"")))
			role = ROLE_JOURNAL;
		else if (str_is_ci(name, "namepart") ||
		    (str_is_ci(name, "name") && text.ptr < person_end))
			role = person.role;
		else if (role == ROLE_NONE || role == ROLE_OTHER)
			role = ROLE_LINK;

		/* A mixed citation has its punctuation between the elements. */
		if (role == ROLE_LINK && text_has(own, "</"))
			continue;
		text = str_skip(text, inside.len);
		if (element_is_foreign(name) ||
		    person_offer(fields, &person, name, own))
			continue;
		if (str_take_ci(&own, "<![CDATA["))
			scan_suffix(&own, "]]>");
		if (text_has(attributes, "href") &&
		    !text_has(attributes, "related"))
			fields_offer(fields, name, ROLE_LINK, attributes);
		if (role == ROLE_LINK && text_has(attributes, "arxiv\""))
			role = ROLE_ARXIV;
		if (role == ROLE_LINK && !text_has(own, "<"))
			fields_offer(fields, name, role, own);
		else
			marked_offer(fields, name, role, own);
	}
	person_flush(fields, &person);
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

		if (names_people(role))
			person_flush(fields, &person);

		/* \bibfield and \name hold the values that have labels of their
		 * own. */
		if (value.ptr == NULL || text_has(value, "\\bibinfo") ||
		    (names_people(role) && text_digits(value) == value.len)) {
			person.role = names_people(role) ? role : person.role;
			continue;
		}
		text = rest;
		if (!person_offer(fields, &person, label, value) &&
		    role >= ROLE_JOURNAL && role != ROLE_OTHER)
			marked_offer(fields, label, role, value);
	}
	person_flush(fields, &person);
	if (has_others && fields->said[ROLE_AUTHORS].len > 0)
		fields_describe(fields, ROLE_AUTHORS, STR("others"));
}

bool
labelled_read(struct reflist *r, struct str text, struct reference *entry)
{
	struct marker marker = marker_read(text);
	struct fields *fields = &r->fields;
	bool xml = text.ptr[0] == '<';

	/* Commands that fetch take every identifier of a .bbl file. */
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
	if (entry->conflict ||
	    (!r->references && entry->kind == REFERENCE_NO_IDENTIFIER))
		return false;
	if (xml || text_has(text, "\\field{"))
		return entry->title.len > 0;

	/* REVTeX may print no title, but ACM's style may leave one unlabelled.
	 */
	return entry->authors.len + entry->editors.len > 0 &&
	    (entry->title.len > 0 || !text_has(text, "\\newblock"));
}
