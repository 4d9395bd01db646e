/*
 * Format 2 of index.mdb.  Numbers and strings are as in base/codec.h, and times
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
 * hints      Key: 'n' and the first 5 bytes of the paper's digest, or 'd' and
 *            the first 5 of the SHA-256 of one of its DOIs; then the paper's
 *            document (index/terms.h; 4 bytes), or in format 1 its id.  No
 *            value.  A hint counts only if the paper's entry bears it out, so
 *            stale ones are left until the file is next rewritten.
 *
 * totals     Key: "totals".  Value: as struct index_totals, in its order.
 *            Absent means all zero.
 *
 * bookmarks  Key: the SHA-256 of the name.  Value: as the load gave it.
 *
 * words      Postings (index/postings.h) of titles and authors (index/terms.h).
 *
 * links      Key: the first 16 bytes of the SHA-256 of the question.  Value:
 *              serial, time, origin, arxiv, title, authors, year, retracted,
 *              flags
 *
 * Format 1 lacks the last two tables, the flags from 4 up, and the totals after
 * the third.  All that it holds is valid here, so migrating it is only a
 * matter of building the words.
 */

#ifndef PITH_INDEX_FORMAT_H
#define PITH_INDEX_FORMAT_H

#include "db/db.h"
#include "index/links.h"

enum index_table {
	TABLE_PAPERS,
	TABLE_HINTS,
	TABLE_TOTALS,
	TABLE_BOOKMARKS,
	TABLE_WORDS,
	TABLE_LINKS,
	INDEX_TABLES
};

extern const struct db_schema index_schema;

#define LINK_KEY_SIZE 16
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
	uint64_t serial;
};

struct index_totals {
	uint64_t papers; /* that are not deleted */
	uint64_t bytes;  /* of all keys and values in the papers' table */
	bool loading;  /* a load has yet to store its papers' hints and words */
	bool wordless; /* the words are wrong or absent until a rewrite */
	uint64_t detailed;      /* how many of the papers are */
	uint64_t epoch, serial; /* as in struct index_stamp */
};

/*
 * entry borrows from paper.  Fails with STATUS_INVALID if the id is none.
 */
enum status index_entry_make(const struct paper *paper, bool direct,
    struct index_entry *entry, struct error *err);

/* Replaces out with the value. */
void index_entry_encode(const struct index_entry *entry, struct buf *out);

/* entry borrows from id and value.  False if they are malformed. */
bool index_entry_decode(
    struct str id, struct str value, struct index_entry *entry);

/* Replaces out with the value.  The other borrows from value. */
void index_link_encode(
    const struct link *link, uint64_t serial, struct buf *out);
bool index_link_decode(struct str value, struct link *link, uint64_t *serial);

#define ENTRY_MALFORMED "a paper's entry is malformed"
#define LINK_MALFORMED "a link is malformed"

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
