/* The progress line, and lengths of time in words. */

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/output.h"

#define REDRAW_EVERY (100 * MILLISECOND)
#define BAR_WIDTH 20

static struct {
	const char *unit;
	bool shown;
	int64_t started, drawn;
} progress;

void
progress_start(const char *unit)
{
	progress.unit = unit;
	progress.shown = status_line_is_shown();
	progress.started = progress.drawn = monotonic_now();
}

bool
progress_is_due(void)
{
	return progress.shown &&
	    monotonic_now() - progress.drawn >= REDRAW_EVERY;
}

double
progress_seconds(void)
{
	return (double)(monotonic_now() - progress.started + 1) / SECOND;
}

static void
progress_draw(uint64_t count, uint64_t part, uint64_t whole)
{
	double seconds = progress_seconds();
	double done = part < whole ? (double)part / (double)whole : 1;
	char left[DURATION_SIZE];
	struct buf line = { 0 };
	struct winsize size;

	if (whole > 0) {
		buf_add_byte(&line, '[');
		for (int i = 1; i <= BAR_WIDTH; i++)
			buf_add_byte(&line, i <= done * BAR_WIDTH ? '#' : '-');
		buf_printf(&line, "] %3d%%  ", (int)(100 * done));
	}
	buf_printf(&line, "%" PRIu64 " %s  %.*f/s", count, progress.unit,
	    (double)count < 10 * seconds, (double)count / seconds);
	if (whole > 0 && part > 0)
		buf_printf(&line, "  %s left",
		    duration_format(
			(int64_t)(seconds * (1 - done) / done * SECOND), left));
	/* A line that wraps could not be wiped. */
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
	    line.len >= size.ws_col)
		line.len = size.ws_col - 1U;
	status_line_set(buf_cstr(&line));
	buf_free(&line);
}

void
progress_update(uint64_t count, uint64_t part, uint64_t whole)
{
	if (!progress_is_due())
		return;
	progress.drawn = monotonic_now();
	progress_draw(count, part, whole);
}

const char *
duration_format(int64_t duration, char text[DURATION_SIZE])
{
	static const struct {
		const char *name;
		int64_t length;
	} units[] = { { "day", DAY }, { "hour", 3600 * SECOND },
		{ "minute", 60 * SECOND }, { "second", SECOND } };
	size_t i = 0;
	uint64_t count;

	while (i + 1 < COUNT(units) && duration < 2 * units[i].length)
		i++;
	count = duration > 0
	    ? (uint64_t)((duration + units[i].length / 2) / units[i].length)
	    : 0;
	snprintf(text, DURATION_SIZE, "%" PRIu64 " %s%s", count, units[i].name,
	    plural(count));
	return text;
}
