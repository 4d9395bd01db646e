/* Graph snapshots: the events that describe a paper. */

#ifndef PITH_RECORD_SNAPSHOT_H
#define PITH_RECORD_SNAPSHOT_H

#include "base/json.h"

/* The greatest of a bundle's snapshots by created_at, or NULL. */
const json_t *snapshot_latest(const json_t *bundle);

/* A part, such as "paper", of a snapshot event or of its entry in a state. */
const json_t *snapshot_part(const json_t *event, const char *name);

/* How many findings an "integrity" part has. */
unsigned integrity_findings(const json_t *integrity);

/* A block calls itself clean even when no detector has run. */
bool integrity_was_checked(const json_t *integrity);

bool event_is(const json_t *event, const char *type);

/* An event's created_at; 0 if it is unreadable. */
int64_t event_time(const json_t *event);

#endif
