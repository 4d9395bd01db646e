/*
 * Merges the reports of integrity findings.  Events are applied in order of
 * time, a later one replacing an earlier with the same evidence_hash.  A
 * snapshot's findings have no hash, and are known by their description.
 */

#include <stdlib.h>

#include "base/str.h"
#include "base/timestamp.h"
#include "record/bundle.h"

#define EVENT_TYPE "pith.integrity.v1"

struct merger {
	struct findings *findings;
	struct str registry_key; /* the fingerprint on the bundle */
	/* Both lead to a position in findings->items. */
	struct strmap by_hash, by_description;
	struct buf description;
};

static const json_t *
payload_of(const json_t *event)
{
	return json_object_get(event, "payload");
}

static struct str
signer_of(const json_t *holder, const char *block)
{
	return json_get_str(
	    json_object_get(holder, block), "public_key_fingerprint");
}

static bool
report_rescinds(const json_t *report)
{
	return str_is_ci(json_get_str(report, "verdict_class"), "rescinded");
}

static enum severity
report_severity(const json_t *report)
{
	for (enum severity i = 0; i < SEVERITIES; i++)
		if (str_is_ci(
			json_get_str(report, "severity"), severity_name(i)))
			return i;
	return SEVERITY_ADVISORY;
}

static int64_t
report_time(const json_t *report)
{
	int64_t time;

	return timestamp_parse(json_get_str(report, "audited_at"), &time) ? time
									  : 0;
}

/* The members by which two reports with no hash in common are one finding. */
static struct str
report_describe(struct merger *m, const json_t *report)
{
	static const char *const members[] = { "detector", "finding_type",
		"ref_index", "note" };

	m->description.len = 0;
	for (size_t i = 0; i < COUNT(members); i++) {
		const json_t *value = json_object_get(report, members[i]);

		canon_write(&m->description,
		    value != NULL ? value : json_null(), NULL, CANON_UTF8);
	}
	return buf_str(&m->description);
}

/* At equal times a rescission comes last: it can only follow its finding. */
static int
event_compare(const void *left, const void *right)
{
	const json_t *a = *(const json_t *const *)left,
		     *b = *(const json_t *const *)right;
	int64_t order = event_time(a) - event_time(b);

	if (order == 0)
		order = report_time(payload_of(a)) - report_time(payload_of(b));
	if (order == 0)
		order = report_rescinds(payload_of(a)) -
		    report_rescinds(payload_of(b));
	if (order != 0)
		return order > 0 ? 1 : -1;
	return str_compare(
	    json_get_str(a, "event_id"), json_get_str(b, "event_id"));
}

static struct integrity_finding *
finding_get(const struct merger *m, const struct strmap *map, struct str key)
{
	struct str value = strmap_get(map, key);
	size_t position;

	if (value.ptr == NULL)
		return NULL;
	memcpy(&position, value.ptr, sizeof(position));
	return &m->findings->items[position];
}

/* findings_read has allocated a finding for every report. */
static struct integrity_finding *
finding_add(struct merger *m)
{
	assert(m->findings->items != NULL);
	return &m->findings->items[m->findings->count++];
}

static void
finding_set(struct integrity_finding *finding, const json_t *report,
    const json_t *event)
{
	finding->rescinded = report_rescinds(report);
	if (finding->rescinded && finding->json != NULL)
		return;
	finding->json = report;
	finding->event = event;
	finding->severity = report_severity(report);
}

/*
 * A bundle may vouch for the keys of authors and others.  They can add a
 * finding, but cannot take back one that is not their own.
 */
static bool
event_may_replace(
    const struct merger *m, const json_t *event, const json_t *earlier)
{
	struct str key = signer_of(event, "signature");

	return str_eq(key, m->registry_key) ||
	    str_eq(key, signer_of(earlier, "signature"));
}

static void
event_apply(struct merger *m, const json_t *event)
{
	const json_t *report = payload_of(event);
	struct str hash = json_get_str(report, "evidence_hash");
	struct str description = report_describe(m, report);
	struct integrity_finding *finding = hash.len > 0
	    ? finding_get(m, &m->by_hash, hash)
	    : finding_get(m, &m->by_description, description);
	size_t position;

	if (finding == NULL)
		finding = finding_add(m);
	else if (!finding->rescinded &&
	    !event_may_replace(m, event, finding->event))
		return;
	finding_set(finding, report, event);
	position = (size_t)(finding - m->findings->items);
	if (hash.len > 0)
		strmap_put(
		    &m->by_hash, hash, str_make(&position, sizeof(position)));
	strmap_put(&m->by_description, description,
	    str_make(&position, sizeof(position)));
}

