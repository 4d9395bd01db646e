/* Reads DOIs, and turns arXiv's own into arXiv ids. */

#include "alias/private.h"
#include "base/scan.h"

/*
 * The limit leaves room for the prefix, so that the normal form of a DOI can be
 * read back as an alias.
 */
#define DOI_MAX (LIMIT_ALIAS_BYTES - (sizeof("doi:") - 1))

static void
fold(char *to, struct str from)
{
	for (size_t i = 0; i < from.len; i++)
		to[i] = ascii_lower(from.ptr[i]);
}

size_t
doi_prefix_length(struct str s)
{
	struct str rest = s;
	size_t len = 0;

	if (!str_take_ci(&rest, "10"))
		return 0;
	while (scan_byte(&rest, '.') && scan_digits(&rest).len > 0)
		len = s.len - rest.len;
	return len;
}

bool
doi_starts(struct str s)
{
	size_t len = doi_prefix_length(s);

	return len > 0 && len < s.len && s.ptr[len] == '/';
}

static bool
is_short_doi(struct str s)
{
	str_take_ci(&s, "10/");
	return s.len > 0 && s.len <= 10 &&
	    scan_letters(&s, "0123456789").len > 0 && s.len == 0;
}

static enum status
refuse_shape(struct str s, struct error *err)
{
	if (is_short_doi(s))
		return error_set(err, STATUS_INVALID,
		    "%.*s looks like a shortDOI, which only doi.org can expand; give the full DOI, such as 10.1145/abc",
		    STR_ARG(s));
	return error_set(err, STATUS_INVALID,
	    "\"%.*s\" is not a DOI, which has a prefix, a slash and a suffix, as in 10.1145/abc",
	    STR_ARG(s));
}

static enum status
read_arxiv_suffix(struct str suffix, struct alias *alias, struct error *err)
{
	if (!str_take_ci(&suffix, "arxiv.") && !str_take_ci(&suffix, "arxiv:"))
		return error_set(err, STATUS_INVALID,
		    "damaged arXiv DOI; it should look like " DOI_ARXIV_PREFIX
		    "/arXiv.2502.04063");
	if (arxiv_id_read(suffix, alias, err) != STATUS_OK)
		return error_prefix(err, "in arXiv's DOI");
	return STATUS_OK;
}

static enum status
check_bytes(struct str doi, struct error *err)
{
	struct str rest = doi;
	struct str before = scan_until(&rest, " \\");

	if (scan_byte(&rest, ' '))
		return error_set(err, STATUS_INVALID,
		    "the DOI has a space before \"%.*s\"; join the parts, or remove what is not DOI",
		    STR_ARG(rest));
	if (before.len < doi.len)
		return error_set(err, STATUS_INVALID,
		    "the DOI has a backslash, at \"%.*s\"; write it without TeX",
		    STR_ARG(rest));
	if (doi.len > DOI_MAX)
		return error_set(err, STATUS_INVALID,
		    "with its \"doi:\" the DOI is over the limit of %zu KiB for an alias",
		    LIMIT_ALIAS_BYTES / KIB);
	return STATUS_OK;
}

enum status
doi_read(struct str s, bool urn, struct alias *alias, struct error *err)
{
	struct str suffix = s;
	struct str prefix = scan_count(&suffix, doi_prefix_length(s));

	if (prefix.len == 0 ||
	    !(scan_byte(&suffix, '/') || (urn && scan_byte(&suffix, ':'))) ||
	    suffix.len == 0)
		return refuse_shape(s, err);
	if (str_is(prefix, DOI_ARXIV_PREFIX))
		return read_arxiv_suffix(suffix, alias, err);
	if (check_bytes(s, err) != STATUS_OK)
		return STATUS_INVALID;
	alias_set(alias, ALIAS_DOI, s);
	fold(alias->value, s);
	alias->value[prefix.len] = '/';
	return STATUS_OK;
}
