/* What snapshots, lists and mirrors prove about the age of the index. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "index/harvest.h"
#include "unit.h"

#define TEST(name) \
	cmocka_unit_test_setup_teardown(name, unit_dir_make, unit_dir_remove)

static int64_t
day(const char *date)
{
	int64_t time;

	assert_true(timestamp_parse(str_from(date), &time));
	return time;
}

/* papers is like "1=2024-01-01 2=", the last digit of each id and its date. */
static void
snapshot_add(const char *dir, struct index *index, const char *papers)
{
	char *path = xasprintf("%s/snapshot", dir);
	struct snapshot snapshot = { .name = path };
	struct str rest = str_from(papers), word;
	struct index_load *load;
	struct buf text = { 0 };
	struct error err;

	while (str_next_word(&rest, &word))
		buf_printf(&text,
		    "{\"id\":\"2101.0000%c\",\"update_date\":\"%.*s\",\"title\":\"T\",\"abstract\":\"A\",\"categories\":\"cs.DL\","
		    "\"versions\":[{\"version\":\"v1\",\"created\":\"Fri, 1 Jan 2021 00:00:00 GMT\"}]}\n",
		    word.ptr[0], STR_ARG(str_skip(word, 2)));
	assert_int_equal(file_replace(path, buf_str(&text)), 0);
	snapshot.fd = open(path, O_RDONLY);
	assert_int_equal(index_load_begin(index, &load, &err), STATUS_OK);
	assert_int_equal(
	    snapshot_load(&snapshot, index, load, &err), STATUS_OK);
	assert_int_equal(index_load_end(load, NULL, &err), STATUS_OK);
	close(snapshot.fd);
	buf_free(&text);
	free(path);
}

static int64_t
current_at(struct index *index, const char *id)
{
	struct coverage coverage;
	struct buf hold = { 0 };
	struct paper paper;
	struct error err;
	int64_t time;

	assert_int_equal(
	    index_get(index, str_from(id), &paper, &hold, &err), STATUS_OK);
	coverage_read(index, &coverage);
	time = coverage_of(&coverage, &paper, STR(""));
	coverage_free(&coverage);
	buf_free(&hold);
	return time;
}

static void
a_snapshot_dates_only_its_own_papers(void **state)
{
	struct index *index = index_new(*state);

	snapshot_add(*state, index, "1=2021-01-01 2=2022-01-01 3=2999-01-01");
	assert_int_equal(current_at(index, "2101.00001"), day("2022-01-01"));
	assert_int_equal(current_at(index, "2101.00003"), day("2022-01-01"));

	/* A newer one that lacks the first paper. */
	snapshot_add(*state, index, "2=2022-01-01 4=2024-01-01");
	assert_int_equal(current_at(index, "2101.00001"), day("2022-01-01"));
	assert_int_equal(current_at(index, "2101.00004"), day("2024-01-01"));

	/* One that has them all, and then an older one with another paper. */
	snapshot_add(*state, index, "1=2021-01-01 2=2022-01-01 4=2024-06-01");
	assert_int_equal(current_at(index, "2101.00001"), day("2024-06-01"));
	snapshot_add(*state, index, "5=2021-01-01 6=2023-01-01");
	assert_int_equal(current_at(index, "2101.00005"), day("2023-01-01"));
	index_free(index);
}

static void
a_snapshot_with_no_dates_is_as_old_as_its_load(void **state)
{
	struct index *index = index_new(*state);
	int64_t before = timestamp_now();

	snapshot_add(*state, index, "1=");
	assert_in_range(
	    current_at(index, "2101.00001"), before, timestamp_now());
	index_free(index);
}

