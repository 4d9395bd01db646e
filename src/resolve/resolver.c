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
 * present pass is for, and item_conclude picks the next.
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
#include "resolve/freshness.h"
#include "resolve/identify.h"
#include "resolve/resolver.h"

#define LONGEST_WAIT (100 * MILLISECOND)
#define MAX_VERIFYING 128

enum purpose {
	FOR_ALIAS,         /* the reference's own */
	FOR_OTHER_VERSION, /* its bare id, as that version cannot be had */
	FOR_DOI_FIRST,     /* its DOI, briefly, as the catalogs are waiting */
	FOR_DOI,           /* its DOI, which may be a signed alias */
	FOR_CANDIDATE,     /* an id that the identifier has proposed */
	FOR_AUTHORS,       /* it has its answer, but not their order */
	FOR_REVIEW         /* it has its answer, and the catalogs have a say */
};

struct item {
	struct resolver *resolver;
	bool done;
	struct item *next; /* in the queue, among followers, or among spares */
	struct buf text;   /* what the reference's strings borrow from */
	int64_t round;     /* when its round of input began */

	enum purpose purpose;
	const struct alias *alias; /* being sought: the reference's, or id */
	enum goal goal;
	struct fetch *fetch;
	struct buf claims; /* the names that it has claimed, packed */
	struct item *followers;
	struct identify *identify;
	bool doi_owed; /* FOR_DOI_FIRST was cut short */

	/* These are large and seldom needed, so they are made on first use. */
	struct alias *id;
	struct error *failure; /* the worst of the fetches made for identify */

	struct result result;
};

struct resolver {
	struct resolver_options options;
	struct fetcher fetcher;
	struct prefetch *prefetch;
	struct identifier *identifier; /* made when first needed */
	struct needs needs;
	int64_t round;     /* when the present round of input began */
	struct error full; /* why the cache took no more in this round, or ok */
	struct item **window; /* a ring of LIMIT_WINDOW, in input order */
	size_t first, count;
	struct item *queue, **queue_end;
	struct strmap claims; /* from a paper's name to an item */
	struct item *spares;
};

static void item_identify(struct item *item);

static void
item_enqueue(struct item *item, enum purpose purpose)
{
	struct resolver *r = item->resolver;

	item->purpose = purpose;
	item->next = NULL;
	*r->queue_end = item;
	r->queue_end = &item->next;
}

static void
item_aim_at_id(struct item *item, struct str id)
{
	if (item->id == NULL)
		item->id = xmalloc(sizeof(*item->id));
	alias_set(item->id, ALIAS_ARXIV, id);
	item->alias = item->id;
}

static enum status
item_look_up(struct item *item, struct error *err)
{
	return lookup_run(&item->result.lookup, item->resolver->fetcher.store,
	    item->alias, err);
}

static void
result_clear(struct result *result)
{
	result->origin.len = result->lookup.candidates.len = 0;
	result->change = CHANGE_NONE;
	result->stale = result->bundle_failed = false;
	result->other_version = result->skipped = false;
	result->lookup.cached = NULL;
	result->lookup.indexed = false;
	result->lookup.entries.count = result->lookup.entries.latest_version =
	    0;
}

static void
item_finish(struct item *item)
{
	struct result *result = &item->result;
	struct lookup *lookup = &result->lookup;

	item->done = true;
	result->latest_version = lookup_latest_version(lookup);
	result->arxiv = item->alias != NULL
	    ? lookup_arxiv_id(lookup, item->alias)
	    : STR_NONE;
	lookup->indexed &= result->arxiv.len > 0;
	if (result->error.status != STATUS_OK || lookup->cached == NULL)
		return;
	if (item->alias == item->id && !result->other_version)
		lookup->match = result->identity.match;
	result->checked_at = lookup_answered_at(lookup, item->alias, INT64_MAX);
	if (result->checked_at == 0)
		result->checked_at = lookup->cached->freshness.checked_at;
}

/* Identifying: the stage before the fetch. */

static struct identifier *
identifier_get(struct resolver *r)
{
	if (r->identifier == NULL)
		r->identifier =
		    identifier_new(&r->options.catalogs, r->fetcher.store,
			r->fetcher.net, &r->fetcher.sources->arxiv_pace,
			r->options.refresh ? 0 : r->options.max_age);
	return r->identifier;
}

static void
on_identify_woken(void *item)
{
	item_identify(item);
}

