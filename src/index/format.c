/* Encodes and decodes what index.mdb holds. */
#include <stdio.h>

#include "alias/alias.h"
#include "base/codec.h"
#include "base/timestamp.h"
#include "index/private.h"

#define FLAG_DELETED 1
#define FLAG_DIRECT 2
#define FLAG_DETAILED 4
#define FLAG_WITHDRAWN 8
#define FLAG_LICENSED 16
#define FLAG_SERIAL 32
#define TOTALS_KEY STR("totals")

/*
 * The document of 2502.04063 is MONTH_SPAN for each month since 2000 began,
 * plus 4063.  That of hep-th/9901001 is OLD_BASE, plus OLD_SPAN for each
 * archive before its own, plus 9901001.
 */
#define MONTH_SPAN 100000U
#define OLD_BASE 120000000U
#define OLD_SPAN 10000000U
#define FIRST_LONG_MONTH 1501 /* from which ids have five digits */

const struct db_schema index_schema = {
	.file = "index.mdb",
	.format = 3,
	.remedy = "run 'pith index --clear' and index again",
	.tables = { "papers", "hints", "totals", "bookmarks", "words",
	    "links" },
};

uint32_t
doc_from_id(struct str id)
{
	bool old = id.len > 0 && !ascii_is_digit(id.ptr[0]);
	struct str head = str_cut(&id, old ? '/' : '.');
	uint64_t month, serial;

	if (!str_to_uint(id, (old ? OLD_SPAN : MONTH_SPAN) - 1, &serial))
		return 0;
	if (!old)
		return str_to_uint(head, 9912, &month) && month % 100 - 1 < 12
		    ? (uint32_t)((month / 100 * 12 + month % 100 - 1) *
			      MONTH_SPAN +
			  serial)
		    : 0;
	for (uint32_t i = 0; i < COUNT(arxiv_archives); i++)
		if (str_is(head, arxiv_archives[i]))
			return OLD_BASE + i * OLD_SPAN + (uint32_t)serial;
	return 0;
}

struct str
doc_id(uint32_t doc, char id[DOC_ID_SIZE])
{
	unsigned month =
	    doc / MONTH_SPAN / 12 * 100 + doc / MONTH_SPAN % 12 + 1;

	id[0] = '\0';
	if (doc < OLD_BASE)
		snprintf(id, DOC_ID_SIZE, "%04u.%0*u", month,
		    month < FIRST_LONG_MONTH ? 4 : 5, doc % MONTH_SPAN);
	else if ((doc - OLD_BASE) / OLD_SPAN < COUNT(arxiv_archives))
		snprintf(id, DOC_ID_SIZE, "%.8s/%07u",
		    arxiv_archives[(doc - OLD_BASE) / OLD_SPAN],
		    doc % OLD_SPAN);
	return str_from(id);
}

enum status
index_entry_make(const struct paper *paper, bool direct,
    struct index_entry *entry, struct error *err)
{
	int64_t updated = paper->updated;

	/* Even with no date, an answer or a deletion outranks old snapshots. */
	if (updated <= 0)
		updated = direct || paper->deleted ? timestamp_now() : 0;
	updated -= updated % SECOND;
	*entry = (struct index_entry){ .paper = *paper, .direct = direct };
	if (paper->deleted)
		entry->paper =
		    (struct paper){ .id = paper->id, .deleted = true };
	entry->paper.updated = updated;

	entry->rank = (struct rank){ entry->paper.version, updated };
	if (paper->id.len > INDEX_MAX_ID || doc_from_id(paper->id) == 0)
		return error_set(err, STATUS_INVALID,
		    "'%.*s' is not an arXiv id", STR_ARG(paper->id));
	return STATUS_OK;
}

static void
encode_time(struct buf *out, int64_t timestamp)
{
	encode_uint(out, (uint64_t)(timestamp / SECOND));
}

static int64_t
decode_time(struct decoder *in)
{
	uint64_t seconds = decode_uint(in);

	/* Half the range, so that two can be added. */
	if (seconds <= INT64_MAX / 2 / SECOND)
		return (int64_t)seconds * SECOND;
	in->failed = true;
	return 0;
}

