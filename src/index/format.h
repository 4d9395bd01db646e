/*
 * Format 1 of index.mdb.  Numbers and strings are as in base/pack.h, and times
 * are seconds since 1970.  A reader ignores bytes after the fields it knows.
 *
 * papers     Key: the arXiv id.  Value:
 *              flags           1 deleted, 2 direct (stored by index_put)
 *              updated         0 if unknown
 *            if direct, the rank that a load must exceed to replace it:
 *              version, updated
 *            and when arXiv was asked:
 *              asked
 *            and unless deleted:
 *              version, year
 *              digest          its first NUMBER_BYTES
 *              title, authors, dois
 *            A deleted record stays, so that no older snapshot revives it.
 *
 * hints      Key: 'n' and the first 5 bytes of the paper's digest, or 'd' and
 *            the first 5 of the SHA-256 of one of its DOIs; then its id.  No
 *            value.  A hint counts only if the paper's entry bears it out, so
 *            stale ones are left until the file is next rewritten.
 *
 * totals     Key: "totals".  Value: the papers that are not deleted; the bytes
 *            of all keys and values in papers; and 1 if some papers may lack
 *            their hints, else 0.  Absent means all zero.
 *
 * bookmarks  Key: the SHA-256 of the name.  Value: as the load gave it.
 */

#ifndef PITH_INDEX_FORMAT_H
#define PITH_INDEX_FORMAT_H

#include "db/db.h"
#include "index/index.h"

enum index_table {
	TABLE_PAPERS,
	TABLE_HINTS,
	TABLE_TOTALS,
	TABLE_BOOKMARKS
};

extern const struct db_schema index_schema;

#define HINT_PREFIX_SIZE 6
#define INDEX_MAX_ID (DB_MAX_KEY - HINT_PREFIX_SIZE)

/* What orders two accounts of one paper. */
struct rank {
	unsigned version;
	int64_t updated;
};

struct index_entry {
	struct paper paper;
	bool direct;
	struct rank rank; /* the paper's own, unless direct */
};

struct index_totals {
	uint64_t papers, bytes;
	bool unhinted;
};

/*
 * entry borrows from paper.  Fails with STATUS_INVALID if the id fits no key.
 */
enum status index_entry_make(const struct paper *paper, bool direct,
    struct index_entry *entry, struct error *err);

/* Replaces out with the value. */
void index_entry_pack(const struct index_entry *entry, struct buf *out);

/* entry borrows from id and value.  False if they are malformed. */
bool index_entry_unpack(
    struct str id, struct str value, struct index_entry *entry);

/* The work of a transaction that has met such an entry.  It fails. */
db_work index_entry_damaged;

/* These give the start of a hint's key. */
struct str index_hint_number(
    const struct digest *digest, char prefix[HINT_PREFIX_SIZE]);
struct str index_hint_doi(struct str doi, char prefix[HINT_PREFIX_SIZE]);

/* Takes one key and value of a table.  A failure ends the series. */
typedef enum status index_pair_visit(
    struct str key, struct str value, void *arg, struct error *err);

/* Visits the hints that paper should have. */
enum status index_hints_each(const struct paper *paper, index_pair_visit *visit,
    void *arg, struct error *err);

enum status index_totals_get(
    struct db_txn *txn, struct index_totals *totals, struct error *err);
enum status index_totals_put(
    struct db_txn *txn, const struct index_totals *totals, struct error *err);

#endif
