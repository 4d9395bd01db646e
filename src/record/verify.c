/*
 * The verifier.  First the checks that all documents share; then records and
 * states outside a bundle, of which only the receipt is signed; then bundles;
 * and last, telling the kinds apart.  It makes the only proof that a document
 * passed.
 */

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "alias/alias.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "record/bundle.h"
#include "record/site.h"
#include "record/verify.h"

/*
 * Parsed, a document can take 80 times its size.  So that memory does not grow
 * with the number of cores, those being verified at once share this many bytes,
 * and a larger one goes alone.
 */
#define BYTES_AT_ONCE (4 * MIB)

static struct {
	pthread_mutex_t lock;
	pthread_cond_t freed;
	size_t used;
} budget = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 };

struct verified {
	struct record record;
	struct buf facts; /* what record borrows from */
	struct buf kept, keys;
	struct str bytes;
	int64_t time;
};

/* One verification under way.  record borrows from the JSON and the buffers. */
struct verifier {
	const struct keyring *keys;
	const struct verify_observer *observer;
	struct error *err;
	struct record record;
	char number[NUMBER_FULL_SIZE]; /* set once the record is hashed */
	const json_t *canonical_record;
	size_t creation; /* as in struct verdict */
	int64_t
	    issued; /* when a lone record's receipt says that it was signed */
	struct canon_memo memo; /* of a bundle; else empty */
	struct buf canon;       /* scratch */
	struct buf signers, title, dois, hints, cross_cats;
	struct buf kept;            /* a lone record, reduced */
	bool invalid[LIMIT_EVENTS]; /* which events failed their checks */
};

#define verifier_fail(v, ...) error_set((v)->err, STATUS_REJECTED, __VA_ARGS__)

static void PRINTF_LIKE(3, 4) verifier_say(
    struct verifier *v, enum check_result result, const char *fmt, ...)
{
	char text[sizeof(v->err->text)];
	va_list ap;

	if (v->observer == NULL || v->observer->check == NULL)
		return;
	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	v->observer->check(result, text, v->observer->arg);
}

static void
value_hash(struct verifier *v, const json_t *value, const char *const *omit,
    enum canon_mode mode, struct digest *digest)
{
	v->canon.len = 0;
	canon_rewrite(&v->canon, &v->memo, value, omit, mode);
	digest_compute(buf_str(&v->canon), digest);
}

/*
 * Hashes value, less the members in omit, and compares that with the digest in
 * holder[field].  The registry may have hashed either escaping.  Both spell one
 * value, so both are safe to accept.
 */
static enum status
verifier_hash(struct verifier *v, const json_t *value, const char *const *omit,
    const json_t *holder, const char *field, struct digest *digest)
{
	struct str claim = json_get_str(holder, field);
	char hex[DIGEST_HEX_SIZE];
	struct digest escaped;

	value_hash(v, value, omit, CANON_UTF8, digest);
	if (digest_is(digest, claim))
		return STATUS_OK;
	if (claim.ptr == NULL)
		return verifier_fail(v, "%s is missing", field);
	value_hash(v, value, omit, CANON_ASCII, &escaped);
	if (!digest_is(&escaped, claim))
		return verifier_fail(v,
		    "%s is %.*s, but the content hashes to %s; it was altered",
		    field, STR_ARG(claim), digest_hex(digest, hex));
	*digest = escaped;
	return STATUS_OK;
}

/*
 * Checks a signature under the trusted keys, and adds its key to the signers.
 */
static enum status
verifier_signature(
    struct verifier *v, const json_t *block, const struct digest *digest)
{
	const struct key *key = signature_check(block, digest, v->keys, v->err);

	if (key == NULL)
		return STATUS_REJECTED;
	for (size_t at = 0; at < v->signers.len; at += FINGERPRINT_SIZE)
		if (memcmp(v->signers.ptr + at, key->fingerprint,
			FINGERPRINT_SIZE) == 0)
			return STATUS_OK;
	buf_add(&v->signers, str_make(key->fingerprint, FINGERPRINT_SIZE));
	return STATUS_OK;
}

/*
 * One key signs every kind of digest, with nothing to tell them apart.  Without
 * this, a bundle and its signature would pass for a record and its receipt.
 */
