/*
 * Reads arXiv ids.  Text is cut into the parts of an id, which are then either
 * accepted whole or used to explain the damage.  Nothing is ever repaired.
 */

#include "alias/private.h"
#include "base/scan.h"
#include "base/text.h"

#define ARXIV_VERSION_DIGITS 4

/* Runs of the text, any of which may be empty. */
struct arxiv_parts {
	struct str archive; /* hep-th */
	struct str subject; /* .GT */
	struct str digits;  /* 9901001 or 2502.04063: the next three together */
	struct str month;   /* YYMM */
	char point;         /* '.' or ','; NUL in the old scheme */
	struct str serial;
	struct str version; /* without its v */
	struct str rest;
};

enum arxiv_fault {
	ARXIV_SOUND,
	ARXIV_NO_ID,
	ARXIV_UNKNOWN_ARCHIVE,
	ARXIV_NO_ARCHIVE,
	ARXIV_OLD_LENGTH,
	ARXIV_NEW_FORM, /* a comma, or too few or too many digits */
	ARXIV_MONTH,
	ARXIV_ERA, /* a month in which the other scheme was in use */
	ARXIV_SERIAL_ZERO,
	ARXIV_VERSION,
};

/* How many digits follow the point in the month YYMM. */
static size_t
arxiv_serial_length(unsigned month)
{
	return month < 1501 ? 4 : 5;
}

const char *const arxiv_archives[] = { "acc-phys", "adap-org", "alg-geom",
	"ao-sci", "astro-ph", "atom-ph", "bayes-an", "chao-dyn", "chem-ph",
	"cmp-lg", "comp-gas", "cond-mat", "cs", "dg-ga", "funct-an", "gr-qc",
	"hep-ex", "hep-lat", "hep-ph", "hep-th", "math-ph", "math", "mtrl-th",
	"nlin", "nucl-ex", "nucl-th", "patt-sol", "physics", "plasm-ph",
	"q-alg", "q-bio", "quant-ph", "solv-int", "supr-con" };

/* Removes "archive/" or "archive.subject/" if *s starts so. */
static void
take_archive(struct str *s, struct arxiv_parts *parts)
{
	struct str rest = *s;
	struct str archive = scan_letters(&rest, "-");
	struct str subject = scan_letters(&rest, "-.");

	if (archive.len == 0 || !scan_byte(&rest, '/') ||
	    (subject.len > 0 &&
		memchr(subject.ptr + 1, '.', subject.len - 1) != NULL))
		return;
	parts->archive = archive;
	parts->subject = subject;
	*s = rest;
}

/* Whether s starts with one of two bytes, then a digit. */
static bool
leads_to_digit(struct str s, char one, char other)
{
	return s.len > 1 && (s.ptr[0] == one || s.ptr[0] == other) &&
	    ascii_is_digit(s.ptr[1]);
}

static void
take_digits(struct str *s, struct arxiv_parts *parts)
{
	struct str run = scan_digits(s);

	parts->digits = run;
	if (leads_to_digit(*s, '.', ',')) {
		parts->month = run;
		parts->point = scan_count(s, 1).ptr[0];
		parts->serial = scan_digits(s);
		parts->digits.len += 1 + parts->serial.len;
	} else {
		parts->month = scan_count(&run, run.len < 4 ? run.len : 4);
		parts->point = '\0';
		parts->serial = run;
	}
}

static enum arxiv_fault
check_form(const struct arxiv_parts *parts)
{
	if (parts->month.len == 0)
		return ARXIV_NO_ID;
	if (parts->archive.len > 0 &&
	    !scan_is_listed(
		parts->archive, arxiv_archives, COUNT(arxiv_archives)))
		return ARXIV_UNKNOWN_ARCHIVE;
	if (parts->point == '\0' && parts->archive.len == 0)
		return parts->digits.len > 4 ? ARXIV_NO_ARCHIVE : ARXIV_NO_ID;
	if (parts->point == '\0')
		return parts->digits.len == 7 ? ARXIV_SOUND : ARXIV_OLD_LENGTH;
	if (parts->month.len < 3 || parts->month.len > 4)
		return ARXIV_NO_ID;
	return ARXIV_SOUND;
}

