/*
 * Parsing JSON within our limits.
 *
 * jansson allocates from an arena that belongs to the document, so a document
 * is read-only: its values are never changed, and never given to json_decref.
 */

#ifndef PITH_BASE_JSON_H
#define PITH_BASE_JSON_H

#include <jansson.h>

#include "base/error.h"
#include "base/str.h"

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

#endif
