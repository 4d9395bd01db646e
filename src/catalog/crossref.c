/*
 * Crossref: the publishers' own metadata for most DOIs.  It knows nothing of
 * arXiv, but it can find the DOI of a whole reference, even one with no title.
 */

#include "catalog/private.h"
#include "match/words.h"

/* Without this, each work in a batch would bring its own bibliography. */
#define SELECT \
	"select=DOI,type,title,subtitle,author,editor,container-title,volume,issue,page,article-number,issued,publisher"

static void
doi_path(struct buf *url, struct str doi)
{
	buf_add(url, STR("/works/"));
	url_add_doi(url, doi);
}

static void
agency_path(struct buf *url, struct str doi)
{
	doi_path(url, doi);
	buf_add(url, STR("/agency"));
}

static void
batch_path(struct buf *url, struct str dois)
{
	struct str doi;

	buf_printf(url, "/works?rows=%d&" SELECT "&filter=", LIMIT_BATCH_DOIS);
	for (const char *before = "doi:"; str_next_word(&dois, &doi);
	     before = ",doi:") {
		buf_add_cstr(url, before);
		url_add_doi(url, doi);
	}
}

static void
citation_path(struct buf *url, struct str citation)
{
	buf_add(url, STR("/works?query.bibliographic="));
	url_add_plain(url, citation);
	buf_printf(url, "&rows=%d", LIMIT_SUGGESTIONS);
}

/* A collaboration has only a name. */
static struct str
people_read(const json_t *list, struct buf *people)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *person = json_array_get(list, i);
		struct str family = json_get_str(person, "family");

		authors_add(people,
		    family.len > 0 ? family : json_get_str(person, "name"),
		    json_get_str(person, "given"));
	}
	return buf_str(people);
}

static struct str
title_read(const json_t *item, struct buf *title)
{
	struct str subtitle =
	    json_str(json_array_get(json_object_get(item, "subtitle"), 0));

	buf_add(
	    title, json_str(json_array_get(json_object_get(item, "title"), 0)));
	if (title->len > 0 && subtitle.len > 0) {
		buf_add(title, STR(": "));
		buf_add(title, subtitle);
	}
	return buf_str(title);
}

/* A chapter's containers are its series and then its book. */
static struct str
container_read(const json_t *item, enum work_type type, struct buf *container)
{
	const json_t *titles = json_object_get(item, "container-title");
	size_t which = type == WORK_CHAPTER && json_array_size(titles) > 1;

	words_add_plain(container, json_str(json_array_get(titles, which)));
	return buf_str(container);
}

static void
item_read(const json_t *item, struct listing *listing)
{
	const json_t *dates =
	    json_object_get(json_object_get(item, "issued"), "date-parts");
	struct buf title = { 0 }, authors = { 0 }, editors = { 0 };
	struct buf container = { 0 };
	struct work work = { .dois = json_get_str(item, "DOI"),
		.type = work_type_named(json_get_str(item, "type")),
		.title = title_read(item, &title),
		.authors =
		    people_read(json_object_get(item, "author"), &authors),
		.editors =
		    people_read(json_object_get(item, "editor"), &editors),
		.volume = json_get_str(item, "volume"),
		.issue = json_get_str(item, "issue"),
		.pages = json_get_str(item, "page"),
		.publisher = json_get_str(item, "publisher"),
		.year =
		    json_year(json_array_get(json_array_get(dates, 0), 0)) };

	work.container = container_read(item, work.type, &container);
	if (work.pages.len == 0)
		work.pages = json_get_str(item, "article-number");
	listing_add(listing, &work);
	buf_free(&title);
	buf_free(&authors);
	buf_free(&editors);
	buf_free(&container);
}

static bool
work_read(const json_t *root, struct listing *listing)
{
	item_read(json_object_get(root, "message"), listing);
	return listing->count > 0;
}

static bool
list_read(const json_t *root, struct listing *listing)
{
	const json_t *items =
	    json_object_get(json_object_get(root, "message"), "items");

	for (size_t i = 0; i < json_array_size(items); i++)
		item_read(json_array_get(items, i), listing);
	return json_is_array(items);
}

static bool
agency_read(const json_t *root, struct listing *listing)
{
	const json_t *agency =
	    json_object_get(json_object_get(root, "message"), "agency");

	listing_add(
	    listing, &(struct work){ .publisher = json_get_str(agency, "id") });
	return listing->count > 0;
}

const struct catalog crossref = {
	.name = "crossref",
	.label = "Crossref",
	.default_url = "https://api.crossref.org",
	.generation = 1,
	.rate = { .interval = SECOND / 5,
	    .query_interval = SECOND,
	    .most_active = 1 },
	.mailto_rate = { .interval = SECOND / 10,
	    .query_interval = SECOND / 3,
	    .most_active = 3 },
	.mailto_in_url = true,
	.is_agency = true,
	.routes[QUESTION_DOI] = { doi_path, work_read, .miss_is_404 = true },
	.routes[QUESTION_AGENCY] = { agency_path, agency_read,
	    .miss_is_404 = true },
	.routes[QUESTION_CITATION] = { citation_path, list_read,
	    .is_query = true },
	.batch = { batch_path, list_read, .is_query = true },
};