static enum arxiv_fault
check_values(const struct arxiv_parts *parts)
{
	unsigned month = scan_value(parts->month);
	bool old = parts->point == '\0';

	if (month % 100 < 1 || month % 100 > 12)
		return ARXIV_MONTH;
	if (old ? month > 703 && month < 9107 : month < 704)
		return ARXIV_ERA;
	if (!old &&
	    (parts->point != '.' || parts->month.len != 4 ||
		parts->serial.len != arxiv_serial_length(month)))
		return ARXIV_NEW_FORM;
	if (scan_value(parts->serial) == 0)
		return ARXIV_SERIAL_ZERO;
	if (parts->version.len > ARXIV_VERSION_DIGITS ||
	    (parts->version.len > 0 && parts->version.ptr[0] == '0'))
		return ARXIV_VERSION;
	return ARXIV_SOUND;
}

/*
 * Cuts s into the parts of an id, and finds the first fault in them.  What
 * follows the id is left in rest, for the caller to check.
 */
static enum arxiv_fault
arxiv_parts_split(struct str s, struct arxiv_parts *parts)
{
	enum arxiv_fault fault;

	parts->archive = parts->subject = parts->version = STR_NONE;
	if (s.len > 0 && !ascii_is_digit(s.ptr[0]))
		take_archive(&s, parts);
	take_digits(&s, parts);
	if (leads_to_digit(s, 'v', 'V')) {
		s = str_skip(s, 1);
		parts->version = scan_digits(&s);
	}
	parts->rest = s;
	fault = check_form(parts);
	return fault != ARXIV_SOUND ? fault : check_values(parts);
}

#define FROM_SOURCE "copy the id again from its source, as text"

/* The number format into which a spreadsheet has turned an id, or NULL. */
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

/* Suggests only ids that differ by zeros, which spreadsheets drop and add. */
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
		    "%.*s is only digits; an arXiv id has a point after the first four, as in 2502.04063",
		    STR_ARG(digits));
	return error_set(err, STATUS_INVALID,
	    "the archive is missing%s; an old arXiv id starts with one, as in hep-th/9901001",
	    digits.len < 7 ? ", and perhaps leading zeros" : "");
}

static enum status
explain_version(struct str version, struct error *err)
{
	return error_set(err, STATUS_INVALID,
	    "there is no version v%.*s; versions start at v1, and have at most %d digits and no leading zero",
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
		    "unknown arXiv archive %.*s; an old id starts with one such as hep-th, math or cond-mat",
		    STR_ARG(parts->archive));
	case ARXIV_NO_ARCHIVE:
		return explain_no_archive(parts->digits, err);
	case ARXIV_OLD_LENGTH:
		return error_set(err, STATUS_INVALID,
		    "an old arXiv id needs seven digits, and this has %zu; " FROM_SOURCE,
		    parts->digits.len);
	case ARXIV_NEW_FORM:
		return explain_new_form(parts, err);
	case ARXIV_MONTH:
		return error_set(err, STATUS_INVALID,
		    "there is no month %02u; an arXiv id's digits start with the year and month, YYMM",
		    scan_value(parts->month) % 100);
	case ARXIV_ERA:
		return error_set(err, STATUS_INVALID,
		    "no arXiv id of this form starts with %.*s; ids like hep-th/9901001 run from 9107 to 0703, and ids like 0704.0001 from 0704 on",
		    STR_ARG(parts->month));
	case ARXIV_SERIAL_ZERO:
		return error_set(err, STATUS_INVALID,
		    "there is no paper 0 in a month; arXiv's numbering starts at 1");
	case ARXIV_VERSION:
		return explain_version(parts->version, err);
	case ARXIV_NO_ID:
		break;
	}
	return error_set(err, STATUS_INVALID,
	    "\"%.*s\" is not an arXiv id, such as 2502.04063 or hep-th/9901001",
	    STR_ARG(s));
}

/* Says why s is no id, and which ids it may have been. */
static enum status
arxiv_damage_explain(struct str s, struct error *err)
{
	struct arxiv_parts parts;
	enum arxiv_fault fault = arxiv_parts_split(s, &parts);
	const char *format = number_format(&parts);

	if (format != NULL)
		return error_set(err, STATUS_INVALID,
		    "a number %s: if a spreadsheet made it from an arXiv id, digits may be lost; " FROM_SOURCE,
		    format);

	/*
	 * If the digits run on into a letter, as in 2502.0O063, suggest no id:
	 * the digits before it are no clue.
	 */
	if ((fault == ARXIV_NEW_FORM || fault == ARXIV_OLD_LENGTH) &&
	    parts.version.len == 0 && parts.rest.len > 0 &&
	    scan_is_in(parts.rest.ptr[0], "OoIlSB"))
		return error_set(err, STATUS_INVALID,
		    "the letter %c stands among the digits of an arXiv id; " FROM_SOURCE,
		    parts.rest.ptr[0]);
	return explain_fault(s, fault, &parts, err);
}

