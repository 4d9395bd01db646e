/* The order in which a plan asks, as answers come in.  Nothing is sent. */

#include "resolve/plan.h"
#include "unit.h"

#define ID "2502.04063"
#define CACHED "CCCCCCCCCCCCCCCCCCCCCCCCCC"
#define INDEXED "IIIIIIIIIIIIIIIIIIIIIIIIII"
#define UNLICENSED "UUUUUUUUUUUUUUUUUUUUUUUUUU"
#define LINKED "LLLLLLLLLLLLLLLLLLLLLLLLLL"

/*
 * A step is written as its host (m, r, a or h), its route, and for a route by
 * number the first letter of that.
 */
static const char *const route_names[ROUTE_COUNT] = {
	[ROUTE_ALIAS_BUNDLE] = "alias",
	[ROUTE_ALIAS_RECORD] = "alias.json",
	[ROUTE_PAPER_PAGE] = "page",
	[ROUTE_ARXIV] = "oai",
	[ROUTE_BUNDLE] = "bundle",
	[ROUTE_WELL_KNOWN] = "known",
	[ROUTE_STATE] = "state",
	[ROUTE_RECORD] = "json",
};

struct rig {
	struct sources *sources;
	struct alias alias;
	struct lookup lookup;
	struct cache_entry cached;
	struct plan plan;
	struct buf steps;
};

static struct sources *
sources_make(bool with_mirror)
{
	static char mirror[] = "https://m.example";
	static char *mirrors[] = { mirror };

	return sources_new(&(struct source_options){ .cache = "unused",
	    .registry = "https://r.example",
	    .arxiv = "https://a.example",
	    .mirrors = mirrors,
	    .mirror_count = with_mirror });
}

static int
rig_make(void **state)
{
	struct rig *rig = *state = xcalloc(1, sizeof(*rig));

	rig->sources = sources_make(true);
	return 0;
}

static int
rig_free(void **state)
{
	struct rig *rig = *state;

	plan_free(&rig->plan);
	sources_free(rig->sources);
	buf_free(&rig->steps);
	free(rig);
	return 0;
}

static void
mirror_remove(struct rig *rig)
{
	sources_free(rig->sources);
	rig->sources = sources_make(false);
}

static void
rig_cache(struct rig *rig, enum level level)
{
	struct record *record = &rig->cached.record;

	*record = (struct record){ .level = level,
		.version = 1,
		.source_kind = STR("arxiv"),
		.source_id = STR(ID) };
	number_lowest_digest(STR(CACHED), &record->digest);
	rig->lookup.cached = &rig->cached;
}

static void
rig_index(struct rig *rig)
{
	rig->lookup.indexed = true;
	rig->lookup.paper = (struct paper){ .id = STR(ID), .version = 2 };
	number_lowest_digest(STR(INDEXED), &rig->lookup.paper.digest);
	number_lowest_digest(STR(UNLICENSED), &rig->lookup.paper.unlicensed);
}

static void
rig_start(struct rig *rig, const char *alias, enum goal goal)
{
	struct error err;

	assert_int_equal(
	    alias_parse(str_from(alias), &rig->alias, &err), STATUS_OK);
	plan_free(&rig->plan);
	rig->plan = (struct plan){ .goal = goal,
		.alias = &rig->alias,
		.lookup = &rig->lookup,
		.afresh = goal == GOAL_REFRESH };
	buf_add(&rig->plan.learned, STR("https://h.example "));
	plan_start(&rig->plan, rig->sources);
}

/* Takes up to count steps, each a miss. */
static struct str
take(struct rig *rig, size_t count)
{
	const struct step *step;

	rig->steps.len = 0;
	while (count-- > 0 && (step = plan_next(&rig->plan)) != NULL) {
		step->attempt->missed |= 1U << (step->route - routes);
		buf_printf(&rig->steps, "%s%c:%s",
		    rig->steps.len > 0 ? " " : "",
		    step->attempt->source->base.ptr[strlen("https://")],
		    route_names[step->route - routes]);
		if (step->route->key == BY_NUMBER)
			buf_printf(&rig->steps, ":%c",
			    plan_candidate(&rig->plan)->number[0]);
	}
	return buf_str(&rig->steps);
}

static struct str
rest(struct rig *rig)
{
	return take(rig, SIZE_MAX);
}

static void
test_bundles_come_before_lone_records(void **state)
{
	rig_start(*state, LINKED, GOAL_FIND);
	assert_str(rest(*state),
	    "m:bundle:L r:bundle:L m:known:L r:known:L m:state:L r:state:L m:json:L r:json:L");
}

static void
test_arxiv_is_asked_last(void **state)
{
	rig_start(*state, ID, GOAL_FIND);
	assert_str(rest(*state),
	    "m:alias m:alias.json r:alias r:alias.json r:page a:oai");
}

static void
test_empty_licence_is_tried_before_arxiv(void **state)
{
	mirror_remove(*state);
	rig_index(*state);
	rig_start(*state, ID, GOAL_FIND);
	assert_str(rest(*state),
	    "r:bundle:I r:known:I r:state:I r:json:I r:alias r:alias.json r:page r:bundle:U r:known:U r:state:U r:json:U a:oai");
}

static void
test_older_version_cannot_be_computed(void **state)
{
	rig_index(*state);
	rig_start(*state, ID "v1", GOAL_FIND);
	assert_str(take(*state, 1), "m:alias");
}

static void
test_refresh_asks_those_who_know_the_latest_first(void **state)
{
	rig_cache(*state, LEVEL_BUNDLE);
	rig_start(*state, ID, GOAL_REFRESH);
	assert_str(rest(*state),
	    "r:alias r:alias.json r:page a:oai r:bundle:C m:bundle:C r:known:C m:known:C m:alias m:alias.json");
	rig_start(*state, ID "v1", GOAL_REFRESH);
	assert_str(rest(*state), "r:bundle:C m:bundle:C r:known:C m:known:C");
}

