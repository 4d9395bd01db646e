#include "cli/row.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/output.h"
#include "cli/suggest.h"
#include "match/names.h"

/* Where fields are going: into an object, or, if one is wanted, into a cell. */
struct sink {
	struct str wanted;
	size_t count; /* of members, or of the items of a list */
};

static const char *const field_names[] = {
	"input",
	"file",
	"line",
	"status",
	"alias",
	"pith_number",
	"canonical_sha256",
	"arxiv",
	"version",
	"doi",
	"title",
	"authors",
	"primary_cat",
	"submitted_at",
	"license",
	"built_at",
	"verified",
	"matched_by",
	"checked_at",
	"stale",
	"latest_known_version",
	"origin",
	"error",
	"candidates",
	"computed_number",
};

static struct buf scratch;

/* Returns whether the field's value is to be written. */
static inline bool
field_begin(const struct sink *sink, struct str name)
{
	char *at;

	if (sink->wanted.ptr != NULL)
		return str_eq(name, sink->wanted);
	at = buf_reserve(&out, name.len + 4);
	at[0] = ',';
	at[1] = '"';
	memcpy(at + 2, name.ptr, name.len);
	at[name.len + 2] = '"';
	at[name.len + 3] = ':';
	out.len += name.len + 4;
	return true;
}

static void
text_write(const struct sink *sink, struct str text)
{
	if (sink->wanted.ptr != NULL)
		text_add_visible(&out, text);
	else if (text.ptr != NULL)
		text_add_json(&out, text);
	else
		buf_add(&out, STR("null"));
}

static inline void
field_text(const struct sink *sink, struct str name, struct str text)
{
	if (field_begin(sink, name))
		text_write(sink, text);
}

/* Zero is no value. */
static inline void
field_number(const struct sink *sink, struct str name, uint64_t n)
{
	if (!field_begin(sink, name))
		return;
	if (n > 0)
		buf_add_uint(&out, n);
	else
		text_write(sink, STR_NONE);
}

static void
item_write(struct str text, void *arg)
{
	struct sink *sink = arg;

	if (sink->count++ > 0)
		buf_add(&out, sink->wanted.ptr != NULL ? STR(", ") : STR(","));
	text_write(sink, text);
}

typedef void list_split(
    struct str list, void (*visit)(struct str item, void *arg), void *arg);

static void
field_list(
    struct sink *sink, struct str name, struct str list, list_split *split)
{
	bool json = sink->wanted.ptr == NULL;

	if (!field_begin(sink, name))
		return;
	if (list.ptr == NULL) {
		text_write(sink, STR_NONE);
		return;
	}
	sink->count = 0;
	buf_add(&out, json ? STR("[") : STR(""));
	split(list, item_write, sink);
	buf_add(&out, json ? STR("]") : STR(""));
}

static void
words_each(
    struct str list, void (*visit)(struct str item, void *arg), void *arg)
{
	struct str word;

	while (str_next_word(&list, &word))
		visit(word, arg);
}

static void
record_write(struct sink *sink, const struct record *record)
{
	char number[NUMBER_FULL_SIZE], hex[DIGEST_HEX_SIZE];

	field_text(sink, STR("pith_number"),
	    str_make(record_number(record, number), sizeof(number) - 1));
	field_text(sink, STR("canonical_sha256"),
	    str_make(digest_hex(&record->digest, hex), sizeof(hex) - 1));
	field_text(sink, STR("arxiv"), record_arxiv_id(record));
	field_number(sink, STR("version"), record->version);
	scratch.len = 0;
	field_text(sink, STR("doi"),
	    record_arxiv_doi(record, &scratch) ? buf_str(&scratch) : STR_NONE);
	field_text(sink, STR("title"), record->title);
	field_list(sink, STR("authors"), record->authors, names_each_signed);
	field_text(sink, STR("primary_cat"), record->primary_cat);
	field_text(sink, STR("submitted_at"), record->submitted_at);
	field_text(sink, STR("license"), record->license);
	field_text(sink, STR("built_at"), record->built_at);
	field_text(sink, STR("verified"), str_from(level_name(record->level)));
}

static void
answer_write(struct sink *sink, const struct row *row)
{
	char time[TIMESTAMP_SIZE];

	record_write(sink, row->record);
	field_text(sink, STR("matched_by"), str_from(match_name(row->match)));
	field_text(sink, STR("checked_at"),
	    row->checked_at > 0
		? str_make(
		      timestamp_format(row->checked_at, time), sizeof(time) - 1)
		: STR_NONE);
	if (field_begin(sink, STR("stale")))
		buf_add(&out, row->stale ? STR("true") : STR("false"));
	if (row->latest_version > row->record->version)
		field_number(
		    sink, STR("latest_known_version"), row->latest_version);
	field_text(sink, STR("origin"), row->origin);
}

