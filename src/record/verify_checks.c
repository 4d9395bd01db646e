/* The checks that every kind of document shares. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "record/texthash.h"
#include "record/verify_private.h"

void
verifier_say(struct verifier *v, enum check_result result, const char *fmt, ...)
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
	canon_write(&v->canon, value, omit, mode);
	digest_compute(buf_str(&v->canon), digest);
}

/*
 * The registry may hash either escaping.  Both spell one value, so both are
 * safe.
 */
enum status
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

enum status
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

static enum status
facts_take(struct verifier *v, const json_t *canonical)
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
	record->license = json_get_str(metadata, "license");
	record->submitted_at = json_get_str(metadata, "submitted_at");
	if (record->submitted_at.len < 4 ||
	    !str_to_uint(str_head(record->submitted_at, 4), 9999, &year))
		return verifier_fail(v,
		    "canonical_record: submitted_at does not start with a "
		    "year");
	record->year = (unsigned)year;
	return STATUS_OK;
}

enum status
verifier_record(struct verifier *v, const json_t *holder)
{
	const json_t *canonical = json_object_get(holder, "canonical_record");
	const char *lacks = shape_lacks(canonical);
	char hex[DIGEST_HEX_SIZE];

	if (lacks != NULL)
		return verifier_fail(
		    v, "canonical_record is not a record: it has no %s", lacks);
	if (facts_take(v, canonical) != STATUS_OK)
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

enum status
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

enum status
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

enum status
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

bool
verifier_title_matches(const struct verifier *v, struct str title)
{
	const json_t *metadata =
	    json_object_get(v->canonical_record, "metadata");

	return title.ptr != NULL &&
	    texthash_matches(
		title, json_get_str(metadata, "title_canon_sha256"));
}
