/*
 * Checks the entries of a bibliography against what the resolver found for
 * them, and adds to BibTeX files the identifiers that are certain.
 */

#ifndef PITH_CHECK_CHECK_H
#define PITH_CHECK_CHECK_H

#include "base/str.h"
#include "index/harvest.h"
#include "match/judge.h"
#include "resolve/resolver.h"

#define ARXIV_METADATA "arXiv's unsigned metadata"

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

enum problem {
	/* Errors by which an entry misdescribes its paper. */
	PROBLEM_AUTHORS,
	PROBLEM_YEAR,
	PROBLEM_IDENTIFIER_CONFLICT,
	PROBLEM_DOI_TITLE,
	PROBLEM_UNKNOWN_DOI,
	/* Other errors. */
	PROBLEM_WITHDRAWN,
	PROBLEM_RETRACTED,
	PROBLEM_DUPLICATE_KEY,
	/* Notes. */
	PROBLEM_REWORDED,
	PROBLEM_NO_RECORD,
	PROBLEM_UNCHECKED,
	PROBLEM_SIMILAR_TITLE,
	PROBLEM_UNKNOWN_TITLE,
	PROBLEM_PUBLISHED,
	PROBLEM_NEWER_VERSION,
	PROBLEM_CITED_TWICE,
	PROBLEM_CORRECTION,
	PROBLEM_INTEGRITY,
	PROBLEMS,
	PROBLEM_FIRST_NOTE = PROBLEM_REWORDED,
	/* A verdict, but one that can be ignored as a problem can. */
	PROBLEM_TITLE_MISMATCH = PROBLEMS
};

const char *verdict_name(enum entry_verdict verdict);

/* Takes any value up to and including PROBLEM_TITLE_MISMATCH. */
const char *problem_name(enum problem problem);

/* "error" or "note". */
const char *problem_level(enum problem problem);

/* Sets a bit in *set for each of names, which commas or spaces separate. */
enum status problems_parse(struct str names, unsigned *set, struct error *err);

/*
 * Appends the message for a problem of the paper itself: withdrawn, retracted,
 * correction or integrity.  False if it has no such problem.  Any of the three
 * descriptions may be NULL.
 */
bool problem_add_caution(struct buf *to, enum problem problem,
    const struct record *record, const struct paper *paper,
    const struct identity *identity);

/* Whose word a work is, for a message: "the signed bundle" or the like. */
const char *work_describer(const struct work *work);

/* Appends a title in quotes, without its markup. */
void problem_add_title(struct buf *to, struct str title);

/* Writes the message for PROBLEM_AUTHORS, unless to has one already. */
void problem_set_authors(
    struct buf *to, const struct work *work, const struct judgement *judgement);

/* What was learned of an entry's DOI, be it the chosen identifier or not. */
struct doi_facts {
	struct buf value; /* empty if the entry gives none */
	struct buf paper; /* the name of the paper that it leads to, or empty */
	struct work work; /* as a catalog has it; if none does, all zero */
	struct buf storage;
	bool tied;    /* it is known to be the DOI of the entry's paper */
	bool unknown; /* it is not registered */
};

/*
 * Checks the entries of one run, in order, and describes the last of them.  Set
 * ignore and strict, and zero the rest.  What is borrowed from a result lasts
 * only as long as that does.
 */
struct checker {
	unsigned ignore; /* a bit for each problem */
	bool strict;

	/* The entry's paper. */
	bool means_paper; /* it has one, and its title does not deny that */
	bool retitled;    /* its title is the published work's, not arXiv's */
	struct buf name;  /* "arXiv:ID", or empty if none is identified */
	const struct record *record; /* the version compared, or NULL */
	const struct paper *paper;   /* arXiv's metadata, or NULL */
	struct work work;            /* the paper, as those two describe it */
	struct judgement judgement;  /* of the entry against work */
	struct doi_facts doi;

	/* The outcome. */
	enum entry_verdict verdict;
	enum status status; /* what it makes of the run's exit code */
	struct buf place;   /* FILE:LINE: KEY */
	struct buf problems[PROBLEMS]; /* a message, or empty */
	unsigned errors, notes;        /* how many of those need action */
	struct buf remarks; /* that need no action; each ends in NUL */
	const char *error;  /* why it is unresolved or has no record, or NULL */
	const char *confirmed_by; /* a catalog, for a work with no record */
	unsigned found;           /* a bit for each problem, ignored or not */
	bool misdescribes;  /* error is the message of one of the problems */
	bool found_nowhere; /* the catalogs answered, and none has it */

	/* Private. */
	bool pending; /* a further identifier has begun the next entry */
	bool has_coverage;
	struct coverage coverage;
	unsigned ignored;           /* for this entry */
	struct buf others;          /* what each further identifier led to */
	struct strmap papers, keys; /* with the place of the first to have it */
	const char *file;           /* that those two are of */
};

/* Takes note of the result for a further identifier of the next entry. */
void checker_add_other(struct checker *checker, const struct result *other);

void checker_run(struct checker *checker, const struct result *result);
void checker_free(struct checker *checker);

enum review {
	REVIEW_CHECK,
	REVIEW_FIX,
	REVIEW_CITE
};

/* Has the resolver find out all else that the command needs of an entry. */
void review_enable(struct resolver_options *options, enum review review);

/*
 * The DOI of an entry that names a venue but gives no DOI, if arXiv lists just
 * one for its paper.  For check, the result's identity then describes it.
 */
struct str result_implied_doi(const struct result *result);

/* What --fix is going to add to some files. */
struct fix;

/*
 * Keeps names and encoding, which may be NULL.  Returns NULL, with err set, if
 * a file cannot be fixed.
 */
struct fix *fix_new(
    char **names, size_t count, const char *encoding, struct error *err);
void fix_free(struct fix *fix);

/* Call this for every entry, after checker_run. */
void fix_add(struct fix *fix, const struct checker *checker,
    const struct result *result);

/* Rewrites each file that gains something, and reports what happened. */
enum status fix_write(struct fix *fix);

#endif
