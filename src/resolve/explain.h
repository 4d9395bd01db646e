/* The words for an alias that was not found. */

#ifndef PITH_RESOLVE_EXPLAIN_H
#define PITH_RESOLVE_EXPLAIN_H

#include "resolve/fetch.h"

/* The cache lacks it, and nobody could be asked.  Gives STATUS_NOT_CACHED. */
enum status explain_not_cached(const struct alias *alias,
    const struct lookup *lookup, const char *advice, struct error *err);

/* Why a fetch that is done found nothing.  Gives the status that applies. */
enum status explain_fetch(const struct fetch *fetch, struct error *err);

#endif
