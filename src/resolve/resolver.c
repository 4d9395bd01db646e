#include <stdlib.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "cite/cite.h"
#include "resolve/explain.h"
#include "resolve/prefetch.h"
#include "resolve/resolver.h"

#define LONGEST_WAIT (100 * MILLISECOND)
#define CLAIM_BUCKETS 4096
#define MAX_VERIFYING 128

/* An item's search is bringing the paper of this name, so others need not. */
struct claim {
	uint64_t name;
	struct item *item; /* NULL if the claim is not in force */
	struct claim *next;
};

enum {
	CLAIM_ASKED,
	CLAIM_ID,
	CLAIM_NUMBER,
	CLAIM_COUNT
};

struct item {
	struct resolver *resolver;
	bool done;
	struct item *next; /* in the queue, among followers, or among spares */
	struct buf text;   /* what the result's strings borrow from */
	unsigned version;  /* as asked, while another is being tried */

	bool settled; /* it has its answer, and only the authors are wanted */

	struct fetch *fetch;
	struct claim claims[CLAIM_COUNT];
	struct item *followers;

	struct result result;
};

struct resolver {
	struct resolver_options options;
	struct fetcher fetcher;
	struct prefetch *prefetch;
	int64_t started;
	struct item **window; /* a ring of LIMIT_WINDOW, in input order */
	size_t first, count;
	struct item *queue, **queue_end;
	struct claim **claims; /* made for the first search */
	struct item *spares;
};

static void
item_enqueue(struct item *item)
{
	struct resolver *r = item->resolver;

	item->done = false;
	item->next = NULL;
	*r->queue_end = item;
	r->queue_end = &item->next;
}

static enum status
item_look_up(struct item *item, struct error *err)
{
	struct result *result = &item->result;

	return lookup_run(&result->lookup, item->resolver->fetcher.store,
	    &result->reference.alias, err);
}

/*
 * An answer confirmed since this run began is fresh, however often it is named.
 */
static bool
refresh_is_due(const struct resolver *r, const struct cache_entry *cached)
{
	int64_t checked_at = cached->freshness.checked_at;

	if (r->options.refresh &&
	    (checked_at < r->started || checked_at > timestamp_now()))
		return true;
	return r->options.max_age >= 0 &&
	    timestamp_now() - checked_at > r->options.max_age &&
	    (r->options.max_age > 0 || checked_at < r->started);
}

static bool
authors_are_wanted(const struct item *item)
{
	const struct resolver *r = item->resolver;
	const struct lookup *lookup = &item->result.lookup;
	const struct record *record = &lookup->cached->record;

	if (!r->options.authors || r->fetcher.sources->arxiv == NULL ||
	    record_arxiv_id(record).ptr == NULL)
		return false;
	if (lookup->indexed &&
	    (lookup->paper.authors.len > 0 || lookup->paper.asked > 0))
		return false;
	return record->authors.ptr == NULL ||
	    cite_order_matters(record->authors);
}

/*
 * The item has its answer, or its failure; sees whether more is wanted of it.
 */
static void
item_conclude(struct item *item)
{
	struct result *result = &item->result;
	enum status status = result->error.status;

	item->done = true;
	result->arxiv =
	    lookup_arxiv_id(&result->lookup, &result->reference.alias);
	result->latest_version = lookup_latest_version(&result->lookup);
	if (status == STATUS_OK)
		result->checked_at =
		    result->lookup.cached->freshness.checked_at;
	if (item->version > 0) {
		result->reference.alias.version = item->version;
		result->other_version = status == STATUS_OK;
	} else if (item->resolver->options.other_version &&
	    result->reference.alias.version > 0 &&
	    (status == STATUS_NOT_FOUND || status == STATUS_NOT_CACHED)) {
		item->version = result->reference.alias.version;
		result->reference.alias.version = 0;
		item_enqueue(item);
	} else if (status == STATUS_OK && !item->settled &&
	    authors_are_wanted(item)) {
		item->settled = true;
		item_enqueue(item);
	}
}

/*
 * Answers from the look-up if it can.  If not, returns true and sets what to
 * search for.
 */
static bool
item_needs_fetch(struct item *item, enum goal *goal)
{
	const struct resolver *r = item->resolver;
	const struct sources *sources = r->fetcher.sources;
	struct result *result = &item->result;
	const struct cache_entry *cached = result->lookup.cached;
	bool can_ask = sources->named_count > 0;

	if (result->error.status == STATUS_NOT_CACHED && !can_ask)
		explain_not_cached(&result->reference.alias, &result->lookup,
		    r->options.advice, &result->error);
	*goal = GOAL_FIND;
	if (result->error.status != STATUS_OK)
		return result->error.status == STATUS_NOT_CACHED && can_ask;
	if (item->settled) {
		*goal = GOAL_AUTHORS;
		return authors_are_wanted(item);
	}
	*goal = refresh_is_due(r, cached) ? GOAL_REFRESH : GOAL_UPGRADE;
	return *goal == GOAL_REFRESH ||
	    (r->options.upgrade && can_ask &&
		cached->record.level == LEVEL_RECORD);
}

