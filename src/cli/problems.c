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

#define PROBLEM(judge, problem, ...) \
	buf_printf(&(judge)->problems[problem], __VA_ARGS__)
#define REMARK(judge, ...)                           \
	(buf_printf(&(judge)->remarks, __VA_ARGS__), \
	    buf_add_byte(&(judge)->remarks, '\0'))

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
doi_is_tied(const struct judge *judge)
{
	return judge->paper.len > 0 &&
	    str_eq(buf_str(&judge->doi.paper), buf_str(&judge->paper));
}

void
judge_add_other(struct judge *judge, const struct result *other)
{
	buf_printf(&judge->others, "its %.*s field, %s,",
	    STR_ARG(other->reference.input), other->reference.alias.value);
	buf_add_byte(&judge->others, '\0');
	paper_add_name(&judge->others, other);
	buf_add_byte(&judge->others, '\0');
	doi_note(&judge->doi, other);
}

static void
identifiers_check(struct judge *judge, const struct result *result)
{
	struct str rest = buf_str(&judge->others),
		   paper = buf_str(&judge->paper);

	if (result->reference.conflict)
		PROBLEM(judge, PROBLEM_IDENTIFIER_CONFLICT, "%s",
		    result->reference.error.text);
	while (rest.len > 0 && paper.len > 0) {
		struct str label = str_cut(&rest, '\0');
		struct str other = str_cut(&rest, '\0');

		if (other.len == 0 || str_eq(other, paper))
			continue;
		PROBLEM(judge, PROBLEM_IDENTIFIER_CONFLICT,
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
verdict_with_record(struct judge *judge, const struct result *result)
{
	const struct reference *reference = &result->reference;

	if (!judge->title_fits && !gives_title(reference)) {
		/* Only a bibliography's entry is expected to have one. */
		if (reference->text.ptr == NULL && reference->key.len > 0) {
			judge->row.error =
			    "the entry has no title to compare; add one";
			return VERDICT_UNRESOLVED;
		}
		REMARK(judge, "no title is given, so none was compared");
	} else if (!judge->title_fits && judge->row.record->title.ptr == NULL) {
		judge->row.error =
		    "the record has no verified title; 'pith fetch' looks for its bundle";
		return VERDICT_UNRESOLVED;
	} else if (!judge->title_fits) {
		return VERDICT_TITLE_MISMATCH;
	}
	return result->other_version ? VERDICT_OTHER_VERSION : VERDICT_MATCH;
}

static void
verdict_find(struct judge *judge, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct row *row = &judge->row;

	if (result->error.status != STATUS_OK) {
		judge->title_fits = result->identity.match == MATCH_TITLE
		    ? result->arxiv.len > 0
		    : row->paper != NULL &&
			title_fits(reference, row->paper->title);
		judge->verdict = verdict_without_record(result);
		return;
	}
	row->record = version_choose(result);
	judge->title_fits = title_fits(reference, row->record->title);
	/* A paper is often given another title when it is published. */
	if (!judge->title_fits && doi_is_tied(judge) &&
	    judge->doi.title.len > 0 &&
	    title_fits(reference, buf_str(&judge->doi.title))) {
		REMARK(judge,
		    "the title is the one that %s gives for the DOI; the preprint's differs",
		    judge->doi.via);
		judge->title_fits = true;
	}
	judge->verdict = verdict_with_record(judge, result);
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
authors_report(
    struct judge *judge, struct str paper, struct str authors, bool is_signed)
{
	struct roll roll = { .to = &judge->problems[PROBLEM_AUTHORS] };

	PROBLEM(judge, PROBLEM_AUTHORS,
	    "the title is that of %.*s, but the authors are not: %s has ",
	    STR_ARG(paper), is_signed ? "the signed bundle" : ARXIV_METADATA);
	(is_signed ? names_each_signed : names_each)(authors, roll_add, &roll);
}

/* Authors change between versions, so those of any known version will do. */
static void
authors_check(
    struct judge *judge, const struct reference *reference, struct str paper)
{
	const struct row *row = &judge->row;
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
		authors_report(judge, paper,
		    is_signed ? row->record->authors : row->paper->authors,
		    is_signed);
}

/*
 * A preprint cannot be cited from before its first version, nor from long after
 * its last.  One submitted in December may be announced in the next year.
 */
static void
year_check(struct judge *judge, const struct result *result)
{
	const struct record *record = judge->row.record;
	const struct paper *paper = judge->row.paper;
	unsigned year = result->reference.year;
	unsigned first = record != NULL ? record->year
	    : paper != NULL             ? paper->year
					: 0;
	const char *source = record != NULL ? SIGNED_RECORD : ARXIV_METADATA;

	if (year == 0 || first == 0)
		return;
	if (year < first)
		PROBLEM(judge, PROBLEM_YEAR,
		    "the year is %u, but the preprint was first submitted in %u, says %s",
		    year, first, source);
	else if (year > first + 1 && result->latest_version == 1)
		PROBLEM(judge, PROBLEM_YEAR,
		    "the year is %u, but the preprint's only version is of %u, says %s",
		    year, first, source);
	else if (paper != NULL && paper->revised != 0 &&
	    paper->version == result->latest_version &&
	    year > timestamp_year(paper->revised) + 1)
		PROBLEM(judge, PROBLEM_YEAR,
		    "the year is %u, but the preprint's last version is of %u, says " ARXIV_METADATA,
		    year, timestamp_year(paper->revised));
	else if (year > first + 1 && year > timestamp_year(timestamp_now()) + 1)
		PROBLEM(judge, PROBLEM_YEAR,
		    "the year %u is still to come; the preprint was first submitted in %u, says %s",
		    year, first, source);
}

static void
publication_check(struct judge *judge)
{
	const struct row *row = &judge->row;
	bool is_signed = row->record != NULL && row->record->dois.len > 0;
	struct str dois = is_signed ? row->record->dois
	    : row->paper != NULL    ? row->paper->dois
				    : STR_NONE;
	struct str doi = dois.len > 0 ? str_cut(&dois, ' ') : STR_NONE;

	if (doi.len > 0)
		PROBLEM(judge, PROBLEM_PUBLISHED,
		    "the preprint is cited, but it was published as doi:%.*s, says %s",
		    STR_ARG(doi),
		    is_signed ? "the signed bundle" : ARXIV_METADATA);
}

/* For an entry that is known to mean its paper. */
static void
paper_check(struct judge *judge, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct str paper = buf_str(&judge->paper);
	const struct row *row = &judge->row;
	const char *first = NULL;

	if (judge->title_fits)
		authors_check(judge, reference, paper);
	if (reference->venue == VENUE_PREPRINT) {
		year_check(judge, result);
		publication_check(judge);
	}
	if (judge->problems[PROBLEM_IDENTIFIER_CONFLICT].len == 0)
		first =
		    strmap_add(&judge->papers, paper, buf_cstr(&judge->place));
	if (first != NULL)
		PROBLEM(judge, PROBLEM_CITED_TWICE,
		    "the same paper is cited twice; see %s", first);
	if (row->record != NULL &&
	    result->latest_version > row->record->version)
		PROBLEM(judge, PROBLEM_NEWER_VERSION,
		    "there is a newer version, v%u", result->latest_version);
}

static void
cautions_check(struct judge *judge)
{
	const struct row *row = &judge->row;
	struct buf *problems = judge->problems;

	caution_add(&problems[PROBLEM_WITHDRAWN], row, CAUTION_WITHDRAWN);
	if (row->record == NULL)
		return;
	caution_add(&problems[PROBLEM_CORRECTION], row, CAUTION_CORRECTION);
	if (!caution_add_grave(
		&problems[PROBLEM_INTEGRITY], row, CAUTION_INTEGRITY) &&
	    caution_add(&judge->remarks, row, CAUTION_INTEGRITY))
		buf_add_byte(&judge->remarks, '\0');
}

static void
title_quote(struct buf *to, struct str title)
{
	buf_add_byte(to, '"');
	words_add_plain(to, str_quotable(title));
	buf_add_byte(to, '"');
}

static void
doi_check(struct judge *judge, const struct reference *reference)
{
	const struct doi_facts *doi = &judge->doi;
	struct str cited, title = buf_str(&doi->title);

	if (doi->retracted)
		PROBLEM(judge, PROBLEM_RETRACTED,
		    "the published paper was retracted, says OpenAlex's unsigned metadata");
	/* If the DOI is this paper's, its title changed on publication. */
	if (title.len == 0 || (judge->title_fits && doi_is_tied(judge)) ||
	    reference_titles(reference, &cited, 1) == 0 ||
	    title_fits(reference, title) ||
	    title_compare(cited, title) != TITLE_UNRELATED)
		return;
	PROBLEM(judge, PROBLEM_DOI_TITLE,
	    "the DOI is another work's: %s gives it the title ", doi->via);
	title_quote(&judge->problems[PROBLEM_DOI_TITLE], title);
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
suggestions_check(struct judge *judge, const struct result *result)
{
	const struct identity *identity = &result->identity;
	const struct suggested_paper *best = &identity->suggestions[0];
	struct buf *message = &judge->problems[PROBLEM_SIMILAR_TITLE];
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
		    judge, buf_str(&paper), best->authors, best->is_signed);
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
own_paper_is_closer(const struct judge *judge, const struct result *result)
{
	const struct row *row = &judge->row;
	struct str cited, other = result->identity.suggestions[0].title;

	return (row->record != NULL || row->paper != NULL) &&
	    !title_fits(&result->reference, other) &&
	    reference_titles(&result->reference, &cited, 1) > 0 &&
	    title_similarity(cited,
		row->record != NULL ? row->record->title : row->paper->title) >
	    title_similarity(cited, other);
}

static void
title_check(struct judge *judge, const struct result *result)
{
	const struct row *row = &judge->row;
	struct buf *message = &judge->problems[PROBLEM_SIMILAR_TITLE];
	struct str text = result->reference.text;

	if (result->identity.suggestion_count > 0 &&
	    !own_paper_is_closer(judge, result)) {
		suggestions_check(judge, result);
	} else if (!gives_title(&result->reference)) {
		return;
	} else if (row->record == NULL && row->paper != NULL) {
		buf_add(
		    message, STR("the title differs in " ARXIV_METADATA ": "));
		title_quote(message, row->paper->title);
	} else if (judge->paper.len == 0 && result->identity.title_asked &&
	    /* An item of a list that has no year may be no reference at all. */
	    (text.ptr == NULL || text_next_year(&text) != 0)) {
		PROBLEM(judge, PROBLEM_UNKNOWN_TITLE,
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
key_check(struct judge *judge, const struct result *result)
{
	struct str key = result->reference.key;
	struct buf folded = { 0 };
	const char *first;

	if (result->file != judge->file)
		strmap_free(&judge->keys);
	judge->file = result->file;
	/* In running text, each list of references counts from [1]. */
	if (key.len == 0 ||
	    (result->reference.text.ptr != NULL && ascii_is_digit(key.ptr[0])))
		return;
	first = strmap_add(&judge->keys, reference_fold_key(&folded, key),
	    buf_cstr(&judge->place));
	/* One reference in running text comes once for each paper it names. */
	if (first != NULL &&
	    (result->reference.text.ptr == NULL ||
		strcmp(first, judge->place.ptr) != 0))
		PROBLEM(judge, PROBLEM_DUPLICATE_KEY,
		    "the key is repeated; see %s", first);
	buf_free(&folded);
}

static void
remarks_add(struct judge *judge, const struct result *result)
{
	const struct record *record = judge->row.record;

	if (result->other_version)
		REMARK(judge,
		    "v%u is cited but cannot be had, so v%u was compared",
		    result->reference.alias.version, record->version);
	if (result->stale)
		REMARK(judge,
		    "the cached record is stale, as it could not be refreshed: %s",
		    result->error.text);
	if (match_note(result->lookup.match) != NULL)
		REMARK(judge, "%s", match_note(result->lookup.match));
	if (record->title_unhashed)
		REMARK(judge, TITLE_UNHASHED);
	if (judge->verdict == VERDICT_TITLE_MISMATCH &&
	    result->reference.encoding != NULL)
		REMARK(judge,
		    "the file is not UTF-8, and was read as %s; if that is wrong, use --encoding",
		    result->reference.encoding);
}

static void
judge_begin(struct judge *judge, const struct result *result)
{
	const struct reference *reference = &result->reference;

	for (size_t i = 0; i < PROBLEMS; i++)
		judge->problems[i].len = 0;
	judge->remarks.len = judge->place.len = judge->paper.len = 0;
	paper_add_name(&judge->paper, result);
	doi_note(&judge->doi, result);
	judge->errors = judge->notes = 0;
	judge->row = row_from_result(result);
	judge->row.arxiv = result->arxiv;
	judge->row.suggests = true;
	result_add_place(result, &judge->place);
	buf_printf(&judge->place, "%.*s",
	    STR_ARG(
		reference->key.len > 0 ? reference->key : reference->input));
}

static void
judge_end(struct judge *judge, const struct result *result)
{
	struct buf *conflict = &judge->problems[PROBLEM_IDENTIFIER_CONFLICT];

	if (conflict->len > 0) {
		judge->verdict = VERDICT_UNRESOLVED;
		judge->row.error = buf_cstr(conflict);
	}
	for (size_t i = 0; i < PROBLEMS; i++)
		*(i < PROBLEM_FIRST_NOTE ? &judge->errors : &judge->notes) +=
		    judge->problems[i].len > 0;
	if (judge->problems[PROBLEM_UNKNOWN_TITLE].len > 0 &&
	    absence_is_expected(result))
		judge->notes--;
	judge->others.len = judge->doi.title.len = judge->doi.paper.len = 0;
	judge->doi.retracted = false;
}

void
judge_entry(struct judge *judge, const struct result *result)
{
	judge_begin(judge, result);
	verdict_find(judge, result);
	identifiers_check(judge, result);
	key_check(judge, result);
	doi_check(judge, &result->reference);
	cautions_check(judge);
	if (!judge->title_fits)
		title_check(judge, result);
	/*
	 * An entry with another title may not mean this paper, and a mention is
	 * no citation.
	 */
	if (judge->paper.len > 0 && !result->reference.passing &&
	    (judge->title_fits || !gives_title(&result->reference)))
		paper_check(judge, result);
	if (judge->row.record != NULL)
		remarks_add(judge, result);
	judge_end(judge, result);
}

void
judge_free(struct judge *judge)
{
	for (size_t i = 0; i < PROBLEMS; i++)
		buf_free(&judge->problems[i]);
	buf_free(&judge->remarks);
	buf_free(&judge->place);
	buf_free(&judge->others);
	buf_free(&judge->paper);
	buf_free(&judge->doi.paper);
	buf_free(&judge->doi.title);
	strmap_free(&judge->papers);
	strmap_free(&judge->keys);
}
