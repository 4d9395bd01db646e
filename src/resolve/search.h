/* Asking the sources about one alias, until what is stored is good enough. */

#ifndef PITH_RESOLVE_SEARCH_H
#define PITH_RESOLVE_SEARCH_H

#include "resolve/intake.h"
#include "resolve/plan.h"

/* What all searches share. */
struct searcher {
	struct library *library;
	struct sources *sources;
	struct net *net;
	struct intake *intake;
	unsigned retries;
	size_t asking;       /* searches that wait on a transfer */
	size_t asking_arxiv; /* those of them that wait on arXiv */
};

struct search {
	struct searcher *searcher;
	const struct alias *alias;
	struct lookup *lookup;
	bool afresh;
	/* A record that binds has been verified, and is about to be stored. */
	void (*found)(struct search *search, const struct record *record);
	void (*done)(struct search *search);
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
	struct parcel parcel;
	const struct record *committing;

	/* A lone record found by alias: used only if no bundle turns up. */
	struct parcel reserve;
	struct step reserve_from;
	struct buf reserve_origin;
};

/*
 * Fill in the members up to owner, zero the rest, and call this.  done is
 * called once, perhaps at once.  lookup's paper is updated if arXiv is asked.
 */
void search_start(struct search *search, enum goal goal);
void search_free(struct search *search);

#endif
