/*
 * The verifier.  Each input is tried as it is, and then signed anew with a
 * trusted key, so that mutations reach the checks behind the signatures.
 */

#include "../unit/forge.h"
#include "fuzz.h"
#include "record/canon.h"
#include "record/verify.h"

/* Either canonical form reads back as the value that it was made from. */
static void
canon_check(const json_t *value, enum canon_mode mode)
{
	struct buf text = { 0 };
	struct json_doc again;
	struct error err;

	canon_write(&text, value, NULL, mode);
	REQUIRE(json_doc_parse(&again, buf_str(&text), &err) == STATUS_OK);
	REQUIRE(json_equal(value, again.root));
	json_doc_free(&again);
	buf_free(&text);
}

/* jansson by itself reads the same value. */
static void
jansson_check(const json_t *value, struct str text)
{
	json_malloc_t arena_alloc;
	json_free_t arena_release;
	json_t *plain;

	json_get_alloc_funcs(&arena_alloc, &arena_release);
	json_set_alloc_funcs(malloc, free);
	plain = json_loadb(text.ptr, text.len,
	    JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
	REQUIRE(json_equal(value, plain));
	json_decref(plain);
	json_set_alloc_funcs(arena_alloc, arena_release);
}

static void
json_check(struct str text)
{
	struct json_doc doc;
	struct error err;

	if (json_doc_parse(&doc, text, &err) == STATUS_OK) {
		REQUIRE(!json_is_truncated(text));
		jansson_check(doc.root, text_skip_bom(text));
		canon_check(doc.root, CANON_UTF8);
		canon_check(doc.root, CANON_ASCII);
	}
	json_doc_free(&doc);
}

/* What is kept of a document must verify in its turn, and say the same. */
static void
kept_check(const struct verified *verified, const struct keyring *keys)
{
	struct buf before = { 0 }, after = { 0 };
	struct verdict again;
	struct error err;

	REQUIRE(document_verify(verified_bytes(verified), keys, NULL, &again,
		    &err) == STATUS_OK);
	record_encode(verified_record(verified), &before);
	record_encode(verified_record(again.verified), &after);
	REQUIRE(str_eq(buf_str(&before), buf_str(&after)));
	verified_free(again.verified);
	buf_free(&before);
	buf_free(&after);
}

/* No receipt is ever signed anew, so no other record than a seed's can pass. */
static void
record_check(const struct record *record, const struct keyring *keys)
{
	REQUIRE(record_is_trusted(record, keys));
	REQUIRE(record->year == 2024);
	REQUIRE(str_is(record->source_id, "2501.00001") ||
	    str_is(record->source_id, "hep-th/9901001"));
	REQUIRE(record->level == LEVEL_BUNDLE || record->authors.ptr == NULL);
	REQUIRE(record->title.ptr == NULL || record->level == LEVEL_BUNDLE ||
	    str_is_ci(record->title, FORGE_TITLE));
}

static void
on_check(enum check_result result, const char *text, void *arg)
{
	(void)result;
	(void)arg;
	REQUIRE(text[0] != '\0');
}

static bool
passes(struct str text, const struct keyring *keys)
{
	static const struct verify_observer observer = { .check = on_check };
	struct error err = { 0 };
	struct verdict verdict;

	if (document_verify(text, keys, &observer, &verdict, &err) !=
	    STATUS_OK) {
		REQUIRE(verdict.verified == NULL);
		REQUIRE(err.status == STATUS_REJECTED && err.text[0] != '\0');
		return false;
	}
	record_check(verified_record(verdict.verified), keys);
	kept_check(verdict.verified, keys);
	verified_free(verdict.verified);
	return true;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct keyring keys;
	struct buf text = { 0 };

	if (keys.count == 0)
		forge_trust(&keys, KEY_TEST);
	json_check(str_make(data, size));
	passes(str_make(data, size), &keys);
	buf_set(&text, str_make(data, size));
	if (forge_seal(&text, KEY_TEST, SEAL_EVENTS | SEAL_STATE)) {
		if (passes(buf_str(&text), &keys) &&
		    forge_seal(&text, KEY_OTHER, 0))
			REQUIRE(!passes(buf_str(&text), &keys));
	}
	buf_free(&text);
	return 0;
}
