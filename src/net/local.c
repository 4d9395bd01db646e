#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "net/local.h"
#include "net/url.h"

void
transfer_too_large(struct transfer *t)
{
	t->outcome = TRANSFER_TOO_LARGE;
	error_set(&t->error, STATUS_REJECTED,
	    "larger than the limit of %zu MiB", t->limit / MIB);
}

static int
regular_file_read(const char *path, size_t limit, struct buf *body)
{
	struct stat st;

	if (stat(path, &st) != 0)
		return errno;
	/* A pipe or a device could keep us waiting for ever. */
	return S_ISREG(st.st_mode) ? file_read(path, limit, body) : ENOENT;
}

void
local_get(struct transfer *t)
{
	struct buf path = { 0 };
	int rc;

	url_file_path(buf_str(&t->url), &path);
	rc = regular_file_read(buf_cstr(&path), t->limit, &t->body);
	buf_free(&path);
	t->etag.len = 0;
	t->code = 0;
	t->outcome = TRANSFER_BODY;
	if (rc == EFBIG) {
		transfer_too_large(t);
	} else if (rc != 0) {
		t->outcome = rc == ENOENT || rc == ENOTDIR || rc == ENAMETOOLONG
		    ? TRANSFER_REFUSED
		    : TRANSFER_FAILED;
		error_set(&t->error, STATUS_NETWORK, "%s", strerror(rc));
	}
}
