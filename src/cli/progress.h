/*
 * The progress line, which only a terminal gets; and lengths of time in words.
 */

#ifndef PITH_CLI_PROGRESS_H
#define PITH_CLI_PROGRESS_H

#include "base/timestamp.h"

#define DURATION_SIZE 32

struct progress {
	const char *unit; /* "papers" */
	bool shown;
	int64_t started, drawn;
};

void progress_start(struct progress *progress, const char *unit);

/* Whether it is time to draw. */
bool progress_is_due(struct progress *progress);

/* part of whole is how far along the work is; whole is 0 if that is unknown. */
void progress_draw(const struct progress *progress, uint64_t count,
    uint64_t part, uint64_t whole);

double progress_seconds(const struct progress *progress);

/* "40 seconds", "3 days". */
const char *duration_format(int64_t duration, char text[DURATION_SIZE]);

static inline const char *
plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
