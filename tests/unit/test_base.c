/* src/base. */
#include <errno.h>
#include <poll.h>
#include <time.h>

#include "base/codec.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "unit.h"

static void
test_str_search(void **state)
{
	struct str s = STR("a\0Bc,d");

	(void)state;
	assert_int_equal(str_find(s, STR("\0B")), 1);
	assert_int_equal(str_find(s, STR("de")), s.len);
	assert_int_equal(str_find_ci(s, "bC"), 2);
	assert_int_equal(str_find_byte(STR_NONE, 'a'), 0);
	assert_true(str_ends_ci(s, ",D"));
	assert_false(str_starts_ci(STR("["), "{"));
	assert_true(str_compare(STR("a"), STR("a\0")) < 0);
	assert_true(str_compare(STR("\x80"), STR("z")) > 0);
	assert_int_equal(str_compare(STR_NONE, STR("")), 0);
}

static void
test_str_split(void **state)
{
	struct str s = STR(",a, b\t c \n"), word;

	(void)state;
	assert_str(str_cut(&s, ','), "");
	assert_str(str_cut(&s, ','), "a");
	assert_str(str_trim(s), "b\t c");
	assert_true(str_next_word(&s, &word) && str_is(word, "b"));
	assert_true(str_next_word(&s, &word) && str_is(word, "c"));
	assert_false(str_next_word(&s, &word));
}

static void
test_str_to_uint(void **state)
{
	static const char *const bad[] = { "", "-1", "+1", " 1", "1 ", "0x1",
		"18446744073709551616", "99999999999999999999" };
	uint64_t n;

	(void)state;
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_false(str_to_uint(str_from(bad[i]), UINT64_MAX, &n));
	assert_true(str_to_uint(STR("18446744073709551615"), UINT64_MAX, &n));
	assert_true(n == UINT64_MAX);
	assert_true(str_to_uint(STR("007"), 7, &n) && n == 7);
	assert_false(str_to_uint(STR("8"), 7, &n));
}

static void
test_buf_printf_at_every_length(void **state)
{
	(void)state;
	for (int width = 1; width < 600; width++) {
		struct buf out = { 0 };

		buf_add_uint(&out, UINT64_MAX);
		buf_printf(&out, "%*s", width, "x");
		assert_int_equal(strlen(buf_cstr(&out)), 20 + width);
		assert_memory_equal(out.ptr, "18446744073709551615", 20);
		buf_drop(&out, out.len - 1);
		assert_str(buf_str(&out), "x");
		buf_free(&out);
	}
}

static void
test_error_keeps_its_cause(void **state)
{
	struct error err;

	(void)state;
	error_set(&err, STATUS_NETWORK, "cause");
	assert_int_equal(error_prefix(&err, "%5000s", "url"), STATUS_NETWORK);
	assert_contains(err.text, ": cause");
	error_append(&err, "%5000s", "more");
	assert_int_equal(strlen(err.text), sizeof(err.text) - 1);
	assert_int_equal(status_exit_code(STATUS_NOT_FOUND), 1);
	assert_int_equal(status_exit_code(STATUS_STORAGE), 6);
}