/* Reads the answer out of the cache, in the light of how a search went. */
static void
item_settle(struct item *item, const struct fetch *fetch)
{
	struct result *result = &item->result;
	enum goal goal = fetch->plan.goal;
	struct error err;
	enum status why, status;

	if (fetch->lookup != &result->lookup && fetch->lookup->indexed)
		lookup_set_paper(&result->lookup, &fetch->lookup->paper);
	if (goal == GOAL_AUTHORS)
		return;
	why = explain_fetch(fetch, &result->error);
	if (why == STATUS_STORAGE || (goal == GOAL_FIND && !fetch->confirmed))
		return;
	if ((status = item_look_up(item, &err)) == STATUS_OK) {
		result->error.status = STATUS_OK;
		result->stale = goal == GOAL_REFRESH && !fetch->confirmed;
		result->bundle_failed = goal == GOAL_UPGRADE &&
		    !fetch->confirmed && why > STATUS_NOT_FOUND;
	} else if (status != STATUS_NOT_CACHED) {
		result->error = err;
	}
}

static bool
same_alias(const struct alias *a, const struct alias *b)
{
	return a->kind == b->kind && a->version == b->version &&
	    a->year == b->year && str_eq(alias_value(a), alias_value(b));
}

static struct claim **
claim_link(struct resolver *r, uint64_t name)
{
	struct claim **link;

	if (r->claims == NULL)
		r->claims = xcalloc(CLAIM_BUCKETS, sizeof(*r->claims));
	link = &r->claims[name % CLAIM_BUCKETS];
	while (*link != NULL && (*link)->name != name)
		link = &(*link)->next;
	return link;
}

/* Returns the item that has the claim on name, which may be another. */
static struct item *
claim_make(struct item *item, unsigned which, struct str name)
{
	uint64_t hash = checksum(name.len > 0 ? name : STR(""), 0);
	struct claim **link = claim_link(item->resolver, hash);

	if (*link == NULL && item->claims[which].item == NULL) {
		item->claims[which] = (struct claim){ hash, item, NULL };
		*link = &item->claims[which];
	}
	return *link != NULL ? (*link)->item : item;
}

static void
claims_release(struct item *item)
{
	for (struct claim *claim = item->claims;
	     claim < item->claims + CLAIM_COUNT; claim++)
		if (claim->item != NULL) {
			*claim_link(item->resolver, claim->name) = claim->next;
			claim->item = NULL;
		}
}

/*
 * Until it is committed, the cache cannot tell that an id and a number are one
 * paper.
 */
static void
on_record_found(struct fetch *fetch, const struct record *record)
{
	char number[NUMBER_SIZE];

	claim_make(fetch->owner, CLAIM_ID, record->source_id);
	claim_make(fetch->owner, CLAIM_NUMBER,
	    str_make(
		number_from_digest(&record->digest, number), NUMBER_SHORTEST));
}

static void
fetch_discard(struct item *item)
{
	if (item->fetch != NULL)
		fetch_free(item->fetch);
	free(item->fetch);
	item->fetch = NULL;
}

static void
on_fetch_done(struct fetch *fetch)
{
	struct item *item = fetch->owner;

	claims_release(item);
	/*
	 * Followers go first, since settling the leader changes what its search
	 * refers to.
	 */
	for (struct item *follower = item->followers, *next; follower != NULL;
	     follower = next) {
		next = follower->next;
		if (same_alias(&follower->result.reference.alias,
			&item->result.reference.alias) &&
		    follower->settled == item->settled) {
			item_settle(follower, fetch);
			item_conclude(follower);
		} else {
			item_enqueue(follower);
		}
	}
	item_settle(item, fetch);
	if (fetch->confirmed)
		buf_set(&item->result.origin, buf_str(&fetch->origin));
	fetch_discard(item);
	item_conclude(item);
}

/* Goes by the arXiv id where that is known, so that a paper's aliases meet. */
static struct str
paper_name(const struct result *result)
{
	const struct lookup *lookup = &result->lookup;
	struct str name = alias_value(&result->reference.alias);

	if (lookup->cached != NULL)
		name = lookup->cached->record.source_id;
	else if (lookup->indexed)
		name = lookup->paper.id;
	else if (result->reference.alias.kind == ALIAS_NUMBER)
		name.len = NUMBER_SHORTEST;
	return name;
}

