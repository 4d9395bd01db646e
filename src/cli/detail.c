/* A document in full: the checks made on it, and all that it says. */

#include "cli/detail.h"
#include "base/text.h"
#include "cli/card.h"
#include "cli/progress.h"
#include "record/canon.h"
#include "record/snapshot.h"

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

	pack_uint(&checks->lines, result);
	pack_str(&checks->lines, str_from(text));
}

static void
on_event(bool valid, void *arg)
{
	buf_add_byte(&((struct checks *)arg)->invalid, (char)!valid);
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
	buf_free(&checks->invalid);
}

void
checks_print(const struct checks *checks)
{
	for (struct unpack in = { buf_str(&checks->lines), false };
	     in.rest.len > 0;) {
		uint64_t result = unpack_uint(&in);

		output_style(results[result].style);
		buf_printf(&out, "  %-8s", results[result].name);
		output_style(STYLE_PLAIN);
		text_add_visible(&out, unpack_str(&in));
		buf_add_byte(&out, '\n');
	}
}

void
checks_add_to_row(const struct checks *checks)
{
	buf_add(&out, STR(",\"checks\":["));
	for (struct unpack in = { buf_str(&checks->lines), false };
	     in.rest.len > 0;) {
		buf_printf(&out, "{\"result\":\"%s\",\"check\":",
		    results[unpack_uint(&in)].name);
		text_add_json(&out, unpack_str(&in));
		buf_add_cstr(&out, in.rest.len > 0 ? "}," : "}");
	}
	buf_add_byte(&out, ']');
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

/* The shapes of most things are unknown, so they are shown as they are. */
static void
value_line(const char *label, const json_t *value)
{
	struct buf text = { 0 };

	canon_write(&text, value, NULL, CANON_UTF8);
	card_label(label);
	text_add_visible(&out, buf_str(&text));
	card_end();
	buf_free(&text);
}

static void
list_print(const char *label, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		value_line(i == 0 ? label : "", json_array_get(list, i));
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
	card_label("receipt");
	output_printf("key %.*s",
	    STR_ARG(json_get_str(receipt, "public_key_fingerprint")));
	card_end();
	card_line("", json_get_str(receipt, "signature_b64"));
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
		if (checks->invalid.ptr[i])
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
		if (checks->invalid.ptr[i] &&
		    (id.ptr == NULL ||
			str_eq(id,
			    json_get_str(
				json_array_get(events, i), "event_id"))))
			return true;
	return false;
}

static void
state_print(const json_t *bundle, const struct checks *checks)
{
	const json_t *state = json_object_get(bundle, "state");

	for (size_t i = 0; i < COUNT(state_lists); i++) {
		const json_t *list = json_object_get(
		    json_object_get(state, "current"), state_lists[i].member);

		if (json_array_size(list) == 0)
			card_line(state_lists[i].label, STR("none"));
		for (size_t j = 0; j < json_array_size(list); j++) {
			const char *label = j == 0 ? state_lists[i].label : "";

			if (entry_is_tainted(json_array_get(list, j),
				json_object_get(bundle, "events"), checks))
				card_line(label,
				    STR("(withheld: its event may be an "
					"invalid one)"));
			else
				value_line(label, json_array_get(list, j));
		}
	}
	list_print("equivocation", json_object_get(state, "equivocations"));
}

static void
integrity_print(const struct record *record, const json_t *integrity)
{
	unsigned findings = record->findings;

	card_label("integrity");
	if (findings > 0)
		buf_printf(&out, "%u finding%s", findings, plural(findings));
	else
		buf_add_cstr(&out,
		    record->integrity.checked ? "clean: no findings"
					      : "not checked");
	card_end();
	list_print("", json_object_get(integrity, "findings"));
}

static void
bundle_print(const struct record *record, const json_t *bundle,
    const struct checks *checks)
{
	const json_t *events = json_object_get(bundle, "events"),
		     *snapshot = snapshot_latest(bundle);
	struct str hints = record->hints;
	const char *label = "hints";
	char age[DURATION_SIZE];
	struct hint hint;

	other_aliases_print(json_object_get(bundle, "source_aliases"));
	card_line("abstract",
	    json_get_str(snapshot_part(snapshot, "paper"), "abstract_excerpt"));
	if (record->built > 0) {
		card_label("built");
		output_printf("%.*s, %s ago", STR_ARG(record->built_at),
		    duration_format(timestamp_now() - record->built, age));
		card_end();
	}
	receipt_print(json_object_get(
	    json_object_get(
		json_array_get(events, checks->creation), "payload"),
	    "receipt"));
	events_print(events, checks);
	state_print(bundle, checks);
	integrity_print(record, snapshot_part(snapshot, "integrity"));
	for (; hint_next(&hints, &hint); label = "")
		card_line(label,
		    hint.base_url.ptr != NULL ? hint.base_url
					      : hint.bundle_url);
}

void
detail_print(const struct record *record, const json_t *root,
    const struct checks *checks)
{
	char hex[DIGEST_HEX_SIZE];

	card_line("digest", str_from(digest_hex(&record->digest, hex)));
	card_line("license", record->license);
	aliases_print(record);
	if (record->level == LEVEL_BUNDLE)
		bundle_print(record, root, checks);
	else
		receipt_print(json_object_get(root, "receipt"));
	card_end();
	checks_print(checks);
}
