/*
 * From a DOI or a title to an arXiv id.
 *
 * A job has subjects, which it takes in turn: the DOI, then the reference's own
 * title, or each sentence of its running text that reads as one.  For a subject
 * it goes down the table of steps three times:
 *
 *	PASS_RECALL	uses what is on this machine, however old, so that a
 *			link which holds is asked for only once;
 *	PASS_ASK	gives each catalog one try, unless it answered within
 *			a day, and moves on at once from one that fails or is
 *			slow;
 *	PASS_RETRY	comes back to those that failed, now that nobody else
 *			is left to ask.
 *
 * A step only proposes.  identify_verdict.c decides, from the signed record.
 */

#include <stdlib.h>

#include "base/timestamp.h"
#include "match/words.h"
#include "resolve/identify_private.h"

#define MISS_LIFETIME DAY
#define LOCAL CATALOG_COUNT

/* For a DOI, the title is the one that a catalog has given for it. */
static const struct {
	enum question question;
	enum catalog_id catalog;
} steps[STEP_COUNT] = {
	{ QUESTION_DOI, CATALOG_OPENALEX },
	{ QUESTION_DOI, CATALOG_SEMANTIC_SCHOLAR },
	{ QUESTION_TITLE, LOCAL },
	{ QUESTION_TITLE, CATALOG_SEMANTIC_SCHOLAR },
	{ QUESTION_TITLE, CATALOG_ARXIV_SEARCH },
};

struct identifier *
identifier_new(const struct catalog_options *options, struct store *store,
    struct net *net, const struct policy *arxiv, int64_t max_age)
{
	struct identifier *identifier = xcalloc(1, sizeof(*identifier));

	identifier->inquirer.index = store->index;
	identifier->inquirer.net = net;
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
		endpoint_init(
		    &identifier->inquirer.endpoints[id], id, options, arxiv);
	identifier->store = store;
	identifier->titles = titles_new(store->cache, store->index);
	identifier->started = timestamp_now();
	identifier->max_age = max_age;
	identifier->offline = options->offline;
	identifier->retractions = options->retractions;
	return identifier;
}

void
identifier_free(struct identifier *identifier)
{
	if (identifier == NULL)
		return;
	inquirer_free(&identifier->inquirer);
	titles_free(identifier->titles);
	free(identifier);
}

void
identifier_add(struct identifier *identifier, const struct record *record)
{
	titles_add(identifier->titles, record);
}

struct identify *
identify_begin(struct identifier *identifier, const struct reference *reference,
    struct identity *identity, void (*wake)(void *owner), void *owner)
{
	struct identify *job = xmalloc(sizeof(*job));

	*job = (struct identify){ .identifier = identifier,
		.reference = reference,
		.identity = identity,
		.wake = wake,
		.owner = owner };
	*identity = (struct identity){ .sought = true };
	if (reference->kind == REFERENCE_ALIAS &&
	    reference->alias.kind == ALIAS_DOI)
		job->doi = alias_value(&reference->alias);
	job->title_count = reference_titles(reference, job->titles, MAX_TITLES);
	/* Text with no likely title is sent nowhere, but is tried locally. */
	if (job->title_count == 0 && reference->text.len > 0 &&
	    !reference->passing)
		job->title_count = 1;
	return job;
}

struct identify *
identify_review(struct identifier *identifier,
    const struct reference *reference, const struct record *record,
    struct identity *identity, void (*wake)(void *owner), void *owner)
{
	struct identify *job =
	    identify_begin(identifier, reference, identity, wake, owner);

	job->review = true;
	if (record != NULL)
		buf_set(&job->reviewed, record_arxiv_id(record));
	if (record == NULL || record->title.len == 0 ||
	    !title_differs(reference, record->title))
		job->title_count = 0;
	return job;
}

static void
states_free(struct identify *job)
{
	for (size_t i = 0; i < STEP_COUNT; i++) {
		inquiry_free(&job->states[i].inquiry);
		job->states[i].used = 0;
	}
}

