#include "alias/number.h"
#include "base/pack.h"

/*
 * One more than each character's value.  A table, as letters and digits come
 * unpredictably.
 */
static const uint8_t values[256] = { ['2'] = 27,
	28,
	29,
	30,
	31,
	32,
	['A'] = 1,
	2,
	3,
	4,
	5,
	6,
	7,
	8,
	9,
	10,
	11,
	12,
	13,
	14,
	15,
	16,
	17,
	18,
	19,
	20,
	21,
	22,
	23,
	24,
	25,
	26 };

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
		uint64_t bits = unpack_be(digest->bytes + 5 * group, 5);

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
		pack_be(digest->bytes + at / 8 * 5, bits, 5);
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
