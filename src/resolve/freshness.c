/*
 * Freshness.  The rule is that an answer is as old as its evidence:
 *
 *	the registry or arXiv, asked now	now
 *	a mirror				now if there is no registry, and
 *						otherwise the bundle's built_at
 *	the index				when it was last complete
 *	an import or a sync			the bundle's built_at
 *
 * A cached record has two such times.  checked_at says when that copy was
 * current.  A bare id or a DOI also asks which version is the latest, and
 * confirming one number does not answer that, so latest_at says when someone
 * did.  Such an answer has the earlier of the two times.
 *
 * This file decides when the cache will do, when a fetch has heard enough, and
 * what times it stores.
 */

#include "base/error.h"
#include "base/timestamp.h"
#include "resolve/private.h"

/* An index that is older than this may lack a version that the registry has. */
#define INDEX_LIFETIME DAY

/*
 * Up to this many papers are asked about one by one at arXiv; a list of changes
 * is considered only for more.
 */
#define FEW_PAPERS 4

/* How many time-outs a refresh waits for the next page of a list. */
#define REFRESH_PATIENCE 20

/* The time of each kind of evidence. */

/* A stored time in the future comes from a wrong clock, and proves nothing. */
static int64_t
time_if_past(int64_t at)
{
	return at <= timestamp_now() ? at : 0;
}

/* When it got its number or, failing that, when its paper was submitted. */
static int64_t
record_birth(const struct record *record)
{
	int64_t at = record->created;

	return at > 0 || timestamp_parse(record->submitted_at, &at) ? at : 0;
}

int64_t
record_signed_at(const struct record *record)
{
	return record->built > 0 ? record->built : record_birth(record);
}

int64_t
entry_time(const struct cache_entry *cached, bool as_latest)
{
	int64_t at = cached->freshness.checked_at,
		latest_at = cached->freshness.latest_at;

	if (!as_latest)
		return at;
	/* Failing all else, a version was the latest when it was new. */
	if (latest_at == 0)
		latest_at = record_birth(&cached->record);
	return latest_at < at ? latest_at : at;
}

int64_t
source_time(
    const struct resolver *r, const struct source *source, int64_t signed_at)
{
	int64_t now = timestamp_now();
	bool speaks_for_now = source->kind == SOURCE_REGISTRY ||
	    r->options.sources.registry == NULL;

	return speaks_for_now || signed_at > now ? now : signed_at;
}

static const struct coverage *
index_coverage(struct resolver *r)
{
	if (!r->news.coverage_is_read) {
		coverage_free(&r->news.coverage);
		coverage_read(r->store->index, &r->news.coverage);
	}
	r->news.coverage_is_read = true;
	return &r->news.coverage;
}

/*
 * The time at which the lookup's entry of the index was current; 0 if none.
 * record, or else the cached one, says which of arXiv's sets the paper is in.
 */
static int64_t
index_time(
    struct resolver *r, const struct lookup *l, const struct record *record)
{
	const struct news *news = &r->news;
	struct buf categories = { 0 };
	int64_t at;

	if (!l->indexed)
		return 0;
	if (record == NULL && l->cached != NULL)
		record = &l->cached->record;
	if (record != NULL) {
		buf_add(&categories, record->primary_cat);
		buf_add_byte(&categories, ' ');
		buf_add(&categories, record->cross_cats);
	}
	at = time_if_past(
	    coverage_of(index_coverage(r), &l->paper, buf_str(&categories)));
	buf_free(&categories);
	/*
	 * The index dates this run's list by arXiv's clock, which may be a
	 * little behind the start of our round.  Use the time at which we
	 * asked, so that the list counts as current.
	 */
	return at >= news->until && at < news->asked ? news->asked : at;
}

int64_t
fetch_index_time(struct fetch *f)
{
	const struct lookup *l = f->lookup;

	if (f->last_list == f->resolver->news.asked)
		return index_time(f->resolver, l, f->best.record);
	/* A list has renewed the index since, but not our copy of the entry. */
	return l->indexed ? time_if_past(l->paper.asked) : 0;
}

/* When the cache will do. */

/* What was confirmed in this round is fresh, however often it is named. */
static bool
refresh_is_due(const struct request *request, const struct alias *alias)
{
	const struct resolver_options *options = &request->resolver->options;
	int64_t at;

	if (!options->refresh && options->max_age < 0)
		return false;
	at = time_if_past(entry_time(
	    request->result.lookup.cached, alias_leaves_version_open(alias)));
	return at < request->round &&
	    (options->refresh || at == 0 ||
		timestamp_now() - at > options->max_age);
}

