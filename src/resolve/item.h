/* The engine's state, shared by resolver.c and item.c alone. */

#ifndef PITH_RESOLVE_ITEM_H
#define PITH_RESOLVE_ITEM_H

#include "base/strmap.h"
#include "resolve/freshness.h"
#include "resolve/identify.h"

enum purpose {
	FOR_ALIAS,         /* the reference's own */
	FOR_OTHER_VERSION, /* its bare id, as that version cannot be had */
	FOR_DOI_FIRST,     /* its DOI, briefly, as the catalogs are waiting */
	FOR_DOI,           /* its DOI, which may be a signed alias */
	FOR_CANDIDATE,     /* an id that the identifier has proposed */
	FOR_AUTHORS,       /* it has its answer, but not their order */
	FOR_REVIEW         /* it has its answer, and the catalogs have a say */
};

struct item {
	struct resolver *resolver;
	bool done;
	struct item *next; /* in the queue, among followers, or among spares */
	struct buf text;   /* what the reference's strings borrow from */
	int64_t round;     /* when its round of input began */

	enum purpose purpose;
	const struct alias *alias; /* being sought: the reference's, or id */
	enum goal goal;
	struct fetch *fetch;
	struct buf claims; /* the names that it has claimed, encoded */
	struct item *followers;
	struct identify *identify;
	bool doi_owed; /* FOR_DOI_FIRST was cut short */

	/* These are large and seldom needed, so they are made on first use. */
	struct alias *id;
	struct error *failure; /* the worst of the fetches made for identify */

	struct result result;
};

struct resolver {
	struct resolver_options options;
	struct fetcher fetcher;
	struct prefetch *prefetch;
	struct identifier *identifier; /* made when first needed */
	struct needs needs;
	int64_t round;     /* when the present round of input began */
	struct error full; /* why the cache took no more in this round, or ok */
	struct item **window; /* a ring of LIMIT_WINDOW, in input order */
	size_t first, count;
	struct item *queue, **queue_end;
	struct strmap claims; /* from a paper's name to an item */
	struct item *spares;
};

static inline bool
item_seeks_doi(const struct item *item)
{
	return item->purpose == FOR_DOI_FIRST || item->purpose == FOR_DOI;
}

/* Takes a spare if there is one.  Copies reference. */
struct item *item_make(
    struct resolver *r, const struct reference *reference, const char *file);
void item_free(struct item *item);

/* Begins the first pass; the prefetch goes on with item_prefetched. */
void item_start(struct item *item);
void item_prefetched(void *owner);

/* Puts it in the queue for a pass. */
void item_enqueue(struct item *item, enum purpose purpose);

/* Looks up the alias that is being sought, into its result. */
enum status item_look_up(struct item *item, struct error *err);

/* Whether the look-up leaves something to ask for; if so, sets the goal. */
bool item_needs_fetch(struct item *item);

void item_drop_fetch(struct item *item);

/* A pass has ended: begins the next, or finishes. */
void item_conclude(struct item *item);

/* Completes its result, which may then be taken. */
void item_finish(struct item *item);

#endif