static unsigned
entry_flags(const struct index_entry *entry)
{
	const struct paper *paper = &entry->paper;
	unsigned flags = (paper->deleted ? FLAG_DELETED : 0U) |
	    (entry->direct ? FLAG_DIRECT : 0U) |
	    (entry->serial > 0 ? FLAG_SERIAL : 0U);

	if (paper->deleted || !paper->detailed)
		return flags;
	if (memcmp(paper->digest.bytes, paper->unlicensed.bytes,
		NUMBER_BYTES) != 0)
		flags |= FLAG_LICENSED;
	return flags | FLAG_DETAILED | (paper->withdrawn ? FLAG_WITHDRAWN : 0U);
}

void
index_entry_encode(const struct index_entry *entry, struct buf *out)
{
	const struct paper *paper = &entry->paper;
	unsigned flags = entry_flags(entry);

	out->len = 0;
	encode_uint(out, flags);
	encode_time(out, paper->updated);
	if (entry->direct) {
		encode_uint(out, entry->rank.version);
		encode_time(out, entry->rank.updated);
		encode_time(out, paper->asked);
	}
	if (!paper->deleted) {
		encode_uint(out, paper->version);
		encode_uint(out, paper->year);
		buf_add(out, str_make(paper->digest.bytes, NUMBER_BYTES));
		encode_str(out, paper->title);
		encode_str(out, paper->authors);
		encode_str(out, paper->dois);
	}
	if (flags & FLAG_DETAILED) {
		encode_time(out, paper->submitted);
		encode_time(out,
		    paper->revised > 0 && paper->revised >= paper->submitted
			? paper->revised - paper->submitted + SECOND
			: 0);
		encode_str(out, paper->journal_ref);
	}
	if (flags & FLAG_LICENSED)
		buf_add(out, str_make(paper->unlicensed.bytes, NUMBER_BYTES));
	if (flags & FLAG_SERIAL)
		encode_uint(out, entry->serial);
}

static void
details_decode(struct decoder *in, uint64_t flags, struct paper *paper)
{
	paper->detailed = true;
	paper->withdrawn = flags & FLAG_WITHDRAWN;
	paper->submitted = decode_time(in);
	if ((paper->revised = decode_time(in)) > 0)
		paper->revised += paper->submitted - SECOND;
	paper->journal_ref = decode_str(in);
	paper->unlicensed = paper->digest;
	if (flags & FLAG_LICENSED)
		decode_bytes(in, paper->unlicensed.bytes, NUMBER_BYTES);
}

bool
index_entry_decode(struct str id, struct str value, struct index_entry *entry)
{
	struct paper *paper = &entry->paper;
	struct decoder in = { value, false };
	uint64_t flags = decode_uint(&in);

	*paper = (struct paper){ .id = id, .deleted = flags & FLAG_DELETED };
	paper->updated = decode_time(&in);
	entry->direct = flags & FLAG_DIRECT;
	if (entry->direct) {
		entry->rank.version = (unsigned)decode_uint(&in);
		entry->rank.updated = decode_time(&in);
		paper->asked = decode_time(&in);
	}
	if (!paper->deleted) {
		paper->version = (unsigned)decode_uint(&in);
		paper->year = (unsigned)decode_uint(&in);
		decode_bytes(&in, paper->digest.bytes, NUMBER_BYTES);
		paper->title = decode_str(&in);
		paper->authors = decode_str(&in);
		paper->dois = decode_str(&in);
		if (flags & FLAG_DETAILED)
			details_decode(&in, flags, paper);
	}
	entry->serial = flags & FLAG_SERIAL ? decode_uint(&in) : 0;
	if (!entry->direct)
		entry->rank = (struct rank){ paper->version, paper->updated };
	return !in.failed && id.len <= INDEX_MAX_ID;
}

void
index_link_encode(const struct link *link, uint64_t serial, struct buf *out)
{
	out->len = 0;
	encode_uint(out, serial);
	encode_time(out, link->time > 0 ? link->time : 0);
	encode_str(out, link->origin);
	encode_str(out, link->arxiv);
	encode_str(out, link->title);
	encode_str(out, link->authors);
	encode_uint(out, link->year);
	encode_uint(out, link->retracted);
	encode_uint(out, link->flags);
	encode_str(out, link->papers);
	encode_str(out, link->replaced);
}

