/*
 * Decides which of two descriptions of a paper, or two answers of a catalog, is
 * kept.  Also writes single ones.  The caller can do without those, so while
 * another process is writing they wait in memory instead of holding it up.
 */
#include <poll.h>

#include "alias/alias.h"
#include "base/codec.h"
#include "base/timestamp.h"
#include "index/private.h"

/* Beyond this many bytes of waiting keys, single writes are dropped. */
#define WAITING_BYTES (256 * KIB)

/*
 * When the run ends, how many times to try a busy file, and the pause between
 * tries.
 */
#define LAST_TRIES 50
#define LAST_PAUSE_MS 10

struct flush {
	struct index *index;
	struct merge merge;
};

static bool
same_number(const struct digest *a, const struct digest *b)
{
	return memcmp(a->bytes, b->bytes, NUMBER_BYTES) == 0;
}

/* Compares the fields that even format 1 kept, but for the DOIs. */
static bool
same_basics(const struct paper *a, const struct paper *b)
{
	return a->deleted == b->deleted && a->version == b->version &&
	    a->year == b->year && same_number(&a->digest, &b->digest) &&
	    str_eq(a->title, b->title) && str_eq(a->authors, b->authors);
}

static bool
says_the_same(const struct paper *a, const struct paper *b)
{
	return same_basics(a, b) && str_eq(a->dois, b->dois) &&
	    a->detailed == b->detailed && a->withdrawn == b->withdrawn &&
	    a->submitted == b->submitted && a->revised == b->revised &&
	    str_eq(a->journal_ref, b->journal_ref) &&
	    same_number(&a->unlicensed, &b->unlicensed);
}

/* A deleted record has no version, so then the dates alone decide. */
static int
rank_compare(const struct index_entry *a, const struct index_entry *b)
{
	if (!a->paper.deleted && !b->paper.deleted &&
	    a->rank.version != b->rank.version)
		return a->rank.version < b->rank.version ? -1 : 1;
	return (a->rank.updated > b->rank.updated) -
	    (a->rank.updated < b->rank.updated);
}

/*
 * What arXiv has just said directly always wins.  Of two that agree, the one
 * with the details that format 1 lacked wins.  Otherwise the newer does.  Dates
 * are whole days, so ties happen: the later arrival wins them, except against a
 * deletion or a direct entry.
 */
static bool
replaces(const struct index_entry *entry, const struct index_entry *old)
{
	int order = rank_compare(entry, old);

	if (entry->direct)
		return true;
	if (entry->paper.detailed != old->paper.detailed &&
	    same_basics(&entry->paper, &old->paper) &&
	    (order == 0 || str_eq(entry->paper.dois, old->paper.dois)))
		return entry->paper.detailed;
	if (order != 0)
		return order > 0;
	return !old->direct && !old->paper.deleted &&
	    !says_the_same(&entry->paper, &old->paper);
}

/* Counts a paper that differs from the old one. */
static void
tally_add(struct index_tally *tally, const struct paper *paper,
    const struct paper *old, bool replaced)
{
	if (!replaced)
		tally->outdated++;
	else if (paper->deleted)
		tally->removed++;
	else if (old->deleted)
		tally->added++;
	else
		tally->updated++;
}

/*
 * A direct entry takes at least the rank of the one that it replaces, so that
 * loading the old snapshot again does not undo it.
 */
static void
rank_raise(struct rank *rank, const struct rank *least)
{
	if (rank->version < least->version)
		rank->version = least->version;
	if (rank->updated < least->updated)
		rank->updated = least->updated;
}

enum status
merge_begin(struct merge *merge, struct db_txn *txn, struct error *err)
{
	merge->txn = txn;
	merge->wrote = merge->changed = false;
	merge->log.len = 0;
	return index_totals_get(txn, &merge->totals, err);
}

/*
 * The serial of this transaction, which is about to change something.  Serials
 * follow the clock, so that an index restored from a backup gives out none that
 * it had given before.
 */
static uint64_t
serial_next(struct merge *merge)
{
	struct index_totals *totals = &merge->totals;
	uint64_t now;

	if (merge->changed)
		return totals->serial;
	merge->changed = true;
	now = (uint64_t)(timestamp_now() / MILLISECOND);
	totals->serial = now > totals->serial ? now : totals->serial + 1;
	if (totals->epoch == 0)
		totals->epoch = totals->log_identity = now;
	return totals->serial;
}

/* Puts entry in the place of old, whose key and value had old_bytes. */
static enum status
entry_store(struct merge *merge, const struct index_entry *entry,
    const struct paper *old, size_t old_bytes, struct error *err)
{
	struct index_totals *totals = &merge->totals;
	struct str id = entry->paper.id;

	index_entry_encode(entry, &merge->encoded);
	totals->papers += !entry->paper.deleted;
	totals->papers -= !old->deleted;
	totals->detailed += entry->paper.detailed;
	totals->detailed -= old->detailed;
	totals->bytes += id.len + merge->encoded.len;
	totals->bytes -= old_bytes;
	merge->wrote = true;
	return db_put(
	    merge->txn, TABLE_PAPERS, id, buf_str(&merge->encoded), err);
}

