/* Comparing text across the ways in which it gets written. */

#ifndef PITH_MATCH_COMPARE_H
#define PITH_MATCH_COMPARE_H

#include "base/buf.h"

/*
 * Whether two titles differ only in letter case, braces, TeX against Unicode,
 * escapes, white space and final punctuation.
 */
bool title_matches(struct str a, struct str b);

/* Appends text in lower case, without accents whether TeX or Unicode. */
void search_fold(struct buf *out, struct str text);

/* Whether two author lines have the same family names, in any order. */
bool authors_match(struct str a, struct str b);

#endif
