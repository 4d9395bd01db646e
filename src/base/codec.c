/* Writing and reading the integers and strings of stored values. */

#include "base/codec.h"

void
encode_uint(struct buf *out, uint64_t n)
{
	for (; n >= 0x80; n >>= 7)
		buf_add_byte(out, (char)(n | 0x80));
	buf_add_byte(out, (char)n);
}

void
encode_str(struct buf *out, struct str s)
{
	encode_uint(out, s.ptr != NULL ? s.len + 1 : 0);
	buf_add(out, s);
}

void
encode_be(void *out, uint64_t n, size_t size)
{
	for (uint8_t *bytes = out; size > 0; n >>= 8)
		bytes[--size] = (uint8_t)n;
}

static struct str
bytes_take(struct decoder *in, uint64_t size)
{
	struct str bytes = in->rest;

	if (size > bytes.len) {
		*in = (struct decoder){ STR_NONE, true };
		return STR_NONE;
	}
	in->rest = str_skip(bytes, (size_t)size);
	return str_head(bytes, (size_t)size);
}

uint64_t
decode_long_uint(struct decoder *in)
{
	uint64_t n = 0;

	for (size_t i = 0; i < in->rest.len && i < 10; i++) {
		uint8_t byte = (uint8_t)in->rest.ptr[i];

		n |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80) {
			in->rest = str_skip(in->rest, i + 1);
			return n;
		}
	}
	in->failed = true;
	return 0;
}

struct str
decode_str(struct decoder *in)
{
	uint64_t size = decode_uint(in);

	return size > 0 ? bytes_take(in, size - 1) : STR_NONE;
}

void
decode_bytes(struct decoder *in, void *out, size_t size)
{
	struct str bytes = bytes_take(in, size);

	if (bytes.ptr != NULL)
		memcpy(out, bytes.ptr, size);
	else
		memset(out, 0, size);
}

uint64_t
decode_be(const void *in, size_t size)
{
	const uint8_t *bytes = in;
	uint64_t n = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < size; i++)
		n = n << 8 | bytes[i];
	return n;
}
