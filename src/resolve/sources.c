/*
 * The sources that the settings allow, the table of routes, and the rules that
 * tell a miss from a failure.
 */

#include <stdlib.h>
#include <unistd.h>

#include "alias/alias.h"
#include "arxiv/arxiv.h"
#include "base/file.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "net/url.h"
#include "record/site.h"
#include "resolve/sources.h"

#define HEADING_BYTES 256

#define ALIAS_KINDS (ALIAS_NUMBER + 1)
#define SCORES (ROUTE_PAPER_PAGE + 1)

/*
 * A route counts as missing after so many misses in a row, or after many more
 * if it has ever worked.  At an inferred route one proven miss counts in full.
 */
#define MISSES_IF_UNKNOWN 8
#define MISSES_IF_IT_WORKED 64

/* A missing route is tried again after so long, or so many skips. */
#define RETRY_INTERVAL (7 * DAY)
#define RETRY_SKIPS 256

struct route_score {
	uint64_t has_worked, misses, skips;
	uint64_t tried; /* when it was last tried in vain */
};

/*
 * scores is kept as it is, in a file of the cache's folder.  It only orders the
 * requests, so a file that is lost or damaged does no harm.
 */
struct route_memory {
	char *path;
	bool is_read, has_changed;
	struct route_score scores[SCORES * ALIAS_KINDS];
};

static struct route_memory *
memory_new(const char *cache, struct str base)
{
	struct route_memory *memory = xcalloc(1, sizeof(*memory));

	memory->path = xasprintf(
	    "%s/routes-%016llx", cache, (unsigned long long)checksum(base, 0));
	return memory;
}

static void
memory_read(struct route_memory *memory)
{
	struct buf bytes = { 0 };

	if (file_read(memory->path, sizeof(memory->scores), &bytes) == 0 &&
	    bytes.len == sizeof(memory->scores))
		memcpy(memory->scores, bytes.ptr, bytes.len);
	memory->is_read = true;
	buf_free(&bytes);
}

/* NULL if nothing is remembered of this source, or of such routes. */
static struct route_score *
score_of(struct source *source, const struct route *route, enum alias_kind kind)
{
	struct route_memory *memory = source->memory;

	if (memory == NULL || route - routes >= SCORES)
		return NULL;
	if (!memory->is_read)
		memory_read(memory);
	return &memory->scores[(route - routes) * ALIAS_KINDS + kind];
}

bool
route_is_missing(
    struct source *source, const struct route *route, enum alias_kind kind)
{
	struct route_score *score = score_of(source, route, kind);
	uint64_t now = (uint64_t)timestamp_now();

	if (score == NULL ||
	    score->misses <
		(score->has_worked ? MISSES_IF_IT_WORKED : MISSES_IF_UNKNOWN))
		return false;
	source->memory->has_changed = true;
	if (++score->skips < RETRY_SKIPS && now - score->tried < RETRY_INTERVAL)
		return true;
	score->skips = 0;
	score->tried = now;
	return false;
}

void
route_score_hit(
    struct source *source, const struct route *route, enum alias_kind kind)
{
	struct route_score *score = score_of(source, route, kind);

	if (score == NULL || (score->has_worked && score->misses == 0))
		return;
	*score = (struct route_score){ .has_worked = true };
	source->memory->has_changed = true;
}

void
route_score_miss(struct source *source, const struct route *route,
    enum alias_kind kind, bool proven)
{
	struct route_score *score = score_of(source, route, kind);

	if (score == NULL)
		return;
	score->misses +=
	    proven && route->key == BY_ALIAS ? MISSES_IF_UNKNOWN : 1;
	score->tried = (uint64_t)timestamp_now();
	source->memory->has_changed = true;
}

/* The sources. */

