/*
 * Asking the sources about one alias, step by step as its plan says, until what
 * is cached is good enough.
 */

#ifndef PITH_RESOLVE_FETCH_H
#define PITH_RESOLVE_FETCH_H

#include "cache/queue.h"
#include "resolve/plan.h"

/* What all fetches share. */
struct fetcher {
	struct store *store;
	struct sources *sources;
	struct net *net;
	struct import_queue *queue;
	unsigned retries;
	size_t asking;       /* fetches that wait on a transfer */
	size_t asking_arxiv; /* those of them that wait on arXiv */
};

/* The best record that a fetch has cached or confirmed. */
struct fetched {
	uint64_t rank; /* by version, then level; 0 if there is none */
	struct digest digest;
	enum change change;
	struct buf origin; /* its URL */
	struct buf etag;
	uint64_t etag_url;
};

/* What a fetch has heard on the question "which version is the latest?". */
struct latest {
	bool from_registry; /* a route by alias of the registry has said */
	bool from_arxiv;
	bool from_others; /* a mirror, or the links of the paper's page */
	/* Failures that may hide a later version: */
	bool finder_failed, arxiv_failed;
	unsigned unseen;  /* a bit for each candidate that could not be had */
	struct error why; /* the last of them */
};

struct fetch {
	struct fetcher *fetcher;
	const struct alias *alias;
	struct lookup *lookup;
	/* A record that binds has been verified, and is about to be cached. */
	void (*found)(struct fetch *fetch, const struct record *record);
	void (*done)(struct fetch *fetch);
	void *owner;

	/* How it went.  The answer itself is whatever the cache then has. */
	struct fetched best;
	bool stale; /* there is a best, but latest.why may hide a later one */
	struct latest latest;
	/* The worst so far; STATUS_NOT_CACHED if nobody was asked. */
	struct error failure;
	bool arxiv_lacks;      /* arXiv says that there is no such paper */
	unsigned seen_version; /* another than the one asked for */

	struct plan plan;
	const struct step *step; /* NULL once the plan has run out */
	struct transfer transfer;
	struct buf name; /* the alias as paths spell it */
	struct buf id;   /* the arXiv id, once it is known */
	struct import_job job;
	const struct record *committing;
	bool conclusive; /* nothing could better that record */

	/* A lone record found by alias: used only if no bundle turns up. */
	struct import_job fallback;
	struct step fallback_from;
	struct buf fallback_origin;
};

/*
 * Fill in the members up to owner and plan.provisional, zero the rest, and call
 * this.  done is called once, perhaps at once.  lookup's paper is updated if
 * arXiv is asked.
 */
void fetch_start(struct fetch *fetch, enum goal goal, bool afresh);
void fetch_free(struct fetch *fetch);

#endif
