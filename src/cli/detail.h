/* A document in full: the checks made on it, and all that it says. */

#ifndef PITH_CLI_DETAIL_H
#define PITH_CLI_DETAIL_H

#include "record/verify.h"

/* Zero it first. */
struct checks {
	struct buf lines;   /* packed: a result and a text for each check */
	struct buf invalid; /* a byte for each event: 1 if it is invalid */
	size_t creation;    /* as in the verdict */
};

enum status checks_run(struct checks *checks, struct str text,
    const struct keyring *keys, struct verdict *verdict, struct error *err);
void checks_free(struct checks *checks);

void checks_print(const struct checks *checks);

/* Adds the member "checks" to an open row. */
void checks_add_to_row(const struct checks *checks);

/* root is the document that checks was run on. */
void detail_print(const struct record *record, const json_t *root,
    const struct checks *checks);

#endif
