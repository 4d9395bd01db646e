/* The index's document numbers, its log, and its links. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "index/private.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, STATUS_OK)
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static struct index *the_index;
static struct error err;

static int
setup(void **state)
{
	int rc = unit_dir_make(state);

	the_index = index_new(*state);
	return rc;
}

static int
teardown(void **state)
{
	index_free(the_index);
	return unit_dir_remove(state);
}

/* A number below count, of which the small are far the commonest. */
static unsigned
skewed(uint64_t *seed, unsigned count)
{
	uint64_t n = unit_random(seed) % count;

	return (unsigned)(n >> unit_random(seed) % 9);
}

static void
ids_are_documents_in_their_order(void **state)
{
	static const char *const ids[] = { "0704.0001", "1412.9999",
		"1501.00001", "9912.99999", "acc-phys/9411001",
		"hep-th/0001001", "hep-th/9901001", "math-ph/0703999",
		"math/0309136", "supr-con/9609004" };
	char text[DOC_ID_SIZE];
	uint32_t last = 0;

	(void)state;
	for (size_t i = 0; i < COUNT(ids); i++) {
		uint32_t doc = doc_from_id(str_from(ids[i]));

		assert_true(doc > last && doc < DOC_LIMIT);
		assert_str(doc_id(doc, text), ids[i]);
		last = doc;
	}
	assert_int_equal(doc_from_id(STR("2100.00001")), 0);
	assert_int_equal(doc_from_id(STR("other/9901001")), 0);
	assert_int_equal(doc_from_id(STR_NONE), 0);
	assert_str(doc_id(UINT32_MAX, text), "");
}

/* Paper n, valid until the next call.  Its words change with its version. */
static struct paper *
paper_of(unsigned n, unsigned version)
{
	static char id[32], title[128], authors[64];
	static struct paper paper;
	uint64_t seed = (n + 1) * UINT64_C(0x9e3779b97f4a7c15) + version;
	unsigned w[5];

	for (size_t i = 0; i < COUNT(w); i++)
		w[i] = skewed(&seed, 200);
	snprintf(id, sizeof(id), "2101.%05u", n);
	snprintf(title, sizeof(title), "W%u, w%u-w%u%s of N%uV%u", w[0], w[1],
	    w[2], n % 3 == 0 ? " once more" : "", n, version);
	snprintf(authors, sizeof(authors), "A. W%u and B. W%u", w[3], w[4]);
	paper = (struct paper){ .id = str_from(id),
		.version = version,
		.year = 2021,
		.updated = version * DAY,
		.title = str_from(title),
		.authors = str_from(authors),
		.dois = STR(""),
		.detailed = true,
		.withdrawn = n % 7 == 0,
		.submitted = 1000 * DAY,
		.revised = n % 2 * 1001 * DAY,
		.journal_ref = STR("J. Made-up 1") };
	digest_compute(paper.title, &paper.digest);
	digest_compute(n % 5 == 0 ? paper.title : paper.id, &paper.unlicensed);
	return &paper;
}

static struct index_load *
load_start(unsigned first, unsigned last, unsigned version)
{
	struct index_load *load;

	OK(index_load_begin(the_index, &load, &err));
	for (unsigned n = first; n <= last; n++)
		OK(index_load_add(load, paper_of(n, version), &err));
	OK(index_load_checkpoint(load, STR("mark"), STR("set"), &err));
	return load;
}

static void
load_range(unsigned first, unsigned last, unsigned version)
{
	OK(index_load_end(load_start(first, last, version), NULL, &err));
}

static bool
id_note(const struct paper *paper, void *out)
{
	buf_printf(out, "%.*s ", STR_ARG(paper->id));
	return true;
}

static void
the_log_lists_changes_until_it_is_long(void **state)
{
	struct index_mark before, after;
	struct buf got = { 0 };
	struct paper *paper;

	(void)state;
	load_range(1, 10, 1);
	OK(index_mark(the_index, &before, &err));
	load_range(1, 10, 1);
	load_range(4, 5, 2);
	(paper = paper_of(2, 3))->deleted = true;
	OK(index_put(the_index, paper, &err));
	OK(index_scan_log(the_index, before.logged, id_note, &got, &err));
	assert_str(buf_str(&got), "2101.00004 2101.00005 2101.00002 ");
	OK(index_mark(the_index, &after, &err));
	assert_int_equal(after.log_identity, before.log_identity);
	assert_true(after.logged == 13 && after.papers == 9);

	load_range(11, 10 + INDEX_LOG_PAPERS, 1);
	OK(index_mark(the_index, &after, &err));
	assert_int_not_equal(after.log_identity, before.log_identity);
	assert_int_equal(after.logged, 0);
	buf_free(&got);
}

static void
link_put(struct index *index, const char *key, const char *ids, int day)
{
	struct link link = { day * DAY, STR("catalog"), str_from(ids), STR("T"),
		STR_NONE, 2020, true, 5, STR_NONE, STR_NONE };

	OK(index_link_put(index, str_from(key), &link, &err));
}

static void
assert_link(struct index *index, const char *key, const char *ids)
{
	struct buf hold = { 0 };
	struct link link;

	OK(index_link_get(index, str_from(key), &link, &hold, &err));
	assert_str(link.arxiv, ids);
	assert_str(link.origin, "catalog");
	assert_true(link.retracted && link.year == 2020 && link.flags == 5);
	buf_free(&hold);
}

static void
assert_replaced(const char *ids, const char *replaced)
{
	struct buf hold = { 0 };
	struct link link = { DAY, STR("catalog"), .arxiv = str_from(ids) };

	OK(index_link_put(the_index, STR("key"), &link, &err));
	OK(index_link_get(the_index, STR("key"), &link, &hold, &err));
	if (replaced == NULL)
		assert_null(link.replaced.ptr);
	else
		assert_str(link.replaced, replaced);
	buf_free(&hold);
}

static void
a_link_names_the_answer_that_it_corrects(void **state)
{
	(void)state;
	assert_replaced("", NULL);
	assert_replaced("2101.00001", NULL);
	assert_replaced("2101.00001", NULL);
	assert_replaced("2101.00002", "2101.00001");
	assert_replaced("", "2101.00002");
	assert_replaced("", "2101.00002");
}

static void
single_writes_wait_for_no_writer(void **state)
{
	struct buf hold = { 0 };
	struct paper paper;
	int fd;

	link_put(the_index, "first", "", 1);
	fd = open(db_path(the_index->db), O_RDONLY);
	assert_int_equal(flock(fd, LOCK_EX), 0);
	link_put(the_index, "second", "2101.00001", 1);
	OK(index_put(the_index, paper_of(1, 1), &err));
	for (int reopened = 0; reopened < 2; reopened++) {
		assert_link(the_index, "second", "2101.00001");
		OK(index_get(
		    the_index, STR("2101.00001"), &paper, &hold, &err));
		if (reopened == 0)
			close(fd);
		index_free(the_index);
		the_index = index_new(*state);
	}
	assert_false(index_is_loaded(the_index));
	load_range(2, 3, 1);
	assert_true(index_is_loaded(the_index));
	assert_link(the_index, "first", "");
	buf_free(&hold);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(ids_are_documents_in_their_order),
	TEST(the_log_lists_changes_until_it_is_long),
	TEST(a_link_names_the_answer_that_it_corrects),
	TEST(single_writes_wait_for_no_writer),
};

SUITE(index_changes, tests);
