/*
 * Judges an entry of a bibliography against what is known of its paper.  The
 * verdict rests on the signed title alone.  A problem may also rest on arXiv's
 * metadata or on a catalog, and its message then says so.
 */

#include "cli/problems.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "match/names.h"
#include "match/ranking.h"
#include "match/words.h"
#include "reflist/text_ids.h"

/* Names in one message. */
#define NAMES_SHOWN 3

/* Unrelated works often share a title of fewer words than this. */
#define DISTINCT_TITLE_WORDS 3

#define SIGNED_RECORD "the signed record"
#define ARXIV_METADATA "arXiv's unsigned metadata"

#define PROBLEM(checker, problem, ...) \
	buf_printf(&(checker)->problems[problem], __VA_ARGS__)
#define REMARK(checker, ...)                           \
	(buf_printf(&(checker)->remarks, __VA_ARGS__), \
	    buf_add_byte(&(checker)->remarks, '\0'))

const char *
verdict_name(enum entry_verdict verdict)
{
	static const char *const names[VERDICTS] = { "match", "other_version",
		"no_identifier", "not_covered", "title_mismatch",
		"unresolved" };

	return names[verdict];
}

const char *
problem_name(enum problem problem)
{
	static const char *const names[PROBLEMS] = { "authors", "year",
		"identifier_conflict", "doi_title", "withdrawn", "retracted",
		"duplicate_key", "similar_title", "unknown_title", "published",
		"newer_version", "cited_twice", "correction", "integrity" };

	return names[problem];
}

const char *
problem_level(enum problem problem)
{
	return problem < PROBLEM_FIRST_NOTE ? "error" : "note";
}

static bool
gives_title(const struct reference *reference)
{
	struct str title;

	return reference_titles(reference, &title, 1) > 0;
}

/* Appends a name for the paper of result, the same for all its versions. */
static void
paper_add_name(struct buf *to, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct cache_entry *cached =
	    result->error.status == STATUS_OK ? result->lookup.cached : NULL;

	if (cached != NULL && record_arxiv_id(&cached->record).ptr == NULL)
		buf_printf(to, "%.*s:%.*s", STR_ARG(cached->record.source_kind),
		    STR_ARG(cached->record.source_id));
	else if (cached != NULL)
		buf_printf(to, "arXiv:%.*s", STR_ARG(cached->record.source_id));
	else if (result->arxiv.len > 0)
		buf_printf(to, "arXiv:%.*s", STR_ARG(result->arxiv));
	else if (reference_cites(reference, ALIAS_ARXIV))
		buf_printf(to, "arXiv:%s", reference->alias.value);
}

static void
doi_note(struct doi_facts *doi, const struct result *result)
{
	const struct identity *identity = &result->identity;

	if (!reference_cites(&result->reference, ALIAS_DOI))
		return;
	doi->paper.len = 0;
	if (identity->match != MATCH_TITLE)
		paper_add_name(&doi->paper, result);
	buf_set(&doi->title, identity->doi_title);
	doi->via = identity->doi_via != NULL ? identity->doi_via : "a catalog";
	doi->retracted |= identity->retracted;
}

/* Whether the entry's DOI is known to be that of the entry's paper. */
static bool
doi_is_tied(const struct checker *checker)
{
	return checker->paper.len > 0 &&
	    str_eq(buf_str(&checker->doi.paper), buf_str(&checker->paper));
}

void
checker_add_other(struct checker *checker, const struct result *other)
{
	buf_printf(&checker->others, "its %.*s field, %s,",
	    STR_ARG(other->reference.input), other->reference.alias.value);
	buf_add_byte(&checker->others, '\0');
	paper_add_name(&checker->others, other);
	buf_add_byte(&checker->others, '\0');
	doi_note(&checker->doi, other);
}

static void
identifiers_check(struct checker *checker, const struct result *result)
{
	struct str rest = buf_str(&checker->others),
		   paper = buf_str(&checker->paper);

	if (result->reference.conflict)
		PROBLEM(checker, PROBLEM_IDENTIFIER_CONFLICT, "%s",
		    result->reference.error.text);
	while (rest.len > 0 && paper.len > 0) {
		struct str label = str_cut(&rest, '\0');
		struct str other = str_cut(&rest, '\0');

		if (other.len == 0 || str_eq(other, paper))
			continue;
		PROBLEM(checker, PROBLEM_IDENTIFIER_CONFLICT,
		    "the entry names two papers: %.*s is %.*s, but %.*s is %.*s; remove the wrong one",
		    STR_ARG(result->reference.input), STR_ARG(paper),
		    STR_ARG(label), STR_ARG(other));
		break;
	}
}

