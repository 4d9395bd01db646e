#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"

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

char *
file_temp_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	int dir_len = slash != NULL ? (int)(slash - path) + 1 : 0;

	return xasprintf("%.*s.pith-%ld.tmp", dir_len, path, (long)getpid());
}

int
file_replace(const char *path, struct str data)
{
	char *temp = file_temp_name(path);
	int fd, rc;

	/* A dead process with our id may have left one, even as a link. */
	unlink(temp);
	fd = open(temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	rc = fd < 0 ? errno : file_write_all(fd, data);
	if (fd >= 0 && close(fd) != 0 && rc == 0)
		rc = errno;
	if (rc == 0 && rename(temp, path) != 0)
		rc = errno;
	if (rc != 0)
		unlink(temp);
	free(temp);
	return rc;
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
