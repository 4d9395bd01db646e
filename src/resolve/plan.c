/* Lays out the steps for one alias, and picks the next as answers come in. */

#include <stdlib.h>

#include "net/url.h"
#include "resolve/plan.h"

/* Places that no source's numbers may take, kept for those known here. */
#define OWN_NUMBERS 5

#define WASTED_BEFORE_DEFERRAL 8
#define TURNS_BETWEEN_TRIALS 64
#define ALIAS_KINDS (ALIAS_NUMBER + 1)

/*
 * The routes from an alias are inferred, and a host may have none of them.  One
 * that only ever misses is deferred to the end of later plans: never dropped,
 * and now and then tried in its place again.
 */
struct route_score {
	unsigned wasted; /* misses, for papers then found another way */
	unsigned turns;
	bool works;
};

static struct route_score *
score_of(
    const struct plan *plan, struct source *source, const struct route *route)
{
	/* A DOI that the index knows is asked for as its arXiv id. */
	enum alias_kind kind =
	    plan->lookup->via.len > 0 ? ALIAS_ARXIV : plan->alias->kind;

	if (source->scores == NULL)
		source->scores = xcalloc(
		    (size_t)ROUTE_COUNT * ALIAS_KINDS, sizeof(*source->scores));
	return &source->scores[(route - routes) * ALIAS_KINDS + kind];
}

void
plan_score_hit(const struct plan *plan, const struct step *step)
{
	if (step->route != NULL && step->attempt->source->kind & SOURCES_NAMED)
		score_of(plan, step->attempt->source, step->route)->works =
		    true;
}

void
plan_score_misses(const struct plan *plan)
{
	for (const struct attempt *a = plan->attempts;
	     a < plan->attempts + plan->attempt_count; a++)
		for (size_t i = 0; i < ROUTE_COUNT; i++)
			if (a->missed & 1U << i &&
			    a->source->kind & SOURCES_NAMED)
				score_of(plan, a->source, &routes[i])->wasted++;
}

static bool
score_defers(struct route_score *score)
{
	return !score->works && score->wasted >= WASTED_BEFORE_DEFERRAL &&
	    ++score->turns % TURNS_BETWEEN_TRIALS != 0;
}

static void
steps_push(struct steps *steps, struct step step)
{
	steps->items =
	    xreallocarray(steps->items, steps->count + 1, sizeof(step));
	steps->items[steps->count++] = step;
}

static bool
steps_take(struct steps *steps, struct step *step)
{
	if (steps->next == steps->count)
		return false;
	*step = steps->items[steps->next++];
	return true;
}

static void
attempt_add(struct plan *plan, struct source *source)
{
	plan->attempts[plan->attempt_count++].source = source;
}

static bool
attempt_exists(const struct plan *plan, struct str base)
{
	for (size_t i = 0; i < plan->attempt_count; i++)
		if (str_eq(plan->attempts[i].source->base, base))
			return true;
	return false;
}

static void
attempts_add_hinted(struct plan *plan, const struct sources *sources)
{
	const struct cache_entry *cached = plan->lookup->cached;
	struct str hints = cached != NULL ? cached->record.hints : STR_NONE;
	struct str learned = buf_str(&plan->learned), url;
	struct source *source = plan->hinted;
	struct hint hint;

	while (
	    source < plan->hinted + LIMIT_HINTS && hint_next(&hints, &hint)) {
		url = hint.base_url.ptr != NULL ? hint.base_url
						: url_origin(hint.bundle_url);
		if (sources_hint(sources, SOURCE_HINT, url, source)) {
			source->urls = hint;
			attempt_add(plan, source++);
		}
	}
	while (source < plan->hinted + COUNT(plan->hinted) &&
	    str_next_word(&learned, &url))
		if (!attempt_exists(plan, url) &&
		    sources_hint(sources, SOURCE_LEARNED, url, source))
			attempt_add(plan, source++);
}

static bool
alias_is_short_number(const struct alias *alias)
{
	return alias->kind == ALIAS_NUMBER && !alias_is_full_number(alias);
}

static void
attempts_add(struct plan *plan, struct sources *sources)
{
	/* Only the registry knows a copy to be old, or a prefix shared. */
	bool registry_first = plan->afresh ||
	    (plan->goal == GOAL_FIND && alias_is_short_number(plan->alias));

	plan->attempts = xcalloc(sources->named_count + COUNT(plan->hinted),
	    sizeof(*plan->attempts));
	if (registry_first && sources->registry != NULL)
		attempt_add(plan, sources->registry);
	for (size_t i = 0; i < sources->named_count; i++)
		if (!registry_first || &sources->named[i] != sources->registry)
			attempt_add(plan, &sources->named[i]);
	attempts_add_hinted(plan, sources);
	plan->arxiv.source = sources->arxiv;
}

/* Adds a finding step, to deferred if its route keeps missing. */
static void
finder_add(struct plan *plan, struct steps *deferred, const struct route *route,
    struct attempt *attempt)
{
	struct source *source = attempt->source;

