/*
 * Folds titles, names and queries into plain words, so that the many ways of
 * writing one word become one.  The index stores what this makes: a change to
 * the result is a change to the index's format.
 */

#ifndef PITH_MATCH_WORDS_H
#define PITH_MATCH_WORDS_H

#include "base/buf.h"

/*
 * Appends the words of text in lower case, separated by single spaces, without
 * accents, punctuation, TeX, HTML or MathML.  A Greek letter becomes its name,
 * and "&" becomes "and".  No space is put before the first or after the last.
 */
void words_fold(struct buf *out, struct str text);

size_t words_count(struct str folded);

/* The last of words that spaces separate; empty if there is none. */
struct str words_last(struct str words);

/* Appends text in Unicode, case and punctuation kept, without any markup. */
void words_add_plain(struct buf *out, struct str text);

/* What words_fold_signs writes for signs that have no ASCII character. */
#define SIGN_ABOUT '\1'     /* \sim */
#define SIGN_BAR '\2'       /* over a particle's letter */
#define SIGN_NUMBER_GAP '.' /* whatever kept two digits apart */

/*
 * As words_fold, but keeps the signs that can tell two titles apart, such as
 * those of "C++" and "a<b".  "^" or "_" starts raised or lowered text, and "-"
 * is kept only just after one.  Unless again, text is decoded only once.
 */
void words_fold_signs(struct buf *out, struct str text, bool again);

#endif