static void
item_fetch(struct item *item, enum goal goal)
{
	struct resolver *r = item->resolver;
	struct result *result = &item->result;
	struct item *leader = claim_make(item, CLAIM_ASKED, paper_name(result));

	if (leader != item) {
		item->next = leader->followers;
		leader->followers = item;
		return;
	}
	item->followers = NULL;
	item->fetch = xcalloc(1, sizeof(*item->fetch));
	item->fetch->fetcher = &r->fetcher;
	item->fetch->alias = &result->reference.alias;
	item->fetch->lookup = &result->lookup;
	item->fetch->afresh =
	    goal == GOAL_REFRESH || (goal == GOAL_FIND && r->options.refresh);
	item->fetch->found = on_record_found;
	item->fetch->done = on_fetch_done;
	item->fetch->owner = item;
	fetch_start(item->fetch, goal);
}

/*
 * A few more than can be in flight, so that a slot that falls free is filled at
 * once.
 */
static bool
has_room(const struct resolver *r)
{
	unsigned jobs = r->options.net.jobs;

	/* One job means one paper after another. */
	return r->fetcher.asking < jobs + jobs / 4 &&
	    import_queue_verifying(r->fetcher.queue) <
	    (jobs > 1 ? MAX_VERIFYING : 1);
}

/* The cache is asked again: an earlier search may have brought the answer. */
static void
queue_serve(struct resolver *r)
{
	struct item *item;
	enum goal goal;

	while ((item = r->queue) != NULL && has_room(r)) {
		if ((r->queue = item->next) == NULL)
			r->queue_end = &r->queue;
		item->result.error.status =
		    item_look_up(item, &item->result.error);
		if (item_needs_fetch(item, &goal))
			item_fetch(item, goal);
		else
			item_conclude(item);
	}
}

static void
on_prefetched(void *item)
{
	enum goal goal;

	if (item_needs_fetch(item, &goal))
		item_enqueue(item);
	else
		item_conclude(item);
}

struct resolver *
resolver_new(const struct resolver_options *options, struct store *store,
    const struct keyring *keys)
{
	struct resolver *r = xcalloc(1, sizeof(*r));

	r->options = *options;
	r->fetcher = (struct fetcher){ .store = store,
		.retries = options->net.retries,
		.sources = sources_new(&options->sources),
		.net = net_new(&options->net),
		.queue = import_queue_new(store->cache, keys) };
	if (options->advice == NULL)
		r->options.advice = options->sources.offline
		    ? "; run again without --offline"
		    : ", and no source is enabled; set --registry or --mirror";
	r->prefetch = prefetch_new(store, on_prefetched);
	r->window = xreallocarray(NULL, LIMIT_WINDOW, sizeof(*r->window));
	r->started = timestamp_now();
	r->queue_end = &r->queue;
	return r;
}

static struct item *
item_make(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct item *item = r->spares;
	struct result *result;

	if (item != NULL)
		r->spares = item->next;
	else
		item = xcalloc(1, sizeof(*item));
	item->resolver = r;
	item->version = 0;
	item->done = item->settled = false;

	result = &item->result;
	result->file = file;
	reference_copy(&result->reference, reference, &item->text);
	result->origin.len = 0;
	result->arxiv = STR_NONE;
	result->latest_version = 0;
	result->stale = result->bundle_failed = result->other_version = false;
	result->lookup.cached = NULL;
	result->lookup.indexed = false;
	return item;
}

void
resolver_submit(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct item *item = item_make(r, reference, file);

	r->window[(r->first + r->count++) % LIMIT_WINDOW] = item;
	if (reference->kind != REFERENCE_ALIAS) {
		item->result.error = reference->error;
		item->done = true;
		return;
	}
	prefetch_add(r->prefetch,
	    (struct prefetch_request){ &item->result.reference.alias,
		&item->result.lookup, &item->result.error, item });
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
	/* Searches may queue more requests meanwhile, but none is sent. */
	import_queue_drain(r->fetcher.queue);
	prefetch_free(r->prefetch);
	net_free(r->fetcher.net);
	import_queue_free(r->fetcher.queue);
	while (r->count > 0)
		window_shift(r);
	for (struct item *item = r->spares, *next; item != NULL; item = next) {
		next = item->next;
		fetch_discard(item);
		lookup_free(&item->result.lookup);
		buf_free(&item->result.origin);
		buf_free(&item->text);
		free(item);
	}
	sources_free(r->fetcher.sources);
	free(r->claims);
	free(r->window);
	free(r);
}
