/*
 * Semantic Scholar: a paper by its DOI, or its one best guess at a title,
 * however poor that is.
 */

#include "base/text.h"
#include "base/timestamp.h"
#include "catalog/private.h"

#define FIELDS "fields=externalIds,title,authors,year"

static void
doi_path(struct buf *url, struct str doi)
{
	buf_add(url, STR("/paper/DOI:"));
	path_add_doi(url, doi);
	buf_add(url, STR("?" FIELDS));
}

static void
title_path(struct buf *url, struct str title)
{
	buf_add(url, STR("/paper/search/match?query="));
	text_add_percent(url, title, "");
	buf_add(url, STR("&" FIELDS));
}

static bool
paper_read(const json_t *paper, struct listing *listing)
{
	const json_t *list = json_object_get(paper, "authors");
	struct buf authors = { 0 };

	for (size_t i = 0; i < json_array_size(list); i++)
		authors_add(
		    &authors, json_get_str(json_array_get(list, i), "name"));
	listing_add(listing,
	    json_get_str(json_object_get(paper, "externalIds"), "ArXiv"),
	    json_get_str(paper, "title"), buf_str(&authors), STR_NONE);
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

static enum status
paper_answer_read(struct str body, struct listing *listing, struct error *err)
{
	return listing_from_json(body, paper_read, listing, err);
}

static enum status
match_answer_read(struct str body, struct listing *listing, struct error *err)
{
	return listing_from_json(body, matches_read, listing, err);
}

const struct catalog semantic_scholar = {
	.name = "semantic-scholar",
	.label = "Semantic Scholar",
	.default_url = "https://api.semanticscholar.org/graph/v1",
	.interval = SECOND,
	.key_header = "x-api-key: ",
	.key_variable = "S2_API_KEY",
	.miss_is_404 = true,
	.questions[QUESTION_DOI] = { doi_path, paper_answer_read },
	.questions[QUESTION_TITLE] = { title_path, match_answer_read },
};
