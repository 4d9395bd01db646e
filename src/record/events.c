/* Finding things in a bundle: its events, graph snapshots and state. */

#include "record/events.h"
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

const json_t *
state_list(const json_t *bundle, const char *name)
{
	return json_object_get(
	    json_object_get(json_object_get(bundle, "state"), "current"), name);
}
