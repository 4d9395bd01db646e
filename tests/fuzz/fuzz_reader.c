/* Lists, tables and bibliographies: the same entries however the bytes come. */

#include "base/text.h"
#include "fuzz.h"
#include "reflist/reader.h"

/* An entry's input, as a line of a list, must name the same thing again. */
static void
input_check(const struct reference *entry)
{
	struct reader *reader =
	    reader_new(&(struct reader_options){ .mode = READER_LINES });
	struct reference again;

	reader_feed(reader, STR("#\n"));
	reader_feed(reader, entry->input);
	reader_finish(reader);
	REQUIRE(reader_next(reader, &again) == READER_ENTRY);
	REQUIRE(again.kind == REFERENCE_ALIAS);
	REQUIRE(str_eq(alias_value(&again.alias), alias_value(&entry->alias)));
	REQUIRE(again.alias.version == entry->alias.version);
	REQUIRE(reader_next(reader, &again) == READER_END);
	reader_free(reader);
}

static void
entry_record(const struct reference *entry, struct buf *log)
{
	const struct str texts[] = { entry->input, entry->key, entry->title,
		entry->authors, entry->editors, entry->container, entry->pages,
		entry->text, entry->ids };

	buf_printf(log, "%d %lu ", (int)entry->kind, entry->line);
	for (size_t i = 0; i < COUNT(texts); i++) {
		REQUIRE(is_utf8(texts[i]));
		text_add_json(log, texts[i]);
	}
	if (entry->kind == REFERENCE_ALIAS) {
		alias_format(&entry->alias, log);
		input_check(entry);
	} else if (entry->kind != REFERENCE_TITLE) {
		REQUIRE(entry->error.status == STATUS_INVALID);
		buf_add_cstr(log, entry->error.text);
	}
}

static void
read_all(struct reader *reader, struct str text, size_t chunk, struct buf *log)
{
	enum reader_result result;
	struct reference entry;
	unsigned long line = 1;
	bool finished = false;

	while ((result = reader_next(reader, &entry)) != READER_END) {
		size_t n = text.len < chunk ? text.len : chunk;

		if (result == READER_FAILED) {
			buf_add_cstr(log, entry.error.text);
			break;
		}
		if (result == READER_ENTRY) {
			REQUIRE(entry.line >= line);
			line = entry.line;
			entry_record(&entry, log);
		} else if (n > 0) {
			reader_feed(reader, str_head(text, n));
			text = str_skip(text, n);
		} else {
			REQUIRE(!finished);
			finished = true;
			reader_finish(reader);
		}
	}
	reader_free(reader);
}

/* Two copies, so far apart that the format is settled before the second. */
static void
text_repeat(struct buf *out, struct str text)
{
	const size_t gap = 64 * KIB;

	buf_add(out, text);
	memset(buf_reserve(out, gap), ' ', gap);
	out->len += gap;
	buf_add_byte(out, '\n');
	buf_add(out, text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum reader_mode modes[] = { READER_ANY, READER_ANY,
		READER_REFERENCES, READER_LINES, READER_ANY };
	const struct reader_options options = { .mode =
						    modes[size % COUNT(modes)],
		.column = size % 7 == 0 ? "2" : NULL,
		.whole = size % 2 == 0 };
	struct buf whole = { 0 }, pieces = { 0 }, twice = { 0 };
	struct str text = str_make(data, size);
	size_t chunk = 1 + size % 11;

	if (size % 32 == 1) {
		text_repeat(&twice, text);
		text = buf_str(&twice);
		chunk *= 101;
	}
	read_all(reader_new(&options), text, SIZE_MAX, &whole);
	read_all(reader_new(&options), text, chunk, &pieces);
	REQUIRE(str_eq(buf_str(&whole), buf_str(&pieces)));
	buf_free(&whole);
	buf_free(&pieces);
	buf_free(&twice);
	return 0;
}
