/* Clocks, and UTC times as text.  The calendar is the C library's. */

#include <time.h>

#include "base/timestamp.h"

#define LONGEST_TEXT 64

static int64_t
clock_read(clockid_t id)
{
	struct timespec ts;

	clock_gettime(id, &ts);
	return ts.tv_sec * SECOND + ts.tv_nsec / 1000;
}

int64_t
timestamp_now(void)
{
	return clock_read(CLOCK_REALTIME);
}

int64_t
monotonic_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* Removes from *s a time in strptime's format. */
static bool
time_take(struct str *s, const char *format, int64_t *timestamp)
{
	char text[LONGEST_TEXT + 1] = "";
	struct tm tm = { .tm_mday = 1, .tm_year = 70 };
	const char *end;
	int day, seconds;

	if (s->len == 0)
		return false;
	memcpy(text, s->ptr, s->len < LONGEST_TEXT ? s->len : LONGEST_TEXT);
	if ((end = strptime(text, format, &tm)) == NULL)
		return false;
	*s = str_skip(*s, (size_t)(end - text));
	/*
	 * timegm turns 31 April into 1 May, so a changed day means a bad date.
	 * A leap second would change it too, so the seconds are added
	 * afterwards.
	 */
	day = tm.tm_mday;
	seconds = tm.tm_sec;
	tm.tm_sec = 0;
	*timestamp = ((int64_t)timegm(&tm) + seconds) * SECOND;
	return tm.tm_mday == day;
}

bool
timestamp_parse_as(struct str s, const char *format, int64_t *timestamp)
{
	return time_take(&s, format, timestamp) && s.len == 0;
}

/* Adds what follows the seconds, which strptime cannot read portably. */
static bool
fraction_and_zone_add(struct str s, int64_t *timestamp)
{
	int64_t offset;

	if (str_take_ci(&s, "."))
		for (int64_t unit = SECOND / 10;
		     s.len > 0 && ascii_is_digit(s.ptr[0]); unit /= 10) {
			*timestamp += unit * (s.ptr[0] - '0');
			s = str_skip(s, 1);
		}
	if (s.len == 0 || str_is_ci(s, "z"))
		return true;
	if ((s.ptr[0] != '+' && s.ptr[0] != '-') ||
	    !timestamp_parse_as(
		str_skip(s, 1), s.len == 5 ? "%H%M" : "%H:%M", &offset))
		return false;
	*timestamp += s.ptr[0] == '-' ? offset : -offset;
	return true;
}

bool
timestamp_parse(struct str s, int64_t *timestamp)
{
	if (s.len <= DATE_LENGTH)
		return s.len == DATE_LENGTH &&
		    timestamp_parse_as(s, "%Y-%m-%d", timestamp);
	return time_take(&s,
		   s.ptr[DATE_LENGTH] == ' '       ? "%Y-%m-%d %T"
		       : s.ptr[DATE_LENGTH] == 't' ? "%Y-%m-%dt%T"
						   : "%Y-%m-%dT%T",
		   timestamp) &&
	    fraction_and_zone_add(s, timestamp);
}

static struct tm
time_split(int64_t timestamp)
{
	time_t seconds = (time_t)(timestamp / SECOND);
	struct tm tm = { 0 };

	gmtime_r(&seconds, &tm);
	return tm;
}

unsigned
timestamp_year(int64_t timestamp)
{
	return (unsigned)(time_split(timestamp).tm_year + 1900);
}

const char *
timestamp_format(int64_t timestamp, char text[TIMESTAMP_SIZE])
{
	struct tm tm = time_split(timestamp);

	if (strftime(text, TIMESTAMP_SIZE, "%Y-%m-%dT%H:%M:%SZ", &tm) !=
	    TIMESTAMP_SIZE - 1)
		memcpy(text, "0000-00-00T00:00:00Z", TIMESTAMP_SIZE);
	return text;
}
