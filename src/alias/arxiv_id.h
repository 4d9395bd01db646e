/* arXiv identifiers: 2502.04063 since April 2007, hep-th/9901001 before. */

#ifndef PITH_ALIAS_ARXIV_ID_H
#define PITH_ALIAS_ARXIV_ID_H

#include "alias/alias.h"

/* Whether id is exactly a valid id in normal form, with no version. */
bool arxiv_id_is_normal(struct str id);

/* Whether s starts with a valid id, whatever follows it. */
bool arxiv_id_starts(struct str s);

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
