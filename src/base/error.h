/* Outcomes, and the message that goes with a bad one. */

#ifndef PITH_BASE_ERROR_H
#define PITH_BASE_ERROR_H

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

#endif
