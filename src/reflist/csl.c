/*
 * CSL-JSON: an array of items, items one after another, or an object with an
 * array named "items" or the like.  The text is cut into items here, and each
 * is parsed alone, so a broken one costs only itself.
 */

#include "alias/scan.h"
#include "base/json.h"
#include "base/text.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"
#include "tex/tex.h"

/* How deep in an item's objects its own fields are sought. */
#define NESTING 3

struct csl {
	struct buf item; /* the first LIMIT_ENTRY_BYTES + 1 bytes of it */
	unsigned long line;
	size_t depth;  /* of brackets; 0 between items */
	size_t arrays; /* open around the items */
	char last;     /* the last byte outside strings and space */
	bool in_string, escaped;
	bool lone_string; /* the item is a string, as in an array of aliases */
	bool lone_number; /* or a number */
	bool seen_object;
	size_t wrapped; /* how deep in objects the array lies */
	bool in_tail;   /* what is being read is the rest of that object */
};

enum step {
	STEP_ON,
	STEP_END_AFTER,  /* the byte is the item's last */
	STEP_END_BEFORE, /* the byte belongs to what follows */
};

/*
 * Copies JSON with quotes around each number that has a point.  As a double,
 * the id 2501.00010 would lose its last digit.
 */
static void
decimals_quote(struct buf *out, struct str s)
{
	while (s.len > 0) {
		struct str number;

		buf_add(out, scan_until(&s, "\"-0123456789"));
		number = scan_while(&s, "0123456789.eE+-");
		buf_printf(out, text_has(number, ".") ? "\"%.*s\"" : "%.*s",
		    (int)number.len, number.ptr);
		if (s.len == 0 || s.ptr[0] != '"')
			continue;
		do
			buf_add(out,
			    scan_count(
				&s, s.ptr[0] == '\\' && s.len > 1 ? 2 : 1));
		while (s.len > 0 && s.ptr[0] != '"');
		buf_add(out, scan_count(&s, s.len > 0));
	}
}

/* Crossref wraps some strings in an array. */
static struct str
text_of(const json_t *value)
{
	return json_str(
	    json_is_array(value) ? json_array_get(value, 0) : value);
}

/* The year of 2025, "2025-01-02" or {"date-parts": [[2025, 1, 2]]}. */
static void
year_offer(struct fields *fields, const json_t *date)
{
	const json_t *parts = json_object_get(date, "date-parts");

	if (json_is_object(date))
		date = parts != NULL
		    ? json_array_get(json_array_get(parts, 0), 0)
		    : json_object_get(date, "raw");
	if (fields->year == 0 && json_integer_value(date) > 0 &&
	    json_integer_value(date) <= 9999)
		fields->year = (unsigned)json_integer_value(date);
	fields_offer(fields, STR(""), ROLE_YEAR, json_str(date));
}

static void
authors_offer(struct fields *fields, enum role role, const json_t *authors)
{
	struct buf name = { 0 };

	fields_offer_names(fields, role, json_str(authors));
	for (size_t i = 0; i < json_array_size(authors); i++) {
		const json_t *author = json_array_get(authors, i);
		struct str family = json_get_str(author, "family");
		struct str given = json_get_str(author, "given");
		struct str particle =
		    json_get_str(author, "non-dropping-particle");

		buf_set(&name, json_str(author));
		buf_add(&name, json_get_str(author, "literal"));
		if (name.len == 0 && family.len == 0)
			buf_add(&name, json_get_str(author, "name"));
		else if (name.len == 0)
			buf_printf(&name, "%.*s %.*s%s%.*s", STR_ARG(particle),
			    STR_ARG(family), given.len > 0 ? ", " : "",
			    STR_ARG(given));
		fields_offer(fields, STR(""), role, buf_str(&name));
	}
	buf_free(&name);
}

