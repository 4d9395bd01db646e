/* Results for scripts: a JSON object, or the same fields separated by tabs. */

#ifndef PITH_CLI_ROW_H
#define PITH_CLI_ROW_H

#include "base/json.h"
#include "resolve/resolver.h"

/* What is not known is left zero. */
struct row {
	struct str input;
	const char *file;
	unsigned long line;
	enum status status;
	const char *error;
	const struct alias *alias;
	const struct record *record;
	enum match match;
	int64_t checked_at;
	bool stale;
	unsigned latest_version;
	struct str origin;
	const char *confirmed_by; /* the catalog that vouches for the work */
	enum change change;
	struct str candidates;
	/* What the search for a DOI or a title found. */
	const struct identity *identity;
	bool suggests;    /* give suggestions, even if there are none */
	struct str arxiv; /* the paper's id, for a row with no record */
	const struct paper *paper; /* what the index has on the paper */
	const struct paper *computed;
	bool describe_computed; /* give what arXiv says, in place of a record */
};

/* The rows borrow from what they are made of. */
struct row row_from_result(const struct result *result);
struct row row_from_cached(const struct cache_entry *cached);

/*
 * One line of JSON on standard output.  row_begin starts an empty object, and
 * row_open one with the row's fields.  Add members through the writer that they
 * return, and print no message until row_close: that would flush half a line.
 */
struct json_writer *row_begin(void);
struct json_writer *row_open(const struct row *row);
void row_close(void);

void row_print(const struct row *row);

/* The name of field number i; NULL after the last. */
const char *field_name(size_t i);

/* names is separated by commas. */
enum status fields_check(const char *names, struct error *err);
void fields_print(const struct row *row, const char *names);

#endif