static void
a_list_counts_only_if_it_leaves_no_gap(void **state)
{
	struct coverage c = { .snapshot = 10 * DAY };
	struct paper old = { .id = STR("2101.00001"), .updated = DAY };
	struct paper listed = { .id = STR("2101.00002"), .updated = 25 * DAY };
	struct paper asked = { .id = STR("2101.00003"), .asked = 5 * DAY };

	(void)state;
	coverage_add_list(&c, STR(""), 20 * DAY, 30 * DAY);
	assert_int_equal(coverage_of(&c, &old, STR("")), 10 * DAY);
	assert_int_equal(coverage_of(&c, &listed, STR("")), 30 * DAY);
	coverage_add_list(&c, STR(""), 10 * DAY, 20 * DAY);
	assert_int_equal(coverage_of(&c, &old, STR("")), 30 * DAY);
	assert_int_equal(coverage_until(&c), 30 * DAY);
	assert_int_equal(coverage_of(&c, &asked, STR("")), 5 * DAY);

	/* The list could not say what became of this one. */
	coverage_add_unreadable(&c, old.id);
	assert_int_equal(coverage_of(&c, &old, STR("")), 10 * DAY);
	assert_int_equal(coverage_of(&c, &listed, STR("")), 30 * DAY);
	coverage_free(&c);
}

static void
a_list_of_one_set_counts_only_for_that_set(void **state)
{
	static const struct {
		const char *set, *categories;
		bool counts;
	} cases[] = { { "cs", "math.CO cs.AI", true },
		{ "cs", "math.CO", false }, { "cs", "", false },
		{ "cs:cs:AI", "cs.AI", true }, { "cs:cs:AI", "cs.LG", false },
		{ "math", "math-ph", false }, { "physics", "hep-th", true },
		{ "physics", "cs.AI", false },
		{ "physics:hep-th", "hep-th", true },
		{ "physics:hep-th", "hep-ph", false },
		{ "physics:astro-ph", "astro-ph.CO", true } };
	struct paper paper = { .id = STR("2101.00001") };

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct coverage c = { 0 };

		coverage_add_list(&c, str_from(cases[i].set), 0, DAY);
		assert_int_equal(
		    coverage_of(&c, &paper, str_from(cases[i].categories)),
		    cases[i].counts ? DAY : 0);
		assert_int_equal(coverage_until(&c), 0);
		coverage_free(&c);
	}
}

/* Syncs from the mirror with that epoch, and gives the index's time. */
static int64_t
mirror_add(struct index *index, uint64_t epoch, int64_t time, bool was_loaded)
{
	struct coverage c = { .snapshot = time };
	struct buf encoded = { 0 };
	struct mirror_entries entries = {
		.epoch = epoch, .join_others = was_loaded, .add_older = true
	};
	struct index_load *load;
	struct error err;

	coverage_encode(&c, &encoded);
	entries.coverage = buf_str(&encoded);
	coverage_read(index, &c);
	assert_int_equal(index_load_begin(index, &load, &err), STATUS_OK);
	assert_int_equal(coverage_import(&c, &entries, load, &err), STATUS_OK);
	coverage_free(&c);
	assert_int_equal(index_load_end(load, NULL, &err), STATUS_OK);
	coverage_read(index, &c);
	time = coverage_until(&c);
	coverage_free(&c);
	buf_free(&encoded);
	return time;
}

static void
a_mirror_dates_only_an_index_that_it_filled(void **state)
{
	struct index *index = index_new(*state);

	assert_int_equal(mirror_add(index, 7, timestamp_now() + DAY, false), 0);
	assert_int_equal(mirror_add(index, 7, 10 * DAY, true), 10 * DAY);
	assert_int_equal(mirror_add(index, 7, 20 * DAY, true), 20 * DAY);
	assert_int_equal(mirror_add(index, 8, 30 * DAY, true), 20 * DAY);
	assert_int_equal(mirror_add(index, 7, 15 * DAY, true), 15 * DAY);
	index_free(index);
}

static const struct CMUnitTest tests[] = {
	TEST(a_snapshot_dates_only_its_own_papers),
	TEST(a_snapshot_with_no_dates_is_as_old_as_its_load),
	cmocka_unit_test(a_list_counts_only_if_it_leaves_no_gap),
	cmocka_unit_test(a_list_of_one_set_counts_only_for_that_set),
	TEST(a_mirror_dates_only_an_index_that_it_filled),
};

SUITE(coverage, tests);
