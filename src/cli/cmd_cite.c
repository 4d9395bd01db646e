/* pith cite: writes a citation for each paper. */

#include "base/timestamp.h"
#include "check/check.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "match/names.h"
#include "tex/tex.h"

struct citing {
	enum cite_format format;
	bool keep_keys;
	size_t count;
	struct checker checker;
	struct strmap keys; /* in lower case, each to what it cites */
	struct buf who;     /* the input and its place, for messages */
	struct buf key, doi, authors, title, venue, scratch;
	bool used_arxiv;
};

#define WARN(citing, fmt, ...) \
	say("warning: %s: " fmt, buf_cstr(&(citing)->who), __VA_ARGS__)

/* Warns of what `check` would hold against the entry, or against its paper. */
static void
problems_warn(struct citing *citing)
{
	static const enum problem kinds[] = { PROBLEM_AUTHORS,
		PROBLEM_IDENTIFIER_CONFLICT, PROBLEM_DOI_TITLE,
		PROBLEM_UNKNOWN_DOI, PROBLEM_WITHDRAWN, PROBLEM_RETRACTED,
		PROBLEM_REWORDED, PROBLEM_UNCHECKED, PROBLEM_CORRECTION,
		PROBLEM_INTEGRITY };
	struct checker *checker = &citing->checker;

	if (!checker->means_paper)
		WARN(citing,
		    "the identifier may be another paper's: the entry's title is \"%.*s\", but what is cited is \"%.*s\"; see 'pith check'",
		    STR_ARG(checker->judgement.cited_title),
		    STR_ARG(checker->work.title));
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (checker->problems[kinds[i]].len > 0)
			WARN(citing, "%s",
			    buf_cstr(&checker->problems[kinds[i]]));
}

static void
name_join(struct str name, void *line)
{
	buf_add_cstr(line, ((struct buf *)line)->len > 0 ? ", " : "");
	buf_add(line, name);
}

/*
 * The signed list is sorted.  arXiv's has the true order, and so has the
 * publisher's, but either may be that of another version.
 */
static void
authors_choose(struct citing *citing, const struct record *record,
    struct citation *citation)
{
	const struct checker *checker = &citing->checker;
	const struct paper *paper = checker->paper;
	struct str arxiv = paper != NULL ? paper->authors : STR_NONE;

	citing->authors.len = 0;
	names_each_cited(
	    checker->doi.work.authors, name_join, &citing->authors);
	citation->authors_in_order = true;
	if (arxiv.len > 0 &&
	    (record == NULL || paper->version == record->version ||
		authors_match(arxiv, citation->authors))) {
		citation->authors = arxiv;
		citing->used_arxiv |= record != NULL;
	} else if (checker->doi.tied && citing->authors.len > 0 &&
	    authors_match(buf_str(&citing->authors), citation->authors)) {
		citation->authors = buf_str(&citing->authors);
	} else {
		citation->authors_in_order = false;
	}
	if (citation->authors.len == 0)
		WARN(citing, "its authors are not known; %s",
		    "'pith fetch' or 'pith index' may supply them");
	else if (!citation->authors_in_order &&
	    cite_order_matters(citation->authors))
		WARN(citing,
		    "the authors are in alphabetical order, not the paper's, and the entry is marked; %s",
		    paper != NULL
			? "arXiv's list does not fit this version"
			: "cite it again when arXiv can be asked, or run 'pith index'");
}

/* Sets storage to a catalog's text without its HTML and MathML tags. */
static struct str
plain(struct buf *storage, struct str text)
{
	storage->len = 0;
	markup_strip(storage, text);
	return buf_str(storage);
}

/* A work counts as published only if it says where, or by whom. */
static enum cite_kind
kind_of(const struct reference *reference)
{
	bool is_part = reference->container.len > 0;
	bool has_publisher = reference->publisher.len > 0 &&
	    !str_starts_ci(reference->publisher, "arXiv");

	if (reference->type == WORK_CONFERENCE_PAPER && is_part)
		return CITE_IN_PROCEEDINGS;
	if (reference->type == WORK_CHAPTER && is_part)
		return CITE_IN_BOOK;
	if (reference->type == WORK_BOOK && has_publisher)
		return CITE_BOOK;
	if (reference->type == WORK_REPORT && has_publisher)
		return CITE_REPORT;
	if (reference->type == WORK_THESIS && has_publisher)
		return str_is_ci(reference->type_name, "mastersthesis")
		    ? CITE_MASTERS_THESIS
		    : CITE_PHD_THESIS;
	return is_part ? CITE_IN_JOURNAL : CITE_PREPRINT;
}

