/* SHA-256 by Nettle, and checksums by xxHash. */

#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdlib.h>

/* Compiled in: every shared library adds to the cost of a cached look-up. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/digest.h"
#include "base/text.h"

/* Nettle uses the processor's SHA instructions; libsodium does not. */
struct digester {
	struct sha256_ctx ctx;
};

struct digester *
digester_new(void)
{
	struct digester *digester = xmalloc(sizeof(*digester));

	sha256_init(&digester->ctx);
	return digester;
}

void
digester_add(struct digester *digester, struct str data)
{
	if (data.len > 0)
		sha256_update(
		    &digester->ctx, data.len, (const uint8_t *)data.ptr);
}

static void
digester_read(struct digester *digester, struct digest *digest)
{
#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(&digester->ctx, digest->bytes);
#else
	sha256_digest(&digester->ctx, DIGEST_SIZE, digest->bytes);
#endif
}

void
digester_finish(struct digester *digester, struct digest *digest)
{
	digester_read(digester, digest);
	free(digester);
}

void
digest_compute(struct str data, struct digest *digest)
{
	struct digester digester;

	sha256_init(&digester.ctx);
	digester_add(&digester, data);
	digester_read(&digester, digest);
}

const char *
digest_hex(const struct digest *digest, char hex[DIGEST_HEX_SIZE])
{
	text_hex(hex, digest->bytes, DIGEST_SIZE);
	hex[DIGEST_HEX_SIZE - 1] = '\0';
	return hex;
}

bool
digest_is(const struct digest *digest, struct str hex)
{
	char own[DIGEST_HEX_SIZE];

	return str_is_ci(hex, digest_hex(digest, own));
}

uint64_t
checksum(struct str data, uint64_t seed)
{
	/*
	 * The seed is mixed in afterwards, because XXH3's seeded variant is
	 * slow on long input.
	 */
	return XXH3_64bits(data.ptr, data.len) ^
	    (seed * UINT64_C(0x9e3779b97f4a7c15));
}
