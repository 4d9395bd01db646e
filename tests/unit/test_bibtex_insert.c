/* Adding fields to BibTeX: the layout is copied, and every byte is kept. */

#include "reflist/private.h"
#include "transcript.h"

#define PICK(seed, array) (array)[unit_random(seed) % COUNT(array)]

/* Gives every entry an eprint and a DOI.  Returns how many were lacking. */
static size_t
fix(struct str text, const char *encoding, struct buf *out)
{
	struct reader *reader = reader_new(&(struct reader_options){
	    .mode = READER_REFERENCES, .encoding = encoding });
	struct bibtex_addition additions[8];
	struct reference entry;
	struct error err;
	size_t count = 0, lacking = 0;

	reader_feed(reader, text);
	reader_finish(reader);
	while (reader_next(reader, &entry) == READER_ENTRY) {
		assert_int_not_equal(entry.kind, REFERENCE_BROKEN);
		if (entry.addable == 0)
			continue;
		lacking +=
		    (entry.addable & (1U << BIB_EPRINT | 1U << BIB_DOI)) != 0;
		additions[count++] = (struct bibtex_addition){ entry.offset,
			{ [BIB_EPRINT] = STR("2502.04063"),
			    [BIB_DOI] = STR("10.5555/a") } };
	}
	reader_free(reader);
	out->len = 0;
	assert_int_equal(
	    bibtex_insert(text, encoding, additions, count, out, &err),
	    STATUS_OK);
	return lacking;
}

static void
assert_fixed(const char *before, const char *after)
{
	struct buf out = { 0 };

	fix(str_from(before), NULL, &out);
	assert_str(buf_str(&out), after);
	buf_free(&out);
}

static void
the_layout_is_copied(void **state)
{
	(void)state;
	assert_fixed("@misc{k, title={T}}",
	    "@misc{k, title={T}, eprint={2502.04063}, doi={10.5555/a}}");
	assert_fixed(
	    "@misc(k)", "@misc(k, eprint = {2502.04063}, doi = {10.5555/a})");
	assert_fixed("@misc{k,\r\n\tTITLE = \"T\",\r\n\tDOI = \"\",\r\n}",
	    "@misc{k,\r\n\tTITLE = \"T\",\r\n\tDOI = \"\",\r\n\tEPRINT = \"2502.04063\",\r\n}");
	assert_fixed("@misc{k,\n  title   = {T},\n  year    = 2025\n}",
	    "@misc{k,\n  title   = {T},\n  year    = 2025,\n  eprint  = {2502.04063},\n  doi     = {10.5555/a}\n}");
	assert_fixed("@misc{k,\n   title = {T},\n    year = 2025\n}",
	    "@misc{k,\n   title = {T},\n    year = 2025,\n  eprint = {2502.04063},\n     doi = {10.5555/a}\n}");
	assert_fixed("@misc{k\n , title = {T}\n}",
	    "@misc{k\n , title = {T}\n , eprint = {2502.04063}\n , doi = {10.5555/a}\n}");
	assert_fixed("@misc{k,\n doi={},\n year={2025} % or so\n}",
	    "@misc{k,\n doi={},\n eprint={2502.04063},\n year={2025} % or so\n}");
}

static void
some_fields_are_never_added(void **state)
{
	(void)state;
	assert_fixed("@misc{k, eprinttype={hdl}}",
	    "@misc{k, eprinttype={hdl}, doi={10.5555/a}}");
	assert_fixed(
	    "@misc{k, doi={}}", "@misc{k, doi={}, eprint={2502.04063}}");
	assert_false(bibtex_can_insert(STR("10.5555/a}")));
}

static void
a_wrong_offset_is_refused(void **state)
{
	struct bibtex_addition addition = { .offset = 1 };
	struct buf out = { 0 };
	struct error err;

	(void)state;
	assert_int_equal(
	    bibtex_insert(STR("@misc{k,}"), NULL, &addition, 1, &out, &err),
	    STATUS_INVALID);
	buf_free(&out);
}

static void
file_make(struct buf *text, uint64_t *seed)
{
	static const char *const ends[] = { "\n", "\r\n", "\r" };
	static const char *const fields[] = {
		"title = {Caf\xc3\xa9 {\\\"o} @x{y,}}", "YEAR=2025",
		"note = \"a\" # jan", "month = été", "doi = {10.5555/a}",
		"author   =  {A, B}"
	};
	static const char *const gaps[] = { "", "% é @misc{no,}", "words, é",
		"@comment{x}" };
	const char *end = PICK(seed, ends);

	for (size_t n = 1 + unit_random(seed) % 4; n > 0; n--) {
		const char *lead = unit_random(seed) % 3 > 0 ? end : "";
		bool round = unit_random(seed) % 4 == 0;

		buf_printf(text, "%s%s@misc%ck%zu", PICK(seed, gaps), end,
		    round ? '(' : '{', n);
		for (size_t i = 0; i < COUNT(fields); i++)
			if (unit_random(seed) % 2 == 0)
				buf_printf(text, ",%s  %s", lead, fields[i]);
		buf_printf(text, ",%s  x = 1%s%s%c%s", lead,
		    unit_random(seed) % 2 ? "," : "", lead, round ? ')' : '}',
		    end);
	}
}

static bool
is_subsequence(struct str part, struct str whole)
{
	for (size_t i = 0; i < whole.len && part.len > 0; i++)
		part = str_skip(part, whole.ptr[i] == part.ptr[0]);
	return part.len == 0;
}

static void
it_only_inserts_in_any_encoding(void **state)
{
	static const struct {
		const char *written, *named, *mark;
	} encodings[] = { { "UTF-8", NULL, "" },
		{ "UTF-8", NULL, "\xef\xbb\xbf" }, { "WINDOWS-1252", NULL, "" },
		{ "UTF-16LE", NULL, "\xff\xfe" },
		{ "UTF-16BE", "UTF-16", "\xfe\xff" },
		{ "ISO-8859-2", "ISO-8859-2", "" } };
	struct buf text = { 0 }, fixed = { 0 }, bytes = { 0 }, want = { 0 },
		   got = { 0 };
	uint64_t seed = 11;

	(void)state;
	for (size_t round = 0; round < 600; round++) {
		size_t e = round % COUNT(encodings);

		text.len = 0;
		file_make(&text, &seed);
		assert_true(fix(buf_str(&text), NULL, &fixed) > 0);
		assert_true(is_subsequence(buf_str(&text), buf_str(&fixed)));

		/* Editing and encoding give the same bytes in either order. */
		buf_set(&bytes, str_from(encodings[e].mark));
		buf_set(&want, str_from(encodings[e].mark));
		assert_true(encoding_convert(
		    encodings[e].written, "UTF-8", buf_str(&text), &bytes));
		assert_true(encoding_convert(
		    encodings[e].written, "UTF-8", buf_str(&fixed), &want));
		fix(buf_str(&bytes), encodings[e].named, &got);
		assert_true(str_eq(buf_str(&got), buf_str(&want)));
		assert_int_equal(
		    fix(buf_str(&want), encodings[e].named, &got), 0);
		assert_true(str_eq(buf_str(&got), buf_str(&want)));
	}
	buf_free(&text);
	buf_free(&fixed);
	buf_free(&bytes);
	buf_free(&want);
	buf_free(&got);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(the_layout_is_copied),
	cmocka_unit_test(some_fields_are_never_added),
	cmocka_unit_test(a_wrong_offset_is_refused),
	cmocka_unit_test(it_only_inserts_in_any_encoding),
};

SUITE(bibtex_insert, tests);
