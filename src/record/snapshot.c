#include "record/snapshot.h"
#include "base/timestamp.h"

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

unsigned
integrity_findings(const json_t *integrity)
{
	static const char *const grades[] = { "critical", "advisory",
		"informational" };
	size_t listed = json_array_size(json_object_get(integrity, "findings")),
	       counted = 0;

	/* The list may be a sample of what the summary counts. */
	for (size_t i = 0; i < COUNT(grades); i++) {
		json_int_t n = json_integer_value(json_object_get(
		    json_object_get(integrity, "summary"), grades[i]));

		if (n > 0 && n < INT32_MAX / 4)
			counted += (size_t)n;
	}
	return (unsigned)(counted > listed ? counted : listed);
}

bool
integrity_was_checked(const json_t *integrity)
{
	return json_array_size(json_object_get(integrity, "detectors_run")) > 0;
}
