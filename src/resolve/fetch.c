#include "resolve/fetch.h"
#include "arxiv/oai.h"
#include "base/timestamp.h"
#include "net/url.h"
#include "record/page.h"

/*
 * What arXiv said is not asked again so soon, even if its number leads nowhere.
 */
#define ARXIV_MEMORY DAY

static void fetch_advance(struct fetch *s);

static uint64_t
url_checksum(const struct fetch *s)
{
	return checksum(buf_str(&s->transfer.url), 0);
}

/* Takes note of a step that gave nothing. */
static void
setback(struct fetch *s, const struct error *why)
{
	struct contact *contact = s->step->contact;
	struct buf url = { 0 };

	contact->missed |= 1U << s->step->route;
	/*
	 * Network errors rank below rejections here, though their exit code is
	 * higher.
	 */
	if (source_is_hinted(contact->source) ||
	    s->failure.status == STATUS_REJECTED ||
	    (why->status != STATUS_REJECTED &&
		why->status <= s->failure.status))
		return;
	s->failure = *why;
	url_add_public(&url, buf_str(&s->transfer.url));
	error_prefix(&s->failure, "%s", buf_cstr(&url));
	buf_free(&url);
}

/* The same for a failure, which may have been that of the bundle sought. */
static void
failure_note(struct fetch *s, const struct error *why)
{
	const struct step *step = s->step;
	const struct route_info *route = &routes[step->route];

	if (why->status == STATUS_NETWORK && route->confirmed &&
	    step->contact->source->kind == SOURCE_REGISTRY)
		s->plan.registry_down = true;
	if (why->status == STATUS_NETWORK &&
	    plan_postpone(&s->plan, s->fetcher->retries))
		return;
	if (why->status != STATUS_NOT_FOUND && route->json && !route->lone &&
	    (route->confirmed || why->status == STATUS_REJECTED))
		step->contact->barred |=
		    route->by_number ? 1U << step->candidate : ~0U;
	setback(s, why);
}

/*
 * The request that led from the alias to the present one; with no contact if
 * none did.
 */
static const struct step *
finder(const struct fetch *s)
{
	return routes[s->step->route].by_number
	    ? &plan_candidate(&s->plan)->from
	    : s->step;
}

static bool
found_on_page(const struct fetch *s)
{
	return finder(s)->contact != NULL &&
	    finder(s)->route == ROUTE_PAPER_PAGE;
}

static void
route_worked(struct fetch *s)
{
	const struct step *step = finder(s);

	if (step->contact != NULL && step->route < ROUTE_ARXIV)
		step->contact->source->records[step->route][s->alias->kind]
		    .works = true;
}

static void
fetch_end(struct fetch *s)
{
	if (s->confirmed)
		plan_learn(&s->plan);
	s->done(s);
}

/*
 * Whether the alias leaves the version open, so that a later one is a better
 * answer.
 */
static bool
wants_latest(const struct fetch *s)
{
	return s->plan.goal != GOAL_UPGRADE && s->alias->kind != ALIAS_NUMBER &&
	    s->alias->version == 0;
}

static void
answer_note(struct fetch *s, const struct record *record)
{
	uint64_t rank = ((uint64_t)record->version << 1 | record->level) + 1;

	if (rank <= s->best)
		return;
	s->best = rank;
	s->confirmed = true;
	s->origin.len = 0;
	url_add_public(&s->origin,
	    buf_str(s->step != NULL ? &s->transfer.url : &s->reserve_origin));
}

/*
 * Only what we held before counts: another process may just have stored
 * something better.
 */
static bool
is_behind(const struct fetch *s, const struct import_job *job,
    const struct record *record)
{
	const struct cache_entry *cached = s->lookup->cached;

	return cached != NULL &&
	    (record->version < cached->record.version ||
		(job->put.outcome == PUT_BEHIND &&
		    digest_eq(&record->digest, &cached->record.digest)));
}

static void
on_committed(struct import_job *job)
{
	struct fetch *s = job->owner;
	const struct record *record = s->committing;
	bool stored = job->error.status == STATUS_OK,
	     behind = is_behind(s, job, record);
	struct error why;

	if (!stored)
		s->failure = job->error;
	else if (!behind)
		answer_note(s, record);
	if (!stored || s->step == NULL) {
		fetch_end(s);
		return;
	}
	if (behind) {
		error_set(&why, STATUS_REJECTED,
		    "its copy is older or weaker than the cached one");
		setback(s, &why);
	} else if (wants_latest(s) &&
	    record->version < lookup_latest_version(s->lookup)) {
		if (routes[s->step->route].by_number)
			plan_drop_number(&s->plan);
	} else if (wants_latest(s) && found_on_page(s)) {
		/* The page may link to a later version further down. */
		plan_wind_up(&s->plan);
	} else {
		fetch_end(s);
		return;
	}
	fetch_advance(s);
}