/*
 * Cites the published work if the entry names its venue, or else if a catalog
 * describes the DOI that was given.
 */
static void
publication_choose(struct citing *citing, const struct reference *reference,
    struct citation *citation)
{
	const struct checker *checker = &citing->checker;
	const struct work *work = &checker->doi.work;
	struct reference described;

	if (!checker->means_paper)
		return;
	if (checker->doi.tied && work->title.len > 0) {
		work_cite(&described, work);
		/* A paper is often given another title when it is published. */
		if (kind_of(&described) != CITE_PREPRINT &&
		    judge(&described, &checker->work).title < TITLE_CONTAINED &&
		    (kind_of(reference) == CITE_PREPRINT || checker->retitled))
			citation->title = plain(&citing->title, work->title);
		described.container = plain(&citing->venue, work->container);
		if (kind_of(reference) == CITE_PREPRINT)
			reference = &described;
	}
	if (kind_of(reference) == CITE_PREPRINT)
		return;
	citation->publication = (struct publication){
		.kind = kind_of(reference),
		.editors = reference->editors,
		.venue = reference->container,
		.volume = reference->volume,
		.issue = reference->issue,
		.pages = reference->pages,
		.publisher = reference->publisher,
		.year = reference->year,
	};
}

/*
 * A publisher's DOI is kept if something ties it to the paper, or if it comes
 * with the entry's venue and nothing is known against it.  A preprint otherwise
 * gets arXiv's.
 */
static struct str
doi_choose(struct citing *citing, const struct citation *citation)
{
	const struct checker *checker = &citing->checker;
	const struct doi_facts *doi = &checker->doi;
	bool published = citation->publication.kind != CITE_PREPRINT;

	if (doi->value.len > 0 && !doi->unknown &&
	    (doi->tied ||
		(published && doi->paper.len == 0 &&
		    checker->problems[PROBLEM_DOI_TITLE].len == 0)))
		return buf_str(&doi->value);
	if (doi->value.len > 0)
		WARN(citing,
		    "the DOI %.*s is left out, as nothing known here ties it to this paper",
		    STR_ARG(buf_str(&doi->value)));
	citing->doi.len = 0;
	if (!published && citation->arxiv.len > 0)
		buf_printf(&citing->doi, ARXIV_DOI_PREFIX "%.*s",
		    STR_ARG(citation->arxiv));
	return buf_str(&citing->doi);
}

/*
 * Makes the key, and returns the number of the paper that has it already, if
 * any.  BibTeX refuses a key that it has seen, in any letter case.
 */
static const char *
key_try(
    struct citing *citing, const struct citation *citation, const char *number)
{
	citing->key.len = 0;
	cite_key(citing->format, citation, &citing->key);
	return strmap_add(&citing->keys,
	    reference_fold_key(&citing->scratch, buf_str(&citing->key)),
	    number);
}

/* Whether the entry is to be written.  Two versions are told apart by vN. */
static bool
key_claim(struct citing *citing, struct citation *citation, const char *number,
    unsigned version)
{
	const char *owner = key_try(citing, citation, number), *key;

	if (owner != NULL && strcmp(number, owner) != 0) {
		citation->version = version;
		citation->bare_key = false;
		owner = key_try(citing, citation, number);
	}
	key = buf_cstr(&citing->key);
	if (owner != NULL && strcmp(number, owner) == 0)
		note("%s: already cited, as %s", buf_cstr(&citing->who), key);
	else if (owner != NULL)
		WARN(citing, "left out, as its key %s is already that of %s",
		    key, owner);
	else if (citation->key.len > 0 && !str_is(citation->key, key))
		WARN(citing,
		    "the format cannot have the key '%.*s', so it is %s",
		    STR_ARG(citation->key), key);
	return owner == NULL;
}

