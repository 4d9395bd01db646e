/* The compression of stored documents.  Any thread may call these. */

#ifndef PITH_CACHE_COMPRESS_H
#define PITH_CACHE_COMPRESS_H

#include "base/buf.h"

void compress_add(struct buf *out, struct str document);

/*
 * Replaces out.  False if compressed is unsound, or gives more than a document
 * may hold.
 */
bool compress_undo(struct str compressed, struct buf *out);

#endif
