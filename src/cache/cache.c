/* Reading the cache. */
#include <stdlib.h>

#include "cache/private.h"

#define SCAN_BATCH 256 /* summaries copied out in one transaction */

/* A look-up, or one stretch of a scan. */
struct query {
	struct cache *cache;
	enum alias_kind kind;
	struct str value;
	struct cache_entries *found;
	struct digest from;
	size_t limit;
	bool more;    /* the limit was reached, and from is where to go on */
	bool unsound; /* a summary was */
};

struct document_query {
	const struct digest *digest;
	struct cache_entry *cached;
	struct buf frame;
};

struct hosts_query {
	const struct keyring *keys;
	struct buf *out;
};

struct cache *
cache_new(const char *dir, const struct keyring *keys)
{
	struct cache *cache = xmalloc(sizeof(*cache));

	*cache = (struct cache){ db_new(dir, &cache_schema), keys };
	return cache;
}

void
cache_free(struct cache *cache)
{
	if (cache != NULL)
		db_free(cache->db);
	free(cache);
}

void
cache_recheck(struct cache *cache)
{
	db_recheck(cache->db);
}

uint64_t
cache_size(const struct cache *cache)
{
	return db_size(cache->db);
}

enum status
cache_damaged(struct cache *cache, const char *what, struct error *err)
{
	return db_damage(cache->db, what, err);
}

void
cache_entries_free(struct cache_entries *entries)
{
	for (size_t i = 0; i < entries->cap; i++)
		buf_free(&entries->items[i].bytes);
	free(entries->items);
	*entries = (struct cache_entries){ 0 };
}

/* The slot after the last.  cache_entries_keep makes it count. */
static struct cache_entry *
cache_entries_slot(struct cache_entries *entries)
{
	if (entries->count == entries->cap) {
		entries->items = xreallocarray(
		    entries->items, entries->cap + 1, sizeof(*entries->items));
		entries->items[entries->cap++] = (struct cache_entry){ 0 };
	}
	return &entries->items[entries->count];
}

static void
cache_entries_keep(struct cache_entries *entries, const struct keyring *keys)
{
	if (record_is_trusted(&entries->items[entries->count].record, keys))
		entries->count++;
	else
		entries->untrusted++;
}