void
identify_free(struct identify *job)
{
	if (job == NULL)
		return;
	states_free(job);
	ranking_free(&job->proposals);
	ranking_free(&job->similar);
	buf_free(&job->named_text);
	buf_free(&job->reviewed);
	buf_free(&job->query);
	buf_free(&job->description);
	buf_free(&job->arxiv);
	buf_free(&job->unavailable);
	free(job->described);
	free(job->refusal);
	free(job->outage);
	free(job);
}

static struct candidate
work_candidate(const struct listed *work)
{
	return (struct candidate){ .arxiv = str_from(work->arxiv),
		.title = str_from(work->title),
		.authors = str_from(work->authors) };
}

/* False if there is no point in fetching it. */
static bool
propose(struct identify *job, enum ground ground, struct candidate candidate)
{
	enum catalog_id id = steps[job->step].catalog;

	if (job->review || candidate.arxiv.len == 0 ||
	    words_include(buf_str(&job->unavailable), candidate.arxiv))
		return false;
	job->ground = ground;
	job->via = id != LOCAL ? catalogs[id] : NULL;
	job->candidate = candidate;
	buf_set(&job->arxiv, candidate.arxiv);
	job->identity->arxiv = buf_str(&job->arxiv);
	return true;
}

/*
 * Adds what the catalogs have ever said of this title to the proposals, as the
 * one that is certain may have a twin, or authors that its record lacks.  Only
 * arXiv is believed about other papers.  Returns whether it is still certain.
 */
static bool
proposals_challenge(struct identify *job)
{
	struct ranking *found = &job->proposals;
	char *best = str_dup(found->items[0].arxiv);
	bool stands;

	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		struct inquiry kept = { .catalog = id,
			.question = QUESTION_TITLE,
			.text = buf_str(&job->query) };

		if (catalogs[id]->questions[QUESTION_TITLE].path != NULL)
			inquiry_recall(&job->identifier->inquirer, &kept);
		for (size_t i = 0; i < kept.listing.count; i++) {
			struct candidate hit =
			    work_candidate(&kept.listing.works[i]);

			if (id == CATALOG_ARXIV_SEARCH ||
			    str_is(hit.arxiv, best))
				ranking_add(found, identify_subject(job), &hit);
		}
		inquiry_free(&kept);
	}
	stands = found->outcome == RANKING_CERTAIN &&
	    str_is(found->items[0].arxiv, best);
	free(best);
	return stands;
}

/* Proposes the best proposal if it is certain.  The rest are similar. */
static bool
proposals_settle(struct identify *job)
{
	const struct ranking *found = &job->proposals;
	bool certain =
	    found->outcome == RANKING_CERTAIN && proposals_challenge(job);
	bool proposed = false;

	for (size_t i = 0; i < found->count; i++) {
		const struct ranked *s = &found->items[i];
		struct candidate candidate = { s->arxiv, s->title, s->authors,
			s->is_signed };

		if (i == 0 && certain && !job->review)
			proposed = propose(job, GROUND_TITLE, candidate);
		else if (!str_eq(s->arxiv, buf_str(&job->reviewed)))
			ranking_add(
			    &job->similar, identify_subject(job), &candidate);
	}
	job->ambiguous = found->outcome == RANKING_AMBIGUOUS;
	job->ended = job->review && certain;
	return proposed;
}

static bool
local_use(struct identify *job)
{
	struct error err;

	ranking_reset(&job->proposals);
	if (titles_find(job->identifier->titles, identify_subject(job),
		&job->proposals, &err) != STATUS_OK)
		store_index_failed(job->identifier->store, &err);
	return proposals_settle(job);
}

static void
query_set(struct identify *job, struct str title, size_t least_words)
{
	struct buf words = { 0 };

	job->query.len = 0;
	words_fold(&words, title);
	if (words_count(buf_str(&words)) >= least_words)
		words_add_plain(&job->query, title);
	buf_free(&words);
}

/* The first title that a catalog gives for the DOI is searched for in turn. */
static void
doi_describe(struct identify *job, const struct inquiry *inquiry)
{
	const struct listed *work = &inquiry->listing.works[0];
	struct reference given;

	job->identity->retracted |= inquiry->listing.retracted;
	if (job->described != NULL || inquiry->listing.count == 0 ||
	    work->title[0] == '\0')
		return;
	reference_init(&given, REFERENCE_TITLE, STR_NONE);
	given.title = str_from(work->title);
	given.authors = work->authors[0] != '\0' ? str_from(work->authors)
						 : job->reference->authors;
	job->described = xmalloc(sizeof(*job->described));
	reference_copy(job->described, &given, &job->description);
	job->identity->doi_title = job->described->title;
	job->identity->doi_via = catalogs[inquiry->catalog]->name;
	job->title_known = true;
	/* Without authors, "Editorial" or "Book review" would fit by chance. */
	query_set(job, given.title, given.authors.len > 0 ? 1 : 3);
}

