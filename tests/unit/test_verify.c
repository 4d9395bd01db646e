/* The verifier: one good document, damaged in one place at a time. */
#include "base/limits.h"
#include "base/timestamp.h"
#include "forge.h"
#include "record/site.h"
#include "record/verify.h"
#include "unit.h"

#define REAL_NUMBER "S7LOMCDFFAOHA62OLKBMD5VKGG"
#define UNSEALED (~0u)

#define EVENTS "\"events\":["
#define SNAPSHOT "\"event_type\":\"graph_snapshot\""
#define STATE "\"state\":{"

static const struct forgery paper = { .id = "2501.00001" };

/* Each test has its own process, and so its own copy of these. */
static struct keyring keys;
static struct buf text, said;
static struct verdict verdict;
static struct error err;

static int
setup(void **state)
{
	(void)state;
	keyring_init(&keys);
	forge_trust(&keys, KEY_TEST);
	forge_bundle(&text, &paper);
	return 0;
}

static int
teardown(void **state)
{
	(void)state;
	verified_free(verdict.verified);
	verdict.verified = NULL;
	keyring_free(&keys);
	buf_free(&text);
	buf_free(&said);
	return 0;
}

static void
on_check(enum check_result result, const char *what, void *arg)
{
	static const char *const names[] = { "passed", "note", "warning" };

	buf_printf(arg, "%s: %s\n", names[result], what);
}

static enum status
verify(void)
{
	struct verify_observer observer = { .check = on_check, .arg = &said };

	verified_free(verdict.verified);
	said.len = 0;
	return document_verify(
	    buf_str(&text), &keys, &observer, &verdict, &err);
}

static const struct record *
accepted(void)
{
	if (verify() != STATUS_OK)
		fail_msg("refused: %s", err.text);
	return verified_record(verdict.verified);
}

static void
refused(const char *why)
{
	if (verify() != STATUS_REJECTED)
		fail_msg("accepted, but wanted: %s", why);
	assert_null(verdict.verified);
	assert_int_equal(err.status, STATUS_REJECTED);
	assert_contains(err.text, why);
}

static void
test_bundle_facts(void **state)
{
	const struct record *record = accepted();

	(void)state;
	assert_int_equal(record->level, LEVEL_BUNDLE);
	assert_int_equal(record->year, 2024);
	assert_int_equal(record->version, 1);
	assert_int_equal(record->built, 1785542400 * SECOND);
	assert_int_equal(record->created, 1782864000 * SECOND);
	assert_str(record_arxiv_id(record), paper.id);
	assert_str(record->title, FORGE_TITLE);
	assert_str(record->authors, FORGE_AUTHORS);
	assert_str(record->license, "");
	assert_str(verified_bytes(verdict.verified), buf_cstr(&text));
	assert_contains(buf_cstr(&said), "passed: state reproduced");
}

static const struct {
	const char *anchor, *old, *new;
	unsigned layers;
	const char *why;
} damages[] = {
	{ "", "2026-08", "2027-08", UNSEALED, "bundle: bundle_sha256 is " },
	{ "", "bundle_sha256", "x", UNSEALED, "bundle_sha256 is missing" },
	{ "", "bundle_signature", "x", UNSEALED,
	    "bundle_signature is missing" },
	{ "bundle_sha256", "_b64\":\"", "_b64\":\"AAAA", UNSEALED,
	    "bundle: signature_b64 is not 64 bytes" },
	{ "bundle_sha256", "print\":\"", "print\":\"0", UNSEALED,
	    "bundle: public_key_fingerprint is not 32 hex" },
	{ "", "math.CO", "math.AG", 0, "record: canonical_sha256 is " },
	{ "", "schema_version", "x", 0, "it has no schema_version" },
	{ "", "title_canon", "x", 0, "it has no title_canon_sha256" },
	{ "", "2024-12", "late", 0, "does not start with a year" },
	{ "mirror_hints", "pith:2024", "pith:2025", 0,
	    "pith_number is pith:2025:" },
	{ "mirror_hints", "pith_number", "x", 0, "pith_number is missing" },
	{ "short_pith", "pith:", "pith:7", 0, "short_pith_number is pith:7" },
	{ EVENTS, "2026-07", "2026-06", 0,
	    "event 1 (record_created): content_sha256 is " },
	{ EVENTS, "sha256:", "sha255:", 0, "event_id is not its digest" },
	{ EVENTS, "Made-Up", "Other", 0,
	    "event 2 (graph_snapshot): content_sha256 is " },
	{ SNAPSHOT, "signature_b64", "x", 0,
	    "event 2 (graph_snapshot): signature_b64" },
	{ SNAPSHOT, "pith:2024", "pith:2025", SEAL_EVENTS,
	    "subject_pith_number is pith:2025:" },
	{ EVENTS, "record_created", "x", SEAL_EVENTS, "no record_created" },
	{ EVENTS, "math.CO", "math.AG", SEAL_EVENTS, "no record_created" },
	{ EVENTS, "receipt", "x", SEAL_EVENTS,
	    "receipt: the signature is missing" },
	{ "\"receipt\"", "256\":\"", "256\":\"0", SEAL_EVENTS,
	    "receipt: canonical_sha256 is another record's" },
	{ STATE, "Ada", "Eve", 0, "state: state_sha256 is " },
	{ STATE, "pith:2024", "pith:2025", SEAL_STATE,
	    "state: pith_number is" },
	{ STATE, "math.CO", "math.AG", SEAL_STATE, "another canonical_record" },
	{ STATE, "state", "x", 0, "the state is missing" },
};

