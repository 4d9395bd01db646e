#include "alias/arxiv_damage.h"
#include "alias/arxiv_parts.h"
#include "alias/scan.h"

#define FROM_SOURCE "copy the id again from its source, as text"

/* Names the number format that a spreadsheet put an id in, or is NULL. */
static const char *
number_format(const struct arxiv_parts *parts)
{
	struct str rest = parts->rest;

	if (parts->archive.len > 0 || parts->month.len != 1)
		return NULL;
	if (scan_byte(&rest, 'e')) {
		scan_byte(&rest, '+');
		return scan_digits(&rest).len > 0 && rest.len == 0
		    ? "in scientific notation"
		    : NULL;
	}
	if (parts->serial.len != 3)
		return NULL;
	scan_while(&rest, "0123456789.,");
	return rest.len == 0 ? "with a thousands separator" : NULL;
}

/*
 * Adds one id that the damaged one may have been, unless there is no such id.
 */
static void
add_reading(struct error *err, bool *first, unsigned month, unsigned serial,
    const char *why)
{
	if (serial == 0)
		return;
	error_append(err, "%s %04u.%0*u%s", *first ? "; it may be" : " or",
	    month, (int)arxiv_serial_length(month), serial, why);
	*first = false;
}

/* Only zeros are ever supposed lost or added: other digits mean something. */
static void
add_readings(const struct arxiv_parts *parts, struct error *err)
{
	unsigned month = scan_value(parts->month), serial, padded;
	size_t want = arxiv_serial_length(month), got = parts->serial.len;
	bool first = true;

	if (got > 5)
		return;
	padded = serial = scan_value(parts->serial);
	for (size_t i = got; i < want; i++)
		padded *= 10;
	if (got == want) {
		add_reading(err, &first, month, serial, "");
	} else if (got < want) {
		add_reading(err, &first, month, padded, " (final zero lost)");
		add_reading(
		    err, &first, month, serial, " (zero after the point lost)");
	} else {
		if (parts->serial.ptr[0] == '0')
			add_reading(err, &first, month, serial,
			    " (zero added after the point)");
		if (serial % 10 == 0)
			add_reading(err, &first, month, serial / 10,
			    " (final zero added)");
	}
}

static enum status
explain_new_form(const struct arxiv_parts *parts, struct error *err)
{
	size_t want = arxiv_serial_length(scan_value(parts->month));
	size_t got = parts->serial.len;

	error_set(err, STATUS_INVALID, "damaged arXiv id %.*s",
	    STR_ARG(parts->digits));
	if (parts->point == ',')
		error_append(err, ": it has a decimal comma for its point");
	if (parts->month.len == 3)
		error_append(err, "%s it has lost %s",
		    parts->point == ',' ? ", and" : ":",
		    got < want ? "zeros at both ends" : "its leading zero");
	if (got > want)
		error_append(err, "%s it has %s",
		    parts->point == ',' || parts->month.len == 3 ? ", and"
								 : ":",
		    got == want + 1 ? "an extra digit" : "extra digits");
	if (got != want)
		error_append(err, "; %s digits are needed after the point %s",
		    want == 4 ? "four" : "five",
		    want == 4 ? "before 1501" : "from 1501 on");
	add_readings(parts, err);
	return error_append(err, "; " FROM_SOURCE);
}

static enum status
explain_no_archive(struct str digits, struct error *err)
{
	if (digits.len > 7)
		return error_set(err, STATUS_INVALID,
		    "%.*s is only digits; an arXiv id has a point after the "
		    "first four, as in 2502.04063",
		    STR_ARG(digits));
	return error_set(err, STATUS_INVALID,
	    "the archive is missing%s; an old arXiv id starts with one, as in "
	    "hep-th/9901001",
	    digits.len < 7 ? ", and perhaps leading zeros" : "");
}

static enum status
explain_version(struct str version, struct error *err)
{
	return error_set(err, STATUS_INVALID,
	    "there is no version v%.*s; versions start at v1, and have at most "
	    "%d digits and no leading zero",
	    STR_ARG(version), ARXIV_VERSION_DIGITS);
}

static enum status
explain_fault(struct str s, enum arxiv_fault fault,
    const struct arxiv_parts *parts, struct error *err)
{
	switch (fault) {
	case ARXIV_SOUND:
		return error_set(err, STATUS_INVALID,
		    "unexpected \"%.*s\" after the arXiv id; give the id alone",
		    STR_ARG(parts->rest));
	case ARXIV_UNKNOWN_ARCHIVE:
		return error_set(err, STATUS_INVALID,
		    "unknown arXiv archive %.*s; an old id starts with one "
		    "such as hep-th, math or cond-mat",
		    STR_ARG(parts->archive));
	case ARXIV_NO_ARCHIVE:
		return explain_no_archive(parts->digits, err);
	case ARXIV_OLD_LENGTH:
		return error_set(err, STATUS_INVALID,
		    "an old arXiv id needs seven digits, and this has "
		    "%zu; " FROM_SOURCE,
		    parts->digits.len);
	case ARXIV_NEW_FORM:
		return explain_new_form(parts, err);
	case ARXIV_MONTH:
		return error_set(err, STATUS_INVALID,
		    "there is no month %02u; an arXiv id's digits start with "
		    "the year and month, YYMM",
		    scan_value(parts->month) % 100);
	case ARXIV_ERA:
		return error_set(err, STATUS_INVALID,
		    "no arXiv id of this form starts with %.*s; ids like "
		    "hep-th/9901001 run from 9107 to 0703, and ids like "
		    "0704.0001 from 0704 on",
		    STR_ARG(parts->month));
	case ARXIV_SERIAL_ZERO:
		return error_set(err, STATUS_INVALID,
		    "there is no paper 0 in a month; arXiv's numbering starts "
		    "at 1");
	case ARXIV_VERSION:
		return explain_version(parts->version, err);
	case ARXIV_NO_ID:
		break;
	}
	return error_set(err, STATUS_INVALID,
	    "\"%.*s\" is not an arXiv id, such as 2502.04063 or hep-th/9901001",
	    STR_ARG(s));
}

enum status
arxiv_damage_explain(struct str s, struct error *err)
{
	struct arxiv_parts parts;
	enum arxiv_fault fault = arxiv_parts_split(s, &parts);
	const char *format = number_format(&parts);

	if (format != NULL)
		return error_set(err, STATUS_INVALID,
		    "a number %s: if a spreadsheet made it from an arXiv id, "
		    "digits may be lost; " FROM_SOURCE,
		    format);
	return explain_fault(s, fault, &parts, err);
}