static void
member_offer(struct fields *fields, struct str name, const json_t *value)
{
	enum role role = role_of_field(name);
	struct buf plain = { 0 };

	if (role == ROLE_YEAR) {
		year_offer(fields, value);
	} else if (role == ROLE_AUTHORS || role == ROLE_EDITORS) {
		if (fields->said[role].len == 0)
			authors_offer(fields, role, value);
	} else if (json_is_integer(value) && role >= ROLE_VOLUME &&
	    role <= ROLE_PAGES) {
		if (fields->said[role].len == 0)
			buf_printf(&fields->said[role], "%lld",
			    json_integer_value(value));
	} else if (role >= ROLE_TITLE) {
		markup_strip(&plain, text_of(value));
		fields_offer(fields, name, role, buf_str(&plain));
		buf_free(&plain);
	} else {
		fields_offer(fields, name, role, text_of(value));
	}
}

/* Takes the values of "identifiers": [{"type": "doi", "value": "..."}]. */
static void
array_offer(struct fields *fields, struct str name, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *item = json_array_get(array, i);

		fields_offer(fields, name, ROLE_OTHER, json_str(item));
		for (void *it = json_members(item); it != NULL;
		     it = json_members_next(item, it))
			fields_offer(fields, name, ROLE_OTHER,
			    json_str(json_object_iter_value(it)));
	}
}

/* Services nest the fields: in "message", "data" or "externalIds", say. */
static void
members_offer(struct fields *fields, const json_t *object, unsigned nesting)
{
	for (void *it = json_members(object); it != NULL;
	     it = json_members_next(object, it))
		member_offer(fields, str_from(json_object_iter_key(it)),
		    json_object_iter_value(it));
	for (void *it = json_members(object); it != NULL && nesting > 0;
	     it = json_members_next(object, it)) {
		struct str name = str_from(json_object_iter_key(it));

		if (!field_is_foreign(name) &&
		    (text_has(name, "identifier") ||
			role_of_field(name) == ROLE_OTHER))
			array_offer(fields, name, json_object_iter_value(it));
		if (str_is(name, "custom") ||
		    (!fields_have_id(fields) && !field_is_foreign(name)))
			members_offer(
			    fields, json_object_iter_value(it), nesting - 1);
	}
}

static void
item_offer(struct fields *fields, const json_t *item)
{
	const json_t *key = json_object_get(item, "citation-key");

	if (key == NULL)
		key = json_object_get(item, "id");
	if (json_is_integer(key))
		buf_printf(&fields->key, "%lld", json_integer_value(key));
	else
		text_collapse(&fields->key, json_str(key));
	members_offer(fields, item, NESTING);
	fields_offer(fields, STR("id"), ROLE_OTHER, json_get_str(item, "id"));
	fields_offer(fields, STR("id"), ROLE_ALIAS, json_str(item));
}

static enum reader_result
item_read(struct csl *csl, struct reflist *r, struct reference *entry)
{
	struct fields *fields = &r->fields;
	struct buf text = { 0 };
	struct json_doc doc;
	struct error err;

	csl->depth = 0;
	csl->in_string = csl->escaped = false;
	fields_start(fields, csl->line, buf_str(&csl->item));
	if (csl->item.len > LIMIT_ENTRY_BYTES)
		return fields_fail_large(fields, entry);
	decimals_quote(&text, buf_str(&csl->item));
	if (json_doc_parse(&doc, buf_str(&text), &err) == STATUS_OK) {
		item_offer(fields, doc.root);
		fields_finish(fields, entry);
	} else {
		fields_fail(fields, entry, err.text);
		error_append(&entry->error, " (in this item)");
	}
	json_doc_free(&doc);
	buf_free(&text);

	/* It is some other JSON, such as a notebook. */
	if (entry->kind == REFERENCE_NO_IDENTIFIER && entry->title.len == 0 &&
	    !text_has(buf_str(&csl->item), "\"abstract\""))
		reading_pass(r, buf_str(&csl->item), csl->line, entry);
	return READER_ENTRY;
}

/* Whether the item so far is an object that has reached its array of items. */
static bool
is_wrapper(const struct csl *csl)
{
	static const char *const names[] = { "\"items\"", "\"data\"", "\"ids\"",
		"\"papers\"", "\"results\"" };
	struct str text = str_trim(buf_str(&csl->item));

	if (csl->arrays > 0 || csl->depth > 2 || csl->last != ':' ||
	    csl->in_tail || text.len == 0 || csl->item.len > LIMIT_ENTRY_BYTES)
		return false;
	text = str_trim(str_head(text, text.len - 1));
	if (csl->depth == 1 && str_ends_ci(text, names[0]))
		return true;
	for (size_t i = 0; i < COUNT(names); i++)
		if (str_ends_ci(text, names[i]))
			return text.len < KIB && !text_has(text, "\"title\"") &&
			    !text_has(text, "[");
	return false;
}