static void
item_identify_begin(struct item *item)
{
	if (item->failure == NULL)
		item->failure = xmalloc(sizeof(*item->failure));
	item->failure->status = STATUS_OK;
	item->identify = identify_begin(identifier_get(item->resolver),
	    &item->result.reference, &item->result.identity, on_identify_woken,
	    item);
	item_identify(item);
}

/* An outage is never a miss, so a fetch's failure outranks the identifier's. */
static void
item_identify_fail(struct item *item)
{
	struct result *result = &item->result;
	enum status status = identify_failure(item->identify, &result->error);
	enum status fetched = item->failure->status;

	item->alias = NULL;
	/* If no catalog had a say, the sources' is the fuller account. */
	if (fetched > STATUS_NOT_FOUND ||
	    (fetched >= status && status == STATUS_NOT_CACHED &&
		result->identity.doi_title.ptr == NULL))
		result->error = *item->failure;
	else if (status <= STATUS_NOT_FOUND &&
	    result->reference.kind == REFERENCE_NO_IDENTIFIER)
		error_set(&result->error, result->reference.error.status,
		    "%s, and no paper was found by its title",
		    result->reference.error.text);
	else
		result->error.status = status_worse(status, fetched);
}

static void
item_seek_doi(struct item *item, enum purpose purpose)
{
	item->alias = &item->result.reference.alias;
	item->doi_owed = false;
	item_enqueue(item, purpose);
}

static bool
item_seeks_doi(const struct item *item)
{
	return item->purpose == FOR_DOI_FIRST || item->purpose == FOR_DOI;
}

static void
item_identify_drop(struct item *item)
{
	identify_free(item->identify);
	item->identify = NULL;
	item->doi_owed = false;
	item->result.identity = (struct identity){ 0 };
}

/* Takes the identifier's next step. */
static void
item_identify(struct item *item)
{
	switch (identify_next(item->identify)) {
	case IDENTIFY_WAIT:
		break;
	case IDENTIFY_SOURCES:
		item_seek_doi(item,
		    identify_can_ask(item->identify, QUESTION_DOI)
			? FOR_DOI_FIRST
			: FOR_DOI);
		break;
	case IDENTIFY_CANDIDATE:
		item_aim_at_id(item, item->result.identity.arxiv);
		item_enqueue(item, FOR_CANDIDATE);
		break;
	case IDENTIFY_END:
		if (item->doi_owed) {
			item_seek_doi(item, FOR_DOI);
			break;
		}
		if (item->purpose != FOR_REVIEW)
			item_identify_fail(item);
		item_finish(item);
		break;
	}
}

/* Whether a pass for the identifier has settled which paper is meant. */
static bool
item_is_identified(struct item *item)
{
	struct result *result = &item->result;
	const struct lookup *lookup = &result->lookup;
	enum status status = result->error.status;
	bool ok = status == STATUS_OK, accepted;

	/* A signed alias goes on as if it had been cached, review and all. */
	if (item_seeks_doi(item) && ok)
		item_identify_drop(item);
	if (item_seeks_doi(item))
		return ok || status == STATUS_STORAGE;
	accepted =
	    identify_accept(item->identify, ok ? &lookup->cached->record : NULL,
		lookup->indexed ? &lookup->paper : NULL);
	if (!ok)
		error_prefix(&result->error, "it %s arXiv:%s",
		    accepted ? "is" : "may be", item->id->value);
	return accepted;
}

static void
item_identify_again(struct item *item)
{
	struct result *result = &item->result;
	enum status status = result->error.status;

	/* A search cut short proves nothing, nor does a candidate's miss. */
	if ((item_seeks_doi(item) ? !item->doi_owed
				  : status > STATUS_NOT_FOUND) &&
	    failure_outranks(status, item->failure->status))
		*item->failure = result->error;
	result_clear(result);
	item_identify(item);
}

/* Concluding: what is wanted of an item after each pass. */

static bool
review_is_wanted(const struct item *item)
{
	const struct reference *reference = &item->result.reference;

	return item->resolver->options.review && item->identify == NULL &&
	    (reference->title.len > 0 || reference->text.len > 0 ||
		reference->alias.kind == ALIAS_DOI);
}

