/*
 * Asking the sources for one alias.  Read numbers_find, near the end, first: it
 * lists the ways to a number in the order in which they are tried.
 *
 * That list is gone through twice at most.  The first pass gives each source
 * one try while another is still to be asked, so that a bad source never holds
 * up a good one, and leaves out the routes that a host is known to lack.  The
 * second pass, if one is needed, makes the requests that the first did not
 * finish.
 */

#include "base/timestamp.h"
#include "resolve/private.h"

static bool
has_latest_known(const struct fetch *f)
{
	return f->best.record != NULL &&
	    (!f->wants_latest ||
		f->best.record->version >= lookup_latest_version(f->lookup));
}

/* Whether nobody who is left to ask could better the record that was found. */
static bool
is_done(const struct fetch *f)
{
	return task_cancelled() ||
	    (has_latest_known(f) &&
		(!f->wants_latest || f->evidence.conclusive));
}

/* As step_ask, for a route from the alias, which the host may lack. */
static bool
finder_ask(struct fetch *f, struct step step, struct str name,
    struct route_answer *answer)
{
	struct source *source = step.attempt->source;
	unsigned bit = 1U << (step.route - routes);
	bool has_answer = f->best.record != NULL && !evidence_is_doubtful(f) &&
	    time_is_current(f, f->evidence.at);

	if (!(step.route->served_by & source->kind) || is_done(f))
		return false;
	if (!f->second_pass && route_is_missing(source, step.route, f->kind)) {
		step.attempt->deferred |= bit;
		f->deferred = true;
		return false;
	}
	if (step.attempt->deferred & bit && has_answer)
		return false;
	return step_ask(f, step, name, answer);
}

/* Returns whether the candidate is now known to be a record of the paper. */
static bool
bundle_fetch(struct fetch *f, size_t candidate)
{
	candidate_fetch(f, candidate, false);
	return candidate != NO_CANDIDATE && f->candidates[candidate].bound;
}

/* The same for a candidate that step has named. */
static bool
lead_follow(struct fetch *f, struct step step, size_t candidate)
{
	if (candidate != NO_CANDIDATE)
		f->candidates[candidate].named_by = step;
	return bundle_fetch(f, candidate);
}

/* A route from the alias has led to a record of the paper. */
static void
finder_credit(struct fetch *f, struct step step)
{
	struct source *source = step.attempt->source;
	enum witness witness = source->kind == SOURCE_MIRROR ? WITNESS_MIRROR
	    : step.route->key == BY_PAGE                     ? WITNESS_PAGE
							     : WITNESS_REGISTRY;

	route_score_hit(source, step.route, f->kind);
	evidence_add(f, witness,
	    source_time(f->resolver, source, step.attempt->signed_at));
}

static void
alias_routes_try(struct fetch *f, unsigned kinds)
{
	struct str name = buf_str(&f->name);
	struct route_answer answer;

	for (struct attempt *a = f->attempts; a < f->end; a++) {
		if (!(a->source->kind & kinds) ||
		    !route_can_ask(a->source, name))
			continue;
		for (const struct route *const *route = routes_by_alias;
		     *route != NULL && !a->has_answered; route++) {
			struct step step = { a, *route, NO_CANDIDATE };
			size_t candidate;

			if (!finder_ask(f, step, name, &answer))
				continue;
			candidate = document_use(f, step);
			if (candidate != NO_CANDIDATE &&
			    (a->has_answered ? f->candidates[candidate].bound
					     : lead_follow(f, step, candidate)))
				finder_credit(f, step);
		}
	}
}

static struct str
page_name(const struct fetch *f)
{
	return f->alias->kind == ALIAS_NUMBER
	    ? str_head(alias_value(f->alias), NUMBER_SHORTEST)
	    : buf_str(&f->id);
}

/* The number that the heading abbreviates, if it is known here or linked. */
static size_t
heading_candidate(struct fetch *f, const struct route_answer *page)
{
	const struct lookup *l = f->lookup;
	struct str prefix = str_from(page->short_number);

	if (prefix.len == 0)
		return NO_CANDIDATE;
	if (page->number_count > 0 &&
	    str_starts(str_from(page->numbers[0]), prefix))
		return candidate_add(f, page->numbers[0], false);
	if (l->cached != NULL &&
	    number_has_prefix(&l->cached->record.digest, prefix))
		return candidate_add_digest(f, &l->cached->record.digest);
	if (l->indexed && number_has_prefix(&l->paper.digest, prefix))
		return candidate_add_digest(f, &l->paper.digest);
	return NO_CANDIDATE;
}

