/* A document in full: the checks made on it, and all that it says. */

#include "base/text.h"
#include "cli/card.h"
#include "record/bundle.h"

/* The registry cuts an abstract after this many characters. */
#define EXCERPT_LENGTH 600

static const struct {
	const char *name;
	enum style style;
} results[] = {
	[CHECK_PASSED] = { "ok", STYLE_GOOD },
	[CHECK_NOTE] = { "note", STYLE_DIM },
	[CHECK_WARNING] = { "warning", STYLE_DOUBT },
};

static void
on_check(enum check_result result, const char *text, void *arg)
{
	struct checks *checks = arg;

	encode_uint(&checks->lines, result);
	encode_str(&checks->lines, str_from(text));
}

static void
on_event(bool valid, void *arg)
{
	struct checks *checks = arg;

	checks->invalid[checks->event_count++] = !valid;
}

enum status
checks_run(struct checks *checks, struct str text, const struct keyring *keys,
    struct verdict *verdict, struct error *err)
{
	struct verify_observer observer = { on_check, on_event, checks };
	enum status status =
	    document_verify(text, keys, &observer, verdict, err);

	checks->creation = verdict->creation;
	return status;
}

void
checks_free(struct checks *checks)
{
	buf_free(&checks->lines);
}

void
checks_print(const struct checks *checks)
{
	for (struct decoder in = { buf_str(&checks->lines), false };
	     in.rest.len > 0;) {
		uint64_t result = decode_uint(&in);

		output_style(results[result].style);
		buf_printf(&out, "  %-8s", results[result].name);
		output_style(STYLE_PLAIN);
		text_add_visible(&out, decode_str(&in));
		output_wrap(10);
		buf_add_byte(&out, '\n');
	}
}

void
checks_put(struct json_writer *json, const struct checks *checks)
{
	json_open_array(json, "checks");
	for (struct decoder in = { buf_str(&checks->lines), false };
	     in.rest.len > 0;) {
		json_open_object(json, NULL);
		json_put_cstr(json, "result", results[decode_uint(&in)].name);
		json_put_str(json, "check", decode_str(&in));
		json_close_object(json);
	}
	json_close_array(json);
}

/* The lists in a state, whose entries are applied events. */
static const struct {
	const char *label, *member;
} state_lists[] = {
	{ "attestations", "author_attestations" },
	{ "timestamps", "timestamp_anchors" },
	{ "storage", "storage_attestations" },
	{ "citations", "citation_signatures" },
	{ "replications", "replication_records" },
	{ "corrections", "corrections" },
};

/* Appends one of the registry's names, such as broken_identifier, as words. */
static void
words_add(struct str name)
{
	size_t start = out.len;

	text_add_visible(&out, name);
	for (size_t i = start; i < out.len; i++)
		if (out.ptr[i] == '_')
			out.ptr[i] = ' ';
}

/* Appends a value of unknown shape, as "name: value; name: (value, value)". */
static void
value_add(const json_t *value, bool nested)
{
	const char *before = "";

	if (json_is_string(value)) {
		card_add_prose(json_str(value));
		return;
	}
	if (!json_is_object(value) && !json_is_array(value)) {
		canon_write(&out, value, NULL, CANON_ASCII);
		return;
	}
	buf_add_cstr(&out, nested ? "(" : "");
	for (size_t i = 0; i < json_array_size(value); i++, before = ", ") {
		buf_add_cstr(&out, before);
		value_add(json_array_get(value, i), true);
	}
	for (void *it = json_members(value); it != NULL;
	     it = json_members_next(value, it), before = "; ") {
		output_printf("%s%s: ", before, json_object_iter_key(it));
		value_add(json_object_iter_value(it), true);
	}
	buf_add_cstr(&out, nested ? ")" : "");
}

/* Appends a member after some words, unless it is absent, null or empty. */
static bool
member_add(const char *before, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (value == NULL || json_is_null(value) ||
	    (json_is_string(value) && json_string_length(value) == 0))
		return false;
	buf_add_cstr(&out, before);
	value_add(value, true);
	return true;
}

