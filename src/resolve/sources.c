#include <stdlib.h>
#include <unistd.h>

#include "arxiv/oai.h"
#include "base/text.h"
#include "net/url.h"
#include "record/page.h"
#include "record/paths.h"
#include "resolve/sources.h"

#define WASTED_BEFORE_DEFERRAL 8
#define TURNS_BETWEEN_PROBES 64

const struct route_info routes[ROUTE_COUNT] = {
	[ROUTE_ALIAS_BUNDLE] = { "bundle by alias", PATH_BUNDLE, .json = true },
	[ROUTE_ALIAS_RECORD] = { "record by alias", PATH_RECORD, .json = true,
	    .lone = true },
	[ROUTE_PAPER_PAGE] = { "paper page", PATH_PAPER, .json = false },
	[ROUTE_ARXIV] = { "arXiv metadata", NULL, .confirmed = true },
	[ROUTE_BUNDLE] = { "bundle by number", PATH_BUNDLE, .by_number = true,
	    .confirmed = true, .json = true },
	[ROUTE_WELL_KNOWN] = { "well-known bundle", PATH_WELL_KNOWN,
	    .by_number = true, .json = true },
	[ROUTE_STATE] = { "state by number", PATH_STATE, .by_number = true,
	    .confirmed = true, .json = true, .lone = true },
	[ROUTE_RECORD] = { "record by number", PATH_RECORD, .by_number = true,
	    .confirmed = true, .json = true, .lone = true },
};

static struct source *
source_add(struct source *source, enum source_kind kind, const char *base,
    const struct policy *policy)
{
	*source = (struct source){
		.kind = kind, .base = str_from(base), .policy = policy
	};
	return source;
}

struct sources *
sources_new(const struct source_options *options)
{
	struct sources *s = xcalloc(1, sizeof(*s));

	s->options = *options;
	s->pace_path = xasprintf("%s/arxiv-pace", options->cache);
	s->paced.interval = s->hinted.interval = options->interval;
	s->hinted.public_only = options->hints == HINTS_PUBLIC;
	s->paced.forbidden_throttles = true;
	s->arxiv_pace = (struct policy){ .interval = options->arxiv_interval,
		.pace_path = s->pace_path };
	s->named = xcalloc(options->mirror_count + 2, sizeof(*s->named));
	for (size_t i = 0; i < options->mirror_count; i++)
		if (!options->offline ||
		    url_is_file(str_from(options->mirrors[i])))
			source_add(&s->named[s->named_count++], SOURCE_MIRROR,
			    options->mirrors[i], &s->unlimited);
	if (options->offline)
		return s;
	if (options->registry != NULL)
		s->registry = source_add(&s->named[s->named_count++],
		    SOURCE_REGISTRY, options->registry, &s->paced);
	if (options->arxiv != NULL)
		s->arxiv = source_add(&s->named[s->named_count], SOURCE_ARXIV,
		    options->arxiv, &s->arxiv_pace);
	return s;
}

void
sources_free(struct sources *sources)
{
	if (sources == NULL)
		return;
	free(sources->named);
	free(sources->pace_path);
	free(sources);
}

static bool
is_default_registry(struct str url)
{
	struct str host = url_host(url);

	if (str_ends_ci(host, "."))
		host.len--;
	return str_is_ci(host, "pith.science") ||
	    str_ends_ci(host, ".pith.science");
}

bool
sources_hint(const struct sources *sources, enum source_kind kind,
    struct str url, struct source *source)
{
	const struct source_options *options = &sources->options;

	if (options->offline || options->hints == HINTS_OFF ||
	    !url_is_https(url))
		return false;
	if (is_default_registry(url) &&
	    (options->registry == NULL ||
		!is_default_registry(str_from(options->registry))))
		return false;
	for (size_t i = 0; i < sources->named_count; i++)
		if (str_eq(url, sources->named[i].base))
			return false;
	*source = (struct source){
		.kind = kind, .base = url, .policy = &sources->hinted
	};
	return true;
}

void
route_request(enum route route, const struct source *source, struct str name,
    struct transfer *transfer)
{
	struct buf encoded = { 0 };

	transfer->url.len = transfer->etag.len = 0;
	transfer->limit = LIMIT_DOCUMENT_BYTES;
	transfer->json = routes[route].json;
	transfer->guessed = !routes[route].confirmed;
	transfer->policy = source->policy;
	if (route == ROUTE_ARXIV) {
		oai_url_get(&transfer->url, source->base.ptr, name);
		return;
	}
	text_add_percent(&encoded, name, "/");
	buf_add(&transfer->url, source->base);
	path_add(&transfer->url, routes[route].path, buf_str(&encoded));
	buf_free(&encoded);
}

/* An unmounted or mistyped folder has not said "no". */
static enum status
folder_check(const struct source *source, struct error *err)
{
	struct buf path = { 0 };
	enum status status = STATUS_NOT_FOUND;

	url_file_path(source->base, &path);
	if (access(buf_cstr(&path), F_OK) != 0)
		status = error_set(err, STATUS_NETWORK,
		    "the mirror's folder %s is not there; check --mirror",
		    path.ptr);
	buf_free(&path);
	return status;
}

static enum status
refusal_judge(const struct source *source, const struct transfer *transfer,
    struct error *err)
{
	if (source->kind == SOURCE_ARXIV)
		return error_set(err, STATUS_NETWORK, "HTTP %ld; check --arxiv",
		    transfer->code);
	/*
	 * From a mirror, 403 is how an object store says that it has no such
	 * file.
	 */
	if (transfer->code == 403 && source->kind == SOURCE_REGISTRY)
		return error_set(err, STATUS_NETWORK,
		    "HTTP 403; try again later, or with a lower --rate");
	error_set(err, STATUS_NOT_FOUND, "%s", transfer->error.text);
	return url_is_file(source->base) ? folder_check(source, err)
					 : STATUS_NOT_FOUND;
}

enum status
route_judge(enum route route, const struct source *source,
    const struct transfer *transfer, struct error *err)
{
	if (transfer->outcome == TRANSFER_REFUSED)
		return refusal_judge(source, transfer, err);
	if (transfer->outcome == TRANSFER_TOO_LARGE ||
	    transfer->outcome == TRANSFER_FAILED)
		return error_set(err,
		    routes[route].json ? transfer->error.status
				       : STATUS_NETWORK,
		    "%s", transfer->error.text);
	if (!routes[route].json || !page_is_html(buf_str(&transfer->body)))
		return STATUS_OK;
	if (!routes[route].confirmed)
		return error_set(
		    err, STATUS_NOT_FOUND, "a web page, not a document");
	return error_set(err, STATUS_NETWORK,
	    "a web page (HTML) came in place of JSON; if the network wants you "
	    "to sign in, do that first");
}

bool
route_is_deferred(struct route_record *record)
{
	return !record->works && record->wasted >= WASTED_BEFORE_DEFERRAL &&
	    ++record->turns % TURNS_BETWEEN_PROBES != 0;
}
