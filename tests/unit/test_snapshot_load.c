/* Snapshot files, as they come, into the index. */
#include <fcntl.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "index/harvest.h"
#include "unit.h"

#define TEST(name) \
	cmocka_unit_test_setup_teardown(name, unit_dir_make, unit_dir_remove)

struct outcome {
	enum status status;
	struct error err;
	uint64_t papers, bytes; /* as last reported */
	unsigned long bad_lines[4];
	size_t bad_count;
	bool stop;
};

static struct outcome o;

static void
on_message(enum report_level level, const char *text)
{
	if (level != REPORT_MESSAGE)
		return;
	assert_contains(text, "file:");
	if (o.bad_count < COUNT(o.bad_lines))
		o.bad_lines[o.bad_count] =
		    strtoul(text + strlen("file:"), NULL, 10);
	if (o.bad_count++ == 0)
		error_set(&o.err, STATUS_INVALID, "%s", text);
}

static void
on_progress(uint64_t papers, uint64_t bytes, uint64_t size)
{
	(void)size;
	o.papers = papers;
	o.bytes = bytes;
}

static bool
on_stop(void)
{
	return o.stop;
}

/* Fills in o.  Its err is the failure, or else what was wrong with the first
 * bad line. */
static void
load_bytes(const char *dir, struct str bytes, bool stop)
{
	char *path = xasprintf("%s/snapshot", dir);
	struct report_hooks hooks = report_hooks;
	struct snapshot snapshot = { .name = "file" };
	struct index *index = index_new(dir);
	struct index_load *load;
	struct index_tally tally;
	struct error err;

	o = (struct outcome){ .stop = stop };
	report_hooks =
	    (struct report_hooks){ on_message, on_progress, on_stop, false };
	assert_int_equal(file_replace(path, bytes), 0);
	snapshot.fd = open(path, O_RDONLY);
	assert_int_equal(index_load_begin(index, &load, &err), STATUS_OK);
	if ((o.status = snapshot_load(&snapshot, index, load, &err)) !=
	    STATUS_OK)
		o.err = err;
	report_hooks = hooks;
	assert_int_equal(index_load_end(load, &tally, &err), STATUS_OK);
	assert_int_equal(tally.added + tally.unchanged, o.papers);
	close(snapshot.fd);
	index_free(index);
	free(path);
}

static void
lines_add(struct buf *out, unsigned first, unsigned last, const char *end)
{
	for (unsigned n = first; n <= last; n++)
		buf_printf(out,
		    "{\"id\":\"2101.%05u\",\"title\":\"T\",\"abstract\":\"A\","
		    "\"categories\":\"cs.DL\",\"versions\":[{\"version\":"
		    "\"v1\","
		    "\"created\":\"Fri, 1 Jan 2021 00:00:00 GMT\"}]}%s",
		    n, end);
}

static void
member_add(struct buf *out, struct str text)
{
	z_stream z = { .next_in = (const Bytef *)text.ptr,
		.avail_in = (uInt)text.len };

	assert_int_equal(deflateInit2(&z, 1, Z_DEFLATED, MAX_WBITS + 16, 8,
			     Z_DEFAULT_STRATEGY),
	    Z_OK);
	z.avail_out = (uInt)deflateBound(&z, text.len);
	z.next_out = (Bytef *)buf_reserve(out, z.avail_out);
	assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
	out->len += z.total_out;
	deflateEnd(&z);
}

static void
bad_lines_are_numbered_and_skipped(void **state)
{
	struct buf text = { 0 };

	buf_add(&text, STR("\xef\xbb\xbf"));
	lines_add(&text, 1, 3000, "\r\n");
	buf_add(&text, STR("\r\n  \n"));
	for (size_t extra = 1; extra < 2 * MIB; extra += MIB) {
		size_t size = LIMIT_SNAPSHOT_LINE_BYTES + extra;

		memset(buf_reserve(&text, size), 'x', size);
		text.len += size;
		buf_add_byte(&text, '\n');
	}
	buf_add(&text, STR("{\0}\n"));
	lines_add(&text, 3001, 3001, "");
	load_bytes(*state, buf_str(&text), false);
	assert_int_equal(o.status, STATUS_OK);
	assert_int_equal(o.papers, 3001);
	assert_int_equal(o.bytes, text.len);
	assert_int_equal(o.bad_count, 3);
	for (size_t i = 0; i < o.bad_count; i++)
		assert_int_equal(o.bad_lines[i], 3003 + i);
	assert_contains(o.err.text, "longer than the limit of 8 MiB");

	load_bytes(*state, buf_str(&text), true);
	assert_int_equal(o.status, STATUS_OK);
	assert_in_range(o.papers, 1, 2999);
	assert_int_equal(o.bad_count, 0);
	buf_free(&text);
}

static void
gzip_is_read_as_far_as_it_goes(void **state)
{
	struct buf text = { 0 }, gzip = { 0 };

	lines_add(&text, 1, 5000, "\n");
	member_add(&gzip, str_head(buf_str(&text), 77));
	member_add(&gzip, STR(""));
	member_add(&gzip, str_skip(buf_str(&text), 77));
	buf_add(&gzip, STR("\0\0\0"));
	load_bytes(*state, buf_str(&gzip), false);
	assert_int_equal(o.status, STATUS_OK);
	assert_int_equal(o.papers, 5000);

	load_bytes(*state, str_head(buf_str(&gzip), gzip.len / 2), false);
	assert_int_equal(o.status, STATUS_INVALID);
	assert_contains(o.err.text, "cut short");
	assert_in_range(o.papers, 2000, 3000);
	assert_int_equal(o.bad_count, 0);

	gzip.ptr[gzip.len - 10] ^= 1;
	load_bytes(*state, buf_str(&gzip), false);
	assert_int_equal(o.status, STATUS_INVALID);
	assert_contains(o.err.text, "is damaged");
	buf_free(&text);
	buf_free(&gzip);
}

static void
other_files_fail_at_once(void **state)
{
	const struct {
		struct str bytes;
		const char *want;
	} cases[] = {
		{ STR("PK\x03\x04\x14\0rest"),
		    "'unzip -p FILE | pith index -'" },
		{ STR("\xff\xfe{\0\"\0"), "in UTF-8" },
		{ STR("\x7f"
		      "ELF\0\0"),
		    "binary data" },
		{ STR(""), "it is empty" },
		{ STR("x"), "holds no paper" },
	};
	struct buf table = { 0 };

	for (size_t i = 0; i < COUNT(cases); i++) {
		load_bytes(*state, cases[i].bytes, false);
		assert_int_equal(o.status, STATUS_INVALID);
		assert_contains(o.err.text, cases[i].want);
	}
	while (table.len < 4 * MIB)
		buf_add(&table, STR("id,title\n"));
	load_bytes(*state, buf_str(&table), false);
	assert_contains(o.err.text, "its first lines hold no paper");
	assert_int_equal(o.bad_count, 100);
	assert_true(o.bytes < table.len);
	buf_free(&table);
}

static const struct CMUnitTest tests[] = {
	TEST(bad_lines_are_numbered_and_skipped),
	TEST(gzip_is_read_as_far_as_it_goes),
	TEST(other_files_fail_at_once),
};

SUITE(snapshot_load, tests);
