/*
 * The steps of a fetch: one request to one source, what its failure means, and
 * the way from a document to a record that is verified, bound and committed.
 * fetch.c decides which steps are taken.
 */

#include <stdlib.h>

#include "base/timestamp.h"
#include "net/url.h"
#include "resolve/private.h"

/*
 * Numbers that sources give may not take the last few candidates' places, which
 * are kept for the cached and the computed numbers.
 */
#define OWN_CANDIDATES 5
#define FINISHED UINT8_MAX

/* The sources. */

static void
hint_add(struct fetch *f, enum source_kind kind, struct str url,
    const struct hint *hint)
{
	struct attempt *added = f->end;

	for (struct attempt *a = f->attempts; a < f->end; a++)
		if (kind == SOURCE_LEARNED && str_eq(a->source->base, url))
			return;
	if (!sources_hint(f->resolver->sources, kind, url, &added->hinted))
		return;
	if (hint != NULL)
		added->hinted.urls = *hint;
	added->source = &added->hinted;
	f->end++;
}

/* With the registry down, the hosts that other bundles name may stand in. */
static void
learned_hosts_add(struct fetch *f)
{
	struct error ignored;
	struct str hosts, url;

	cache_hosts(f->resolver->store->cache, &f->learned_hosts, &ignored);
	hosts = buf_str(&f->learned_hosts);
	for (size_t n = 0;
	     n < LIMIT_LEARNED_HOSTS && str_next_word(&hosts, &url); n++)
		hint_add(f, SOURCE_LEARNED, url, NULL);
}

void
attempts_list(struct fetch *f)
{
	struct sources *sources = f->resolver->sources;
	const struct cache_entry *cached = f->lookup->cached;
	struct str hints = cached != NULL ? cached->record.hints : STR_NONE;
	size_t most = sources->named_count + LIMIT_HINTS;
	struct hint hint;
	/*
	 * Mirrors normally come first.  But a mirror may hold an old copy,
	 * which would defeat a refresh, and may know only one of two papers
	 * that share a short number.
	 */
	bool registry_first = sources->registry != NULL &&
	    (f->afresh ||
		(f->need == NEED_RECORD && f->alias->kind == ALIAS_NUMBER &&
		    !alias_is_full_number(f->alias)));

	f->attempts = f->end =
	    xcalloc(most + LIMIT_LEARNED_HOSTS, sizeof(*f->attempts));
	if (registry_first)
		f->end++->source = sources->registry;
	for (size_t i = 0; i < sources->named_count; i++)
		if (!registry_first || &sources->named[i] != sources->registry)
			f->end++->source = &sources->named[i];
	while (f->end < f->attempts + most && hint_next(&hints, &hint))
		hint_add(f, SOURCE_HINT,
		    hint.base_url.ptr != NULL ? hint.base_url
					      : url_origin(hint.bundle_url),
		    &hint);
}

/* Whether, in the first pass, another source is waiting behind this one. */
static bool
has_successor(const struct fetch *f, const struct attempt *a)
{
	if (f->second_pass || a + 1 == f->end)
		return false;
	/* A hint is no reason to give up on a source that the user named. */
	return a->source->kind & SOURCES_HINTED ||
	    a[1].source->kind & SOURCES_NAMED;
}

/* The candidates. */

size_t
candidate_add(struct fetch *f, const char *number, bool is_own)
{
	for (size_t i = 0; i < f->candidate_count; i++)
		if (strcmp(f->candidates[i].number, number) == 0)
			return i;
	if (f->candidate_count >=
	    MAX_CANDIDATES - (is_own ? 0 : OWN_CANDIDATES))
		return NO_CANDIDATE;
	memcpy(f->candidates[f->candidate_count].number, number, NUMBER_SIZE);
	return f->candidate_count++;
}

size_t
candidate_add_digest(struct fetch *f, const struct digest *digest)
{
	char number[NUMBER_SIZE];

	return candidate_add(f, number_from_digest(digest, number), true);
}

static bool
candidate_is_cached(const struct fetch *f, size_t candidate)
{
	const struct cache_entry *cached = f->lookup->cached;

	return cached != NULL && candidate != NO_CANDIDATE &&
	    number_has_prefix(&cached->record.digest,
		str_from(f->candidates[candidate].number));
}

static void
candidate_settle(struct fetch *f, size_t candidate)
{
	if (candidate != NO_CANDIDATE)
		f->candidates[candidate].settled = true;
	f->evidence.unseen &= ~(1U << candidate);
}

/* Failures. */

static void
error_set_at_url(
    struct error *err, const struct fetch *f, const struct error *why)
{
	struct buf url = { 0 };

