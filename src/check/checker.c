/*
 * Turns the judge's evidence about an entry into its verdict and its problems.
 * Only a signed record makes a match.  A problem may also rest on arXiv's
 * metadata or on a catalog, and its message then says so.
 */

#include "base/error.h"
#include "base/timestamp.h"
#include "check/check.h"

#define PROBLEM(c, problem, ...) \
	buf_printf(&(c)->problems[problem], __VA_ARGS__)
#define REMARK(c, ...) \
	(buf_printf(&(c)->remarks, __VA_ARGS__), buf_add_byte(&(c)->remarks, 0))

static bool
has(const struct checker *c, enum problem problem)
{
	return c->problems[problem].len > 0;
}

/* The entry's identifiers. */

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

/* Forgets the last entry, at the first result that belongs to the next. */
static void
entry_begin(struct checker *c)
{
	if (c->pending)
		return;
	c->pending = true;
	for (size_t i = 0; i < PROBLEMS; i++)
		c->problems[i].len = 0;
	c->remarks.len = c->place.len = c->name.len = c->others.len = 0;
	c->doi.value.len = c->doi.paper.len = 0;
	c->doi.work = (struct work){ 0 };
	c->doi.unknown = c->retitled = false;
	c->found_nowhere = c->misdescribes = false;
	c->confirmed_by = NULL;
}

/*
 * Keeps what the catalogs said, or failed to say, about one identifier.  Of
 * several DOIs the first is described, unless a later one is not registered.
 */
static void
catalogs_note(struct checker *c, const struct result *result)
{
	const struct identity *identity = &result->identity;
	bool is_doi = reference_cites(&result->reference, ALIAS_DOI);

	if (!has(c, PROBLEM_RETRACTED))
		problem_add_caution(&c->problems[PROBLEM_RETRACTED],
		    PROBLEM_RETRACTED, NULL, NULL, identity);
	if (identity->unanswered != 0 && !has(c, PROBLEM_UNCHECKED))
		PROBLEM(c, PROBLEM_UNCHECKED, "%s could not be checked: %s",
		    (identity->unanswered & UNANSWERED_DOI) ? "the DOI"
			: (identity->unanswered & UNANSWERED_TITLE)
			? "the title"
			: "whether it was retracted",
		    identity->outage);
	if (!is_doi || (c->doi.value.len > 0 && !identity->doi_unknown))
		return;
	buf_set(&c->doi.value, alias_value(&result->reference.alias));
	c->doi.unknown = identity->doi_unknown;
	c->doi.paper.len = 0;
	if (identity->match != MATCH_TITLE)
		paper_add_name(&c->doi.paper, result);
	if (c->doi.paper.len == 0 && identity->retitled != NULL)
		buf_printf(&c->doi.paper, "arXiv:%.*s",
		    STR_ARG(identity->retitled->arxiv));
	if (identity->doi_work != NULL)
		work_copy(&c->doi.work, identity->doi_work, &c->doi.storage);
}

void
checker_add_other(struct checker *c, const struct result *other)
{
	bool pins = other->error.status == STATUS_OK &&
	    reference_cites(&other->reference, ALIAS_NUMBER);
	struct buf name = { 0 };

	entry_begin(c);
	paper_add_name(&name, other);
	encode_str(&c->others, other->reference.input);
	encode_str(&c->others, alias_value(&other->reference.alias));
	encode_str(&c->others, buf_str(&name));
	encode_uint(
	    &c->others, pins ? other->lookup.cached->record.version : 0);
	buf_free(&name);
	catalogs_note(c, other);
	if (other->error.status >= STATUS_REJECTED &&
	    !has(c, PROBLEM_UNCHECKED))
		PROBLEM(c, PROBLEM_UNCHECKED,
		    "its %.*s field could not be checked: %s",
		    STR_ARG(other->reference.input), other->error.text);
}

/* Whether the record or arXiv lists doi for the entry's paper. */
static bool
paper_lists_doi(const struct checker *c, struct str doi)
{
	struct str listed = c->paper != NULL ? c->paper->dois : STR(""), word;

	while (str_next_word(&listed, &word))
		if (str_eq(word, doi))
			return true;
	return c->record != NULL && record_lists_doi(c->record, doi);
}

