#include "resolve/explain.h"

static void
background_add(
    const struct alias *alias, const struct lookup *lookup, struct error *err)
{
	if (alias->version > 0)
		lookup_explain_versions(lookup, alias->version, err);
	if (lookup->entries.untrusted > 0)
		error_append(err,
		    "; a cached copy is signed by a key that is not trusted "
		    "now (see --trust-key)");
	if (alias->kind == ALIAS_DOI && !lookup->indexed)
		error_append(err,
		    "; nothing here maps this publisher's DOI to a paper: give "
		    "its arXiv id, or load arXiv's metadata with 'pith index'");
}

enum status
explain_not_cached(const struct alias *alias, const struct lookup *lookup,
    const char *advice, struct error *err)
{
	char number[NUMBER_FULL_SIZE];

	error_set(err, STATUS_NOT_CACHED, "not in the cache%s", advice);
	if (lookup_has_computed(lookup, alias))
		error_append(err,
		    "; its number, computed from arXiv's metadata and not "
		    "verified, is %s",
		    number_full(
			&lookup->paper.digest, lookup->paper.year, number));
	background_add(alias, lookup, err);
	return STATUS_NOT_CACHED;
}

static void
not_found(const struct fetch *s, struct error *err)
{
	const struct alias *alias = s->alias;
	const struct lookup *lookup = s->lookup;
	char number[NUMBER_FULL_SIZE];

	if (alias_is_full_number(alias))
		error_set(err, STATUS_NOT_FOUND,
		    "no source has a record with this number; check it, or add "
		    "a --mirror");
	else if (s->arxiv_lacks)
		error_set(err, STATUS_NOT_FOUND,
		    "its number could not be found, and arXiv has no such "
		    "paper; check the id");
	else if (lookup_has_computed(lookup, alias))
		error_set(err, STATUS_NOT_FOUND,
		    "no source has a record with the number computed from "
		    "arXiv's metadata, %s; "
		    "the paper may not be registered yet, or its metadata may "
		    "have changed since",
		    number_full(
			&lookup->paper.digest, lookup->paper.year, number));
	else if (lookup->indexed && alias->version > 0 &&
	    alias->version < lookup->paper.version)
		error_set(err, STATUS_NOT_FOUND,
		    "the number of v%u could not be found, since only the "
		    "latest "
		    "version's can be computed; give its Pith Number, or leave "
		    "the version out",
		    alias->version);
	else if (alias->kind == ALIAS_DOI || lookup->indexed)
		error_set(
		    err, STATUS_NOT_FOUND, "its number could not be found");
	else
		error_set(err, STATUS_NOT_FOUND,
		    "its number could not be found; give the full Pith Number, "
		    "%sor run 'pith index'",
		    alias->kind == ALIAS_ARXIV &&
			    s->fetcher->sources->arxiv == NULL
			? "turn --arxiv on, "
			: "");
}

enum status
explain_fetch(const struct fetch *s, struct error *err)
{
	if (s->failure.status > STATUS_NOT_FOUND) {
		*err = s->failure;
		if (err->status == STATUS_STORAGE)
			return STATUS_STORAGE;
	} else if (s->fetcher->sources->options.offline) {
		return explain_not_cached(s->alias, s->lookup,
		    " or a file:// mirror; run again without --offline", err);
	} else {
		not_found(s, err);
	}
	background_add(s->alias, s->lookup, err);
	if (s->seen_version > 0)
		error_append(err, "; a source has v%u", s->seen_version);
	return err->status;
}
