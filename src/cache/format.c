/* The encodings of the keys and values in records.mdb. */
#include "cache/compress.h"
#include "cache/frame.h"
#include "cache/private.h"

const struct db_schema cache_schema = {
	.file = "records.mdb",
	.format = 1,
	.remedy = "run 'pith cache rebuild'",
	.tables = { "summaries", "documents", "aliases", "notes" },
};

/*
 * A letter for the kind, in upper case if what follows is a hash of the value.
 */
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

size_t
digests_find(struct str list, const struct digest *digest)
{
	for (size_t at = 0; at + DIGEST_SIZE <= list.len; at += DIGEST_SIZE)
		if (memcmp(list.ptr + at, digest->bytes, DIGEST_SIZE) == 0)
			return at;
	return list.len;
}

static void
freshness_pack(struct buf *out, const struct freshness *freshness)
{
	pack_uint(out, (uint64_t)freshness->checked_at);
	pack_uint(out, freshness->etag_url);
	pack_str(out, freshness->etag);
}

static void
freshness_unpack(struct unpack *in, struct freshness *freshness)
{
	freshness->checked_at = (int64_t)(unpack_uint(in) & (UINT64_MAX >> 2));
	freshness->etag_url = unpack_uint(in);
	freshness->etag = unpack_str(in);
}

void
summary_write(struct buf *out, const struct record *record,
    const struct freshness *freshness, uint64_t serial)
{
	frame_open(out, FRAME_SUMMARY);
	buf_add(out, digest_str(&record->digest));
	pack_uint(out, serial);
	freshness_pack(out, freshness);
	record_pack(record, out);
	frame_close(out);
}

bool
summary_read(struct str frame, struct cache_entry *cached)
{
	struct unpack in = { STR_NONE, false };

	buf_set(&cached->bytes, frame);
	if (!frame_payload(buf_str(&cached->bytes), FRAME_SUMMARY, &in.rest))
		return false;
	unpack_bytes(&in, cached->record.digest.bytes, DIGEST_SIZE);
	cached->serial = unpack_uint(&in);
	freshness_unpack(&in, &cached->freshness);
	record_unpack(&in, &cached->record);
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

void
document_write(struct buf *out, struct str text, struct str keys,
    const struct freshness *freshness)
{
	frame_open(out, FRAME_DOCUMENT);
	freshness_pack(out, freshness);
	pack_str(out, keys);
	compress_add(out, text);
	frame_close(out);
}

bool
document_read(struct str frame, struct buf *text, struct str *keys,
    struct freshness *freshness)
{
	struct unpack in = { STR_NONE, false };

	if (!frame_read(frame, FRAME_DOCUMENT, &in.rest))
		return false;
	freshness_unpack(&in, freshness);
	*keys = unpack_str(&in);
	return !in.failed && (text == NULL || compress_undo(in.rest, text));
}

bool
host_next(struct unpack *in, struct str *fingerprint, struct str *url)
{
	*fingerprint = unpack_str(in);
	*url = unpack_str(in);
	return !in->failed && fingerprint->len == FINGERPRINT_SIZE;
}
