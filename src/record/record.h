/*
 * The authenticated facts about one record, which are all that a look-up
 * prints, and the Ed25519 keys that authenticate them.
 */

#ifndef PITH_RECORD_RECORD_H
#define PITH_RECORD_RECORD_H

#include "alias/alias.h"
#include "base/codec.h"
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

/* What was signed.  These values are stored. */
enum level {
	LEVEL_RECORD, /* only the canonical record */
	LEVEL_BUNDLE  /* the record, its events and its state */
};

enum severity {
	SEVERITY_CRITICAL,
	SEVERITY_ADVISORY,
	SEVERITY_INFORMATIONAL,
	SEVERITIES
};

/* What the registry's integrity checks found, less what it rescinded. */
struct integrity {
	bool checked; /* a detector completed, or a finding exists */
	unsigned counts[SEVERITIES];
	unsigned other_version; /* how many were found in another version */
};

/*
 * Raise this whenever a document would give another struct record than before,
 * so that caches derive theirs again.
 */
#define RECORD_FACTS_VERSION 3

/* The strings are borrowed.  Those that are not authenticated are absent. */
struct record {
	struct digest digest;
	enum level level;
	unsigned year;
	unsigned version;       /* of the source; 0 if it has none */
	unsigned findings;      /* the sum of integrity.counts */
	int64_t built, created; /* the bundle, and the record; 0 if unknown */
	struct str signers; /* fingerprints, the outermost signature's first */
	struct str source_kind, source_id;
	struct str title;
	struct str authors; /* one line, sorted by given name */
	struct str primary_cat, submitted_at, license, built_at;
	struct str dois;  /* publishers', in normal form, separated by spaces */
	struct str hints; /* read with hint_next */
	bool title_unhashed; /* the title is signed, yet misses its hash */

	/* Unless this is RECORD_FACTS_VERSION, what follows it is zero. */
	unsigned facts_version;
	struct str cross_cats; /* separated by spaces */
	/* These are zero at the record level. */
	struct digest bundle_digest;
	/* Of the events' ids, in any order; signing again does not alter it. */
	uint64_t events_checksum;
	struct integrity integrity;
	unsigned corrections; /* that the state lists */
};

#define TITLE_UNHASHED "the title is signed, but misses the record's title hash"
#define ARXIV_DOI_PREFIX "10.48550/arxiv."

/* A host that the bundle names.  A URL is absent where it is the usual path. */
struct hint {
	struct str base_url, bundle_url, well_known_url, state_url;
};

const char *level_name(enum level level);
const char *severity_name(enum severity severity);

/* Appends "3 integrity findings (1 critical, 2 advisory)". */
void findings_add_count(struct buf *to, const struct record *record);

/* The arXiv id, or STR_NONE for another kind of source. */
struct str record_arxiv_id(const struct record *record);

/* Appends the DOI that arXiv gives the paper.  False if it has none. */
bool record_arxiv_doi(const struct record *record, struct buf *out);

const char *record_number(
    const struct record *record, char full[NUMBER_FULL_SIZE]);
bool record_lists_doi(const struct record *record, struct str doi);

/* Whether ring holds every key that the record rests on. */
bool record_is_trusted(const struct record *record, const struct keyring *ring);

/* Of two copies of one record, whether a is better (> 0) or worse (< 0). */
int record_compare_copies(const struct record *a, const struct record *b);

bool record_same_paper(const struct record *a, const struct record *b);

/* Of two records of one paper, whether a is later (> 0) or earlier (< 0). */
int record_compare_versions(const struct record *a, const struct record *b);

/*
 * The encoding is part of the cache's format.  The digest is not in it.  What
 * precedes facts_version is the same in every version, so any can be decoded;
 * it must end the input, as version 1 is known by having nothing more.
 */
void record_encode(const struct record *record, struct buf *out);
void record_decode(struct decoder *in, struct record *record);

void hint_encode(const struct hint *hint, struct buf *out);

/* Removes the first hint from *hints.  False if there is none. */
bool hint_next(struct str *hints, struct hint *hint);

#endif
