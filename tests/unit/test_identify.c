/* What is remembered of a catalog, and for how long.  Nothing is sent. */

#include "base/timestamp.h"
#include "catalog/catalog.h"
#include "index/links.h"
#include "unit.h"

#define HOUR (DAY / 24)

/* A throttled catalog is not asked with the efforts that are used here. */
#define KEY(part) STR("semantic-scholar " #part " doi:10.5555/x")

static void
link_put(const char *dir, struct str key, const struct link *link)
{
	struct index *index = index_new(dir);
	struct error err;

	assert_int_equal(index_link_put(index, key, link, &err), STATUS_OK);
	index_free(index);
}

/* want has "id|title|authors|dois;" for each work, or is "none". */
static void
recall_check(
    const char *dir, enum effort effort, int64_t max_age, const char *want)
{
	const struct catalog_options options = {
		.urls[CATALOG_SEMANTIC_SCHOLAR] = "https://localhost:1"
	};
	const struct policy arxiv = { 0 };
	struct index *index = index_new(dir);
	struct inquirer *inquirer =
	    inquirer_new(&options, index, NULL, &arxiv, max_age);
	struct inquiry inquiry = { .inquirer = inquirer };
	const struct answer *answer;
	struct buf got = { 0 };

	answer = inquiry_ask(&inquiry, CATALOG_SEMANTIC_SCHOLAR, QUESTION_DOI,
	    STR("10.5555/x"), effort);
	if (answer == NULL)
		buf_add_cstr(&got, "none");
	for (size_t i = 0; answer != NULL && i < answer->listing.count; i++) {
		const struct work *w = answer->listing.works[i];

		buf_printf(&got, "%.*s|%.*s|%.*s|%.*s;", STR_ARG(w->arxiv),
		    STR_ARG(w->title), STR_ARG(w->authors), STR_ARG(w->dois));
	}
	assert_str(buf_str(&got), want);
	buf_free(&got);
	inquiry_free(&inquiry);
	inquirer_free(inquirer);
	index_free(index);
}

static void
age_check(const char *dir, const char *arxiv, int64_t age, enum effort effort,
    int64_t max_age, const char *want)
{
	link_put(dir, KEY(0),
	    &(struct link){ .time = timestamp_now() - age,
		.arxiv = str_from(arxiv),
		.flags = arxiv != NULL });
	recall_check(dir, effort, max_age, want);
}

static void
test_miss_lasts_a_day(void **state)
{
	age_check(*state, NULL, 23 * HOUR, EFFORT_RELIABLE, -1, "");
	age_check(*state, NULL, 25 * HOUR, EFFORT_RELIABLE, -1, "none");
	age_check(*state, NULL, 25 * HOUR, EFFORT_RELIABLE, 7 * DAY, "none");
	age_check(*state, NULL, 2 * HOUR, EFFORT_RELIABLE, HOUR, "none");
	/* The clock has been set back. */
	age_check(*state, NULL, -DAY, EFFORT_RELIABLE, -1, "none");
}

static void
test_link_lasts_until_a_refresh(void **state)
{
	const char *id = "1501.00001", *link = "1501.00001|||;";

	age_check(*state, id, 400 * DAY, EFFORT_RECALL, -1, link);
	age_check(*state, id, 2 * DAY, EFFORT_RECALL, 7 * DAY, link);
	age_check(*state, id, HOUR, EFFORT_RECALL, 0, "none");
}

/* These links are as pith 0.2.0 wrote them. */
static void
test_answer_is_used_only_whole(void **state)
{
	struct link first = { .time = timestamp_now(),
		.arxiv = STR("1501.00001"),
		.title = STR("Moons"),
		.authors = STR("A B and C D\t10.5555/x 10.5555/y"),
		.flags = 2 };
	struct link second = { .time = first.time - DAY,
		.title = STR("Tides"),
		.authors = STR("\t"),
		.flags = 2 };

	link_put(*state, KEY(0), &first);
	recall_check(*state, EFFORT_RECALL, -1, "none");
	link_put(*state, KEY(1), &second);
	recall_check(*state, EFFORT_RECALL, -1, "none");
	second.time = first.time;
	link_put(*state, KEY(1), &second);
	recall_check(*state, EFFORT_RECALL, -1,
	    "1501.00001|Moons|A B and C D|10.5555/x 10.5555/y;|Tides||;");
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test_setup_teardown(
	    test_miss_lasts_a_day, unit_dir_make, unit_dir_remove),
	cmocka_unit_test_setup_teardown(
	    test_link_lasts_until_a_refresh, unit_dir_make, unit_dir_remove),
	cmocka_unit_test_setup_teardown(
	    test_answer_is_used_only_whole, unit_dir_make, unit_dir_remove),
};

SUITE(identify, tests);
