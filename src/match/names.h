/* The names in an author line, which arXiv keeps as free text. */

#ifndef PITH_MATCH_NAMES_H
#define PITH_MATCH_NAMES_H

#include "base/buf.h"

typedef void name_visit(struct str name, void *context);

/*
 * Calls visit with each name as written, TeX and all, but on one line and
 * without affiliations.  "et al." is visited too.  name lasts for the call.
 */
void names_each(struct str line, name_visit *visit, void *context);

/*
 * The same for a signed record's line, which is arXiv's cut at every comma and
 * sorted, so that pieces of affiliations lie among the names.
 */
void names_each_signed(struct str line, name_visit *visit, void *context);

/* The same for a line in any style.  "Ash, A." is visited as "A. Ash". */
void names_each_cited(struct str line, name_visit *visit, void *context);

enum name_kind {
	NAME_PERSON,
	NAME_LITERAL, /* a collaboration, or whatever has no parts */
	NAME_OTHERS,  /* et al. */
};

/* The strings are Unicode without TeX, empty if absent, and lie in storage. */
struct name {
	enum name_kind kind;
	struct str given;
	struct str particle; /* "van der"; one with a capital is in family */
	struct str family;   /* or the whole of a literal name */
	struct str suffix;
	struct buf storage;
};

/* Takes apart a name that names_each gave.  Call name_free afterwards. */
void name_parse(struct name *name, struct str written);
void name_free(struct name *name);

/* Whether two of arXiv's lines have the same family names, in any order. */
bool authors_match(struct str a, struct str b);

#endif
