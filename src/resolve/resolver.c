/*
 * The engine.  Each reference becomes a request.  One that the cache can answer
 * needs no more than a look-up.  Any other becomes a task, which is
 * ordinary sequential code that waits where it has to (base/task.h):
 *
 *	request.c	the cache, else the sources; one fetch for each paper
 *	identify.c	from a DOI or a title to an arXiv id
 *	fetch.c		from an alias to a number, and on to a verified record
 *	download.c	each of its requests; verifying, binding and committing
 *	freshness.c	whether an answer is recent enough
 *
 * This file keeps the requests in input order, starts their tasks, and runs the
 * loop that wakes them.  Tasks come from two lanes, so that those which wait
 *for a slow catalog cannot use up those that only fetch.
 *
 * Documents are verified and committed on the import queue's threads.  A
 *request that has been taken is kept as a spare, with its buffers, so that a
 *long list allocates nothing for each reference.
 */

#include <stdlib.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "resolve/identify.h"
#include "resolve/private.h"

#define LONGEST_WAIT (100 * MILLISECOND)

/* Getting further ahead would only spoil the processor's cache. */
#define LOOK_UP_BATCH 64
#define BATCHES_AHEAD 6

/* Enough documents to keep the verifiers busy while the tasks take turns. */
#define MAX_VERIFYING 128

/*
 * A task keeps its thread until its record is committed, so there are this many
 * more tasks than slots.  A commit starts when half of all tasks wait for it,
 * and the rest go on fetching while it is written.  Smaller commits write the
 * same pages over and over, and more tasks take more memory.
 */
#define COMMITTING_TASKS 320
#define IDENTIFYING_TASKS 128

struct resolver *
resolver_new(const struct resolver_options *options, struct store *store,
    const struct keyring *keys)
{
	struct resolver *r = xcalloc(1, sizeof(*r));
	unsigned jobs = options->net.jobs;

	r->options = *options;
	if (options->advice == NULL)
		r->options.advice = options->sources.offline
		    ? "; run again without --offline"
		    : ", and no source is enabled; set --registry or --mirror";
	r->store = store;
	r->sources = sources_new(&options->sources);
	r->net = net_new(&options->net);
	r->queue = import_queue_new(store->cache, keys);
	r->reader = pool_new(1, POOL_AS_SUBMITTED);
	r->window = xreallocarray(NULL, LIMIT_WINDOW, sizeof(*r->window));
	r->round = timestamp_now();
	r->serial_before = UINT64_MAX;
	/* A few more than can be in flight, so that no connection idles. */
	r->slots = jobs + jobs / 4;
	r->fetching.limit = tasks_room(r->slots + COMMITTING_TASKS);
	r->identifying.limit = tasks_room(IDENTIFYING_TASKS);
	return r;
}

struct identifier *
request_identifier(struct request *request)
{
	struct resolver *r = request->resolver;

	if (r->identifier == NULL)
		r->identifier = identifier_new(&r->options.catalogs, r->store,
		    r->net, &r->sources->arxiv_pace,
		    r->options.refresh ? 0 : r->options.max_age);
	return r->identifier;
}

void
resolver_recheck(struct resolver *r, bool new_round)
{
	store_recheck(r->store);
	if (!new_round)
		return;
	r->round = timestamp_now();
	r->news.coverage_is_read = false;
	r->news.rechecks = 0;
	if (r->count == 0)
		r->full.status = STATUS_OK;
}

/* Tasks. */

static void
lane_append(struct lane *lane, struct request *request)
{
	request->next = NULL;
	*(lane->first != NULL ? &lane->last->next : &lane->first) = request;
	lane->last = request;
}

static bool
more_is_wanted(const struct request *request)
{
	const struct resolver_options *options = &request->resolver->options;

	return options->wants_more != NULL &&
	    options->wants_more(&request->result, options);
}

