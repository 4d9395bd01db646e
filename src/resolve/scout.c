#include <stdlib.h>

#include "base/pool.h"
#include "resolve/scout.h"

#define TRIP_ERRANDS 256

/* Getting further ahead of the scout would only spoil the processor's cache. */
#define TRIPS_AHEAD 3

struct trip {
	struct job job;
	struct library library; /* a copy that warns nobody */
	size_t count;
	struct errand errands[TRIP_ERRANDS];
};

struct scout {
	struct library *library;
	void (*done)(void *owner);
	struct pool *pool;
	struct trip *next; /* being filled */
};

struct scout *
scout_new(struct library *library, void (*done)(void *owner))
{
	struct scout *scout = xmalloc(sizeof(*scout));

	*scout = (struct scout){ library, done, pool_new(1, POOL_AS_SUBMITTED),
		NULL };
	return scout;
}

void
scout_free(struct scout *scout)
{
	struct job *job;

	while ((job = pool_collect(scout->pool, true)) != NULL)
		free(job);
	pool_free(scout->pool);
	free(scout->next);
	free(scout);
}

static void
errands_run(const struct trip *trip, struct library *library)
{
	for (const struct errand *e = trip->errands;
	     e < trip->errands + trip->count; e++)
		e->error->status =
		    lookup_run(e->lookup, library, e->alias, e->error);
}

static void
trip_run(struct job *job)
{
	struct trip *trip = (struct trip *)job;

	errands_run(trip, &trip->library);
}

static void
warn_nobody(const char *text)
{
	(void)text;
}

void
scout_add(struct scout *scout, struct errand errand)
{
	struct trip *trip = scout->next;

	if (trip == NULL) {
		trip = scout->next = xmalloc(sizeof(*trip));
		trip->job.run = trip_run;
		trip->library = *scout->library;
		trip->library.warn = warn_nobody;
		trip->count = 0;
	}
	trip->errands[trip->count++] = errand;
	if (trip->count == TRIP_ERRANDS) {
		pool_submit(scout->pool, &trip->job);
		scout->next = NULL;
	}
}

static void
trip_report(struct scout *scout, struct trip *trip)
{
	for (size_t i = 0; i < trip->count; i++)
		scout->done(trip->errands[i].owner);
	free(trip);
}

void
scout_poll(struct scout *scout, bool patient)
{
	struct trip *trip = (struct trip *)pool_collect(
	    scout->pool, patient || pool_pending(scout->pool) >= TRIPS_AHEAD);

	if (trip != NULL) {
		/* A warning is this thread's to give. */
		if (trip->library.warned && !scout->library->warned)
			errands_run(trip, scout->library);
		trip_report(scout, trip);
	} else if (patient && (trip = scout->next) != NULL) {
		scout->next = NULL;
		errands_run(trip, scout->library);
		trip_report(scout, trip);
	}
}

bool
scout_is_idle(const struct scout *scout)
{
	return scout->next == NULL && pool_pending(scout->pool) == 0;
}