static enum status
paper_merge(
    struct merge *merge, struct str id, struct str value, struct error *err)
{
	struct index_entry entry, old = { .paper.deleted = true };
	struct str stored;
	bool replace, same;

	if (db_get(merge->txn, TABLE_PAPERS, id, &stored, err) != STATUS_OK)
		return err->status;
	if (!index_entry_decode(id, value, &entry) ||
	    (stored.ptr != NULL && !index_entry_decode(id, stored, &old)))
		return db_damaged(merge->txn, ENTRY_MALFORMED, err);
	replace = stored.ptr == NULL || replaces(&entry, &old);
	if ((same = says_the_same(&entry.paper, &old.paper)))
		merge->tally.unchanged++;
	else
		tally_add(&merge->tally, &entry.paper, &old.paper, replace);
	if (!replace)
		return STATUS_OK;

	if (entry.direct)
		rank_raise(&entry.rank, &old.rank);
	entry.serial = old.serial;
	if (!same || stored.ptr == NULL) {
		entry.serial = serial_next(merge);
		encode_be(buf_reserve(&merge->log, DOC_SIZE), doc_from_id(id),
		    DOC_SIZE);
		merge->log.len += DOC_SIZE;
	}
	if (entry_store(merge, &entry, &old.paper,
		stored.ptr != NULL ? id.len + stored.len : 0, err) != STATUS_OK)
		return err->status;
	return !same || entry.direct
	    ? index_hints_each(&entry.paper, merge->hint, merge->arg, err)
	    : STATUS_OK;
}

static bool
link_says_something(const struct link *link)
{
	return link->arxiv.len > 0 || link->title.len > 0 || link->retracted;
}

/* What link, on taking the place of old, should name as replaced. */
static struct str
link_replaced(const struct link *link, const struct link *old)
{
	if (link_says_something(old) &&
	    (!link_says_something(link) || !str_eq(link->papers, old->papers)))
		return old->papers.ptr != NULL ? old->papers : STR("");
	return old->replaced;
}

static enum status
link_merge(
    struct merge *merge, struct str key, struct str value, struct error *err)
{
	struct db_txn *txn = merge->txn;
	struct link link, old = { 0 };
	struct str stored;
	uint64_t serial;

	if (db_get(txn, TABLE_LINKS, key, &stored, err) != STATUS_OK)
		return err->status;
	if (!index_link_decode(value, &link, &serial) ||
	    (stored.ptr != NULL && !index_link_decode(stored, &old, &serial)))
		return db_damaged(txn, LINK_MALFORMED, err);
	if (!merge->in_load || link.replaced.ptr == NULL)
		link.replaced = link_replaced(&link, &old);
	/* With the stored serial, the same answer gives the same bytes. */
	index_link_encode(&link, serial, &merge->encoded);
	if (merge->in_load && stored.ptr != NULL &&
	    (link.time < old.time || str_eq(buf_str(&merge->encoded), stored)))
		return STATUS_OK;
	index_link_encode(&link, serial_next(merge), &merge->encoded);
	merge->wrote = true;
	return db_put(txn, TABLE_LINKS, key, buf_str(&merge->encoded), err);
}

enum status
merge_add(struct merge *merge, enum index_table table, struct str key,
    struct str value, struct error *err)
{
	return table == TABLE_PAPERS ? paper_merge(merge, key, value, err)
				     : link_merge(merge, key, value, err);
}

/* Adds the papers that have changed to the log, or starts a new log. */
static enum status
log_write(struct merge *merge, struct error *err)
{
	struct index_totals *totals = &merge->totals;
	struct str old;

	if (db_get(merge->txn, TABLE_TOTALS, LOG_KEY, &old, err) != STATUS_OK)
		return err->status;
	buf_set(&merge->encoded, old);
	buf_add(&merge->encoded, buf_str(&merge->log));
	if (merge->encoded.len / DOC_SIZE > INDEX_LOG_PAPERS) {
		merge->encoded.len = 0;
		totals->log_identity = totals->serial;
	}
	totals->logged = merge->encoded.len / DOC_SIZE;
	return db_put(
	    merge->txn, TABLE_TOTALS, LOG_KEY, buf_str(&merge->encoded), err);
}

/* With nothing written, the commit need not wait for the disk. */
enum status
merge_end(struct merge *merge, struct error *err)
{
	if (merge->log.len > 0 && log_write(merge, err) != STATUS_OK)
		return err->status;
	return merge->wrote ? index_totals_put(merge->txn, &merge->totals, err)
			    : STATUS_OK;
}

void
merge_free(struct merge *merge)
{
	buf_free(&merge->log);
	buf_free(&merge->encoded);
}

/*
 * Format 1's form of the hint, which ends in the id, is deleted, or the paper
 * would be found twice.
 */
