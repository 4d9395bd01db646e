/*
 * What happens to one reference, from top to bottom: request_resolve and
 * request_get are at the end.  fetch.c asks the sources, and identify.c turns a
 * DOI or a title into an arXiv id.
 */

#include <stdlib.h>

#include "base/timestamp.h"
#include "resolve/identify.h"
#include "resolve/private.h"

/* Saying why there is no record, with the advice that fits. */

static void
background_add(
    const struct alias *alias, const struct lookup *l, struct error *err)
{
	for (size_t i = 0; alias->version > 0 && i < l->entries.count; i++)
		error_append(err, "%s v%u", i == 0 ? "; the cache holds" : ",",
		    l->entries.items[i].record.version);
	if (alias->version > 0 && l->indexed &&
	    l->paper.version != alias->version)
		error_append(err, "; arXiv's latest is v%u", l->paper.version);
	if (l->entries.untrusted > 0)
		error_append(err,
		    "; a cached copy is signed by a key that is not trusted now (see --trust-key)");
	if (alias->kind == ALIAS_DOI && !l->indexed && l->cached == NULL)
		error_append(err,
		    "; nothing here maps this publisher's DOI to a paper: give its arXiv id%s",
		    index_is_loaded(l->index)
			? " or its --title"
			: ", or load arXiv's metadata with 'pith index'");
}

static enum status
explain_not_cached(const struct alias *alias, const struct lookup *lookup,
    const char *advice, struct error *err)
{
	char number[NUMBER_FULL_SIZE];

	error_set(err, STATUS_NOT_CACHED, "not in the cache%s", advice);
	if (lookup_has_computed(lookup, alias))
		error_append(err,
		    "; its number, computed from arXiv's metadata and not verified, is %s",
		    number_full(
			&lookup->paper.digest, lookup->paper.year, number));
	background_add(alias, lookup, err);
	return STATUS_NOT_CACHED;
}

static void
not_found_explain(const struct fetch *f, struct error *err)
{
	const struct alias *alias = f->alias;
	const struct lookup *l = f->lookup;
	char number[NUMBER_FULL_SIZE];

	if (alias_is_full_number(alias)) {
		error_set(err, STATUS_NOT_FOUND,
		    "no source has a record with this number; check it, or add a --mirror");
	} else if (f->arxiv_lacks && alias->kind != ALIAS_NUMBER) {
		error_set(err, STATUS_NOT_FOUND,
		    "its number could not be found, and arXiv has no such paper; check the id");
	} else if (lookup_has_computed(l, alias)) {
		error_set(err, STATUS_NOT_FOUND,
		    "no source has a record with the number computed from arXiv's metadata, %s; the paper may not be registered yet, or its metadata may have changed since",
		    number_full(&l->paper.digest, l->paper.year, number));
	} else if (l->indexed && alias->version > 0 &&
	    alias->version < l->paper.version) {
		error_set(err, STATUS_NOT_FOUND,
		    "the number of v%u could not be found, since only the latest version's can be computed; give its Pith Number, or leave the version out",
		    alias->version);
	} else if (alias->kind == ALIAS_NUMBER && f->id.len > 0) {
		error_set(err, STATUS_NOT_FOUND,
		    "its full number could not be found; the registry's page for it names arXiv:%.*s, so try that",
		    STR_ARG(buf_str(&f->id)));
	} else {
		error_set(
		    err, STATUS_NOT_FOUND, "its number could not be found");
		if (alias->kind == ALIAS_DOI || l->indexed)
			return;
		error_append(err, "; give the full Pith Number");
		if (alias->kind == ALIAS_ARXIV &&
		    f->resolver->sources->arxiv == NULL)
			error_append(err, ", or turn --arxiv on");
		if (!index_is_loaded(l->index))
			error_append(err, ", or run 'pith index'");
	}
}

void
fetch_explain(const struct fetch *f, struct error *err)
{
	if (f->failure.status > STATUS_NOT_FOUND) {
		*err = f->failure;
	} else if (!f->resolver->options.sources.offline) {
		not_found_explain(f, err);
	} else if (f->lookup->cached != NULL) {
		error_set(err, STATUS_NOT_CACHED,
		    "nobody who has it can be asked; run again without --offline");
		return;
	} else {
		explain_not_cached(f->alias, f->lookup,
		    " or a file:// mirror; run again without --offline", err);
		return;
	}
	background_add(f->alias, f->lookup, err);
	if (f->seen_version > 0)
		error_append(err, "; a source has v%u", f->seen_version);
}

