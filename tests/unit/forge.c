#include <sodium.h>
#include <stdlib.h>

#include "alias/alias.h"
#include "forge.h"
#include "record/bundle.h"

#define OR(text, otherwise) ((text) != NULL ? (text) : (otherwise))

struct pair {
	struct key public;
	uint8_t secret[crypto_sign_SECRETKEYBYTES];
};

static struct pair
pair_make(enum forge_key key)
{
	uint8_t seed[crypto_sign_SEEDBYTES] = { (uint8_t)key };
	struct digest digest;
	struct pair pair;

	if (sodium_init() < 0)
		abort();
	crypto_sign_seed_keypair(pair.public.bytes, pair.secret, seed);
	digest_compute(str_make(pair.public.bytes, KEY_SIZE), &digest);
	memcpy(pair.public.fingerprint, digest.bytes, FINGERPRINT_SIZE);
	return pair;
}

void
forge_trust(struct keyring *ring, enum forge_key key)
{
	struct pair pair = pair_make(key);
	char base64[KEY_BASE64_SIZE];

	keyring_add(ring, str_from(key_base64(&pair.public, base64)));
}

/* Appends a signature block, which names digest in field. */
static void
signature_add(struct buf *out, const char *field, const struct digest *digest,
    enum forge_key key)
{
	char hex[DIGEST_HEX_SIZE], print[FINGERPRINT_HEX_SIZE], base64[96];
	uint8_t signature[crypto_sign_BYTES];
	struct pair pair = pair_make(key);

	crypto_sign_detached(
	    signature, NULL, digest->bytes, DIGEST_SIZE, pair.secret);
	buf_printf(out,
	    "{\"%s\":\"%s\",\"public_key_fingerprint\":\"%s\","
	    "\"signature_b64\":\"%s\"}",
	    field, digest_hex(digest, hex),
	    fingerprint_hex(pair.public.fingerprint, print),
	    sodium_bin2base64(base64, sizeof(base64), signature,
		sizeof(signature), sodium_base64_VARIANT_ORIGINAL));
}

/* Appends an object, less omit, hashes it, and leaves it open for more. */
static void
object_open(struct buf *out, const json_t *object, const char *const *omit,
    struct digest *digest)
{
	size_t start = out->len;

	canon_write(out, object, omit, CANON_UTF8);
	digest_compute(str_skip(buf_str(out), start), digest);
	if (--out->len > start + 1)
		buf_add_byte(out, ',');
}

static void
event_seal(struct buf *out, const json_t *event, enum forge_key key)
{
	static const char *const omit[] = { "signature", "content_sha256",
		"event_id", NULL };
	char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	object_open(out, event, omit, &digest);
	digest_hex(&digest, hex);
	buf_printf(out,
	    "\"content_sha256\":\"%s\",\"event_id\":\"sha256:%s\","
	    "\"signature\":",
	    hex, hex);
	signature_add(out, "signs", &digest, key);
	buf_add_byte(out, '}');
}

static void
events_add(struct buf *out, const json_t *events, enum forge_key key, bool seal)
{
	buf_add_cstr(out, "\"events\":[");
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);

		if (i > 0)
			buf_add_byte(out, ',');
		if (seal && json_is_object(event))
			event_seal(out, event, key);
		else
			canon_write(out, event, NULL, CANON_UTF8);
	}
	buf_add_byte(out, ']');
}

static void
state_add(struct buf *out, const json_t *state, bool seal)
{
	static const char *const omit[] = { "state_sha256", NULL };
	char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	buf_add_cstr(out, "\"state\":");
	if (!seal || !json_is_object(state)) {
		canon_write(out, state, NULL, CANON_UTF8);
		return;
	}
	object_open(out, state, omit, &digest);
	buf_printf(out, "\"state_sha256\":\"%s\"}", digest_hex(&digest, hex));
}

/* Parses text, and if it is an object, empties it for the rewriting. */
static bool
object_take(struct json_doc *doc, struct buf *text)
{
	struct error err;

	if (json_doc_parse(doc, buf_str(text), &err) != STATUS_OK ||
	    !json_is_object(doc->root)) {
		json_doc_free(doc);
		return false;
	}
	text->len = 0;
	return true;
}

bool
forge_seal(struct buf *bundle, enum forge_key key, unsigned layers)
{
	static const char *const omit[] = { "bundle_signature", "events",
		"state", NULL };
	struct digest digest;
	struct json_doc doc;

	if (!object_take(&doc, bundle))
		return false;
	object_open(bundle, doc.root, omit, &digest);
	events_add(bundle, json_object_get(doc.root, "events"), key,
	    layers & SEAL_EVENTS);
	buf_add_byte(bundle, ',');
	state_add(
	    bundle, json_object_get(doc.root, "state"), layers & SEAL_STATE);
	buf_add_byte(bundle, '}');
	json_doc_free(&doc);

	if (!object_take(&doc, bundle))
		return false;
	object_open(bundle, doc.root, NULL, &digest);
	buf_add_cstr(bundle, "\"bundle_signature\":");
	signature_add(bundle, "bundle_sha256", &digest, key);
	buf_add_byte(bundle, '}');
	json_doc_free(&doc);
	return true;
}

