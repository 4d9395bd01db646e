/*
 * records.mdb, format 1.  pith-cache(5) has the layout.  Documents are keyed by
 * a rising serial number, so that they are appended and fill their pages.
 */

#ifndef PITH_CACHE_PRIVATE_H
#define PITH_CACHE_PRIVATE_H

#include "cache/cache.h"
#include "db/db.h"

enum {
	TABLE_SUMMARIES, /* digest: summary frame */
	TABLE_DOCUMENTS, /* serial: document frame */
	TABLE_ALIASES,   /* alias key: digests, end to end */
	TABLE_NOTES      /* KEY_SERIAL and KEY_HOSTS */
};

#define KEY_SERIAL STR("serial")
#define KEY_HOSTS STR("hosts")
#define SERIAL_SIZE 8

struct cache {
	struct db *db;
	const struct keyring *keys;
};

extern const struct db_schema cache_schema;

struct alias_key {
	char bytes[1 + DIGEST_SIZE];
};

struct str alias_key_make(
    struct alias_key *key, enum alias_kind kind, struct str value);

/* Calls visit with the key of each alias that is filed for record. */
typedef enum status alias_key_visit(
    struct str key, const struct record *record, void *arg, struct error *err);
enum status alias_keys_each(const struct record *record, alias_key_visit *visit,
    void *arg, struct error *err);

/* Where digest is in a list of digests; list.len if it is not. */
size_t digests_find(struct str list, const struct digest *digest);

void summary_write(struct buf *out, const struct record *record,
    const struct freshness *freshness, uint64_t serial);

/*
 * Copies a frame, whose bytes have been checked, into held and decodes it.
 * False if it is malformed.
 */
bool summary_read(struct str frame, struct cache_entry *cached);

/* Sets *found to whether there is one. */
enum status summary_get(struct db_txn *txn, const struct digest *digest,
    struct cache_entry *cached, bool *found, struct error *err);

/*
 * keys are those that it was verified under, so that a rebuild can do so again.
 */
void document_write(struct buf *out, struct str text, struct str keys,
    const struct freshness *freshness);

/* text may be NULL.  The others borrow from frame.  False if it is unsound. */
bool document_read(struct str frame, struct buf *text, struct str *keys,
    struct freshness *freshness);

/* One learned host: the key of the bundle that named it, and its base URL. */
bool host_next(struct unpack *in, struct str *fingerprint, struct str *url);

#endif