/* Unless the version that is cited was had, any version will do. */
static const struct record *
version_choose(const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct lookup *lookup = &result->lookup;
	const struct cache_entries *versions = &lookup->entries;

	if (versions->count <= 1 || reference_cites(reference, ALIAS_NUMBER) ||
	    (reference_cites(reference, ALIAS_ARXIV) &&
		reference->alias.version > 0 && !result->other_version) ||
	    title_fits(reference, lookup->cached->record.title))
		return &lookup->cached->record;
	for (size_t i = 0; i < versions->count; i++)
		if (title_fits(reference, versions->items[i].record.title))
			return &versions->items[i].record;
	return &lookup->cached->record;
}

/* An entry that only an unsigned link ties to a paper cannot fail the run. */
static enum entry_verdict
verdict_without_record(const struct result *result)
{
	enum status status = result->error.status;
	enum match link = result->identity.match;

	if (status == STATUS_STORAGE)
		return VERDICT_UNRESOLVED;
	if (result->reference.kind == REFERENCE_NO_IDENTIFIER)
		return VERDICT_NO_IDENTIFIER;
	if (reference_cites(&result->reference, ALIAS_DOI) &&
	    (link == MATCH_TITLE ||
		((!result->lookup.indexed || link == MATCH_CATALOG) &&
		    (status == STATUS_NOT_FOUND ||
			status == STATUS_NOT_CACHED))))
		return VERDICT_NOT_COVERED;
	return VERDICT_UNRESOLVED;
}

static enum entry_verdict
verdict_with_record(struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;

	if (!checker->title_fits && !gives_title(reference)) {
		/* Only a bibliography's entry is expected to have one. */
		if (reference->text.ptr == NULL && reference->key.len > 0) {
			checker->row.error =
			    "the entry has no title to compare; add one";
			return VERDICT_UNRESOLVED;
		}
		REMARK(checker, "no title is given, so none was compared");
	} else if (!checker->title_fits &&
	    checker->row.record->title.ptr == NULL) {
		checker->row.error =
		    "the record has no verified title; 'pith fetch' looks for its bundle";
		return VERDICT_UNRESOLVED;
	} else if (!checker->title_fits) {
		return VERDICT_TITLE_MISMATCH;
	}
	return result->other_version ? VERDICT_OTHER_VERSION : VERDICT_MATCH;
}

static void
verdict_find(struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct row *row = &checker->row;

	if (result->error.status != STATUS_OK) {
		checker->title_fits = result->identity.match == MATCH_TITLE
		    ? result->arxiv.len > 0
		    : row->paper != NULL &&
			title_fits(reference, row->paper->title);
		checker->verdict = verdict_without_record(result);
		return;
	}
	row->record = version_choose(result);
	checker->title_fits = title_fits(reference, row->record->title);
	/* A paper is often given another title when it is published. */
	if (!checker->title_fits && doi_is_tied(checker) &&
	    checker->doi.title.len > 0 &&
	    title_fits(reference, buf_str(&checker->doi.title))) {
		REMARK(checker,
		    "the title is the one that %s gives for the DOI; the preprint's differs",
		    checker->doi.via);
		checker->title_fits = true;
	}
	checker->verdict = verdict_with_record(checker, result);
}

struct roll {
	struct buf *to;
	size_t count;
};

static void
roll_add(struct str name, void *arg)
{
	struct roll *roll = arg;

	if (roll->count > 0 && roll->count <= NAMES_SHOWN)
		buf_add_cstr(
		    roll->to, roll->count < NAMES_SHOWN ? ", " : " and others");
	if (roll->count++ < NAMES_SHOWN)
		words_add_plain(roll->to, str_quotable(name));
}

static void
authors_report(struct checker *checker, struct str paper, struct str authors,
    bool is_signed)
{
	struct roll roll = { .to = &checker->problems[PROBLEM_AUTHORS] };

	PROBLEM(checker, PROBLEM_AUTHORS,
	    "the title is that of %.*s, but the authors are not: %s has ",
	    STR_ARG(paper), is_signed ? "the signed bundle" : ARXIV_METADATA);
	(is_signed ? names_each_signed : names_each)(authors, roll_add, &roll);
}

/* Authors change between versions, so those of any known version will do. */
static void
authors_check(struct checker *checker, const struct reference *reference,
    struct str paper)
{
	const struct row *row = &checker->row;
	bool is_signed = row->record != NULL && row->record->authors.len > 0;
	bool differ = is_signed &&
	    reference_compare_authors(reference, row->record->title,
		row->record->authors) == AUTHORS_DISAGREE;

