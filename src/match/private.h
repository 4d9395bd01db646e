/* The comparisons that the judge gathers its evidence with. */

#ifndef PITH_MATCH_PRIVATE_H
#define PITH_MATCH_PRIVATE_H

#include "match/judge.h"

/* The numbers that are taken for years. */
#define FIRST_YEAR 1900
#define LAST_YEAR 2035

/* Whether two titles differ only in case, accents, punctuation and markup. */
bool title_matches(struct str a, struct str b);

/*
 * Sets the title, similarity and cited_title of j.  Here TITLE_CONTAINED means
 * that cited adds a subtitle to known.
 */
void title_weigh(struct judgement *j, struct str cited, struct str known);

/* How many words of a title say something of its subject. */
size_t title_count_topical(struct str title);

/* Whether folded words start with "II", "Part 2" or the like. */
bool title_starts_numbered(struct str folded);

/* Whether word is "van", "de" or the like. */
bool name_is_particle(struct str word);

/* Whether word marks a body of people, or would split a name in BibTeX. */
bool name_is_collective(struct str word);

/* Whether word is "J.", "J.-P." or "JP". */
bool name_is_initials(struct str word);

/* Whether a name ends in initials, as "Ash A. B." and "Ash AB" do. */
bool name_has_initials_last(struct str written);

struct people_match {
	enum people_evidence evidence;
	/* It rests on one family name, and at most initials. */
	bool is_slight;
};

/*
 * Compares the first so many of the cited people with a work's.  Either list
 * may be BibTeX's, arXiv's line or the signed, sorted line.
 */
struct people_match people_compare(
    struct str cited, size_t most, struct str known);

/* Of a reference's people, no more than these are worth comparing. */
#define PEOPLE_COMPARED 32

/* Whether text has the family names of enough known people, or their team. */
bool people_occur(struct str known, struct str text, size_t enough);

/*
 * Looks for a work's title and people in a reference's running text.  Sets the
 * members of j that concern the title, passage, and cited_year if it is 0.
 * Returns how the people compare.
 */
struct people_match passage_compare(struct judgement *j,
    const struct reference *reference, struct str title, struct str people);

/* The part of running text that reads as a title, or STR_NONE. */
struct str passage_guess_title(struct str text);

#endif
