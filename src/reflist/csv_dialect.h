/* Decides whether the start of a file is a table, and finds its header. */

#ifndef PITH_REFLIST_CSV_DIALECT_H
#define PITH_REFLIST_CSV_DIALECT_H

#include "reflist/csv_row.h"

/* What a sample looks like when it is split at one separator. */
struct survey {
	char separator;
	struct str header; /* absent if there is none */
	size_t start;      /* where the data begins */
	size_t weight;     /* how sure the header's names make us */
	size_t header_cells;
	size_t split_rows; /* rows with an identifier in one cell of several */
	size_t doubtful;   /* those of them that could be a single DOI */
	size_t whole_rows; /* rows that are an identifier from end to end */
};

enum content {
	CONTENT_OTHER,
	CONTENT_DAMAGED, /* what is left of an arXiv id */
	CONTENT_IDENTIFIER,
};

enum content content_classify(struct str cell);

/* Removes the next row that is not empty.  False when the sample is used up. */
bool sample_next(struct window *sample, char separator, struct row *row);

/*
 * Fills in the best way to split the sample, and says whether it is a table
 * rather than a list.  column is a heading to expect, or is absent.
 */
bool survey_take(struct window sample, struct str column, struct survey *best);

#endif
