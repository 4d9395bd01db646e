/*
 * Parsing JSON within our limits, and writing it.
 *
 * jansson allocates from an arena that belongs to the document, so a document
 * is read-only: its values are never changed, and never given to json_decref.
 */

#ifndef PITH_BASE_JSON_H
#define PITH_BASE_JSON_H

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

struct arena_block;

struct json_doc {
	json_t *root;
	struct arena_block *blocks;
};

/*
 * Parses text, which may start with a byte order mark.  Duplicate keys are an
 * error.  Fails with STATUS_REJECTED.  Call json_doc_free either way.
 */
enum status json_doc_parse(
    struct json_doc *doc, struct str text, struct error *err);
void json_doc_free(struct json_doc *doc);

/* Whether text opens an object or array that it does not close. */
bool json_is_truncated(struct str text);

/* These take NULL, or a value of another type, and then give STR_NONE. */
struct str json_str(const json_t *string);
struct str json_get_str(const json_t *object, const char *key);

/* jansson's iterators over an object, for one that is const. */
static inline void *
json_members(const json_t *object)
{
	return json_object_iter((json_t *)object);
}

static inline void *
json_members_next(const json_t *object, void *it)
{
	return json_object_iter_next((json_t *)object, it);
}

/*
 * The one writer of JSON output.  It places the commas and escapes the strings;
 * the caller sees that what is opened is closed.  (JSON that is hashed has its
 * own rules: see record/canon.h.)
 *
 *	struct json_writer json = { .out = &buf };
 *
 *	json_open_object(&json, NULL);
 *	json_put_uint(&json, "added", 3);
 *	json_open_array(&json, "notes");
 *	json_put_cstr(&json, NULL, "a note");
 *	json_close_array(&json);
 *	json_close_object(&json);
 *
 * A name is ASCII that needs no escaping.  It is NULL for an item of an array
 * and for the outermost value.  The functions are inline so that the length of
 * a literal name is known when compiling: bulk look-ups spend most time here.
 */

#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct json_writer {
	struct buf *out;
	/* Levels of nesting that get a line for each value; 0 for compact. */
	unsigned spread;
	unsigned depth;
	bool has_value; /* the open object or array is not empty */
};

/* For json_put_name alone. */
void json_put_spread_name(struct json_writer *json, const char *name);

/* Starts a value, which the caller then appends to json->out. */
ALWAYS_INLINE void
json_put_name(struct json_writer *json, const char *name)
{
	struct str text = str_from(name);
	size_t len = text.len;
	char *at;

	if (json->spread > 0) {
		json_put_spread_name(json, name);
		return;
	}
	at = buf_reserve(json->out, len + 4);
	*at = ',';
	at += json->has_value;
	if (name != NULL) {
		at[0] = at[len + 1] = '"';
		memcpy(at + 1, text.ptr, len);
		at[len + 2] = ':';
		at += len + 3;
	}
	json->out->len = (size_t)(at - json->out->ptr);
	json->has_value = true;
}

ALWAYS_INLINE void
json_put_null(struct json_writer *json, const char *name)
{
	json_put_name(json, name);
	buf_add(json->out, STR("null"));
}

ALWAYS_INLINE void
json_put_bool(struct json_writer *json, const char *name, bool value)
{
	json_put_name(json, name);
	buf_add(json->out, value ? STR("true") : STR("false"));
}

ALWAYS_INLINE void
json_put_uint(struct json_writer *json, const char *name, uint64_t value)
{
	json_put_name(json, name);
	buf_add_uint(json->out, value);
}

/* Takes any bytes.  An absent string, or NULL, is null. */
ALWAYS_INLINE void
json_put_str(struct json_writer *json, const char *name, struct str value)
{
	json_put_name(json, name);
	if (value.ptr != NULL)
		text_add_json(json->out, value);
	else
		buf_add(json->out, STR("null"));
}

/* For a value that is present and is known to need no escaping. */
ALWAYS_INLINE void
json_put_plain(struct json_writer *json, const char *name, struct str value)
{
	char *at;

	json_put_name(json, name);
	assert(value.ptr != NULL);
	at = buf_reserve(json->out, value.len + 2);
	at[0] = at[value.len + 1] = '"';
	memcpy(at + 1, value.ptr, value.len);
	json->out->len += value.len + 2;
}

ALWAYS_INLINE void
json_put_cstr(struct json_writer *json, const char *name, const char *value)
{
	json_put_str(json, name, str_from(value));
}

void json_open_object(struct json_writer *json, const char *name);
void json_close_object(struct json_writer *json);
void json_open_array(struct json_writer *json, const char *name);
void json_close_array(struct json_writer *json);

#endif