/* The result. */

void
request_clear(struct request *request)
{
	struct result *result = &request->result;
	struct lookup *lookup = &result->lookup;

	result->arxiv = STR_NONE;
	result->latest_version = 0;
	result->checked_at = 0;
	result->origin.len = 0;
	result->change = CHANGE_NONE;
	result->stale = result->bundle_failed = false;
	result->other_version = result->skipped = false;
	lookup->cached = NULL;
	lookup->indexed = false;
	lookup->candidates.len = lookup->entries.count = 0;
	lookup->entries.latest_version = 0;
}

static enum status
cache_look_up(struct request *request, const struct alias *alias)
{
	struct result *result = &request->result;

	return result->error.status = lookup_run(&result->lookup,
		   request->resolver->store, alias, &result->error);
}

/* Fills in what follows from the look-up.  alias must outlive the result. */
static void
result_complete(struct request *request, const struct alias *alias)
{
	const struct resolver *r = request->resolver;
	struct result *result = &request->result;
	struct lookup *lookup = &result->lookup;

	if (result->error.status == STATUS_NOT_CACHED &&
	    r->sources->named_count == 0)
		explain_not_cached(
		    alias, lookup, r->options.advice, &result->error);
	result->latest_version = lookup_latest_version(lookup);
	result->arxiv = lookup_arxiv_id(lookup, alias);
	lookup->indexed &= result->arxiv.len > 0;
	if (result->error.status == STATUS_OK)
		result->checked_at = entry_time(
		    lookup->cached, alias_leaves_version_open(alias));
}

/* Reads the answer out of the cache, in the light of how a fetch went. */
static void
result_settle(struct request *request, const struct alias *alias,
    enum need need, const struct outcome *outcome)
{
	struct result *result = &request->result;
	enum status failure =
	    outcome->answered ? STATUS_OK : outcome->error.status;

	request->cut_short = outcome->cut_short;
	if (failure == STATUS_STORAGE ||
	    (failure != STATUS_OK && need == NEED_RECORD)) {
		result->error = outcome->error;
		return;
	}
	if (cache_look_up(request, alias) == STATUS_NOT_CACHED)
		error_set(&result->error, STATUS_NOT_CACHED,
		    "the record has just been removed");
	if (result->error.status != STATUS_OK)
		return;
	result->stale = outcome->stale ||
	    (need == NEED_REFRESH && failure != STATUS_OK) ||
	    (need == NEED_LATEST && failure > STATUS_NOT_FOUND);
	result->bundle_failed =
	    need == NEED_BUNDLE && failure > STATUS_NOT_FOUND;
	if (result->stale || result->bundle_failed)
		error_set(&result->error, STATUS_OK, "%s", outcome->error.text);
}

/* One fetch for each paper, however many references name it. */

/* It lives on the stack of the task that fetches. */
struct claim {
	const struct fetch *fetch;
	struct buf names; /* under which it is in the resolver's map, encoded */
	struct follower *followers;
	struct waiters released;
};

/* A task that waits for a claim, and would have asked the very same. */
struct follower {
	struct follower *next;
	struct outcome *outcome;
};

/* The arXiv id where that is known, so that a paper's aliases meet. */
static struct str
paper_name(const struct lookup *lookup, const struct alias *alias)
{
	if (lookup->cached != NULL)
		return lookup->cached->record.source_id;
	if (lookup->indexed)
		return lookup->paper.id;
	return alias->kind == ALIAS_NUMBER
	    ? str_head(alias_value(alias), NUMBER_SHORTEST)
	    : alias_value(alias);
}

static struct claim *
claim_find(const struct resolver *r, struct str name)
{
	struct str held = strmap_get(&r->claims, name);
	struct claim *claim = NULL;

	if (held.ptr != NULL)
		memcpy((void *)&claim, held.ptr, held.len);
	return claim;
}

static void
claim_add_name(struct resolver *r, struct claim *claim, struct str name)
{
	if (claim_find(r, name) != NULL)
		return;
	strmap_put(&r->claims, name, str_make((void *)&claim, sizeof(void *)));
	encode_str(&claim->names, name);
}

static void
claim_release(struct resolver *r, struct claim *claim)
{
	struct decoder in = { buf_str(&claim->names), false };

	while (in.rest.len > 0)
		strmap_remove(&r->claims, decode_str(&in));
	buf_free(&claim->names);
	task_wake_all(&claim->released);
}

