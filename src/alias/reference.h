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

/* The strings are borrowed UTF-8, as written, TeX and all.  Any may be absent.
 */
struct reference {
	enum reference_kind kind;
	unsigned long line; /* where it starts, from 1; 0 for an argument */
	/* The identifier as written; else its key or first words. */
	struct str input;
	struct str key; /* the citation key */
	struct str title;
	struct str authors; /* as BibTeX lists them, separated by " and " */
	/* All its words, if it is running text in which no title is marked. */
	struct str text;
	unsigned year; /* 0 if none is given */
	struct error error;
	struct alias alias;
};

/* Starts a reference that is no more than a word of the command line. */
void reference_init(
    struct reference *reference, enum reference_kind kind, struct str input);
/* The copy's strings borrow from storage, which is overwritten. */
void reference_copy(
    struct reference *to, const struct reference *from, struct buf *storage);

#endif
