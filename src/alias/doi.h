/* Digital Object Identifiers, such as 10.1145/abc. */

#ifndef PITH_ALIAS_DOI_H
#define PITH_ALIAS_DOI_H

#include "alias/alias.h"

#define DOI_ARXIV_PREFIX "10.48550"

/* The length of the "10.1145" that s starts with, or 0. */
size_t doi_prefix_length(struct str s);

/* Whether s starts with a prefix and its slash. */
bool doi_starts(struct str s);

/*
 * Reads the whole of s as a DOI; one of arXiv's gives its arXiv id.  In a URN,
 * a colon may stand for the first slash.
 */
enum status doi_read(
    struct str s, bool urn, struct alias *alias, struct error *err);

#endif