bool
index_link_decode(struct str value, struct link *link, uint64_t *serial)
{
	struct decoder in = { value, false };

	*serial = decode_uint(&in);
	link->time = decode_time(&in);
	link->origin = decode_str(&in);
	link->arxiv = decode_str(&in);
	link->title = decode_str(&in);
	link->authors = decode_str(&in);
	link->year = (unsigned)decode_uint(&in);
	link->retracted = decode_uint(&in) != 0;
	link->flags = (unsigned)decode_uint(&in);
	link->papers = in.rest.len > 0 ? decode_str(&in) : STR_NONE;
	link->replaced = in.rest.len > 0 ? decode_str(&in) : STR_NONE;
	if (link->papers.ptr == NULL)
		link->papers = link->arxiv;
	return !in.failed;
}

static struct str
hint_prefix(char kind, const struct digest *digest, char *prefix)
{
	prefix[0] = kind;
	memcpy(prefix + 1, digest->bytes, HINT_PREFIX_SIZE - 1);
	return str_make(prefix, HINT_PREFIX_SIZE);
}

struct str
index_hint_number(const struct digest *digest, char prefix[HINT_PREFIX_SIZE])
{
	return hint_prefix('n', digest, prefix);
}

struct str
index_hint_doi(struct str doi, char prefix[HINT_PREFIX_SIZE])
{
	struct digest digest;

	digest_compute(doi, &digest);
	return hint_prefix('d', &digest, prefix);
}

enum status
index_hints_each(const struct paper *paper, sorter_visit *visit, void *arg,
    struct error *err)
{
	char bytes[HINT_PREFIX_SIZE + DOC_SIZE];
	struct str key = str_make(bytes, sizeof(bytes));
	struct str dois = paper->dois, doi;
	enum status status;

	if (paper->deleted)
		return STATUS_OK;
	encode_be(bytes + HINT_PREFIX_SIZE, doc_from_id(paper->id), DOC_SIZE);
	index_hint_number(&paper->digest, bytes);
	status = visit(key, STR(""), arg, err);
	while (status == STATUS_OK && str_next_word(&dois, &doi)) {
		index_hint_doi(doi, bytes);
		status = visit(key, STR(""), arg, err);
	}
	return status;
}

enum status
index_totals_get(
    struct db_txn *txn, struct index_totals *totals, struct error *err)
{
	struct decoder in = { 0 };

	*totals = (struct index_totals){ 0 };
	if (db_get(txn, TABLE_TOTALS, TOTALS_KEY, &in.rest, err) != STATUS_OK)
		return err->status;
	if (in.rest.ptr == NULL)
		return STATUS_OK;
	totals->papers = decode_uint(&in);
	totals->bytes = decode_uint(&in);
	totals->loading = decode_uint(&in) != 0;
	if (in.rest.len == 0) {
		/* Format 1 counts no changes, but its size shows them. */
		totals->epoch = totals->bytes;
		totals->serial = 1;
	} else {
		totals->outdated = decode_uint(&in) != 0;
		totals->detailed = decode_uint(&in);
		totals->epoch = decode_uint(&in);
		totals->serial = decode_uint(&in);
	}
	if (in.rest.len == 0) {
		/* Formats 1 and 2 keep no log: any change starts a new one. */
		totals->outdated = true;
		totals->log_identity = totals->epoch + totals->serial;
	} else {
		totals->log_identity = decode_uint(&in);
		totals->logged = decode_uint(&in);
	}
	return in.failed ? db_damaged(txn, "its totals are malformed", err)
			 : STATUS_OK;
}

enum status
index_totals_put(
    struct db_txn *txn, const struct index_totals *totals, struct error *err)
{
	struct buf encoded = { 0 };
	char bytes[128];
	struct str value;

	encode_uint(&encoded, totals->papers);
	encode_uint(&encoded, totals->bytes);
	encode_uint(&encoded, totals->loading);
	encode_uint(&encoded, totals->outdated);
	encode_uint(&encoded, totals->detailed);
	encode_uint(&encoded, totals->epoch);
	encode_uint(&encoded, totals->serial);
	encode_uint(&encoded, totals->log_identity);
	encode_uint(&encoded, totals->logged);
	/* db_put may be abandoned, so nothing stays allocated across it. */
	value = str_make(memcpy(bytes, encoded.ptr, encoded.len), encoded.len);
	buf_free(&encoded);
	return db_put(txn, TABLE_TOTALS, TOTALS_KEY, value, err);
}
