/* Changing the cache.  Which copy wins is decided inside the transaction. */
#include <sodium.h>

#include "cache/private.h"

struct writer {
	struct cache *cache;
	/* What to write: one of these. */
	struct put *list;
	struct str digests, frames;

	struct db_txn *txn;
	uint64_t serial; /* the last one used */
	struct buf hosts;
	struct cache_entry old, other;
	struct buf scratch;
};

struct note {
	struct str key, value;
};

const char *
change_name(enum change change)
{
	static const char *const names[CHANGE_COUNT] = {
		[CHANGE_ADDED] = "added",
		[CHANGE_NEW_VERSION] = "new_version",
		[CHANGE_UPDATED] = "updated",
		[CHANGE_UNCHANGED] = "unchanged",
	};

	return names[change];
}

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
	struct number_key key;

	if (db_delete(w->txn, TABLE_DOCUMENTS,
		number_key_make(&key, w->old.serial), err) != STATUS_OK)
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

/* Puts the facts of w->other, with their aliases, in place of w->old's. */
static enum status
facts_replace(
    struct writer *w, const struct freshness *freshness, struct error *err)
{
	const struct record *record = &w->other.record;

	if (!str_eq(record->dois, w->old.record.dois) &&
	    (alias_keys_each(&w->old.record, alias_unlink, w, err) !=
		    STATUS_OK ||
		alias_keys_each(record, alias_link, w, err) != STATUS_OK))
		return STATUS_STORAGE;
	return summary_put(w, record, freshness, w->old.serial, err);
}

/* Sets w->other to w->old, derived again if it is outdated. */
static enum status
old_remake(struct writer *w, struct error *err)
{
	summary_read(buf_str(&w->old.bytes), &w->other);
	if (!summary_is_outdated(&w->other))
		return STATUS_OK;
	if (document_get(w->txn, w->old.serial, &w->scratch, err) != STATUS_OK)
		return STATUS_STORAGE;
	return summary_remake(w->cache, &w->other, buf_str(&w->scratch), err);
}

