/* Comparing, searching and cutting borrowed strings. */

#include "base/str.h"
#include "base/alloc.h"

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
	return s.len == strlen(text) && str_starts_ci(s, text);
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
