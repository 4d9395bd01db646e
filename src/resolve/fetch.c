/*
 * One fetch has one step under way at a time, and moves on in callbacks:
 *
 *	fetch_advance -> on_answer -> on_verified -> on_committed -> fetch_end
 *
 * Whichever of them is left with nothing goes back to fetch_advance.
 */

#include "base/timestamp.h"
#include "net/url.h"
#include "resolve/freshness.h"

/* arXiv is not asked again so soon, even if its number leads nowhere. */
#define ARXIV_MEMORY DAY

static void fetch_advance(struct fetch *f);

static uint64_t
url_checksum(const struct fetch *f)
{
	return checksum(buf_str(&f->transfer.url), 0);
}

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

/* Takes note of a step that gave nothing. */
static void
miss_note(struct fetch *f, const struct error *why)
{
	struct attempt *attempt = f->step->attempt;

	attempt->missed |= 1U << (f->step->route - routes);
	if (!(attempt->source->kind & SOURCES_HINTED) &&
	    failure_outranks(why->status, f->failure.status))
		error_set_at_url(&f->failure, f, why);
}

/* The same for what may be worse than a miss. */
static void
failure_note(struct fetch *f, const struct error *why)
{
	const struct step *step = f->step;
	const struct route *route = step->route;

	if (why->status != STATUS_NOT_FOUND && latest_note_failure(f, why))
		error_set_at_url(&f->latest.why, f, why);
	if (why->status == STATUS_NETWORK && route->confirmed &&
	    step->attempt->source->kind == SOURCE_REGISTRY)
		f->plan.registry_down = true;
	if (why->status == STATUS_NETWORK &&
	    plan_postpone(&f->plan, f->fetcher->retries))
		return;
	if (why->status != STATUS_NOT_FOUND && route->json && !route->lone &&
	    (route->confirmed || why->status == STATUS_REJECTED))
		step->attempt->no_downgrade |=
		    route->key == BY_NUMBER ? 1U << step->candidate : ~0U;
	miss_note(f, why);
}

/* Takes no more steps for the number of a record that has been seen. */
static void
number_settle(struct fetch *f, const struct record *record)
{
	char number[NUMBER_SIZE];
	size_t position = plan_add_number(
	    &f->plan, number_from_digest(&record->digest, number), f->step);

	plan_drop_number(&f->plan, position);
	f->latest.unseen &= ~(1U << position);
}

static void
on_renewed(struct import_job *job)
{
	struct fetch *f = job->owner;

	if (job->error.status != STATUS_OK)
		f->failure = job->error;
	f->done(f);
}

static void
fetch_end(struct fetch *f)
{
	struct import_job *job = &f->job;
	unsigned version = f->plan.found_version;
	int64_t now = timestamp_now();

	if (f->best.rank > 0 || f->plan.provisional)
		plan_score_misses(&f->plan);
	if (f->best.rank > 0 && f->failure.status != STATUS_STORAGE) {
		f->stale = plan_wants_latest(&f->plan) &&
		    latest_is_doubtful(f, version);
		/* Only now is it known that the best was the latest. */
		if (plan_wants_latest(&f->plan) && !f->conclusive &&
		    latest_is_confirmed(f, version)) {
			import_job_clear(job);
			job->owner = f;
			job->put.digest = f->best.digest;
			job->put.confirms = true;
			job->put.freshness =
			    (struct freshness){ .checked_at = now,
				    .latest_at = now,
				    .etag_url = f->best.etag_url,
				    .etag = buf_str(&f->best.etag) };
			import_queue_commit(f->fetcher->queue, job, on_renewed);
			return;
		}
	}
	f->done(f);
}

static void
best_note(struct fetch *f, const struct put *put, const struct record *record)
{
	struct fetched *best = &f->best;
	uint64_t rank = ((uint64_t)record->version << 1 | record->level) + 1;

	if (rank < best->rank ||
	    (rank == best->rank && put->change == CHANGE_UNCHANGED))
		return;
	f->plan.found_version = record->version;
	best->rank = rank;
	best->digest = record->digest;
	/*
	 * To the user, a paper that this fetch added is added, whatever
	 * follows.
	 */
	if (best->change != CHANGE_ADDED)
		best->change = put->change;
	best->etag_url = put->freshness.etag_url;
	buf_set(&best->etag, put->freshness.etag);
	best->origin.len = 0;
	url_add_public(&best->origin,
	    buf_str(f->step != NULL ? &f->transfer.url : &f->fallback_origin));
}

