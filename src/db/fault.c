#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "db/fault.h"

static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction before[COUNT(signals)];
static _Thread_local sigjmp_buf *volatile landing;

_Noreturn void
fault_raise(void)
{
	if (landing == NULL)
		abort();
	siglongjmp(*landing, 1);
}

static void
on_signal(int number)
{
	if (landing != NULL)
		fault_raise();
	/* Not the map's doing: let it take its usual course. */
	for (size_t i = 0; i < COUNT(signals); i++)
		if (signals[i] == number)
			sigaction(number, &before[i], NULL);
	raise(number);
}

/*
 * With SA_NODEFER there is no mask to restore, which saves a system call a
 * guard.
 */
static void
handlers_install(void)
{
	struct sigaction action = { .sa_flags = SA_NODEFER };

	action.sa_handler = on_signal;
	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < COUNT(signals); i++)
		sigaction(signals[i], &action, &before[i]);
}

bool
fault_guard(void (*work)(void *arg), void *arg)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	sigjmp_buf here, *outer = landing;

	pthread_once(&once, handlers_install);
	if (sigsetjmp(here, 0) != 0) {
		landing = outer;
		return false;
	}
	landing = &here;
	work(arg);
	landing = outer;
	return true;
}
