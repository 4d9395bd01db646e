/* Asking the sources about one alias, until what is stored is good enough. */

#ifndef PITH_RESOLVE_FETCH_H
#define PITH_RESOLVE_FETCH_H

#include "cache/queue.h"
#include "resolve/plan.h"

/* What all searches share. */
struct fetcher {
	struct store *store;
	struct sources *sources;
	struct net *net;
	struct import_queue *queue;
	unsigned retries;
	size_t asking;       /* searches that wait on a transfer */
	size_t asking_arxiv; /* those of them that wait on arXiv */
};

struct fetch {
	struct fetcher *fetcher;
	const struct alias *alias;
	struct lookup *lookup;
	bool afresh;
	/* A record that binds has been verified, and is about to be stored. */
	void (*found)(struct fetch *fetch, const struct record *record);
	void (*done)(struct fetch *fetch);
	void *owner;

	/* How it went.  The answer itself is whatever the cache then holds. */
	bool confirmed;    /* a source gave the record, or vouched for ours */
	struct buf origin; /* the URL that did */
	/* The worst so far; STATUS_NOT_CACHED if nobody was asked. */
	struct error failure;
	bool arxiv_lacks; /* arXiv says that there is no such paper */
	/* Of the right paper, though not the one asked for. */
	unsigned seen_version;

	uint64_t best; /* orders the answers by version, then level */
	struct plan plan;
	const struct step *step;
	struct transfer transfer;
	struct buf name; /* the alias as paths spell it */
	struct buf id;   /* the arXiv id, if it is known */
	struct import_job job;
	const struct record *committing;

	/* A lone record found by alias: used only if no bundle turns up. */
	struct import_job reserve;
	struct step reserve_from;
	struct buf reserve_origin;
};

/*
 * Fill in the members up to owner, zero the rest, and call this.  done is
 * called once, perhaps at once.  lookup's paper is updated if arXiv is asked.
 */
void fetch_start(struct fetch *fetch, enum goal goal);
void fetch_free(struct fetch *fetch);

#endif
