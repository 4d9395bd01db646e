/* What `check` makes of one entry: its verdict, and its problems. */

#ifndef PITH_CLI_PROBLEMS_H
#define PITH_CLI_PROBLEMS_H

#include "base/strmap.h"
#include "cli/row.h"

/* From VERDICT_TITLE_MISMATCH on, they fail the run. */
enum entry_verdict {
	VERDICT_MATCH,
	VERDICT_OTHER_VERSION,
	VERDICT_NO_IDENTIFIER,
	VERDICT_NOT_COVERED,
	VERDICT_TITLE_MISMATCH,
	VERDICT_UNRESOLVED,
	VERDICTS
};

/* The errors, and from PROBLEM_FIRST_NOTE on, the notes. */
enum problem {
	PROBLEM_AUTHORS,
	PROBLEM_YEAR,
	PROBLEM_IDENTIFIER_CONFLICT,
	PROBLEM_DOI_TITLE,
	PROBLEM_WITHDRAWN,
	PROBLEM_RETRACTED,
	PROBLEM_DUPLICATE_KEY,
	PROBLEM_SIMILAR_TITLE,
	PROBLEM_UNKNOWN_TITLE,
	PROBLEM_PUBLISHED,
	PROBLEM_NEWER_VERSION,
	PROBLEM_CITED_TWICE,
	PROBLEM_CORRECTION,
	PROBLEM_INTEGRITY,
	PROBLEMS,
	PROBLEM_FIRST_NOTE = PROBLEM_SIMILAR_TITLE
};

const char *verdict_name(enum entry_verdict verdict);
const char *problem_name(enum problem problem);

/* "error" or "note". */
const char *problem_level(enum problem problem);

/* What is known of an entry's DOI, be it the chosen identifier or not. */
struct doi_facts {
	struct buf paper; /* that it leads to, or empty */
	struct buf title; /* that a catalog gives it, or empty */
	const char *via;  /* that catalog */
	bool retracted;
};

/* Zero it first.  It judges the entries of one run, in order. */
struct checker {
	/* Of the last entry.  What is borrowed lasts as long as its result. */
	enum entry_verdict verdict;
	struct row row; /* its record is the version that was compared */
	struct buf problems[PROBLEMS]; /* a message, or empty */
	unsigned errors, notes;        /* those that need action */
	struct buf remarks; /* that need no action; each ends in NUL */
	struct buf place;   /* FILE:LINE: KEY */
	struct buf paper;   /* "arXiv:ID", or empty if it is not identified */
	bool title_fits;    /* the entry gives the identified paper's title */

	/* What the entry's other identifiers led to. */
	struct buf
	    others; /* a label and a paper for each, each ending in NUL */
	struct doi_facts doi;

	struct strmap papers, keys; /* with the place of the first to have it */
	const char *file;           /* that keys are of */
};

/* Notes the result for another identifier of the entry that comes next. */
void checker_add_other(struct checker *checker, const struct result *other);

void checker_entry(struct checker *checker, const struct result *result);
void checker_free(struct checker *checker);

#endif
