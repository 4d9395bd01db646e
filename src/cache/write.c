/* Changing the cache.  Which copy wins is decided inside the transaction. */
#include "cache/private.h"

struct writer {
	struct cache *cache;
	struct db_txn *txn;
	struct put *list;
	const struct digest *doomed;
	uint64_t serial; /* the last one used */
	struct buf hosts;
	struct cache_entry old;
	struct buf scratch;
};

void
put_prepare(struct put *put, const struct verified *verified)
{
	put->verified = verified;
	put->digest = verified_record(verified)->digest;
	document_write(&put->frame, verified_bytes(verified),
	    verified_keys(verified), &put->freshness);
}

static enum status
alias_link(
    struct str key, const struct record *record, void *arg, struct error *err)
{
	struct writer *w = arg;
	struct str digests;

	if (db_get(w->txn, TABLE_ALIASES, key, &digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (digests_find(digests, &record->digest) < digests.len)
		return STATUS_OK;
	buf_set(&w->scratch, digests);
	buf_add(&w->scratch, digest_str(&record->digest));
	return db_put(w->txn, TABLE_ALIASES, key, buf_str(&w->scratch), err);
}

static enum status
alias_unlink(
    struct str key, const struct record *record, void *arg, struct error *err)
{
	struct writer *w = arg;
	struct str digests;
	size_t at;

	if (db_get(w->txn, TABLE_ALIASES, key, &digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	if ((at = digests_find(digests, &record->digest)) == digests.len)
		return STATUS_OK;
	if (digests.len == DIGEST_SIZE)
		return db_delete(w->txn, TABLE_ALIASES, key, err);
	buf_set(&w->scratch, str_head(digests, at));
	buf_add(&w->scratch, str_skip(digests, at + DIGEST_SIZE));
	return db_put(w->txn, TABLE_ALIASES, key, buf_str(&w->scratch), err);
}

/* Removes all of w->old but its summary. */
static enum status
old_drop(struct writer *w, struct error *err)
{
	char serial[SERIAL_SIZE];

	pack_be(serial, w->old.serial, SERIAL_SIZE);
	if (db_delete(w->txn, TABLE_DOCUMENTS, str_make(serial, SERIAL_SIZE),
		err) != STATUS_OK)
		return STATUS_STORAGE;
	return alias_keys_each(&w->old.record, alias_unlink, w, err);
}

static enum status
summary_put(struct writer *w, const struct record *record,
    const struct freshness *freshness, uint64_t serial, struct error *err)
{
	summary_write(&w->scratch, record, freshness, serial);
	return db_put(w->txn, TABLE_SUMMARIES, digest_str(&record->digest),
	    buf_str(&w->scratch), err);
}

/* Puts a host at the front of the list, and lets the last fall off. */
static void
host_learn(struct writer *w, struct str signer, struct str base_url)
{
	struct unpack in = { buf_str(&w->hosts), false };
	struct str fingerprint, url;
	struct buf swap = w->hosts;

	w->scratch.len = 0;
	pack_str(&w->scratch, signer);
	pack_str(&w->scratch, base_url);
	for (size_t kept = 1;
	     kept < LIMIT_LEARNED_HOSTS && host_next(&in, &fingerprint, &url);)
		if (!str_eq(url, base_url)) {
			pack_str(&w->scratch, fingerprint);
			pack_str(&w->scratch, url);
			kept++;
		}
	w->hosts = w->scratch;
	w->scratch = swap;
}

static void
hosts_learn(struct writer *w, const struct record *record)
{
	struct hint hints[LIMIT_HINTS];
	struct str rest = record->hints;
	size_t count = 0;

	while (count < LIMIT_HINTS && hint_next(&rest, &hints[count]))
		count++;
	/* Backwards, so that the primary ends up first. */
	while (count-- > 0)
		if (hints[count].base_url.ptr != NULL)
			host_learn(w,
			    str_head(record->signers, FINGERPRINT_SIZE),
			    hints[count].base_url);
}

static enum status
record_add(struct writer *w, const struct put *put, struct error *err)
{
	const struct record *record = verified_record(put->verified);
	char serial[SERIAL_SIZE];

	pack_be(serial, ++w->serial, SERIAL_SIZE);
	if (db_put(w->txn, TABLE_DOCUMENTS, str_make(serial, SERIAL_SIZE),
		buf_str(&put->frame), err) != STATUS_OK ||
	    summary_put(w, record, &put->freshness, w->serial, err) !=
		STATUS_OK)
		return STATUS_STORAGE;
	hosts_learn(w, record);
	return alias_keys_each(record, alias_link, w, err);
}

static enum put_outcome
outcome_decide(const struct writer *w, const struct put *put, bool found)
{
	bool trusted;
	int order;

	if (put->verified == NULL)
		return found ? PUT_SAME : PUT_BEHIND;
	if (!found)
		return PUT_ADDED;
	/* Only a rebuild brings copies that are not trusted now. */
	trusted =
	    record_is_trusted(verified_record(put->verified), w->cache->keys);
	if (trusted != record_is_trusted(&w->old.record, w->cache->keys))
		return trusted ? PUT_ADDED : PUT_BEHIND;
	order = record_compare_copies(
	    verified_record(put->verified), &w->old.record);
	return order > 0 ? PUT_REPLACED : order == 0 ? PUT_SAME : PUT_BEHIND;
}

static enum status
put_apply(struct writer *w, struct put *put, struct error *err)
{
	bool found;

	if (summary_get(w->txn, &put->digest, &w->old, &found, err) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	put->outcome = outcome_decide(w, put, found);
	if (put->outcome == PUT_SAME && put->confirms)
		return summary_put(
		    w, &w->old.record, &put->freshness, w->old.serial, err);
	if (put->outcome == PUT_SAME || put->outcome == PUT_BEHIND)
		return STATUS_OK;
	if (found && old_drop(w, err) != STATUS_OK)
		return STATUS_STORAGE;
	return record_add(w, put, err);
}

static enum status
list_apply(struct db_txn *txn, void *arg, struct error *err)
{
	struct writer *w = arg;
	struct str serial, hosts;
	char last[SERIAL_SIZE];
	uint64_t before;

	w->txn = txn;
	if (db_get(txn, TABLE_NOTES, KEY_SERIAL, &serial, err) != STATUS_OK ||
	    db_get(txn, TABLE_NOTES, KEY_HOSTS, &hosts, err) != STATUS_OK)
		return STATUS_STORAGE;
	before = w->serial = unpack_be(serial.ptr, serial.len);
	buf_set(&w->hosts, hosts);
	for (struct put *put = w->list; put != NULL; put = put->next)
		if (put_apply(w, put, err) != STATUS_OK)
			return STATUS_STORAGE;
	if (w->serial == before)
		return STATUS_OK;
	pack_be(last, w->serial, SERIAL_SIZE);
	if (db_put(txn, TABLE_NOTES, KEY_SERIAL, str_make(last, SERIAL_SIZE),
		err) != STATUS_OK)
		return STATUS_STORAGE;
	return db_put(txn, TABLE_NOTES, KEY_HOSTS, buf_str(&w->hosts), err);
}

static enum status
doomed_remove(struct db_txn *txn, void *arg, struct error *err)
{
	struct writer *w = arg;
	bool found;

	w->txn = txn;
	if (summary_get(txn, w->doomed, &w->old, &found, err) != STATUS_OK ||
	    (found && old_drop(w, err) != STATUS_OK))
		return STATUS_STORAGE;
	return db_delete(txn, TABLE_SUMMARIES, digest_str(w->doomed), err);
}

static enum status
writer_run(struct writer *w, db_work *work, struct error *err)
{
	enum status status = db_write(w->cache->db, work, w, err);

	buf_free(&w->hosts);
	buf_free(&w->old.bytes);
	buf_free(&w->scratch);
	return status;
}

enum status
cache_put(struct cache *cache, struct put *list, struct error *err)
{
	struct writer w = { .cache = cache, .list = list };

	return writer_run(&w, list_apply, err);
}

enum status
cache_remove(
    struct cache *cache, const struct digest *digest, struct error *err)
{
	struct writer w = { .cache = cache, .doomed = digest };

	return writer_run(&w, doomed_remove, err);
}
