/*
 * The order in which one alias is sought.  A plan decides, and does no I/O.
 *
 * Finding steps lead from the alias to candidate numbers, or straight to a
 * document.  As soon as there is a candidate, the fetching steps ask each
 * source for its bundle, and then for its lone record.  A source that fails has
 * its steps postponed until the others have had their turn.
 */

#ifndef PITH_RESOLVE_PLAN_H
#define PITH_RESOLVE_PLAN_H

#include "resolve/lookup.h"
#include "resolve/routes.h"

#define PLAN_MAX_NUMBERS 16

/* Why sources are being asked. */
enum goal {
	GOAL_FIND,    /* the cache lacks it */
	GOAL_LATEST,  /* the cached version may not be the latest */
	GOAL_REFRESH, /* the cached answer is due to be confirmed */
	GOAL_UPGRADE, /* only the lone record is cached: look for its bundle */
	GOAL_AUTHORS  /* only arXiv's metadata is wanted */
};

/* A source, as one plan has fared with it. */
struct attempt {
	struct source *source;
	bool failed;     /* some request to it has */
	bool answered;   /* it has given a bundle for the alias */
	unsigned missed; /* a bit for each route */
	/*
	 * Downgrade protection: once a source has failed to deliver a bundle
	 * for a candidate, do not accept its weaker lone record instead.  One
	 * bit each.
	 */
	unsigned no_downgrade;
};

/* Either a request, or a number that is already known here. */
struct step {
	enum {
		STEP_ASK,
		STEP_CACHED_NUMBER,
		STEP_COMPUTED_NUMBER,
		STEP_UNLICENSED_NUMBER /* computed with an empty licence */
	} kind;
	const struct route *route;
	struct attempt *attempt;
	size_t candidate; /* for a route by number */
	unsigned tried;   /* how often it has been sent before */
	bool essential;   /* it is taken even when the plan is finishing */
};

struct plan_number {
	char number[NUMBER_SIZE];
	/* The request that gave it.  With no route, it was known here. */
	struct step from;
	bool dropped;
};

struct steps {
	struct step *items;
	size_t count, next;
};

struct plan {
	/* The caller sets these, and zeroes the rest. */
	enum goal goal;
	const struct alias *alias;
	const struct lookup *lookup;
	bool afresh; /* do not rely on a number that is known here */
	/*
	 * The catalogs are waiting their turn: leave out the routes that keep
	 * missing, and wait for no source unless afresh.
	 */
	bool provisional;
	struct buf learned; /* what cache_hosts gave; the plan frees it */

	/* And these, as it goes. */
	bool registry_down;
	unsigned found_version; /* of the best answer so far; 0 if none */

	struct attempt *attempts;
	size_t attempt_count;
	struct attempt arxiv;
	struct source hinted[LIMIT_HINTS + LIMIT_LEARNED_HOSTS];
	struct steps finding, fetching, postponed;
	bool cut_short;   /* being provisional, it has left a step unanswered */
	bool last_round;  /* the postponed steps have been reached */
	bool finishing;   /* see plan_finish */
	struct step step; /* the present one */
	struct plan_number numbers[PLAN_MAX_NUMBERS];
	size_t number_count, number_next;
};

void plan_start(struct plan *plan, struct sources *sources);
void plan_free(struct plan *plan);

/* The next request, or NULL when nothing is left to try. */
const struct step *plan_next(struct plan *plan);

/*
 * Adds a candidate, unless it is there.  from is NULL for a number known here.
 * Returns its position, or PLAN_MAX_NUMBERS if there is no room.
 */
size_t plan_add_number(
    struct plan *plan, const char *number, const struct step *from);

/* A step has yielded the arXiv id: adds the steps that compute a number. */
void plan_add_id(struct plan *plan);

/* Takes no more steps for the candidate at that position. */
void plan_drop_number(struct plan *plan, size_t position);

/* The candidate that is being fetched, and whether it is the cached number. */
const struct plan_number *plan_candidate(const struct plan *plan);
bool plan_number_is_cached(const struct plan *plan);

/* The request that led from the alias to this one; it may have no route. */
static inline const struct step *
plan_finder(const struct plan *plan)
{
	return plan->step.route->key == BY_NUMBER ? &plan_candidate(plan)->from
						  : &plan->step;
}

static inline bool
plan_found_on_page(const struct plan *plan)
{
	return plan_finder(plan)->route == &routes[ROUTE_PAPER_PAGE];
}

/* Whether a later version would be a better answer. */
static inline bool
plan_wants_latest(const struct plan *plan)
{
	return plan->goal != GOAL_UPGRADE && plan->goal != GOAL_AUTHORS &&
	    alias_leaves_version_open(plan->alias);
}

static inline bool
plan_short_wait(const struct plan *plan)
{
	return plan->provisional && !plan->afresh;
}

/* Whether a mirror led to this request, and there is another after it. */
bool plan_mirror_follows(const struct plan *plan);

/* Whether the present request should give up at its first failure. */
bool plan_no_retry(const struct plan *plan);

/*
 * The present request has failed.  If other sources are waiting their turn,
 * puts it off until after them and returns true.
 */
bool plan_postpone(struct plan *plan, unsigned retries);

/*
 * There is an answer, which only a later version could better: seek just the
 * bundles of the other candidates and, if afresh, of arXiv's number.
 */
void plan_finish(struct plan *plan);

/* Scores for later plans: this step's route has led somewhere. */
void plan_score_hit(const struct plan *plan, const struct step *step);

/* Another way was found or is waiting, so the misses count against routes. */
void plan_score_misses(const struct plan *plan);

#endif
