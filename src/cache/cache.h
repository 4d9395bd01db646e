/*
 * The cache of verified records.  It takes nothing but what the verifier made,
 * and serves nothing that rests on a key which is not trusted now.
 */

#ifndef PITH_CACHE_CACHE_H
#define PITH_CACHE_CACHE_H

#include "alias/alias.h"
#include "record/verify.h"

/* When a source last confirmed a record, and how to ask it cheaply again. */
struct freshness {
	int64_t checked_at;
	uint64_t etag_url; /* a checksum of the URL that gave etag */
	struct str etag;   /* may be absent */
};

/* A stored record, copied out of the file. */
struct cache_entry {
	struct record record;
	struct freshness freshness;
	uint64_t serial; /* of its document */
	struct buf bytes;
};

/* A list that keeps its memory from one use to the next.  Zero it first. */
struct cache_entries {
	struct cache_entry *items;
	size_t count, cap;
	size_t untrusted; /* found, and left out */
};

void cache_entries_free(struct cache_entries *entries);

struct cache;

/* Touches no file.  Keeps keys. */
struct cache *cache_new(const char *dir, const struct keyring *keys);
void cache_free(struct cache *cache);

/* As db_recheck. */
void cache_recheck(struct cache *cache);

/*
 * Finds the records with an arXiv id, a signed DOI, or a number that starts so.
 */
enum status cache_find(struct cache *cache, enum alias_kind kind,
    struct str value, struct cache_entries *found, struct error *err);

/* Returns whether to go on.  It is called outside any transaction. */
typedef bool cache_visit(const struct cache_entry *cached, void *arg);

/*
 * Visits every record in order of digest.  untrusted, unless NULL, counts those
 * left out.
 */
enum status cache_scan(struct cache *cache, cache_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err);

/*
 * Replaces held and out with a record's summary and document. STATUS_NOT_CACHED
 * if it has gone.
 */
enum status cache_document(struct cache *cache, const struct digest *digest,
    struct cache_entry *cached, struct buf *out, struct error *err);

/*
 * Appends the base URLs that stored bundles hint at, newest first, each with a
 * space after it.
 */
enum status cache_hosts(
    struct cache *cache, struct buf *out, struct error *err);

enum put_outcome {
	PUT_ADDED,
	PUT_REPLACED,
	PUT_SAME,  /* a copy as good was there */
	PUT_BEHIND /* a better copy was there */
};

/* One change, made ready outside the transaction. */
struct put {
	struct digest digest;
	struct freshness freshness;
	bool confirms; /* on PUT_SAME, note the new freshness */
	/* Without these, only the freshness of the stored copy is set. */
	const struct verified *verified;
	struct buf frame;

	enum put_outcome outcome;
	struct put *next;
};

/* Compresses the document.  Any thread may call it; set freshness first. */
void put_prepare(struct put *put, const struct verified *verified);

/* Makes a list of changes in one durable transaction, or none of them. */
enum status cache_put(struct cache *cache, struct put *list, struct error *err);

/* Removes a record, trusted or not. */
enum status cache_remove(
    struct cache *cache, const struct digest *digest, struct error *err);

/* Reads every table, and holds each against the others. */
enum status cache_check(struct cache *cache, struct error *err);

/* The error for a record whose stored parts disagree. */
enum status cache_damaged(
    struct cache *cache, const char *what, struct error *err);

uint64_t cache_size(const struct cache *cache);

#endif