static enum status
find_by_alias(struct db_txn *txn, void *arg, struct error *err)
{
	struct query *q = arg;
	struct alias_key key;
	struct str digests;

	if (db_get(txn, TABLE_ALIASES, alias_key_make(&key, q->kind, q->value),
		&digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	for (; digests.len >= DIGEST_SIZE;
	     digests = str_skip(digests, DIGEST_SIZE)) {
		struct cache_entry *cached = cache_entries_slot(q->found);
		const struct record *record = &cached->record;
		struct digest digest;
		bool found;

		memcpy(digest.bytes, digests.ptr, DIGEST_SIZE);
		if (summary_get(txn, &digest, cached, &found, err) != STATUS_OK)
			return STATUS_STORAGE;
		if (!found ||
		    !(q->kind == ALIAS_ARXIV
			    ? str_eq(record_arxiv_id(record), q->value)
			    : record_lists_doi(record, q->value)))
			return db_damaged(
			    txn, "an alias has lost its record", err);
		cache_entries_keep(q->found, q->cache->keys);
	}
	return STATUS_OK;
}

static bool
range_visit(struct str key, struct str frame, void *arg)
{
	struct query *q = arg;

	q->unsound = key.len != DIGEST_SIZE;
	if (q->unsound)
		return false;
	memcpy(q->from.bytes, key.ptr, DIGEST_SIZE);

	q->more = q->found->count + q->found->untrusted == q->limit;
	if (q->more)
		return false;
	q->unsound = !summary_read(frame, cache_entries_slot(q->found));
	if (!q->unsound)
		cache_entries_keep(q->found, q->cache->keys);
	return !q->unsound;
}

static enum status
find_by_number(struct db_txn *txn, void *arg, struct error *err)
{
	struct query *q = arg;
	struct digest first, last;

	number_range(q->value, &first, &last);
	if (db_scan_range(txn, TABLE_SUMMARIES, digest_str(&first),
		digest_str(&last), range_visit, q, err) != STATUS_OK)
		return STATUS_STORAGE;
	return q->unsound ? db_damaged(txn, "a summary is unreadable", err)
			  : STATUS_OK;
}

static enum status
find_next_batch(struct db_txn *txn, void *arg, struct error *err)
{
	struct query *q = arg;
	struct digest from = q->from;

	q->more = false;
	if (db_scan(txn, TABLE_SUMMARIES, digest_str(&from), range_visit, q,
		err) != STATUS_OK)
		return STATUS_STORAGE;
	return q->unsound ? db_damaged(txn, "a summary is unreadable", err)
			  : STATUS_OK;
}

enum status
cache_find(struct cache *cache, enum alias_kind kind, struct str value,
    struct cache_entries *found, struct error *err)
{
	struct query q = { .cache = cache,
		.kind = kind,
		.value = value,
		.found = found,
		.limit = SIZE_MAX };

	found->count = found->untrusted = 0;
	return db_read(cache->db,
	    kind == ALIAS_NUMBER ? find_by_number : find_by_alias, &q, err);
}

enum status
cache_scan(struct cache *cache, cache_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err)
{
	struct cache_entries batch = { 0 };
	struct query q = { .cache = cache,

		.found = &batch,
		.limit = SCAN_BATCH,
		.more = true };
	enum status status = STATUS_OK;
	bool going = true;

	while (status == STATUS_OK && going && q.more) {
		batch.count = batch.untrusted = 0;
		status = db_read(cache->db, find_next_batch, &q, err);
		for (size_t i = 0; going && i < batch.count; i++)
			going = visit(&batch.items[i], arg);
		if (untrusted != NULL)
			*untrusted += batch.untrusted;
	}
	cache_entries_free(&batch);
	return status;
}

static enum status
document_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct document_query *q = arg;
	char serial[SERIAL_SIZE];
	struct str frame;
	bool found;

	if (summary_get(txn, q->digest, q->cached, &found, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (!found)
		return error_set(
		    err, STATUS_NOT_CACHED, "the record has just been removed");
	pack_be(serial, q->cached->serial, SERIAL_SIZE);
	if (db_get(txn, TABLE_DOCUMENTS, str_make(serial, SERIAL_SIZE), &frame,
		err) != STATUS_OK)
		return STATUS_STORAGE;
	buf_set(&q->frame, frame);
	return STATUS_OK;
}

enum status
cache_document(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *out, struct error *err)
{
	struct document_query q = { .digest = digest, .cached = cached };
	enum status status = db_read(cache->db, document_get, &q, err);
	struct freshness freshness;
	struct str keys;

	if (status == STATUS_OK &&
	    !document_read(buf_str(&q.frame), out, &keys, &freshness))
		status =
		    cache_damaged(cache, "a record has lost its document", err);

	buf_free(&q.frame);
	return status;
}

static enum status
hosts_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct hosts_query *q = arg;
	struct unpack in = { STR_NONE, false };
	struct str fingerprint, url;

	if (db_get(txn, TABLE_NOTES, KEY_HOSTS, &in.rest, err) != STATUS_OK)
		return STATUS_STORAGE;
	while (host_next(&in, &fingerprint, &url))
		if (keyring_find(q->keys, fingerprint.ptr) != NULL) {
			buf_add(q->out, url);
			buf_add_byte(q->out, ' ');
		}
	return STATUS_OK;
}

enum status
cache_hosts(struct cache *cache, struct buf *out, struct error *err)
{
	struct hosts_query q = { cache->keys, out };

	return db_read(cache->db, hosts_get, &q, err);
}