static const char *
shape_lacks(const json_t *record)
{
	static const char *const needed[] = { "submitted_at",
		"title_canon_sha256", "abstract_canon_sha256" };
	const json_t *metadata = json_object_get(record, "metadata");

	if (json_object_get(record, "schema_version") == NULL)
		return "schema_version";
	if (!json_is_object(json_object_get(record, "source")))
		return "source";
	if (!json_is_object(metadata))
		return "metadata";
	for (size_t i = 0; i < COUNT(needed); i++)
		if (json_object_get(metadata, needed[i]) == NULL)
			return needed[i];
	return NULL;
}

static void
cross_cats_read(struct verifier *v, const json_t *metadata)
{
	const json_t *cats = json_object_get(metadata, "cross_cats_sorted");

	v->cross_cats.len = 0;
	for (size_t i = 0; i < json_array_size(cats); i++) {
		if (i > 0)
			buf_add_byte(&v->cross_cats, ' ');
		buf_add(&v->cross_cats, json_str(json_array_get(cats, i)));
	}
	v->record.cross_cats = buf_str(&v->cross_cats);
}

static enum status
facts_read(struct verifier *v, const json_t *canonical)
{
	const json_t *source = json_object_get(canonical, "source");
	const json_t *metadata = json_object_get(canonical, "metadata");
	json_int_t version =
	    json_integer_value(json_object_get(source, "version"));
	struct record *record = &v->record;
	uint64_t year;

	record->source_kind = json_get_str(source, "kind");
	record->source_id = json_get_str(source, "id");
	record->version =
	    version > 0 && version <= INT_MAX ? (unsigned)version : 0;
	record->primary_cat = json_get_str(metadata, "primary_cat");
	cross_cats_read(v, metadata);
	record->license = json_get_str(metadata, "license");
	record->submitted_at = json_get_str(metadata, "submitted_at");
	if (record->submitted_at.len < 4 ||
	    !str_to_uint(str_head(record->submitted_at, 4), 9999, &year))
		return verifier_fail(v,
		    "canonical_record: submitted_at does not start with a year");
	record->year = (unsigned)year;
	return STATUS_OK;
}

/*
 * Checks the shape of holder's canonical_record, hashes it and reads its facts.
 */
static enum status
verifier_record(struct verifier *v, const json_t *holder)
{
	const json_t *canonical = json_object_get(holder, "canonical_record");
	const char *lacks = shape_lacks(canonical);
	char hex[DIGEST_HEX_SIZE];

	if (lacks != NULL)
		return verifier_fail(
		    v, "canonical_record is not a record: it has no %s", lacks);
	if (facts_read(v, canonical) != STATUS_OK)
		return STATUS_REJECTED;
	/*
	 * A lone record may state its digest only in the receipt, or nowhere.
	 */
	if (json_object_get(holder, "canonical_sha256") == NULL)
		holder = json_object_get(holder, "receipt");
	if (json_object_get(holder, "canonical_sha256") == NULL)
		value_hash(v, canonical, NULL, CANON_UTF8, &v->record.digest);
	else if (verifier_hash(v, canonical, NULL, holder, "canonical_sha256",
		     &v->record.digest) != STATUS_OK)
		return error_prefix(v->err, "record");
	v->canonical_record = canonical;
	verifier_say(v, CHECK_PASSED, "record digest %s",
	    digest_hex(&v->record.digest, hex));
	record_number(&v->record, v->number);
	return STATUS_OK;
}

/* Checks holder's pith_number and short_pith_number, where it has them. */
static enum status
verifier_number(struct verifier *v, const json_t *holder)
{
	const json_t *full = json_object_get(holder, "pith_number");
	const json_t *brief = json_object_get(holder, "short_pith_number");
	struct str prefix = json_str(brief);

	if (full != NULL && !str_is(json_str(full), v->number))
		return verifier_fail(v,
		    "pith_number is %.*s, but the record's number is %s",
		    STR_ARG(json_str(full)), v->number);
	str_take_ci(&prefix, "pith:");
	if (brief != NULL && !json_is_null(brief) &&
	    (prefix.len == 0 || !number_has_prefix(&v->record.digest, prefix)))
		return verifier_fail(v,
		    "short_pith_number is %.*s, but the record's number is %s",
		    STR_ARG(json_str(brief)), v->number);
	return STATUS_OK;
}

