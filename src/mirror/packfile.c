/*
 * Writes and reads packs.  A pack is an empty zstd frame, so that it starts as
 * any zstd file does; then blocks; then an empty table, which marks the end.  A
 * block is a table of lengths in a skippable frame, and one ordinary frame with
 * those documents.  Blocks are independent, and are compressed side by side.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/codec.h"
#include "base/pool.h"
#include "base/text.h"
#include "mirror/packfile.h"
#include "record/verify.h"

#define FORMAT 1
#define TABLE_MAGIC STR("\x5b\x2a\x4d\x18") /* a skippable frame's */
#define TABLE_TAG STR("pith")
#define TABLE_HEADER_SIZE 8 /* the magic, and a little-endian length */
#define TABLE_MAX_SIZE (256 * KIB)

/*
 * A pack of less than one block has only one core to compress it, so it gets
 * the quick level: half the time, for 6% more bytes.
 */
#define ZSTD_LEVEL 6
#define ZSTD_LEVEL_QUICK 3

#define BLOCK_BYTES (2 * MIB)
#define BLOCK_DOCUMENTS 1024
#define MAX_THREADS 4
#define CHUNK (128 * KIB)

struct packfile_block {
	struct job job;
	ZSTD_CCtx *context;
	struct buf lengths, text, frame;
	size_t count;
	int level;
};

struct packfile_writer {
	packfile_sink *sink;
	void *arg;
	struct pool *pool;
	/* A ring: one block is being filled, and the others compressed. */
	struct packfile_block blocks[MAX_THREADS + 1];
	size_t threads, filling;
	int level; /* for the next block */
};

struct packfile_reader {
	packfile_visit *visit;
	void *arg;
	ZSTD_DCtx *context;
	struct buf input;         /* compressed, and not yet used */
	struct splitter splitter; /* its input is what was decompressed */
	struct buf table, scratch;
	struct decoder lengths; /* what is left of table */
	uint64_t listed;        /* documents that it still promises */
	bool in_frame;
	bool in_pack; /* a table has come, and the end mark has not */
	unsigned long count;
	uint64_t bytes_read, expanded; /* for LIMIT_PACK_RATIO */
	uint64_t gap;                  /* bytes since the last document */
};

static void
block_compress(struct job *job)
{
	struct packfile_block *block = (struct packfile_block *)job;
	size_t room = ZSTD_compressBound(block->text.len), size;

	if (block->context == NULL &&
	    (block->context = ZSTD_createCCtx()) == NULL)
		alloc_fail();
	ZSTD_CCtx_setParameter(
	    block->context, ZSTD_c_compressionLevel, block->level);
	ZSTD_CCtx_setParameter(block->context, ZSTD_c_checksumFlag, 1);
	block->frame.len = 0;
	size = ZSTD_compress2(block->context, buf_reserve(&block->frame, room),
	    room, block->text.ptr, block->text.len);
	if (ZSTD_isError(size))
		alloc_fail();
	block->frame.len = size;
}

static void
table_write(struct packfile_writer *writer, const struct packfile_block *block)
{
	size_t least =
	    (block->text.len + block->count * LIMIT_PACK_DOCUMENT_OVERHEAD) /
	    LIMIT_PACK_RATIO;
	struct buf table = { 0 };

	buf_add(&table, TABLE_MAGIC);
	buf_add(&table, STR("\0\0\0\0"));
	buf_add(&table, TABLE_TAG);
	encode_uint(&table, FORMAT);
	encode_uint(&table, block->count);
	buf_add(&table, buf_str(&block->lengths));
	/* Padding keeps a very repetitive block within the limit on expansion.
	 */
	while (table.len + block->frame.len <= least)
		buf_add_byte(&table, '\0');
	for (size_t i = 0; i < 4; i++)
		table.ptr[TABLE_MAGIC.len + i] =
		    (char)((table.len - TABLE_HEADER_SIZE) >> 8 * i);
	writer->sink(buf_str(&table), writer->arg);
	buf_free(&table);
}

/* Writes finished blocks, in order, until at most pending are left. */
static void
blocks_write(struct packfile_writer *writer, size_t pending)
{
	while (pool_pending(writer->pool) > pending) {
		struct packfile_block *block =
		    (struct packfile_block *)pool_collect(writer->pool, true);

		table_write(writer, block);
		writer->sink(buf_str(&block->frame), writer->arg);
		block->count = block->lengths.len = block->text.len = 0;
	}
}

static void
block_submit(struct packfile_writer *writer)
{
	struct packfile_block *block = &writer->blocks[writer->filling];

	block->job.run = block_compress;
	block->level = writer->level;
	pool_submit(writer->pool, &block->job);
	writer->filling = (writer->filling + 1) % (writer->threads + 1);
	blocks_write(writer, writer->threads);
}

struct packfile_writer *
packfile_writer_new(packfile_sink *sink, void *arg)
{
	struct packfile_writer *writer = xcalloc(1, sizeof(*writer));
	unsigned cores = pool_cores();

	writer->sink = sink;
	writer->arg = arg;
	writer->level = writer->blocks[0].level = ZSTD_LEVEL_QUICK;
	writer->threads = cores < MAX_THREADS ? cores : MAX_THREADS;
	writer->pool = pool_new((unsigned)writer->threads, POOL_AS_SUBMITTED);
	block_compress(&writer->blocks[0].job);
	sink(buf_str(&writer->blocks[0].frame), arg);
	return writer;
}

