/* Writes citations. */

#ifndef PITH_CITE_CITE_H
#define PITH_CITE_CITE_H

#include "base/buf.h"

enum cite_format {
	CITE_BIBTEX,
	CITE_CSL_JSON,
	CITE_RIS,
	CITE_BIBLATEX,
	CITE_LATEX
};

/* Text is as arXiv has it: UTF-8 with TeX in it.  Most may be absent. */
struct citation {
	struct str number; /* pith:YYYY:N; always present */
	struct str arxiv;  /* the id, without a version */
	unsigned version;  /* written unless it is 0 */
	bool bare_key;     /* the key leaves the version out all the same */
	struct str doi;    /* a publisher's, or arXiv's */
	struct str key; /* the user's own, in place of one made from the id */
	struct str title;
	struct str authors;    /* arXiv's line, or else the signed one */
	bool authors_in_order; /* it is arXiv's; if not, the entry is marked */
	struct str primary_cat;
	struct str submitted_at; /* starts YYYY-MM-DD */
};

/* Takes the names bibtex, biblatex, csl-json, ris and latex. */
bool cite_format_parse(const char *name, enum cite_format *format);

/*
 * Appends the key.  One made here is ASCII, and depends on the identifier
 * alone. In the user's own, whatever the format cannot have in a key becomes
 * '-'.
 */
void cite_key(
    enum cite_format format, const struct citation *citation, struct buf *out);

/* Whether a signed author line has more than one name, "et al." aside. */
bool cite_order_matters(struct str authors);

/* Appends the citation that has `position` others before it in the output. */
void cite_write(enum cite_format format, const struct citation *citation,
    size_t position, struct buf *out);

/* Appends whatever closes an output of count citations. */
void cite_finish(enum cite_format format, size_t count, struct buf *out);

#endif
