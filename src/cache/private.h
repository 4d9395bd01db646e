/*
 * records.mdb, format 1, whose layout is in pith-cache(5).  Only documents are
 * needed: the other tables are derived from them.  They are keyed by a rising
 * serial number, so that they are appended and fill their pages.
 */

#ifndef PITH_CACHE_PRIVATE_H
#define PITH_CACHE_PRIVATE_H

#include <pthread.h>

#include "base/limits.h"
#include "cache/cache.h"
#include "db/db.h"

enum {
	TABLE_SUMMARIES, /* digest: summary frame */
	TABLE_DOCUMENTS, /* serial: document frame */
	TABLE_ALIASES,   /* alias key: digests, end to end */
	TABLE_NOTES      /* the keys below, and those of cache_note_put */
};

#define KEY_SERIAL STR("serial")
#define KEY_IDENTITY STR("identity")
#define KEY_HOSTS STR("hosts")

struct cache {
	struct db *db;
	const struct keyring *keys;

	/* Summaries that were made again, and are yet to be written back. */
	pthread_mutex_t remade_lock;
	struct buf remade;       /* their frames, as encoded strings */
	_Atomic bool unwritable; /* writing back has failed */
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

/* A serial, or another number, as a key or a note. */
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

/* record must not be outdated. */
void summary_write(struct buf *out, const struct record *record,
    const struct freshness *freshness, uint64_t serial);

/*
 * Copies a frame, whose bytes have been checked, into cached and decodes it.
 * False if it is malformed.
 */
bool summary_read(struct str frame, struct cache_entry *cached);

/* Sets *found to whether there is one. */
enum status summary_get(struct db_txn *txn, const struct digest *digest,
    struct cache_entry *cached, bool *found, struct error *err);

/* Whether another version of pith derived it. */
static inline bool
summary_is_outdated(const struct cache_entry *cached)
{
	return cached->record.facts_version != RECORD_FACTS_VERSION;
}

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

/* cache.c */

/* A cache over db, which stays the caller's. */
void cache_init(struct cache *cache, struct db *db, const struct keyring *keys);

/* Reads a summary as it is stored, and with it its document's frame. */
enum status cache_stored_get(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *frame, struct error *err);

/* remake.c */

/* Derives a summary again from its document's frame, in memory. */
enum status summary_remake(struct cache *cache, struct cache_entry *cached,
    struct str frame, struct error *err);

/* Does so for each entry that is outdated, and soon writes those back. */
enum status entries_remake(
    struct cache *cache, struct cache_entries *entries, struct error *err);

/* Writes back now, unless that would mean waiting. */
void remade_flush(struct cache *cache);

/* write.c.  frames are those of summaries, as encoded strings. */

/* Puts each in the place of the outdated one, as db_try_write would. */
enum status summaries_write_back(
    struct cache *cache, struct str frames, struct error *err);

/* Gives the record of each the later of the two summaries' times. */
enum status summaries_merge_times(
    struct cache *cache, struct str frames, struct error *err);

/* check.c */

/* Reads every table, and compares each with the others. */
enum status cache_tables_check(struct cache *cache, struct error *err);

#endif
