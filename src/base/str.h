/* Borrowed runs of bytes.  They may hold NUL and need not end in one. */

#ifndef PITH_BASE_STR_H
#define PITH_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A NULL ptr means "absent", which differs from empty. */
struct str {
	const char *ptr;
	size_t len;
};

#define STR(literal) ((struct str){ "" literal, sizeof(literal) - 1 })
#define STR_NONE ((struct str){ NULL, 0 })

/* The arguments for "%.*s", cut as by str_quotable. */
#define STR_ARG(s) (int)str_quotable(s).len, str_quotable(s).ptr

static inline struct str
str_make(const void *ptr, size_t len)
{
	return (struct str){ ptr, len };
}

static inline struct str
str_from(const char *s)
{
	return s != NULL ? str_make(s, strlen(s)) : STR_NONE;
}

/* The first n bytes, and all but the first n.  n is at most s.len. */
static inline struct str
str_head(struct str s, size_t n)
{
	return str_make(s.ptr, n);
}

static inline struct str
str_skip(struct str s, size_t n)
{
	if (n > 0)
		s.ptr += n;
	s.len -= n;
	return s;
}

/* As much of s as suits a message.  Never absent. */
static inline struct str
str_quotable(struct str s)
{
	return str_make(s.ptr != NULL ? s.ptr : "", s.len < 200 ? s.len : 200);
}

static inline bool
str_eq(struct str a, struct str b)
{
	return a.len == b.len &&
	    (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool
str_is(struct str a, const char *b)
{
	return str_eq(a, str_from(b));
}

/* Character classes that ignore the locale. */
static inline bool
ascii_is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static inline bool
ascii_is_alpha(int c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool
ascii_is_alnum(int c)
{
	return ascii_is_alpha(c) || ascii_is_digit(c);
}

static inline bool
ascii_is_space(int c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char
ascii_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + 0x20 : c);
}

static inline char
ascii_upper(char c)
{
	return (char)(c >= 'a' && c <= 'z' ? c - 0x20 : c);
}

/* Orders as memcmp does, the shorter first. */
int str_compare(struct str a, struct str b);

bool str_starts(struct str s, struct str prefix);

/* The _ci functions ignore the case of ASCII letters. */
bool str_is_ci(struct str s, const char *text);
bool str_starts_ci(struct str s, const char *prefix);
bool str_ends_ci(struct str s, const char *suffix);

/* Whether word, in any case, is one of words, which spaces separate. */
bool str_is_among(struct str word, const char *words);

/* Removes prefix from *s if it is there. */
bool str_take_ci(struct str *s, const char *prefix);

/* The offset of the first match, or s.len if there is none. */
size_t str_find_byte(struct str s, char c);
size_t str_find(struct str s, struct str needle);
size_t str_find_ci(struct str s, const char *needle);

/* Drops ASCII white space from both ends. */
struct str str_trim(struct str s);

/* Removes and returns what precedes the first separator, or all of *s. */
struct str str_cut(struct str *s, char separator);

/* Removes the next run of non-space bytes.  False when none is left. */
bool str_next_word(struct str *s, struct str *word);

/* Reads all of s as a decimal number no greater than max. */
bool str_to_uint(struct str s, uint64_t max, uint64_t *value);

/* A NUL-terminated copy, for the caller to free. */
char *str_dup(struct str s);

/* A map from strings to strings.  A zeroed struct strmap is an empty one. */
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
/*
 * If key is new, puts value there and returns NULL.  Else returns the old one.
 */
const char *strmap_add(struct strmap *map, struct str key, const char *value);
/* An absent key is no error. */
void strmap_remove(struct strmap *map, struct str key);
void strmap_free(struct strmap *map);

#endif