static void
test_each_damage_is_named(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(damages); i++) {
		forge_bundle(&text, &paper);
		forge_edit(
		    &text, damages[i].anchor, damages[i].old, damages[i].new);
		if (damages[i].layers != UNSEALED)
			forge_seal(&text, KEY_TEST, damages[i].layers);
		refused(damages[i].why);
	}
}

static void
test_no_flipped_bit_passes(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < text.len; i += 3) {
		/*
		 * Not the bit for case, which hex digits may have either way.
		 */
		char bit = (char)(1 << unit_random(&seed) % 5);

		text.ptr[i] ^= bit;
		assert_int_equal(verify(), STATUS_REJECTED);
		text.ptr[i] ^= bit;
	}
	accepted();
}

static void
test_layout_is_not_signed(void **state)
{
	(void)state;
	forge_edit(&text, "", "{", "\xef\xbb\xbf\r\n{\r\n\t");
	forge_edit(&text, "", "Made-Up", "\\u004dade\\u002DUp");
	assert_str(accepted()->title, FORGE_TITLE);
}

/* Lists KEY_OTHER among the bundle's own keys. */
static void
other_key_list(enum forge_key signer)
{
	struct keyring ring = { 0 };
	char base64[KEY_BASE64_SIZE], *start;

	forge_trust(&ring, KEY_OTHER);
	start = xasprintf("{\"public_keys\":[{\"public_key_b64\":\"%s\"}],",
	    key_base64(ring.keys, base64));
	forge_edit(&text, "", "{", start);
	forge_seal(&text, signer, 0);
	keyring_free(&ring);
	free(start);
}

static void
test_a_bundle_cannot_vouch_for_itself(void **state)
{
	(void)state;
	other_key_list(KEY_OTHER);
	refused("bundle: signed by unknown key");
	forge_seal(&text, KEY_OTHER, SEAL_EVENTS);
	forge_seal(&text, KEY_TEST, 0);
	refused("event 1 (record_created): signed by unknown key");
}

static void
test_a_record_rests_on_every_signer(void **state)
{
	const struct record *record;
	struct keyring outer = { 0 };

	(void)state;
	forge_trust(&keys, KEY_OTHER);
	forge_trust(&outer, KEY_OTHER);
	forge_seal(&text, KEY_OTHER, 0);
	record = accepted();
	assert_true(record_is_trusted(record, &keys));
	assert_false(record_is_trusted(record, &outer));
	assert_memory_equal(
	    record->signers.ptr, outer.keys->fingerprint, FINGERPRINT_SIZE);
	keyring_free(&outer);
}

static void
test_other_events_do_not_sink_a_bundle(void **state)
{
	struct forgery stranger = { .id = paper.id, .key = KEY_OTHER };
	struct forgery forgery = paper;
	struct buf events = { 0 };

	(void)state;
	buf_add_cstr(&events, ",7,");
	forge_event(&events, &stranger, "review", "[0.1,\"\\u00e9\"]");
	forgery.events = buf_cstr(&events);
	forge_bundle(&text, &forgery);
	accepted();
	assert_contains(buf_cstr(&said), "warning: event 3 () is invalid");
	assert_contains(said.ptr, "event 4 (review) is invalid: signed by unk");
	assert_contains(said.ptr, "note: state signed, not reproduced");
	other_key_list(KEY_TEST);
	assert_int_equal(accepted()->signers.len, FINGERPRINT_SIZE);
	assert_contains(buf_cstr(&said), "passed: event 4 (review)");
	buf_free(&events);
}

