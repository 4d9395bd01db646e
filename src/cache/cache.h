/*
 * The cache of verified records.  It takes nothing but what the verifier made,
 * and serves nothing that rests on a key which is not trusted now.
 */

#ifndef PITH_CACHE_CACHE_H
#define PITH_CACHE_CACHE_H

#include "alias/alias.h"
#include "record/verify.h"

/*
 * How old the evidence for a record is.  A time is 0 if there is no evidence.
 */
struct freshness {
	int64_t checked_at; /* when this copy was known to be current */
	uint64_t etag_url;  /* a checksum of the URL that gave etag */
	struct str etag;    /* may be absent */
	int64_t latest_at;  /* when it was known to be the latest version */
};

/* A stored record, copied out of the file. */
struct cache_entry {
	struct record record;
	struct freshness freshness;
	uint64_t serial; /* see cache_mark */
	struct buf bytes;
};

/* A list that keeps its memory from one use to the next.  Zero it first. */
struct cache_entries {
	struct cache_entry *items;
	size_t count, cap;
	size_t untrusted; /* found, but left out for want of their key */
	/* If a number fits one record: the highest version of its paper's
	 * others. */
	unsigned latest_version;
};

void cache_entries_free(struct cache_entries *entries);

/*
 * A checksum of all the facts in a copy of a record, except when it was built.
 * Two copies with the same checksum differ only in having been signed again.
 */
uint64_t facts_checksum(const struct record *record);

struct cache;

/* Touches no file.  keys must outlive the cache. */
struct cache *cache_new(const char *dir, const struct keyring *keys);
const struct keyring *cache_keys(const struct cache *cache);
void cache_free(struct cache *cache);

/* As db_recheck. */
void cache_recheck(struct cache *cache);

uint64_t cache_size(const struct cache *cache);

/* The error for a record whose stored parts disagree. */
enum status cache_damaged(
    struct cache *cache, const char *what, struct error *err);

/* Finds the records with an arXiv id, a signed DOI, or a number's prefix. */
enum status cache_find(struct cache *cache, enum alias_kind kind,
    struct str value, struct cache_entries *found, struct error *err);

/*
 * Reads the record with a digest, trusted or not.  STATUS_NOT_CACHED if there
 * is none.
 */
enum status cache_get(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct error *err);

/* The same, and replaces text with the record's document. */
enum status cache_document(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *text, struct error *err);

/* Returns whether to go on.  It is called outside any transaction. */
typedef bool cache_visit(const struct cache_entry *cached, void *arg);

/*
 * Visits every trusted record in order of digest.  untrusted, unless NULL,
 * counts the others.
 */
enum status cache_scan(struct cache *cache, cache_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err);

/*
 * Visits the records whose serial is above after, trusted or not, in time
 * proportional to their number.  If after is 0, they come in order of digest.
 */
enum status cache_scan_since(struct cache *cache, uint64_t after,
    cache_visit *visit, void *arg, struct error *err);

/*
 * Gives the last serial, and the count of records.  A record takes the next
 * serial when it is added, or replaced by a copy with other facts.  A copy that
 * was only signed again keeps the serial of the one that it replaces.
 */
enum status cache_mark(struct cache *cache, uint64_t *serial, uint64_t *records,
    struct error *err);

/*
 * A random number that is drawn whenever serials start again, as in a rebuild.
 * 0 for an empty cache, and for one of pith 0.1 that is not yet migrated.
 */
enum status cache_identity(
    struct cache *cache, uint64_t *identity, struct error *err);

/*
 * Bookmarks are small values that callers keep in the file, such as how far a
 * sync has come.  A rebuild forgets them.  One that was never set is empty.
 */
enum status cache_bookmark_get(
    struct cache *cache, struct str key, struct buf *value, struct error *err);
enum status cache_bookmark_put(
    struct cache *cache, struct str key, struct str value, struct error *err);

/*
 * Appends the base URLs that stored bundles hint at, newest first, each with a
 * space after it.
 */
enum status cache_hosts(
    struct cache *cache, struct buf *out, struct error *err);

/* What became of a copy of a record. */
enum put_outcome {
	PUT_ADDED,
	PUT_REPLACED,
	PUT_SAME,  /* a copy as good was there */
	PUT_BEHIND /* a better copy was there */
};

/* What that did to the cache's account of the paper. */
enum change {
	CHANGE_NONE, /* no source answered */
	CHANGE_ADDED,
	CHANGE_NEW_VERSION, /* higher than any that was cached */
	CHANGE_UPDATED, /* the same version, with another number or events */
	CHANGE_UNCHANGED,
	CHANGE_COUNT
};

/* NULL for CHANGE_NONE. */
const char *change_name(enum change change);

/* One record to store, made ready outside the transaction. */
struct put {
	struct digest digest;
	/*
	 * The times of the caller's evidence.  Stored times only move forward,
	 * so 0 changes nothing.  The ETag goes with checked_at.
	 */
	struct freshness freshness;
	/*
	 * A source was asked.  Otherwise this is an import, whose times default
	 * to the document's own date, and a copy that is already stored is left
	 * as it is.
	 */
	bool confirms;
	/* Without these, only the freshness of the stored copy is set. */
	const struct verified *verified;
	struct buf frame;

	enum put_outcome outcome;
	enum change change;
	struct put *next;
};

/* Compresses the document.  Any thread may call it; set freshness first. */
void put_prepare(struct put *put, const struct verified *verified);

/* Stores a list in one durable transaction, or none of it. */
enum status cache_put(struct cache *cache, struct put *list, struct error *err);

/* Removes records, trusted or not, in one durable transaction. */
enum status cache_remove(struct cache *cache, const struct digest *digests,
    size_t count, struct error *err);

/* How a check or a rebuild ended.  Each problem is reported as it is met. */
struct cache_report {
	uint64_t sound;     /* records that verified */
	uint64_t lost;      /* those that did not, or are gone */
	uint64_t untrusted; /* those left alone, for want of their key */
	char *kept; /* where a rebuild left the old file, or NULL; free it */
};

/* Verifies every document again, and compares the tables with each other. */
enum status cache_check(
    struct cache *cache, struct cache_report *report, struct error *err);

/*
 * Makes the file anew from its raw bytes.  Changes nothing unless it runs to
 * its end.  STATUS_NOT_CACHED if there is no file, or it was stopped.
 */
enum status cache_rebuild(
    struct cache *cache, struct cache_report *report, struct error *err);

#endif