/* A genuine record that is not the one asked for. */
static void
stranger_note(struct fetch *s, const struct record *record)
{
	const struct candidate *candidate = plan_candidate(&s->plan);
	struct error why;

	if (s->alias->kind == ALIAS_ARXIV &&
	    str_eq(record_arxiv_id(record), alias_value(s->alias)))
		s->seen_version = record->version;
	binding_error(s->alias, record, &why);
	if (!routes[s->step->route].by_number) {
		setback(s, &why);
	} else if (!number_has_prefix(
		       &record->digest, str_from(candidate->number))) {
		failure_note(s, &why);
	} else {
		/*
		 * The source answered truly: it is the candidate that was
		 * wrong.
		 */
		plan_drop_number(&s->plan);
		if (candidate->from.contact != NULL
			? !found_on_page(s)
			: s->alias->kind == ALIAS_NUMBER)
			setback(s, &why);
	}
}

static void
reserve_keep(struct fetch *s)
{
	char number[NUMBER_SIZE];
	size_t candidate = plan_suggest(&s->plan,
	    number_from_digest(&import_job_record(&s->job)->digest, number),
	    s->step);

	if (s->reserve_from.contact != NULL ||
	    s->step->contact->barred & 1U << candidate)
		return;
	s->reserve = s->job;
	s->job = (struct import_job){ 0 };
	s->reserve.put.freshness.etag = STR_NONE;
	s->reserve_from = *s->step;
	s->reserve_from.candidate = candidate;
	buf_set(&s->reserve_origin, buf_str(&s->transfer.url));
}

static bool
reserve_is_usable(const struct fetch *s)
{
	const struct step *from = &s->reserve_from;

	return from->contact != NULL &&
	    !(from->contact->barred & 1U << from->candidate);
}

static void
import_job_commit(
    struct fetch *s, struct import_job *job, const struct record *record)
{
	s->committing = record;
	s->found(s, record);
	import_queue_commit(s->fetcher->queue, job, on_committed);
}

static void
on_verified(struct import_job *job)
{
	struct fetch *s = job->owner;
	enum route route = s->step->route;

	if (route == ROUTE_ALIAS_RECORD && job->verdict.only_names &&
	    job->verdict.names[0] != '\0') {
		route_worked(s);
		plan_suggest(&s->plan, job->verdict.names, s->step);
	} else if (job->error.status != STATUS_OK) {
		failure_note(s, &job->error);
	} else if (binding_check(s->alias, buf_str(&s->lookup->via),
		       import_job_record(job)) == MATCH_NONE) {
		stranger_note(s, import_job_record(job));
	} else {
		route_worked(s);
		/*
		 * Whatever a route promised, a lone record waits until bundles
		 * have been sought.
		 */
		if (import_job_record(job)->level == LEVEL_BUNDLE ||
		    (routes[route].lone && routes[route].by_number)) {
			import_job_commit(s, job, import_job_record(job));
			return;
		}
		reserve_keep(s);
	}
	fetch_advance(s);
}

static void
document_take(struct fetch *s)
{
	struct transfer *t = &s->transfer;
	struct import_job *job = &s->job;

	import_job_clear(job);
	job->owner = s;
	job->put.confirms = true;
	job->put.freshness = (struct freshness){ timestamp_now(), 0, STR_NONE };
	if (t->etag.len > 0) {
		job->put.freshness.etag_url = url_checksum(s);
		job->put.freshness.etag = buf_str(&t->etag);
	}
	if (t->outcome == TRANSFER_UNCHANGED) {
		route_worked(s);
		job->put.digest = s->lookup->cached->record.digest;
		import_job_commit(s, job, &s->lookup->cached->record);
		return;
	}
	job->text = t->body;
	t->body = (struct buf){ 0 };
	import_queue_verify(s->fetcher->queue, job, on_verified);
}

static enum status
page_read(struct fetch *s, struct error *err)
{
	struct str page = buf_str(&s->transfer.body);
	size_t before = s->plan.number_count;
	char number[NUMBER_SIZE];

	while (s->plan.number_count - before < LIMIT_PAGE_LINKS &&
	    page_next_link(&page, number))
		plan_suggest(&s->plan, number, s->step);
	/*
	 * Its links may all be other papers', so it counts as a miss until one
	 * binds.
	 */
	return error_set(
	    err, STATUS_NOT_FOUND, "the page links to no record of this paper");
}

static void
paper_keep(const struct paper *paper, void *arg)
{
	struct fetch *s = arg;
	struct store *store = s->fetcher->store;
	char number[NUMBER_SIZE];
	struct paper dated = *paper;
	struct error err;

	dated.asked = timestamp_now();
	if (index_put(store->index, &dated, &err) != STATUS_OK)
		store_index_failed(store, &err);
	lookup_set_paper(s->lookup, &dated);
	if (s->plan.goal != GOAL_AUTHORS &&
	    lookup_has_computed(s->lookup, s->alias))
		plan_suggest(
		    &s->plan, number_from_digest(&paper->digest, number), NULL);
}

