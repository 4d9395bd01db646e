/*
 * Reads references out of lists, tables and bibliographies.  The caller feeds
 * bytes as they arrive, so a reader does no I/O and its memory is bounded.
 */

#ifndef PITH_REFLIST_READER_H
#define PITH_REFLIST_READER_H

#include "alias/reference.h"

enum reader_mode {
	READER_LINES, /* one alias a line, each given as soon as it ends */
	READER_ANY,   /* any format, recognised by content */
	READER_BIBLIOGRAPHY, /* BibTeX, RIS or CSL-JSON */
};

enum reader_result {
	READER_ENTRY,  /* entry is filled in */
	READER_HUNGRY, /* call reader_feed or reader_finish */
	READER_END,
	/* The file as a whole is unusable; entry->error says why. */
	READER_FAILED,
};

struct reader;

/* column picks a table's column by name, or number from 1.  It may be NULL. */
struct reader *reader_new(enum reader_mode mode, const char *column);
void reader_free(struct reader *reader);

void reader_feed(struct reader *reader, struct str bytes);

/* Says that no more bytes will come. */
void reader_finish(struct reader *reader);

/* The entry's strings last until the reader is next called. */
enum reader_result reader_next(struct reader *reader, struct reference *entry);

#endif