/*
 * Appends the day of a member that is a time, after some words, if there is
 * one.
 */
static bool
day_add(const char *before, const json_t *object, const char *key)
{
	struct str time = json_get_str(object, key);

	if (time.len > 0)
		output_printf("%s%.*s", before,
		    STR_ARG(str_head(time, str_find_byte(time, 'T'))));
	return time.len > 0;
}

/* Appends who found it, when, and in which version of the paper. */
static void
finding_origin_add(
    const struct integrity_finding *finding, const json_t *snapshot)
{
	struct str verdict = json_get_str(finding->json, "verdict_class");

	buf_add_cstr(&out, out.ptr[out.len - 1] == '.' ? " Found" : ". Found");
	member_add(" by ", finding->json, "detector");
	if (!day_add(" on ", finding->json, "audited_at"))
		day_add(" no later than ",
		    finding->event != NULL ? finding->event : snapshot,
		    "created_at");
	if (finding->other_version > 0)
		buf_printf(&out, " in v%u, not in this version",
		    finding->other_version);
	buf_add_cstr(&out, verdict.len > 0 ? " (" : "");
	words_add(verdict);
	buf_add_cstr(&out, verdict.len > 0 ? ")." : ".");
}

static void
finding_print(const struct integrity_finding *finding, const json_t *snapshot)
{
	const json_t *json = finding->json;
	struct str severity = json_get_str(json, "severity");
	struct str type = json_get_str(json, "finding_type");

	card_label("");
	output_style(
	    finding->severity == SEVERITY_CRITICAL ? STYLE_BAD : STYLE_DOUBT);
	words_add(severity.len > 0 ? severity : STR("ungraded"));
	output_style(STYLE_PLAIN);
	buf_add(&out, STR(": "));
	if (type.len == 0 && json_get_str(json, "note").len == 0) {
		value_add(json, false);
	} else {
		words_add(type.len > 0 ? type : STR("a fault"));
		member_add(" in reference ", json, "ref_index");
		member_add(", DOI ", json, "detected_doi");
		member_add(", arXiv:", json, "detected_arxiv_id");
		member_add(". ", json, "note");
	}
	finding_origin_add(finding, snapshot);
	card_end();
}

static void
detectors_print(const json_t *detectors)
{
	if (json_array_size(detectors) == 0)
		return;
	card_label("detectors");
	for (size_t i = 0; i < json_array_size(detectors); i++) {
		const json_t *detector = json_array_get(detectors, i);

		buf_add_cstr(&out, i > 0 ? ", " : "");
		if (!member_add("", detector, "name"))
			value_add(detector, true);
		else if (member_add(" (", detector, "status")) {
			day_add(" ", detector, "ran_at");
			buf_add_byte(&out, ')');
		}
	}
	card_end();
}

/*
 * The snapshot seems to be frozen when the number is issued, and most detectors
 * may not have run, so the paper is never called clean.
 */
static void
no_findings_add(const json_t *snapshot, const json_t *detectors)
{
	const char *before = " by ";

	buf_add(&out, STR("no findings"));
	for (size_t i = 0; i < json_array_size(detectors); i++)
		if (detector_completed(json_array_get(detectors, i)) &&
		    member_add(before, json_array_get(detectors, i), "name"))
			before = ", ";
	day_add(" as of ", snapshot, "created_at");
}

