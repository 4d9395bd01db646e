/* The cache of records, its format on disk, and its rebuilding. */
#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "base/timestamp.h"
#include "cache/private.h"
#include "forge.h"
#include "unit.h"

#define ID "2501.00001"
#define LONG_DOI "10.1000/a-name-that-is-longer-than-any-key"

/* Each test has its own process, and so its own copy of these. */
static struct keyring keys;
static struct cache *cache;
static struct cache_entries found;
static struct cache_entry copy;
static struct buf text, got;
static struct error err;
static enum change change; /* of the last text_put */
static unsigned stop_in;   /* 0 for never */

static int
setup(void **state)
{
	if (unit_dir_make(state) != 0)
		return -1;
	keyring_init(&keys);
	forge_trust(&keys, KEY_TEST);
	forge_trust(&keys, KEY_OTHER);
	cache = cache_new(*state, &keys);
	return 0;
}

static int
teardown(void **state)
{
	cache_free(cache);
	keyring_free(&keys);
	cache_entries_free(&found);
	buf_free(&copy.bytes);
	buf_free(&text);
	buf_free(&got);
	return unit_dir_remove(state);
}

/* Verifies text, and stores it as put says. */
static enum put_outcome
text_put(struct cache *into, struct put put)
{
	struct verdict verdict;

	assert_int_equal(
	    document_verify(buf_str(&text), &keys, NULL, &verdict, &err),
	    STATUS_OK);
	put_prepare(&put, verdict.verified);
	assert_int_equal(cache_put(into, &put, &err), STATUS_OK);
	verified_free(verdict.verified);
	buf_free(&put.frame);
	change = put.change;
	return put.outcome;
}

static enum put_outcome
bundle_put(struct forgery forgery)
{
	forge_bundle(&text, &forgery);
	return text_put(cache, (struct put){ 0 });
}

static size_t
find(enum alias_kind kind, const char *value)
{
	assert_int_equal(
	    cache_find(cache, kind, str_from(value), &found, &err), STATUS_OK);
	return found.count;
}

/* The one record of ID. */
static const struct cache_entry *
cached(void)
{
	assert_int_equal(find(ALIAS_ARXIV, ID), 1);
	return found.items;
}

static void
problem_note(enum report_level level, const char *problem)
{
	(void)level;
	buf_add_cstr(&got, problem);
}

/* It is asked before each frame and each stage. */
static bool
stop_when_due(void)
{
	if (stop_in > 1)
		stop_in--;
	return stop_in == 1;
}

static struct cache_report
report_new(void)
{
	got.len = 0;
	report_hooks.message = problem_note;
	report_hooks.stop = stop_when_due;
	return (struct cache_report){ 0 };
}

static void
test_found_by_each_alias(void **state)
{
	char number[NUMBER_SIZE];

	(void)state;
	assert_int_equal(find(ALIAS_ARXIV, ID), 0);
	bundle_put((struct forgery){ .id = ID "1", .doi = "10.1000/b" });
	assert_int_equal(
	    bundle_put((struct forgery){ .id = ID, .doi = LONG_DOI }),
	    PUT_ADDED);
	assert_str(cached()->record.title, FORGE_TITLE);
	assert_int_equal(
	    cache_document(cache, &cached()->record.digest, &copy, &got, &err),
	    STATUS_OK);
	assert_str(buf_str(&got), buf_cstr(&text));

	number_from_digest(&cached()->record.digest, number);
	assert_int_equal(find(ALIAS_DOI, LONG_DOI), 1);
	assert_int_equal(find(ALIAS_DOI, LONG_DOI "s"), 0);
	assert_int_equal(find(ALIAS_DOI, ID), 0);
	assert_int_equal(find(ALIAS_NUMBER, number), 1);
	/* The lowest bit of a number lies within a byte of the digest. */
	number[NUMBER_LENGTH - 1] =
	    number[NUMBER_LENGTH - 1] == 'A' ? 'B' : 'A';
	assert_int_equal(find(ALIAS_NUMBER, number), 0);
	number[8] = '\0';
	assert_int_equal(find(ALIAS_NUMBER, number), 1);
}

