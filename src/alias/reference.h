/*
 * A reference: what a user says of one paper, be it a bare alias or a whole
 * entry of a bibliography.  The readers make them and the engine answers them.
 */

#ifndef PITH_ALIAS_REFERENCE_H
#define PITH_ALIAS_REFERENCE_H

#include "alias/alias.h"

enum reference_kind {
	REFERENCE_ALIAS, /* alias is set */
	/* Well formed, but it has no identifier; error says so. */
	REFERENCE_NO_IDENTIFIER,
	/* Unreadable, or its identifier is; error says why. */
	REFERENCE_BROKEN,
	REFERENCE_TITLE /* a title, and the user asked for it as one */
};

/* What kind of work is cited, where the entry says so. */
enum work_type {
	WORK_UNKNOWN, /* also @misc, @unpublished, and most running text */
	WORK_ARTICLE,
	WORK_CONFERENCE_PAPER,
	WORK_CHAPTER,
	WORK_BOOK,
	WORK_EDITED_BOOK, /* proceedings, or a book with only editors */
	WORK_THESIS,
	WORK_REPORT,
	WORK_SOFTWARE, /* or a manual, or a patent */
	WORK_DATASET,
	WORK_WEB_PAGE /* or an encyclopedia's entry, or a film */
};

/* The type of this name, such as "journal-article" or "JOUR". */
enum work_type work_type_named(struct str name);

/* Which form of the paper is cited. */
enum reference_venue {
	VENUE_UNKNOWN,
	VENUE_PREPRINT, /* arXiv, with no journal or publisher's DOI */
	VENUE_PUBLISHED
};

/* The fields that can be added to a BibTeX entry, in the order of writing. */
enum bib_field {
	BIB_EPRINT,
	BIB_ARCHIVE_PREFIX,
	BIB_PRIMARY_CLASS,
	BIB_DOI,
	BIB_PITH,
	BIB_FIELD_COUNT
};

/* Strings are borrowed UTF-8, as written, TeX and all.  Any may be absent. */
struct reference {
	enum reference_kind kind;
	unsigned long line; /* where it starts, from 1; 0 for an argument */
	/* The identifier as written; else its key or first words. */
	struct str input;
	struct str key; /* the citation key */
	struct str title;
	struct str authors; /* as BibTeX lists them, separated by " and " */
	struct str editors; /* likewise */
	enum work_type type;
	struct str type_name; /* as written, such as "mastersthesis" */
	/* The journal, proceedings or book that it is in; never arXiv itself.
	 */
	struct str container;
	struct str volume, issue;
	struct str pages;     /* or the article's number */
	struct str publisher; /* or the school or institution */
	struct str ignored;   /* its pithignore field: names of problems */
	/*
	 * Its words, if it is running text in which no title is marked.  Links,
	 * identifiers and layout are taken out, and a line end stands wherever
	 * the markup shows a boundary.  Empty if no word is left.
	 */
	struct str text;
	struct str ids; /* every identifier; read with reference_next_id */
	unsigned year;  /* 0 if none is given */
	enum reference_venue venue;
	/* The text may speak of the paper without giving its title. */
	bool is_mention;
	bool has_link; /* it gives an address on the web */
	/*
	 * The text may be someone's private note and no reference at all.  Its
	 * words are compared with what is known here, and never sent anywhere.
	 */
	bool is_private;
	/* A line ends in or at its DOI, so part of that may have been lost. */
	bool doi_may_be_cut;
	bool conflict; /* it is broken because it names two papers */

	/* What the file was read as, or NULL for UTF-8.  Never freed. */
	const char *encoding;

	/* Its file was compressed or no text, so it cannot be edited. */
	bool is_converted;

	/* Of a BibTeX entry, for bibtex_insert; otherwise 0. */
	struct str parent; /* the key that its crossref names */
	unsigned addable;  /* a bit for each bib_field that it has room for */
	uint64_t offset;   /* of the entry in the decoded text */

	struct error error;
	struct alias alias;
};

/*
 * Removes the next identifier from a copy of a reference's ids, and gives the
 * name of its field in lower case ("text" in running text).  False at the end.
 */
bool reference_next_id(struct str *ids, struct str *field, struct alias *alias);
void reference_add_id(
    struct buf *ids, struct str field, const struct alias *alias);

/* Whether its chosen identifier is of that kind. */
static inline bool
reference_cites(const struct reference *reference, enum alias_kind kind)
{
	return reference->kind == REFERENCE_ALIAS &&
	    reference->alias.kind == kind;
}

/*
 * The rule by which every command picks an entry's record.  An arXiv id names a
 * paper, but a Pith Number names one record of it.  So when an entry has both,
 * the number pins the record: it is looked up in place of the alias, and what
 * it finds must be the paper and version that the alias names.
 *
 * reference_pin says whether there is such a number.  reference_check_pin is
 * given the id and version of its record, and fails with STATUS_INVALID.
 */
bool reference_pin(const struct reference *reference, struct alias *pin);
enum status reference_check_pin(const struct reference *reference,
    struct str arxiv, unsigned version, struct error *err);

/* BibTeX ignores the case of keys.  Sets out to key in lower case. */
struct str reference_fold_key(struct buf *out, struct str key);

/* Starts a reference that is no more than a word of the command line. */
void reference_init(
    struct reference *reference, enum reference_kind kind, struct str input);
/* The copy's strings borrow from storage, which is overwritten. */
void reference_copy(
    struct reference *to, const struct reference *from, struct buf *storage);

#endif
