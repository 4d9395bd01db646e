/*
 * Reads references out of lists, tables, bibliographies and running text.  The
 * caller feeds bytes as they arrive, so a reader does no I/O and its memory is
 * bounded.
 */

#ifndef PITH_REFLIST_READER_H
#define PITH_REFLIST_READER_H

#include "alias/reference.h"

#define NO_IDENTIFIER "no arXiv id, DOI or Pith Number to look up"

/* A file whose first line starts so is a list in UTF-8, whatever follows. */
#define LIST_MARK "# pith list"

enum reader_mode {
	READER_LINES,      /* one alias a line, each given as soon as it ends */
	READER_ANY,        /* any format, recognised by content */
	READER_REFERENCES, /* the same, with text cut into references */
};

/* The strings may be NULL, and must outlast the reader and its entries. */
struct reader_options {
	enum reader_mode mode;
	const char *column;   /* picks a table's by name, or number from 1 */
	const char *encoding; /* a name for iconv */
	bool titles;          /* in READER_LINES, each line is a title */
	/* No writer awaits an answer, so a list is judged by a sample. */
	bool whole;
};

enum reader_result {
	READER_ENTRY,  /* entry is filled in */
	READER_HUNGRY, /* call reader_feed or reader_finish */
	READER_END,
	/* The file as a whole is unusable; entry->error says why. */
	READER_FAILED,
};

struct reader;

struct reader *reader_new(const struct reader_options *options);
void reader_free(struct reader *reader);

void reader_feed(struct reader *reader, struct str bytes);

/* Says that no more bytes will come. */
void reader_finish(struct reader *reader);

/* The entry's strings last until the reader is next called. */
enum reader_result reader_next(struct reader *reader, struct reference *entry);

/* Whether the file is a plain list, once reader_next is no longer hungry. */
bool reader_is_list(const struct reader *reader);

/* Adds advice to the error of a broken input that could be a title. */
void list_suggest_title(struct reference *entry);

/*
 * Appends a line that reads back as the same input, or else a comment.  Then
 * list_finish puts LIST_MARK on top if that is needed, or if force is set.
 */
void list_append(struct buf *list, const struct reference *entry);
void list_finish(struct buf *list, bool force);

#endif
