/*
 * The index as a stream.  It is the line "pith-index 1", then records, each a
 * kind (base/codec.h) and two strings: a key and a value of index/format.h,
 * less what only matters to one cache.  A record of kind 0 ends it.
 */
#include <stdlib.h>

#include "alias/arxiv_id.h"
#include "base/codec.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "index/private.h"
#include "index/transfer.h"

#define MAGIC STR("pith-index 1\n")
#define PIECE_BYTES (256 * KIB)
#define RECORD_MAX_BYTES (LIMIT_SNAPSHOT_LINE_BYTES + KIB)
#define TIMESTAMP_END (INT64_C(253402300800) * SECOND) /* the year 10000 */

enum record_kind {
	RECORD_END,
	RECORD_PAPER,
	RECORD_LINK
};

struct exporting {
	struct index *index;
	uint64_t since;
	index_sink *sink;
	void *arg;
	struct buf piece, value;
	enum status status;
	struct error *err;
};

struct index_import {
	struct index_load *load;
	struct buf input; /* what is not yet a whole record */
	struct buf value;
	bool begun, ended;
	int64_t now;
};

enum status
index_stamp(struct index *index, struct index_stamp *stamp, struct error *err)
{
	struct index_totals totals;
	enum status status = index_totals_read(index->db, &totals, err);

	*stamp = (struct index_stamp){ totals.epoch, totals.serial };
	return status;
}

/* Adds the record whose value is in x->value.  Returns whether to go on. */
static bool
record_write(struct exporting *x, enum record_kind kind, struct str key)
{
	encode_uint(&x->piece, kind);
	encode_str(&x->piece, key);
	encode_str(&x->piece, buf_str(&x->value));
	if (x->piece.len < PIECE_BYTES && kind != RECORD_END)
		return true;
	x->status = x->sink(buf_str(&x->piece), x->arg, x->err);
	x->piece.len = 0;
	return x->status == STATUS_OK;
}

static bool
paper_export(struct str id, struct str value, void *arg)
{
	struct exporting *x = arg;
	struct index_entry entry;

	if (!index_entry_decode(id, value, &entry)) {
		x->status = db_damage(x->index->db, ENTRY_MALFORMED, x->err);
		return false;
	}
	if (x->since > 0 && entry.serial <= x->since)
		return true;
	entry.direct = false;
	entry.serial = 0;
	index_entry_encode(&entry, &x->value);
	return record_write(x, RECORD_PAPER, id);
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
	if (serial <= x->since)
		return true;
	index_link_encode(&link, 0, &x->value);
	return record_write(x, RECORD_LINK, key);
}

enum status
index_export(struct index *index, uint64_t since, index_sink *sink, void *arg,
    struct error *err)
{
	struct exporting x = { index, since, sink, arg, .err = err };
	enum status status;

	buf_add(&x.piece, MAGIC);
	status =
	    index_walk(index->db, TABLE_PAPERS, STR(""), paper_export, &x, err);
	if (status == STATUS_OK && x.status == STATUS_OK)
		status = index_walk(
		    index->db, TABLE_LINKS, STR(""), link_export, &x, err);
	x.value.len = 0;
	if (status == STATUS_OK && x.status == STATUS_OK)
		record_write(&x, RECORD_END, STR(""));
	buf_free(&x.piece);
	buf_free(&x.value);
	return status_worse(status, x.status);
}

struct index_import *
index_import_begin(struct index_load *load)
{
	struct index_import *import = xcalloc(1, sizeof(*import));

	import->load = load;
	import->now = timestamp_now();
	return import;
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
	struct index_entry entry;

	if (!index_entry_decode(id, value, &entry) ||
	    !paper_is_plausible(&entry.paper))
		return malformed(err, "a paper cannot be read");
	if (entry.paper.updated > import->now + DAY)
		entry.paper.updated = import->now - import->now % DAY;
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
	struct link link;
	uint64_t serial;

	if (key.len != LINK_KEY_SIZE ||
	    !index_link_decode(value, &link, &serial) ||
	    !link_is_plausible(&link))
		return malformed(err, "a link cannot be read");
	if (link.time > import->now)
		link.time = import->now;
	index_link_encode(&link, 0, &import->value);
	return index_load_link(import->load, key, buf_str(&import->value), err);
}

/* Takes the whole records from the start of *input. */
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
	bool ended = import->ended;

	buf_free(&import->input);
	buf_free(&import->value);
	free(import);
	return ended ? STATUS_OK : malformed(err, "it is cut short");
}
