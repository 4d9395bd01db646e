/* Results for people. */

#ifndef PITH_CLI_CARD_H
#define PITH_CLI_CARD_H

#include "cli/output.h"
#include "cli/row.h"

/* Starts an indented line with a label; card_end wraps and finishes it. */
void card_label(const char *label);
void card_end(void);

/* A whole line, unless text is empty. */
void card_line(const char *label, struct str text);

/* Appends text with its white space collapsed, and its controls escaped. */
void card_add_prose(struct str text);

/* A few lines about a row that has a record. */
void card_print(const struct row *row);

/* The same, less the cautions that a full account of the bundle replaces. */
void card_print_head(const struct row *row);

/* What whoever relies on a paper should know of it. */
enum caution {
	CAUTION_WITHDRAWN,
	CAUTION_RETRACTED,
	CAUTION_INTEGRITY, /* findings of any severity */
	CAUTION_CORRECTION,
	CAUTIONS
};

/* Appends the sentence.  False if the caution does not apply to row. */
bool caution_add(struct buf *to, const struct row *row, enum caution caution);

/* The same, but false for findings of which none is critical. */
bool caution_add_grave(
    struct buf *to, const struct row *row, enum caution caution);

/* Appends "3 integrity findings (1 critical, 2 advisory)". */
void findings_add_count(struct buf *to, const struct record *record);

/* One line: the number, how far it is verified, the id and the title. */
void card_print_brief(const struct row *row);

/* Appends arXiv:IDvN, or the like. */
void card_add_source(const struct record *record);

/* Says how many records were left out for want of their key, if any were. */
void untrusted_note(uint64_t count);

#endif
