/* Finding things in a bundle: its events, graph snapshots and state. */

#ifndef PITH_RECORD_EVENTS_H
#define PITH_RECORD_EVENTS_H

#include "base/json.h"

/* The greatest of a bundle's snapshots by created_at, or NULL. */
const json_t *snapshot_latest(const json_t *bundle);

/* A part, such as "paper", of a snapshot event or of its entry in a state. */
const json_t *snapshot_part(const json_t *event, const char *name);

/* A list of a bundle's state, such as "corrections", or NULL. */
const json_t *state_list(const json_t *bundle, const char *name);

bool event_is(const json_t *event, const char *type);

/* An event's created_at; 0 if it is unreadable. */
int64_t event_time(const json_t *event);

#endif
