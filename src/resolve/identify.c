/*
 * From a DOI, a title or running text to an arXiv paper.
 *
 * The cache, the index and the catalogs only propose papers.  Each is fetched,
 * and the judge decides from the signed record, or from arXiv's metadata if
 * there is none: a good signature on the wrong paper is the worst result.
 *
 * A search is run with rising effort until it succeeds: first from what is on
 * this machine, so that a link which holds is asked for only once; then at the
 * reliable catalogs; then at the throttled ones; and last, patiently, at any
 * that failed.  Running it again repeats no request and no fetch.
 */

#include <stdlib.h>

#include "base/str.h"
#include "base/timestamp.h"
#include "resolve/identify.h"
#include "resolve/sources.h"
#include "search/search.h"

struct identifier {
	const struct catalog_options *options;
	struct inquirer *inquirer;
	struct store *store;
};

/* What all the searches for one reference share. */
struct job {
	struct identifier *identifier;
	struct request *request;
	struct result *result;
	struct identity *identity;
	bool suggest_only; /* the request has its answer; fetch nothing */
	struct buf held;   /* the arXiv id that the request last fetched */

	/* For the message, if no paper is found. */
	struct error fetch_error; /* the worst failure of a fetch */
	struct buf refusal;       /* of a catalog's link for the DOI */
	unsigned answered;        /* a bit for each catalog */
	bool inconclusive;        /* one that failed might have known */
	/*
	 * Whether a reliable catalog that speaks for arXiv has answered at all,
	 * and about a title.  The first makes the throttled catalogs
	 * dispensable, and the second all others.
	 */
	bool arxiv_answered, arxiv_searched;
};

/* A search for the papers that fit a reference's title, people and place. */
struct title_search {
	const struct reference *subject;
	struct inquiry inquiry;
	struct ranking papers;   /* as arXiv or the registry describes them */
	struct ranking doubtful; /* papers that can only be suggested */
	struct ranking others;   /* as other catalogs describe them */
	struct strmap guessed;   /* ids fetched on such a catalog's word */
	struct strmap refused;   /* ids whose records did not fit */
	bool exhaustive;         /* no twin of a title remains to be found */
};

/* A search for the paper that has a DOI. */
struct doi_search {
	struct str doi;
	const struct reference *cited;
	struct inquiry works, preprints;
	struct strmap fetched;
	/* The best description of the DOI, or NULL; and that as a reference. */
	const struct work *work;
	bool from_agency;
	struct reference described;
	struct title_search by_title; /* for described */
};

struct identifier *
identifier_new(const struct catalog_options *options, struct store *store,
    struct net *net, const struct policy *arxiv, int64_t max_age)
{
	struct identifier *identifier = xmalloc(sizeof(*identifier));

	*identifier = (struct identifier){ options,
		inquirer_new(options, store->index, net, arxiv, max_age),
		store };
	return identifier;
}

void
identifier_free(struct identifier *identifier)
{
	if (identifier != NULL)
		inquirer_free(identifier->inquirer);
	free(identifier);
}

/* Asking the catalogs. */

static bool
can_ask(const struct job *job, enum question question, bool for_arxiv)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
		if (inquirer_can_ask(job->identifier->inquirer, id, question) &&
		    (catalogs[id]->speaks_for_arxiv || !for_arxiv))
			return true;
	return false;
}

static const struct listing *
ask(struct job *job, struct inquiry *inquiry, enum catalog_id id,
    enum effort effort)
{
	const struct catalog *catalog = catalogs[id];
	const struct listing *listing;

	if (catalog->throttled && job->arxiv_answered && effort == EFFORT_RETRY)
		effort = EFFORT_THROTTLED;
	if ((listing = inquiry_ask(inquiry, id, effort)) == NULL ||
	    inquiry->answers[id].failure != NULL)
		return listing;
	job->answered |= 1U << id;
	if (catalog->speaks_for_arxiv && !catalog->throttled &&
	    effort > EFFORT_RECALL) {
		job->arxiv_answered = true;
		job->arxiv_searched |= inquiry->question == QUESTION_TITLE;
	}
	return listing;
}

/* Notes that a catalog's failure has left open these questions, if any. */
static void
outage_note(struct job *job, const struct inquiry *inquiry, enum catalog_id id,
    unsigned questions)
{
	struct identity *identity = job->identity;
	const char *failure = inquiry->answers[id].failure;

	if (failure == NULL)
		return;
	if (identity->outage == NULL || (questions && !identity->unanswered)) {
		free(identity->outage);
		identity->outage = xasprintf(
		    "%s could not be asked: %s", catalogs[id]->label, failure);
	}
	identity->unanswered |= questions;
}

/*
 * Notes the failures of an inquiry that found no paper.  The question counts as
 * unanswered if every catalog that could answer it failed.
 */
static void
outages_note(struct job *job, const struct inquiry *inquiry, unsigned question)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
		if (inquiry->answers[id].failure == NULL &&
		    inquiry->answers[id].time > 0)
			question = 0;
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		bool missed = inquiry->answers[id].failure != NULL &&
		    !job->arxiv_searched &&
		    !(job->arxiv_answered && catalogs[id]->throttled);

		job->inconclusive |= missed;
		if (missed || question != 0)
			outage_note(job, inquiry, id, question);
	}
}

/* Fetching what is proposed. */

