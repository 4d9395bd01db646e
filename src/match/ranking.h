/* The former interface, kept until its callers use match/judge.h. */

#ifndef PITH_MATCH_RANKING_H
#define PITH_MATCH_RANKING_H

#include "match/names.h"
#include "match/private.h"

struct candidate {
	struct str arxiv, title, authors;
	bool is_signed;
};

enum authors_likeness {
	AUTHORS_DISAGREE,
	AUTHORS_DOUBTFUL,
	AUTHORS_AGREE
};

#define ranking_reset ranking_free
#define title_is_sequel title_starts_numbered

enum title_evidence title_compare(struct str a, struct str b);
unsigned title_similarity(struct str a, struct str b);
enum authors_likeness authors_compare(struct str cited, struct str known);
void ranking_add(struct ranking *ranking, const struct reference *reference,
    const struct candidate *candidate);
bool reference_fits(
    const struct reference *reference, struct str title, struct str authors);
bool title_fits(const struct reference *reference, struct str title);
bool title_differs(const struct reference *reference, struct str title);
enum authors_likeness reference_compare_authors(
    const struct reference *reference, struct str title, struct str authors);
size_t reference_titles(
    const struct reference *reference, struct str *titles, size_t most);

#endif
