/* The table of catalogs, and what their requests and answers have in common. */

#include <stdlib.h>

#include "catalog/private.h"
#include "match/words.h"

/* What is kept of a work.  No real title is longer. */
#define MAX_FIELD (2 * KIB)
#define MAX_AUTHORS (16 * KIB)

/* A title that has this many words before its subtitle is sought by those. */
#define MAIN_TITLE_WORDS 4

#define CATALOG_ENTRY(id, symbol, flag, variable, help) &(symbol),
const struct catalog *const catalogs[CATALOG_COUNT] = { CATALOG_LIST(
    CATALOG_ENTRY) };

const struct catalog *
catalog_find(const char *name)
{
	size_t id = 0;

	while (id + 1 < CATALOG_COUNT && strcmp(name, catalogs[id]->name) != 0)
		id++;
	return catalogs[id];
}

const char *
catalog_label(const char *name)
{
	return catalog_find(name)->label;
}

/* Works. */

struct kept_work {
	struct work work;
	struct buf storage;
};

const struct work *
listing_keep(struct listing *listing, const struct work *work)
{
	struct kept_work *kept = xcalloc(1, sizeof(*kept));

	listing->works = (struct work **)xreallocarray(
	    (void *)listing->works, listing->count + 1, sizeof(struct work *));
	work_copy(&kept->work, work, &kept->storage);
	listing->works[listing->count++] = &kept->work;
	return &kept->work;
}

void
listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		struct kept_work *kept = (struct kept_work *)listing->works[i];

		buf_free(&kept->storage);
		free(kept);
	}
	free((void *)listing->works);
	*listing = (struct listing){ 0 };
}

bool
work_has_doi(const struct work *work, struct str doi)
{
	struct str rest = work->dois, next;

	while (str_next_word(&rest, &next))
		if (str_eq(next, doi))
			return true;
	return false;
}

/* Text that is too long is dropped whole: its start could pass for another. */
static struct str
field_clean(struct buf *out, struct str text, size_t limit)
{
	if (text.len <= limit && str_find_byte(text, '\0') == text.len)
		text_collapse(out, text);
	return out->len > 0 ? buf_str(out) : STR_NONE;
}

const struct work *
listing_find(const struct listing *listing, struct str arxiv)
{
	for (size_t i = 0; i < listing->count && arxiv.len > 0; i++)
		if (str_eq(listing->works[i]->arxiv, arxiv))
			return listing->works[i];
	return NULL;
}

void
listing_add(struct listing *listing, const struct work *work)
{
	struct work w = *work;
	struct str *fields[] = { &w.dois, &w.authors, &w.editors, &w.title,
		&w.container, &w.volume, &w.issue, &w.pages, &w.publisher };
	struct buf clean[COUNT(fields)] = { { 0 } };
	struct alias alias;
	struct error err;

	for (size_t i = 0; i < COUNT(fields); i++)
		*fields[i] = field_clean(
		    &clean[i], *fields[i], i < 3 ? 2 * MAX_AUTHORS : MAX_FIELD);
	for (size_t i = 0; i < clean[0].len; i++)
		clean[0].ptr[i] = ascii_lower(clean[0].ptr[i]);
	w.arxiv = w.arxiv.len > 0 &&
		alias_parse(w.arxiv, &alias, &err) == STATUS_OK &&
		alias.kind == ALIAS_ARXIV
	    ? alias_value(&alias)
	    : STR_NONE;
	if (listing->count < LIMIT_BATCH_DOIS &&
	    w.arxiv.len + w.title.len + w.dois.len + w.publisher.len > 0 &&
	    listing_find(listing, w.arxiv) == NULL)
		listing_keep(listing, &w);
	for (size_t i = 0; i < COUNT(fields); i++)
		buf_free(&clean[i]);
}

