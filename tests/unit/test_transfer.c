/* The index as a stream, which carries it to another cache. */
#include <stdio.h>

#include "base/codec.h"
#include "base/timestamp.h"
#include "index/private.h"
#include "index/transfer.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, STATUS_OK)
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static struct index *the_index, *other;
static struct error err;

static int
setup(void **state)
{
	int rc = unit_dir_make(state);
	char *dir = xasprintf("%s/other", (char *)*state);

	the_index = index_new(*state);
	other = index_new(dir);
	free(dir);
	return rc;
}

static int
teardown(void **state)
{
	index_free(the_index);
	index_free(other);
	return unit_dir_remove(state);
}

static struct paper *
paper_of(unsigned n, unsigned version)
{
	static char id[32], title[64];
	static struct paper paper;

	snprintf(id, sizeof(id), "2101.%05u", n);
	snprintf(title, sizeof(title), "Paper %u, version %u", n, version);
	paper = (struct paper){ .id = str_from(id),
		.version = version,
		.year = 2021,
		.updated = version * DAY,
		.title = str_from(title),
		.authors = STR("A. Example"),
		.dois = STR(""),
		.detailed = true,
		.withdrawn = n % 7 == 0,
		.submitted = 1000 * DAY,
		.journal_ref = STR("J. Made-up 1") };
	digest_compute(paper.title, &paper.digest);
	return &paper;
}

static void
load_range(unsigned first, unsigned last, unsigned version)
{
	struct index_load *load;

	OK(index_load_begin(the_index, &load, &err));
	for (unsigned n = first; n <= last; n++)
		OK(index_load_add(load, paper_of(n, version), &err));
	OK(index_load_end(load, NULL, &err));
}

/* With no ids, it is a failed look-up. */
static void
link_put(struct index *index, const char *key, const char *ids, int day)
{
	struct link link = { .time = day * DAY,
		.origin = STR("catalog"),
		.arxiv = str_from(ids),
		.papers = str_from(ids) };

	OK(index_link_put(index, str_from(key), &link, &err));
}

/* ids is NULL if the other index should know nothing of key. */
static void
assert_link(const char *key, const char *ids)
{
	struct buf hold = { 0 };
	struct link link;

	assert_int_equal(
	    index_link_get(other, str_from(key), &link, &hold, &err),
	    ids != NULL ? STATUS_OK : STATUS_NOT_CACHED);
	if (ids != NULL)
		assert_str(link.arxiv, ids);
	buf_free(&hold);
}

static enum status
bytes_keep(struct str bytes, void *out, struct error *why)
{
	(void)why;
	buf_add(out, bytes);
	return STATUS_OK;
}

static void
stream_export(struct index *index, struct index_export export, struct buf *out)
{
	out->len = 0;
	export.sink = bytes_keep;
	export.arg = out;
	OK(index_export(index, &export, &err));
}

static enum status
stream_import(struct str bytes, size_t piece, struct index_tally *tally)
{
	enum status status = STATUS_OK;
	struct index_import import = { 0 };
	struct error end;

	OK(index_load_begin(other, &import.load, &err));
	for (size_t n; status == STATUS_OK && bytes.len > 0;
	     bytes = str_skip(bytes, n)) {
		n = piece < bytes.len ? piece : bytes.len;
		status = index_import_add(&import, str_head(bytes, n), &err);
	}
	status = status_worse(status, index_import_end(&import, &end));
	OK(index_load_end(import.load, tally, &end));
	buf_free(&import.coverage);
	return status;
}