/*
 * Adds a finding that the snapshot lists.  If one of the registry's own events
 * reports it too, the event prevails, unless the snapshot rescinds the finding
 * and is not known to be the earlier of the two.
 */
static void
snapshot_apply(struct merger *m, const json_t *report)
{
	struct integrity_finding *finding =
	    finding_get(m, &m->by_description, report_describe(m, report));

	if (finding == NULL) {
		finding = finding_add(m);
		finding_set(finding, report, NULL);
	} else if (!str_eq(signer_of(finding->event, "signature"),
		       m->registry_key)) {
		finding_set(finding, report, NULL);
	} else if (report_rescinds(report) &&
	    report_time(report) >= report_time(finding->json)) {
		finding->rescinded = true;
	}
}

/*
 * The snapshot's list may be a sample of what its summary counts.  The findings
 * that it leaves out are taken to be those that only events report, as far as
 * they go, so that none is counted twice.
 */
static void
findings_count(struct findings *findings, const json_t *summary)
{
	for (enum severity i = 0; i < SEVERITIES; i++) {
		json_int_t unlisted = json_integer_value(
		    json_object_get(summary, severity_name(i)));
		unsigned *count = &findings->integrity.counts[i];

		if (unlisted < 0 || unlisted > INT32_MAX / 4)
			unlisted = unlisted < 0 ? 0 : INT32_MAX / 4;
		for (size_t j = 0; j < findings->count; j++) {
			if (findings->items[j].severity != i)
				continue;
			unlisted--;
			*count += !findings->items[j].rescinded;
		}
		if (unlisted > 0)
			*count += (unsigned)unlisted;
		findings->integrity.checked |= *count > 0;
	}
}

/*
 * No real event of this type has been seen, so look in it and in its payload.
 */
static bool
event_is_report(const json_t *event)
{
	return event_is(event, EVENT_TYPE) ||
	    event_is(payload_of(event), EVENT_TYPE);
}

/* Reads 2, "2" or "v2".  0 if value is none of these. */
static unsigned
version_read(const json_t *value)
{
	struct str text = json_str(value);
	uint64_t n = (uint64_t)json_integer_value(value);

	str_take_ci(&text, "v");
	if (text.len > 0 && !str_to_uint(text, INT32_MAX, &n))
		return 0;
	return n <= INT32_MAX ? (unsigned)n : 0;
}

/* A detector may have read another version of the paper than this record's. */
static void
versions_compare(struct findings *findings, const json_t *bundle)
{
	const json_t *source = json_object_get(
	    json_object_get(bundle, "canonical_record"), "source");
	unsigned own = version_read(json_object_get(source, "version"));

	for (size_t i = 0; i < findings->count; i++) {
		struct integrity_finding *finding = &findings->items[i];
		unsigned version = version_read(
		    json_object_get(finding->json, "paper_version"));

		if (version == 0 || version == own)
			continue;
		finding->other_version = version;
		findings->integrity.other_version += !finding->rescinded;
	}
}

bool
detector_completed(const json_t *detector)
{
	return str_is_ci(json_get_str(detector, "status"), "completed");
}

void
findings_read(
    struct findings *findings, const json_t *bundle, const bool *invalid)
{
	const json_t *events = json_object_get(bundle, "events");
	const json_t *part =
	    snapshot_part(snapshot_latest(bundle), "integrity");
	const json_t *listed = json_object_get(part, "findings");
	const json_t *detectors = json_object_get(part, "detectors_run");
	const json_t **reports =
	    xcalloc(json_array_size(events) + 1, sizeof(*reports));
	struct merger m = { .findings = findings,
		.registry_key = signer_of(bundle, "bundle_signature") };
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(events); i++)
		if (!invalid[i] && event_is_report(json_array_get(events, i)))
			reports[count++] = json_array_get(events, i);
	qsort(reports, count, sizeof(*reports), event_compare);
	*findings = (struct findings){ .items = xcalloc(
					   count + json_array_size(listed) + 1,
					   sizeof(*findings->items)) };
	for (size_t i = 0; i < count; i++)
		event_apply(&m, reports[i]);
	for (size_t i = 0; i < json_array_size(listed); i++)
		snapshot_apply(&m, json_array_get(listed, i));
	/* A snapshot calls itself clean even when no detector has completed. */
	findings->integrity.checked = findings->count > 0;
	for (size_t i = 0; i < json_array_size(detectors); i++)
		if (detector_completed(json_array_get(detectors, i)))
			findings->integrity.checked = true;
	versions_compare(findings, bundle);
	findings_count(findings, json_object_get(part, "summary"));
	free(reports);
	strmap_free(&m.by_hash);
	strmap_free(&m.by_description);
	buf_free(&m.description);
}

void
findings_free(struct findings *findings)
{
	free(findings->items);
}