	if (row->paper != NULL && row->paper->authors.len > 0 &&
	    (!is_signed ||
		(differ && row->paper->version != row->record->version)))
		differ = reference_compare_authors(reference, row->paper->title,
			     row->paper->authors) == AUTHORS_DISAGREE;
	if (differ)
		authors_report(checker, paper,
		    is_signed ? row->record->authors : row->paper->authors,
		    is_signed);
}

/*
 * A preprint cannot be cited from before its first version, nor from long after
 * its last.  One submitted in December may be announced in the next year.
 */
static void
year_check(struct checker *checker, const struct result *result)
{
	const struct record *record = checker->row.record;
	const struct paper *paper = checker->row.paper;
	unsigned year = result->reference.year;
	unsigned first = record != NULL ? record->year
	    : paper != NULL             ? paper->year
					: 0;
	const char *source = record != NULL ? SIGNED_RECORD : ARXIV_METADATA;

	if (year == 0 || first == 0)
		return;
	if (year < first)
		PROBLEM(checker, PROBLEM_YEAR,
		    "the year is %u, but the preprint was first submitted in %u, says %s",
		    year, first, source);
	else if (year > first + 1 && result->latest_version == 1)
		PROBLEM(checker, PROBLEM_YEAR,
		    "the year is %u, but the preprint's only version is of %u, says %s",
		    year, first, source);
	else if (paper != NULL && paper->revised != 0 &&
	    paper->version == result->latest_version &&
	    year > timestamp_year(paper->revised) + 1)
		PROBLEM(checker, PROBLEM_YEAR,
		    "the year is %u, but the preprint's last version is of %u, says " ARXIV_METADATA,
		    year, timestamp_year(paper->revised));
	else if (year > first + 1 && year > timestamp_year(timestamp_now()) + 1)
		PROBLEM(checker, PROBLEM_YEAR,
		    "the year %u is still to come; the preprint was first submitted in %u, says %s",
		    year, first, source);
}

static void
publication_check(struct checker *checker)
{
	const struct row *row = &checker->row;
	bool is_signed = row->record != NULL && row->record->dois.len > 0;
	struct str dois = is_signed ? row->record->dois
	    : row->paper != NULL    ? row->paper->dois
				    : STR_NONE;
	struct str doi = dois.len > 0 ? str_cut(&dois, ' ') : STR_NONE;

	if (doi.len > 0)
		PROBLEM(checker, PROBLEM_PUBLISHED,
		    "the preprint is cited, but it was published as doi:%.*s, says %s",
		    STR_ARG(doi),
		    is_signed ? "the signed bundle" : ARXIV_METADATA);
}

/* For an entry that is known to mean its paper. */
static void
paper_check(struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct str paper = buf_str(&checker->paper);
	const struct row *row = &checker->row;
	const char *first = NULL;

	if (checker->title_fits)
		authors_check(checker, reference, paper);
	if (reference->venue == VENUE_PREPRINT) {
		year_check(checker, result);
		publication_check(checker);
	}
	if (checker->problems[PROBLEM_IDENTIFIER_CONFLICT].len == 0)
		first = strmap_add(
		    &checker->papers, paper, buf_cstr(&checker->place));
	if (first != NULL)
		PROBLEM(checker, PROBLEM_CITED_TWICE,
		    "the same paper is cited twice; see %s", first);
	if (row->record != NULL &&
	    result->latest_version > row->record->version)
		PROBLEM(checker, PROBLEM_NEWER_VERSION,
		    "there is a newer version, v%u", result->latest_version);
}

static void
cautions_check(struct checker *checker)
{
	const struct row *row = &checker->row;
	struct buf *problems = checker->problems;

	caution_add(&problems[PROBLEM_WITHDRAWN], row, CAUTION_WITHDRAWN);
	if (row->record == NULL)
		return;
	caution_add(&problems[PROBLEM_CORRECTION], row, CAUTION_CORRECTION);
	if (!caution_add_grave(
		&problems[PROBLEM_INTEGRITY], row, CAUTION_INTEGRITY) &&
	    caution_add(&checker->remarks, row, CAUTION_INTEGRITY))
		buf_add_byte(&checker->remarks, '\0');
}

static void
title_quote(struct buf *to, struct str title)
{
	buf_add_byte(to, '"');
	words_add_plain(to, str_quotable(title));
	buf_add_byte(to, '"');
}