bool
answer_exceeds_max_age(const struct request *request, const struct alias *alias)
{
	const struct resolver_options *options = &request->resolver->options;

	return request->result.error.status == STATUS_OK &&
	    !request->result.stale && !options->refresh &&
	    options->max_age > 0 && refresh_is_due(request, alias);
}

static bool
later_version_is_wanted(const struct request *request, unsigned flags)
{
	struct resolver *r = request->resolver;
	const struct lookup *l = &request->result.lookup;
	const struct freshness *stored = &l->cached->freshness;

	if (stored->latest_at >= request->round)
		return false;
	if (l->indexed && l->paper.version > l->cached->record.version &&
	    (flags & GET_LATEST || r->options.later_versions ||
		(r->options.max_age >= 0 &&
		    index_time(r, l, NULL) > stored->latest_at)))
		return true;
	/*
	 * Nobody has called this version the latest.  If this run fetched it
	 * by name, taking it would make the answer depend on the input's order.
	 */
	return stored->latest_at == 0 &&
	    (flags & GET_LATEST || l->cached->serial > r->serial_before);
}

enum need
need_of(
    const struct request *request, const struct alias *alias, unsigned flags)
{
	const struct resolver *r = request->resolver;
	const struct result *result = &request->result;
	bool can_ask = r->sources->named_count > 0;

	if (result->error.status != STATUS_OK)
		return result->error.status == STATUS_NOT_CACHED && can_ask
		    ? NEED_RECORD
		    : NEED_NOTHING;
	/* Even with nobody to ask, so that the answer is marked stale. */
	if (refresh_is_due(request, alias))
		return NEED_REFRESH;
	if (can_ask && alias_leaves_version_open(alias) &&
	    later_version_is_wanted(request, flags))
		return NEED_LATEST;
	if (can_ask && r->options.upgrade &&
	    result->lookup.cached->record.level == LEVEL_RECORD)
		return NEED_BUNDLE;
	return NEED_NOTHING;
}

/* What is recent enough to end a fetch. */

static bool
is_recent_enough(const struct request *request, bool afresh, int64_t at)
{
	const struct resolver_options *options = &request->resolver->options;
	int64_t age = timestamp_now() - at;

	if (at >= request->round)
		return true;
	return !(afresh && options->refresh) && age <= INDEX_LIFETIME &&
	    (options->max_age < 0 || age <= options->max_age);
}

bool
time_is_current(const struct fetch *f, int64_t at)
{
	return is_recent_enough(f->request, f->afresh, at);
}

bool
index_comes_first(struct fetch *f)
{
	const struct coverage *coverage = index_coverage(f->resolver);
	/*
	 * An index that was harvested set by set is current only for papers in
	 * those sets.  We learn a new paper's categories from its record, so
	 * fetch that first and judge the index's age afterwards.
	 */
	bool may_be_current = f->lookup->cached == NULL && !f->afresh &&
	    coverage->lists.len > 0 && coverage_until(coverage) == 0;

	return !f->wants_latest || may_be_current ||
	    time_is_current(f, fetch_index_time(f));
}

/* Whether this run's list shows no change to a cached paper since that time. */
static bool
list_is_silent(const struct fetch *f, int64_t since)
{
	const struct news *news = &f->resolver->news;

	return f->lookup->cached != NULL && time_is_current(f, news->asked) &&
	    since >= news->since &&
	    strmap_get(&news->changed, buf_str(&f->id)).ptr == NULL;
}

bool
arxiv_is_due(struct fetch *f)
{
	const struct lookup *l = f->lookup;
	struct news *news = &f->resolver->news;

	/*
	 * The list's silence can second the registry's page, but not stand
	 * alone: our last answer may itself have missed a version.
	 */
	if (f->evidence.heard & 1U << WITNESS_PAGE && l->cached != NULL &&
	    list_is_silent(f, time_if_past(entry_time(l->cached, true))))
		return false;
	if (!l->indexed)
		return true;
	/* Only the latest version's number can be computed. */
	if (f->alias->version > 0 && f->alias->version < l->paper.version)
		return false;
	if (!time_is_current(f, fetch_index_time(f)))
		return true;
	/*
	 * A current entry has led nowhere, so the paper is probably not
	 * registered, like half of arXiv.  But it may have changed within the
	 * day, and for a few papers it costs little to find out.
	 */
	return !f->afresh && !time_is_current(f, l->paper.asked) &&
	    !time_is_current(f, news->asked) && news->rechecks++ < FEW_PAPERS;
}

