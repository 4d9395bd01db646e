/*
 * The engine.  Each reference becomes an item, and goes through these stages:
 *
 *	reference -> arXiv id -> candidate number -> bytes -> record -> cache
 *	    identify.c       plan.c, routes.c    net/   verifier   queue
 *
 * States.  An item is in one of these at a time:
 *
 *	prefetching  its first look-up is on the way; a cache hit ends here
 *	identifying  a DOI or title waits for a catalog, and takes no job
 *	queued       it waits for room to fetch, and is then looked up again
 *	fetching     it has a struct fetch, and a claim on the paper's name
 *	following    another item has that claim, and will bring the answer
 *	done         its result waits for those before it to be taken
 *
 * An item may pass through them more than once.  Its purpose says what the
 * present pass is for, and item.c picks the next.  This file keeps the window
 * and the queue, and shares the fetches out.
 *
 * Threads.  Everything in this folder runs on the caller's thread, callbacks
 * included, but for the prefetch's look-ups.  The import queue verifies on a
 * thread for each core, and commits on one more.  They share no data with us:
 * an item's lookup, or a fetch's job, is handed over whole and handed back.
 *
 * Owners.  The resolver owns the net, the import queue, the sources, the
 * identifier and the items, and borrows the store.  An item owns its result,
 * its fetch and its identify job.  A taken item is kept as a spare, with its
 * buffers, so that a long list allocates nothing for each reference.
 */

#include <stdlib.h>

#include "base/file.h"
#include "base/strmap.h"
#include "base/timestamp.h"
#include "resolve/explain.h"
#include "resolve/item.h"

#define LONGEST_WAIT (100 * MILLISECOND)
#define MAX_VERIFYING 128

/* Fetching: one fetch for each paper, however many items name it. */

/* Returns the item that has the claim on name, which may be another. */
static struct item *
claim_make(struct item *item, struct str name)
{
	struct strmap *claims = &item->resolver->claims;
	struct str holder = strmap_get(claims, name);

	if (holder.ptr != NULL) {
		memcpy((void *)&item, holder.ptr, holder.len);
	} else {
		strmap_put(
		    claims, name, str_make((void *)&item, sizeof(void *)));
		encode_str(&item->claims, name);
	}
	return item;
}

static void
claims_release(struct item *item)
{
	struct decoder in = { buf_str(&item->claims), false };

	while (in.rest.len > 0)
		strmap_remove(&item->resolver->claims, decode_str(&in));
	item->claims.len = 0;
}

/*
 * Until the commit, the cache cannot tell that an id and a number are one
 * paper.
 */
static void
on_record_found(struct fetch *fetch, const struct record *record)
{
	char number[NUMBER_SIZE];

	number_from_digest(&record->digest, number);
	claim_make(fetch->owner, record->source_id);
	claim_make(fetch->owner, str_make(number, NUMBER_SHORTEST));
}

/* Reads the answer out of the cache, in the light of how a fetch went. */
static void
item_settle(struct item *item, const struct fetch *fetch)
{
	struct result *result = &item->result;
	bool answered = fetch->best.rank > 0, failed;
	struct error err;
	enum status status;

	if (fetch->lookup != &result->lookup && fetch->lookup->indexed)
		lookup_set_paper(&result->lookup, &fetch->lookup->paper);
	item->doi_owed |= fetch->plan.cut_short && item_seeks_doi(item);
	if (item->goal == GOAL_AUTHORS)
		return;
	if (!answered || fetch->failure.status == STATUS_STORAGE) {
		if (explain_fetch(fetch, &result->error) == STATUS_STORAGE ||
		    item->goal == GOAL_FIND)
			return;
	} else if (fetch->stale) {
		result->error = fetch->latest.why;
	}
	failed = !answered && result->error.status > STATUS_NOT_FOUND;
	if ((status = item_look_up(item, &err)) == STATUS_NOT_CACHED)
		error_set(&err, status, "the record has just been removed");
	if (status != STATUS_OK) {
		result->error = err;
		return;
	}
	result->error.status = STATUS_OK;
	result->stale = fetch->stale ||
	    (item->goal == GOAL_REFRESH && !answered) ||
	    (item->goal == GOAL_LATEST && failed);
	result->bundle_failed = item->goal == GOAL_UPGRADE && failed;
}

