/*
 * Canonical JSON, with Python's order of keys, escapes and floats, and the
 * canonical form of a title or abstract.
 */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/text.h"
#include "record/canon.h"

#define SHORTEST_SPAN 128 /* that is worth a place in a memo */
#define MAX_DIGITS 17     /* enough for any double */

#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2
#define CAPITAL_I_WITH_DOT 0x130

struct writer {
	struct buf *out;
	enum canon_mode mode;
	const struct canon_memo *known; /* to copy from, or NULL */
	struct canon_memo *filling;     /* whose text out is, or NULL */
};

static void value_write(const struct writer *w, const json_t *value);

struct member {
	struct str key;
	const json_t *value;
};

static void
escape_write(struct buf *out, int32_t c)
{
	static const char named[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *at = c > 0 && c < 0x80 ? strchr(named, c) : NULL;

	if (at != NULL) {
		buf_add_byte(out, '\\');
		buf_add_byte(out, letters[at - named]);
	} else if (c > 0xffff) {
		escape_write(out, 0xd800 + ((c - 0x10000) >> 10));
		escape_write(out, 0xdc00 + (c & 0x3ff));
	} else {
		buf_printf(out, "\\u%04x", (unsigned)c);
	}
}

void
canon_write_string(struct buf *out, struct str s, enum canon_mode mode)
{
	if (text_add_quoted_plain(out, s))
		return;
	buf_add_byte(out, '"');
	for (;;) {
		size_t plain = text_plain_span(s);

		if (mode == CANON_UTF8)
			while (plain < s.len &&
			    (unsigned char)s.ptr[plain] >= 0x7f)
				plain +=
				    1 + text_plain_span(str_skip(s, plain + 1));
		buf_add(out, str_head(s, plain));
		s = str_skip(s, plain);
		if (s.len == 0)
			break;
		escape_write(out, text_next(&s));
	}
	buf_add_byte(out, '"');
}

/* Reads digits * 10^exponent.  With no decimal point, no locale interferes. */
static double
decimal_value(uint64_t digits, int exponent)
{
	char text[48];

	snprintf(text, sizeof(text), "%llue%d", (unsigned long long)digits,
	    exponent);
	return strtod(text, NULL);
}

/* Rounds x to count digits; x is about the result times 10^*exponent. */
static uint64_t
decimal_round(double x, int count, int *exponent)
{
	char text[48];
	const char *p = text;
	uint64_t digits = 0;

	snprintf(text, sizeof(text), "%.*e", count - 1, x);
	for (; *p != 'e'; p++)
		if (ascii_is_digit(*p))
			digits = digits * 10 + (uint64_t)(*p - '0');
	*exponent = (int)strtol(p + 1, NULL, 10) - (count - 1);
	return digits;
}

/* The fewest digits that read back as x, which is positive. */
static uint64_t
decimal_shortest(double x, int *exponent)
{
	/*
	 * A normal double keeps any 15 digits exactly, so start there: a
	 * shorter number comes out padded with zeros, which the caller strips.
	 */
	for (int count = isnormal(x) ? 15 : 1;; count++) {
		uint64_t digits = decimal_round(x, count, exponent);

		if (count == MAX_DIGITS ||
		    decimal_value(digits, *exponent) == x)
			return digits;
		/*
		 * At a power of two the doubles below x are closer than those
		 * above, so the nearest decimal may miss x while the next fits.
		 */
		if (decimal_value(digits + 1, *exponent) == x)
			return digits + 1;
	}
}

/* As Python's repr(). */
static void
real_write(struct buf *out, double x)
{
	static const char zeros[] = "0000000000000000";
	char text[24];
	uint64_t digits = 0;
	int exponent = 0, count, point;

	if (signbit(x)) {
		buf_add_byte(out, '-');
		x = -x;
	}
	if (x > 0)
		for (digits = decimal_shortest(x, &exponent); digits % 10 == 0;
		     digits /= 10)
			exponent++;
	count =
	    snprintf(text, sizeof(text), "%llu", (unsigned long long)digits);
	point = count + exponent;

	if (point < -3 || point > 16)
		buf_printf(out, "%c%s%se%+03d", text[0], count > 1 ? "." : "",
		    text + 1, point - 1);
	else if (point <= 0)
		buf_printf(out, "0.%.*s%s", -point, zeros, text);
	else if (point >= count)
		buf_printf(out, "%s%.*s.0", text, point - count, zeros);
	else
		buf_printf(out, "%.*s.%s", point, text, text + point);
}

static void
integer_write(struct buf *out, json_int_t n)
{
	if (n < 0)
		buf_add_byte(out, '-');
	buf_add_uint(out, n < 0 ? -(uint64_t)n : (uint64_t)n);
}

/* UTF-8 sorts by code point when compared as bytes. */
static int
member_compare(const void *a, const void *b)
{
	return str_compare(
	    ((const struct member *)a)->key, ((const struct member *)b)->key);
}

/* Most objects are small, and many are sorted already. */
static void
members_insertion_sort(struct member *members, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct member next = members[i];
		size_t at = i;

		for (; at > 0 && member_compare(&members[at - 1], &next) > 0;
		     at--)
			members[at] = members[at - 1];
		members[at] = next;
	}
}

