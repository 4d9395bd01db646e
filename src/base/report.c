/* The hooks through which the code below cli/ reaches the user. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/report.h"

#define LONGEST_MESSAGE 8192

struct report_hooks report_hooks;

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
