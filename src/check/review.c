/*
 * What check and cite have the resolver find out besides an entry's record.
 * Each step has a test that does no I/O, so that an entry which needs none of
 * them is answered from the cache without starting a task.
 */

#include "check/check.h"
#include "cite/cite.h"
#include "resolve/identify.h"

/* A process runs one command, and the resolver's hooks take no argument. */
static enum review purpose;

static bool
is_missing(const struct result *result)
{
	return result->error.status == STATUS_NOT_FOUND ||
	    result->error.status == STATUS_NOT_CACHED;
}

static bool
is_pinned(const struct reference *reference)
{
	struct alias pin;

	return reference_pin(reference, &pin);
}

/* The entry against the record that the resolver found, which must be ok. */
static struct judgement
record_judge(const struct result *result)
{
	struct work work = work_from(&result->lookup.cached->record, NULL);

	return judge(&result->reference, &work);
}

/* Whether the version that is cited or pinned could not be used. */
static bool
other_version_is_wanted(const struct result *result)
{
	const struct reference *reference = &result->reference;

	if (reference->kind != REFERENCE_ALIAS)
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

/* Whether an id's paper has another title, which may be a later version's. */
static bool
title_is_doubted(const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct judgement judgement;

	if (reference->kind != REFERENCE_ALIAS || result->identity.sought)
		return false;
	if (result->error.status != STATUS_OK)
		return reference->title.len > 0 || reference->text.len > 0;
	judgement = record_judge(result);
	return judgement_title_differs(&judgement);
}

/* Whether to ask arXiv about a paper that has a record but is not indexed. */
static bool
metadata_is_wanted(
    const struct result *result, const struct resolver_options *options)
{
	const struct reference *reference = &result->reference;
	const struct lookup *lookup = &result->lookup;
	const struct record *record;

	if (result->error.status != STATUS_OK || result->arxiv.len == 0 ||
	    options->sources.arxiv == NULL || options->sources.offline ||
	    (lookup->indexed &&
		(lookup->paper.authors.len > 0 || lookup->paper.asked > 0)))
		return false;
	record = &lookup->cached->record;
	/* The registry sorts the authors, and only arXiv knows their order. */
	if (purpose == REVIEW_CITE)
		return record->authors.ptr == NULL ||
		    cite_order_matters(record->authors);
	/* Only arXiv lists the publisher's DOI, which --fix would add. */
	if (purpose == REVIEW_FIX && reference->container.len > 0 &&
	    (reference->addable & 1U << BIB_DOI) != 0)
		return true;
	/* A later version may explain a late year, or other authors. */
	return (reference->venue == VENUE_PREPRINT &&
		   reference->year > record->year + 1) ||
	    record_judge(result).people <= PEOPLE_ADDED;
}

struct str
result_implied_doi(const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct work *proposed = result->identity.paper;
	struct str ids = reference->ids, field, dois = STR_NONE;
	struct alias alias;

	/* DataCite, which may have proposed the paper, has arXiv's list too. */
	if (result->lookup.indexed)
		dois = result->lookup.paper.dois;
	else if (proposed != NULL)
		dois = proposed->dois;
	if (reference->container.len == 0 ||
	    reference_cites(reference, ALIAS_DOI) ||
	    str_find_byte(dois, ' ') < dois.len)
		return STR_NONE;
	while (reference_next_id(&ids, &field, &alias))
		if (alias.kind == ALIAS_DOI)
			return STR_NONE;
	return dois;
}

static bool
more_is_wanted(
    const struct result *result, const struct resolver_options *options)
{
	if (metadata_is_wanted(result, options))
		return true;
	return purpose != REVIEW_CITE &&
	    (other_version_is_wanted(result) || title_is_doubted(result) ||
		result_implied_doi(result).len > 0);
}

static void
more_get(struct request *request, const struct resolver_options *options)
{
	const struct result *result = &request->result;
	const struct reference *reference = &result->reference;
	struct buf doi = { 0 };

	if (purpose == REVIEW_CITE) {
		request_ask_arxiv(request);
		return;
	}
	if (result->error.status == STATUS_OK && !is_pinned(reference) &&
	    title_is_doubted(result))
		request_get(request, &reference->alias, GET_LATEST);
	if (other_version_is_wanted(result))
		other_version_get(request);
	if (metadata_is_wanted(result, options))
		request_ask_arxiv(request);
	if (title_is_doubted(result))
		identify_check(request_identifier(request), request);
	/* The published work may have been retracted, DOI cited or not. */
	buf_add(&doi, result_implied_doi(result));
	if (doi.len > 0)
		identify_describe(
		    request_identifier(request), request, buf_str(&doi));
	buf_free(&doi);
}

void
review_enable(struct resolver_options *options, enum review review)
{
	purpose = review;
	options->catalogs.describe = options->catalogs.retractions = true;
	options->wants_more = more_is_wanted;
	options->more = more_get;
}
