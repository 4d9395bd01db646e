/* Comparing records, and packing them for the cache. */

#include "record/record.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The strings of an encoded record, in order. */
static const size_t strings[] = {
	offsetof(struct record, signers),
	offsetof(struct record, source_kind),
	offsetof(struct record, source_id),
	offsetof(struct record, title),
	offsetof(struct record, authors),
	offsetof(struct record, primary_cat),
	offsetof(struct record, submitted_at),
	offsetof(struct record, license),
	offsetof(struct record, built_at),
	offsetof(struct record, dois),
	offsetof(struct record, hints),
};

const char *
level_name(enum level level)
{
	return level == LEVEL_BUNDLE ? "bundle" : "record";
}

const char *
severity_name(enum severity severity)
{
	static const char *const names[] = { "critical", "advisory",
		"informational" };

	return names[severity];
}

void
findings_add_count(struct buf *to, const struct record *record)
{
	const char *before = " (";

	buf_printf(to, "%u integrity finding%s", record->findings,
	    record->findings == 1 ? "" : "s");
	for (enum severity i = 0; i < SEVERITIES; i++) {
		if (record->integrity.counts[i] == 0)
			continue;
		buf_printf(to, "%s%u %s", before, record->integrity.counts[i],
		    severity_name(i));
		before = ", ";
	}
	if (record->integrity.other_version > 0)
		buf_printf(to, "; %u found in another version",
		    record->integrity.other_version);
	if (before[0] == ',')
		buf_add_byte(to, ')');
}

struct str
record_arxiv_id(const struct record *record)
{
	return str_is(record->source_kind, "arxiv") ? record->source_id
						    : STR_NONE;
}

bool
record_arxiv_doi(const struct record *record, struct buf *out)
{
	struct str id = record_arxiv_id(record);

	if (id.ptr == NULL)
		return false;
	buf_add(out, STR(ARXIV_DOI_PREFIX));
	buf_add(out, id);
	return true;
}

const char *
record_number(const struct record *record, char full[NUMBER_FULL_SIZE])
{
	return number_full(&record->digest, record->year, full);
}

bool
record_lists_doi(const struct record *record, struct str doi)
{
	struct str rest = record->dois, listed;

	while (str_next_word(&rest, &listed))
		if (str_eq(listed, doi))
			return true;
	return false;
}

bool
record_is_trusted(const struct record *record, const struct keyring *ring)
{
	struct str rest = record->signers;

	for (; rest.len >= FINGERPRINT_SIZE;
	     rest = str_skip(rest, FINGERPRINT_SIZE))
		if (keyring_find(ring, rest.ptr) == NULL)
			return false;
	return record->signers.len >= FINGERPRINT_SIZE;
}

/*
 * Whether record is signed by the pinned key, for ranking it against rival.
 * Normally only the outermost signature counts.  But a lone record has nothing
 * except its receipt, so against one of those a bundle's receipt counts too.
 */
static bool
is_pinned(const struct record *record, const struct record *rival)
{
	size_t counted = record->level > rival->level ? record->signers.len
						      : FINGERPRINT_SIZE;

	for (size_t at = 0; at + FINGERPRINT_SIZE <= counted;
	     at += FINGERPRINT_SIZE)
		if (fingerprint_is_pinned(record->signers.ptr + at))
			return true;
	return false;
}

int
record_compare_copies(const struct record *a, const struct record *b)
{
	int order = ORDER(is_pinned(a, b), is_pinned(b, a));

	if (order == 0)
		order = ORDER(a->level, b->level);
	if (order == 0)
		order = ORDER(a->built, b->built);
	if (order == 0)
		order = ORDER(a->title.ptr != NULL, b->title.ptr != NULL);
	return order;
}

bool
record_same_paper(const struct record *a, const struct record *b)
{
	return str_eq(a->source_kind, b->source_kind) &&
	    str_eq(a->source_id, b->source_id);
}

int
record_compare_versions(const struct record *a, const struct record *b)
{
	int order = ORDER(a->version, b->version);

	if (order == 0)
		order = ORDER(a->created, b->created);
	/* Break a tie by digest, so that every cache picks the same record. */
	return order != 0
	    ? order
	    : str_compare(digest_str(&a->digest), digest_str(&b->digest));
}

void
record_encode(const struct record *record, struct buf *out)
{
	encode_uint(out, record->level);
	encode_uint(out, record->year);
	encode_uint(out, record->version);
	encode_uint(out, (uint64_t)record->built);
	encode_uint(out, (uint64_t)record->created);
	encode_uint(out, record->title_unhashed);
	encode_uint(out, record->findings);
	for (size_t i = 0; i < COUNT(strings); i++)
		encode_str(out,
		    *(const struct str *)((const char *)record + strings[i]));
	encode_uint(out, RECORD_FACTS_VERSION);
	encode_str(out, record->cross_cats);
	if (record->level != LEVEL_BUNDLE)
		return;
	buf_add(out, digest_str(&record->bundle_digest));
	encode_uint(out, record->events_checksum);
	encode_uint(out, record->integrity.checked);
	for (size_t i = 0; i < SEVERITIES; i++)
		encode_uint(out, record->integrity.counts[i]);
	encode_uint(out, record->integrity.other_version);
	encode_uint(out, record->corrections);
}

void
record_decode(struct decoder *in, struct record *record)
{
	*record = (struct record){ .digest = record->digest };
	record->level =
	    decode_uint(in) == LEVEL_BUNDLE ? LEVEL_BUNDLE : LEVEL_RECORD;
	record->year = (unsigned)decode_uint(in);
	record->version = (unsigned)decode_uint(in);
	record->built = (int64_t)decode_uint(in);
	record->created = (int64_t)decode_uint(in);
	record->title_unhashed = decode_uint(in) != 0;
	record->findings = (unsigned)decode_uint(in);
	for (size_t i = 0; i < COUNT(strings); i++)
		*(struct str *)((char *)record + strings[i]) = decode_str(in);
	if (record->signers.len < FINGERPRINT_SIZE)
		in->failed = true;
	record->facts_version =
	    in->rest.len > 0 ? (unsigned)decode_uint(in) : 1;
	if (record->facts_version != RECORD_FACTS_VERSION)
		return;
	record->cross_cats = decode_str(in);
	if (record->level != LEVEL_BUNDLE)
		return;
	decode_bytes(in, record->bundle_digest.bytes, DIGEST_SIZE);
	record->events_checksum = decode_uint(in);
	record->integrity.checked = decode_uint(in) != 0;
	for (size_t i = 0; i < SEVERITIES; i++)
		record->integrity.counts[i] = (unsigned)decode_uint(in);
	record->integrity.other_version = (unsigned)decode_uint(in);
	record->corrections = (unsigned)decode_uint(in);
}

void
hint_encode(const struct hint *hint, struct buf *out)
{
	encode_str(out, hint->base_url);
	encode_str(out, hint->bundle_url);
	encode_str(out, hint->well_known_url);
	encode_str(out, hint->state_url);
}

bool
hint_next(struct str *hints, struct hint *hint)
{
	struct decoder in = { *hints, false };

	hint->base_url = decode_str(&in);
	hint->bundle_url = decode_str(&in);
	hint->well_known_url = decode_str(&in);
	hint->state_url = decode_str(&in);
	*hints = in.rest;
	return !in.failed;
}
