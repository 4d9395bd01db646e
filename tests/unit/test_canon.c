/* Canonical JSON and text hashes.  The wanted values are Python's. */
#include <math.h>

#include "record/canon.h"
#include "unit.h"

static void
rewrite(struct buf *out, const char *text, const char *const *omit,
    enum canon_mode mode)
{
	struct json_doc doc;
	struct error err;

	assert_int_equal(json_doc_parse(&doc, str_from(text), &err), STATUS_OK);
	out->len = 0;
	canon_write(out, doc.root, omit, mode);
	json_doc_free(&doc);
}

static void
cases_check(const char *const (*cases)[2], size_t count, enum canon_mode mode)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < count; i++) {
		rewrite(&out, cases[i][0], NULL, mode);
		assert_str(buf_str(&out), cases[i][1]);
	}
	buf_free(&out);
}

static void
test_numbers(void **state)
{
	static const char *const cases[][2] = {
		{ "[0,-0,-1,1.0,-0.0,0e0]", "[0,0,-1,1.0,-0.0,0.0]" },
		{ "-9223372036854775808", "-9223372036854775808" },
		{ "0.10000000000000001", "0.1" },
		{ "0.30000000000000004", "0.30000000000000004" },
		{ "[1e-4,1e-5,1.5E-7]", "[0.0001,1e-05,1.5e-07]" },
		{ "[1e15,1e16,1e22,1e23]",
		    "[1000000000000000.0,1e+16,1e+22,1e+23]" },
		{ "9007199254740993.0", "9007199254740992.0" },
		{ "4.9406564584124654e-324", "5e-324" },
		{ "1.7976931348623157e308", "1.7976931348623157e+308" },
		{ "2.2250738585072014e-308", "2.2250738585072014e-308" },
		/*
		 * 2 to the -44th and the 89th, whose shortest form is not the
		 * nearest.
		 */
		{ "5.6843418860808015e-14", "5.684341886080802e-14" },
		{ "618970019642690137449562112.0", "6.189700196426902e+26" },
	};

	(void)state;
	cases_check(cases, COUNT(cases), CANON_UTF8);
}

static void
test_reals_read_back(void **state)
{
	struct buf in = { 0 }, out = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 3000; i++) {
		uint64_t bits = unit_random(&seed);
		double x;

		memcpy(&x, &bits, sizeof(x));
		if (!isfinite(x))
			continue;
		in.len = 0;
		buf_printf(&in, "%.17e", x);
		rewrite(&out, buf_cstr(&in), NULL, CANON_UTF8);
		assert_true(strtod(buf_cstr(&out), NULL) == x);
	}
	buf_free(&in);
	buf_free(&out);
}

static void
test_strings(void **state)
{
	static const char *const raw[][2] = {
		{ "\"\\/\\\"\\\\\\b\\f\\n\\r\\t\"",
		    "\"/\\\"\\\\\\b\\f\\n\\r\\t\"" },
		{ "\"\\u0000\\u000B\\u001F\\u007f\"",
		    "\"\\u0000\\u000b\\u001f\x7f\"" },
		{ "\"\\u00e9\\n\\u2028\\ud83d\\ude00\"",
		    "\"\xc3\xa9\\n\xe2\x80\xa8\xf0\x9f\x98\x80\"" },
	};
	static const char *const escaped[][2] = {
		{ "\"~\x7f\xc3\xa9\\uFFFF\"", "\"~\\u007f\\u00e9\\uffff\"" },
		{ "\"\xf0\x90\x80\x80\xf4\x8f\xbf\xbf\"",
		    "\"\\ud800\\udc00\\udbff\\udfff\"" },
	};

	(void)state;
	cases_check(raw, COUNT(raw), CANON_UTF8);
	cases_check(escaped, COUNT(escaped), CANON_ASCII);
}

