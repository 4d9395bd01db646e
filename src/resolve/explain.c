/* The words for an alias that was not found, with the advice that fits. */

#include "resolve/explain.h"

static void
background_add(
    const struct alias *alias, const struct lookup *l, struct error *err)
{
	for (size_t i = 0; alias->version > 0 && i < l->entries.count; i++)
		error_append(err, "%s v%u", i == 0 ? "; the cache holds" : ",",
		    l->entries.items[i].record.version);
	if (alias->version > 0 && l->indexed &&
	    l->paper.version != alias->version)
		error_append(err, "; arXiv's latest is v%u", l->paper.version);
	if (l->entries.untrusted > 0)
		error_append(err,
		    "; a cached copy is signed by a key that is not trusted now (see --trust-key)");
	if (alias->kind == ALIAS_DOI && !l->indexed && l->cached == NULL)
		error_append(err,
		    "; nothing here maps this publisher's DOI to a paper: give its arXiv id%s",
		    index_is_loaded(l->index)
			? " or its --title"
			: ", or load arXiv's metadata with 'pith index'");
}

enum status
explain_not_cached(const struct alias *alias, const struct lookup *lookup,
    const char *advice, struct error *err)
{
	char number[NUMBER_FULL_SIZE];

	error_set(err, STATUS_NOT_CACHED, "not in the cache%s", advice);
	if (lookup_has_computed(lookup, alias))
		error_append(err,
		    "; its number, computed from arXiv's metadata and not verified, is %s",
		    number_full(
			&lookup->paper.digest, lookup->paper.year, number));
	background_add(alias, lookup, err);
	return STATUS_NOT_CACHED;
}

static void
not_found_explain(const struct fetch *f, struct error *err)
{
	const struct alias *alias = f->alias;
	const struct lookup *l = f->lookup;
	char number[NUMBER_FULL_SIZE];

	if (alias_is_full_number(alias)) {
		error_set(err, STATUS_NOT_FOUND,
		    "no source has a record with this number; check it, or add a --mirror");
	} else if (f->arxiv_lacks && alias->kind != ALIAS_NUMBER) {
		error_set(err, STATUS_NOT_FOUND,
		    "its number could not be found, and arXiv has no such paper; check the id");
	} else if (lookup_has_computed(l, alias)) {
		error_set(err, STATUS_NOT_FOUND,
		    "no source has a record with the number computed from arXiv's metadata, %s; the paper may not be registered yet, or its metadata may have changed since",
		    number_full(&l->paper.digest, l->paper.year, number));
	} else if (l->indexed && alias->version > 0 &&
	    alias->version < l->paper.version) {
		error_set(err, STATUS_NOT_FOUND,
		    "the number of v%u could not be found, since only the latest version's can be computed; give its Pith Number, or leave the version out",
		    alias->version);
	} else if (alias->kind == ALIAS_NUMBER && f->id.len > 0) {
		error_set(err, STATUS_NOT_FOUND,
		    "its full number could not be found; the registry's page for it names arXiv:%.*s, so try that",
		    STR_ARG(buf_str(&f->id)));
	} else {
		error_set(
		    err, STATUS_NOT_FOUND, "its number could not be found");
		if (alias->kind == ALIAS_DOI || l->indexed)
			return;
		error_append(err, "; give the full Pith Number");
		if (alias->kind == ALIAS_ARXIV &&
		    f->fetcher->sources->arxiv == NULL)
			error_append(err, ", or turn --arxiv on");
		if (!index_is_loaded(l->index))
			error_append(err, ", or run 'pith index'");
	}
}

enum status
explain_fetch(const struct fetch *f, struct error *err)
{
	if (f->failure.status > STATUS_NOT_FOUND) {
		*err = f->failure;
		if (err->status == STATUS_STORAGE)
			return STATUS_STORAGE;
	} else if (!f->fetcher->sources->options.offline) {
		not_found_explain(f, err);
	} else if (f->lookup->cached != NULL) {
		return error_set(err, STATUS_NOT_CACHED,
		    "nobody who has it can be asked; run again without --offline");
	} else {
		return explain_not_cached(f->alias, f->lookup,
		    " or a file:// mirror; run again without --offline", err);
	}
	background_add(f->alias, f->lookup, err);
	if (f->seen_version > 0)
		error_append(err, "; a source has v%u", f->seen_version);
	return err->status;
}