/* Checks holder's receipt against the record. */
static enum status
verifier_receipt(struct verifier *v, const json_t *holder)
{
	const json_t *receipt = json_object_get(holder, "receipt");
	const json_t *claim = json_object_get(receipt, "canonical_sha256");

	if (claim != NULL && !digest_is(&v->record.digest, json_str(claim)))
		return verifier_fail(
		    v, "receipt: canonical_sha256 is another record's");
	if (verifier_signature(v, receipt, &v->record.digest) != STATUS_OK)
		return error_prefix(v->err, "receipt");
	verifier_say(v, CHECK_PASSED, "receipt signature, key %.*s",
	    STR_ARG(json_get_str(receipt, "public_key_fingerprint")));
	return STATUS_OK;
}

/*
 * Checks a state's digest, and that it names the record.  Leaves what was
 * hashed in v->canon.
 */
static enum status
verifier_state(struct verifier *v, const json_t *state)
{
	static const char *const omit[] = { "state_sha256", NULL };
	struct str number = json_get_str(state, "pith_number");
	struct digest digest;

	if (!json_is_object(state))
		return verifier_fail(v, "the state is missing");
	if (verifier_hash(v, state, omit, state, "state_sha256", &digest) !=
	    STATUS_OK)
		return error_prefix(v->err, "state");
	if (!str_is(number, v->number))
		return verifier_fail(v,
		    "state: pith_number is %.*s, but the record's number is %s",
		    STR_ARG(number), v->number);
	if (!json_equal(json_object_get(json_object_get(state, "current"),
			    "canonical_record"),
		v->canonical_record))
		return verifier_fail(
		    v, "state: it holds another canonical_record");
	verifier_say(v, CHECK_PASSED, "state digest, number and record");
	return STATUS_OK;
}

/* An unsigned title is kept only if it has the hash that the record gives. */
static void
title_offer(struct verifier *v, struct str title)
{
	if (v->record.title.ptr != NULL ||
	    !title_has_hash(title, v->canonical_record))
		return;
	text_collapse(&v->title, title);
	v->record.title = buf_str(&v->title);
}

/* Writes what is kept as a document that verifies in its turn. */
static void
kept_write(struct verifier *v, const json_t *receipt)
{
	char hex[DIGEST_HEX_SIZE];
	struct buf *out = &v->kept;

	buf_printf(out,
	    "{\"record_type\":\"pith_number_record\",\"pith_number\":\"%s\","
	    "\"canonical_sha256\":\"%s\",\"canonical_record\":",
	    v->number, digest_hex(&v->record.digest, hex));
	canon_write(out, v->canonical_record, NULL, CANON_UTF8);
	buf_add(out, STR(",\"receipt\":"));
	canon_write(out, receipt, NULL, CANON_UTF8);
	if (v->record.title.ptr != NULL) {
		buf_add(out, STR(",\"paper\":{\"title\":"));
		canon_write_string(out, v->record.title, CANON_UTF8);
		buf_add_byte(out, '}');
	}
	buf_add(out, STR("}\n"));
}

/*
 * Checks the receipt of a record outside a bundle, and reduces the document to
 * what that proves.  offered says whether it had a title, right or wrong.
 */
static enum status
lone_finish(struct verifier *v, const json_t *holder, bool offered)
{
	const json_t *receipt = json_object_get(holder, "receipt");
	char hex[DIGEST_HEX_SIZE];

	if (receipt == NULL || json_is_null(receipt))
		return verifier_fail(v,
		    "the record has no receipt, so nothing proves it; its digest is %s; to get it signed, run 'pith resolve %s'",
		    digest_hex(&v->record.digest, hex), v->number);
	if (verifier_receipt(v, holder) != STATUS_OK)
		return STATUS_REJECTED;
	if (v->record.title.ptr != NULL)
		verifier_say(
		    v, CHECK_PASSED, "title hash (which ignores letter case)");
	else if (offered)
		verifier_say(v, CHECK_WARNING,
		    "the title misses its hash, and is dropped");
	verifier_say(v, CHECK_NOTE,
	    "only the record is signed, so authors, abstract and listed aliases are dropped");
	v->record.level = LEVEL_RECORD;
	if (!timestamp_parse(json_get_str(receipt, "signed_at"), &v->issued) &&
	    !timestamp_parse(v->record.submitted_at, &v->issued))
		v->issued = 0;
	kept_write(v, receipt);
	/*
	 * The canonical form can be longer than the original, and the cache
	 * must be able to verify it again.
	 */
	if (v->kept.len > LIMIT_DOCUMENT_BYTES)
		return verifier_fail(v, "larger than the limit of %zu MiB",
		    LIMIT_DOCUMENT_BYTES / MIB);
	return STATUS_OK;
}

