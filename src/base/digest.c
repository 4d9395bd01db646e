/* SHA-256 by Nettle, and checksums by xxHash. */

#include <nettle/sha2.h>
#include <nettle/version.h>

/* Compiled in: every shared library adds to the cost of a cached look-up. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/digest.h"
#include "base/text.h"

/* Nettle uses the processor's SHA instructions; libsodium does not. */
void
digest_compute(struct str data, struct digest *digest)
{
	struct sha256_ctx ctx;

	sha256_init(&ctx);
	if (data.len > 0)
		sha256_update(&ctx, data.len, (const uint8_t *)data.ptr);
#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(&ctx, digest->bytes);
#else
	sha256_digest(&ctx, DIGEST_SIZE, digest->bytes);
#endif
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
	 * The seed goes in afterwards because XXH3's own is slow on long input.
	 */
	return XXH3_64bits(data.ptr, data.len) ^
	    (seed * UINT64_C(0x9e3779b97f4a7c15));
}