static void
conflict_check(struct checker *c, const struct reference *reference)
{
	struct decoder in = { buf_str(&c->others), false };
	struct str name = buf_str(&c->name);
	struct error err;

	if (reference->conflict)
		PROBLEM(c, PROBLEM_IDENTIFIER_CONFLICT, "%s",
		    reference->error.text);
	while (in.rest.len > 0 && name.len > 0 &&
	    !has(c, PROBLEM_IDENTIFIER_CONFLICT)) {
		struct str field = decode_str(&in), value = decode_str(&in);
		struct str other = decode_str(&in);
		unsigned pinned = (unsigned)decode_uint(&in);

		/* Two papers can list one DOI, as a paper and its reply do. */
		if (other.len > 0 && !str_eq(other, name) &&
		    !paper_lists_doi(c, value))
			PROBLEM(c, PROBLEM_IDENTIFIER_CONFLICT,
			    "the entry names two papers: %.*s is %.*s, but its %.*s field, %.*s, is another paper, %.*s; remove the wrong one",
			    STR_ARG(reference->input), STR_ARG(name),
			    STR_ARG(field), STR_ARG(value), STR_ARG(other));
		else if (pinned > 0 &&
		    reference_cites(reference, ALIAS_ARXIV) &&
		    reference_check_pin(reference,
			alias_value(&reference->alias), pinned,
			&err) != STATUS_OK)
			PROBLEM(c, PROBLEM_IDENTIFIER_CONFLICT, "%s", err.text);
	}
}

/* The entry against its paper. */

static bool
version_is_cited(const struct reference *reference)
{
	struct alias pin;

	return reference->kind == REFERENCE_ALIAS &&
	    (!alias_leaves_version_open(&reference->alias) ||
		reference_pin(reference, &pin));
}

/* How well an entry fits one version of its paper: the sum of these. */
enum {
	RANK_PEOPLE_FIT = 1,
	RANK_TITLE_NEAR = 2,
	RANK_TITLE_FITS = 4,
	RANK_BEST = 7
};

/* Compares the entry with record, or if that is NULL, with arXiv's metadata. */
static int
version_try(struct checker *c, const struct reference *reference,
    const struct record *record)
{
	c->record = record;
	c->work = work_from(record, c->paper);
	c->judgement = judge(reference, &c->work);
	return RANK_TITLE_FITS * !judgement_title_differs(&c->judgement) +
	    RANK_TITLE_NEAR * (c->judgement.title >= TITLE_REWORDED) +
	    RANK_PEOPLE_FIT * (c->judgement.people > PEOPLE_ADDED);
}

/* Titles and authors change, so unless one is cited, any version will do. */
static void
version_choose(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct cache_entries *versions = &result->lookup.entries;
	const struct record *best = result->error.status == STATUS_OK
	    ? &result->lookup.cached->record
	    : NULL;
	int best_rank = version_try(c, reference, best);

	if (best == NULL || best_rank == RANK_BEST ||
	    (version_is_cited(reference) && !result->other_version))
		return;
	for (size_t i = 0; i < versions->count; i++) {
		const struct record *record = &versions->items[i].record;
		int rank = version_try(c, reference, record);

		if (rank > best_rank && record_same_paper(record, best)) {
			best = record;
			best_rank = rank;
		}
	}
	/* arXiv may have retitled the paper in a version that has no record. */
	if (best_rank < RANK_TITLE_FITS && c->paper != NULL &&
	    c->paper->version > best->version &&
	    version_try(c, reference, NULL) >= RANK_TITLE_FITS)
		return;
	version_try(c, reference, best);
}

/* Whether the entry's title is that of a paper other than the one it names. */
static bool
other_paper_fits(const struct result *result)
{
	return result->identity.suggestion_count > 0 &&
	    judge(&result->reference, result->identity.suggestions[0]).title >=
	    TITLE_SHORTENED;
}

/* Whether the entry's title allows that it means the paper that it names. */
static bool
title_is_accepted(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct judgement *judgement = &c->judgement;

	if (!judgement_title_differs(judgement))
		return true;
	if (c->doi.tied &&
	    judge(reference, &c->doi.work).title >= TITLE_CONTAINED) {
		REMARK(c,
		    "the title is the one that %s gives for the DOI; the preprint's differs",
		    catalog_label(c->doi.work.catalog));
		return c->retitled = true;
	}
	if (judgement->title == TITLE_REWORDED &&
	    judgement->people >= PEOPLE_MOST && !other_paper_fits(result)) {
		PROBLEM(c, PROBLEM_REWORDED, "the title is reworded; %s has ",
		    work_describer(&c->work));
		problem_add_title(
		    &c->problems[PROBLEM_REWORDED], c->work.title);
		return true;
	}
	/* A paper that the judge found, not an identifier, is no mismatch. */
	return result->identity.match == MATCH_TITLE ||
	    (c->ignored & 1U << PROBLEM_TITLE_MISMATCH) != 0;
}

