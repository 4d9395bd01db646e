/* Worker threads.  One thread submits jobs and collects them when done. */

#ifndef PITH_BASE_POOL_H
#define PITH_BASE_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The first member of whatever holds the job's input and output. */
struct job {
	void (*run)(struct job *job);
	struct job *next;
	bool done;
};

enum pool_order {
	POOL_AS_FINISHED,
	POOL_AS_SUBMITTED
};

/* Starts a thread that leaves the signals which stop pith to the main one. */
bool thread_create(
    pthread_t *thread, size_t stack_size, void *(*run)(void *), void *arg);

struct pool;

/* How many threads can run at once. */
unsigned pool_cores(void);

/*
 * 0 threads means one for each core.  Threads start as jobs arrive.  If none
 * can be started, jobs run inside pool_submit.
 */
struct pool *pool_new(unsigned threads, enum pool_order order);

/* Finishes the jobs that were submitted; they stay the caller's. */
void pool_free(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);

/* Jobs submitted and not yet collected. */
size_t pool_pending(const struct pool *pool);

/*
 * The next finished job.  NULL if none is pending, or without wait, ready.
 * Rather than sleep, a caller that waits runs jobs that no thread has begun.
 */
struct job *pool_collect(struct pool *pool, bool wait);

/*
 * A descriptor to poll once pool_collect has given NULL: it becomes readable
 * when there is a job to collect.  -1 while no job is pending.
 */
int pool_fd(const struct pool *pool);

#endif
