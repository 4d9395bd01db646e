/*
 * What the catalogs say of a reference, apart from which arXiv paper it is:
 * the work that has its DOI or its words, whether that is registered or
 * retracted, what could not be asked, and why no paper was found.
 */

#include <stdlib.h>

#include "base/timestamp.h"
#include "resolve/identify_private.h"

bool
is_from_agency(const struct work *work)
{
	return work != NULL && catalog_find(work->catalog)->is_agency;
}

/* The agencies come first in the list of catalogs. */
const struct work *
doi_describe(struct job *job, struct str doi, enum effort effort)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct answer *answer =
		    inquiry_ask(&job->inquiry, id, QUESTION_DOI, doi, effort);
		const struct work *work =
		    answer != NULL && answer->listing.count > 0
		    ? answer->listing.works[0]
		    : NULL;

		if (work != NULL && work->title.len + work->volume.len > 0)
			return listing_keep(&job->identity->kept, work);
	}
	return NULL;
}

/* Whether the catalog of that name has said today that it lacks the DOI. */
static bool
agency_denies(const struct job *job, struct str name)
{
	for (struct answer *a = job->inquiry.answers; a != NULL; a = a->next)
		if (a->question == QUESTION_DOI &&
		    str_is_ci(name, catalogs[a->id]->name))
			return a->listing.count == 0 &&
			    a->time > timestamp_now() - DAY;
	return false;
}

/*
 * A DOI that nobody describes is unregistered only if Crossref, which knows
 * every agency's prefixes, names none, or names one that denies the DOI.
 */
static bool
is_unregistered(struct job *job, struct str doi)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct answer *a;

		if (!agency_denies(job, str_from(catalogs[id]->name)))
			continue;
		a = inquiry_ask(
		    &job->inquiry, id, QUESTION_AGENCY, doi, EFFORT_RETRY);
		if (a != NULL && a->failure == NULL)
			return a->listing.count == 0 ||
			    agency_denies(job, a->listing.works[0]->publisher);
	}
	return false;
}

static void
retraction_ask(struct job *job, struct str doi)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++)
		if (job->identifier->options->retractions &&
		    catalogs[id]->knows_retractions)
			inquiry_ask(
			    &job->inquiry, id, QUESTION_DOI, doi, EFFORT_RETRY);
}

const struct work *
doi_review(struct job *job, struct str doi)
{
	const struct catalog_options *options = job->identifier->options;
	const struct work *work = NULL;

	if (!options->describe && !options->retractions)
		return NULL;
	for (enum effort effort = 0;
	     effort <= EFFORT_RETRY && !is_from_agency(work); effort++)
		work = doi_describe(job, doi, effort);
	if (options->retractions && work == NULL)
		job->identity->doi_unknown = is_unregistered(job, doi);
	retraction_ask(job, doi);
	return work;
}

bool
description_keep(struct job *job, const struct work *description)
{
	struct judgement judgement;
	struct work work;

	if ((job->identity->doi_work = description) == NULL)
		return false;
	work = *description;
	work.dois = alias_value(&job->reference->alias);
	judgement = judge(job->reference, &work);
	if (judgement.likeness != LIKENESS_SAME)
		return false;
	job->identity->confirmed = description;
	return !judgement_title_differs(&judgement);
}

/* The whole reference. */

bool
may_be_sent(const struct reference *reference)
{
	return !reference->is_private && reference->type != WORK_SOFTWARE &&
	    reference->type != WORK_DATASET &&
	    !(reference->type == WORK_WEB_PAGE && reference->has_link);
}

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

/* Ranks the published works that the catalogs find for the whole reference. */
static void
citation_ask(
    struct job *job, struct str text, enum effort effort, struct ranking *works)
{
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct answer *a = inquiry_ask(
		    &job->inquiry, id, QUESTION_CITATION, text, effort);

		for (size_t i = 0; a != NULL && i < a->listing.count; i++)
			ranking_offer(
			    works, job->reference, a->listing.works[i]);
	}
}

/*
 * For a bare title, the DOI that Crossref suggests is not used: one best guess
 * does not show that the title is unique.
 */
const struct work *
citation_find(struct job *job)
{
	const struct reference *reference = job->reference;
	struct identity *identity = job->identity;
	const struct work *found = NULL;
	struct ranking works = { 0 };
	struct buf text = { 0 };

	if (!may_be_sent(reference) || reference->is_mention ||
	    (reference->authors.len + reference->text.len == 0 &&
		!job->identifier->options->retractions))
		return NULL;
	citation_add(&text, reference);
	citation_ask(job, buf_str(&text), EFFORT_RECALL, &works);
	if (works.outcome == RANKING_NONE)
		citation_ask(job, buf_str(&text), EFFORT_RETRY, &works);
	if (works.outcome != RANKING_NONE &&
	    works.items[0].judgement.agreements >= 2) {
		found = listing_keep(&identity->kept, &works.items[0].work);
		identity->confirmed = found;
		retraction_ask(job, found->dois);
	} else if (works.count > 0) {
		ranking_offer(&job->published, reference, &works.items[0].work);
	}
	ranking_free(&works);
	buf_free(&text);
	return found;
}

/* Outages. */

