/* Folds text for searching, which happens to millions of lines at a time. */

#include <utf8proc.h>

#include "base/text.h"
#include "match/compare.h"
#include "tex/private.h"

/* The compiler maps this to SIMD registers where there are any. */
typedef signed char block __attribute__((vector_size(16)));

/* Letters and signs that have a usual ASCII form but do not decompose to it. */
static const struct {
	int32_t code;
	const char *ascii;
} spellings[] = { { 0xe6, "ae" }, { 0xf0, "d" }, { 0xf8, "o" }, { 0xfe, "th" },
	{ 0x111, "d" }, { 0x127, "h" }, { CHAR_DOTLESS_I, "i" }, { 0x142, "l" },
	{ 0x14b, "ng" }, { 0x153, "oe" }, { 0x167, "t" },
	{ CHAR_DOTLESS_J, "j" }, { 0x2bc, "'" }, { CHAR_EN_DASH, "-" },
	{ CHAR_EM_DASH, "-" }, { CHAR_OPEN_QUOTE, "'" },
	{ CHAR_CLOSE_QUOTE, "'" }, { CHAR_OPEN_QUOTES, "\"" },
	{ CHAR_CLOSE_QUOTES, "\"" }, { CHAR_PRIME, "'" }, { CHAR_MINUS, "-" } };

/*
 * Writes one block in lower case, and marks the bytes that need more than that.
 * next holds the byte after each.
 */
static inline block
block_lower(char *to, const char *from, const char *next_from)
{
	block c, next, lower;

	memcpy(&c, from, sizeof(c));
	memcpy(&next, next_from, sizeof(next));
	lower = c | ((c >= 'A') & (c <= 'Z') & 0x20);
	memcpy(to, &lower, sizeof(lower));
	/* Bytes of UTF-8 are negative, so they count among the controls. */
	return (c < ' ') | (c > 'z') | ((c >= '[') & (c <= '`')) | (c == '$') |
	    (c == '&') |
	    ((c == next) & ((c == ' ') | (c == '-') | (c == '\'')));
}

/* Writes text in lower case, and returns whether that is all it needed. */
static bool
ascii_fold(char *to, struct str text)
{
	const size_t size = sizeof(block);
	block found = { 0 };
	uint64_t halves[2];

	if (text.len <= size) {
		char padded[sizeof(block) + 1];

		memset(padded, 'x', sizeof(padded));
		memcpy(padded, text.ptr, text.len);
		found = block_lower(to, padded, padded + 1);
	} else {
		const char *last = text.ptr + text.len - size;

		for (size_t i = 0; i + size < text.len; i += size)
			found |=
			    block_lower(to + i, text.ptr + i, text.ptr + i + 1);
		/* The last block overlaps, and looks back for its pairs. */
		found |= block_lower(to + text.len - size, last, last - 1);
	}
	memcpy(halves, &found, sizeof(halves));
	return (halves[0] | halves[1]) == 0;
}

/* A Greek letter becomes its name, which is how people type it. */
static const char *
char_spelling(int32_t c)
{
	if (c >= 0x3b1 && c <= 0x3c9) {
		const char *name = tex_command_for(TEX_SYMBOL, c)->name;

		return strncmp(name, "var", 3) == 0 ? name + 3 : name;
	}
	for (size_t i = 0; i < COUNT(spellings); i++)
		if (spellings[i].code == c)
			return spellings[i].ascii;
	return NULL;
}

/* Folds the leading ASCII of *text.  What out gained from start on is ours. */
static void
add_ascii(struct buf *out, size_t start, struct str *text)
{
	char *to = buf_reserve(out, text->len);
	const char *from = text->ptr, *end = from + text->len;
	char last = out->len > start ? to[-1] : '\0';

	for (; from < end && (unsigned char)*from < 0x80; from++) {
		char c = *from;

		if (c <= 'Z' ? c == ' ' && last == ' '
			     : c == '^' || c == '_' || c == '{' || c == '}')
			continue;
		*to++ = last = ascii_lower(c);
	}
	out->len = (size_t)(to - out->ptr);
	*text = str_make(from, (size_t)(end - from));
}

static void
add_unicode(struct buf *out, size_t start, int32_t c)
{
	int32_t parts[CHAR_PARTS];
	size_t count =
	    char_decompose(c, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, parts);

	for (size_t i = 0; i < count; i++) {
		char byte = (char)parts[i];
		struct str ascii = parts[i] < 0x80
		    ? str_make(&byte, 1)
		    : str_from(char_spelling(parts[i]));

		if (ascii.ptr != NULL)
			add_ascii(out, start, &ascii);
		else if (!char_is_mark(parts[i]))
			text_add_char(out, parts[i]);
	}
}

static void
decoded_fold(struct buf *out, struct str source)
{
	struct buf decoded = { 0 };
	size_t start = out->len;

	tex_decode(&decoded, source);
	for (struct str rest = buf_str(&decoded); rest.len > 0;) {
		add_ascii(out, start, &rest);
		if (rest.len > 0)
			add_unicode(out, start, text_next(&rest));
	}
	buf_free(&decoded);
}

void
search_fold(struct buf *out, struct str text)
{
	if (text.len == 0)
		return;
	if (ascii_fold(buf_reserve(out, text.len + sizeof(block)), text))
		out->len += text.len;
	else
		decoded_fold(out, text);
}