static enum status
lone_record_verify(struct verifier *v, const json_t *document)
{
	struct str title =
	    json_get_str(json_object_get(document, "paper"), "title");

	if (verifier_record(v, document) != STATUS_OK ||
	    verifier_number(v, document) != STATUS_OK)
		return STATUS_REJECTED;
	verifier_say(v, CHECK_PASSED, "number %s", v->number);
	title_offer(v, title);
	return lone_finish(v, document, title.ptr != NULL);
}

static enum status
lone_state_verify(struct verifier *v, const json_t *state)
{
	const json_t *current = json_object_get(state, "current");
	const json_t *payload = json_object_get(
	    json_object_get(current, "record_created"), "payload");
	const json_t *snapshots = json_object_get(current, "graph_snapshots");

	if (payload == NULL)
		return verifier_fail(
		    v, "state: it has no record_created, and so no receipt");
	if (verifier_record(v, payload) != STATUS_OK ||
	    verifier_state(v, state) != STATUS_OK)
		return STATUS_REJECTED;
	verifier_say(v, CHECK_PASSED, "number %s", v->number);
	for (size_t i = json_array_size(snapshots); i > 0; i--)
		title_offer(v,
		    json_get_str(snapshot_part(
				     json_array_get(snapshots, i - 1), "paper"),
			"title"));
	return lone_finish(v, payload, json_array_size(snapshots) > 0);
}

static enum status
bundle_signature_check(struct verifier *v, const json_t *bundle)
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

/*
 * The trusted keys, and those listed in the bundle, whose signature has held.
 */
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
 * Whether merging the events gives the bundle's state.  v->canon must still
 * hold the state's canonical form, as verifier_state hashed it.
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

