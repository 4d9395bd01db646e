/* Reading the index. */
#include <stdlib.h>

#include "alias/number.h"
#include "base/pack.h"
#include "index/private.h"

/* What one transaction of a walk copies out. */
#define WALK_BYTES (256 * KIB)

struct fetch {
	enum index_table table;
	struct str key;
	struct buf *hold;
	bool found;
};

struct walk {
	enum index_table table;
	struct str prefix;
	struct buf from, pairs;
	bool more;
};

/* One of the caller's visits, and what it is limited to. */
struct search {
	struct index *index;
	struct str number, doi;
	index_visit *visit;
	void *arg;
	struct buf hold;
	enum status status;
	struct error *err;
};

struct audit {
	enum index_table table;
	uint64_t entries;
	struct index_totals totals;
	bool malformed;
};

struct index *
index_new(const char *dir)
{
	struct index *index = xmalloc(sizeof(*index));

	*index = (struct index){ xstrdup(dir), db_new(dir, &index_schema) };
	return index;
}

void
index_free(struct index *index)
{
	if (index == NULL)
		return;
	db_free(index->db);
	free(index->dir);
	free(index);
}

void
index_recheck(struct index *index)
{
	db_recheck(index->db);
}

static enum status
fetch_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct fetch *fetch = arg;
	struct str value;

	if (db_get(txn, fetch->table, fetch->key, &value, err) != STATUS_OK)
		return err->status;
	fetch->found = value.ptr != NULL;
	buf_set(fetch->hold, fetch->found ? value : STR(""));
	return STATUS_OK;
}

enum status
index_get(struct index *index, struct str id, struct paper *paper,
    struct buf *hold, struct error *err)
{
	char key[INDEX_MAX_ID];
	struct fetch fetch = { TABLE_PAPERS, str_make(key, id.len), hold,
		false };
	struct index_entry entry;

	if (id.len > 0 && id.len <= sizeof(key)) {
		memcpy(key, id.ptr, id.len); /* it may lie in hold */
		if (db_read(index->db, fetch_work, &fetch, err) != STATUS_OK)
			return err->status;
	}
	if (fetch.found) {
		size_t size = hold->len;

		buf_add(hold, fetch.key);
		if (!index_entry_unpack(str_skip(buf_str(hold), size),
			str_head(buf_str(hold), size), &entry))
			return db_read(
			    index->db, index_entry_damaged, NULL, err);
		*paper = entry.paper;
		if (!paper->deleted)
			return STATUS_OK;
	}
	return error_set(err, STATUS_NOT_CACHED, "not in the index");
}

enum status
index_bookmark(
    struct index *index, struct str name, struct buf *value, struct error *err)
{
	struct digest key;
	struct fetch fetch = { TABLE_BOOKMARKS, digest_str(&key), value,
		false };

	digest_compute(name, &key);
	return db_read(index->db, fetch_work, &fetch, err);
}

static bool
walk_copy(struct str key, struct str value, void *arg)
{
	struct walk *walk = arg;

	if (!str_starts(key, walk->prefix))
		return false;
	if (walk->pairs.len >= WALK_BYTES) {
		walk->more = true;
		value = STR_NONE; /* the next transaction starts at this key */
	}
	pack_str(&walk->pairs, key);
	pack_str(&walk->pairs, value);
	return !walk->more;
}

static enum status
walk_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct walk *walk = arg;

	walk->pairs.len = 0;
	walk->more = false;
	return db_scan(
	    txn, walk->table, buf_str(&walk->from), walk_copy, walk, err);
}

/* Returns whether another transaction is wanted. */
static bool
walk_deliver(struct walk *walk, index_walk_visit *visit, void *arg)
{
	struct unpack in = { buf_str(&walk->pairs), false };

	while (in.rest.len > 0) {
		struct str key = unpack_str(&in), value = unpack_str(&in);

		if (value.ptr == NULL)
			buf_set(&walk->from, key);
		else if (!visit(key, value, arg))
			return false;
	}
	return walk->more;
}

enum status
index_walk(struct db *db, enum index_table table, struct str prefix,
    index_walk_visit *visit, void *arg, struct error *err)
{
	struct walk walk = { .table = table, .prefix = prefix };
	enum status status;

	buf_set(&walk.from, prefix);
	do
		status = db_read(db, walk_work, &walk, err);
	while (status == STATUS_OK && walk_deliver(&walk, visit, arg));
	buf_free(&walk.from);
	buf_free(&walk.pairs);
	return status;
}

