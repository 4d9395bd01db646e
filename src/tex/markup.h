/* The formatting tags, such as <i>, that CSL and some titles hold. */

#ifndef PITH_TEX_MARKUP_H
#define PITH_TEX_MARKUP_H

#include "base/buf.h"

/* Appends text without them. */
void markup_strip(struct buf *out, struct str text);

#endif
