/* Pith Numbers as people write them: whole or short, in either case. */

#ifndef PITH_ALIAS_NUMBER_TEXT_H
#define PITH_ALIAS_NUMBER_TEXT_H

#include "alias/alias.h"

/*
 * Reads a number, when that is the whole of s.  One that had a label may start
 * with "YYYY:".
 */
bool number_text_read(struct str s, bool labelled, struct alias *alias);

/* Whether s, which has no label, is near enough to a number to be explained. */
bool number_text_is_meant(struct str s);

/* Describes s, which was refused as a number.  Returns STATUS_INVALID. */
enum status number_text_explain(struct str s, struct error *err);

#endif