	*err = *why;
	url_add_public(&url, buf_str(&f->transfer.url));
	error_prefix(err, "%s", buf_cstr(&url));
	buf_free(&url);
}

/* Keeps the worst failure, to report if nothing is found. */
static void
failure_keep(
    struct fetch *f, const struct source *source, const struct error *why)
{
	if (!(source->kind & SOURCES_HINTED) &&
	    failure_outranks(why->status, f->failure.status))
		error_set_at_url(&f->failure, f, why);
}

/* Remembers a failure that may hide a later version. */
static void
doubt_keep(struct fetch *f, struct step step, const struct error *why)
{
	enum source_kind kind = step.attempt->source->kind;
	struct evidence *evidence = &f->evidence;

	/* A mirror's failure matters only if there is no registry. */
	if (kind & SOURCES_HINTED ||
	    (kind == SOURCE_MIRROR && f->resolver->sources->registry != NULL))
		return;
	if (kind == SOURCE_ARXIV)
		evidence->failed |= 1U << WITNESS_ARXIV;
	else if (step.route->key != BY_NUMBER)
		evidence->failed |= 1U
		    << (kind == SOURCE_MIRROR ? WITNESS_MIRROR
					      : WITNESS_REGISTRY);
	else if (!candidate_is_cached(f, step.candidate) &&
	    (step.route->confirmed || why->status == STATUS_REJECTED))
		evidence->unseen |= 1U << step.candidate;
	else
		return;
	error_set_at_url(&evidence->why, f, why);
}

void
step_fail(struct fetch *f, struct step step, const struct error *why)
{
	const struct route *route = step.route;

	failure_keep(f, step.attempt->source, why);
	if (why->status == STATUS_NOT_FOUND) {
		step.attempt->missed |= 1U << (route - routes);
		return;
	}
	doubt_keep(f, step, why);
	if (route->json && !route->lone &&
	    (route->confirmed || why->status == STATUS_REJECTED))
		step.attempt->no_downgrade |=
		    route->key == BY_NUMBER ? 1U << step.candidate : ~0U;
}

/* Requests. */

static uint64_t
url_checksum(const struct buf *url)
{
	return checksum(buf_str(url), 0);
}

static void
transfer_prepare(
    struct fetch *f, struct step step, struct str name, unsigned tries)
{
	const struct cache_entry *cached = f->lookup->cached;
	struct str hinted = route_hinted_url(step.route, step.attempt->source);
	struct transfer *t = &f->transfer;

	route_request(step.route, step.attempt->source, name, t);
	if (hinted.ptr != NULL && candidate_is_cached(f, step.candidate))
		buf_set(&t->url, hinted);
	if (cached != NULL && f->need != NEED_BUNDLE &&
	    cached->freshness.etag_url == url_checksum(&t->url))
		buf_set(&t->etag, cached->freshness.etag);
	t->tried = tries;
	t->short_wait = f->impatient;
	/* Once a source has failed, only its surest route is still retried. */
	t->no_retry = t->short_wait || has_successor(f, step.attempt) ||
	    (step.attempt->failed && tries == 0 &&
		step.route != &routes[ROUTE_BUNDLE]);
}

bool
step_ask(struct fetch *f, struct step step, struct str name,
    struct route_answer *answer)
{
	struct attempt *a = step.attempt;
	uint8_t *tries = &a->tries[step.route - routes][step.candidate];
	bool can_wait = has_successor(f, a) || f->impatient;
	unsigned tried = *tries;
	struct error why;

	if (tried == FINISHED || task_cancelled())
		return false;
	f->postponed |= a->failed && can_wait;
	if (a->failed && can_wait)
		return false;
	*tries = FINISHED;
	*answer = (struct route_answer){ 0 };
	transfer_prepare(f, step, name, tried);
	net_get(f->resolver->net, &f->transfer);
	if (route_read(step.route, a->source, name, &f->transfer, answer,
		&why) == STATUS_OK)
		return true;

	buf_free(&f->transfer.body);
	if (why.status == STATUS_NETWORK) {
		a->failed = true;
		f->postponed |= can_wait;
		if (a->source->kind == SOURCE_REGISTRY &&
		    step.route->confirmed && !f->registry_down) {
			f->registry_down = true;
			learned_hosts_add(f);
		}
		if (can_wait && tried < f->resolver->options.net.retries)
			*tries = (uint8_t)(tried + 1);
	}
	if (*tries == FINISHED || f->impatient)
		step_fail(f, step, &why);
	else
		doubt_keep(f, step, &why);
	return false;
}

/* Documents. */

static void
on_job_done(struct import_job *job)
{
	struct fetch *f = job->owner;

	f->job_is_running = false;
	task_wake_all(&f->job_awaited);
}