static const char *const months[] = { "January", "February", "March", "April",
	"May", "June", "July", "August", "September", "October", "November",
	"December" };

/* The normal form drops a subject class, and the archive of a new-style id. */
static void
alias_from_parts(const struct arxiv_parts *parts, struct alias *alias)
{
	size_t len = parts->archive.len;

	alias_set(alias, ALIAS_ARXIV, parts->digits);
	alias->version = scan_value(parts->version);
	if (parts->point != '\0')
		return;
	memmove(alias->value + len + 1, alias->value, alias->len + 1);
	for (size_t i = 0; i < len; i++)
		alias->value[i] = ascii_lower(parts->archive.ptr[i]);
	alias->value[len] = '/';
	alias->len += len + 1;
}

static bool
is_number(struct str word, unsigned least, unsigned most)
{
	uint64_t value;

	return str_to_uint(word, most, &value) && value >= least;
}

static bool
is_month(struct str word)
{
	scan_suffix(&word, ".");
	for (size_t i = 0; i < COUNT(months); i++)
		if (word.len >= 3 && str_starts(str_from(months[i]), word))
			return true;
	return false;
}

/* Whether s is empty, or like "(2018)", ", May 2018" or "2 May 2018". */
static bool
is_date_or_empty(struct str s)
{
	struct str words[4];
	size_t n = 0;

	while (n < COUNT(words) && scan_word(&s, " ,()", &words[n]))
		n++;
	return n == 0 ||
	    (n <= 3 && is_number(words[n - 1], 1991, 2099) &&
		(n < 2 || is_month(words[n - 2])) &&
		(n < 3 || is_number(words[0], 1, 31)));
}

/*
 * Whether s, which follows an id, is known to name no other paper or version.
 */
static bool
is_harmless(struct str s)
{
	bool apart;

	if (!str_take_ci(&s, ".pdf"))
		str_take_ci(&s, ".tar.gz");
	scan_byte(&s, '/');
	scan_while(&s, ")},");
	apart = scan_byte(&s, ' ');
	if (scan_byte(&s, '[')) {
		scan_letters(&s, ".-, ");
		if (!scan_byte(&s, ']'))
			return false;
		apart = true;
	}
	return apart ? is_date_or_empty(s) : s.len == 0;
}

bool
arxiv_id_is_normal(struct str id)
{
	struct alias alias;

	return arxiv_id_read_plain(id, &alias) &&
	    str_eq(alias_value(&alias), id);
}

size_t
arxiv_id_length(struct str s)
{
	struct arxiv_parts parts;

	return arxiv_parts_split(s, &parts) == ARXIV_SOUND
	    ? s.len - parts.rest.len
	    : 0;
}

bool
arxiv_id_is_attempted(struct str s)
{
	struct arxiv_parts parts;
	enum arxiv_fault fault = arxiv_parts_split(s, &parts);

	/* With a dot in it, an unknown archive is more likely a host. */
	if (fault == ARXIV_UNKNOWN_ARCHIVE)
		return parts.subject.len == 0;
	if (parts.archive.len > 0 || parts.point != '\0' ||
	    str_starts_ci(parts.rest, "E+"))
		return parts.month.len > 0;
	return fault == ARXIV_NO_ARCHIVE && parts.rest.len == 0;
}

bool
arxiv_id_read_plain(struct str s, struct alias *alias)
{
	struct arxiv_parts parts;

	if (arxiv_parts_split(s, &parts) != ARXIV_SOUND || parts.rest.len > 0)
		return false;
	alias_from_parts(&parts, alias);
	return true;
}

enum status
arxiv_id_read(struct str s, struct alias *alias, struct error *err)
{
	struct arxiv_parts parts;

	if (arxiv_parts_split(s, &parts) != ARXIV_SOUND ||
	    !is_harmless(parts.rest))
		return arxiv_damage_explain(s, err);
	alias_from_parts(&parts, alias);
	return STATUS_OK;
}

void
arxiv_url_add(struct buf *out, struct str id, unsigned version)
{
	buf_add(out, STR("https://arxiv.org/abs/"));
	text_add_percent(out, id, "/");
	if (version > 0) {
		buf_add_byte(out, 'v');
		buf_add_uint(out, version);
	}
}
