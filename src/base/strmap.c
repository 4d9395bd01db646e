#include <search.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/strmap.h"

struct pair {
	struct str key;
	char bytes[]; /* the note with its NUL, then the key */
};

static int
pair_compare(const void *a, const void *b)
{
	return str_compare(
	    ((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

const char *
strmap_add(struct strmap *map, struct str key, const char *note)
{
	size_t note_size = strlen(note) + 1;
	struct pair *pair = xmalloc(sizeof(*pair) + note_size + key.len),
		    **found;

	memcpy(pair->bytes, note, note_size);
	if (key.len > 0)
		memcpy(pair->bytes + note_size, key.ptr, key.len);
	pair->key = str_make(pair->bytes + note_size, key.len);
	if ((found = tsearch(pair, &map->root, pair_compare)) == NULL)
		alloc_fail();
	if (*found == pair)
		return NULL;
	free(pair);
	return (*found)->bytes;
}

void
strmap_free(struct strmap *map)
{
	while (map->root != NULL) {
		struct pair *pair = *(struct pair **)map->root;

		tdelete(pair, &map->root, pair_compare);
		free(pair);
	}
}
