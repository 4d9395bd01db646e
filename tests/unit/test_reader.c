/* Lists, encodings, and files that are not references at all. */

#include "transcript.h"

static void
lines_are_given_as_they_end(void **state)
{
	static const enum reader_mode modes[] = { READER_LINES, READER_ANY };

	(void)state;
	for (size_t i = 0; i < COUNT(modes); i++) {
		struct reader *reader =
		    reader_new(&(struct reader_options){ .mode = modes[i] });
		struct buf out = { 0 };

		reader_feed(reader, STR("# to read\n2502.04063\r"));
		assert_true(transcript_drain(reader, DETAIL_IDS, &out));
		assert_str(buf_str(&out), "2 arxiv:2502.04063;");
		reader_feed(reader, STR("\n\xe9\n2301.1"));
		assert_true(transcript_drain(reader, DETAIL_IDS, &out));
		assert_str(buf_str(&out), "2 arxiv:2502.04063;3 broken;");
		reader_free(reader);
		buf_free(&out);
	}
}

static void
a_short_first_line_is_answered(void **state)
{
	struct reader *reader =
	    reader_new(&(struct reader_options){ .mode = READER_LINES });
	struct reference entry;

	(void)state;
	reader_feed(reader, STR("x\n"));
	assert_int_equal(reader_next(reader, &entry), READER_ENTRY);
	assert_str(entry.input, "x");
	reader_free(reader);
}

static void
lists_skip_what_is_not_input(void **state)
{
	(void)state;
	assert_ids("", "");
	assert_ids("# nothing\n\n", "");
	assert_ids("\n2502.04063\r\n \xe2\x80\x8b\r  # note\nJ2UGH4KG # why",
	    "2 arxiv:2502.04063;5 pith:J2UGH4KG;");
	assert_ids(
	    "what is this?\n2502.04063\n", "1 broken;2 arxiv:2502.04063;");
	assert_ids_around_large("2502.04063\ny", "\n2301.13062",
	    "1 arxiv:2502.04063;2 broken;3 arxiv:2301.13062;");
}

static void
lists_are_not_tables(void **state)
{
	(void)state;
	assert_ids("2502,04063\n", "1 broken;");
	assert_says("2502,04063\n2301,13062\n", "2502.04063");
	assert_ids("arXiv:2502.04063v2 [cs, math]\n", "1 arxiv:2502.04063v2;");
	assert_ids("oops, sorry\narXiv:2502.04063v2 [cs, math]\n",
	    "1 broken;2 arxiv:2502.04063v2;");
	assert_ids("10.5555/a,b\n", "1 doi:10.5555/a,b;");
	assert_ids("10.5555/1<2::a>3.0.co;2-x\n10.5555/1<3::a>3.0.co;2-y\n",
	    "1 doi:10.5555/1<2::a>3.0.co;2-x;2 doi:10.5555/1<3::a>3.0.co;2-y;");
	assert_ids("[2502.04063](https://arxiv.org/abs/2502.04063)\n",
	    "1 arxiv:2502.04063;");
	assert_ids("J2UGH4KG\nS7LOMCDF\n", "1 pith:J2UGH4KG;2 pith:S7LOMCDF;");
}

static void
utf16_is_read_in_every_form(void **state)
{
	static const uint16_t units[] = { 0xfeff, 0x4e2d, 0xd83d, 0xde00,
		0xdc00, ' ', 'a', '\r', '\n', 'b' };

	(void)state;
	for (size_t form = 0; form < 4; form++) {
		struct buf text = { 0 };

		for (size_t i = form / 2; i < COUNT(units); i++) {
			buf_add_byte(&text, (char)(units[i] >> (form % 2 * 8)));
			buf_add_byte(
			    &text, (char)(units[i] >> (8 - form % 2 * 8)));
		}
		assert_string_equal(
		    transcript(READER_ANY, NULL, buf_str(&text), DETAIL_FIELDS),
		    "中😀\xef\xbf\xbd a||;b||;");
		buf_free(&text);
	}
}

static void
other_bytes_are_utf8_or_windows_1252(void **state)
{
	(void)state;
	assert_fields("\xef\xbb\xbf"
		      "caf\xc3\xa9\ncaf\xe9 \x93x\x94\n\xe2\x80",
	    "café||;café “x”||;â€||;");
}

static void
other_files_are_refused(void **state)
{
	struct buf record = { 0 };

	(void)state;
	assert_contains(
	    transcript(READER_ANY, NULL, STR("PK\3\4\x14\0\6\0"), DETAIL_IDS),
	    "failed: this is binary data");
	assert_says("\177ELF\2\1\1\3\4", "binary");
	assert_says(
	    "\n<!DOCTYPE html>\n<p>2502.04063", "failed: found no entries");
	unit_read_data("2502.04063.record.json", &record);
	assert_says(buf_cstr(&record), "pith import");
	buf_free(&record);
}

static void
a_bibliography_must_have_entries(void **state)
{
	static const char *const texts[] = { "", "# 2502.04063\n", "[]",
		"@string{a = {b}}", "doi,title\n", "Nothing is cited here.\n" };

	(void)state;
	for (size_t i = 0; i < COUNT(texts); i++)
		assert_contains(transcript(READER_REFERENCES, NULL,
				    str_from(texts[i]), DETAIL_IDS),
		    "failed: found no entries; expected BibTeX");
}

