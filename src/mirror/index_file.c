/* Compresses the index for a mirror, and reads a mirror's copy back. */
#include <stdlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/report.h"
#include "mirror/private.h"

#define ZSTD_LEVEL 7
#define CHUNK (128 * KIB)

struct deflater {
	ZSTD_CCtx *context;
	char *chunk;
	const struct index_export *to;
	bool begun;
};

struct inflater {
	ZSTD_DCtx *context;
	char *chunk;
	struct index_import *import;
	uint64_t allowance; /* bytes that may still come out */
};

static enum status
deflate_step(struct deflater *d, struct str bytes, ZSTD_EndDirective directive,
    struct error *err)
{
	ZSTD_inBuffer in = { bytes.ptr, bytes.len, 0 };
	size_t more;

	d->begun = true;
	do {
		ZSTD_outBuffer out = { d->chunk, CHUNK, 0 };

		more = ZSTD_compressStream2(d->context, &out, &in, directive);
		if (ZSTD_isError(more))
			alloc_fail();
		if (d->to->sink(str_make(d->chunk, out.pos), d->to->arg, err) !=
		    STATUS_OK)
			return err->status;
	} while (directive == ZSTD_e_end ? more > 0 : in.pos < in.size);
	return STATUS_OK;
}

static enum status
deflate_add(struct str bytes, void *arg, struct error *err)
{
	return deflate_step(arg, bytes, ZSTD_e_continue, err);
}

enum status
index_file_write(
    struct index *index, const struct index_export *export, struct error *err)
{
	struct deflater d = { ZSTD_createCCtx(), xmalloc(CHUNK), export,
		false };
	struct index_export plain = *export;
	enum status status;

	if (d.context == NULL)
		alloc_fail();
	ZSTD_CCtx_setParameter(d.context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	plain.sink = deflate_add;
	plain.arg = &d;
	status = index_export(index, &plain, err);
	if (status == STATUS_OK && d.begun)
		status = deflate_step(&d, STR(""), ZSTD_e_end, err);
	ZSTD_freeCCtx(d.context);
	free(d.chunk);
	return status;
}

static enum status
inflate_add(struct inflater *f, struct str bytes, struct error *err)
{
	ZSTD_inBuffer in = { bytes.ptr, bytes.len, 0 };
	ZSTD_outBuffer out;

	do {
		size_t before = in.pos, more;

		out = (ZSTD_outBuffer){ f->chunk, CHUNK, 0 };
		more = ZSTD_decompressStream(f->context, &out, &in);
		if (ZSTD_isError(more))
			return error_set(err, STATUS_REJECTED,
			    "the index is damaged (%s)",
			    ZSTD_getErrorName(more));
		f->allowance += LIMIT_PACK_RATIO * (uint64_t)(in.pos - before);
		if (out.pos > f->allowance)
			return error_set(err, STATUS_REJECTED,
			    "refused as a compression bomb: it expands past the limit");
		f->allowance -= out.pos;
		if (index_import_add(f->import, str_make(f->chunk, out.pos),
			err) != STATUS_OK)
			return err->status;
	} while (in.pos < in.size || out.pos == out.size);
	return STATUS_OK;
}

enum status
index_file_read(int fd, struct index_import *import, struct error *err)
{
	struct inflater f = { ZSTD_createDCtx(), xmalloc(CHUNK), import,
		LIMIT_PACK_ALLOWANCE };
	enum status status = STATUS_OK;
	struct buf input = { 0 };
	struct error end;
	size_t got = 1;

	if (f.context == NULL)
		alloc_fail();
	ZSTD_DCtx_setParameter(
	    f.context, ZSTD_d_windowLogMax, LIMIT_PACK_WINDOW_LOG);
	while (status == STATUS_OK && got > 0 && !stop_requested()) {
		int rc;

		input.len = 0;
		if ((rc = file_read_some(fd, &input, CHUNK, &got)) != 0)
			status = error_set(err, STATUS_STORAGE,
			    "cannot read the index back from its temporary file: %s",
			    strerror(rc));
		else if (got > 0)
			status = inflate_add(&f, buf_str(&input), err);
	}
	if (index_import_end(f.import, &end) != STATUS_OK &&
	    status == STATUS_OK)
		status = (*err = end).status;
	ZSTD_freeDCtx(f.context);
	free(f.chunk);
	buf_free(&input);
	return status;
}
