/*
 * The progress line, which only a terminal gets; and lengths of time in words.
 */

#ifndef PITH_CLI_PROGRESS_H
#define PITH_CLI_PROGRESS_H

#include "base/timestamp.h"

#define DURATION_SIZE 32

/* Begins the line.  unit is what is counted, such as "papers". */
void progress_start(const char *unit);

/* Whether progress_update would draw, for a caller whose figures cost time. */
bool progress_is_due(void);

/* Draws the line, a few times a second.  The figures are report_progress's. */
void progress_update(uint64_t count, uint64_t part, uint64_t whole);

/* The time since progress_start. */
double progress_seconds(void);

/* "40 seconds", "3 days". */
const char *duration_format(int64_t duration, char text[DURATION_SIZE]);

static inline const char *
plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