void
packfile_writer_add(struct packfile_writer *writer, struct str document)
{
	struct packfile_block *block = &writer->blocks[writer->filling];
	/* A byte order mark would stop jq, so it becomes a flag. */
	struct str text = text_skip_bom(document);

	encode_uint(&block->lengths, 2 * text.len + (text.len < document.len));
	buf_add(&block->text, text);
	buf_add_byte(&block->text, '\n');
	if (++block->count == BLOCK_DOCUMENTS ||
	    block->text.len >= BLOCK_BYTES) {
		writer->level = ZSTD_LEVEL;
		block_submit(writer);
	}
}

void
packfile_writer_end(struct packfile_writer *writer, bool complete)
{
	if (writer->blocks[writer->filling].count > 0)
		block_submit(writer);
	blocks_write(writer, 0);
	if (complete)
		table_write(writer, &(struct packfile_block){ 0 });
	pool_free(writer->pool);
	for (size_t i = 0; i < COUNT(writer->blocks); i++) {
		ZSTD_freeCCtx(writer->blocks[i].context);
		buf_free(&writer->blocks[i].lengths);
		buf_free(&writer->blocks[i].text);
		buf_free(&writer->blocks[i].frame);
	}
	free(writer);
}

static uint32_t
little_endian(const char *bytes)
{
	uint32_t n = 0;

	for (size_t i = 4; i-- > 0;)
		n = n << 8 | (uint8_t)bytes[i];
	return n;
}

