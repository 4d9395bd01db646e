/* What identify.c, which seeks the paper, shares with describe.c. */

#ifndef PITH_RESOLVE_IDENTIFY_PRIVATE_H
#define PITH_RESOLVE_IDENTIFY_PRIVATE_H

#include "resolve/identify.h"

struct identifier {
	const struct catalog_options *options;
	struct inquirer *inquirer;
	struct store *store;
};

/* The identification of one reference. */
struct job {
	struct identifier *identifier;
	struct request *request;
	struct result *result;
	const struct reference *reference;
	struct identity *identity;

	struct inquiry inquiry;
	struct listing fetched; /* each paper, as its fetch showed it */
	struct buf held;        /* the id of the one that is in the result */

	/* The last search by title, for the reference or a DOI's work. */
	const struct reference *subject;
	struct ranking papers;
	struct ranking published; /* catalogs' works, against the reference */

	struct error fetch_error; /* the worst failure of a fetch */
	struct buf refusal;       /* why a link for the DOI was not followed */
	bool is_no_paper;         /* the DOI is that of software or data */
	bool suggest_only; /* the request has its answer; fetch nothing */
};

/* Whether the work is described by the agency that registered its DOI. */
bool is_from_agency(const struct work *work);

/* The first description of a DOI that such effort brings, or NULL.  The
 * identity owns it. */
const struct work *doi_describe(
    struct job *job, struct str doi, enum effort effort);

/*
 * Learns what check and cite want to know of a DOI, whatever its paper, and
 * returns its description.  For other commands it does nothing.
 */
const struct work *doi_review(struct job *job, struct str doi);

/*
 * Keeps the cited DOI's description, which may be NULL.  It confirms the
 * reference if it is the same work.  Returns whether it is, with that title.
 */
bool description_keep(struct job *job, const struct work *description);

/* False for private text, and for software, data and web pages. */
bool may_be_sent(const struct reference *reference);

/*
 * The published work that a catalog finds for the whole reference, if the judge
 * confirms it; else NULL.  For check, it also asks about a retraction.
 */
const struct work *citation_find(struct job *job);

/*
 * Notes in the identity which questions went unanswered.  Returns whether a
 * catalog that failed might have known the paper, if none was found.
 */
bool outages_tally(struct job *job, bool found);

/* Sets the result's error, when no paper was found. */
void failure_explain(const struct job *job, bool inconclusive);

#endif
