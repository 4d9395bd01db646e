/* What a bundle that has passed says about its paper. */
#include "alias/alias.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "record/events.h"
#include "record/findings.h"
#include "record/paths.h"
#include "record/verify_private.h"

#define MAX_URL 2048

/*
 * The latest snapshot's account, unless only an earlier one fits the record's
 * hash.
 */
static const json_t *
paper_choose(struct verifier *v, const json_t *bundle, const json_t *latest)
{
	const json_t *events = json_object_get(bundle, "events");
	const json_t *paper = snapshot_part(latest, "paper");

	if (verifier_title_matches(v, json_get_str(paper, "title")))
		return paper;
	for (size_t i = json_array_size(events); i > 0; i--) {
		const json_t *event = json_array_get(events, i - 1);
		const json_t *earlier = snapshot_part(event, "paper");

		if (event_is(event, "graph_snapshot") &&
		    verifier_title_matches(v, json_get_str(earlier, "title")))
			return earlier;
	}
	v->record.title_unhashed = json_get_str(paper, "title").ptr != NULL;
	return paper;
}

static void
paper_take(struct verifier *v, const json_t *bundle)
{
	const json_t *latest = snapshot_latest(bundle);
	const json_t *paper = paper_choose(v, bundle, latest);

	v->record.title = json_get_str(paper, "title");
	v->record.authors = json_get_str(paper, "authors_text");
	if (v->record.title_unhashed)
		verifier_say(v, CHECK_WARNING, TITLE_UNHASHED);
	else if (v->record.title.ptr != NULL)
		verifier_say(v, CHECK_PASSED, "title hash");
}

/*
 * Of the listed aliases only publishers' DOIs are taken.  The others follow
 * from a record, so a listed one could only repeat its own or shadow another's.
 */
static void
dois_take(struct verifier *v, const json_t *aliases)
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
		if (v->dois.len > 0)
			buf_add_byte(&v->dois, ' ');
		buf_add(&v->dois, alias_value(&alias));
	}
	v->record.dois = buf_str(&v->dois);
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

/* A hinted URL, unless it is the usual path under base. */
static struct str
unusual_url(struct verifier *v, const json_t *hint, const char *field,
    struct str base, const char *pattern)
{
	struct str url = https_url(hint, field);
	char number[NUMBER_SIZE];

	buf_set(&v->canon, base);
	path_add(&v->canon, pattern,
	    str_from(number_from_digest(&v->record.digest, number)));
	return str_eq(url, buf_str(&v->canon)) ? STR_NONE : url;
}

static bool
hint_take(struct verifier *v, const json_t *listed)
{
	struct hint hint = { .base_url = https_url(listed, "base_url") };

	if (!str_is(json_get_str(listed, "mirror_type"), "https"))
		return false;
	while (str_ends_ci(hint.base_url, "/"))
		hint.base_url.len--;
	hint.bundle_url =
	    unusual_url(v, listed, "bundle_url", hint.base_url, PATH_BUNDLE);
	hint.well_known_url = unusual_url(
	    v, listed, "well_known_bundle_url", hint.base_url, PATH_WELL_KNOWN);
	hint.state_url =
	    unusual_url(v, listed, "state_url", hint.base_url, PATH_STATE);
	if (hint.base_url.ptr == NULL && hint.bundle_url.ptr == NULL)
		return false;
	hint_encode(&hint, &v->hints);
	return true;
}

static void
hints_take(struct verifier *v, const json_t *hints)
{
	size_t taken = 0;

	for (int primary = 1; primary >= 0; primary--)
		for (size_t i = 0;
		     i < json_array_size(hints) && taken < LIMIT_HINTS; i++) {
			const json_t *hint = json_array_get(hints, i);

			if (str_is(json_get_str(hint, "status"), "primary") ==
			    primary)
				taken += hint_take(v, hint);
		}
	v->record.hints = buf_str(&v->hints);
}

static void
events_take(struct verifier *v, const json_t *bundle)
{
	const json_t *events = json_object_get(bundle, "events");
	struct findings findings;

	/* A sum, so that the order of the list does not matter. */
	for (size_t i = 0; i < json_array_size(events); i++)
		v->record.events_checksum += checksum(
		    json_get_str(json_array_get(events, i), "event_id"),
		    v->invalid[i]);
	findings_read(&findings, bundle, v->invalid);
	v->record.integrity = findings.integrity;
	for (size_t i = 0; i < SEVERITIES; i++)
		v->record.findings += findings.integrity.counts[i];
	findings_free(&findings);
	v->record.corrections =
	    (unsigned)json_array_size(state_list(bundle, "corrections"));
}

void
cross_cats_take(struct verifier *v, const json_t *metadata)
{
	const json_t *cats = json_object_get(metadata, "cross_cats_sorted");

	v->cross_cats.len = 0;
	for (size_t i = 0; i < json_array_size(cats); i++) {
		if (i > 0)
			buf_add_byte(&v->cross_cats, ' ');
		buf_add(&v->cross_cats, json_str(json_array_get(cats, i)));
	}
	v->record.cross_cats = buf_str(&v->cross_cats);
}

void
bundle_facts(struct verifier *v, const json_t *bundle)
{
	v->record.built_at = json_get_str(bundle, "built_at");
	if (!timestamp_parse(v->record.built_at, &v->record.built))
		v->record.built = 0;
	paper_take(v, bundle);
	events_take(v, bundle);
	dois_take(v, json_object_get(bundle, "source_aliases"));
	hints_take(v, json_object_get(bundle, "mirror_hints"));
}
