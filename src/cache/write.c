/* Changing the cache.  Which copy wins is decided inside the transaction. */
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/timestamp.h"
#include "cache/private.h"

#define MIGRATION_BATCH 512 /* summaries to a commit */

struct writer {
	struct cache *cache;
	struct put *list;   /* what to store, or */
	struct str digests; /* what to remove */
	bool ends_migration;

	struct db_txn *txn;
	uint64_t serial; /* the last one used */
	struct buf hosts;
	struct cache_entry old; /* the stored copy of the record in hand */
	struct cache_entry other;
	struct buf scratch;
};

struct migration {
	struct writer writer;
	struct put *batch;
	size_t count;
	uint64_t records; /* to announce after the first batch; then 0 */
	bool stopped;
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
	struct freshness *freshness = &put->freshness;

	if (!put->confirms && freshness->checked_at == 0) {
		int64_t dated = verified_time(verified), now = timestamp_now();

		freshness->checked_at = dated < now ? dated : now;
		freshness->latest_at = freshness->checked_at;
	}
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
	struct number_key room;
	struct str key = number_key_make(&room, w->old.serial);

	if (db_delete(w->txn, TABLE_DOCUMENTS, key, err) != STATUS_OK ||
	    db_delete(w->txn, TABLE_SERIALS, key, err) != STATUS_OK)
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

/*
 * Rewrites w->old's summary and aliases with record's facts.  An outdated
 * summary may come from format 1, which had no table of serials.
 */
static enum status
summary_replace(struct writer *w, const struct record *record,
    const struct freshness *freshness, struct error *err)
{
	struct number_key key;

	if (summary_is_outdated(&w->old) &&
	    db_put(w->txn, TABLE_SERIALS, number_key_make(&key, w->old.serial),
		digest_str(&record->digest), err) != STATUS_OK)
		return STATUS_STORAGE;
	if (!str_eq(record->dois, w->old.record.dois) &&
	    (alias_keys_each(&w->old.record, alias_unlink, w, err) !=
		    STATUS_OK ||
		alias_keys_each(record, alias_link, w, err) != STATUS_OK))
		return STATUS_STORAGE;
	return summary_put(w, record, freshness, w->old.serial, err);
}

/* Copies w->old to w->other, derived again if it is outdated. */
static enum status
old_update(struct writer *w, struct error *err)
{
	summary_read(buf_str(&w->old.bytes), &w->other);
	return summary_update(w->txn, &w->other, err);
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
	struct number_key room;
	struct str key = number_key_make(&room, ++w->serial);

	if (db_put(w->txn, TABLE_DOCUMENTS, key, buf_str(&put->frame), err) !=
		STATUS_OK ||
	    db_put(w->txn, TABLE_SERIALS, key, digest_str(&record->digest),
		err) != STATUS_OK ||
	    summary_put(w, record, freshness, w->serial, err) != STATUS_OK)
		return STATUS_STORAGE;
	hosts_learn(w, record);
	return alias_keys_each(record, alias_link, w, err);
}

/*
 * A copy that was only signed again keeps the old one's serial, so that exports
 * and the word index see nothing new.  An old copy that cannot be read is no
 * failure, since it is being replaced.
 */
static enum status
record_replace(struct writer *w, struct put *put,
    const struct freshness *freshness, struct error *err)
{
	const struct record *record = verified_record(put->verified);
	const struct record *old = &w->other.record;
	bool readable = old_update(w, err) == STATUS_OK;
	struct number_key key;

	put->change = readable && old->level == record->level &&
		old->events_checksum == record->events_checksum
	    ? CHANGE_UNCHANGED
	    : CHANGE_UPDATED;
	if (!readable || facts_checksum(old) != facts_checksum(record))
		return old_drop(w, err) == STATUS_OK
		    ? record_add(w, put, freshness, err)
		    : STATUS_STORAGE;
	if (db_put(w->txn, TABLE_DOCUMENTS,
		number_key_make(&key, w->old.serial), buf_str(&put->frame),
		err) != STATUS_OK)
		return STATUS_STORAGE;
	return summary_replace(w, record, freshness, err);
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
	/*
	 * A copy under a key that is not trusted now can only come from a
	 * rebuild.
	 */
	trusted =
	    record_is_trusted(verified_record(put->verified), w->cache->keys);
	if (trusted != record_is_trusted(&w->old.record, w->cache->keys))
		return trusted ? PUT_ADDED : PUT_BEHIND;
	order = record_compare_copies(
	    verified_record(put->verified), &w->old.record);
	return order > 0 ? PUT_REPLACED : order == 0 ? PUT_SAME : PUT_BEHIND;
}

/*
 * Sets put->change as if the record were new.  Importing a version says nothing
 * of which is the latest if a higher one is cached.
 */
static enum status
versions_compare(struct writer *w, struct put *put, struct freshness *freshness,
    struct error *err)
{
	const struct record *record = verified_record(put->verified);
	struct versions others;

