/* The string map, as a tsearch(3) tree, which no choice of keys can slow. */

#include <search.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/strmap.h"

struct pair {
	struct str key;
	size_t value_len;
	char bytes[]; /* the value, a NUL, and the key */
};

static int
pair_compare(const void *a, const void *b)
{
	return str_compare(
	    ((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static struct pair *
pair_find(const struct strmap *map, struct str key)
{
	struct pair wanted = { .key = key };
	struct pair *const *found = tfind(&wanted, &map->root, pair_compare);

	return found != NULL ? *found : NULL;
}

struct str
strmap_get(const struct strmap *map, struct str key)
{
	const struct pair *pair = pair_find(map, key);

	return pair != NULL ? str_make(pair->bytes, pair->value_len) : STR_NONE;
}

void
strmap_put(struct strmap *map, struct str key, struct str value)
{
	struct pair *pair = xmalloc(sizeof(*pair) + value.len + 1 + key.len),
		    **slot;

	if (value.len > 0)
		memcpy(pair->bytes, value.ptr, value.len);
	pair->bytes[value.len] = '\0';
	if (key.len > 0)
		memcpy(pair->bytes + value.len + 1, key.ptr, key.len);
	pair->key = str_make(pair->bytes + value.len + 1, key.len);
	pair->value_len = value.len;
	if ((slot = tsearch(pair, &map->root, pair_compare)) == NULL)
		alloc_fail();
	if (*slot != pair) {
		free(*slot);
		*slot = pair;
	}
}

const char *
strmap_add(struct strmap *map, struct str key, const char *note)
{
	struct str first = strmap_get(map, key);

	if (first.ptr == NULL)
		strmap_put(map, key, str_from(note));
	return first.ptr;
}

void
strmap_remove(struct strmap *map, struct str key)
{
	struct pair *pair = pair_find(map, key);

	if (pair != NULL)
		tdelete(pair, &map->root, pair_compare);
	free(pair);
}

void
strmap_free(struct strmap *map)
{
	while (map->root != NULL)
		strmap_remove(map, (*(struct pair **)map->root)->key);
}
