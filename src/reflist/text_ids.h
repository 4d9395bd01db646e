/* Spots identifiers, whole or damaged, in text that holds other things too. */

#ifndef PITH_REFLIST_TEXT_IDS_H
#define PITH_REFLIST_TEXT_IDS_H

#include "alias/alias.h"

enum text_id_kind {
	TEXT_ID_PROVEN,  /* a link, a label or its own form vouches for it */
	TEXT_ID_DAMAGED, /* it is called an identifier, and is not one */
	TEXT_ID_BARE, /* shaped like an arXiv id, but it could be any number */
	TEXT_ID_LINK, /* a link that leads to no identifier */
};

/* A pass over some text.  Set rest, zero the others, and call text_ids_next. */
struct text_ids {
	struct str rest;
	int label; /* what the last words said that the next one is */

	/* What was found last. */
	enum text_id_kind kind;
	struct str span; /* where it lies in the text */
	struct buf word; /* without markup and line breaks, for alias_parse */
	bool sound;      /* alias is set; otherwise error is */
	struct alias alias;
	struct error error;
};

/* False at the end of the text, when it also frees what the pass took. */
bool text_ids_next(struct text_ids *ids);

/* Whether any identifier in text is proven or damaged. */
bool text_has_id(struct str text);

size_t text_digits(struct str text);

/* Counts the words that have a letter or a digit. */
size_t text_words(struct str text);

/* Whether text has the outline of a new arXiv id, as 704.001 and 2502,04063. */
bool text_is_id_shaped(struct str text);

/* Whether text, valid or not, says that it is the id of a paper on arXiv. */
bool text_claims_arxiv(struct str text);

bool text_is_link(struct str text);

/* Appends the first words of text, to stand for an entry that has no key. */
#define OPENING_BYTES 60
void text_add_opening(struct buf *out, struct str text);

/* Removes words from *text until one holds a year, and returns that, or 0. */
unsigned text_next_year(struct str *text);

/* The first max bytes of s, or all of it. */
static inline struct str
str_limit(struct str s, size_t max)
{
	return str_head(s, s.len < max ? s.len : max);
}

static inline bool
text_has(struct str text, const char *part)
{
	return str_find_ci(text, part) < text.len;
}

/* Whether text holds any of count parts, in either case. */
bool text_has_any(struct str text, const char *const *parts, size_t count);

#endif