static bool
doi_answer_use(struct identify *job, struct step_state *state)
{
	const struct listing *listing = &state->inquiry.listing;

	doi_describe(job, &state->inquiry);
	while (state->used < listing->count)
		if (propose(job, GROUND_NAMED,
			work_candidate(&listing->works[state->used++])))
			return true;
	return false;
}

static bool
title_answer_use(struct identify *job, struct step_state *state)
{
	const struct listing *listing = &state->inquiry.listing;
	struct candidate listed = { 0 };
	size_t listed_count = 0;

	if (state->used++ > 0)
		return false;
	ranking_reset(&job->proposals);
	for (size_t i = 0; i < listing->count; i++) {
		struct candidate hit = work_candidate(&listing->works[i]);

		if (words_include(str_from(listing->works[i].dois), job->doi)) {
			listed = hit;
			listed_count++;
		}
		job->title_known |=
		    title_fits(identify_subject(job), hit.title);
		ranking_add(&job->proposals, identify_subject(job), &hit);
	}
	return listed_count == 1 ? propose(job, GROUND_LISTED, listed)
				 : proposals_settle(job);
}

/* Whether the catalog should be asked although it has answered before. */
static bool
inquiry_is_stale(const struct identify *job, const struct inquiry *inquiry)
{
	const struct identifier *identifier = job->identifier;
	int64_t now = timestamp_now(), limit = identifier->max_age;

	if (job->pass != PASS_RECALL && (limit < 0 || limit > MISS_LIFETIME))
		limit = MISS_LIFETIME;
	if (limit < 0)
		return false;
	if (inquiry->time > now)
		return true;
	return limit == 0 ? inquiry->time < identifier->started
			  : now - inquiry->time > limit;
}

/* Whether the catalog is on, and has yet to give an answer that will do. */
static bool
answer_is_wanted(const struct identify *job, const struct inquiry *inquiry)
{
	if (!endpoint_takes(
		&job->identifier->inquirer.endpoints[inquiry->catalog],
		inquiry->question))
		return false;
	if (inquiry->requests > 0)
		return inquiry->failure != NULL;
	return inquiry->time == 0 || inquiry_is_stale(job, inquiry);
}

static bool
pass_allows_request(enum pass pass, const struct inquiry *inquiry)
{
	if (inquiry->requests == 0)
		return pass != PASS_RECALL;
	return pass == PASS_RETRY && inquiry->requests == 1 &&
	    inquiry->transient;
}

/* Brings the present step's answer, from the index or from its catalog. */
static enum identify_step
step_ask(struct identify *job, struct step_state *state)
{
	struct inquirer *inquirer = &job->identifier->inquirer;
	struct inquiry *inquiry = &state->inquiry;
	bool by_doi = steps[job->step].question == QUESTION_DOI;

	if (inquiry->time == 0 && inquiry->requests == 0) {
		*inquiry =
		    (struct inquiry){ .catalog = steps[job->step].catalog,
			    .question = steps[job->step].question,
			    .text = by_doi ? job->doi : buf_str(&job->query),
			    .wake = job->wake,
			    .owner = job->owner };
		inquiry_recall(inquirer, inquiry);
	}
	if (answer_is_wanted(job, inquiry)) {
		if (pass_allows_request(job->pass, inquiry)) {
			state->used = 0;
			inquiry_start(inquirer, inquiry);
			return IDENTIFY_WAIT;
		}
		if (job->pass != PASS_RETRY)
			return IDENTIFY_END;
		/* It has failed for good: an old answer is better than none. */
		if (job->outage == NULL)
			job->outage = xasprintf("%s could not be asked: %s",
			    catalogs[inquiry->catalog]->label,
			    inquiry->failure);
	}
	if (inquiry->time == 0)
		return IDENTIFY_END;
	job->answered |= 1U << inquiry->catalog;
	if (by_doi ? doi_answer_use(job, state) : title_answer_use(job, state))
		return IDENTIFY_CANDIDATE;
	return IDENTIFY_END;
}

