/* Records and states outside a bundle, of which only the receipt is signed. */
#include "base/limits.h"
#include "base/text.h"
#include "record/snapshot.h"
#include "record/verify_private.h"

static void
title_take(struct verifier *v, struct str title)
{
	if (v->record.title.ptr != NULL || !verifier_title_matches(v, title))
		return;
	text_collapse(&v->title, title);
	v->record.title = buf_str(&v->title);
}

/* Writes what is kept as a document that verifies in its turn. */
static void
kept_write(struct verifier *v, const json_t *receipt)
{
	char hex[DIGEST_HEX_SIZE];
	struct buf *out = &v->kept;

	buf_printf(out,
	    "{\"record_type\":\"pith_number_record\",\"pith_number\":\"%s\","
	    "\"canonical_sha256\":\"%s\",\"canonical_record\":",
	    v->number, digest_hex(&v->record.digest, hex));
	canon_write(out, v->canonical_record, NULL, CANON_UTF8);
	buf_add(out, STR(",\"receipt\":"));
	canon_write(out, receipt, NULL, CANON_UTF8);
	if (v->record.title.ptr != NULL) {
		buf_add(out, STR(",\"paper\":{\"title\":"));
		canon_write_string(out, v->record.title, CANON_UTF8);
		buf_add_byte(out, '}');
	}
	buf_add(out, STR("}\n"));
}

/*
 * holder has the record and its receipt; offered says that there was a title.
 */
static enum status
lone_finish(struct verifier *v, const json_t *holder, bool offered)
{
	const json_t *receipt = json_object_get(holder, "receipt");
	char hex[DIGEST_HEX_SIZE];

	if (receipt == NULL || json_is_null(receipt))
		return verifier_fail(v,
		    "the record has no receipt, so nothing proves it; its "
		    "digest is %s; "
		    "to get it signed, run 'pith resolve %s'",
		    digest_hex(&v->record.digest, hex), v->number);
	if (verifier_receipt(v, holder) != STATUS_OK)
		return STATUS_REJECTED;
	if (v->record.title.ptr != NULL)
		verifier_say(
		    v, CHECK_PASSED, "title hash (which ignores letter case)");
	else if (offered)
		verifier_say(v, CHECK_WARNING,
		    "the title misses its hash, and is dropped");
	verifier_say(v, CHECK_NOTE,
	    "only the record is signed, so authors, abstract and listed "
	    "aliases are dropped");
	v->record.level = LEVEL_RECORD;
	kept_write(v, receipt);
	/*
	 * Rewriting can lengthen a receipt, and what is kept must be readable.
	 */
	if (v->kept.len > LIMIT_DOCUMENT_BYTES)
		return verifier_fail(v, "larger than the limit of %zu MiB",
		    LIMIT_DOCUMENT_BYTES / MIB);
	return STATUS_OK;
}

enum status
lone_record_verify(struct verifier *v, const json_t *document)
{
	struct str title =
	    json_get_str(json_object_get(document, "paper"), "title");

	if (verifier_record(v, document) != STATUS_OK ||
	    verifier_number(v, document) != STATUS_OK)
		return STATUS_REJECTED;
	verifier_say(v, CHECK_PASSED, "number %s", v->number);
	title_take(v, title);
	return lone_finish(v, document, title.ptr != NULL);
}

enum status
lone_state_verify(struct verifier *v, const json_t *state)
{
	const json_t *current = json_object_get(state, "current");
	const json_t *payload = json_object_get(
	    json_object_get(current, "record_created"), "payload");
	const json_t *snapshots = json_object_get(current, "graph_snapshots");

	if (payload == NULL)
		return verifier_fail(
		    v, "state: it has no record_created, and so no receipt");
	if (verifier_record(v, payload) != STATUS_OK ||
	    verifier_state(v, state) != STATUS_OK)
		return STATUS_REJECTED;
	verifier_say(v, CHECK_PASSED, "number %s", v->number);
	for (size_t i = json_array_size(snapshots); i > 0; i--)
		title_take(v,
		    json_get_str(snapshot_part(
				     json_array_get(snapshots, i - 1), "paper"),
			"title"));
	return lone_finish(v, payload, json_array_size(snapshots) > 0);
}
