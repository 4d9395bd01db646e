/*
 * Surviving a damaged memory map.  LMDB follows whatever offsets a file holds,
 * so a bad page or a cut file raises a signal.  What follows depends on where:
 *  - at an address in the map, or while LMDB is only reading it, nothing has
 *    been harmed, and the transaction fails;
 *  - a write trusts the sizes on its copy of a page, so a bad page can make it
 *    overrun the heap.  The crash then comes at once, or later on any thread,
 *    often as an abort in malloc().  So any other crash of a process that has
 *    written says which file may be damaged, and exits;
 *  - anything else is not the file's doing, and takes its usual course.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "db/private.h"

struct guard {
	const struct db_txn *txn;
	sigjmp_buf landing;
};

static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };
static struct sigaction before[COUNT(signals)];
static _Thread_local struct guard *volatile innermost;

/* What to say of a crash.  It is composed in advance, and off the heap. */
static struct error suspicion;
static pthread_mutex_t suspicion_lock = PTHREAD_MUTEX_INITIALIZER;

_Noreturn void
fault_raise(void)
{
	if (innermost == NULL)
		abort();
	siglongjmp(innermost->landing, 1);
}

static bool
is_harmless(const struct db_txn *txn, uintptr_t address)
{
	return (address >= txn->db->map_start && address < txn->db->map_end) ||
	    (txn->in_lmdb && !txn->write);
}

static void
on_signal(int number, siginfo_t *info, void *context)
{
	const struct db_txn *txn = innermost != NULL ? innermost->txn : NULL;
	bool was_sent = info->si_code <= 0 || info->si_code == SI_USER;
	bool is_crash =
	    !was_sent || (number == SIGABRT && info->si_pid == getpid());
	size_t i = 0;

	(void)context;
	while (signals[i] != number)
		i++;
	if (txn != NULL && !was_sent && number != SIGABRT &&
	    is_harmless(txn, (uintptr_t)info->si_addr))
		fault_raise();
	/* Outside LMDB, an earlier handler such as a sanitizer's knows more. */
	if (is_crash && suspicion.status != STATUS_OK &&
	    report_hooks.message != NULL &&
	    ((txn != NULL && txn->in_lmdb) || before[i].sa_handler == SIG_DFL))
		report_fatal(suspicion.text);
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

static void
suspicion_set(const struct db *db)
{
	pthread_mutex_lock(&suspicion_lock);
	error_set(&suspicion, STATUS_STORAGE,
	    "crashed during or after a write to %s, which may be damaged; %s; if that does not help, report it as a bug",
	    db->path, db->schema->remedy);
	pthread_mutex_unlock(&suspicion_lock);
}

bool
fault_guard(struct db_txn *txn, void (*work)(void *arg), void *arg)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct guard guard, *outer = innermost;

	pthread_once(&once, handlers_install);
	if (txn->write)
		suspicion_set(txn->db);
	guard.txn = txn;
	if (sigsetjmp(guard.landing, 0) != 0) {
		innermost = outer;
		return false;
	}
	innermost = &guard;
	txn->in_lmdb = true;
	work(arg);
	innermost = outer;
	return true;
}