	if (route->served_by & source->kind)
		steps_push(!url_is_file(source->base) &&
			    score_defers(score_of(plan, source, route))
			? deferred
			: &plan->finding,
		    (struct step){ .route = route, .attempt = attempt });
}

static void
alias_steps_add(struct plan *plan, struct steps *deferred, unsigned kinds)
{
	for (struct attempt *a = plan->attempts;
	     a < plan->attempts + plan->attempt_count; a++)
		if (a->source->kind & kinds &&
		    (plan->lookup->via.len > 0 ||
			route_can_ask(a->source, alias_value(plan->alias))))
			for (size_t i = 0; routes_by_alias[i] != NULL; i++)
				finder_add(
				    plan, deferred, routes_by_alias[i], a);
}

static void
own_step_add(struct plan *plan, struct step step)
{
	step.essential = plan->afresh;
	steps_push(&plan->finding, step);
}

static void
arxiv_step_add(struct plan *plan)
{
	if (plan->arxiv.source != NULL)
		own_step_add(plan,
		    (struct step){ .route = &routes[ROUTE_ARXIV],
			.attempt = &plan->arxiv });
}

static void
computed_steps_add(struct plan *plan)
{
	own_step_add(plan, (struct step){ .kind = STEP_COMPUTED_NUMBER });
	own_step_add(plan, (struct step){ .kind = STEP_UNLICENSED_NUMBER });
}

void
plan_add_id(struct plan *plan)
{
	arxiv_step_add(plan);
	computed_steps_add(plan);
}

static bool
id_is_known(const struct plan *plan)
{
	return lookup_arxiv_id(plan->lookup, plan->alias).len > 0;
}

static void
page_step_add(struct plan *plan, struct steps *deferred)
{
	if (id_is_known(plan) || plan->alias->kind == ALIAS_NUMBER)
		for (size_t i = 0; i < plan->attempt_count; i++)
			finder_add(plan, deferred, &routes[ROUTE_PAPER_PAGE],
			    &plan->attempts[i]);
}

static void
cached_step_add(struct plan *plan)
{
	steps_push(&plan->finding, (struct step){ .kind = STEP_CACHED_NUMBER });
}

static void
finding_lay_out(struct plan *plan)
{
	struct steps deferred = { 0 };

	if (plan->afresh && alias_leaves_version_open(plan->alias)) {
		/* Those who know the latest version come first. */
		alias_steps_add(plan, &deferred, SOURCE_REGISTRY);
		page_step_add(plan, &deferred);
		if (id_is_known(plan))
			plan_add_id(plan);
		/* The registry may have a later build, if only by number. */
		if (plan->attempt_count > 0 &&
		    plan->attempts[0].source->kind == SOURCE_REGISTRY)
			cached_step_add(plan);
		alias_steps_add(plan, &plan->finding, SOURCE_MIRROR);
	} else if (plan->goal == GOAL_FIND || plan->goal == GOAL_LATEST) {
		/* The cheapest comes first, and arXiv, the slowest, last. */
		own_step_add(
		    plan, (struct step){ .kind = STEP_COMPUTED_NUMBER });
		alias_steps_add(plan, &deferred, SOURCES_NAMED);
		page_step_add(plan, &deferred);
		own_step_add(
		    plan, (struct step){ .kind = STEP_UNLICENSED_NUMBER });
		if (id_is_known(plan))
			plan_add_id(plan);
	}
	plan->cut_short = plan->provisional && deferred.count > 0;
	for (size_t i = 0; i < deferred.count && !plan->cut_short; i++)
		steps_push(&plan->finding, deferred.items[i]);
	if (plan->goal != GOAL_LATEST)
		cached_step_add(plan);
	free(deferred.items);
}

void
plan_start(struct plan *plan, struct sources *sources)
{
	attempts_add(plan, sources);
	for (size_t r = 0; routes_by_number[r] != NULL; r++)
		for (size_t i = 0; i < plan->attempt_count; i++)
			steps_push(&plan->fetching,
			    (struct step){ .route = routes_by_number[r],
				.attempt = &plan->attempts[i] });
	plan->fetching.next = plan->fetching.count;

	if (plan->goal == GOAL_AUTHORS)
		arxiv_step_add(plan);
	else if (alias_is_full_number(plan->alias))
		plan_add_number(plan, plan->alias->value, NULL);
	else
		finding_lay_out(plan);
}

void
plan_free(struct plan *plan)
{
	free(plan->attempts);
	free(plan->finding.items);
	free(plan->fetching.items);
	free(plan->postponed.items);
	buf_free(&plan->learned);
}

size_t
plan_add_number(struct plan *plan, const char *number, const struct step *from)
{
	struct plan_number *candidate;

	for (size_t i = 0; i < plan->number_count; i++)
		if (strcmp(plan->numbers[i].number, number) == 0)
			return i;
	if (plan->number_count >=
	    PLAN_MAX_NUMBERS - (from != NULL ? OWN_NUMBERS : 0))
		return PLAN_MAX_NUMBERS;
	candidate = &plan->numbers[plan->number_count];
	memcpy(candidate->number, number, NUMBER_SIZE);
	if (from != NULL)
		candidate->from = *from;
	return plan->number_count++;
}