void
authors_add(struct buf *authors, struct str family, struct str given)
{
	if (family.len == 0 || family.len + given.len > MAX_FIELD ||
	    authors->len > MAX_AUTHORS)
		return;
	if (authors->len > 0)
		buf_add(authors, STR(" and "));
	buf_add(authors, family);
	if (given.len > 0)
		buf_add(authors, STR(", "));
	buf_add(authors, given);
}

unsigned
json_year(const json_t *year)
{
	double number = json_number_value(year);
	uint64_t digits;

	if (str_to_uint(json_str(year), 9999, &digits))
		return (unsigned)digits;
	return number > 0 && number <= 9999 ? (unsigned)number : 0;
}

/* Requests. */

void
url_add_doi(struct buf *url, struct str doi)
{
	/* A "/../" would lead to another path, and take the key along. */
	text_add_percent(
	    url, doi, str_find(doi, STR("/.")) < doi.len ? "" : "/");
}

/* As many whole characters as may be sent. */
static struct str
query_cut(struct str text)
{
	struct str rest = text;

	while (rest.len > 0 && text.len - rest.len < LIMIT_QUERY_BYTES)
		text_next(&rest);
	return str_head(text, text.len - rest.len);
}

void
url_add_plain(struct buf *url, struct str text)
{
	struct buf plain = { 0 };

	words_add_plain(&plain, text);
	text_add_percent(url, query_cut(buf_str(&plain)), "");
	buf_free(&plain);
}

/* Appends title in plain Unicode, without its formulae. */
static void
prose_add(struct buf *out, struct str title)
{
	struct buf prose = { 0 };

	while (title.len > 0) {
		buf_add(&prose, str_cut(&title, '$'));
		/* This makes a word that touches the formula unusable too. */
		if (str_cut(&title, '$').len > 0)
			buf_add_byte(&prose, '=');
	}
	words_add_plain(out, buf_str(&prose));
	buf_free(&prose);
}

/* The length of the ASCII letters and digits that text starts with. */
static size_t
alnum_span(struct str text)
{
	size_t len = 0;

	while (len < text.len && ascii_is_alnum(text.ptr[len]))
		len++;
	return len;
}

/*
 * Every word must match, and arXiv may spell mathematics, accents and
 * apostrophes in TeX, or lack the subtitle.  So all of those are left out.
 */
static void
search_words_add(struct buf *words, struct str title)
{
	static const char breaks[] = " -/,.;!?\"()[]:";
	size_t count = 0;

	while (title.len > 0) {
		size_t len = 0;

		while (
		    len < title.len && strchr(breaks, title.ptr[len]) == NULL)
			len++;
		if (len > 0 && alnum_span(title) == len) {
			buf_printf(words, "%.*s ", (int)len, title.ptr);
			count++;
		}
		if (len == title.len ||
		    (count >= MAIN_TITLE_WORDS &&
			strchr(":(", title.ptr[len]) != NULL))
			break;
		title = str_skip(title, len + 1);
	}
}

void
url_add_words(struct buf *url, struct str title, const char *joint)
{
	struct buf prose = { 0 }, words = { 0 };
	struct str rest, word;

	prose_add(&prose, title);
	search_words_add(&words, buf_str(&prose));
	if (words.len == 0)
		words_fold(&words, title);
	for (size_t i = 0; i < words.len; i++)
		words.ptr[i] = ascii_lower(words.ptr[i]);
	/* A word that the cut splits would match nothing. */
	rest = buf_str(&words);
	for (const char *before = ""; str_next_word(&rest, &word) &&
	     words.len - rest.len <= LIMIT_QUERY_BYTES;
	     before = joint) {
		buf_add_cstr(url, before);
		text_add_percent(url, word, "");
	}
	buf_free(&prose);
	buf_free(&words);
}

/* A key is one printable word; anything after it could start another header. */
static char *
key_header_make(const struct catalog *catalog, const char *variable)
{
	struct str key = str_trim(str_from(variable));
	size_t len = 0;

	while (len < key.len && key.ptr[len] > ' ' && key.ptr[len] <= '~')
		len++;
	return len > 0
	    ? xasprintf("%s%.*s", catalog->key_header, (int)len, key.ptr)
	    : NULL;
}

