/* What arXiv says of a paper.  None of it is signed. */

#ifndef PITH_ARXIV_PAPER_H
#define PITH_ARXIV_PAPER_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

/* The strings are borrowed, and their white space is collapsed. */
struct paper {
	struct str id;
	bool deleted;         /* then only id and updated are set */
	unsigned version;     /* the latest */
	unsigned year;        /* of the first version, as in the full number */
	struct digest digest; /* computed; only NUMBER_BYTES of it are kept */
	int64_t updated; /* when arXiv last changed the entry; 0 if unknown */
	int64_t asked;   /* when arXiv was asked about it alone; 0 if never */
	struct str title;
	struct str authors; /* in the paper's order; free text; may be empty */
	struct str dois; /* the publishers', lower case, separated by spaces */
};

/* A paper as either source spells it.  What is missing is STR_NONE. */
struct paper_fields {
	struct str id, title, abstract, categories;
	struct str submitted; /* the date of the first version */
	unsigned version;     /* the latest */
	struct str license, authors, doi, updated; /* optional */
};

/* The number in a label such as "v2"; 0 if it is no such label. */
unsigned paper_version(struct str label);

/*
 * Computes a paper's number.  The fields are UTF-8.  paper borrows from hold,
 * which is overwritten.  Fails with STATUS_INVALID.
 */
enum status paper_make(const struct paper_fields *fields, struct paper *paper,
    struct buf *hold, struct error *err);

/* The same for a deleted record.  paper borrows from fields. */
enum status paper_make_deleted(
    const struct paper_fields *fields, struct paper *paper, struct error *err);

#endif