static void
test_no_rollback(void **state)
{
	struct forgery old = { .id = ID, .doi = "10.1000/old" };
	struct forgery new = { .id = ID, .built_at = "2026-08-01T00:00:00.5Z" };

	(void)state;
	forge_record(&text, &old);
	assert_int_equal(text_put(cache, (struct put){ 0 }), PUT_ADDED);
	assert_int_equal(bundle_put(old), PUT_REPLACED);
	assert_int_equal(bundle_put(old), PUT_SAME);
	assert_int_equal(bundle_put(new), PUT_REPLACED);
	assert_int_equal(bundle_put(old), PUT_BEHIND);
	forge_record(&text, &old);
	assert_int_equal(text_put(cache, (struct put){ 0 }), PUT_BEHIND);
	assert_str(cached()->record.built_at, new.built_at);
	assert_int_equal(find(ALIAS_DOI, old.doi), 0);
	assert_int_equal(cache_tables_check(cache, &err), STATUS_OK);
}

static void
test_only_a_confirmation_changes_freshness(void **state)
{
	struct put put = { .freshness = { 5, 6, STR("\"tag\""), 0 } };

	(void)state;
	forge_bundle(&text, &(struct forgery){ .id = ID });
	text_put(cache, (struct put){ .freshness.checked_at = 4 });
	text_put(cache, put);
	assert_null(cached()->freshness.etag.ptr);
	put.confirms = true;
	text_put(cache, put);
	assert_str(cached()->freshness.etag, "\"tag\"");

	put.freshness.checked_at = 7;
	assert_int_equal(cache_put(cache, &put, &err), STATUS_OK);
	assert_int_equal(put.outcome, PUT_BEHIND);
	put.digest = cached()->record.digest;
	assert_int_equal(cache_put(cache, &put, &err), STATUS_OK);
	assert_int_equal(cached()->freshness.checked_at, 7);
}

static void
test_the_two_times_are_kept_apart(void **state)
{
	struct put put = { .freshness = { 5, 6, STR("tag"), 4 } };
	struct cache_report report = report_new();

	(void)state;
	forge_bundle(&text, &(struct forgery){ .id = ID });
	text_put(cache, put);
	text_put(cache,
	    (struct put){
		.freshness = { 8, 6, STR("tag"), 0 }, .confirms = true });
	assert_int_equal(cached()->freshness.checked_at, 8);
	assert_int_equal(cached()->freshness.latest_at, 4);

	put = (struct put){ cached()->record.digest, { .latest_at = 6 },
		.confirms = true };
	assert_int_equal(cache_put(cache, &put, &err), STATUS_OK);
	assert_int_equal(cached()->freshness.checked_at, 8);
	assert_str(cached()->freshness.etag, "tag");
	assert_int_equal(cached()->freshness.latest_at, 6);

	/* Older evidence sets no time back. */
	put.freshness = (struct freshness){ 7, 1, STR("old"), 3 };
	assert_int_equal(cache_put(cache, &put, &err), STATUS_OK);
	assert_int_equal(cached()->freshness.checked_at, 8);
	assert_str(cached()->freshness.etag, "tag");
	assert_int_equal(cached()->freshness.latest_at, 6);

	assert_int_equal(cache_rebuild(cache, &report, &err), STATUS_OK);
	assert_int_equal(cached()->freshness.checked_at, 8);
	assert_str(cached()->freshness.etag, "tag");
	assert_int_equal(cached()->freshness.latest_at, 6);
}

static void
test_an_import_is_as_old_as_its_bundle(void **state)
{
	struct forgery v1 = { .id = ID };

	(void)state;
	bundle_put(v1);
	assert_int_equal(
	    cached()->freshness.checked_at, cached()->record.built);
	assert_int_equal(cached()->freshness.latest_at, cached()->record.built);
	v1.built_at = "2026-09-01";
	bundle_put(v1);
	assert_int_equal(cached()->freshness.latest_at, cached()->record.built);

	/* With a higher version cached, a new build of v1 is not the latest. */
	bundle_put((struct forgery){ .id = ID, .version = 2 });
	v1.built_at = "2026-09-02";
	bundle_put(v1);
	assert_int_equal(find(ALIAS_ARXIV, ID), 2);
	assert_int_equal(found.items[0].record.version, 1);
	assert_int_equal(
	    found.items[0].freshness.checked_at, found.items[0].record.built);
	assert_true(
	    found.items[0].freshness.latest_at < found.items[0].record.built);

	bundle_put((struct forgery){ .id = ID "1", .built_at = "2999-01-01" });
	assert_int_equal(find(ALIAS_ARXIV, ID "1"), 1);
	assert_true(found.items[0].freshness.checked_at <= timestamp_now());
}

