/* arXiv identifiers: 2502.04063 since April 2007, hep-th/9901001 before. */

#ifndef PITH_ALIAS_ARXIV_ID_H
#define PITH_ALIAS_ARXIV_ID_H

#include "alias/alias.h"

/* Whether id is exactly a valid id in normal form, with no version. */
bool arxiv_id_is_normal(struct str id);

/* The length of the valid id and version that s starts with, or 0. */
size_t arxiv_id_length(struct str s);

static inline bool
arxiv_id_starts(struct str s)
{
	return arxiv_id_length(s) > 0;
}

/* Whether s is near enough to an id that arxiv_id_read can name its damage. */
bool arxiv_id_is_meant(struct str s);

/* Reads a valid id, with its version if any, when that is the whole of s. */
bool arxiv_id_read_plain(struct str s, struct alias *alias);

/*
 * The same, but allows what follows an id in file names, margin stamps and
 * citations.  An id is never repaired: the error names its likely readings.
 */
enum status arxiv_id_read(struct str s, struct alias *alias, struct error *err);

#endif
