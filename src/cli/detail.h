/* A document in full: the checks made on it, and all that it says. */

#ifndef PITH_CLI_DETAIL_H
#define PITH_CLI_DETAIL_H

#include "base/limits.h"
#include "cli/row.h"
#include "record/verify.h"

/* The verifier's account of a document.  Zero it first. */
struct checks {
	struct buf lines; /* encoded: a result and a text for each check */
	size_t event_count;
	bool invalid[LIMIT_EVENTS];
	size_t creation; /* as in the verdict */
};

enum status checks_run(struct checks *checks, struct str text,
    const struct keyring *keys, struct verdict *verdict, struct error *err);
void checks_free(struct checks *checks);

void checks_print(const struct checks *checks);

/* Adds the member "checks" to an open row. */
void checks_put(struct json_writer *json, const struct checks *checks);

/*
 * The whole of a document, for people or as a JSON row.  root is what checks
 * was run on, and row has its record.
 */
void detail_print(
    const struct row *row, const json_t *root, const struct checks *checks);
void detail_print_json(
    const struct row *row, const json_t *root, const struct checks *checks);

#endif
