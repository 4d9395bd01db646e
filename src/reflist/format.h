/* What the reader asks of each file format, and what the formats share. */

#ifndef PITH_REFLIST_FORMAT_H
#define PITH_REFLIST_FORMAT_H

#include "reflist/block.h"
#include "reflist/csv.h"

/* One file, being read. */
struct reflist {
	struct reader_options options;
	bool references; /* the mode is READER_REFERENCES */
	struct text_feed feed;
	const struct format *format; /* NULL until it is recognised */
	void *state;                 /* the format's own; zeroed at the start */

	struct fields fields;
	/* Text that a format passed over, whose entries come first. */
	struct block block;
	struct csv_columns columns; /* if it is a table */
	struct bibtex *bibtex;      /* NULL until a BibTeX item is met */
	bool marked;                /* it starts with LIST_MARK */
	bool no_aliases;            /* it is a list only for want of better */
	bool bare_cells;            /* the last table had a column of ids */
	bool commented;             /* or one of comments */
	bool has_content;           /* it must give an entry, or fail */
};

struct format {
	size_t state_size;

	/* Gives READER_ENTRY, or READER_HUNGRY when the text runs out. */
	enum reader_result (*next)(
	    struct reflist *reading, struct reference *entry);

	/* Frees what the state points to.  It may be NULL. */
	void (*release)(void *state);
};

extern const struct format format_list, format_table, format_bibtex, format_ris,
    format_csl, format_prose;

/* Reads the rest of the file in this format. */
void reading_switch(struct reflist *reading, const struct format *format);

/* Reads text that a format has no use for.  Says whether entry was filled. */
bool reading_pass(struct reflist *reading, struct str text, unsigned long line,
    struct reference *entry);

/* Whether text starts as a BibTeX item does, as in "@misc{". */
bool bibtex_opens(struct str text);

/* Whether it goes on with a key and a field, as CSS and "@name (" do not. */
bool bibtex_opens_clearly(struct str text);

enum bibtex_step {
	BIBTEX_ENTRY,  /* entry is filled in */
	BIBTEX_SILENT, /* it was a comment, an abbreviation or a stray @ */
	BIBTEX_HUNGRY
};

/* Reads the item whose @ is the next byte of the feed. */
enum bibtex_step bibtex_item_read(
    struct reflist *reading, struct reference *entry);
void bibtex_free(struct bibtex *bibtex);

/* Whether line is one that only RIS has: a record's TY or ER. */
bool ris_is_line(struct str line);

#endif
