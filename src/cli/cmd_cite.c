/* pith cite: writes a citation for each paper. */

#include "base/strmap.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "match/ranking.h"

struct citing {
	enum cite_format format;
	bool keep_keys;
	size_t count;
	struct strmap keys; /* in lower case, each to its record's number */
	struct buf who;     /* the input and its place, for messages */
	/* The field, value and paper of each further identifier. */
	struct buf others;
	struct buf key, doi, scratch;
	bool used_arxiv;
};

/*
 * arXiv describes the latest version, and authors come and go between versions.
 */
static bool
arxiv_order_applies(const struct lookup *lookup)
{
	const struct record *record = &lookup->cached->record;

	if (!lookup->indexed || lookup->paper.authors.len == 0)
		return false;
	return lookup->paper.version == record->version ||
	    (record->authors.ptr != NULL &&
		authors_match(lookup->paper.authors, record->authors));
}

static void
authors_choose(struct citing *citing, const struct lookup *lookup,
    struct citation *citation)
{
	const char *who = buf_cstr(&citing->who);

	citation->authors_in_order = arxiv_order_applies(lookup);
	citation->authors = citation->authors_in_order
	    ? lookup->paper.authors
	    : lookup->cached->record.authors;
	citing->used_arxiv |= citation->authors_in_order;
	if (citation->authors.len == 0)
		say("warning: %s: its authors are not known; 'pith fetch' or 'pith index' may supply them",
		    who);
	else if (!citation->authors_in_order &&
	    cite_order_matters(citation->authors))
		say("warning: %s: the authors are in alphabetical order, not the paper's, and the entry is marked; %s",
		    who,
		    lookup->indexed
			? "arXiv's list does not fit this version"
			: "cite it again when arXiv can be asked, or run 'pith index'");
	if (citation->title.len == 0)
		say("warning: %s: it has no verified title; 'pith fetch' looks for its bundle",
		    who);
}

/* Keeps what one of the next entry's further identifiers led to. */
static void
other_keep(const struct result *result, void *arg)
{
	struct citing *citing = arg;

	if (result->error.status != STATUS_OK)
		return;
	encode_str(&citing->others, result->reference.input);
	encode_str(&citing->others, alias_value(&result->reference.alias));
	encode_str(&citing->others, result->lookup.cached->record.source_id);
}

static void
others_check(struct citing *citing, const struct record *record)
{
	for (struct decoder in = { buf_str(&citing->others), false };
	     in.rest.len > 0;) {
		struct str field = decode_str(&in), value = decode_str(&in);
		struct str paper = decode_str(&in);

		if (!str_eq(paper, record->source_id))
			say("warning: %s: its %.*s, %.*s, is another paper's (%.*s); see 'pith check'",
			    buf_cstr(&citing->who), STR_ARG(field),
			    STR_ARG(value), STR_ARG(paper));
	}
}

/* Whether the bundle, arXiv or a catalog says that doi is this paper's. */
static bool
doi_is_tied(
    const struct citing *citing, const struct result *result, struct str doi)
{
	const struct lookup *lookup = &result->lookup;
	struct str listed = lookup->indexed ? lookup->paper.dois : STR(""),
		   word;

	for (struct decoder in = { buf_str(&citing->others), false };
	     in.rest.len > 0;) {
		decode_str(&in);
		word = decode_str(&in);
		if (str_eq(decode_str(&in), lookup->cached->record.source_id) &&
		    str_eq(word, doi))
			return true;
	}
	while (str_next_word(&listed, &word))
		if (str_eq(word, doi))
			return true;
	return record_lists_doi(&lookup->cached->record, doi) ||
	    (reference_cites(&result->reference, ALIAS_DOI) &&
		lookup->match != MATCH_TITLE &&
		str_eq(alias_value(&result->reference.alias), doi));
}

/* The publisher's DOI if the reference gave it, and otherwise arXiv's. */
static struct str
doi_choose(struct citing *citing, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct str ids = reference->ids, field;
	struct alias alias;

	citing->doi.len = 0;
	if (reference_cites(reference, ALIAS_DOI))
		buf_set(&citing->doi, alias_value(&reference->alias));
	while (citing->doi.len == 0 && reference_next_id(&ids, &field, &alias))
		if (alias.kind == ALIAS_DOI)
			buf_set(&citing->doi, alias_value(&alias));
	if (citing->doi.len > 0 &&
	    !doi_is_tied(citing, result, buf_str(&citing->doi))) {
		say("warning: %s: the DOI %s is left out, as nothing known here ties it to this paper",
		    buf_cstr(&citing->who), buf_cstr(&citing->doi));
		citing->doi.len = 0;
	}
	if (citing->doi.len == 0)
		record_arxiv_doi(&result->lookup.cached->record, &citing->doi);
	return buf_str(&citing->doi);
}

