/* Binding: a genuine record is an answer only if it is the one asked for. */

#include "resolve/binding.h"

const char *
match_name(enum match match)
{
	static const char *const names[] = {
		[MATCH_NONE] = NULL,
		[MATCH_RECORD] = "record",
		[MATCH_PREFIX] = "prefix",
		[MATCH_SIGNED_ALIAS] = "signed_alias",
		[MATCH_ARXIV_METADATA] = "arxiv_metadata",
		[MATCH_CATALOG] = "catalog",
		[MATCH_TITLE] = "title",
	};

	return names[match];
}

enum match
binding_check(
    const struct alias *alias, struct str via, const struct record *record)
{
	struct str value = alias_value(alias), id = record_arxiv_id(record);

	switch (alias->kind) {
	case ALIAS_ARXIV:
		if (str_eq(id, value) &&
		    (alias->version == 0 || alias->version == record->version))
			return MATCH_RECORD;
		break;
	case ALIAS_NUMBER:
		if (number_has_prefix(&record->digest, value) &&
		    (alias->year == 0 || alias->year == record->year))
			return value.len == NUMBER_LENGTH ? MATCH_RECORD
							  : MATCH_PREFIX;
		break;
	case ALIAS_DOI:
		if (record_lists_doi(record, value))
			return MATCH_SIGNED_ALIAS;
		if (via.len > 0 && str_eq(id, via))
			return MATCH_ARXIV_METADATA;
		break;
	}
	return MATCH_NONE;
}

enum status
binding_error(
    const struct alias *alias, const struct record *record, struct error *err)
{
	char number[NUMBER_FULL_SIZE];

	record_number(record, number);
	if (alias->kind == ALIAS_NUMBER &&
	    number_has_prefix(&record->digest, alias_value(alias)))
		return error_set(err, STATUS_REJECTED,
		    "the record's year is %u, not %u; its number is %s",
		    record->year, alias->year, number);
	return error_set(err, STATUS_REJECTED,
	    "a genuine record, but not the one asked for: it is %s "
	    "(%.*s:%.*sv%u)%s",
	    number, STR_ARG(record->source_kind), STR_ARG(record->source_id),
	    record->version,
	    alias->kind == ALIAS_DOI ? ", and nothing ties it to this DOI"
				     : "");
}

const char *
match_note(enum match match)
{
	switch (match) {
	case MATCH_ARXIV_METADATA:
		return "the link from this DOI to the paper is arXiv's, and unsigned";
	case MATCH_CATALOG:
		return "the link from this DOI to the paper is a catalog's, and unsigned";
	case MATCH_TITLE:
		return "the paper was found by its title or journal reference, and that link is unsigned";
	default:
		return NULL;
	}
}

void
alias_path_name(const struct alias *alias, struct buf *out)
{
	buf_add(out, alias_value(alias));
	if (alias->kind == ALIAS_ARXIV && alias->version > 0) {
		buf_add_byte(out, 'v');
		buf_add_uint(out, alias->version);
	}
}
