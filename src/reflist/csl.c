/*
 * CSL-JSON: an array of items, items one after another, or an object with an
 * array named "items" or the like.  The text is cut into items here, and each
 * is parsed alone, so a broken one costs only itself.
 */

#include "base/json.h"
#include "reflist/private.h"
#include "tex/tex.h"

/* How deep in an item's objects its own fields are sought. */
#define NESTING 3

/* The length of the string that s starts with.  None spans lines. */
static size_t
string_measure(struct str s)
{
	size_t n = 1;

	while (n < s.len && s.ptr[n] != '"' && s.ptr[n] != '\n')
		n += s.ptr[n] == '\\' && n + 1 < s.len ? 2 : 1;
	return n + (n < s.len);
}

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
		if (str_starts(s, STR("\"")))
			buf_add(out, scan_count(&s, string_measure(s)));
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

		buf_set(&name, json_get_str(author, "non-dropping-particle"));
		buf_add_byte(&name, ' ');
		buf_add(&name, family);
		if (family.len > 0)
			person_end(fields,
			    &(struct person){ role, buf_str(&name),
				json_get_str(author, "given") });
		else if (json_is_string(author))
			fields_describe(fields, role, json_str(author));
		else
			fields_describe(fields, role,
			    json_get_str(author,
				json_object_get(author, "literal") != NULL
				    ? "literal"
				    : "name"));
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
	} else if (role_names_people(role)) {
		if (fields->values[role].len == 0)
			authors_offer(fields, role, value);
	} else if (json_is_integer(value) && role >= ROLE_VOLUME &&
	    role <= ROLE_PAGES) {
		if (fields->values[role].len == 0)
			buf_printf(&fields->values[role], "%lld",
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
		buf_printf(
		    &fields->values[ROLE_KEY], "%lld", json_integer_value(key));
	else
		text_collapse(&fields->values[ROLE_KEY], json_str(key));
	members_offer(fields, item, NESTING);
	fields_offer(fields, STR("id"), ROLE_OTHER, json_get_str(item, "id"));
	fields_offer(fields, STR("id"), ROLE_ALIAS, json_str(item));
}

static void
item_read(struct reflist *r, struct str item, struct reference *entry)
{
	struct fields *fields = &r->fields;
	struct buf text = { 0 };
	struct json_doc doc;
	struct error err;

	fields_start(fields, r->feed.line, item);
	if (fields_fail_large(fields, entry, item.len))
		return;
	decimals_quote(&text, item);
	if (json_doc_parse(&doc, buf_str(&text), &err) == STATUS_OK) {
		item_offer(fields, doc.root);
		fields_finish(fields, entry);
	} else {
		fields_fail(fields, entry, err.text);
		error_append(&entry->error, " (in this item)");
	}
	json_doc_free(&doc);
	buf_free(&text);

	/* It is JSON of some other kind, which may still have links in it. */
	if (entry->kind == REFERENCE_NO_IDENTIFIER && entry->title.len == 0 &&
	    !text_has(item, "\"abstract\""))
		stray_text_read(r, item, r->feed.line, entry);
}

/* Whether an object that starts with head has reached its array of items. */
static bool
is_wrapper(struct str head, size_t depth)
{
	static const char *const names[] = { "\"items\"", "\"data\"", "\"ids\"",
		"\"papers\"", "\"references\"", "\"results\"" };

	head = str_trim(head);
	if (depth > 2 || !scan_suffix(&head, ":"))
		return false;
	head = str_trim(head);
	if (depth == 1 && str_ends_ci(head, names[0]))
		return true;
	for (size_t i = 0; i < COUNT(names); i++)
		if (str_ends_ci(head, names[i]))
			return head.len < KIB && !text_has(head, "\"title\"") &&
			    !text_has(head, "[");
	return false;
}

/*
 * The length of what is left of an object, from inside that many brackets.  If
 * wrapped is given and the object holds the array of items, it is the length up
 * to that array, and *wrapped is the depth there.
 */
static size_t
object_measure(struct str s, size_t n, size_t depth, size_t *wrapped)
{
	for (char last = '{'; n < s.len && depth > 0;) {
		char c = s.ptr[n];

		/* Either means that the item's closing brace is missing. */
		if (depth == 1 && (c == ']' || (c == '{' && last != ':')))
			break;
		if (c == '[' && wrapped != NULL &&
		    is_wrapper(str_head(s, n), depth)) {
			*wrapped = depth;
			break;
		}
		depth += c == '{' || c == '[';
		depth -= c == '}' || c == ']';
		if (!ascii_is_space(c))
			last = c;
		n += c == '"' ? string_measure(str_skip(s, n)) : 1;
	}
	return n;
}

/* The length of an item.  Stray text counts as the inside of an object. */
static size_t
item_measure(struct csl *csl, struct str s)
{
	bool quoted = s.ptr[0] == '"';

	if (!csl->seen_object && quoted)
		return string_measure(s);
	if (!csl->seen_object && ascii_is_digit(s.ptr[0]))
		return scan_until(&s, ",]").len;
	csl->seen_object |= s.ptr[0] == '{';
	return object_measure(s, quoted ? string_measure(s) : 1, 1,
	    csl->arrays == 0 ? &csl->wrapped : NULL);
}

bool
csl_next(struct reflist *r, struct reference *entry)
{
	struct csl *csl = &r->csl;
	bool found = false;
	struct str s;

	while (!found && (s = feed_rest(&r->feed)).len > 0) {
		char c = s.ptr[0];
		size_t n = 1;

		if (c == '[') {
			if (csl->arrays++ == 0 && csl->wrapped > 0)
				csl->seen_object = false;
		} else if (c == ']' && csl->arrays > 0) {
			if (--csl->arrays == 0 && csl->wrapped > 0) {
				n = object_measure(s, 1, csl->wrapped, NULL);
				csl->wrapped = 0;
			}
		} else if (!scan_is_in(c, ",`]") && !ascii_is_space(c) &&
		    (uint8_t)c < 0x80) {
			n = item_measure(csl, s);
			found = csl->arrays > 0 || csl->wrapped == 0;
		}
		if (found)
			item_read(r, str_head(s, n), entry);
		feed_take(&r->feed, n);
	}
	if (found && entry->kind == REFERENCE_BROKEN &&
	    feed_rest(&r->feed).len == 0)
		csl->arrays = 0; /* the cut has been reported */
	if (found || csl->arrays == 0)
		return found;
	csl->arrays = 0;
	fields_start(&r->fields, r->feed.line, STR("end of file"));
	fields_fail(&r->fields, entry,
	    "the array of items is never closed; was the file cut short?");
	return true;
}
