/* Which of two accounts of a paper is kept. */
#include "alias/number.h"
#include "index/private.h"

struct put {
	struct index_entry entry;
	struct buf packed;
};

static bool
says_the_same(const struct paper *a, const struct paper *b)
{
	return a->deleted == b->deleted && a->version == b->version &&
	    a->year == b->year &&
	    memcmp(a->digest.bytes, b->digest.bytes, NUMBER_BYTES) == 0 &&
	    str_eq(a->title, b->title) && str_eq(a->authors, b->authors) &&
	    str_eq(a->dois, b->dois);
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
 * Dates are whole days, so ties happen.  The later arrival wins them, except
 * against a deletion or against what arXiv said directly.
 */
static bool
replaces(const struct index_entry *entry, const struct index_entry *old)
{
	int order = rank_compare(entry, old);

	if (entry->direct || order != 0)
		return entry->direct || order > 0;
	return !old->direct && !old->paper.deleted &&
	    !says_the_same(&entry->paper, &old->paper);
}

static enum index_change
change_name(const struct paper *paper, const struct paper *old, bool replaced)
{
	if (says_the_same(paper, old))
		return CHANGE_NONE;
	if (!replaced)
		return CHANGE_OUTDATED;
	if (paper->deleted)
		return CHANGE_REMOVED;
	return old->deleted ? CHANGE_ADDED : CHANGE_UPDATED;
}

/* Whatever a direct entry displaces must not be able to displace it in turn. */
static void
rank_raise(struct rank *rank, const struct rank *least)
{
	if (rank->version < least->version)
		rank->version = least->version;
	if (rank->updated < least->updated)
		rank->updated = least->updated;
}

enum status
index_merge(struct db_txn *txn, struct index_entry *entry,
    struct index_totals *totals, struct buf *packed, enum index_change *change,
    struct error *err)
{
	struct index_entry old = { .paper.deleted = true };
	struct str id = entry->paper.id, value;
	bool replace;

	if (db_get(txn, TABLE_PAPERS, id, &value, err) != STATUS_OK)
		return err->status;
	if (value.ptr != NULL && !index_entry_unpack(id, value, &old))
		return index_entry_damaged(txn, NULL, err);
	replace = value.ptr == NULL || replaces(entry, &old);
	*change = change_name(&entry->paper, &old.paper, replace);
	if (!replace)
		return STATUS_OK;

	if (entry->direct)
		rank_raise(&entry->rank, &old.rank);
	index_entry_pack(entry, packed);
	totals->papers += !entry->paper.deleted;
	totals->papers -= !old.paper.deleted;
	totals->bytes += packed->len + (value.ptr == NULL ? id.len : 0);
	totals->bytes -= value.len;
	return db_put(txn, TABLE_PAPERS, id, buf_str(packed), err);
}

static enum status
hint_put(struct str key, struct str value, void *txn, struct error *err)
{
	return db_put(txn, TABLE_HINTS, key, value, err);
}

static enum status
put_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct put *put = arg;
	struct index_totals totals;
	enum index_change change;

	if (index_totals_get(txn, &totals, err) != STATUS_OK ||
	    index_merge(txn, &put->entry, &totals, &put->packed, &change,
		err) != STATUS_OK ||
	    index_totals_put(txn, &totals, err) != STATUS_OK)
		return err->status;
	return index_hints_each(&put->entry.paper, hint_put, txn, err);
}

enum status
index_put(struct index *index, const struct paper *paper, struct error *err)
{
	struct put put = { 0 };
	enum status status = index_entry_make(paper, true, &put.entry, err);

	if (status == STATUS_OK)
		status = db_write(index->db, put_work, &put, err);
	buf_free(&put.packed);
	return status;
}