static void
on_answer(struct transfer *t)
{
	struct fetch *s = t->owner;
	enum route route = s->step->route;
	struct error why;
	enum status status =
	    route_judge(route, s->step->contact->source, t, &why);

	s->fetcher->asking--;
	s->fetcher->asking_arxiv -= route == ROUTE_ARXIV;
	if (status == STATUS_OK && routes[route].json) {
		document_take(s);
		return;
	}
	if (status == STATUS_OK && route == ROUTE_ARXIV) {
		status = oai_read_one(
		    buf_str(&t->body), buf_str(&s->id), paper_keep, s, &why);
		s->arxiv_lacks = status == STATUS_NOT_FOUND;
	} else if (status == STATUS_OK) {
		status = page_read(s, &why);
	}
	if (status != STATUS_OK)
		failure_note(s, &why);
	buf_free(&t->body);
	fetch_advance(s);
}

/*
 * arXiv is slow to ask, so it is asked only if its answer could be new, and
 * used.
 */
static bool
arxiv_is_worth_asking(const struct fetch *s)
{
	const struct lookup *l = s->lookup;

	if (s->plan.goal == GOAL_AUTHORS)
		return true;
	if (l->indexed && s->alias->version > 0 &&
	    s->alias->version < l->paper.version)
		return false;
	if (l->indexed && !s->afresh &&
	    timestamp_now() - l->paper.asked < ARXIV_MEMORY)
		return false;
	for (size_t i = 0; i < s->plan.contact_count; i++) {
		const struct source *source = s->plan.contacts[i].source;

		if (!net_is_down(s->fetcher->net, source->base, source->policy))
			return true;
	}
	return false;
}

static void
step_ask(struct fetch *s)
{
	const struct step *step = s->step;
	const struct hint *urls = &step->contact->urls;
	const struct cache_entry *cached = s->lookup->cached;
	struct str name = buf_str(
	    step->route == ROUTE_ARXIV || step->route == ROUTE_PAPER_PAGE
		? &s->id
		: &s->name);
	struct str own = step->route == ROUTE_BUNDLE ? urls->bundle_url
	    : step->route == ROUTE_WELL_KNOWN        ? urls->well_known_url
						     : STR_NONE;

	if (routes[step->route].by_number)
		name = str_from(plan_candidate(&s->plan)->number);
	route_request(step->route, step->contact->source, name, &s->transfer);
	if (own.ptr != NULL && plan_number_is_cached(&s->plan))
		buf_set(&s->transfer.url, own);
	if (cached != NULL && s->plan.goal == GOAL_REFRESH &&
	    cached->freshness.etag_url == url_checksum(s))
		buf_set(&s->transfer.etag, cached->freshness.etag);
	s->transfer.no_retry = plan_no_retry(&s->plan);
	s->transfer.tried = step->tried;
	s->fetcher->asking++;
	s->fetcher->asking_arxiv += step->route == ROUTE_ARXIV;
	net_start(s->fetcher->net, &s->transfer);
}

static void
fetch_advance(struct fetch *s)
{
	do
		s->step = plan_next(&s->plan);
	while (s->step != NULL && s->step->route == ROUTE_ARXIV &&
	    !arxiv_is_worth_asking(s));

	if (s->step != NULL)
		step_ask(s);
	else if (reserve_is_usable(s))
		import_job_commit(
		    s, &s->reserve, import_job_record(&s->reserve));
	else
		fetch_end(s);
}

void
fetch_start(struct fetch *s, enum goal goal)
{
	const struct sources *sources = s->fetcher->sources;
	struct buf learned = { 0 };

	/* Without the hosts there are only fewer to ask. */
	if (sources->registry != NULL && sources->options.hints != HINTS_OFF)
		cache_hosts(s->fetcher->store->cache, &learned, &s->failure);
	s->failure.status = STATUS_NOT_CACHED;
	s->transfer.done = on_answer;
	s->transfer.owner = s;
	if (s->lookup->via.len > 0)
		buf_add(&s->name, buf_str(&s->lookup->via));
	else
		alias_path_name(s->alias, &s->name);
	buf_set(&s->id, lookup_arxiv_id(s->lookup, s->alias));
	plan_init(&s->plan, s->fetcher->sources, goal, s->alias, s->lookup,
	    learned, s->afresh);
	fetch_advance(s);
}

void
fetch_free(struct fetch *s)
{
	plan_free(&s->plan);
	transfer_free(&s->transfer);
	import_job_clear(&s->job);
	import_job_clear(&s->reserve);
	buf_free(&s->origin);
	buf_free(&s->reserve_origin);
	buf_free(&s->name);
	buf_free(&s->id);
}
