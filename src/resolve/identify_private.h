/* The state of a job, for the files that propose and judge its candidates. */

#ifndef PITH_RESOLVE_IDENTIFY_PRIVATE_H
#define PITH_RESOLVE_IDENTIFY_PRIVATE_H

#include "catalog/inquiry.h"
#include "index/titles.h"
#include "resolve/identify.h"
#include "resolve/lookup.h"

#define STEP_COUNT 5
#define MAX_TITLES 2 /* taken from running text */

enum pass {
	PASS_RECALL,
	PASS_ASK,
	PASS_RETRY
};

/* Why a paper is proposed. */
enum ground {
	GROUND_LISTED, /* arXiv's search says that it has the DOI */
	GROUND_NAMED,  /* a catalog's entry for the DOI names it */
	GROUND_TITLE
};

struct identifier {
	struct inquirer inquirer;
	struct store *store;
	struct titles *titles;
	int64_t started, max_age;
	bool offline, retractions;
};

/* A step, as it stands for the present subject. */
struct step_state {
	struct inquiry inquiry;
	size_t used; /* how far its answer has been gone through */
};

struct identify {
	struct identifier *identifier;
	const struct reference *reference;
	struct identity *identity;
	void (*wake)(void *owner);
	void *owner;
	bool review;
	struct buf reviewed; /* the arXiv id of the record under review */

	/* Where it is. */
	struct str doi; /* absent once the subject is a title */
	struct str titles[MAX_TITLES];
	size_t title_count, titles_taken;
	enum pass pass;
	size_t step;
	bool ended;
	struct step_state states[STEP_COUNT];
	struct buf query; /* the subject's title, as it is sent */

	/* The DOI's title and authors, as a catalog gives them. */
	struct reference *described;
	struct buf description;

	/* The present proposal. */
	enum ground ground;
	const struct catalog *via; /* NULL if it is local */
	struct candidate candidate;
	struct ranking proposals;
	struct buf arxiv;
	struct buf unavailable; /* ids that gave nothing to judge by */

	/* What there will be to say if none is accepted. */
	struct ranking similar;
	struct candidate named; /* a catalog's paper for the DOI, refused */
	struct buf named_text;
	char *refusal, *outage;
	unsigned answered; /* a bit for each catalog */
	bool ambiguous, title_known;
};

/* What titles are compared with.  NULL for a DOI that nobody has described. */
static inline const struct reference *
identify_subject(const struct identify *job)
{
	return job->doi.ptr != NULL ? job->described : job->reference;
}

/* Whether a list, separated by spaces, holds word, in any ASCII case. */
bool words_include(struct str list, struct str word);

#endif
