/*
 * Reads signed documents out of files, packs, folders and pipes, and reports on
 * those that were imported.
 */

#ifndef PITH_CLI_DOCUMENTS_H
#define PITH_CLI_DOCUMENTS_H

#include "base/str.h"
#include "cache/queue.h"
#include "cli/output.h"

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
	uint64_t packs; /* read so far; an empty one is no mistake */
};

/* path is a file, a folder, or "-". */
void documents_read(struct documents *documents, const char *path);
void documents_free(struct documents *documents);

/* Appends "PATH" or "PATH:LINE". */
void document_add_place(const char *path, unsigned long line, struct buf *to);

/* Says that there was nothing to read, and gives the exit code. */
int documents_none_found(void);

/* Set the first two members, and zero the rest. */
struct import_totals {
	bool json;
	uint64_t
	    failures_said; /* the most to name on standard error; 0 for all */

	uint64_t count, failed, outcomes[PUT_BEHIND + 1];
	enum status worst;
};

/* Counts an item, says why it failed if it did, and prints its row. */
void import_totals_add(
    struct import_totals *totals, const struct import_item *item);
void import_totals_note(const struct import_totals *totals);

#endif
