/* What the heading of a table's column says about it. */

#ifndef PITH_REFLIST_HEADING_H
#define PITH_REFLIST_HEADING_H

#include "reflist/identify.h"

enum heading_kind {
	HEADING_UNKNOWN,
	HEADING_IDENTIFIER, /* such as "arXiv ID" or "URL" */
	HEADING_VAGUE,      /* such as "ID": the cells must bear it out */
	HEADING_VENUE,
	HEADING_TITLE,
	HEADING_KEY,
	HEADING_OTHER, /* known not to hold the row's own identifier */
};

struct heading {
	enum heading_kind kind;
	enum role role;
};

struct heading heading_classify(struct str text);

/* Whether two headings differ only in case, spacing and punctuation. */
bool heading_matches(struct str a, struct str b);

#endif
