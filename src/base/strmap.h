/* A map from strings to strings.  A zeroed struct strmap is an empty one. */

#ifndef PITH_BASE_STRMAP_H
#define PITH_BASE_STRMAP_H

#include "base/str.h"

struct strmap {
	void *root;
};

/*
 * The value of key, or STR_NONE.  It is aligned for a pointer, is followed by a
 * NUL, and lasts until key is put again or removed.
 */
struct str strmap_get(const struct strmap *map, struct str key);
/* Copies key and value, which replaces any earlier one. */
void strmap_put(struct strmap *map, struct str key, struct str value);
/* If key is new, puts note there and returns NULL.  Else returns its value. */
const char *strmap_add(struct strmap *map, struct str key, const char *note);
/* An absent key is no error. */
void strmap_remove(struct strmap *map, struct str key);
void strmap_free(struct strmap *map);

#endif
