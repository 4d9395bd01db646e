/* Decides what each column of a table is for. */

#ifndef PITH_REFLIST_CSV_COLUMNS_H
#define PITH_REFLIST_CSV_COLUMNS_H

#include "reflist/csv_dialect.h"
#include "reflist/identify.h"

struct layout {
	char separator;
	struct buf header; /* empty if there is none */
	size_t width;      /* the cells that a row should have */
	size_t title, key; /* ROW_CELLS if there is no such column */
	enum role roles[ROW_CELLS];
};

/*
 * Fills in a zeroed layout.  column is the user's choice, or is absent.  Fails
 * with STATUS_INVALID, listing the columns, if none can be used.
 */
enum status layout_plan(struct layout *layout, struct window sample,
    const struct survey *survey, struct str column, struct error *err);
void layout_free(struct layout *layout);

#endif
