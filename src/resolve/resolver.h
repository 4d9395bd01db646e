/*
 * The engine: references go in, and one result for each comes out, in the same
 * order.  A result is always read from the cache, so "ok" means verified and
 * stored.  resolver.c opens with how it works.
 */

#ifndef PITH_RESOLVE_RESOLVER_H
#define PITH_RESOLVE_RESOLVER_H

#include "alias/reference.h"
#include "catalog/catalog.h"
#include "resolve/lookup.h"
#include "resolve/sources.h"

struct request;
struct result;

struct resolver_options {
	struct source_options sources;
	struct catalog_options catalogs;
	struct net_options net;
	/* For a miss when nobody can be asked; may be NULL. */
	const char *advice;
	bool refresh; /* ask again, and find a bare id's number afresh */
	/* The same for answers older than this; negative for none. */
	int64_t max_age;
	bool upgrade;        /* seek bundles for record-level answers */
	bool later_versions; /* seek any later one that the index has */
	/*
	 * Set both, or neither, to get more than the record.  wants_more is
	 * given each answer, good or bad, and must not wait.  If it says so,
	 * more then runs in a task, and may use resolve/request.h.
	 */
	bool (*wants_more)(const struct result *result,
	    const struct resolver_options *options);
	void (*more)(
	    struct request *request, const struct resolver_options *options);
};

/*
 * A reference of any kind but REFERENCE_BROKEN can be ok, so look at the status
 * first; reference.alias is set only for REFERENCE_ALIAS.
 */
struct result {
	/* As submitted. */
	const char *file;
	struct reference reference;

	/* If ok but stale or bundle_failed, its text says why. */
	struct error error;
	/* If the status is ok, cached is the answer and match its link. */
	struct lookup lookup;
	struct identity identity;
	/* The paper's id if it was identified, with or without a record. */
	struct str arxiv;
	/* The highest version in the cache or the index; 0 if none. */
	unsigned latest_version;
	/* The time of the evidence for this answer; 0 if there is none. */
	int64_t checked_at;
	struct buf origin; /* empty if the cache answered */
	enum change change;
	bool stale; /* a later version or build may have been missed */
	/* A record-level answer could not be improved, for a fault. */
	bool bundle_failed;
	bool other_version;
	/* Nobody was asked, as the cache has just failed to take a record. */
	bool skipped;
};

/*
 * The time of the evidence for a cached record; 0 if there is none.  as_latest
 * asks when it was also known to be its paper's latest version.
 */
int64_t entry_time(const struct cache_entry *cached, bool as_latest);

struct resolver;

/* Keeps store and keys. */
struct resolver *resolver_new(const struct resolver_options *options,
    struct store *store, const struct keyring *keys);

/* Commits what has been verified, and abandons the rest. */
void resolver_free(struct resolver *resolver);

/* References submitted and not yet taken.  Keep it to LIMIT_WINDOW. */
size_t resolver_pending(const struct resolver *resolver);

/* Copies reference.  Keeps file, which may be NULL. */
void resolver_submit(struct resolver *resolver,
    const struct reference *reference, const char *file);

/*
 * Notices what other processes have stored.  Start a new round for input that
 * had to be waited for: within one, a refresh asks about each paper once, and
 * a full cache stays full.
 */
void resolver_recheck(struct resolver *resolver, bool new_round);

/* The next result if it is ready, or NULL.  It lasts until the next call. */
const struct result *resolver_next(struct resolver *resolver);

/*
 * Works until a result is ready, fd (unless negative) is readable, or a moment
 * has passed.  Unless patient, does only what needs no waiting.
 */
void resolver_wait(struct resolver *resolver, int fd, bool patient);

/* How many references are queued for arXiv's pace just now. */
size_t resolver_at_arxiv(const struct resolver *resolver);

#endif