/* Appends the members that give the record and its digest. */
static void
record_add(struct buf *out, const struct forgery *f, struct digest *digest)
{
	char hex[DIGEST_HEX_SIZE];
	size_t start;

	texthash_compute(STR(FORGE_TITLE), digest);
	buf_add_cstr(out, "\"canonical_record\":");
	start = out->len;
	buf_printf(out,
	    "{\"metadata\":{\"abstract_canon_sha256\":\"00\",\"license\":\"\","
	    "\"primary_cat\":\"math.CO\","
	    "\"submitted_at\":\"2024-12-31T23:59:59Z\","
	    "\"title_canon_sha256\":\"%s\"},\"schema_version\":\"1.0\","
	    "\"source\":{\"id\":\"%s\",\"kind\":\"arxiv\",\"version\":%u}}",
	    digest_hex(digest, hex), f->id, f->version > 0 ? f->version : 1);
	digest_compute(str_skip(buf_str(out), start), digest);
	buf_printf(
	    out, ",\"canonical_sha256\":\"%s\"", digest_hex(digest, hex));
}

static const char *
number_of(const struct forgery *forgery, char full[NUMBER_FULL_SIZE])
{
	struct buf record = { 0 };
	struct digest digest;

	record_add(&record, forgery, &digest);
	buf_free(&record);
	return number_full(&digest, 2024, full);
}

void
forge_record(struct buf *out, const struct forgery *forgery)
{
	struct digest digest;

	buf_set(out, STR("{"));
	record_add(out, forgery, &digest);
	buf_add_cstr(out, ",\"receipt\":");
	signature_add(out, "canonical_sha256", &digest, forgery->key);
	buf_add_byte(out, '}');
}

void
forge_event(struct buf *out, const struct forgery *forgery, const char *type,
    const char *payload)
{
	char number[NUMBER_FULL_SIZE];
	struct buf text = { 0 };
	struct json_doc doc;

	buf_printf(&text,
	    "{\"created_at\":\"2026-07-01T00:00:00Z\",\"event_type\":\"%s\","
	    "\"payload\":%s,\"subject_pith_number\":\"%s\"}",
	    type, payload, number_of(forgery, number));
	if (!object_take(&doc, &text))
		abort();
	event_seal(out, doc.root, forgery->key);
	json_doc_free(&doc);
	buf_free(&text);
}

/* Adds the state that the events give, and then the forgery's other events. */
static void
bundle_finish(struct buf *bundle, const struct forgery *forgery)
{
	struct buf merged = { 0 };
	struct json_doc doc;

	buf_printf(&merged, "%s]}", buf_cstr(bundle));
	if (!object_take(&doc, &merged) ||
	    !merge_write(&merged, NULL, doc.root, CANON_UTF8))
		abort();
	buf_printf(bundle, "%s],\"state\":%s}", OR(forgery->events, ""),
	    buf_cstr(&merged));
	forge_seal(bundle, forgery->key, SEAL_STATE);
	json_doc_free(&doc);
	buf_free(&merged);
}

void
forge_bundle(struct buf *out, const struct forgery *forgery)
{
	char number[NUMBER_FULL_SIZE];
	struct buf record = { 0 };
	struct digest digest;

	buf_set(out, STR("{\"bundle_type\":\"pith_open_graph_bundle\","));
	record_add(out, forgery, &digest);
	number_of(forgery, number);
	buf_printf(out,
	    ",\"pith_number\":\"%s\",\"short_pith_number\":\"pith:%.8s\","
	    "\"built_at\":\"%s\",\"mirror_hints\":[%s],"
	    "\"source_aliases\":[{\"alias_value\":\"%s\"}],\"events\":[",
	    number, number + strlen("pith:YYYY:"),
	    OR(forgery->built_at, "2026-08-01T00:00:00Z"),
	    OR(forgery->hints, ""), OR(forgery->doi, forgery->id));
	forge_record(&record, forgery);
	forge_event(out, forgery, "record_created", buf_cstr(&record));
	buf_add_byte(out, ',');
	forge_event(out, forgery, "graph_snapshot",
	    "{\"graph_snapshot\":{\"paper\":{\"title\":\"" FORGE_TITLE
	    "\",\"authors_text\":\"" FORGE_AUTHORS "\"}}}");
	bundle_finish(out, forgery);
	buf_free(&record);
}

void
forge_edit(
    struct buf *text, const char *anchor, const char *old, const char *new)
{
	const char *start = buf_cstr(text), *at = strstr(start, anchor);
	struct buf edited = { 0 };

	if (at == NULL || (at = strstr(at, old)) == NULL)
		abort();
	buf_printf(&edited, "%.*s%s%s", (int)(at - start), start, new,
	    at + strlen(old));
	buf_free(text);
	*text = edited;
}
