/*
 * Titles are compared by key: the characters that they stand for, less what
 * two faithful copies of one title may disagree on.
 */

#include <utf8proc.h>

#include "base/text.h"
#include "match/compare.h"
#include "tex/markup.h"
#include "tex/private.h"

#define CHAR_ABOUT 0x223c

struct key {
	struct buf *text;
	bool tilde_is_sign; /* as in "z~2", rather than a space */
	bool gap;           /* white space has come since the last character */
	char shift;         /* the last character was raised or lowered */
};

/* One of the characters that look like c and are typed for it. */
static int32_t
char_unify(int32_t c)
{
	static const int32_t pairs[][2] = { { CHAR_MINUS, '-' }, { '"', '\'' },
		{ '`', '\'' }, { CHAR_PRIME, '\'' }, { 0x2bc, '\'' },
		{ 0xab, '\'' }, { 0xbb, '\'' }, { CHAR_DOTLESS_I, 'i' },
		{ CHAR_DOTLESS_J, 'j' }, { 0x305, 0x304 }, { 0x2044, '/' },
		{ 0x2217, '*' }, { 0x2223, '|' }, { 0x22c5, 0xb7 },
		{ 0x2a7d, 0x2264 }, { 0x2a7e, 0x2265 }, { 0x27f6, 0x2192 } };

	if (utf8proc_category(c) == UTF8PROC_CATEGORY_PD)
		return '-';
	if (c >= CHAR_OPEN_QUOTE && c <= 0x201f)
		return '\'';
	for (size_t i = 0; i < COUNT(pairs); i++)
		if (pairs[i][0] == c)
			return pairs[i][1];
	return c;
}

static void
key_add(struct key *key, int32_t c)
{
	struct buf *text = key->text;

	if (c == '~')
		c = key->tilde_is_sign ? CHAR_ABOUT : ' ';
	if (c == ' ')
		key->gap = true;
	if (c == ' ' || c == '{' || c == '}')
		return;
	/* White space counts only where it keeps two numbers apart. */
	if (key->gap && ascii_is_digit(c) && text->len > 0 &&
	    ascii_is_digit(text->ptr[text->len - 1]))
		buf_add_byte(text, ' ');
	key->gap = false;
	text_add_char(text, char_unify(c));
}

/* A run of raised or lowered characters gets one ^ or _, as it has in TeX. */
static void
key_add_folded(struct key *key, int32_t c)
{
	int32_t parts[CHAR_PARTS];
	size_t count =
	    char_decompose(c, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, parts);
	char shift = char_shift(c);

	if (shift != 0 && shift != key->shift)
		key_add(key, shift);
	if (c != ' ' && c != '{' && c != '}')
		key->shift = shift;
	for (size_t i = 0; i < count; i++)
		key_add(key, parts[i]);
}

static void
key_make(struct buf *out, struct str title, bool tilde_is_sign)
{
	struct key key = { .text = out, .tilde_is_sign = tilde_is_sign };
	struct buf decoded = { 0 }, normal = { 0 };

	tex_decode(&decoded, title);
	tex_normalize(&normal, buf_str(&decoded), false);
	out->len = 0;
	for (struct str rest = buf_str(&normal); rest.len > 0;)
		key_add_folded(&key, text_next(&rest));
	while (out->len > 0 && strchr(".,;:!?", out->ptr[out->len - 1]) != NULL)
		out->len--;
	buf_free(&decoded);
	buf_free(&normal);
}

static bool
keys_equal(struct str a, struct str b)
{
	struct buf first = { 0 }, second = { 0 };
	bool equal = false;

	for (int pass = 0; pass < 2 && !equal; pass++) {
		key_make(&first, a, pass == 1);
		key_make(&second, b, pass == 1);
		equal = str_eq(buf_str(&first), buf_str(&second));
	}
	buf_free(&first);
	buf_free(&second);
	return equal;
}

/*
 * Reference managers escape a title that was TeX already, which makes $\pi$
 * into \${\textbackslash}pi\$.  Decoding that once gives the title back.
 */
static bool
matches_once_decoded(struct str escaped, struct str title)
{
	struct buf once = { 0 };
	bool equal;

	tex_to_unicode(&once, escaped);
	equal = keys_equal(buf_str(&once), title);
	buf_free(&once);
	return equal;
}

static bool
matches_without_markup(struct str a, struct str b)
{
	struct buf first = { 0 }, second = { 0 };
	bool equal;

	markup_strip(&first, a);
	markup_strip(&second, b);
	equal = keys_equal(buf_str(&first), buf_str(&second));
	buf_free(&first);
	buf_free(&second);
	return equal;
}

bool
title_matches(struct str a, struct str b)
{
	return keys_equal(a, b) || matches_without_markup(a, b) ||
	    matches_once_decoded(a, b) || matches_once_decoded(b, a);
}