static void
doi_check(struct checker *checker, const struct reference *reference)
{
	const struct doi_facts *doi = &checker->doi;
	struct str cited, title = buf_str(&doi->title);

	if (doi->retracted)
		PROBLEM(checker, PROBLEM_RETRACTED,
		    "the published paper was retracted, says OpenAlex's unsigned metadata");
	/* If the DOI is this paper's, its title changed on publication. */
	if (title.len == 0 || (checker->title_fits && doi_is_tied(checker)) ||
	    reference_titles(reference, &cited, 1) == 0 ||
	    title_fits(reference, title) ||
	    title_compare(cited, title) != TITLE_UNRELATED)
		return;
	PROBLEM(checker, PROBLEM_DOI_TITLE,
	    "the DOI is another work's: %s gives it the title ", doi->via);
	title_quote(&checker->problems[PROBLEM_DOI_TITLE], title);
}

static bool
title_is_distinct(struct str title)
{
	struct buf words = { 0 };
	size_t count;

	words_fold(&words, title);
	count = words_count(buf_str(&words));
	buf_free(&words);
	return count >= DISTINCT_TITLE_WORDS;
}

/* For an entry that no paper is known to fit. */
static void
suggestions_check(struct checker *checker, const struct result *result)
{
	const struct identity *identity = &result->identity;
	const struct suggested_paper *best = &identity->suggestions[0];
	struct buf *message = &checker->problems[PROBLEM_SIMILAR_TITLE];
	struct ranking ranking = { 0 };
	struct buf paper = { 0 };

	for (size_t i = 0; i < identity->suggestion_count; i++)
		ranking_add(&ranking, &result->reference,
		    &(struct candidate){ best[i].arxiv, best[i].title,
			best[i].authors, best[i].is_signed });
	buf_printf(&paper, "arXiv:%.*s", STR_ARG(best->arxiv));
	if (ranking.outcome == RANKING_AMBIGUOUS) {
		buf_printf(message,
		    "arXiv:%.*s and arXiv:%.*s both have this title; add the id of the one that is meant",
		    STR_ARG(best[0].arxiv), STR_ARG(best[1].arxiv));
	} else if (ranking.outcome == RANKING_CERTAIN) {
		buf_printf(message, "the title is that of %s; use that id",
		    buf_cstr(&paper));
	} else if (ranking.count > 0 && ranking.items[0].same_title &&
	    ranking.items[0].likeness == AUTHORS_DISAGREE &&
	    str_eq(ranking.items[0].arxiv, best->arxiv) &&
	    identity->doi_title.len == 0 && title_is_distinct(best->title)) {
		authors_report(
		    checker, buf_str(&paper), best->authors, best->is_signed);
	} else if (ranking.count > 0 && ranking.items[0].same_title &&
	    str_eq(ranking.items[0].arxiv, best->arxiv)) {
		buf_printf(message,
		    "%s has this title, but perhaps other authors; if it is the one, add its id",
		    buf_cstr(&paper));
	} else {
		buf_printf(message, "it may be %s, ", buf_cstr(&paper));
		title_quote(message, best->title);
	}
	ranking_free(&ranking);
	buf_free(&paper);
}

/* Whether the title is likelier a rewording of the paper that is named. */
static bool
own_paper_is_closer(const struct checker *checker, const struct result *result)
{
	const struct row *row = &checker->row;
	struct str cited, other = result->identity.suggestions[0].title;

	return (row->record != NULL || row->paper != NULL) &&
	    !title_fits(&result->reference, other) &&
	    reference_titles(&result->reference, &cited, 1) > 0 &&
	    title_similarity(cited,
		row->record != NULL ? row->record->title : row->paper->title) >
	    title_similarity(cited, other);
}

static void
title_check(struct checker *checker, const struct result *result)
{
	const struct row *row = &checker->row;
	struct buf *message = &checker->problems[PROBLEM_SIMILAR_TITLE];
	struct str text = result->reference.text;

	if (result->identity.suggestion_count > 0 &&
	    !own_paper_is_closer(checker, result)) {
		suggestions_check(checker, result);
	} else if (!gives_title(&result->reference)) {
		return;
	} else if (row->record == NULL && row->paper != NULL) {
		buf_add(
		    message, STR("the title differs in " ARXIV_METADATA ": "));
		title_quote(message, row->paper->title);
	} else if (checker->paper.len == 0 && result->identity.title_asked &&
	    /* An item of a list that has no year may be no reference at all. */
	    (text.ptr == NULL || text_next_year(&text) != 0)) {
		PROBLEM(checker, PROBLEM_UNKNOWN_TITLE,
		    "no paper was found by this title; check that it exists");
	}
}

/*
 * A web page or a book is not expected among papers, and offline nobody was
 * asked who could know a publisher's DOI.
 */
