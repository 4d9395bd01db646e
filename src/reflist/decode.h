/* Turns a file's bytes into UTF-8 whose lines end in LF. */

#ifndef PITH_REFLIST_DECODE_H
#define PITH_REFLIST_DECODE_H

#include "base/buf.h"

enum encoding {
	ENCODING_UNKNOWN,
	ENCODING_BYTES, /* UTF-8; a byte that is not is Windows-1252 */
	ENCODING_UTF16LE,
	ENCODING_UTF16BE,
};

/* A zeroed decoder is ready for use. */
struct decoder {
	enum encoding encoding;
	struct buf held;    /* bytes that cannot be decoded yet */
	const char *binary; /* such as "a PDF file", if it starts like one */
	bool begun, after_cr;
};

/*
 * Appends as much as can be decoded, which is everything if last is set.  The
 * text does not depend on how the bytes were divided between calls.
 */
void decoder_run(
    struct decoder *decoder, struct str bytes, bool last, struct buf *out);
void decoder_free(struct decoder *decoder);

#endif
