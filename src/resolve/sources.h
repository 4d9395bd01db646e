/* Who can be asked for a record: mirrors, the registry, arXiv, hinted hosts. */

#ifndef PITH_RESOLVE_SOURCES_H
#define PITH_RESOLVE_SOURCES_H

#include "net/net.h"
#include "record/record.h"

#define DEFAULT_REGISTRY "https://pith.science"
#define DEFAULT_ARXIV "https://oaipmh.arxiv.org/oai"

enum hint_rule {
	HINTS_PUBLIC,
	HINTS_ANY,
	HINTS_OFF
};

/* URLs have no final slash.  The strings must outlive the sources. */
struct source_options {
	const char *cache;    /* the folder, which holds arXiv's pace */
	const char *registry; /* NULL if off */
	const char *arxiv;    /* NULL if off */
	char **mirrors;
	size_t mirror_count;
	enum hint_rule hints;
	bool offline;
	int64_t interval, arxiv_interval;
};

/* Bits, so that a route can name the kinds that serve it. */
enum source_kind {
	SOURCE_MIRROR = 1 << 0,
	SOURCE_REGISTRY = 1 << 1,
	SOURCE_ARXIV = 1 << 2,
	SOURCE_HINT = 1 << 3,   /* named by the record's own bundle */
	SOURCE_LEARNED = 1 << 4 /* named by other bundles */
};

#define SOURCES_NAMED (SOURCE_MIRROR | SOURCE_REGISTRY)
#define SOURCES_HINTED (SOURCE_HINT | SOURCE_LEARNED)

struct source {
	enum source_kind kind;
	struct str base;
	const struct policy *policy;
	struct hint urls; /* where a hint departs from the usual paths */
	/* What is known of its routes; NULL for one that is not named. */
	struct route_memory *memory;
};

struct sources {
	struct source_options options;
	/* The mirrors that can be asked, then the registry. */
	struct source *named;
	size_t named_count;
	struct source *registry, *arxiv; /* NULL if they cannot be asked */
	struct policy unlimited, paced, hinted, arxiv_pace;
	char *pace_path;
};

struct sources *sources_new(const struct source_options *options);
void sources_free(struct sources *sources);

/* Makes a source of a host that a bundle names.  False if it is off limits. */
bool sources_hint(const struct sources *sources, enum source_kind kind,
    struct str url, struct source *source);

#endif
