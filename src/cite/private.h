/* What the writers of the citation formats share. */

#ifndef PITH_CITE_PRIVATE_H
#define PITH_CITE_PRIVATE_H

#include "cite/cite.h"
#include "match/names.h"

#define CITE_ORDER_NOTE "Authors are sorted, not in the order of the paper"

/*
 * A citation's values as one line of Unicode each, empty where absent.  All but
 * the title and the names are ASCII that no format needs to escape.
 */
struct cite_fields {
	const struct citation *citation;
	struct buf key;
	struct buf number;
	struct buf eprint; /* the arXiv id, with any version */
	struct buf doi;
	struct buf url;
	struct buf category;
	struct buf title;
	struct name *names;
	size_t name_count;
	bool others;               /* the names end in "et al." */
	bool unordered;            /* the entry must carry CITE_ORDER_NOTE */
	unsigned year, month, day; /* all 0 if unknown */
};

void bibtex_write(const struct cite_fields *fields, struct buf *out);
void csl_write(const struct cite_fields *fields, struct buf *out);
void ris_write(const struct cite_fields *fields, struct buf *out);

#endif
