/*
 * Where a registry or mirror keeps a record's documents.  %s is its number or
 * an alias.
 */

#ifndef PITH_RECORD_PATHS_H
#define PITH_RECORD_PATHS_H

#include "base/buf.h"

#define PATH_BUNDLE "/pith/%s/bundle.json"
#define PATH_WELL_KNOWN "/.well-known/pith/%s/bundle.json"
#define PATH_STATE "/pith/%s/state.json"
#define PATH_RECORD "/pith/%s.json"
#define PATH_PAPER "/paper/%s"
#define PATH_MANIFEST "/pith-mirrors.json"

/* Appends one of the above with name in it. */
void path_add(struct buf *out, const char *pattern, struct str name);

/* Whether name can stand in a URL's path and lead nowhere else. */
bool path_name_stays_inside(struct str name);

/* Whether it can also name a file: no segment is empty, or too long. */
bool path_name_is_safe(struct str name);

#endif
