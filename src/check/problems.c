/* The names of verdicts and problems, and the cautions about a paper itself. */

#include "check/check.h"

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
