/* Chooses an entry's identifier from among its fields. */

#ifndef PITH_REFLIST_IDENTIFY_H
#define PITH_REFLIST_IDENTIFY_H

#include "reflist/reader.h"

/* What a field or a column is for. */
enum role {
	ROLE_NONE,

	/* The whole value is one identifier. */
	ROLE_ARXIV,
	ROLE_DOI,
	ROLE_NUMBER,
	ROLE_ALIAS,  /* of any kind */
	ROLE_EPRINT, /* of some archive, which need not be arXiv */

	/* Identifiers may stand among other words. */
	ROLE_LINK,
	ROLE_VENUE,
	ROLE_NOTE, /* which may speak of other papers too */
};

/* What the fields can yield.  The first that an entry has decides. */
enum rank {
	RANK_MANGLED, /* a damaged id where an arXiv id belongs */
	RANK_ARXIV,
	RANK_ARXIV_BARE, /* in a volume, say; counts if the venue is arXiv */
	RANK_NUMBER,
	RANK_ARXIV_NOTED,
	RANK_ARXIV_DAMAGED,
	RANK_DOI,
	RANK_DOI_LINKED,
	RANK_DAMAGED,
	RANK_COUNT
};

struct finding {
	struct buf text;    /* as written; empty if there is no finding */
	struct buf rival;   /* another paper's identifier of the same rank */
	enum role role;     /* of the field that held text */
	struct error error; /* its status is STATUS_OK if alias is set */
	struct alias alias;
};

/* An entry being put together.  A zeroed draft is ready for draft_start. */
struct draft {
	unsigned long line;
	struct buf key, title;
	struct buf opening; /* stands for an entry with no key or title */
	struct buf value, words;
	bool venue_is_arxiv;
	struct finding findings[RANK_COUNT];
};

/* The role of a BibTeX field or CSL variable. */
enum role role_of_field(struct str name);

/* Whether an alias is too like a word or a key to be taken unannounced. */
bool alias_needs_label(const struct alias *alias);

/* Forgets the last entry.  text is how the new one starts. */
void draft_start(struct draft *draft, unsigned long line, struct str text);
void draft_free(struct draft *draft);

/* Gives that text late, for a format that must first find where it ends. */
void draft_name(struct draft *draft, struct str text);

void draft_offer(struct draft *draft, enum role role, struct str value);

/* These fill in entry, and return READER_ENTRY. */
enum reader_result draft_finish(struct draft *draft, struct reference *entry);
enum reader_result draft_fail(
    struct draft *draft, struct reference *entry, const char *why);
enum reader_result draft_fail_large(
    struct draft *draft, struct reference *entry);

#endif