/* An entry of a bibliography must give something that can be compared. */
static bool
title_is_missing(const struct checker *c, const struct reference *reference)
{
	return c->judgement.title == TITLE_NOT_CITED &&
	    c->judgement.people == PEOPLE_UNKNOWN &&
	    reference->text.ptr == NULL && reference->key.len > 0;
}

static enum entry_verdict
verdict_with_record(struct checker *c, const struct result *result)
{
	if (!c->means_paper)
		return VERDICT_TITLE_MISMATCH;
	if (title_is_missing(c, &result->reference)) {
		c->error = "the entry has no title to compare; add one";
		return VERDICT_UNRESOLVED;
	}
	if (c->judgement.title != TITLE_NOT_CITED &&
	    c->record->title.ptr == NULL) {
		c->error =
		    "the record has no verified title; 'pith fetch' looks for its bundle";
		return VERDICT_UNRESOLVED;
	}
	if (c->judgement.title == TITLE_NOT_CITED)
		REMARK(c, "no title is given, so none was compared");
	return result->other_version ? VERDICT_OTHER_VERSION : VERDICT_MATCH;
}

/*
 * An entry that gives no identifier, or that only a catalog or its title ties
 * to a paper, is not to blame if that paper's record cannot be had.
 */
static enum entry_verdict
verdict_without_record(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	bool is_doi = reference_cites(reference, ALIAS_DOI);
	enum status status = result->error.status;
	bool is_absent = status <= STATUS_NOT_FOUND; /* and not for a fault */
	enum match link = result->identity.match;

	if (status == STATUS_STORAGE || reference->kind == REFERENCE_BROKEN)
		return VERDICT_UNRESOLVED;
	if (reference->kind != REFERENCE_ALIAS ||
	    (is_doi && link == MATCH_TITLE) ||
	    (is_doi && (c->paper == NULL || link == MATCH_CATALOG) &&
		is_absent)) {
		if (status >= STATUS_REJECTED && !has(c, PROBLEM_UNCHECKED))
			PROBLEM(c, PROBLEM_UNCHECKED, "%s", result->error.text);
		return is_doi ? VERDICT_NOT_COVERED : VERDICT_NO_IDENTIFIER;
	}
	if (!is_absent || c->paper == NULL || !c->means_paper ||
	    reference->alias.version > c->paper->version ||
	    title_is_missing(c, reference))
		return VERDICT_UNRESOLVED;
	PROBLEM(c, PROBLEM_NO_RECORD,
	    "it agrees with " ARXIV_METADATA ", but no signed record of v%u %s",
	    c->paper->version,
	    status == STATUS_NOT_CACHED ? "is cached; 'pith fetch' can get it"
					: "was found");
	return VERDICT_NOT_COVERED;
}

/*
 * Authors change between versions, so those of arXiv's latest version or of the
 * published work are accepted too.
 */
static void
authors_check(struct checker *c, const struct reference *reference)
{
	struct work latest = work_from(NULL, c->paper);

	if (c->judgement.people > PEOPLE_ADDED ||
	    (c->record != NULL && c->paper != NULL &&
		c->paper->version != c->record->version &&
		judge(reference, &latest).people >= PEOPLE_MOST) ||
	    (c->doi.tied &&
		judge(reference, &c->doi.work).people >= PEOPLE_MOST))
		return;
	problem_set_authors(
	    &c->problems[PROBLEM_AUTHORS], &c->work, &c->judgement);
}

/*
 * The last year in which the paper is known to have had no new version, or 0.
 * A cached record cannot tell: only arXiv can, as of when it was last asked.
 */
static unsigned
year_known_until(struct checker *c, const struct result *result)
{
	int64_t until;

	if (c->paper == NULL || c->paper->version < result->latest_version)
		return 0;
	if (!c->has_coverage)
		coverage_read(result->lookup.index, &c->coverage);
	c->has_coverage = true;
	until = coverage_of(&c->coverage, c->paper,
	    c->record != NULL ? c->record->primary_cat : STR(""));
	return until > 0 ? timestamp_year(until) : 0;
}

