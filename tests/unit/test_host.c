/* Back-off, pauses, cooldowns and the window, on a clock of the test's own. */

#include "base/timestamp.h"
#include "net/host.h"
#include "unit.h"

#define START (1000 * SECOND)

struct bench {
	struct net_options options;
	struct policy policy;
	struct host *host;
	int64_t now;
};

static void
bench_open(struct bench *b, const char *cache, struct policy policy)
{
	*b = (struct bench){ .policy = policy,
		.now = START,
		.options = { .timeout = 30 * SECOND,
		    .retries = 3,
		    .jobs = 16,
		    .cache = cache } };
	b->host = host_new(STR("https://one.test"), &b->policy, &b->options);
}

/* An attempt that starts and ends at this moment.  Returns whether to retry. */
static bool
attempt(struct bench *b, struct transfer *t, enum error_class error_class,
    int64_t retry_after)
{
	struct report report = { error_class, b->now, retry_after, false };

	return host_note(b->host, t, &report, b->now);
}

static bool
attempt_new(struct bench *b, enum error_class error_class, int64_t retry_after)
{
	struct transfer t = { 0 };

	return attempt(b, &t, error_class, retry_after);
}

/* How long until the host's next turn; if 0, the turn has been taken. */
static int64_t
turn(struct bench *b)
{
	int64_t wake = INT64_MAX;

	return host_claim(b->host, b->now, &wake) ? 0 : wake - b->now;
}

static bool
is_down(const struct bench *b)
{
	return b->now < b->host->cooldown_until;
}

static void
test_back_off_doubles_until_the_retries_are_spent(void **state)
{
	struct transfer t = { 0 };
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ 0 });
	for (int64_t least = 250 * MILLISECOND; least <= SECOND; least *= 2) {
		assert_true(attempt(&b, &t, ERROR_TRANSIENT, -1));
		assert_in_range(t.not_before - b.now, least, least * 3 / 2);
		b.now = t.not_before;
	}
	assert_false(attempt(&b, &t, ERROR_TRANSIENT, -1));
	/* One bad path delays no other. */
	assert_false(is_down(&b));
	assert_int_equal(turn(&b), 0);
	host_free(b.host);
}

static void
test_what_is_not_retried(void **state)
{
	struct transfer slow = { 0 }, once = { .no_retry = true };
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ 0 });
	assert_false(attempt_new(&b, ERROR_NONE, -1));
	assert_false(attempt_new(&b, ERROR_FINAL, -1));
	assert_true(attempt(&b, &slow, ERROR_TIMEOUT, -1));
	assert_false(attempt(&b, &slow, ERROR_TIMEOUT, -1));
	attempt_new(&b, ERROR_NONE, -1);
	assert_false(attempt(&b, &once, ERROR_TRANSIENT, -1));
	assert_true(once.retryable);
	assert_false(attempt_new(&b, ERROR_UNUSABLE, -1));
	assert_true(is_down(&b));
	host_free(b.host);
}

static void
test_failures_of_one_moment_are_one_round(void **state)
{
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ 0 });
	for (int i = 0; i < 100; i++)
		assert_true(attempt_new(&b, ERROR_TRANSIENT, -1));
	assert_in_range(turn(&b), 250 * MILLISECOND, 375 * MILLISECOND);
	host_free(b.host);
}

static void
rounds_fail(struct bench *b, enum error_class error_class, int rounds)
{
	while (rounds-- > 0) {
		b->now += 20 * SECOND;
		assert_false(is_down(b));
		attempt_new(b, error_class, -1);
	}
}

static void
test_cooldown_doubles_and_an_answer_resets_it(void **state)
{
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ 0 });
	rounds_fail(&b, ERROR_TRANSIENT, 5);
	assert_int_equal(b.host->cooldown_until - b.now, 60 * SECOND);
	b.now = b.host->cooldown_until;
	rounds_fail(&b, ERROR_TRANSIENT, 1);
	assert_int_equal(b.host->cooldown_until - b.now, 120 * SECOND);
	b.now = b.host->cooldown_until;
	attempt_new(&b, ERROR_NONE, -1);
	rounds_fail(&b, ERROR_UNREACHABLE, 4);
	assert_int_equal(b.host->cooldown_until - b.now, 60 * SECOND);
	host_free(b.host);
}

static void
test_guessed_paths_do_not_count_against_the_host(void **state)
{
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ 0 });
	for (int i = 0; i < 20; i++, b.now += 20 * SECOND) {
		struct transfer t = { .guessed = true, .code = 500 };

		assert_true(attempt(&b, &t, ERROR_TRANSIENT, -1));
		assert_int_equal(turn(&b), 0);
	}
	host_free(b.host);
}

static void
test_retry_after_is_waited_for_unless_long(void **state)
{
	static const struct {
		bool optional, waits;
		int64_t seconds;
	} cases[] = { { false, true, 60 }, { false, false, 61 },
		{ true, true, 3 }, { true, false, 4 } };

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		int64_t delay = cases[i].seconds * SECOND;
		struct bench b;

		bench_open(
		    &b, NULL, (struct policy){ .optional = cases[i].optional });
		assert_int_equal(
		    attempt_new(&b, ERROR_THROTTLED, delay), cases[i].waits);
		assert_int_equal(is_down(&b), !cases[i].waits);
		assert_int_equal(turn(&b), delay);
		b.now += delay;
		assert_false(is_down(&b));
		assert_int_equal(turn(&b), 0);
		host_free(b.host);
	}
}