static bool
is_omitted(struct str key, const char *const *omit)
{
	for (; omit != NULL && *omit != NULL; omit++)
		if (str_is(key, *omit))
			return true;
	return false;
}

static void
members_write(
    const struct writer *w, const json_t *object, const char *const *omit)
{
	struct buf *out = w->out;
	struct member few[24], *members = few;
	size_t count = 0;

	if (json_object_size(object) > COUNT(few))
		members = xcalloc(json_object_size(object), sizeof(*members));
	for (void *it = json_members(object); it != NULL;
	     it = json_members_next(object, it)) {
		struct str key = str_from(json_object_iter_key(it));

		if (!is_omitted(key, omit))
			members[count++] =
			    (struct member){ key, json_object_iter_value(it) };
	}
	if (members == few)
		members_insertion_sort(members, count);
	else
		qsort(members, count, sizeof(*members), member_compare);

	buf_add_byte(out, '{');
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			buf_add_byte(out, ',');
		canon_write_string(out, members[i].key, w->mode);
		buf_add_byte(out, ':');
		value_write(w, members[i].value);
	}
	buf_add_byte(out, '}');
	if (members != few)
		free(members);
}

static void
object_write(const struct writer *w, const json_t *object)
{
	size_t slot = (uintptr_t)object % COUNT(w->known->spans);
	size_t start = w->out->len;

	if (w->known != NULL && w->known->spans[slot].object == object) {
		const struct canon_span *span = &w->known->spans[slot];

		buf_add(w->out,
		    str_make(w->known->text.ptr + span->start, span->len));
		return;
	}
	members_write(w, object, NULL);
	if (w->filling != NULL && w->out->len - start >= SHORTEST_SPAN)
		w->filling->spans[slot] =
		    (struct canon_span){ object, start, w->out->len - start };
}

static void
array_write(const struct writer *w, const json_t *array)
{
	size_t count = json_array_size(array);

	buf_add_byte(w->out, '[');
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			buf_add_byte(w->out, ',');
		value_write(w, json_array_get(array, i));
	}
	buf_add_byte(w->out, ']');
}

static void
value_write(const struct writer *w, const json_t *value)
{
	struct buf *out = w->out;

	switch (value != NULL ? json_typeof(value) : JSON_NULL) {
	case JSON_OBJECT:
		object_write(w, value);
		break;
	case JSON_ARRAY:
		array_write(w, value);
		break;
	case JSON_STRING:
		canon_write_string(out, json_str(value), w->mode);
		break;
	case JSON_INTEGER:
		integer_write(out, json_integer_value(value));
		break;
	case JSON_REAL:
		real_write(out, json_real_value(value));
		break;
	case JSON_TRUE:
		buf_add(out, STR("true"));
		break;
	case JSON_FALSE:
		buf_add(out, STR("false"));
		break;
	case JSON_NULL:
		buf_add(out, STR("null"));
		break;
	}
}

