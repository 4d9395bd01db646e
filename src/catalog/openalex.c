/*
 * OpenAlex: a work by its DOI, with its places on arXiv and any retraction.
 * Its searches are metered, so it is never asked for a title.
 */

#include "catalog/private.h"

static void
doi_path(struct buf *url, struct str doi)
{
	buf_add(url, STR("/works/doi:"));
	url_add_doi(url, doi);
	buf_add(url,
	    STR("?select=title,authorships,publication_year,locations,is_retracted"));
}

/* The raw name is the byline; the other is that of a profile, a guess. */
static struct str
authorships_read(const json_t *list, struct buf *authors)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *authorship = json_array_get(list, i);
		struct str name = json_get_str(authorship, "raw_author_name");

		if (name.len == 0)
			name =
			    json_get_str(json_object_get(authorship, "author"),
				"display_name");
		authors_add(authors, name, STR_NONE);
	}
	return buf_str(authors);
}

/* Lists the work once for each arXiv id that it has, or else once with none. */
static bool
work_read(const json_t *root, struct listing *listing)
{
	const json_t *locations = json_object_get(root, "locations");
	struct buf authors = { 0 };
	struct work work = { .title = json_get_str(root, "title"),
		.authors = authorships_read(
		    json_object_get(root, "authorships"), &authors),
		.year = json_year(json_object_get(root, "publication_year")),
		.retracted =
		    json_is_true(json_object_get(root, "is_retracted")) };

	for (size_t i = 0; i < json_array_size(locations); i++) {
		work.arxiv = json_get_str(
		    json_array_get(locations, i), "landing_page_url");
		if (str_find_ci(work.arxiv, "arxiv") < work.arxiv.len)
			listing_add(listing, &work);
	}
	work.arxiv = STR_NONE;
	if (listing->count == 0)
		listing_add(listing, &work);
	buf_free(&authors);
	return true;
}

const struct catalog openalex = {
	.name = "openalex",
	.label = "OpenAlex",
	.default_url = "https://api.openalex.org",
	.key_header = "Authorization: Bearer ",
	.key_variable = "OPENALEX_API_KEY",
	.rate.interval = SECOND / 10,
	.errors_are_html = true,
	.knows_retractions = true,
	.routes[QUESTION_DOI] = { doi_path, work_read, .miss_is_404 = true },
};
