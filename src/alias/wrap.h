/* What people put around an identifier: labels, macros, quotes, brackets. */

#ifndef PITH_ALIAS_WRAP_H
#define PITH_ALIAS_WRAP_H

#include "base/str.h"

/* What a label or a link says that the text within it is. */
enum label {
	LABEL_NONE,
	LABEL_ARXIV,
	LABEL_DOI,
	LABEL_DOI_URN, /* a colon may stand for the first slash */
	LABEL_NUMBER,
	LABEL_REGISTRY, /* a path of the registry's: any kind of alias */
};

/*
 * Returns s without its wrapping.  The innermost label that names a kind
 * replaces *label.
 */
struct str wrap_strip(struct str s, enum label *label);

#endif
