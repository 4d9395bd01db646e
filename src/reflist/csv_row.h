/* Splits delimited text into rows and cells. */

#ifndef PITH_REFLIST_CSV_ROW_H
#define PITH_REFLIST_CSV_ROW_H

#include "reflist/source.h"

/* Cells past this many are read over, and not kept. */
#define ROW_CELLS 512

/* The separator of a table that has one column. */
#define SEPARATOR_NONE '\n'

struct row {
	struct str text; /* without its line end */
	size_t size;     /* with it */
	size_t count;
	size_t filled;               /* cells that are not empty */
	size_t extent;               /* cells up to the last of those */
	struct str cells[ROW_CELLS]; /* trimmed; inner quotes still doubled */
};

/*
 * Reads the first row of a window that is not empty.  False if its end is not
 * in sight.  A comment or a Markdown rule is a row with no cells.
 */
bool row_read(struct window window, char separator, struct row *row);

/* Whether line is a comment or code fence.  A header may start "#," too. */
bool row_is_comment(struct str line);

static inline struct str
row_cell(const struct row *row, size_t column)
{
	return column < row->count ? row->cells[column] : STR("");
}

#endif
