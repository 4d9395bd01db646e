/* Reading the cache: look-ups, scans and notes. */
#include <stdlib.h>

#include "cache/private.h"

/* A look-up by alias. */
struct query {
	struct cache *cache;
	enum alias_kind kind;
	struct str value;
	struct cache_entries *found;
	struct db_txn *txn;
	enum status status;
	struct error *err;
};

struct load {
	struct digest digest;
	struct cache_entry *cached;
	struct buf *frame;
};

struct scan {
	struct cache *cache;
	uint64_t after;      /* the serial */
	uint64_t *untrusted; /* if NULL, those are visited too */
	cache_visit *visit;
	void *arg;
	struct cache_entry cached;
	enum status status;
	struct error *err;
};

struct bookmark {
	struct str key;
	struct buf *value;
};

struct cache *
cache_new(const char *dir, const struct keyring *keys)
{
	struct cache *cache = xmalloc(sizeof(*cache));

	*cache =
	    (struct cache){ .db = db_new(dir, &cache_schema), .keys = keys };
	return cache;
}

const struct keyring *
cache_keys(const struct cache *cache)
{
	return cache->keys;
}

void
cache_free(struct cache *cache)
{
	if (cache == NULL)
		return;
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

enum status
state_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct str serial, identity, facts;

	if (db_get(txn, TABLE_NOTES, KEY_SERIAL, &serial, err) != STATUS_OK ||
	    db_get(txn, TABLE_NOTES, KEY_IDENTITY, &identity, err) !=
		STATUS_OK ||
	    db_get(txn, TABLE_NOTES, KEY_FACTS, &facts, err) != STATUS_OK)
		return STATUS_STORAGE;
	*(struct cache_state *)arg = (struct cache_state){
		.serial = decode_be(serial.ptr, serial.len),
		.records = db_count(txn, TABLE_SUMMARIES),
		.identity = decode_be(identity.ptr, identity.len),
		.migrated =
		    decode_be(facts.ptr, facts.len) == RECORD_FACTS_VERSION,
	};
	return STATUS_OK;
}

/*
 * The first read of each run migrates the summaries of an earlier release.
 * Nothing depends on its success: until then, each is derived as it is read.
 */
static void
migrate_once(struct cache *cache)
{
	struct cache_state state;
	struct error ignored;

	if (cache->migration_tried ||
	    atomic_exchange(&cache->migration_tried, true))
		return;
	if (db_read(cache->db, state_get, &state, &ignored) == STATUS_OK &&
	    !state.migrated && state.records > 0)
		summaries_migrate(cache, state.records);
}

void
cache_entries_free(struct cache_entries *entries)
{
	for (size_t i = 0; i < entries->cap; i++)
		buf_free(&entries->items[i].bytes);
	free(entries->items);
	*entries = (struct cache_entries){ 0 };
}

/* Room for one more entry, which counts only after entries_keep. */
static struct cache_entry *
entries_slot(struct cache_entries *entries)
{
	if (entries->count == entries->cap) {
		entries->items = xreallocarray(
		    entries->items, entries->cap + 1, sizeof(*entries->items));
		entries->items[entries->cap++] = (struct cache_entry){ 0 };
	}
	return &entries->items[entries->count];
}

static enum status
entries_keep(struct query *q)
{
	struct cache_entries *found = q->found;
	struct cache_entry *cached = &found->items[found->count];

	if (record_is_trusted(&cached->record, q->cache->keys))
		found->count++;
	else
		found->untrusted++;
	return summary_update(q->txn, cached, q->err);
}

