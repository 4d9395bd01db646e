/*
 * A set of strings, each with a note.  A zeroed struct strmap is an empty one.
 */

#ifndef PITH_BASE_STRMAP_H
#define PITH_BASE_STRMAP_H

#include "base/str.h"

struct strmap {
	void *root;
};

/*
 * If key is new, copies it and note, and returns NULL.  Else returns its first
 * note.
 */
const char *strmap_add(struct strmap *map, struct str key, const char *note);
void strmap_free(struct strmap *map);

#endif
