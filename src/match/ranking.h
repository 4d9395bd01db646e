/*
 * Decides which paper a reference means, from its title and authors or from its
 * running text.  Candidates may come from anywhere: the cache, the index or a
 * catalog.  Anything less than certain is only a suggestion.
 */

#ifndef PITH_MATCH_RANKING_H
#define PITH_MATCH_RANKING_H

#include "alias/reference.h"
#include "match/compare.h"

/* A paper that may be the one.  authors may be absent. */
struct candidate {
	struct str arxiv, title, authors;
	bool is_signed; /* they come from a verified record */
};

/* A candidate that was kept.  The strings lie in storage. */
struct ranked {
	struct str arxiv, title, authors;
	bool is_signed;
	bool same_title;
	bool fits; /* as by reference_fits */
	enum authors_likeness likeness;
	unsigned score;
	struct buf storage;
};

enum ranking_outcome {
	RANKING_NONE,      /* any items are suggestions */
	RANKING_CERTAIN,   /* items[0] is the paper */
	RANKING_AMBIGUOUS, /* the first two items, at least, fit equally */
};

/* Zero it first.  Adding to it may move the items. */
struct ranking {
	enum ranking_outcome outcome;
	size_t count;
	struct ranked items[LIMIT_SUGGESTIONS]; /* likeliest first */
};

/* Both leave it empty, and fit for use. */
void ranking_reset(struct ranking *ranking);
void ranking_free(struct ranking *ranking);

/* Copies candidate if it is among the best.  A paper may be added again. */
void ranking_add(struct ranking *ranking, const struct reference *reference,
    const struct candidate *candidate);

/*
 * The rule that binds a reference with no identifier to a paper: the title is
 * the same, and the authors, where both sides give them, agree.
 */
bool reference_fits(
    const struct reference *reference, struct str title, struct str authors);

/*
 * The laxer rule for a reference whose identifier names the paper: its title is
 * the same but perhaps for a subtitle left off, or occurs in its running text.
 */
bool title_fits(const struct reference *reference, struct str title);

/* Whether the reference gives a title, and title_fits is false. */
bool title_differs(const struct reference *reference, struct str title);

/* Compares the authors of a reference, of either form, with a paper's. */
enum authors_likeness reference_compare_authors(
    const struct reference *reference, struct str title, struct str authors);

/*
 * Lists the reference's title, or else the parts of its running text that read
 * as titles, likeliest first.  They borrow from it.  Returns how many.
 */
size_t reference_titles(
    const struct reference *reference, struct str *titles, size_t most);

#endif
