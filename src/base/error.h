/* Outcomes and errors, and how they and other news reach the user. */

#ifndef PITH_BASE_ERROR_H
#define PITH_BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

/* In rising order of exit code, so the worse of two is the greater. */
enum status {
	STATUS_OK,
	STATUS_NOT_CACHED,
	STATUS_NOT_FOUND,
	STATUS_INVALID,
	STATUS_AMBIGUOUS,
	STATUS_REJECTED,
	STATUS_NETWORK,
	STATUS_STORAGE
};

/*
 * The text gives the cause and the fix, in lower case with no final stop.  It
 * may quote raw input: whoever prints it escapes it.
 */
struct error {
	enum status status;
	char text[768];
};

/* Fills in err, cutting a text that is too long.  Returns status. */
enum status error_set(struct error *err, enum status status, const char *fmt,
    ...) PRINTF_LIKE(3, 4);

/* Puts context and ": " before the text.  Returns err's status. */
enum status error_prefix(struct error *err, const char *fmt, ...)
    PRINTF_LIKE(2, 3);

/* Adds to the end of the text.  Returns err's status. */
enum status error_append(struct error *err, const char *fmt, ...)
    PRINTF_LIKE(2, 3);

const char *status_name(enum status status);
int status_exit_code(enum status status);

static inline enum status
status_worse(enum status a, enum status b)
{
	return a > b ? a : b;
}

/*
 * How the code below cli/ reaches the user: one hook for messages, one for
 * progress, and one that says when to stop.  With no hook, nothing is reported
 * and the work runs to its end.
 */
enum report_level {
	REPORT_TRACE,   /* shown only with --verbose */
	REPORT_NOTE,    /* hidden by --quiet */
	REPORT_MESSAGE, /* always shown */
	REPORT_WARNING, /* the same, after "warning: " */
	REPORT_FATAL    /* the hook ends the process, without using the heap */
};

struct report_hooks {
	void (*message)(enum report_level level, const char *text);
	void (*progress)(uint64_t count, uint64_t part, uint64_t whole);
	bool (*stop)(void);
	bool tracing; /* whether REPORT_TRACE is worth composing */
};

/* Set them before any thread starts. */
extern struct report_hooks report_hooks;

/* Gives the user one line.  Any thread may call it. */
void report_printf(enum report_level level, const char *fmt, ...)
    PRINTF_LIKE(2, 3);

/* Ends the process.  Safe when memory has run out or may be corrupt. */
_Noreturn void report_fatal(const char *text);

/*
 * Says that count things are done, and that the work is part of the way to
 * whole, which is 0 if that is unknown.  For the main thread only.
 */
void report_progress(uint64_t count, uint64_t part, uint64_t whole);

/* Whether to give up, as after Ctrl-C.  Any thread may ask. */
bool stop_requested(void);

#endif
