/*
 * A reference in running text marks neither its title nor its authors.  It is
 * cut into phrases at its punctuation, and a title is some run of them.
 */

#ifndef PITH_MATCH_PHRASES_H
#define PITH_MATCH_PHRASES_H

#include "match/compare.h"

/* Returns whether to go on.  run is part of the text. */
typedef bool run_visit(struct str run, void *arg);

/* Visits each run of phrases that could be a whole title. */
void phrases_each_run(struct str text, run_visit *visit, void *arg);

/* The run that is title, or STR_NONE. */
struct str phrases_find(struct str text, struct str title);

/* Lists the runs that read as titles, likeliest first.  Returns how many. */
size_t phrases_titles(struct str text, struct str *titles, size_t most);

/* Looks for authors outside title, which is a run of text or absent. */
enum authors_likeness phrases_compare_authors(
    struct str text, struct str title, struct str authors);

#endif
