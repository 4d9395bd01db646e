#include <stdlib.h>

#include "net/url.h"
#include "record/paths.h"
#include "resolve/plan.h"

/* Places kept for the held number, the indexed one and arXiv's. */
#define OWN_NUMBERS 3

static void
steps_push(struct steps *steps, struct step step)
{
	steps->items =
	    xreallocarray(steps->items, steps->count + 1, sizeof(step));
	steps->items[steps->count++] = step;
}

static struct contact *
contact_add(struct plan *plan, struct source *source)
{
	struct contact *contact = &plan->contacts[plan->contact_count++];

	contact->source = source;
	return contact;
}

static bool
contact_exists(const struct plan *plan, struct str base)
{
	for (size_t i = 0; i < plan->contact_count; i++)
		if (str_eq(plan->contacts[i].source->base, base))
			return true;
	return false;
}

static void
contacts_add_hinted(struct plan *plan, const struct sources *sources)
{
	const struct cache_entry *cached = plan->lookup->cached;
	struct str hints = cached != NULL ? cached->record.hints : STR_NONE;
	struct str learned = buf_str(&plan->learned), url;
	struct source *source = plan->hinted;
	struct hint hint;

	while (source < plan->hinted + LIMIT_HINTS && hint_next(&hints, &hint))
		if (sources_hint(sources, SOURCE_HINT,
			hint.base_url.ptr != NULL ? hint.base_url
						  : url_origin(hint.bundle_url),
			source))
			contact_add(plan, source++)->urls = hint;
	while (source < plan->hinted + COUNT(plan->hinted) &&
	    str_next_word(&learned, &url))
		if (!contact_exists(plan, url) &&
		    sources_hint(sources, SOURCE_LEARNED, url, source))
			contact_add(plan, source++);
}

static void
contacts_add(struct plan *plan, struct sources *sources, bool registry_first)
{
	plan->contacts = xcalloc(sources->named_count + COUNT(plan->hinted),
	    sizeof(*plan->contacts));
	if (registry_first && sources->registry != NULL)
		contact_add(plan, sources->registry);
	for (size_t i = 0; i < sources->named_count; i++)
		if (!registry_first || &sources->named[i] != sources->registry)
			contact_add(plan, &sources->named[i]);
	contacts_add_hinted(plan, sources);
	plan->arxiv.source = sources->arxiv;
}

/*
 * A route that keeps missing goes to the end, so it is put off but never lost.
 */
static void
finder_add(struct plan *plan, struct steps *deferred, enum route route,
    struct contact *contact)
{
	struct source *source = contact->source;
	bool defer = !url_is_file(source->base) &&
	    route_is_deferred(&source->records[route][plan->alias->kind]);

	steps_push(defer ? deferred : &plan->finding,
	    (struct step){ .route = route, .contact = contact });
}

/* Adds the routes by alias of the sources whose kind is in a set of bits. */
static void
alias_routes_add(struct plan *plan, struct steps *deferred, unsigned kinds)
{
	if (plan->lookup->via.len == 0 &&
	    !path_name_is_safe(alias_value(plan->alias)))
		return;
	for (size_t i = 0; i < plan->contact_count; i++)
		if (kinds & 1U << plan->contacts[i].source->kind) {
			finder_add(plan, deferred, ROUTE_ALIAS_BUNDLE,
			    &plan->contacts[i]);
			finder_add(plan, deferred, ROUTE_ALIAS_RECORD,
			    &plan->contacts[i]);
		}
}

static void
arxiv_routes_add(struct plan *plan, struct steps *deferred)
{
	if (plan->alias->kind != ALIAS_ARXIV && !plan->lookup->indexed)
		return;
	for (size_t i = 0; i < plan->contact_count; i++)
		if (plan->contacts[i].source->kind == SOURCE_REGISTRY)
			finder_add(plan, deferred, ROUTE_PAPER_PAGE,
			    &plan->contacts[i]);
	if (plan->arxiv.source != NULL)
		steps_push(&plan->finding,
		    (struct step){
			.route = ROUTE_ARXIV, .contact = &plan->arxiv });
}

static void
finding_lay_out(struct plan *plan, bool afresh)
{
	static const struct step cached = { .kind = STEP_CACHED_NUMBER },
				 computed = { .kind = STEP_COMPUTED_NUMBER };
	struct steps deferred = { 0 };

	if (afresh) {
		/*
		 * A mirror's alias may be as old as our own, so it comes late.
		 */
		alias_routes_add(plan, &deferred, 1U << SOURCE_REGISTRY);
		arxiv_routes_add(plan, &deferred);
		steps_push(&plan->finding, computed);
		alias_routes_add(plan, &plan->finding, 1U << SOURCE_MIRROR);
	} else if (plan->lookup->cached == NULL) {
		steps_push(&plan->finding, computed);
		alias_routes_add(plan, &deferred,
		    1U << SOURCE_MIRROR | 1U << SOURCE_REGISTRY);
		arxiv_routes_add(plan, &deferred);
	}
	for (size_t i = 0; i < deferred.count; i++)
		steps_push(&plan->finding, deferred.items[i]);
	steps_push(&plan->finding, cached);
	free(deferred.items);
}

