/* Reading the index: by id, by number or DOI, and from end to end. */
#include <stdlib.h>

#include "alias/alias.h"
#include "base/codec.h"
#include "index/private.h"

/*
 * If this many papers at the start were all stored singly, by index_put, the
 * index is taken to hold no snapshot or harvest.
 */
#define LOADED_SAMPLE 1000

struct getting {
	enum index_table table;
	struct str key;
	struct buf *hold;
};

/* The papers to visit: those with a number, those with a DOI, or all. */
struct selection {
	struct index *index;
	struct str number, doi;
	index_visit *visit;
	void *arg;
	struct buf hold;
	enum status status;
	struct error *err;
};

struct sample {
	unsigned count;
	bool loaded;
};

struct audit {
	enum index_table table;
	uint64_t entries;
	struct index_totals totals;
	const char *fault;
};

struct index *
index_new(const char *dir)
{
	struct index *index = xmalloc(sizeof(*index));

	*index = (struct index){ .dir = xstrdup(dir),
		.db = db_new(dir, &index_schema) };
	pthread_mutex_init(&index->waiting_lock, NULL);
	return index;
}

void
index_free(struct index *index)
{
	if (index == NULL)
		return;
	index_waiting_end(index);
	pthread_mutex_destroy(&index->waiting_lock);
	db_free(index->db);
	free(index->dir);
	free(index);
}

const char *
index_dir(const struct index *index)
{
	return index->dir;
}

void
index_recheck(struct index *index)
{
	db_recheck(index->db);
}

static enum status
get_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct getting *getting = arg;
	struct str value;

	if (db_get(txn, getting->table, getting->key, &value, err) != STATUS_OK)
		return err->status;
	buf_set(getting->hold, value);
	return STATUS_OK;
}

enum status
index_value_get(struct index *index, enum index_table table, struct str key,
    struct buf *value, struct error *err)
{
	struct getting getting = { table, key, value };

	index_waiting_get(index, table, key, value);
	return value->len > 0 ? STATUS_OK
			      : db_read(index->db, get_work, &getting, err);
}

enum status
index_get(struct index *index, struct str id, struct paper *paper,
    struct buf *hold, struct error *err)
{
	static const char unknown[] = "not in the index";
	char key[INDEX_MAX_ID];
	struct index_entry entry;
	size_t size = 0;

	if (id.len > 0 && id.len <= sizeof(key)) {
		id.ptr = memcpy(key, id.ptr, id.len); /* it may lie in hold */
		if (index_value_get(index, TABLE_PAPERS, id, hold, err) !=
		    STATUS_OK)
			return err->status;
		size = hold->len;
	}
	if (size > 0) {
		buf_add(hold, id);
		if (!index_entry_decode(str_skip(buf_str(hold), size),
			str_head(buf_str(hold), size), &entry))
			return db_damage(index->db, ENTRY_MALFORMED, err);
		*paper = entry.paper;
		if (!paper->deleted)
			return STATUS_OK;
	}
	/* A bulk look-up comes here for every record: error_set is too slow. */
	memcpy(err->text, unknown, sizeof(unknown));
	return err->status = STATUS_NOT_CACHED;
}

enum status
index_bookmark(
    struct index *index, struct str name, struct buf *value, struct error *err)
{
	struct digest key;

	digest_compute(name, &key);
	return index_value_get(
	    index, TABLE_BOOKMARKS, digest_str(&key), value, err);
}

static bool
selection_wants(const struct selection *selection, const struct paper *paper)
{
	struct str dois = paper->dois, doi;

	if (selection->number.ptr != NULL)
		return number_has_prefix(&paper->digest, selection->number);
	while (str_next_word(&dois, &doi))
		if (str_eq(doi, selection->doi))
			return true;
	return false;
}

static bool
hint_follow(struct str key, struct str value, void *arg)
{
	struct selection *selection = arg;
	struct paper paper = { 0 };
	struct str id = str_skip(key, HINT_PREFIX_SIZE);
	char text[DOC_ID_SIZE];
	enum status status;

	(void)value;
	if (id.len == DOC_SIZE)
		id = doc_id((uint32_t)decode_be(id.ptr, DOC_SIZE), text);
	status = index_get(
	    selection->index, id, &paper, &selection->hold, selection->err);
	if (status == STATUS_NOT_CACHED)
		return true;
	selection->status = status;
	return status == STATUS_OK &&
	    (!selection_wants(selection, &paper) ||
		selection->visit(&paper, selection->arg));
}

static bool
entry_deliver(struct str key, struct str value, void *arg)
{
	struct selection *selection = arg;
	struct index_entry entry;

	if (index_entry_decode(key, value, &entry))
		return entry.paper.deleted ||
		    selection->visit(&entry.paper, selection->arg);
	selection->status =
	    db_damage(selection->index->db, ENTRY_MALFORMED, selection->err);
	return false;
}

static enum status
selection_run(
    struct selection *selection, enum index_table table, struct str prefix)
{
	enum status status = db_walk(selection->index->db, table, prefix,
	    STR(""), table == TABLE_HINTS ? hint_follow : entry_deliver,
	    selection, selection->err);

