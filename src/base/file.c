/* Reading and replacing whole files, and making folders. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"

#define TEMP_START ".pith-"
#define TEMP_END ".tmp"

int
file_read_some(int fd, struct buf *out, size_t size, size_t *got)
{
	ssize_t n;

	do
		n = read(fd, buf_reserve(out, size), size);
	while (n < 0 && errno == EINTR);
	*got = n > 0 ? (size_t)n : 0;
	out->len += *got;
	return n < 0 ? errno : 0;
}

int
file_read(const char *path, size_t limit, struct buf *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), rc;
	size_t got;

	out->len = 0;
	if (fd < 0)
		return errno;
	do
		rc = file_read_some(fd, out, 32 * KIB, &got);
	while (got > 0 && out->len <= limit);
	close(fd);
	return out->len > limit ? EFBIG : rc;
}

int
file_write_all(int fd, struct str data)
{
	while (data.len > 0) {
		ssize_t n = write(fd, data.ptr, data.len);

		if (n < 0 && errno != EINTR)
			return errno;
		if (n > 0)
			data = str_skip(data, (size_t)n);
	}
	return 0;
}

static const char *
last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

static mode_t new_file_mode;

static void
new_file_mode_find(void)
{
	mode_t mask = umask(022);

	umask(mask);
	new_file_mode = 0666 & ~mask;
}

int
file_temp(const char *path, char **temp, int *fd)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat st;
	int rc;

	*temp = xasprintf("%.*s" TEMP_START "XXXXXX" TEMP_END,
	    (int)(last_name(path) - path), path);
	if ((*fd = mkostemps(*temp, sizeof(TEMP_END) - 1, O_CLOEXEC)) < 0) {
		rc = errno;
		free(*temp);
		*temp = NULL;
		return rc;
	}
	pthread_once(&once, new_file_mode_find);
	/*
	 * Only root can set the owner, but any member of the group can set
	 * that. If neither works, our own group must not gain the right to
	 * write.
	 */
	if (stat(path, &st) != 0)
		st.st_mode = new_file_mode;
	else if (fchown(*fd, st.st_uid, st.st_gid) != 0 &&
	    fchown(*fd, (uid_t)-1, st.st_gid) != 0)
		st.st_mode &= (mode_t)~S_IWGRP | new_file_mode;
	fchmod(*fd, st.st_mode & 0777);
	return 0;
}

bool
file_is_temp(const char *path)
{
	struct str name = str_from(last_name(path));

	return str_starts(name, STR(TEMP_START)) && str_ends_ci(name, TEMP_END);
}

int
file_own_output(const struct stat *st)
{
	struct stat own;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &own) == 0 && own.st_dev == st->st_dev &&
		    own.st_ino == st->st_ino)
			return fd;
	return -1;
}

int
draft_open(struct draft *draft, const char *path)
{
	struct stat st;
	int fd;

	*draft = (struct draft){ .path = path };
	/* Renaming onto a device, a pipe or our own output would destroy it. */
	if (stat(path, &st) == 0 &&
	    ((fd = file_own_output(&st)) >= 0 || !S_ISREG(st.st_mode))) {
		draft->fd =
		    fd >= 0 ? dup(fd) : open(path, O_WRONLY | O_CLOEXEC);
		return draft->fd < 0 ? errno : 0;
	}
	return file_temp(path, &draft->temp, &draft->fd);
}

void
draft_write(struct draft *draft, struct str data)
{
	if (draft->failure == 0)
		draft->failure = file_write_all(draft->fd, data);
}

int
draft_commit(struct draft *draft, bool durable)
{
	int rc = draft->failure;

	if (rc == 0 && durable && draft->temp != NULL && fsync(draft->fd) != 0)
		rc = errno;
	if (close(draft->fd) != 0 && rc == 0)
		rc = errno;
	if (rc == 0 && draft->temp != NULL &&
	    rename(draft->temp, draft->path) != 0)
		rc = errno;
	if (rc != 0 && draft->temp != NULL)
		unlink(draft->temp);
	free(draft->temp);
	return rc;
}

void
draft_discard(struct draft *draft)
{
	draft->failure = ECANCELED;
	draft_commit(draft, false);
}

int
file_replace(const char *path, struct str data)
{
	struct draft draft;
	int rc = draft_open(&draft, path);

	if (rc != 0)
		return rc;
	draft_write(&draft, data);
	return draft_commit(&draft, false);
}

int
file_make_dirs(const char *path)
{
	int rc = mkdir(path, 0777) == 0 ? 0 : errno;

	if (rc == ENOENT && (rc = file_make_parent(path)) == 0)
		rc = mkdir(path, 0777) == 0 ? 0 : errno;
	return rc == EEXIST ? 0 : rc;
}

int
file_make_parent(const char *path)
{
	const char *slash = strrchr(path, '/');
	char *parent;
	int rc;

	if (slash == NULL || slash == path)
		return 0;
	parent = str_dup(str_make(path, (size_t)(slash - path)));
	rc = file_make_dirs(parent);
	free(parent);
	return rc;
}

int
file_sync_dir(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), rc;

	if (fd < 0)
		return errno;
	rc = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
	close(fd);
	return rc;
}

bool
file_is_ready(int fd, int milliseconds)
{
	struct pollfd watched = { fd, POLLIN, 0 };

	return poll(&watched, 1, milliseconds) > 0;
}
