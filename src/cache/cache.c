/* Reading the cache: look-ups, scans and notes. */
#include <stdlib.h>

#include "cache/private.h"

/* What one transaction of a scan copies out. */
#define SCAN_SUMMARIES 256
#define SCAN_DOCUMENT_BYTES (256 * KIB)

/* A look-up, or a scan of summaries. */
struct summary_query {
	struct cache *cache;
	enum alias_kind kind;
	struct str value;
	struct cache_entries *found;
	bool as_stored; /* untrusted and outdated ones are wanted too */
	struct digest from;
	size_t limit;
	bool more;    /* the limit was reached, and from is where to go on */
	bool unsound; /* a summary could not be decoded */
};

struct document_query {
	const struct digest *digest;
	struct cache_entry *cached;
	struct buf *frame;
};

struct document_scan {
	unsigned table; /* whose order is followed */
	struct db_txn *txn;
	struct buf from, next; /* keys; next is empty at the end */
	struct cache_entry cached;
	struct buf frame, frames; /* frames has them as encoded strings */
	enum status status;
	struct error *err;
};

struct note_query {
	struct str key;
	struct buf *value;
	uint64_t records;
};

void
cache_init(struct cache *cache, struct db *db, const struct keyring *keys)
{
	*cache = (struct cache){ .db = db, .keys = keys };
	pthread_mutex_init(&cache->remade_lock, NULL);
}

struct cache *
cache_new(const char *dir, const struct keyring *keys)
{
	struct cache *cache = xmalloc(sizeof(*cache));

	cache_init(cache, db_new(dir, &cache_schema), keys);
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
	remade_flush(cache);
	pthread_mutex_destroy(&cache->remade_lock);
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

/* The slot after the last.  entries_keep makes it count. */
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

static void
entries_keep(struct summary_query *q)
{
	struct cache_entries *found = q->found;

	if (q->as_stored ||
	    record_is_trusted(
		&found->items[found->count].record, q->cache->keys))
		found->count++;
	else
		found->untrusted++;
}

static enum status
find_by_alias(struct db_txn *txn, void *arg, struct error *err)
{
	struct summary_query *q = arg;
	struct alias_key key;
	struct digest digest;
	struct str digests;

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
		entries_keep(q);
	}
	return STATUS_OK;
}

static bool
summary_visit(struct str key, struct str frame, void *arg)
{
	struct summary_query *q = arg;

	q->unsound = !digests_next(&key, &q->from) || key.len > 0;
	q->more = q->found->count + q->found->untrusted == q->limit;
	if (q->unsound || q->more)
		return false;
	q->unsound = !summary_read(frame, entries_slot(q->found));
	if (!q->unsound)
		entries_keep(q);
	return !q->unsound;
}

/* Reads the other records of the one paper that was found, if it has any. */
static enum status
latest_version_find(
    struct db_txn *txn, struct summary_query *q, struct error *err)
{
	struct cache_entries *found = q->found;
	struct cache_entry *other = entries_slot(found);
	const struct record *record = &found->items[0].record;
	struct str id = record_arxiv_id(record), digests = STR_NONE;
	struct alias_key key;
	struct digest digest;

