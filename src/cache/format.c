/* The encodings of the keys and values in records.mdb. */
#include "cache/private.h"

/* Places in a frame's header. */
#define AT_KIND 4
#define AT_LENGTH 5
#define AT_CHECKSUM 9

#define FRAME_MAX_SIZE (3 * LIMIT_DOCUMENT_BYTES)
#define TIME_MASK (UINT64_MAX >> 2) /* so that sums cannot overflow */

const struct db_schema cache_schema = {
	.file = "records.mdb",
	.format = 2,
	.remedy = "run 'pith cache rebuild'",
	.remedy_converts = true,
	.tables = { "summaries", "documents", "aliases", "notes", "serials" },
};

void
frame_open(struct buf *out, enum frame_kind kind)
{
	buf_set(out, FRAME_MAGIC);
	buf_add_byte(out, (char)kind);
	buf_reserve(out, FRAME_HEADER_SIZE);
	out->len = FRAME_HEADER_SIZE;
}

void
frame_close(struct buf *out)
{
	struct str payload = str_skip(buf_str(out), FRAME_HEADER_SIZE);

	encode_be(out->ptr + AT_LENGTH, payload.len, 4);
	encode_be(out->ptr + AT_CHECKSUM,
	    checksum(payload, (uint8_t)out->ptr[AT_KIND]), 8);
}

size_t
frame_size(struct str bytes)
{
	uint64_t size;

	if (bytes.len < FRAME_HEADER_SIZE || !str_starts(bytes, FRAME_MAGIC))
		return 0;
	size = FRAME_HEADER_SIZE + decode_be(bytes.ptr + AT_LENGTH, 4);
	return size <= FRAME_MAX_SIZE ? (size_t)size : 0;
}

/* Leaves the checksum unread. */
static bool
frame_payload(struct str bytes, enum frame_kind kind, struct str *payload)
{
	if (bytes.len == 0 || frame_size(bytes) != bytes.len ||
	    bytes.ptr[AT_KIND] != (char)kind)
		return false;
	*payload = str_skip(bytes, FRAME_HEADER_SIZE);
	return true;
}

bool
frame_read(struct str bytes, enum frame_kind kind, struct str *payload)
{
	return frame_payload(bytes, kind, payload) &&
	    checksum(*payload, kind) == decode_be(bytes.ptr + AT_CHECKSUM, 8);
}

struct str
number_key_make(struct number_key *key, uint64_t number)
{
	encode_be(key->bytes, number, sizeof(key->bytes));
	return str_make(key->bytes, sizeof(key->bytes));
}

/* A letter for the kind, in upper case if a hash of the value follows. */
struct str
alias_key_make(struct alias_key *key, enum alias_kind kind, struct str value)
{
	struct digest digest;

	key->bytes[0] = kind == ALIAS_ARXIV ? 'a' : 'd';
	if (value.len > DIGEST_SIZE) {
		digest_compute(value, &digest);
		value = digest_str(&digest);
		key->bytes[0] = ascii_upper(key->bytes[0]);
	}
	memcpy(key->bytes + 1, value.ptr, value.len);
	return str_make(key->bytes, 1 + value.len);
}

enum status
alias_keys_each(const struct record *record, alias_key_visit *visit, void *arg,
    struct error *err)
{
	struct str id = record_arxiv_id(record), dois = record->dois, doi;
	enum status status = STATUS_OK;
	struct alias_key key;

	if (id.ptr != NULL)
		status = visit(
		    alias_key_make(&key, ALIAS_ARXIV, id), record, arg, err);
	while (status == STATUS_OK && str_next_word(&dois, &doi))
		status = visit(
		    alias_key_make(&key, ALIAS_DOI, doi), record, arg, err);
	return status;
}

bool
digests_next(struct str *list, struct digest *digest)
{
	if (list->len < DIGEST_SIZE)
		return false;
	memcpy(digest->bytes, list->ptr, DIGEST_SIZE);
	*list = str_skip(*list, DIGEST_SIZE);
	return true;
}

size_t
digests_find(struct str list, const struct digest *digest)
{
	for (size_t at = 0; at + DIGEST_SIZE <= list.len; at += DIGEST_SIZE)
		if (memcmp(list.ptr + at, digest->bytes, DIGEST_SIZE) == 0)
			return at;
	return list.len;
}

static void
freshness_encode(struct buf *out, const struct freshness *freshness)
{
	encode_uint(out, (uint64_t)freshness->checked_at);
	encode_uint(out, freshness->etag_url);
	encode_str(out, freshness->etag);
}

static void
freshness_decode(struct decoder *in, struct freshness *freshness)
{
	freshness->checked_at = (int64_t)(decode_uint(in) & TIME_MASK);
	freshness->etag_url = decode_uint(in);
	freshness->etag = decode_str(in);
	freshness->latest_at = 0;
}