/* Only what was cached before counts: another process may be ahead of both. */
static bool
copy_is_behind(
    const struct fetch *f, const struct put *put, const struct record *record)
{
	const struct cache_entry *cached = f->lookup->cached;

	return cached != NULL &&
	    (record->version < cached->record.version ||
		(put->outcome == PUT_BEHIND &&
		    digest_eq(&record->digest, &cached->record.digest)));
}

static void
on_committed(struct import_job *job)
{
	struct fetch *f = job->owner;
	const struct record *record = f->committing;
	bool behind = copy_is_behind(f, &job->put, record);
	struct error why;

	if (job->error.status != STATUS_OK)
		f->failure = job->error;
	else if (!behind)
		best_note(f, &job->put, record);
	f->conclusive &= !behind;
	if (job->error.status != STATUS_OK || f->step == NULL ||
	    f->conclusive) {
		fetch_end(f);
		return;
	}
	if (behind) {
		error_set(&why, STATUS_REJECTED,
		    "its copy is older or weaker than the cached one");
		miss_note(f, &why);
	} else {
		if (plan_found_on_page(&f->plan) &&
		    record->version >= lookup_latest_version(f->lookup))
			plan_finish(&f->plan);
		number_settle(f, record);
	}
	fetch_advance(f);
}

static void
record_commit(
    struct fetch *f, struct import_job *job, const struct record *record)
{
	const struct cache_entry *cached = f->lookup->cached;
	struct freshness *freshness = &job->put.freshness;

	f->committing = record;
	if (f->step != NULL && f->step->route->key == BY_ALIAS)
		f->step->attempt->answered = true;
	f->conclusive = f->step != NULL && record_is_conclusive(f, record);
	/* A time of 0 keeps the old one: an open question resets no age. */
	if (plan_wants_latest(&f->plan) && f->conclusive)
		freshness->latest_at = freshness->checked_at;
	else if (plan_wants_latest(&f->plan) && cached != NULL &&
	    digest_eq(&record->digest, &cached->record.digest))
		freshness->checked_at = 0;
	f->found(f, record);
	import_queue_commit(f->fetcher->queue, job, on_committed);
}

/* A genuine record that is not the one asked for. */
static void
wrong_record_note(struct fetch *f, const struct record *record)
{
	const struct plan_number *candidate = plan_candidate(&f->plan);
	struct error why;

	if (f->alias->kind == ALIAS_ARXIV &&
	    str_eq(record_arxiv_id(record), alias_value(f->alias)))
		f->seen_version = record->version;
	binding_error(f->alias, record, &why);
	if (f->step->route->key != BY_NUMBER) {
		if (latest_note_failure(f, &why))
			error_set_at_url(&f->latest.why, f, &why);
		miss_note(f, &why);
	} else if (!number_has_prefix(
		       &record->digest, str_from(candidate->number))) {
		failure_note(f, &why);
	} else {
		/*
		 * The source answered truly, and the candidate was wrong.  From
		 * a page or from arXiv's metadata, that is nobody's fault.
		 */
		number_settle(f, record);
		if (candidate->from.route != NULL
			? !plan_found_on_page(&f->plan)
			: f->alias->kind == ALIAS_NUMBER)
			miss_note(f, &why);
	}
}

static void
fallback_keep(struct fetch *f)
{
	char number[NUMBER_SIZE];
	size_t candidate = plan_add_number(&f->plan,
	    number_from_digest(&import_job_record(&f->job)->digest, number),
	    f->step);

	if (f->fallback_from.route != NULL ||
	    f->step->attempt->no_downgrade & 1U << candidate)
		return;
	f->fallback = f->job;
	f->job = (struct import_job){ 0 };
	f->fallback.put.freshness.etag = STR_NONE;
	f->fallback_from = *f->step;
	f->fallback_from.candidate = candidate;
	buf_set(&f->fallback_origin, buf_str(&f->transfer.url));
}

