/*
 * Tasks take turns by handing one turn from thread to thread, in the order in
 * which they became ready.  Only the holder of the turn touches the state
 * below, and each handover goes through a mutex, which orders their writes.
 */

#include <sys/resource.h>

#include <poll.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/pool.h"
#include "base/task.h"
#include "base/timestamp.h"

#define STACK_SIZE (256 * KIB)
/* Under "ulimit -v", stacks may take this fraction of the address space. */
#define STACK_SHARE 16
#define STOP_CHECK_INTERVAL (100 * MILLISECOND)

struct thread {
	pthread_t id;
	pthread_mutex_t lock;
	pthread_cond_t turn_given;
	bool has_turn;
	struct task *task; /* NULL while it is idle */
	struct thread *next, *next_idle;
};

struct task {
	void (*run)(void *arg);
	void *arg;
	struct thread *thread; /* NULL until it begins */
	struct task *next;     /* in the one queue that holds it */
	struct waiters *waiting_in;
	int64_t deadline; /* of its wait; 0 if there is none */
	bool cancellable;
};

static struct thread main_thread = { .lock = PTHREAD_MUTEX_INITIALIZER,
	.turn_given = PTHREAD_COND_INITIALIZER };
static _Thread_local struct thread *self = &main_thread;

static struct {
	struct waiters ready;
	struct waiters threadless; /* they wait for another task to end */
	struct thread *threads, *idle;
	size_t tasks, deadlines;
	bool cancelled;
} state;

static void
queue_push(struct waiters *queue, struct task *task)
{
	task->next = NULL;
	*(queue->first != NULL ? &queue->last->next : &queue->first) = task;
	queue->last = task;
}

static struct task *
queue_remove(struct waiters *queue, struct task *task)
{
	struct task **link = &queue->first, *before = NULL;

	for (; *link != task; link = &before->next)
		before = *link;
	if ((*link = task->next) == NULL)
		queue->last = before;
	return task;
}

static void
turn_give(struct thread *to)
{
	pthread_mutex_lock(&to->lock);
	to->has_turn = true;
	pthread_mutex_unlock(&to->lock);
	pthread_cond_signal(&to->turn_given);
}

static void
turn_await(void)
{
	pthread_mutex_lock(&self->lock);
	while (!self->has_turn)
		pthread_cond_wait(&self->turn_given, &self->lock);
	self->has_turn = false;
	pthread_mutex_unlock(&self->lock);
}

static void
task_execute(struct task *task)
{
	task->run(task->arg);
	free(task);
	state.tasks--;
}

static void turn_pass(void);

/* A thread that is handed the turn with no task is being told to exit. */
static void *
thread_main(void *arg)
{
	self = arg;
	turn_await();
	while (self->task != NULL) {
		task_execute(self->task);
		self->task = NULL;
		self->next_idle = state.idle;
		state.idle = self;
		if (state.threadless.first != NULL)
			queue_push(&state.ready,
			    queue_remove(
				&state.threadless, state.threadless.first));
		turn_pass();
	}
	return NULL;
}

static void
thread_free(struct thread *thread)
{
	pthread_cond_destroy(&thread->turn_given);
	pthread_mutex_destroy(&thread->lock);
	free(thread);
}

/* The thread that became idle last, or a new one.  NULL if none can be made. */
static struct thread *
thread_get(void)
{
	struct thread *thread = state.idle;

	if (thread != NULL) {
		state.idle = thread->next_idle;
		return thread;
	}
	thread = xcalloc(1, sizeof(*thread));
	pthread_mutex_init(&thread->lock, NULL);
	pthread_cond_init(&thread->turn_given, NULL);
	if (!thread_create(&thread->id, STACK_SIZE, thread_main, thread)) {
		thread_free(thread);
		return NULL;
	}
	thread->next = state.threads;
	return state.threads = thread;
}

/* The thread of the next task that is ready, or else the main one. */
static struct thread *
thread_choose(void)
{
	while (state.ready.first != NULL) {
		struct task *task =
		    queue_remove(&state.ready, state.ready.first);

		if (task->thread != NULL ||
		    (task->thread = thread_get()) != NULL) {
			task->thread->task = task;
			return task->thread;
		}
		if (state.threads != NULL)
			queue_push(&state.threadless, task);
		else
			task_execute(task);
	}
	return &main_thread;
}

/* Returns when the turn comes back. */
static void
turn_pass(void)
{
	struct thread *next = thread_choose();

	if (next != self) {
		turn_give(next);
		turn_await();
	}
}