static enum change
bundle_change(struct forgery forgery)
{
	forgery.id = ID;
	bundle_put(forgery);
	return change;
}

static void
test_a_put_says_what_it_changed(void **state)
{
	struct forgery v2 = { .id = ID, .version = 2 };

	(void)state;
	forge_record(&text, &v2);
	text_put(cache, (struct put){ 0 });
	assert_int_equal(change, CHANGE_ADDED);
	assert_int_equal(bundle_change(v2), CHANGE_UPDATED);
	assert_int_equal(bundle_change(v2), CHANGE_UNCHANGED);
	v2.built_at = "2026-09-01";
	assert_int_equal(bundle_change(v2), CHANGE_UNCHANGED);
	buf_add_byte(&got, ',');
	forge_event(&got, &v2, "correction", "{}");
	v2.events = buf_cstr(&got);
	v2.built_at = "2026-09-02";
	assert_int_equal(bundle_change(v2), CHANGE_UPDATED);
	assert_int_equal(bundle_change((struct forgery){ .version = 4 }),
	    CHANGE_NEW_VERSION);
	assert_int_equal(
	    bundle_change((struct forgery){ .version = 3 }), CHANGE_ADDED);
}

static void
test_a_number_knows_its_latest_version(void **state)
{
	char number[NUMBER_SIZE];

	(void)state;
	bundle_put((struct forgery){ .id = ID });
	number_from_digest(&cached()->record.digest, number);
	bundle_put((struct forgery){ .id = ID, .version = 2 });
	bundle_put(
	    (struct forgery){ .id = ID, .version = 3, .key = KEY_OTHER });
	keys.count--;
	assert_int_equal(find(ALIAS_NUMBER, number), 1);
	assert_int_equal(found.items[0].record.version, 1);
	assert_int_equal(found.latest_version, 2);
}

static bool
id_add(const struct cache_entry *visited, void *arg)
{
	buf_printf(arg, "%.*s ", STR_ARG(visited->record.source_id));
	return true;
}

static void
test_documents_since_a_mark(void **state)
{
	uint64_t serial, records, before, after;
	struct cache_report report = report_new();

	(void)state;
	bundle_put((struct forgery){ .id = ID });
	bundle_put((struct forgery){ .id = ID "1" });
	assert_int_equal(cache_mark(cache, &serial, &records, &err), STATUS_OK);
	assert_int_equal(records, 2);
	bundle_put((struct forgery){ .id = ID "2", .key = KEY_OTHER });
	/* The first is only signed again.  The second gains a DOI. */
	bundle_put((struct forgery){ .id = ID, .built_at = "2026-09-01" });
	assert_str(cached()->record.built_at, "2026-09-01");
	bundle_put((struct forgery){
	    .id = ID "1", .built_at = "2026-09-01", .doi = LONG_DOI });
	keys.count--;
	assert_int_equal(
	    cache_scan_since(cache, serial, id_add, &got, &err), STATUS_OK);
	assert_str(buf_str(&got), ID "2 " ID "1 ");
	assert_int_equal(cache_tables_check(cache, &err), STATUS_OK);

	/* A rebuild gives out the serials anew, and shows that it did. */
	assert_int_equal(
	    cache_bookmark_put(cache, STR("a"), STR("b"), &err), STATUS_OK);
	assert_int_equal(
	    cache_bookmark_get(cache, STR("a"), &got, &err), STATUS_OK);
	assert_str(buf_str(&got), "b");
	assert_int_equal(cache_identity(cache, &before, &err), STATUS_OK);
	assert_int_equal(cache_rebuild(cache, &report, &err), STATUS_OK);
	assert_int_equal(cache_identity(cache, &after, &err), STATUS_OK);
	assert_int_not_equal(before, after);
	assert_int_equal(
	    cache_bookmark_get(cache, STR("a"), &got, &err), STATUS_OK);
	assert_int_equal(got.len, 0);
}

static void
test_an_untrusted_copy_is_absent(void **state)
{
	(void)state;
	bundle_put((struct forgery){ .id = ID,
	    .key = KEY_OTHER,
	    .built_at = "2099-01-01",
	    .hints = FORGE_HINT("https://a.invalid", "primary") });
	keys.count--;
	assert_int_equal(find(ALIAS_ARXIV, ID), 0);
	assert_int_equal(found.untrusted, 1);
	assert_int_equal(cache_hosts(cache, &got, &err), STATUS_OK);
	assert_int_equal(got.len, 0);
	assert_int_equal(bundle_put((struct forgery){ .id = ID }), PUT_ADDED);
	assert_str(cached()->record.built_at, "2026-08-01T00:00:00Z");
}

