/* Compares titles, and lists of authors, across the ways of writing them. */

#ifndef PITH_MATCH_COMPARE_H
#define PITH_MATCH_COMPARE_H

#include "base/buf.h"

enum title_likeness {
	TITLE_UNRELATED,
	TITLE_SIMILAR, /* they share enough to be one paper's, reworded */
	TITLE_SAME,    /* but for case, accents, punctuation and markup */
};

enum title_likeness title_compare(struct str a, struct str b);

/* Whether title_compare gives TITLE_SAME. */
bool title_matches(struct str a, struct str b);

/* How much two titles share, from 0 to 100, in any order of words. */
unsigned title_similarity(struct str a, struct str b);

/*
 * Whether cited is title without its subtitle, which "Part II" is not, or else
 * without the one-word name that it starts with, as in "ELK: A New Detector".
 */
bool title_lacks_subtitle(struct str cited, struct str title);

/* Whether title occurs in running text, and no "II" or "++" continues it. */
bool title_occurs(struct str title, struct str text);

/* Whether folded words start with "II", "Part 2" or the like. */
bool title_is_sequel(struct str folded);

/* In order, from worst to best. */
enum authors_likeness {
	AUTHORS_DISAGREE,
	AUTHORS_DOUBTFUL, /* too few in common to agree, too many to disagree */
	AUTHORS_UNKNOWN,  /* one side names nobody, or only a collaboration */
	AUTHORS_AGREE,
};

/*
 * Compares the authors that a reference or a catalog gives with a paper's.
 * Either may be a BibTeX list, arXiv's line or the signed, sorted line.
 */
enum authors_likeness authors_compare(struct str cited, struct str known);

/*
 * Looks for the family names of the known authors in running text.  None is
 * AUTHORS_DISAGREE, and a single one of several is AUTHORS_DOUBTFUL.
 */
enum authors_likeness authors_occur(struct str known, struct str text);

/* Appends a space and a folded family name for each of the first few. */
void authors_add_families(struct buf *out, struct str line, size_t most);

/* Whether two of arXiv's lines have the same family names, in any order. */
bool authors_match(struct str a, struct str b);

#endif
