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
 *			a day, and moves on at once from one that fails;
 *	PASS_RETRY	comes back to those that failed, now that nobody else
 *			is left to ask.
 *
 * A step only proposes.  identify_accept alone decides, from the signed record.
 */

#include <stdlib.h>
#include <strings.h>

#include "base/timestamp.h"
#include "catalog/inquiry.h"
#include "index/titles.h"
#include "match/words.h"
#include "resolve/identify.h"
#include "resolve/lookup.h"

#define MISS_LIFETIME DAY
#define MAX_TITLES 2 /* taken from running text */
#define LOCAL CATALOG_COUNT

/* For a DOI, the title is the one that a catalog has given for it. */
static const struct {
	enum question question;
	enum catalog_id catalog;
} steps[] = {
	{ QUESTION_DOI, CATALOG_OPENALEX },
	{ QUESTION_DOI, CATALOG_SEMANTIC_SCHOLAR },
	{ QUESTION_TITLE, LOCAL },
	{ QUESTION_TITLE, CATALOG_SEMANTIC_SCHOLAR },
	{ QUESTION_TITLE, CATALOG_ARXIV_SEARCH },
};

enum pass {
	PASS_RECALL,
	PASS_ASK,
	PASS_RETRY
};

/* Why a paper is proposed. */
enum ground {
	GROUND_LISTED, /* arXiv's search says that it has the DOI */
	GROUND_NAMED,  /* a catalog's entry for the DOI names it */
	GROUND_TITLE
};

struct identifier {
	struct inquirer inquirer;
	struct store *store;
	struct titles *titles;
	int64_t started, max_age;
	bool offline;
};

/* A step, as it stands for the present subject. */
struct step_state {
	struct inquiry inquiry;
	size_t used; /* how far its answer has been gone through */
};

struct identify {
	struct identifier *identifier;
	const struct reference *reference;
	struct identity *identity;
	void (*wake)(void *owner);
	void *owner;
	bool review;
	struct buf reviewed; /* the arXiv id of the record under review */

	/* Where it is. */
	struct str doi; /* absent once the subject is a title */
	struct str titles[MAX_TITLES];
	size_t title_count, titles_taken;
	enum pass pass;
	size_t step;
	bool ended;
	struct step_state states[COUNT(steps)];
	struct buf query; /* the subject's title, as it is sent */

	/* The DOI's title and authors, as a catalog gives them. */
	struct reference *described;
	struct buf description;

	/* The present proposal. */
	enum ground ground;
	const struct catalog *via; /* NULL if it is local */
	struct candidate candidate;
	struct ranking proposals;
	struct buf arxiv;
	struct buf unavailable; /* ids that gave nothing to judge by */

	/* What there will be to say if none is accepted. */
	struct ranking similar;
	struct candidate named; /* a catalog's paper for the DOI, refused */
	struct buf named_text;
	char *refusal, *outage;
	unsigned answered; /* a bit for each catalog */
	bool ambiguous, title_known;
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
	for (size_t i = 0; i < COUNT(steps); i++) {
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

/* What titles are compared with.  NULL for a DOI that nobody has described. */
static const struct reference *
subject(const struct identify *job)
{
	return job->doi.ptr != NULL ? job->described : job->reference;
}

/* Whether a list, separated by spaces, holds word, in any ASCII case. */
static bool
list_holds(struct str list, struct str word)
{
	struct str next;

	while (str_next_word(&list, &next))
		if (next.len == word.len &&
		    strncasecmp(next.ptr, word.ptr, word.len) == 0)
			return true;
	return false;
}

static struct candidate
work_candidate(const struct work *work)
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
	    list_holds(buf_str(&job->unavailable), candidate.arxiv))
		return false;
	job->ground = ground;
	job->via = id != LOCAL ? catalogs[id] : NULL;
	job->candidate = candidate;
	buf_set(&job->arxiv, candidate.arxiv);
	job->identity->arxiv = buf_str(&job->arxiv);
	return true;
}

/* Proposes the best of the proposals if it is certain.  The rest are similar.
 */
