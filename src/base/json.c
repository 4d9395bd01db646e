/*
 * Parsing JSON with jansson: our limits first, then one arena for each
 * document.  At the end are the parts of the JSON writer that are not inline.
 */

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"

/*
 * Below malloc's threshold for mmap, so blocks are reused without page faults.
 */
#define BLOCK_SIZE (32 * KIB)
#define ALIGNMENT 8

struct arena_block {
	struct arena_block *next;
	size_t used, size;
	alignas(ALIGNMENT) char bytes[];
};

/* jansson's allocator is process-wide; this says whose arena it draws on. */
static _Thread_local struct json_doc *parsing;

static void *
arena_alloc(size_t size)
{
	struct arena_block *block = parsing->blocks;

	size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (block == NULL || size > block->size - block->used) {
		size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;

		block = xmalloc(sizeof(*block) + room);
		*block = (struct arena_block){ parsing->blocks, 0, room };
		parsing->blocks = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

static void
arena_release(void *ptr)
{
	(void)ptr;
}

static void
jansson_setup(void)
{
	json_object_seed(0);
	json_set_alloc_funcs(arena_alloc, arena_release);
}

/* A shorter string is not worth hiding from jansson; see load_abridged. */
#define SHORTEST_OMITTED 4

/* Returns the offset of the quote that closes the string opened at start. */
static size_t
string_end(struct str text, size_t start)
{
	size_t i = start, slashes;

	do {
		i += 1 + str_find_byte(str_skip(text, i + 1), '"');
		for (slashes = 0; text.ptr[i - 1 - slashes] == '\\';)
			slashes++;
	} while (i < text.len && slashes % 2 == 1);
	return i;
}

/* What a quick pass shows of text that need not be valid JSON. */
struct outline {
	size_t values, deepest;
	size_t depth; /* at the end */
};

static struct outline
outline_measure(struct str text)
{
	struct outline o = { .values = 1 };
	bool opened = false;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		if (ascii_is_space(c))
			continue;
		/* Each value but the root follows a comma or an opening. */
		if (c == ',' || (opened && c != '}' && c != ']'))
			o.values++;
		opened = c == '{' || c == '[';
		if (opened && ++o.depth > o.deepest)
			o.deepest = o.depth;
		else if ((c == '}' || c == ']') && o.depth > 0)
			o.depth--;
		else if (c == '"')
			i = string_end(text, i);
	}
	return o;
}

static bool
is_key(struct str text, size_t end)
{
	while (++end < text.len && ascii_is_space(text.ptr[end]))
		continue;
	return end < text.len && text.ptr[end] == ':';
}

/* How much of s is printable ASCII, with no escapes but \n, \" and \\. */
static size_t
simple_span(struct str s)
{
	size_t i = text_plain_span(s);

	while (i + 1 < s.len && s.ptr[i] == '\\' &&
	    (s.ptr[i + 1] == 'n' || s.ptr[i + 1] == '"' ||
		s.ptr[i + 1] == '\\'))
		i += 2 + text_plain_span(str_skip(s, i + 2));
	return i;
}

/* What such a span stands for.  The result may lie in scratch. */
static struct str
simple_decode(struct str s, struct buf *scratch)
{
	size_t at;

	scratch->len = 0;
	while ((at = str_find_byte(s, '\\')) < s.len) {
		buf_add(scratch, str_head(s, at));
		buf_add_byte(
		    scratch, s.ptr[at + 1] == 'n' ? '\n' : s.ptr[at + 1]);
		s = str_skip(s, at + 2);
	}
	if (scratch->len == 0)
		return s;
	buf_add(scratch, s);
	return buf_str(scratch);
}

/*
 * Copies text to out with some string values emptied: those that are long, and
 * simple from end to end.  So out is valid JSON just if text is.
 * For each string value that is empty in out, in order, what it held in text is
 * appended to omitted, as a struct str.
 */
static void
text_abridge(struct str text, struct buf *out, struct buf *omitted)
{
	size_t copied = 0;

	buf_reserve(out, text.len);
	for (size_t i = 0; i < text.len; i++) {
		struct str value;
		size_t start = i + 1;

		if (text.ptr[i] != '"')
			continue;
		value = str_skip(text, start);
		value.len = simple_span(value);
		i = start + value.len;
		if (i == text.len || text.ptr[i] != '"') {
			i = string_end(text, start - 1);
		} else if ((value.len == 0 || value.len >= SHORTEST_OMITTED) &&
		    !is_key(text, i)) {
			buf_add(out, str_skip(str_head(text, start), copied));
			buf_add(omitted, str_make(&value, sizeof(value)));
			copied = i;
		}
	}
	buf_add(out, str_skip(text, copied));
}

bool
json_is_truncated(struct str text)
{
	text = str_trim(text_skip_bom(text));
	return text.len == 0 ||
	    ((text.ptr[0] == '{' || text.ptr[0] == '[') &&
		outline_measure(text).depth > 0);
}

static enum status
limits_check(struct str text, struct error *err)
{
	struct outline o;

	if (text.len > LIMIT_DOCUMENT_BYTES)
		return error_set(err, STATUS_REJECTED,
		    "larger than the limit of %zu MiB",
		    LIMIT_DOCUMENT_BYTES / MIB);
	/* jansson would drop a NUL that follows a number. */
	if (str_find_byte(text, '\0') < text.len)
		return error_set(
		    err, STATUS_REJECTED, "not JSON: it holds a NUL byte");
	o = outline_measure(text);
	if (o.deepest > LIMIT_JSON_DEPTH)
		return error_set(err, STATUS_REJECTED,
		    "nested deeper than the limit of %d", LIMIT_JSON_DEPTH);
	if (o.values > LIMIT_JSON_VALUES)
		return error_set(err, STATUS_REJECTED,
		    "more JSON values than the limit of %d", LIMIT_JSON_VALUES);
	return STATUS_OK;
}

static json_t *
load(struct str text, json_error_t *fault)
{
	return json_loadb(text.len > 0 ? text.ptr : "", text.len,
	    JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, fault);
}

/* Puts the omitted strings back.  jansson keeps members in the text's order. */
static void
strings_restore(json_t *value, struct str *omitted, struct buf *scratch)
{
	struct str value_text;

	if (json_is_object(value)) {
		for (void *it = json_members(value); it != NULL;
		     it = json_members_next(value, it))
			strings_restore(
			    json_object_iter_value(it), omitted, scratch);
	} else if (json_is_array(value)) {
		for (size_t i = 0; i < json_array_size(value); i++)
			strings_restore(
			    json_array_get(value, i), omitted, scratch);
	} else if (json_is_string(value) && json_string_length(value) == 0) {
		assert(omitted->len >= sizeof(value_text));
		memcpy(&value_text, omitted->ptr, sizeof(value_text));
		*omitted = str_skip(*omitted, sizeof(value_text));
		value_text = simple_decode(value_text, scratch);
		json_string_setn_nocheck(value, value_text.ptr, value_text.len);
	}
}

/*
 * jansson reads strings a byte at a time, and half of a bundle, like most of
 * arXiv's snapshot, is hashes and prose.  So it parses the text with those
 * strings emptied, and they are put back afterwards.  Without this an import
 * takes a fifth more processor time, and loading a snapshot over half more.  A
 * mistake here could not make a forgery pass: digests are computed from the
 * finished tree, which is also all that the rest of the program reads.
 */
static json_t *
load_abridged(struct str text)
{
	struct buf abridged = { 0 }, omitted = { 0 };
	struct str left;
	json_t *root;

	text_abridge(text, &abridged, &omitted);
	root = load(buf_str(&abridged), NULL);
	left = buf_str(&omitted);
	strings_restore(root, &left, &abridged);
	buf_free(&abridged);
	buf_free(&omitted);
	return root;
}

enum status
json_doc_parse(struct json_doc *doc, struct str text, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	json_error_t fault;

	*doc = (struct json_doc){ 0 };
	text = text_skip_bom(text);
	if (limits_check(text, err) != STATUS_OK)
		return err->status;

	pthread_once(&once, jansson_setup);
	parsing = doc;
	if ((doc->root = load_abridged(text)) == NULL) {
		/*
		 * Parse the original, so that the error has the right position.
		 */
		json_doc_free(doc);
		doc->root = load(text, &fault);
	}
	parsing = NULL;
	if (doc->root != NULL)
		return STATUS_OK;
	if (json_error_code(&fault) == json_error_numeric_overflow)
		return error_set(err, STATUS_REJECTED,
		    "a number is past the limit of 64 bits, at line %d, column %d",
		    fault.line, fault.column);
	if (json_error_code(&fault) == json_error_null_byte_in_key)
		return error_set(err, STATUS_REJECTED,
		    "a key holds NUL (\\u0000), which is past the limit of our JSON reader, at line %d",
		    fault.line);
	return error_set(err, STATUS_REJECTED,
	    "not valid JSON: %s, at line %d, column %d", fault.text, fault.line,
	    fault.column);
}

void
json_doc_free(struct json_doc *doc)
{
	while (doc->blocks != NULL) {
		struct arena_block *block = doc->blocks;

		doc->blocks = block->next;
		free(block);
	}
	doc->root = NULL;
}

struct str
json_str(const json_t *string)
{
	return str_make(json_string_value(string), json_string_length(string));
}

struct str
json_get_str(const json_t *object, const char *key)
{
	return json_str(json_object_get(object, key));
}

static void
line_start(struct json_writer *json)
{
	buf_printf(json->out, "\n%*s", 2 * (int)json->depth, "");
}

void
json_put_spread_name(struct json_writer *json, const char *name)
{
	if (json->has_value)
		buf_add_byte(json->out, ',');
	if (json->depth > 0 && json->depth <= json->spread)
		line_start(json);
	else if (json->has_value)
		buf_add_byte(json->out, ' ');
	if (name != NULL)
		buf_printf(json->out, "\"%s\": ", name);
	json->has_value = true;
}

static void
level_open(struct json_writer *json, const char *name, char bracket)
{
	json_put_name(json, name);
	buf_add_byte(json->out, bracket);
	json->depth++;
	json->has_value = false;
}

static void
level_close(struct json_writer *json, char bracket)
{
	if (json->depth-- <= json->spread && json->has_value)
		line_start(json);
	buf_add_byte(json->out, bracket);
	json->has_value = json->depth > 0;
}

void
json_open_object(struct json_writer *json, const char *name)
{
	level_open(json, name, '{');
}

void
json_close_object(struct json_writer *json)
{
	level_close(json, '}');
}

void
json_open_array(struct json_writer *json, const char *name)
{
	level_open(json, name, '[');
}

void
json_close_array(struct json_writer *json)
{
	level_close(json, ']');
}
