/*
 * The catalogs: outside services that know which arXiv paper a DOI or a title
 * names.  Nothing that they say is signed, so it is only ever a candidate.
 */

#ifndef PITH_CATALOG_CATALOG_H
#define PITH_CATALOG_CATALOG_H

#include "net/net.h"

#define DEFAULT_OPENALEX "https://api.openalex.org"
#define DEFAULT_SEMANTIC_SCHOLAR "https://api.semanticscholar.org/graph/v1"
#define DEFAULT_ARXIV_SEARCH "https://export.arxiv.org/api/query"

/* The strings must outlive the catalogs. */
struct catalog_options {
	/* Base URLs with no final slash; NULL if off, as all are offline. */
	const char *openalex, *semantic_scholar, *arxiv_search;
	const char *openalex_key, *semantic_scholar_key; /* may be NULL */
};

#define CATALOG_COUNT 3

/* How one catalog did when doctor tried it. */
struct catalog_trial {
	const char *name; /* its flag, without the dashes */
	const char *url;  /* NULL if it is off, and so was not tried */
	struct error error;
	int64_t elapsed;
};

/*
 * Asks catalog number which about a well-known paper, and keeps nothing.  arxiv
 * is the policy of OAI-PMH.  False if stop said to give up; then free the net.
 */
bool catalog_try(const struct catalog_options *options, unsigned which,
    struct net *net, const struct policy *arxiv, bool (*stop)(void),
    struct catalog_trial *trial);

#endif