static bool
items_ask_the_same(const struct item *one, const struct item *other)
{
	const struct alias *a = one->alias, *b = other->alias;

	return one->goal == other->goal && a->kind == b->kind &&
	    a->version == b->version && a->year == b->year &&
	    str_eq(alias_value(a), alias_value(b));
}

static void
on_fetch_done(struct fetch *fetch)
{
	struct item *item = fetch->owner;
	struct resolver *r = item->resolver;
	struct result *result = &item->result;

	claims_release(item);
	if (fetch->failure.status == STATUS_STORAGE)
		r->full = fetch->failure;
	/*
	 * Followers first: settling the leader changes what its fetch refers
	 * to.
	 */
	for (struct item *follower = item->followers, *next; follower != NULL;
	     follower = next) {
		next = follower->next;
		if (items_ask_the_same(follower, item)) {
			item_settle(follower, fetch);
			item_conclude(follower);
		} else {
			item_enqueue(follower, follower->purpose);
		}
	}
	item_settle(item, fetch);
	/* A stale answer is not known to be unchanged. */
	if (result->error.status == STATUS_OK && fetch->best.rank > 0 &&
	    !(result->stale && fetch->best.change == CHANGE_UNCHANGED)) {
		buf_set(&result->origin, buf_str(&fetch->best.origin));
		result->change = fetch->best.change;
		if (r->identifier != NULL)
			identifier_add(
			    r->identifier, &result->lookup.cached->record);
	}
	item_drop_fetch(item);
	item_conclude(item);
}

/* Goes by the arXiv id where that is known, so that a paper's aliases meet. */
static struct str
paper_name(const struct item *item)
{
	const struct lookup *lookup = &item->result.lookup;
	struct str name = alias_value(item->alias);

	if (lookup->cached != NULL)
		name = lookup->cached->record.source_id;
	else if (lookup->indexed)
		name = lookup->paper.id;
	else if (item->alias->kind == ALIAS_NUMBER)
		name.len = NUMBER_SHORTEST;
	return name;
}

static void
item_fetch(struct item *item)
{
	struct resolver *r = item->resolver;
	struct item *leader = claim_make(item, paper_name(item));
	struct fetch *fetch;

	if (leader != item) {
		item->next = leader->followers;
		leader->followers = item;
		return;
	}
	item->followers = NULL;
	item->fetch = fetch = xcalloc(1, sizeof(*fetch));
	fetch->fetcher = &r->fetcher;
	fetch->alias = item->alias;
	fetch->lookup = &item->result.lookup;
	fetch->found = on_record_found;
	fetch->done = on_fetch_done;
	fetch->owner = item;
	fetch->plan.provisional =
	    item->purpose == FOR_DOI_FIRST && item->goal == GOAL_FIND;
	fetch_start(fetch, item->goal,
	    item->goal == GOAL_REFRESH ||
		(item->goal == GOAL_FIND &&
		    (r->options.refresh || r->options.max_age == 0)));
}

/* A few more than can be in flight, so that a free slot is filled at once. */
static bool
has_room(const struct resolver *r)
{
	unsigned jobs = r->options.net.jobs;

	/* One job means one paper after another. */
	return r->fetcher.asking < jobs + jobs / 4 &&
	    import_queue_verifying(r->fetcher.queue) <
	    (jobs > 1 ? MAX_VERIFYING : 1);
}

