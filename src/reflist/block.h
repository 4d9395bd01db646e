/* One block of running text, such as a list item, turned into entries. */

#ifndef PITH_REFLIST_BLOCK_H
#define PITH_REFLIST_BLOCK_H

#include "reflist/reader.h"

/* How a block starts, which says how likely it is to be a reference. */
enum mark {
	MARK_NONE,     /* a paragraph */
	MARK_HEADING,  /* "# " */
	MARK_BULLET,   /* "- ", "12. ", \item, <li> */
	MARK_ROW,      /* "| ", <tr> */
	MARK_CITATION, /* "[12] ", \bibitem, <record> */
	MARK_TAGGED,   /* "%0 ", "PMID- ": a record with a tag on each line */
};

struct marker {
	enum mark mark;
	size_t len;      /* of the marker itself */
	unsigned number; /* of an item, or 0; 1 for a tag that may recur */
	struct str key;  /* of a \bibitem */
	/* What ends the block, if line ends do not: "\\end{" or "</li". */
	const char *closer;
};

/* The marker that a line starts with, after any indentation. */
struct marker marker_read(struct str line);

/* Removes a short group such as [Ada et~al.(2020)], and returns its inside. */
struct str group_take(struct str *s, char opener, char closer);

/*
 * From TeX's bitmap fonts, pdftotext gives quotes, dashes and ligatures as
 * control characters.  This is the text that c stands for, or NULL.
 */
const char *glyph_spelling(char c);

/* Whether text starts with a list of authors. */
bool text_starts_with_names(struct str text);

/* A weaker sign: it starts with two words of a name, or one and a year. */
bool text_may_start_with_author(struct str text);

/* Whether text ends as a reference does, with ", 2025." or "May 2025b.". */
bool text_ends_with_year(struct str text);

bool text_is_bibliography_heading(struct str line);

/* Whether a table has a column of comments, and none of titles. */
bool header_has_comments(struct str header);

/* Whether a cell has a Markdown link whose words are enough for a title. */
bool cell_has_caption(struct str cell);

/* Where a block stands in its file. */
struct setting {
	bool references;   /* group its identifiers, and give its words too */
	bool wanted;       /* with no identifier it may still be a reference */
	bool body;         /* a bibliography comes later */
	bool bibliography; /* its heading has been passed */
	bool bare_cells;   /* it is in a table with a column of arXiv ids */
	bool commented;    /* or with a column of comments */
};

/* A zeroed block has no entries. */
struct block {
	struct buf found;    /* the identifiers, as struct found */
	size_t count, given; /* of the entries that it makes */
	bool has_bare;       /* a number was passed over that could be an id */
	bool references, grouped, passing, linked;
	bool cites;     /* it reads as a citation, with authors at its head */
	bool in_series; /* so did the block before, or that was their heading */
	enum mark mark;
	unsigned long line;
	struct buf key;
	struct buf spellings; /* of the identifiers */
	struct buf words;     /* all the rest, without layout */
	struct buf ids, text; /* of the entry last given */
	struct buf authors;   /* of the last \bibitem that named its own */
};

/* Takes in text that starts on that line.  Nothing is borrowed from it. */
void block_start(struct block *block, struct str text, unsigned long line,
    struct setting setting);

/* False when it has no more entries. */
bool block_next(struct block *block, struct reference *entry);

void block_free(struct block *block);

#endif
