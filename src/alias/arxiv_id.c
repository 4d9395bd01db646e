#include "alias/arxiv_id.h"
#include "alias/arxiv_damage.h"
#include "alias/arxiv_parts.h"
#include "alias/scan.h"

static const char *const months[] = { "January", "February", "March", "April",
	"May", "June", "July", "August", "September", "October", "November",
	"December" };

/* The archive is part of an old id only, and the subject class of none. */
static void
cache(const struct arxiv_parts *parts, struct alias *alias)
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

bool
arxiv_id_starts(struct str s)
{
	struct arxiv_parts parts;

	return arxiv_parts_split(s, &parts) == ARXIV_SOUND;
}

bool
arxiv_id_is_meant(struct str s)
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
	cache(&parts, alias);
	return true;
}

enum status
arxiv_id_read(struct str s, struct alias *alias, struct error *err)
{
	struct arxiv_parts parts;

	if (arxiv_parts_split(s, &parts) != ARXIV_SOUND ||
	    !is_harmless(parts.rest))
		return arxiv_damage_explain(s, err);
	cache(&parts, alias);
	return STATUS_OK;
}
