/* What the reader asks of each file format. */

#ifndef PITH_REFLIST_FORMAT_H
#define PITH_REFLIST_FORMAT_H

#include "reflist/csv.h"

/* One file, being read. */
struct reading {
	struct feed feed;
	struct fields fields;
	struct csv_columns columns; /* if it is a table */
	bool sampling; /* the first line did not settle the format */
	void *state;   /* the format's own; zeroed at the start */
};

struct format {
	size_t state_size;

	/* Gives READER_ENTRY, or READER_HUNGRY when the text runs out. */
	enum reader_result (*next)(
	    struct reading *reading, struct reference *entry);

	/* Frees what the state points to, if there is a state. */
	void (*release)(void *state);
};

extern const struct format format_list, format_table, format_bibtex, format_ris,
    format_csl;

/* Whether a line of a list is neither blank nor a comment. */
bool list_is_input(struct str line);

/* Whether text starts as a BibTeX entry does, as in "@misc{". */
bool bibtex_opens(struct str text);

/* Whether line is the first of a RIS record. */
bool ris_opens(struct str line);

#endif
