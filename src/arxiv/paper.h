/* What arXiv says of a paper.  None of it is signed. */

#ifndef PITH_ARXIV_PAPER_H
#define PITH_ARXIV_PAPER_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

#define PAPER_MAX_VERSION 9999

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
	/*
	 * The rest is known only if detailed is set.  An entry that came from
	 * a format 1 index lacks it until the paper is loaded again.
	 */
	bool detailed;
	bool withdrawn;         /* its latest version is a withdrawal */
	int64_t submitted;      /* the date of the first version */
	int64_t revised;        /* that of the latest; 0 if unknown */
	struct str journal_ref; /* free text; may be empty */
	/* The digest with an empty licence, as the registry may have it. */
	struct digest unlicensed;
};

/* A paper as either source spells it.  What is missing is STR_NONE. */
struct paper_fields {
	struct str id, title, abstract, categories;
	struct str submitted; /* the date of the first version */
	unsigned version;     /* the latest */
	struct str license, authors, doi, updated; /* optional */
	struct str revised, journal_ref, comments; /* these too */
	struct str source_type; /* of the latest version; only OAI-PMH has it */
};

/* The copy's strings borrow from hold, which is overwritten. */
void paper_copy(struct paper *to, const struct paper *from, struct buf *hold);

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
