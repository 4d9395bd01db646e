/* Aliases: text as people write it, brought to a normal form. */

#ifndef PITH_ALIAS_ALIAS_H
#define PITH_ALIAS_ALIAS_H

#include "alias/number.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/limits.h"

enum alias_kind {
	ALIAS_ARXIV,  /* 2502.04063 or hep-th/9901001; arXiv's DOIs too */
	ALIAS_DOI,    /* a publisher's, with ASCII letters in lower case */
	ALIAS_NUMBER, /* 8, 12, 16 or 26 upper-case base32 characters */
};

struct alias {
	enum alias_kind kind;
	unsigned version; /* of an arXiv id; 0 if none was given */
	unsigned year;    /* from "pith:YYYY:"; 0 if none was given */
	bool labelled;    /* a number came with "pith:", a link or a macro */
	bool repaired;    /* ligatures or dashes were mended: tell the user */
	size_t len;
	char value[LIMIT_ALIAS_BYTES + 1]; /* ends in NUL; no version or year */
};

/* Reads one alias.  Fails with STATUS_INVALID, naming the damage. */
enum status alias_parse(
    struct str text, struct alias *alias, struct error *err);

/* Whether text holds nothing but white space and invisible characters. */
bool alias_is_blank(struct str text);

/*
 * Appends the normal form, such as arxiv:2502.04063v1.  alias_parse reads it
 * back as the same alias.
 */
void alias_format(const struct alias *alias, struct buf *out);

static inline struct str
alias_value(const struct alias *alias)
{
	return str_make(alias->value, alias->len);
}

static inline bool
alias_is_full_number(const struct alias *alias)
{
	return alias->kind == ALIAS_NUMBER && alias->len == NUMBER_LENGTH;
}

/* Starts an alias of this kind.  value is at most LIMIT_ALIAS_BYTES long. */
static inline void
alias_set(struct alias *alias, enum alias_kind kind, struct str value)
{
	alias->kind = kind;
	alias->version = alias->year = 0;
	alias->labelled = alias->repaired = false;
	alias->len = value.len;
	memcpy(alias->value, value.ptr, value.len);
	alias->value[value.len] = '\0';
}

/* Copies only the part of the value that is in use. */
static inline void
alias_copy(struct alias *to, const struct alias *from)
{
	memcpy(to, from, offsetof(struct alias, value) + from->len + 1);
}

#endif
