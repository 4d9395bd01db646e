/*
 * Summaries that another version of pith derived.  Each is made again from its
 * stored document when it is first read, so there is no migration to wait for
 * and a read-only cache still answers.  That costs a verification, so the new
 * ones are written back, a batch at a time, whenever nobody else is writing.
 */
#include <stdlib.h>

#include "base/pool.h"
#include "cache/private.h"

#define WRITE_BACK_BYTES MIB
#define POOL_WORTHWHILE 8 /* entries */

struct remake {
	struct job work;
	struct cache *cache;
	struct cache_entry *cached;
	struct error error;
};

enum status
summary_remake(struct cache *cache, struct cache_entry *cached,
    struct str frame, struct error *err)
{
	struct buf text = { 0 }, summary = { 0 };
	struct verdict verdict = { 0 };
	struct keyring ring = { 0 };
	struct freshness first;
	struct str keys;
	bool sound = document_read(frame, &text, &keys, &first);

	if (sound) {
		document_keys_add(&ring, keys);
		sound = document_verify(buf_str(&text), &ring, NULL, &verdict,
			    err) == STATUS_OK &&
		    digest_eq(&verified_record(verdict.verified)->digest,
			&cached->record.digest);
	}
	if (sound) {
		summary_write(&summary, verified_record(verdict.verified),
		    &cached->freshness, cached->serial);
		summary_read(buf_str(&summary), cached);
	}
	verified_free(verdict.verified);
	keyring_free(&ring);
	buf_free(&summary);
	buf_free(&text);
	return sound
	    ? STATUS_OK
	    : cache_damaged(cache, "a stored document does not verify", err);
}

void
remade_flush(struct cache *cache)
{
	struct error ignored;
	struct buf frames;

	pthread_mutex_lock(&cache->remade_lock);
	frames = cache->remade;
	cache->remade = (struct buf){ 0 };
	pthread_mutex_unlock(&cache->remade_lock);
	if (frames.len > 0 && !cache->unwritable &&
	    summaries_write_back(cache, buf_str(&frames), &ignored) ==
		STATUS_STORAGE)
		cache->unwritable = true;
	buf_free(&frames);
}

static void
remade_add(struct cache *cache, const struct cache_entry *cached)
{
	bool full;

	pthread_mutex_lock(&cache->remade_lock);
	encode_str(&cache->remade, buf_str(&cached->bytes));
	full = cache->remade.len >= WRITE_BACK_BYTES;
	pthread_mutex_unlock(&cache->remade_lock);
	if (full)
		remade_flush(cache);
}

/* The summary is read again, with its document: a writer may replace both. */
static void
remake_run(struct job *work)
{
	struct remake *r = (struct remake *)work;
	struct buf frame = { 0 };

	r->error.status = cache_stored_get(
	    r->cache, &r->cached->record.digest, r->cached, &frame, &r->error);
	if (r->error.status == STATUS_OK && summary_is_outdated(r->cached))
		r->error.status = summary_remake(
		    r->cache, r->cached, buf_str(&frame), &r->error);
	buf_free(&frame);
}

/* Drops the entries that could not be made again, or have lost their trust. */
static void
entries_compact(struct cache_entries *entries, const struct keyring *keys)
{
	size_t kept = 0;

	for (size_t i = 0; i < entries->count; i++) {
		struct cache_entry cached = entries->items[i];

		if (summary_is_outdated(&cached) ||
		    !record_is_trusted(&cached.record, keys))
			continue;
		entries->items[i] = entries->items[kept];
		entries->items[kept++] = cached;
	}
	entries->count = kept;
}

enum status
entries_remake(
    struct cache *cache, struct cache_entries *entries, struct error *err)
{
	enum status status = STATUS_OK;
	struct pool *pool = NULL;
	struct remake *jobs;
	size_t count = 0;

	for (size_t i = 0; i < entries->count; i++)
		count += summary_is_outdated(&entries->items[i]);
	if (count == 0)
		return STATUS_OK;
	if (count >= POOL_WORTHWHILE)
		pool = pool_new(0, POOL_AS_FINISHED);
	jobs = xcalloc(count, sizeof(*jobs));
	for (size_t i = 0, n = 0; n < count; i++) {
		if (!summary_is_outdated(&entries->items[i]))
			continue;
		jobs[n] = (struct remake){ .work.run = remake_run,
			.cache = cache,
			.cached = &entries->items[i] };
		if (pool != NULL)
			pool_submit(pool, &jobs[n++].work);
		else
			remake_run(&jobs[n++].work);
	}
	if (pool != NULL)
		pool_free(pool);
	for (size_t n = 0; n < count; n++) {
		if (jobs[n].error.status == STATUS_OK) {
			remade_add(cache, jobs[n].cached);
		} else if (jobs[n].error.status != STATUS_NOT_CACHED) {
			*err = jobs[n].error;
			status = err->status;
		}
	}
	free(jobs);
	entries_compact(entries, cache->keys);
	return status;
}
