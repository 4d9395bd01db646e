/*
 * OpenAlex: a work by its DOI.  Its searches are metered, so it is never asked
 * for a title.
 */

#include "base/timestamp.h"
#include "catalog/private.h"

static void
doi_path(struct buf *url, struct str doi)
{
	buf_add(url, STR("/works/doi:"));
	path_add_doi(url, doi);
	buf_add(url,
	    STR("?select=title,authorships,publication_year,locations,is_retracted"));
}

static void
authorships_read(const json_t *list, struct buf *authors)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *authorship = json_array_get(list, i);
		struct str name = json_get_str(
		    json_object_get(authorship, "author"), "display_name");

		authors_add(authors,
		    name.len > 0 ? name
				 : json_get_str(authorship, "raw_author_name"));
	}
}

/* A preprint is often a separate work, so a title with no id is of use. */
static bool
work_read(const json_t *work, struct listing *listing)
{
	const json_t *locations = json_object_get(work, "locations");
	struct str title = json_get_str(work, "title");
	struct buf authors = { 0 };

	authorships_read(json_object_get(work, "authorships"), &authors);
	for (size_t i = 0; i < json_array_size(locations); i++)
		listing_add(listing,
		    json_get_str(
			json_array_get(locations, i), "landing_page_url"),
		    title, buf_str(&authors), STR_NONE);
	if (listing->count == 0)
		listing_add(
		    listing, STR_NONE, title, buf_str(&authors), STR_NONE);
	listing->retracted =
	    json_is_true(json_object_get(work, "is_retracted"));
	buf_free(&authors);
	return true;
}

static enum status
answer_read(struct str body, struct listing *listing, struct error *err)
{
	return listing_from_json(body, work_read, listing, err);
}

const struct catalog openalex = {
	.name = "openalex",
	.label = "OpenAlex",
	.default_url = "https://api.openalex.org",
	.interval = SECOND / 10,
	.key_header = "Authorization: Bearer ",
	.key_variable = "OPENALEX_API_KEY",
	.miss_is_404 = true,
	.questions[QUESTION_DOI] = { doi_path, answer_read },
};