static const char *
read_as(const char *encoding, struct str text)
{
	return transcript_with(
	    (struct reader_options){ .mode = READER_ANY, .encoding = encoding },
	    text, DETAIL_FIELDS);
}

static void
an_encoding_can_be_named(void **state)
{
	(void)state;
	assert_string_equal(read_as("ISO-8859-2",
				STR("@misc{k, title={\xa3\xf3"
				    "d\xbc}}")),
	    "k|k|Łódź;");
	assert_string_equal(
	    read_as("SHIFT_JIS", STR("@misc{k, title={\x96\x7b}}")), "k|k|本;");
	assert_string_equal(read_as("UTF-8", STR("@misc{k, title={\xe9}}")),
	    "k|k|\xef\xbf\xbd;");
	assert_string_equal(read_as("UTF-16", STR(LIST_MARK "\né\n")), "é||;");
	assert_contains(read_as("nonesuch", STR("2502.04063\n")),
	    "failed: unknown encoding \"nonesuch\"");
}

static void
lines_may_be_titles(void **state)
{
	const struct reader_options options = { .mode = READER_LINES,
		.titles = true };

	(void)state;
	assert_string_equal(
	    transcript_with(options, STR("# to find\nLearning\n#SAT is hard\n"),
		DETAIL_FIELDS),
	    "Learning||Learning;#SAT is hard||#SAT is hard;");
	assert_says("2502.04063\nAttention is all you need\n", "--title");
	assert_null(strstr(READ("2502.0406\n", DETAIL_ERRORS), "--title"));
}

static void
a_line_may_have_text_around_its_link(void **state)
{
	(void)state;
	assert_ids(
	    "2502.04063\nsee https://arxiv.org/abs/2301.13062, it is good\n"
	    "arXiv:2502.04063 v2\narXiv:2502.04063 and doi:10.5555/a\n",
	    "1 arxiv:2502.04063;2 arxiv:2301.13062;3 arxiv:2502.04063v2;4 arxiv:2502.04063;4 doi:10.5555/a;");
	assert_ids(
	    "2502.04063\n10.5555/ab c\n2502.04063 arXiv:2301.13062\nAbstract\n",
	    "1 arxiv:2502.04063;2 broken;3 broken;4 broken;");
	assert_string_equal(
	    transcript(READER_LINES, NULL,
		STR("at arXiv:2502.04063 today\narXiv:2502.04063 or arXiv:2301.13062\n"),
		DETAIL_IDS),
	    "1 arxiv:2502.04063;2 broken;");
}

/* Whatever failed, in whatever order, the list gives those inputs again. */
static void
a_written_list_reads_back(void **state)
{
	static const char *const lines[] = { "@misc{k, title={x}}",
		"TY  - JOUR", "title,arxiv", "%PDF-1.7", "[{\"a\":1}]",
		"<html>", "\\bibitem{a}", "these are some words",
		"2502.04063 and words", "2502,04063", "2502.04063",
		"doi:10.5555/a,b", "https://arxiv.org/abs/2301.13062" };
	uint64_t seed = 7;

	(void)state;
	for (size_t round = 0; round < 300; round++) {
		struct buf list = { 0 }, want = { 0 };

		for (size_t n = 1 + round % 5; n > 0; n--) {
			struct reference entry;

			reference_init(&entry, REFERENCE_ALIAS,
			    str_from(lines[unit_random(&seed) % COUNT(lines)]));
			if (alias_parse(entry.input, &entry.alias,
				&entry.error) != STATUS_OK)
				entry.kind = REFERENCE_BROKEN;
			if (unit_random(&seed) % 16 == 0) {
				entry.kind = REFERENCE_TITLE;
				entry.title = entry.input;
			}
			list_append(&list, &entry);
			transcript_add(&want, &entry, DETAIL_FIELDS);
		}
		list_finish(&list, false);
		for (int whole = 0; whole < 2; whole++)
			assert_string_equal(
			    transcript_with(
				(struct reader_options){
				    .mode = READER_ANY, .whole = whole },
				buf_str(&list), DETAIL_FIELDS),
			    buf_cstr(&want));
		buf_free(&list);
		buf_free(&want);
	}
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(an_encoding_can_be_named),
	cmocka_unit_test(lines_may_be_titles),
	cmocka_unit_test(a_line_may_have_text_around_its_link),
	cmocka_unit_test(a_written_list_reads_back),
	cmocka_unit_test(lines_are_given_as_they_end),
	cmocka_unit_test(a_short_first_line_is_answered),
	cmocka_unit_test(lists_skip_what_is_not_input),
	cmocka_unit_test(lists_are_not_tables),
	cmocka_unit_test(utf16_is_read_in_every_form),
	cmocka_unit_test(other_bytes_are_utf8_or_windows_1252),
	cmocka_unit_test(other_files_are_refused),
	cmocka_unit_test(a_bibliography_must_have_entries),
};

SUITE(reader, tests);