static void
answer_drop(struct job *job)
{
	request_clear(job->request);
	job->held.len = 0;
}

/* Keeps the worst failure of a fetch for the final message. */
static void
fetch_error_note(struct job *job, const struct error *error)
{
	if (failure_outranks(error->status, job->fetch_error.status))
		job->fetch_error = *error;
}

/* Fills gaps in the description of a paper from arXiv's word on it. */
static void
facts_complete(struct work *facts, const struct work *proposal)
{
	if (proposal->described_by == DESCRIBED_BY_CATALOG)
		return;
	if (facts->title.len == 0)
		facts->title = proposal->title;
	if (facts->authors.len == 0)
		facts->authors = proposal->authors;
	if (facts->dois.len == 0)
		facts->dois = proposal->dois;
	if (facts->year == 0)
		facts->year = proposal->year;
}

/*
 * Makes the proposed paper the request's answer for now, and describes it, by
 * the cached version that fits subject best.  The description has no title if
 * nothing reliable could be learned.  It lasts until the next fetch.
 */
static struct work
paper_fetch(struct job *job, const struct reference *subject,
    const struct work *proposal)
{
	struct result *result = job->result;
	const struct lookup *lookup = &result->lookup;
	const struct paper *paper;
	struct work facts;
	struct alias id;

	if (!str_eq(buf_str(&job->held), proposal->arxiv)) {
		answer_drop(job);
		buf_set(&job->held, proposal->arxiv);
		alias_set(&id, ALIAS_ARXIV, proposal->arxiv);
		request_get(job->request, &id, 0);
	}
	paper = lookup->indexed ? &lookup->paper : NULL;
	facts = work_from(
	    lookup->cached != NULL ? &lookup->cached->record : NULL, paper);
	for (size_t i = 0;
	     lookup->entries.count > 1 && i < lookup->entries.count; i++) {
		struct work version =
		    work_from(&lookup->entries.items[i].record, paper);

		if (judge(subject, &version).score >
		    judge(subject, &facts).score)
			facts = version;
	}
	facts.arxiv = proposal->arxiv;
	facts_complete(&facts, proposal);
	return facts;
}

/* An outage is never a miss, but a proposal's miss proves nothing. */
static void
paper_refuse(struct job *job)
{
	struct error error = job->result->error;

	if (error.status <= STATUS_NOT_FOUND)
		return;
	error_prefix(&error, "it may be arXiv:%s", buf_cstr(&job->held));
	fetch_error_note(job, &error);
}

/* Keeps the paper that was fetched last as the answer. */
static void
paper_accept(struct job *job, const struct work *facts, enum match match,
    const char *via)
{
	struct identity *identity = job->identity;
	struct result *result = job->result;

	identity->paper = listing_keep(&identity->kept, facts);
	identity->match = result->lookup.match = match;
	identity->via = via;
	result->arxiv = identity->paper->arxiv;
	if (result->error.status != STATUS_OK)
		error_prefix(
		    &result->error, "it is arXiv:%.*s", STR_ARG(result->arxiv));
}

/* The same, for a paper that was found from a DOI. */
static void
paper_accept_for(struct job *job, const struct doi_search *search,
    const struct work *facts, const char *via)
{
	const struct cache_entry *cached = job->result->lookup.cached;

	if (search->cited != &job->result->reference)
		paper_accept(job, facts, MATCH_TITLE, search->work->catalog);
	else if (cached != NULL &&
	    record_lists_doi(&cached->record, search->doi))
		paper_accept(job, facts, MATCH_SIGNED_ALIAS, NULL);
	else
		paper_accept(job, facts,
		    via != NULL ? MATCH_CATALOG : MATCH_ARXIV_METADATA, via);
}

static void
suggest(struct job *job, const struct work *work)
{
	struct identity *identity = job->identity;

	if (identity->suggestion_count == LIMIT_SUGGESTIONS ||
	    (job->suggest_only && str_eq(work->arxiv, job->result->arxiv)))
		return;
	for (size_t i = 0; i < identity->suggestion_count; i++)
		if (str_eq(identity->suggestions[i]->arxiv, work->arxiv))
			return;
	identity->suggestions[identity->suggestion_count++] =
	    listing_keep(&identity->kept, work);
}

/* Searching by title. */

static bool
local_offer(
    const struct cache_entry *cached, const struct paper *paper, void *arg)
{
	struct title_search *search = arg;
	struct work work =
	    work_from(cached != NULL ? &cached->record : NULL, paper);

	if (work.arxiv.len > 0)
		ranking_offer(&search->papers, search->subject, &work);
	return true;
}

/* Whether the reference's words may be sent, and could find a paper. */
static bool
may_be_sent(const struct reference *reference)
{
	return !reference->is_private && reference->type != WORK_SOFTWARE &&
	    reference->type != WORK_DATASET &&
	    !(reference->type == WORK_WEB_PAGE && reference->has_link);
}

/* Starts with what the cache and the index propose. */
static void
title_search_begin(struct job *job, struct title_search *search,
    const struct reference *subject)
{
	struct store *store = job->identifier->store;
	struct error err;

	*search = (struct title_search){ .subject = subject };
	inquiry_init(&search->inquiry, job->identifier->inquirer,
	    QUESTION_TITLE,
	    may_be_sent(subject) ? reference_title(subject) : STR_NONE);
	search->exhaustive = search->inquiry.text.len == 0 ||
	    !can_ask(job, QUESTION_TITLE, true) ||
	    index_is_loaded(store->index);
	if (search_propose(store->search, subject, local_offer, search, &err) !=
	    STATUS_OK)
		store_index_failed(store, &err);
}

