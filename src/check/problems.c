/* The names of verdicts and problems, and the parts that messages share. */

#include "check/check.h"
#include "match/names.h"
#include "match/words.h"

/* Names in one message. */
#define NAMES_SHOWN 3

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
	static const char *const names[PROBLEMS + 1] = { "authors", "year",
		"identifier_conflict", "doi_title", "unknown_doi", "withdrawn",
		"retracted", "duplicate_key", "reworded", "no_record",
		"unchecked", "similar_title", "unknown_title", "published",
		"newer_version", "cited_twice", "correction", "integrity",
		"title_mismatch" };

	return names[problem];
}

const char *
problem_level(enum problem problem)
{
	return problem < PROBLEM_FIRST_NOTE ? "error" : "note";
}

enum status
problems_parse(struct str names, unsigned *set, struct error *err)
{
	struct str name, unknown = STR_NONE;

	while (names.len > 0) {
		struct str item = str_cut(&names, ',');

		while (str_next_word(&item, &name)) {
			unsigned i = 0;

			while (
			    i <= PROBLEMS && !str_is_ci(name, problem_name(i)))
				i++;
			if (i <= PROBLEMS)
				*set |= 1U << i;
			else
				unknown = name;
		}
	}
	if (unknown.ptr == NULL)
		return STATUS_OK;
	error_set(err, STATUS_INVALID,
	    "there is no kind of problem '%.*s'; the kinds are",
	    STR_ARG(unknown));
	for (unsigned i = 0; i <= PROBLEMS; i++)
		error_append(err, "%s %s", i > 0 ? "," : "", problem_name(i));
	return STATUS_INVALID;
}

bool
problem_add_caution(struct buf *to, enum problem problem,
    const struct record *record, const struct paper *paper,
    const struct identity *identity)
{
	size_t len = to->len;

	if (problem == PROBLEM_WITHDRAWN && paper != NULL && paper->withdrawn) {
		buf_printf(to,
		    "the paper was withdrawn in v%u, says " ARXIV_METADATA,
		    paper->version);
	} else if (problem == PROBLEM_RETRACTED && identity != NULL &&
	    identity->retracted) {
		buf_add_cstr(to,
		    "the published paper was retracted, says OpenAlex's unsigned metadata");
	} else if (problem == PROBLEM_CORRECTION && record != NULL &&
	    record->corrections > 0) {
		buf_printf(to,
		    "the registry lists %u correction%s; see 'pith show'",
		    record->corrections, record->corrections > 1 ? "s" : "");
	} else if (problem == PROBLEM_INTEGRITY && record != NULL &&
	    record->integrity.counts[SEVERITY_CRITICAL] > 0) {
		buf_add_cstr(to, "the registry reports ");
		findings_add_count(to, record);
		buf_add_cstr(to, "; see 'pith show'");
	}
	return to->len > len;
}

const char *
work_describer(const struct work *work)
{
	if (work->described_by == DESCRIBED_BY_CATALOG)
		return catalog_label(work->catalog);
	return work->described_by == DESCRIBED_BY_RECORD ? "the signed bundle"
							 : ARXIV_METADATA;
}

void
problem_add_title(struct buf *to, struct str title)
{
	buf_add_byte(to, '"');
	words_add_plain(to, str_quotable(title));
	buf_add_byte(to, '"');
}

struct name_list {
	struct buf *to;
	size_t count;
};

static void
name_list_add(struct str name, void *arg)
{
	struct name_list *list = arg;

	if (list->count > 0 && list->count <= NAMES_SHOWN)
		buf_add_cstr(
		    list->to, list->count < NAMES_SHOWN ? ", " : " and others");
	if (list->count++ < NAMES_SHOWN)
		words_add_plain(list->to, str_quotable(name));
}

void
problem_set_authors(
    struct buf *to, const struct work *work, const struct judgement *judgement)
{
	static void (*const each[])(struct str, name_visit *,
	    void *) = { [DESCRIBED_BY_CATALOG] = names_each_cited,
		[DESCRIBED_BY_ARXIV] = names_each,
		[DESCRIBED_BY_RECORD] = names_each_signed };
	struct name_list list = { .to = to };

	if (to->len > 0)
		return;
	buf_printf(to, "%sthe authors are not those of ",
	    judgement->people == PEOPLE_ADDED ? "some of " : "");
	if (work->arxiv.len > 0)
		buf_printf(to, "arXiv:%.*s", STR_ARG(work->arxiv));
	else
		buf_printf(to, "%s%.*s", work->dois.len > 0 ? "doi:" : "a work",
		    STR_ARG(work->dois));
	buf_printf(to, "%s: %s has ",
	    judgement_title_fits(judgement) ? ", which has this title" : "",
	    work_describer(work));
	each[work->described_by](
	    work->authors.len > 0 ? work->authors : work->editors,
	    name_list_add, &list);
}