/* Waits for another task's fetch.  True if its outcome is ours too. */
static bool
claim_await(
    struct claim *claim, const struct fetch *ours, struct outcome *outcome)
{
	const struct alias *a = ours->alias, *b = claim->fetch->alias;
	struct follower follower = { claim->followers, outcome };
	bool is_same = ours->need == claim->fetch->need &&
	    ours->briefly == claim->fetch->briefly && a->kind == b->kind &&
	    a->version == b->version && a->year == b->year &&
	    str_eq(alias_value(a), alias_value(b));

	if (is_same)
		claim->followers = &follower;
	task_wait_uncancelled(&claim->released);
	return is_same;
}

static void
slot_acquire(struct resolver *r)
{
	while (!slot_is_free(r) && task_wait(&r->slot_awaited, TASK_FOREVER))
		continue;
	r->slots_taken++;
}

static void
slot_release(struct resolver *r)
{
	r->slots_taken--;
	task_wake_one(&r->slot_awaited);
}

/* Asks the sources and stores what they give.  Releases the caller's slot. */
static void
paper_fetch(struct fetch *f, struct str name, struct outcome *outcome)
{
	struct resolver *r = f->resolver;
	struct claim claim = { .fetch = f };
	const struct record *record;
	char number[NUMBER_SIZE];
	uint64_t records;

	/* If this fails, so will the commit, which reports it. */
	if (r->serial_before == UINT64_MAX)
		cache_mark(r->store->cache, &r->serial_before, &records,
		    &outcome->error);
	claim_add_name(r, &claim, name);
	record = fetch_seek(f);
	slot_release(r);
	/* Until the commit, the cache cannot link this id and number. */
	if (record != NULL) {
		number_from_digest(&record->digest, number);
		claim_add_name(r, &claim, record->source_id);
		claim_add_name(r, &claim, str_make(number, NUMBER_SHORTEST));
	}
	fetch_commit(f, outcome);
	if (!outcome->answered && outcome->error.status == STATUS_STORAGE)
		r->full = outcome->error;
	for (struct follower *it = claim.followers; it != NULL; it = it->next)
		*it->outcome = *outcome;
	claim_release(r, &claim);
	fetch_free(f);
}

/* False if it has only waited for another task, and must start again. */
static bool
sources_consult_once(
    struct request *request, const struct alias *alias, unsigned flags)
{
	struct resolver *r = request->resolver;
	struct fetch fetch = { .resolver = r,
		.request = request,
		.alias = alias,
		.briefly = flags & GET_BRIEFLY };
	struct outcome outcome = { 0 };
	struct claim *claim;
	struct str name;

	/* An earlier fetch may bring the answer while we wait for a slot. */
	slot_acquire(r);
	cache_look_up(request, alias);
	fetch.need = need_of(request, alias, flags);
	name = paper_name(&request->result.lookup, alias);
	if (fetch.need == NEED_NOTHING) {
		slot_release(r);
		return true;
	}
	if (r->full.status != STATUS_OK) {
		slot_release(r);
		request->result.skipped = true;
		outcome.error = r->full;
	} else if ((claim = claim_find(r, name)) == NULL) {
		paper_fetch(&fetch, name, &outcome);
	} else {
		slot_release(r);
		if (!claim_await(claim, &fetch, &outcome))
			return false;
		/* It may have learned something from arXiv. */
		cache_look_up(request, alias);
	}
	result_settle(request, alias, fetch.need, &outcome);
	return true;
}

static void
sources_consult(
    struct request *request, const struct alias *alias, unsigned flags)
{
	struct result *result = &request->result;
	bool was_cached = result->error.status == STATUS_OK;
	enum change change;

	/*
	 * Only now do we know which paper a title or DOI means, and whether a
	 * list of changes would serve it.  Let the other tasks get this far
	 * too, so that list_choose counts them all.
	 */
	if (request->list_start == 0 &&
	    (request->list_start = list_start_for(request, alias)) > 0)
		task_sleep(0);
	while (!sources_consult_once(request, alias, flags))
		continue;
	/* A new record may come from a mirror, whose word can be too old. */
	if (!was_cached && answer_exceeds_max_age(request, alias)) {
		change = result->change;
		while (!sources_consult_once(request, alias, flags))
			continue;
		result->change = change;
	}
	if (answer_exceeds_max_age(request, alias)) {
		result->stale = true;
		error_set(&result->error, STATUS_OK,
		    "no source could vouch for it within --max-age");
	}
}

