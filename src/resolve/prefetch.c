#include <stdlib.h>

#include "base/pool.h"
#include "resolve/prefetch.h"

#define TRIP_ERRANDS 256

/* Getting further ahead of the scout would only spoil the processor's cache. */
#define TRIPS_AHEAD 3

struct trip {
	struct job job;
	struct store store; /* a copy that warns nobody */
	size_t count;
	struct prefetch_request requests[TRIP_ERRANDS];
};

struct prefetch {
	struct store *store;
	void (*done)(void *owner);
	struct pool *pool;
	struct trip *next; /* being filled */
};

struct prefetch *
prefetch_new(struct store *store, void (*done)(void *owner))
{
	struct prefetch *prefetch = xmalloc(sizeof(*prefetch));

	*prefetch = (struct prefetch){ store, done,
		pool_new(1, POOL_AS_SUBMITTED), NULL };
	return prefetch;
}

void
prefetch_free(struct prefetch *prefetch)
{
	struct job *job;

	while ((job = pool_collect(prefetch->pool, true)) != NULL)
		free(job);
	pool_free(prefetch->pool);
	free(prefetch->next);
	free(prefetch);
}

static void
requests_run(const struct trip *trip, struct store *store)
{
	for (const struct prefetch_request *e = trip->requests;
	     e < trip->requests + trip->count; e++)
		e->error->status =
		    lookup_run(e->lookup, store, e->alias, e->error);
}

static void
trip_run(struct job *job)
{
	struct trip *trip = (struct trip *)job;

	requests_run(trip, &trip->store);
}

static void
warn_nobody(const char *text)
{
	(void)text;
}

void
prefetch_add(struct prefetch *prefetch, struct prefetch_request request)
{
	struct trip *trip = prefetch->next;

	if (trip == NULL) {
		trip = prefetch->next = xmalloc(sizeof(*trip));
		trip->job.run = trip_run;
		trip->store = *prefetch->store;
		trip->store.warn = warn_nobody;
		trip->count = 0;
	}
	trip->requests[trip->count++] = request;
	if (trip->count == TRIP_ERRANDS) {
		pool_submit(prefetch->pool, &trip->job);
		prefetch->next = NULL;
	}
}

static void
trip_report(struct prefetch *prefetch, struct trip *trip)
{
	for (size_t i = 0; i < trip->count; i++)
		prefetch->done(trip->requests[i].owner);
	free(trip);
}

void
prefetch_poll(struct prefetch *prefetch, bool patient)
{
	struct trip *trip = (struct trip *)pool_collect(prefetch->pool,
	    patient || pool_pending(prefetch->pool) >= TRIPS_AHEAD);

	if (trip != NULL) {
		/* A warning is this thread's to give. */
		if (trip->store.warned && !prefetch->store->warned)
			requests_run(trip, prefetch->store);
		trip_report(prefetch, trip);
	} else if (patient && (trip = prefetch->next) != NULL) {
		prefetch->next = NULL;
		requests_run(trip, prefetch->store);
		trip_report(prefetch, trip);
	}
}

bool
prefetch_is_idle(const struct prefetch *prefetch)
{
	return prefetch->next == NULL && pool_pending(prefetch->pool) == 0;
}
