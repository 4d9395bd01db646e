/* Rows: one table of fields, written as a JSON object or as cells for --field.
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
	TYPE_INTEGRITY, /* these two are read from the row itself */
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
	size_t
	    member; /* with no getter: the offset of a str in struct record */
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

/* Working out the date would be a tenth of a row's cost, so the last is kept.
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
get_input(const struct row *row)
{
	return row->input;
}

static struct str
get_file(const struct row *row)
{
	return str_from(row->file);
}

static struct str
get_line(const struct row *row)
{
	return positive_text(row->line);
}

static struct str
get_status(const struct row *row)
{
	return str_from(status_name(row->status));
}

static struct str
get_alias(const struct row *row)
{
	if (row->alias == NULL)
		return STR_NONE;
	scratch.len = 0;
	alias_format(row->alias, &scratch);
	return buf_str(&scratch);
}

static struct str
get_number(const struct row *row)
{
	return number_text(&row->record->digest, row->record->year);
}

static struct str
get_digest(const struct row *row)
{
	return digest_text(&row->record->digest);
}

static struct str
get_arxiv(const struct row *row)
{
	if (row->record != NULL)
		return record_arxiv_id(row->record);
	return row->describe_computed ? row->computed->id : row->arxiv;
}

static struct str
get_version(const struct row *row)
{
	return positive_text(row_version(row));
}

static struct str
get_url(const struct row *row)
{
	struct str id = get_arxiv(row);

	if (id.ptr == NULL)
		return STR_NONE;
	scratch.len = 0;
	arxiv_url_add(&scratch, id, row_version(row));
	return buf_str(&scratch);
}

static struct str
get_doi(const struct row *row)
{
	scratch.len = 0;
	return record_arxiv_doi(row->record, &scratch) ? buf_str(&scratch)
						       : STR_NONE;
}

static struct str
get_title(const struct row *row)
{
	return row->record != NULL ? row->record->title : row->computed->title;
}

static struct str
get_authors(const struct row *row)
{
	return row->record != NULL ? row->record->authors
				   : row->computed->authors;
}

static struct str
get_verified(const struct row *row)
{
	return row->record != NULL ? str_from(level_name(row->record->level))
				   : STR_NONE;
}

static struct str
get_integrity(const struct row *row)
{
	return row->record->integrity.checked ? STR("") : STR_NONE;
}

static struct str
get_corrections(const struct row *row)
{
	return is_bundle(row) ? count_text(row->record->corrections) : STR_NONE;
}

static struct str
get_bundle_digest(const struct row *row)
{
	return is_bundle(row) ? digest_text(&row->record->bundle_digest)
			      : STR_NONE;
}

static struct str
get_match(const struct row *row)
{
	return str_from(match_name(
	    row->record != NULL ? row->match : MATCH_ARXIV_METADATA));
}

static struct str
get_checked_at(const struct row *row)
{
	return row->checked_at > 0 ? time_text(row->checked_at) : STR_NONE;
}

static struct str
get_stale(const struct row *row)
{
	return bool_text(row->stale);
}

static struct str
get_latest(const struct row *row)
{
	return row->latest_version > row->record->version
	    ? count_text(row->latest_version)
	    : STR_NONE;
}

static struct str
get_origin(const struct row *row)
{
	return row->origin;
}

static struct str
get_change(const struct row *row)
{
	return str_from(change_name(row->change));
}

static struct str
get_via(const struct row *row)
{
	return row->identity != NULL ? str_from(row->identity->via) : STR_NONE;
}

static struct str
get_confirmed_by(const struct row *row)
{
	return str_from(row->confirmed_by);
}

static struct str
get_error(const struct row *row)
{
	return str_from(row->error);
}

static struct str
get_candidates(const struct row *row)
{
	return row->candidates.len > 0 ? row->candidates : STR_NONE;
}

static struct str
get_computed(const struct row *row)
{
	return row->computed != NULL
	    ? number_text(&row->computed->digest, row->computed->year)
	    : STR_NONE;
}

static struct str
get_dois(const struct row *row)
{
	return row_paper(row)->dois.len > 0 ? row_paper(row)->dois : STR("");
}

static struct str
get_journal_ref(const struct row *row)
{
	return row_paper(row)->journal_ref.len > 0 ? row_paper(row)->journal_ref
						   : STR_NONE;
}

static struct str
get_withdrawn(const struct row *row)
{
	return bool_text(row_paper(row)->withdrawn);
}

static struct str
get_suggestions(const struct row *row)
{
	return row->identity != NULL && row->suggests ? STR("") : STR_NONE;
}

#define IF_KNOWN (WITH_ANY | OPTIONAL)
#define DESCRIBED (WITH_RECORD | WITH_DESCRIPTION)
#define SIGNED(name) WITH_RECORD, NULL, offsetof(struct record, name)

/* clang-format off */
static const struct field fields[] = {
	{ "input", TYPE_TEXT, IF_KNOWN, get_input, 0 },
	{ "file", TYPE_TEXT, IF_KNOWN, get_file, 0 },
	{ "line", TYPE_LITERAL, IF_KNOWN, get_line, 0 },
	{ "status", TYPE_PLAIN, WITH_ANY, get_status, 0 },
	{ "alias", TYPE_TEXT, IF_KNOWN, get_alias, 0 },
	{ "pith_number", TYPE_PLAIN, WITH_RECORD, get_number, 0 },
	{ "canonical_sha256", TYPE_PLAIN, WITH_RECORD, get_digest, 0 },
	{ "arxiv", TYPE_TEXT, DESCRIBED | WITH_ID, get_arxiv, 0 },
	{ "version", TYPE_LITERAL, DESCRIBED, get_version, 0 },
	{ "url", TYPE_PLAIN, DESCRIBED | WITH_ID, get_url, 0 },
	{ "doi", TYPE_TEXT, WITH_RECORD, get_doi, 0 },
	{ "title", TYPE_TEXT, DESCRIBED, get_title, 0 },
	{ "authors", TYPE_AUTHORS, DESCRIBED, get_authors, 0 },
	{ "primary_cat", TYPE_TEXT, SIGNED(primary_cat) },
	{ "cross_cats", TYPE_WORDS, SIGNED(cross_cats) },
	{ "submitted_at", TYPE_TEXT, SIGNED(submitted_at) },
	{ "license", TYPE_TEXT, SIGNED(license) },
	{ "built_at", TYPE_TEXT, SIGNED(built_at) },
	{ "verified", TYPE_PLAIN, DESCRIBED, get_verified, 0 },
	{ "integrity", TYPE_INTEGRITY, WITH_RECORD, get_integrity, 0 },
	{ "corrections", TYPE_LITERAL, WITH_RECORD, get_corrections, 0 },
	{ "bundle_sha256", TYPE_PLAIN, WITH_RECORD, get_bundle_digest, 0 },
	{ "matched_by", TYPE_PLAIN, DESCRIBED, get_match, 0 },
	{ "checked_at", TYPE_PLAIN, WITH_RECORD, get_checked_at, 0 },
	{ "stale", TYPE_LITERAL, WITH_RECORD, get_stale, 0 },
	{ "latest_known_version", TYPE_LITERAL, WITH_RECORD | OPTIONAL,
	    get_latest, 0 },
	{ "origin", TYPE_TEXT, WITH_RECORD, get_origin, 0 },
	{ "change", TYPE_PLAIN, WITH_RECORD | OPTIONAL, get_change, 0 },
	{ "via", TYPE_TEXT, WITH_RECORD | OPTIONAL, get_via, 0 },
	{ "confirmed_by", TYPE_TEXT, IF_KNOWN, get_confirmed_by, 0 },
	{ "error", TYPE_TEXT, IF_KNOWN, get_error, 0 },
	{ "candidates", TYPE_WORDS, IF_KNOWN, get_candidates, 0 },
	{ "computed_number", TYPE_PLAIN, IF_KNOWN, get_computed, 0 },
	{ "publisher_dois", TYPE_WORDS, WITH_PAPER, get_dois, 0 },
	{ "journal_ref", TYPE_TEXT, WITH_DETAILS, get_journal_ref, 0 },
	{ "withdrawn", TYPE_LITERAL, WITH_DETAILS, get_withdrawn, 0 },
	{ "suggestions", TYPE_SUGGESTIONS, IF_KNOWN, get_suggestions, 0 },
};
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

ALWAYS_INLINE struct str
field_get(const struct field *field, const struct row *row)
{
	return field->get != NULL
	    ? field->get(row)
	    : *(const struct str *)((const char *)row->record + field->member);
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
	struct str value = field_get(field, row);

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

/* A cell gives integrity as "critical=1, ...", and only the ids of suggestions.
 */
static void
field_print(const struct field *field, const struct row *row)
{
	struct str value = field_get(field, row);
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
	/* Unrolled, each name and type is a constant.  Bulk look-ups need that.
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
