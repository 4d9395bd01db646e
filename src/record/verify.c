/*
 * Tells the kinds of document apart, and makes the only proof that one passed.
 */
#include <pthread.h>
#include <stdlib.h>

#include "alias/alias.h"
#include "base/text.h"
#include "record/page.h"
#include "record/verify_private.h"

/*
 * Parsed, a document can take 80 times its size.  Larger ones than this go one
 * at a time, so that memory does not grow with the number of cores.
 */
#define LARGE_DOCUMENT (64 * KIB)

struct verified {
	struct record record;
	struct buf facts; /* what record borrows from */
	struct buf kept, keys;
	struct str bytes;
};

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
		    "the text is UTF-16; save it as UTF-8, or download it "
		    "again");
	if (page_subject(text, verdict->names))
		return error_set(err, STATUS_REJECTED,
		    "a saved page carries no signature; to get the signed "
		    "record, run 'pith resolve %s'",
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
		    "not a Pith document; expected a bundle, a state, "
		    "or a canonical_record with its receipt");
	memcpy(verdict->names, alias.value, NUMBER_SIZE);
	verdict->only_names = true;
	return error_set(err, STATUS_REJECTED,
	    "it names a number but carries no signature; to get "
	    "the signed record, run 'pith resolve %s'",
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
	/* Whatever calls itself a bundle stands or falls as one. */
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
	struct unpack in = { STR_NONE, false };

	v->record.signers = buf_str(&v->signers);
	record_pack(&v->record, &verified->facts);
	in.rest = buf_str(&verified->facts);
	record_unpack(&in, &verified->record);
	verified->record.digest = v->record.digest;
	for (size_t at = 0; at < v->signers.len; at += FINGERPRINT_SIZE)
		buf_add(&verified->keys,
		    str_make(keyring_find(v->keys, v->signers.ptr + at)->bytes,
			KEY_SIZE));
	verified->kept = v->kept;
	v->kept = (struct buf){ 0 };
	verified->bytes =
	    v->record.level == LEVEL_BUNDLE ? text : buf_str(&verified->kept);
	return verified;
}

static void
verifier_free(struct verifier *v)
{
	buf_free(&v->canon);
	buf_free(&v->signers);
	buf_free(&v->title);
	buf_free(&v->dois);
	buf_free(&v->hints);
	buf_free(&v->kept);
}

enum status
document_verify(struct str text, const struct keyring *keys,
    const struct verify_observer *observer, struct verdict *verdict,
    struct error *err)
{
	static pthread_mutex_t large = PTHREAD_MUTEX_INITIALIZER;
	struct verifier v = { .keys = keys, .observer = observer, .err = err };
	struct str trimmed = str_trim(text_skip_bom(text));
	struct json_doc doc;

	*verdict = (struct verdict){ 0 };
	if (text.len <= LIMIT_DOCUMENT_BYTES &&
	    !str_starts(trimmed, STR("{")) && !str_starts(trimmed, STR("[")))
		return not_json(trimmed, verdict, err);
	if (text.len > LARGE_DOCUMENT)
		pthread_mutex_lock(&large);
	if (json_doc_parse(&doc, text, err) == STATUS_OK) {
		buf_reserve(&v.canon, text.len);
		if (root_verify(&v, doc.root, verdict) == STATUS_OK)
			verdict->verified = verified_make(&v, text);
		else if (v.number[0] != '\0')
			number_from_digest(&v.record.digest, verdict->names);
	}
	verdict->creation = v.creation;
	json_doc_free(&doc);
	verifier_free(&v);
	if (text.len > LARGE_DOCUMENT)
		pthread_mutex_unlock(&large);
	return verdict->verified != NULL ? STATUS_OK : STATUS_REJECTED;
}

const struct record *
verified_record(const struct verified *verified)
{
	return &verified->record;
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
