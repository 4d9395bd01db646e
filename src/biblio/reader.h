/*
 * Reads references out of lists, tables and bibliographies.  The caller feeds
 * bytes as they arrive, so a reader does no I/O and its memory is bounded.
 */

#ifndef PITH_BIBLIO_READER_H
#define PITH_BIBLIO_READER_H

#include "alias/alias.h"

enum entry_kind {
	ENTRY_ALIAS, /* alias is set */
	/* Well formed, but nothing to look up; error says so. */
	ENTRY_NO_IDENTIFIER,
	ENTRY_BROKEN, /* unreadable, or its identifier is; error says why */
};

/* The strings are UTF-8, and last until the reader is next called. */
struct entry {
	enum entry_kind kind;
	unsigned long line; /* where it starts, from 1 */
	/* The identifier as written; else its key or first words. */
	struct str input;
	struct str key;   /* the citation key, if any */
	struct str title; /* as written, TeX and all, if any */
	struct error error;
	struct alias alias;
};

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

enum reader_result reader_next(struct reader *reader, struct entry *entry);

#endif