/*
 * A preprint cannot be cited from before its first version, nor from long after
 * its last.  One submitted in December may be announced in the next year.
 */
static void
year_check(struct checker *c, const struct result *result)
{
	unsigned year = result->reference.year, first = c->work.year, last = 0;
	const char *source =
	    c->record != NULL ? "the signed record" : ARXIV_METADATA;

	if (year == 0 || first == 0)
		return;
	if (c->paper != NULL && c->paper->version == 1)
		last = c->paper->year;
	else if (c->paper != NULL && c->paper->revised != 0)
		last = timestamp_year(c->paper->revised);
	if (year < first)
		PROBLEM(c, PROBLEM_YEAR,
		    "the year is %u, but the preprint was first submitted in %u, says %s",
		    year, first, source);
	else if (year > first + 1 && year > timestamp_year(timestamp_now()) + 1)
		PROBLEM(c, PROBLEM_YEAR,
		    "the year %u is still to come; the preprint was first submitted in %u, says %s",
		    year, first, source);
	else if (last != 0 && year > last + 1 &&
	    year <= year_known_until(c, result))
		PROBLEM(c, PROBLEM_YEAR,
		    "the year is %u, but the preprint's last version is of %u, says " ARXIV_METADATA,
		    year, last);
}

/* For an entry that is known to mean its paper. */
static void
paper_check(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct str dois = c->work.dois, doi;
	const char *first = NULL;

	authors_check(c, reference);
	if (reference->venue == VENUE_PREPRINT || reference->container.len == 0)
		year_check(c, result);
	/* With no venue the year is no fault, until --fix adds an arXiv id. */
	if (reference->venue != VENUE_PREPRINT)
		c->ignored |= 1U << PROBLEM_YEAR;
	if (reference->venue == VENUE_PREPRINT && str_next_word(&dois, &doi))
		PROBLEM(c, PROBLEM_PUBLISHED,
		    "the preprint is cited, but it was published as doi:%.*s, says %s",
		    STR_ARG(doi),
		    c->record != NULL && record_lists_doi(c->record, doi)
			? "the signed bundle"
			: ARXIV_METADATA);
	if (!has(c, PROBLEM_IDENTIFIER_CONFLICT))
		first = strmap_add(
		    &c->papers, buf_str(&c->name), buf_cstr(&c->place));
	if (first != NULL)
		PROBLEM(c, PROBLEM_CITED_TWICE,
		    "the same paper is cited twice; see %s", first);
	if (c->record != NULL && result->latest_version > c->record->version)
		PROBLEM(c, PROBLEM_NEWER_VERSION,
		    "there is a newer version, v%u", result->latest_version);
}

/* The entry against what the catalogs say. */

/* Whether one DOI starts with the other, punctuation aside. */
static bool
dois_overlap(struct str a, struct str b)
{
	size_t i = 0, j = 0;

	while (i < a.len && j < b.len) {
		if (!ascii_is_alnum(a.ptr[i]))
			i++;
		else if (!ascii_is_alnum(b.ptr[j]))
			j++;
		else if (a.ptr[i++] != b.ptr[j++])
			return false;
	}
	return true;
}

static void
unknown_doi_report(struct checker *c, const struct result *result)
{
	const struct work *confirmed = result->identity.confirmed;
	struct str dois = confirmed != NULL ? confirmed->dois
	    : c->means_paper                ? c->work.dois
					    : STR_NONE;
	struct str cited = buf_str(&c->doi.value), own = STR_NONE;

	str_next_word(&dois, &own);
	/* A DOI broken over two lines may have been read short, or long. */
	if (result->reference.text.ptr != NULL && own.len > 0 &&
	    dois_overlap(cited, own))
		return;
	if (result->reference.doi_may_be_cut && own.len == 0) {
		c->problems[PROBLEM_UNCHECKED].len = 0;
		PROBLEM(c, PROBLEM_UNCHECKED,
		    "the DOI %.*s is not registered, but the end of a line may have cut it",
		    STR_ARG(cited));
		return;
	}
	PROBLEM(c, PROBLEM_UNKNOWN_DOI, "the DOI %.*s is not registered",
	    STR_ARG(cited));
	if (own.len > 0 && !str_eq(own, cited))
		PROBLEM(c, PROBLEM_UNKNOWN_DOI, "; the paper's own is %.*s",
		    STR_ARG(own));
	else
		PROBLEM(c, PROBLEM_UNKNOWN_DOI, "; correct it, or remove it");
}

