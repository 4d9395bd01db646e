/*
 * One item's passes: what it seeks in each, and what follows from the outcome.
 * resolver.c opens with the states.
 */

#include <stdlib.h>

#include "resolve/explain.h"
#include "resolve/item.h"

static void item_identify(struct item *item);

void
item_enqueue(struct item *item, enum purpose purpose)
{
	struct resolver *r = item->resolver;

	item->purpose = purpose;
	item->next = NULL;
	*r->queue_end = item;
	r->queue_end = &item->next;
}

static void
item_aim_at_id(struct item *item, struct str id)
{
	if (item->id == NULL)
		item->id = xmalloc(sizeof(*item->id));
	alias_set(item->id, ALIAS_ARXIV, id);
	item->alias = item->id;
}

enum status
item_look_up(struct item *item, struct error *err)
{
	return lookup_run(&item->result.lookup, item->resolver->fetcher.store,
	    item->alias, err);
}

static void
result_clear(struct result *result)
{
	result->origin.len = result->lookup.candidates.len = 0;
	result->change = CHANGE_NONE;
	result->stale = result->bundle_failed = false;
	result->other_version = result->skipped = false;
	result->lookup.cached = NULL;
	result->lookup.indexed = false;
	result->lookup.entries.count = result->lookup.entries.latest_version =
	    0;
}

void
item_finish(struct item *item)
{
	struct result *result = &item->result;
	struct lookup *lookup = &result->lookup;

	item->done = true;
	result->latest_version = lookup_latest_version(lookup);
	result->arxiv = item->alias != NULL
	    ? lookup_arxiv_id(lookup, item->alias)
	    : STR_NONE;
	lookup->indexed &= result->arxiv.len > 0;
	if (result->error.status != STATUS_OK || lookup->cached == NULL)
		return;
	if (item->alias == item->id && !result->other_version)
		lookup->match = result->identity.match;
	result->checked_at = lookup_answered_at(lookup, item->alias, INT64_MAX);
	if (result->checked_at == 0)
		result->checked_at = lookup->cached->freshness.checked_at;
}

/* Identifying: the stage before the fetch. */

static struct identifier *
identifier_get(struct resolver *r)
{
	if (r->identifier == NULL)
		r->identifier =
		    identifier_new(&r->options.catalogs, r->fetcher.store,
			r->fetcher.net, &r->fetcher.sources->arxiv_pace,
			r->options.refresh ? 0 : r->options.max_age);
	return r->identifier;
}

static void
on_identify_woken(void *item)
{
	item_identify(item);
}

static void
item_identify_begin(struct item *item)
{
	if (item->failure == NULL)
		item->failure = xmalloc(sizeof(*item->failure));
	item->failure->status = STATUS_OK;
	item->identify = identify_begin(identifier_get(item->resolver),
	    &item->result.reference, &item->result.identity, on_identify_woken,
	    item);
	item_identify(item);
}

/* An outage is never a miss, so a fetch's failure outranks the identifier's. */
static void
item_identify_fail(struct item *item)
{
	struct result *result = &item->result;
	enum status status = identify_failure(item->identify, &result->error);
	enum status fetched = item->failure->status;

	item->alias = NULL;
	/* If no catalog had a say, the sources' is the fuller account. */
	if (fetched > STATUS_NOT_FOUND ||
	    (fetched >= status && status == STATUS_NOT_CACHED &&
		result->identity.doi_title.ptr == NULL))
		result->error = *item->failure;
	else if (status <= STATUS_NOT_FOUND &&
	    result->reference.kind == REFERENCE_NO_IDENTIFIER)
		error_set(&result->error, result->reference.error.status,
		    "%s, and no paper was found by its title",
		    result->reference.error.text);
	else
		result->error.status = status_worse(status, fetched);
}

static void
item_seek_doi(struct item *item, enum purpose purpose)
{
	item->alias = &item->result.reference.alias;
	item->doi_owed = false;
	item_enqueue(item, purpose);
}

static void
item_identify_drop(struct item *item)
{
	identify_free(item->identify);
	item->identify = NULL;
	item->doi_owed = false;
	item->result.identity = (struct identity){ 0 };
}

/* Takes the identifier's next step. */
static void
item_identify(struct item *item)
{
	switch (identify_next(item->identify)) {
	case IDENTIFY_WAIT:
		break;
	case IDENTIFY_SOURCES:
		item_seek_doi(item,
		    identify_can_ask(item->identify, QUESTION_DOI)
			? FOR_DOI_FIRST
			: FOR_DOI);
		break;
	case IDENTIFY_CANDIDATE:
		item_aim_at_id(item, item->result.identity.arxiv);
		item_enqueue(item, FOR_CANDIDATE);
		break;
	case IDENTIFY_END:
		if (item->doi_owed) {
			item_seek_doi(item, FOR_DOI);
			break;
		}
		if (item->purpose != FOR_REVIEW)
			item_identify_fail(item);
		item_finish(item);
		break;
	}
}

