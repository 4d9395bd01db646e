/* Hashing a title or abstract as the registry does. */

#include <stdlib.h>
#include <utf8proc.h>

#include "base/text.h"
#include "record/texthash.h"

#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2
#define CAPITAL_I_WITH_DOT 0x130

/* The rule with no knowledge of Unicode.  Most text needs no more. */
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
