#include "resolve/search.h"
#include "arxiv/oai.h"
#include "base/timestamp.h"
#include "net/url.h"
#include "record/page.h"

/*
 * What arXiv said is not asked again so soon, even if its number leads nowhere.
 */
#define ARXIV_MEMORY DAY

static void search_advance(struct search *s);

static uint64_t
url_checksum(const struct search *s)
{
	return checksum(buf_str(&s->transfer.url), 0);
}

/* Takes note of a step that gave nothing. */
static void
setback(struct search *s, const struct error *why)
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
failure_note(struct search *s, const struct error *why)
{
	const struct step *step = s->step;
	const struct route_info *route = &routes[step->route];

	if (why->status == STATUS_NETWORK && route->confirmed &&
	    step->contact->source->kind == SOURCE_REGISTRY)
		s->plan.registry_down = true;
	if (why->status == STATUS_NETWORK &&
	    plan_postpone(&s->plan, s->searcher->retries))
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
finder(const struct search *s)
{
	return routes[s->step->route].by_number
	    ? &plan_candidate(&s->plan)->from
	    : s->step;
}

static bool
found_on_page(const struct search *s)
{
	return finder(s)->contact != NULL &&
	    finder(s)->route == ROUTE_PAPER_PAGE;
}

static void
route_worked(struct search *s)
{
	const struct step *step = finder(s);

	if (step->contact != NULL && step->route < ROUTE_ARXIV)
		step->contact->source->records[step->route][s->alias->kind]
		    .works = true;
}

static void
search_end(struct search *s)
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
wants_latest(const struct search *s)
{
	return s->plan.goal != GOAL_UPGRADE && s->alias->kind != ALIAS_NUMBER &&
	    s->alias->version == 0;
}

static void
answer_note(struct search *s, const struct record *record)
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
is_behind(const struct search *s, const struct parcel *parcel,
    const struct record *record)
{
	const struct held *held = s->lookup->held;

	return held != NULL &&
	    (record->version < held->record.version ||
		(parcel->put.outcome == PUT_BEHIND &&
		    digest_eq(&record->digest, &held->record.digest)));
}

static void
on_committed(struct parcel *parcel)
{
	struct search *s = parcel->owner;
	const struct record *record = s->committing;
	bool stored = parcel->error.status == STATUS_OK,
	     behind = is_behind(s, parcel, record);
	struct error why;

	if (!stored)
		s->failure = parcel->error;
	else if (!behind)
		answer_note(s, record);
	if (!stored || s->step == NULL) {
		search_end(s);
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
		search_end(s);
		return;
	}
	search_advance(s);
}

/* A genuine record that is not the one asked for. */
static void
stranger_note(struct search *s, const struct record *record)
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
reserve_keep(struct search *s)
{
	char number[NUMBER_SIZE];
	size_t candidate = plan_suggest(&s->plan,
	    number_from_digest(&parcel_record(&s->parcel)->digest, number),
	    s->step);

	if (s->reserve_from.contact != NULL ||
	    s->step->contact->barred & 1U << candidate)
		return;
	s->reserve = s->parcel;
	s->parcel = (struct parcel){ 0 };
	s->reserve.put.freshness.etag = STR_NONE;
	s->reserve_from = *s->step;
	s->reserve_from.candidate = candidate;
	buf_set(&s->reserve_origin, buf_str(&s->transfer.url));
}

static bool
reserve_is_usable(const struct search *s)
{
	const struct step *from = &s->reserve_from;

	return from->contact != NULL &&
	    !(from->contact->barred & 1U << from->candidate);
}

static void
parcel_commit(
    struct search *s, struct parcel *parcel, const struct record *record)
{
	s->committing = record;
	s->found(s, record);
	intake_commit(s->searcher->intake, parcel, on_committed);
}

static void
on_verified(struct parcel *parcel)
{
	struct search *s = parcel->owner;
	enum route route = s->step->route;

	if (route == ROUTE_ALIAS_RECORD && parcel->verdict.only_names &&
	    parcel->verdict.names[0] != '\0') {
		route_worked(s);
		plan_suggest(&s->plan, parcel->verdict.names, s->step);
	} else if (parcel->error.status != STATUS_OK) {
		failure_note(s, &parcel->error);
	} else if (binding_check(s->alias, buf_str(&s->lookup->via),
		       parcel_record(parcel)) == MATCH_NONE) {
		stranger_note(s, parcel_record(parcel));
	} else {
		route_worked(s);
		/*
		 * Whatever a route promised, a lone record waits until bundles
		 * have been sought.
		 */
		if (parcel_record(parcel)->level == LEVEL_BUNDLE ||
		    (routes[route].lone && routes[route].by_number)) {
			parcel_commit(s, parcel, parcel_record(parcel));
			return;
		}
		reserve_keep(s);
	}
	search_advance(s);
}

static void
document_take(struct search *s)
{
	struct transfer *t = &s->transfer;
	struct parcel *parcel = &s->parcel;

	parcel_clear(parcel);
	parcel->owner = s;
	parcel->put.confirms = true;
	parcel->put.freshness =
	    (struct freshness){ timestamp_now(), 0, STR_NONE };
	if (t->etag.len > 0) {
		parcel->put.freshness.etag_url = url_checksum(s);
		parcel->put.freshness.etag = buf_str(&t->etag);
	}
	if (t->outcome == TRANSFER_UNCHANGED) {
		route_worked(s);
		parcel->put.digest = s->lookup->held->record.digest;
		parcel_commit(s, parcel, &s->lookup->held->record);
		return;
	}
	parcel->text = t->body;
	t->body = (struct buf){ 0 };
	intake_verify(s->searcher->intake, parcel, on_verified);
}

static enum status
page_read(struct search *s, struct error *err)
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
	struct search *s = arg;
	struct library *library = s->searcher->library;
	char number[NUMBER_SIZE];
	struct paper dated = *paper;
	struct error err;

	dated.asked = timestamp_now();
	if (index_put(library->index, &dated, &err) != STATUS_OK)
		library_index_failed(library, &err);
	lookup_set_paper(s->lookup, &dated);
	if (s->plan.goal != GOAL_AUTHORS &&
	    lookup_has_computed(s->lookup, s->alias))
		plan_suggest(
		    &s->plan, number_from_digest(&paper->digest, number), NULL);
}