/* options.more may wait for catalogs, so it runs in their lane. */
static void
answer_conclude(struct request *request)
{
	request->list_start = 0;
	request->answered = true;
	if (more_is_wanted(request))
		lane_append(&request->resolver->identifying, request);
	else
		request->done = true;
}

static void
fetching_task(void *arg)
{
	struct request *request = arg;

	request->resolver->starting--;
	request_resolve(request);
	request->resolver->fetching.running--;
	answer_conclude(request);
}

static void
identifying_task(void *arg)
{
	struct request *request = arg;
	struct resolver *r = request->resolver;

	if (!request->answered)
		request_resolve(request);
	if (more_is_wanted(request))
		r->options.more(request, &r->options);
	r->identifying.running--;
	request->done = true;
}

static bool
lane_start(struct lane *lane, void (*run)(void *request))
{
	struct request *request = lane->first;

	if (request == NULL || lane->running == lane->limit)
		return false;
	lane->first = request->next;
	lane->running++;
	task_start(run, request);
	return true;
}

bool
slot_is_free(const struct resolver *r)
{
	/* One job means one paper after another. */
	unsigned verifying = r->slots > 1 ? r->verifying : 0;

	return verifying < MAX_VERIFYING &&
	    r->slots_taken + r->starting < r->slots + verifying;
}

static void
tasks_start(struct resolver *r)
{
	/* Tasks that already wait for a slot go first. */
	if (r->slot_awaited.first != NULL && slot_is_free(r))
		task_wake_one(&r->slot_awaited);
	while (r->slot_awaited.first == NULL && slot_is_free(r) &&
	    lane_start(&r->fetching, fetching_task))
		r->starting++;
	while (lane_start(&r->identifying, identifying_task))
		continue;
}

/*
 * Look-ups in the cache.  Those of a long list are made on another thread while
 * this one reads and prints, which is a third quicker.  A short list, or a
 * program that sends one alias at a time, never starts that thread.
 */

struct look_ups {
	struct job job;
	size_t count;
	struct request *requests[LOOK_UP_BATCH];
};

static void
look_ups_run(struct job *job)
{
	struct look_ups *batch = (struct look_ups *)job;

	for (size_t i = 0; i < batch->count; i++)
		request_look_up(batch->requests[i]);
}

static void
look_up_add(struct resolver *r, struct request *request)
{
	if (r->filling == NULL) {
		r->filling = xcalloc(1, sizeof(*r->filling));
		r->filling->job.run = look_ups_run;
	}
	r->filling->requests[r->filling->count++] = request;
	if (r->filling->count == LOOK_UP_BATCH) {
		pool_submit(r->reader, &r->filling->job);
		r->filling = NULL;
	}
}

/* Each request is now either answered, or queued for a task. */
static void
look_ups_conclude(struct resolver *r, struct look_ups *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		struct request *request = batch->requests[i];

		if (request_try_cache(request))
			answer_conclude(request);
		else if (request_needs_identifying(request))
			lane_append(&r->identifying, request);
		else
			lane_append(&r->fetching, request);
	}
	free(batch);
}

static bool
has_tasks(const struct resolver *r)
{
	return tasks_remain() || r->fetching.first != NULL ||
	    r->identifying.first != NULL;
}

/*
 * Collects finished look-ups; if patient, at least one batch.  A task may
 * replace the index's file, so none is left under way while there are tasks.
 */
static void
look_ups_collect(struct resolver *r, bool patient)
{
	bool wait = patient || pool_pending(r->reader) >= BATCHES_AHEAD;
	struct job *job;

	for (; (job = pool_collect(r->reader, wait || has_tasks(r))) != NULL;
	     wait = false)
		look_ups_conclude(r, (struct look_ups *)job);
	if (patient && pool_pending(r->reader) == 0 && r->filling != NULL) {
		look_ups_run(&r->filling->job);
		look_ups_conclude(r, r->filling);
		r->filling = NULL;
	}
}