static void
test_digests(void **state)
{
	char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	(void)state;
	digest_compute(STR("abc"), &digest);
	assert_string_equal(digest_hex(&digest, hex),
	    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
	hex[0] = 'B';
	assert_true(digest_is(&digest, str_from(hex)));
	assert_false(digest_is(&digest, str_make(hex, 63)));
	assert_false(digest_is(&digest, STR_NONE));
	assert_true(checksum(STR(""), 0) == UINT64_C(0x2d06800538d394c2));
}

static void
test_pack(void **state)
{
	struct buf out = { 0 };

	(void)state;
	encode_uint(&out, 300);
	encode_str(&out, STR_NONE);
	encode_str(&out, STR(""));
	encode_uint(&out, UINT64_MAX);
	encode_str(&out, STR("ab"));
	assert_memory_equal(out.ptr, "\xac\x02\x00\x01\xff", 5);
	for (size_t len = 0; len <= out.len; len++) {
		struct decoder in = { str_make(out.ptr, len), false };
		bool same = decode_uint(&in) == 300;

		same &= decode_str(&in).ptr == NULL;
		same &= decode_str(&in).ptr != NULL;
		same &= decode_uint(&in) == UINT64_MAX;
		same &= str_is(decode_str(&in), "ab");
		assert_int_equal(same, len == out.len);
		assert_int_equal(in.failed, len < out.len);
	}
	encode_be(out.ptr, 0x010203, 3);
	assert_memory_equal(out.ptr, "\1\2\3", 3);
	assert_int_equal(decode_be(out.ptr, 3), 0x010203);
	buf_free(&out);
}

static void
test_word_at_a_time_scans(void **state)
{
	char text[20];

	(void)state;
	for (int c = 0; c < 256; c++)
		for (size_t at = 0; at < sizeof(text); at++) {
			bool plain =
			    c >= ' ' && c <= '~' && c != '"' && c != '\\';
			struct str s = str_make(text, sizeof(text));

			memset(text, 'a', sizeof(text));
			text[at] = (char)c;
			assert_int_equal(
			    text_plain_span(s), plain ? s.len : at);
			assert_int_equal(text_is_ascii(s), c < 0x80);
		}
}

static void
test_malformed_utf8(void **state)
{
	static const char *const bad[] = { "\xc0\xaf", "\xe0\x80\x80",
		"\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82" };

	(void)state;
	for (size_t i = 0; i < COUNT(bad); i++) {
		struct str s = str_from(bad[i]);

		assert_int_equal(text_next(&s), -1);
		assert_ptr_equal(s.ptr, bad[i] + 1);
	}
}

static void
written_check(
    void (*write)(struct buf *, struct str), struct str s, const char *want)
{
	struct buf out = { 0 };

	write(&out, s);
	assert_str(buf_str(&out), want);
	buf_free(&out);
}

static void
percent_add(struct buf *out, struct str s)
{
	text_add_percent(out, s, "/");
}

static void
test_escaping(void **state)
{
	struct str s = STR("\"\\\t\0\x1b\xc2\x9b\xe2\x80\xa8\xff\xc3\xa9");

	(void)state;
	written_check(text_add_visible, s,
	    "\"\\\\t\\u0000\\u001b\\u009b\\u2028\\xff\xc3\xa9");
	written_check(text_add_json, s,
	    "\"\\\"\\\\\\t\\u0000\\u001b\\u009b\\u2028\\ufffd\xc3\xa9\"");
	written_check(text_collapse, STR("\xc2\xa0 a\n\t\xff "), "a \xff");
	written_check(percent_add, STR("a/~ %\0\xff"), "a/~%20%25%00%FF");
	written_check(text_add_unpercent, STR("%%2f%zz%2541%4"), "%/%zz%41%4");
	written_check(text_add_unpercent, STR("%41"), "A");
}

static void
test_timestamps_agree_with_libc(void **state)
{
	char got[TIMESTAMP_SIZE], want[TIMESTAMP_SIZE];
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 20000; i++) {
		time_t seconds = (time_t)(unit_random(&seed) %
		    (sizeof(time_t) > 4 ? 253402300800 : INT32_MAX));
		int64_t parsed;
		struct tm tm;

		strftime(want, sizeof(want), "%Y-%m-%dT%H:%M:%SZ",
		    gmtime_r(&seconds, &tm));
		assert_string_equal(
		    timestamp_format(seconds * SECOND, got), want);
		assert_true(timestamp_parse(str_from(want), &parsed));
		assert_int_equal(parsed, seconds * SECOND);
	}
}

static void
test_timestamp_forms(void **state)
{
	static const char *const day_one[] = { "1970-01-02",
		"1970-01-02 00:00:00", "1970-01-02t05:30:00+05:30",
		"1970-01-01T23:00:00-0100", "1970-01-02T00:00:00.0000009z" };
	static const char *const bad[] = { "", "1970-1-2", "1900-02-29",
		"2024-04-31", "2024-13-01", "2024-01-00", "2024-01-01T",
		"2024-01-01T24:00:00Z", "2024-01-01T00:00:00Zx" };
	int64_t t;

	(void)state;
	for (size_t i = 0; i < COUNT(day_one); i++)
		assert_true(
		    timestamp_parse(str_from(day_one[i]), &t) && t == DAY);
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_false(timestamp_parse(str_from(bad[i]), &t));
	assert_true(timestamp_parse(STR("1970-01-01T00:00:00.25Z"), &t));
	assert_int_equal(t, 250 * MILLISECOND);
}