static enum status
find_by_alias(struct db_txn *txn, void *arg, struct error *err)
{
	struct query *q = arg;
	struct alias_key key;
	struct digest digest;
	struct str digests;

	q->txn = txn;
	if (db_get(txn, TABLE_ALIASES, alias_key_make(&key, q->kind, q->value),
		&digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	while (digests_next(&digests, &digest)) {
		struct cache_entry *cached = entries_slot(q->found);
		const struct record *record = &cached->record;
		bool found;

		if (summary_get(txn, &digest, cached, &found, err) != STATUS_OK)
			return STATUS_STORAGE;
		if (!found ||
		    !(q->kind == ALIAS_ARXIV
			    ? str_eq(record_arxiv_id(record), q->value)
			    : record_lists_doi(record, q->value)))
			return db_damaged(
			    txn, "an alias has lost its record", err);
		if (entries_keep(q) != STATUS_OK)
			return STATUS_STORAGE;
	}
	return STATUS_OK;
}

static bool
number_visit(struct str key, struct str frame, void *arg)
{
	struct query *q = arg;

	q->status = key.len == DIGEST_SIZE &&
		summary_read(frame, entries_slot(q->found))
	    ? entries_keep(q)
	    : db_damaged(q->txn, "a summary is unreadable", q->err);
	return q->status == STATUS_OK;
}

enum status
versions_get(struct db_txn *txn, const struct cache *cache,
    const struct record *record, struct cache_entry *scratch,
    struct versions *versions, struct error *err)
{
	struct str id = record_arxiv_id(record), digests = STR_NONE;
	const struct record *other = &scratch->record;
	struct alias_key key;
	struct digest digest;

	*versions = (struct versions){ 0 };
	if (id.ptr != NULL &&
	    db_get(txn, TABLE_ALIASES, alias_key_make(&key, ALIAS_ARXIV, id),
		&digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	while (digests_next(&digests, &digest)) {
		bool found = false;

		if (!digest_eq(&digest, &record->digest) &&
		    summary_get(txn, &digest, scratch, &found, err) !=
			STATUS_OK)
			return STATUS_STORAGE;
		if (!found || !record_is_trusted(other, cache->keys))
			continue;
		versions->any = true;
		versions->same |= other->version == record->version;
		if (other->version > versions->highest)
			versions->highest = other->version;
	}
	return STATUS_OK;
}

static enum status
find_by_number(struct db_txn *txn, void *arg, struct error *err)
{
	struct query *q = arg;
	struct cache_entry *scratch;
	struct versions versions;
	struct digest first, last;
	enum status status;

	q->txn = txn;
	number_range(q->value, &first, &last);
	if (db_scan_range(txn, TABLE_SUMMARIES, digest_str(&first),
		digest_str(&last), number_visit, q, err) != STATUS_OK ||
	    q->status != STATUS_OK)
		return STATUS_STORAGE;
	if (q->found->count != 1)
		return STATUS_OK;
	scratch = entries_slot(q->found);
	status = versions_get(
	    txn, q->cache, &q->found->items[0].record, scratch, &versions, err);
	q->found->latest_version = versions.highest;
	return status;
}

enum status
cache_find(struct cache *cache, enum alias_kind kind, struct str value,
    struct cache_entries *found, struct error *err)
{
	struct query q = { cache, kind, value, found, .err = err };

	migrate_once(cache);
	found->count = found->untrusted = 0;
	found->latest_version = 0;
	return db_read(cache->db,
	    kind == ALIAS_NUMBER ? find_by_number : find_by_alias, &q, err);
}

static enum status
load_run(struct db_txn *txn, void *arg, struct error *err)
{
	struct load *load = arg;
	bool found;

	if (summary_get(txn, &load->digest, load->cached, &found, err) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	if (!found)
		return error_set(
		    err, STATUS_NOT_CACHED, "the record has just been removed");
	if (load->frame != NULL &&
	    document_get(txn, load->cached->serial, load->frame, err) !=
		STATUS_OK)
		return STATUS_STORAGE;
	return summary_update(txn, load->cached, err);
}

enum status
entry_load(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *frame, struct error *err)
{
	/* The digest is copied, as it may lie in cached. */
	struct load load = { *digest, cached, frame };

	return db_read(cache->db, load_run, &load, err);
}

enum status
cache_get(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct error *err)
{
	migrate_once(cache);
	return entry_load(cache, digest, cached, NULL, err);
}

enum status
cache_document(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *text, struct error *err)
{
	struct buf frame = { 0 };
	enum status status = entry_load(cache, digest, cached, &frame, err);
	struct freshness freshness;
	struct str keys;

	if (status == STATUS_OK &&
	    !document_read(buf_str(&frame), text, &keys, &freshness))
		status =
		    cache_damaged(cache, "a record has lost its document", err);
	buf_free(&frame);
	return status;
}

/* Visits s->cached, if the scan wants it. */
static bool
scan_deliver(struct scan *s)
{
	if (s->cached.serial <= s->after)
		return true;
	if (s->untrusted != NULL &&
	    !record_is_trusted(&s->cached.record, s->cache->keys)) {
		++*s->untrusted;
		return true;
	}
	return s->visit(&s->cached, s->arg);
}

/* A record that was removed since the walk met it is passed over. */
static bool
scan_load(struct scan *s, const struct digest *digest)
{
	enum status status =
	    entry_load(s->cache, digest, &s->cached, NULL, s->err);

	if (status == STATUS_STORAGE)
		s->status = status;
	return status == STATUS_OK ? scan_deliver(s)
				   : status == STATUS_NOT_CACHED;
}

static bool
scan_summary(struct str key, struct str frame, void *arg)
{
	struct scan *s = arg;

	if (!summary_read(frame, &s->cached) ||
	    !str_eq(key, digest_str(&s->cached.record.digest))) {
		s->status =
		    cache_damaged(s->cache, "a summary is unreadable", s->err);
		return false;
	}
	return summary_is_outdated(&s->cached) && s->cached.serial > s->after
	    ? scan_load(s, &s->cached.record.digest)
	    : scan_deliver(s);
}

static bool
scan_serial(struct str key, struct str value, void *arg)
{
	struct digest digest;

	(void)key;
	return !digests_next(&value, &digest) || scan_load(arg, &digest);
}

/* The table of serials is complete only once the migration is. */
static enum status
scan_run(struct scan *s)
{
	struct cache_state state = { .migrated = false };
	struct db *db = s->cache->db;
	struct number_key first;
	enum status status;

	migrate_once(s->cache);
	if (s->after > 0 && db_read(db, state_get, &state, s->err) != STATUS_OK)
		return STATUS_STORAGE;
	if (state.migrated)
		status = db_walk(db, TABLE_SERIALS, STR(""),
		    number_key_make(&first, s->after + 1), scan_serial, s,
		    s->err);
	else
		status = db_walk(db, TABLE_SUMMARIES, STR(""), STR(""),
		    scan_summary, s, s->err);
	buf_free(&s->cached.bytes);
	return status_worse(status, s->status);
}

enum status
cache_scan(struct cache *cache, cache_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err)
{
	uint64_t uncounted = 0;
	struct scan s = { cache, 0, untrusted != NULL ? untrusted : &uncounted,
		visit, arg, .err = err };

	return scan_run(&s);
}

enum status
cache_scan_since(struct cache *cache, uint64_t after, cache_visit *visit,
    void *arg, struct error *err)
{
	struct scan s = { cache, after, NULL, visit, arg, .err = err };

	return scan_run(&s);
}

static enum status
bookmark_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct bookmark *bookmark = arg;
	struct str value;

	if (db_get(txn, TABLE_NOTES, bookmark->key, &value, err) != STATUS_OK)
		return STATUS_STORAGE;
	buf_set(bookmark->value, value);
	return STATUS_OK;
}

enum status
cache_bookmark_get(
    struct cache *cache, struct str key, struct buf *value, struct error *err)
{
	return db_read(
	    cache->db, bookmark_get, &(struct bookmark){ key, value }, err);
}

enum status
cache_mark(
    struct cache *cache, uint64_t *serial, uint64_t *records, struct error *err)
{
	struct cache_state state = { 0 };
	enum status status = db_read(cache->db, state_get, &state, err);

	*serial = state.serial;
	*records = state.records;
	return status;
}

enum status
cache_identity(struct cache *cache, uint64_t *identity, struct error *err)
{
	struct cache_state state = { 0 };
	enum status status = db_read(cache->db, state_get, &state, err);

	*identity = state.identity;
	return status;
}

enum status
cache_hosts(struct cache *cache, struct buf *out, struct error *err)
{
	struct buf hosts = { 0 };
	enum status status = cache_bookmark_get(cache, KEY_HOSTS, &hosts, err);
	struct decoder in = { buf_str(&hosts), false };
	struct str fingerprint, url;

	while (host_next(&in, &fingerprint, &url))
		if (keyring_find(cache->keys, fingerprint.ptr) != NULL) {
			buf_add(out, url);
			buf_add_byte(out, ' ');
		}
	buf_free(&hosts);
	return status;
}
