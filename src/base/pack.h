/*
 * The binary encoding of stored values.  Integers are LEB128, or big-endian
 * where they must sort or have a fixed size.  A string is its length plus one
 * (zero for an absent string) and then its bytes.
 */

#ifndef PITH_BASE_PACK_H
#define PITH_BASE_PACK_H

#include "base/buf.h"

void pack_uint(struct buf *out, uint64_t n);
void pack_str(struct buf *out, struct str s);
void pack_be(void *out, uint64_t n, size_t size);

/*
 * Reading past the end gives zeros and sets failed, so check once, at the end.
 */
struct unpack {
	struct str rest;
	bool failed;
};

uint64_t unpack_long_uint(struct unpack *in);

/* Most take one byte, and a look-up reads dozens. */
static inline uint64_t
unpack_uint(struct unpack *in)
{
	if (in->rest.len == 0 || (uint8_t)in->rest.ptr[0] >= 0x80)
		return unpack_long_uint(in);
	in->rest.len--;
	return (uint8_t)*in->rest.ptr++;
}

struct str unpack_str(struct unpack *in);
void unpack_bytes(struct unpack *in, void *out, size_t size);
uint64_t unpack_be(const void *in, size_t size);

#endif
