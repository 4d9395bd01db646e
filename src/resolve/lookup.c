/* Looking aliases up in the store, one at a time or ahead on a thread. */

#include <stdlib.h>

#include "base/pool.h"
#include "base/report.h"
#include "resolve/lookup.h"

#define BATCH_REQUESTS 64

/* Getting further ahead would only spoil the processor's cache. */
#define BATCHES_AHEAD 6

struct prefetch_batch {
	struct job job;
	struct store *store;
	size_t count;
	struct prefetch_request requests[BATCH_REQUESTS];
};

struct prefetch {
	struct store *store;
	void (*done)(void *owner);
	struct pool *pool;
	struct prefetch_batch *filling;
};

/* The distinct records or papers that fit a short number or a DOI. */
struct fits {
	struct lookup *lookup;
	unsigned year; /* that was asked for, or 0 */
	size_t count;
	struct buf id; /* of the last one from the index */
};

void
store_init(struct store *store, const char *dir, const struct keyring *keys)
{
	*store = (struct store){ cache_new(dir, keys), index_new(dir), false };
}

void
store_free(struct store *store)
{
	cache_free(store->cache);
	index_free(store->index);
}

void
store_recheck(struct store *store)
{
	cache_recheck(store->cache);
	index_recheck(store->index);
}

void
store_index_failed(struct store *store, const struct error *err)
{
	if (!atomic_exchange(&store->warned, true))
		report_printf(REPORT_WARNING, "%s", err->text);
}

void
lookup_free(struct lookup *lookup)
{
	cache_entries_free(&lookup->entries);
	buf_free(&lookup->via);
	buf_free(&lookup->candidates);
	buf_free(&lookup->paper_bytes);
}

void
lookup_set_paper(struct lookup *l, const struct paper *paper)
{
	paper_copy(&l->paper, paper, &l->paper_bytes);
	l->indexed = true;
}

static void
lookup_paper(struct lookup *l, struct store *store, struct str id)
{
	enum status status = STATUS_NOT_CACHED;
	struct error err;

	if (id.len > 0)
		status = index_get(
		    store->index, id, &l->paper, &l->paper_bytes, &err);
	if (status == STATUS_STORAGE)
		store_index_failed(store, &err);
	l->indexed = status == STATUS_OK;
}

/* Adds a number to the candidates, unless it is there or of another year. */
static bool
fit_add(struct fits *fits, const struct digest *digest, unsigned year)
{
	struct buf *list = &fits->lookup->candidates;
	char number[NUMBER_FULL_SIZE];

	number_full(digest, year, number);
	if ((fits->year != 0 && year != fits->year) ||
	    str_find(buf_str(list), str_from(number)) < list->len)
		return false;
	if (fits->count++ > 0)
		buf_add_byte(list, ' ');
	buf_add_cstr(list, number);
	return true;
}

static bool
fit_visit(const struct paper *paper, void *arg)
{
	struct fits *fits = arg;

	if (fit_add(fits, &paper->digest, paper->year))
		buf_set(&fits->id, paper->id);
	return true;
}

static void
fits_from_index(
    struct fits *fits, struct store *store, const struct alias *alias)
{
	struct error err;

	if ((alias->kind == ALIAS_DOI ? index_find_doi : index_find_number)(
		store->index, alias_value(alias), fit_visit, fits, &err) !=
	    STATUS_OK)
		store_index_failed(store, &err);
}

/* Adds each paper among the entries once, as its current record. */
static void
fits_from_papers(struct fits *fits)
{
	const struct cache_entries *entries = &fits->lookup->entries;

	for (size_t i = 0; i < entries->count; i++) {
		const struct record *record = &entries->items[i].record;
		bool current = true;

		for (size_t j = 0; j < entries->count; j++)
			if (record_same_paper(
				record, &entries->items[j].record) &&
			    record_compare_versions(
				&entries->items[j].record, record) > 0)
				current = false;
		if (current)
			fit_add(fits, &record->digest, record->year);
	}
}

static enum status
fits_of_doi(struct fits *fits, struct store *store, const struct alias *alias,
    struct error *err)
{
	struct lookup *l = fits->lookup;

	/* A signed alias outranks arXiv's word. */
	fits_from_papers(fits);
	if (fits->count == 0)
		fits_from_index(fits, store, alias);
	if (fits->count != 1 || fits->id.len == 0)
		return STATUS_OK;
	buf_set(&l->via, buf_str(&fits->id));
	return cache_find(
	    store->cache, ALIAS_ARXIV, buf_str(&l->via), &l->entries, err);
}

/* If one cached record fits, it is left as the only entry. */
static enum status
fits_of_number(struct fits *fits, struct store *store,
    const struct alias *alias, struct error *err)
{
	struct cache_entries *entries = &fits->lookup->entries;

	/* A full number fits one record, so only its year can be wrong. */
	if (alias_is_full_number(alias) && entries->count > 0) {
		const struct record *record = &entries->items[0].record;

		return alias->year == 0 || alias->year == record->year
		    ? STATUS_OK
		    : binding_error(alias, record, err);
	}
	for (size_t i = 0; i < entries->count; i++) {
		struct cache_entry *cached = &entries->items[i];

		if (fit_add(
			fits, &cached->record.digest, cached->record.year) &&
		    i > 0) {
			struct cache_entry first = entries->items[0];

			entries->items[0] = *cached;
			*cached = first;
		}
	}
	entries->count = fits->count > 0;
	fits_from_index(fits, store, alias);
	return STATUS_OK;
}

