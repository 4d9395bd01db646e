/* Each status's name and exit code, building an error's text, and the hooks. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define LONGEST_MESSAGE 8192

struct report_hooks report_hooks;

static const struct {
	const char *name;
	int exit_code;
} statuses[] = {
	[STATUS_OK] = { "ok", 0 },
	[STATUS_NOT_CACHED] = { "not_cached", 1 },
	[STATUS_NOT_FOUND] = { "not_found", 1 },
	[STATUS_INVALID] = { "invalid", 2 },
	[STATUS_AMBIGUOUS] = { "ambiguous", 3 },
	[STATUS_REJECTED] = { "rejected", 4 },
	[STATUS_NETWORK] = { "network_error", 5 },
	[STATUS_STORAGE] = { "storage_error", 6 },
};

enum status
error_set(struct error *err, enum status status, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(err->text, sizeof(err->text), fmt, ap);
	va_end(ap);
	err->status = status;
	return status;
}

enum status
error_prefix(struct error *err, const char *fmt, ...)
{
	struct error cause = *err;
	va_list ap;

	/* A long path or URL must leave room for the cause. */
	va_start(ap, fmt);
	vsnprintf(err->text, sizeof(err->text) / 3, fmt, ap);
	va_end(ap);
	return error_append(err, ": %s", cause.text);
}

enum status
error_append(struct error *err, const char *fmt, ...)
{
	size_t len = strlen(err->text);
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(err->text + len, sizeof(err->text) - len, fmt, ap);
	va_end(ap);
	return err->status;
}

const char *
status_name(enum status status)
{
	return statuses[status].name;
}

int
status_exit_code(enum status status)
{
	return statuses[status].exit_code;
}

void
report_printf(enum report_level level, const char *fmt, ...)
{
	char text[LONGEST_MESSAGE];
	va_list args;

	if (report_hooks.message == NULL ||
	    (level == REPORT_TRACE && !report_hooks.tracing))
		return;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	report_hooks.message(level, text);
}

_Noreturn void
report_fatal(const char *text)
{
	if (report_hooks.message != NULL)
		report_hooks.message(REPORT_FATAL, text);
	abort();
}

void
report_progress(uint64_t count, uint64_t part, uint64_t whole)
{
	if (report_hooks.progress != NULL)
		report_hooks.progress(count, part, whole);
}

bool
stop_requested(void)
{
	return report_hooks.stop != NULL && report_hooks.stop();
}
