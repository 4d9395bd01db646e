#include "alias/number.h"

int
number_char_value(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A';
	return c >= '2' && c <= '7' ? c - '2' + 26 : -1;
}

const char *
number_from_digest(const struct digest *digest, char number[NUMBER_SIZE])
{
	static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

	for (unsigned i = 0; i < NUMBER_LENGTH; i++) {
		const uint8_t *at = digest->bytes + i * 5 / 8;

		number[i] =
		    alphabet[(at[0] << 8 | at[1]) >> (11 - i * 5 % 8) & 31];
	}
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
	for (unsigned i = 0; i < prefix.len; i++) {
		unsigned bits = (unsigned)number_char_value(prefix.ptr[i])
		    << (11 - i * 5 % 8);
		uint8_t *at = digest->bytes + i * 5 / 8;

		at[0] |= (uint8_t)(bits >> 8);
		at[1] |= (uint8_t)bits;
	}
}

bool
number_has_prefix(const struct digest *digest, struct str prefix)
{
	char number[NUMBER_SIZE];

	return str_starts(
	    str_make(number_from_digest(digest, number), NUMBER_LENGTH),
	    prefix);
}