/* why is NULL if text should parse. */
static void
parse_check(struct str text, const char *why)
{
	struct error err = { 0 };
	struct json_doc doc;
	enum status status = json_doc_parse(&doc, text, &err);

	json_doc_free(&doc);
	assert_contains(err.text, why != NULL ? why : "");
	assert_int_equal(status, why != NULL ? STATUS_REJECTED : STATUS_OK);
}

static void
test_json_refusals(void **state)
{
	(void)state;
	parse_check(STR("\xef\xbb\xbf[\"\\u0000\"]"), NULL);
	parse_check(STR("[1\0]"), "NUL byte");
	parse_check(STR("{\"a\":1,\"\\u0061\":2}"), "duplicate");
	parse_check(STR("[9223372036854775808]"), "limit of 64 bits");
	parse_check(STR("[1]\n]"), "line 2");
	parse_check(STR("[\"\\"), "not valid JSON");
	parse_check(STR_NONE, "not valid JSON");
}

/* Long plain strings go round jansson, and must come back to their places. */
static void
test_json_strings_keep_their_places(void **state)
{
	const json_t *list;
	struct json_doc doc;
	struct error err;

	(void)state;
	assert_int_equal(
	    json_doc_parse(&doc,
		STR("{\"last key\" \n: \"first\",\"\":\"\",\"b\":[\"\",\"abc\","
		    "\"tab\\there\",\"caf\xc3\xa9\",\"a: "
		    "b\",\"\\\\\",\"\\u0000\"],"
		    "\"a key\":\"third\"}"),
		&err),
	    STATUS_OK);
	assert_str(json_get_str(doc.root, "last key"), "first");
	assert_str(json_get_str(doc.root, ""), "");
	assert_str(json_get_str(doc.root, "a key"), "third");
	list = json_object_get(doc.root, "b");
	assert_str(json_str(json_array_get(list, 0)), "");
	assert_str(json_str(json_array_get(list, 1)), "abc");
	assert_str(json_str(json_array_get(list, 2)), "tab\there");
	assert_str(json_str(json_array_get(list, 3)), "caf\xc3\xa9");
	assert_str(json_str(json_array_get(list, 4)), "a: b");
	assert_str(json_str(json_array_get(list, 5)), "\\");
	assert_int_equal(json_str(json_array_get(list, 6)).len, 1);
	json_doc_free(&doc);

	parse_check(STR("[\"a long string\" 1]"), "column 18");
	parse_check(STR("[\"a long\nstring\"]"), "not valid JSON");
	parse_check(STR("[\"a long string\xff\"]"), "not valid JSON");
}

static void
repeat(struct buf *out, const char *text, size_t count)
{
	while (count-- > 0)
		buf_add_cstr(out, text);
}

static void
test_json_limits_are_exact(void **state)
{
	struct buf text = { 0 };

	(void)state;
	for (size_t over = 0; over <= 1; over++) {
		text.len = 0;
		repeat(&text, "[", LIMIT_JSON_DEPTH + over);
		buf_add_cstr(&text, "\"\\\"[{\"");
		repeat(&text, "]", LIMIT_JSON_DEPTH + over);
		parse_check(buf_str(&text), over ? "limit of 64" : NULL);

		buf_set(&text, STR("["));
		repeat(&text, "0,", LIMIT_JSON_VALUES - 3 + over);
		buf_add_cstr(&text, "{\"a,\":[ ]}]");
		parse_check(buf_str(&text), over ? "limit of 250000" : NULL);

		buf_set(&text, STR("[0]     "));
		repeat(&text, "        ", LIMIT_DOCUMENT_BYTES / 8 - 1);
		repeat(&text, " ", over);
		parse_check(buf_str(&text), over ? "limit of 8 MiB" : NULL);
	}
	buf_free(&text);
}

