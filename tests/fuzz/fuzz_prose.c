/* Running text: no identifier is invented, and checking sees all that fetching
 * does. */

#include "fuzz.h"
#include "reflist/reader.h"

/* Whether the digits of a value stand in text, in that order. */
static bool
has_digits_of(struct str text, struct str value)
{
	for (size_t i = 0; i < value.len; i++) {
		if (!ascii_is_digit(value.ptr[i]))
			continue;
		text = str_skip(text, str_find_byte(text, value.ptr[i]));
		if (text.len == 0)
			return false;
		text = str_skip(text, 1);
	}
	return true;
}

/*
 * Appends each identifier's value, between line ends.  False if an entry had
 * labelled fields, as then only its own identifiers are taken.
 */
static bool
ids_read(enum reader_mode mode, struct str text, struct buf *values)
{
	struct reader *reader =
	    reader_new(&(struct reader_options){ .mode = mode, .whole = true });
	bool literal =
	    text_is_ascii(text) && str_find_byte(text, '%') == text.len;
	struct reference entry;
	bool running = true;

	reader_feed(reader, text);
	reader_finish(reader);
	buf_add_byte(values, '\n');
	while (reader_next(reader, &entry) == READER_ENTRY) {
		struct str field;
		struct alias other;

		REQUIRE(is_utf8(entry.input) && is_utf8(entry.key) &&
		    is_utf8(entry.text));
		running &= entry.text.ptr != NULL;
		if (entry.kind != REFERENCE_ALIAS)
			continue;
		REQUIRE(entry.text.ptr == NULL || !literal ||
		    has_digits_of(text, alias_value(&entry.alias)));
		buf_printf(values, "%s\n", entry.alias.value);
		while (mode == READER_REFERENCES &&
		    reference_next_id(&entry.ids, &field, &other))
			buf_printf(values, "%s\n", other.value);
	}
	reader_free(reader);
	return running;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buf text = { 0 }, fetched = { 0 }, checked = { 0 };

	/* This line settles the format, whatever follows it. */
	buf_add(&text, STR("<html>\n\n"));
	buf_add(&text, str_make(data, size));
	ids_read(READER_ANY, buf_str(&text), &fetched);
	if (!ids_read(READER_REFERENCES, buf_str(&text), &checked))
		fetched.len = 0;
	for (struct str rest = buf_str(&fetched); rest.len > 0;)
		REQUIRE(str_find(buf_str(&checked), str_cut(&rest, '\n')) <
		    checked.len);
	buf_free(&text);
	buf_free(&fetched);
	buf_free(&checked);
	return 0;
}
