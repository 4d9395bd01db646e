/*
 * Results for people: short cards (card.c), and documents in full (detail.c).
 */

#ifndef PITH_CLI_CARD_H
#define PITH_CLI_CARD_H

#include "cli/output.h"
#include "cli/row.h"
#include "record/verify.h"

/* Starts an indented line with a label; card_end wraps and finishes it. */
void card_label(const char *label);
void card_end(void);

/* A whole line, unless text is empty. */
void card_line(const char *label, struct str text);

/* Appends text with its white space collapsed, and its controls escaped. */
void card_add_prose(struct str text);

/* A few lines about a row that has a record. */
void card_print(const struct row *row);

/*
 * The same without findings and corrections, which detail_print gives in full.
 */
void card_print_head(const struct row *row);

/* One line: the number, how far it is verified, the id and the title. */
void card_print_brief(const struct row *row);

/* Appends arXiv:IDvN, or the like. */
void card_add_source(const struct record *record);

/* Says how many records were left out for want of their key, if any were. */
void untrusted_note(uint64_t count);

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