	buf_free(&selection->hold);
	return status_worse(status, selection->status);
}

enum status
index_find_number(struct index *index, struct str prefix, index_visit *visit,
    void *arg, struct error *err)
{
	struct selection selection = { index, .number = prefix, .visit = visit,
		.arg = arg, .err = err };
	char hint[HINT_PREFIX_SIZE];
	struct digest lowest;

	number_lowest_digest(prefix, &lowest);
	return selection_run(
	    &selection, TABLE_HINTS, index_hint_number(&lowest, hint));
}

enum status
index_find_doi(struct index *index, struct str doi, index_visit *visit,
    void *arg, struct error *err)
{
	struct selection selection = { index, .doi = doi, .visit = visit,
		.arg = arg, .err = err };
	char hint[HINT_PREFIX_SIZE];

	return selection_run(
	    &selection, TABLE_HINTS, index_hint_doi(doi, hint));
}

enum status
index_scan(
    struct index *index, index_visit *visit, void *arg, struct error *err)
{
	struct selection selection = { index, .visit = visit, .arg = arg,
		.err = err };

	return selection_run(&selection, TABLE_PAPERS, STR(""));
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
index_mark(struct index *index, struct index_mark *mark, struct error *err)
{
	struct index_totals totals;
	enum status status = index_totals_read(index->db, &totals, err);

	*mark = (struct index_mark){ totals.log_identity, totals.logged,
		totals.papers, totals.loading, totals.outdated };
	return status;
}

enum status
index_scan_log(struct index *index, uint64_t skip, index_visit *visit,
    void *arg, struct error *err)
{
	struct buf log = { 0 }, hold = { 0 };
	enum status status =
	    index_value_get(index, TABLE_TOTALS, LOG_KEY, &log, err);

	for (size_t i = skip; status == STATUS_OK && i < log.len / DOC_SIZE;
	     i++) {
		uint64_t doc = decode_be(log.ptr + i * DOC_SIZE, DOC_SIZE);
		char text[DOC_ID_SIZE];
		struct str id = doc_id((uint32_t)doc, text);
		struct paper paper = { .id = id, .deleted = true };

		status = index_get(index, id, &paper, &hold, err);
		if (status == STATUS_NOT_CACHED)
			status = STATUS_OK;
		if (status == STATUS_OK && !visit(&paper, arg))
			break;
	}
	buf_free(&log);
	buf_free(&hold);
	return status;
}

static bool
sample_visit(struct str key, struct str value, void *arg)
{
	struct sample *sample = arg;
	struct index_entry entry;

	sample->loaded =
	    index_entry_decode(key, value, &entry) && !entry.direct;
	return !sample->loaded && ++sample->count < LOADED_SAMPLE;
}

static enum status
sample_work(struct db_txn *txn, void *arg, struct error *err)
{
	return db_scan(txn, TABLE_PAPERS, STR(""), sample_visit, arg, err);
}

bool
index_is_loaded(struct index *index)
{
	struct sample sample = { 0 };
	struct error ignored;

	return db_read(index->db, sample_work, &sample, &ignored) ==
	    STATUS_OK &&
	    sample.loaded;
}

enum status
index_stats(struct index *index, struct index_stats *stats, struct error *err)
{
	struct index_totals totals;
	enum status status = index_totals_read(index->db, &totals, err);

	*stats = (struct index_stats){ totals.papers, db_size(index->db),
		totals.papers - totals.detailed };
	return status;
}

static bool
audit_count(struct str key, struct str value, void *arg)
{
	struct audit *audit = arg;
	struct index_entry entry;
	struct link link;

	audit->entries++;
	if (audit->table == TABLE_LINKS &&
	    !index_link_decode(value, &link, &entry.serial))
		audit->fault = LINK_MALFORMED;
	if (audit->table == TABLE_PAPERS) {
		if (!index_entry_decode(key, value, &entry))
			audit->fault = ENTRY_MALFORMED;
		audit->totals.papers += !entry.paper.deleted;
		audit->totals.detailed += entry.paper.detailed;
		audit->totals.bytes += key.len + value.len;
	}
	return audit->fault == NULL;
}

static enum status
check_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct audit audit = { 0 };
	struct index_totals totals;

	(void)arg;
	for (; audit.table < INDEX_TABLES; audit.table++) {
		audit.entries = 0;
		if (db_scan(txn, audit.table, STR(""), audit_count, &audit,
			err) != STATUS_OK)
			return err->status;
		if (audit.fault != NULL)
			return db_damaged(txn, audit.fault, err);
		if (audit.entries != db_count(txn, audit.table))
			return db_damaged(txn, "a table has lost entries", err);
	}
	if (index_totals_get(txn, &totals, err) != STATUS_OK)
		return err->status;
	if (totals.papers != audit.totals.papers ||
	    totals.detailed != audit.totals.detailed ||
	    totals.bytes != audit.totals.bytes)
		return db_damaged(txn, "its totals do not add up", err);
	return STATUS_OK;
}

enum status
index_check(struct index *index, struct error *err)
{
	return db_read(index->db, check_work, NULL, err);
}