void
task_start(void (*run)(void *arg), void *arg)
{
	struct task *task = xmalloc(sizeof(*task));

	*task = (struct task){ .run = run, .arg = arg };
	state.tasks++;
	queue_push(&state.ready, task);
}

bool
task_has_thread(void)
{
	return self != &main_thread;
}

bool
task_cancelled(void)
{
	return state.cancelled || stop_requested();
}

static void
task_suspend(struct waiters *waiters, int64_t timeout, bool cancellable)
{
	struct task *task = self->task;

	task->waiting_in = waiters;
	task->deadline = timeout >= 0 ? monotonic_now() + timeout : 0;
	task->cancellable = cancellable;
	state.deadlines += task->deadline != 0;
	queue_push(waiters, task);
	turn_pass();
}

bool
task_wait(struct waiters *waiters, int64_t timeout)
{
	/* With no other task, only the time can pass. */
	if (!task_has_thread())
		return timeout >= 0 && task_sleep(timeout);
	if (!task_cancelled())
		task_suspend(waiters, timeout, true);
	return !task_cancelled();
}

void
task_wait_uncancelled(struct waiters *waiters)
{
	task_suspend(waiters, TASK_FOREVER, false);
}

bool
task_sleep(int64_t duration)
{
	int64_t until = monotonic_now() + duration;
	struct waiters nobody_wakes = { 0 };

	if (task_has_thread())
		return task_wait(&nobody_wakes, duration > 0 ? duration : 0);
	while (duration > 0 && !task_cancelled()) {
		if (duration > STOP_CHECK_INTERVAL)
			duration = STOP_CHECK_INTERVAL;
		poll(NULL, 0, (int)(duration / MILLISECOND) + 1);
		duration = until - monotonic_now();
	}
	return !task_cancelled();
}

static void
task_wake(struct task *task)
{
	queue_push(&state.ready, queue_remove(task->waiting_in, task));
	state.deadlines -= task->deadline != 0;
	task->waiting_in = NULL;
	task->deadline = 0;
}

void
task_wake_one(struct waiters *waiters)
{
	if (waiters->first != NULL)
		task_wake(waiters->first);
}

void
task_wake_all(struct waiters *waiters)
{
	while (waiters->first != NULL)
		task_wake(waiters->first);
}

unsigned
tasks_room(unsigned wanted)
{
	struct rlimit space;
	rlim_t room = wanted;

	if (getrlimit(RLIMIT_AS, &space) == 0)
		room = space.rlim_cur / STACK_SHARE / STACK_SIZE + 1;
	return room < wanted ? (unsigned)room : wanted;
}

/* The task whose wait ends first; NULL if no wait has a timeout. */
static struct task *
earliest_deadline(void)
{
	struct task *first = NULL;

	if (state.deadlines == 0)
		return NULL;
	for (struct thread *t = state.threads; t != NULL; t = t->next)
		if (t->task != NULL && t->task->deadline != 0 &&
		    (first == NULL || t->task->deadline < first->deadline))
			first = t->task;
	return first;
}

void
tasks_run(void)
{
	struct task *task;

	while ((task = earliest_deadline()) != NULL &&
	    task->deadline <= monotonic_now())
		task_wake(task);
	turn_pass();
}

int64_t
tasks_idle_time(int64_t most)
{
	const struct task *task = earliest_deadline();
	int64_t left = task != NULL ? task->deadline - monotonic_now() : most;

	if (state.ready.first != NULL || left < 0)
		return 0;
	return left < most ? left : most;
}

void
tasks_cancel(void)
{
	state.cancelled = true;
	for (struct thread *t = state.threads; t != NULL; t = t->next)
		if (t->task != NULL && t->task->waiting_in != NULL &&
		    t->task->cancellable)
			task_wake(t->task);
}

bool
tasks_remain(void)
{
	return state.tasks > 0;
}

void
tasks_end(void)
{
	for (struct thread *t = state.threads; t != NULL; t = t->next)
		turn_give(t);
	/* Until it has exited, a thread may still be signalling another. */
	for (struct thread *t = state.threads; t != NULL; t = t->next)
		pthread_join(t->id, NULL);
	for (struct thread *t = state.threads, *next; t != NULL; t = next) {
		next = t->next;
		thread_free(t);
	}
	state.threads = state.idle = NULL;
	state.cancelled = false;
}
