/*
 * Rows: one table of fields, written as a JSON object or as cells for --field.
 */

#include "cli/row.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/options.h"
#include "cli/output.h"
#include "match/names.h"

/* How the text that a getter returns is written. */
enum type {
	TYPE_TEXT,
	TYPE_PLAIN,     /* text made here, which needs no escaping */
	TYPE_LITERAL,   /* a number, true or false */
	TYPE_WORDS,     /* a list, separated by spaces */
	TYPE_AUTHORS,   /* a list, as an author line */
	TYPE_INTEGRITY, /* for these two, the value only says "present" */
	TYPE_SUGGESTIONS
};

/* Which rows have a field.  A field with no value is null, unless OPTIONAL. */
enum {
	WITH_ANY = 1 << 0,
	WITH_RECORD = 1 << 1,
	WITH_DESCRIPTION = 1 << 2, /* arXiv's, in place of a record */
	WITH_ID = 1 << 3,          /* an arXiv id, but no record */
	WITH_PAPER = 1 << 4,       /* an entry in the index */
	WITH_DETAILS = 1 << 5,     /* of that entry */
	OPTIONAL = 1 << 6
};

struct field {
	const char *name;
	enum type type;
	unsigned rows;
	/* Absent means no value.  The text lasts until the next getter runs. */
	struct str (*get)(const struct row *row);
};

static struct json_writer json = { .out = &out };
static struct buf scratch;

static struct str
count_text(uint64_t n)
{
	scratch.len = 0;
	buf_add_uint(&scratch, n);
	return buf_str(&scratch);
}

static struct str
positive_text(uint64_t n)
{
	return n > 0 ? count_text(n) : STR_NONE;
}

static struct str
bool_text(bool value)
{
	return value ? STR("true") : STR("false");
}

static struct str
digest_text(const struct digest *digest)
{
	static char hex[DIGEST_HEX_SIZE];

	return str_make(digest_hex(digest, hex), sizeof(hex) - 1);
}

static struct str
number_text(const struct digest *digest, unsigned year)
{
	static char number[NUMBER_FULL_SIZE];

	return str_make(number_full(digest, year, number), sizeof(number) - 1);
}

/*
 * Working out the date would be a tenth of a row's cost, so the last is kept.
 */
static struct str
time_text(int64_t time)
{
	static char text[TIMESTAMP_SIZE];
	static int64_t day = -1;
	int64_t left = time % DAY / SECOND;

	if (time / DAY != day)
		timestamp_format(time, text);
	day = time / DAY;
	for (size_t at = strlen("YYYY-MM-DDTHH:MM:"); at > DATE_LENGTH;
	     at -= 3, left /= 60) {
		text[at] = (char)('0' + left % 60 / 10);
		text[at + 1] = (char)('0' + left % 10);
	}
	return str_make(text, sizeof(text) - 1);
}

/* What arXiv says of the paper, and nobody has signed; or NULL. */
static const struct paper *
row_paper(const struct row *row)
{
	return row->paper != NULL ? row->paper : row->computed;
}

static bool
is_bundle(const struct row *row)
{
	return row->record->level == LEVEL_BUNDLE;
}

static unsigned
row_version(const struct row *row)
{
	if (row->record != NULL)
		return row->record->version;
	return row->describe_computed ? row->computed->version : 0;
}

static struct str
row_arxiv_id(const struct row *row)
{
	if (row->record != NULL)
		return record_arxiv_id(row->record);
	return row->describe_computed ? row->computed->id : row->arxiv;
}

static struct str
url_text(struct str id, unsigned version)
{
	if (id.ptr == NULL)
		return STR_NONE;
	scratch.len = 0;
	arxiv_url_add(&scratch, id, version);
	return buf_str(&scratch);
}

static struct str
alias_text(const struct alias *alias)
{
	scratch.len = 0;
	alias_format(alias, &scratch);
	return buf_str(&scratch);
}

static struct str
doi_text(const struct record *record)
{
	scratch.len = 0;
	return record_arxiv_doi(record, &scratch) ? buf_str(&scratch)
						  : STR_NONE;
}