static enum status
hint_put(struct str key, struct str value, void *arg, struct error *err)
{
	const struct merge *merge = arg;
	uint64_t doc = decode_be(key.ptr + HINT_PREFIX_SIZE, DOC_SIZE);
	char old[HINT_PREFIX_SIZE + DOC_ID_SIZE];
	struct str id = doc_id((uint32_t)doc, old + HINT_PREFIX_SIZE);

	memcpy(old, key.ptr, HINT_PREFIX_SIZE);
	if (db_delete(merge->txn, TABLE_HINTS,
		str_make(old, HINT_PREFIX_SIZE + id.len), err) != STATUS_OK)
		return err->status;
	return db_put(merge->txn, TABLE_HINTS, key, value, err);
}

static enum status
flush_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct flush *flush = arg;
	struct index *index = flush->index;
	struct decoder in = { buf_str(&index->waiting_keys), false };
	enum status status = merge_begin(&flush->merge, txn, err);

	while (status == STATUS_OK && in.rest.len > 0) {
		struct str name = decode_str(&in);

		status = merge_add(&flush->merge, (uint8_t)name.ptr[0],
		    str_skip(name, 1), strmap_get(&index->waiting, name), err);
	}
	return status == STATUS_OK ? merge_end(&flush->merge, err) : status;
}

static void
waiting_forget(struct index *index)
{
	pthread_mutex_lock(&index->waiting_lock);
	strmap_free(&index->waiting);
	index->any_waiting = false;
	pthread_mutex_unlock(&index->waiting_lock);
	buf_free(&index->waiting_keys);
}

/* Writes what waits, unless the file is busy.  That is no failure. */
static enum status
waiting_flush(struct index *index, struct error *err)
{
	struct flush flush = { index,
		{ .hint = hint_put, .arg = &flush.merge } };
	enum status status = db_try_write(index->db, flush_work, &flush, err);

	merge_free(&flush.merge);
	if (status == STATUS_NOT_CACHED)
		return STATUS_OK;
	waiting_forget(index);
	return status;
}

void
index_waiting_end(struct index *index)
{
	struct error ignored;

	for (int i = 0; i < LAST_TRIES && index->waiting_keys.len > 0; i++) {
		poll(NULL, 0, LAST_PAUSE_MS);
		waiting_flush(index, &ignored);
	}
	waiting_forget(index);
}

static struct str
waiting_name(enum index_table table, struct str key, char name[1 + DB_MAX_KEY])
{
	name[0] = (char)table;
	memcpy(name + 1, key.ptr, key.len);
	return str_make(name, 1 + key.len);
}

void
index_waiting_get(struct index *index, enum index_table table, struct str key,
    struct buf *value)
{
	char name[1 + DB_MAX_KEY];

	value->len = 0;
	if (!index->any_waiting)
		return;
	pthread_mutex_lock(&index->waiting_lock);
	buf_add(
	    value, strmap_get(&index->waiting, waiting_name(table, key, name)));
	pthread_mutex_unlock(&index->waiting_lock);
}

/* Frees value. */
static enum status
single_write(struct index *index, enum index_table table, struct str key,
    struct buf *value, struct error *err)
{
	char bytes[1 + DB_MAX_KEY];
	struct str name = waiting_name(table, key, bytes);

	if (index->waiting_keys.len < WAITING_BYTES) {
		if (strmap_get(&index->waiting, name).ptr == NULL)
			encode_str(&index->waiting_keys, name);
		pthread_mutex_lock(&index->waiting_lock);
		strmap_put(&index->waiting, name, buf_str(value));
		index->any_waiting = true;
		pthread_mutex_unlock(&index->waiting_lock);
	}
	buf_free(value);
	return waiting_flush(index, err);
}

enum status
index_put(struct index *index, const struct paper *paper, struct error *err)
{
	struct index_entry entry;
	struct buf value = { 0 };

	if (index_entry_make(paper, true, &entry, err) != STATUS_OK)
		return err->status;
	index_entry_encode(&entry, &value);
	return single_write(index, TABLE_PAPERS, paper->id, &value, err);
}

static struct str
link_key(struct str question, struct digest *digest)
{
	digest_compute(question, digest);
	return str_head(digest_str(digest), LINK_KEY_SIZE);
}

enum status
index_link_put(struct index *index, struct str key, const struct link *link,
    struct error *err)
{
	struct buf value = { 0 };
	struct digest digest;

	index_link_encode(link, 0, &value);
	return single_write(
	    index, TABLE_LINKS, link_key(key, &digest), &value, err);
}

enum status
index_link_get(struct index *index, struct str key, struct link *link,
    struct buf *hold, struct error *err)
{
	struct digest digest;
	uint64_t serial;

	if (index_value_get(index, TABLE_LINKS, link_key(key, &digest), hold,
		err) != STATUS_OK)
		return err->status;
	if (hold->len == 0)
		return error_set(
		    err, STATUS_NOT_CACHED, "no catalog was asked");
	return index_link_decode(buf_str(hold), link, &serial)
	    ? STATUS_OK
	    : db_damage(index->db, LINK_MALFORMED, err);
}
