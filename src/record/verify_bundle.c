/* Bundles: the outer signature, the events, and the state. */
#include "base/limits.h"
#include "record/events.h"
#include "record/merge.h"
#include "record/verify_private.h"

static enum status
seal_check(struct verifier *v, const json_t *bundle)
{
	static const char *const omit[] = { "bundle_signature", NULL };
	const json_t *block = json_object_get(bundle, "bundle_signature");
	struct digest digest;

	if (!json_is_object(block))
		return verifier_fail(v, "bundle: bundle_signature is missing");
	canon_memo_fill(&v->memo, bundle, omit);
	if (verifier_hash(v, bundle, omit, block, "bundle_sha256", &digest) !=
		STATUS_OK ||
	    verifier_signature(v, block, &digest) != STATUS_OK)
		return error_prefix(v->err, "bundle");
	v->record.bundle_digest = digest;
	verifier_say(v, CHECK_PASSED, "bundle digest and signature, key %.*s",
	    STR_ARG(json_get_str(block, "public_key_fingerprint")));
	return STATUS_OK;
}

/* Checks all of an event but its signature. */
static enum status
event_hash(struct verifier *v, const json_t *event, struct digest *digest)
{
	static const char *const omit[] = { "signature", "content_sha256",
		"event_id", NULL };
	struct str id = json_get_str(event, "event_id");
	struct str subject = json_get_str(event, "subject_pith_number");

	if (verifier_hash(v, event, omit, event, "content_sha256", digest) !=
	    STATUS_OK)
		return STATUS_REJECTED;
	if (!str_take_ci(&id, "sha256:") || !digest_is(digest, id))
		return verifier_fail(v, "event_id is not its digest");
	if (!str_is(subject, v->number))
		return verifier_fail(v, "subject_pith_number is %.*s, not %s",
		    STR_ARG(subject), v->number);
	return STATUS_OK;
}

/* The trusted keys, and those that the bundle, now proven, vouches for. */
static void
event_keys_load(
    const struct verifier *v, const json_t *bundle, struct keyring *ring)
{
	const json_t *listed = json_object_get(bundle, "public_keys");

	keyring_add_all(ring, v->keys);
	for (size_t i = 0; i < json_array_size(listed) && i < LIMIT_EVENTS; i++)
		keyring_add(ring,
		    json_get_str(json_array_get(listed, i), "public_key_b64"));
}

/* An event of a type that the record does not rest on. */
static enum status
other_event_check(
    struct verifier *v, const json_t *event, const struct keyring *ring)
{
	const json_t *signer = json_object_get(
	    json_object_get(event, "signer"), "public_key_fingerprint");
	char hex[FINGERPRINT_HEX_SIZE];
	const struct key *key;
	struct digest digest;

	if (event_hash(v, event, &digest) != STATUS_OK ||
	    (key = signature_check(json_object_get(event, "signature"), &digest,
		 ring, v->err)) == NULL)
		return STATUS_REJECTED;
	if (json_is_string(signer) &&
	    !str_is_ci(
		json_str(signer), fingerprint_hex(key->fingerprint, hex)))
		return verifier_fail(
		    v, "signed by key %s, which is not its signer's", hex);
	return STATUS_OK;
}

static enum status
core_event_check(struct verifier *v, const json_t *event)
{
	struct digest digest;

	if (event_hash(v, event, &digest) != STATUS_OK)
		return STATUS_REJECTED;
	return verifier_signature(
	    v, json_object_get(event, "signature"), &digest);
}

static void
event_report(
    struct verifier *v, const json_t *event, size_t position, bool valid)
{
	struct str type = json_get_str(event, "event_type");

	v->invalid[position] = !valid;
	if (valid)
		verifier_say(v, CHECK_PASSED,
		    "event %zu (%.*s): id, subject and signature", position + 1,
		    STR_ARG(type));
	else
		verifier_say(v, CHECK_WARNING,
		    "event %zu (%.*s) is invalid: %s", position + 1,
		    STR_ARG(type), v->err->text);
	if (v->observer != NULL && v->observer->event != NULL)
		v->observer->event(valid, v->observer->arg);
}

