/* Turns a command's arguments, and the files that they name, into entries. */

#ifndef PITH_CLI_INPUTS_H
#define PITH_CLI_INPUTS_H

#include "reflist/reader.h"

enum inputs_kind {
	INPUTS_ALIASES,       /* aliases, or "-" for one a line */
	INPUTS_ITEMS,         /* aliases, or files of any format */
	INPUTS_BIBLIOGRAPHIES /* files, with running text cut into references */
};

/* Set the first seven members, and zero the rest. */
struct inputs {
	enum inputs_kind kind;
	char **args;
	size_t count;
	const char *column;
	const char *encoding;  /* a name for iconv, or NULL */
	bool titles;           /* arguments and the lines of "-" are titles */
	struct search *search; /* helps to cut running text; may be NULL */

	bool incomplete;  /* some file could not be read to its end */
	const char *file; /* that the last entry came from, or NULL */
	bool counting;    /* so no document is converted */
	size_t next;
	int fd;
	struct reader *reader; /* NULL between files */
	struct buf chunk;
};

enum inputs_step {
	INPUTS_ENTRY,
	INPUTS_READ,    /* more was read; ask again */
	INPUTS_STARVED, /* ask again when fd is readable */
	INPUTS_END
};

/*
 * Never waits for input.  A file that is unusable gives one broken entry, with
 * no line.
 */
enum inputs_step inputs_next(struct inputs *inputs, struct reference *entry);
void inputs_close(struct inputs *inputs);

/* Reads everything afresh to count the entries.  0 if some come from a pipe or
 * a document. */
uint64_t inputs_count(const struct inputs *inputs);

/* Whether the file is a plain list, or is empty or absent. */
bool input_is_list(const char *path, const char *encoding);

/* Opens a file to read; "-" is standard input.  -1 with err set on failure. */
int input_open(const char *path, struct error *err);
void input_close(int fd);

/* The size of a regular file; 0 for anything else. */
uint64_t input_size(int fd);

/* What messages call the file. */
const char *input_name(const char *path);

#endif