/* Titles change between versions and in print, so any known one will do. */
static void
title_check(struct citing *citing, const struct result *result)
{
	const struct lookup *lookup = &result->lookup;
	const struct record *record = &lookup->cached->record;
	const struct reference *reference = &result->reference;
	struct str cited = reference->title;

	if (cited.len == 0 || record->title.len == 0 ||
	    lookup->match == MATCH_TITLE ||
	    title_fits(reference, record->title) ||
	    (reference_cites(&result->reference, ALIAS_DOI) &&
		title_fits(reference, result->identity.doi_title)) ||
	    (lookup->indexed && title_fits(reference, lookup->paper.title)))
		return;
	for (size_t i = 0; i < lookup->entries.count; i++)
		if (record_same_paper(
			&lookup->entries.items[i].record, record) &&
		    title_fits(
			reference, lookup->entries.items[i].record.title))
			return;
	citing->scratch.len = 0;
	text_collapse(&citing->scratch, record->title);
	say("warning: %s: the identifier may be another paper's: the entry's title is \"%.*s\", but what is cited is \"%s\"; see 'pith check'",
	    buf_cstr(&citing->who), STR_ARG(cited), buf_cstr(&citing->scratch));
}

static void
cautions_say(struct citing *citing, const struct result *result)
{
	struct row row = row_from_result(result);

	for (enum caution i = 0; i < CAUTIONS; i++) {
		citing->scratch.len = 0;
		if (caution_add_grave(&citing->scratch, &row, i))
			say("warning: %s: %s", buf_cstr(&citing->who),
			    buf_cstr(&citing->scratch));
	}
}

/*
 * Makes the key, and gives the number of the record that has it already, if
 * any.  BibTeX refuses a key that it has seen, in any letter case.
 */
static const char *
key_try(struct citing *citing, const struct citation *citation)
{
	citing->key.len = 0;
	cite_key(citing->format, citation, &citing->key);
	return strmap_add(&citing->keys,
	    reference_fold_key(&citing->scratch, buf_str(&citing->key)),
	    citation->number.ptr);
}

/* Whether the entry is to be written.  Two versions are told apart by vN. */
static bool
key_claim(struct citing *citing, struct citation *citation, unsigned version)
{
	const char *who = buf_cstr(&citing->who), *key;
	const char *owner = key_try(citing, citation);

	if (owner != NULL && !str_is(citation->number, owner)) {
		citation->version = version;
		citation->bare_key = false;
		owner = key_try(citing, citation);
	}
	key = buf_cstr(&citing->key);
	if (owner != NULL && str_is(citation->number, owner))
		note("%s: already cited, as %s", who, key);
	else if (owner != NULL)
		say("warning: %s: left out, as its key %s is already that of %s",
		    who, key, owner);
	else if (citation->key.len > 0 && !str_is(citation->key, key))
		say("warning: %s: the format cannot have the key '%.*s', so it is %s",
		    who, STR_ARG(citation->key), key);
	return owner == NULL;
}

static void
entry_cite(struct citing *citing, const struct result *result)
{
	const struct reference *reference = &result->reference;
	bool by_number = reference_cites(reference, ALIAS_NUMBER);
	char number[NUMBER_FULL_SIZE];
	const struct record *record;
	struct citation citation;

	record = &result->lookup.cached->record;
	citing->who.len = 0;
	result_add_place(result, &citing->who);
	buf_add(&citing->who, str_quotable(reference->input));
	citation = (struct citation){
		.number = str_from(record_number(record, number)),
		.arxiv = record_arxiv_id(record),
		.key = citing->keep_keys ? reference->key : STR_NONE,
		.bare_key = by_number,
		.title = record->title,
		.primary_cat = record->primary_cat,
		.submitted_at = record->submitted_at,
	};
	/* A number names one version as surely as "v1" does. */
	if (by_number ||
	    (reference_cites(reference, ALIAS_ARXIV) &&
		reference->alias.version > 0))
		citation.version = record->version;
	title_check(citing, result);
	others_check(citing, record);
	if (!key_claim(citing, &citation, record->version))
		return;
	cautions_say(citing, result);
	if (citing->format != CITE_LATEX) {
		citation.doi = doi_choose(citing, result);
		authors_choose(citing, &result->lookup, &citation);
	}
	cite_write(citing->format, &citation, citing->count++, &out);
	output_maybe_flush();
}

static void
result_cite(const struct result *result, void *arg)
{
	struct citing *citing = arg;

	if (result_report(result))
		entry_cite(citing, result);
	citing->others.len = 0;
}

static int
run(const struct call *call)
{
	struct citing citing = { .format = call->settings->format,
		.keep_keys = call->settings->keep_keys };
	struct batch batch = { .kind = INPUTS_ITEMS,
		.progress = true,
		.visit = result_cite,
		.visit_other = other_keep,
		.arg = &citing };

	if (call->settings->json)
		return command_misused(
		    &command_cite, "for JSON, give --format csl-json");
	call->settings->resolver.authors = citing.format != CITE_LATEX;
	batch_run(&batch, call);
	cite_finish(citing.format, citing.count, &out);
	if (citing.used_arxiv)
		note(
		    "authors are listed as in arXiv's metadata, which is unsigned");
	if (citing.format == CITE_LATEX && citing.count > 0 &&
	    output_is_terminal())
		note(
		    "pith.sty is the registry's package, not part of this program; get it from pith.science");
	strmap_free(&citing.keys);
	buf_free(&citing.who);
	buf_free(&citing.others);
	buf_free(&citing.scratch);
	buf_free(&citing.key);
	buf_free(&citing.doi);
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
