/* Packs, where the documents need not verify: sizes, limits and pieces. */
#include "unit.h"

#include "base/digest.h"
#include "mirror/packfile.h"

struct seen {
	unsigned long count;
	uint64_t sum;
};

static void
bytes_keep(struct str bytes, void *arg)
{
	buf_add(arg, bytes);
}

static void
document_see(struct str text, unsigned long number, void *arg)
{
	struct seen *seen = arg;

	assert_int_equal(number, ++seen->count);
	seen->sum = checksum(text, seen->sum);
}

/* Packs count copies of text, and reads them back in pieces. */
static void
round_trip(struct str text, unsigned long count, size_t piece)
{
	struct seen written = { 0 }, read = { 0 };
	struct buf pack = { 0 };
	struct packfile_writer *writer = packfile_writer_new(bytes_keep, &pack);
	struct packfile_reader *reader =
	    packfile_reader_new(document_see, &read);
	struct error err;

	for (unsigned long i = 1; i <= count; i++) {
		packfile_writer_add(writer, text);
		document_see(text, i, &written);
	}
	packfile_writer_end(writer, true);
	for (size_t at = 0; at < pack.len; at += piece)
		assert_int_equal(
		    packfile_reader_add(reader,
			str_make(pack.ptr + at,
			    pack.len - at < piece ? pack.len - at : piece),
			&err),
		    STATUS_OK);
	assert_int_equal(packfile_reader_end(reader, &err), STATUS_OK);
	assert_int_equal(read.count, count);
	assert_int_equal(read.sum, written.sum);
	packfile_reader_free(reader);
	buf_free(&pack);
}

static void
test_a_byte_at_a_time(void **state)
{
	(void)state;
	round_trip(STR("\xef\xbb\xbf\n{\n}\n\n"), 3, 1);
}

static void
test_many_small_documents_are_no_bomb(void **state)
{
	(void)state;
	round_trip(STR("{}"), 20000, 4096);
}

static void
test_largest_documents_are_no_bomb(void **state)
{
	char *spaces =
	    memset(xmalloc(LIMIT_DOCUMENT_BYTES), ' ', LIMIT_DOCUMENT_BYTES);

	(void)state;
	round_trip(str_make(spaces, LIMIT_DOCUMENT_BYTES), 12, 1000);
	free(spaces);
}

static void
test_unfinished_pack_reads_as_cut(void **state)
{
	struct buf pack = { 0 };
	struct seen seen = { 0 };
	struct packfile_writer *writer = packfile_writer_new(bytes_keep, &pack);
	struct packfile_reader *reader =
	    packfile_reader_new(document_see, &seen);
	struct error err;

	(void)state;
	packfile_writer_add(writer, STR("{}"));
	packfile_writer_end(writer, false);
	assert_int_equal(
	    packfile_reader_add(reader, buf_str(&pack), &err), STATUS_OK);
	assert_int_equal(packfile_reader_end(reader, &err), STATUS_REJECTED);
	assert_contains(err.text, "cut short after 1 document;");
	packfile_reader_free(reader);
	buf_free(&pack);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_a_byte_at_a_time),
	cmocka_unit_test(test_many_small_documents_are_no_bomb),
	cmocka_unit_test(test_largest_documents_are_no_bomb),
	cmocka_unit_test(test_unfinished_pack_reads_as_cut),
};

SUITE(packfile, tests);