/* Has the import queue verify or commit job.  That is never cancelled. */
static void
job_run(struct fetch *f, struct import_job *job,
    void (*submit)(struct import_queue *, struct import_job *,
	void (*)(struct import_job *)))
{
	job->owner = f;
	f->job_is_running = true;
	submit(f->resolver->queue, job, on_job_done);
	while (f->job_is_running)
		if (task_has_thread())
			task_wait_uncancelled(&f->job_awaited);
		else
			import_queue_step(f->resolver->queue, -1, true);
}

/* The record that the transfer has brought; NULL if it does not verify. */
static const struct record *
document_check(struct fetch *f, const struct source *source)
{
	struct import_job *job = &f->job;
	struct transfer *t = &f->transfer;

	import_job_clear(job);
	if (t->outcome == TRANSFER_UNCHANGED) {
		job->put.digest = f->lookup->cached->record.digest;
		return &f->lookup->cached->record;
	}
	/* These are stored beside the document too, for a rebuild to find. */
	job->put.freshness.checked_at = source_time(f->resolver, source, 0);
	job->put.freshness.etag = buf_str(&t->etag);
	job->put.freshness.etag_url = url_checksum(&t->url);
	job->text = t->body;
	t->body = (struct buf){ 0 };
	f->resolver->verifying++;
	job_run(f, job, import_queue_verify);
	f->resolver->verifying--;
	return job->error.status == STATUS_OK ? import_job_record(job) : NULL;
}

/* A genuine record has come, but not the one that was asked for. */
static void
wrong_record_reject(
    struct fetch *f, struct step step, const struct record *record)
{
	struct error why;

	if (f->alias->kind == ALIAS_ARXIV &&
	    str_eq(record_arxiv_id(record), alias_value(f->alias)))
		f->seen_version = record->version;
	binding_error(f->alias, record, &why);
	if (step.route->key != BY_NUMBER) {
		doubt_keep(f, step, &why);
		failure_keep(f, step.attempt->source, &why);
	} else if (!number_has_prefix(&record->digest,
		       str_from(f->candidates[step.candidate].number))) {
		step_fail(f, step, &why);
	} else {
		/* This source answered truly; the candidate was wrong. */
		candidate_settle(f, step.candidate);
		if (f->candidates[step.candidate].asserted)
			failure_keep(f, step.attempt->source, &why);
	}
}

/* Moves the job to kept, if its record is the better one. */
static void
download_keep(struct fetch *f, struct download *kept, struct step step,
    const struct record *record)
{
	if (kept->record != NULL &&
	    record_compare_versions(record, kept->record) <= 0)
		return;
	import_job_clear(&kept->job);
	kept->job = f->job;
	f->job = (struct import_job){ 0 };
	kept->record = record;
	kept->attempt = step.attempt;
	kept->candidate = step.candidate;
	buf_set(&kept->url, buf_str(&f->transfer.url));
	buf_set(&kept->etag, buf_str(&f->transfer.etag));
}

/* Keeps a record that binds, unless the cache has a better one. */
static void
record_consider(struct fetch *f, struct step step, const struct record *record)
{
	static const struct error behind = { STATUS_REJECTED,
		"its copy is older or weaker than the cached one" };
	const struct record *cached =
	    f->lookup->cached != NULL ? &f->lookup->cached->record : NULL;
	bool is_cached = candidate_is_cached(f, step.candidate);

	f->candidates[step.candidate].bound =
	    cached == NULL || record->version >= cached->version;
	if (cached != NULL &&
	    (is_cached ? record_compare_copies(record, cached)
		       : record_compare_versions(record, cached)) < 0) {
		failure_keep(f, step.attempt->source, &behind);
		if (!is_cached)
			candidate_settle(f, step.candidate);
	} else if (record->level == LEVEL_BUNDLE) {
		download_keep(f, &f->best, step, record);
		candidate_settle(f, step.candidate);
	} else if (!(step.attempt->no_downgrade & 1U << step.candidate)) {
		download_keep(f, &f->lone, step, record);
	}
}

size_t
document_use(struct fetch *f, struct step step)
{
	const struct record *record = document_check(f, step.attempt->source);
	const struct verdict *verdict = &f->job.verdict;
	size_t named;

	if (record == NULL && step.route == &routes[ROUTE_ALIAS_RECORD] &&
	    verdict->only_names && verdict->names[0] != '\0') {
		named = candidate_add(f, verdict->names, false);
		if (named != NO_CANDIDATE)
			f->candidates[named].asserted = true;
		return named;
	}
	if (record == NULL) {
		step_fail(f, step, &f->job.error);
		return NO_CANDIDATE;
	}
	if (binding_check(f->alias, buf_str(&f->lookup->via), record) ==
	    MATCH_NONE) {
		wrong_record_reject(f, step, record);
		return NO_CANDIDATE;
	}
	step.attempt->signed_at = record_signed_at(record);
	if (step.route->key == BY_ALIAS && record->level == LEVEL_BUNDLE)
		step.attempt->has_answered = true;
	step.candidate = candidate_add_digest(f, &record->digest);
	if (step.candidate != NO_CANDIDATE)
		record_consider(f, step, record);
	return step.candidate;
}

