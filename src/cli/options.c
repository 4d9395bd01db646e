/* The table of flags, and the readers of their values. */

#include <limits.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "check/check.h"
#include "cli/options.h"
#include "cli/row.h"
#include "net/url.h"

#define MAX_ADDRESS_BYTES 254
#define MAX_JOBS 1024
#define MAX_RETRIES 100
#define MAX_SECONDS 1e9
#define MAX_WORD 24 /* that a suggestion is sought for */

#define BAD(...) error_set(err, STATUS_INVALID, __VA_ARGS__)

void
list_add(struct list *list, char *item)
{
	list->items = xreallocarray(list->items, list->count + 1, sizeof(item));
	list->items[list->count++] = item;
}

char *
settings_keep(struct settings *settings, char *string)
{
	list_add(&settings->strings, string);
	return string;
}

static enum status
read_switch(void *field, char *value, struct error *err)
{
	bool on = str_is_among(str_from(value), "1 yes true on");

	if (!on && !str_is_among(str_from(value), "0 no false off"))
		return BAD("'%s' is neither yes (1) nor no (0)", value);
	*(bool *)field = on;
	return STATUS_OK;
}

/* For a switch whose field records that it is off. */
static enum status
read_off_switch(void *field, char *value, struct error *err)
{
	bool on = true;
	enum status status = read_switch(&on, value, err);

	*(bool *)field = !on;
	return status;
}

static enum status
read_text(void *field, char *value, struct error *err)
{
	*(const char **)field = value;
	return value[0] != '\0' ? STATUS_OK : BAD("the value is empty");
}

static enum status
read_item(void *field, char *value, struct error *err)
{
	list_add(field, value);
	return value[0] != '\0' ? STATUS_OK : BAD("the value is empty");
}

/*
 * The address goes into a User-Agent comment, so it must not end or split one.
 */
static enum status
read_address(void *field, char *value, struct error *err)
{
	const char *at = strchr(value, '@');
	bool valid = at != NULL && at > value && at[1] != '\0' &&
	    at == strrchr(value, '@') && strlen(value) <= MAX_ADDRESS_BYTES &&
	    strpbrk(value, "()<>,;:\\\"") == NULL;

	for (const char *c = value; *c != '\0'; c++)
		valid &= *c > ' ' && *c <= '~';
	*(const char **)field = value;
	return valid
	    ? STATUS_OK
	    : BAD("'%s' is not an e-mail address in ASCII, such as ada@example.org",
		  value);
}

static enum status
url_check(char *url, bool file_too, struct error *err)
{
	struct str text = str_from(url);

	if (!url_is_https(text) && !(file_too && url_is_file(text)))
		return BAD("'%s' does not start with https://%s", url,
		    file_too ? " or file:/// (with an absolute path)" : "");
	if (url_is_https(text) && strpbrk(url, " \t\r\n?#") != NULL)
		return BAD(
		    "'%s' holds a space, a query or a fragment; give the base URL alone",
		    url);
	while (text.len > url_origin(text).len + url_is_file(text) &&
	    url[text.len - 1] == '/')
		url[--text.len] = '\0';
	return STATUS_OK;
}

static enum status
read_url_or_off(void *field, char *value, struct error *err)
{
	bool off = str_is_ci(str_from(value), "off");

	*(const char **)field = off ? NULL : value;
	return off ? STATUS_OK : url_check(value, false, err);
}

static enum status
read_mirror(void *field, char *value, struct error *err)
{
	list_add(field, value);
	return url_check(value, true, err);
}

static enum status
read_hints(void *field, char *value, struct error *err)
{
	static const char *const names[] = { [HINTS_PUBLIC] = "public",
		[HINTS_ANY] = "any",
		[HINTS_OFF] = "off" };

	for (enum hint_rule rule = 0; rule < COUNT(names); rule++)
		if (str_is_ci(str_from(value), names[rule])) {
			*(enum hint_rule *)field = rule;
			return STATUS_OK;
		}
	return BAD("'%s' is not public, any or off", value);
}

static enum status
read_key(void *field, char *value, struct error *err)
{
	return keyring_add(field, str_from(value))
	    ? STATUS_OK
	    : BAD("'%s' is not an Ed25519 public key: 32 bytes in base64, 44 characters",
		  value);
}

/*
 * Reads plain decimal digits, with a point if need be, and returns what
 * follows; NULL if there are none.
 */
