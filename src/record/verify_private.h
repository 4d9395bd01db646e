/* Shared by the files behind verify.h. */

#ifndef PITH_RECORD_VERIFY_PRIVATE_H
#define PITH_RECORD_VERIFY_PRIVATE_H

#include "base/limits.h"
#include "record/canon.h"
#include "record/verify.h"

/* One verification under way.  record borrows from the JSON and the buffers. */
struct verifier {
	const struct keyring *keys;
	const struct verify_observer *observer;
	struct error *err;
	struct record record;
	char number[NUMBER_FULL_SIZE]; /* set once the record is hashed */
	const json_t *canonical_record;
	size_t creation;
	struct canon_memo memo; /* of a bundle; else empty */
	struct buf canon;       /* scratch */
	struct buf signers, title, dois, hints, cross_cats;
	struct buf kept;            /* a lone record, reduced */
	bool invalid[LIMIT_EVENTS]; /* which events failed their checks */
};

void verifier_say(struct verifier *v, enum check_result result, const char *fmt,
    ...) PRINTF_LIKE(3, 4);

#define verifier_fail(v, ...) error_set((v)->err, STATUS_REJECTED, __VA_ARGS__)

/*
 * Hashes value, less the members in omit, and holds it to the claim in
 * holder[field].
 */
enum status verifier_hash(struct verifier *v, const json_t *value,
    const char *const *omit, const json_t *holder, const char *field,
    struct digest *digest);

/* Checks a signature under the trusted keys, and notes the key as needed. */
enum status verifier_signature(
    struct verifier *v, const json_t *block, const struct digest *digest);

/*
 * Checks the shape of holder's canonical_record, hashes it and takes its facts.
 */
enum status verifier_record(struct verifier *v, const json_t *holder);

/* Checks holder's pith_number and short_pith_number, where it has them. */
enum status verifier_number(struct verifier *v, const json_t *holder);

/* Checks holder's receipt against the record. */
enum status verifier_receipt(struct verifier *v, const json_t *holder);

/*
 * Checks a state's digest, and that it names the record.  Leaves what was
 * hashed in canon.
 */
enum status verifier_state(struct verifier *v, const json_t *state);

bool verifier_title_matches(const struct verifier *v, struct str title);

enum status bundle_verify(struct verifier *v, const json_t *bundle);
enum status lone_record_verify(struct verifier *v, const json_t *document);
enum status lone_state_verify(struct verifier *v, const json_t *state);

/* Takes the cross-lists from a canonical record's metadata. */
void cross_cats_take(struct verifier *v, const json_t *metadata);

/* Takes the title, findings, aliases and so on from a verified bundle. */
void bundle_facts(struct verifier *v, const json_t *bundle);

#endif
