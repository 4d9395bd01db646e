/*
 * The import queue, and the importer on top of it.  The caller's thread owns
 * both.  A job belongs to a verifier thread while it is being verified, and to
 * the writer thread while its batch is being committed.
 */
#include <poll.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "cache/queue.h"

/* A commit starts when any of these is reached. */
#define BATCH_AGE (250 * MILLISECOND)
#define BATCH_COUNT (LIMIT_WINDOW / 2)
#define BATCH_BYTES (LIMIT_BYTES_IN_FLIGHT / 4)

/*
 * In a large cache each job dirties pages of its own, so a commit can take as
 * long as verifying the next batch.  To keep the verifiers busy, the importer
 * holds three batches.  To bound LMDB's dirty pages, the jobs that pile up
 * behind a slow commit are written BATCH_MOST at a time.
 */
#define IMPORTER_WINDOW (3 * BATCH_COUNT + BACKLOG_HIGH)
#define BATCH_MOST (BATCH_COUNT + BATCH_COUNT / 4)

/*
 * With BACKLOG_HIGH documents waiting to be verified, the importer sleeps until
 * BACKLOG_LOW are left.
 */
#define BACKLOG_HIGH 256
#define BACKLOG_LOW 128
#define SLEEP_MS_ONE_CORE 20

/* The jobs of one transaction. */
struct commit {
	struct job work;
	struct cache *cache;
	struct put *first, *last;
	size_t count, weight;
	int64_t opened;
	struct error error;
};

struct import_queue {
	struct cache *cache;
	const struct keyring *keys;
	struct pool *verifiers, *writer;
	struct commit filling, writing;
	size_t weight;
};

void
import_job_clear(struct import_job *job)
{
	buf_free(&job->text);
	buf_free(&job->put.frame);
	verified_free(job->verdict.verified);
	*job = (struct import_job){ 0 };
}

struct import_queue *
import_queue_new(struct cache *cache, const struct keyring *keys)
{
	struct import_queue *queue = xcalloc(1, sizeof(*queue));

	queue->cache = cache;
	queue->keys = keys;
	queue->verifiers = pool_new(0, POOL_AS_FINISHED);
	queue->writer = pool_new(1, POOL_AS_FINISHED);
	return queue;
}

void
import_queue_free(struct import_queue *queue)
{
	if (queue == NULL)
		return;
	pool_free(queue->verifiers);
	pool_free(queue->writer);
	free(queue);
}

static void
import_job_verify(struct job *work)
{
	struct import_job *job = (struct import_job *)work;

	job->error.status = document_verify(buf_str(&job->text),
	    job->queue->keys, NULL, &job->verdict, &job->error);
	if (job->error.status == STATUS_OK && job->queue->cache != NULL)
		put_prepare(&job->put, job->verdict.verified);
	buf_free(&job->text);
}

static void
import_job_enter(struct import_queue *queue, struct import_job *job,
    size_t weight, void (*done)(struct import_job *))
{
	job->queue = queue;
	job->done = done;
	job->weight = weight;
	queue->weight += weight;
}

static void
import_job_leave(struct import_job *job)
{
	job->queue->weight -= job->weight;
	job->done(job);
}

void
import_queue_verify(struct import_queue *queue, struct import_job *job,
    void (*done)(struct import_job *))
{
	import_job_enter(queue, job, job->text.len, done);
	job->work.run = import_job_verify;
	pool_submit(queue->verifiers, &job->work);
}

void
import_queue_commit(struct import_queue *queue, struct import_job *job,
    void (*done)(struct import_job *))
{
	struct commit *commit = &queue->filling;

	import_job_enter(queue, job, job->put.frame.len, done);
	job->put.next = NULL;
	if (commit->count++ == 0) {
		commit->first = &job->put;
		commit->opened = monotonic_now();
	} else {
		commit->last->next = &job->put;
	}
	commit->last = &job->put;
	commit->weight += job->weight;
}

static void
commit_write(struct job *work)
{
	struct commit *commit = (struct commit *)work;

	commit->error.status =
	    cache_put(commit->cache, commit->first, &commit->error);
}

static struct import_job *
put_job(struct put *put)
{
	return (void *)((char *)put - offsetof(struct import_job, put));
}

/* Hands the oldest jobs that await a commit to the writer thread. */
static void
commit_start(struct import_queue *queue)
{
	struct commit *filling = &queue->filling, *writing = &queue->writing;
	size_t taken = 0;

	*writing = (struct commit){ .work.run = commit_write,
		.cache = queue->cache,
		.first = filling->first };
	do {
		writing->last = filling->first;
		filling->first = writing->last->next;
		filling->weight -= put_job(writing->last)->weight;
	} while (--filling->count > 0 && ++taken < BATCH_MOST);
	writing->last->next = NULL;
	pool_submit(queue->writer, &writing->work);
}

static void
commit_report(const struct commit *commit)
{
	for (struct put *put = commit->first, *next; put != NULL; put = next) {
		struct import_job *job = put_job(put);

		next = put->next;
		if ((job->error.status = commit->error.status) != STATUS_OK)
			job->error = commit->error;
		import_job_leave(job);
	}
}

/* How long until the next commit is due; negative if none can start. */
static int64_t
commit_time_left(const struct import_queue *queue)
{
	const struct commit *commit = &queue->filling;
	int64_t left;

	if (commit->count == 0 || pool_pending(queue->writer) > 0)
		return -1;
	left = commit->opened + BATCH_AGE - monotonic_now();
	return left < 0 || commit->count >= BATCH_COUNT ||
		commit->weight >= BATCH_BYTES
	    ? 0
	    : left;
}

