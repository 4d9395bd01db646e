/*
 * The stage before the fetch: which arXiv paper does a publisher's DOI, a title
 * or a piece of running text name?  It proposes candidates one at a time.  The
 * engine fetches each as a bare id, and this stage judges the verified record:
 *
 *	identify_begin(job, ...);
 *	for (;;)
 *		switch (identify_next(job)) {
 *		case IDENTIFY_WAIT:	 go on when the job's wake is called
 *		case IDENTIFY_SOURCES:	 fetch the DOI itself; stop if found
 *		case IDENTIFY_CANDIDATE: fetch the id; stop if identify_accept
 *		case IDENTIFY_END:	 stop; identify_failure says why
 *		}
 */

#ifndef PITH_RESOLVE_IDENTIFY_H
#define PITH_RESOLVE_IDENTIFY_H

#include "alias/reference.h"
#include "catalog/catalog.h"
#include "resolve/binding.h"

struct paper;
struct store;

struct identifier;

/*
 * Touches no file, and keeps its arguments.  arxiv is the policy of OAI-PMH.
 * What a catalog said more than max_age ago is asked again: 0 for a refresh,
 * negative for the usual rule.
 */
struct identifier *identifier_new(const struct catalog_options *options,
    struct store *store, struct net *net, const struct policy *arxiv,
    int64_t max_age);

/* Call it after net_free and after the last identify_free. */
void identifier_free(struct identifier *identifier);

/* Makes a record that has just been committed known by its title. */
void identifier_add(struct identifier *identifier, const struct record *record);

enum identify_step {
	IDENTIFY_WAIT,
	IDENTIFY_SOURCES,
	IDENTIFY_CANDIDATE,
	IDENTIFY_END
};

struct identify;

/*
 * Starts on a reference that has a DOI, a title or text.  It and identity must
 * outlive the job, from which identity's strings borrow.  wake is called from
 * net_wait, and may free the job.
 */
struct identify *identify_begin(struct identifier *identifier,
    const struct reference *reference, struct identity *identity,
    void (*wake)(void *owner), void *owner);

/*
 * The same, for a reference that its own identifier has already answered.  It
 * only fills in identity: what the catalogs say of the DOI and, if the title
 * does not fit record, the suggestions.  Its steps are IDENTIFY_WAIT and
 * IDENTIFY_END.  record may be NULL.
 */
struct identify *identify_review(struct identifier *identifier,
    const struct reference *reference, const struct record *record,
    struct identity *identity, void (*wake)(void *owner), void *owner);

enum identify_step identify_next(struct identify *job);

/* Whether any catalog that takes such a question is turned on. */
bool identify_can_ask(const struct identify *job, enum question question);

/*
 * Whether the candidate is the paper.  record is its verified record, or NULL
 * if that could not be had; paper is arXiv's metadata, or NULL.  With no record
 * the paper can be identified, but there is no answer.
 */
bool identify_accept(struct identify *job, const struct record *record,
    const struct paper *paper);

/*
 * Why the job ended with no paper: STATUS_NOT_FOUND for a miss,
 * STATUS_NOT_CACHED if no catalog could be asked, STATUS_AMBIGUOUS, or
 * STATUS_NETWORK if one that failed might have known.
 */
enum status identify_failure(const struct identify *job, struct error *err);

/* A job that is waiting may be freed only after net_free.  NULL is no job. */
void identify_free(struct identify *job);

#endif