/* A bit for each catalog that has answered any of these questions. */
static unsigned
answerers(const struct job *job, enum question first, enum question last)
{
	unsigned bits = 0;

	for (struct answer *a = job->inquiry.answers; a != NULL; a = a->next)
		if (a->question >= first && a->question <= last &&
		    a->time > 0 && a->failure == NULL)
			bits |= 1U << a->id;
	return bits;
}

/* The questions that a failure leaves open, as no other catalog answered. */
static unsigned
left_open(const struct job *job, const struct answer *failed, bool found)
{
	const struct identity *identity = job->identity;
	const struct catalog *catalog = catalogs[failed->id];
	bool described = identity->doi_work != NULL ||
	    (identity->confirmed != NULL &&
		work_has_doi(identity->confirmed, buf_str(&failed->text)));
	bool by_others =
	    answerers(job, failed->question, failed->question) != 0;

	if (failed->question == QUESTION_TITLE)
		return found || by_others ? 0 : UNANSWERED_TITLE;
	if (failed->question == QUESTION_CITATION)
		return found || identity->confirmed != NULL ? 0
							    : UNANSWERED_TITLE;
	if (failed->question == QUESTION_PREPRINT || identity->doi_unknown)
		return 0;
	if (!described && !(catalog->throttled && by_others))
		return UNANSWERED_DOI;
	return catalog->knows_retractions ? UNANSWERED_RETRACTION : 0;
}

bool
outages_tally(struct job *job, bool found)
{
	struct identity *identity = job->identity;
	bool inconclusive = false;

	for (struct answer *a = job->inquiry.answers; a != NULL; a = a->next) {
		unsigned open;
		bool needed;

		/* An answer from before a failure is better than none. */
		if (a->question == QUESTION_DOI && a->listing.count > 0)
			identity->retracted |= a->listing.works[0]->retracted;
		if (a->failure == NULL)
			continue;
		open = left_open(job, a, found);
		needed = !found && !job->is_no_paper &&
		    !inquiry_can_spare(&job->inquiry, a->id);
		if ((open != 0 && identity->unanswered == 0) ||
		    (needed && identity->outage == NULL)) {
			free(identity->outage);
			identity->outage =
			    xasprintf("%s could not be asked: %s",
				catalogs[a->id]->label, a->failure);
		}
		identity->unanswered |= open;
		inconclusive |= needed;
	}
	identity->title_asked |= !(identity->unanswered & UNANSWERED_TITLE) &&
	    answerers(job, QUESTION_TITLE, QUESTION_CITATION) != 0;
	return inconclusive && !identity->doi_unknown;
}

/* Messages. */

static void
miss_describe(
    const struct job *job, bool by_doi, unsigned answered, struct error *err)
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
		    answered != 0 ? "work" : "arXiv paper");
	else
		error_append(err, "no arXiv paper was found with this title%s",
		    job->reference->authors.len > 0 ? " and these authors"
						    : "");
	for (size_t id = 0; id < CATALOG_COUNT; id++)
		if (answered & 1U << id) {
			error_append(err, "%s%s", joint, catalogs[id]->label);
			joint = ", ";
		}
	if (answered != 0)
		error_append(err, ")");
}

static void
miss_explain(const struct job *job, bool by_doi, struct error *err)
{
	bool offline = job->identifier->options->offline;
	bool asked = inquirer_can_ask(job->inquiry.inquirer,
	    by_doi ? QUESTION_DOI : QUESTION_TITLE, false);
	unsigned answered = answerers(job, QUESTION_DOI, QUESTION_CITATION);

	error_set(err,
	    offline || (by_doi && !asked) ? STATUS_NOT_CACHED
					  : STATUS_NOT_FOUND,
	    "%s", "");
	miss_describe(job, by_doi, answered, err);
	if (offline)
		error_append(err, "; run again without --offline");
	else if (asked)
		error_append(err, "; give its arXiv id if it has one%s",
		    answered != 0 ? ", or ask again with --refresh" : "");
	else
		error_append(err, "; no catalog is enabled: set %s%s",
		    job->identifier->options->off ? "--catalogs on"
						  : "--datacite",
		    index_is_loaded(job->identifier->store->index)
			? ""
			: ", or load arXiv's metadata with 'pith index'");
}

/* If both a fetch and a catalog failed, report the fetch's failure. */
void
failure_explain(const struct job *job, bool inconclusive)
{
	const struct reference *reference = job->reference;
	const struct identity *identity = job->identity;
	struct error *err = &job->result->error;
	enum status fetched = job->fetch_error.status;
	bool by_doi = reference->kind == REFERENCE_ALIAS;

	if (identity->ambiguous && identity->suggestion_count > 1)
		error_set(err, STATUS_AMBIGUOUS,
		    "it fits several papers equally, such as arXiv:%.*s and arXiv:%.*s; give one of their ids",
		    STR_ARG(identity->suggestions[0]->arxiv),
		    STR_ARG(identity->suggestions[1]->arxiv));
	else if (inconclusive)
		error_set(err, STATUS_NETWORK, "%s", identity->outage);
	else
		miss_explain(job, by_doi, err);
	/*
	 * If no catalog was asked, the error from the sources says more than
	 * ours would.
	 */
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