bool
import_queue_poll(struct import_queue *queue, bool idle)
{
	struct job *work;
	bool ran = false;
	int64_t left;

	while ((work = pool_collect(queue->verifiers, false)) != NULL) {
		import_job_leave((struct import_job *)work);
		ran = true;
	}
	if (pool_collect(queue->writer, false) != NULL) {
		commit_report(&queue->writing);
		ran = true;
	}
	left = commit_time_left(queue);
	if (left == 0 ||
	    (left > 0 && idle && !ran && pool_pending(queue->verifiers) == 0)) {
		commit_start(queue);
		/* The caller is to poll again before it sleeps. */
		ran = true;
	}
	return ran;
}

void
import_queue_flush(struct import_queue *queue)
{
	if (commit_time_left(queue) >= 0)
		commit_start(queue);
}

int64_t
import_queue_watch(const struct import_queue *queue, int fds[IMPORT_QUEUE_FDS])
{
	int64_t left = commit_time_left(queue);

	fds[0] = pool_fd(queue->verifiers);
	fds[1] = pool_fd(queue->writer);
	return left >= 0 ? left : BATCH_AGE;
}

void
import_queue_step(struct import_queue *queue, int fd, bool idle)
{
	struct pollfd watched[IMPORT_QUEUE_FDS + 1];
	int fds[IMPORT_QUEUE_FDS + 1] = { [IMPORT_QUEUE_FDS] = fd };
	int64_t timeout;

	if (import_queue_poll(queue, idle))
		return;
	timeout = import_queue_watch(queue, fds);
	for (size_t i = 0; i < COUNT(fds); i++)
		watched[i] = (struct pollfd){ fds[i], POLLIN, 0 };
	poll(watched, COUNT(watched), (int)(timeout / MILLISECOND) + 1);
}

void
import_queue_drain(struct import_queue *queue)
{
	while (pool_pending(queue->verifiers) + pool_pending(queue->writer) +
		queue->filling.count >
	    0)
		import_queue_step(queue, -1, true);
}

size_t
import_queue_weight(const struct import_queue *queue)
{
	return queue->weight;
}

struct importer {
	struct import_queue *queue;
	bool stores;
	importer_report *report;
	void *arg;
	struct import_item *first, **last;
	size_t count, data_bytes; /* of the items not yet reported */
	int sleep_ms;
};

struct importer *
importer_new(struct cache *cache, const struct keyring *keys,
    importer_report *report, void *arg)
{
	struct importer *importer = xmalloc(sizeof(*importer));

	*importer = (struct importer){ import_queue_new(cache, keys),
		cache != NULL, report, arg, NULL, &importer->first, 0, 0,
		(int)(SLEEP_MS_ONE_CORE / pool_cores()) };
	return importer;
}

struct import_item *
import_item_new(const char *name, unsigned long line)
{
	struct import_item *item = xcalloc(1, sizeof(*item));

	item->name = name != NULL ? xstrdup(name) : NULL;
	item->line = line;
	return item;
}

static void
on_committed(struct import_job *job)
{
	((struct import_item *)job)->done = true;
}

static void
on_verified(struct import_job *job)
{
	struct importer *importer = job->owner;

	if (job->error.status == STATUS_OK && importer->stores)
		import_queue_commit(importer->queue, job, on_committed);
	else
		on_committed(job);
}

void
import_item_free(struct import_item *item)
{
	import_job_clear(&item->job);
	buf_free(&item->data);
	free(item->name);
	free(item);
}

static void
finished_report(struct importer *importer)
{
	struct import_item *item;

	while ((item = importer->first) != NULL && item->done) {
		if ((importer->first = item->next) == NULL)
			importer->last = &importer->first;
		importer->count--;
		importer->data_bytes -= item->data.len;
		importer->report(item, importer->arg);
		import_item_free(item);
	}
}

static void
importer_step(struct importer *importer, int fd, bool idle)
{
	import_queue_step(importer->queue, fd, idle);
	finished_report(importer);
}

void
importer_poll(struct importer *importer)
{
	import_queue_poll(importer->queue, false);
	finished_report(importer);
}

void
importer_add(struct importer *importer, struct import_item *item)
{
	*importer->last = item;
	importer->last = &item->next;
	importer->count++;
	importer->data_bytes += item->data.len;
	item->job.owner = importer;
	item->done |= item->job.error.status != STATUS_OK;
	if (!item->done)
		import_queue_verify(importer->queue, &item->job, on_verified);
	importer_poll(importer);
	if (pool_pending(importer->queue->verifiers) >= BACKLOG_HIGH)
		while (pool_pending(importer->queue->verifiers) > BACKLOG_LOW) {
			/*
			 * A short sleep costs less than being woken for each
			 * document.
			 */
			poll(NULL, 0, importer->sleep_ms);
			importer_step(importer, -1, false);
		}
	while (importer->count >= IMPORTER_WINDOW ||
	    import_queue_weight(importer->queue) + importer->data_bytes >
		LIMIT_BYTES_IN_FLIGHT - LIMIT_DOCUMENT_BYTES)
		importer_step(importer, -1, true);
}

void
importer_wait(struct importer *importer, int fd)
{
	importer_step(importer, fd, false);
}

void
importer_free(struct importer *importer)
{
	while (importer->count > 0)
		importer_step(importer, -1, true);
	import_queue_free(importer->queue);
	free(importer);
}
