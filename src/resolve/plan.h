/* The order in which one alias is sought.  It decides, and does no I/O. */

#ifndef PITH_RESOLVE_PLAN_H
#define PITH_RESOLVE_PLAN_H

#include "resolve/lookup.h"
#include "resolve/sources.h"

#define PLAN_MAX_NUMBERS 16

/* Why sources are being asked. */
enum goal {
	GOAL_FIND,    /* the cache lacks it */
	GOAL_REFRESH, /* the cached answer is due to be confirmed */
	GOAL_UPGRADE, /* only the record is held: look for its bundle */
	GOAL_AUTHORS  /* only arXiv's account of the paper is wanted */
};

/* A source as one search sees it. */
struct contact {
	struct source *source;
	struct hint urls; /* where a hint departs from the usual paths */
	bool ailing;      /* a request to it has failed */
	unsigned missed;  /* a bit for each route */
	/*
	 * A bit for each candidate whose bundle it may have, so that no lone
	 * record of its own may stand in.
	 */
	unsigned barred;
};

struct step {
	enum {
		STEP_ASK,
		STEP_CACHED_NUMBER,
		STEP_COMPUTED_NUMBER
	} kind;
	enum route route;
	struct contact *contact;
	size_t candidate; /* for a route by number */
	unsigned tried;   /* how often it has been sent before */
};

struct candidate {
	char number[NUMBER_SIZE];
	/* The request that suggested it; with no contact, it is our own. */
	struct step from;
	bool dropped;
};

struct steps {
	struct step *items;
	size_t count, next;
};

struct plan {
	enum goal goal;
	const struct alias *alias;
	const struct lookup *lookup;
	struct contact *contacts;
	size_t contact_count;
	struct contact arxiv;
	struct source hinted[LIMIT_HINTS + LIMIT_LEARNED_HOSTS];
	struct buf learned; /* what the learned hosts' URLs borrow from */
	bool afresh, registry_down;

	struct steps finding;   /* that lead from the alias to a number */
	struct steps fetching;  /* that lead from a number to a document */
	struct steps postponed; /* those of ailing contacts, which come last */
	bool last_round;        /* they have been reached */
	/* There is an answer, which only a bundle could better. */
	bool winding_up;
	struct step step; /* the present one */
	struct candidate numbers[PLAN_MAX_NUMBERS];
	size_t number_count, number_next;
};

/*
 * Keeps alias and lookup.  learned is what cache_hosts gave; plan takes it.
 * afresh says not to rely on what is known of a bare id's number.
 */
void plan_init(struct plan *plan, struct sources *sources, enum goal goal,
    const struct alias *alias, const struct lookup *lookup, struct buf learned,
    bool afresh);
void plan_free(struct plan *plan);

/* The next request, or NULL when nothing is left to try. */
const struct step *plan_next(struct plan *plan);

/*
 * Adds a candidate, unless it is there; candidates come before further finding.
 * Returns its position, or PLAN_MAX_NUMBERS if there is no room.
 */
size_t plan_suggest(
    struct plan *plan, const char *number, const struct step *from);

/* The candidate that is being fetched. */
const struct candidate *plan_candidate(const struct plan *plan);

/* Whether that is the number of the cached answer. */
bool plan_number_is_cached(const struct plan *plan);

/* Gives up the candidate that is being fetched. */
void plan_drop_number(struct plan *plan);

/* Whether the present request should give up at the first trouble. */
bool plan_no_retry(const struct plan *plan);

/*
 * The present request has failed.  If other sources are waiting their turn,
 * puts it off until after them and returns true.
 */
bool plan_postpone(struct plan *plan, unsigned retries);

/*
 * There is an answer: seek only the bundles of the candidates that are left,
 * and if afresh, arXiv's.
 */
void plan_wind_up(struct plan *plan);

/*
 * The search has succeeded: holds the misses on the way against their routes.
 */
void plan_learn(const struct plan *plan);

#endif