static void
item_conclude(struct item *item)
{
	struct resolver *r = item->resolver;
	struct result *result = &item->result;
	enum status status = result->error.status;
	bool ok = status == STATUS_OK;

	if (item->purpose == FOR_OTHER_VERSION)
		result->other_version = ok;
	if ((item_seeks_doi(item) || item->purpose == FOR_CANDIDATE) &&
	    !item_is_identified(item)) {
		item_identify_again(item);
	} else if (r->options.other_version && item->alias->version > 0 &&
	    (status == STATUS_NOT_FOUND || status == STATUS_NOT_CACHED)) {
		item_aim_at_id(item, alias_value(item->alias));
		item_enqueue(item, FOR_OTHER_VERSION);
	} else if (ok && item->purpose != FOR_AUTHORS &&
	    authors_are_wanted(&r->needs, &result->lookup)) {
		item_enqueue(item, FOR_AUTHORS);
	} else if (review_is_wanted(item)) {
		item->purpose = FOR_REVIEW;
		item->identify =
		    identify_review(identifier_get(r), &result->reference,
			ok ? &result->lookup.cached->record : NULL,
			&result->identity, on_identify_woken, item);
		item_identify(item);
	} else {
		item_finish(item);
	}
}

/* Whether the look-up leaves something to ask for; if so, sets the goal. */
static bool
item_needs_fetch(struct item *item)
{
	const struct resolver *r = item->resolver;
	struct result *result = &item->result;
	bool can_ask = r->fetcher.sources->named_count > 0;

	if (result->error.status == STATUS_NOT_CACHED && !can_ask)
		explain_not_cached(item->alias, &result->lookup,
		    r->options.advice, &result->error);
	item->goal = GOAL_FIND;
	if (result->error.status != STATUS_OK)
		return result->error.status == STATUS_NOT_CACHED && can_ask;
	if (item->purpose != FOR_AUTHORS)
		return goal_choose(
		    &r->needs, result, item->alias, item->round, &item->goal);
	item->goal = GOAL_AUTHORS;
	return authors_are_wanted(&r->needs, &result->lookup);
}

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
		pack_str(&item->claims, name);
	}
	return item;
}

static void
claims_release(struct item *item)
{
	struct unpack in = { buf_str(&item->claims), false };

	while (in.rest.len > 0)
		strmap_remove(&item->resolver->claims, unpack_str(&in));
	item->claims.len = 0;
}

/* Until the commit, the cache cannot tell that an id and a number are one
 * paper. */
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
item_drop_fetch(struct item *item)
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
	struct resolver *r = item->resolver;
	struct result *result = &item->result;

	claims_release(item);
	if (fetch->failure.status == STATUS_STORAGE)
		r->full = fetch->failure;
	/* Followers first: settling the leader changes what its fetch refers
	 * to. */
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

static void
on_prefetched(void *owner)
{
	struct item *item = owner;
	const struct result *result = &item->result;

	if (result->error.status == STATUS_NOT_CACHED &&
	    item->alias->kind == ALIAS_DOI && !result->lookup.indexed)
		item_identify_begin(item);
	else if (item_needs_fetch(item))
		item_enqueue(item, FOR_ALIAS);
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

static struct item *
item_make(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct item *item = r->spares;

	if (item != NULL)
		r->spares = item->next;
	else
		item = xcalloc(1, sizeof(*item));
	if (item->identify != NULL)
		item_identify_drop(item);
	item->resolver = r;
	item->done = false;
	item->round = r->round;
	item->purpose = FOR_ALIAS;
	item->alias = NULL;
	item->result.file = file;
	reference_copy(&item->result.reference, reference, &item->text);
	result_clear(&item->result);
	return item;
}

void
resolver_submit(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct item *item = item_make(r, reference, file);
	struct result *result = &item->result;

	r->window[(r->first + r->count++) % LIMIT_WINDOW] = item;
	if (reference->kind == REFERENCE_ALIAS) {
		item->alias = &result->reference.alias;
		prefetch_add(r->prefetch,
		    (struct prefetch_request){
			item->alias, &result->lookup, &result->error, item });
	} else if (reference->kind == REFERENCE_TITLE ||
	    (reference->kind == REFERENCE_NO_IDENTIFIER &&
		(reference->title.len > 0 || reference->text.len > 0))) {
		item_identify_begin(item);
	} else {
		result->error = reference->error;
		item_finish(item);
	}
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
		item_drop_fetch(item);
		identify_free(item->identify);
		lookup_free(&item->result.lookup);
		buf_free(&item->result.origin);
		buf_free(&item->claims);
		buf_free(&item->text);
		free(item->id);
		free(item->failure);
		free(item);
	}
	if (r->identifier != NULL)
		identifier_free(r->identifier);
	sources_free(r->fetcher.sources);
	strmap_free(&r->claims);
	free(r->window);
	free(r);
}
