/* The cached records that a command's arguments name, for pack and export. */

#ifndef PITH_CLI_CHOSEN_H
#define PITH_CLI_CHOSEN_H

#include "cli/batch.h"
#include "mirror/mirror.h"

/* Runs the arguments after the first through batch, asking only the cache. */
void chosen_resolve(struct batch *batch, const struct call *call);

/*
 * Selects what those arguments name, or with none, the whole cache.  Reports
 * the inputs that fail, and sets *worst.  False if there is nothing to go on
 * with.  Call chosen_free either way.
 */
bool chosen_select(struct selection *selection, enum inputs_kind kind,
    const struct call *call, enum status *worst);
void chosen_free(struct selection *selection);

#endif
