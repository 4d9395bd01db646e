/* Comparing, searching and cutting borrowed strings, and a map of strings. */

#include <search.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/str.h"

int
str_compare(struct str a, struct str b)
{
	size_t n = a.len < b.len ? a.len : b.len;
	int order = n > 0 ? memcmp(a.ptr, b.ptr, n) : 0;

	return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

bool
str_starts(struct str s, struct str prefix)
{
	return s.len >= prefix.len && str_eq(str_head(s, prefix.len), prefix);
}

bool
str_is_ci(struct str s, const char *text)
{
	size_t i = 0;

	/*
	 * This avoids strlen(), since most comparisons end at the first byte.
	 */
	while (i < s.len && text[i] != '\0' &&
	    ascii_lower(s.ptr[i]) == ascii_lower(text[i]))
		i++;
	return i == s.len && text[i] == '\0';
}

bool
str_starts_ci(struct str s, const char *prefix)
{
	for (size_t i = 0; prefix[i] != '\0'; i++)
		if (i == s.len ||
		    ascii_lower(s.ptr[i]) != ascii_lower(prefix[i]))
			return false;
	return true;
}

bool
str_ends_ci(struct str s, const char *suffix)
{
	size_t n = strlen(suffix);

	return s.len >= n && str_starts_ci(str_skip(s, s.len - n), suffix);
}

bool
str_is_among(struct str word, const char *words)
{
	struct str rest = str_from(words), each;

	while (str_next_word(&rest, &each)) {
		size_t same = 0;

		while (each.len == word.len && same < word.len &&
		    ascii_lower(each.ptr[same]) == ascii_lower(word.ptr[same]))
			same++;
		if (same == each.len)
			return true;
	}
	return false;
}

bool
str_take_ci(struct str *s, const char *prefix)
{
	if (!str_starts_ci(*s, prefix))
		return false;
	*s = str_skip(*s, strlen(prefix));
	return true;
}

size_t
str_find_byte(struct str s, char c)
{
	const char *at = s.len > 0 ? memchr(s.ptr, c, s.len) : NULL;

	return at != NULL ? (size_t)(at - s.ptr) : s.len;
}

size_t
str_find(struct str s, struct str needle)
{
	const char *at =
	    s.len > 0 ? memmem(s.ptr, s.len, needle.ptr, needle.len) : NULL;

	return at != NULL ? (size_t)(at - s.ptr) : s.len;
}

size_t
str_find_ci(struct str s, const char *needle)
{
	size_t i = 0;

	while (i < s.len && !str_starts_ci(str_skip(s, i), needle))
		i++;
	return i;
}

struct str
str_trim(struct str s)
{
	while (s.len > 0 && ascii_is_space(s.ptr[0]))
		s = str_skip(s, 1);
	while (s.len > 0 && ascii_is_space(s.ptr[s.len - 1]))
		s.len--;
	return s;
}

struct str
str_cut(struct str *s, char separator)
{
	struct str head = str_head(*s, str_find_byte(*s, separator));

	*s = str_skip(*s, head.len < s->len ? head.len + 1 : head.len);
	return head;
}

bool
str_next_word(struct str *s, struct str *word)
{
	size_t n = 0;

	while (s->len > 0 && ascii_is_space(s->ptr[0]))
		*s = str_skip(*s, 1);
	while (n < s->len && !ascii_is_space(s->ptr[n]))
		n++;
	*word = str_head(*s, n);
	*s = str_skip(*s, n);
	return n > 0;
}

bool
str_to_uint(struct str s, uint64_t max, uint64_t *value)
{
	uint64_t n = 0;

	for (size_t i = 0; i < s.len; i++) {
		uint64_t digit = (uint64_t)(s.ptr[i] - '0');

		if (!ascii_is_digit(s.ptr[i]) || digit > max ||
		    n > (max - digit) / 10)
			return false;
		n = n * 10 + digit;
	}
	*value = n;
	return s.len > 0;
}

char *
str_dup(struct str s)
{
	char *copy = xmalloc(s.len + 1);

	if (s.len > 0)
		memcpy(copy, s.ptr, s.len);
	copy[s.len] = '\0';
	return copy;
}

/* The map is a tsearch(3) tree, which no choice of keys can make slow. */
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
strmap_add(struct strmap *map, struct str key, const char *value)
{
	struct str first = strmap_get(map, key);

	if (first.ptr == NULL)
		strmap_put(map, key, str_from(value));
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
