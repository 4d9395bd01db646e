/* Where documents begin and end, however they are joined and arrive. */
#include "unit.h"

#include "base/text.h"
#include "record/verify.h"

static const char *const documents[] = {
	"{\"a\":1}",
	"{\"a\":\"\\\\frac{a}{\",\"b\":[{\"c\":\"}{\\\"d\"},{\"e\":\"} { \" }]}",
	"{\n  \"a\": {\n    \"b\": \"}{\"\n  }\n}",
	"{\r\n\"a\": [\r\n{\r\n\"b\": {}\r\n},\r\n{\r\n\"c\": 1\r\n}\r\n]\r\n}",
};

static const char *const joints[] = { "", " ", "\n", "\r\n\r\n",
	BYTE_ORDER_MARK, ("\n" BYTE_ORDER_MARK) };

static void
split_check(
    struct str text, const char *const *expected, size_t count, size_t piece)
{
	struct splitter splitter = { 0 };
	struct str document;
	unsigned long line;
	size_t found = 0;

	while (splitter.mode != SPLIT_DONE) {
		if (splitter_next(&splitter, &document, &line)) {
			assert_true(str_is(str_trim(text_skip_bom(document)),
			    expected[found++ % count]));
			continue;
		}
		piece = piece < text.len ? piece : text.len;
		buf_add(&splitter.input, str_head(text, piece));
		text = str_skip(text, piece);
		splitter.ended = piece == 0;
	}
	assert_int_equal(found, count);
	buf_free(&splitter.input);
}

static void
test_any_three_documents_in_any_pieces(void **state)
{
	const size_t kinds = COUNT(documents) * COUNT(joints);
	struct buf text = { 0 };

	(void)state;
	for (size_t choice = 0; choice < kinds * kinds * COUNT(documents);
	     choice++) {
		const char *chosen[3];

		text.len = 0;
		for (size_t i = 0, n = choice; i < COUNT(chosen);
		     i++, n /= kinds) {
			chosen[i] = documents[n % COUNT(documents)];
			buf_add_cstr(&text, chosen[i]);
			buf_add_cstr(
			    &text, joints[n % kinds / COUNT(documents)]);
		}
		for (size_t piece = 1; piece < 1000; piece *= 7)
			split_check(
			    buf_str(&text), chosen, COUNT(chosen), piece);
	}
	buf_free(&text);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_any_three_documents_in_any_pieces),
};

SUITE(splitter, tests);
