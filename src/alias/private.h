/* The steps of alias_parse that live outside alias.c. */

#ifndef PITH_ALIAS_PRIVATE_H
#define PITH_ALIAS_PRIVATE_H

#include "alias/alias.h"

/*
 * Appends text trimmed, with invisible characters and TeX escapes removed, and
 * each run of spaces made one.  Ligatures and typographic or full-width forms
 * become ASCII, which sets *repaired.  Fails on empty text, malformed UTF-8 and
 * control characters.
 */
enum status clean_text(
    struct str text, struct buf *out, bool *repaired, struct error *err);

/* Whether c, which may be -1, is white space or invisible. */
bool clean_is_blank(int32_t c);

/* What a label or a link says that the text within it is. */
enum label {
	LABEL_NONE,
	LABEL_ARXIV,
	LABEL_DOI,
	LABEL_DOI_URN, /* a colon may stand for the first slash */
	LABEL_NUMBER,
	LABEL_REGISTRY, /* a path of the registry's: any kind of alias */
};

/*
 * Returns s without its wrapping.  The innermost label that names a kind
 * replaces *label.
 */
struct str wrap_strip(struct str s, enum label *label);

/* Whether s is a link, with or without a scheme. */
bool link_is(struct str s);

/*
 * Appends the part of the link s that should be an identifier, and sets *label
 * to its kind.  The path is percent-decoded if decode is set.  Fails if the
 * host and path are of no known kind.
 */
enum status link_read(struct str s, bool decode, struct buf *out,
    enum label *label, struct error *err);

/* If s leads to another through a proxy or a login, appends that other. */
bool link_unwrap(struct str s, struct buf *out);

/*
 * Reads a number, when that is the whole of s.  One that had a label may start
 * with "YYYY:".
 */
bool number_text_read(struct str s, bool labelled, struct alias *alias);

/* Whether s, which has no label, is near enough to a number to be explained. */
bool number_text_is_attempted(struct str s);

/* Describes s, which was refused as a number.  Returns STATUS_INVALID. */
enum status number_text_explain(struct str s, struct error *err);

/* Whether s is near enough to an id that arxiv_id_read can name its damage. */
bool arxiv_id_is_attempted(struct str s);

/*
 * Reads the whole of s as a DOI; one of arXiv's gives its arXiv id.  In a URN,
 * a colon may stand for the first slash.
 */
enum status doi_read(
    struct str s, bool urn, struct alias *alias, struct error *err);

#endif
