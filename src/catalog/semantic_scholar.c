/*
 * Semantic Scholar: a paper by its DOI, or its one best guess at a title,
 * however poor that is.
 */

#include "catalog/private.h"

#define FIELDS "fields=externalIds,title,authors,year"

static void
doi_path(struct buf *url, struct str doi)
{
	buf_add(url, STR("/paper/DOI:"));
	url_add_doi(url, doi);
	buf_add(url, STR("?" FIELDS));
}

static void
title_path(struct buf *url, struct str title)
{
	buf_add(url, STR("/paper/search/match?query="));
	url_add_plain(url, title);
	buf_add(url, STR("&" FIELDS));
}

static bool
paper_read(const json_t *paper, struct listing *listing)
{
	const json_t *list = json_object_get(paper, "authors");
	struct buf authors = { 0 };
	struct work work = { .title = json_get_str(paper, "title"),
		.arxiv = json_get_str(
		    json_object_get(paper, "externalIds"), "ArXiv"),
		.year = json_year(json_object_get(paper, "year")) };

	for (size_t i = 0; i < json_array_size(list); i++)
		authors_add(&authors,
		    json_get_str(json_array_get(list, i), "name"), STR_NONE);
	work.authors = buf_str(&authors);
	listing_add(listing, &work);
	buf_free(&authors);
	return true;
}

static bool
matches_read(const json_t *root, struct listing *listing)
{
	const json_t *data = json_object_get(root, "data");

	for (size_t i = 0; i < json_array_size(data); i++)
		paper_read(json_array_get(data, i), listing);
	return data == NULL || json_is_null(data) || json_is_array(data);
}

const struct catalog semantic_scholar = {
	.name = "semantic-scholar",
	.label = "Semantic Scholar",
	.default_url = "https://api.semanticscholar.org/graph/v1",
	.key_header = "x-api-key: ",
	.key_variable = "S2_API_KEY",
	.rate.interval = SECOND,
	.throttled = true,
	.routes[QUESTION_DOI] = { doi_path, paper_read, .miss_is_404 = true },
	.routes[QUESTION_TITLE] = { title_path, matches_read,
	    .miss_is_404 = true },
};
