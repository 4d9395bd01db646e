#include "alias/arxiv_parts.h"
#include "alias/scan.h"
#include "base/alloc.h"

static const char *const archives[] = { "acc-phys", "adap-org", "alg-geom",
	"ao-sci", "astro-ph", "atom-ph", "bayes-an", "chao-dyn", "chem-ph",
	"cmp-lg", "comp-gas", "cond-mat", "cs", "dg-ga", "funct-an", "gr-qc",
	"hep-ex", "hep-lat", "hep-ph", "hep-th", "math", "math-ph", "mtrl-th",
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
	    !scan_is_listed(parts->archive, archives, COUNT(archives)))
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

enum arxiv_fault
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
