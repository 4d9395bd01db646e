/* Clocks and UTC times.  A timestamp counts microseconds since 1970. */

#ifndef PITH_BASE_TIMESTAMP_H
#define PITH_BASE_TIMESTAMP_H

#include "base/str.h"

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define DAY (86400 * SECOND)

#define TIMESTAMP_SIZE sizeof("1970-01-01T00:00:00Z")
#define DATE_LENGTH (sizeof("1970-01-01") - 1)

int64_t timestamp_now(void);

/* Microseconds on a clock that never steps. */
int64_t monotonic_now(void);

/* Reads YYYY-MM-DD, alone or with an RFC 3339 time.  No zone means UTC. */
bool timestamp_parse(struct str s, int64_t *timestamp);

/* Reads all of s as a UTC time in strptime's format. */
bool timestamp_parse_as(struct str s, const char *format, int64_t *timestamp);
unsigned timestamp_year(int64_t timestamp);
/* Writes YYYY-MM-DDTHH:MM:SSZ, ending in NUL, and returns it. */
const char *timestamp_format(int64_t timestamp, char text[TIMESTAMP_SIZE]);

#endif
