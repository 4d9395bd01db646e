/*
 * DataCite: arXiv deposits every paper here, with its publishers' DOIs.  It
 * also describes the DOIs of Zenodo, LIPIcs and other repositories.
 */

#include "alias/alias.h"
#include "catalog/private.h"

#define ARXIV_SEARCH "/dois?client-id=arxiv.content&page%%5Bsize%%5D=%d&query="

static void
doi_path(struct buf *url, struct str doi)
{
	buf_add(url, STR("/dois/"));
	url_add_doi(url, doi);
}

/* Inside quotes, the query language needs only quote and backslash escaped. */
static void
preprint_path(struct buf *url, struct str doi)
{
	buf_printf(url, ARXIV_SEARCH, LIMIT_WORKS);
	buf_add(url, STR("relatedIdentifiers.relatedIdentifier:%22"));
	for (; doi.len > 0; doi = str_skip(doi, 1)) {
		if (doi.ptr[0] == '"' || doi.ptr[0] == '\\')
			buf_add(url, STR("%5C"));
		text_add_percent(url, str_head(doi, 1), "");
	}
	buf_add(url,
	    STR("%22%20AND%20relatedIdentifiers.relationType:IsVersionOf"));
}

static void
title_path(struct buf *url, struct str title)
{
	buf_printf(url, ARXIV_SEARCH "titles.title:(", LIMIT_WORKS);
	url_add_words(url, title, "%20");
	buf_add_byte(url, ')');
}

static struct str
creators_read(const json_t *list, struct buf *authors)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *creator = json_array_get(list, i);
		struct str family = json_get_str(creator, "familyName");

		if (family.len > 0)
			authors_add(authors, family,
			    json_get_str(creator, "givenName"));
		else
			authors_add(
			    authors, json_get_str(creator, "name"), STR_NONE);
	}
	return buf_str(authors);
}

/* The publishers' DOIs of an arXiv paper.  A search matches other links too. */
static struct str
versions_read(const json_t *list, struct buf *dois)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *link = json_array_get(list, i);

		if (!str_is(json_get_str(link, "relationType"), "IsVersionOf"))
			continue;
		buf_add(dois, json_get_str(link, "relatedIdentifier"));
		buf_add_byte(dois, ' ');
	}
	return buf_str(dois);
}

static struct str
pages_read(const json_t *container, struct buf *pages)
{
	struct str last = json_get_str(container, "lastPage");

	buf_add(pages, json_get_str(container, "firstPage"));
	if (pages->len > 0 && last.len > 0)
		buf_printf(pages, "-%.*s", STR_ARG(last));
	return buf_str(pages);
}

static void
entry_read(const json_t *entry, struct listing *listing)
{
	const json_t *a = json_object_get(entry, "attributes");
	const json_t *container = json_object_get(a, "container");
	struct buf authors = { 0 }, dois = { 0 }, pages = { 0 };
	struct work work = { .dois = json_get_str(a, "doi"),
		.title = json_get_str(
		    json_array_get(json_object_get(a, "titles"), 0), "title"),
		.authors =
		    creators_read(json_object_get(a, "creators"), &authors),
		.year = json_year(json_object_get(a, "publicationYear")) };

	if (str_starts_ci(work.dois, DOI_ARXIV_PREFIX "/")) {
		work.arxiv = work.dois;
		work.dois = versions_read(
		    json_object_get(a, "relatedIdentifiers"), &dois);
	} else {
		work.type = work_type_named(json_get_str(
		    json_object_get(a, "types"), "resourceTypeGeneral"));
		work.container = json_get_str(container, "title");
		work.volume = json_get_str(container, "volume");
		work.pages = pages_read(container, &pages);
		work.publisher = json_get_str(a, "publisher");
	}
	listing_add(listing, &work);
	buf_free(&authors);
	buf_free(&dois);
	buf_free(&pages);
}

static bool
work_read(const json_t *root, struct listing *listing)
{
	entry_read(json_object_get(root, "data"), listing);
	return listing->count > 0;
}

static bool
list_read(const json_t *root, struct listing *listing)
{
	const json_t *data = json_object_get(root, "data");

	for (size_t i = 0; i < json_array_size(data); i++)
		entry_read(json_array_get(data, i), listing);
	return json_is_array(data);
}

/*
 * It allows 500 requests in five minutes, or 1,000 with an address.  A tenth of
 * that may go at once, and the rest is spread evenly.
 */
const struct catalog datacite = {
	.name = "datacite",
	.label = "DataCite",
	.default_url = "https://api.datacite.org",
	.generation = 1,
	.rate = { .interval = 300 * SECOND / 440, .burst = 50 },
	.mailto_rate = { .interval = 300 * SECOND / 880, .burst = 100 },
	.is_agency = true,
	.speaks_for_arxiv = true,
	.routes[QUESTION_DOI] = { .path = doi_path,
	    .read_json = work_read,
	    .miss_is_404 = true },
	.routes[QUESTION_PREPRINT] = { .path = preprint_path,
	    .read_json = list_read },
	.routes[QUESTION_TITLE] = { .path = title_path,
	    .read_json = list_read },
};
