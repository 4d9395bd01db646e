/*
 * The cache of verified records.  It takes nothing but what the verifier made,
 * and serves nothing that rests on a key which is not trusted now.
 */

#ifndef PITH_STORE_STORE_H
#define PITH_STORE_STORE_H

#include "alias/alias.h"
#include "record/verify.h"

/* When a source last confirmed a record, and how to ask it cheaply again. */
struct freshness {
	int64_t checked_at;
	uint64_t etag_url; /* a checksum of the URL that gave etag */
	struct str etag;   /* may be absent */
};

/* A stored record, copied out of the file. */
struct held {
	struct record record;
	struct freshness freshness;
	uint64_t serial; /* of its document */
	struct buf bytes;
};

/* A list that keeps its memory from one use to the next.  Zero it first. */
struct holdings {
	struct held *items;
	size_t count, cap;
	size_t untrusted; /* found, and left out */
};

void holdings_free(struct holdings *holdings);

struct store;

/* Touches no file.  Keeps keys. */
struct store *store_new(const char *dir, const struct keyring *keys);
void store_free(struct store *store);

/* As db_recheck. */
void store_recheck(struct store *store);

/*
 * Finds the records with an arXiv id, a signed DOI, or a number that starts so.
 */
enum status store_find(struct store *store, enum alias_kind kind,
    struct str value, struct holdings *found, struct error *err);

/* Returns whether to go on.  It is called outside any transaction. */
typedef bool store_visit(const struct held *held, void *arg);

/*
 * Visits every record in order of digest.  untrusted, unless NULL, counts those
 * left out.
 */
enum status store_scan(struct store *store, store_visit *visit, void *arg,
    uint64_t *untrusted, struct error *err);

/*
 * Replaces held and out with a record's summary and document. STATUS_NOT_CACHED
 * if it has gone.
 */
enum status store_document(struct store *store, const struct digest *digest,
    struct held *held, struct buf *out, struct error *err);

/*
 * Appends the base URLs that stored bundles hint at, newest first, each with a
 * space after it.
 */
enum status store_hosts(
    struct store *store, struct buf *out, struct error *err);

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
enum status store_put(struct store *store, struct put *list, struct error *err);

/* Removes a record, trusted or not. */
enum status store_remove(
    struct store *store, const struct digest *digest, struct error *err);

/* Reads every table, and holds each against the others. */
enum status store_check(struct store *store, struct error *err);

/* The error for a record whose stored parts disagree. */
enum status store_damaged(
    struct store *store, const char *what, struct error *err);

uint64_t store_size(const struct store *store);

#endif
