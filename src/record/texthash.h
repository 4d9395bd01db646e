/*
 * The hash of a title or abstract: SHA-256 of the text trimmed, with each run
 * of white space made one space, in lower case.
 *
 * The registry's rule for non-ASCII text is unknown.  Its other habits are
 * Python's, so Python's split() and lower() are the first guess.
 */

#ifndef PITH_RECORD_TEXTHASH_H
#define PITH_RECORD_TEXTHASH_H

#include "base/digest.h"

void texthash_compute(struct str text, struct digest *digest);

/* Whether hex is the hash of text under any plausible rule. */
bool texthash_matches(struct str text, struct str hex);

#endif
