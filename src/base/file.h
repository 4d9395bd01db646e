/*
 * Whole files and folders.  The int functions return 0 or an errno value, since
 * only the caller knows what a failure means.
 */

#ifndef PITH_BASE_FILE_H
#define PITH_BASE_FILE_H

#include <sys/stat.h>

#include "base/buf.h"

/* Appends what one read() of up to size bytes gives; *got is 0 at the end. */
int file_read_some(int fd, struct buf *out, size_t size, size_t *got);

/* Replaces out with a file's contents.  EFBIG if it is longer than limit. */
int file_read(const char *path, size_t limit, struct buf *out);

int file_write_all(int fd, struct str data);

/*
 * Creates a file with a fresh name in path's folder, with the owner and mode of
 * path if that exists.  *temp is its name, to free.
 */
int file_temp(const char *path, char **temp, int *fd);
/* Whether path is such a name.  A killed process may leave half a file. */
bool file_is_temp(const char *path);

/* The descriptor of standard output or error, if st is that file; else -1. */
int file_own_output(const struct stat *st);

/*
 * A file that is written beside its place, and takes that place only when
 * whole.  It keeps the owner and mode of the file that it replaces.
 */
struct draft {
	const char *path;
	char *temp;
	int fd;
	int failure; /* of the first write that failed */
};

/* Keeps path.  On success, end with draft_commit or draft_discard. */
int draft_open(struct draft *draft, const char *path);
void draft_write(struct draft *draft, struct str data);

/* If durable, the data is on the disk before the old file goes. */
int draft_commit(struct draft *draft, bool durable);
void draft_discard(struct draft *draft);

/*
 * Puts data at path, so that a reader finds the old file or the whole new one.
 */
int file_replace(const char *path, struct str data);

/* Makes a folder, or the folder of a file, with its missing parents. */
int file_make_dirs(const char *path);
int file_make_parent(const char *path);

/* Flushes a folder's entries to disk. */
int file_sync_dir(const char *path);

/*
 * Whether a read from fd would return at once, having waited that long at most.
 */
bool file_is_ready(int fd, int milliseconds);

#endif
