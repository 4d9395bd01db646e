/* Small steps through text, for code that parses it. */

#ifndef PITH_BASE_SCAN_H
#define PITH_BASE_SCAN_H

#include "base/str.h"

static inline bool
scan_is_in(char c, const char *set)
{
	/* The sets are short, and this loop costs less than calling strchr. */
	for (; *set != '\0'; set++)
		if (*set == c)
			return true;
	return false;
}

/* Removes the first byte of *s if it is c, in either case. */
static inline bool
scan_byte(struct str *s, char c)
{
	if (s->len == 0 || ascii_lower(s->ptr[0]) != c)
		return false;
	*s = str_skip(*s, 1);
	return true;
}

/* Removes and returns the first n bytes. */
static inline struct str
scan_count(struct str *s, size_t n)
{
	struct str head = str_head(*s, n);

	*s = str_skip(*s, n);
	return head;
}

/* These remove and return a run, perhaps empty, from the start of *s. */
static inline struct str
scan_digits(struct str *s)
{
	size_t n = 0;

	while (n < s->len && ascii_is_digit(s->ptr[n]))
		n++;
	return scan_count(s, n);
}

static inline struct str
scan_letters(struct str *s, const char *others)
{
	size_t n = 0;

	while (n < s->len &&
	    (ascii_is_alpha(s->ptr[n]) || scan_is_in(s->ptr[n], others)))
		n++;
	return scan_count(s, n);
}

static inline struct str
scan_while(struct str *s, const char *set)
{
	size_t n = 0;

	while (n < s->len && scan_is_in(s->ptr[n], set))
		n++;
	return scan_count(s, n);
}

static inline struct str
scan_until(struct str *s, const char *set)
{
	size_t n = 0;

	while (n < s->len && !scan_is_in(s->ptr[n], set))
		n++;
	return scan_count(s, n);
}

/* Removes the next run of bytes between separators.  False if none is left. */
static inline bool
scan_word(struct str *s, const char *separators, struct str *word)
{
	scan_while(s, separators);
	*word = scan_until(s, separators);
	return word->len > 0;
}

/* Removes suffix from the end of *s if it is there, in either case. */
static inline bool
scan_suffix(struct str *s, const char *suffix)
{
	if (!str_ends_ci(*s, suffix))
		return false;
	s->len -= strlen(suffix);
	return true;
}

/* Whether word is, in either case, one of count words, none of them empty. */
static inline bool
scan_is_listed(struct str word, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count && word.len > 0; i++)
		if (ascii_lower(word.ptr[0]) == ascii_lower(list[i][0]) &&
		    str_is_ci(word, list[i]))
			return true;
	return false;
}

/* The value of at most nine digits. */
static inline unsigned
scan_value(struct str digits)
{
	unsigned value = 0;

	for (size_t i = 0; i < digits.len; i++)
		value = value * 10 + (unsigned)(digits.ptr[i] - '0');
	return value;
}

#endif