static void
title_search_free(struct title_search *search)
{
	inquiry_free(&search->inquiry);
	ranking_free(&search->papers);
	ranking_free(&search->doubtful);
	ranking_free(&search->others);
	strmap_free(&search->guessed);
	strmap_free(&search->refused);
}

/*
 * Fetches a proposed paper.  A record may have no signed authors; then those
 * that a catalog gave with the title are better than none.
 */
static struct work
title_fetch(
    struct job *job, struct title_search *search, const struct work *proposal)
{
	struct work facts = paper_fetch(job, search->subject, proposal);

	for (size_t id = 0; id < CATALOG_COUNT; id++) {
		const struct listing *l = &search->inquiry.answers[id].listing;

		for (size_t i = 0; i < l->count && facts.authors.len == 0; i++)
			if (str_eq(l->works[i]->arxiv, facts.arxiv))
				facts.authors = l->works[i]->authors;
	}
	return facts;
}

/*
 * Only arXiv is believed about which title an id has.  If another catalog names
 * a paper that would fit, it competes as its record describes it.
 */
static void
guess_offer(
    struct job *job, struct title_search *search, const struct work *guess)
{
	struct work facts;

	if (job->suggest_only ||
	    judge(search->subject, guess).likeness != LIKENESS_SAME) {
		ranking_offer(&search->doubtful, search->subject, guess);
		return;
	}
	if (strmap_add(&search->guessed, guess->arxiv, "") != NULL)
		return;
	facts = title_fetch(job, search, guess);
	facts.catalog = guess->catalog;
	if (facts.title.len > 0) {
		ranking_offer(&search->papers, search->subject, &facts);
	} else {
		ranking_offer(&search->doubtful, search->subject, guess);
		ranking_offer(&search->others, search->subject, guess);
		paper_refuse(job);
	}
}

static void
listing_offer(
    struct job *job, struct title_search *search, const struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		const struct work *work = listing->works[i];

		if (work->arxiv.len == 0)
			ranking_offer(&search->others, search->subject, work);
		else if (strmap_get(&search->refused, work->arxiv).ptr != NULL)
			continue;
		else if (work->described_by == DESCRIBED_BY_CATALOG)
			guess_offer(job, search, work);
		else
			ranking_offer(&search->papers, search->subject, work);
	}
}

/* Moves the best paper, which its record has ruled out, to the doubtful. */
static void
best_demote(struct title_search *search, const struct work *facts)
{
	struct ranking rest = { 0 };

	strmap_put(&search->refused, facts->arxiv, STR(""));
	ranking_offer(&search->doubtful, search->subject, facts);
	for (size_t i = 1; i < search->papers.count; i++)
		ranking_offer(
		    &rest, search->subject, &search->papers.items[i].work);
	ranking_free(&search->papers);
	search->papers = rest;
}

/*
 * Whether one paper stands out and its record agrees.  A title with nothing
 * else must wait until a source that would know of a twin has been asked.
 */
static bool
best_confirm(struct job *job, struct title_search *search, struct work *facts)
{
	const struct ranked *best = &search->papers.items[0];

	while (search->papers.outcome == RANKING_CERTAIN &&
	    (search->exhaustive || best->judgement.agreements >= 2)) {
		if (job->suggest_only)
			return true;
		*facts = title_fetch(job, search, &best->work);
		facts->catalog = best->work.catalog;
		if (judge(search->subject, facts).likeness == LIKENESS_SAME)
			return true;
		paper_refuse(job);
		best_demote(search, facts);
	}
	return false;
}

static bool
is_ambiguous(const struct title_search *search)
{
	return search->papers.outcome == RANKING_AMBIGUOUS;
}

/* If it finds the paper, that has been fetched and facts describes it. */
static bool
title_search_run(struct job *job, struct title_search *search,
    enum effort effort, struct work *facts)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		bool lists_all = catalogs[id]->speaks_for_arxiv;
		const struct listing *listing;

		/* All that is remembered is weighed before any of it is used.
		 */
		if (effort > EFFORT_RECALL &&
		    (best_confirm(job, search, facts) || is_ambiguous(search)))
			return !is_ambiguous(search);
		if (effort > EFFORT_RECALL && !lists_all &&
		    search->papers.outcome == RANKING_CERTAIN)
			continue;
		if ((listing = ask(job, &search->inquiry, id, effort)) == NULL)
			continue;
		search->exhaustive |= lists_all;
		listing_offer(job, search, listing);
	}
	search->exhaustive |= effort >= EFFORT_THROTTLED;
	return best_confirm(job, search, facts);
}

/* Gives the papers that came close as suggestions, the likeliest first. */
static void
title_search_conclude(struct job *job, struct title_search *search)
{
	struct ranking *papers = &search->papers;

	job->identity->ambiguous |= is_ambiguous(search) && !job->suggest_only;
	for (size_t i = 0; i < search->doubtful.count && !is_ambiguous(search);
	     i++)
		ranking_offer(
		    papers, search->subject, &search->doubtful.items[i].work);
	for (size_t i = 0; i < papers->count; i++)
		suggest(job, &papers->items[i].work);
}

