/*
 * Surviving a damaged memory map.  LMDB follows whatever offsets a file holds,
 * so a bad page or a cut file raises a signal.  What follows depends on where:
 *  - at an address in the map, or while LMDB is only reading it, nothing has
 *    been harmed, and the transaction fails;
 *  - elsewhere while LMDB is writing, it has trusted a size on its copy of a
 *    bad page and may have overrun the heap, so the process says so and ends;
 *  - anything else is not the file's doing, and takes its usual course.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "base/report.h"
#include "db/private.h"

enum fault {
	FAULT_NONE,
	FAULT_HARMLESS,
	FAULT_FATAL
};

struct guard {
	const struct db_txn *txn;
	sigjmp_buf landing;
};

static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction before[COUNT(signals)];
static _Thread_local struct guard *volatile innermost;

_Noreturn void
fault_raise(void)
{
	if (innermost == NULL)
		abort();
	siglongjmp(innermost->landing, FAULT_HARMLESS);
}

static void
on_signal(int number, siginfo_t *info, void *context)
{
	uintptr_t address = (uintptr_t)info->si_addr;
	bool was_sent = info->si_code <= 0 || info->si_code == SI_USER;

	(void)context;
	if (innermost != NULL && !was_sent) {
		const struct db_txn *txn = innermost->txn;

		if (address >= txn->db->map_start && address < txn->db->map_end)
			fault_raise();
		if (txn->in_lmdb)
			siglongjmp(innermost->landing,
			    txn->write ? FAULT_FATAL : FAULT_HARMLESS);
	}
	for (size_t i = 0; i < COUNT(signals); i++)
		if (signals[i] == number)
			sigaction(number, &before[i], NULL);
	/* A real fault comes again, at the same instruction, on return. */
	if (was_sent)
		raise(number);
}

/* With SA_NODEFER a guard has no mask to save, which spares a system call. */
static void
handlers_install(void)
{
	struct sigaction action = { .sa_flags = SA_NODEFER | SA_SIGINFO };

	action.sa_sigaction = on_signal;
	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < COUNT(signals); i++)
		sigaction(signals[i], &action, &before[i]);
}

static _Noreturn void
fault_die(const struct db *db)
{
	struct error err;

	db_damage(db, "LMDB crashed while changing a page", &err);
	report_fatal(err.text);
}

bool
fault_guard(struct db_txn *txn, void (*work)(void *arg), void *arg)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct guard guard, *outer = innermost;

	pthread_once(&once, handlers_install);
	guard.txn = txn;
	switch (sigsetjmp(guard.landing, 0)) {
	case FAULT_NONE:
		innermost = &guard;
		txn->in_lmdb = true;
		work(arg);
		innermost = outer;
		return true;
	case FAULT_HARMLESS:
		innermost = outer;
		return false;
	default:
		innermost = NULL;
		fault_die(txn->db);
	}
}