static bool
proposals_settle(struct identify *job)
{
	const struct ranking *found = &job->proposals;
	bool proposed = false;

	for (size_t i = 0; i < found->count; i++) {
		const struct ranked *s = &found->items[i];
		struct candidate candidate = { s->arxiv, s->title, s->authors,
			s->is_signed };

		if (i == 0 && found->outcome == RANKING_CERTAIN && !job->review)
			proposed = propose(job, GROUND_TITLE, candidate);
		else if (!str_eq(s->arxiv, buf_str(&job->reviewed)))
			ranking_add(&job->similar, subject(job), &candidate);
	}
	job->ambiguous = found->outcome == RANKING_AMBIGUOUS;
	job->ended = job->ambiguous ||
	    (job->review && found->outcome == RANKING_CERTAIN);
	return proposed;
}

static bool
local_use(struct identify *job)
{
	struct error err;

	ranking_reset(&job->proposals);
	if (titles_find(job->identifier->titles, subject(job), &job->proposals,
		&err) != STATUS_OK)
		store_index_failed(job->identifier->store, &err);
	return proposals_settle(job);
}

static void
query_set(struct identify *job, struct str title)
{
	struct buf words = { 0 };

	job->query.len = 0;
	words_fold(&words, title);
	if (words.len > 0)
		words_add_plain(&job->query, title);
	buf_free(&words);
}

/* The first title that a catalog gives for the DOI is searched for in turn. */
static void
doi_describe(struct identify *job, const struct inquiry *inquiry)
{
	const struct work *work = &inquiry->listing.works[0];
	struct reference given;

	job->identity->retracted |= inquiry->listing.retracted;
	if (job->described != NULL || inquiry->listing.count == 0 ||
	    work->title[0] == '\0')
		return;
	reference_init(&given, REFERENCE_TITLE, STR_NONE);
	given.title = str_from(work->title);
	given.authors = str_from(work->authors);
	job->described = xmalloc(sizeof(*job->described));
	reference_copy(job->described, &given, &job->description);
	job->identity->doi_title = job->described->title;
	job->identity->doi_via = catalogs[inquiry->catalog]->name;
	job->title_known = true;
	query_set(job, given.title);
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

		if (list_holds(str_from(listing->works[i].dois), job->doi)) {
			listed = hit;
			listed_count++;
		}
		job->title_known |= title_fits(subject(job), hit.title);
		ranking_add(&job->proposals, subject(job), &hit);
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

/* Brings the present step's answer, from the index or from its catalog. */
static enum identify_step
step_ask(struct identify *job, struct step_state *state)
{
	struct inquirer *inquirer = &job->identifier->inquirer;
	struct inquiry *inquiry = &state->inquiry;
	enum question question = steps[job->step].question;
	enum catalog_id id = steps[job->step].catalog;
	bool wanted;

	if (inquiry->wake == NULL) {
		*inquiry = (struct inquiry){ .catalog = id,
			.question = question,
			.text = question == QUESTION_DOI ? job->doi
							 : buf_str(&job->query),
			.wake = job->wake,
			.owner = job->owner };
	}
	if (inquiry->time == 0 && inquiry->requests == 0)
		inquiry_recall(inquirer, inquiry);
	wanted = endpoint_takes(&inquirer->endpoints[id], question) &&
	    (inquiry->requests > 0
		    ? inquiry->failure != NULL
		    : inquiry->time == 0 || inquiry_is_stale(job, inquiry));
	if (wanted && job->pass != PASS_RECALL &&
	    (inquiry->requests == 0 ||
		(inquiry->requests == 1 && job->pass == PASS_RETRY &&
		    inquiry->transient))) {
		state->used = 0;
		inquiry_start(inquirer, inquiry);
		return IDENTIFY_WAIT;
	}
	if (wanted && job->pass != PASS_RETRY)
		return IDENTIFY_END;
	if (wanted && job->outage == NULL)
		job->outage = xasprintf("%s could not be asked: %s",
		    catalogs[id]->label, inquiry->failure);
	if (inquiry->time == 0)
		return IDENTIFY_END;
	job->answered |= 1U << id;
	return (question == QUESTION_DOI ? doi_answer_use : title_answer_use)(
		   job, state)
	    ? IDENTIFY_CANDIDATE
	    : IDENTIFY_END;
}

/* IDENTIFY_END means that this step has no more to give in this pass. */
static enum identify_step
step_run(struct identify *job)
{
	struct step_state *state = &job->states[job->step];

	/* A review wants only a description of the DOI, and OpenAlex's flag. */
	if (job->review && job->doi.ptr != NULL && job->described != NULL &&
	    steps[job->step].catalog != CATALOG_OPENALEX)
		return IDENTIFY_END;
	if ((steps[job->step].question == QUESTION_DOI ? job->doi.len
						       : job->query.len) == 0)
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
	if (job->titles_taken == job->title_count) {
		job->ended = true;
		return;
	}
	/* What resembles the DOI's title need not resemble the reference's. */
	if (job->doi.ptr != NULL)
		ranking_reset(&job->similar);
	states_free(job);
	job->doi = STR_NONE;
	job->pass = PASS_RECALL;
	query_set(job, job->titles[job->titles_taken++]);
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
			named->authors, named->is_signed });
	for (size_t i = 0; i < job->similar.count; i++) {
		const struct ranked *s = &job->similar.items[i];

		suggest(identity,
		    (struct suggested_paper){
			s->arxiv, s->title, s->authors, s->is_signed });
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
		    (job->step = (job->step + 1) % COUNT(steps)) > 0)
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