/* The reference. */

/* Returns a copy of alias that lasts as long as the result. */
static const struct alias *
alias_keep(struct request *request, const struct alias *alias)
{
	if (alias == &request->result.reference.alias ||
	    alias == request->sought)
		return alias;
	if (request->sought == NULL)
		request->sought = xmalloc(sizeof(*request->sought));
	alias_copy(request->sought, alias);
	return request->sought;
}

enum status
request_get(struct request *request, const struct alias *alias, unsigned flags)
{
	alias = alias_keep(request, alias);
	request->cut_short = false;
	cache_look_up(request, alias);
	if (need_of(request, alias, flags) != NEED_NOTHING)
		sources_consult(request, alias, flags);
	result_complete(request, alias);
	return request->result.error.status;
}

void
request_ask_arxiv(struct request *request)
{
	struct resolver *r = request->resolver;
	struct result *result = &request->result;
	struct lookup *lookup = &result->lookup;
	struct transfer transfer = { 0 };
	struct claim claim = { 0 }, *other;
	struct buf name = { 0 };
	struct error ignored;
	struct str id;

	if (r->sources->arxiv == NULL || result->arxiv.len == 0)
		return;
	/*
	 * Claim the id with a space before it, so that this waits only for
	 * another question to arXiv, and not for a fetch of the paper.
	 */
	buf_printf(&name, " %.*s", STR_ARG(result->arxiv));
	id = str_skip(buf_str(&name), 1);
	while ((other = claim_find(r, buf_str(&name))) != NULL)
		task_wait_uncancelled(&other->released);
	lookup_read_paper(lookup, r->store, id);
	/* The index keeps that time to the second. */
	if (!lookup->indexed || lookup->paper.asked + SECOND < request->round) {
		claim_add_name(r, &claim, buf_str(&name));
		arxiv_ask(r, id, lookup, &transfer, &ignored);
		claim_release(r, &claim);
	}
	if (lookup->indexed)
		result->arxiv = lookup->paper.id;
	result->latest_version = lookup_latest_version(lookup);
	transfer_free(&transfer);
	buf_free(&name);
}

/* An entry that pins a record must cite its paper and version. */
static void
pin_check(struct request *request)
{
	struct result *result = &request->result;
	struct error *err = &result->error;

	if (request->alias == &result->reference.alias)
		return;
	if (err->status != STATUS_OK)
		error_prefix(
		    err, "the entry pins pith:%s", request->alias->value);
	else
		err->status = reference_check_pin(&result->reference,
		    result->arxiv, result->lookup.cached->record.version, err);
}

bool
request_needs_identifying(const struct request *request)
{
	const struct reference *reference = &request->result.reference;

	if (reference->kind == REFERENCE_ALIAS)
		return reference->alias.kind == ALIAS_DOI &&
		    identify_is_needed(
			&request->result, &request->resolver->options);
	return reference->kind == REFERENCE_TITLE ||
	    (reference->kind == REFERENCE_NO_IDENTIFIER &&
		(reference->title.len > 0 || reference->text.len > 0 ||
		    (reference->authors.len > 0 && reference->volume.len > 0)));
}

void
request_look_up(struct request *request)
{
	struct result *result = &request->result;
	const struct reference *reference = &result->reference;
	struct alias pin;

	request_clear(request);
	if (reference->kind != REFERENCE_ALIAS) {
		result->error = reference->error;
		request->alias = NULL;
		return;
	}
	request->alias = &reference->alias;
	if (reference->ids.len > 0 && reference_pin(reference, &pin)) {
		alias_keep(request, &pin);
		request->alias = request->sought;
	}
	cache_look_up(request, request->alias);
}

bool
request_try_cache(struct request *request)
{
	if (request_needs_identifying(request))
		return false;
	if (request->alias == NULL)
		return true;
	if (need_of(request, request->alias, 0) != NEED_NOTHING) {
		request->list_start = list_start_for(request, request->alias);
		return false;
	}
	result_complete(request, request->alias);
	pin_check(request);
	return true;
}

void
request_resolve(struct request *request)
{
	if (request_needs_identifying(request)) {
		request_clear(request);
		identify_paper(request_identifier(request), request);
	} else {
		request_get(request, request->alias, 0);
		pin_check(request);
	}
}
