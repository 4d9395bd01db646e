/* What arXiv says of a paper.  None of it is signed. */

#ifndef PITH_ARXIV_PAPER_H
#define PITH_ARXIV_PAPER_H

#include "base/digest.h"

/* The strings are borrowed, and their white space is collapsed. */
struct paper {
	struct str id;
	bool deleted;         /* then only id and updated are set */
	unsigned version;     /* the latest */
	unsigned year;        /* of the first version, as in the full number */
	struct digest digest; /* computed; only NUMBER_BYTES of it are kept */
	int64_t updated; /* when arXiv last changed the entry; 0 if unknown */
	struct str title;
	struct str authors; /* in the paper's order; free text; may be empty */
	struct str dois;    /* the publishers', lower case, parted by spaces */
};

#endif