/* Searching by DOI. */

static void
doi_search_begin(struct job *job, struct doi_search *search, struct str doi,
    const struct reference *cited)
{
	struct inquirer *inquirer = job->identifier->inquirer;

	*search = (struct doi_search){ .doi = doi, .cited = cited };
	inquiry_init(&search->works, inquirer, QUESTION_DOI, doi);
	inquiry_init(&search->preprints, inquirer, QUESTION_PREPRINT, doi);
}

static void
doi_search_free(struct doi_search *search)
{
	inquiry_free(&search->works);
	inquiry_free(&search->preprints);
	strmap_free(&search->fetched);
	title_search_free(&search->by_title);
}

/* Makes the reference that cites the DOI as a catalog describes it. */
static void
doi_cite(const struct doi_search *search, const struct work *work,
    struct reference *reference)
{
	struct work cited = *work;

	cited.dois = search->doi;
	if (cited.authors.len + cited.editors.len == 0)
		cited.authors = search->cited->authors;
	work_cite(reference, &cited);
}

/* The first description is kept, unless the DOI's own agency gives one. */
static void
doi_describe(struct job *job, struct doi_search *search,
    const struct work *work, bool from_agency)
{
	if (work->title.len + work->volume.len == 0 ||
	    (search->work != NULL && (search->from_agency || !from_agency)))
		return;
	title_search_free(&search->by_title);
	search->by_title.subject = NULL;
	search->work = listing_keep(&job->identity->kept, work);
	search->from_agency = from_agency;
	doi_cite(search, search->work, &search->described);
}

/* Asks one catalog which work has the DOI.  A DOI has only one agency. */
static const struct listing *
doi_ask(struct job *job, struct doi_search *search, enum catalog_id id,
    enum effort effort)
{
	const struct listing *listing =
	    catalogs[id]->is_agency && search->from_agency
	    ? NULL
	    : ask(job, &search->works, id, effort);

	if (listing != NULL && listing->count > 0) {
		job->identity->retracted |= listing->works[0]->retracted;
		doi_describe(
		    job, search, listing->works[0], catalogs[id]->is_agency);
	}
	return listing;
}

/*
 * How well a paper for which arXiv lists the DOI fits; 0 if it is not the DOI's
 * work.  Authors type those DOIs, and a reply often lists the original's.
 */
static unsigned
lister_score(const struct doi_search *search, const struct work *paper)
{
	struct judgement cited = judge(search->cited, paper), described;

	if (search->work == NULL)
		return cited.named_by_doi ? 1 + cited.score : 0;
	described = judge(&search->described, paper);
	return described.named_by_doi && described.likeness != LIKENESS_OTHER
	    ? 1 + cited.score + described.score
	    : 0;
}

static void
link_refuse(struct job *job, const char *who, const struct work *facts,
    const struct work *proposal)
{
	if (job->refusal.len == 0)
		buf_printf(&job->refusal,
		    "%s ties this DOI to arXiv:%.*s, but %s", who,
		    STR_ARG(proposal->arxiv),
		    facts->title.len > 0
			? "that paper's title and authors do not bear it out"
			: "no record could be had to confirm it");
	suggest(job, facts->title.len > 0 ? facts : proposal);
}

/* Accepts the one paper that fits best among those which list the DOI. */
static bool
listers_try(
    struct job *job, struct doi_search *search, const struct listing *listers)
{
	const struct work *best = NULL, *rival = NULL;
	unsigned best_score = 0;
	struct work facts;

	for (size_t i = 0; i < listers->count; i++) {
		const struct work *paper = listers->works[i];
		unsigned score = lister_score(search, paper);

		if (score >= best_score && score > 0) {
			rival = score == best_score ? best : NULL;
			best = paper;
			best_score = score;
		}
	}
	if (rival != NULL) {
		job->identity->suggestion_count = 0;
		job->identity->ambiguous = true;
		suggest(job, rival);
		suggest(job, best);
	}
	if (best == NULL && listers->count > 0 &&
	    work_has_doi(listers->works[0], search->doi))
		link_refuse(job, "arXiv", listers->works[0], listers->works[0]);
	if (best == NULL || rival != NULL ||
	    strmap_add(&search->fetched, best->arxiv, "") != NULL)
		return false;
	facts = paper_fetch(job, search->cited, best);
	facts.dois = best->dois;
	if (lister_score(search, &facts) > 0) {
		paper_accept_for(job, search, &facts, best->catalog);
		return true;
	}
	link_refuse(job, "arXiv", &facts, best);
	paper_refuse(job);
	return false;
}

/*
 * Whether a paper bears out a catalog's link to it.  The link counts as the
 * place, so the title or the people must agree too.  Unlike arXiv's own word,
 * it does not excuse an unrelated title: catalogs confuse a group's papers.
 */
static bool
link_holds(
    struct job *job, const struct reference *described, struct work paper)
{
	struct identity *identity = job->identity;
	struct judgement judgement;

	paper.dois = alias_value(&described->alias);
	judgement = judge(described, &paper);
	if (judgement.likeness != LIKENESS_SAME || judgement.agreements < 2)
		return false;
	if (judgement.title == TITLE_UNRELATED && identity->retitled == NULL)
		identity->retitled = listing_keep(&identity->kept, &paper);
	return judgement.title != TITLE_UNRELATED;
}

