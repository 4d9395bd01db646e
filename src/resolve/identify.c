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
 * that failed.  Each run starts afresh, but repeats no request and no fetch.
 */

#include <stdlib.h>

#include "resolve/identify_private.h"
#include "resolve/sources.h"
#include "search/search.h"

/* Fetching what is proposed. */

/* Makes a paper the request's answer, for now. */
static void
paper_hold(struct job *job, struct str arxiv)
{
	struct alias id;

	if (str_eq(buf_str(&job->held), arxiv))
		return;
	alias_set(&id, ALIAS_ARXIV, arxiv);
	buf_set(&job->held, arxiv);
	request_clear(job->request);
	request_get(job->request, &id, 0);
}

static void
fetch_error_note(struct job *job, const struct error *error)
{
	if (failure_outranks(error->status, job->fetch_error.status))
		job->fetch_error = *error;
}

/* Fetches a paper, and notes the cached version that fits subject best. */
static void
paper_fetch(struct job *job, const struct reference *subject, struct str arxiv)
{
	const struct lookup *lookup = &job->result->lookup;
	const struct paper *paper;
	struct work best, version;
	struct error error;

	if (listing_find(&job->fetched, arxiv) != NULL)
		return;
	paper_hold(job, arxiv);
	paper = lookup->indexed ? &lookup->paper : NULL;
	best = work_from(
	    lookup->cached != NULL ? &lookup->cached->record : NULL, paper);
	for (size_t i = 0;
	     lookup->entries.count > 1 && i < lookup->entries.count; i++) {
		version = work_from(&lookup->entries.items[i].record, paper);
		if (judge(subject, &version).score >
		    judge(subject, &best).score)
			best = version;
	}
	best.arxiv = arxiv;
	listing_keep(&job->fetched, &best);
	/*
	 * Remember a fetch that failed, so that it is not reported as a miss.
	 * A proposed paper that merely has no record is not worth reporting.
	 */
	if (job->result->error.status > STATUS_NOT_FOUND) {
		error = job->result->error;
		error_prefix(&error, "it may be arXiv:%.*s", STR_ARG(arxiv));
		fetch_error_note(job, &error);
	}
}

/*
 * What is reliably known of a proposed paper: what its fetch showed, with gaps
 * filled from the proposal if that is arXiv's word.  Before a fetch, proposal.
 */
static struct work
paper_facts(const struct job *job, const struct work *proposal)
{
	const struct work *fetched =
	    listing_find(&job->fetched, proposal->arxiv);
	struct work facts = fetched != NULL ? *fetched : *proposal;

	facts.catalog = proposal->catalog;
	if (proposal->described_by == DESCRIBED_BY_CATALOG)
		return facts;
	if (facts.title.len == 0)
		facts.title = proposal->title;
	if (facts.authors.len == 0)
		facts.authors = proposal->authors;
	if (facts.year == 0)
		facts.year = proposal->year;
	if (proposal->dois.len > 0)
		facts.dois = proposal->dois;
	return facts;
}