/* The window of requests. */

void
resolver_submit(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct request *request = r->spares;

	if (request != NULL)
		r->spares = request->next;
	else
		request = xcalloc(1, sizeof(*request));
	r->window[(r->first + r->count++) % LIMIT_WINDOW] = request;
	if (request->result.identity.sought)
		identify_forget(request);
	request->resolver = r;
	request->round = r->round;
	request->answered = request->done = false;
	request->result.file = file;
	reference_copy(&request->result.reference, reference, &request->text);
	look_up_add(r, request);
}

size_t
resolver_pending(const struct resolver *r)
{
	return r->count;
}

static bool
result_is_ready(const struct resolver *r)
{
	return r->count > 0 && r->window[r->first]->done;
}

static struct request *
window_shift(struct resolver *r)
{
	struct request *request = r->window[r->first];

	r->first = (r->first + 1) % LIMIT_WINDOW;
	r->count--;
	request->next = r->spares;
	r->spares = request;
	return request;
}

const struct result *
resolver_next(struct resolver *r)
{
	return result_is_ready(r) ? &window_shift(r)->result : NULL;
}

/* The loop. */

/*
 * Wakes the tasks whose documents are verified or committed, and starts a
 * commit if enough wait for one, or if no other record is about to join them.
 */
static void
queue_serve(struct resolver *r, bool input_has_paused)
{
	import_queue_poll(r->queue, false);
	if (r->committing >= r->fetching.limit / 2 ||
	    (input_has_paused && tasks_idle_time(1) > 0 &&
		r->slots_taken <= r->at_arxiv))
		import_queue_flush(r->queue);
}

void
resolver_wait(struct resolver *r, int fd, bool patient)
{
	int64_t until = monotonic_now() + (patient ? LONGEST_WAIT : 0), left;
	int fds[IMPORT_QUEUE_FDS + 1] = { [IMPORT_QUEUE_FDS] = fd };

	do {
		int64_t timeout;

		look_ups_collect(r, patient);
		tasks_run();
		/*
		 * Start tasks only when the window is full or the input has
		 * paused, so that the first of them can tell whether there are
		 * enough papers for a list of changes.
		 */
		if (patient)
			tasks_start(r);
		queue_serve(r, patient);
		left = until - monotonic_now();
		timeout = import_queue_watch(r->queue, fds);
		if (timeout > left)
			timeout = left;
		net_wait(r->net, fds, COUNT(fds),
		    result_is_ready(r) || pool_pending(r->reader) > 0
			? 0
			: tasks_idle_time(timeout),
		    import_queue_weight(r->queue));
	} while (left > 0 && !result_is_ready(r) &&
	    (fd < 0 || !file_is_ready(fd, 0)));
}

size_t
resolver_at_arxiv(const struct resolver *r)
{
	return r->news.reading_since != 0 ? 0 : r->at_arxiv;
}

static void
request_free(struct request *request)
{
	identify_forget(request);
	lookup_free(&request->result.lookup);
	buf_free(&request->result.origin);
	buf_free(&request->text);
	free(request->sought);
	free(request);
}

void
resolver_free(struct resolver *r)
{
	while (pool_pending(r->reader) > 0)
		free(pool_collect(r->reader, true));
	pool_free(r->reader);
	free(r->filling);
	/* Tasks unwind without another request, but commit what they have. */
	tasks_cancel();
	for (tasks_run(); tasks_remain(); tasks_run())
		import_queue_drain(r->queue);
	tasks_end();
	net_free(r->net);
	import_queue_free(r->queue);
	while (r->count > 0)
		window_shift(r);
	for (struct request *spare = r->spares, *next; spare != NULL;
	     spare = next) {
		next = spare->next;
		request_free(spare);
	}
	identifier_free(r->identifier);
	sources_free(r->sources);
	news_free(&r->news);
	strmap_free(&r->claims);
	free(r->window);
	free(r);
}
