/* Runs a reader over some text, for the tests of its formats. */

#ifndef PITH_TESTS_UNIT_TRANSCRIPT_H
#define PITH_TESTS_UNIT_TRANSCRIPT_H

#include "reflist/reader.h"
#include "unit.h"

enum detail {
	DETAIL_IDS,    /* "LINE ALIAS;", with "none" or "broken" for the rest */
	DETAIL_FIELDS, /* "INPUT|KEY|TITLE;" */
	DETAIL_ERRORS, /* the messages */
	DETAIL_FACTS,  /* "AUTHORS|YEAR|VENUE|IDS;" */
	DETAIL_WORK,   /* "TITLE|AUTHORS|CONTAINER|VOLUME|PAGES|YEAR;" */
	DETAIL_TYPE,   /* the number of its enum work_type */
	DETAIL_PRIVACY, /* "LINE;", with "!" before what may not be sent */
	DETAIL_TEXT,    /* "KEY|TEXT;", with "~" before a mere mention */
};

static inline void
transcript_add(struct buf *out, const struct reference *e, enum detail detail)
{
	if (detail == DETAIL_FIELDS) {
		buf_printf(out, "%.*s|%.*s|%.*s", STR_ARG(e->input),
		    STR_ARG(e->key), STR_ARG(e->title));
	} else if (detail == DETAIL_FACTS) {
		struct str ids = e->ids, field;
		struct alias alias;

		buf_printf(out, "%.*s|%u|%s|", STR_ARG(e->authors), e->year,
		    e->venue == VENUE_PREPRINT        ? "preprint"
			: e->venue == VENUE_PUBLISHED ? "published"
						      : "");
		while (reference_next_id(&ids, &field, &alias))
			buf_printf(
			    out, "%.*s=%s ", STR_ARG(field), alias.value);
	} else if (detail == DETAIL_WORK) {
		buf_printf(out, "%.*s|%.*s|%.*s|%.*s|%.*s|%u",
		    STR_ARG(e->title), STR_ARG(e->authors),
		    STR_ARG(e->container), STR_ARG(e->volume),
		    STR_ARG(e->pages), e->year);
	} else if (detail == DETAIL_TYPE) {
		buf_printf(out, "%d", (int)e->type);
	} else if (detail == DETAIL_PRIVACY) {
		buf_printf(out, "%s%lu", e->is_private ? "!" : "", e->line);
	} else if (detail == DETAIL_TEXT) {
		buf_printf(out, "%s%.*s|%.*s", e->is_mention ? "~" : "",
		    STR_ARG(e->key), STR_ARG(e->text));
	} else if (detail == DETAIL_ERRORS) {
		buf_add_cstr(
		    out, e->kind != REFERENCE_ALIAS ? e->error.text : "");
	} else if (e->kind == REFERENCE_ALIAS) {
		buf_printf(out, "%lu ", e->line);
		alias_format(&e->alias, out);
	} else {
		buf_printf(out, "%lu %s", e->line,
		    e->kind == REFERENCE_BROKEN ? "broken" : "none");
	}
	buf_add_byte(out, ';');
}

/* Appends the entries that are ready.  Says whether the reader wants more. */
static inline bool
transcript_drain(struct reader *reader, enum detail detail, struct buf *out)
{
	enum reader_result result;
	struct reference entry;

	while ((result = reader_next(reader, &entry)) == READER_ENTRY)
		transcript_add(out, &entry, detail);
	if (result == READER_FAILED)
		buf_printf(out, "failed: %s", entry.error.text);
	return result == READER_HUNGRY;
}

/* The result lasts until the next call.  Several chunk sizes must agree. */
static inline const char *
transcript_with(
    struct reader_options options, struct str text, enum detail detail)
{
	static const size_t chunks[] = { SIZE_MAX, 1, 7, 4096 };
	static struct buf first;
	struct buf out = { 0 };

	for (size_t i = 0; i < COUNT(chunks); i++) {
		struct reader *reader = reader_new(&options);
		struct str rest = text;

		for (out.len = 0; transcript_drain(reader, detail, &out);) {
			size_t n = rest.len < chunks[i] ? rest.len : chunks[i];

			if (n > 0)
				reader_feed(reader, str_head(rest, n));
			else
				reader_finish(reader);
			rest = str_skip(rest, n);
		}
		reader_free(reader);
		if (i == 0)
			buf_set(&first, buf_str(&out));
		assert_string_equal(buf_cstr(&out), buf_cstr(&first));
	}
	buf_free(&out);
	return buf_cstr(&first);
}

static inline const char *
transcript(enum reader_mode mode, const char *column, struct str text,
    enum detail detail)
{
	return transcript_with(
	    (struct reader_options){ .mode = mode, .column = column }, text,
	    detail);
}

#define READ(text, detail) transcript(READER_ANY, NULL, str_from(text), detail)
#define assert_ids(text, want) assert_string_equal(READ(text, DETAIL_IDS), want)
#define assert_fields(text, want) \
	assert_string_equal(READ(text, DETAIL_FIELDS), want)
#define assert_says(text, part) assert_contains(READ(text, DETAIL_ERRORS), part)

/* Checks the ids in a text whose middle is more than an entry may hold. */
static inline void
assert_ids_around_large(const char *before, const char *after, const char *want)
{
	struct buf text = { 0 };

	buf_add_cstr(&text, before);
	memset(buf_reserve(&text, LIMIT_ENTRY_BYTES), 'x', LIMIT_ENTRY_BYTES);
	text.len += LIMIT_ENTRY_BYTES;
	buf_add_cstr(&text, after);
	assert_ids(buf_cstr(&text), want);
	buf_free(&text);
}

#endif
