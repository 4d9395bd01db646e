/* The table of catalogs, and all that asking them has in common. */

#include <stdlib.h>

#include "alias/alias.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "catalog/private.h"

/* What is kept of a work.  No real title is longer. */
#define MAX_TITLE (2 * KIB)
#define MAX_AUTHORS (16 * KIB)

#define SAMPLE_DOI "10.1038/s42256-024-00832-8"
#define SAMPLE_TITLE "Attention is all you need"

#define CATALOG_ENTRY(id, symbol, flag, variable, help) &symbol,
const struct catalog *const catalogs[CATALOG_COUNT] = { CATALOG_LIST(
    CATALOG_ENTRY) };

/* Text that is too long is dropped whole: its start could pass for another. */
static char *
text_keep(struct str text, size_t limit)
{
	struct buf kept = { 0 };

	if (text.len <= limit && str_find_byte(text, '\0') == text.len)
		text_collapse(&kept, text);
	buf_cstr(&kept);
	return kept.ptr;
}

void
listing_add(struct listing *listing, struct str arxiv, struct str title,
    struct str authors, struct str dois)
{
	struct alias alias;
	struct error err;

	if (arxiv.len == 0 || alias_parse(arxiv, &alias, &err) != STATUS_OK ||
	    alias.kind != ALIAS_ARXIV)
		alias_set(&alias, ALIAS_ARXIV, STR(""));
	if (listing->count == LIMIT_WORKS || alias.len + title.len == 0)
		return;
	for (size_t i = 0; i < listing->count; i++)
		if (strcmp(listing->works[i].arxiv, alias.value) == 0)
			return;
	listing->works[listing->count++] =
	    (struct listed){ xstrdup(alias.value), text_keep(title, MAX_TITLE),
		    text_keep(authors, 2 * MAX_AUTHORS),
		    text_keep(dois, LIMIT_ALIAS_BYTES) };
}

void
listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		free(listing->works[i].arxiv);
		free(listing->works[i].title);
		free(listing->works[i].authors);
		free(listing->works[i].dois);
	}
	listing->count = 0;
	listing->retracted = false;
}

void
path_add_doi(struct buf *url, struct str doi)
{
	/* A "/../" would lead to another path, and take the key along. */
	text_add_percent(
	    url, doi, str_find(doi, STR("/.")) < doi.len ? "" : "/");
}

void
authors_add(struct buf *authors, struct str name)
{
	if (name.len == 0 || name.len > MAX_TITLE || authors->len > MAX_AUTHORS)
		return;
	if (authors->len > 0)
		buf_add(authors, STR(" and "));
	buf_add(authors, name);
}

enum status
listing_from_json(struct str body,
    bool (*read)(const json_t *root, struct listing *listing),
    struct listing *listing, struct error *err)
{
	struct json_doc doc;
	enum status status = json_doc_parse(&doc, body, err);

	/* The parser's message is not passed on, as it quotes the answer. */
	if (status != STATUS_OK || !json_is_object(doc.root) ||
	    json_get_str(doc.root, "error").len > 0 ||
	    json_get_str(doc.root, "message").len > 0 ||
	    !read(doc.root, listing))
		status = error_set(err, STATUS_NETWORK, "%s",
		    str_starts(str_trim(body), STR("<"))
			? "a web page (HTML) came in place of JSON"
			: "the answer is not the JSON that was expected");
	json_doc_free(&doc);
	return status;
}

/* A key is one printable word; anything after it could start another header. */
static char *
secret_make(const struct catalog *catalog, const char *variable)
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

	*endpoint = (struct endpoint){ .catalog = catalog,
		.url = options->urls[id],
		.secret = secret_make(catalog, options->keys[id]),
		.policy.interval = catalog->interval };
	if (catalog->interval == 0)
		endpoint->policy = *arxiv;
	endpoint->policy.name = catalog->name;
	endpoint->policy.optional = true;
}

void
endpoint_free(struct endpoint *endpoint)
{
	free(endpoint->secret);
	endpoint->secret = NULL;
}

/* As many whole characters as may be sent. */
static struct str
query_cut(struct str title)
{
	struct str rest = title;

	while (rest.len > 0 && title.len - rest.len < LIMIT_QUERY_BYTES)
		text_next(&rest);
	return str_head(title, title.len - rest.len);
}

void
endpoint_request(const struct endpoint *endpoint, enum question question,
    struct str text, struct transfer *transfer)
{
	if (question == QUESTION_TITLE)
		text = query_cut(text);
	buf_set(&transfer->url, str_from(endpoint->url));
	endpoint->catalog->questions[question].path(&transfer->url, text);
	transfer->etag.len = 0;
	transfer->limit = LIMIT_DOCUMENT_BYTES;
	transfer->secret = endpoint->secret;
	transfer->policy = &endpoint->policy;
}

enum status
endpoint_read(const struct endpoint *endpoint, enum question question,
    const struct transfer *transfer, struct listing *listing, struct error *err)
{
	const struct catalog *catalog = endpoint->catalog;
	long code = transfer->outcome == TRANSFER_REFUSED ? transfer->code : 0;

	if (code == 404 && catalog->miss_is_404)
		return STATUS_OK;
	if (transfer->outcome != TRANSFER_BODY) {
		error_set(err, STATUS_NETWORK, "%s", transfer->error.text);
		if ((code == 401 || code == 403) && endpoint->secret != NULL)
			return error_append(
			    err, "; check %s", catalog->key_variable);
		return code != 0
		    ? error_append(err, "; check --%s", catalog->name)
		    : STATUS_NETWORK;
	}
	if (catalog->questions[question].read(
		buf_str(&transfer->body), listing, err) == STATUS_OK)
		return STATUS_OK;
	listing_free(listing);
	return error_append(err, "; check --%s and the network", catalog->name);
}

bool
catalog_try(const struct catalog_options *options, unsigned which,
    struct net *net, const struct policy *arxiv, struct catalog_trial *trial)
{
	/* The net goes on referring to the policies. */
	static struct endpoint endpoints[CATALOG_COUNT];
	static struct transfer transfer;
	struct endpoint *endpoint = &endpoints[which];
	int64_t started = monotonic_now();
	struct listing listing = { 0 };
	enum question question;
	bool finished = true;

	endpoint_init(endpoint, which, options, arxiv);
	*trial = (struct catalog_trial){ .name = endpoint->catalog->name,
		.url = endpoint->url };
	question = endpoint_takes(endpoint, QUESTION_DOI) ? QUESTION_DOI
							  : QUESTION_TITLE;
	if (endpoint_takes(endpoint, question)) {
		endpoint_request(endpoint, question,
		    question == QUESTION_DOI ? STR(SAMPLE_DOI)
					     : STR(SAMPLE_TITLE),
		    &transfer);
		transfer.no_retry = true;
		finished = net_get(net, &transfer);
		/* A mistyped URL answers 404 too, so a miss is worth a word. */
		if (finished &&
		    endpoint_read(endpoint, question, &transfer, &listing,
			&trial->error) == STATUS_OK)
			error_set(&trial->error, STATUS_OK,
			    "it %s a well-known paper%s",
			    listing.count > 0 ? "knows" : "does not know",
			    listing.count > 0 ? "" : "; check the URL");
	}
	trial->elapsed = monotonic_now() - started;
	transfer_free(&transfer);
	listing_free(&listing);
	endpoint_free(endpoint);
	return finished;
}