/* From a number to its record. */

bool
lone_is_usable(const struct fetch *f)
{
	return f->lone.record != NULL &&
	    !(f->lone.attempt->no_downgrade & 1U << f->lone.candidate);
}

static bool
number_is_worth_asking(const struct fetch *f, struct step step)
{
	bool is_cached = candidate_is_cached(f, step.candidate);

	if (f->candidates[step.candidate].settled)
		return false;
	/*
	 * A host that the cached bundle names is asked only for that same
	 * record, unless the registry is down and it may stand in for others.
	 */
	if (step.attempt->source->kind == SOURCE_HINT && !is_cached &&
	    !f->registry_down)
		return false;
	if (!step.route->lone)
		return true;
	if (is_cached &&
	    (f->lookup->cached->record.level == LEVEL_BUNDLE ||
		f->need == NEED_BUNDLE))
		return false;
	return !(step.attempt->no_downgrade & 1U << step.candidate) &&
	    !(lone_is_usable(f) && f->lone.candidate == step.candidate);
}

void
candidate_fetch(struct fetch *f, size_t candidate, bool lone)
{
	struct route_answer answer;

	for (const struct route *const *route = routes_by_number;
	     *route != NULL && candidate != NO_CANDIDATE; route++)
		for (struct attempt *a = f->attempts; a < f->end; a++) {
			struct step step = { a, *route, candidate };

			if (step.route->lone == lone &&
			    number_is_worth_asking(f, step) &&
			    step_ask(f, step,
				str_from(f->candidates[candidate].number),
				&answer))
				document_use(f, step);
		}
}

/* From the best record to the cache. */

void
fetch_commit(struct fetch *f, struct outcome *outcome)
{
	struct result *result = &f->request->result;
	struct download *best = &f->best;
	struct put *put = &best->job.put;

	outcome->cut_short =
	    f->briefly && !f->second_pass && (f->postponed || f->deferred);
	if (best->record == NULL) {
		fetch_explain(f, &outcome->error);
		return;
	}
	put->confirms = true;
	put->freshness = (struct freshness){ .etag = buf_str(&best->etag),
		.etag_url = best->etag.len > 0 ? url_checksum(&best->url) : 0,
		.checked_at = source_time(f->resolver, best->attempt->source,
		    record_signed_at(best->record)) };
	evidence_stamp(f, best->record, &put->freshness);
	f->resolver->committing++;
	job_run(f, &best->job, import_queue_commit);
	f->resolver->committing--;

	outcome->answered = best->job.error.status == STATUS_OK;
	outcome->stale = f->wants_latest && evidence_is_doubtful(f);
	outcome->error = outcome->answered ? f->evidence.why : best->job.error;
	/* A stale answer is not known to be unchanged. */
	if (outcome->answered &&
	    !(outcome->stale && put->change == CHANGE_UNCHANGED)) {
		result->origin.len = 0;
		url_add_public(&result->origin, buf_str(&best->url));
		result->change = put->change;
	}
}

static void
download_free(struct download *download)
{
	import_job_clear(&download->job);
	buf_free(&download->url);
	buf_free(&download->etag);
}

void
fetch_free(struct fetch *f)
{
	free(f->attempts);
	transfer_free(&f->transfer);
	import_job_clear(&f->job);
	download_free(&f->best);
	download_free(&f->lone);
	buf_free(&f->learned_hosts);
	buf_free(&f->name);
	buf_free(&f->id);
}

enum status
arxiv_ask(struct resolver *r, struct str id, struct lookup *lookup,
    struct transfer *t, struct error *err)
{
	const struct route *route = &routes[ROUTE_ARXIV];
	struct route_answer answer = { 0 };
	enum status status;

	route_request(route, r->sources->arxiv, id, t);
	t->no_retry = t->short_wait = false;
	t->tried = 0;
	r->at_arxiv++;
	net_get(r->net, t);
	r->at_arxiv--;
	status = route_read(route, r->sources->arxiv, id, t, &answer, err);
	if (status == STATUS_OK) {
		answer.paper.asked = timestamp_now();
		if (index_put(r->store->index, &answer.paper, err) != STATUS_OK)
			store_index_failed(r->store, err);
		lookup_set_paper(lookup, &answer.paper);
	}
	buf_free(&answer.bytes);
	buf_free(&t->body);
	return status;
}
