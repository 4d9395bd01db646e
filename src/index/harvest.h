/*
 * Filling the index from arXiv, by OAI-PMH or from a snapshot, and knowing up
 * to when it is therefore complete.
 */

#ifndef PITH_INDEX_HARVEST_H
#define PITH_INDEX_HARVEST_H

#include "index/index.h"
#include "net/net.h"

/*
 * What the loads so far prove.  Times are timestamps, and 0 proves nothing,
 * which is the state of an index that an earlier release filled.
 */
struct coverage {
	/* Every paper that a load put in the index was current at this time. */
	int64_t snapshot;
	uint64_t mirror;  /* the epoch of the index that said so; 0 if local */
	struct buf lists; /* the OAI-PMH lists that were read to their end */
	struct buf unreadable; /* ids that they skipped, separated by spaces */
};

/* Overwrites coverage, which must be freed.  A damaged index proves nothing. */
void coverage_read(struct index *index, struct coverage *coverage);
void coverage_free(struct coverage *coverage);

/*
 * The latest time at which the index's entry for paper is known to have been
 * current, or 0.  A harvest of one set counts only if categories, which are
 * separated by spaces and may be empty, place the paper in that set.
 */
int64_t coverage_of(const struct coverage *coverage, const struct paper *paper,
    struct str categories);

/* The time up to which the index as a whole is complete, or 0. */
int64_t coverage_until(const struct coverage *coverage);

/* Appends coverage in the form that is stored, and that a mirror carries. */
void coverage_encode(const struct coverage *coverage, struct buf *out);

/* What a load has been given of a mirror's index. */
struct mirror_entries {
	uint64_t epoch;
	/* That index's, untrusted.  Empty unless all its entries have come. */
	struct str coverage;
	bool join_others; /* the local index was already loaded */
	bool add_older;   /* a new paper is dated before the local snapshot */
};

/* Updates and saves coverage.  Call it before index_load_end. */
enum status coverage_import(struct coverage *coverage,
    const struct mirror_entries *entries, struct index_load *load,
    struct error *err);

/* For harvest.c and snapshot_load.c.  set is empty for all of arXiv. */
void coverage_add_list(
    struct coverage *coverage, struct str set, int64_t from, int64_t until);
void coverage_add_unreadable(struct coverage *coverage, struct str id);
enum status coverage_save(const struct coverage *coverage,
    struct index_load *load, struct error *err);

struct harvest {
	const char *url; /* of the OAI-PMH endpoint */
	const struct policy *policy;
	const char *set;  /* NULL for all of arXiv */
	const char *from; /* YYYY-MM-DD; NULL to go on from the last harvest */
	uint64_t skipped; /* set to the number of records that were unusable */
};

/*
 * Each page is durable before the next is asked for, and a later call resumes
 * the list.  Fails with STATUS_INVALID if arXiv refuses the set or the date.
 */
enum status harvest_run(struct harvest *harvest,
    const struct net_options *options, struct index *index,
    struct index_load *load, struct error *err);

/* The question "what has changed at arXiv since then?" */
struct changes {
	const char *url;
	const struct policy *policy;
	int64_t since;      /* the list starts at that day's midnight, UTC */
	unsigned max_pages; /* give up after this many; 0 for no limit */
	/*
	 * Told the id of each paper that changed.  paper is NULL if its record
	 * is unreadable.  Returns whether it concerns the caller: an index that
	 * is not loaded keeps only those that do.
	 */
	bool (*visit)(struct str id, const struct paper *paper, void *arg);
	void *arg;
	/*
	 * Set to the time up to which every change was visited, or else to 0.
	 */
	int64_t until;
};

/*
 * Reads one list, waiting only inside net_get.  A loaded index is brought up to
 * date with it, unless it is busy or cannot be written, which is no failure.
 * Nor is it one to stop early, at max_pages or on request.
 */
enum status harvest_changes(struct changes *changes, struct net *net,
    struct index *index, struct error *err);

/* About how many requests that takes, to compare with asking paper by paper. */
uint64_t harvest_pages_since(int64_t since);

/* The latest date, YYYY-MM-DD, in the last snapshot that was read whole. */
#define SNAPSHOT_BOOKMARK STR("snapshot")

struct snapshot {
	int fd;           /* JSON Lines, plain or gzip */
	const char *name; /* for messages */
	uint64_t size;    /* for progress; 0 if unknown */
	uint64_t skipped; /* set to the number of lines that were unusable */
};

/*
 * Reads a snapshot into load, on all cores, and reports each line that it
 * skips. Input that holds no paper, or cannot be read to its end, fails with
 * STATUS_INVALID; the papers before that point were added.
 */
enum status snapshot_load(struct snapshot *snapshot, struct index *index,
    struct index_load *load, struct error *err);

#endif