/* Some strings go past the JSON parser, and must come out the same. */
static void
test_every_mix_of_escapes_reads_back(void **state)
{
	static const char *const pieces[] = { "", "n", "abcd", "\\n", "\\\"",
		"\\\\", "\\t", "\xc3\xa9" };
	struct buf string = { 0 }, text = { 0 }, out = { 0 };

	(void)state;
	for (unsigned mix = 0; mix < 8 * 8 * 8 * 8; mix++) {
		const char *s;

		string.len = text.len = 0;
		for (unsigned shift = 0; shift < 12; shift += 3)
			buf_add_cstr(&string, pieces[mix >> shift & 7]);
		s = buf_cstr(&string);
		buf_printf(&text, "[\"%s\",\"\",{\"%s\":\"%s\"}]", s, s, s);
		rewrite(&out, buf_cstr(&text), NULL, CANON_UTF8);
		assert_str(buf_str(&out), buf_cstr(&text));
	}
	buf_free(&string);
	buf_free(&text);
	buf_free(&out);
}

static void
test_keys_sort_by_code_point(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"b\": [ ], \"aa\": {}, \"a\": null, \"B\": true, \"\": "
		  "false}",
		    "{\"\":false,\"B\":true,\"a\":null,\"aa\":{},\"b\":[]}" },
		{ "{\"\\ud800\\udc00\":1,\"\\uffff\":2,\"z\":3}",
		    "{\"z\":3,\"\\uffff\":2,\"\\ud800\\udc00\":1}" },
	};

	(void)state;
	cases_check(cases, COUNT(cases), CANON_ASCII);
}

static void
test_objects_of_any_size_sort(void **state)
{
	struct buf in = { 0 }, want = { 0 }, out = { 0 };

	(void)state;
	for (int size = 1; size < 60; size++) {
		in.len = want.len = 0;
		for (int i = 0; i < size; i++) {
			buf_printf(
			    &in, "%c\"%02d\":0", i ? ',' : '{', size - i);
			buf_printf(&want, "%c\"%02d\":0", i ? ',' : '{', i + 1);
		}
		buf_add_byte(&in, '}');
		buf_add_byte(&want, '}');
		rewrite(&out, buf_cstr(&in), NULL, CANON_UTF8);
		assert_str(buf_str(&out), buf_cstr(&want));
	}
	buf_free(&in);
	buf_free(&want);
	buf_free(&out);
}

static void
test_only_outer_members_are_omitted(void **state)
{
	static const char *const omit[] = { "a", "z", NULL };
	struct buf out = { 0 };

	(void)state;
	rewrite(&out, "{\"a\":1,\"ab\":{\"a\":2},\"z\":3}", omit, CANON_UTF8);
	assert_str(buf_str(&out), "{\"ab\":{\"a\":2}}");
	buf_free(&out);
}

/* The hex of the plain SHA-256 of text, valid until the next call. */
static struct str
hash_of(const char *text)
{
	static char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	digest_compute(str_from(text), &digest);
	return str_from(digest_hex(&digest, hex));
}

static void
test_text_hash(void **state)
{
	static const char *const cases[][2] = {
		{ " \n", "" },
		{ "\t The\r\n  $\\LaTeX$\x1fWay\x01 ",
		    "the $\\latex$ way\x01" },
		{ "\xc3\x89tale\xc2\xa0 Maps", "\xc3\xa9tale maps" },
		{ "\xc4\xb0", "i\xcc\x87" },
		{ "\xce\xa3\xce\x9f\xce\xa3", "\xcf\x83\xce\xbf\xcf\x82" },
	};
	struct digest digest;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		texthash_compute(str_from(cases[i][0]), &digest);
		assert_true(digest_is(&digest, hash_of(cases[i][1])));
	}
}

static void
test_plausible_text_hashes(void **state)
{
	(void)state;
	assert_true(texthash_matches(STR("\xc3\x89T"), hash_of("\xc3\x89t")));
	assert_true(texthash_matches(STR("E\xcc\x81"), hash_of("\xc3\xa9")));
	assert_false(texthash_matches(STR("x\xc2\xb2"), hash_of("x2")));
	assert_false(texthash_matches(STR("a b"), hash_of("ab")));
	assert_false(texthash_matches(STR(""), STR_NONE));
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_numbers),
	cmocka_unit_test(test_reals_read_back),
	cmocka_unit_test(test_strings),
	cmocka_unit_test(test_every_mix_of_escapes_reads_back),
	cmocka_unit_test(test_keys_sort_by_code_point),
	cmocka_unit_test(test_objects_of_any_size_sort),
	cmocka_unit_test(test_only_outer_members_are_omitted),
	cmocka_unit_test(test_text_hash),
	cmocka_unit_test(test_plausible_text_hashes),
};

SUITE(canon, tests);
