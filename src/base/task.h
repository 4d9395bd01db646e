/*
 * Tasks: sequential code that can wait.  Each task has a thread, but they take
 * turns: only one of them, or the main thread, runs at a time, and it gives way
 * only inside a wait.  So what they share needs no lock, but may have changed
 * whenever a wait returns.  Hold no database transaction across a wait.
 *
 * The main thread drives them.  Its loop calls tasks_run, sleeps until there is
 * news, and wakes the tasks that the news concerns.
 */

#ifndef PITH_BASE_TASK_H
#define PITH_BASE_TASK_H

#include <stdbool.h>
#include <stdint.h>

#define TASK_FOREVER INT64_C(-1)

/* The tasks that wait for one event, in order of arrival.  Zero it first. */
struct waiters {
	struct task *first, *last;
};

/* Queues run(arg).  Threads are made as they are needed, and used again. */
void task_start(void (*run)(void *arg), void *arg);

/*
 * False on the main thread.  A task runs there too if no thread can be made;
 * it is then the only one, and must drive whatever it waits for.
 */
bool task_has_thread(void);

/*
 * Waits until woken, or for timeout microseconds.  Check the condition again
 * afterwards.  False, at once, if the work has been cancelled: then unwind.
 */
bool task_wait(struct waiters *waiters, int64_t timeout);

/* The same with no timeout, for what must finish even after a cancellation. */
void task_wait_uncancelled(struct waiters *waiters);

/* These two also work on the main thread, where stop_requested() cancels. */
bool task_sleep(int64_t duration);
bool task_cancelled(void);

void task_wake_one(struct waiters *waiters);
void task_wake_all(struct waiters *waiters);

/* The rest is for the main thread. */

/* How many threads the address space has room for, up to wanted. */
unsigned tasks_room(unsigned wanted);

/* Runs tasks until all have ended or are waiting. */
void tasks_run(void);

/* How long tasks_run can be put off, up to most. */
int64_t tasks_idle_time(int64_t most);

/* Ends every wait until tasks_end.  Keep running them as they unwind. */
void tasks_cancel(void);

/* Whether any task has yet to end. */
bool tasks_remain(void);

/* Lets the threads go.  No task may remain. */
void tasks_end(void);

#endif
