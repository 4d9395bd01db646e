/*
 * The index as a stream.  It is the line "pith-index 1", then records, each a
 * kind (base/codec.h) and two strings.  For a paper or a link those are its key
 * and value in the index's file, less what only matters to one cache.
 */
#include "index/transfer.h"
#include "alias/alias.h"
#include "base/codec.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "index/private.h"

#define MAGIC STR("pith-index 1\n")
#define PIECE_BYTES (256 * KIB)
#define RECORD_MAX_BYTES (LIMIT_SNAPSHOT_LINE_BYTES + KIB)
#define TIMESTAMP_END (INT64_C(253402300800) * SECOND) /* the year 10000 */

enum record_kind {
	RECORD_END,
	RECORD_PAPER,
	RECORD_LINK,
	RECORD_COVERAGE
};

struct exporting {
	struct index *index;
	const struct index_export *export;
	struct buf piece, value;
	bool begun;
	enum status status;
	struct error *err;
};

enum status
index_stamp(struct index *index, struct index_stamp *stamp, struct error *err)
{
	struct index_totals totals;
	enum status status = index_totals_read(index->db, &totals, err);

	*stamp = (struct index_stamp){ totals.papers == 0 && totals.serial == 0,
		totals.epoch, totals.serial };
	return status;
}

/* Adds the record whose value is in x->value.  Returns whether to go on. */
static bool
record_write(struct exporting *x, enum record_kind kind, struct str key)
{
	if (!x->begun)
		buf_add(&x->piece, MAGIC);
	x->begun = true;
	encode_uint(&x->piece, kind);
	encode_str(&x->piece, key);
	encode_str(&x->piece, buf_str(&x->value));
	if (x->piece.len < PIECE_BYTES && kind != RECORD_END)
		return true;
	x->status = x->export->sink(buf_str(&x->piece), x->export->arg, x->err);
	x->piece.len = 0;
	return x->status == STATUS_OK;
}

/* Whether ids has at least one id, and only those of papers. */
static bool
all_are_among(struct str ids, const struct strmap *papers)
{
	bool any = false;

	for (struct str id; str_next_word(&ids, &id); any = true)
		if (strmap_get(papers, id).ptr == NULL)
			return false;
	return any;
}

static bool
paper_export(struct str id, struct str value, void *arg)
{
	struct exporting *x = arg;
	const struct index_export *export = x->export;
	struct index_entry entry;

	if (!index_entry_decode(id, value, &entry)) {
		x->status = db_damage(x->index->db, ENTRY_MALFORMED, x->err);
		return false;
	}
	if ((export->since > 0 && entry.serial <= export->since) ||
	    (export->papers != NULL && !all_are_among(id, export->papers)))
		return true;
	entry.direct = false;
	entry.serial = 0;
	index_entry_encode(&entry, &x->value);
	return record_write(x, RECORD_PAPER, id);
}

/*
 * A link shows what its user looked up.  So one that concerns no arXiv paper
 * is exported only if it tells of a retraction, or corrects an earlier answer,
 * which clients may hold.  An export of some papers carries only the answers
 * that name, or used to name, those alone.
 */
static bool
link_is_exported(const struct link *link, const struct strmap *papers)
{
	if (papers != NULL)
		return all_are_among(link->papers, papers) ||
		    all_are_among(link->replaced, papers);
	return link->arxiv.len > 0 || link->papers.len > 0 || link->retracted ||
	    link->replaced.ptr != NULL;
}

static bool
link_export(struct str key, struct str value, void *arg)
{
	struct exporting *x = arg;
	struct link link;
	uint64_t serial;

	if (!index_link_decode(value, &link, &serial)) {
		x->status = db_damage(x->index->db, LINK_MALFORMED, x->err);
		return false;
	}
	if (serial <= x->export->since ||
	    !link_is_exported(&link, x->export->papers))
		return true;
	index_link_encode(&link, 0, &x->value);
	return record_write(x, RECORD_LINK, key);
}

enum status
index_export(
    struct index *index, const struct index_export *export, struct error *err)
{
	struct exporting x = { index, export, .err = err };
	enum status status = db_walk(
	    index->db, TABLE_PAPERS, STR(""), STR(""), paper_export, &x, err);

	if (status == STATUS_OK && x.status == STATUS_OK)
		status = db_walk(index->db, TABLE_LINKS, STR(""), STR(""),
		    link_export, &x, err);
	buf_set(&x.value, export->coverage);
	if (status == STATUS_OK && x.status == STATUS_OK && x.value.len > 0)
		record_write(&x, RECORD_COVERAGE, STR(""));
	x.value.len = 0;
	if (status == STATUS_OK && x.status == STATUS_OK && x.begun)
		record_write(&x, RECORD_END, STR(""));
	buf_free(&x.piece);
	buf_free(&x.value);
	return status_worse(status, x.status);
}

