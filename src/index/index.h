/*
 * The index: what arXiv says of each paper, with the Pith Number computed from
 * that.  It suggests where to look and proves nothing.  It has a file of its
 * own, so that damage to it never costs a verified record.  Any thread may look
 * papers up, while one thread does the rest.
 */

#ifndef PITH_INDEX_INDEX_H
#define PITH_INDEX_INDEX_H

#include <inttypes.h>

#include "arxiv/arxiv.h"
#include "base/buf.h"
#include "base/error.h"

struct index;

#define DOC_ID_SIZE sizeof("plasm-ph/9901001")
#define DOC_LIMIT (1U << 29)

/*
 * An arXiv id as a document number, which is below DOC_LIMIT and sorts as the
 * id does.  0 for anything else.
 */
uint32_t doc_from_id(struct str id);
/* Empty if doc is no id's. */
struct str doc_id(uint32_t doc, char id[DOC_ID_SIZE]);

/* Touches no file.  An index with no file is empty. */
struct index *index_new(const char *dir);
void index_free(struct index *index);

const char *index_dir(const struct index *index);

/* Notices a file that another process has created or replaced. */
void index_recheck(struct index *index);

/*
 * Fails with STATUS_NOT_CACHED if id is unknown.  paper borrows from hold.  A
 * paper that arXiv has deleted is unknown, here and below.
 */
enum status index_get(struct index *index, struct str id, struct paper *paper,
    struct buf *hold, struct error *err);

/*
 * Returns whether to go on.  It is called outside any transaction, so it may
 * wait, and may use the index.  paper lasts until it returns.
 */
typedef bool index_visit(const struct paper *paper, void *arg);

/* Visits the papers whose number starts with prefix, 8 characters or more. */
enum status index_find_number(struct index *index, struct str prefix,
    index_visit *visit, void *arg, struct error *err);

/* Visits the papers that list doi, which is in an alias's normal form. */
enum status index_find_doi(struct index *index, struct str doi,
    index_visit *visit, void *arg, struct error *err);

/* Visits every paper, in order of id. */
enum status index_scan(
    struct index *index, index_visit *visit, void *arg, struct error *err);

/*
 * The index logs which papers change.  When the log would exceed this many, it
 * starts a new one, and whoever follows it must scan the index again.
 */
#define INDEX_LOG_PAPERS 1000

struct index_mark {
	uint64_t log_identity; /* differs from one log to the next */
	uint64_t logged;       /* the length of the log */
	uint64_t papers;
	bool loading;  /* a load is under way, or was killed */
	bool outdated; /* the file is laid out as an earlier pith left it */
};

enum status index_mark(
    struct index *index, struct index_mark *mark, struct error *err);

/* Visits the papers in the log, but for the first skip; deleted ones too. */
enum status index_scan_log(struct index *index, uint64_t skip,
    index_visit *visit, void *arg, struct error *err);

/*
 * Finishes a killed load and rewrites an outdated file, if it may write.  False
 * if it cannot take the lock, as while a load is under way.
 */
bool index_repair(struct index *index);

/*
 * Stores what arXiv has just said of one paper, whatever was there.  A load
 * replaces it only with something newer than both.  This never waits: while
 * another process is writing, the paper is kept in memory for a later try.
 */
enum status index_put(
    struct index *index, const struct paper *paper, struct error *err);

struct index_stats {
	uint64_t papers, bytes;
	uint64_t undetailed; /* papers not loaded since format 1 */
};

/* What to tell the user of those papers.  It takes their count. */
#define INDEX_RELOAD_ADVICE \
	"%" PRIu64          \
	" papers were indexed by an earlier pith, which kept no journal references, withdrawals or dates; to add those, reload them with 'pith index FILE' or 'pith index --harvest --from 2005-09-16'"

/* Whether it holds a snapshot or a harvest, and not just single papers. */
bool index_is_loaded(struct index *index);

enum status index_stats(
    struct index *index, struct index_stats *stats, struct error *err);

/* Reads everything, to find damage. */
enum status index_check(struct index *index, struct error *err);

/*
 * Deletes the index, damaged or not, with its bookmarks.  Fails during a load.
 */
enum status index_clear(struct index *index, struct error *err);

/* Replaces value with a bookmark that a load saved; empty if there is none. */
enum status index_bookmark(
    struct index *index, struct str name, struct buf *value, struct error *err);

/*
 * Bulk loading, in any order and in bounded memory.  A paper never replaces a
 * newer entry.  A load that is killed leaves a sound index, and running it
 * again completes it.  Only one runs at a time: a second fails to begin.
 *
 * Papers appear at a checkpoint or at the end, and can be found by number, DOI
 * or title from the end on.  After one failure every later call fails alike.
 */
struct index_load;

struct index_tally {
	uint64_t added, updated, unchanged, removed;
	uint64_t outdated; /* passed over, because the index had newer */
};

enum status index_load_begin(
    struct index *index, struct index_load **load, struct error *err);
enum status index_load_add(
    struct index_load *load, const struct paper *paper, struct error *err);

/* Makes all that was added durable, and with it a bookmark to resume from. */
enum status index_load_checkpoint(struct index_load *load, struct str name,
    struct str value, struct error *err);

/*
 * Completes the index and frees load, even after a failure.  It may replace the
 * file, so no other thread may be using the index.  tally may be NULL.
 */
enum status index_load_end(
    struct index_load *load, struct index_tally *tally, struct error *err);

#endif
