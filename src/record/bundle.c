/* Finds things in a bundle, and gathers what it says about its paper. */

#include "record/bundle.h"
#include "alias/alias.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "record/site.h"

#define MAX_URL 2048

bool
event_is(const json_t *event, const char *type)
{
	return str_is(json_get_str(event, "event_type"), type);
}

int64_t
event_time(const json_t *event)
{
	int64_t time;

	return timestamp_parse(json_get_str(event, "created_at"), &time) ? time
									 : 0;
}

const json_t *
snapshot_latest(const json_t *bundle)
{
	const json_t *events = json_object_get(bundle, "events"),
		     *latest = NULL;

	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);

		if (event_is(event, "graph_snapshot") &&
		    (latest == NULL || event_time(event) >= event_time(latest)))
			latest = event;
	}
	return latest;
}

const json_t *
snapshot_part(const json_t *event, const char *name)
{
	return json_object_get(
	    json_object_get(
		json_object_get(event, "payload"), "graph_snapshot"),
	    name);
}

const json_t *
state_list(const json_t *bundle, const char *name)
{
	return json_object_get(
	    json_object_get(json_object_get(bundle, "state"), "current"), name);
}

bool
title_has_hash(struct str title, const json_t *canonical_record)
{
	const json_t *metadata = json_object_get(canonical_record, "metadata");

	return title.ptr != NULL &&
	    texthash_matches(
		title, json_get_str(metadata, "title_canon_sha256"));
}

/*
 * The "paper" part of the snapshot whose title fits the record's hash: the
 * latest snapshot if it does, else an earlier one.  NULL if none does.
 */
static const json_t *
paper_matching(const json_t *bundle)
{
	const json_t *events = json_object_get(bundle, "events");
	const json_t *canonical = json_object_get(bundle, "canonical_record");
	const json_t *paper = snapshot_part(snapshot_latest(bundle), "paper");

	if (title_has_hash(json_get_str(paper, "title"), canonical))
		return paper;
	for (size_t i = json_array_size(events); i > 0; i--) {
		const json_t *event = json_array_get(events, i - 1);

		paper = snapshot_part(event, "paper");
		if (event_is(event, "graph_snapshot") &&
		    title_has_hash(json_get_str(paper, "title"), canonical))
			return paper;
	}
	return NULL;
}

static void
paper_read(const json_t *bundle, struct record *record)
{
	const json_t *matching = paper_matching(bundle);
	const json_t *paper = matching != NULL
	    ? matching
	    : snapshot_part(snapshot_latest(bundle), "paper");

	record->title = json_get_str(paper, "title");
	record->authors = json_get_str(paper, "authors_text");
	record->title_unhashed = matching == NULL && record->title.ptr != NULL;
}

/*
 * Of the listed aliases only publishers' DOIs are taken.  The others follow
 * from a record, so a listed one could only repeat its own or shadow another's.
 */
static void
dois_read(const json_t *aliases, struct buf *dois)
{
	struct error ignored;
	struct alias alias;

	for (size_t i = 0; i < json_array_size(aliases); i++) {
		struct str value =
		    json_get_str(json_array_get(aliases, i), "alias_value");

		if (str_find_byte(value, '/') == value.len ||
		    str_starts_ci(value, "10.48550/") ||
		    alias_parse(value, &alias, &ignored) != STATUS_OK ||
		    alias.kind != ALIAS_DOI)
			continue;
		if (dois->len > 0)
			buf_add_byte(dois, ' ');
		buf_add(dois, alias_value(&alias));
	}
}

static struct str
https_url(const json_t *hint, const char *field)
{
	struct str url = json_get_str(hint, field);

	if (!str_starts_ci(url, "https://") || url.len > MAX_URL ||
	    text_plain_span(url) < url.len || str_find_byte(url, ' ') < url.len)
		return STR_NONE;
	return url;
}

/* A hinted URL; absent if it is just the usual path under base. */
static struct str
unusual_url(const json_t *hint, const char *field, struct str base,
    const char *pattern, const char *number)
{
	struct str url = https_url(hint, field);
	struct buf usual = { 0 };

	buf_add(&usual, base);
	path_add(&usual, pattern, str_from(number));
	if (str_eq(url, buf_str(&usual)))
		url = STR_NONE;
	buf_free(&usual);
	return url;
}

/* Appends one of mirror_hints to hints.  False if it is of no use. */
static bool
hint_read(const json_t *listed, const char *number, struct buf *hints)
{
	struct hint hint = { .base_url = https_url(listed, "base_url") };

	if (!str_is(json_get_str(listed, "mirror_type"), "https"))
		return false;
	while (str_ends_ci(hint.base_url, "/"))
		hint.base_url.len--;
	hint.bundle_url = unusual_url(
	    listed, "bundle_url", hint.base_url, PATH_BUNDLE, number);
	hint.well_known_url = unusual_url(listed, "well_known_bundle_url",
	    hint.base_url, PATH_WELL_KNOWN, number);
	hint.state_url =
	    unusual_url(listed, "state_url", hint.base_url, PATH_STATE, number);
	if (hint.base_url.ptr == NULL && hint.bundle_url.ptr == NULL)
		return false;
	hint_encode(&hint, hints);
	return true;
}

/* Keeps the first few hints, those marked primary before the others. */
static void
hints_read(const json_t *listed, const char *number, struct buf *hints)
{
	size_t kept = 0;

	for (int primary = 1; primary >= 0; primary--)
		for (size_t i = 0;
		     i < json_array_size(listed) && kept < LIMIT_HINTS; i++) {
			const json_t *hint = json_array_get(listed, i);

			if (str_is(json_get_str(hint, "status"), "primary") ==
			    primary)
				kept += hint_read(hint, number, hints);
		}
}

static void
events_summarize(
    const json_t *bundle, const bool *invalid, struct record *record)
{
	const json_t *events = json_object_get(bundle, "events");
	struct findings findings;

	/*
	 * The digests are summed, so that the order of the list does not
	 * matter.
	 */
	for (size_t i = 0; i < json_array_size(events); i++)
		record->events_checksum += checksum(
		    json_get_str(json_array_get(events, i), "event_id"),
		    invalid[i]);
	findings_read(&findings, bundle, invalid);
	record->integrity = findings.integrity;
	for (size_t i = 0; i < SEVERITIES; i++)
		record->findings += findings.integrity.counts[i];
	findings_free(&findings);
	record->corrections =
	    (unsigned)json_array_size(state_list(bundle, "corrections"));
}

void
bundle_facts(const json_t *bundle, const bool *invalid, struct record *record,
    struct buf *dois, struct buf *hints)
{
	char number[NUMBER_SIZE];

	record->built_at = json_get_str(bundle, "built_at");
	if (!timestamp_parse(record->built_at, &record->built))
		record->built = 0;
	paper_read(bundle, record);
	events_summarize(bundle, invalid, record);
	dois_read(json_object_get(bundle, "source_aliases"), dois);
	record->dois = buf_str(dois);
	hints_read(json_object_get(bundle, "mirror_hints"),
	    number_from_digest(&record->digest, number), hints);
	record->hints = buf_str(hints);
}
