/*
 * Values read from the cache.  Each input is tried as it is, and then as the
 * payload of a frame with a good checksum.
 */

#include "cache/private.h"
#include "fuzz.h"

static enum status
alias_key_check(
    struct str key, const struct record *record, void *arg, struct error *err)
{
	(void)record;
	(void)arg;
	(void)err;
	REQUIRE(key.len > 0 && key.len <= DB_MAX_KEY);
	return STATUS_OK;
}

/* Uses a record as a look-up would. */
static void
record_use(const struct record *record)
{
	struct str hints = record->hints;
	char full[NUMBER_FULL_SIZE];
	struct error err;
	struct hint hint;

	REQUIRE(strlen(record_number(record, full)) == NUMBER_FULL_SIZE - 1);
	REQUIRE(record_compare_copies(record, record) == 0);
	REQUIRE(
	    alias_keys_each(record, alias_key_check, NULL, &err) == STATUS_OK);
	for (size_t left = hints.len; hint_next(&hints, &hint);
	     left = hints.len)
		REQUIRE(hints.len < left);
}

static void
summary_check(struct str frame)
{
	struct buf once = { 0 }, twice = { 0 };
	struct cache_entry cached = { 0 };

	if (summary_read(frame, &cached)) {
		record_use(&cached.record);
		summary_write(
		    &once, &cached.record, &cached.freshness, cached.serial);
		REQUIRE(summary_read(buf_str(&once), &cached));
		summary_write(
		    &twice, &cached.record, &cached.freshness, cached.serial);
		REQUIRE(str_eq(buf_str(&once), buf_str(&twice)));
	}
	buf_free(&cached.bytes);
	buf_free(&once);
	buf_free(&twice);
}

static void
document_check(struct str frame)
{
	struct freshness freshness;
	struct str keys;
	struct buf text = { 0 };

	if (document_read(frame, &text, &keys, &freshness))
		REQUIRE(text.len <= LIMIT_DOCUMENT_BYTES &&
		    freshness.checked_at >= 0);
	buf_free(&text);
}

static struct str
frame_make(struct buf *frame, enum frame_kind kind, struct str payload)
{
	frame_open(frame, kind);
	buf_add(frame, payload);
	frame_close(frame);
	return buf_str(frame);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str input = str_make(data, size), fingerprint, url;
	struct buf frame = { 0 }, text = { 0 };
	struct decoder hosts = { input, false };
	struct freshness freshness = { 0 };
	struct str keys;

	summary_check(input);
	document_check(input);
	summary_check(frame_make(&frame, FRAME_SUMMARY, input));
	document_check(frame_make(&frame, FRAME_DOCUMENT, input));
	while (host_next(&hosts, &fingerprint, &url))
		REQUIRE(fingerprint.len + url.len < size);

	document_write(&frame, input, input, &freshness);
	REQUIRE(document_read(buf_str(&frame), &text, &keys, &freshness));
	REQUIRE(str_eq(buf_str(&text), input));
	buf_free(&frame);
	buf_free(&text);
	return 0;
}