static void
test_optional_host_gets_few_jobs_and_little_patience(void **state)
{
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ .optional = true });
	assert_int_equal(b.host->window, 4);
	rounds_fail(&b, ERROR_THROTTLED, 4);
	assert_true(is_down(&b));
	host_free(b.host);
}

static void
test_host_is_silent_only_if_it_answers_nothing(void **state)
{
	struct transfer brief = { .no_retry = true, .short_wait = true };
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ .optional = true });
	b.now += LIMIT_SHORT_WAIT_SECONDS * SECOND;
	assert_false(host_is_late(b.host, START, b.now));
	assert_true(host_is_late(b.host, START, ++b.now));
	assert_true(b.now < b.host->silent_until);
	assert_false(attempt(&b, &brief, ERROR_LATE, -1));
	assert_true(brief.retryable);
	assert_int_equal(brief.failures, 0);
	attempt_new(&b, ERROR_NONE, -1);
	assert_true(host_is_late(b.host, START, b.now));
	assert_false(b.now < b.host->silent_until);
	assert_false(attempt_new(&b, ERROR_TIMEOUT, -1));
	host_free(b.host);
}

static void
test_pace_and_pause_reach_other_runs(void **state)
{
	struct policy paced = { .interval = 50 * SECOND };
	struct bench one, two, named;

	bench_open(&one, *state, paced);
	bench_open(&two, *state, paced);
	paced.name = "another service";
	bench_open(&named, *state, paced);
	assert_int_equal(turn(&one), 0);
	assert_in_range(turn(&two), 1, 50 * SECOND);
	attempt_new(&one, ERROR_THROTTLED, 3600 * SECOND);
	two.now += 50 * SECOND;
	assert_in_range(turn(&two), 3000 * SECOND, 3600 * SECOND);
	assert_true(is_down(&two));
	assert_contains(two.host->why.text, "Retry-After");
	assert_int_equal(turn(&named), 0);
	host_free(one.host);
	host_free(two.host);
	host_free(named.host);
}

/* All count requests time out together.  Returns whether that cost no try. */
static bool
crowd_time_out(struct bench *b, unsigned count, bool arriving)
{
	struct report report = { ERROR_TIMEOUT, b->now, -1, arriving };
	struct transfer t = { 0 };

	b->now += b->options.timeout;
	for (b->host->active = count; b->host->active > 0;) {
		b->host->active--;
		host_note(b->host, &t, &report, b->now);
	}
	return t.failures == 0;
}

static void
test_window_narrows_on_a_slow_link_and_widens_again(void **state)
{
	struct transfer miss = { .outcome = TRANSFER_REFUSED };
	struct bench b;

	(void)state;
	bench_open(&b, NULL, (struct policy){ 0 });
	assert_false(crowd_time_out(&b, 16, false));
	assert_int_equal(b.host->window, 16);
	attempt_new(&b, ERROR_NONE, -1);
	assert_true(crowd_time_out(&b, 16, true));
	assert_int_equal(b.host->window, 4);
	assert_true(crowd_time_out(&b, 4, true));
	assert_int_equal(b.host->window, 1);
	/* A body that never ends must run out of tries. */
	assert_false(crowd_time_out(&b, 1, true));
	attempt(&b, &miss, ERROR_NONE, -1);
	assert_int_equal(b.host->window, 1);
	for (int i = 0; i < 20; i++)
		attempt_new(&b, ERROR_NONE, -1);
	assert_int_equal(b.host->window, 16);
	host_free(b.host);
}

static void
test_burst_is_shared_by_runs_and_then_gives_way_to_the_rate(void **state)
{
	const struct policy policy = { .interval = 10 * SECOND, .burst = 3 };
	struct bench one, other, alone;

	bench_open(&one, *state, policy);
	bench_open(&other, *state, policy);
	bench_open(&alone, NULL, policy);
	for (int i = 0; i < 4; i++) {
		assert_int_equal(turn(i % 2 == 0 ? &one : &other), 0);
		assert_int_equal(turn(&alone), 0);
	}
	assert_in_range(turn(&one), 1, 10 * SECOND);
	assert_int_equal(turn(&alone), 10 * SECOND);
	host_free(one.host);
	host_free(other.host);
	host_free(alone.host);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test_setup_teardown(
	    test_burst_is_shared_by_runs_and_then_gives_way_to_the_rate,
	    unit_dir_make, unit_dir_remove),
	cmocka_unit_test(test_back_off_doubles_until_the_retries_are_spent),
	cmocka_unit_test(test_what_is_not_retried),
	cmocka_unit_test(test_failures_of_one_moment_are_one_round),
	cmocka_unit_test(test_cooldown_doubles_and_an_answer_resets_it),
	cmocka_unit_test(test_guessed_paths_do_not_count_against_the_host),
	cmocka_unit_test(test_retry_after_is_waited_for_unless_long),
	cmocka_unit_test(test_optional_host_gets_few_jobs_and_little_patience),
	cmocka_unit_test(test_host_is_silent_only_if_it_answers_nothing),
	cmocka_unit_test_setup_teardown(test_pace_and_pause_reach_other_runs,
	    unit_dir_make, unit_dir_remove),
	cmocka_unit_test(test_window_narrows_on_a_slow_link_and_widens_again),
};

SUITE(host, tests);
