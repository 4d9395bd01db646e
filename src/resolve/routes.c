/* The table of routes, and the rules that tell a miss from a failure. */

#include <unistd.h>

#include "alias/arxiv_id.h"
#include "arxiv/oai.h"
#include "base/text.h"
#include "net/url.h"
#include "record/page.h"
#include "record/paths.h"
#include "resolve/routes.h"

#define HEADING_BYTES 256

static void
path_url(const struct route *route, const struct source *source,
    struct str name, struct buf *url)
{
	struct buf encoded = { 0 };

	/* A server may merge or redirect an empty segment, so none is sent. */
	text_add_percent(&encoded, name, path_name_is_safe(name) ? "/" : "");
	buf_add(url, source->base);
	path_add(url, route->path, buf_str(&encoded));
	buf_free(&encoded);
}

static void
metadata_url(const struct route *route, const struct source *source,
    struct str name, struct buf *url)
{
	(void)route;
	oai_url_get(url, source->base.ptr, name);
}

static enum status
document_read(const struct route *route, struct str body, struct str name,
    struct route_answer *answer, struct error *err)
{
	(void)name;
	answer->is_document = !page_is_html(body);
	if (answer->is_document)
		return STATUS_OK;
	if (!route->confirmed)
		return error_set(
		    err, STATUS_NOT_FOUND, "a web page, not a document");
	return error_set(err, STATUS_NETWORK,
	    "a web page (HTML) came in place of JSON; if the network wants you to sign in, do that first");
}

static bool
answer_has_number(const struct route_answer *answer, const char *number)
{
	for (size_t i = 0; i < answer->number_count; i++)
		if (strcmp(answer->numbers[i], number) == 0)
			return true;
	return false;
}

/*
 * The short number in the heading of id's page, which reads "arxiv: ID · v1 ·
 * pith:SHORT8".  Empty if there is none.
 */
static struct str
page_short_number(struct str page, struct str id)
{
	struct str heading = page_arxiv_id(page, STR("pith:"));

	if (!str_eq(heading, id))
		return STR("");
	heading = str_head(
	    str_skip(page, (size_t)(heading.ptr - page.ptr)), HEADING_BYTES);
	heading = str_skip(heading, str_find(heading, STR("pith:")));
	return str_take_ci(&heading, "pith:") && heading.len >= NUMBER_SHORTEST
	    ? str_head(heading, NUMBER_SHORTEST)
	    : STR("");
}

/* Some links lead to other papers; a short number weeds those out. */
static enum status
page_read(const struct route *route, struct str body, struct str name,
    struct route_answer *answer, struct error *err)
{
	bool by_id = arxiv_id_is_normal(name);
	struct str subject = by_id ? page_short_number(body, name) : STR("");
	char number[NUMBER_SIZE];

	(void)route;
	if (!by_id)
		answer->id = page_arxiv_id(body, name);
	for (struct str rest = body; subject.len > 0 &&
	     !answer->first_is_subject &&
	     page_next_link(&rest, answer->numbers[0]);)
		answer->first_is_subject =
		    str_starts(str_from(answer->numbers[0]), subject);
	answer->number_count = answer->first_is_subject;
	while (answer->number_count < LIMIT_PAGE_LINKS &&
	    page_next_link(&body, number))
		if ((by_id || str_starts(str_from(number), name)) &&
		    !answer_has_number(answer, number))
			memcpy(answer->numbers[answer->number_count++], number,
			    NUMBER_SIZE);
	if (answer->number_count > 0 || answer->id.len > 0)
		return STATUS_OK;
	return error_set(err, STATUS_NOT_FOUND, "the page links to no record");
}

static void
paper_keep(const struct paper *paper, void *arg)
{
	struct route_answer *answer = arg;

	paper_copy(&answer->paper, paper, &answer->bytes);
	answer->has_paper = true;
}

static enum status
metadata_read(const struct route *route, struct str body, struct str name,
    struct route_answer *answer, struct error *err)
{
	(void)route;
	return oai_read_one(body, name, paper_keep, answer, err);
}

#define ANY_HOST (SOURCES_NAMED | SOURCES_HINTED)