static bool
fallback_is_usable(const struct fetch *f)
{
	const struct step *from = &f->fallback_from;

	return from->route != NULL &&
	    !(from->attempt->no_downgrade & 1U << from->candidate);
}

static void
on_verified(struct import_job *job)
{
	struct fetch *f = job->owner;
	const struct route *route = f->step->route;
	const struct record *record =
	    job->error.status == STATUS_OK ? import_job_record(job) : NULL;

	if (route->key == BY_ALIAS && route->lone && job->verdict.only_names &&
	    job->verdict.names[0] != '\0') {
		plan_score_hit(&f->plan, f->step);
		plan_add_number(&f->plan, job->verdict.names, f->step);
	} else if (record == NULL) {
		failure_note(f, &job->error);
	} else if (binding_check(f->alias, buf_str(&f->lookup->via), record) ==
	    MATCH_NONE) {
		wrong_record_note(f, record);
	} else {
		plan_score_hit(&f->plan, plan_finder(&f->plan));
		latest_note_record(f, record);
		/* A lone record waits until bundles have been sought. */
		if (record->level == LEVEL_BUNDLE ||
		    (route->lone && route->key == BY_NUMBER)) {
			record_commit(f, job, record);
			return;
		}
		fallback_keep(f);
	}
	fetch_advance(f);
}

static void
document_take(struct fetch *f)
{
	struct transfer *t = &f->transfer;
	struct import_job *job = &f->job;

	import_job_clear(job);
	job->owner = f;
	job->put.confirms = true;
	job->put.freshness.checked_at = timestamp_now();
	if (t->etag.len > 0) {
		job->put.freshness.etag_url = url_checksum(f);
		job->put.freshness.etag = buf_str(&t->etag);
	}
	if (t->outcome == TRANSFER_UNCHANGED) {
		const struct record *record = &f->lookup->cached->record;

		plan_score_hit(&f->plan, plan_finder(&f->plan));
		latest_note_record(f, record);
		job->put.digest = record->digest;
		record_commit(f, job, record);
		return;
	}
	job->text = t->body;
	t->body = (struct buf){ 0 };
	import_queue_verify(f->fetcher->queue, job, on_verified);
}

/* Takes what an answer that is no document has to offer. */
static void
leads_take(struct fetch *f, struct route_answer *answer)
{
	struct store *store = f->fetcher->store;
	struct error err;

	for (size_t i = 0; i < answer->number_count; i++)
		plan_add_number(&f->plan, answer->numbers[i], f->step);
	if (answer->id.len > 0 && f->id.len == 0) {
		buf_set(&f->id, answer->id);
		plan_score_hit(&f->plan, f->step);
		plan_add_id(&f->plan);
	}
	if (!answer->has_paper) {
		/* Its links may be other papers': a miss until one binds. */
		error_set(&err, STATUS_NOT_FOUND, "it leads to no such record");
		miss_note(f, &err);
		return;
	}
	answer->paper.asked = timestamp_now();
	if (index_put(store->index, &answer->paper, &err) != STATUS_OK)
		store_index_failed(store, &err);
	lookup_set_paper(f->lookup, &answer->paper);
	f->latest.from_arxiv = true;
}

/* What the present step is asked with. */
static struct str
step_name(const struct fetch *f)
{
	enum route_key key = f->step->route->key;

	if (key == BY_NUMBER)
		return str_from(plan_candidate(&f->plan)->number);
	if (key == BY_PAGE && f->alias->kind == ALIAS_NUMBER)
		return str_head(alias_value(f->alias), NUMBER_SHORTEST);
	return buf_str(key == BY_ALIAS ? &f->name : &f->id);
}

static bool
step_asks_arxiv(const struct step *step)
{
	return step->attempt->source->kind == SOURCE_ARXIV;
}

