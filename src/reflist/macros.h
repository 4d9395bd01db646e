/* The abbreviations that a BibTeX file defines with @string. */

#ifndef PITH_REFLIST_MACROS_H
#define PITH_REFLIST_MACROS_H

#include "base/str.h"

struct macro;

/* A zeroed table is an empty one.  Names ignore letter case. */
struct macros {
	void *tree;
	struct macro *newest;
	size_t bytes;
};

/* False if the value, or the table with it, would be past its limit. */
bool macros_define(struct macros *macros, struct str name, struct str value);

/* The value of name; if it has none, name itself. */
struct str macros_expand(const struct macros *macros, struct str name);

void macros_free(struct macros *macros);

#endif