static bool
search_wants(const struct search *search, const struct paper *paper)
{
	struct str dois = paper->dois, doi;

	if (search->number.ptr != NULL)
		return number_has_prefix(&paper->digest, search->number);
	while (str_next_word(&dois, &doi))
		if (str_eq(doi, search->doi))
			return true;
	return false;
}

static bool
hint_follow(struct str key, struct str value, void *arg)
{
	struct search *search = arg;
	struct paper paper = { 0 };
	enum status status =
	    index_get(search->index, str_skip(key, HINT_PREFIX_SIZE), &paper,
		&search->hold, search->err);

	(void)value;
	if (status == STATUS_NOT_CACHED)
		return true;
	search->status = status;
	return status == STATUS_OK &&
	    (!search_wants(search, &paper) ||
		search->visit(&paper, search->arg));
}

static bool
entry_deliver(struct str key, struct str value, void *arg)
{
	struct search *search = arg;
	struct index_entry entry;

	if (index_entry_unpack(key, value, &entry))
		return entry.paper.deleted ||
		    search->visit(&entry.paper, search->arg);
	search->status =
	    db_read(search->index->db, index_entry_damaged, NULL, search->err);
	return false;
}

static enum status
search_run(struct search *search, enum index_table table, struct str prefix)
{
	enum status status = index_walk(search->index->db, table, prefix,
	    table == TABLE_HINTS ? hint_follow : entry_deliver, search,
	    search->err);

	buf_free(&search->hold);
	return status_worse(status, search->status);
}

enum status
index_find_number(struct index *index, struct str prefix, index_visit *visit,
    void *arg, struct error *err)
{
	struct search search = { index, .number = prefix, .visit = visit,
		.arg = arg, .err = err };
	char hint[HINT_PREFIX_SIZE];
	struct digest lowest;

	number_lowest_digest(prefix, &lowest);
	return search_run(
	    &search, TABLE_HINTS, index_hint_number(&lowest, hint));
}

enum status
index_find_doi(struct index *index, struct str doi, index_visit *visit,
    void *arg, struct error *err)
{
	struct search search = { index, .doi = doi, .visit = visit, .arg = arg,
		.err = err };
	char hint[HINT_PREFIX_SIZE];

	return search_run(&search, TABLE_HINTS, index_hint_doi(doi, hint));
}

enum status
index_scan(
    struct index *index, index_visit *visit, void *arg, struct error *err)
{
	struct search search = { index, .visit = visit, .arg = arg,
		.err = err };

	return search_run(&search, TABLE_PAPERS, STR(""));
}

static enum status
totals_work(struct db_txn *txn, void *arg, struct error *err)
{
	return index_totals_get(txn, arg, err);
}

enum status
index_totals_read(struct db *db, struct index_totals *totals, struct error *err)
{
	*totals = (struct index_totals){ 0 };
	return db_read(db, totals_work, totals, err);
}

enum status
index_stats(struct index *index, struct index_stats *stats, struct error *err)
{
	struct index_totals totals;
	enum status status = index_totals_read(index->db, &totals, err);

	*stats = (struct index_stats){ totals.papers, db_size(index->db) };
	return status;
}

static bool
audit_count(struct str key, struct str value, void *arg)
{
	struct audit *audit = arg;
	struct index_entry entry;

	audit->entries++;
	if (audit->table != TABLE_PAPERS)
		return true;
	audit->malformed = !index_entry_unpack(key, value, &entry);
	audit->totals.papers += !entry.paper.deleted;
	audit->totals.bytes += key.len + value.len;
	return !audit->malformed;
}

static enum status
check_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct audit audit = { 0 };
	struct index_totals totals;

	for (; audit.table <= TABLE_BOOKMARKS; audit.table++) {
		audit.entries = 0;
		if (db_scan(txn, audit.table, STR(""), audit_count, &audit,
			err) != STATUS_OK)
			return err->status;
		if (audit.malformed)
			return index_entry_damaged(txn, arg, err);
		if (audit.entries != db_count(txn, audit.table))
			return db_damaged(txn, "a table has lost entries", err);
	}
	if (index_totals_get(txn, &totals, err) != STATUS_OK)
		return err->status;
	if (totals.papers != audit.totals.papers ||
	    totals.bytes != audit.totals.bytes)
		return db_damaged(txn, "its totals do not add up", err);
	return STATUS_OK;
}

enum status
index_check(struct index *index, struct error *err)
{
	return db_read(index->db, check_work, NULL, err);
}
