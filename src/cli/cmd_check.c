#include <inttypes.h>

#include "base/strmap.h"
#include "base/text.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "cli/progress.h"
#include "match/compare.h"

enum finding {
	FINDING_MATCH,
	FINDING_OTHER_VERSION,
	FINDING_NO_IDENTIFIER,
	FINDING_NOT_COVERED,
	FINDING_TITLE_MISMATCH,
	FINDING_UNRESOLVED,
	FINDING_COUNT
};

static const char *const finding_names[] = { "match", "other_version",
	"no_identifier", "not_covered", "title_mismatch", "unresolved" };

struct checking {
	bool json;
	uint64_t counts[FINDING_COUNT];
	enum status worst;
	struct strmap cited; /* papers, with where each was first cited */

	/* Of the entry at hand. */
	const struct cache_entry *compared;
	const char *why; /* if it is unresolved */
	struct buf place;
	struct buf notes; /* each ends in NUL */
};

static bool
cached_matches(const struct cache_entry *cached, struct str title)
{
	return cached->record.title.ptr != NULL &&
	    title_matches(title, cached->record.title);
}

/*
 * Where no version was cited, or it cannot be had, any version's title will do.
 */
static const struct cache_entry *
version_choose(const struct result *result)
{
	const struct lookup *lookup = &result->lookup;

	if (cached_matches(lookup->cached, result->reference.title) ||
	    result->reference.alias.kind == ALIAS_NUMBER ||
	    (result->reference.alias.version > 0 && !result->other_version))
		return lookup->cached;
	for (size_t i = 0; i < lookup->entries.count; i++)
		if (cached_matches(
			&lookup->entries.items[i], result->reference.title))
			return &lookup->entries.items[i];
	return lookup->cached;
}

static enum finding
entry_judge(struct checking *c, const struct result *result)
{
	enum status status = result->error.status;

	c->compared = NULL;
	c->why = result->error.text;
	if (result->reference.kind == REFERENCE_NO_IDENTIFIER)
		return FINDING_NO_IDENTIFIER;
	if (result->reference.kind == REFERENCE_ALIAS &&
	    result->reference.alias.kind == ALIAS_DOI &&
	    !result->lookup.indexed &&
	    (status == STATUS_NOT_FOUND || status == STATUS_NOT_CACHED))
		return FINDING_NOT_COVERED;
	if (status != STATUS_OK)
		return FINDING_UNRESOLVED;
	c->compared = version_choose(result);
	if (str_trim(result->reference.title).len == 0)
		c->why = "the entry has no title to compare; add one";
	else if (c->compared->record.title.ptr == NULL)
		c->why = "the record has no verified title; 'pith fetch' looks "
			 "for its bundle";
	else if (!cached_matches(c->compared, result->reference.title))
		return FINDING_TITLE_MISMATCH;
	else
		return result->other_version ? FINDING_OTHER_VERSION
					     : FINDING_MATCH;
	return FINDING_UNRESOLVED;
}

#define NOTE(c, ...) \
	(buf_printf(&(c)->notes, __VA_ARGS__), buf_add_byte(&(c)->notes, '\0'))

static void
notes_take(struct checking *c, const struct result *result)
{
	const struct record *record = &c->compared->record;
	unsigned latest = lookup_latest_version(&result->lookup);
	struct str paper = record_arxiv_id(record).ptr != NULL
	    ? record->source_id
	    : digest_str(&record->digest);
	const char *first = strmap_add(&c->cited, paper, buf_cstr(&c->place));

	if (result->other_version)
		NOTE(c, "v%u is cited but cannot be had, so v%u was compared",
		    result->reference.alias.version, record->version);
	if (latest > record->version)
		NOTE(c, "there is a newer version, v%u", latest);
	if (first != NULL)
		NOTE(c, "the same paper is cited twice; see %s", first);
	if (record->findings > 0)
		NOTE(c,
		    "the registry reports %u integrity finding%s; see 'pith "
		    "show'",
		    record->findings, plural(record->findings));
	if (result->lookup.match == MATCH_ARXIV_METADATA)
		NOTE(c, LINK_UNSIGNED);
	if (record->title_unhashed)
		NOTE(c, TITLE_UNHASHED);
}

