/*
 * Cuts a file into documents: JSON Lines, objects one after another however
 * they are laid out, or else the whole of it.  Append to input as bytes arrive.
 * Zero it first.
 */

#ifndef PITH_RECORD_SPLITTER_H
#define PITH_RECORD_SPLITTER_H

#include "base/buf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct splitter {
	struct buf input;
	bool ended; /* set this when no more will come */

	enum {
		SPLIT_UNDECIDED,
		SPLIT_WHOLE,
		SPLIT_LINES,
		SPLIT_INDENTED, /* within a document of several lines */
		SPLIT_DONE
	} mode;
	size_t used;        /* of input */
	size_t searched;    /* past used, with no end found */
	unsigned long line; /* lines passed */
	bool skipping;      /* the rest of a line that is too long */
};

/*
 * Gives the next document, which lasts until the next call, and its line, or 0
 * for a whole file.  One past the limit is given cut, yet still past it.  False
 * if more input is needed, or if mode is SPLIT_DONE.
 */
bool splitter_next(
    struct splitter *splitter, struct str *document, unsigned long *line);

#endif
