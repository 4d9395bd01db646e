#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "arxiv/snapshot_file.h"
#include "base/limits.h"
#include "base/text.h"

#define STEP (256 * KIB)
#define HEAD_SIZE 512 /* enough to tell what a file is */
#define GZIP_ONLY (MAX_WBITS + 16)

enum encoding {
	ENCODING_UNKNOWN,
	ENCODING_PLAIN,
	ENCODING_GZIP
};

struct snapshot_file {
	int fd;
	uint64_t offset;
	bool drained;   /* the descriptor has no more */
	struct buf raw; /* read, and not yet decoded */
	enum encoding encoding;
	z_stream zlib;
	bool in_member;
	bool vetted;
	struct buf head; /* text held back until it is vetted */
};

static const struct {
	size_t offset;
	const char *magic, *kind, *command;
} wrappers[] = {
	{ 0, "PK\x03\x04", "a zip archive", "unzip -p FILE" },
	{ 0, "\xfd\x37zXZ", "compressed with xz", "xz -dc FILE" },
	{ 0, "\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc FILE" },
	{ 0, "BZh", "compressed with bzip2", "bzip2 -dc FILE" },
	{ 0, "\x1f\x8b", "compressed twice", "gzip -dc FILE" },
	{ 257, "ustar", "a tar archive", "tar -xOf FILE" },
	{ 0, "\xff\xfe", "in UTF-16", "iconv -f UTF-16 -t UTF-8 FILE" },
	{ 0, "\xfe\xff", "in UTF-16", "iconv -f UTF-16 -t UTF-8 FILE" },
};

struct snapshot_file *
snapshot_file_new(int fd)
{
	struct snapshot_file *file = xcalloc(1, sizeof(*file));

	file->fd = fd;
	if (inflateInit2(&file->zlib, GZIP_ONLY) != Z_OK)
		alloc_fail();
	return file;
}

void
snapshot_file_free(struct snapshot_file *file)
{
	inflateEnd(&file->zlib);
	buf_free(&file->raw);
	buf_free(&file->head);
	free(file);
}

uint64_t
snapshot_file_offset(const struct snapshot_file *file)
{
	return file->offset;
}

/* A signal ends the wait, so that the caller can be stopped on an idle pipe. */
static enum status
raw_read(struct snapshot_file *file, struct buf *out, struct error *err)
{
	ssize_t n = read(file->fd, buf_reserve(out, STEP), STEP);

	if (n < 0 && errno != EINTR)
		return error_set(
		    err, STATUS_INVALID, "cannot read it: %s", strerror(errno));
	if (n > 0) {
		out->len += (size_t)n;
		file->offset += (size_t)n;
	}
	file->drained = n == 0;
	return STATUS_OK;
}

static enum status
encoding_find(struct snapshot_file *file, struct buf *out, struct error *err)
{
	struct str magic = STR("\x1f\x8b");

	if (raw_read(file, &file->raw, err) != STATUS_OK)
		return err->status;
	if (str_starts(buf_str(&file->raw), magic)) {
		file->encoding = ENCODING_GZIP;
		file->zlib.next_in = (const Bytef *)file->raw.ptr;
		file->zlib.avail_in = (uInt)file->raw.len;
	} else if (file->raw.len >= magic.len || file->drained) {
		file->encoding = ENCODING_PLAIN;
		buf_add(out, buf_str(&file->raw));
	}
	return STATUS_OK;
}

static enum status
gzip_inflate(struct snapshot_file *file, struct buf *out, struct error *err)
{
	z_stream *z = &file->zlib;
	int rc;

	z->next_out = (Bytef *)buf_reserve(out, STEP);
	z->avail_out = STEP;
	rc = inflate(z, Z_NO_FLUSH);
	out->len += STEP - z->avail_out;
	file->in_member = rc != Z_STREAM_END;
	if (rc == Z_MEM_ERROR)
		alloc_fail();
	if (rc == Z_STREAM_END)
		inflateReset(z);
	else if (rc == Z_BUF_ERROR && file->drained)
		return error_set(err, STATUS_INVALID,
		    "its gzip data is cut short; download it again");
	else if (rc != Z_OK && rc != Z_BUF_ERROR)
		return error_set(err, STATUS_INVALID,
		    "its gzip data is damaged (%s); download it again",
		    z->msg != NULL ? z->msg : "unknown fault");
	return STATUS_OK;
}

static enum status
gzip_read(struct snapshot_file *file, struct buf *out, struct error *err)
{
	z_stream *z = &file->zlib;

	if (z->avail_in == 0 && !file->drained) {
		file->raw.len = 0;
		if (raw_read(file, &file->raw, err) != STATUS_OK)
			return err->status;
		z->next_in = (const Bytef *)file->raw.ptr;
		z->avail_in = (uInt)file->raw.len;
	}
	/* Zeros after a member are padding, as they are to gzip. */
	while (!file->in_member && z->avail_in > 0 && *z->next_in == 0) {
		z->next_in++;
		z->avail_in--;
	}
	return file->in_member || z->avail_in > 0 ? gzip_inflate(file, out, err)
						  : STATUS_OK;
}

static enum status
head_vet(struct str head, struct error *err)
{
	if (str_starts(str_trim(text_skip_bom(head)), STR("{\"")))
		return STATUS_OK;
	for (size_t i = 0; i < COUNT(wrappers); i++)
		if (head.len > wrappers[i].offset &&
		    str_starts(str_skip(head, wrappers[i].offset),
			str_from(wrappers[i].magic)))
			return error_set(err, STATUS_INVALID,
			    "it is %s; run '%s | pith index -'",
			    wrappers[i].kind, wrappers[i].command);
	if (memchr(head.ptr, 0, head.len < HEAD_SIZE ? head.len : HEAD_SIZE))
		return error_set(err, STATUS_INVALID,
		    "it holds binary data; an arXiv snapshot is JSON Lines, "
		    "plain or gzip");
	return STATUS_OK;
}

enum status
snapshot_file_read(
    struct snapshot_file *file, struct buf *text, bool *end, struct error *err)
{
	struct buf *out = file->vetted ? text : &file->head;
	enum status status;

	if (file->encoding == ENCODING_UNKNOWN)
		status = encoding_find(file, out, err);
	else if (file->encoding == ENCODING_GZIP)
		status = gzip_read(file, out, err);
	else
		status = raw_read(file, out, err);
	*end = file->drained && !file->in_member;
	if (file->vetted ||
	    (status == STATUS_OK && !*end && out->len < HEAD_SIZE))
		return status;

	file->vetted = true;
	if (head_vet(buf_str(out), err) != STATUS_OK)
		return err->status;
	buf_add(text, buf_str(out));
	return status;
}