/* Compares the entry with the work that its DOI is registered for. */
static void
doi_check(struct checker *c, const struct reference *reference)
{
	const struct work *work = &c->doi.work;
	const char *catalog = catalog_label(work->catalog);
	struct judgement judgement = judge(reference, work);
	bool differs = judgement_title_differs(&judgement);
	/* A program's or data set's title and authors vary by release. */
	bool varies =
	    (work->type == WORK_SOFTWARE || work->type == WORK_DATASET) &&
	    reference->container.len == 0 && !c->means_paper;

	c->confirmed_by = work->catalog;
	/* If the DOI is this paper's, what differs changed on publication. */
	if (c->means_paper && c->doi.tied)
		return;
	if (differs && !varies && judgement.title != TITLE_REWORDED &&
	    /* In running text the title is a guess; the authors are not. */
	    (reference->text.ptr == NULL || judgement.people < PEOPLE_MOST)) {
		PROBLEM(c, PROBLEM_DOI_TITLE,
		    "the DOI is another work's: %s gives it the title ",
		    catalog);
		problem_add_title(&c->problems[PROBLEM_DOI_TITLE], work->title);
	} else if (judgement.people <= PEOPLE_ADDED && !varies) {
		problem_set_authors(
		    &c->problems[PROBLEM_AUTHORS], work, &judgement);
	} else if (judgement.too_early && judgement.likeness != LIKENESS_SAME &&
	    !varies && !c->means_paper) {
		PROBLEM(c, PROBLEM_YEAR, "the year is %u, but %s has %u",
		    reference->year, catalog, work->year);
	} else if (differs && !c->means_paper) {
		PROBLEM(c, PROBLEM_SIMILAR_TITLE, "%s gives the DOI the title ",
		    catalog);
		problem_add_title(
		    &c->problems[PROBLEM_SIMILAR_TITLE], work->title);
	} else {
		return;
	}
	c->confirmed_by = NULL;
}

/* Says what work, which the entry does not name, has to do with it. */
static void
suggest(struct checker *c, const struct result *result, const struct work *work)
{
	const struct identity *identity = &result->identity;
	struct judgement judgement = judge(&result->reference, work);

	if (identity->ambiguous) {
		PROBLEM(c, PROBLEM_SIMILAR_TITLE,
		    "arXiv:%.*s and arXiv:%.*s both fit; add the id of the one that is meant",
		    STR_ARG(work->arxiv),
		    STR_ARG(identity->suggestions[1]->arxiv));
	} else if (judgement.misattributed && c->confirmed_by == NULL &&
	    !result->reference.is_mention) {
		problem_set_authors(
		    &c->problems[PROBLEM_AUTHORS], work, &judgement);
	} else if (judgement.likeness == LIKENESS_SAME && work->arxiv.len > 0) {
		PROBLEM(c, PROBLEM_SIMILAR_TITLE,
		    "the title is that of arXiv:%.*s; use that id",
		    STR_ARG(work->arxiv));
	} else {
		if (work->arxiv.len > 0)
			PROBLEM(c, PROBLEM_SIMILAR_TITLE,
			    "it may be arXiv:%.*s, ", STR_ARG(work->arxiv));
		else
			PROBLEM(c, PROBLEM_SIMILAR_TITLE,
			    "the nearest in %s is ", work_describer(work));
		problem_add_title(
		    &c->problems[PROBLEM_SIMILAR_TITLE], work->title);
		if (judgement.people <= PEOPLE_ADDED)
			PROBLEM(c, PROBLEM_SIMILAR_TITLE,
			    ", but that has other authors");
	}
}

/* A search of a catalog always gives something, however unrelated. */
static bool
is_worth_suggesting(const struct reference *reference, const struct work *work)
{
	struct judgement judgement = judge(reference, work);

	return judgement.likeness != LIKENESS_OTHER || judgement.misattributed;
}