/* The cache is asked again: an earlier fetch may have brought the answer. */
static void
queue_serve(struct resolver *r)
{
	struct item *item;

	while ((item = r->queue) != NULL && has_room(r)) {
		struct result *result = &item->result;

		if ((r->queue = item->next) == NULL)
			r->queue_end = &r->queue;
		result->error.status = item_look_up(item, &result->error);
		if (!item_needs_fetch(item)) {
			item_conclude(item);
		} else if (r->full.status == STATUS_OK ||
		    item->goal == GOAL_AUTHORS) {
			item_fetch(item);
		} else {
			result->error = r->full;
			result->skipped = true;
			item_finish(item);
		}
	}
}

struct resolver *
resolver_new(const struct resolver_options *options, struct store *store,
    const struct keyring *keys)
{
	struct resolver *r = xcalloc(1, sizeof(*r));

	r->options = *options;
	r->options.catalogs.retractions = options->review;
	r->fetcher = (struct fetcher){ .store = store,
		.retries = options->net.retries,
		.sources = sources_new(&options->sources),
		.net = net_new(&options->net),
		.queue = import_queue_new(store->cache, keys) };
	if (options->advice == NULL)
		r->options.advice = options->sources.offline
		    ? "; run again without --offline"
		    : ", and no source is enabled; set --registry or --mirror";
	r->prefetch = prefetch_new(store, item_prefetched);
	r->window = xreallocarray(NULL, LIMIT_WINDOW, sizeof(*r->window));
	r->round = timestamp_now();
	r->needs = (struct needs){ &r->options, r->fetcher.sources, r->round };
	r->queue_end = &r->queue;
	return r;
}

void
resolver_start_round(struct resolver *r)
{
	r->round = timestamp_now();
	if (r->count == 0)
		r->full.status = STATUS_OK;
}

void
resolver_submit(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct item *item = item_make(r, reference, file);

	r->window[(r->first + r->count++) % LIMIT_WINDOW] = item;
	item_start(item);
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

static struct item *
window_shift(struct resolver *r)
{
	struct item *item = r->window[r->first];

	r->first = (r->first + 1) % LIMIT_WINDOW;
	r->count--;
	item->next = r->spares;
	r->spares = item;
	return item;
}

const struct result *
resolver_take(struct resolver *r)
{
	return result_is_ready(r) ? &window_shift(r)->result : NULL;
}

void
resolver_wait(struct resolver *r, int fd, bool patient)
{
	struct fetcher *fetcher = &r->fetcher;
	int64_t until = monotonic_now() + (patient ? LONGEST_WAIT : 0), left;
	int fds[IMPORT_QUEUE_FDS + 1] = { [IMPORT_QUEUE_FDS] = fd };

	do {
		int64_t timeout = 0;

		prefetch_poll(r->prefetch, patient);
		queue_serve(r);
		left = until - monotonic_now();
		if (!import_queue_poll(fetcher->queue,
			patient && fetcher->asking == fetcher->asking_arxiv) &&
		    !result_is_ready(r) && prefetch_is_idle(r->prefetch))
			timeout = import_queue_watch(fetcher->queue, fds);
		net_wait(fetcher->net, fds, COUNT(fds),
		    timeout < left ? timeout : left,
		    import_queue_weight(fetcher->queue));
	} while (left > 0 && !result_is_ready(r) &&
	    (fd < 0 || !file_is_ready(fd, 0)));
}

size_t
resolver_at_arxiv(const struct resolver *r)
{
	return r->fetcher.asking_arxiv;
}

void
resolver_free(struct resolver *r)
{
	/* Fetches may queue more requests meanwhile, but none is sent. */
	import_queue_drain(r->fetcher.queue);
	prefetch_free(r->prefetch);
	net_free(r->fetcher.net);
	import_queue_free(r->fetcher.queue);
	while (r->count > 0)
		window_shift(r);
	for (struct item *item = r->spares, *next; item != NULL; item = next) {
		next = item->next;
		item_free(item);
	}
	if (r->identifier != NULL)
		identifier_free(r->identifier);
	sources_free(r->fetcher.sources);
	strmap_free(&r->claims);
	free(r->window);
	free(r);
}