static struct source *
source_init(struct source *source, enum source_kind kind, struct str base,
    const struct policy *policy)
{
	*source =
	    (struct source){ .kind = kind, .base = base, .policy = policy };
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
	s->arxiv_pace.interval = options->arxiv_interval;
	s->arxiv_pace.pace_path = s->pace_path;
	s->named = xcalloc(options->mirror_count + 2, sizeof(*s->named));
	for (size_t i = 0; i < options->mirror_count; i++)
		if (!options->offline ||
		    url_is_file(str_from(options->mirrors[i])))
			source_init(&s->named[s->named_count++], SOURCE_MIRROR,
			    str_from(options->mirrors[i]), &s->unlimited);
	if (options->offline)
		return s;
	if (options->registry != NULL)
		s->registry = source_init(&s->named[s->named_count++],
		    SOURCE_REGISTRY, str_from(options->registry), &s->paced);
	/* A file costs nothing to look for. */
	for (size_t i = 0; i < s->named_count; i++)
		if (!url_is_file(s->named[i].base))
			s->named[i].memory =
			    memory_new(options->cache, s->named[i].base);
	if (options->arxiv != NULL)
		s->arxiv = source_init(&s->named[s->named_count], SOURCE_ARXIV,
		    str_from(options->arxiv), &s->arxiv_pace);
	return s;
}

void
sources_free(struct sources *sources)
{
	for (size_t i = 0; i < sources->named_count; i++) {
		struct route_memory *memory = sources->named[i].memory;

		if (memory == NULL)
			continue;
		if (memory->has_changed)
			file_replace(memory->path,
			    str_make(memory->scores, sizeof(memory->scores)));
		free(memory->path);
		free(memory);
	}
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
	/* Whoever has turned the registry off, or moved it, means that. */
	if (is_default_registry(url) &&
	    (options->registry == NULL ||
		!is_default_registry(str_from(options->registry))))
		return false;
	for (size_t i = 0; i < sources->named_count; i++)
		if (str_eq(url, sources->named[i].base))
			return false;
	source_init(source, kind, url, &sources->hinted);
	return true;
}

/* The routes. */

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

/* The heading of id's page reads "arxiv: ID · v1 · pith:SHORT8". */
static void
heading_read(struct str page, struct str id, struct route_answer *answer)
{
	struct str heading = page_arxiv_id(page, STR("pith:")), label;

	if (!str_eq(heading, id))
		return;
	heading = str_skip(page, (size_t)(heading.ptr - page.ptr));
	if (heading.len > HEADING_BYTES)
		heading.len = HEADING_BYTES;
	label = str_skip(heading, str_find(heading, STR("pith:")));
	if (!str_take_ci(&label, "pith:") || label.len < NUMBER_SHORTEST)
		return;
	memcpy(answer->short_number, label.ptr, NUMBER_SHORTEST);
	for (const char *at = heading.ptr;
	     at < label.ptr && answer->version == 0; at++)
		if (at[0] == 'v' && ascii_is_digit(at[1]) &&
		    !ascii_is_alpha(at[-1]))
			answer->version = (unsigned)strtoul(at + 1, NULL, 10);
}

/* Adds the links whose number starts with prefix. */
static void
links_read(struct str page, struct str prefix, struct route_answer *answer)
{
	char number[NUMBER_SIZE];

	while (answer->number_count < LIMIT_PAGE_LINKS &&
	    page_next_link(&page, number))
		if (str_starts(str_from(number), prefix) &&
		    !answer_has_number(answer, number))
			memcpy(answer->numbers[answer->number_count++], number,
			    NUMBER_SIZE);
}

/* Some links lead to other papers; a short number picks out the right one. */
static enum status
page_read(const struct route *route, struct str body, struct str name,
    struct route_answer *answer, struct error *err)
{
	(void)route;
	if (arxiv_id_is_normal(name)) {
		heading_read(body, name, answer);
		links_read(body, str_from(answer->short_number), answer);
		links_read(body, STR(""), answer);
	} else {
		answer->id = page_arxiv_id(body, name);
		links_read(body, name, answer);
	}
	if (answer->number_count > 0 || answer->id.len > 0 ||
	    answer->short_number[0] != '\0')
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