/* For an entry that no paper is known to fit. */
static void
search_check(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct identity *identity = &result->identity;
	const struct work *best =
	    identity->suggestion_count > 0 ? identity->suggestions[0] : NULL;

	if (c->confirmed_by == NULL && identity->confirmed != NULL)
		c->confirmed_by = identity->confirmed->catalog;
	if (has(c, PROBLEM_SIMILAR_TITLE))
		return;
	if (best == NULL && c->confirmed_by == NULL &&
	    c->doi.work.catalog == NULL && identity->closest != NULL &&
	    is_worth_suggesting(reference, identity->closest))
		best = identity->closest;
	if (best != NULL &&
	    (c->work.title.len == 0 || other_paper_fits(result) ||
		judge(reference, best).similarity >= c->judgement.similarity)) {
		suggest(c, result, best);
	} else if (c->record == NULL && c->paper != NULL) {
		PROBLEM(c, PROBLEM_SIMILAR_TITLE,
		    "the title differs in " ARXIV_METADATA ": ");
		problem_add_title(
		    &c->problems[PROBLEM_SIMILAR_TITLE], c->work.title);
	}
	c->found_nowhere = c->name.len == 0 && c->confirmed_by == NULL &&
	    c->doi.work.catalog == NULL &&
	    (identity->title_asked || c->doi.unknown);
	if (c->found_nowhere && identity->title_asked && best == NULL)
		PROBLEM(c, PROBLEM_UNKNOWN_TITLE,
		    "no catalog knows this work; check that it exists");
}

/* The entry as a whole. */

/* BibTeX ignores the case of keys, and drops the second entry to have one. */
static void
key_check(struct checker *c, const struct reference *reference)
{
	bool is_text = reference->text.ptr != NULL;
	struct buf folded = { 0 };
	const char *first;

	/* In running text, each list of references counts from [1]. */
	if (reference->key.len == 0 ||
	    (is_text && ascii_is_digit(reference->key.ptr[0])))
		return;
	first = strmap_add(&c->keys,
	    reference_fold_key(&folded, reference->key), buf_cstr(&c->place));
	/* One reference in running text comes once for each paper it names. */
	if (first != NULL && (!is_text || strcmp(first, c->place.ptr) != 0))
		PROBLEM(c, PROBLEM_DUPLICATE_KEY, "the key is repeated; see %s",
		    first);
	buf_free(&folded);
}

static void
remarks_add(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct record *record = c->record;

	if (record->findings > 0 && !has(c, PROBLEM_INTEGRITY)) {
		buf_add_cstr(&c->remarks, "the registry reports ");
		findings_add_count(&c->remarks, record);
		REMARK(c, "; see 'pith show'");
	}
	if (result->other_version && reference->alias.version > 0)
		REMARK(c, "v%u is cited but cannot be had, so v%u was compared",
		    reference->alias.version, record->version);
	else if (result->other_version)
		REMARK(c,
		    "the pinned record cannot be had, so v%u was compared",
		    record->version);
	if (result->stale)
		REMARK(c,
		    "the cached record is stale, as it could not be refreshed: %s",
		    result->error.text);
	if (result->stale && !has(c, PROBLEM_UNCHECKED))
		PROBLEM(c, PROBLEM_UNCHECKED,
		    "whether there is a later version could not be checked");
	if (match_note(result->lookup.match) != NULL)
		REMARK(c, "%s", match_note(result->lookup.match));
	if (record->title_unhashed)
		REMARK(c, TITLE_UNHASHED);
	if (c->verdict == VERDICT_TITLE_MISMATCH && reference->encoding != NULL)
		REMARK(c,
		    "the file is not UTF-8, and was read as %s; if that is wrong, use --encoding",
		    reference->encoding);
}

/* Catalogs of papers need not know a book, a program or a page on the web. */
static bool
absence_is_expected(const struct reference *reference)
{
	return (reference->has_link || reference->type >= WORK_CHAPTER) &&
	    reference->venue != VENUE_PREPRINT;
}

