/* What the files of this folder share. */

#ifndef PITH_CATALOG_PRIVATE_H
#define PITH_CATALOG_PRIVATE_H

#include "base/json.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "catalog/catalog.h"

#define CATALOG_DECLARE(id, symbol, flag, variable, help) \
	extern const struct catalog symbol;
CATALOG_LIST(CATALOG_DECLARE)

/* DOIs in one request, to a catalog that takes several. */
#define LIMIT_BATCH_DOIS 40

/* A catalog as this run is set up to ask it. */
struct endpoint {
	const struct catalog *catalog;
	const char *url;    /* NULL if it is off */
	const char *mailto; /* NULL if none is sent */
	char *header;       /* with its key or the user's address; or NULL */
	struct policy policy;
	int64_t query_interval;
};

/* arxiv is the policy of OAI-PMH.  The endpoint must outlive the net. */
void endpoint_init(struct endpoint *endpoint, enum catalog_id id,
    const struct catalog_options *options, const struct policy *arxiv);
void endpoint_free(struct endpoint *endpoint);

/* Sets transfer up to ask about text. */
void endpoint_request(const struct endpoint *endpoint,
    const struct catalog_route *route, struct str text,
    struct transfer *transfer);

/* Reads a finished transfer.  All but an answer or a miss is STATUS_NETWORK. */
enum status endpoint_read(const struct endpoint *endpoint,
    const struct catalog_route *route, const struct transfer *transfer,
    struct listing *listing, struct error *err);

/*
 * Adds a work as a service spells it: arxiv may be any form of an id, and is
 * dropped if it is none.  A work that says nothing, repeats an id or is more
 * than any request asks for is left out.
 */
void listing_add(struct listing *listing, const struct work *work);

/* Appends a name to a list as BibTeX writes one.  given may be empty. */
void authors_add(struct buf *authors, struct str family, struct str given);

/* A year, given as a number or as a string; 0 if it is neither. */
unsigned json_year(const json_t *year);

/* Appends a DOI as part of a path, in which it can change nothing else. */
void url_add_doi(struct buf *url, struct str doi);

/* Appends text without markup, percent-encoded, and cut if it is very long. */
void url_add_plain(struct buf *url, struct str text);

/*
 * Appends the words by which a search engine can find a title, with joint
 * between them.  They are in lower case, and need no quoting.
 */
void url_add_words(struct buf *url, struct str title, const char *joint);

#endif