/* Takes a byte between items.  Says whether it starts one. */
static bool
gap_step(struct csl *csl, char c)
{
	if (c == '[') {
		csl->arrays++;
	} else if (c == ']') {
		csl->arrays -= csl->arrays > 0;
		if (csl->arrays == 0 && csl->wrapped > 0) {
			csl->in_tail = true;
			csl->lone_string = csl->lone_number = false;
			csl->depth = csl->wrapped;
			csl->wrapped = 0;
		}
	} else if (c != ',' && c != '`' && !ascii_is_space(c) &&
	    (uint8_t)c < 0x80) {
		/* Stray text counts as the inside of an object. */
		csl->depth = 1;
		csl->last = c;
		csl->in_string = c == '"';
		csl->lone_string = csl->in_string && !csl->seen_object;
		csl->lone_number = ascii_is_digit(c) && !csl->seen_object;
		csl->seen_object |= c == '{';
		return true;
	}
	return false;
}

static enum step
string_step(struct csl *csl, char c)
{
	/* No string spans lines, so a lost quote does not spoil the rest. */
	if (c == '\n' || (c == '"' && !csl->escaped))
		csl->in_string = false;
	csl->escaped = c == '\\' && !csl->escaped;
	return !csl->in_string && csl->lone_string ? STEP_END_AFTER : STEP_ON;
}

static enum step
item_step(struct csl *csl, char c)
{
	if (csl->in_string)
		return string_step(csl, c);
	if (csl->lone_number && c == ',')
		return STEP_END_BEFORE;
	if (ascii_is_space(c))
		return STEP_ON;

	/* Neither can stand here, unless a closing brace has been lost. */
	if (csl->depth == 1 && (c == ']' || (c == '{' && csl->last != ':')))
		return STEP_END_BEFORE;
	if (c == '[' && is_wrapper(csl)) {
		csl->wrapped = csl->depth;
		csl->seen_object = false;
		csl->arrays = 1;
		csl->depth = 0;
		return STEP_ON;
	}
	csl->last = c;
	csl->in_string = c == '"';
	if (c == '{' || c == '[')
		csl->depth++;
	else if ((c == '}' || c == ']') && --csl->depth == 0)
		return STEP_END_AFTER;
	return STEP_ON;
}

/* Reads to the end of an item, or of the text.  Says whether it was an item. */
static bool
item_collect(struct csl *csl, struct text_feed *feed)
{
	struct str s = feed_rest(feed);
	unsigned long line = feed->line;
	enum step step = STEP_ON;
	size_t i;

	for (i = 0; i < s.len && step == STEP_ON; i++) {
		if (csl->depth > 0) {
			step = item_step(csl, s.ptr[i]);
		} else if (gap_step(csl, s.ptr[i])) {
			csl->item.len = 0;
			csl->line = line;
		}
		if (step == STEP_END_BEFORE)
			break;
		if (csl->item.len <= LIMIT_ENTRY_BYTES)
			buf_add_byte(&csl->item, s.ptr[i]);
		line += s.ptr[i] == '\n';
	}
	feed_take(feed, i);
	return step != STEP_ON;
}

static enum reader_result
csl_next(struct reflist *r, struct reference *entry)
{
	struct csl *csl = r->state;

	while (item_collect(csl, &r->feed)) {
		if (!csl->in_tail)
			return item_read(csl, r, entry);
		csl->in_tail = false;
		csl->depth = 0;
	}
	if (!r->feed.finished || csl->in_tail ||
	    (csl->depth == 0 && csl->arrays == 0))
		return READER_HUNGRY;
	csl->arrays = 0;
	if (csl->depth > 0)
		return item_read(csl, r, entry);
	fields_start(&r->fields, r->feed.line, STR("end of file"));
	return fields_fail(&r->fields, entry,
	    "the array of items is never closed; was the file cut short?");
}

static void
csl_release(void *state)
{
	buf_free(&((struct csl *)state)->item);
}

const struct format format_csl = { sizeof(struct csl), csl_next, csl_release };
