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

/* So many papers are asked about one by one, without looking for a shortcut. */
#define FEW_PAPERS 4

/* The cached answer. */

/* A stored time in the future comes from a wrong clock, and proves nothing. */
static int64_t
time_if_past(int64_t at)
{
	return at <= timestamp_now() ? at : 0;
}

int64_t
entry_time(const struct cache_entry *cached, bool as_latest)
{
	const struct freshness *stored = &cached->freshness;
	/* Failing all else, a version was the latest when it got its number. */
	int64_t latest_at =
	    stored->latest_at > 0 ? stored->latest_at : cached->record.created;

	return as_latest && latest_at < stored->checked_at ? latest_at
							   : stored->checked_at;
}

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
	const struct resolver *r = request->resolver;
	const struct lookup *l = &request->result.lookup;
	const struct freshness *stored = &l->cached->freshness;

	if (stored->latest_at >= request->round)
		return false;
	if (l->indexed && l->paper.version > l->cached->record.version &&
	    (flags & GET_LATEST || r->options.later_versions ||
		r->options.max_age >= 0))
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

/* The times of sources. */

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
	if (!r->news.coverage_is_read)
		coverage_read(r->store->index, &r->news.coverage);
	r->news.coverage_is_read = true;
	return &r->news.coverage;
}

int64_t
index_time(struct resolver *r, const struct lookup *l)
{
	const struct news *news = &r->news;
	int64_t at;

	if (!l->indexed)
		return 0;
	at = time_if_past(coverage_of(index_coverage(r), &l->paper,
	    l->cached != NULL ? l->cached->record.primary_cat : STR("")));
	/* The index goes by arXiv's clock, and this run by our own. */
	return at >= news->until && at < news->asked ? news->asked : at;
}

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
arxiv_is_due(struct fetch *f)
{
	const struct lookup *l = f->lookup;
	struct news *news = &f->resolver->news;

	if (f->evidence.heard & 1U << WITNESS_NO_NEWS)
		return false;
	if (!l->indexed)
		return true;
	/* Only the latest version's number can be computed. */
	if (f->alias->version > 0 && f->alias->version < l->paper.version)
		return false;
	if (!time_is_current(f, index_time(f->resolver, l)))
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
list_start_for(struct request *request)
{
	struct resolver *r = request->resolver;
	const struct lookup *l = &request->result.lookup;
	bool is_refresh = need_of(request, request->alias, 0) == NEED_REFRESH;
	int64_t indexed = index_time(r, l), cached;

	if (r->sources->arxiv == NULL ||
	    !alias_leaves_version_open(request->alias) ||
	    is_recent_enough(
		request, is_refresh || r->options.refresh, indexed))
		return 0;
	/* To bring a loaded index up to date, leave no gap in it. */
	if (l->indexed && l->paper.asked == 0 &&
	    coverage_until(index_coverage(r)) > 0)
		return coverage_until(index_coverage(r));
	if (!is_refresh)
		return 0;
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

/*
 * A list costs a request for each page, and saves one for each paper that it
 * serves.  Drops the papers that need too long a list, until the rest are worth
 * theirs.  Returns false if too few are left.
 */
static bool
list_choose(const struct resolver *r, struct changes *list)
{
	bool is_paced = r->options.sources.arxiv_interval > 0;
	size_t papers, served = r->count;

	do {
		papers = served;
		served = 0;
		list->since = INT64_MAX;
		for (size_t i = 0; i < r->count; i++) {
			const struct request *request =
			    r->window[(r->first + i) % LIMIT_WINDOW];
			int64_t start = request->list_start;

			if (!list_is_wanted(request) ||
			    (is_paced && harvest_pages_since(start) > papers))
				continue;
			served++;
			if (start < list->since)
				list->since = start - start % DAY;
		}
	} while (served < papers && served > FEW_PAPERS);
	return served > FEW_PAPERS;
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
	if (is_cached)
		strmap_put(&r->news.changed, id, STR(""));
	cache_entries_free(&cached);
	return is_cached;
}

static void
list_read(struct resolver *r, struct changes *list)
{
	struct news *news = &r->news;
	int64_t asked = timestamp_now();
	char date[TIMESTAMP_SIZE];
	struct error err;

	list->url = r->sources->arxiv->base.ptr;
	list->policy = r->sources->arxiv->policy;
	/* On some days arXiv changes everything; give up on such a list. */
	list->max_pages =
	    (unsigned)(harvest_pages_since(list->since) + r->count);
	list->visit = change_visit;
	list->arg = r;
	report_printf(REPORT_NOTE, "asking arXiv what has changed since %.*s",
	    (int)DATE_LENGTH, timestamp_format(list->since, date));
	news->listing = true;
	if (harvest_changes(list, r->net, r->store->index, &err) != STATUS_OK &&
	    !task_cancelled())
		report_printf(REPORT_NOTE,
		    "arXiv's list of changes could not be read (%s); asking about each paper instead",
		    err.text);
	news->listing = news->coverage_is_read = false;
	task_wake_all(&news->list_awaited);
	if (list->until == 0) {
		news->failed_at = asked;
		return;
	}
	news->since = list->since;
	news->until = list->until;
	news->asked = asked;
}

void
changes_consult(struct fetch *f)
{
	struct resolver *r = f->resolver;
	struct news *news = &r->news;
	struct lookup *l = f->lookup;
	struct changes list = { 0 };
	int64_t last_list = news->asked;

	r->at_arxiv++;
	while (news->listing && task_wait(&news->list_awaited, TASK_FOREVER))
		continue;
	if (list_is_wanted(f->request) && news->failed_at < f->request->round &&
	    !task_cancelled() && list_choose(r, &list))
		list_read(r, &list);
	r->at_arxiv--;
	if (news->asked != last_list)
		lookup_read_paper(l, r->store, buf_str(&f->id));

	if (l->cached != NULL && time_is_current(f, news->asked) &&
	    time_if_past(entry_time(l->cached, true)) >= news->since &&
	    strmap_get(&news->changed, buf_str(&f->id)).ptr == NULL)
		evidence_add(f, WITNESS_NO_NEWS, news->asked);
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
 * arXiv.  The registry's page may link to an old version only, and any mirror
 * may lag.  The list's silence dates from our last answer, when arXiv may have
 * had a version that the registry had yet to number.
 */
static bool
witness_is_conclusive(const struct fetch *f, enum witness witness, int64_t at)
{
	if (witness == WITNESS_ARXIV)
		return time_is_current(f, at);
	return witness == WITNESS_REGISTRY ||
	    (witness != WITNESS_NO_NEWS && !f->afresh);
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
	/* An old index does not make up for arXiv itself. */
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