/* Drops the problems that are ignored, and weighs the rest. */
static void
entry_conclude(struct checker *c, const struct result *result)
{
	bool failed = c->verdict >= VERDICT_TITLE_MISMATCH;

	c->errors = c->notes = c->found = 0;
	for (enum problem i = 0; i < PROBLEMS; i++) {
		c->found |= (unsigned)has(c, i) << i;
		if ((c->ignored & 1U << i) != 0 ||
		    (i == PROBLEM_NO_RECORD && c->misdescribes))
			c->problems[i].len = 0;
		if (!has(c, i))
			continue;
		*(i < PROBLEM_FIRST_NOTE ? &c->errors : &c->notes) += 1;
		if (i == PROBLEM_IDENTIFIER_CONFLICT ||
		    (i <= PROBLEM_UNKNOWN_DOI &&
			c->verdict < VERDICT_TITLE_MISMATCH)) {
			c->verdict = VERDICT_UNRESOLVED;
			c->error = buf_cstr(&c->problems[i]);
			c->misdescribes = true;
		}
	}
	if (has(c, PROBLEM_UNKNOWN_TITLE) &&
	    absence_is_expected(&result->reference))
		c->notes--;
	/* A confirmed work needs no action, even if it has a preprint. */
	if (has(c, PROBLEM_SIMILAR_TITLE) && c->confirmed_by != NULL &&
	    c->name.len == 0)
		c->notes--;
	if (c->record != NULL || c->verdict >= VERDICT_TITLE_MISMATCH)
		c->confirmed_by = NULL;
	c->status = failed ? result->error.status : STATUS_OK;
	if (failed || c->errors > 0 ||
	    (c->strict &&
		(has(c, PROBLEM_REWORDED) || has(c, PROBLEM_NO_RECORD))))
		c->status = status_worse(c->status, STATUS_NOT_FOUND);
	if (c->strict && has(c, PROBLEM_UNCHECKED))
		c->status = status_worse(c->status, STATUS_NETWORK);
	c->pending = false;
}

/* Finds the entry's paper, if it has one, and compares the two. */
static void
entry_identify(struct checker *c, const struct result *result)
{
	paper_add_name(&c->name, result);
	catalogs_note(c, result);
	c->paper = result->lookup.indexed && c->name.len > 0
	    ? &result->lookup.paper
	    : NULL;
	version_choose(c, result);
	c->doi.tied = c->name.len > 0 &&
	    (str_eq(buf_str(&c->doi.paper), buf_str(&c->name)) ||
		paper_lists_doi(c, buf_str(&c->doi.value)));
	c->means_paper = c->name.len > 0 && title_is_accepted(c, result);
	c->error =
	    result->error.status != STATUS_OK ? result->error.text : NULL;
	c->verdict = c->record != NULL ? verdict_with_record(c, result)
				       : verdict_without_record(c, result);
}

void
checker_run(struct checker *c, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct error err;

	entry_begin(c);
	if (result->file != c->file) {
		strmap_free(&c->keys);
		strmap_free(&c->papers);
		c->file = result->file;
	}
	if (reference->line > 0)
		buf_printf(&c->place, "%s:%lu: ",
		    strcmp(result->file, "-") == 0 ? "(standard input)"
						   : result->file,
		    reference->line);
	buf_add(&c->place,
	    str_quotable(
		reference->key.len > 0 ? reference->key : reference->input));
	c->ignored = c->ignore;
	if (problems_parse(reference->ignored, &c->ignored, &err) != STATUS_OK)
		report_printf(REPORT_WARNING, "%s: pithignore: %s",
		    buf_cstr(&c->place), err.text);
	entry_identify(c, result);
	conflict_check(c, reference);
	key_check(c, reference);
	for (enum problem i = PROBLEM_WITHDRAWN; i < PROBLEMS; i++)
		problem_add_caution(
		    &c->problems[i], i, c->record, c->paper, NULL);
	/*
	 * A paper that the text only mentions is not cited, so there is nothing
	 * to compare.
	 */
	if (c->means_paper && !reference->is_mention)
		paper_check(c, result);
	if (c->doi.unknown)
		unknown_doi_report(c, result);
	else if (c->doi.work.catalog != NULL && !reference->is_mention)
		doi_check(c, reference);
	if (!c->means_paper)
		search_check(c, result);
	if (c->record != NULL)
		remarks_add(c, result);
	entry_conclude(c, result);
}

void
checker_free(struct checker *c)
{
	for (size_t i = 0; i < PROBLEMS; i++)
		buf_free(&c->problems[i]);
	buf_free(&c->remarks);
	buf_free(&c->place);
	buf_free(&c->name);
	buf_free(&c->others);
	buf_free(&c->doi.value);
	buf_free(&c->doi.paper);
	buf_free(&c->doi.storage);
	strmap_free(&c->papers);
	strmap_free(&c->keys);
	coverage_free(&c->coverage);
}
