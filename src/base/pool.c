/* Worker threads, and the pipe by which a poll loop hears from them. */

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/alloc.h"
#include "base/limits.h"
#include "base/pool.h"

#define MAX_THREADS 64
#define STACK_SIZE (1 * MIB)
/* The address space to allow for each thread. */
#define THREAD_SPACE ((rlim_t)(64 * MIB))

/*
 * Jobs form one list in order of submission: those that have been started,
 * and from `waiting` on, those that have not.
 */
struct pool {
	pthread_mutex_t lock;
	pthread_cond_t submitted, finished;
	struct job *first, **last, *waiting;
	size_t pending;
	enum pool_order order;
	bool stopping;
	bool wants_signal; /* the collector found nothing, and may be polling */
	bool signalled;    /* a byte is in the pipe */
	int pipe[2];
	unsigned started, max_threads;
	pthread_t threads[MAX_THREADS];
};

unsigned
pool_cores(void)
{
	long n = sysconf(_SC_NPROCESSORS_ONLN);
	struct rlimit space;

#ifdef CPU_COUNT
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		n = CPU_COUNT(&allowed);
#endif
	/* Under "ulimit -v", threads must leave room for the cache's map. */
	if (getrlimit(RLIMIT_AS, &space) == 0 &&
	    space.rlim_cur / THREAD_SPACE < (rlim_t)n)
		n = (long)(space.rlim_cur / THREAD_SPACE);
	return n < 1 ? 1 : n > MAX_THREADS ? MAX_THREADS : (unsigned)n;
}

struct pool *
pool_new(unsigned threads, enum pool_order order)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->submitted, NULL);
	pthread_cond_init(&pool->finished, NULL);
	pool->last = &pool->first;
	pool->order = order;
	pool->max_threads = threads < MAX_THREADS ? threads : MAX_THREADS;
	pool->pipe[0] = pool->pipe[1] = -1;
	return pool;
}

void
pool_free(struct pool *pool)
{
	if (pool == NULL)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->started; i++)
		pthread_join(pool->threads[i], NULL);
	for (int i = 0; i < 2; i++)
		if (pool->pipe[i] >= 0)
			close(pool->pipe[i]);
	pthread_cond_destroy(&pool->submitted);
	pthread_cond_destroy(&pool->finished);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

/* Runs the first waiting job.  The lock is held on entry and on return. */
static void
run_one(struct pool *pool)
{
	struct job *job = pool->waiting;

	pool->waiting = job->next;
	pthread_mutex_unlock(&pool->lock);
	job->run(job);
	pthread_mutex_lock(&pool->lock);
	job->done = true;
	pthread_cond_signal(&pool->finished);
	if (pool->wants_signal && !pool->signalled)
		pool->signalled = write(pool->pipe[1], "", 1) == 1;
}

static void *
worker(void *arg)
{
	struct pool *pool = arg;

	pthread_mutex_lock(&pool->lock);
	while (pool->waiting != NULL || !pool->stopping) {
		if (pool->waiting != NULL)
			run_one(pool);
		else
			pthread_cond_wait(&pool->submitted, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/*
 * glibc reserves 64 MiB of address space for each thread's heap.  Where that is
 * limited, the threads share one.
 */
static void
arenas_limit(void)
{
#ifdef M_ARENA_MAX
	struct rlimit space;

	if (getrlimit(RLIMIT_AS, &space) == 0 &&
	    space.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
#endif
}

static bool
pipe_open(int fds[2])
{
	if (pipe(fds) != 0)
		return false;
	for (int i = 0; i < 2; i++) {
		fcntl(fds[i], F_SETFD, FD_CLOEXEC);
		fcntl(fds[i], F_SETFL, O_NONBLOCK);
	}
	return true;
}

bool
thread_create(
    pthread_t *thread, size_t stack_size, void *(*run)(void *), void *arg)
{
	pthread_attr_t attr;
	sigset_t blocked, before;
	int rc;

	arenas_limit();
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGHUP);
	sigaddset(&blocked, SIGINT);
	sigaddset(&blocked, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, stack_size);
	rc = pthread_create(thread, &attr, run, arg);
	pthread_attr_destroy(&attr);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return rc == 0;
}

void
pool_submit(struct pool *pool, struct job *job)
{
	job->next = NULL;
	job->done = false;
	if (pool->max_threads == 0)
		pool->max_threads = pool_cores();
	if (++pool->pending > pool->started &&
	    pool->started < pool->max_threads &&
	    (pool->pipe[0] >= 0 || pipe_open(pool->pipe)) &&
	    thread_create(
		&pool->threads[pool->started], STACK_SIZE, worker, pool))
		pool->started++;

	pthread_mutex_lock(&pool->lock);
	*pool->last = job;
	pool->last = &job->next;
	if (pool->waiting == NULL)
		pool->waiting = job;
	if (pool->started == 0)
		run_one(pool);
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->submitted);
}

size_t
pool_pending(const struct pool *pool)
{
	return pool->pending;
}

static struct job *
finished_pop(struct pool *pool)
{
	struct job **link = &pool->first, *job;

	while ((job = *link) != pool->waiting) {
		if (job->done) {
			if ((*link = job->next) == NULL)
				pool->last = link;
			pool->pending--;
			return job;
		}
		if (pool->order == POOL_AS_SUBMITTED)
			break;
		link = &job->next;
	}
	return NULL;
}

struct job *
pool_collect(struct pool *pool, bool wait)
{
	struct job *job;
	char byte;

	if (pool->pending == 0)
		return NULL;
	pthread_mutex_lock(&pool->lock);
	while ((job = finished_pop(pool)) == NULL && wait) {
		if (pool->waiting != NULL)
			run_one(pool);
		else
			pthread_cond_wait(&pool->finished, &pool->lock);
	}
	if (pool->signalled)
		pool->signalled = read(pool->pipe[0], &byte, 1) != 1;
	pool->wants_signal =
	    pool->started > 0 && (job == NULL || pool->pending == 0);
	pthread_mutex_unlock(&pool->lock);
	return job;
}

int
pool_fd(const struct pool *pool)
{
	return pool->pending > 0 ? pool->pipe[0] : -1;
}
