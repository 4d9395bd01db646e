/* Reads signed documents out of files, folders and pipes. */

#ifndef PITH_CLI_DOCUMENTS_H
#define PITH_CLI_DOCUMENTS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/strmap.h"

struct document {
	const char *path;
	unsigned long line; /* 0 if it is the whole file */
	struct str text;
	const struct error *error; /* if set, the file could not be read */
};

struct documents {
	void (*visit)(const struct document *document, void *arg);
	/*
	 * Called when fd has nothing to give yet; it should wait a moment.  May
	 * be NULL.
	 */
	void (*idle)(int fd, void *arg);
	void *arg;

	/* Files with several names, as in an exported mirror. */
	struct strmap seen;
};

/* path is a file, a folder, or "-". */
void documents_read(struct documents *documents, const char *path);
void documents_free(struct documents *documents);

/* Appends "PATH" or "PATH:LINE". */
void document_add_place(const char *path, unsigned long line, struct buf *to);

/* Says that there was nothing to read, and gives the exit code. */
int documents_none_found(void);

#endif
