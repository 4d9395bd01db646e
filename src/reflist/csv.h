/* What the two halves of the table reader share. */

#ifndef PITH_REFLIST_CSV_H
#define PITH_REFLIST_CSV_H

#include "reflist/feed.h"
#include "reflist/fields.h"

/* Cells past this many are read over, and not kept. */
#define CSV_CELLS 512

/* The separator of a table that has one column. */
#define SEPARATOR_NONE '\n'

struct csv_row {
	struct str text; /* without its line end */
	size_t size;     /* with it */
	size_t count;
	size_t filled;               /* cells that are not empty */
	size_t extent;               /* cells up to the last of those */
	struct str cells[CSV_CELLS]; /* trimmed; inner quotes still doubled */
};

/*
 * Reads the first row of a window that is not empty.  False if its end is not
 * in sight.  A comment or a Markdown rule is a row with no cells.
 */
bool csv_row_read(struct window window, char separator, struct csv_row *row);

/* Whether line is a comment or code fence.  A header may start "#," too. */
bool csv_row_is_comment(struct str line);

static inline struct str
csv_row_cell(const struct csv_row *row, size_t column)
{
	return column < row->count ? row->cells[column] : STR("");
}

/* What a sample looks like when it is split at one separator. */
struct csv_dialect {
	char separator;
	struct str header; /* absent if there is none */
	size_t start;      /* where the data begins */
	size_t weight;     /* how sure the header's names make us */
	size_t header_cells;
	size_t split_rows; /* rows with an identifier in one cell of several */
	size_t doubtful;   /* those of them that could be a single DOI */
	size_t width;      /* of the header, or of the first such row */
	size_t rows, regular_rows; /* below the header; those that fit it */
	size_t exact_rows;         /* those that have just its width */
	size_t
	    spaced_rows; /* those with a space after a separator, as in prose */
	size_t whole_rows; /* rows that are an identifier from end to end */
};

enum csv_content {
	CONTENT_OTHER,
	CONTENT_DAMAGED, /* what is left of an arXiv id */
	CONTENT_IDENTIFIER,
};

enum csv_content csv_cell_classify(struct str cell);

/* Removes the next row that is not empty.  False when the sample is used up. */
bool csv_sample_next(
    struct window *sample, char separator, struct csv_row *row);

/*
 * Fills in the best way to split the sample, and says whether it is a table
 * rather than a list.  column is a heading to expect, or is absent.
 */
bool csv_dialect_find(
    struct window sample, struct str column, struct csv_dialect *best);

enum column_kind {
	COLUMN_UNKNOWN,
	COLUMN_IDENTIFIER, /* such as "arXiv ID" or "URL" */
	COLUMN_VAGUE,      /* such as "ID": the cells must bear it out */
	COLUMN_VENUE,
	COLUMN_TITLE,
	COLUMN_KEY,
	COLUMN_AUTHORS,
	COLUMN_YEAR,
	COLUMN_DETAIL,
	COLUMN_OTHER, /* known not to hold the row's own identifier */
};

struct column_use {
	enum column_kind kind;
	enum role role;
};

struct column_use csv_column_classify(struct str text);

/* Whether two headings differ only in case, spacing and punctuation. */
bool csv_names_match(struct str a, struct str b);

struct csv_columns {
	char separator;
	struct buf header; /* empty if there is none */
	size_t width;      /* the cells that a row should have */
	bool markdown;     /* rows start with a bar, and no column was chosen */

	size_t title, key, authors,
	    year; /* CSV_CELLS if there is no such column */
	enum role roles[CSV_CELLS], details[CSV_CELLS];
};

/*
 * Fills in columns, which is zeroed.  column is the user's choice, or is
 * absent.  Fails with STATUS_INVALID, listing the columns, if none can be used.
 */
enum status csv_columns_plan(struct csv_columns *columns, struct window sample,
    const struct csv_dialect *dialect, struct str column, struct error *err);
void csv_columns_free(struct csv_columns *columns);

#endif
