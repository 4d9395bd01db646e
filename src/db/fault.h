/*
 * Surviving a damaged memory map.  LMDB follows whatever offsets a file holds,
 * so a bad page or a cut file raises a signal inside it.
 */

#ifndef PITH_DB_FAULT_H
#define PITH_DB_FAULT_H

#include <stdbool.h>

/* Runs work.  False if a fault or fault_raise cut it short. */
bool fault_guard(void (*work)(void *arg), void *arg);

/* Abandons the innermost fault_guard of this thread. */
_Noreturn void fault_raise(void);

#endif
