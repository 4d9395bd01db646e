/* What the files of the services share. */

#ifndef PITH_CATALOG_PRIVATE_H
#define PITH_CATALOG_PRIVATE_H

#include "base/json.h"
#include "catalog/catalog.h"

extern const struct catalog crossref, datacite, openalex, semantic_scholar,
    arxiv_search;

/* Appends a DOI as part of a path, in which it can change nothing else. */
void path_add_doi(struct buf *url, struct str doi);

/* Appends a name to an author line, unless that is already very long. */
void authors_add(struct buf *authors, struct str name);

/*
 * Parses body, which must be an object and no complaint, and gives it to read.
 */
enum status listing_from_json(struct str body,
    bool (*read)(const json_t *root, struct listing *listing),
    struct listing *listing, struct error *err);

#endif
