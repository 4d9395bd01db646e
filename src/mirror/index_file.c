/*
 * A mirror's copy of the index.  Each file is one stream of index/transfer.h,
 * as one zstd frame.
 */
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/error.h"
#include "base/file.h"
#include "index/harvest.h"
#include "mirror/private.h"

#define ZSTD_LEVEL 7
#define CHUNK (128 * KIB)

/*
 * The index is a chain of files: one that is whole, and then the changes since
 * the one before.  Their marks are the index's epoch, its serial and a checksum
 * of its coverage.  Files about named papers follow the chain; their marks are
 * the epoch, MARK_NAMED and a checksum of the names.
 */
#define INDEX_CHAIN_MOST 5
#define INDEX_NAMED_MOST 100
#define SERIAL_DIGITS 12
#define MARK_NAMED 'f'

struct deflater {
	struct exporter *exporter;
	ZSTD_CCtx *context; /* NULL until the first piece */
	struct buf chunk;
};

struct inflater {
	ZSTD_DCtx *context;
	char *chunk;
	struct index_import *import;
	uint64_t allowance; /* bytes that may still come out */
};

static void
deflate_step(struct deflater *d, struct str bytes, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { bytes.ptr, bytes.len, 0 };
	size_t more;

	do {
		ZSTD_outBuffer out = { buf_reserve(&d->chunk, CHUNK), CHUNK,
			0 };

		more = ZSTD_compressStream2(d->context, &out, &in, directive);
		if (ZSTD_isError(more))
			alloc_fail();
		output_write(str_make(out.dst, out.pos), d->exporter);
	} while (directive == ZSTD_e_end ? more > 0 : in.pos < in.size);
}

static enum status
deflate_add(struct str bytes, void *arg, struct error *err)
{
	struct deflater *d = arg;

	if (d->context == NULL) {
		if ((d->context = ZSTD_createCCtx()) == NULL)
			alloc_fail();
		ZSTD_CCtx_setParameter(
		    d->context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	}
	deflate_step(d, bytes, ZSTD_e_continue);
	return export_goes_on(d->exporter) ? STATUS_OK
					   : (*err = d->exporter->error).status;
}

/*
 * Writes a file of the index and lists it at position at, in place of count
 * others.  file has its mark.  If there is nothing to write, nothing changes.
 */
static enum status
index_file_add(struct exporter *e, struct index_export export,
    struct manifest_file *file, size_t at, size_t count, struct error *err)
{
	struct deflater d = { .exporter = e };
	enum status status;

	if (!output_open(e))
		return STATUS_OK;
	export.sink = deflate_add;
	export.arg = &d;
	status = index_export(e->folder->store->index, &export, err);
	if (status == STATUS_OK && d.context != NULL)
		deflate_step(&d, STR(""), ZSTD_e_end);
	ZSTD_freeCCtx(d.context);
	buf_free(&d.chunk);
	if (output_close(e,
		status == STATUS_OK && e->output.size > 0 ? ".index" : NULL,
		file)) {
		manifest_list_remove(&e->manifest.index, at, count);
		manifest_list_add(&e->manifest.index, file);
	}
	return status;
}

static size_t
chain_length(const struct manifest_list *list)
{
	size_t length = 0;

	while (length < list->count &&
	    list->files[length].mark[EPOCH_DIGITS] != MARK_NAMED)
		length++;
	return length;
}

static uint64_t
mark_serial(const struct manifest_file *file)
{
	return mark_number(file, EPOCH_DIGITS, SERIAL_DIGITS);
}

/*
 * How many files of the chain the next can build on.  None, if they come from
 * another index or from a later state of this one, as after a restore.
 */
static size_t
chain_kept(const struct manifest_list *chain, const struct index_stamp *stamp)
{
	uint64_t changes = 0;

	if (chain->count == 0 ||
	    mark_number(&chain->files[0], 0, EPOCH_DIGITS) != stamp->epoch ||
	    mark_serial(&chain->files[0]) == 0 ||
	    mark_serial(&chain->files[chain->count - 1]) > stamp->serial)
		return 0;
	for (size_t i = 1; i < chain->count; i++)
		changes += chain->files[i].size;
	if (changes > chain->files[0].size / 2)
		return 0;
	return chain->count < INDEX_CHAIN_MOST ? chain->count : 1;
}

/* Brings the chain up to date.  It then covers the files about named papers. */
static enum status
chain_update(struct exporter *e, const struct index_stamp *stamp,
    struct str coverage, struct error *err)
{
	struct manifest_list *list = &e->manifest.index;
	struct index_export export = { .coverage = coverage };
	struct manifest_file file;
	size_t kept;

	snprintf(file.mark, sizeof(file.mark),
	    "%016" PRIx64 "%012" PRIx64 "%04" PRIx16, stamp->epoch,
	    stamp->serial & 0xffffffffffff, (uint16_t)checksum(coverage, 0));
	list->count = chain_length(list);
	if (list->count > 0 &&
	    strcmp(list->files[list->count - 1].mark, file.mark) == 0)
		return STATUS_OK;
	if ((kept = chain_kept(list, stamp)) > 0)
		export.since = mark_serial(&list->files[kept - 1]);
	return index_file_add(e, export, &file, kept, list->count - kept, err);
}

/* The file replaces an earlier one for the same papers, or else the oldest. */
static enum status
named_update(
    struct exporter *e, const struct index_stamp *stamp, struct error *err)
{
	const struct manifest_list *list = &e->manifest.index;
	size_t first = chain_length(list), at = first;
	struct manifest_file file;

	snprintf(file.mark, sizeof(file.mark), "%016" PRIx64 "%c%015" PRIx64,
	    stamp->epoch, MARK_NAMED, e->named_sum >> 4);
	while (at < list->count && strcmp(list->files[at].mark, file.mark) != 0)
		at++;
	if (at - first >= INDEX_NAMED_MOST)
		at = first;
	return index_file_add(e, (struct index_export){ .papers = &e->named },
	    &file, at, at < list->count, err);
}

/* The coverage is read first, so that the papers are no older than it says. */
enum status
index_publish(struct exporter *e, struct error *err)
{
	struct index *index = e->folder->store->index;
	struct coverage coverage;
	struct index_stamp stamp;

	coverage_read(index, &coverage);
	e->scratch.len = 0;
	coverage_encode(&coverage, &e->scratch);
	coverage_free(&coverage);
	if (index_stamp(index, &stamp, err) != STATUS_OK)
		return err->status;
	if (stamp.empty || !export_goes_on(e))
		return STATUS_OK;
	return e->selection->named != NULL
	    ? named_update(e, &stamp, err)
	    : chain_update(e, &stamp, buf_str(&e->scratch), err);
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