static void
root_write(struct writer w, const json_t *value, const char *const *omit)
{
	if (omit != NULL && json_is_object(value))
		members_write(&w, value, omit);
	else
		value_write(&w, value);
}

void
canon_write(struct buf *out, const json_t *value, const char *const *omit,
    enum canon_mode mode)
{
	canon_rewrite(out, NULL, value, omit, mode);
}

void
canon_memo_fill(
    struct canon_memo *memo, const json_t *value, const char *const *omit)
{
	root_write((struct writer){ &memo->text, CANON_UTF8, NULL, memo },
	    value, omit);
}

void
canon_rewrite(struct buf *out, const struct canon_memo *memo,
    const json_t *value, const char *const *omit, enum canon_mode mode)
{
	root_write((struct writer){ out, mode, mode == CANON_UTF8 ? memo : NULL,
		       NULL },
	    value, omit);
}

enum status
canon_write_member(
    struct buf *out, struct str document, const char *key, struct error *err)
{
	struct json_doc doc;
	enum status status = json_doc_parse(&doc, document, err);

	if (status == STATUS_OK)
		canon_write(
		    out, json_object_get(doc.root, key), NULL, CANON_UTF8);
	json_doc_free(&doc);
	return status;
}

/* The canonical form of ASCII text, which most titles and abstracts are. */
static void
ascii_digest(struct str text, struct digest *digest)
{
	char *plain = xmalloc(text.len);
	size_t len = 0;
	bool after_space = true;

	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = (unsigned char)text.ptr[i];
		bool space = c <= ' ' && (c >= 0x1c || ascii_is_space(c));

		plain[len] = (char)(space ? ' ' : ascii_lower((char)c));
		len += !(space && after_space);
		after_space = space;
	}
	digest_compute(str_make(plain, len - (len > 0 && after_space)), digest);
	free(plain);
}

static bool
is_cased(int32_t c)
{
	return c > 0 && (utf8proc_tolower(c) != c || utf8proc_toupper(c) != c);
}

static bool
starts_cased(struct str s)
{
	return s.len > 0 && is_cased(text_next(&s));
}

static void
unicode_digest(struct str text, struct digest *digest)
{
	struct buf collapsed = { 0 }, lower = { 0 };
	int32_t before = 0;

	text_collapse(&collapsed, text);
	for (struct str s = buf_str(&collapsed); s.len > 0;) {
		int32_t c = text_next(&s);

		if (c == CAPITAL_I_WITH_DOT)
			buf_add(&lower, STR("i\xcc\x87"));
		else if (c == CAPITAL_SIGMA && is_cased(before) &&
		    !starts_cased(s))
			text_add_char(&lower, FINAL_SIGMA);
		else
			text_add_char(
			    &lower, c < 0 ? 0xfffd : utf8proc_tolower(c));
		before = c;
	}
	digest_compute(buf_str(&lower), digest);
	buf_free(&collapsed);
	buf_free(&lower);
}

void
texthash_compute(struct str text, struct digest *digest)
{
	if (text_is_ascii(text))
		ascii_digest(text, digest);
	else
		unicode_digest(text, digest);
}

static bool
matches_nfc(struct str text, struct str hex)
{
	struct digest digest;
	uint8_t *normal;
	utf8proc_ssize_t len =
	    utf8proc_map((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len,
		&normal, UTF8PROC_STABLE | UTF8PROC_COMPOSE);

	if (len < 0)
		return false;
	unicode_digest(str_make(normal, (size_t)len), &digest);
	free(normal);
	return digest_is(&digest, hex);
}

/*
 * Compatibility forms and case folding are not tried.  They would let whoever
 * writes an unsigned title turn "x2" into "x squared" and keep the hash.
 */
bool
texthash_matches(struct str text, struct str hex)
{
	struct digest digest;

	texthash_compute(text, &digest);
	if (digest_is(&digest, hex))
		return true;
	ascii_digest(text, &digest);
	return digest_is(&digest, hex) || matches_nfc(text, hex);
}
