/* The sources that the settings allow, and the pace at which each is asked. */

#include <stdlib.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "net/url.h"
#include "resolve/routes.h"

#define ALIAS_KINDS (ALIAS_NUMBER + 1)
#define SCORES (ROUTE_PAPER_PAGE + 1)
#define MEMORY_FORMAT 1

/*
 * A route counts as missing after so many misses in a row, or after many more
 * if it has ever worked.  At an inferred route one proven miss counts in full.
 */
#define MISSES_IF_UNKNOWN 8
#define MISSES_IF_IT_WORKED 64

/* A missing route is tried again after so long, or being passed over so often.
 */
#define RETRY_INTERVAL (7 * DAY)
#define RETRY_SKIPS 256

struct route_score {
	bool has_worked;
	uint64_t misses, skips;
	int64_t tried; /* when it was last tried in vain */
};

/* It is kept in a file of the cache's folder, which may be lost at no harm. */
struct route_memory {
	char *path;
	bool is_read, has_changed;
	struct route_score scores[SCORES * ALIAS_KINDS];
};

static struct route_memory *
memory_new(const char *cache, struct str base)
{
	struct route_memory *memory = xcalloc(1, sizeof(*memory));
	struct buf name = { 0 };

	url_add_public(&name, base);
	memory->path = xasprintf("%s/routes-%016llx", cache,
	    (unsigned long long)checksum(buf_str(&name), 0));
	buf_free(&name);
	return memory;
}

static void
memory_read(struct route_memory *memory)
{
	struct buf bytes = { 0 };
	int rc = file_read(memory->path, KIB, &bytes);
	struct decoder in = { buf_str(&bytes), rc != 0 };

	in.failed |= decode_uint(&in) != MEMORY_FORMAT;
	for (size_t i = 0; i < COUNT(memory->scores); i++) {
		struct route_score *score = &memory->scores[i];

		score->has_worked = decode_uint(&in) != 0;
		score->misses = decode_uint(&in);
		score->skips = decode_uint(&in);
		score->tried = (int64_t)(decode_uint(&in) & INT64_MAX);
	}
	if (in.failed)
		memset(memory->scores, 0, sizeof(memory->scores));
	memory->is_read = true;
	buf_free(&bytes);
}

static void
memory_write(const struct route_memory *memory)
{
	struct buf bytes = { 0 };

	encode_uint(&bytes, MEMORY_FORMAT);
	for (size_t i = 0; i < COUNT(memory->scores); i++) {
		const struct route_score *score = &memory->scores[i];

		encode_uint(&bytes, score->has_worked);
		encode_uint(&bytes, score->misses);
		encode_uint(&bytes, score->skips);
		encode_uint(&bytes, (uint64_t)score->tried);
	}
	file_replace(memory->path, buf_str(&bytes));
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
	int64_t now = timestamp_now();

	if (score == NULL ||
	    score->misses <
		(score->has_worked ? MISSES_IF_IT_WORKED : MISSES_IF_UNKNOWN))
		return false;
	source->memory->has_changed = true;
	if (++score->skips < RETRY_SKIPS && score->tried <= now &&
	    now - score->tried < RETRY_INTERVAL)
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
	score->tried = timestamp_now();
	source->memory->has_changed = true;
}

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
			memory_write(memory);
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