static void
test_remove_one_version(void **state)
{
	struct digest first;

	(void)state;
	bundle_put((struct forgery){ .id = ID });
	first = cached()->record.digest;
	bundle_put((struct forgery){ .id = ID, .version = 2 });
	assert_int_equal(find(ALIAS_ARXIV, ID), 2);
	for (int i = 0; i < 2; i++)
		assert_int_equal(
		    cache_remove(cache, &first, 1, &err), STATUS_OK);
	assert_int_equal(cached()->record.version, 2);
	assert_int_equal(cache_document(cache, &first, &copy, &got, &err),
	    STATUS_NOT_CACHED);
	assert_int_equal(cache_tables_check(cache, &err), STATUS_OK);
}

static void
test_newest_hosts_are_kept(void **state)
{
	char hint[128];

	(void)state;
	for (unsigned i = 1; i <= 12; i++) {
		snprintf(hint, sizeof(hint),
		    FORGE_HINT("https://%u", "primary"), i < 12 ? i : 9);
		bundle_put(
		    (struct forgery){ .id = ID, .version = i, .hints = hint });
	}
	assert_int_equal(cache_hosts(cache, &got, &err), STATUS_OK);
	assert_str(buf_str(&got),
	    "https://9 https://11 https://10 https://8 https://7 https://6 "
	    "https://5 https://4 ");
}

/* Appends digests to arg, and insists that they rise. */
static bool
digest_note(const struct cache_entry *visited, void *arg)
{
	struct str digest = digest_str(&visited->record.digest);
	struct buf *seen = arg;

	if (seen->len > 0)
		assert_true(memcmp(seen->ptr + seen->len - DIGEST_SIZE,
				digest.ptr, DIGEST_SIZE) < 0);
	buf_add(seen, digest);
	return true;
}

static void
test_scan_spans_batches(void **state)
{
	struct verdict verdicts[1500];
	struct put *puts = xcalloc(COUNT(verdicts), sizeof(*puts));
	uint64_t untrusted = 0;

	(void)state;
	for (unsigned i = 0; i < COUNT(verdicts); i++) {
		forge_record(&text,
		    &(struct forgery){ .id = ID,
			.version = i + 1,
			.key = i % 3 ? KEY_TEST : KEY_OTHER });
		assert_int_equal(document_verify(buf_str(&text), &keys, NULL,
				     &verdicts[i], &err),
		    STATUS_OK);
		put_prepare(&puts[i], verdicts[i].verified);
		puts[i].next = i + 1 < COUNT(verdicts) ? &puts[i + 1] : NULL;
	}
	assert_int_equal(cache_put(cache, puts, &err), STATUS_OK);
	keys.count--;
	assert_int_equal(
	    cache_scan(cache, digest_note, &got, &untrusted, &err), STATUS_OK);
	assert_int_equal(got.len, 1000 * DIGEST_SIZE);
	assert_int_equal(untrusted, 500);
	for (size_t i = 0; i < COUNT(verdicts); i++) {
		verified_free(verdicts[i].verified);
		buf_free(&puts[i].frame);
	}
	free(puts);
}

#define OLD_RECORDS 600 /* more than one batch of a migration */

/* Cuts a summary off after its hints, where version 1 of the facts ends. */
static enum status
summary_downgrade(struct db_txn *txn, struct put *put, struct error *why)
{
	struct number_key key;
	struct str payload;
	bool stored;

	summary_get(txn, &put->digest, &copy, &stored, why);
	assert_true(frame_read(buf_str(&copy.bytes), FRAME_SUMMARY, &payload));
	frame_open(&got, FRAME_SUMMARY);
	buf_add(&got,
	    str_head(payload,
		(size_t)(copy.record.hints.ptr - payload.ptr) +
		    copy.record.hints.len));
	frame_close(&got);
	db_delete(txn, TABLE_SERIALS, number_key_make(&key, copy.serial), why);
	return db_put(
	    txn, TABLE_SUMMARIES, digest_str(&put->digest), buf_str(&got), why);
}