	if (versions_get(w->txn, w->cache, record, &w->other, &others, err) !=
	    STATUS_OK)
		return STATUS_STORAGE;
	if (others.same)
		put->change = CHANGE_UPDATED;
	else if (others.any && others.highest < record->version)
		put->change = CHANGE_NEW_VERSION;
	else
		put->change = CHANGE_ADDED;
	if (!put->confirms && others.highest > record->version)
		freshness->latest_at = 0;
	return STATUS_OK;
}

/* A stored time in the future comes from a wrong clock, and gives way. */
static int64_t
time_later(int64_t stored, int64_t given)
{
	return given == 0 || (stored > given && stored <= timestamp_now())
	    ? stored
	    : given;
}

/* Adds the stored evidence to the new.  An ETag describes only one copy. */
static void
freshness_merge(
    struct freshness *new, const struct freshness *stored, bool same_copy)
{
	int64_t checked_at = time_later(stored->checked_at, new->checked_at);

	if (same_copy && checked_at != new->checked_at) {
		new->etag_url = stored->etag_url;
		new->etag = stored->etag;
	}
	new->checked_at = checked_at;
	new->latest_at = time_later(stored->latest_at, new->latest_at);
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
	if (put->outcome == PUT_SAME) {
		freshness_merge(&freshness, &w->old.freshness, true);
		/* One that cannot be derived again fails when it is read. */
		return old_update(w, err) == STATUS_OK
		    ? summary_replace(w, &w->other.record, &freshness, err)
		    : STATUS_OK;
	}
	if (versions_compare(w, put, &freshness, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (put->outcome == PUT_REPLACED) {
		freshness_merge(&freshness, &w->old.freshness, false);
		return record_replace(w, put, &freshness, err);
	}
	/* A copy that was found rests on a key that is no longer trusted. */
	if (found && old_drop(w, err) != STATUS_OK)
		return STATUS_STORAGE;
	return record_add(w, put, &freshness, err);
}

static enum status
number_put(struct writer *w, struct str key, uint64_t number, struct error *err)
{
	struct number_key value;

	return db_put(
	    w->txn, TABLE_NOTES, key, number_key_make(&value, number), err);
}

/* state is as the transaction found it.  A new file has nothing to migrate. */
static enum status
notes_update(
    struct writer *w, const struct cache_state *state, struct error *err)
{
	uint64_t identity = state->identity;

	if (identity == 0)
		randombytes_buf(&identity, sizeof(identity));
	if (((state->serial == 0 || w->ends_migration) &&
		number_put(w, KEY_FACTS, RECORD_FACTS_VERSION, err) !=
		    STATUS_OK) ||
	    number_put(w, KEY_IDENTITY, identity, err) != STATUS_OK ||
	    number_put(w, KEY_SERIAL, w->serial, err) != STATUS_OK)
		return STATUS_STORAGE;
	return db_put(w->txn, TABLE_NOTES, KEY_HOSTS, buf_str(&w->hosts), err);
}

static enum status
list_apply(struct db_txn *txn, void *arg, struct error *err)
{
	struct writer *w = arg;
	struct cache_state state;
	struct str hosts;

	w->txn = txn;
	if (state_get(txn, &state, err) != STATUS_OK ||
	    db_get(txn, TABLE_NOTES, KEY_HOSTS, &hosts, err) != STATUS_OK)
		return STATUS_STORAGE;
	w->serial = state.serial;
	buf_set(&w->hosts, hosts);
	for (struct put *put = w->list; put != NULL; put = put->next)
		if (put_apply(w, put, err) != STATUS_OK)
			return STATUS_STORAGE;
	return w->serial != state.serial || w->ends_migration
	    ? notes_update(w, &state, err)
	    : STATUS_OK;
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
cache_bookmark_put(
    struct cache *cache, struct str key, struct str value, struct error *err)
{
	struct buf pair = { 0 };
	enum status status;

	encode_str(&pair, key);
	encode_str(&pair, value);
	status = db_put_pairs(cache->db, TABLE_NOTES, &pair, err);
	buf_free(&pair);
	return status;
}

/*
 * Confirming a record derives its summary again, so the migration confirms each
 * outdated one, with no new time.  A kill loses one batch at most.
 */
static bool
migration_commit(struct migration *m)
{
	struct error ignored;

	m->stopped = stop_requested() ||
	    db_try_write(m->writer.cache->db, list_apply, &m->writer,
		&ignored) != STATUS_OK;
	m->writer.list = NULL;
	m->count = 0;
	return !m->stopped;
}

static bool
migration_add(struct str key, struct str summary, void *arg)
{
	struct migration *m = arg;
	struct cache_entry *old = &m->writer.old;

	(void)key;
	if (!summary_read(summary, old) || !summary_is_outdated(old))
		return true;
	m->batch[m->count] = (struct put){ .digest = old->record.digest,
		.confirms = true,
		.next = m->writer.list };
	m->writer.list = &m->batch[m->count];
	if (++m->count < MIGRATION_BATCH)
		return true;
	if (migration_commit(m) && m->records > 0)
		report_printf(REPORT_NOTE,
		    "updating the %" PRIu64
		    " records that an earlier pith cached; this is done once, and resumes if it is interrupted",
		    m->records);
	m->records = 0;
	return !m->stopped;
}

void
summaries_migrate(struct cache *cache, uint64_t records)
{
	struct migration m = { .writer.cache = cache,
		.batch = xcalloc(MIGRATION_BATCH, sizeof(*m.batch)),
		.records = records };
	struct error ignored;

	if (db_walk(cache->db, TABLE_SUMMARIES, STR(""), STR(""), migration_add,
		&m, &ignored) == STATUS_OK &&
	    !m.stopped) {
		m.writer.ends_migration = true;
		migration_commit(&m);
	}
	free(m.batch);
	writer_end(&m.writer, STATUS_OK);
}