	found->latest_version = record->version;
	if (id.ptr != NULL &&
	    db_get(txn, TABLE_ALIASES, alias_key_make(&key, ALIAS_ARXIV, id),
		&digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	while (digests_next(&digests, &digest)) {
		bool stored = false;

		if (!digest_eq(&digest, &record->digest) &&
		    summary_get(txn, &digest, other, &stored, err) != STATUS_OK)
			return STATUS_STORAGE;
		if (stored && other->record.version > found->latest_version &&
		    record_is_trusted(&other->record, q->cache->keys))
			found->latest_version = other->record.version;
	}
	return STATUS_OK;
}

static enum status
find_by_number(struct db_txn *txn, void *arg, struct error *err)
{
	struct summary_query *q = arg;
	struct digest first, last;

	number_range(q->value, &first, &last);
	if (db_scan_range(txn, TABLE_SUMMARIES, digest_str(&first),
		digest_str(&last), summary_visit, q, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (q->unsound)
		return db_damaged(txn, "a summary is unreadable", err);
	return q->found->count == 1 ? latest_version_find(txn, q, err)
				    : STATUS_OK;
}

static enum status
find_next_batch(struct db_txn *txn, void *arg, struct error *err)
{
	struct summary_query *q = arg;
	struct digest from = q->from;

	q->more = false;
	if (db_scan(txn, TABLE_SUMMARIES, digest_str(&from), summary_visit, q,
		err) != STATUS_OK)
		return STATUS_STORAGE;
	return q->unsound ? db_damaged(txn, "a summary is unreadable", err)
			  : STATUS_OK;
}

static enum status
query_run(struct summary_query *q, db_work *find, struct error *err)
{
	q->found->count = q->found->untrusted = 0;
	q->found->latest_version = 0;
	if (db_read(q->cache->db, find, q, err) != STATUS_OK)
		return STATUS_STORAGE;
	return q->as_stored ? STATUS_OK
			    : entries_remake(q->cache, q->found, err);
}

enum status
cache_find(struct cache *cache, enum alias_kind kind, struct str value,
    struct cache_entries *found, struct error *err)
{
	struct summary_query q = { .cache = cache,
		.kind = kind,
		.value = value,
		.found = found,
		.limit = SIZE_MAX };

	return query_run(
	    &q, kind == ALIAS_NUMBER ? find_by_number : find_by_alias, err);
}

static enum status
summaries_scan(struct summary_query q, uint64_t after, cache_visit *visit,
    void *arg, uint64_t *untrusted, struct error *err)
{
	struct cache_entries batch = { 0 };
	enum status status;
	bool going = true;

	q.found = &batch;
	q.limit = SCAN_SUMMARIES;
	do {
		status = query_run(&q, find_next_batch, err);
		for (size_t i = 0; going && i < batch.count; i++)
			if (batch.items[i].serial > after &&
			    (q.as_stored ||
				!summary_is_outdated(&batch.items[i])))
				going = visit(&batch.items[i], arg);
		if (untrusted != NULL)
			*untrusted += batch.untrusted;
	} while (status == STATUS_OK && going && q.more);
	cache_entries_free(&batch);
	return status;
}

enum status
cache_scan(struct cache *cache, cache_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err)
{
	return summaries_scan((struct summary_query){ .cache = cache }, 0,
	    visit, arg, untrusted, err);
}

enum status
cache_scan_since(struct cache *cache, uint64_t after, cache_visit *visit,
    void *arg, struct error *err)
{
	return summaries_scan(
	    (struct summary_query){ .cache = cache, .as_stored = true }, after,
	    visit, arg, NULL, err);
}

static enum status
stored_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct document_query *q = arg;
	bool found;

	if (summary_get(txn, q->digest, q->cached, &found, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (!found)
		return error_set(
		    err, STATUS_NOT_CACHED, "the record has just been removed");
	return document_get(txn, q->cached->serial, q->frame, err);
}

enum status
cache_stored_get(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *frame, struct error *err)
{
	struct digest wanted = *digest; /* it may lie in cached */
	struct document_query q = { &wanted, cached, frame };

	return db_read(cache->db, stored_get, &q, err);
}

static enum status
text_read(struct cache *cache, struct str frame, struct buf *text,
    struct str *keys, struct error *err)
{
	struct freshness freshness;

	return document_read(frame, text, keys, &freshness)
	    ? STATUS_OK
	    : cache_damaged(cache, "a record has lost its document", err);
}

enum status
cache_document(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *out, struct error *err)
{
	struct buf frame = { 0 };
	enum status status =
	    cache_stored_get(cache, digest, cached, &frame, err);
	struct str keys;

	if (status == STATUS_OK && summary_is_outdated(cached))
		status = summary_remake(cache, cached, buf_str(&frame), err);
	if (status == STATUS_OK)
		status = text_read(cache, buf_str(&frame), out, &keys, err);
	buf_free(&frame);
	return status;
}

static bool
frame_collect(struct str key, struct str value, void *arg)
{
	struct document_scan *s = arg;

	if (s->frames.len >= SCAN_DOCUMENT_BYTES) {
		buf_set(&s->next, key);
		return false;
	}
	if (s->table == TABLE_SUMMARIES) {
		s->status = summary_read(value, &s->cached)
		    ? document_get(s->txn, s->cached.serial, &s->frame, s->err)
		    : db_damaged(s->txn, "a summary is unreadable", s->err);
		value = buf_str(&s->frame);
	}
	encode_str(&s->frames, value);
	return s->status == STATUS_OK;
}

static enum status
frames_collect(struct db_txn *txn, void *arg, struct error *err)
{
	struct document_scan *s = arg;

	s->txn = txn;
	s->frames.len = s->next.len = 0;
	if (db_scan(txn, s->table, buf_str(&s->from), frame_collect, s, err) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	buf_set(&s->from, buf_str(&s->next));
	return s->status;
}

/* keys are those in a document's frame. */
static bool
keys_are_trusted(struct str keys, const struct keyring *ring)
{
	size_t trusted = 0;

	for (size_t at = 0; at + KEY_SIZE <= keys.len; at += KEY_SIZE) {
		struct digest fingerprint;

		digest_compute(str_make(keys.ptr + at, KEY_SIZE), &fingerprint);
		if (keyring_find(ring, fingerprint.bytes) != NULL)
			trusted += KEY_SIZE;
	}
	return trusted > 0 && trusted == keys.len;
}

enum status
cache_scan_documents(struct cache *cache, uint64_t after,
    cache_document_visit *visit, void *arg, uint64_t *untrusted,
    struct error *err)
{
	struct document_scan s = { .err = err,
		.table = after > 0 ? TABLE_DOCUMENTS : TABLE_SUMMARIES };
	struct buf text = { 0 };
	struct number_key key;
	struct str keys;

	if (after > 0)
		buf_set(&s.from, number_key_make(&key, after + 1));
	do {
		s.status = db_read(cache->db, frames_collect, &s, err);
		for (struct decoder in = { buf_str(&s.frames), false };
		     s.status == STATUS_OK && in.rest.len > 0;) {
			s.status = text_read(
			    cache, decode_str(&in), &text, &keys, err);
			if (s.status != STATUS_OK)
				goto out;
			if (!keys_are_trusted(keys, cache->keys)) {
				if (untrusted != NULL)
					++*untrusted;
			} else if (!visit(buf_str(&text), arg)) {
				goto out;
			}
		}
	} while (s.status == STATUS_OK && s.from.len > 0);
out:
	buf_free(&s.from);
	buf_free(&s.next);
	buf_free(&s.cached.bytes);
	buf_free(&s.frame);
	buf_free(&s.frames);
	buf_free(&text);
	return s.status;
}

static enum status
note_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct note_query *q = arg;
	struct str value;

	if (db_get(txn, TABLE_NOTES, q->key, &value, err) != STATUS_OK)
		return STATUS_STORAGE;
	buf_set(q->value, value);
	q->records = db_count(txn, TABLE_SUMMARIES);
	return STATUS_OK;
}

enum status
cache_note_get(
    struct cache *cache, struct str key, struct buf *value, struct error *err)
{
	struct note_query q = { key, value, 0 };

	return db_read(cache->db, note_get, &q, err);
}

static enum status
number_get(struct cache *cache, struct str key, uint64_t *number,
    uint64_t *records, struct error *err)
{
	struct buf value = { 0 };
	struct note_query q = { key, &value, 0 };
	enum status status = db_read(cache->db, note_get, &q, err);

	*number = decode_be(value.ptr, value.len);
	*records = q.records;
	buf_free(&value);
	return status;
}

enum status
cache_mark(
    struct cache *cache, uint64_t *serial, uint64_t *records, struct error *err)
{
	return number_get(cache, KEY_SERIAL, serial, records, err);
}

enum status
cache_identity(struct cache *cache, uint64_t *identity, struct error *err)
{
	uint64_t records;

	return number_get(cache, KEY_IDENTITY, identity, &records, err);
}

enum status
cache_hosts(struct cache *cache, struct buf *out, struct error *err)
{
	struct buf hosts = { 0 };
	enum status status = cache_note_get(cache, KEY_HOSTS, &hosts, err);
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
