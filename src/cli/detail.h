/* A stored document in full, for people. */

#ifndef PITH_CLI_DETAIL_H
#define PITH_CLI_DETAIL_H

#include "cli/checks.h"

/* root is the document that checks was run on. */
void detail_print(const struct record *record, const json_t *root,
    const struct checks *checks);

#endif