static void
a_stream_carries_all_and_then_the_changes(void **state)
{
	struct buf sent = { 0 }, back = { 0 };
	struct index_stamp before, after;
	struct index_tally tally;

	(void)state;
	load_range(1, 5000, 1);
	link_put(the_index, "first", "2101.00002", 5);
	OK(index_stamp(the_index, &before, &err));
	stream_export(the_index, (struct index_export){ 0 }, &sent);
	OK(stream_import(buf_str(&sent), 7, &tally));
	assert_int_equal(tally.added, 5000);
	stream_export(other, (struct index_export){ 0 }, &back);
	assert_true(str_eq(buf_str(&sent), buf_str(&back)));

	load_range(1, 5000, 1);
	OK(index_stamp(the_index, &after, &err));
	assert_true(
	    before.epoch == after.epoch && before.serial == after.serial);
	load_range(8, 9, 2);
	stream_export(
	    the_index, (struct index_export){ .since = before.serial }, &sent);
	OK(stream_import(buf_str(&sent), SIZE_MAX, &tally));
	assert_true(tally.updated == 2 && tally.unchanged == 0);
	buf_free(&sent);
	buf_free(&back);
}

static void
the_newer_answer_wins_but_only_corrections_travel(void **state)
{
	struct buf sent = { 0 };

	(void)state;
	link_put(the_index, "newer", "2101.00002", 5);
	link_put(other, "newer", "2101.00001", 4);
	link_put(the_index, "older", "2101.00002", 4);
	link_put(other, "older", "2101.00001", 5);
	link_put(the_index, "corrected", "2101.00003", 1);
	link_put(other, "corrected", "2101.00003", 1);
	link_put(the_index, "corrected", "", 8);
	link_put(the_index, "corrected", "", 9);
	link_put(the_index, "failed", "", 9);
	stream_export(the_index, (struct index_export){ 0 }, &sent);
	OK(stream_import(buf_str(&sent), SIZE_MAX, NULL));
	assert_link("newer", "2101.00002");
	assert_link("older", "2101.00001");
	assert_link("corrected", "");
	assert_link("failed", NULL);
	buf_free(&sent);
}

static enum status
forged_import(const struct paper *paper)
{
	struct index_entry entry = { .paper = *paper, .direct = true };
	struct buf stream = { 0 }, value = { 0 };
	enum status status;

	index_entry_encode(&entry, &value);
	buf_add(&stream, STR("pith-index 1\n\1"));
	encode_str(&stream, paper->id);
	encode_str(&stream, buf_str(&value));
	buf_add(&stream, STR("\0\1\1"));
	status = stream_import(buf_str(&stream), SIZE_MAX, NULL);
	buf_free(&stream);
	buf_free(&value);
	return status;
}

static void
a_stream_is_not_trusted(void **state)
{
	struct buf bytes = { 0 };
	struct paper *paper, got;

	(void)state;
	(paper = paper_of(1, 1))->id = STR("../2101.00001");
	assert_int_equal(forged_import(paper), STATUS_REJECTED);
	(paper = paper_of(1, 1))->title = STR("\xff");
	assert_int_equal(forged_import(paper), STATUS_REJECTED);
	assert_int_equal(forged_import(paper_of(1, 0)), STATUS_REJECTED);
	paper = paper_of(1, 1);
	paper->updated = paper->asked = 90000 * DAY;
	OK(forged_import(paper));
	OK(index_get(other, paper->id, &got, &bytes, &err));
	assert_true(got.updated <= timestamp_now() && got.asked == 0);

	assert_int_equal(
	    stream_import(STR("pith-index 1\n"), 1, NULL), STATUS_REJECTED);
	assert_int_equal(stream_import(STR("pith-index 2\n\0\1\1"), 1, NULL),
	    STATUS_REJECTED);
	buf_set(&bytes, STR("pith-index 1\n\1\xff\xff\xff\x7f"));
	memset(buf_reserve(&bytes, 9 * MIB), 'x', 9 * MIB);
	bytes.len += 9 * MIB;
	assert_int_equal(
	    stream_import(buf_str(&bytes), MIB, NULL), STATUS_REJECTED);
	assert_contains(err.text, "too long");
	buf_free(&bytes);
}

static const struct CMUnitTest tests[] = {
	TEST(a_stream_carries_all_and_then_the_changes),
	TEST(the_newer_answer_wins_but_only_corrections_travel),
	TEST(a_stream_is_not_trusted),
};

SUITE(transfer, tests);