static enum status
malformed(struct error *err, const char *what)
{
	return error_set(
	    err, STATUS_REJECTED, "the index is malformed: %s", what);
}

static bool
is_text(struct str s)
{
	if (text_is_ascii(s))
		return true;
	while (s.len > 0)
		if (text_next(&s) < 0)
			return false;
	return true;
}

static bool
paper_is_plausible(const struct paper *paper)
{
	if (!arxiv_id_is_normal(paper->id))
		return false;
	return paper->deleted ||
	    (paper->version > 0 && paper->version <= PAPER_MAX_VERSION &&
		paper->year <= 9999 && paper->submitted < TIMESTAMP_END &&
		paper->revised < TIMESTAMP_END && paper->title.ptr != NULL &&
		is_text(paper->title) && is_text(paper->authors) &&
		is_text(paper->dois) && is_text(paper->journal_ref));
}

/* A date in the future would outrank all that arXiv says until then. */
static enum status
paper_import(struct index_import *import, struct str id, struct str value,
    struct error *err)
{
	int64_t now = timestamp_now();
	struct index_entry entry;
	struct paper known;

	if (!index_entry_decode(id, value, &entry) ||
	    !paper_is_plausible(&entry.paper))
		return malformed(err, "a paper cannot be read");
	if (entry.paper.updated > now + DAY)
		entry.paper.updated = now - now % DAY;
	if (!import->adds_older && !entry.paper.deleted &&
	    entry.paper.updated < import->snapshot)
		import->adds_older = index_get(import->index, id, &known,
					 &import->value, err) != STATUS_OK;
	return index_load_add(import->load, &entry.paper, err);
}

static bool
link_is_plausible(const struct link *link)
{
	struct str ids = link->arxiv, id;

	while (str_next_word(&ids, &id))
		if (!arxiv_id_is_normal(id))
			return false;
	return is_text(link->origin) && is_text(link->title) &&
	    is_text(link->authors);
}

static enum status
link_import(struct index_import *import, struct str key, struct str value,
    struct error *err)
{
	int64_t now = timestamp_now();
	struct link link;
	uint64_t serial;

	if (key.len != LINK_KEY_SIZE ||
	    !index_link_decode(value, &link, &serial) ||
	    !link_is_plausible(&link))
		return malformed(err, "a link cannot be read");
	if (link.time > now)
		link.time = now;
	index_link_encode(&link, 0, &import->value);
	return index_load_link(import->load, key, buf_str(&import->value), err);
}

/* Consumes the whole records at the start of *input. */
static enum status
records_import(
    struct index_import *import, struct str *input, struct error *err)
{
	enum status status = STATUS_OK;

	while (status == STATUS_OK && input->len > 0) {
		struct decoder in = { *input, false };
		uint64_t kind = decode_uint(&in);
		struct str key = decode_str(&in), value = decode_str(&in);

		if (import->ended)
			return malformed(err, "it goes on after its end");
		if (input->len - in.rest.len > RECORD_MAX_BYTES ||
		    (in.failed && input->len > RECORD_MAX_BYTES))
			return malformed(err, "a record is too long");
		if (in.failed)
			break;
		*input = in.rest;
		/* Other kinds are left for later versions to add. */
		if (kind == RECORD_PAPER)
			status = paper_import(import, key, value, err);
		else if (kind == RECORD_LINK)
			status = link_import(import, key, value, err);
		else if (kind == RECORD_COVERAGE)
			buf_set(&import->coverage, value);
		import->ended = kind == RECORD_END;
	}
	return status;
}

enum status
index_import_add(
    struct index_import *import, struct str bytes, struct error *err)
{
	struct str rest;
	enum status status;

	buf_add(&import->input, bytes);
	rest = buf_str(&import->input);
	if (!import->begun) {
		if (rest.len < MAGIC.len)
			return STATUS_OK;
		if (!str_starts(rest, MAGIC))
			return error_set(err, STATUS_REJECTED,
			    "it is not an index in a format that this pith reads; if the mirror is newer, upgrade pith");
		rest = str_skip(rest, MAGIC.len);
		import->begun = true;
	}
	status = records_import(import, &rest, err);
	if (rest.len < import->input.len)
		buf_drop(&import->input, import->input.len - rest.len);
	return status;
}

enum status
index_import_end(struct index_import *import, struct error *err)
{
	buf_free(&import->input);
	buf_free(&import->value);
	return import->ended ? STATUS_OK : malformed(err, "it is cut short");
}
