/* Who can be asked, and by which routes. */

#ifndef PITH_RESOLVE_SOURCES_H
#define PITH_RESOLVE_SOURCES_H

#include "alias/alias.h"
#include "net/net.h"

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

enum route {
	/* From an alias to a document or a number: */
	ROUTE_ALIAS_BUNDLE,
	ROUTE_ALIAS_RECORD,
	ROUTE_PAPER_PAGE,
	ROUTE_ARXIV,
	/* From a number to a document: */
	ROUTE_BUNDLE,
	ROUTE_WELL_KNOWN,
	ROUTE_STATE,
	ROUTE_RECORD,
	ROUTE_COUNT
};

extern const struct route_info {
	const char *name;
	const char *path; /* NULL for arXiv */
	bool by_number;
	bool confirmed; /* seen on the live service, not inferred */
	bool json;
	bool lone; /* it gives at best a record-level answer */
} routes[ROUTE_COUNT];

enum source_kind {
	SOURCE_MIRROR,
	SOURCE_REGISTRY,
	SOURCE_ARXIV,
	SOURCE_HINT,   /* named by the record's own bundle */
	SOURCE_LEARNED /* named by other bundles */
};

/* How a route from an alias has done in this run. */
struct route_record {
	/* Misses, for papers that were then found another way. */
	unsigned wasted;
	unsigned turns;
	bool works;
};

struct source {
	enum source_kind kind;
	struct str base;
	const struct policy *policy;

	struct route_record records[ROUTE_ARXIV][ALIAS_NUMBER + 1];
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

/*
 * Makes a source of a host that a bundle names.  False if it is not to be
 * asked.
 */
bool sources_hint(const struct sources *sources, enum source_kind kind,
    struct str url, struct source *source);

/*
 * Sets transfer up to ask source about name: a number, or an alias as paths
 * spell it.
 */
void route_request(enum route route, const struct source *source,
    struct str name, struct transfer *transfer);

/*
 * What a finished transfer amounts to: STATUS_OK if there is something to read,
 * STATUS_NOT_FOUND for a miss, or a failure.
 */
enum status route_judge(enum route route, const struct source *source,
    const struct transfer *transfer, struct error *err);

/*
 * Whether to try a route last, since it has only ever missed.  Now and then it
 * says no.
 */
bool route_is_deferred(struct route_record *record);

static inline bool
source_is_hinted(const struct source *source)
{
	return source->kind == SOURCE_HINT || source->kind == SOURCE_LEARNED;
}

#endif
