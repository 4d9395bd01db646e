/* How long what a catalog said is trusted.  No request is ever sent. */

#include "base/report.h"
#include "base/timestamp.h"
#include "index/links.h"
#include "resolve/identify.h"
#include "resolve/lookup.h"
#include "unit.h"

#define HOUR (DAY / 24)

static void
on_warning(enum report_level level, const char *text)
{
	(void)level;
	fail_msg("%s", text);
}

static void
on_wake(void *owner)
{
	(void)owner;
	fail();
}

/* What becomes of a DOI for which OpenAlex gave arxiv, or nothing, age ago. */
static enum identify_step
step_after(const char *dir, const char *arxiv, int64_t age, int64_t max_age)
{
	const struct catalog_options catalog = { .openalex =
						     "https://localhost:1" };
	const struct net_options net_options = { .timeout = SECOND, .jobs = 1 };
	const struct policy policy = { 0 };
	struct link link = { .time = timestamp_now() - age,
		.arxiv = str_from(arxiv),
		.flags = arxiv != NULL };
	struct net *net = net_new(&net_options);
	struct keyring keys;
	struct store store;
	struct reference reference;
	struct identity identity;
	struct identifier *identifier;
	struct identify *job;
	enum identify_step step;
	struct error err;

	keyring_init(&keys);
	report_hooks.message = on_warning;
	store_init(&store, dir, &keys);
	assert_int_equal(index_link_put(store.index,
			     STR("openalex 0 doi:10.5555/x"), &link, &err),
	    STATUS_OK);
	reference_init(&reference, REFERENCE_ALIAS, STR("10.5555/x"));
	alias_set(&reference.alias, ALIAS_DOI, reference.input);
	identifier = identifier_new(&catalog, &store, net, &policy, max_age);
	job = identify_begin(identifier, &reference, &identity, on_wake, NULL);
	if ((step = identify_next(job)) == IDENTIFY_SOURCES)
		step = identify_next(job);
	net_free(net);
	identify_free(job);
	identifier_free(identifier);
	store_free(&store);
	keyring_free(&keys);
	return step;
}

static void
test_miss_lasts_a_day(void **state)
{
	assert_int_equal(step_after(*state, NULL, 23 * HOUR, -1), IDENTIFY_END);
	assert_int_equal(
	    step_after(*state, NULL, 25 * HOUR, -1), IDENTIFY_WAIT);
	assert_int_equal(
	    step_after(*state, NULL, 25 * HOUR, 7 * DAY), IDENTIFY_WAIT);
	assert_int_equal(
	    step_after(*state, NULL, 2 * HOUR, HOUR), IDENTIFY_WAIT);
	/* The clock has been set back. */
	assert_int_equal(step_after(*state, NULL, -DAY, -1), IDENTIFY_WAIT);
}

static void
test_link_lasts_until_a_refresh(void **state)
{
	assert_int_equal(step_after(*state, "1501.00001", 400 * DAY, -1),
	    IDENTIFY_CANDIDATE);
	assert_int_equal(step_after(*state, "1501.00001", 2 * DAY, 7 * DAY),
	    IDENTIFY_CANDIDATE);
	assert_int_equal(
	    step_after(*state, "1501.00001", HOUR, 0), IDENTIFY_WAIT);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test_setup_teardown(
	    test_miss_lasts_a_day, unit_dir_make, unit_dir_remove),
	cmocka_unit_test_setup_teardown(
	    test_link_lasts_until_a_refresh, unit_dir_make, unit_dir_remove),
};

SUITE(identify, tests);