/*
 * The paper is compared with the agency's description if there is one, as a
 * catalog that has the wrong paper often has that paper's title too.
 */
static bool
link_try(struct job *job, struct doi_search *search, const struct work *link)
{
	struct reference described;
	struct work facts;

	doi_cite(search, search->from_agency ? search->work : link, &described);
	facts = paper_fetch(job, &described, link);
	if (work_has_doi(&facts, search->doi)
		? lister_score(search, &facts) > 0
		: link_holds(job, &described, facts)) {
		paper_accept_for(job, search, &facts, link->catalog);
		return true;
	}
	link_refuse(job, catalog_label(link->catalog), &facts, link);
	paper_refuse(job);
	return false;
}

static bool
links_try(
    struct job *job, struct doi_search *search, const struct listing *links)
{
	struct buf key = { 0 };
	bool found = false;

	for (size_t i = 0; links != NULL && i < links->count && !found; i++) {
		const struct work *link = links->works[i];

		key.len = 0;
		buf_printf(
		    &key, "%s %.*s", link->catalog, STR_ARG(link->arxiv));
		found = link->arxiv.len > 0 &&
		    strmap_add(&search->fetched, buf_str(&key), "") == NULL &&
		    link_try(job, search, link);
	}
	buf_free(&key);
	return found;
}

/* A preprint is often linked to nothing, so its title is sought too. */
static bool
description_try(struct job *job, struct doi_search *search, enum effort effort)
{
	struct title_search *by_title = &search->by_title;
	struct work facts;

	if (search->work == NULL)
		return false;
	if (by_title->subject == NULL)
		title_search_begin(job, by_title, &search->described);
	if (!title_search_run(job, by_title, effort, &facts))
		return false;
	paper_accept_for(job, search, &facts,
	    facts.catalog != NULL ? facts.catalog : search->work->catalog);
	return true;
}

/* Software and data have none. */
static bool
may_have_preprint(const struct doi_search *search)
{
	return search->work == NULL || may_be_sent(&search->described);
}

static bool
doi_search_run(struct job *job, struct doi_search *search, enum effort effort)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct listing *listers;

		if (job->identity->ambiguous || !may_have_preprint(search))
			return false;
		listers = ask(job, &search->preprints, id, effort);
		if (listers != NULL && listers_try(job, search, listers))
			return true;
		if (links_try(job, search, doi_ask(job, search, id, effort)))
			return true;
	}
	return description_try(job, search, effort);
}

static bool
lister_keep(const struct paper *paper, void *arg)
{
	struct listing *listers = arg;
	struct work work = work_from(NULL, paper);

	listing_keep(listers, &work);
	return listers->count < LIMIT_WORKS;
}

/* Tries the papers for which the index lists the DOI. */
static bool
index_try(struct job *job, struct doi_search *search)
{
	struct store *store = job->identifier->store;
	struct listing listers = { 0 };
	struct error err;
	bool found;

	if (index_find_doi(store->index, search->doi, lister_keep, &listers,
		&err) != STATUS_OK)
		store_index_failed(store, &err);
	found = listers_try(job, search, &listers);
	listing_free(&listers);
	return found;
}

/* Reviewing a DOI. */

/* Whether an agency has said today that the DOI is not its own. */
static bool
agency_denies(const struct doi_search *search, struct str name)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct answer *answer = &search->works.answers[id];

		if (str_is_ci(name, catalogs[id]->name))
			return answer->listing.count == 0 &&
			    answer->time > timestamp_now() - DAY;
	}
	return false;
}

/*
 * A DOI that nobody describes is unregistered only if Crossref, which knows
 * every agency's prefixes, names none, or names one that denies the DOI.
 */
static void
registration_check(struct job *job, const struct doi_search *search)
{
	struct inquiry inquiry;

	inquiry_init(
	    &inquiry, job->identifier->inquirer, QUESTION_AGENCY, search->doi);
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct listing *agencies =
		    agency_denies(search, str_from(catalogs[id]->name))
		    ? ask(job, &inquiry, id, EFFORT_RETRY)
		    : NULL;

		if (agencies != NULL && inquiry.answers[id].failure == NULL)
			job->identity->doi_unknown = agencies->count == 0 ||
			    agency_denies(
				search, agencies->works[0]->publisher);
		outage_note(job, &inquiry, id, UNANSWERED_DOI);
	}
	inquiry_free(&inquiry);
}

/* Has the DOI described, by its agency if that can be asked. */
static void
description_seek(struct job *job, struct doi_search *search)
{
	for (enum effort effort = 0; effort <= EFFORT_RETRY; effort++)
		for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
			if (search->work == NULL || catalogs[id]->is_agency)
				doi_ask(job, search, id, effort);
}

/* Learns what check and cite want to know of a DOI, whatever its paper. */
static void
doi_review(struct job *job, struct doi_search *search)
{
	const struct catalog_options *options = job->identifier->options;
	struct identity *identity = job->identity;

	if (options->describe || options->retractions)
		description_seek(job, search);
	if (!options->retractions)
		return;
	if (search->work == NULL)
		registration_check(job, search);
	for (enum catalog_id id = 0;
	     id < CATALOG_COUNT && !identity->doi_unknown; id++) {
		if (search->work == NULL && !catalogs[id]->throttled)
			outage_note(job, &search->works, id, UNANSWERED_DOI);
		if (!catalogs[id]->knows_retractions)
			continue;
		doi_ask(job, search, id, EFFORT_RETRY);
		outage_note(job, &search->works, id, UNANSWERED_RETRACTION);
	}
}