bool
packfile_detect(struct str start)
{
	uint32_t magic =
	    start.len >= PACKFILE_MAGIC_SIZE ? little_endian(start.ptr) : 0;

	return magic == ZSTD_MAGICNUMBER ||
	    (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

struct packfile_reader *
packfile_reader_new(packfile_visit *visit, void *arg)
{
	struct packfile_reader *r = xcalloc(1, sizeof(*r));

	r->visit = visit;
	r->arg = arg;
	if ((r->context = ZSTD_createDCtx()) == NULL)
		alloc_fail();
	ZSTD_DCtx_setParameter(
	    r->context, ZSTD_d_windowLogMax, LIMIT_PACK_WINDOW_LOG);
	return r;
}

void
packfile_reader_free(struct packfile_reader *r)
{
	if (r == NULL)
		return;
	ZSTD_freeDCtx(r->context);
	buf_free(&r->input);
	buf_free(&r->splitter.input);
	buf_free(&r->table);
	buf_free(&r->scratch);
	free(r);
}

static enum status
damaged(const struct packfile_reader *r, const char *why, struct error *err)
{
	return error_set(err, STATUS_REJECTED,
	    "the pack is damaged after %lu document%s (%s); get another copy",
	    r->count, r->count == 1 ? "" : "s", why);
}

static enum status
expansion_check(const struct packfile_reader *r, struct error *err)
{
	if (r->gap <= LIMIT_PACK_ALLOWANCE &&
	    r->expanded <=
		LIMIT_PACK_ALLOWANCE + LIMIT_PACK_RATIO * r->bytes_read)
		return STATUS_OK;
	return error_set(err, STATUS_REJECTED,
	    "refused as a compression bomb: its first %" PRIu64
	    " bytes expand past the limit for a pack",
	    r->bytes_read);
}

static enum status
document_give(struct packfile_reader *r, struct str text, unsigned long number,
    struct error *err)
{
	r->count++;
	r->gap = 0;
	r->expanded += LIMIT_PACK_DOCUMENT_OVERHEAD;
	r->visit(text, number, r->arg);
	return expansion_check(r, err);
}

/* Gives the whole documents that the table lists. */
static enum status
listed_give(struct packfile_reader *r, struct error *err)
{
	struct buf *input = &r->splitter.input;
	struct str rest = buf_str(input);

	for (; r->listed > 0; r->listed--) {
		struct decoder next = r->lengths;
		uint64_t entry = decode_uint(&next);
		struct str text;

		if (next.failed || entry / 2 > LIMIT_DOCUMENT_BYTES)
			return damaged(
			    r, "a table of lengths is malformed", err);
		if (rest.len <= entry / 2)
			break;
		text = str_head(rest, (size_t)(entry / 2));
		rest = str_skip(rest, text.len + 1);
		r->lengths = next;
		if (entry % 2 == 1) {
			buf_set(&r->scratch, STR(BYTE_ORDER_MARK));
			buf_add(&r->scratch, text);
			text = buf_str(&r->scratch);
		}
		if (document_give(r, text, r->count + 1, err) != STATUS_OK)
			return err->status;
	}
	if (r->listed == 0 && rest.len > 0)
		return damaged(r, "a block is longer than its table says", err);
	buf_drop(input, input->len - rest.len);
	return STATUS_OK;
}

/* Gives the whole documents of a stream that has no tables. */
static enum status
unlisted_give(struct packfile_reader *r, struct error *err)
{
	unsigned long line;
	struct str text;

	while (splitter_next(&r->splitter, &text, &line))
		if (document_give(r, text, line, err) != STATUS_OK)
			return err->status;
	if (r->splitter.mode == SPLIT_DONE)
		r->splitter.input.len = 0;
	return STATUS_OK;
}

static enum status
unlisted_finish(struct packfile_reader *r, struct error *err)
{
	enum status status = STATUS_OK;

	r->splitter.ended = true;
	if (r->splitter.input.len > 0)
		status = unlisted_give(r, err);
	buf_free(&r->splitter.input);
	r->splitter = (struct splitter){ 0 };
	return status;
}

/* Consumes the table at the start of *rest, if all of it is there. */
static enum status
table_read(struct packfile_reader *r, struct str *rest, struct error *err)
{
	size_t size = little_endian(rest->ptr + TABLE_MAGIC.len);
	uint64_t format;

	if (size > TABLE_MAX_SIZE || size < TABLE_TAG.len)
		return damaged(r, "a table of lengths is malformed", err);
	if (rest->len < TABLE_HEADER_SIZE + size)
		return STATUS_OK;
	if (r->listed > 0)
		return damaged(
		    r, "a block is shorter than its table says", err);
	if (!r->in_pack && unlisted_finish(r, err) != STATUS_OK)
		return err->status;
	buf_set(&r->table, str_make(rest->ptr + TABLE_HEADER_SIZE, size));
	*rest = str_skip(*rest, TABLE_HEADER_SIZE + size);
	r->bytes_read += TABLE_HEADER_SIZE + size;
	r->lengths =
	    (struct decoder){ str_skip(buf_str(&r->table), TABLE_TAG.len),
		    false };
	format = decode_uint(&r->lengths);
	r->listed = decode_uint(&r->lengths);
	r->in_pack = r->listed > 0;
	if (!str_starts(buf_str(&r->table), TABLE_TAG) || r->lengths.failed)
		return damaged(r, "a table of lengths is malformed", err);
	if (format != FORMAT)
		return error_set(err, STATUS_REJECTED,
		    "the pack is in format %" PRIu64
		    ", and this pith reads format %d; upgrade pith",
		    format, FORMAT);
	return STATUS_OK;
}

/* Decompresses from *rest until that runs out or a frame ends. */
static enum status
frame_inflate(struct packfile_reader *r, struct str *rest, struct error *err)
{
	struct buf *text = &r->splitter.input;
	ZSTD_outBuffer out;

	do {
		size_t room = CHUNK + text->len / 2, more;
		ZSTD_inBuffer in = { rest->ptr, rest->len, 0 };

		out = (ZSTD_outBuffer){ buf_reserve(text, room), room, 0 };
		more = ZSTD_decompressStream(r->context, &out, &in);
		if (ZSTD_getErrorCode(more) ==
		    ZSTD_error_frameParameter_windowTooLarge)
			return error_set(err, STATUS_REJECTED,
			    "its zstd window is over the limit of %d MiB; pipe it through 'zstd -dc --long=31'",
			    1 << (LIMIT_PACK_WINDOW_LOG - 20));
		if (ZSTD_isError(more))
			return damaged(r, ZSTD_getErrorName(more), err);
		*rest = str_skip(*rest, in.pos);
		text->len += out.pos;
		r->bytes_read += in.pos;
		r->expanded += out.pos;
		r->gap += out.pos;
		r->in_frame = more != 0;
		if (expansion_check(r, err) != STATUS_OK ||
		    (r->in_pack ? listed_give : unlisted_give)(r, err) !=
			STATUS_OK)
			return err->status;
	} while (r->in_frame && (rest->len > 0 || out.pos == out.size));
	return STATUS_OK;
}

enum status
packfile_reader_add(
    struct packfile_reader *r, struct str bytes, struct error *err)
{
	enum status status = STATUS_OK;
	size_t before = SIZE_MAX;
	struct str rest;

	buf_add(&r->input, bytes);
	rest = buf_str(&r->input);
	/* No frame is shorter than a table's header. */
	while (status == STATUS_OK && rest.len < before &&
	    rest.len >= (r->in_frame ? 1 : TABLE_HEADER_SIZE)) {
		before = rest.len;
		if (!r->in_frame && str_starts(rest, TABLE_MAGIC))
			status = table_read(r, &rest, err);
		else
			status = frame_inflate(r, &rest, err);
	}
	buf_drop(&r->input, r->input.len - rest.len);
	return status;
}

enum status
packfile_reader_end(struct packfile_reader *r, struct error *err)
{
	if (r->in_frame || r->in_pack || r->input.len > 0 ||
	    (r->expanded == 0 && r->table.len == 0))
		return error_set(err, STATUS_REJECTED,
		    "the pack is cut short after %lu document%s; get a whole copy",
		    r->count, r->count == 1 ? "" : "s");
	return unlisted_finish(r, err);
}

bool
packfile_reader_is_pack(const struct packfile_reader *r)
{
	return r->table.len > 0;
}
