/*
 * The way into the cache: documents are verified on all cores, and committed in
 * batches on a thread of their own.  Callbacks run on the caller's thread.
 */

#ifndef PITH_CACHE_QUEUE_H
#define PITH_CACHE_QUEUE_H

#include "base/pool.h"
#include "cache/cache.h"

/* One document on its way.  Zero it first. */
struct import_job {
	struct job work;
	struct buf text; /* the caller fills it; verification frees it */
	struct put put;  /* the caller sets freshness and confirms */
	void *owner;

	struct verdict verdict;
	struct error error; /* how the last stage went */

	struct import_queue *queue;
	void (*done)(struct import_job *job);
	size_t weight;
};

/* Frees what a job owns, and leaves it zeroed. */
void import_job_clear(struct import_job *job);

static inline const struct record *
import_job_record(const struct import_job *job)
{
	return verified_record(job->verdict.verified);
}

/* With a NULL cache, nothing may be committed. */
struct import_queue *import_queue_new(
    struct cache *cache, const struct keyring *keys);

void import_queue_free(struct import_queue *queue);

void import_queue_verify(struct import_queue *queue, struct import_job *job,
    void (*done)(struct import_job *));

/* job has passed verification, or is one with only put.digest and
 * put.freshness. */
void import_queue_commit(struct import_queue *queue, struct import_job *job,
    void (*done)(struct import_job *));

/*
 * Calls the callbacks that are due, and starts a commit if it is time, or if
 * idle says that no more jobs are coming for now.  Returns whether any ran.
 */
bool import_queue_poll(struct import_queue *queue, bool idle);

/* Starts a commit now, if jobs wait for one and none is under way. */
void import_queue_flush(struct import_queue *queue);

/* What to wait on before the next poll: fds, or at most the time returned. */
#define IMPORT_QUEUE_FDS 2
int64_t import_queue_watch(
    const struct import_queue *queue, int fds[IMPORT_QUEUE_FDS]);

/* Polls; if nothing was due, sleeps until something is, or fd is readable. */
void import_queue_step(struct import_queue *queue, int fd, bool idle);

/* Steps until no job is being verified, awaits a commit, or is in one. */
void import_queue_drain(struct import_queue *queue);

/* The memory that unfinished jobs take, in bytes. */
size_t import_queue_weight(const struct import_queue *queue);

/*
 * The importer drives a queue for documents that need no fetching: it bounds
 * the work in progress, and reports on them in the order they were added.
 */
struct import_item {
	struct import_job job; /* its error says how it went */
	struct import_item *next;
	bool done;
	char *name;
	unsigned long line;
	struct buf data; /* the caller's own */
};

/* Called once an item has been committed, or has failed. */
typedef void importer_report(const struct import_item *item, void *arg);

struct importer;

/* With a NULL cache, documents are only verified. */
struct importer *importer_new(struct cache *cache, const struct keyring *keys,
    importer_report *report, void *arg);

/* Finishes and reports everything that was added. */
void importer_free(struct importer *importer);

/* name and line say where its document lies.  name may be NULL. */
struct import_item *import_item_new(const char *name, unsigned long line);

/* For an item that is not added after all. */
void import_item_free(struct import_item *item);

/*
 * The importer now owns item, whose job has its text or an error.  One that is
 * already done is only reported.  Waits while too much is under way.
 */
void importer_add(struct importer *importer, struct import_item *item);

/* Does what is due, without waiting. */
void importer_poll(struct importer *importer);

/* Carries on until fd is readable, or for a moment. */
void importer_wait(struct importer *importer, int fd);

#endif
