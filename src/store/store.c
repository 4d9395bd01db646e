/* Reading the cache. */
#include <stdlib.h>

#include "store/store_private.h"

#define SCAN_BATCH 256 /* summaries copied out in one transaction */

/* A look-up, or one stretch of a scan. */
struct query {
	struct store *store;
	enum alias_kind kind;
	struct str value;
	struct holdings *found;
	struct digest from;
	size_t limit;
	bool more;    /* the limit was reached, and from is where to go on */
	bool unsound; /* a summary was */
};

struct document_query {
	const struct digest *digest;
	struct held *held;
	struct buf frame;
};

struct hosts_query {
	const struct keyring *keys;
	struct buf *out;
};

struct store *
store_new(const char *dir, const struct keyring *keys)
{
	struct store *store = xmalloc(sizeof(*store));

	*store = (struct store){ db_new(dir, &store_schema), keys };
	return store;
}

void
store_free(struct store *store)
{
	if (store != NULL)
		db_free(store->db);
	free(store);
}

void
store_recheck(struct store *store)
{
	db_recheck(store->db);
}

uint64_t
store_size(const struct store *store)
{
	return db_size(store->db);
}

enum status
store_damaged(struct store *store, const char *what, struct error *err)
{
	return db_damage(store->db, what, err);
}

void
holdings_free(struct holdings *holdings)
{
	for (size_t i = 0; i < holdings->cap; i++)
		buf_free(&holdings->items[i].bytes);
	free(holdings->items);
	*holdings = (struct holdings){ 0 };
}

/* The slot after the last.  holdings_keep makes it count. */
static struct held *
holdings_slot(struct holdings *holdings)
{
	if (holdings->count == holdings->cap) {
		holdings->items = xreallocarray(holdings->items,
		    holdings->cap + 1, sizeof(*holdings->items));
		holdings->items[holdings->cap++] = (struct held){ 0 };
	}
	return &holdings->items[holdings->count];
}

static void
holdings_keep(struct holdings *holdings, const struct keyring *keys)
{
	if (record_is_trusted(&holdings->items[holdings->count].record, keys))
		holdings->count++;
	else
		holdings->untrusted++;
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
		struct held *held = holdings_slot(q->found);
		const struct record *record = &held->record;
		struct digest digest;
		bool found;

		memcpy(digest.bytes, digests.ptr, DIGEST_SIZE);
		if (summary_get(txn, &digest, held, &found, err) != STATUS_OK)
			return STATUS_STORAGE;
		if (!found ||
		    !(q->kind == ALIAS_ARXIV
			    ? str_eq(record_arxiv_id(record), q->value)
			    : record_lists_doi(record, q->value)))
			return db_damaged(
			    txn, "an alias has lost its record", err);
		holdings_keep(q->found, q->store->keys);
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
	q->unsound = !summary_read(frame, holdings_slot(q->found));
	if (!q->unsound)
		holdings_keep(q->found, q->store->keys);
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
store_find(struct store *store, enum alias_kind kind, struct str value,
    struct holdings *found, struct error *err)
{
	struct query q = { .store = store,
		.kind = kind,
		.value = value,
		.found = found,
		.limit = SIZE_MAX };

	found->count = found->untrusted = 0;
	return db_read(store->db,
	    kind == ALIAS_NUMBER ? find_by_number : find_by_alias, &q, err);
}

enum status
store_scan(struct store *store, store_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err)
{
	struct holdings batch = { 0 };
	struct query q = { .store = store,

		.found = &batch,
		.limit = SCAN_BATCH,
		.more = true };
	enum status status = STATUS_OK;
	bool going = true;

	while (status == STATUS_OK && going && q.more) {
		batch.count = batch.untrusted = 0;
		status = db_read(store->db, find_next_batch, &q, err);
		for (size_t i = 0; going && i < batch.count; i++)
			going = visit(&batch.items[i], arg);
		if (untrusted != NULL)
			*untrusted += batch.untrusted;
	}
	holdings_free(&batch);
	return status;
}

static enum status
document_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct document_query *q = arg;
	char serial[SERIAL_SIZE];
	struct str frame;
	bool found;

	if (summary_get(txn, q->digest, q->held, &found, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (!found)
		return error_set(
		    err, STATUS_NOT_CACHED, "the record has just been removed");
	pack_be(serial, q->held->serial, SERIAL_SIZE);
	if (db_get(txn, TABLE_DOCUMENTS, str_make(serial, SERIAL_SIZE), &frame,
		err) != STATUS_OK)
		return STATUS_STORAGE;
	buf_set(&q->frame, frame);
	return STATUS_OK;
}

enum status
store_document(struct store *store, const struct digest *digest,
    struct held *held, struct buf *out, struct error *err)
{
	struct document_query q = { .digest = digest, .held = held };
	enum status status = db_read(store->db, document_get, &q, err);
	struct freshness freshness;
	struct str keys;

	if (status == STATUS_OK &&
	    !document_read(buf_str(&q.frame), out, &keys, &freshness))
		status =
		    store_damaged(store, "a record has lost its document", err);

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
store_hosts(struct store *store, struct buf *out, struct error *err)
{
	struct hosts_query q = { store->keys, out };

	return db_read(store->db, hosts_get, &q, err);
}
