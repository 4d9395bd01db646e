/*
 * The binary encoding of stored values.  Integers are LEB128, or big-endian
 * where they must sort or have a fixed size.  A string is its length plus one
 * (zero for an absent string) and then its bytes.
 */

#ifndef PITH_BASE_CODEC_H
#define PITH_BASE_CODEC_H

#include "base/buf.h"

void encode_uint(struct buf *out, uint64_t n);
void encode_str(struct buf *out, struct str s);
void encode_be(void *out, uint64_t n, size_t size);

/*
 * Reading past the end gives zeros and sets failed, so check once, at the end.
 */
struct decoder {
	struct str rest;
	bool failed;
};

uint64_t decode_long_uint(struct decoder *in);

/* Inline, because most integers are one byte and a look-up reads dozens. */
static inline uint64_t
decode_uint(struct decoder *in)
{
	if (in->rest.len == 0 || (uint8_t)in->rest.ptr[0] >= 0x80)
		return decode_long_uint(in);
	in->rest.len--;
	return (uint8_t)*in->rest.ptr++;
}

struct str decode_str(struct decoder *in);
void decode_bytes(struct decoder *in, void *out, size_t size);
uint64_t decode_be(const void *in, size_t size);

#endif