/* The best account of the candidate: signed if possible, else arXiv's. */
static struct candidate
facts_gather(const struct identify *job, const struct record *record,
    const struct paper *paper)
{
	struct candidate facts = { .arxiv = buf_str(&job->arxiv) };

	if (record != NULL) {
		facts.title = record->title;
		facts.authors = record->authors;
		facts.is_signed = record->authors.len > 0;
	}
	/* Metadata that gives the record's digest has the record's title. */
	if (paper != NULL && facts.title.len == 0 &&
	    (record == NULL ||
		memcmp(&paper->digest, &record->digest, NUMBER_BYTES) == 0))
		facts.title = paper->title;
	if (paper != NULL && facts.authors.len == 0)
		facts.authors = paper->authors;
	return facts;
}

/*
 * A group writes many papers, so the further apart the titles are, the more
 * exactly its members must agree.
 */
static bool
authors_are_same(const struct candidate *given, const struct candidate *facts)
{
	return authors_compare(given->authors, facts->authors) ==
	    AUTHORS_AGREE &&
	    authors_compare(facts->authors, given->authors) == AUTHORS_AGREE &&
	    (title_compare(given->title, facts->title) != TITLE_UNRELATED ||
		authors_match(given->authors, facts->authors));
}

static bool
candidate_binds(
    const struct identify *job, const struct candidate *facts, bool has_record)
{
	const struct candidate *given = &job->candidate;

	switch (job->ground) {
	case GROUND_LISTED:
		return true;
	case GROUND_NAMED:
		return (facts->title.len > 0 &&
			   title_matches(given->title, facts->title)) ||
		    ((facts->is_signed || !has_record) &&
			authors_are_same(given, facts));
	case GROUND_TITLE:
		break;
	}
	/* The index and arXiv's search are arXiv's own word for an id's title.
	 */
	if (!has_record && facts->title.len == 0)
		return job->via != catalogs[CATALOG_SEMANTIC_SCHOLAR];
	return reference_fits(subject(job), facts->title, facts->authors);
}

static void
candidate_refuse(struct identify *job, const struct candidate *facts)
{
	const struct candidate *shown =
	    facts->title.len > 0 ? facts : &job->candidate;
	struct candidate *named = &job->named;

	if (job->ground == GROUND_TITLE)
		ranking_add(&job->similar, subject(job), shown);
	if (job->ground == GROUND_TITLE || job->refusal != NULL)
		return;
	job->refusal = xasprintf("%s ties this DOI to arXiv:%.*s, but %s",
	    job->via->label, STR_ARG(facts->arxiv),
	    shown == facts ? "that paper's title and authors do not bear it out"
			   : "no record could be had to confirm it");
	buf_reserve(&job->named_text,
	    shown->arxiv.len + shown->title.len + shown->authors.len);
	named->arxiv = buf_keep(&job->named_text, shown->arxiv);
	named->title = buf_keep(&job->named_text, shown->title);
	named->authors = buf_keep(&job->named_text, shown->authors);
	named->is_signed = shown->is_signed;
}