/* Cites record, or if that is NULL, arXiv's metadata. */
static void
entry_cite(struct citing *citing, const struct reference *reference,
    const struct record *record)
{
	const struct paper *paper = citing->checker.paper;
	struct work work = work_from(record, record != NULL ? NULL : paper);
	unsigned version = record != NULL ? record->version : paper->version;
	char number[NUMBER_FULL_SIZE], date[TIMESTAMP_SIZE];
	struct citation citation = { .arxiv = work.arxiv,
		.key = citing->keep_keys ? reference->key : STR_NONE,
		.bare_key = reference_cites(reference, ALIAS_NUMBER),
		.title = work.title,
		.authors = work.authors,
		.year = work.year };

	if (record != NULL) {
		citation.number = str_from(record_number(record, number));
		citation.primary_cat = record->primary_cat;
		citation.date = record->submitted_at;
	} else {
		number_full(&paper->digest, paper->year, number);
		if (paper->submitted != 0)
			citation.date =
			    str_from(timestamp_format(paper->submitted, date));
	}
	/* A number names one version as surely as "v1" does. */
	if (reference->kind == REFERENCE_ALIAS &&
	    !alias_leaves_version_open(&reference->alias))
		citation.version = version;
	problems_warn(citing);
	if (!key_claim(citing, &citation, number, version))
		return;
	if (citing->format != CITE_LATEX) {
		publication_choose(citing, reference, &citation);
		citation.doi = doi_choose(citing, &citation);
		authors_choose(citing, record, &citation);
		if (citation.title.len == 0)
			WARN(citing, "it has no verified title; %s",
			    "'pith fetch' looks for its bundle");
	}
	cite_write(citing->format, &citation, citing->count++, &out);
	output_maybe_flush();
}

/* Whether the latest version, which arXiv's metadata describes, will do. */
static bool
metadata_answers(const struct result *result, const struct paper *paper)
{
	const struct reference *reference = &result->reference;
	struct alias pin;

	if (paper == NULL || reference_pin(reference, &pin) ||
	    result->error.status == STATUS_AMBIGUOUS)
		return false;
	return reference->kind != REFERENCE_ALIAS ||
	    reference->alias.version == 0 ||
	    reference->alias.version == paper->version;
}

static void
result_cite(const struct result *result, void *arg)
{
	struct citing *citing = arg;

	checker_run(&citing->checker, result);
	citing->who.len = 0;
	result_add_place(result, &citing->who);
	buf_add(&citing->who, str_quotable(result->reference.input));
	if (result_report(result)) {
		entry_cite(
		    citing, &result->reference, &result->lookup.cached->record);
	} else if (citing->format != CITE_LATEX &&
	    metadata_answers(result, citing->checker.paper)) {
		WARN(citing, "it is cited from %s, and the entry is marked",
		    "arXiv's unsigned metadata");
		entry_cite(citing, &result->reference, NULL);
	}
}

static void
other_check(const struct result *result, void *arg)
{
	struct citing *citing = arg;

	checker_add_other(&citing->checker, result);
}

static int
run(const struct call *call)
{
	struct citing citing = { .format = call->settings->format,
		.keep_keys = call->settings->keep_keys };
	struct batch batch = { .kind = INPUTS_ITEMS,
		.progress = true,
		.visit = result_cite,
		.visit_other = other_check,
		.arg = &citing };

	if (call->settings->json)
		return command_misused(
		    &command_cite, "for JSON, give --format csl-json");
	if (citing.format != CITE_LATEX)
		review_enable(&call->settings->resolver, REVIEW_CITE);
	batch_run(&batch, call);
	cite_finish(citing.format, citing.count, &out);
	if (citing.used_arxiv)
		note(
		    "authors are listed as in arXiv's metadata, which is unsigned");
	if (citing.format == CITE_LATEX && citing.count > 0 &&
	    output_is_terminal())
		note(
		    "pith.sty is the registry's package, not part of this program; get it from pith.science");
	checker_free(&citing.checker);
	strmap_free(&citing.keys);
	buf_free(&citing.who);
	buf_free(&citing.scratch);
	buf_free(&citing.key);
	buf_free(&citing.doi);
	buf_free(&citing.authors);
	buf_free(&citing.title);
	buf_free(&citing.venue);
	return status_exit_code(batch.worst);
}

const struct command command_cite = {
	.name = "cite",
	.arguments = "ITEM...",
	.summary = "write citations: BibTeX, biblatex, CSL-JSON, RIS or LaTeX",
	.examples = "cite 2502.04063 >> refs.bib\n"
		    "cite --format ris reading-list.txt\n"
		    "cite --title \"Attention is all you need\"\n"
		    "cite --keep-keys --format biblatex old.bib > new.bib",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