const struct route routes[ROUTE_COUNT] = {
	[ROUTE_ALIAS_BUNDLE] = { "bundle by alias", SOURCES_NAMED, BY_ALIAS,
	    PATH_BUNDLE, path_url, document_read, .json = true },
	[ROUTE_ALIAS_RECORD] = { "record by alias", SOURCES_NAMED, BY_ALIAS,
	    PATH_RECORD, path_url, document_read, .json = true, .lone = true },
	[ROUTE_PAPER_PAGE] = { "paper page", SOURCE_REGISTRY, BY_PAGE,
	    PATH_PAPER, path_url, page_read, .json = false },
	[ROUTE_ARXIV] = { "arXiv metadata", SOURCE_ARXIV, BY_ID, NULL,
	    metadata_url, metadata_read, .confirmed = true },
	[ROUTE_BUNDLE] = { "bundle by number", ANY_HOST, BY_NUMBER, PATH_BUNDLE,
	    path_url, document_read, .confirmed = true, .json = true },
	[ROUTE_WELL_KNOWN] = { "well-known bundle", ANY_HOST, BY_NUMBER,
	    PATH_WELL_KNOWN, path_url, document_read, .json = true },
	[ROUTE_STATE] = { "state by number", ANY_HOST, BY_NUMBER, PATH_STATE,
	    path_url, document_read, .confirmed = true, .json = true,
	    .lone = true },
	[ROUTE_RECORD] = { "record by number", ANY_HOST, BY_NUMBER, PATH_RECORD,
	    path_url, document_read, .confirmed = true, .json = true,
	    .lone = true },
};

const struct route *const routes_by_alias[] = { &routes[ROUTE_ALIAS_BUNDLE],
	&routes[ROUTE_ALIAS_RECORD], NULL };

const struct route *const routes_by_number[] = { &routes[ROUTE_BUNDLE],
	&routes[ROUTE_WELL_KNOWN], &routes[ROUTE_STATE], &routes[ROUTE_RECORD],
	NULL };

bool
route_can_ask(const struct source *source, struct str name)
{
	return url_is_file(source->base) ? path_name_is_safe(name)
					 : path_name_stays_inside(name);
}

void
route_request(const struct route *route, const struct source *source,
    struct str name, struct transfer *transfer)
{
	transfer->url.len = transfer->etag.len = 0;
	transfer->limit = LIMIT_DOCUMENT_BYTES;
	transfer->json = route->json;
	transfer->guessed = !route->confirmed;
	transfer->policy = source->policy;
	route->url(route, source, name, &transfer->url);
}

struct str
route_hinted_url(const struct route *route, const struct source *source)
{
	if (route == &routes[ROUTE_BUNDLE])
		return source->urls.bundle_url;
	if (route == &routes[ROUTE_WELL_KNOWN])
		return source->urls.well_known_url;
	return STR_NONE;
}

/* An unmounted or mistyped folder has not said "no". */
static enum status
folder_check(const struct source *source, struct error *err)
{
	struct buf path = { 0 };

	url_file_path(source->base, &path);
	if (access(buf_cstr(&path), F_OK) != 0)
		error_set(err, STATUS_NETWORK,
		    "the mirror's folder %s is not there; check --mirror",
		    path.ptr);
	buf_free(&path);
	return err->status;
}

/* Any other refusal says nothing of the paper. */
static bool
refusal_is_miss(
    const struct route *route, const struct source *source, long code)
{
	switch (code) {
	case 404:
	case 410:
		return source->kind != SOURCE_ARXIV;
	case 400:
	case 405:
	case 414:
	case 422:
		return !route->confirmed;
	case 403: /* as an object store says that it has no such file */
		return source->kind & (SOURCE_MIRROR | SOURCES_HINTED);
	default:
		return false;
	}
}

static const char *
refusal_advice(const struct source *source, long code)
{
	if (code == 401 || code == 407)
		return "the host or a proxy wants credentials";
	if (code == 451)
		return "the host refuses for legal reasons; try a --mirror";
	if (source->kind == SOURCE_ARXIV)
		return "check --arxiv";
	if (code == 403)
		return "try again later, or with a lower --rate";
	return source->kind == SOURCE_REGISTRY ? "check --registry"
					       : "check --mirror";
}

static enum status
refusal_read(const struct route *route, const struct source *source,
    const struct transfer *transfer, struct error *err)
{
	bool is_file = url_is_file(source->base);

	if (!is_file && !refusal_is_miss(route, source, transfer->code))
		return error_set(err, STATUS_NETWORK, "HTTP %ld; %s",
		    transfer->code, refusal_advice(source, transfer->code));
	error_set(err, STATUS_NOT_FOUND, "%s", transfer->error.text);
	return is_file ? folder_check(source, err) : STATUS_NOT_FOUND;
}

enum status
route_read(const struct route *route, const struct source *source,
    struct str name, const struct transfer *transfer,
    struct route_answer *answer, struct error *err)
{
	if (transfer->outcome == TRANSFER_REFUSED)
		return refusal_read(route, source, transfer, err);
	/* Only a document can be rejected for its size. */
	if (transfer->outcome == TRANSFER_TOO_LARGE ||
	    transfer->outcome == TRANSFER_FAILED)
		return error_set(err,
		    route->json ? transfer->error.status : STATUS_NETWORK, "%s",
		    transfer->error.text);
	return route->read(route, buf_str(&transfer->body), name, answer, err);
}
