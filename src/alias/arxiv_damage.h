/* Says what is wrong with an arXiv id, and which ids it may have been. */

#ifndef PITH_ALIAS_ARXIV_DAMAGE_H
#define PITH_ALIAS_ARXIV_DAMAGE_H

#include "base/error.h"
#include "base/str.h"

/* Describes s, which was refused as an id.  Returns STATUS_INVALID. */
enum status arxiv_damage_explain(struct str s, struct error *err);

#endif