/* Looks up an alias that could fit several papers. */
static enum status
shared_alias_run(struct lookup *l, struct store *store,
    const struct alias *alias, struct error *err)
{
	struct fits fits = { .lookup = l, .year = alias->year };
	enum status status;

	if (alias->kind == ALIAS_DOI)
		status = fits_of_doi(&fits, store, alias, err);
	else
		status = fits_of_number(&fits, store, alias, err);
	if (status == STATUS_OK && fits.count > 1)
		status = error_set(err, STATUS_AMBIGUOUS,
		    "it fits %zu records: %s; give one of these full numbers",
		    fits.count, buf_cstr(&l->candidates));
	else
		lookup_paper(l, store,
		    l->entries.count > 0
			? record_arxiv_id(&l->entries.items[0].record)
			: buf_str(&fits.id));
	buf_free(&fits.id);
	return status;
}

enum status
lookup_run(struct lookup *l, struct store *store, const struct alias *alias,
    struct error *err)
{
	l->cached = NULL;
	l->index = store->index;
	l->indexed = false;
	l->via.len = l->candidates.len = 0;
	if (cache_find(store->cache, alias->kind, alias_value(alias),
		&l->entries, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (alias->kind == ALIAS_ARXIV)
		lookup_paper(l, store, alias_value(alias));
	else if (shared_alias_run(l, store, alias, err) != STATUS_OK)
		return err->status;

	for (size_t i = 0; i < l->entries.count; i++) {
		const struct cache_entry *cached = &l->entries.items[i];
		enum match match =
		    binding_check(alias, buf_str(&l->via), &cached->record);

		if (match != MATCH_NONE &&
		    (l->cached == NULL ||
			record_compare_versions(
			    &cached->record, &l->cached->record) > 0)) {
			l->cached = cached;
			l->match = match;
		}
	}

	return l->cached != NULL ? STATUS_OK : STATUS_NOT_CACHED;
}

struct str
lookup_arxiv_id(const struct lookup *l, const struct alias *alias)
{
	if (alias->kind == ALIAS_ARXIV)
		return alias_value(alias);
	if (l->cached != NULL)
		return record_arxiv_id(&l->cached->record);
	if (!l->indexed ||
	    (alias->kind == ALIAS_NUMBER && !lookup_has_computed(l, alias) &&
		!lookup_computed_fits(l, alias, &l->paper.unlicensed)))
		return STR_NONE;
	return l->paper.id;
}

bool
lookup_computed_fits(const struct lookup *l, const struct alias *alias,
    const struct digest *digest)
{
	static const struct digest unknown;

	if (!l->indexed || digest_eq(digest, &unknown))
		return false;
	if (alias->kind == ALIAS_NUMBER)
		return number_has_prefix(digest, alias_value(alias));
	return alias->version == 0 || alias->version == l->paper.version;
}

unsigned
lookup_latest_version(const struct lookup *l)
{
	unsigned latest = l->entries.latest_version;

	if (l->indexed && l->paper.version > latest)
		latest = l->paper.version;
	for (size_t i = 0; i < l->entries.count; i++)
		if (l->entries.items[i].record.version > latest)
			latest = l->entries.items[i].record.version;
	return latest;
}

int64_t
lookup_answered_at(
    const struct lookup *l, const struct alias *alias, int64_t now)
{
	int64_t at = l->cached->freshness.checked_at, latest = 0;

	if (!alias_leaves_version_open(alias))
		return at <= now ? at : 0;
	/* The answer is no earlier a version than any that was the latest. */
	for (size_t i = 0; i < l->entries.count; i++) {
		at = l->entries.items[i].freshness.latest_at;
		if (at > latest && at <= now)
			latest = at;
	}
	return latest;
}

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
	free(prefetch->filling);
	free(prefetch);
}

static void
batch_look_up(const struct prefetch_batch *batch, struct store *store)
{
	for (const struct prefetch_request *r = batch->requests;
	     r < batch->requests + batch->count; r++)
		r->error->status =
		    lookup_run(r->lookup, store, r->alias, r->error);
}

static void
batch_work(struct job *job)
{
	struct prefetch_batch *batch = (struct prefetch_batch *)job;

	batch_look_up(batch, batch->store);
}

void
prefetch_add(struct prefetch *prefetch, struct prefetch_request request)
{
	struct prefetch_batch *batch = prefetch->filling;

	if (batch == NULL) {
		batch = prefetch->filling = xmalloc(sizeof(*batch));
		batch->job.run = batch_work;
		batch->store = prefetch->store;
		batch->count = 0;
	}
	batch->requests[batch->count++] = request;
	if (batch->count == BATCH_REQUESTS) {
		pool_submit(prefetch->pool, &batch->job);
		prefetch->filling = NULL;
	}
}

void
prefetch_poll(struct prefetch *prefetch, bool patient)
{
	struct prefetch_batch *batch =
	    (struct prefetch_batch *)pool_collect(prefetch->pool,
		patient || pool_pending(prefetch->pool) >= BATCHES_AHEAD);

	if (batch == NULL) {
		if (!patient || (batch = prefetch->filling) == NULL)
			return;
		prefetch->filling = NULL;
		batch_look_up(batch, prefetch->store);
	}
	for (size_t i = 0; i < batch->count; i++)
		prefetch->done(batch->requests[i].owner);
	free(batch);
}

bool
prefetch_is_idle(const struct prefetch *prefetch)
{
	return prefetch->filling == NULL && pool_pending(prefetch->pool) == 0;
}