bool
identify_accept(struct identify *job, const struct record *record,
    const struct paper *paper)
{
	struct candidate facts = facts_gather(job, record, paper);
	struct identity *identity = job->identity;
	bool by_doi = job->doi.ptr != NULL;
	bool is_signed =
	    by_doi && record != NULL && record_lists_doi(record, job->doi);

	if (!is_signed &&
	    !(by_doi && paper != NULL && list_holds(paper->dois, job->doi)) &&
	    !candidate_binds(job, &facts, record != NULL)) {
		if (record == NULL && paper == NULL)
			buf_printf(
			    &job->unavailable, "%.*s ", STR_ARG(facts.arxiv));
		candidate_refuse(job, &facts);
		return false;
	}
	identity->certain = true;
	identity->match = is_signed ? MATCH_SIGNED_ALIAS
	    : by_doi                ? MATCH_CATALOG
				    : MATCH_TITLE;
	if (!is_signed)
		identity->via = job->via != NULL ? job->via->name
		    : by_doi                     ? identity->doi_via
						 : NULL;
	return true;
}

/* Whether any catalog that the job could use is turned on. */
static bool
can_ask(const struct identify *job, enum question question)
{
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		if (endpoint_takes(
			&job->identifier->inquirer.endpoints[i], question))
			return true;
	return false;
}

static void
miss_explain(
    const struct identify *job, enum question question, struct error *err)
{
	const char *what = question == QUESTION_DOI ? "DOI" : "title";
	const char *joint = " (asked: ";

	if (job->refusal != NULL)
		error_append(err, "%s", job->refusal);
	else if (job->described != NULL)
		error_append(err,
		    "this DOI is \"%.*s\", and no arXiv paper was found for it",
		    STR_ARG(job->described->title));
	else
		error_append(err, "no arXiv paper was found with this %s%s",
		    what,
		    job->reference->authors.len > 0 &&
			    question == QUESTION_TITLE
			? " and these authors"
			: "");
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		if (job->answered & 1U << i) {
			error_append(err, "%s%s", joint, catalogs[i]->label);
			joint = ", ";
		}
	if (job->answered != 0)
		error_append(err, ")");
}

enum status
identify_failure(const struct identify *job, struct error *err)
{
	const struct identifier *identifier = job->identifier;
	enum question question = job->reference->kind == REFERENCE_ALIAS
	    ? QUESTION_DOI
	    : QUESTION_TITLE;
	bool asked = can_ask(job, question);

	if (job->ambiguous) {
		error_set(err, STATUS_AMBIGUOUS,
		    "the title fits several papers equally:");
		for (size_t i = 0; i < job->proposals.count; i++)
			if (job->proposals.items[i].fits)
				error_append(err, "%s arXiv:%.*s",
				    i > 0 ? "," : "",
				    STR_ARG(job->proposals.items[i].arxiv));
		return error_append(err, "; give one of these ids");
	}
	if (job->outage != NULL)
		return error_set(err, STATUS_NETWORK, "%s", job->outage);
	error_set(err,
	    identifier->offline || (!asked && question == QUESTION_DOI)
		? STATUS_NOT_CACHED
		: STATUS_NOT_FOUND,
	    "%s", "");
	miss_explain(job, question, err);
	if (identifier->offline)
		return error_append(err, "; run again without --offline");
	if (asked)
		return error_append(err,
		    "; give its arXiv id if it has one, or --refresh to ask again today");
	return error_append(err,
	    "; no catalog is enabled: set --semantic-scholar%s",
	    index_is_loaded(identifier->store->index)
		? ""
		: ", or load arXiv's metadata with 'pith index'");
}
