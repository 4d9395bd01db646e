#include "cache/frame.h"
#include "base/digest.h"
#include "base/pack.h"

#define AT_KIND 4
#define AT_LENGTH 5
#define AT_CHECKSUM 9

void
frame_open(struct buf *out, enum frame_kind kind)
{
	buf_set(out, FRAME_MAGIC);
	buf_add_byte(out, (char)kind);
	buf_reserve(out, FRAME_HEADER_SIZE);
	out->len = FRAME_HEADER_SIZE;
}

void
frame_close(struct buf *out)
{
	struct str payload = str_skip(buf_str(out), FRAME_HEADER_SIZE);

	pack_be(out->ptr + AT_LENGTH, payload.len, 4);
	pack_be(out->ptr + AT_CHECKSUM,
	    checksum(payload, (uint8_t)out->ptr[AT_KIND]), 8);
}

size_t
frame_size(struct str bytes)
{
	uint64_t size;

	if (bytes.len < FRAME_HEADER_SIZE || !str_starts(bytes, FRAME_MAGIC))
		return 0;
	size = FRAME_HEADER_SIZE + unpack_be(bytes.ptr + AT_LENGTH, 4);
	return size <= FRAME_MAX_SIZE ? (size_t)size : 0;
}

bool
frame_payload(struct str bytes, enum frame_kind kind, struct str *payload)
{
	if (bytes.len == 0 || frame_size(bytes) != bytes.len ||
	    bytes.ptr[AT_KIND] != (char)kind)
		return false;
	*payload = str_skip(bytes, FRAME_HEADER_SIZE);
	return true;
}

bool
frame_read(struct str bytes, enum frame_kind kind, struct str *payload)
{
	return frame_payload(bytes, kind, payload) &&
	    checksum(*payload, kind) == unpack_be(bytes.ptr + AT_CHECKSUM, 8);
}
