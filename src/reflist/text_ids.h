/* Spots identifiers, whole or damaged, in text that holds other things too. */

#ifndef PITH_REFLIST_TEXT_IDS_H
#define PITH_REFLIST_TEXT_IDS_H

#include "base/buf.h"

struct text_id {
	struct str word;
	bool as_arxiv; /* the words before it call it an arXiv id */
	bool as_pith;  /* or a Pith Number */
};

/* Appends text without the TeX, HTML and Markdown that glue words together. */
void text_ids_prepare(struct buf *out, struct str text);

/* Removes from prepared text the next word that could be an identifier. */
bool text_ids_next(struct str *text, struct text_id *id);

/* What comes before a note starts to speak of other papers. */
struct str text_ids_own_part(struct str note);

size_t text_digits(struct str text);

/* Whether text has the outline of a new arXiv id, as 704.001 and 2502,04063. */
bool text_is_id_shaped(struct str text);

/* Whether text is a number in any of the forms that a spreadsheet writes. */
bool text_is_numeric(struct str text);

/* Whether text, valid or not, says that it is the id of a paper on arXiv. */
bool text_claims_arxiv(struct str text);

bool text_is_link(struct str text);

static inline bool
text_has(struct str text, const char *part)
{
	return str_find_ci(text, part) < text.len;
}

#endif
