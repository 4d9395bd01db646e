/* Holds the tables of records.mdb against each other, in one transaction. */
#include "cache/private.h"

struct audit {
	struct db_txn *txn;
	struct cache_entry cached;
	uint64_t seen;
	enum status status;
	struct error *err;
};

static enum status
alias_check(
    struct str key, const struct record *record, void *arg, struct error *err)
{
	struct audit *a = arg;
	struct str digests;

	if (db_get(a->txn, TABLE_ALIASES, key, &digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (digests_find(digests, &record->digest) == digests.len)
		return db_damaged(a->txn, "a record has lost an alias", err);
	return STATUS_OK;
}

static bool
summary_visit(struct str key, struct str frame, void *arg)
{
	struct audit *a = arg;

	a->seen++;
	if (!summary_read(frame, &a->cached) ||
	    !str_eq(key, digest_str(&a->cached.record.digest)))
		a->status =
		    db_damaged(a->txn, "a summary is unreadable", a->err);
	else
		a->status =
		    alias_keys_each(&a->cached.record, alias_check, a, a->err);
	return a->status == STATUS_OK;
}

/* The scan itself checks each entry's checksum. */
static bool
entry_visit(struct str key, struct str value, void *arg)
{
	(void)key;
	(void)value;
	((struct audit *)arg)->seen++;
	return true;
}

static enum status
audit_run(struct db_txn *txn, void *arg, struct error *err)
{
	struct audit *a = arg;

	a->txn = txn;
	for (unsigned table = TABLE_SUMMARIES; table <= TABLE_NOTES; table++) {
		a->seen = 0;
		if (db_scan(txn, table, STR(""),
			table == TABLE_SUMMARIES ? summary_visit : entry_visit,
			a, err) != STATUS_OK ||
		    a->status != STATUS_OK)
			return STATUS_STORAGE;
		if (a->seen != db_count(txn, table))
			return db_damaged(txn, "a table has lost entries", err);
	}
	if (db_count(txn, TABLE_SUMMARIES) != db_count(txn, TABLE_DOCUMENTS))
		return db_damaged(
		    txn, "summaries and documents differ in number", err);
	return STATUS_OK;
}

enum status
cache_check(struct cache *cache, struct error *err)
{
	struct audit a = { .err = err };
	enum status status = db_read(cache->db, audit_run, &a, err);

	buf_free(&a.cached.bytes);
	return status;
}