/* Puts a host at the front of the list, and lets the last fall off. */
static void
host_learn(struct writer *w, struct str signer, struct str base_url)
{
	struct decoder in = { buf_str(&w->hosts), false };
	struct str fingerprint, url;
	struct buf swap = w->hosts;

	w->scratch.len = 0;
	encode_str(&w->scratch, signer);
	encode_str(&w->scratch, base_url);
	for (size_t kept = 1;
	     kept < LIMIT_LEARNED_HOSTS && host_next(&in, &fingerprint, &url);)
		if (!str_eq(url, base_url)) {
			encode_str(&w->scratch, fingerprint);
			encode_str(&w->scratch, url);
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
record_add(struct writer *w, const struct put *put,
    const struct freshness *freshness, struct error *err)
{
	const struct record *record = verified_record(put->verified);
	struct number_key key;

	if (db_put(w->txn, TABLE_DOCUMENTS, number_key_make(&key, ++w->serial),
		buf_str(&put->frame), err) != STATUS_OK ||
	    summary_put(w, record, freshness, w->serial, err) != STATUS_OK)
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

/*
 * Compares a record that is not cached with the paper's that are.  An import
 * that is no later than those says nothing of which version is the latest.
 */
static enum status
change_of_paper(struct writer *w, struct put *put, struct freshness *freshness,
    struct error *err)
{
	const struct record *record = verified_record(put->verified);
	struct str id = record_arxiv_id(record), digests = STR_NONE;
	bool any = false, same = false, later = false, found;
	struct alias_key key;
	struct digest digest;

	if (id.ptr != NULL &&
	    db_get(w->txn, TABLE_ALIASES, alias_key_make(&key, ALIAS_ARXIV, id),
		&digests, err) != STATUS_OK)
		return STATUS_STORAGE;
	while (digests_next(&digests, &digest)) {
		if (summary_get(w->txn, &digest, &w->other, &found, err) !=
		    STATUS_OK)
			return STATUS_STORAGE;
		if (!found ||
		    !record_is_trusted(&w->other.record, w->cache->keys))
			continue;
		any = true;
		same |= w->other.record.version == record->version;
		later |= w->other.record.version > record->version;
	}
	put->change = same  ? CHANGE_UPDATED
	    : any && !later ? CHANGE_NEW_VERSION
			    : CHANGE_ADDED;
	if (!put->confirms && (same || later))
		freshness->latest_at = 0;
	return STATUS_OK;
}

/* A copy that cannot be read is being replaced, so that is no failure. */
static enum change
change_of_copy(struct writer *w, const struct record *record)
{
	struct error ignored;

	return old_remake(w, &ignored) == STATUS_OK &&
		w->other.record.level == record->level &&
		w->other.record.events_checksum == record->events_checksum
	    ? CHANGE_UNCHANGED
	    : CHANGE_UPDATED;
}

static struct freshness
freshness_after(const struct freshness *old, const struct put *put)
{
	struct freshness after =
	    put->freshness.checked_at != 0 || put->outcome == PUT_REPLACED
	    ? put->freshness
	    : *old;

	after.latest_at = put->confirms && put->freshness.latest_at != 0
	    ? put->freshness.latest_at
	    : old->latest_at;
	return after;
}

static enum status
put_apply(struct writer *w, struct put *put, struct error *err)
{
	struct freshness freshness = put->freshness;
	bool found;

	if (summary_get(w->txn, &put->digest, &w->old, &found, err) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	put->outcome = outcome_decide(w, put, found);
	put->change = CHANGE_UNCHANGED;
	if (put->outcome == PUT_BEHIND ||
	    (put->outcome == PUT_SAME && !put->confirms))
		return STATUS_OK;
	if (put->outcome != PUT_ADDED)
		freshness = freshness_after(&w->old.freshness, put);
	if (put->outcome == PUT_SAME)
		return old_remake(w, err) == STATUS_OK
		    ? facts_replace(w, &freshness, err)
		    : STATUS_STORAGE;
	if (put->outcome == PUT_REPLACED)
		put->change = change_of_copy(w, verified_record(put->verified));
	else if (change_of_paper(w, put, &freshness, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (found && old_drop(w, err) != STATUS_OK)
		return STATUS_STORAGE;
	return record_add(w, put, &freshness, err);
}

/* before is the last serial as the transaction found it. */
static enum status
notes_update(struct writer *w, uint64_t before, struct error *err)
{
	struct number_key number;

	if (before == 0) {
		randombytes_buf(&number, sizeof(number));
		if (db_put(w->txn, TABLE_NOTES, KEY_IDENTITY,
			str_make(&number, sizeof(number)), err) != STATUS_OK)
			return STATUS_STORAGE;
	}
	if (db_put(w->txn, TABLE_NOTES, KEY_SERIAL,
		number_key_make(&number, w->serial), err) != STATUS_OK)
		return STATUS_STORAGE;
	return db_put(w->txn, TABLE_NOTES, KEY_HOSTS, buf_str(&w->hosts), err);
}

static enum status
list_apply(struct db_txn *txn, void *arg, struct error *err)
{
	struct writer *w = arg;
	struct str serial, hosts;
	uint64_t before;

	w->txn = txn;
	if (db_get(txn, TABLE_NOTES, KEY_SERIAL, &serial, err) != STATUS_OK ||
	    db_get(txn, TABLE_NOTES, KEY_HOSTS, &hosts, err) != STATUS_OK)
		return STATUS_STORAGE;
	before = w->serial = decode_be(serial.ptr, serial.len);
	buf_set(&w->hosts, hosts);
	for (struct put *put = w->list; put != NULL; put = put->next)
		if (put_apply(w, put, err) != STATUS_OK)
			return STATUS_STORAGE;
	return w->serial != before ? notes_update(w, before, err) : STATUS_OK;
}

static enum status
digests_remove(struct db_txn *txn, void *arg, struct error *err)
{
	struct writer *w = arg;
	struct digest digest;
	bool found;

	w->txn = txn;
	for (struct str rest = w->digests; digests_next(&rest, &digest);)
		if (summary_get(txn, &digest, &w->old, &found, err) !=
			STATUS_OK ||
		    (found && old_drop(w, err) != STATUS_OK) ||
		    db_delete(txn, TABLE_SUMMARIES, digest_str(&digest), err) !=
			STATUS_OK)
			return STATUS_STORAGE;
	return STATUS_OK;
}

/*
 * Calls apply for each of w->frames that is about the copy that is stored, with
 * the frame's summary in w->other and the stored one in w->old.
 */
static enum status
frames_each(struct writer *w,
    enum status (*apply)(struct writer *w, struct error *err),
    struct error *err)
{
	struct decoder in = { w->frames, false };
	bool found;

	while (in.rest.len > 0 && summary_read(decode_str(&in), &w->other))
		if (summary_get(w->txn, &w->other.record.digest, &w->old,
			&found, err) != STATUS_OK ||
		    (found &&
			record_compare_copies(
			    &w->other.record, &w->old.record) == 0 &&
			apply(w, err) != STATUS_OK))
			return STATUS_STORAGE;
	return STATUS_OK;
}

static enum status
remade_apply(struct writer *w, struct error *err)
{
	return summary_is_outdated(&w->old) && w->old.serial == w->other.serial
	    ? facts_replace(w, &w->old.freshness, err)
	    : STATUS_OK;
}

static enum status
times_apply(struct writer *w, struct error *err)
{
	const struct freshness *a = &w->old.freshness, *b = &w->other.freshness;
	struct freshness later = a->checked_at > b->checked_at ? *a : *b;

	later.latest_at = (a->latest_at > b->latest_at ? a : b)->latest_at;
	return summary_put(w, &w->old.record, &later, w->old.serial, err);
}

static enum status
remade_work(struct db_txn *txn, void *arg, struct error *err)
{
	((struct writer *)arg)->txn = txn;
	return frames_each(arg, remade_apply, err);
}

static enum status
times_work(struct db_txn *txn, void *arg, struct error *err)
{
	((struct writer *)arg)->txn = txn;
	return frames_each(arg, times_apply, err);
}

static enum status
writer_end(struct writer *w, enum status status)
{
	buf_free(&w->hosts);
	buf_free(&w->old.bytes);
	buf_free(&w->other.bytes);
	buf_free(&w->scratch);
	return status;
}

enum status
cache_put(struct cache *cache, struct put *list, struct error *err)
{
	struct writer w = { .cache = cache, .list = list };

	/* The records that are being confirmed need not be derived twice. */
	remade_flush(cache);
	return writer_end(&w, db_write(cache->db, list_apply, &w, err));
}

enum status
cache_remove(struct cache *cache, const struct digest *digests, size_t count,
    struct error *err)
{
	struct writer w = { .cache = cache,
		.digests = str_make(digests, count * sizeof(*digests)) };

	return writer_end(&w, db_write(cache->db, digests_remove, &w, err));
}

enum status
summaries_write_back(struct cache *cache, struct str frames, struct error *err)
{
	struct writer w = { .cache = cache, .frames = frames };

	return writer_end(&w, db_try_write(cache->db, remade_work, &w, err));
}

enum status
summaries_merge_times(struct cache *cache, struct str frames, struct error *err)
{
	struct writer w = { .cache = cache, .frames = frames };

	return writer_end(&w, db_write(cache->db, times_work, &w, err));
}

static enum status
note_put(struct db_txn *txn, void *arg, struct error *err)
{
	const struct note *note = arg;

	return db_put(txn, TABLE_NOTES, note->key, note->value, err);
}

enum status
cache_note_put(
    struct cache *cache, struct str key, struct str value, struct error *err)
{
	struct note note = { key, value };

	return db_write(cache->db, note_put, &note, err);
}