static bool
absence_is_expected(const struct result *result)
{
	if (reference_cites(&result->reference, ALIAS_DOI))
		return result->error.status == STATUS_NOT_CACHED;
	return result->reference.elsewhere &&
	    result->reference.venue != VENUE_PREPRINT;
}

/* BibTeX ignores the case of keys, and drops the second entry to have one. */
static void
key_check(struct checker *checker, const struct result *result)
{
	struct str key = result->reference.key;
	struct buf folded = { 0 };
	const char *first;

	if (result->file != checker->file)
		strmap_free(&checker->keys);
	checker->file = result->file;
	/* In running text, each list of references counts from [1]. */
	if (key.len == 0 ||
	    (result->reference.text.ptr != NULL && ascii_is_digit(key.ptr[0])))
		return;
	first = strmap_add(&checker->keys, reference_fold_key(&folded, key),
	    buf_cstr(&checker->place));
	/* One reference in running text comes once for each paper it names. */
	if (first != NULL &&
	    (result->reference.text.ptr == NULL ||
		strcmp(first, checker->place.ptr) != 0))
		PROBLEM(checker, PROBLEM_DUPLICATE_KEY,
		    "the key is repeated; see %s", first);
	buf_free(&folded);
}

static void
remarks_add(struct checker *checker, const struct result *result)
{
	const struct record *record = checker->row.record;

	if (result->other_version)
		REMARK(checker,
		    "v%u is cited but cannot be had, so v%u was compared",
		    result->reference.alias.version, record->version);
	if (result->stale)
		REMARK(checker,
		    "the cached record is stale, as it could not be refreshed: %s",
		    result->error.text);
	if (match_note(result->lookup.match) != NULL)
		REMARK(checker, "%s", match_note(result->lookup.match));
	if (record->title_unhashed)
		REMARK(checker, TITLE_UNHASHED);
	if (checker->verdict == VERDICT_TITLE_MISMATCH &&
	    result->reference.encoding != NULL)
		REMARK(checker,
		    "the file is not UTF-8, and was read as %s; if that is wrong, use --encoding",
		    result->reference.encoding);
}

static void
judge_begin(struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;

	for (size_t i = 0; i < PROBLEMS; i++)
		checker->problems[i].len = 0;
	checker->remarks.len = checker->place.len = checker->paper.len = 0;
	paper_add_name(&checker->paper, result);
	doi_note(&checker->doi, result);
	checker->errors = checker->notes = 0;
	checker->row = row_from_result(result);
	checker->row.arxiv = result->arxiv;
	checker->row.suggests = true;
	result_add_place(result, &checker->place);
	buf_printf(&checker->place, "%.*s",
	    STR_ARG(
		reference->key.len > 0 ? reference->key : reference->input));
}

static void
judge_end(struct checker *checker, const struct result *result)
{
	struct buf *conflict = &checker->problems[PROBLEM_IDENTIFIER_CONFLICT];

	if (conflict->len > 0) {
		checker->verdict = VERDICT_UNRESOLVED;
		checker->row.error = buf_cstr(conflict);
	}
	for (size_t i = 0; i < PROBLEMS; i++)
		*(i < PROBLEM_FIRST_NOTE ? &checker->errors
					 : &checker->notes) +=
		    checker->problems[i].len > 0;
	if (checker->problems[PROBLEM_UNKNOWN_TITLE].len > 0 &&
	    absence_is_expected(result))
		checker->notes--;
	checker->others.len = checker->doi.title.len = checker->doi.paper.len =
	    0;
	checker->doi.retracted = false;
}

void
checker_entry(struct checker *checker, const struct result *result)
{
	judge_begin(checker, result);
	verdict_find(checker, result);
	identifiers_check(checker, result);
	key_check(checker, result);
	doi_check(checker, &result->reference);
	cautions_check(checker);
	if (!checker->title_fits)
		title_check(checker, result);
	/*
	 * An entry with another title may not mean this paper, and a mention is
	 * no citation.
	 */
	if (checker->paper.len > 0 && !result->reference.passing &&
	    (checker->title_fits || !gives_title(&result->reference)))
		paper_check(checker, result);
	if (checker->row.record != NULL)
		remarks_add(checker, result);
	judge_end(checker, result);
}

void
checker_free(struct checker *checker)
{
	for (size_t i = 0; i < PROBLEMS; i++)
		buf_free(&checker->problems[i]);
	buf_free(&checker->remarks);
	buf_free(&checker->place);
	buf_free(&checker->others);
	buf_free(&checker->paper);
	buf_free(&checker->doi.paper);
	buf_free(&checker->doi.title);
	strmap_free(&checker->papers);
	strmap_free(&checker->keys);
}