static enum status
summaries_downgrade(struct db_txn *txn, void *list, struct error *why)
{
	for (struct put *put = list; put != NULL; put = put->next)
		if (summary_downgrade(txn, put, why) != STATUS_OK)
			return STATUS_STORAGE;
	return db_delete(txn, TABLE_NOTES, KEY_FACTS, why);
}

static void
old_cache_make(void)
{
	struct put *puts = xcalloc(OLD_RECORDS, sizeof(*puts));
	struct verdict verdict;
	char id[16];

	for (unsigned i = 0; i < OLD_RECORDS; i++) {
		snprintf(id, sizeof(id), "2501.%05u", i + 1);
		forge_bundle(&text,
		    &(struct forgery){ .id = id,
			.hints = FORGE_HINT("https://a.invalid", "primary") });
		assert_int_equal(document_verify(buf_str(&text), &keys, NULL,
				     &verdict, &err),
		    STATUS_OK);
		put_prepare(&puts[i], verdict.verified);
		puts[i].next = i + 1 < OLD_RECORDS ? &puts[i + 1] : NULL;
	}
	assert_int_equal(cache_put(cache, puts, &err), STATUS_OK);
	assert_int_equal(
	    db_write(cache->db, summaries_downgrade, puts, &err), STATUS_OK);
	for (unsigned i = 0; i < OLD_RECORDS; i++) {
		verified_free((struct verified *)puts[i].verified);
		buf_free(&puts[i].frame);
	}
	free(puts);
}

static bool
outdated_add(struct str key, struct str frame, void *count)
{
	(void)key;
	assert_true(summary_read(frame, &copy));
	*(unsigned *)count += summary_is_outdated(&copy);
	return true;
}

static unsigned
outdated_count(void)
{
	unsigned count = 0;

	assert_int_equal(db_walk(cache->db, TABLE_SUMMARIES, STR(""), STR(""),
			     outdated_add, &count, &err),
	    STATUS_OK);
	return count;
}

/* Whether the migration is half done or complete, the answers are the same. */
static void
old_cache_check(void)
{
	assert_false(summary_is_outdated(cached()));
	assert_int_equal(cached()->freshness.latest_at, 0);
	got.len = 0;
	assert_int_equal(
	    cache_scan_since(cache, OLD_RECORDS - 1, id_add, &got, &err),
	    STATUS_OK);
	assert_str(buf_str(&got), "2501.00600 ");
	assert_int_equal(cache_tables_check(cache, &err), STATUS_OK);
}

static void
test_a_migration_resumes_where_it_stopped(void **state)
{
	old_cache_make();
	assert_int_equal(outdated_count(), OLD_RECORDS);
	report_hooks.stop = stop_when_due;
	stop_in = 3; /* before the second commit */
	old_cache_check();
	assert_in_range(outdated_count(), 1, OLD_RECORDS - 1);

	stop_in = 0;
	cache_free(cache);
	cache = cache_new(*state, &keys);
	old_cache_check();
	assert_int_equal(outdated_count(), 0);
}

static bool
first_key_take(struct str key, struct str value, void *arg)
{
	(void)value;
	buf_set(arg, key);
	return false;
}

