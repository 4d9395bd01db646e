/* What check and cite ask for, once a reference has its answer. */

#include "match/names.h"
#include "match/ranking.h"
#include "resolve/identify.h"
#include "resolve/private.h"

static bool
is_pinned(const struct reference *reference)
{
	struct alias pin;

	return reference_pin(reference, &pin);
}

static bool
is_missing(const struct result *result)
{
	return result->error.status == STATUS_NOT_FOUND ||
	    result->error.status == STATUS_NOT_CACHED;
}

static bool
other_version_is_wanted(
    const struct result *result, const struct resolver_options *options)
{
	const struct reference *reference = &result->reference;

	if (!options->other_version || reference->kind != REFERENCE_ALIAS)
		return false;
	if (is_pinned(reference))
		return is_missing(result) ||
		    result->error.status == STATUS_INVALID;
	return reference->alias.version > 0 && is_missing(result);
}

static void
other_version_get(struct request *request)
{
	struct result *result = &request->result;
	const struct alias *cited = &result->reference.alias;
	bool is_other = is_missing(result);
	struct alias id;

	request_clear(request);
	if (is_pinned(&result->reference))
		request_get(request, cited, 0);
	if (cited->version > 0 && is_missing(result)) {
		alias_set(&id, ALIAS_ARXIV, alias_value(cited));
		request_get(request, &id, 0);
		is_other = true;
	}
	result->other_version = is_other && result->error.status == STATUS_OK;
}

static void
name_count(struct str name, void *count)
{
	(void)name;
	++*(size_t *)count;
}

/* The registry sorts the authors, and only arXiv knows their order. */
static bool
authors_are_wanted(
    const struct result *result, const struct resolver_options *options)
{
	const struct lookup *lookup = &result->lookup;
	size_t count = 0;

	if (!options->authors || result->error.status != STATUS_OK ||
	    options->sources.arxiv == NULL || options->sources.offline ||
	    result->arxiv.len == 0 ||
	    (lookup->indexed &&
		(lookup->paper.authors.len > 0 || lookup->paper.asked > 0)))
		return false;
	names_each(lookup->cached->record.authors, name_count, &count);
	return lookup->cached->record.authors.ptr == NULL || count > 1 ||
	    options->review;
}

static bool
review_is_wanted(
    const struct result *result, const struct resolver_options *options)
{
	const struct reference *reference = &result->reference;

	return options->review && reference->kind == REFERENCE_ALIAS &&
	    !result->identity.sought &&
	    (reference->title.len > 0 || reference->text.len > 0 ||
		reference->alias.kind == ALIAS_DOI);
}

static bool
wants_more(const struct result *result, const struct resolver_options *options)
{
	return other_version_is_wanted(result, options) ||
	    authors_are_wanted(result, options) ||
	    review_is_wanted(result, options);
}

static void
more_get(struct request *request, const struct resolver_options *options)
{
	const struct result *result = &request->result;
	const struct reference *reference = &result->reference;

	/* The paper may have been given the cited title in a later version. */
	if (review_is_wanted(result, options) &&
	    result->error.status == STATUS_OK && !is_pinned(reference) &&
	    title_differs(reference, result->lookup.cached->record.title))
		request_get(request, &reference->alias, GET_LATEST);
	if (other_version_is_wanted(result, options))
		other_version_get(request);
	if (authors_are_wanted(result, options))
		request_ask_arxiv(request);
	if (review_is_wanted(result, options))
		identify_check(request_identifier(request), request);
}

void
review_install(struct resolver_options *options)
{
	options->catalogs.retractions = options->review;
	if (options->review || options->authors || options->other_version) {
		options->wants_more = wants_more;
		options->more = more_get;
	}
}
