/*
 * Frames: stored values that can be found and checked without LMDB's help.
 *
 *	4 bytes	"\x89PTH"
 *	1	kind
 *	4	length of the payload, big-endian
 *	8	checksum of the payload, seeded with the kind
 *		payload
 */

#ifndef PITH_CACHE_FRAME_H
#define PITH_CACHE_FRAME_H

#include "base/buf.h"
#include "base/limits.h"

#define FRAME_MAGIC STR("\x89PTH")
#define FRAME_HEADER_SIZE 17
#define FRAME_MAX_SIZE (3 * LIMIT_DOCUMENT_BYTES)

enum frame_kind {
	FRAME_DOCUMENT = 'D',
	FRAME_SUMMARY = 'S'
};

/*
 * Empties out and starts a frame.  Append the payload, then call frame_close.
 */
void frame_open(struct buf *out, enum frame_kind kind);
void frame_close(struct buf *out);

/*
 * The size that a header claims for its frame; 0 if bytes start with no header.
 */
size_t frame_size(struct str bytes);

/*
 * Whether bytes are exactly one frame of that kind, leaving its checksum
 * unread.
 */
bool frame_payload(struct str bytes, enum frame_kind kind, struct str *payload);

/* Whether bytes are exactly one sound frame of that kind. */
bool frame_read(struct str bytes, enum frame_kind kind, struct str *payload);

#endif
