/* Reading UTF-8, and escaping text for each place that it can go. */

#include <utf8proc.h>

#include "base/text.h"

#define EACH_BYTE(c) (UINT64_C(0x0101010101010101) * (c))

int32_t
text_next(struct str *s)
{
	int32_t c = (unsigned char)s->ptr[0];
	utf8proc_ssize_t n = 1;

	if (c >= 0x80)
		n = utf8proc_iterate(
		    (const uint8_t *)s->ptr, (utf8proc_ssize_t)s->len, &c);
	*s = str_skip(*s, n > 0 ? (size_t)n : 1);
	return n > 0 ? c : -1;
}

void
text_add_char(struct buf *out, int32_t c)
{
	uint8_t *room = (uint8_t *)buf_reserve(out, 4);

	out->len += (size_t)utf8proc_encode_char(c, room);
}

bool
text_is_ascii(struct str s)
{
	uint64_t bits = 0, word;
	size_t i = 0;

	for (; i + sizeof(word) <= s.len; i += sizeof(word)) {
		memcpy(&word, s.ptr + i, sizeof(word));
		bits |= word;
	}
	for (; i < s.len; i++)
		bits |= (unsigned char)s.ptr[i];
	return (bits & EACH_BYTE(0x80)) == 0;
}

bool
text_is_space(int32_t c)
{
	if (c < 0x80)
		return ascii_is_space(c) || (c >= 0x1c && c <= 0x1f);
	return c == 0x85 || c == 0x2028 || c == 0x2029 ||
	    utf8proc_category(c) == UTF8PROC_CATEGORY_ZS;
}

struct str
text_skip_bom(struct str s)
{
	return str_starts(s, STR("\xef\xbb\xbf")) ? str_skip(s, 3) : s;
}

void
text_collapse(struct buf *out, struct str s)
{
	char *start = buf_reserve(out, s.len), *to = start;
	bool gap = false;

	while (s.len > 0) {
		const char *from = s.ptr;

		if (text_is_space(text_next(&s))) {
			gap = to > start;
			continue;
		}
		if (gap)
			*to++ = ' ';
		gap = false;
		while (from < s.ptr)
			*to++ = *from++;
	}
	out->len += (size_t)(to - start);
}

/*
 * Tests eight bytes at once, setting the top bit of each that text_plain_span
 * would stop at.  Borrows may set false bits above the lowest, which is exact.
 */
static inline uint64_t
specials_at(const char *at)
{
	uint64_t w;

	memcpy(&w, at, sizeof(w));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	w = __builtin_bswap64(w);
#endif
	return (w | (w + EACH_BYTE(1)) | (w - EACH_BYTE(' ')) |
		   ((w ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
		   ((w ^ EACH_BYTE('\\')) - EACH_BYTE(1))) &
	    EACH_BYTE(0x80);
}

size_t
text_plain_span(struct str s)
{
	size_t i = 0;

	if (s.len < 8) {
		while (i < s.len && s.ptr[i] >= ' ' && s.ptr[i] <= '~' &&
		    s.ptr[i] != '"' && s.ptr[i] != '\\')
			i++;
		return i;
	}
	/* The last eight bytes overlap those before them. */
	for (size_t last = s.len - 8;; i = i + 8 < last ? i + 8 : last) {
		uint64_t specials = specials_at(s.ptr + i);

		if (specials != 0)
			return i + (size_t)__builtin_ctzll(specials) / 8;
		if (i == last)
			return s.len;
	}
}

bool
text_add_quoted_plain(struct buf *out, struct str s)
{
	char *at;

	if (s.len == 0 || text_plain_span(s) < s.len)
		return false;
	at = buf_reserve(out, s.len + 2);
	at[0] = at[s.len + 1] = '"';
	memcpy(at + 1, s.ptr, s.len);
	out->len += s.len + 2;
	return true;
}

/* Controls, and whatever breaks a line or reorders the text around it. */
static bool
is_unsafe(int32_t c)
{
	return c < ' ' || (c >= 0x7f && c <= 0x9f) ||
	    (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static void
add_escaped(struct buf *out, struct str s, bool json)
{
	for (;;) {
		struct str plain = str_head(s, text_plain_span(s)), at;
		int32_t c;

		buf_add(out, plain);
		at = s = str_skip(s, plain.len);
		if (s.len == 0)
			return;
		c = text_next(&s);
		if (c < 0 && json)
			buf_add(out, STR("\\ufffd"));
		else if (c < 0)
			buf_printf(out, "\\x%02x", (unsigned char)at.ptr[0]);
		else if (c == '\n' || c == '\r' || c == '\t')
			buf_add_cstr(out,
			    c == '\n'       ? "\\n"
				: c == '\r' ? "\\r"
					    : "\\t");
		else if (is_unsafe(c))
			buf_printf(out, "\\u%04x", (unsigned)c);
		else if (json && (c == '"' || c == '\\'))
			buf_add_cstr(out, c == '"' ? "\\\"" : "\\\\");
		else
			buf_add(out, str_head(at, at.len - s.len));
	}
}

void
text_add_visible(struct buf *out, struct str s)
{
	add_escaped(out, s, false);
}

void
text_add_json(struct buf *out, struct str s)
{
	if (text_add_quoted_plain(out, s))
		return;
	buf_add_byte(out, '"');
	add_escaped(out, s, true);
	buf_add_byte(out, '"');
}

void
text_add_percent(struct buf *out, struct str s, const char *keep)
{
	for (size_t i = 0; i < s.len; i++) {
		char c = s.ptr[i];

		if (ascii_is_alnum(c) || c == '.' || c == '-' || c == '_' ||
		    c == '~' || (c != '\0' && strchr(keep, c) != NULL))
			buf_add_byte(out, c);
		else
			buf_printf(out, "%%%02X", (unsigned char)c);
	}
}

void
text_add_unpercent(struct buf *out, struct str s)
{
	for (size_t i = 0; i < s.len; i++) {
		int high = s.ptr[i] == '%' && i + 2 < s.len
		    ? text_hex_value(s.ptr[i + 1])
		    : -1;
		int low = high >= 0 ? text_hex_value(s.ptr[i + 2]) : -1;

		if (low >= 0) {
			buf_add_byte(out, (char)(high << 4 | low));
			i += 2;
		} else {
			buf_add_byte(out, s.ptr[i]);
		}
	}
}

#define HEX_ROW(h)                                                          \
	h "0" h "1" h "2" h "3" h "4" h "5" h "6" h "7" h "8" h "9" h "a" h \
	  "b" h "c" h "d" h "e" h "f"

/*
 * From a table of pairs, because every row of a bulk look-up has two digests.
 */
void
text_hex(char *hex, const void *bytes, size_t len)
{
	static const char pairs[] = HEX_ROW("0") HEX_ROW("1") HEX_ROW("2")
	    HEX_ROW("3") HEX_ROW("4") HEX_ROW("5") HEX_ROW("6") HEX_ROW("7")
		HEX_ROW("8") HEX_ROW("9") HEX_ROW("a") HEX_ROW("b") HEX_ROW("c")
		    HEX_ROW("d") HEX_ROW("e") HEX_ROW("f");
	const uint8_t *byte = bytes;

#pragma GCC unroll 8
	for (size_t i = 0; i < len; i++)
		memcpy(hex + 2 * i, pairs + 2 * (size_t)byte[i], 2);
}

int
text_hex_value(int c)
{
	if (ascii_is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}