static const char *
decimal_read(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return end > text && end == text + strspn(text, "0123456789.") &&
		*number <= MAX_SECONDS
	    ? end
	    : NULL;
}

static bool
decimal_is(const char *text, double *number)
{
	const char *end = decimal_read(text, number);

	return end != NULL && *end == '\0';
}

static enum status
read_seconds(void *field, char *value, struct error *err)
{
	double seconds;

	if (!decimal_is(value, &seconds))
		return BAD(
		    "'%s' is not a number of seconds, such as 3 or 0.5", value);
	*(int64_t *)field = (int64_t)(seconds * SECOND);
	return STATUS_OK;
}

static enum status
read_timeout(void *field, char *value, struct error *err)
{
	if (read_seconds(field, value, err) != STATUS_OK)
		return STATUS_INVALID;
	return *(int64_t *)field > 0
	    ? STATUS_OK
	    : BAD("'%s' leaves no time; give more than 0 seconds", value);
}

static enum status
read_rate(void *field, char *value, struct error *err)
{
	double rate;

	if (!decimal_is(value, &rate) || (rate > 0 && rate < 1 / MAX_SECONDS))
		return BAD(
		    "'%s' is not a number of requests a second, or 0 for no limit",
		    value);
	*(int64_t *)field = rate > 0 ? (int64_t)(SECOND / rate) : 0;
	return STATUS_OK;
}

static enum status
read_age(void *field, char *value, struct error *err)
{
	static const char units[] = "smhd";
	static const double lengths[] = { 1, 60, 3600, 86400 };
	double count;
	const char *unit = decimal_read(value, &count);
	const char *which = unit == NULL ? NULL
	    : *unit == '\0'              ? (count > 0 ? NULL : units)
	    : unit[1] == '\0'            ? strchr(units, *unit)
					 : NULL;

	if (which == NULL ||
	    count * lengths[which - units] > MAX_SECONDS * 1000)
		return BAD(
		    "'%s' is not an age, such as 90s, 30m, 12h or 7d", value);
	*(int64_t *)field = (int64_t)(count * lengths[which - units] * SECOND);
	return STATUS_OK;
}

static enum status
count_read(unsigned *field, const char *value, unsigned least, unsigned most,
    struct error *err)
{
	uint64_t n;

	if (!str_to_uint(str_from(value), most, &n) || n < least)
		return BAD("'%s' is not a whole number from %u to %u", value,
		    least, most);
	*field = (unsigned)n;
	return STATUS_OK;
}

static enum status
read_retries(void *field, char *value, struct error *err)
{
	return count_read(field, value, 0, MAX_RETRIES, err);
}

static enum status
read_jobs(void *field, char *value, struct error *err)
{
	return count_read(field, value, 1, MAX_JOBS, err);
}

static enum status
read_limit(void *field, char *value, struct error *err)
{
	return count_read(field, value, 1, UINT_MAX, err);
}

static enum status
read_date(void *field, char *value, struct error *err)
{
	int64_t time;

	*(const char **)field = value;
	if (strlen(value) != DATE_LENGTH ||
	    !timestamp_parse(str_from(value), &time))
		return BAD("'%s' is not a date in the form YYYY-MM-DD", value);
	return STATUS_OK;
}

static enum status
read_format(void *field, char *value, struct error *err)
{
	return cite_format_parse(value, field)
	    ? STATUS_OK
	    : BAD("'%s' is not bibtex, biblatex, csl-json, ris or latex",
		  value);
}

/* What --ignore takes. */
static const char *
kind_name(size_t i)
{
	return i <= PROBLEM_TITLE_MISMATCH ? problem_name((enum problem)i)
					   : NULL;
}

#define AT(member) offsetof(struct settings, member)
#define RESOLVING "resolve fetch show cite check"

