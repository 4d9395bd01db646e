#include <time.h>

#include "base/timestamp.h"

/* Dates are reckoned in 400-year eras of years that start on 1 March. */
#define ERA_DAYS 146097
#define EPOCH_DAYS (719468 + ERA_DAYS) /* from 1 March of the year -400 */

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

static int64_t
days_before_year(int64_t year)
{
	return year * 365 + year / 4 - year / 100 + year / 400;
}

static int64_t
days_from_date(int year, int month, int day)
{
	int from_march = (month + 9) % 12;

	return days_before_year(year + 400 - (month <= 2)) +
	    (153 * from_march + 2) / 5 + day - 1 - EPOCH_DAYS;
}

bool
timestamp_from_civil(const struct civil_time *civil, int64_t *timestamp)
{
	int year = civil->year, month = civil->month;
	int64_t days;

	if (year < 0 || year > 9999 || month < 1 || month > 12 ||
	    civil->day < 1 || civil->hour < 0 || civil->hour > 23 ||
	    civil->minute < 0 || civil->minute > 59 || civil->second < 0 ||
	    civil->second > 60)
		return false;
	days = days_from_date(year, month, civil->day);
	if (days >= days_from_date(year + month / 12, month % 12 + 1, 1))
		return false;
	*timestamp = days * DAY +
	    (civil->hour * 3600 + civil->minute * 60 + civil->second) * SECOND;
	return true;
}

/* Takes one byte out of before, unless that is empty, and then width digits. */
static bool
take_field(struct str *s, const char *before, size_t width, int *value)
{
	size_t skip = before[0] != '\0';
	uint64_t n;

	if (s->len < skip + width ||
	    (skip > 0 &&
		(s->ptr[0] == '\0' || strchr(before, s->ptr[0]) == NULL)) ||
	    !str_to_uint(str_make(s->ptr + skip, width), 9999, &n))
		return false;
	*value = (int)n;
	*s = str_skip(*s, skip + width);
	return true;
}

/* Reads what follows the seconds, as microseconds to add. */
static bool
read_fraction_and_zone(struct str s, int64_t *shift)
{
	int hours, minutes, sign;

	*shift = 0;
	if (str_take_ci(&s, "."))
		for (int64_t unit = SECOND / 10;
		     s.len > 0 && ascii_is_digit(s.ptr[0]); unit /= 10) {
			*shift += unit * (s.ptr[0] - '0');
			s = str_skip(s, 1);
		}
	if (s.len == 0 || str_is_ci(s, "z"))
		return true;
	sign = s.ptr[0] == '-' ? 1 : -1;
	if (!take_field(&s, "+-", 2, &hours) ||
	    !take_field(&s, s.len == 2 ? "" : ":", 2, &minutes))
		return false;
	*shift += sign * (hours * 3600 + minutes * 60) * SECOND;
	return s.len == 0;
}

bool
timestamp_parse(struct str s, int64_t *timestamp)
{
	struct civil_time t = { 0 };
	int64_t shift = 0;

	if (!take_field(&s, "", 4, &t.year) ||
	    !take_field(&s, "-", 2, &t.month) ||
	    !take_field(&s, "-", 2, &t.day))
		return false;
	if (s.len > 0 &&
	    (!take_field(&s, "Tt ", 2, &t.hour) ||
		!take_field(&s, ":", 2, &t.minute) ||
		!take_field(&s, ":", 2, &t.second) ||
		!read_fraction_and_zone(s, &shift)))
		return false;
	if (!timestamp_from_civil(&t, timestamp))
		return false;
	*timestamp += shift;
	return true;
}

static void
put_pair(char *at, int64_t n)
{
	at[0] = (char)('0' + n / 10 % 10);
	at[1] = (char)('0' + n % 10);
}

/* By hand, because gmtime and strftime would double the cost of a look-up. */
const char *
timestamp_format(int64_t timestamp, char text[TIMESTAMP_SIZE])
{
	int64_t seconds = timestamp / SECOND + EPOCH_DAYS * INT64_C(86400);
	int64_t days = seconds / 86400, year = days * 400 / ERA_DAYS + 1,
		from_march;

	while (days_before_year(year) > days)
		year--;
	days -= days_before_year(year);
	from_march = (5 * days + 2) / 153;
	year += (from_march >= 10) - 400;
	seconds %= 86400;

	memcpy(text, "0000-00-00T00:00:00Z", TIMESTAMP_SIZE);
	put_pair(text, year / 100);
	put_pair(text + 2, year);
	put_pair(text + 5, (from_march + 2) % 12 + 1);
	put_pair(text + 8, days - (153 * from_march + 2) / 5 + 1);
	put_pair(text + 11, seconds / 3600);
	put_pair(text + 14, seconds / 60 % 60);
	put_pair(text + 17, seconds % 60);
	return text;
}