/* One list of changes, in place of a request for each paper. */

int64_t
list_start_for(struct request *request, const struct alias *alias)
{
	struct resolver *r = request->resolver;
	const struct lookup *l = &request->result.lookup;
	bool is_refresh = need_of(request, alias, 0) == NEED_REFRESH;
	int64_t indexed = index_time(r, l, NULL), cached;

	if (r->sources->arxiv == NULL || !alias_leaves_version_open(alias) ||
	    is_recent_enough(
		request, is_refresh || r->options.refresh, indexed))
		return 0;
	if (!is_refresh)
		return coverage_until(index_coverage(r)) > 0 ? indexed : 0;
	cached = time_if_past(entry_time(l->cached, true));
	return cached > indexed ? cached : indexed;
}

/* Whether a list would serve the request, and none has yet. */
static bool
list_is_wanted(const struct request *request)
{
	const struct news *news = &request->resolver->news;

	return request->list_start > 0 && !request->done &&
	    (news->asked < request->round || request->list_start < news->since);
}

/* A list costs a turn at arXiv for each page, and saves one for each paper. */
static bool
list_is_cheaper(const struct resolver *r, int64_t since, size_t papers)
{
	return r->options.sources.arxiv_interval == 0 ||
	    harvest_pages_since(since) <= papers;
}

/*
 * Drops the papers that need too long a list, until the rest are worth
 * theirs.  Returns the day on which it starts, or 0 if too few are left.
 */
static int64_t
list_choose(struct resolver *r)
{
	int64_t complete = coverage_until(index_coverage(r)), since;
	size_t papers, served = r->count;

	do {
		papers = served;
		served = 0;
		since = INT64_MAX;
		for (size_t i = 0; i < r->count; i++) {
			const struct request *request =
			    r->window[(r->first + i) % LIMIT_WINDOW];
			int64_t start = request->list_start;

			if (!list_is_wanted(request) ||
			    !list_is_cheaper(r, start, papers))
				continue;
			served++;
			if (start < since)
				since = start;
		}
	} while (served < papers && served > FEW_PAPERS);
	/*
	 * Start from the day up to which the index is complete instead, if that
	 * longer list is still cheaper than asking: it brings the whole index
	 * up to date.
	 */
	if (complete > 0 && complete < since &&
	    list_is_cheaper(r, complete, served))
		since = complete;
	return served > FEW_PAPERS ? since - since % DAY : 0;
}

static bool
change_visit(struct str id, const struct paper *paper, void *arg)
{
	struct resolver *r = arg;
	struct cache_entries cached = { 0 };
	struct error err;
	/* If the cache cannot be read, the paper may be in it. */
	bool is_cached = cache_find(r->store->cache, ALIAS_ARXIV, id, &cached,
			     &err) != STATUS_OK ||
	    cached.count > 0;

	(void)paper;
	r->news.progressed = monotonic_now();
	if (is_cached)
		strmap_put(&r->news.changed, id, STR(""));
	cache_entries_free(&cached);
	return is_cached;
}

/* It has a task of its own, so that those who wait for it can give up. */
static void
list_read(void *arg)
{
	struct resolver *r = arg;
	struct news *news = &r->news;
	struct changes list = { .url = r->sources->arxiv->base.ptr,
		.policy = r->sources->arxiv->policy,
		.since = news->reading_since,
		.visit = change_visit,
		.arg = r };
	int64_t asked = timestamp_now();
	char date[TIMESTAMP_SIZE];
	struct error err;

	/* On some days arXiv changes everything; give up on such a list. */
	list.max_pages = (unsigned)(harvest_pages_since(list.since) + r->count);
	report_printf(REPORT_NOTE, "asking arXiv what has changed since %.*s",
	    (int)DATE_LENGTH, timestamp_format(list.since, date));
	if (harvest_changes(&list, r->net, r->store->index, &err) !=
		STATUS_OK &&
	    !task_cancelled())
		report_printf(REPORT_NOTE,
		    "arXiv's list of changes could not be read (%s); asking about each paper instead",
		    err.text);
	news->reading_since = 0;
	news->coverage_is_read = false;
	task_wake_all(&news->list_awaited);
	if (list.until == 0) {
		news->failed_at = asked;
		return;
	}
	news->since = list.since;
	news->until = list.until;
	news->asked = asked;
}

