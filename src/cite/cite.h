/* Writes citations as BibTeX, biblatex, CSL-JSON, RIS or LaTeX. */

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

enum cite_kind {
	CITE_PREPRINT,
	CITE_IN_JOURNAL,
	CITE_IN_PROCEEDINGS,
	CITE_IN_BOOK,
	CITE_BOOK,
	CITE_REPORT,
	CITE_PHD_THESIS,
	CITE_MASTERS_THESIS
};

/* Where a paper was published.  All zero means that the preprint is cited. */
struct publication {
	enum cite_kind kind;
	struct str venue; /* the title of the journal, proceedings or book */
	struct str volume, issue, pages;
	struct str publisher; /* or the school or institution */
	struct str editors;   /* as BibTeX lists them */
	unsigned year;        /* if 0, the preprint's is written */
};

/* Text is UTF-8, and may have TeX in it.  Any string may be absent. */
struct citation {
	/*
	 * pith:YYYY:N.  If the paper has no signed record this is absent, arxiv
	 * is not, and the entry carries a warning.  CITE_LATEX needs a number.
	 */
	struct str number;
	struct str arxiv; /* the id, without a version */
	unsigned version; /* written unless it is 0 */
	bool bare_key;    /* the key leaves the version out all the same */
	struct str doi;   /* a publisher's, or arXiv's */
	struct str key;   /* the user's own, in place of one made from the id */
	struct str title;
	struct str authors; /* arXiv's line, or else the signed, sorted one */
	bool authors_in_order; /* if not, the entry carries a warning */
	struct str primary_cat;
	struct str date; /* of the preprint; starts YYYY-MM-DD */
	unsigned year;   /* of the preprint, for want of a date */
	struct publication publication;
};

/* Takes the names bibtex, biblatex, csl-json, ris and latex. */
bool cite_format_parse(const char *name, enum cite_format *format);

/*
 * Appends the key.  One made here is ASCII, and depends on the identifier
 * alone.  In the user's own, each character that the format does not allow in a
 * key becomes '-'.
 */
void cite_key(
    enum cite_format format, const struct citation *citation, struct buf *out);

/* Whether a signed author line has more than one name, "et al." aside. */
bool cite_order_matters(struct str authors);

/* Appends a citation.  position is how many are in the output already. */
void cite_write(enum cite_format format, const struct citation *citation,
    size_t position, struct buf *out);

/* Appends whatever closes an output of count citations. */
void cite_finish(enum cite_format format, size_t count, struct buf *out);

#endif