static void
test_event_limit(void **state)
{
	struct forgery forgery = paper;
	struct buf events = { 0 };

	(void)state;
	for (int i = 2; i < LIMIT_EVENTS; i++)
		buf_add_cstr(&events, ",{}");
	forgery.events = buf_cstr(&events);
	forge_bundle(&text, &forgery);
	accepted();
	forge_edit(&text, "", ",{}", ",{},{}");
	forge_seal(&text, KEY_TEST, 0);
	refused("more events than the limit of 2000");
	buf_free(&events);
}

static void
test_warnings(void **state)
{
	(void)state;
	forge_edit(&text, SNAPSHOT, "Made-Up", "Other");
	forge_edit(&text, STATE, "tion_count\":0", "tion_count\":2");
	forge_seal(&text, KEY_TEST, SEAL_EVENTS | SEAL_STATE);
	assert_true(accepted()->title_unhashed);
	assert_contains(buf_cstr(&said), "warning: the title is signed, but");
	assert_contains(said.ptr, "reported by the registry: 2");
}

static void
test_listed_aliases_and_hints(void **state)
{
	struct forgery forgery = { .id = paper.id,
		.doi = "10.1000/ABC",
		.hints = FORGE_HINT("https://b.invalid/",
		    "mirror") "," FORGE_HINT("http://c.invalid",
		    "primary") "," FORGE_HINT("https://a.invalid", "primary") };
	struct hint hint;
	struct str hints;

	(void)state;
	forge_bundle(&text, &forgery);
	assert_str(accepted()->dois, "10.1000/abc");
	hints = accepted()->hints;
	assert_true(hint_next(&hints, &hint));
	assert_str(hint.base_url, "https://a.invalid");
	assert_true(hint_next(&hints, &hint));
	assert_str(hint.base_url, "https://b.invalid");
	assert_false(hint_next(&hints, &hint));

	forgery.doi = "10.48550/arXiv.2501.00002";
	forge_bundle(&text, &forgery);
	assert_str(accepted()->dois, "");
}

static void
test_a_bundle_cannot_pose_as_a_record(void **state)
{
	(void)state;
	forge_edit(&text, "", "{", "{\"canonical_record\":{");
	forge_edit(&text, "", ",\"bundle_signature\"", "},\"receipt\"");
	refused("canonical_record is not a record");
}

static void
test_lone_record(void **state)
{
	char full[NUMBER_FULL_SIZE];
	const struct record *record;

	(void)state;
	unit_read_data("2502.04063.record.json", &text);
	forge_edit(&text, "\"paper\"", "\"title\": \"A M",
	    "\"authors_text\":\"Eve\",\"title\":\" A\\n\\tM");
	record = accepted();
	assert_int_equal(record->level, LEVEL_RECORD);
	assert_string_equal(
	    record_number(record, full), "pith:2025:" REAL_NUMBER);
	assert_true(fingerprint_is_pinned(record->signers.ptr));
	assert_null(record->authors.ptr);

	buf_set(&text, verified_bytes(verdict.verified));
	assert_null(strstr(buf_cstr(&text), "Eve"));
	assert_true(str_starts(accepted()->title, STR("A Multi-level")));
	forge_edit(&text, "", "Multi", "Mono");
	assert_null(accepted()->title.ptr);
	forge_edit(&text, "", "vp0Y", "vp0Z");
	refused("receipt: the signature does not hold under key 8d4b5ee7");
	forge_edit(&text, "", "\"receipt\"", "\"x\"");
	refused("the record has no receipt");
	assert_true(verdict.only_names);
	assert_string_equal(verdict.names, REAL_NUMBER);
}

static void
test_lone_state(void **state)
{
	(void)state;
	buf_drop(
	    &text, str_find(buf_str(&text), STR(STATE)) + strlen(STATE) - 1);
	text.len = str_find(buf_str(&text), STR(",\"bundle_signature\""));
	assert_int_equal(accepted()->level, LEVEL_RECORD);
	assert_str(accepted()->title, FORGE_TITLE);
	assert_null(accepted()->authors.ptr);
	forge_edit(&text, "", "Ada", "Eve");
	refused("state: state_sha256 is ");
}