/* Whether a pass for the identifier has settled which paper is meant. */
static bool
item_is_identified(struct item *item)
{
	struct result *result = &item->result;
	const struct lookup *lookup = &result->lookup;
	enum status status = result->error.status;
	bool ok = status == STATUS_OK, accepted;

	/* A signed alias goes on as if it had been cached, review and all. */
	if (item_seeks_doi(item) && ok)
		item_identify_drop(item);
	if (item_seeks_doi(item))
		return ok || status == STATUS_STORAGE;
	accepted =
	    identify_accept(item->identify, ok ? &lookup->cached->record : NULL,
		lookup->indexed ? &lookup->paper : NULL);
	if (!ok)
		error_prefix(&result->error, "it %s arXiv:%s",
		    accepted ? "is" : "may be", item->id->value);
	return accepted;
}

static void
item_identify_again(struct item *item)
{
	struct result *result = &item->result;
	enum status status = result->error.status;

	/* A search cut short proves nothing, nor does a candidate's miss. */
	if ((item_seeks_doi(item) ? !item->doi_owed
				  : status > STATUS_NOT_FOUND) &&
	    failure_outranks(status, item->failure->status))
		*item->failure = result->error;
	result_clear(result);
	item_identify(item);
}

/* Concluding: what is wanted of an item after each pass. */

static bool
review_is_wanted(const struct item *item)
{
	const struct reference *reference = &item->result.reference;

	return item->resolver->options.review && item->identify == NULL &&
	    (reference->title.len > 0 || reference->text.len > 0 ||
		reference->alias.kind == ALIAS_DOI);
}

void
item_conclude(struct item *item)
{
	struct resolver *r = item->resolver;
	struct result *result = &item->result;
	enum status status = result->error.status;
	bool ok = status == STATUS_OK;

	if (item->purpose == FOR_OTHER_VERSION)
		result->other_version = ok;
	if ((item_seeks_doi(item) || item->purpose == FOR_CANDIDATE) &&
	    !item_is_identified(item)) {
		item_identify_again(item);
	} else if (r->options.other_version && item->alias->version > 0 &&
	    (status == STATUS_NOT_FOUND || status == STATUS_NOT_CACHED)) {
		item_aim_at_id(item, alias_value(item->alias));
		item_enqueue(item, FOR_OTHER_VERSION);
	} else if (ok && item->purpose != FOR_AUTHORS &&
	    authors_are_wanted(&r->needs, &result->lookup)) {
		item_enqueue(item, FOR_AUTHORS);
	} else if (review_is_wanted(item)) {
		item->purpose = FOR_REVIEW;
		item->identify =
		    identify_review(identifier_get(r), &result->reference,
			ok ? &result->lookup.cached->record : NULL,
			&result->identity, on_identify_woken, item);
		item_identify(item);
	} else {
		item_finish(item);
	}
}

bool
item_needs_fetch(struct item *item)
{
	const struct resolver *r = item->resolver;
	struct result *result = &item->result;
	bool can_ask = r->fetcher.sources->named_count > 0;

	if (result->error.status == STATUS_NOT_CACHED && !can_ask)
		explain_not_cached(item->alias, &result->lookup,
		    r->options.advice, &result->error);
	item->goal = GOAL_FIND;
	if (result->error.status != STATUS_OK)
		return result->error.status == STATUS_NOT_CACHED && can_ask;
	if (item->purpose != FOR_AUTHORS)
		return goal_choose(
		    &r->needs, result, item->alias, item->round, &item->goal);
	item->goal = GOAL_AUTHORS;
	return authors_are_wanted(&r->needs, &result->lookup);
}

/* Beginning and end. */

void
item_prefetched(void *owner)
{
	struct item *item = owner;
	const struct result *result = &item->result;

	if (result->error.status == STATUS_NOT_CACHED &&
	    item->alias->kind == ALIAS_DOI && !result->lookup.indexed)
		item_identify_begin(item);
	else if (item_needs_fetch(item))
		item_enqueue(item, FOR_ALIAS);
	else
		item_conclude(item);
}

struct item *
item_make(
    struct resolver *r, const struct reference *reference, const char *file)
{
	struct item *item = r->spares;

	if (item != NULL)
		r->spares = item->next;
	else
		item = xcalloc(1, sizeof(*item));
	if (item->identify != NULL)
		item_identify_drop(item);
	item->resolver = r;
	item->done = false;
	item->round = r->round;
	item->purpose = FOR_ALIAS;
	item->alias = NULL;
	item->result.file = file;
	reference_copy(&item->result.reference, reference, &item->text);
	result_clear(&item->result);
	return item;
}

void
item_start(struct item *item)
{
	struct result *result = &item->result;
	const struct reference *reference = &result->reference;

	if (reference->kind == REFERENCE_ALIAS) {
		item->alias = &result->reference.alias;
		prefetch_add(item->resolver->prefetch,
		    (struct prefetch_request){
			item->alias, &result->lookup, &result->error, item });
	} else if (reference->kind == REFERENCE_TITLE ||
	    (reference->kind == REFERENCE_NO_IDENTIFIER &&
		(reference->title.len > 0 || reference->text.len > 0))) {
		item_identify_begin(item);
	} else {
		result->error = reference->error;
		item_finish(item);
	}
}

void
item_drop_fetch(struct item *item)
{
	if (item->fetch != NULL)
		fetch_free(item->fetch);
	free(item->fetch);
	item->fetch = NULL;
}

void
item_free(struct item *item)
{
	item_drop_fetch(item);
	identify_free(item->identify);
	lookup_free(&item->result.lookup);
	buf_free(&item->result.origin);
	buf_free(&item->claims);
	buf_free(&item->text);
	free(item->id);
	free(item->failure);
	free(item);
}