static void
test_upgrade_seeks_only_bundles(void **state)
{
	rig_cache(*state, LEVEL_RECORD);
	rig_start(*state, ID, GOAL_UPGRADE);
	assert_str(rest(*state), "m:bundle:C r:bundle:C m:known:C r:known:C");
}

static void
test_page_of_a_short_number_may_yield_an_id(void **state)
{
	struct rig *rig = *state;

	rig_start(rig, "pith:UUUUUUUU", GOAL_FIND);
	assert_str(
	    take(rig, 5), "r:alias r:alias.json m:alias m:alias.json r:page");
	plan_add_id(&rig->plan);
	assert_str(take(rig, 1), "a:oai");
	rig_index(rig);
	assert_str(take(rig, 2), "r:bundle:U m:bundle:U");
}

static void
test_candidate_comes_before_further_finding(void **state)
{
	struct rig *rig = *state;

	rig_start(rig, ID, GOAL_FIND);
	take(rig, 2);
	assert_int_equal(
	    plan_add_number(&rig->plan, LINKED, &rig->plan.step), 0);
	assert_int_equal(plan_add_number(&rig->plan, LINKED, NULL), 0);
	assert_str(take(rig, 1), "m:bundle:L");
	plan_drop_number(&rig->plan, 0);
	assert_str(rest(rig), "r:alias r:alias.json r:page a:oai");
}

static void
test_sources_cannot_crowd_out_our_own_numbers(void **state)
{
	struct rig *rig = *state;
	char number[] = LINKED;

	rig_start(rig, ID, GOAL_FIND);
	take(rig, 1);
	for (number[0] = 'A'; number[0] < 'Z'; number[0]++)
		plan_add_number(&rig->plan, number, &rig->plan.step);
	assert_int_equal(plan_add_number(&rig->plan, number, &rig->plan.step),
	    PLAN_MAX_NUMBERS);
	assert_true(
	    plan_add_number(&rig->plan, INDEXED, NULL) < PLAN_MAX_NUMBERS);
}

static void
test_failing_source_goes_last_and_is_not_forgotten(void **state)
{
	struct rig *rig = *state;

	rig_start(rig, LINKED, GOAL_FIND);
	take(rig, 1);
	assert_true(plan_no_retry(&rig->plan));
	assert_true(plan_postpone(&rig->plan, 3));
	assert_str(
	    take(rig, 5), "r:bundle:L r:known:L r:state:L r:json:L m:bundle:L");
	assert_false(plan_no_retry(&rig->plan));
	assert_false(plan_postpone(&rig->plan, 3));
	assert_str(rest(rig), "m:known:L m:state:L m:json:L");
}

static void
test_no_downgrade_bars_only_that_source(void **state)
{
	struct rig *rig = *state;

	rig_start(rig, LINKED, GOAL_FIND);
	take(rig, 1);
	rig->plan.step.attempt->no_downgrade = 1;
	assert_str(
	    rest(rig), "r:bundle:L m:known:L r:known:L r:state:L r:json:L");
}

static void
test_learned_host_waits_for_the_registry_to_be_down(void **state)
{
	struct rig *rig = *state;

	rig_start(rig, LINKED, GOAL_FIND);
	take(rig, 2);
	assert_false(plan_no_retry(&rig->plan));
	rig->plan.registry_down = true;
	assert_str(take(rig, 1), "h:bundle:L");
}

static void
test_finishing_refresh_still_asks_arxiv(void **state)
{
	struct rig *rig = *state;

	rig_cache(rig, LEVEL_BUNDLE);
	rig_start(rig, ID, GOAL_REFRESH);
	take(rig, 3);
	plan_add_number(&rig->plan, LINKED, &rig->plan.step);
	plan_finish(&rig->plan);
	assert_str(rest(rig), "r:bundle:L m:bundle:L a:oai");
}

static void
test_route_that_only_misses_is_deferred_until_it_works(void **state)
{
	struct rig *rig = *state;

	mirror_remove(rig);
	for (int i = 0; i < 8; i++) {
		rig_start(rig, ID, GOAL_FIND);
		assert_str(rest(rig), "r:alias r:alias.json r:page a:oai");
		plan_score_misses(&rig->plan);
	}
	rig_start(rig, ID, GOAL_FIND);
	assert_str(take(rig, 4), "a:oai r:alias r:alias.json r:page");
	plan_score_hit(&rig->plan, &rig->plan.step);
	rig_start(rig, ID, GOAL_FIND);
	assert_str(rest(rig), "r:page a:oai r:alias r:alias.json");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_make, rig_free)

static const struct CMUnitTest tests[] = {
	TEST(test_bundles_come_before_lone_records),
	TEST(test_arxiv_is_asked_last),
	TEST(test_empty_licence_is_tried_before_arxiv),
	TEST(test_older_version_cannot_be_computed),
	TEST(test_refresh_asks_those_who_know_the_latest_first),
	TEST(test_upgrade_seeks_only_bundles),
	TEST(test_page_of_a_short_number_may_yield_an_id),
	TEST(test_candidate_comes_before_further_finding),
	TEST(test_sources_cannot_crowd_out_our_own_numbers),
	TEST(test_failing_source_goes_last_and_is_not_forgotten),
	TEST(test_no_downgrade_bars_only_that_source),
	TEST(test_learned_host_waits_for_the_registry_to_be_down),
	TEST(test_finishing_refresh_still_asks_arxiv),
	TEST(test_route_that_only_misses_is_deferred_until_it_works),
};

SUITE(plan, tests);