static struct str
unless_empty(struct str text)
{
	return text.len > 0 ? text : STR_NONE;
}

#define IF_KNOWN (WITH_ANY | OPTIONAL)
#define DESCRIBED (WITH_RECORD | WITH_DESCRIPTION)
#define IF(condition, value) ((condition) ? (value) : STR_NONE)

/*
 * Every field, in the order of a JSON row: its name, its type, the rows that
 * have it, and its value as an expression of row.
 */
/* clang-format off */
#define FIELD_LIST(X) \
	X(input, TEXT, IF_KNOWN, row->input) \
	X(file, TEXT, IF_KNOWN, str_from(row->file)) \
	X(line, LITERAL, IF_KNOWN, positive_text(row->line)) \
	X(status, PLAIN, WITH_ANY, str_from(status_name(row->status))) \
	X(alias, TEXT, IF_KNOWN, \
	    IF(row->alias != NULL, alias_text(row->alias))) \
	X(pith_number, PLAIN, WITH_RECORD, \
	    number_text(&row->record->digest, row->record->year)) \
	X(canonical_sha256, PLAIN, WITH_RECORD, \
	    digest_text(&row->record->digest)) \
	X(arxiv, TEXT, DESCRIBED | WITH_ID, row_arxiv_id(row)) \
	X(version, LITERAL, DESCRIBED, positive_text(row_version(row))) \
	X(url, PLAIN, DESCRIBED | WITH_ID, \
	    url_text(row_arxiv_id(row), row_version(row))) \
	X(doi, TEXT, WITH_RECORD, doi_text(row->record)) \
	X(title, TEXT, DESCRIBED, \
	    row->record != NULL ? row->record->title : row->computed->title) \
	X(authors, AUTHORS, DESCRIBED, row->record != NULL \
	    ? row->record->authors : row->computed->authors) \
	X(primary_cat, TEXT, WITH_RECORD, row->record->primary_cat) \
	X(cross_cats, WORDS, WITH_RECORD, row->record->cross_cats) \
	X(submitted_at, TEXT, WITH_RECORD, row->record->submitted_at) \
	X(license, TEXT, WITH_RECORD, row->record->license) \
	X(built_at, TEXT, WITH_RECORD, row->record->built_at) \
	X(verified, PLAIN, DESCRIBED, \
	    IF(row->record != NULL, str_from(level_name(row->record->level)))) \
	X(integrity, INTEGRITY, WITH_RECORD, \
	    IF(row->record->integrity.checked, STR(""))) \
	X(corrections, LITERAL, WITH_RECORD, \
	    IF(is_bundle(row), count_text(row->record->corrections))) \
	X(bundle_sha256, PLAIN, WITH_RECORD, \
	    IF(is_bundle(row), digest_text(&row->record->bundle_digest))) \
	X(matched_by, PLAIN, DESCRIBED, str_from(match_name( \
	    row->record != NULL ? row->match : MATCH_ARXIV_METADATA))) \
	X(checked_at, PLAIN, WITH_RECORD, \
	    IF(row->checked_at > 0, time_text(row->checked_at))) \
	X(stale, LITERAL, WITH_RECORD, bool_text(row->stale)) \
	X(latest_known_version, LITERAL, WITH_RECORD | OPTIONAL, \
	    IF(row->latest_version > row->record->version, \
	    count_text(row->latest_version))) \
	X(origin, TEXT, WITH_RECORD, row->origin) \
	X(change, PLAIN, WITH_RECORD | OPTIONAL, \
	    str_from(change_name(row->change))) \
	X(via, TEXT, WITH_RECORD | OPTIONAL, \
	    IF(row->identity != NULL, str_from(row->identity->via))) \
	X(confirmed_by, TEXT, IF_KNOWN, str_from(row->confirmed_by)) \
	X(error, TEXT, IF_KNOWN, str_from(row->error)) \
	X(candidates, WORDS, IF_KNOWN, unless_empty(row->candidates)) \
	X(computed_number, PLAIN, IF_KNOWN, IF(row->computed != NULL, \
	    number_text(&row->computed->digest, row->computed->year))) \
	X(publisher_dois, WORDS, WITH_PAPER, \
	    row_paper(row)->dois.len > 0 ? row_paper(row)->dois : STR("")) \
	X(journal_ref, TEXT, WITH_DETAILS, \
	    unless_empty(row_paper(row)->journal_ref)) \
	X(withdrawn, LITERAL, WITH_DETAILS, \
	    bool_text(row_paper(row)->withdrawn)) \
	X(suggestions, SUGGESTIONS, IF_KNOWN, \
	    IF(row->identity != NULL && row->suggests, STR("")))

