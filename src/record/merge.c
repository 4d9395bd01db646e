/* Recomputing a bundle's state from its events, in canonical form. */

#include <stdlib.h>

#include "record/bundle.h"

struct replay {
	struct buf *out;
	const struct canon_memo *memo;
	enum canon_mode mode;
	const json_t **events; /* in the order applied */
	size_t count;
	const json_t *creation;
};

/* By time, record_created first; beyond that the order is a guess. */
static int
event_compare(const void *left, const void *right)
{
	const json_t *a = *(const json_t *const *)left,
		     *b = *(const json_t *const *)right;
	int order = str_compare(
	    json_get_str(a, "created_at"), json_get_str(b, "created_at"));

	if (order == 0)
		order = event_is(b, "record_created") -
		    event_is(a, "record_created");
	return order != 0 ? order
			  : str_compare(json_get_str(a, "event_id"),
				json_get_str(b, "event_id"));
}

static bool
events_order(struct replay *m, const json_t *events)
{
	for (size_t i = 0; i < m->count; i++) {
		m->events[i] = json_array_get(events, i);
		if (event_is(m->events[i], "record_created") &&
		    m->creation == NULL)
			m->creation = m->events[i];
		else if (!event_is(m->events[i], "graph_snapshot"))
			return false;
	}
	qsort(m->events, m->count, sizeof(*m->events), event_compare);
	return m->creation != NULL;
}

/* Writes fixed text, and then one member of an object. */
static void
member_write(
    struct replay *m, const char *before, const json_t *object, const char *key)
{
	buf_add_cstr(m->out, before);
	canon_rewrite(
	    m->out, m->memo, json_object_get(object, key), NULL, m->mode);
}

static void
applied_write(struct replay *m, const json_t *event)
{
	member_write(m, "{\"created_at\":", event, "created_at");
	member_write(m, ",\"event_id\":", event, "event_id");
	member_write(m, ",\"payload\":", event, "payload");
	member_write(m, ",\"signer\":", event, "signer");
	member_write(m, ",\"target\":", event, "target");
	buf_add_byte(m->out, '}');
}

static void
current_write(struct replay *m, const json_t *bundle)
{
	size_t snapshots = 0;

	member_write(m, "{\"author_attestations\":[],\"canonical_record\":",
	    json_object_get(m->creation, "payload"), "canonical_record");
	buf_add(m->out,
	    STR(",\"citation_signatures\":[],\"corrections\":[],"
		"\"graph_snapshots\":["));
	for (size_t i = 0; i < m->count; i++) {
		if (m->events[i] == m->creation)
			continue;
		if (snapshots++ > 0)
			buf_add_byte(m->out, ',');
		applied_write(m, m->events[i]);
	}
	buf_add(m->out, STR("],\"mirror_hints\":[],\"record_created\":"));
	applied_write(m, m->creation);
	member_write(m,
	    ",\"replication_records\":[],\"source_aliases\":", bundle,
	    "source_aliases");
	buf_add(m->out,
	    STR(",\"storage_attestations\":[],\"timestamp_anchors\":[]}"));
}

/* The members are written in canonical order. */
static void
state_write(struct replay *m, const json_t *bundle)
{
	buf_add(m->out, STR("{\"applied_event_ids\":["));
	for (size_t i = 0; i < m->count; i++)
		member_write(m, i > 0 ? "," : "", m->events[i], "event_id");
	buf_add(m->out, STR("],\"current\":"));
	current_write(m, bundle);
	buf_printf(m->out,
	    ",\"equivocation_count\":0,\"equivocations\":[],\"event_count\":%zu,"
	    "\"invalid_event_count\":0,\"invalid_events\":[],\"merge_version\":"
	    "\"" MERGE_VERSION "\"",
	    m->count);
	member_write(m, ",\"pith_number\":", bundle, "pith_number");
	buf_printf(m->out,
	    ",\"state_type\":\"pith_open_graph_state\",\"state_version\":\"1.0\",\"valid_event_count\":%zu}",
	    m->count);
}

bool
merge_write(struct buf *out, const struct canon_memo *memo,
    const json_t *bundle, enum canon_mode mode)
{
	const json_t *events = json_object_get(bundle, "events");
	struct replay m = { .out = out,
		.memo = memo,
		.mode = mode,
		.count = json_array_size(events) };
	bool known;

	m.events = xcalloc(m.count, sizeof(*m.events));
	known = events_order(&m, events);
	if (known)
		state_write(&m, bundle);
	free(m.events);
	return known;
}
