/* The fields of one entry, on their way to becoming a reference. */

#ifndef PITH_REFLIST_FIELDS_H
#define PITH_REFLIST_FIELDS_H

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

/* An entry being put together.  A zeroed fields is ready for fields_start. */
struct fields {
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
void fields_start(struct fields *fields, unsigned long line, struct str text);
void fields_free(struct fields *fields);

/* Gives that text late, for a format that must first find where it ends. */
void fields_name(struct fields *fields, struct str text);

void fields_offer(struct fields *fields, enum role role, struct str value);

/* These fill in entry, and return READER_ENTRY. */
enum reader_result fields_finish(
    struct fields *fields, struct reference *entry);
enum reader_result fields_fail(
    struct fields *fields, struct reference *entry, const char *why);
enum reader_result fields_fail_large(
    struct fields *fields, struct reference *entry);

#endif