/* A reference's own DOI. */

/* Whether the request's answer is a record that signs the DOI as its own. */
static bool
is_signed_alias(const struct job *job)
{
	const struct reference *reference = &job->result->reference;
	const struct lookup *lookup = &job->result->lookup;
	struct work work;

	if (lookup->cached == NULL || lookup->match != MATCH_SIGNED_ALIAS)
		return false;
	work = work_from(&lookup->cached->record, NULL);
	return reference_title(reference).len == 0 ||
	    judge(reference, &work).named_by_doi;
}

/* Asks the mirrors and the registry for a record that signs the DOI. */
static bool
sources_try(struct job *job, unsigned flags)
{
	struct result *result = job->result;
	enum status status;

	answer_drop(job);
	status = request_get(job->request, &result->reference.alias, flags);
	if (is_signed_alias(job) || status == STATUS_STORAGE)
		return true;
	if (!job->request->cut_short)
		fetch_error_note(job, &result->error);
	return false;
}

/* Whether the cache settles the DOI: it is signed there, by one or by many. */
static bool
cache_try(struct job *job)
{
	struct result *result = job->result;
	enum status status = lookup_run(&result->lookup, job->identifier->store,
	    &result->reference.alias, &result->error);
	bool settled = is_signed_alias(job) || status == STATUS_STORAGE;

	if (settled)
		request_get(job->request, &result->reference.alias, 0);
	else if (status == STATUS_AMBIGUOUS)
		fetch_error_note(job, &result->error);
	return settled;
}

/* Runs the search with each effort beyond that of remembering. */
static bool
catalogs_try(struct job *job, struct doi_search *search)
{
	if (doi_search_run(job, search, EFFORT_RELIABLE) ||
	    doi_search_run(job, search, EFFORT_THROTTLED) ||
	    doi_search_run(job, search, EFFORT_RETRY))
		return true;
	if (!may_have_preprint(search))
		return false;
	outages_note(job, &search->preprints, 0);
	outages_note(job, &search->works, search->work ? 0 : UNANSWERED_DOI);
	outages_note(job, &search->by_title.inquiry, UNANSWERED_TITLE);
	return false;
}

/*
 * A signed alias outranks any catalog's word, so the sources are asked before
 * the catalogs; but only briefly, as they seldom have one.  *owed is set if
 * they deserve a proper try later.
 */
static bool
doi_identify(struct job *job, struct doi_search *search, bool *owed)
{
	bool briefly = can_ask(job, QUESTION_DOI, false);

	if (cache_try(job) || index_try(job, search) ||
	    doi_search_run(job, search, EFFORT_RECALL))
		return true;
	if (job->identity->ambiguous)
		return false;
	if (sources_try(job, briefly ? GET_BRIEFLY : 0))
		return true;
	*owed = job->request->cut_short;
	return catalogs_try(job, search);
}

/* A reference's own words. */

/* The title goes first, as a long query is cut. */
static void
citation_add(struct buf *text, const struct reference *reference)
{
	bool may_be_cut = reference->text.len > LIMIT_QUERY_BYTES;
	const struct str parts[] = { may_be_cut ? reference_title(reference)
						: reference->title,
		reference->text, reference->container, reference->volume,
		reference->pages, reference->authors, reference->editors };

	for (size_t i = 0; i < COUNT(parts); i++) {
		buf_add(text, parts[i]);
		if (parts[i].len > 0)
			buf_add_byte(text, ' ');
	}
	if (reference->text.len == 0 && reference->year != 0)
		buf_add_uint(text, reference->year);
}

/* Offers the published works that the catalogs find for the whole reference. */
static void
citation_ask(struct job *job, struct ranking *works)
{
	const struct reference *reference = &job->result->reference;
	struct inquiry inquiry;

	inquiry_init(
	    &inquiry, job->identifier->inquirer, QUESTION_CITATION, STR_NONE);
	citation_add(&inquiry.text, reference);
	for (enum effort effort = 0;
	     effort <= EFFORT_RETRY && works->outcome == RANKING_NONE; effort++)
		for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
			const struct listing *l =
			    ask(job, &inquiry, id, effort);

			for (size_t i = 0; l != NULL && i < l->count; i++)
				ranking_offer(works, reference, l->works[i]);
			job->identity->title_asked |= l != NULL;
		}
	outages_note(job, &inquiry, UNANSWERED_TITLE);
	inquiry_free(&inquiry);
}

/*
 * Finds the reference's DOI, and goes on from that.  A title with nothing else
 * is not followed, since one best guess does not show that it is unique.
 */
static bool
citation_try(struct job *job, struct ranking *works)
{
	const struct reference *reference = &job->result->reference;
	const struct ranked *best = &works->items[0];
	struct doi_search search;
	bool found;

	if (!may_be_sent(reference) || reference->is_mention ||
	    (reference->authors.len + reference->text.len == 0 &&
		!job->identifier->options->retractions))
		return false;
	citation_ask(job, works);
	if (works->outcome == RANKING_NONE || best->judgement.agreements < 2 ||
	    best->work.dois.len == 0)
		return false;
	doi_search_begin(job, &search, best->work.dois, &search.described);
	doi_describe(job, &search, &best->work, true);
	job->identity->confirmed = search.work;
	doi_review(job, &search);
	found = index_try(job, &search) ||
	    doi_search_run(job, &search, EFFORT_RECALL) ||
	    catalogs_try(job, &search);
	doi_search_free(&search);
	return found;
}

