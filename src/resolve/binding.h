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

/* A paper that may be the one meant.  It is never an answer. */
struct suggested_paper {
	struct str arxiv, title, authors;
	bool is_signed; /* the title and authors are a verified record's */
	const struct work *work; /* all that is known of it */
};

/* A question that went unanswered because every catalog for it failed. */
enum unanswered {
	UNANSWERED_DOI = 1 << 0,
	UNANSWERED_RETRACTION = 1 << 1,
	UNANSWERED_TITLE = 1 << 2
};

/*
 * What the stage before the fetch (identify.h) learned of a DOI or a title.
 * All zero means that the stage did not run.  The strings belong to the stage.
 */
struct identity {
	bool sought; /* the stage ran */
	/* The id to fetch; empty if there is none, or none is left. */
	struct str arxiv;
	/* The link holds even if no record can be had to confirm it. */
	bool certain;
	enum match match;
	const char *via; /* the catalog that made the link, or NULL */
	/* The index or a catalog was asked for the title, and none failed. */
	bool title_asked;
	/* What a catalog says of the reference's DOI; absent if none did. */
	struct str doi_title;
	const char *doi_via; /* the catalog that gave doi_title */
	/* The same in full, from the catalog that says most; or NULL. */
	const struct work *doi_work;
	bool doi_unknown; /* no agency has registered the DOI */
	bool retracted;   /* says OpenAlex, of the DOI */
	/* The paper that was identified, even if it has no record; or NULL. */
	const struct work *paper;
	/*
	 * If no arXiv paper was identified: the work in a catalog that is the
	 * same as the reference, or else the one that comes closest.  Or NULL.
	 */
	const struct work *confirmed, *closest;
	unsigned unanswered; /* enum unanswered; none offline */
	char *outage;        /* then says which catalog failed, and how */
	bool ambiguous;      /* the first two suggestions fit equally */
	struct suggested_paper
	    suggestions[LIMIT_SUGGESTIONS]; /* likeliest first */
	size_t suggestion_count;
	struct listing kept; /* owns the works above */
};

/* Leaves it zeroed. */
void identity_free(struct identity *identity);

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