/*
 * Follows the registry's page.  Its links may lead to other papers and to
 * several versions, so all are followed unless the heading settles which is
 * meant.
 */
static void
page_follow(struct fetch *f, struct step step, const struct route_answer *page)
{
	const struct cache_entry *cached = f->lookup->cached;
	struct error why = { STATUS_NOT_FOUND, "it leads to no such record" };
	const struct record *held;
	bool bound;

	if (page->id.len > 0 || page->short_number[0] != '\0')
		route_score_hit(step.attempt->source, step.route, f->kind);
	if (f->id.len == 0)
		buf_set(&f->id, page->id);
	f->page_version = page->version;
	buf_free(&f->transfer.body);
	bound = lead_follow(f, step, heading_candidate(f, page));
	if (!bound || !has_latest_known(f))
		for (size_t i = 0; i < page->number_count && !is_done(f); i++)
			bound |= lead_follow(
			    f, step, candidate_add(f, page->numbers[i], false));

	held = f->best.record != NULL || cached == NULL ? f->best.record
							: &cached->record;
	if (f->wants_latest && held != NULL && page->version > held->version) {
		error_set(&why, STATUS_NETWORK,
		    "the page names v%u, whose record could not be had",
		    page->version);
		bound = false;
	}
	if (bound) {
		finder_credit(f, step);
		return;
	}
	/* A failure is reported under the URL of the last request. */
	route_request(
	    step.route, step.attempt->source, page_name(f), &f->transfer);
	step_fail(f, step, &why);
}

static void
page_try(struct fetch *f)
{
	struct route_answer page;
	struct str name = page_name(f);

	for (struct attempt *a = f->attempts; a < f->end; a++) {
		struct step step = { a, &routes[ROUTE_PAPER_PAGE],
			NO_CANDIDATE };

		if (name.len > 0 && finder_ask(f, step, name, &page))
			page_follow(f, step, &page);
	}
}

/* Tries a number that was computed from arXiv's metadata. */
static void
computed_try(struct fetch *f, const struct digest *digest)
{
	if (is_done(f) || !lookup_computed_fits(f->lookup, f->alias, digest))
		return;
	bundle_fetch(f, candidate_add_digest(f, digest));
	evidence_add(f, WITNESS_ARXIV, fetch_index_time(f));
}

/* The registry may leave a licence empty, which gives another number. */
static void
unlicensed_try(struct fetch *f)
{
	const struct paper *paper = &f->lookup->paper;

	if (f->best.record == NULL || f->best.record->version < paper->version)
		computed_try(f, &paper->unlicensed);
}

/* If the cached record has no licence, that number is the one to confirm. */
static void
index_try(struct fetch *f)
{
	const struct lookup *l = f->lookup;
	char number[NUMBER_SIZE];

	if (l->indexed && l->cached != NULL &&
	    number_has_prefix(&l->cached->record.digest,
		str_from(number_from_digest(&l->paper.unlicensed, number))))
		unlicensed_try(f);
	computed_try(f, &l->paper.digest);
}

static bool
any_source_is_up(const struct fetch *f)
{
	for (struct attempt *a = f->attempts; a < f->end; a++)
		if (!net_is_down(
			f->resolver->net, a->source->base, a->source->policy))
			return true;
	return false;
}

/* arXiv is slow to ask, so it is asked only if its answer could be used. */
static void
arxiv_try(struct fetch *f)
{
	struct attempt arxiv = { .source = f->resolver->sources->arxiv };
	struct error why;
	enum status status;

	if (arxiv.source == NULL || f->arxiv_asked || f->id.len == 0 ||
	    is_done(f) || !any_source_is_up(f) || !arxiv_is_due(f))
		return;
	f->arxiv_asked = true;
	status = arxiv_ask(
	    f->resolver, buf_str(&f->id), f->lookup, &f->transfer, &why);
	if (status == STATUS_OK) {
		index_try(f);
		return;
	}
	f->arxiv_lacks = status == STATUS_NOT_FOUND;
	step_fail(f,
	    (struct step){ &arxiv, &routes[ROUTE_ARXIV], NO_CANDIDATE }, &why);
}

static void
cached_number_try(struct fetch *f)
{
	if (f->lookup->cached != NULL && f->best.record == NULL)
		bundle_fetch(f,
		    candidate_add_digest(f, &f->lookup->cached->record.digest));
}

