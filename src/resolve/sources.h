/*
 * Who can be asked for a record: mirrors, the registry, arXiv and hinted hosts.
 * And how: each route is one kind of request, with a function that makes its
 * URL and one that reads its answer.
 */

#ifndef PITH_RESOLVE_SOURCES_H
#define PITH_RESOLVE_SOURCES_H

#include "alias/alias.h"
#include "arxiv/arxiv.h"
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

/* Positions in the table, in no particular order. */
enum route_id {
	ROUTE_ALIAS_BUNDLE,
	ROUTE_ALIAS_RECORD,
	ROUTE_PAPER_PAGE,
	ROUTE_ARXIV,
	ROUTE_BUNDLE,
	ROUTE_WELL_KNOWN,
	ROUTE_STATE,
	ROUTE_RECORD,
	ROUTE_COUNT
};

/* What a route is asked with. */
enum route_key {
	BY_ALIAS, /* the alias, as paths spell it */
	BY_PAGE,  /* eight characters of a short number, or else the arXiv id */
	BY_ID,    /* the arXiv id */
	BY_NUMBER /* a full number */
};

/*
 * What an answer yields: a document to verify, or else unsigned leads.  Zero it
 * first, and free bytes after.
 */
struct route_answer {
	bool is_document;
	char numbers[LIMIT_PAGE_LINKS][NUMBER_SIZE];
	size_t number_count;
	/* What the heading of an id's page says; empty and 0 if it does not. */
	char short_number[NUMBER_SHORTEST + 1];
	unsigned version;
	struct str id; /* an arXiv id; it borrows from the transfer's body */
	bool has_paper;
	struct paper paper; /* it borrows from bytes */
	struct buf bytes;
};

extern const struct route {
	const char *name;
	unsigned served_by; /* kinds of source */
	enum route_key key;
	const char *path; /* for url, where it needs one */
	void (*url)(const struct route *route, const struct source *source,
	    struct str name, struct buf *url);
	enum status (*read)(const struct route *route, struct str body,
	    struct str name, struct route_answer *answer, struct error *err);
	bool confirmed; /* seen on the live service, not inferred */
	bool json;
	bool lone; /* it gives at best a record-level answer */
} routes[ROUTE_COUNT];

/* The routes of each key, in the order of asking.  Each list ends in NULL. */
extern const struct route *const routes_by_alias[], *const routes_by_number[];

/* Whether a request to source can carry name and lead nowhere else. */
bool route_can_ask(const struct source *source, struct str name);

/* Sets transfer up to ask source about name. */
void route_request(const struct route *route, const struct source *source,
    struct str name, struct transfer *transfer);

/* The URL that a hint gives in place of the route's own; absent if none. */
struct str route_hinted_url(
    const struct route *route, const struct source *source);

/* Reads a finished transfer.  STATUS_NOT_FOUND is a miss. */
enum status route_read(const struct route *route, const struct source *source,
    struct str name, const struct transfer *transfer,
    struct route_answer *answer, struct error *err);

/*
 * No route from an alias is known to exist at every host, so what each has done
 * for each kind of alias is remembered from run to run.  Now and then one that
 * counts as missing is said not to, so that it gets another try.
 */
bool route_is_missing(
    struct source *source, const struct route *route, enum alias_kind kind);
void route_score_hit(
    struct source *source, const struct route *route, enum alias_kind kind);

/* proven says that the host had the paper all the same. */
void route_score_miss(struct source *source, const struct route *route,
    enum alias_kind kind, bool proven);

/* A rejection outranks a network error, though its exit code is lower. */
static inline bool
failure_outranks(enum status a, enum status b)
{
	return b != STATUS_REJECTED && (a == STATUS_REJECTED || a > b);
}

#endif
