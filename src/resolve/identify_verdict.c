/*
 * Whether a proposed paper is the one meant, and what to say if none is.  A
 * good signature on the wrong paper is the worst of all results, so a DOI binds
 * only if one of these holds:
 *
 *	the signed bundle, or arXiv's own metadata, lists it for the paper;
 *	the title that a catalog gives for it is the signed title;
 *	a catalog names the paper for it, with the signed authors, and its
 *	title is not that of another paper in the series.
 *
 * A title binds only if it is the signed title, and any authors given agree.
 */

#include <strings.h>

#include "match/words.h"
#include "resolve/identify_private.h"

bool
words_include(struct str list, struct str word)
{
	struct str next;

	while (str_next_word(&list, &next))
		if (next.len == word.len &&
		    strncasecmp(next.ptr, word.ptr, word.len) == 0)
			return true;
	return false;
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

/* Whether folded words start with "II" or "Part 2"; "I" is often left out. */
static bool
part_is_later(struct str words)
{
	bool numbered = title_is_sequel(words);
	struct str word = STR("");

	while (str_next_word(&words, &word) &&
	    (str_is(word, "part") || str_is(word, "paper")))
		continue;
	return numbered && !str_is(word, "i") && !str_is(word, "1");
}

/* Whether two titles run alike until one says "II" or "++". */
static bool
titles_are_of_a_series(struct str a, struct str b)
{
	struct buf keys[2] = { { 0 }, { 0 } };
	size_t same = 0, word = 0;
	bool series = false;

	for (size_t i = 0; i < COUNT(keys); i++) {
		words_fold_signs(&keys[i], i == 0 ? a : b, true);
		buf_add_byte(&keys[i], ' ');
	}
	for (; same < keys[0].len && same < keys[1].len &&
	     keys[0].ptr[same] == keys[1].ptr[same];
	     same++)
		if (keys[0].ptr[same] == ' ')
			word = same;
	for (size_t i = 0; i < COUNT(keys); i++) {
		struct str key = buf_str(&keys[i]);

		series |= same > 0 &&
		    (str_starts(str_trim(str_skip(key, same)), STR("+")) ||
			part_is_later(str_skip(key, word)));
		buf_free(&keys[i]);
	}
	return series;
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
	    !titles_are_of_a_series(given->title, facts->title) &&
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
	/* The index and arXiv's search give an id's title on arXiv's word. */
	if (!has_record && facts->title.len == 0)
		return job->via != catalogs[CATALOG_SEMANTIC_SCHOLAR];
	return reference_fits(
	    identify_subject(job), facts->title, facts->authors);
}

static void
candidate_refuse(struct identify *job, const struct candidate *facts)
{
	const struct candidate *shown =
	    facts->title.len > 0 ? facts : &job->candidate;
	struct candidate *named = &job->named;

	if (job->ground == GROUND_TITLE)
		ranking_add(&job->similar, identify_subject(job), shown);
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
	    !(by_doi && paper != NULL &&
		words_include(paper->dois, job->doi)) &&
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

bool
identify_can_ask(const struct identify *job, enum question question)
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
	bool asked = identify_can_ask(job, question);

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
		return error_append(err, "; give its arXiv id if it has one%s",
		    job->answered != 0 ? ", or ask again with --refresh" : "");
	return error_append(err,
	    "; no catalog is enabled: set --semantic-scholar%s",
	    index_is_loaded(identifier->store->index)
		? ""
		: ", or load arXiv's metadata with 'pith index'");
}