uint64_t
facts_checksum(const struct record *record)
{
	struct record unbuilt = *record;
	struct buf facts = { 0 };
	uint64_t sum;

	unbuilt.built = 0;
	unbuilt.built_at = STR_NONE;
	unbuilt.bundle_digest = (struct digest){ 0 };
	record_encode(&unbuilt, &facts);
	sum = checksum(buf_str(&facts), 0);
	buf_free(&facts);
	return sum;
}

void
summary_write(struct buf *out, const struct record *record,
    const struct freshness *freshness, uint64_t serial)
{
	frame_open(out, FRAME_SUMMARY);
	buf_add(out, digest_str(&record->digest));
	encode_uint(out, serial);
	freshness_encode(out, freshness);
	record_encode(record, out);
	encode_uint(out, (uint64_t)freshness->latest_at);
	frame_close(out);
}

bool
summary_read(struct str frame, struct cache_entry *cached)
{
	struct decoder in = { STR_NONE, false };

	buf_set(&cached->bytes, frame);
	if (!frame_payload(buf_str(&cached->bytes), FRAME_SUMMARY, &in.rest))
		return false;
	decode_bytes(&in, cached->record.digest.bytes, DIGEST_SIZE);
	cached->serial = decode_uint(&in);
	freshness_decode(&in, &cached->freshness);
	record_decode(&in, &cached->record);
	/*
	 * Earlier versions stamped imports, and answers from an index of any
	 * age, with the time of the run, so their latest_at is no evidence.
	 */
	if (!summary_is_outdated(cached))
		cached->freshness.latest_at =
		    (int64_t)(decode_uint(&in) & TIME_MASK);
	return !in.failed;
}

enum status
summary_get(struct db_txn *txn, const struct digest *digest,
    struct cache_entry *cached, bool *found, struct error *err)
{
	struct str frame;

	*found = false;
	if (db_get(txn, TABLE_SUMMARIES, digest_str(digest), &frame, err) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	*found = frame.ptr != NULL;
	if (*found &&
	    (!summary_read(frame, cached) ||
		!digest_eq(&cached->record.digest, digest)))
		return db_damaged(txn, "a summary is unreadable", err);
	return STATUS_OK;
}

/* Verifies a document's frame under the keys in it.  NULL if that fails. */
static struct verified *
document_reverify(struct str frame, struct buf *text)
{
	struct verdict verdict = { 0 };
	struct keyring ring = { 0 };
	struct freshness freshness;
	struct error ignored;
	struct str keys;

	if (document_read(frame, text, &keys, &freshness)) {
		document_keys_add(&ring, keys);
		document_verify(buf_str(text), &ring, NULL, &verdict, &ignored);
	}
	keyring_free(&ring);
	return verdict.verified;
}

enum status
summary_update(
    struct db_txn *txn, struct cache_entry *cached, struct error *err)
{
	struct buf frame = { 0 }, text = { 0 };
	struct verified *verified;
	bool sound;

	if (!summary_is_outdated(cached))
		return STATUS_OK;
	if (document_get(txn, cached->serial, &frame, err) != STATUS_OK)
		return STATUS_STORAGE;
	verified = document_reverify(buf_str(&frame), &text);
	sound = verified != NULL &&
	    digest_eq(
		&verified_record(verified)->digest, &cached->record.digest);
	if (sound) {
		summary_write(&frame, verified_record(verified),
		    &cached->freshness, cached->serial);
		summary_read(buf_str(&frame), cached);
	}
	verified_free(verified);
	buf_free(&frame);
	buf_free(&text);
	return sound
	    ? STATUS_OK
	    : db_damaged(txn, "a stored document does not verify", err);
}

void
document_write(struct buf *out, struct str text, struct str keys,
    const struct freshness *freshness)
{
	frame_open(out, FRAME_DOCUMENT);
	freshness_encode(out, freshness);
	encode_str(out, keys);
	compress_add(out, text);
	frame_close(out);
}

bool
document_read(struct str frame, struct buf *text, struct str *keys,
    struct freshness *freshness)
{
	struct decoder in = { STR_NONE, false };

	if (!frame_read(frame, FRAME_DOCUMENT, &in.rest))
		return false;
	freshness_decode(&in, freshness);
	*keys = decode_str(&in);
	return !in.failed && (text == NULL || compress_undo(in.rest, text));
}

enum status
document_get(
    struct db_txn *txn, uint64_t serial, struct buf *frame, struct error *err)
{
	struct number_key key;
	struct str stored;

	if (db_get(txn, TABLE_DOCUMENTS, number_key_make(&key, serial), &stored,
		err) != STATUS_OK)
		return STATUS_STORAGE;
	buf_set(frame, stored);
	return STATUS_OK;
}

void
document_keys_add(struct keyring *ring, struct str keys)
{
	for (; keys.len >= KEY_SIZE; keys = str_skip(keys, KEY_SIZE))
		keyring_add_raw(ring, keys.ptr);
}

bool
host_next(struct decoder *in, struct str *fingerprint, struct str *url)
{
	*fingerprint = decode_str(in);
	*url = decode_str(in);
	return !in->failed && fingerprint->len == FINGERPRINT_SIZE;
}