static enum status
events_check(struct verifier *v, const json_t *bundle)
{
	const json_t *events = json_object_get(bundle, "events");
	struct keyring ring = { 0 };
	enum status status = STATUS_OK;

	for (size_t i = 0; status == STATUS_OK && i < json_array_size(events);
	     i++) {
		const json_t *event = json_array_get(events, i);

		if (!event_is(event, "record_created") &&
		    !event_is(event, "graph_snapshot")) {
			if (ring.keys == NULL)
				event_keys_load(v, bundle, &ring);
			event_report(v, event, i,
			    other_event_check(v, event, &ring) == STATUS_OK);
		} else if (core_event_check(v, event) == STATUS_OK) {
			event_report(v, event, i, true);
		} else {
			status = error_prefix(v->err, "event %zu (%.*s)", i + 1,
			    STR_ARG(json_get_str(event, "event_type")));
		}
	}
	keyring_free(&ring);
	return status;
}

/* Finds a record_created for this very record, with a good receipt. */
static enum status
creation_check(struct verifier *v, const json_t *events)
{
	bool seen = false;

	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		const json_t *payload = json_object_get(event, "payload");
		const json_t *claim =
		    json_object_get(payload, "canonical_sha256");

		if (!event_is(event, "record_created") ||
		    !json_equal(json_object_get(payload, "canonical_record"),
			v->canonical_record) ||
		    (claim != NULL &&
			!digest_is(&v->record.digest, json_str(claim))))
			continue;
		seen = true;
		if (verifier_receipt(v, payload) == STATUS_OK) {
			v->record.created = event_time(event);
			v->creation = i;
			return STATUS_OK;
		}
	}
	return seen
	    ? STATUS_REJECTED
	    : verifier_fail(v, "no record_created event is for this record");
}

/*
 * v->canon holds the state's canonical form in some escaping, as it was hashed.
 */
static bool
merge_matches(struct verifier *v, const json_t *bundle, enum canon_mode mode)
{
	size_t len = v->canon.len;
	bool same = merge_write(&v->canon, &v->memo, bundle, mode) &&
	    str_eq(str_head(buf_str(&v->canon), len),
		str_skip(buf_str(&v->canon), len));

	v->canon.len = len;
	return same;
}

static enum status
state_check(struct verifier *v, const json_t *bundle)
{
	const json_t *state = json_object_get(bundle, "state");
	json_int_t counted =
	    json_integer_value(json_object_get(state, "equivocation_count"));
	json_int_t listed = (json_int_t)json_array_size(
	    json_object_get(state, "equivocations"));

	if (verifier_state(v, state) != STATUS_OK)
		return STATUS_REJECTED;
	if (merge_matches(v, bundle, CANON_UTF8) ||
	    merge_matches(v, bundle, CANON_ASCII))
		verifier_say(
		    v, CHECK_PASSED, "state reproduced from the events");
	else
		verifier_say(v, CHECK_NOTE,
		    "state signed, not reproduced: its merge goes beyond the rules known here");
	if (counted > 0 || listed > 0)
		verifier_say(v, CHECK_WARNING,
		    "equivocations reported by the registry: %lld",
		    (long long)(counted > listed ? counted : listed));
	return STATUS_OK;
}

enum status
bundle_verify(struct verifier *v, const json_t *bundle)
{
	const json_t *events = json_object_get(bundle, "events");

	if (json_array_size(events) > LIMIT_EVENTS)
		return verifier_fail(
		    v, "more events than the limit of %d", LIMIT_EVENTS);
	if (seal_check(v, bundle) != STATUS_OK ||
	    verifier_record(v, bundle) != STATUS_OK ||
	    verifier_number(v, bundle) != STATUS_OK)
		return STATUS_REJECTED;
	if (json_object_get(bundle, "pith_number") == NULL)
		return verifier_fail(v, "pith_number is missing");
	verifier_say(v, CHECK_PASSED, "number %s", v->number);
	if (events_check(v, bundle) != STATUS_OK ||
	    creation_check(v, events) != STATUS_OK ||
	    state_check(v, bundle) != STATUS_OK)
		return STATUS_REJECTED;
	v->record.level = LEVEL_BUNDLE;
	bundle_facts(v, bundle);
	return STATUS_OK;
}
