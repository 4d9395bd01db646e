/* SHA-256, and the quick checksum that guards stored bytes. */

#ifndef PITH_BASE_DIGEST_H
#define PITH_BASE_DIGEST_H

#include "base/str.h"

#define DIGEST_SIZE 32
#define DIGEST_HEX_SIZE (2 * DIGEST_SIZE + 1)

struct digest {
	uint8_t bytes[DIGEST_SIZE];
};

void digest_compute(struct str data, struct digest *digest);

/* The same for data that comes in pieces.  digester_finish frees digester. */
struct digester;

struct digester *digester_new(void);
void digester_add(struct digester *digester, struct str data);
void digester_finish(struct digester *digester, struct digest *digest);

/* Writes lower-case hex, ending in NUL, and returns it. */
const char *digest_hex(const struct digest *digest, char hex[DIGEST_HEX_SIZE]);

/* Whether hex spells digest, in either case. */
bool digest_is(const struct digest *digest, struct str hex);

static inline struct str
digest_str(const struct digest *digest)
{
	return str_make(digest->bytes, DIGEST_SIZE);
}

static inline bool
digest_eq(const struct digest *a, const struct digest *b)
{
	return memcmp(a->bytes, b->bytes, DIGEST_SIZE) == 0;
}

/* XXH3, 64 bits.  It catches accidents, not forgeries. */
uint64_t checksum(struct str data, uint64_t seed);

#endif