static void
integrity_print(const struct record *record, const json_t *bundle,
    const struct checks *checks)
{
	const json_t *snapshot = snapshot_latest(bundle);
	const json_t *part = snapshot_part(snapshot, "integrity");
	const json_t *detectors = json_object_get(part, "detectors_run");
	struct findings findings;
	size_t rescinded = 0, listed;

	findings_read(&findings, bundle, checks->invalid);
	for (size_t i = 0; i < findings.count; i++)
		rescinded += findings.items[i].rescinded;
	listed = findings.count - rescinded;
	card_label("integrity");
	if (record->findings > 0)
		findings_add_count(&out, record);
	else if (!record->integrity.checked)
		buf_add(&out, STR("not checked"));
	else if (rescinded > 0 || json_is_false(json_object_get(part, "clean")))
		buf_add(&out, STR("no findings stand"));
	else
		no_findings_add(snapshot, detectors);
	if (listed < record->findings)
		buf_printf(&out, "; the bundle describes %zu", listed);
	if (rescinded > 0)
		buf_printf(&out, "; %zu rescinded", rescinded);
	card_end();
	for (enum severity severity = 0; severity < SEVERITIES; severity++)
		for (size_t i = 0; i < findings.count; i++)
			if (findings.items[i].severity == severity &&
			    !findings.items[i].rescinded)
				finding_print(&findings.items[i], snapshot);
	detectors_print(detectors);
	findings_free(&findings);
}

static void
excerpt_print(struct str excerpt)
{
	size_t characters = 0;

	if (excerpt.len == 0)
		return;
	card_label("abstract");
	buf_add(&out, STR("(excerpt) "));
	card_add_prose(excerpt);
	for (; excerpt.len > 0; characters++)
		text_next(&excerpt);
	buf_add_cstr(&out, characters >= EXCERPT_LENGTH ? "..." : "");
	card_end();
}

static void
claims_print(const json_t *snapshot)
{
	const json_t *items =
	    json_object_get(snapshot_part(snapshot, "claims"), "items");

	if (json_array_size(items) == 0)
		return;
	card_label("claims");
	buf_add(&out, STR("machine-extracted"));
	day_add(", as of ", snapshot, "created_at");
	buf_add(
	    &out, STR("; the signature proves only that the registry said so"));
	card_end();
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *claim = json_array_get(items, i);

		card_label("");
		if (member_add("", claim, "claim_id"))
			buf_add_byte(&out, ' ');
		words_add(json_get_str(claim, "kind"));
		if (!member_add(": ", claim, "text"))
			value_add(claim, true);
		card_end();
	}
}

static void
references_print(const json_t *references)
{
	if (json_integer_value(json_object_get(references, "count")) <= 0)
		return;
	card_label("references");
	member_add("", references, "count");
	if (member_add(", ", references, "resolved_work"))
		buf_add(&out, STR(" resolved to a work"));
	member_add("; internal anchors: ", references, "internal_anchors");
	card_end();
}

static void
aliases_print(const struct record *record)
{
	struct str id = record_arxiv_id(record);
	struct buf line = { 0 };
	char number[NUMBER_SIZE];

	number_from_digest(&record->digest, number);
	if (id.ptr != NULL) {
		buf_printf(&line, "%.*s %.*sv%u ", STR_ARG(id), STR_ARG(id),
		    record->version);
		record_arxiv_doi(record, &line);
	}
	card_line("aliases", buf_str(&line));
	line.len = 0;
	buf_printf(&line, "%.8s %.12s %.16s ", number, number, number);
	buf_add(&line, record->dois);
	card_line(id.ptr != NULL ? "" : "aliases", buf_str(&line));
	buf_free(&line);
}

/* Listed aliases of kinds that do not follow from the record. */
static void
other_aliases_print(const json_t *aliases)
{
	for (size_t i = 0; i < json_array_size(aliases); i++) {
		struct str kind =
		    json_get_str(json_array_get(aliases, i), "alias_kind");

		if (str_is(kind, "arxiv") || str_is(kind, "arxiv_version") ||
		    str_is(kind, "doi") || str_starts(kind, STR("pith_short_")))
			continue;
		card_label("");
		output_printf("%.*s (%.*s)",
		    STR_ARG(json_get_str(
			json_array_get(aliases, i), "alias_value")),
		    STR_ARG(kind));
		card_end();
	}
}