void
plan_drop_number(struct plan *plan, size_t position)
{
	if (position < plan->number_count)
		plan->numbers[position].dropped = true;
}

const struct plan_number *
plan_candidate(const struct plan *plan)
{
	return &plan->numbers[plan->step.candidate];
}

bool
plan_number_is_cached(const struct plan *plan)
{
	const struct cache_entry *cached = plan->lookup->cached;

	return cached != NULL &&
	    number_has_prefix(
		&cached->record.digest, str_from(plan_candidate(plan)->number));
}

/* Whether the present request could bring something better. */
static bool
request_is_useful(const struct plan *plan)
{
	const struct step *step = &plan->step;
	enum source_kind kind = step->attempt->source->kind;
	bool is_cached;

	if (step->route->key != BY_NUMBER)
		return step->route->key != BY_ALIAS || !step->attempt->answered;
	is_cached = plan_number_is_cached(plan);
	if (plan_candidate(plan)->dropped ||
	    (plan->finishing && step->route != &routes[ROUTE_BUNDLE]))
		return false;
	/* A hint speaks for its own record, unless the registry is down. */
	if (!plan->registry_down &&
	    (kind == SOURCE_LEARNED || (kind == SOURCE_HINT && !is_cached)))
		return false;
	if (!step->route->lone)
		return true;
	if (is_cached &&
	    (plan->lookup->cached->record.level == LEVEL_BUNDLE ||
		plan->goal == GOAL_UPGRADE))
		return false;
	return !(step->attempt->no_downgrade & 1U << step->candidate);
}

/* The number that the present step knows without asking; NULL if none. */
static const struct digest *
own_number(const struct plan *plan)
{
	const struct lookup *l = plan->lookup;
	const struct digest *digest = &l->paper.digest;

	if (plan->step.kind == STEP_CACHED_NUMBER)
		return l->cached != NULL ? &l->cached->record.digest : NULL;
	if (plan->step.kind == STEP_UNLICENSED_NUMBER) {
		if (plan->found_version >= l->paper.version)
			return NULL;
		digest = &l->paper.unlicensed;
	}
	return lookup_computed_fits(l, plan->alias, digest) ? digest : NULL;
}

/* Candidates come before further finding, and postponed steps last. */
static bool
step_advance(struct plan *plan)
{
	if (plan->fetching.next == plan->fetching.count &&
	    plan->number_next < plan->number_count) {
		plan->number_next++;
		plan->fetching.next = 0;
	}
	if (steps_take(&plan->fetching, &plan->step)) {
		plan->step.candidate = plan->number_next - 1;
		return true;
	}
	while (steps_take(&plan->finding, &plan->step))
		if (!plan->finishing || plan->step.essential)
			return true;
	if (plan->finishing)
		return false;
	plan->last_round = true;
	return steps_take(&plan->postponed, &plan->step);
}

/* Whether another source is waiting behind the present one. */
static bool
has_successor(const struct plan *plan)
{
	const struct attempt *attempt = plan->step.attempt;

	if (plan->last_round || attempt == &plan->arxiv ||
	    attempt + 1 == plan->attempts + plan->attempt_count)
		return false;
	/* A hint is no reason to give up on a source that the user named. */
	return attempt->source->kind & SOURCES_HINTED ||
	    attempt[1].source->kind & SOURCES_NAMED;
}

const struct step *
plan_next(struct plan *plan)
{
	const struct step *step = &plan->step;
	const struct digest *digest;
	char number[NUMBER_SIZE];

	while (step_advance(plan)) {
		if (step->kind != STEP_ASK) {
			if ((digest = own_number(plan)) != NULL)
				plan_add_number(plan,
				    number_from_digest(digest, number), NULL);
		} else if (request_is_useful(plan)) {
			if (step->attempt->failed && plan_short_wait(plan))
				continue;
			if (!step->attempt->failed || !has_successor(plan))
				return step;
			steps_push(&plan->postponed, *step);
		}
	}
	return NULL;
}

bool
plan_mirror_follows(const struct plan *plan)
{
	const struct attempt *attempt = plan_finder(plan)->attempt;

	return attempt != NULL && attempt->source->kind == SOURCE_MIRROR &&
	    attempt + 1 < plan->attempts + plan->attempt_count &&
	    attempt[1].source->kind == SOURCE_MIRROR;
}

/* Once a source has failed, only its surest route is still retried. */
bool
plan_no_retry(const struct plan *plan)
{
	const struct step *step = &plan->step;

	return plan_short_wait(plan) || has_successor(plan) ||
	    (step->attempt->failed && step->tried == 0 &&
		step->route != &routes[ROUTE_BUNDLE]);
}

bool
plan_postpone(struct plan *plan, unsigned retries)
{
	struct step again = plan->step;

	again.attempt->failed = true;
	plan->cut_short |= plan_short_wait(plan);
	if (plan_short_wait(plan) || !has_successor(plan) ||
	    again.tried++ >= retries)
		return false;
	steps_push(&plan->postponed, again);
	return true;
}

void
plan_finish(struct plan *plan)
{
	plan->finishing = true;
}