static void
on_answer(struct transfer *t)
{
	struct search *s = t->owner;
	enum route route = s->step->route;
	struct error why;
	enum status status =
	    route_judge(route, s->step->contact->source, t, &why);

	s->searcher->asking--;
	s->searcher->asking_arxiv -= route == ROUTE_ARXIV;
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
	search_advance(s);
}

/*
 * arXiv is slow to ask, so it is asked only if its answer could be new, and
 * used.
 */
static bool
arxiv_is_worth_asking(const struct search *s)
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

		if (!net_is_down(
			s->searcher->net, source->base, source->policy))
			return true;
	}
	return false;
}

static void
step_ask(struct search *s)
{
	const struct step *step = s->step;
	const struct hint *urls = &step->contact->urls;
	const struct held *held = s->lookup->held;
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
	if (own.ptr != NULL && plan_number_is_held(&s->plan))
		buf_set(&s->transfer.url, own);
	if (held != NULL && s->plan.goal == GOAL_REFRESH &&
	    held->freshness.etag_url == url_checksum(s))
		buf_set(&s->transfer.etag, held->freshness.etag);
	s->transfer.hasty = plan_is_hasty(&s->plan);
	s->transfer.tried = step->tried;
	s->searcher->asking++;
	s->searcher->asking_arxiv += step->route == ROUTE_ARXIV;
	net_start(s->searcher->net, &s->transfer);
}

static void
search_advance(struct search *s)
{
	do
		s->step = plan_next(&s->plan);
	while (s->step != NULL && s->step->route == ROUTE_ARXIV &&
	    !arxiv_is_worth_asking(s));

	if (s->step != NULL)
		step_ask(s);
	else if (reserve_is_usable(s))
		parcel_commit(s, &s->reserve, parcel_record(&s->reserve));
	else
		search_end(s);
}

void
search_start(struct search *s, enum goal goal)
{
	const struct sources *sources = s->searcher->sources;
	struct buf learned = { 0 };

	/* Without the hosts there are only fewer to ask. */
	if (sources->registry != NULL && sources->options.hints != HINTS_OFF)
		store_hosts(s->searcher->library->store, &learned, &s->failure);
	s->failure.status = STATUS_NOT_CACHED;
	s->transfer.done = on_answer;
	s->transfer.owner = s;
	if (s->lookup->via.len > 0)
		buf_add(&s->name, buf_str(&s->lookup->via));
	else
		alias_path_name(s->alias, &s->name);
	buf_set(&s->id, lookup_arxiv_id(s->lookup, s->alias));
	plan_init(&s->plan, s->searcher->sources, goal, s->alias, s->lookup,
	    learned, s->afresh);
	search_advance(s);
}

void
search_free(struct search *s)
{
	plan_free(&s->plan);
	transfer_free(&s->transfer);
	parcel_clear(&s->parcel);
	parcel_clear(&s->reserve);
	buf_free(&s->origin);
	buf_free(&s->reserve_origin);
	buf_free(&s->name);
	buf_free(&s->id);
}