static void
test_json_truncation(void **state)
{
	struct str whole = STR("{\"a\":[\"}]\\\"}\",{}]}");

	(void)state;
	for (size_t len = 0; len <= whole.len; len++)
		assert_int_equal(
		    json_is_truncated(str_head(whole, len)), len < whole.len);
	assert_false(json_is_truncated(STR("<html>{")));
}

static void
test_files(void **state)
{
	char *path = xasprintf("%s/a/b/file", (char *)*state);
	struct buf got = { 0 };

	assert_int_equal(file_read(path, 9, &got), ENOENT);
	assert_int_equal(file_replace(path, STR("old")), ENOENT);
	assert_int_equal(file_make_parent(path), 0);
	assert_int_equal(file_make_parent(path), 0);
	assert_int_equal(file_replace(path, STR("older")), 0);
	assert_int_equal(file_replace(path, STR("new")), 0);
	assert_int_equal(file_read(path, 3, &got), 0);
	assert_str(buf_str(&got), "new");
	assert_int_equal(file_read(path, 2, &got), EFBIG);
	assert_int_equal(file_read(*state, 9, &got), EISDIR);
	buf_free(&got);
	free(path);
}

struct counter {
	struct job job;
	unsigned runs;
};

static void
counter_run(struct job *job)
{
	((struct counter *)job)->runs++;
}

/* Waits as an event loop does. */
static struct job *
job_await(struct pool *pool)
{
	struct job *job;

	while ((job = pool_collect(pool, false)) == NULL) {
		struct pollfd ready = { .fd = pool_fd(pool), .events = POLLIN };

		assert_int_equal(poll(&ready, 1, -1), 1);
	}
	return job;
}

static void
pool_check(unsigned threads, enum pool_order order)
{
	struct pool *pool = pool_new(threads, order);
	struct counter jobs[500];

	for (size_t i = 0; i < COUNT(jobs); i++) {
		jobs[i] = (struct counter){ .job.run = counter_run };
		pool_submit(pool, &jobs[i].job);
	}
	for (size_t i = 0; i < COUNT(jobs); i++) {
		struct job *job =
		    i % 2 ? job_await(pool) : pool_collect(pool, true);

		assert_int_equal(((struct counter *)job)->runs++, 1);
		assert_true(order == POOL_AS_FINISHED || job == &jobs[i].job);
		assert_int_equal(pool_pending(pool), COUNT(jobs) - i - 1);
	}
	assert_null(pool_collect(pool, true));
	assert_int_equal(pool_fd(pool), -1);
	pool_submit(pool, &jobs[0].job);
	pool_free(pool);
	assert_int_equal(jobs[0].runs, 3);
}

static void
test_pool_runs_each_job_once(void **state)
{
	(void)state;
	for (unsigned threads = 1; threads <= 4; threads += 3) {
		pool_check(threads, POOL_AS_FINISHED);
		pool_check(threads, POOL_AS_SUBMITTED);
	}
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_str_search),
	cmocka_unit_test(test_str_split),
	cmocka_unit_test(test_str_to_uint),
	cmocka_unit_test(test_buf_printf_at_every_length),
	cmocka_unit_test(test_error_keeps_its_cause),
	cmocka_unit_test(test_digests),
	cmocka_unit_test(test_pack),
	cmocka_unit_test(test_word_at_a_time_scans),
	cmocka_unit_test(test_malformed_utf8),
	cmocka_unit_test(test_escaping),
	cmocka_unit_test(test_timestamps_agree_with_libc),
	cmocka_unit_test(test_timestamp_forms),
	cmocka_unit_test(test_json_refusals),
	cmocka_unit_test(test_json_strings_keep_their_places),
	cmocka_unit_test(test_json_limits_are_exact),
	cmocka_unit_test(test_json_truncation),
	cmocka_unit_test_setup_teardown(
	    test_files, unit_dir_make, unit_dir_remove),
	cmocka_unit_test(test_pool_runs_each_job_once),
};

SUITE(base, tests);
