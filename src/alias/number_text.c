#include "alias/number_text.h"
#include "alias/number.h"
#include "alias/scan.h"
#include "base/text.h"

static bool
is_length(size_t len)
{
	return len == 8 || len == 12 || len == 16 || len == NUMBER_LENGTH;
}

/* Cheaper than number_char_value, and blind to case. */
static bool
is_base32(char c)
{
	return ascii_is_alpha(c) || (c >= '2' && c <= '7');
}

/* Removes "YYYY:" and returns the year, or returns 0. */
static unsigned
take_year(struct str *s)
{
	struct str rest = *s;
	struct str year = scan_digits(&rest);

	if (year.len != 4 || year.ptr[0] == '0' || !scan_byte(&rest, ':'))
		return 0;
	*s = rest;
	return scan_value(year);
}

bool
number_text_read(struct str s, bool labelled, struct alias *alias)
{
	unsigned year = labelled ? take_year(&s) : 0;
	char upper[NUMBER_LENGTH];

	if (!is_length(s.len))
		return false;
	for (size_t i = 0; i < s.len; i++) {
		if (!is_base32(s.ptr[i]))
			return false;
		upper[i] = ascii_upper(s.ptr[i]);
	}
	alias_set(alias, ALIAS_NUMBER, str_make(upper, s.len));
	alias->year = year;
	alias->labelled = labelled;
	return true;
}

bool
number_text_is_meant(struct str s)
{
	struct str rest = s;
	bool upper = true;

	scan_letters(&rest, "0123456789");
	for (size_t i = 0; i < s.len; i++)
		upper = upper && s.ptr[i] == ascii_upper(s.ptr[i]);
	return rest.len == 0 && (is_length(s.len) || (upper && s.len > 6));
}

static enum status
refuse_char(struct str s, struct error *err)
{
	struct str rest = s;
	const char *likely = s.ptr[0] == '0' ? "O"
	    : s.ptr[0] == '1'                ? "I or L"
	    : s.ptr[0] == '8'                ? "B"
					     : NULL;

	text_next(&rest);
	error_set(err, STATUS_INVALID,
	    "\"%.*s\" is not base32: a Pith Number has only A to Z and 2 to 7",
	    (int)(s.len - rest.len), s.ptr);
	if (likely != NULL)
		error_append(err, "; it may be the letter %s", likely);
	return STATUS_INVALID;
}

enum status
number_text_explain(struct str s, struct error *err)
{
	take_year(&s);
	if (str_find_byte(s, ':') < s.len)
		return error_set(err, STATUS_INVALID,
		    "a full Pith Number has a four-digit year: "
		    "pith:YYYY:NUMBER");
	for (size_t i = 0; i < s.len; i++)
		if (!is_base32(s.ptr[i]))
			return refuse_char(str_skip(s, i), err);
	return error_set(err, STATUS_INVALID,
	    "a Pith Number has 8, 12, 16 or 26 characters, and this has %zu",
	    s.len);
}