static void
receipt_print(const json_t *receipt)
{
	struct str signature = json_get_str(receipt, "signature_b64");

	card_label("receipt");
	output_printf("key %.*s",
	    STR_ARG(json_get_str(receipt, "public_key_fingerprint")));
	card_end();
	/*
	 * The signature is printed in two halves, so that it fits a terminal.
	 */
	if (output_is_terminal()) {
		card_line("", str_head(signature, signature.len / 2));
		signature = str_skip(signature, signature.len / 2);
	}
	card_line("", signature);
}

static void
events_print(const json_t *events, const struct checks *checks)
{
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);

		card_label(i == 0 ? "events" : "");
		output_printf("%zu  %.*s  %.*s", i + 1,
		    STR_ARG(json_get_str(event, "created_at")),
		    STR_ARG(json_get_str(event, "event_type")));
		if (checks->invalid[i])
			buf_add(&out, STR("  INVALID: not to be believed"));
		card_end();
	}
}

/* Whether a state's entry may stem from an event that failed its checks. */
static bool
entry_is_tainted(
    const json_t *entry, const json_t *events, const struct checks *checks)
{
	struct str id = json_get_str(entry, "event_id");

	for (size_t i = 0; i < json_array_size(events); i++)
		if (checks->invalid[i] &&
		    (id.ptr == NULL ||
			str_eq(id,
			    json_get_str(
				json_array_get(events, i), "event_id"))))
			return true;
	return false;
}

/* The entries seen so far are applied events, but any shape is printed. */
static void
entry_add(const json_t *entry)
{
	const json_t *payload = json_object_get(entry, "payload");

	value_add(payload != NULL ? payload : entry, false);
	if (payload == NULL || !day_add(" (", entry, "created_at"))
		return;
	member_add(", by ", json_object_get(entry, "signer"), "signer_id");
	buf_add_byte(&out, ')');
}

static void
state_print(const json_t *bundle, const struct checks *checks)
{
	const json_t *events = json_object_get(bundle, "events");
	const json_t *equivocations =
	    json_object_get(json_object_get(bundle, "state"), "equivocations");
	struct buf empty = { 0 };

	for (size_t i = 0; i < COUNT(state_lists); i++) {
		const json_t *list = state_list(bundle, state_lists[i].member);

		if (json_array_size(list) == 0)
			buf_printf(&empty, "%s%s", empty.len > 0 ? ", " : "",
			    state_lists[i].label);
		for (size_t j = 0; j < json_array_size(list); j++) {
			card_label(j == 0 ? state_lists[i].label : "");
			if (entry_is_tainted(
				json_array_get(list, j), events, checks))
				buf_add(&out,
				    STR("(withheld: its event may be an invalid one)"));
			else
				entry_add(json_array_get(list, j));
			card_end();
		}
	}
	for (size_t i = 0; i < json_array_size(equivocations); i++) {
		card_label(i == 0 ? "equivocation" : "");
		value_add(json_array_get(equivocations, i), false);
		card_end();
	}
	card_line("none listed", buf_str(&empty));
	buf_free(&empty);
}

static void
links_print(const struct record *record, const json_t *links)
{
	struct str hints = record->hints;
	const char *label = "links";
	struct hint hint;

	for (void *it = json_members(links); it != NULL;
	     it = json_members_next(links, it), label = "")
		card_line(label, json_str(json_object_iter_value(it)));
	for (label = "hints"; hint_next(&hints, &hint); label = "")
		card_line(label,
		    hint.base_url.ptr != NULL ? hint.base_url
					      : hint.bundle_url);
}

/* What the registry says of the paper. */
static void
account_print(const struct record *record, const json_t *bundle,
    const struct checks *checks)
{
	const json_t *snapshot = snapshot_latest(bundle);
	const json_t *paper = snapshot_part(snapshot, "paper");

	card_line("headline", json_get_str(paper, "headline"));
	excerpt_print(json_get_str(paper, "abstract_excerpt"));
	claims_print(snapshot);
	references_print(snapshot_part(snapshot, "references"));
	integrity_print(record, bundle, checks);
	state_print(bundle, checks);
}

