/* Quick passes over JSON text that need not be valid, before it is parsed. */

#ifndef PITH_BASE_JSON_OUTLINE_H
#define PITH_BASE_JSON_OUTLINE_H

#include "base/buf.h"

struct outline {
	size_t values, deepest;
	size_t depth; /* at the end */
};

struct outline outline_take(struct str text);

/*
 * Copies text to out with some string values emptied: those that are long, and
 * all printable ASCII with no escape.  So out is valid JSON just if text is.
 * For each string value that is empty in out, in order, what it held in text is
 * appended to taken, as a struct str.
 */
void outline_abridge(struct str text, struct buf *out, struct buf *taken);

#endif