static bool
title_try(struct job *job, struct title_search *search, enum effort effort)
{
	struct work facts;

	if (!title_search_run(job, search, effort, &facts))
		return false;
	paper_accept(job, &facts, MATCH_TITLE, facts.catalog);
	return true;
}

/* Says what the catalogs know of a reference that is no arXiv paper's. */
static void
words_conclude(struct job *job, struct title_search *search)
{
	const struct ranking *others = &search->others;
	struct identity *identity = job->identity;

	if (others->count > 0 && others->outcome == RANKING_NONE)
		identity->closest =
		    listing_keep(&identity->kept, &others->items[0].work);
	else if (others->count > 0 && identity->confirmed == NULL)
		identity->confirmed =
		    listing_keep(&identity->kept, &others->items[0].work);
	outages_note(job, &search->inquiry, UNANSWERED_TITLE);
	title_search_conclude(job, search);
	for (size_t id = 0; id < CATALOG_COUNT; id++)
		identity->title_asked |= search->inquiry.answers[id].time > 0;
	identity->title_asked &= !(identity->unanswered & UNANSWERED_TITLE);
}

static bool
words_identify(struct job *job)
{
	struct title_search search;
	bool found;

	title_search_begin(job, &search, &job->result->reference);
	found = title_try(job, &search, EFFORT_RECALL) ||
	    title_try(job, &search, EFFORT_RELIABLE) ||
	    (!is_ambiguous(&search) && citation_try(job, &search.others)) ||
	    title_try(job, &search, EFFORT_THROTTLED) ||
	    title_try(job, &search, EFFORT_RETRY);
	if (!found)
		words_conclude(job, &search);
	title_search_free(&search);
	return found;
}

/* Failing. */

static void
miss_describe(const struct job *job, bool by_doi, struct error *err)
{
	const struct identity *identity = job->identity;
	const char *joint = " (asked: ";

	if (job->refusal.len > 0)
		error_append(err, "%.*s", STR_ARG(buf_str(&job->refusal)));
	else if (identity->doi_work != NULL)
		error_append(err,
		    "this DOI is \"%.*s\", and no arXiv paper was found for it",
		    STR_ARG(identity->doi_work->title));
	else if (by_doi)
		error_append(err, "no %s was found with this DOI",
		    job->answered != 0 ? "work" : "arXiv paper");
	else
		error_append(err, "no arXiv paper was found with this title%s",
		    job->result->reference.authors.len > 0
			? " and these authors"
			: "");
	for (size_t id = 0; id < CATALOG_COUNT; id++)
		if (job->answered & 1U << id) {
			error_append(err, "%s%s", joint, catalogs[id]->label);
			joint = ", ";
		}
	if (job->answered != 0)
		error_append(err, ")");
}

static void
miss_explain(const struct job *job, bool by_doi, struct error *err)
{
	bool offline = job->identifier->options->offline;
	bool asked =
	    can_ask(job, by_doi ? QUESTION_DOI : QUESTION_TITLE, false);

	error_set(err,
	    offline || (by_doi && !asked) ? STATUS_NOT_CACHED
					  : STATUS_NOT_FOUND,
	    "%s", "");
	miss_describe(job, by_doi, err);
	if (offline)
		error_append(err, "; run again without --offline");
	else if (asked)
		error_append(err, "; give its arXiv id if it has one%s",
		    job->answered != 0 ? ", or ask again with --refresh" : "");
	else
		error_append(err, "; no catalog is enabled: set %s%s",
		    job->identifier->options->off ? "--catalogs on"
						  : "--datacite",
		    index_is_loaded(job->identifier->store->index)
			? ""
			: ", or load arXiv's metadata with 'pith index'");
}

/* Says why no paper was found.  A fetch's outage outranks a catalog's. */
static void
failure_explain(const struct job *job)
{
	const struct reference *reference = &job->result->reference;
	const struct identity *identity = job->identity;
	struct error *err = &job->result->error;
	enum status fetched = job->fetch_error.status;
	bool by_doi = reference->kind == REFERENCE_ALIAS;

	if (identity->ambiguous && identity->suggestion_count > 1)
		error_set(err, STATUS_AMBIGUOUS,
		    "it fits several papers equally, such as arXiv:%.*s and arXiv:%.*s; give one of their ids",
		    STR_ARG(identity->suggestions[0]->arxiv),
		    STR_ARG(identity->suggestions[1]->arxiv));
	else if (job->inconclusive && !identity->doi_unknown)
		error_set(err, STATUS_NETWORK, "%s", identity->outage);
	else
		miss_explain(job, by_doi, err);
	/* If no catalog had a say, the sources' is the fuller account. */
	if (fetched > STATUS_NOT_FOUND ||
	    (fetched >= err->status && err->status == STATUS_NOT_CACHED &&
		identity->doi_work == NULL && job->refusal.len == 0))
		*err = job->fetch_error;
	else if (err->status <= STATUS_NOT_FOUND &&
	    reference->kind == REFERENCE_NO_IDENTIFIER)
		error_set(err, reference->error.status,
		    "%s, and no paper was found by its title",
		    reference->error.text);
	else
		err->status = status_worse(err->status, fetched);
}

