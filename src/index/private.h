/*
 * What the files of index/ share.
 *
 * Format 3 of index.mdb.  Numbers and strings are as in base/codec.h, and times
 * are seconds since 1970.  A reader ignores bytes after the fields it knows.
 *
 * papers     Key: the arXiv id.  Value:
 *              flags           1 deleted, 2 direct (stored by index_put),
 *                              4 detailed, 8 withdrawn, 16 licensed, 32 serial
 *              updated         0 if unknown
 *            if direct, the rank that a load must exceed to replace it:
 *              version, updated
 *            and when arXiv was asked:
 *              asked
 *            and unless deleted:
 *              version, year
 *              digest          its first NUMBER_BYTES
 *              title, authors, dois
 *            and if detailed:
 *              submitted
 *              revised         seconds after that, plus one; 0 if unknown
 *              journal_ref
 *            and if licensed, the digest with an empty licence; and if flagged:
 *              serial          that of the totals when it last changed
 *            A deleted record stays, so that no older snapshot revives it.
 *
 * hints      They lead from a number or a DOI to its paper.
 *            Key: 'n' and the first 5 bytes of the paper's digest, or 'd' and
 *            the first 5 of the SHA-256 of one of its DOIs; then the paper's
 *            document number (4 bytes), or in format 1 its id.  No
 *            value.  A hint counts only if the paper's entry bears it out, so
 *            stale ones are left until the file is next rewritten.
 *
 * totals     Key: "totals".  Value: as struct index_totals, in its order.
 *            Absent means all zero.
 *            Key: "log".  Value: the document numbers, 4 bytes each, of the
 *            papers that changed last, in order.
 *
 * bookmarks  Key: the SHA-256 of the name.  Value: as the load gave it.
 *
 * words      Empty.
 *
 * links      Key: the first 16 bytes of the SHA-256 of the question.  Value:
 *              serial, time, origin, arxiv, title, authors, year, retracted,
 *              flags
 *            and from format 3 on:
 *              papers, replaced
 *
 * Format 2 lacks the log and the last two totals, and its table of words holds
 * postings that are no longer read.  Format 1 also lacks the last two tables,
 * the flags from 4 up, and the totals after the third.  All that they hold is
 * valid here, so they are read as they are; the next rewrite drops the words
 * and the old hints.
 */

#ifndef PITH_INDEX_PRIVATE_H
#define PITH_INDEX_PRIVATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/limits.h"
#include "base/str.h"
#include "db/db.h"
#include "db/sorter.h"
#include "index/links.h"

/* format.c */

enum index_table {
	TABLE_PAPERS,
	TABLE_HINTS,
	TABLE_TOTALS,
	TABLE_BOOKMARKS,
	TABLE_OLD_WORDS, /* a table's position is part of its checksums */
	TABLE_LINKS,
	INDEX_TABLES
};

extern const struct db_schema index_schema;

#define LOG_KEY STR("log")
#define DOC_SIZE 4
#define LINK_KEY_SIZE 16
#define HINT_PREFIX_SIZE 6
#define INDEX_MAX_ID (DB_MAX_KEY - HINT_PREFIX_SIZE)

/* What says which of two entries for one paper is newer. */
struct rank {
	unsigned version;
	int64_t updated;
};

struct index_entry {
	struct paper paper;
	bool direct;      /* it came from index_put */
	struct rank rank; /* the paper's own, unless direct */
	uint64_t serial;
};

struct index_totals {
	uint64_t papers;   /* that are not deleted */
	uint64_t bytes;    /* of all keys and values in the papers' table */
	bool loading;      /* a load has yet to store its papers' hints */
	bool outdated;     /* the file has not been rewritten since format 2 */
	uint64_t detailed; /* how many of the papers are detailed */
	uint64_t epoch;    /* when the index was first written */
	uint64_t serial;   /* rises with each transaction that changes it */
	uint64_t log_identity, logged; /* as in struct index_mark */
};

/* entry borrows from paper.  Fails with STATUS_INVALID for a bad arXiv id. */
enum status index_entry_make(const struct paper *paper, bool direct,
    struct index_entry *entry, struct error *err);

/* Replaces out with the value. */
void index_entry_encode(const struct index_entry *entry, struct buf *out);

/* entry borrows from id and value.  False if they are malformed. */
bool index_entry_decode(
    struct str id, struct str value, struct index_entry *entry);

/* The same two for a link. */
void index_link_encode(
    const struct link *link, uint64_t serial, struct buf *out);
bool index_link_decode(struct str value, struct link *link, uint64_t *serial);

#define ENTRY_MALFORMED "a paper's entry is malformed"
#define LINK_MALFORMED "a link is malformed"

/* These give the start of a hint's key. */
struct str index_hint_number(
    const struct digest *digest, char prefix[HINT_PREFIX_SIZE]);
struct str index_hint_doi(struct str doi, char prefix[HINT_PREFIX_SIZE]);

/* Visits the hints that paper should have. */
enum status index_hints_each(const struct paper *paper, sorter_visit *visit,
    void *arg, struct error *err);

enum status index_totals_get(
    struct db_txn *txn, struct index_totals *totals, struct error *err);
enum status index_totals_put(
    struct db_txn *txn, const struct index_totals *totals, struct error *err);

/* index.c */

struct index {
	char *dir;
	struct db *db;
	bool repair_failed; /* so it is not tried for each search */

	/*
	 * Single papers and links that met another writer, and wait.  A key is
	 * a byte for the table and then the table's key.  One thread changes
	 * the map, under the lock; any other reads it under the lock.
	 */
	struct strmap waiting;
	pthread_mutex_t waiting_lock;
	atomic_bool any_waiting; /* spares most look-ups the lock */
	struct buf waiting_keys; /* encoded strings */
};

/* Replaces value with a table's, or that which waits for it; empty if none. */
enum status index_value_get(struct index *index, enum index_table table,
    struct str key, struct buf *value, struct error *err);

/* Replaces value with that which waits for a table's key; empty if none. */
void index_waiting_get(struct index *index, enum index_table table,
    struct str key, struct buf *value);

/* Gives what waits a last, short chance to be written, and forgets it. */
void index_waiting_end(struct index *index);

enum status index_totals_read(
    struct db *db, struct index_totals *totals, struct error *err);

/* merge.c */

/* Merges papers and links into the file, a transaction at a time. */
struct merge {
	bool in_load; /* then links come from another cache, and may be old */
	sorter_visit *hint; /* takes the hints of each paper that is stored */
	void *arg;

	/* The rest is about the current or last transaction. */
	struct db_txn *txn;
	struct index_tally tally; /* the caller's to set beforehand */
	struct index_totals totals;
	bool wrote;     /* it has stored something */
	bool changed;   /* and that was more than a paper's date */
	struct buf log; /* the papers that it has changed */
	struct buf encoded;
};

enum status merge_begin(
    struct merge *merge, struct db_txn *txn, struct error *err);
/* Stores the value of a paper or a link, unless the file has a newer one. */
enum status merge_add(struct merge *merge, enum index_table table,
    struct str key, struct str value, struct error *err);
enum status merge_end(struct merge *merge, struct error *err);
void merge_free(struct merge *merge);

/* load.c */

/* Adds a link from another cache to a load. */
enum status index_load_link(struct index_load *load, struct str key,
    struct str value, struct error *err);

#endif