void
plan_init(struct plan *plan, struct sources *sources, enum goal goal,
    const struct alias *alias, const struct lookup *lookup, struct buf learned,
    bool afresh)
{
	bool is_number = alias->kind == ALIAS_NUMBER;

	*plan = (struct plan){ .goal = goal,
		.alias = alias,
		.lookup = lookup,
		.learned = learned,
		.afresh = afresh };
	/*
	 * Only the registry can know that a short number is shared, or a copy
	 * old.
	 */
	contacts_add(plan, sources,
	    afresh || goal == GOAL_REFRESH ||
		(goal == GOAL_FIND && is_number && alias->len < NUMBER_LENGTH));
	for (enum route route = ROUTE_BUNDLE; route < ROUTE_COUNT; route++)
		for (size_t i = 0; i < plan->contact_count; i++)
			steps_push(&plan->fetching,
			    (struct step){ .route = route,
				.contact = &plan->contacts[i] });
	plan->fetching.next = plan->fetching.count;

	if (goal == GOAL_AUTHORS)
		steps_push(&plan->finding,
		    (struct step){
			.route = ROUTE_ARXIV, .contact = &plan->arxiv });
	else if (alias_is_full_number(alias))
		plan_suggest(plan, alias->value, NULL);
	else
		finding_lay_out(
		    plan, afresh && !is_number && alias->version == 0);
}

void
plan_free(struct plan *plan)
{
	free(plan->contacts);
	free(plan->finding.items);
	free(plan->fetching.items);
	free(plan->postponed.items);
	buf_free(&plan->learned);
}

size_t
plan_suggest(struct plan *plan, const char *number, const struct step *from)
{
	struct candidate *candidate;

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

const struct candidate *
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

void
plan_drop_number(struct plan *plan)
{
	plan->numbers[plan->step.candidate].dropped = true;
}

static bool
fetch_is_useful(const struct plan *plan)
{
	const struct step *step = &plan->step;
	enum source_kind kind = step->contact->source->kind;
	bool is_cached = plan_number_is_cached(plan);

	if (plan_candidate(plan)->dropped ||
	    (plan->winding_up && step->route != ROUTE_BUNDLE))
		return false;
	if (!plan->registry_down &&
	    (kind == SOURCE_LEARNED || (kind == SOURCE_HINT && !is_cached)))
		return false;
	if (!routes[step->route].lone)
		return true;
	if (is_cached &&
	    (plan->lookup->cached->record.level == LEVEL_BUNDLE ||
		plan->goal == GOAL_UPGRADE))
		return false;
	return !(step->contact->barred & 1U << step->candidate);
}

static void
local_step_take(struct plan *plan)
{
	const struct lookup *lookup = plan->lookup;
	char number[NUMBER_SIZE];

	if (plan->step.kind == STEP_CACHED_NUMBER && lookup->cached != NULL)
		plan_suggest(plan,
		    number_from_digest(&lookup->cached->record.digest, number),
		    NULL);
	else if (plan->step.kind == STEP_COMPUTED_NUMBER &&
	    lookup_has_computed(lookup, plan->alias))
		plan_suggest(plan,
		    number_from_digest(&lookup->paper.digest, number), NULL);
}

static bool
steps_take(struct steps *steps, struct step *step)
{
	if (steps->next == steps->count)
		return false;
	*step = steps->items[steps->next++];
	return true;
}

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
		if (!plan->winding_up ||
		    (plan->afresh && plan->step.route == ROUTE_ARXIV))
			return true;
	if (plan->winding_up)
		return false;
	plan->last_round = true;
	return steps_take(&plan->postponed, &plan->step);
}

/*
 * Whether another source stands behind the present one, and should not be kept
 * waiting.
 */
static bool
has_successor(const struct plan *plan)
{
	const struct contact *contact = plan->step.contact;

	if (plan->last_round || contact == &plan->arxiv ||
	    contact + 1 == plan->contacts + plan->contact_count)
		return false;
	/* A hint is no reason to give up on a source that the user named. */
	return source_is_hinted(contact->source) ||
	    !source_is_hinted(contact[1].source);
}

const struct step *
plan_next(struct plan *plan)
{
	while (step_advance(plan)) {
		const struct step *step = &plan->step;

		if (step->kind != STEP_ASK)
			local_step_take(plan);
		else if (routes[step->route].by_number &&
		    !fetch_is_useful(plan))
			continue;
		else if (step->contact->ailing && has_successor(plan))
			steps_push(&plan->postponed, *step);
		else
			return step;
	}
	return NULL;
}

/* Once a contact has failed, only its surest route is still tried patiently. */
bool
plan_no_retry(const struct plan *plan)
{
	const struct step *step = &plan->step;

	return has_successor(plan) ||
	    (step->contact->ailing && step->tried == 0 &&
		step->route != ROUTE_BUNDLE);
}

bool
plan_postpone(struct plan *plan, unsigned retries)
{
	struct step again = plan->step;

	again.contact->ailing = true;
	if (!has_successor(plan) || again.tried++ >= retries)
		return false;
	steps_push(&plan->postponed, again);
	return true;
}

void
plan_wind_up(struct plan *plan)
{
	plan_drop_number(plan);
	plan->winding_up = true;
}

void
plan_learn(const struct plan *plan)
{
	for (size_t i = 0; i < plan->contact_count; i++)
		for (enum route route = 0; route < ROUTE_ARXIV; route++)
			if (plan->contacts[i].missed & 1U << route)
				plan->contacts[i]
				    .source->records[route][plan->alias->kind]
				    .wasted++;
}
