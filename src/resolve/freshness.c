/*
 * A bare id or a DOI asks which version is the latest, and a source that
 * confirms one number has not answered that.  So a cached record has two times,
 * and a fetch keeps track of who has spoken to the question, and who failed to.
 */

#include "resolve/freshness.h"
#include "base/timestamp.h"
#include "match/names.h"
#include "match/ranking.h"

/* What was confirmed in this round is fresh, however often it is named. */
static bool
refresh_is_due(const struct resolver_options *options,
    const struct lookup *lookup, const struct alias *alias, int64_t round)
{
	int64_t now, at;

	if (!options->refresh && options->max_age < 0)
		return false;
	now = timestamp_now();
	at = lookup_answered_at(lookup, alias, now);
	if (options->refresh || options->max_age == 0)
		return at < round;
	return at == 0 || now - at > options->max_age;
}

/*
 * A version that was fetched by name may not be the latest.  It does not pass
 * for that if this run fetched it, since the answer would then hang on the
 * order of the list; nor under review, if the reference gives another title.
 */
static bool
latest_is_wanted(const struct needs *needs, const struct result *result,
    const struct alias *alias)
{
	const struct lookup *l = &result->lookup;
	const struct record *record = &l->cached->record;
	bool is_new = l->cached->freshness.checked_at >= needs->started,
	     unasked;

	if ((!is_new && !needs->options->review) ||
	    !alias_leaves_version_open(alias) ||
	    (l->indexed && l->paper.version <= record->version))
		return false;
	unasked = lookup_answered_at(l, alias, INT64_MAX) == 0;
	if (is_new)
		return unasked;
	return (unasked || l->indexed) &&
	    title_differs(&result->reference, record->title);
}

bool
goal_choose(const struct needs *needs, const struct result *result,
    const struct alias *alias, int64_t round, enum goal *goal)
{
	bool can_ask = needs->sources->named_count > 0;

	if (refresh_is_due(needs->options, &result->lookup, alias, round))
		*goal = GOAL_REFRESH;
	else if (can_ask && latest_is_wanted(needs, result, alias))
		*goal = GOAL_LATEST;
	else if (can_ask && needs->options->upgrade &&
	    result->lookup.cached->record.level == LEVEL_RECORD)
		*goal = GOAL_UPGRADE;
	else
		return false;
	return true;
}

static void
name_count(struct str name, void *count)
{
	(void)name;
	++*(size_t *)count;
}

/* The registry sorts the authors, and only arXiv knows their order. */
bool
authors_are_wanted(const struct needs *needs, const struct lookup *lookup)
{
	const struct record *record = &lookup->cached->record;
	size_t count = 0;

	if (!needs->options->authors || needs->sources->arxiv == NULL ||
	    record_arxiv_id(record).ptr == NULL ||
	    (lookup->indexed &&
		(lookup->paper.authors.len > 0 || lookup->paper.asked > 0)))
		return false;
	names_each(record->authors, name_count, &count);
	return record->authors.ptr == NULL || count > 1 ||
	    needs->options->review;
}

/* A mirror's failure counts only with no registry, and no other's answer. */
bool
latest_note_failure(struct fetch *f, const struct error *why)
{
	const struct step *step = f->step;
	enum source_kind kind = step->attempt->source->kind;
	bool counts = kind == SOURCE_REGISTRY ||
	    (kind == SOURCE_MIRROR && f->fetcher->sources->registry == NULL &&
		!f->latest.from_others);

	if (kind == SOURCE_ARXIV)
		f->latest.arxiv_failed = true;
	else if (counts && step->route->key != BY_NUMBER)
		f->latest.finder_failed = true;
	else if (counts && !plan_number_is_cached(&f->plan) &&
	    (step->route->confirmed || why->status == STATUS_REJECTED))
		f->latest.unseen |= 1U << step->candidate;
	else
		return false;
	return true;
}

void
latest_note_record(struct fetch *f, const struct record *record)
{
	const struct cache_entry *cached = f->lookup->cached;
	const struct step *from = plan_finder(&f->plan);
	const struct sources *sources = f->fetcher->sources;

	if (from->route == NULL ||
	    (cached != NULL && record->version < cached->record.version))
		return;
	if (from->attempt->source == sources->registry &&
	    !plan_found_on_page(&f->plan))
		f->latest.from_registry = true;
	else
		f->latest.from_others = true;
	if (from->attempt->source == sources->registry ||
	    sources->registry == NULL)
		f->latest.finder_failed = false;
}

bool
latest_is_doubtful(const struct fetch *f, unsigned version)
{
	const struct latest *l = &f->latest;

	if (version >= lookup_latest_version(f->lookup) &&
	    (!f->plan.afresh || l->from_registry || l->from_arxiv))
		return false;
	return l->finder_failed || l->arxiv_failed || l->unseen != 0;
}

bool
latest_is_confirmed(const struct fetch *f, unsigned version)
{
	const struct latest *l = &f->latest;

	return !latest_is_doubtful(f, version) &&
	    (!f->plan.afresh || l->from_registry || l->from_arxiv ||
		l->from_others);
}

bool
record_is_conclusive(const struct fetch *f, const struct record *record)
{
	const struct plan *plan = &f->plan;

	if (!plan_wants_latest(plan))
		return true;
	if (record->version < lookup_latest_version(f->lookup))
		return false;
	/* A page may link to a later version further down, or not at all. */
	if (plan_found_on_page(&f->plan) &&
	    (plan->afresh || plan->number_next < plan->number_count))
		return false;
	/* Any mirror may lag, so one does not speak for the rest. */
	if (plan->afresh && plan_mirror_follows(plan))
		return false;
	return latest_is_confirmed(f, record->version);
}
