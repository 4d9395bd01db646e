/*
 * Reads references out of lists, tables, bibliographies and running text.  The
 * caller feeds bytes as they arrive.  A list is answered line by line, whatever
 * its length.  Any other file is kept until it ends, and then read whole.
 */

#ifndef PITH_REFLIST_READER_H
#define PITH_REFLIST_READER_H

#include "alias/reference.h"

/* A file that is not a list, and the text that a converter makes of one. */
#define LIMIT_INPUT_BYTES (256 * MIB)
#define LIMIT_CONVERT_SECONDS 120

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
	/*
	 * The input is a regular file.  From a pipe, one alias on the first
	 * line makes a list, as its writer may be waiting for the answer.
	 */
	bool whole;
	/* Unpack gzip, and run other programs on PDFs and the like. */
	bool convert;
	/*
	 * Finds the first place in text, past that offset, where it starts to
	 * cite a known paper.  Returns SIZE_MAX if there is none.
	 */
	size_t (*paper_find)(struct str text, size_t after, void *arg);
	void *paper_arg;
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

struct bibtex_addition {
	uint64_t offset; /* of the entry, as its reference gave it */
	struct str values[BIB_FIELD_COUNT]; /* absent for a field not to add */
};

/* Whether value can stand in a field as it is: ASCII that is not syntax. */
bool bibtex_can_insert(struct str value);

/*
 * Appends original with the additions, which are in the file's order.  Each new
 * field copies its entry's layout, and the file's encoding and line ends.  A
 * field that the entry has, or a value that cannot be inserted, is left out.
 * encoding is the one that the reader was given.  Fails with STATUS_INVALID if
 * an offset is not that of an entry, or if the encoding cannot be written.
 */
enum status bibtex_insert(struct str original, const char *encoding,
    const struct bibtex_addition *additions, size_t count, struct buf *out,
    struct error *err);

#endif