/* clang-format off */
#define CATALOG_OPTION(id, symbol, flag, variable, help) \
	{ flag, "URL|off", help, read_url_or_off, \
	    AT(resolver.catalogs.urls[CATALOG_##id]), .environment = (variable) },

const struct option_spec options[] = {
	{ "field", "NAME,...", "print these fields, separated by tabs",
	    read_text, AT(fields), .commands = "resolve", .item = field_name },
	{ "refresh", NULL, "ask the sources again",
	    read_switch, AT(resolver.refresh), .commands = RESOLVING " sync" },
	{ "max-age", "AGE", "ask again if last confirmed longer ago (12h, 7d)",
	    read_age, AT(resolver.max_age), .commands = RESOLVING,
	    .environment = "PITH_MAX_AGE" },
	{ "title", NULL, "read the arguments, or the lines of -, as titles",
	    read_switch, AT(title), .commands = "resolve fetch show cite" },
	{ "all", NULL, "take every paper in the cache",
	    read_switch, AT(all), .commands = "fetch" },
	{ "failed", "FILE", "write the inputs that failed to FILE",
	    read_text, AT(failed), .commands = "fetch" },
	{ "column", "NAME", "take a table's identifiers from this column",
	    read_text, AT(column), .commands = "fetch cite check pack" },
	{ "encoding", "NAME", "the files' encoding, as iconv -l names it",
	    read_text, AT(encoding), .commands = RESOLVING " pack" },
	{ "bundle", NULL, "print the stored document, unchanged",
	    read_switch, AT(bundle), .commands = "show" },
	{ "state", NULL, "print the merged state",
	    read_switch, AT(state), .commands = "show" },
	{ "format", "bibtex|biblatex|csl-json|ris|latex",
	    "what to write (bibtex)",
	    read_format, AT(format), .commands = "cite" },
	{ "keep-keys", NULL, "keep a bibliography's own citation keys",
	    read_switch, AT(keep_keys), .commands = "cite" },
	{ "strict", NULL, "also fail on reworded, no_record and unchecked",
	    read_switch, AT(strict), .commands = "check" },
	{ "problems", NULL, "list only the entries that need action",
	    read_switch, AT(problems), .commands = "check" },
	{ "ignore", "KIND,...", "leave these kinds of problem out",
	    read_item, AT(ignore), .commands = "check", .item = kind_name },
	{ "fix", NULL, "add missing identifiers to a .bib file",
	    read_switch, AT(fix), .commands = "check" },
	{ "limit", "N", "print only the best N (20 on a terminal)",
	    read_limit, AT(limit), .commands = "search" },
	{ "substring", NULL, "match inside words too; slower",
	    read_switch, AT(substring), .commands = "search" },
	{ "harvest", NULL, "read arXiv's OAI-PMH list, from where it stopped",
	    read_switch, AT(harvest), .commands = "index" },
	{ "set", "SET", "harvest only this set, such as cs",
	    read_text, AT(set), .commands = "index" },
	{ "from", "DATE", "harvest only changes since YYYY-MM-DD",
	    read_date, AT(from), .commands = "index" },
	{ "clear", NULL, "empty the index",
	    read_switch, AT(clear), .commands = "index" },
	{ "packs", NULL, "write a few packs for 'pith sync', not a tree",
	    read_switch, AT(packs), .commands = "export" },
	{ "index", NULL, "take the mirror's index too, which is unsigned",
	    read_switch, AT(index), .commands = "sync" },
	{ "base-url", "URL", "where the mirror will be served",
	    read_url_or_off, AT(base_url), .commands = "export" },

	{ "json", NULL, "print one JSON object for each input",
	    read_switch, AT(json), .commands = NULL },
	{ "offline", NULL, "open no socket; file:// mirrors still answer",
	    read_switch, AT(resolver.sources.offline),
	    .environment = "PITH_OFFLINE" },
	{ "cache", "DIR", "the cache folder (~/.cache/pith)",
	    read_text, AT(resolver.sources.cache),
	    .environment = "PITH_CACHE" },
	{ "config", "FILE", "the settings file (~/.config/pith/config)",
	    read_text, AT(config), .environment = "PITH_CONFIG" },
	{ "registry", "URL|off", "the registry (" DEFAULT_REGISTRY ")",
	    read_url_or_off, AT(resolver.sources.registry),
	    .environment = "PITH_REGISTRY" },
	{ "mirror", "URL", "ask this https:// or file:// mirror first",
	    read_mirror, AT(mirrors),
	    .environment = "PITH_MIRRORS", .repeats = true },
	{ "hints", "public|any|off", "which signed mirror hints to follow",
	    read_hints, AT(resolver.sources.hints),
	    .environment = "PITH_HINTS" },
	{ "arxiv", "URL|off", "arXiv's OAI-PMH endpoint",
	    read_url_or_off, AT(resolver.sources.arxiv),
	    .environment = "PITH_ARXIV" },
	{ "arxiv-delay", "SECONDS", "the pause between requests to arXiv (3)",
	    read_seconds, AT(resolver.sources.arxiv_interval),
	    .environment = "PITH_ARXIV_DELAY" },
	CATALOG_LIST(CATALOG_OPTION)
	{ "catalogs", "on|off", "off asks no catalog, whatever else is set",
	    read_off_switch, AT(resolver.catalogs.off),
	    .environment = "PITH_CATALOGS" },
	{ "mailto", "ADDRESS", "your e-mail address, for Crossref and DataCite",
	    read_address, AT(resolver.catalogs.mailto),
	    .environment = "PITH_MAILTO" },
	{ "trust-key", "BASE64", "trust this key as well as the pinned one",
	    read_key, AT(keys),
	    .environment = "PITH_TRUST_KEYS", .repeats = true },
	{ "cacert", "FILE", "trust these certificate authorities",
	    read_text, AT(resolver.net.cacert),
	    .environment = "PITH_CACERT CURL_CA_BUNDLE SSL_CERT_FILE" },
	{ "timeout", "SECONDS", "the time allowed for one request (30)",
	    read_timeout, AT(resolver.net.timeout),
	    .environment = "PITH_TIMEOUT" },
	{ "retries", "N", "further tries after a transient failure (3)",
	    read_retries, AT(resolver.net.retries),
	    .environment = "PITH_RETRIES" },
	{ "rate", "N", "requests a second to the registry (10)",
	    read_rate, AT(resolver.sources.interval),
	    .environment = "PITH_RATE" },
	{ "jobs", "N", "requests in flight (16)",
	    read_jobs, AT(resolver.net.jobs),
	    .environment = "PITH_JOBS", .letter = 'j' },
	{ "verbose", NULL, "trace requests",
	    read_switch, AT(verbose), .letter = 'v' },
	{ "quiet", NULL, "no progress, totals or notes",
	    read_switch, AT(quiet), .letter = 'q' },
	{ "help", NULL, "describe a command",
	    read_switch, AT(help), .letter = 'h' },
	{ "version", NULL, "print the version",
	    read_switch, AT(version), .letter = 'V' },
};
/* clang-format on */

const size_t option_count = COUNT(options);

_Static_assert(COUNT(options) <= 64, "a set of options must fit a uint64_t");

const struct option_spec *
option_find(struct str name)
{
	for (size_t i = 0; i < COUNT(options); i++)
		if (str_is(name, options[i].name))
			return &options[i];
	return NULL;
}

bool
option_applies(const struct option_spec *option, const char *command)
{
	return option->commands == NULL ||
	    str_is_among(str_from(command), option->commands);
}

enum status
option_apply(const struct option_spec *option, struct settings *settings,
    struct str value, struct error *err)
{
	return option->read((char *)settings + option->field,
	    settings_keep(settings, str_dup(value)), err);
}

static size_t
smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions, changes, and swaps of neighbours. */
static size_t
edit_distance(struct str a, struct str b)
{
	size_t d[MAX_WORD + 1][MAX_WORD + 1];

	for (size_t i = 0; i <= a.len; i++)
		for (size_t j = 0; j <= b.len; j++) {
			d[i][j] = i + j;
			if (i > 0 && j > 0)
				d[i][j] = smaller(
				    smaller(d[i - 1][j], d[i][j - 1]) + 1,
				    d[i - 1][j - 1] +
					(ascii_lower(a.ptr[i - 1]) !=
					    b.ptr[j - 1]));
			if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] &&
			    a.ptr[i - 2] == b.ptr[j - 1])
				d[i][j] = smaller(d[i][j], d[i - 2][j - 2] + 1);
		}
	return d[a.len][b.len];
}

void
suggestion_offer(struct suggestion *s, const char *word)
{
	struct str offered = str_from(word);
	size_t distance;

	if (s->typed.len > MAX_WORD || offered.len > MAX_WORD)
		return;
	distance = s->typed.len >= 3 && str_starts(offered, s->typed)
	    ? 1
	    : edit_distance(s->typed, offered);
	if (distance <= (offered.len > 4 ? 2U : 1U) &&
	    (s->best == NULL || distance < s->distance)) {
		s->best = word;
		s->distance = distance;
	}
}