static enum status
first_entry_delete(struct db_txn *txn, void *arg, struct error *why)
{
	unsigned table = *(unsigned *)arg;

	if (db_scan(txn, table, STR(""), first_key_take, &got, why) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	return db_delete(txn, table, buf_str(&got), why);
}

static void
test_check_finds_a_lost_entry(void **state)
{
	(void)state;
	for (unsigned table = TABLE_SUMMARIES; table <= TABLE_SERIALS;
	     table++) {
		if (table == TABLE_NOTES)
			continue;
		bundle_put((struct forgery){ .id = ID });
		assert_int_equal(
		    db_write(cache->db, first_entry_delete, &table, &err),
		    STATUS_OK);
		assert_int_equal(
		    cache_tables_check(cache, &err), STATUS_STORAGE);
		assert_contains(err.text, "pith cache rebuild");
		assert_int_equal(db_remove(cache->db, &err), STATUS_OK);
	}
}

/*
 * Replaces the file with junk, a header that claims more than there is, and at
 * offset a sound frame.
 */
static void
wreck_write(size_t offset)
{
	struct buf wreck = { 0 };

	forge_bundle(&text, &(struct forgery){ .id = ID });
	document_write(&got, buf_str(&text),
	    str_make(keys.keys[1].bytes, KEY_SIZE),
	    &(struct freshness){ .checked_at = 5 });
	buf_set(&wreck, STR("\x89PTHD\x00\x00\x00\xff"));
	memset(buf_reserve(&wreck, offset), 0x89, offset);
	wreck.len = offset;
	buf_add(&wreck, str_head(buf_str(&got), offset % 2 ? 0 : 30));
	buf_add(&wreck, buf_str(&got));
	assert_int_equal(file_replace(db_path(cache->db), buf_str(&wreck)), 0);
	cache_recheck(cache);
	buf_free(&wreck);
}

static void
test_rebuild_finds_a_frame_anywhere(void **state)
{
	(void)state;
	/* The file is read 256 KiB at a time. */
	for (size_t offset = 256 * KIB - 20; offset <= 256 * KIB; offset++) {
		struct cache_report report = report_new();

		wreck_write(offset);
		assert_int_equal(
		    cache_tables_check(cache, &err), STATUS_STORAGE);
		assert_int_equal(
		    cache_rebuild(cache, &report, &err), STATUS_OK);
		assert_int_equal(cached()->freshness.checked_at, 5);
	}
}

static void
test_a_rebuild_that_is_stopped_changes_nothing(void **state)
{
	struct cache_report report = report_new();

	(void)state;
	assert_int_equal(
	    cache_rebuild(cache, &report, &err), STATUS_NOT_CACHED);
	assert_int_equal(cache_size(cache), 0);
	bundle_put((struct forgery){ .id = ID });
	assert_int_equal(file_read(db_path(cache->db), MIB, &text), 0);
	for (unsigned when = 1; when < 8; when++) {
		stop_in = when;
		assert_int_equal(
		    cache_rebuild(cache, &report, &err), STATUS_NOT_CACHED);
		assert_int_equal(file_read(db_path(cache->db), MIB, &got), 0);
		assert_true(str_eq(buf_str(&got), buf_str(&text)));
	}
}

static void
test_rebuild_keeps_a_file_that_it_cannot_verify(void **state)
{
	struct cache_report report = report_new();

	(void)state;
	document_write(&text, STR("{}"), STR_NONE, &(struct freshness){ 0 });
	assert_int_equal(file_replace(db_path(cache->db), buf_str(&text)), 0);
	assert_int_equal(cache_rebuild(cache, &report, &err), STATUS_OK);
	assert_int_equal(file_read(report.kept, MIB, &got), 0);
	assert_true(str_eq(buf_str(&got), buf_str(&text)));
	free(report.kept);
}

static void
test_a_frame_shows_any_change(void **state)
{
	struct str payload;

	(void)state;
	frame_open(&got, FRAME_SUMMARY);
	buf_add(&got, STR("payload"));
	frame_close(&got);
	assert_true(frame_read(buf_str(&got), FRAME_SUMMARY, &payload));
	assert_str(payload, "payload");
	assert_false(frame_read(buf_str(&got), FRAME_DOCUMENT, &payload));
	for (size_t bit = 0; bit < 8 * got.len; bit++) {
		char mask = (char)(1 << bit % 8);

		assert_false(frame_read(
		    str_make(got.ptr, bit / 8), FRAME_SUMMARY, &payload));
		got.ptr[bit / 8] ^= mask;
		assert_false(
		    frame_read(buf_str(&got), FRAME_SUMMARY, &payload));
		got.ptr[bit / 8] ^= mask;
	}
}

static void
test_decompression_is_bounded(void **state)
{
	(void)state;
	for (size_t over = 0; over <= 1; over++) {
		size_t size = LIMIT_DOCUMENT_BYTES + over;

		text.len = got.len = 0;
		memset(buf_reserve(&text, size), ' ', size);
		compress_add(&got, str_make(text.ptr, size));
		assert_int_equal(compress_undo(buf_str(&got), &text), !over);
		assert_int_equal(text.len, over ? 0 : size);
		assert_false(
		    compress_undo(str_make(got.ptr, got.len - 1), &text));
	}
}

/*
 * The three tests below pin the format.  If one fails, caches that exist can no
 * longer be read: undo the change, or make a new format.  The exception is a
 * change in a record's facts, which calls for a new RECORD_FACTS_VERSION.
 */

static void
digest_check(struct str bytes, const char *want)
{
	char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	digest_compute(bytes, &digest);
	assert_string_equal(digest_hex(&digest, hex), want);
}

/* A zstd frame that is nothing but one copy of the whole dictionary. */
static void
test_the_dictionary_is_fixed(void **state)
{
	struct str encoded =
	    STR("\x28\xb5\x2f\xfd\x60\xba\x0e\x4d\x00\x00\x08\x22"
		"\x01\x00\xb6\xef\xbd\x0f\x85");

	(void)state;
	assert_true(compress_undo(encoded, &got));
	digest_check(buf_str(&got),
	    "9e208efc4e5958795dabd7871efd275773f771887773f0f60e9bf08e5379cd73");
}

static bool
entry_note(struct str key, struct str value, void *arg)
{
	if (str_eq(key, KEY_IDENTITY)) /* it is random */
		return true;
	encode_str(arg, key);
	encode_str(arg, value);
	return true;
}

/* Documents are left out: their bytes may vary with the version of zstd. */
static enum status
tables_note(struct db_txn *txn, void *arg, struct error *why)
{
	for (unsigned table = TABLE_SUMMARIES; table <= TABLE_SERIALS;
	     table++) {
		buf_add_cstr(arg, cache_schema.tables[table]);
		if (table != TABLE_DOCUMENTS &&
		    db_scan(txn, table, STR(""), entry_note, arg, why) !=
			STATUS_OK)
			return STATUS_STORAGE;
	}
	return STATUS_OK;
}

static void
test_the_tables_are_fixed(void **state)
{
	/* The checksum that ends the entry for the arXiv id. */
	struct str sum = STR("\x8b\x2e\xaa\x4d\x48\x6c\x54\xb0");

	(void)state;
	forge_bundle(&text,
	    &(struct forgery){ .id = ID,
		.version = 3,
		.doi = LONG_DOI,
		.hints = FORGE_HINT("https://a.invalid", "primary") });
	text_put(
	    cache, (struct put){ .freshness = { 300, 7, STR("tag"), 200 } });
	assert_int_equal(
	    db_read(cache->db, tables_note, &got, &err), STATUS_OK);
	digest_check(buf_str(&got),
	    "8ffc1ec4257a920c5615cbe2d8a30aefee8775d5dca06be4c92d9e8a26e5645c");
	assert_int_equal(file_read(db_path(cache->db), MIB, &got), 0);
	assert_true(str_find(buf_str(&got), sum) < got.len);
}

static void
test_a_stored_document_is_fixed(void **state)
{
	struct freshness freshness;
	struct str signers;
	struct str frame =
	    STR("\x89\x50\x54\x48\x44\x00\x00\x00\x1a\xb6\x2b\xc2"
		"\xde\xd4\x27\x99\x87\xac\x02\x07\x04\x74\x61\x67"
		"\x02\x4b\x28\xb5\x2f\xfd\x20\x28\x45\x00\x00\x08"
		"\x7d\x01\x00\x34\x5a\x42\x20");

	(void)state;
	assert_true(document_read(frame, &got, &signers, &freshness));
	assert_str(signers, "K");
	assert_str(
	    buf_str(&got), "{\"bundle_type\":\"pith_open_graph_bundle\"}");
	assert_int_equal(freshness.checked_at, 300);
	assert_int_equal(freshness.etag_url, 7);
	assert_str(freshness.etag, "tag");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static const struct CMUnitTest tests[] = {
	TEST(test_found_by_each_alias),
	TEST(test_no_rollback),
	TEST(test_only_a_confirmation_changes_freshness),
	TEST(test_the_two_times_are_kept_apart),
	TEST(test_an_import_is_as_old_as_its_bundle),
	TEST(test_a_put_says_what_it_changed),
	TEST(test_a_number_knows_its_latest_version),
	TEST(test_documents_since_a_mark),
	TEST(test_an_untrusted_copy_is_absent),
	TEST(test_remove_one_version),
	TEST(test_newest_hosts_are_kept),
	TEST(test_scan_spans_batches),
	TEST(test_a_migration_resumes_where_it_stopped),
	TEST(test_check_finds_a_lost_entry),
	TEST(test_rebuild_finds_a_frame_anywhere),
	TEST(test_a_rebuild_that_is_stopped_changes_nothing),
	TEST(test_rebuild_keeps_a_file_that_it_cannot_verify),
	TEST(test_a_frame_shows_any_change),
	TEST(test_decompression_is_bounded),
	TEST(test_the_dictionary_is_fixed),
	TEST(test_the_tables_are_fixed),
	TEST(test_a_stored_document_is_fixed),
};

SUITE(cache, tests);
