/* pith cite: writes a citation for each paper. */

#include "base/strmap.h"
#include "cli/batch.h"
#include "cli/output.h"
#include "match/compare.h"

struct citing {
	enum cite_format format;
	size_t count;
	struct strmap keys;
	struct buf key, doi;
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
authors_choose(struct citing *citing, const struct result *result,
    struct citation *citation)
{
	const struct lookup *lookup = &result->lookup;

	citation->authors_in_order = arxiv_order_applies(lookup);
	citation->authors = citation->authors_in_order
	    ? lookup->paper.authors
	    : lookup->cached->record.authors;
	if (citing->format == CITE_LATEX)
		return;
	citing->used_arxiv |= citation->authors_in_order;
	if (citation->authors.len == 0)
		say("warning: %.*s: its authors are not known; 'pith fetch' or "
		    "'pith index' may supply them",
		    STR_ARG(result->reference.input));
	else if (!citation->authors_in_order &&
	    cite_order_matters(citation->authors))
		say("warning: %.*s: the authors are in alphabetical order, not "
		    "the paper's, and the entry is marked; %s",
		    STR_ARG(result->reference.input),
		    lookup->indexed ? "arXiv's list does not fit this version"
				    : "cite it again when arXiv can be asked, "
				      "or run 'pith index'");
	if (citation->title.len == 0)
		say("warning: %.*s: it has no verified title; 'pith fetch' "
		    "looks for its bundle",
		    STR_ARG(result->reference.input));
}

static void
result_cite(const struct result *result, void *arg)
{
	struct citing *citing = arg;
	char number[NUMBER_FULL_SIZE];
	const struct record *record;
	struct citation citation;

	if (!result_report(result))
		return;
	record = &result->lookup.cached->record;
	citing->key.len = citing->doi.len = 0;
	citation = (struct citation){
		.number = str_from(record_number(record, number)),
		.arxiv = record_arxiv_id(record),
		.version = result->reference.alias.version,
		.title = record->title,
		.primary_cat = record->primary_cat,
		.submitted_at = record->submitted_at,
	};
	if (record_arxiv_doi(record, &citing->doi))
		citation.doi = buf_str(&citing->doi);
	cite_key(&citation, &citing->key);
	/* BibTeX refuses a key that it has seen. */
	if (strmap_add(&citing->keys, buf_str(&citing->key), "") != NULL) {
		note("%.*s: already cited, as %s",
		    STR_ARG(result->reference.input), buf_cstr(&citing->key));
		return;
	}
	authors_choose(citing, result, &citation);
	cite_write(citing->format, &citation, citing->count++, &out);
	output_maybe_flush();
}

static int
run(const struct call *call)
{
	struct citing citing = { .format = call->settings->format };
	struct batch batch = { .kind = INPUTS_ITEMS,
		.progress = true,
		.visit = result_cite,
		.arg = &citing };

	if (call->settings->json)
		return command_misused(
		    &command_cite, "for JSON, give --format csl-json");
	call->settings->resolver.authors = citing.format != CITE_LATEX;
	batch_run(&batch, call);
	cite_finish(citing.format, citing.count, &out);
	if (citing.used_arxiv)
		note("authors are listed as in arXiv's metadata, which is "
		     "unsigned");
	strmap_free(&citing.keys);
	buf_free(&citing.key);
	buf_free(&citing.doi);
	return status_exit_code(batch.worst);
}

const struct command command_cite = {
	.name = "cite",
	.arguments = "ITEM...",
	.summary = "write citations: BibTeX, CSL-JSON, RIS or LaTeX",
	.examples =
	    "cite 2502.04063 >> refs.bib\ncite --format ris reading-list.txt",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