static bool
registry_has_spoken(const struct fetch *f)
{
	return f->evidence.heard &
	    (1U << WITNESS_REGISTRY | 1U << WITNESS_PAGE);
}

/* Every way to a number, the cheapest first.  Each does nothing once done. */
static void
numbers_find(struct fetch *f)
{
	/* Any mirror may lag, so a refresh asks them all, and last. */
	bool mirrors_last = f->afresh && f->wants_latest;
	bool index_first = index_comes_first(f);

	if (index_first)
		index_try(f);
	alias_routes_try(f, mirrors_last ? SOURCE_REGISTRY : SOURCES_NAMED);
	page_try(f);
	if (index_first)
		unlicensed_try(f);
	arxiv_try(f);
	/* An old index is of use only where the registry has said no more. */
	if (!registry_has_spoken(f) || !has_latest_known(f))
		index_try(f);
	unlicensed_try(f);
	if (!mirrors_last)
		return;
	if (f->resolver->sources->registry != NULL)
		cached_number_try(f);
	if (!registry_has_spoken(f))
		alias_routes_try(f, SOURCE_MIRROR);
}

static void
sources_ask(struct fetch *f)
{
	/* The second pass returns to candidates that a failure left open. */
	for (size_t i = 0; i < f->candidate_count && !is_done(f); i++)
		bundle_fetch(f, i);
	if (!alias_is_full_number(f->alias) &&
	    (f->wants_latest || f->need == NEED_RECORD))
		numbers_find(f);
	if (f->need != NEED_LATEST)
		cached_number_try(f);
	/* A lone record will do only if nobody has a bundle. */
	for (size_t i = 0; i < f->candidate_count && !has_latest_known(f) &&
	     (f->best.record == NULL || !registry_has_spoken(f));
	     i++)
		candidate_fetch(f, i, true);
}

/* A route that missed, at a host that then had the record, may not exist. */
static void
misses_score(struct fetch *f)
{
	for (struct attempt *a = f->attempts; a < f->end; a++) {
		bool proven = f->best.record != NULL && f->best.attempt == a;
		/*
		 * A brief fetch ends before the catalogs find the DOI's paper,
		 * so it never learns whether the registry had it.  Its misses
		 * count regardless.
		 */
		bool likely = f->briefly && a->source->kind == SOURCE_REGISTRY;

		for (size_t i = 0; i < ROUTE_COUNT; i++)
			if ((proven || likely) && a->missed & 1U << i)
				route_score_miss(
				    a->source, &routes[i], f->kind, proven);
	}
}

/* Nobody has a bundle, so the lone record becomes the answer. */
static void
lone_accept(struct fetch *f)
{
	struct download displaced = f->best;
	struct step named_by = f->candidates[f->lone.candidate].named_by;

	f->best = f->lone;
	f->lone = displaced;
	if (named_by.route != NULL &&
	    f->best.record->version >= f->page_version)
		finder_credit(f, named_by);
}

const struct record *
fetch_seek(struct fetch *f)
{
	const struct resolver_options *options = &f->resolver->options;
	struct lookup *l = f->lookup = &f->request->result.lookup;

	f->afresh = f->need == NEED_REFRESH ||
	    (f->need == NEED_RECORD &&
		(options->refresh || options->max_age == 0));
	f->impatient = f->briefly && !f->afresh;
	f->wants_latest =
	    f->need != NEED_BUNDLE && alias_leaves_version_open(f->alias);
	f->failure.status = STATUS_NOT_CACHED;
	/* A DOI that the index knows is asked for as its arXiv id. */
	f->kind = l->via.len > 0 ? ALIAS_ARXIV : f->alias->kind;
	if (l->via.len > 0)
		buf_add(&f->name, buf_str(&l->via));
	else
		alias_path_name(f->alias, &f->name);
	buf_set(&f->id, lookup_arxiv_id(l, f->alias));
	f->last_list = f->resolver->news.asked;
	attempts_list(f);
	if (alias_is_full_number(f->alias))
		f->candidates[candidate_add(f, f->alias->value, true)]
		    .asserted = true;
	if (f->wants_latest && f->id.len > 0)
		changes_consult(f);

	sources_ask(f);
	f->second_pass = !is_done(f) && !f->impatient &&
	    (f->postponed || (f->deferred && !f->briefly));
	if (f->second_pass)
		sources_ask(f);
	misses_score(f);
	if (lone_is_usable(f) &&
	    (f->best.record == NULL ||
		f->lone.record->version > f->best.record->version))
		lone_accept(f);
	return f->best.record;
}
