/* Aliases: text as people write it, brought to a normal form. */

#ifndef PITH_ALIAS_ALIAS_H
#define PITH_ALIAS_ALIAS_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/limits.h"

/* A Pith Number is the first 26 base32 characters of a record's digest. */
#define NUMBER_LENGTH 26
#define NUMBER_SHORTEST 8
#define NUMBER_SIZE (NUMBER_LENGTH + 1)
#define NUMBER_FULL_SIZE (sizeof("pith:YYYY:") + NUMBER_LENGTH)

/* The bytes of a digest that hold a number's 130 bits. */
#define NUMBER_BYTES 17

/* The value of an upper-case base32 character, or -1. */
int number_char_value(char c);

/* These write a string ending in NUL, and return it. */
const char *number_from_digest(
    const struct digest *digest, char number[NUMBER_SIZE]);
const char *number_full(
    const struct digest *digest, unsigned year, char full[NUMBER_FULL_SIZE]);

/*
 * The least digest whose number starts with prefix, which is upper-case base32
 * of at most NUMBER_LENGTH characters.  Digests with one prefix sort together.
 */
void number_lowest_digest(struct str prefix, struct digest *digest);

/* The least and the greatest digest whose number starts with prefix. */
void number_range(struct str prefix, struct digest *first, struct digest *last);

bool number_has_prefix(const struct digest *digest, struct str prefix);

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
	bool repaired;    /* ligatures or dashes were repaired: tell the user */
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

/* arXiv ids are like 2502.04063 since April 2007, and hep-th/9901001 before. */

/*
 * The archives that an old id can start with; arXiv has added none since 2007.
 * The word index stores positions in this list, so its order must not change.
 */
extern const char *const arxiv_archives[34];

/* Whether id is exactly a valid id in normal form, with no version. */
bool arxiv_id_is_normal(struct str id);

/* The length of the valid id and version that s starts with, or 0. */
size_t arxiv_id_length(struct str s);

static inline bool
arxiv_id_starts(struct str s)
{
	return arxiv_id_length(s) > 0;
}

/* Reads a valid id, with its version if any, when that is the whole of s. */
bool arxiv_id_read_plain(struct str s, struct alias *alias);

/*
 * The same, but allows what follows an id in file names, margin stamps and
 * citations.  An id is never repaired: the error names its likely readings.
 */
enum status arxiv_id_read(struct str s, struct alias *alias, struct error *err);

/* Appends the link to a paper's page at arXiv.  version may be 0. */
void arxiv_url_add(struct buf *out, struct str id, unsigned version);

#define DOI_ARXIV_PREFIX "10.48550"

/* The length of the "10.1145" that s starts with, or 0. */
size_t doi_prefix_length(struct str s);

/* Whether s starts with a prefix and its slash. */
bool doi_starts(struct str s);

/* Whether s is a link to the registry's own site, whatever its path. */
bool link_is_registry(struct str s);

#endif