#define FIELD_GETTER(name, type, rows, value) \
	static struct str get_##name(const struct row *row) { return (value); }
#define FIELD_ENTRY(name, type, rows, value) \
	{ #name, TYPE_##type, (rows), get_##name },

FIELD_LIST(FIELD_GETTER)

static const struct field fields[] = { FIELD_LIST(FIELD_ENTRY) };
/* clang-format on */

/* The WITH_ flags that hold for row. */
static unsigned
row_kind(const struct row *row)
{
	const struct paper *paper = row_paper(row);

	return WITH_ANY | (row->record != NULL ? WITH_RECORD : 0) |
	    (row->describe_computed ? WITH_DESCRIPTION : 0) |
	    (row->arxiv.len > 0 ? WITH_ID : 0) |
	    (paper != NULL ? WITH_PAPER : 0) |
	    (paper != NULL && paper->detailed ? WITH_DETAILS : 0);
}

static void
list_visit(enum type type, const struct row *row, struct str list,
    name_visit *visit, void *arg)
{
	struct str word;

	if (type == TYPE_WORDS)
		while (str_next_word(&list, &word))
			visit(word, arg);
	else if (row->record != NULL)
		names_each_signed(list, visit, arg);
	else
		names_each(list, visit, arg);
}

static void
item_put(struct str text, void *writer)
{
	json_put_str(writer, NULL, text);
}

static void
integrity_put(const char *name, const struct integrity *integrity)
{
	json_open_object(&json, name);
	for (enum severity i = 0; i < SEVERITIES; i++)
		json_put_uint(&json, severity_name(i), integrity->counts[i]);
	json_close_object(&json);
}

static void
suggestions_put(const char *name, const struct identity *identity)
{
	json_open_array(&json, name);
	for (size_t i = 0; i < identity->suggestion_count; i++) {
		json_open_object(&json, NULL);
		json_put_str(&json, "arxiv", identity->suggestions[i]->arxiv);
		json_put_str(&json, "title", identity->suggestions[i]->title);
		json_close_object(&json);
	}
	json_close_array(&json);
}

ALWAYS_INLINE void
field_put(const struct field *field, const struct row *row)
{
	struct str value = field->get(row);

	if (value.ptr == NULL) {
		if (!(field->rows & OPTIONAL))
			json_put_null(&json, field->name);
		return;
	}
	switch (field->type) {
	case TYPE_TEXT:
		json_put_str(&json, field->name, value);
		break;
	case TYPE_PLAIN:
		json_put_plain(&json, field->name, value);
		break;
	case TYPE_LITERAL:
		json_put_name(&json, field->name);
		buf_add(&out, value);
		break;
	case TYPE_WORDS:
	case TYPE_AUTHORS:
		json_open_array(&json, field->name);
		list_visit(field->type, row, value, item_put, &json);
		json_close_array(&json);
		break;
	case TYPE_INTEGRITY:
		integrity_put(field->name, &row->record->integrity);
		break;
	case TYPE_SUGGESTIONS:
		suggestions_put(field->name, row->identity);
		break;
	}
}

/* count is the number of items in the cell so far. */
static void
item_print(struct str text, void *count)
{
	if (++*(size_t *)count > 1)
		buf_add(&out, STR(", "));
	text_add_visible(&out, text);
}

/*
 * A cell gives integrity as "critical=1, ...", and only the ids of suggestions.
 */
static void
field_print(const struct field *field, const struct row *row)
{
	struct str value = field->get(row);
	size_t count = 0;

	if (value.ptr == NULL)
		return;
	if (field->type == TYPE_WORDS || field->type == TYPE_AUTHORS)
		list_visit(field->type, row, value, item_print, &count);
	else if (field->type == TYPE_INTEGRITY)
		for (enum severity i = 0; i < SEVERITIES; i++)
			buf_printf(&out, "%s%s=%u", i > 0 ? ", " : "",
			    severity_name(i), row->record->integrity.counts[i]);
	else if (field->type == TYPE_SUGGESTIONS)
		for (size_t i = 0; i < row->identity->suggestion_count; i++)
			item_print(
			    row->identity->suggestions[i]->arxiv, &count);
	else
		text_add_visible(&out, value);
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
		row.latest_version = result->latest_version;
		row.checked_at = result->checked_at;
		row.change = result->change;
		if (result->origin.len > 0)
			row.origin = buf_str(&result->origin);
	} else {
		row.error = result->error.text;
		if (row.status == STATUS_AMBIGUOUS)
			row.candidates = buf_str(&lookup->candidates);
		row.suggests = true;
		if (result->identity.paper != NULL) {
			row.arxiv = result->arxiv;
			row.computed = lookup->indexed ? &lookup->paper : NULL;
		}
		if (result->reference.kind == REFERENCE_ALIAS &&
		    lookup_has_computed(lookup, &result->reference.alias))
			row.computed = &lookup->paper;
	}
	row.identity = &result->identity;
	row.paper = lookup->indexed ? &lookup->paper : NULL;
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

struct json_writer *
row_begin(void)
{
	json = (struct json_writer){ .out = &out };
	json_open_object(&json, NULL);
	return &json;
}

struct json_writer *
row_open(const struct row *row)
{
	unsigned kind = row_kind(row);

	row_begin();
	/*
	 * Unrolling makes each field's name and type a constant, which bulk
	 * look-ups need for their speed.
	 */
#pragma GCC unroll 64
	for (size_t i = 0; i < COUNT(fields); i++)
		if (fields[i].rows & kind)
			field_put(&fields[i], row);
	return &json;
}

void
row_close(void)
{
	json_close_object(&json);
	buf_add_byte(&out, '\n');
	output_maybe_flush();
}

void
row_print(const struct row *row)
{
	row_open(row);
	row_close();
}

const char *
field_name(size_t i)
{
	return i < COUNT(fields) ? fields[i].name : NULL;
}

static const struct field *
field_find(struct str name)
{
	for (size_t i = 0; i < COUNT(fields) && name.len > 0; i++)
		if (name.ptr[0] == fields[i].name[0] &&
		    str_is(name, fields[i].name))
			return &fields[i];
	return NULL;
}

enum status
fields_check(const char *names, struct error *err)
{
	for (struct str rest = str_from(names); rest.len > 0;) {
		struct str name = str_trim(str_cut(&rest, ','));
		struct suggestion suggestion = { .typed = name };

		if (field_find(name) != NULL)
			continue;
		error_set(err, STATUS_INVALID,
		    "--field: there is no field '%.*s'; the fields are",
		    STR_ARG(name));
		for (size_t i = 0; i < COUNT(fields); i++) {
			error_append(
			    err, "%s %s", i > 0 ? "," : "", fields[i].name);
			suggestion_offer(&suggestion, fields[i].name);
		}
		return suggestion.best != NULL
		    ? error_append(err, "; did you mean %s?", suggestion.best)
		    : STATUS_INVALID;
	}
	return STATUS_OK;
}

void
fields_print(const struct row *row, const char *names)
{
	unsigned kind = row_kind(row);

	for (struct str rest = str_from(names); rest.len > 0;) {
		const struct field *field =
		    field_find(str_trim(str_cut(&rest, ',')));

		if (field != NULL && field->rows & kind)
			field_print(field, row);
		buf_add_byte(&out, rest.len > 0 ? '\t' : '\n');
	}
	output_maybe_flush();
}