/* What the registry says of its record. */
static void
provenance_print(const struct record *record, const json_t *bundle,
    const struct checks *checks)
{
	const json_t *events = json_object_get(bundle, "events");
	const json_t *receipt = json_object_get(
	    json_object_get(
		json_array_get(events, checks->creation), "payload"),
	    "receipt");
	char age[DURATION_SIZE];

	other_aliases_print(json_object_get(bundle, "source_aliases"));
	if (json_get_str(receipt, "first_computed_at").len > 0) {
		card_label("number");
		member_add("first computed ", receipt, "first_computed_at");
		card_end();
	}
	if (record->built > 0) {
		card_label("built");
		output_printf("%.*s, %s ago", STR_ARG(record->built_at),
		    duration_format(timestamp_now() - record->built, age));
		card_end();
	}
	receipt_print(receipt);
	events_print(events, checks);
	links_print(record, json_object_get(bundle, "links"));
}

static void
publication_print(const struct paper *paper)
{
	if (paper == NULL || paper->journal_ref.len + paper->dois.len == 0)
		return;
	card_label("published");
	card_add_prose(paper->journal_ref);
	buf_add_cstr(&out,
	    paper->journal_ref.len > 0 && paper->dois.len > 0 ? "; " : "");
	card_add_prose(paper->dois);
	buf_add(&out, STR(" (says arXiv; unsigned)"));
	card_end();
}

void
detail_print(
    const struct row *row, const json_t *root, const struct checks *checks)
{
	const struct record *record = row->record;
	char hex[DIGEST_HEX_SIZE];

	card_print_head(row);
	card_line("cross-lists", record->cross_cats);
	card_line("license", record->license);
	publication_print(row->paper);
	if (record->level == LEVEL_BUNDLE)
		account_print(record, root, checks);
	card_end();
	card_line("digest", str_from(digest_hex(&record->digest, hex)));
	aliases_print(record);
	if (record->level == LEVEL_BUNDLE)
		provenance_print(record, root, checks);
	else
		receipt_print(json_object_get(root, "receipt"));
	card_end();
	checks_print(checks);
}

/* Escaped to ASCII, so that nothing in it can act on a terminal. */
static void
signed_put(struct json_writer *json, const char *name, const json_t *value)
{
	json_put_name(json, name);
	canon_write(
	    json->out, value != NULL ? value : json_null(), NULL, CANON_ASCII);
}

static void
findings_put(struct json_writer *json, const char *name,
    const struct findings *findings, bool rescinded)
{
	json_open_array(json, name);
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].rescinded == rescinded)
			signed_put(json, NULL, findings->items[i].json);
	json_close_array(json);
}

void
detail_print_json(
    const struct row *row, const json_t *root, const struct checks *checks)
{
	const json_t *bundle = row->record->level == LEVEL_BUNDLE ? root : NULL;
	const json_t *snapshot = snapshot_latest(bundle);
	const json_t *paper = snapshot_part(snapshot, "paper");
	struct json_writer *json = row_open(row);
	struct findings findings;

	json_put_str(
	    json, "abstract_excerpt", json_get_str(paper, "abstract_excerpt"));
	json_put_str(json, "headline", json_get_str(paper, "headline"));
	json_put_str(json, "snapshot_at", json_get_str(snapshot, "created_at"));
	signed_put(json, "detectors_run",
	    json_object_get(
		snapshot_part(snapshot, "integrity"), "detectors_run"));
	signed_put(json, "claims", snapshot_part(snapshot, "claims"));
	signed_put(json, "references", snapshot_part(snapshot, "references"));
	signed_put(json, "links", json_object_get(bundle, "links"));
	if (bundle != NULL) {
		findings_read(&findings, bundle, checks->invalid);
		findings_put(json, "findings", &findings, false);
		findings_put(json, "rescinded_findings", &findings, true);
		findings_free(&findings);
	} else {
		json_put_null(json, "findings");
		json_put_null(json, "rescinded_findings");
	}
	checks_put(json, checks);
	row_close();
}
