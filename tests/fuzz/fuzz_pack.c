/*
 * What a mirror sends.  A manifest that is accepted names only plain files, and
 * reads the same when written again.  A pack gives the same documents however
 * it is cut into pieces, and any documents survive being packed.
 */
#include "base/codec.h"
#include "fuzz.h"
#include "mirror/packfile.h"
#include "mirror/private.h"
#include "record/site.h"

static void
manifest_check(struct str text)
{
	struct manifest manifest = { 0 }, again = { 0 };
	struct buf first = { 0 }, second = { 0 };
	struct error err;

	if (manifest_parse(&manifest, text, &err) == STATUS_OK) {
		for (size_t i = 0; i < manifest.packs.count; i++) {
			const char *name = manifest.packs.files[i].name;

			REQUIRE(path_name_is_safe(str_from(name)));
			REQUIRE(strpbrk(name, "/%?#:") == NULL);
		}
		manifest_write(&manifest, &first);
		REQUIRE(
		    manifest_parse(&again, buf_str(&first), &err) == STATUS_OK);
		manifest_write(&again, &second);
		REQUIRE(str_eq(buf_str(&first), buf_str(&second)));
	}
	manifest_free(&manifest);
	manifest_free(&again);
	buf_free(&first);
	buf_free(&second);
}

static void
document_keep(struct str text, unsigned long number, void *arg)
{
	(void)number;
	/* Where an overlong document is cut depends on the pieces. */
	if (text.len <= LIMIT_DOCUMENT_BYTES)
		encode_str(arg, text);
}

static void
bytes_keep(struct str bytes, void *arg)
{
	buf_add(arg, bytes);
}

static enum status
stream_read(struct str stream, size_t piece, struct buf *documents)
{
	struct packfile_reader *reader =
	    packfile_reader_new(document_keep, documents);
	enum status status = STATUS_OK;
	struct error err;

	documents->len = 0;
	while (status == STATUS_OK && stream.len > 0) {
		struct str next =
		    str_head(stream, piece < stream.len ? piece : stream.len);

		status = packfile_reader_add(reader, next, &err);
		stream = str_skip(stream, next.len);
	}
	if (status == STATUS_OK)
		status = packfile_reader_end(reader, &err);
	packfile_reader_free(reader);
	REQUIRE(status == STATUS_OK || status == STATUS_REJECTED);
	return status;
}

static void
pieces_check(struct str stream)
{
	struct buf whole = { 0 }, pieces = { 0 };

	if (stream_read(stream, SIZE_MAX, &whole) == STATUS_OK &&
	    stream_read(stream, 3, &pieces) == STATUS_OK)
		REQUIRE(str_eq(buf_str(&whole), buf_str(&pieces)));
	buf_free(&whole);
	buf_free(&pieces);
}

/* Takes the input as documents with a NUL between them. */
static void
round_trip_check(struct str input)
{
	struct buf pack = { 0 }, written = { 0 }, read = { 0 };
	struct packfile_writer *writer = packfile_writer_new(bytes_keep, &pack);
	size_t cut = input.len;

	while (input.len > 0) {
		struct str document = str_cut(&input, '\0');

		packfile_writer_add(writer, document);
		encode_str(&written, document);
	}
	packfile_writer_end(writer, true);
	REQUIRE(stream_read(buf_str(&pack), 7, &read) == STATUS_OK);
	REQUIRE(str_eq(buf_str(&read), buf_str(&written)));
	REQUIRE(stream_read(str_head(buf_str(&pack), cut % pack.len), 7,
		    &read) == STATUS_REJECTED);
	buf_free(&pack);
	buf_free(&written);
	buf_free(&read);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str input = str_make(data, size);

	manifest_check(input);
	pieces_check(input);
	round_trip_check(input);
	return 0;
}
