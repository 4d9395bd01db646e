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
	ROLE_JOURNAL, /* where it was published */
	ROLE_PUBLISHER,
	ROLE_VOLUME,
	ROLE_ISSUE,
	ROLE_PAGES,
	ROLE_ARTICLE_NUMBER,
	ROLE_VENUE, /* any other word on where it is to be found */
	ROLE_NOTE,  /* which may speak of other papers too */

	/* A field of no standard: it counts only if all of it is an alias. */
	ROLE_OTHER,

	/* These describe the paper, and give no identifier. */
	ROLE_TITLE,
	ROLE_SUBTITLE,
	ROLE_AUTHORS, /* as BibTeX lists them; each value adds to the list */
	ROLE_EDITORS,
	ROLE_YEAR,
	ROLE_TYPE, /* in the words of BibTeX, RIS, CSL or Zotero */
	ROLE_IGNORED,
	ROLE_COUNT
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
	RANK_OTHER,
	RANK_COUNT
};

struct field_id {
	struct buf text;    /* as written; empty if there is no finding */
	struct buf rival;   /* another paper's identifier of the same rank */
	struct buf field;   /* the name of the field that gave text */
	enum role role;     /* of that field */
	struct error error; /* its status is STATUS_OK if alias is set */
	struct alias alias;
};

/* An entry being put together.  Zeroed, it is ready for fields_start. */
struct fields {
	unsigned long line;
	struct buf key;
	struct buf said[ROLE_COUNT]; /* by the roles that describe the work */
	struct buf ids;              /* as in a reference */
	unsigned year;
	struct buf opening; /* stands for an entry with no key or title */
	struct str name;    /* of the field at hand */
	struct buf value;
	bool venue_is_arxiv;
	bool published; /* it has a journal or a DOI that is not arXiv's */
	bool has_link;
	struct field_id findings[RANK_COUNT];
};

/* The role of a BibTeX field or CSL variable. */
enum role role_of_field(struct str name);

enum work_type type_of_name(struct str name);

/* Whether a field of this name speaks of other papers, or says anything. */
bool field_is_foreign(struct str name);

/* Whether an alias is too like a word or a key to be taken unannounced. */
bool alias_needs_label(const struct alias *alias);

/* Forgets the last entry.  text is how the new one starts. */
void fields_start(struct fields *fields, unsigned long line, struct str text);
void fields_free(struct fields *fields);

/* Gives that text late, for a format that must first find where it ends. */
void fields_name(struct fields *fields, struct str text);

void fields_offer(
    struct fields *fields, struct str name, enum role role, struct str value);

/* The same, but no identifier is taken from the value. */
void fields_describe(struct fields *fields, enum role role, struct str value);

/* Adds authors from one line, where commas or semicolons may separate them. */
void fields_offer_names(struct fields *fields, enum role role, struct str line);

/* Whether some field has given an identifier, sound or not. */
bool fields_have_id(const struct fields *fields);

/* These fill in entry, and return READER_ENTRY. */
enum reader_result fields_finish(
    struct fields *fields, struct reference *entry);
enum reader_result fields_fail(
    struct fields *fields, struct reference *entry, const char *why);
enum reader_result fields_fail_large(
    struct fields *fields, struct reference *entry);

#endif
