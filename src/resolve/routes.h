/*
 * The routes: each is one kind of request, with a function that makes its URL
 * and one that reads its answer.  The fetch and the doctor share them.
 */

#ifndef PITH_RESOLVE_ROUTES_H
#define PITH_RESOLVE_ROUTES_H

#include "alias/alias.h"
#include "arxiv/paper.h"
#include "resolve/sources.h"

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
	bool first_is_subject; /* the page's heading names numbers[0] */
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