static void
entry_print_json(
    const struct checking *c, const struct result *result, enum finding finding)
{
	struct row row = row_from_result(result);

	if (c->compared != NULL)
		row.record = &c->compared->record;
	if (finding == FINDING_UNRESOLVED)
		row.error = c->why;
	row_open(&row);
	row_add("key", result->reference.key);
	row_add("verdict", str_from(finding_names[finding]));
	row_add("cited_title", result->reference.title);
	buf_add(&out, STR(",\"notes\":["));
	for (struct str rest = buf_str(&c->notes); rest.len > 0;) {
		text_add_json(&out, str_cut(&rest, '\0'));
		buf_add_cstr(&out, rest.len > 0 ? "," : "");
	}
	buf_add_byte(&out, ']');
	row_close();
}

static void
entry_print(
    struct checking *c, const struct result *result, enum finding finding)
{
	bool bad = finding >= FINDING_TITLE_MISMATCH;

	output_printf("%s: ", buf_cstr(&c->place));
	output_style(bad                   ? STYLE_BAD
		: finding == FINDING_MATCH ? STYLE_GOOD
					   : STYLE_DOUBT);
	buf_add_cstr(&out, finding_names[finding]);
	output_style(STYLE_PLAIN);
	if (finding == FINDING_UNRESOLVED) {
		output_printf(
		    ": %.*s: %s", STR_ARG(result->reference.input), c->why);
	} else if (c->compared != NULL) {
		buf_add(&out, STR(", compared with "));
		card_add_source(&c->compared->record);
	} else if (finding == FINDING_NOT_COVERED) {
		output_printf(
		    ": nothing here maps %s to a record; 'pith index' may",
		    result->reference.alias.value);
	}
	card_end();
	if (finding == FINDING_TITLE_MISMATCH) {
		card_line("cited", result->reference.title);
		card_line("verified", c->compared->record.title);
	}
	for (struct str rest = buf_str(&c->notes); rest.len > 0;)
		card_line("note", str_cut(&rest, '\0'));
}

static void
result_check(const struct result *result, void *arg)
{
	struct checking *c = arg;
	enum finding finding = entry_judge(c, result);

	c->counts[finding]++;
	if (finding >= FINDING_TITLE_MISMATCH)
		c->worst = status_worse(c->worst,
		    status_worse(result->error.status, STATUS_NOT_FOUND));
	c->place.len = c->notes.len = 0;
	result_add_place(result, &c->place);
	buf_printf(&c->place, "%.*s",
	    STR_ARG(result->reference.key.len > 0 ? result->reference.key
						  : result->reference.input));
	if (c->compared != NULL)
		notes_take(c, result);
	/* No line means that the file as a whole is unusable. */
	if (result->reference.line == 0)
		result_report(result);
	if (c->json)
		entry_print_json(c, result, finding);
	else if (result->reference.line > 0)
		entry_print(c, result, finding);
}

static int
run(const struct call *call)
{
	struct checking c = { .json = call->settings->json };
	struct batch batch = { .kind = INPUTS_BIBLIOGRAPHIES,
		.progress = true,
		.visit = result_check,
		.arg = &c };
	struct buf totals = { 0 };

	call->settings->resolver.other_version = true;
	batch_run(&batch, call);
	for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
		if (c.counts[finding] > 0)
			buf_printf(&totals, "%s %" PRIu64 " %s",
			    totals.len > 0 ? "," : ":", c.counts[finding],
			    finding_names[finding]);
	note("%" PRIu64 " checked%s", batch.count, buf_cstr(&totals));
	buf_free(&totals);
	buf_free(&c.place);
	buf_free(&c.notes);
	strmap_free(&c.cited);
	return status_exit_code(c.worst);
}

const struct command command_check = {
	.name = "check",
	.arguments = "FILE...",
	.summary = "hold a bibliography's titles against the signed records",
	.examples = "check refs.bib\ncheck --offline --json refs.bib",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
