/* Whether a verified record is the one that was asked for. */

#ifndef PITH_RESOLVE_BINDING_H
#define PITH_RESOLVE_BINDING_H

#include "alias/alias.h"
#include "catalog/catalog.h"

/* What ties a record to the request. */
enum match {
	MATCH_NONE,
	MATCH_RECORD,
	MATCH_PREFIX,
	MATCH_SIGNED_ALIAS,
	/* The rest are unsigned links to a signed record. */
	MATCH_ARXIV_METADATA,
	MATCH_CATALOG,
	MATCH_TITLE
};

/* A question that went unanswered because every catalog for it failed. */
enum unanswered {
	UNANSWERED_DOI = 1 << 0,
	UNANSWERED_RETRACTION = 1 << 1,
	UNANSWERED_TITLE = 1 << 2
};

/*
 * What identification (identify.h) has learned of a reference.  A pointer is
 * NULL where nothing was.
 */
struct identity {
	/* The arXiv paper, even if it has no record, and the catalog that led
	 * to it. */
	const struct work *paper;
	const char *via;

	/* Papers that may be the one meant, likeliest first. */
	const struct work *suggestions[LIMIT_SUGGESTIONS];
	size_t suggestion_count;

	/* The work that has the cited DOI, as its agency describes it if it
	 * can. */
	const struct work *doi_work;
	/*
	 * A paper that a catalog links to the DOI, with the same authors but an
	 * unrelated title.  It is the DOI's only if the reference names it too.
	 */
	const struct work *retitled;
	/*
	 * The published work that the judge finds the same as the reference,
	 * and otherwise the one that comes closest.
	 */
	const struct work *confirmed, *closest;

	struct listing kept; /* owns the works above */
	char *outage;        /* which catalog failed, and how */
	unsigned unanswered; /* bits of enum unanswered */
	enum match match;    /* what ties paper to the reference */
	bool sought;         /* identification has run, so this must be freed */
	bool ambiguous;      /* the first two suggestions fit equally */
	bool doi_unknown;    /* no agency has registered the cited DOI */
	bool retracted;
	bool
	    title_asked; /* the catalogs searched for the title, and answered */
};

const char *match_name(enum match match);

/* The sentence that says that such a link is unsigned; NULL if it is signed. */
const char *match_note(enum match match);

/* via is the arXiv id that the index gives for a publisher's DOI, or empty. */
enum match binding_check(
    const struct alias *alias, struct str via, const struct record *record);

/* Fails with STATUS_REJECTED, saying what record is instead. */
enum status binding_error(
    const struct alias *alias, const struct record *record, struct error *err);

/* Appends an alias as paths spell it. */
void alias_path_name(const struct alias *alias, struct buf *out);

#endif
