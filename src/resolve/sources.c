/* The sources that the settings allow, and the pace at which each is asked. */

#include <stdlib.h>

#include "net/url.h"
#include "resolve/sources.h"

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
	if (options->arxiv != NULL)
		s->arxiv = source_init(&s->named[s->named_count], SOURCE_ARXIV,
		    str_from(options->arxiv), &s->arxiv_pace);
	return s;
}

void
sources_free(struct sources *sources)
{
	for (size_t i = 0; i < sources->named_count; i++)
		free(sources->named[i].scores);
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