void
endpoint_init(struct endpoint *endpoint, enum catalog_id id,
    const struct catalog_options *options, const struct policy *arxiv)
{
	const struct catalog *catalog = catalogs[id];
	const char *mailto =
	    catalog->mailto_rate.interval > 0 ? options->mailto : NULL;
	const struct catalog_rate *rate =
	    mailto != NULL ? &catalog->mailto_rate : &catalog->rate;

	*endpoint = (struct endpoint){ .catalog = catalog,
		.url = options->urls[id],
		.mailto = mailto,
		.header = mailto != NULL
		    ? xasprintf("User-Agent: pith/%s (mailto:%s)",
			  PACKAGE_VERSION, mailto)
		    : key_header_make(catalog, options->keys[id]),
		.policy = { .interval = rate->interval,
		    .most_active = rate->most_active,
		    .burst = rate->burst },
		.query_interval = rate->query_interval };
	if (rate->interval == 0)
		endpoint->policy = *arxiv;
	endpoint->policy.name = catalog->name;
	endpoint->policy.optional = true;
}

void
endpoint_free(struct endpoint *endpoint)
{
	free(endpoint->header);
}

void
endpoint_request(const struct endpoint *endpoint,
    const struct catalog_route *route, struct str text,
    struct transfer *transfer)
{
	struct buf *url = &transfer->url;

	buf_set(url, str_from(endpoint->url));
	route->path(url, text);
	if (endpoint->mailto != NULL && endpoint->catalog->mailto_in_url) {
		buf_add_cstr(url,
		    strchr(buf_cstr(url), '?') != NULL ? "&mailto="
						       : "?mailto=");
		text_add_percent(url, str_from(endpoint->mailto), "@");
	}
	transfer->limit = LIMIT_DOCUMENT_BYTES;
	transfer->secret = endpoint->header;
	transfer->policy = &endpoint->policy;
}

/* Answers. */

/* Some services send a complaint, as "error" or "message", with status 200. */
static bool
body_read(
    const struct catalog_route *route, struct str body, struct listing *listing)
{
	struct json_doc doc;
	struct error err;
	bool read;

	if (route->read_text != NULL)
		return route->read_text(body, listing);
	read = json_doc_parse(&doc, body, &err) == STATUS_OK &&
	    json_is_object(doc.root) &&
	    json_get_str(doc.root, "error").len == 0 &&
	    json_get_str(doc.root, "message").len == 0 &&
	    route->read_json(doc.root, listing);
	json_doc_free(&doc);
	return read;
}

enum status
endpoint_read(const struct endpoint *endpoint,
    const struct catalog_route *route, const struct transfer *transfer,
    struct listing *listing, struct error *err)
{
	const struct catalog *catalog = endpoint->catalog;
	long code = transfer->outcome == TRANSFER_REFUSED ? transfer->code : 0;

	/* A web server's 404 page means a wrong URL, not an unknown work. */
	if (code == 404 && route->miss_is_404 &&
	    (!transfer->html || catalog->errors_are_html))
		return STATUS_OK;
	if (transfer->outcome != TRANSFER_BODY) {
		error_set(err, STATUS_NETWORK, "%s", transfer->error.text);
		if ((code == 401 || code == 403) && endpoint->header != NULL &&
		    catalog->key_variable != NULL)
			return error_append(
			    err, "; check %s", catalog->key_variable);
		return code != 0
		    ? error_append(err, "; check --%s", catalog->name)
		    : STATUS_NETWORK;
	}
	if (body_read(route, buf_str(&transfer->body), listing))
		return STATUS_OK;
	listing_free(listing);
	/* The answer is not quoted, as it might repeat the key. */
	return error_set(err, STATUS_NETWORK, "%s; check --%s and the network",
	    transfer->html ? "a web page (HTML) came in place of its answer"
			   : "its answer has not the form that was expected",
	    catalog->name);
}
