/*
 * Which arXiv paper does a publisher's DOI, a title or a piece of running text
 * name?  These functions run in a request's task, and fill in its identity.
 */

#ifndef PITH_RESOLVE_IDENTIFY_H
#define PITH_RESOLVE_IDENTIFY_H

#include "resolve/request.h"

struct identifier;

/*
 * Touches no file, and keeps its arguments.  arxiv is the policy of OAI-PMH.
 * What a catalog said more than max_age ago is asked again: 0 for a refresh,
 * negative for the usual rule.
 */
struct identifier *identifier_new(const struct catalog_options *options,
    struct store *store, struct net *net, const struct policy *arxiv,
    int64_t max_age);

/* Call it after net_free.  NULL is allowed. */
void identifier_free(struct identifier *identifier);

/* Whether a publisher's DOI needs identify_paper, after its look-up. */
bool identify_is_needed(
    const struct result *result, const struct resolver_options *options);

/*
 * Answers a request whose reference has no arXiv id or Pith Number.  If no
 * paper is found, the result's status is STATUS_NOT_FOUND for a miss,
 * STATUS_NOT_CACHED if no catalog could be asked, STATUS_AMBIGUOUS, or
 * STATUS_NETWORK if a service that failed might have known.
 */
void identify_paper(struct identifier *identifier, struct request *request);

/*
 * For a request that an identifier has answered: if the reference's title is
 * not that paper's, suggests the papers that it could mean instead.  If the
 * identifier is a DOI, also describes it.
 */
void identify_check(struct identifier *identifier, struct request *request);

/*
 * Fills in what the catalogs say of a DOI in normal form, as if the reference
 * had cited it: doi_work, doi_unknown, retracted and unanswered.
 */
void identify_describe(
    struct identifier *identifier, struct request *request, struct str doi);

/* Frees what those have left in the request, and zeroes its identity. */
void identify_forget(struct request *request);

#endif