static void
on_answer(struct transfer *t)
{
	struct fetch *f = t->owner;
	const struct step *step = f->step;
	struct route_answer answer = { 0 };
	struct error why;
	enum status status = route_read(
	    step->route, step->attempt->source, step_name(f), t, &answer, &why);

	f->fetcher->asking--;
	f->fetcher->asking_arxiv -= step_asks_arxiv(step);
	f->arxiv_lacks |= step_asks_arxiv(step) && status == STATUS_NOT_FOUND;
	if (answer.is_document) {
		document_take(f);
		return;
	}
	if (status == STATUS_OK)
		leads_take(f, &answer);
	else
		failure_note(f, &why);
	buf_free(&answer.bytes);
	buf_free(&t->body);
	fetch_advance(f);
}

/*
 * arXiv is slow to ask, so it is asked only if its answer could be new, and
 * used.
 */
static bool
arxiv_is_worth_asking(const struct fetch *f)
{
	const struct lookup *l = f->lookup;
	int64_t age = timestamp_now() - l->paper.asked;

	if (f->plan.goal == GOAL_AUTHORS)
		return true;
	if (l->indexed && f->alias->version > 0 &&
	    f->alias->version < l->paper.version)
		return false;
	if (l->indexed && !f->plan.afresh && age >= 0 && age < ARXIV_MEMORY)
		return false;
	for (size_t i = 0; i < f->plan.attempt_count; i++) {
		const struct source *source = f->plan.attempts[i].source;

		if (!net_is_down(f->fetcher->net, source->base, source->policy))
			return true;
	}
	return false;
}

static void
step_ask(struct fetch *f)
{
	const struct step *step = f->step;
	const struct cache_entry *cached = f->lookup->cached;
	struct str hinted =
	    route_hinted_url(step->route, step->attempt->source);
	struct transfer *t = &f->transfer;

	route_request(step->route, step->attempt->source, step_name(f), t);
	if (hinted.ptr != NULL && plan_number_is_cached(&f->plan))
		buf_set(&t->url, hinted);
	if (cached != NULL && f->plan.goal != GOAL_UPGRADE &&
	    cached->freshness.etag_url == url_checksum(f))
		buf_set(&t->etag, cached->freshness.etag);
	t->no_retry = plan_no_retry(&f->plan);
	t->short_wait = plan_short_wait(&f->plan);
	t->tried = step->tried;
	f->fetcher->asking++;
	f->fetcher->asking_arxiv += step_asks_arxiv(step);
	net_start(f->fetcher->net, t);
}

static void
fetch_advance(struct fetch *f)
{
	do
		f->step = plan_next(&f->plan);
	while (f->step != NULL && step_asks_arxiv(f->step) &&
	    !arxiv_is_worth_asking(f));

	if (f->step != NULL)
		step_ask(f);
	else if (fallback_is_usable(f))
		record_commit(f, &f->fallback, import_job_record(&f->fallback));
	else
		fetch_end(f);
}

void
fetch_start(struct fetch *f, enum goal goal, bool afresh)
{
	struct sources *sources = f->fetcher->sources;

	f->plan.goal = goal;
	f->plan.alias = f->alias;
	f->plan.lookup = f->lookup;
	f->plan.afresh = afresh;
	/* If this fails, there are only fewer hosts to ask. */
	if (sources->registry != NULL && sources->options.hints != HINTS_OFF)
		cache_hosts(
		    f->fetcher->store->cache, &f->plan.learned, &f->failure);
	f->failure.status = STATUS_NOT_CACHED;
	f->transfer.done = on_answer;
	f->transfer.owner = f;
	if (f->lookup->via.len > 0)
		buf_add(&f->name, buf_str(&f->lookup->via));
	else
		alias_path_name(f->alias, &f->name);
	buf_set(&f->id, lookup_arxiv_id(f->lookup, f->alias));
	plan_start(&f->plan, sources);
	fetch_advance(f);
}

void
fetch_free(struct fetch *f)
{
	plan_free(&f->plan);
	transfer_free(&f->transfer);
	import_job_clear(&f->job);
	import_job_clear(&f->fallback);
	buf_free(&f->best.origin);
	buf_free(&f->best.etag);
	buf_free(&f->fallback_origin);
	buf_free(&f->name);
	buf_free(&f->id);
}