static void
computed_write(struct sink *sink, const struct row *row)
{
	const struct paper *paper = row->computed;
	char number[NUMBER_FULL_SIZE];

	field_text(sink, STR("computed_number"),
	    str_from(number_full(&paper->digest, paper->year, number)));
	if (!row->describe_computed)
		return;
	field_text(sink, STR("arxiv"), paper->id);
	field_number(sink, STR("version"), paper->version);
	field_text(sink, STR("title"), paper->title);
	field_list(sink, STR("authors"), paper->authors, names_each);
	field_text(sink, STR("verified"), STR_NONE);
	field_text(sink, STR("matched_by"),
	    str_from(match_name(MATCH_ARXIV_METADATA)));
}

static void
row_write(struct sink *sink, const struct row *row)
{
	if (row->input.ptr != NULL)
		field_text(sink, STR("input"), row->input);
	if (row->file != NULL)
		field_text(sink, STR("file"), str_from(row->file));
	if (row->line > 0)
		field_number(sink, STR("line"), row->line);
	field_text(sink, STR("status"), str_from(status_name(row->status)));
	if (row->alias != NULL) {
		scratch.len = 0;
		alias_format(row->alias, &scratch);
		field_text(sink, STR("alias"), buf_str(&scratch));
	}
	if (row->record != NULL)
		answer_write(sink, row);
	if (row->error != NULL)
		field_text(sink, STR("error"), str_from(row->error));
	if (row->candidates.len > 0)
		field_list(
		    sink, STR("candidates"), row->candidates, words_each);
	if (row->computed != NULL)
		computed_write(sink, row);
}

struct row
row_from_cached(const struct cache_entry *cached)
{
	return (struct row){ .record = &cached->record,
		.match = MATCH_RECORD,
		.checked_at = cached->freshness.checked_at,
		.origin = STR("cache") };
}

struct row
row_from_result(const struct result *result)
{
	const struct lookup *lookup = &result->lookup;
	struct row row = { .status = result->error.status };

	if (row.status == STATUS_OK) {
		row = row_from_cached(lookup->cached);
		row.match = lookup->match;
		row.stale = result->stale;
		row.latest_version = lookup_latest_version(lookup);
		if (result->origin.len > 0)
			row.origin = buf_str(&result->origin);
	} else {
		row.error = result->error.text;
		if (row.status == STATUS_AMBIGUOUS)
			row.candidates = buf_str(&lookup->candidates);
		if (lookup_has_computed(lookup, &result->reference.alias))
			row.computed = &lookup->paper;
	}
	row.input = result->reference.input;
	row.file = result->reference.line > 0 && strcmp(result->file, "-") != 0
	    ? result->file
	    : NULL;
	row.line = result->reference.line;
	row.alias = result->reference.kind == REFERENCE_ALIAS
	    ? &result->reference.alias
	    : NULL;
	return row;
}

void
row_open(const struct row *row)
{
	struct sink sink = { STR_NONE, 0 };
	size_t start = out.len;

	row_write(&sink, row);
	out.ptr[start] = '{'; /* in place of the first member's comma */
}

void
row_add(const char *name, struct str text)
{
	struct sink sink = { STR_NONE, 0 };

	field_text(&sink, str_make(name, strlen(name)), text);
}

void
row_close(void)
{
	buf_add(&out, STR("}\n"));
	output_maybe_flush();
}

void
row_print(const struct row *row)
{
	row_open(row);
	row_close();
}

enum status
fields_check(const char *names, struct error *err)
{
	struct str rest = str_from(names);

	while (rest.len > 0) {
		struct suggestion suggestion = { .typed = str_trim(
						     str_cut(&rest, ',')) };

		for (size_t i = 0; i < COUNT(field_names); i++)
			suggestion_offer(&suggestion, field_names[i]);
		if (suggestion.best != NULL &&
		    str_is(suggestion.typed, suggestion.best))
			continue;
		error_set(err, STATUS_INVALID,
		    "--field: there is no field '%.*s'; the fields are",
		    STR_ARG(suggestion.typed));
		for (size_t i = 0; i < COUNT(field_names); i++)
			error_append(
			    err, "%s %s", i > 0 ? "," : "", field_names[i]);
		return suggestion.best != NULL
		    ? error_append(err, "; did you mean %s?", suggestion.best)
		    : STATUS_INVALID;
	}
	return STATUS_OK;
}

void
fields_print(const struct row *row, const char *names)
{
	for (struct str rest = str_from(names); rest.len > 0;) {
		struct sink sink = { str_trim(str_cut(&rest, ',')), 0 };

		row_write(&sink, row);
		buf_add_byte(&out, rest.len > 0 ? '\t' : '\n');
	}
	output_maybe_flush();
}
