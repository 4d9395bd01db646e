/* Pith Numbers: to and from digests, and as people write them. */

#include "alias/private.h"
#include "base/codec.h"
#include "base/scan.h"
#include "base/text.h"

/*
 * Each character's value plus one, or 0 if it is not base32.  A table is faster
 * than branches, as letters and digits come in no order.
 */
/* clang-format off */
static const uint8_t values[256] = {
	['A'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18,
	19, 20, 21, 22, 23, 24, 25, 26,
	['2'] = 27, 28, 29, 30, 31, 32,
};
/* clang-format on */

int
number_char_value(char c)
{
	return values[(uint8_t)c] - 1;
}

const char *
number_from_digest(const struct digest *digest, char number[NUMBER_SIZE])
{
	static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
	char all[32];

	/* Five bytes make eight characters. */
	for (size_t group = 0; group < 4; group++) {
		uint64_t bits = decode_be(digest->bytes + 5 * group, 5);

#pragma GCC unroll 8
		for (size_t i = 0; i < 8; i++)
			all[8 * group + i] =
			    alphabet[bits >> (35 - 5 * i) & 31];
	}
	memcpy(number, all, NUMBER_LENGTH);
	number[NUMBER_LENGTH] = '\0';
	return number;
}

const char *
number_full(
    const struct digest *digest, unsigned year, char full[NUMBER_FULL_SIZE])
{
	memcpy(full, "pith:YYYY:", sizeof("pith:YYYY:"));
	for (size_t i = 8; i >= 5; i--, year /= 10)
		full[i] = (char)('0' + year % 10);
	number_from_digest(digest, full + 10);
	return full;
}

void
number_lowest_digest(struct str prefix, struct digest *digest)
{
	*digest = (struct digest){ { 0 } };
	for (size_t at = 0; at < prefix.len; at += 8) {
		uint64_t bits = 0;

		for (size_t i = at; i < at + 8; i++)
			bits = bits << 5 |
			    (i < prefix.len
				    ? (unsigned)number_char_value(prefix.ptr[i])
				    : 0);
		encode_be(digest->bytes + at / 8 * 5, bits, 5);
	}
}

void
number_range(struct str prefix, struct digest *first, struct digest *last)
{
	size_t whole = prefix.len * 5 / 8;

	number_lowest_digest(prefix, first);
	*last = *first;
	last->bytes[whole] |= (uint8_t)(0xff >> prefix.len * 5 % 8);
	memset(last->bytes + whole + 1, 0xff, DIGEST_SIZE - whole - 1);
}

bool
number_has_prefix(const struct digest *digest, struct str prefix)
{
	char number[NUMBER_SIZE];

	return str_starts(
	    str_make(number_from_digest(digest, number), NUMBER_LENGTH),
	    prefix);
}

static bool
is_length(size_t len)
{
	return len == 8 || len == 12 || len == 16 || len == NUMBER_LENGTH;
}

/* Accepts either case, as typed input needs. */
static bool
is_base32(char c)
{
	return ascii_is_alpha(c) || (c >= '2' && c <= '7');
}

/* Removes "YYYY:" and returns the year, or returns 0. */
static unsigned
take_year(struct str *s)
{
	struct str rest = *s;
	struct str year = scan_digits(&rest);

	if (year.len != 4 || year.ptr[0] == '0' || !scan_byte(&rest, ':'))
		return 0;
	*s = rest;
	return scan_value(year);
}

bool
number_text_read(struct str s, bool labelled, struct alias *alias)
{
	unsigned year = labelled ? take_year(&s) : 0;
	char upper[NUMBER_LENGTH];

	if (!is_length(s.len))
		return false;
	for (size_t i = 0; i < s.len; i++) {
		if (!is_base32(s.ptr[i]))
			return false;
		upper[i] = ascii_upper(s.ptr[i]);
	}
	alias_set(alias, ALIAS_NUMBER, str_make(upper, s.len));
	alias->year = year;
	alias->labelled = labelled;
	return true;
}

bool
number_text_is_attempted(struct str s)
{
	struct str rest = s;
	bool upper = true;

	scan_letters(&rest, "0123456789");
	for (size_t i = 0; i < s.len; i++)
		upper = upper && s.ptr[i] == ascii_upper(s.ptr[i]);
	return rest.len == 0 && (is_length(s.len) || (upper && s.len > 6));
}

static enum status
refuse_char(struct str s, struct error *err)
{
	struct str rest = s;
	const char *likely = s.ptr[0] == '0' ? "O"
	    : s.ptr[0] == '1'                ? "I or L"
	    : s.ptr[0] == '8'                ? "B"
					     : NULL;

	text_next(&rest);
	error_set(err, STATUS_INVALID,
	    "\"%.*s\" is not base32: a Pith Number has only A to Z and 2 to 7",
	    (int)(s.len - rest.len), s.ptr);
	if (likely != NULL)
		error_append(err, "; it may be the letter %s", likely);
	return STATUS_INVALID;
}

enum status
number_text_explain(struct str s, struct error *err)
{
	take_year(&s);
	if (str_find_byte(s, ':') < s.len)
		return error_set(err, STATUS_INVALID,
		    "a full Pith Number has a four-digit year: pith:YYYY:NUMBER");
	for (size_t i = 0; i < s.len; i++)
		if (!is_base32(s.ptr[i]))
			return refuse_char(str_skip(s, i), err);
	return error_set(err, STATUS_INVALID,
	    "a Pith Number has 8, 12, 16 or 26 characters, and this has %zu",
	    s.len);
}