/*
 * A new paper can do without the list, so it waits only while that is making
 * progress.  A refresh would have to ask arXiv anyway, and so is more patient.
 */
static void
list_await(struct fetch *f)
{
	struct resolver *r = f->resolver;
	int64_t patience =
	    (r->options.net.timeout + r->options.sources.arxiv_interval) *
	    (f->afresh ? REFRESH_PATIENCE : 1);
	int64_t left;

	r->at_arxiv++;
	while (r->news.reading_since != 0 &&
	    (left = r->news.progressed + patience - monotonic_now()) > 0 &&
	    task_wait(&r->news.list_awaited, left))
		continue;
	r->at_arxiv--;
}

void
changes_consult(struct fetch *f)
{
	struct resolver *r = f->resolver;
	struct news *news = &r->news;
	struct lookup *l = f->lookup;
	int64_t indexed;
	struct error err;

	if (news->reading_since == 0 && list_is_wanted(f->request) &&
	    news->failed_at < f->request->round &&
	    (news->reading_since = list_choose(r)) != 0) {
		news->progressed = monotonic_now();
		if (task_has_thread())
			task_start(list_read, r);
		else
			list_read(r);
	}
	list_await(f);
	if (f->last_list != news->asked)
		lookup_read_paper(l, r->store, buf_str(&f->id));
	f->last_list = news->asked;

	/*
	 * The list renews a loaded index as a whole, but not one that is busy
	 * or that holds only single papers.  Record there that this entry was
	 * confirmed, so that the next list need go back no further.
	 */
	indexed = index_time(r, l, NULL);
	if (l->indexed && indexed < news->asked && list_is_silent(f, indexed)) {
		l->paper.asked = news->asked;
		if (index_put(r->store->index, &l->paper, &err) != STATUS_OK)
			store_index_failed(r->store, &err);
	}
}

void
news_free(struct news *news)
{
	coverage_free(&news->coverage);
	strmap_free(&news->changed);
}

/* The evidence of one fetch. */

/*
 * A refresh wants the word of someone who knows: the registry by alias, or
 * arXiv.  The registry's page may link only to an old version, and any mirror
 * may lag.
 */
static bool
witness_is_conclusive(const struct fetch *f, enum witness witness, int64_t at)
{
	if (witness == WITNESS_ARXIV)
		return time_is_current(f, at);
	return witness == WITNESS_REGISTRY || !f->afresh;
}

void
evidence_add(struct fetch *f, enum witness witness, int64_t at)
{
	struct evidence *evidence = &f->evidence;

	if (at > evidence->at)
		evidence->at = at;
	evidence->heard |= 1U << witness;
	evidence->conclusive |= witness_is_conclusive(f, witness, at);
}

bool
evidence_is_doubtful(const struct fetch *f)
{
	const struct evidence *evidence = &f->evidence;
	unsigned heard = evidence->heard;

	/* An interrupted fetch leaves questions unasked. */
	if (task_cancelled())
		return true;
	/* One answer of the registry's makes up for its other routes. */
	if (heard & 1U << WITNESS_PAGE)
		heard |= 1U << WITNESS_REGISTRY;
	/*
	 * WITNESS_ARXIV is also heard from an old entry of the index, which
	 * must not cancel a failure to reach arXiv now.
	 */
	heard &= ~(1U << WITNESS_ARXIV);
	if (evidence->conclusive &&
	    f->best.record->version >= lookup_latest_version(f->lookup) &&
	    (evidence->unseen == 0 || !(heard & 1U << WITNESS_PAGE)))
		return false;
	return (evidence->failed & ~heard) != 0 || evidence->unseen != 0;
}

void
evidence_stamp(
    struct fetch *f, const struct record *record, struct freshness *freshness)
{
	const struct lookup *l = f->lookup;

	if (!f->wants_latest)
		return;
	if (!evidence_is_doubtful(f))
		freshness->latest_at = f->evidence.at;
	/* If the question is left open, the cached answer keeps its age. */
	if (freshness->latest_at == 0 && l->cached != NULL &&
	    digest_eq(&record->digest, &l->cached->record.digest))
		freshness->checked_at = 0;
}
