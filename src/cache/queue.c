#include <poll.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "cache/queue.h"

/* A commit starts when any of these is reached. */
#define BATCH_AGE (250 * MILLISECOND)
#define BATCH_COUNT (LIMIT_WINDOW / 2)
#define BATCH_BYTES (LIMIT_BYTES_IN_FLIGHT / 4)

struct batch {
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
	struct batch filling, writing;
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
	struct import_job *p = (struct import_job *)work;

	p->error.status = document_verify(
	    buf_str(&p->text), p->queue->keys, NULL, &p->verdict, &p->error);
	if (p->error.status == STATUS_OK && p->queue->cache != NULL)
		put_prepare(&p->put, p->verdict.verified);
	buf_free(&p->text);
}

static void
import_job_enter(struct import_queue *queue, struct import_job *p,
    size_t weight, void (*done)(struct import_job *))
{
	p->queue = queue;
	p->done = done;
	p->weight = weight;
	queue->weight += weight;
}

static void
import_job_leave(struct import_job *p)
{
	p->queue->weight -= p->weight;
	p->done(p);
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
	struct batch *batch = &queue->filling;

	import_job_enter(queue, job, job->put.frame.len, done);
	job->put.next = NULL;
	if (batch->count++ == 0) {
		batch->first = &job->put;
		batch->opened = monotonic_now();
	} else {
		batch->last->next = &job->put;
	}
	batch->last = &job->put;
	batch->weight += job->weight;
}

static void
batch_write(struct job *work)
{
	struct batch *batch = (struct batch *)work;

	batch->error.status =
	    cache_put(batch->cache, batch->first, &batch->error);
}

static void
batch_report(const struct batch *batch)
{
	for (struct put *put = batch->first, *next; put != NULL; put = next) {
		struct import_job *p =
		    (void *)((char *)put - offsetof(struct import_job, put));

		next = put->next;
		if ((p->error.status = batch->error.status) != STATUS_OK)
			p->error = batch->error;
		import_job_leave(p);
	}
}

/*
 * How long until the batch being filled must be written; negative if there is
 * no such time.
 */
static int64_t
batch_time_left(const struct import_queue *queue)
{
	const struct batch *batch = &queue->filling;
	int64_t left;

	if (batch->count == 0 || pool_pending(queue->writer) > 0)
		return -1;
	left = batch->opened + BATCH_AGE - monotonic_now();
	return left < 0 || batch->count >= BATCH_COUNT ||
		batch->weight >= BATCH_BYTES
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
		batch_report(&queue->writing);
		ran = true;
	}
	left = batch_time_left(queue);
	if (left == 0 ||
	    (left > 0 && idle && !ran && import_queue_verifying(queue) == 0)) {
		queue->writing = queue->filling;
		queue->writing.cache = queue->cache;
		queue->writing.work.run = batch_write;
		queue->filling = (struct batch){ 0 };
		pool_submit(queue->writer, &queue->writing.work);
		/* The caller is to poll again before it sleeps. */
		ran = true;
	}
	return ran;
}

int64_t
import_queue_watch(const struct import_queue *queue, int fds[IMPORT_QUEUE_FDS])
{
	int64_t left = batch_time_left(queue);

	fds[0] = pool_fd(queue->verifiers);
	fds[1] = pool_fd(queue->writer);
	return left >= 0 ? left : BATCH_AGE;
}

size_t
import_queue_verifying(const struct import_queue *queue)
{
	return pool_pending(queue->verifiers);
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
	while (import_queue_verifying(queue) + pool_pending(queue->writer) +
		queue->filling.count >
	    0)
		import_queue_step(queue, -1, true);
}

size_t
import_queue_weight(const struct import_queue *queue)
{
	return queue->weight;
}
