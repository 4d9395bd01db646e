/* Pith Numbers: the first 26 base32 characters of a record's digest. */

#ifndef PITH_ALIAS_NUMBER_H
#define PITH_ALIAS_NUMBER_H

#include "base/digest.h"

#define NUMBER_LENGTH 26
#define NUMBER_SHORTEST 8
#define NUMBER_SIZE (NUMBER_LENGTH + 1)
#define NUMBER_FULL_SIZE (sizeof("pith:YYYY:") + NUMBER_LENGTH)

/* The bytes of a digest that hold a number's 130 bits. */
#define NUMBER_BYTES 17

/* The value of an upper-case base32 character, or -1. */
int number_char_value(char c);

/* These write a string ending in NUL, and return it. */
const char *number_from_digest(
    const struct digest *digest, char number[NUMBER_SIZE]);
const char *number_full(
    const struct digest *digest, unsigned year, char full[NUMBER_FULL_SIZE]);

/*
 * The least digest whose number starts with prefix, which is upper-case base32
 * of at most NUMBER_LENGTH characters.  Digests with one prefix sort together.
 */
void number_lowest_digest(struct str prefix, struct digest *digest);

/* The least and the greatest. */
void number_range(struct str prefix, struct digest *first, struct digest *last);

bool number_has_prefix(const struct digest *digest, struct str prefix);

#endif
