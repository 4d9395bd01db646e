/* The pinned key, keyrings, and checking one signature with libsodium. */

#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/text.h"
#include "record/record.h"

#define PINNED_KEY "stVStoiQhXFxp4s2pdzPNoqVNBMojDU/fJ2db5S3CbM="
#define PINNED_FINGERPRINT \
	"\x8d\x4b\x5e\xe7\x4e\x46\x93\xbc\xd1\xdf\x24\x46\x40\x8b\x0d\x54"

/* libsodium's verifier takes no lengths, so they are settled here. */
static bool
base64_read(struct str text, uint8_t *bytes, size_t size)
{
	size_t got;

	return text.len > 0 &&
	    sodium_base642bin(bytes, size, text.ptr, text.len, NULL, &got, NULL,
		sodium_base64_VARIANT_ORIGINAL) == 0 &&
	    got == size;
}

static bool
hex_read(struct str text, uint8_t *bytes, size_t size)
{
	return text.len == 2 * size &&
	    sodium_hex2bin(bytes, size, text.ptr, text.len, NULL, NULL, NULL) ==
	    0;
}

void
keyring_init(struct keyring *ring)
{
	*ring = (struct keyring){ 0 };
	keyring_add(ring, STR(PINNED_KEY));
}

void
keyring_free(struct keyring *ring)
{
	free(ring->keys);
	*ring = (struct keyring){ 0 };
}

void
keyring_add_raw(struct keyring *ring, const void *bytes)
{
	struct digest digest;
	struct key *key;

	digest_compute(str_make(bytes, KEY_SIZE), &digest);
	if (keyring_find(ring, digest.bytes) != NULL)
		return;
	ring->keys = xreallocarray(ring->keys, ring->count + 1, sizeof(*key));
	key = &ring->keys[ring->count++];
	memcpy(key->bytes, bytes, KEY_SIZE);
	memcpy(key->fingerprint, digest.bytes, FINGERPRINT_SIZE);
}

void
keyring_add_all(struct keyring *ring, const struct keyring *others)
{
	for (size_t i = 0; i < others->count; i++)
		keyring_add_raw(ring, others->keys[i].bytes);
}

bool
keyring_add(struct keyring *ring, struct str base64)
{
	uint8_t bytes[KEY_SIZE];

	if (!base64_read(base64, bytes, KEY_SIZE))
		return false;
	keyring_add_raw(ring, bytes);
	return true;
}

const struct key *
keyring_find(const struct keyring *ring, const void *fingerprint)
{
	for (size_t i = 0; i < ring->count; i++)
		if (memcmp(ring->keys[i].fingerprint, fingerprint,
			FINGERPRINT_SIZE) == 0)
			return &ring->keys[i];
	return NULL;
}

bool
fingerprint_is_pinned(const void *fingerprint)
{
	return memcmp(fingerprint, PINNED_FINGERPRINT, FINGERPRINT_SIZE) == 0;
}

const char *
fingerprint_hex(const void *fingerprint, char hex[FINGERPRINT_HEX_SIZE])
{
	text_hex(hex, fingerprint, FINGERPRINT_SIZE);
	hex[FINGERPRINT_HEX_SIZE - 1] = '\0';
	return hex;
}

const char *
key_base64(const struct key *key, char base64[KEY_BASE64_SIZE])
{
	return sodium_bin2base64(base64, KEY_BASE64_SIZE, key->bytes, KEY_SIZE,
	    sodium_base64_VARIANT_ORIGINAL);
}

/*
 * libsodium is initialised only when a signature is checked, which a cached
 * look-up never does.
 */
static void
sodium_setup(void)
{
	if (sodium_init() < 0)
		abort();
}

const struct key *
signature_check(const json_t *block, const struct digest *digest,
    const struct keyring *ring, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint8_t signature[crypto_sign_BYTES], fingerprint[FINGERPRINT_SIZE];
	char hex[FINGERPRINT_HEX_SIZE];
	const struct key *key;

	pthread_once(&once, sodium_setup);
	if (!json_is_object(block))
		error_set(err, STATUS_REJECTED, "the signature is missing");
	else if (!base64_read(json_get_str(block, "signature_b64"), signature,
		     sizeof(signature)))
		error_set(err, STATUS_REJECTED,
		    "signature_b64 is not 64 bytes of base64");
	else if (!hex_read(json_get_str(block, "public_key_fingerprint"),
		     fingerprint, sizeof(fingerprint)))
		error_set(err, STATUS_REJECTED,
		    "public_key_fingerprint is not 32 hex digits");
	else if ((key = keyring_find(ring, fingerprint)) == NULL)
		error_set(err, STATUS_REJECTED,
		    "signed by unknown key %s; confirm the key with the registry (/pith-signing-key.json) before you give it to --trust-key",
		    fingerprint_hex(fingerprint, hex));
	else if (crypto_sign_verify_detached(
		     signature, digest->bytes, DIGEST_SIZE, key->bytes) != 0)
		error_set(err, STATUS_REJECTED,
		    "the signature does not hold under key %s",
		    fingerprint_hex(fingerprint, hex));
	else
		return key;
	return NULL;
}
