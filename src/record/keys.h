/* Ed25519 public keys, and signatures made with them. */

#ifndef PITH_RECORD_KEYS_H
#define PITH_RECORD_KEYS_H

#include "base/digest.h"
#include "base/json.h"

#define KEY_SIZE 32
#define KEY_BASE64_SIZE 45
#define FINGERPRINT_SIZE 16
#define FINGERPRINT_HEX_SIZE (2 * FINGERPRINT_SIZE + 1)

#define PINNED_KEY_ID "pith-v1-2026-05"

struct key {
	uint8_t bytes[KEY_SIZE];
	uint8_t fingerprint[FINGERPRINT_SIZE]; /* the start of its SHA-256 */
};

/* A zeroed keyring is empty.  In the user's, the pinned key comes first. */
struct keyring {
	struct key *keys;
	size_t count;
};

/* Starts a keyring that holds the registry's key. */
void keyring_init(struct keyring *ring);
void keyring_free(struct keyring *ring);

/* False if base64 is not 32 bytes in padded base64. */
bool keyring_add(struct keyring *ring, struct str base64);

/* The same for KEY_SIZE raw bytes, and for every key of another ring. */
void keyring_add_raw(struct keyring *ring, const void *bytes);
void keyring_add_all(struct keyring *ring, const struct keyring *others);

const struct key *keyring_find(
    const struct keyring *ring, const void *fingerprint);
bool fingerprint_is_pinned(const void *fingerprint);

const char *fingerprint_hex(
    const void *fingerprint, char hex[FINGERPRINT_HEX_SIZE]);
const char *key_base64(const struct key *key, char base64[KEY_BASE64_SIZE]);

/*
 * Checks that a block with signature_b64 and public_key_fingerprint signs
 * digest under a key of ring.  Returns that key, or NULL with err set.
 */
const struct key *signature_check(const json_t *block,
    const struct digest *digest, const struct keyring *ring, struct error *err);

#endif