static void
test_what_is_no_document(void **state)
{
	static const char *const cases[][2] = {
		{ " \n", "it is empty" },
		{ "\xff\xfe{", "UTF-16" },
		{ "<html>Sign in</html>", "it is a web page" },
		{ "<p>pith:2025:" REAL_NUMBER, "'pith resolve " REAL_NUMBER },
		{ "{\"pith_number\":\"" REAL_NUMBER "\"}", "no signature" },
		{ "[]", "not a Pith document" },
		{ "{\"a\":", "not valid JSON" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		buf_set(&text, str_from(cases[i][0]));
		refused(cases[i][1]);
	}
}

static void
test_real_bundles(void **state)
{
	static const char *const names[] = { "registry/2505.21661.bundle.json",
		"registry/2301.13062.bundle.json" };

	(void)state;
	keys.count = 1;
	for (size_t i = 0; i < COUNT(names); i++) {
		unit_read_sample(names[i], &text);
		assert_int_equal(accepted()->level, LEVEL_BUNDLE);
		assert_contains(buf_cstr(&said), "passed: state reproduced");
		assert_null(strstr(said.ptr, "warning"));
	}
}

static void
test_keyring(void **state)
{
	char base64[KEY_BASE64_SIZE];

	(void)state;
	assert_true(fingerprint_is_pinned(keys.keys[0].fingerprint));
	assert_false(fingerprint_is_pinned(keys.keys[1].fingerprint));
	assert_true(
	    keyring_add(&keys, str_from(key_base64(keys.keys, base64))));
	assert_false(keyring_add(&keys, str_make(base64, strlen(base64) - 1)));
	assert_false(keyring_add(&keys, STR("AAAA")));
	assert_false(keyring_add(&keys, STR_NONE));
	assert_int_equal(keys.count, 2);
}

static void
test_order_of_copies(void **state)
{
	struct str pinned =
	    str_make(keys.keys[0].fingerprint, FINGERPRINT_SIZE);
	struct str other = str_make(keys.keys[1].fingerprint, FINGERPRINT_SIZE);
	const struct record rising[] = {
		{ .signers = other, .level = LEVEL_BUNDLE, .built = 9 },
		{ .signers = pinned },
		{ .signers = pinned, .title = STR("t") },
		{ .signers = pinned, .level = LEVEL_BUNDLE, .built = 1 },
		{ .signers = pinned, .level = LEVEL_BUNDLE, .built = 2 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(rising); i++)
		for (size_t j = 0; j < COUNT(rising); j++)
			assert_int_equal(
			    record_compare_copies(&rising[i], &rising[j]),
			    (i > j) - (i < j));
}

static void
test_order_of_versions(void **state)
{
	static const struct record rising[] = {
		{ .version = 1, .created = 9 },
		{ .version = 2, .created = 1, .digest = { { 9 } } },
		{ .version = 2, .created = 2, .digest = { { 1 } } },
		{ .version = 2, .created = 2, .digest = { { 2 } } },
	};

	(void)state;
	for (size_t i = 1; i < COUNT(rising); i++) {
		assert_true(
		    record_compare_versions(&rising[i], &rising[i - 1]) > 0);
		assert_true(
		    record_compare_versions(&rising[i - 1], &rising[i]) < 0);
	}
}

static void
test_pages_and_paths(void **state)
{
	static const char *const unsafe[] = { "", "..", "a/../b", "/a", "a/",
		"a//b", "a b", "a\\b", "." };
	struct str page = STR("/pith/" REAL_NUMBER "X /pith/" REAL_NUMBER "\"");
	char number[NUMBER_SIZE];

	(void)state;
	assert_true(page_next_link(&page, number));
	assert_string_equal(number, REAL_NUMBER);
	assert_false(page_next_link(&page, number));
	for (size_t i = 0; i < COUNT(unsafe); i++)
		assert_false(path_name_is_safe(str_from(unsafe[i])));
	assert_true(path_name_is_safe(STR("hep-th/9901001v2")));
	path_add(&said, PATH_RECORD, STR("%s"));
	assert_str(buf_str(&said), "/pith/%s.json");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static const struct CMUnitTest tests[] = {
	TEST(test_bundle_facts),
	TEST(test_each_damage_is_named),
	TEST(test_no_flipped_bit_passes),
	TEST(test_layout_is_not_signed),
	TEST(test_a_bundle_cannot_vouch_for_itself),
	TEST(test_a_record_rests_on_every_signer),
	TEST(test_other_events_do_not_sink_a_bundle),
	TEST(test_event_limit),
	TEST(test_warnings),
	TEST(test_listed_aliases_and_hints),
	TEST(test_a_bundle_cannot_pose_as_a_record),
	TEST(test_lone_record),
	TEST(test_lone_state),
	TEST(test_what_is_no_document),
	TEST(test_real_bundles),
	TEST(test_keyring),
	TEST(test_order_of_copies),
	TEST(test_order_of_versions),
	TEST(test_pages_and_paths),
};

SUITE(verify, tests);
