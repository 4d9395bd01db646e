/* The names in an author line, which arXiv keeps as free text. */

#ifndef PITH_MATCH_NAMES_H
#define PITH_MATCH_NAMES_H

#include "base/buf.h"

/*
 * Calls visit with each name as written, TeX and all, but on one line and
 * without affiliations.  "et al." is visited too.  name lasts for the call.
 */
void names_each(struct str line, void (*visit)(struct str name, void *context),
    void *context);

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

/* Whether word is Jr, III or the like. */
bool name_is_suffix(struct str word);

/*
 * Visits each name of a signed record's author line, which has only commas to
 * part them.
 */
void names_each_signed(struct str line,
    void (*visit)(struct str name, void *context), void *context);

#endif