static enum status
bundle_verify(struct verifier *v, const json_t *bundle)
{
	const json_t *events = json_object_get(bundle, "events");

	if (json_array_size(events) > LIMIT_EVENTS)
		return verifier_fail(
		    v, "more events than the limit of %d", LIMIT_EVENTS);
	if (bundle_signature_check(v, bundle) != STATUS_OK ||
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
	bundle_facts(bundle, v->invalid, &v->record, &v->dois, &v->hints);
	if (v->record.title_unhashed)
		verifier_say(v, CHECK_WARNING, TITLE_UNHASHED);
	else if (v->record.title.ptr != NULL)
		verifier_say(v, CHECK_PASSED, "title hash");
	return STATUS_OK;
}

bool
document_is_pith(struct str text)
{
	return str_find(text, STR("\"canonical_record\"")) < text.len ||
	    str_find(text, STR("\"pith_open_graph_")) < text.len;
}

static enum status
not_json(struct str text, struct verdict *verdict, struct error *err)
{
	if (str_starts(text, STR("\xff\xfe")) ||
	    str_starts(text, STR("\xfe\xff")))
		return error_set(err, STATUS_REJECTED,
		    "the text is UTF-16; save it as UTF-8, or download it again");
	if (page_subject(text, verdict->names))
		return error_set(err, STATUS_REJECTED,
		    "a saved page carries no signature; to get the signed record, run 'pith resolve %s'",
		    verdict->names);
	return error_set(err, STATUS_REJECTED,
	    "%s; expected a bundle, state or record in JSON",
	    text.len == 0            ? "it is empty"
		: page_is_html(text) ? "it is a web page"
				     : "it is not a JSON object");
}

static enum status
only_names(const json_t *root, struct verdict *verdict, struct error *err)
{
	struct alias alias;

	if (alias_parse(json_get_str(root, "pith_number"), &alias, err) !=
		STATUS_OK ||
	    !alias_is_full_number(&alias))
		return error_set(err, STATUS_REJECTED,
		    "not a Pith document; expected a bundle, a state, or a canonical_record with its receipt");
	memcpy(verdict->names, alias.value, NUMBER_SIZE);
	verdict->only_names = true;
	return error_set(err, STATUS_REJECTED,
	    "it names a number but carries no signature; to get the signed record, run 'pith resolve %s'",
	    verdict->names);
}

static bool
has(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value != NULL && !json_is_null(value);
}

static enum status
root_verify(struct verifier *v, const json_t *root, struct verdict *verdict)
{
	/*
	 * A document that calls itself a bundle must verify as one.  It is
	 * never lowered to a record.
	 */
	if (has(root, "bundle_signature") || has(root, "bundle_type"))
		return bundle_verify(v, root);
	if (has(root, "canonical_record")) {
		verdict->only_names = !has(root, "receipt");
		return lone_record_verify(v, root);
	}
	if (has(root, "state_sha256") || has(root, "state_type"))
		return lone_state_verify(v, root);
	return only_names(root, verdict, v->err);
}

static struct verified *
verified_make(struct verifier *v, struct str text)
{
	struct verified *verified = xcalloc(1, sizeof(*verified));
	struct decoder in = { STR_NONE, false };

	v->record.signers = buf_str(&v->signers);
	record_encode(&v->record, &verified->facts);
	in.rest = buf_str(&verified->facts);
	record_decode(&in, &verified->record);
	verified->record.digest = v->record.digest;
	for (size_t at = 0; at < v->signers.len; at += FINGERPRINT_SIZE)
		buf_add(&verified->keys,
		    str_make(keyring_find(v->keys, v->signers.ptr + at)->bytes,
			KEY_SIZE));
	verified->time =
	    v->record.level == LEVEL_BUNDLE ? v->record.built : v->issued;
	verified->kept = v->kept;
	v->kept = (struct buf){ 0 };
	verified->bytes =
	    v->record.level == LEVEL_BUNDLE ? text : buf_str(&verified->kept);
	return verified;
}

static void
verifier_free(struct verifier *v)
{
	buf_free(&v->memo.text);
	buf_free(&v->canon);
	buf_free(&v->cross_cats);
	buf_free(&v->signers);
	buf_free(&v->title);
	buf_free(&v->dois);
	buf_free(&v->hints);
	buf_free(&v->kept);
}

static void
budget_acquire(size_t bytes)
{
	pthread_mutex_lock(&budget.lock);
	while (budget.used > 0 && budget.used + bytes > BYTES_AT_ONCE)
		pthread_cond_wait(&budget.freed, &budget.lock);
	budget.used += bytes;
	pthread_mutex_unlock(&budget.lock);
}

static void
budget_release(size_t bytes)
{
	pthread_mutex_lock(&budget.lock);
	budget.used -= bytes;
	pthread_cond_broadcast(&budget.freed);
	pthread_mutex_unlock(&budget.lock);
}

enum status
document_verify(struct str text, const struct keyring *keys,
    const struct verify_observer *observer, struct verdict *verdict,
    struct error *err)
{
	struct verifier v = { .keys = keys, .observer = observer, .err = err };
	struct str trimmed = str_trim(text_skip_bom(text));
	struct json_doc doc;

	*verdict = (struct verdict){ 0 };
	if (text.len <= LIMIT_DOCUMENT_BYTES &&
	    !str_starts(trimmed, STR("{")) && !str_starts(trimmed, STR("[")))
		return not_json(trimmed, verdict, err);
	budget_acquire(text.len);
	if (json_doc_parse(&doc, text, err) == STATUS_OK) {
		buf_reserve(&v.memo.text, text.len);
		buf_reserve(&v.canon, text.len);
		if (root_verify(&v, doc.root, verdict) == STATUS_OK)
			verdict->verified = verified_make(&v, text);
		else if (v.number[0] != '\0')
			number_from_digest(&v.record.digest, verdict->names);
	}
	verdict->creation = v.creation;
	json_doc_free(&doc);
	verifier_free(&v);
	budget_release(text.len);
	return verdict->verified != NULL ? STATUS_OK : STATUS_REJECTED;
}

const struct record *
verified_record(const struct verified *verified)
{
	return &verified->record;
}

int64_t
verified_time(const struct verified *verified)
{
	int64_t now = timestamp_now();

	return verified->time < now ? verified->time : now;
}

struct str
verified_bytes(const struct verified *verified)
{
	return verified->bytes;
}

struct str
verified_keys(const struct verified *verified)
{
	return buf_str(&verified->keys);
}

void
verified_free(struct verified *verified)
{
	if (verified == NULL)
		return;
	buf_free(&verified->facts);
	buf_free(&verified->kept);
	buf_free(&verified->keys);
	free(verified);
}