/* The whole. */

static struct job
job_begin(struct identifier *identifier, struct request *request)
{
	request->result.identity.sought = true;
	return (struct job){ .identifier = identifier,
		.request = request,
		.result = &request->result,
		.identity = &request->result.identity };
}

static void
job_end(struct job *job)
{
	const struct error *err =
	    inquirer_index_error(job->identifier->inquirer);

	if (err != NULL)
		store_index_failed(job->identifier->store, err);
	buf_free(&job->refusal);
	buf_free(&job->held);
}

static bool
has_words(const struct reference *reference)
{
	return reference->title.len + reference->text.len > 0 ||
	    (reference->authors.len > 0 && reference->volume.len > 0);
}

/*
 * Whether the DOI's description has the reference's title, so that a search for
 * the one was a search for the other.  If it is the same work, it confirms it.
 */
static bool
description_compare(struct job *job, const struct doi_search *search)
{
	struct judgement judgement;
	struct work work;

	if (search->work == NULL)
		return false;
	work = *search->work;
	work.dois = search->doi;
	judgement = judge(search->cited, &work);
	if (judgement.likeness != LIKENESS_SAME)
		return false;
	job->identity->confirmed = search->work;
	return !judgement_title_differs(&judgement);
}

/* A DOI may be wrong or unknown, so the reference's words get their turn. */
static bool
cited_doi_identify(struct job *job)
{
	const struct reference *reference = &job->result->reference;
	struct doi_search search;
	bool owed = false, found, by_words;

	doi_search_begin(
	    job, &search, alias_value(&reference->alias), reference);
	doi_review(job, &search);
	found = doi_identify(job, &search, &owed);
	job->identity->doi_work = search.work;
	by_words = !description_compare(job, &search) && has_words(reference);
	if (!found && !job->identity->ambiguous) {
		if (by_words)
			found = words_identify(job);
		else
			title_search_conclude(job, &search.by_title);
	}
	doi_search_free(&search);
	return found || (owed && sources_try(job, 0));
}

/* Whether the reference gives a title that its answer does not have. */
static bool
title_differs(const struct result *result)
{
	const struct lookup *lookup = &result->lookup;
	struct work own =
	    work_from(lookup->cached != NULL ? &lookup->cached->record : NULL,
		lookup->indexed ? &lookup->paper : NULL);
	struct judgement judgement = judge(&result->reference, &own);

	return judgement_title_differs(&judgement);
}

/* The paper may have been given the cited title in a later version. */
static void
latest_fetch(struct job *job)
{
	struct result *result = job->result;
	enum match match = result->lookup.match;
	struct alias id;

	if (result->error.status != STATUS_OK || result->arxiv.len == 0)
		return;
	alias_set(&id, ALIAS_ARXIV, result->arxiv);
	request_get(job->request, &id, GET_LATEST);
	result->lookup.match = match;
}

/* If the answer has another title, suggests papers that have the cited one. */
static void
alternatives_suggest(struct job *job)
{
	struct title_search search;
	struct work unused;

	if (!title_differs(job->result))
		return;
	job->suggest_only = true;
	title_search_begin(job, &search, &job->result->reference);
	for (enum effort effort = 0; effort <= EFFORT_THROTTLED; effort++)
		if (title_search_run(job, &search, effort, &unused))
			break;
	title_search_conclude(job, &search);
	title_search_free(&search);
}

bool
identify_is_needed(
    const struct result *result, const struct resolver_options *options)
{
	const struct reference *reference = &result->reference;
	struct alias pin;

	if (reference->ids.len > 0 && reference_pin(reference, &pin))
		return false;
	return has_words(reference) || options->catalogs.describe ||
	    options->catalogs.retractions ||
	    (result->error.status == STATUS_NOT_CACHED &&
		!result->lookup.indexed);
}

void
identify_forget(struct request *request)
{
	identity_free(&request->result.identity);
}

void
identify_paper(struct identifier *identifier, struct request *request)
{
	struct job job = job_begin(identifier, request);
	struct identity *identity = job.identity;

	if (reference_cites(&job.result->reference, ALIAS_DOI)
		? cited_doi_identify(&job)
		: words_identify(&job)) {
		identity->suggestion_count = 0;
		identity->ambiguous = false;
		identity->unanswered &= ~(unsigned)UNANSWERED_TITLE;
	} else {
		answer_drop(&job);
		failure_explain(&job);
	}
	if (identifier->options->retractions &&
	    identity->match != MATCH_TITLE && title_differs(job.result)) {
		latest_fetch(&job);
		alternatives_suggest(&job);
	}
	job_end(&job);
}

void
identify_check(struct identifier *identifier, struct request *request)
{
	struct job job = job_begin(identifier, request);
	const struct reference *reference = &job.result->reference;

	if (reference_cites(reference, ALIAS_DOI))
		identify_describe(
		    identifier, request, alias_value(&reference->alias));
	alternatives_suggest(&job);
	job_end(&job);
}

void
identify_describe(
    struct identifier *identifier, struct request *request, struct str doi)
{
	struct job job = job_begin(identifier, request);
	struct doi_search search;

	doi_search_begin(&job, &search, doi, &job.result->reference);
	doi_review(&job, &search);
	job.identity->doi_work = search.work;
	doi_search_free(&search);
	job_end(&job);
}
