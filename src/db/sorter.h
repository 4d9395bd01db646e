/* Sorts more keys and values than fit in memory. */

#ifndef PITH_DB_SORTER_H
#define PITH_DB_SORTER_H

#include "base/error.h"
#include "base/str.h"

struct sorter;

/*
 * Each time it holds run_bytes, it sorts them and moves them to a nameless file
 * in dir.  It needs about four times that much memory.  dir must outlive it.
 */
struct sorter *sorter_new(const char *dir, size_t run_bytes);
void sorter_free(struct sorter *sorter);

/*
 * A key is under 64 KiB, and a value under 4 GiB.  Failures of the file are
 * STATUS_STORAGE.  After any failure a sorter can only be freed.
 */
enum status sorter_add(
    struct sorter *sorter, struct str key, struct str value, struct error *err);

/* key and value last until it returns.  A failure ends the visits. */
typedef enum status sorter_visit(
    struct str key, struct str value, void *arg, struct error *err);

/* Visits all in key order, equal keys as they were added, and forgets them. */
enum status sorter_drain(
    struct sorter *sorter, sorter_visit *visit, void *arg, struct error *err);

#endif