/* Makes the paper the answer.  doi is the cited DOI, if that led to it. */
static void
paper_accept(struct job *job, const struct work *facts, struct str doi)
{
	struct identity *identity = job->identity;
	struct result *result = job->result;

	identity->paper = listing_keep(&identity->kept, facts);
	identity->via = facts->catalog;
	identity->match = doi.len == 0 ? MATCH_TITLE
	    : facts->catalog != NULL   ? MATCH_CATALOG
				       : MATCH_ARXIV_METADATA;
	paper_hold(job, identity->paper->arxiv);
	result->arxiv = identity->paper->arxiv;
	if (result->error.status != STATUS_OK) {
		error_prefix(
		    &result->error, "it is arXiv:%.*s", STR_ARG(result->arxiv));
	} else if (doi.len > 0 &&
	    record_lists_doi(&result->lookup.cached->record, doi)) {
		identity->match = MATCH_SIGNED_ALIAS;
		identity->via = NULL;
	}
	result->lookup.match = identity->match;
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

static struct str
title_to_send(const struct reference *reference)
{
	return may_be_sent(reference) ? reference_title(reference) : STR_NONE;
}

static bool
local_offer(
    const struct cache_entry *cached, const struct paper *paper, void *arg)
{
	struct job *job = arg;
	struct work work =
	    work_from(cached != NULL ? &cached->record : NULL, paper);

	work = paper_facts(job, &work);
	if (work.arxiv.len > 0)
		ranking_offer(&job->papers, job->subject, &work);
	return true;
}

/*
 * Only arXiv is believed about which title an id has.  If another catalog names
 * a paper that would fit, it competes as its record describes it.
 */
static void
proposal_offer(struct job *job, const struct work *proposal)
{
	struct work facts;

	if (proposal->described_by == DESCRIBED_BY_CATALOG &&
	    !job->suggest_only &&
	    judge(job->subject, proposal).likeness == LIKENESS_SAME)
		paper_fetch(job, job->subject, proposal->arxiv);
	facts = paper_facts(job, proposal);
	/* If the record signs no authors, a catalog's are better than none. */
	if (facts.authors.len == 0)
		facts.authors = proposal->authors;
	if (facts.title.len > 0) {
		ranking_offer(&job->papers, job->subject, &facts);
	} else {
		ranking_offer(&job->published, job->reference, proposal);
		suggest(job, proposal);
	}
}

/* Returns whether the catalog has listed every paper with that title. */
static bool
titles_offer(
    struct job *job, enum catalog_id id, struct str title, enum effort effort)
{
	const struct answer *answer =
	    inquiry_ask(&job->inquiry, id, QUESTION_TITLE, title, effort);

	for (size_t i = 0; answer != NULL && i < answer->listing.count; i++) {
		const struct work *work = answer->listing.works[i];

		if (work->arxiv.len > 0)
			proposal_offer(job, work);
		else
			ranking_offer(&job->published, job->reference, work);
	}
	return answer != NULL && catalogs[id]->speaks_for_arxiv;
}

/*
 * A title with nothing else identifies a paper only once we have looked for
 * other papers with that title.
 */
static bool
is_settled(const struct ranking *papers, bool no_twin_left)
{
	return papers->outcome == RANKING_CERTAIN &&
	    (no_twin_left || papers->items[0].judgement.agreements >= 2);
}

/* Ranks the papers proposed for subject.  Returns whether one stands out. */
static bool
papers_rank(
    struct job *job, const struct reference *subject, enum effort effort)
{
	struct store *store = job->identifier->store;
	const struct ranking *papers = &job->papers;
	struct str title = title_to_send(subject);
	bool no_twin_left = title.len == 0 ||
	    !inquirer_can_ask(job->inquiry.inquirer, QUESTION_TITLE, true) ||
	    index_is_loaded(store->index);
	struct error err;

	job->subject = subject;
	ranking_free(&job->papers);
	if (search_propose(store->search, subject, local_offer, job, &err) !=
	    STATUS_OK)
		store_index_failed(store, &err);
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
		no_twin_left |= titles_offer(job, id, title, EFFORT_RECALL);
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
		if (papers->outcome == RANKING_NONE ||
		    (papers->outcome == RANKING_CERTAIN &&
			!is_settled(papers, no_twin_left) &&
			catalogs[id]->speaks_for_arxiv))
			no_twin_left |= titles_offer(job, id, title, effort);
	return is_settled(papers, no_twin_left || effort >= EFFORT_THROTTLED);
}

/*
 * Finds the paper that fits subject's title, people and place, and whose record
 * agrees.  If a record does not, the papers are ranked again in its light.
 */
static bool
title_search(struct job *job, const struct reference *subject,
    enum effort effort, struct work *facts)
{
	while (papers_rank(job, subject, effort)) {
		const struct work *best = &job->papers.items[0].work;

		*facts = *best;
		if (listing_find(&job->fetched, best->arxiv) != NULL)
			return true;
		paper_fetch(job, subject, best->arxiv);
		*facts = paper_facts(job, best);
		if (judge(subject, facts).likeness == LIKENESS_SAME)
			return true;
	}
	return false;
}

/* Searching by DOI. */

/* A DOI whose paper is sought. */
struct doi {
	struct str value;
	const struct work *work; /* its description, or NULL */
	bool is_cited;           /* if not, Crossref found it, and gave work */
};

/* Makes the reference that cites the DOI as a catalog describes it. */
static void
doi_cite(const struct job *job, const struct doi *doi, const struct work *work,
    struct reference *reference)
{
	struct work cited = *work;

	cited.dois = doi->value;
	if (cited.authors.len + cited.editors.len == 0)
		cited.authors = job->reference->authors;
	work_cite(reference, &cited);
}

static void
doi_accept(struct job *job, const struct doi *doi, struct work facts)
{
	inquiry_attach(&job->inquiry, doi->value, facts.arxiv);
	if (!doi->is_cited)
		facts.catalog = doi->work->catalog;
	paper_accept(job, &facts, doi->is_cited ? doi->value : STR_NONE);
}

/*
 * How well a paper for which arXiv lists the DOI fits; 0 if it is not the DOI's
 * work.  Authors type those DOIs, and a reply often lists the original's.
 */
static unsigned
lister_score(
    const struct job *job, const struct doi *doi, const struct work *paper)
{
	struct judgement cited = judge(job->reference, paper), described;
	struct reference reference;

	if (doi->work == NULL)
		return cited.named_by_doi ? 1 + cited.score : 0;
	doi_cite(job, doi, doi->work, &reference);
	described = judge(&reference, paper);
	return described.named_by_doi && described.likeness != LIKENESS_OTHER
	    ? 1 + cited.score + described.score
	    : 0;
}

/*
 * The same for a paper that only a catalog links to the DOI.  The link counts
 * as the place, so the title or the people must agree too: the agency's, if it
 * gave any, as a catalog with the wrong paper often has that paper's title.
 * Unlike arXiv's word, a link does not excuse an unrelated title, since
 * catalogs confuse the papers of one group.
 */
static unsigned
link_score(struct job *job, const struct doi *doi, const struct work *link,
    struct work paper)
{
	struct identity *identity = job->identity;
	struct reference reference;
	struct judgement judgement;

	doi_cite(
	    job, doi, is_from_agency(doi->work) ? doi->work : link, &reference);
	paper.dois = doi->value;
	judgement = judge(&reference, &paper);
	if (judgement.likeness != LIKENESS_SAME || judgement.agreements < 2)
		return 0;
	if (judgement.title != TITLE_UNRELATED)
		return judgement.score;
	if (identity->retitled == NULL)
		identity->retitled = listing_keep(&identity->kept, &paper);
	return 0;
}

/* Fetches a paper that is proposed for the DOI, and says how well it fits. */
static unsigned
proposal_score(struct job *job, const struct doi *doi, const struct work *link)
{
	bool by_arxiv = link->described_by != DESCRIBED_BY_CATALOG;
	struct work facts;
	unsigned score;

	/* A search for a DOI also finds papers that only cite it. */
	if (link->arxiv.len == 0 ||
	    (by_arxiv && !work_has_doi(link, doi->value)))
		return 0;
	paper_fetch(job, job->reference, link->arxiv);
	facts = paper_facts(job, link);
	score = work_has_doi(&facts, doi->value)
	    ? lister_score(job, doi, &facts)
	    : link_score(job, doi, link, facts);
	if (score == 0 && job->refusal.len == 0) {
		inquiry_attach(&job->inquiry, doi->value, link->arxiv);
		buf_printf(&job->refusal,
		    "%s ties this DOI to arXiv:%.*s, but %s",
		    by_arxiv ? "arXiv" : catalog_label(link->catalog),
		    STR_ARG(link->arxiv),
		    facts.title.len > 0
			? "that paper's title and authors do not bear it out"
			: "no record could be had to confirm it");
		suggest(job, facts.title.len > 0 ? &facts : link);
	}
	return score;
}

/* Accepts the one paper that fits the DOI best, of those that are proposed. */
static bool
proposals_try(
    struct job *job, const struct doi *doi, const struct listing *proposals)
{
	const struct work *best = NULL, *rival = NULL;
	unsigned best_score = 0;

	for (size_t i = 0; i < proposals->count; i++) {
		unsigned score = proposal_score(job, doi, proposals->works[i]);

		if (score > 0 && score >= best_score) {
			rival = score == best_score ? best : NULL;
			best = proposals->works[i];
			best_score = score;
		}
	}
	if (rival != NULL) {
		job->identity->suggestion_count = 0;
		job->identity->ambiguous = true;
		suggest(job, rival);
		suggest(job, best);
	} else if (best != NULL) {
		doi_accept(job, doi, paper_facts(job, best));
	}
	return best != NULL && rival == NULL;
}

static bool
lister_keep(const struct paper *paper, void *listers)
{
	struct work work = work_from(NULL, paper);

	listing_keep(listers, &work);
	return ((struct listing *)listers)->count < LIMIT_WORKS;
}

/* Tries the papers for which the index lists the DOI. */
static bool
index_try(struct job *job, const struct doi *doi)
{
	struct store *store = job->identifier->store;
	struct listing listers = { 0 };
	struct error err;
	bool found;

	if (index_find_doi(store->index, doi->value, lister_keep, &listers,
		&err) != STATUS_OK)
		store_index_failed(store, &err);
	found = proposals_try(job, doi, &listers);
	listing_free(&listers);
	return found;
}

/* An agency describes only its own DOIs, and links none of them to arXiv. */
static bool
links_try(struct job *job, const struct doi *doi, enum effort effort)
{
	for (enum catalog_id id = 0;
	     id < CATALOG_COUNT && !job->identity->ambiguous; id++) {
		const struct answer *answer = inquiry_ask(&job->inquiry, id,
		    catalogs[id]->is_agency ? QUESTION_PREPRINT : QUESTION_DOI,
		    doi->value, effort);

		if (answer != NULL && proposals_try(job, doi, &answer->listing))
			return true;
	}
	return false;
}

/* A preprint is often linked to nothing, so the DOI's title is sought too. */
static bool
doi_search(struct job *job, struct doi *doi, enum effort effort)
{
	struct reference described;
	struct work facts;

	if (!is_from_agency(doi->work))
		doi->work = doi_describe(job, doi->value, effort);
	if (doi->work != NULL)
		doi_cite(job, doi, doi->work, &described);
	job->is_no_paper = doi->work != NULL && !may_be_sent(&described);
	if (job->is_no_paper)
		return false;
	if ((effort == EFFORT_RECALL && index_try(job, doi)) ||
	    links_try(job, doi, effort))
		return true;
	if (doi->work == NULL || job->identity->ambiguous ||
	    !title_search(job, &described, effort, &facts))
		return false;
	if (facts.catalog == NULL)
		facts.catalog = doi->work->catalog;
	doi_accept(job, doi, facts);
	return true;
}

static bool
catalogs_try(struct job *job, struct doi *doi)
{
	return doi_search(job, doi, EFFORT_RELIABLE) ||
	    doi_search(job, doi, EFFORT_THROTTLED) ||
	    doi_search(job, doi, EFFORT_RETRY);
}

/* A reference's own words. */

/* Finds the reference's DOI, and goes on from that. */
static bool
citation_try(struct job *job)
{
	struct doi doi = { .work = citation_find(job) };

	if (doi.work == NULL || doi.work->dois.len == 0)
		return false;
	doi.value = doi.work->dois;
	return doi_search(job, &doi, EFFORT_RECALL) || catalogs_try(job, &doi);
}

static bool
title_try(struct job *job, enum effort effort)
{
	struct work facts;

	/* With nobody to ask, this would only repeat the local search. */
	if (effort > EFFORT_RECALL &&
	    (!inquirer_can_ask(job->inquiry.inquirer, QUESTION_TITLE, false) ||
		title_to_send(job->reference).len == 0))
		return false;
	if (!title_search(job, job->reference, effort, &facts))
		return false;
	paper_accept(job, &facts, STR_NONE);
	return true;
}

static bool
words_identify(struct job *job)
{
	return title_try(job, EFFORT_RECALL) ||
	    title_try(job, EFFORT_RELIABLE) ||
	    (job->papers.outcome != RANKING_AMBIGUOUS && citation_try(job)) ||
	    title_try(job, EFFORT_THROTTLED) || title_try(job, EFFORT_RETRY);
}

/* A reference's own DOI. */

/* Whether the request's answer is a record that signs the DOI as its own. */
static bool
is_signed_alias(const struct job *job)
{
	const struct reference *reference = job->reference;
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
	enum status status;

	job->held.len = 0;
	request_clear(job->request);
	status = request_get(job->request, &job->reference->alias, flags);
	if (is_signed_alias(job) || status == STATUS_STORAGE)
		return true;
	if (!job->request->cut_short)
		fetch_error_note(job, &job->result->error);
	return false;
}

/* Whether the cache has a record that signs the DOI, or cannot be read. */
static bool
cache_settles(struct job *job)
{
	struct result *result = job->result;

	return lookup_run(&result->lookup, job->identifier->store,
		   &job->reference->alias, &result->error) == STATUS_STORAGE ||
	    is_signed_alias(job);
}

static bool
has_words(const struct reference *reference)
{
	return reference->title.len + reference->text.len > 0 ||
	    (reference->authors.len > 0 && reference->volume.len > 0);
}

/*
 * A signed alias outranks any catalog's word, so the sources are asked before
 * the catalogs; but only briefly, as they seldom have one, and in earnest last
 * of all.  A DOI may be wrong or unknown, so the words get their turn too.
 */
static bool
doi_identify(struct job *job)
{
	struct doi doi = { alias_value(&job->reference->alias), NULL, true };
	bool briefly =
	    inquirer_can_ask(job->inquiry.inquirer, QUESTION_DOI, false);
	bool found, cut_short = false;

	doi.work = doi_review(job, doi.value);
	found = (cache_settles(job) && sources_try(job, 0)) ||
	    doi_search(job, &doi, EFFORT_RECALL);
	if (!found && !job->identity->ambiguous) {
		found = sources_try(job, briefly ? GET_BRIEFLY : 0);
		cut_short = job->request->cut_short;
		found = found || catalogs_try(job, &doi);
	}
	if (!description_keep(job, doi.work) && !found &&
	    !job->identity->ambiguous && has_words(job->reference))
		found = words_identify(job);
	return found || (cut_short && sources_try(job, 0));
}

/* The whole. */

static void
papers_suggest(struct job *job)
{
	for (size_t i = 0; i < job->papers.count; i++)
		suggest(job, &job->papers.items[i].work);
}

/* Keeps what came close, for a reference that is no arXiv paper's. */
static void
miss_conclude(struct job *job)
{
	struct identity *identity = job->identity;
	const struct ranking *published = &job->published;
	const struct work *best;

	if (job->papers.outcome == RANKING_AMBIGUOUS && !identity->ambiguous) {
		identity->suggestion_count = 0;
		identity->ambiguous = true;
	}
	papers_suggest(job);
	if (published->count > 0 && identity->confirmed == NULL) {
		best = listing_keep(&identity->kept, &published->items[0].work);
		if (published->outcome == RANKING_NONE)
			identity->closest = best;
		else
			identity->confirmed = best;
	}
	request_clear(job->request);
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
	if (!title_differs(job->result))
		return;
	job->suggest_only = true;
	if (!papers_rank(job, job->reference, EFFORT_RELIABLE))
		papers_rank(job, job->reference, EFFORT_THROTTLED);
	papers_suggest(job);
}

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

static struct job
job_begin(struct identifier *identifier, struct request *request)
{
	request->result.identity.sought = true;
	return (struct job){ .identifier = identifier,
		.request = request,
		.result = &request->result,
		.reference = &request->result.reference,
		.identity = &request->result.identity,
		.inquiry.inquirer = identifier->inquirer };
}

static void
job_end(struct job *job)
{
	const struct error *err = inquirer_index_error(job->inquiry.inquirer);

	if (err != NULL)
		store_index_failed(job->identifier->store, err);
	inquiry_free(&job->inquiry);
	listing_free(&job->fetched);
	ranking_free(&job->papers);
	ranking_free(&job->published);
	buf_free(&job->refusal);
	buf_free(&job->held);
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
	struct identity *identity = &request->result.identity;

	listing_free(&identity->kept);
	free(identity->outage);
	*identity = (struct identity){ 0 };
}

void
identify_paper(struct identifier *identifier, struct request *request)
{
	struct job job = job_begin(identifier, request);
	struct identity *identity = job.identity;

	if (reference_cites(job.reference, ALIAS_DOI) ? doi_identify(&job)
						      : words_identify(&job)) {
		identity->suggestion_count = 0;
		identity->ambiguous = false;
		outages_tally(&job, true);
	} else {
		miss_conclude(&job);
		failure_explain(&job, outages_tally(&job, false));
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

	if (reference_cites(job.reference, ALIAS_DOI))
		identify_describe(
		    identifier, request, alias_value(&job.reference->alias));
	alternatives_suggest(&job);
	job_end(&job);
}

void
identify_describe(
    struct identifier *identifier, struct request *request, struct str doi)
{
	struct job job = job_begin(identifier, request);

	job.identity->doi_work = doi_review(&job, doi);
	outages_tally(&job, true);
	job_end(&job);
}
