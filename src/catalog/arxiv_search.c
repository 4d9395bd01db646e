/* arXiv's search: the papers whose title holds some words, as an Atom feed. */

#include "arxiv/arxiv.h"
#include "catalog/private.h"

struct feed {
	struct listing *listing;
	unsigned depth;
	bool in_entry;
	struct buf id, title, name, authors, dois;
	struct buf *field; /* where text goes; NULL to drop it */
};

static void
title_path(struct buf *url, struct str title)
{
	buf_add(url, STR("?search_query=ti:"));
	url_add_words(url, title, "%20AND%20ti:");
	buf_printf(url, "&max_results=%d", LIMIT_WORKS);
}

static enum status
on_open(const char *name, const char **attributes, void *arg, struct error *err)
{
	struct feed *feed = arg;
	struct str tag = str_from(name);

	(void)attributes;
	if (++feed->depth == 1 && !str_is(tag, "feed"))
		return error_set(err, STATUS_NETWORK, "it is not a feed");
	if (feed->depth == 2) {
		feed->in_entry = str_is(tag, "entry");
		feed->id.len = feed->title.len = 0;
		feed->authors.len = feed->dois.len = 0;
	} else if (feed->depth == 3) {
		feed->field = str_is(tag, "id") ? &feed->id
		    : str_is(tag, "title")      ? &feed->title
		    : str_is(tag, "doi")        ? &feed->dois
						: NULL;
	} else if (feed->depth == 4 && str_is(tag, "name")) {
		feed->field = &feed->name;
	}
	return STATUS_OK;
}

static enum status
on_close(void *arg, struct error *err)
{
	struct feed *feed = arg;
	struct str id = str_trim(buf_str(&feed->id));

	if (feed->field == &feed->name)
		authors_add(
		    &feed->authors, str_trim(buf_str(&feed->name)), STR_NONE);
	else if (feed->field == &feed->dois)
		buf_add_byte(&feed->dois, ' ');
	feed->name.len = 0;
	if (feed->field == &feed->name || feed->depth <= 3)
		feed->field = NULL;
	if (feed->depth-- != 2 || !feed->in_entry)
		return STATUS_OK;
	if (str_find(id, STR("/api/errors")) < id.len)
		return error_set(err, STATUS_NETWORK, "it holds an error");
	listing_add(feed->listing,
	    &(struct work){ .arxiv = id,
		.title = buf_str(&feed->title),
		.authors = buf_str(&feed->authors),
		.dois = buf_str(&feed->dois) });
	return STATUS_OK;
}

static void
on_text(struct str text, void *arg)
{
	struct feed *feed = arg;

	if (feed->field != NULL)
		buf_add(feed->field, text);
}

static bool
feed_read(struct str body, struct listing *listing)
{
	static const struct xml_handler handler = { on_open, on_close,
		on_text };
	struct feed feed = { .listing = listing };
	struct error err;
	enum status status = xml_read(body, &handler, &feed, &err);

	buf_free(&feed.id);
	buf_free(&feed.title);
	buf_free(&feed.name);
	buf_free(&feed.authors);
	buf_free(&feed.dois);
	return status == STATUS_OK;
}

const struct catalog arxiv_search = {
	.name = "arxiv-search",
	.label = "arXiv's search",
	.default_url = "https://export.arxiv.org/api/query",
	.throttled = true,
	.speaks_for_arxiv = true,
	.routes[QUESTION_TITLE] = { title_path, .read_text = feed_read },
};
