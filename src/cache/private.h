/*
 * records.mdb, format 2, whose layout is in pith-cache(5).  Only documents are
 * needed: the other tables are derived from them.  They are keyed by a rising
 * serial number, so that they are appended and fill their pages.
 */

#ifndef PITH_CACHE_PRIVATE_H
#define PITH_CACHE_PRIVATE_H

#include <stdatomic.h>

#include "base/limits.h"
#include "cache/cache.h"
#include "db/db.h"

enum {
	TABLE_SUMMARIES, /* digest: summary frame */
	TABLE_DOCUMENTS, /* serial: document frame */
	TABLE_ALIASES,   /* alias key: digests, end to end */
	TABLE_NOTES,     /* the keys below, and those of cache_bookmark_put */
	TABLE_SERIALS    /* serial: digest.  Format 1 lacks it */
};

#define KEY_SERIAL STR("serial")
#define KEY_IDENTITY STR("identity")
#define KEY_HOSTS STR("hosts")
/* The version that every summary has reached. */
#define KEY_FACTS STR("facts")

struct cache {
	struct db *db;
	const struct keyring *keys;
	atomic_bool migration_tried;
};

/* format.c */

extern const struct db_schema cache_schema;

/*
 * A frame is a stored value that can be found and checked without LMDB's help:
 *
 *	4 bytes	"\x89PTH"
 *	1	kind
 *	4	length of the payload, big-endian
 *	8	checksum of the payload, seeded with the kind
 *		payload
 */
#define FRAME_MAGIC STR("\x89PTH")
#define FRAME_HEADER_SIZE 17

enum frame_kind {
	FRAME_DOCUMENT = 'D',
	FRAME_SUMMARY = 'S'
};

/* Empties out and starts a frame.  Append the payload, and then close it. */
void frame_open(struct buf *out, enum frame_kind kind);
void frame_close(struct buf *out);

/* The size that a header claims for its frame; 0 if there is no header. */
size_t frame_size(struct str bytes);

/* Whether bytes are exactly one sound frame of that kind. */
bool frame_read(struct str bytes, enum frame_kind kind, struct str *payload);

/* Room for a serial, or another number, as a key or a note. */
struct number_key {
	char bytes[8];
};

struct str number_key_make(struct number_key *key, uint64_t number);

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

/* Removes the first of a list of digests.  False if there is none. */
bool digests_next(struct str *list, struct digest *digest);

/* Where digest is in a list of digests; list.len if it is not. */
size_t digests_find(struct str list, const struct digest *digest);

/* Replaces out with a summary's frame.  record must not be outdated. */
void summary_write(struct buf *out, const struct record *record,
    const struct freshness *freshness, uint64_t serial);

/*
 * Copies a frame, whose bytes have been checked, into cached and decodes it.
 * False if it is malformed.
 */
bool summary_read(struct str frame, struct cache_entry *cached);

/* Reads a summary as it is stored.  Sets *found to whether there is one. */
enum status summary_get(struct db_txn *txn, const struct digest *digest,
    struct cache_entry *cached, bool *found, struct error *err);

/* Whether another version of pith derived it. */
static inline bool
summary_is_outdated(const struct cache_entry *cached)
{
	return cached->record.facts_version != RECORD_FACTS_VERSION;
}

/*
 * If cached is outdated, derives it again from the stored document, at the cost
 * of one verification.  Nothing is written.
 */
enum status summary_update(
    struct db_txn *txn, struct cache_entry *cached, struct error *err);

/* keys are those that it was verified under, to do so again later. */
void document_write(struct buf *out, struct str text, struct str keys,
    const struct freshness *freshness);

/* text may be NULL.  The others borrow from frame.  False if it is unsound. */
bool document_read(struct str frame, struct buf *text, struct str *keys,
    struct freshness *freshness);

/* Replaces frame with a document's; it is empty if there is none. */
enum status document_get(
    struct db_txn *txn, uint64_t serial, struct buf *frame, struct error *err);

/* Adds the keys that document_read gives to a ring. */
void document_keys_add(struct keyring *ring, struct str keys);

/* One learned host: the key of the bundle that named it, and its base URL. */
bool host_next(struct decoder *in, struct str *fingerprint, struct str *url);

/* compress.c.  Any thread may call these. */

void compress_add(struct buf *out, struct str document);

/*
 * Replaces out.  False if compressed is unsound, or gives more than a document
 * may hold.
 */
bool compress_undo(struct str compressed, struct buf *out);

/* cache.c */

struct cache_state {
	uint64_t serial, records, identity; /* see cache_mark, cache_identity */
	bool migrated; /* no summary is outdated, and each has its serial */
};

/* arg is the struct cache_state to fill in. */
db_work state_get;

/* What else is cached of a record's paper. */
struct versions {
	unsigned highest;
	bool any, same; /* any record at all; one of the same version */
};

/* Counts the paper's other trusted records.  scratch is overwritten. */
enum status versions_get(struct db_txn *txn, const struct cache *cache,
    const struct record *record, struct cache_entry *scratch,
    struct versions *versions, struct error *err);

/* As cache_get, with no migration.  frame, unless NULL, gets the document's. */
enum status entry_load(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *frame, struct error *err);

/* write.c */

/*
 * Derives the outdated summaries again.  It gives up if the file is busy or
 * cannot be written; a later run does the rest.
 */
void summaries_migrate(struct cache *cache, uint64_t records);

/* repair.c */

/* Reads every table, and compares each with the others. */
enum status cache_tables_check(struct cache *cache, struct error *err);

#endif