static bool
step_applies(const struct identify *job)
{
	enum catalog_id id = steps[job->step].catalog;

	if (job->doi.ptr != NULL && id != CATALOG_OPENALEX) {
		/* A review wants only a description, and OpenAlex's flag. */
		if (job->review && job->described != NULL)
			return false;
		/* A link recalled from another would leave OpenAlex unasked. */
		if (job->identifier->retractions && job->pass == PASS_RECALL &&
		    answer_is_wanted(job, &job->states[0].inquiry))
			return false;
	}
	if (steps[job->step].question == QUESTION_DOI)
		return job->doi.len > 0;
	/* Running text is sought here even if it gives no title to send. */
	return !job->ambiguous &&
	    (job->query.len > 0 || (id == LOCAL && job->doi.ptr == NULL));
}

/* IDENTIFY_END means that this step has no more to give in this pass. */
static enum identify_step
step_run(struct identify *job)
{
	struct step_state *state = &job->states[job->step];

	if (!step_applies(job))
		return IDENTIFY_END;
	if (steps[job->step].catalog != LOCAL)
		return step_ask(job, state);
	return job->titles_taken <= 1 && state->used++ == 0 && local_use(job)
	    ? IDENTIFY_CANDIDATE
	    : IDENTIFY_END;
}

static void
subject_advance(struct identify *job)
{
	if (job->ambiguous || job->titles_taken == job->title_count) {
		job->ended = true;
		return;
	}
	/* What resembles the DOI's title need not resemble the reference's. */
	if (job->doi.ptr != NULL)
		ranking_reset(&job->similar);
	states_free(job);
	job->doi = STR_NONE;
	job->pass = PASS_RECALL;
	query_set(job, job->titles[job->titles_taken++], 1);
}

static void
suggest(struct identity *identity, struct suggested_paper paper)
{
	for (size_t i = 0; i < identity->suggestion_count; i++)
		if (str_eq(identity->suggestions[i].arxiv, paper.arxiv))
			return;
	if (paper.arxiv.len > 0 &&
	    identity->suggestion_count < LIMIT_SUGGESTIONS)
		identity->suggestions[identity->suggestion_count++] = paper;
}

static void
job_conclude(struct identify *job)
{
	const struct candidate *named = &job->named;
	struct identity *identity = job->identity;

	if (!job->ambiguous)
		suggest(identity,
		    (struct suggested_paper){ named->arxiv, named->title,
			named->authors, named->is_signed, NULL });
	for (size_t i = 0; i < job->similar.count; i++) {
		const struct ranked *s = &job->similar.items[i];

		suggest(identity,
		    (struct suggested_paper){
			s->arxiv, s->title, s->authors, s->is_signed, NULL });
	}
	identity->arxiv = STR_NONE;
	identity->title_asked = job->titles_taken > 0 && !job->title_known &&
	    job->outage == NULL &&
	    (job->answered & ~(1U << CATALOG_OPENALEX) ||
		index_is_loaded(job->identifier->store->index));
}

enum identify_step
identify_next(struct identify *job)
{
	struct error *index_error = &job->identifier->inquirer.index_error;
	enum identify_step step = IDENTIFY_END;

	if (job->doi.ptr == NULL && job->titles_taken == 0)
		subject_advance(job);
	while (!job->ended && (step = step_run(job)) == IDENTIFY_END) {
		if (job->ended ||
		    (job->step = (job->step + 1) % STEP_COUNT) > 0)
			continue;
		if (job->pass++ == PASS_RETRY)
			subject_advance(job);
		/* A signed alias outranks any catalog's word. */
		else if (job->pass == PASS_ASK && job->doi.ptr != NULL &&
		    !job->review)
			return IDENTIFY_SOURCES;
	}
	if (index_error->status == STATUS_STORAGE)
		store_index_failed(job->identifier->store, index_error);
	if (step == IDENTIFY_END)
		job_conclude(job);
	return step;
}
