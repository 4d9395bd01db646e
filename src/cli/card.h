/* Results for people. */

#ifndef PITH_CLI_CARD_H
#define PITH_CLI_CARD_H

#include "cli/output.h"
#include "cli/row.h"

/* Starts an indented line with a label; card_end finishes it. */
void card_label(const char *label);
void card_end(void);

/* A whole line, unless text is empty. */
void card_line(const char *label, struct str text);

/* A few lines about a row that has a record. */
void card_print(const struct row *row);

/* One line: the number, how far it is verified, the id and the title. */
void card_print_brief(const struct row *row);

/* Appends arXiv:IDvN, or the like. */
void card_add_source(const struct record *record);

/* Says how many records were left out for want of their key, if any were. */
void untrusted_note(uint64_t count);

#endif
