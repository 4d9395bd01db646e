/* Rows: what each field holds, in a JSON object or a cell of --field. */

#include "cli/row.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/output.h"
#include "cli/suggest.h"
#include "match/names.h"

/* Where fields are going: into an object, or, if one is wanted, into a cell. */
struct sink {
	struct str wanted;
	size_t items; /* of a list, written to the cell so far */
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
	"cross_cats",
	"submitted_at",
	"license",
	"built_at",
	"verified",
	"integrity",
	"corrections",
	"bundle_sha256",
	"matched_by",
	"checked_at",
	"stale",
	"latest_known_version",
	"origin",
	"error",
	"candidates",
	"computed_number",
	"change",
	"via",
	"suggestions",
	"publisher_dois",
	"journal_ref",
	"withdrawn",
};

static struct json_writer json = { .out = &out };
static struct buf scratch;

ALWAYS_INLINE bool
sink_wants(const struct sink *sink, const char *name)
{
	return sink->wanted.ptr != NULL &&
	    str_eq(sink->wanted, str_make(name, strlen(name)));
}

/* Whether a field is worth working out. */
ALWAYS_INLINE bool
sink_takes(const struct sink *sink, const char *name)
{
	return sink->wanted.ptr == NULL || sink_wants(sink, name);
}

ALWAYS_INLINE void
field_text(const struct sink *sink, const char *name, struct str text)
{
	if (sink->wanted.ptr == NULL)
		json_put_str(&json, name, text);
	else if (sink_wants(sink, name))
		text_add_visible(&out, text);
}

/* For text made here, of letters and digits and the like. */
ALWAYS_INLINE void
field_plain(const struct sink *sink, const char *name, struct str text)
{
	if (sink->wanted.ptr == NULL)
		json_put_plain(&json, name, text);
	else if (sink_wants(sink, name))
		buf_add(&out, text);
}

/* NULL is no value. */
ALWAYS_INLINE void
field_digest(
    const struct sink *sink, const char *name, const struct digest *digest)
{
	char hex[DIGEST_HEX_SIZE];

	if (digest == NULL)
		field_text(sink, name, STR_NONE);
	else if (sink_takes(sink, name))
		field_plain(sink, name,
		    str_make(digest_hex(digest, hex), sizeof(hex) - 1));
}

ALWAYS_INLINE void
field_count(const struct sink *sink, const char *name, uint64_t n)
{
	if (sink->wanted.ptr == NULL)
		json_put_uint(&json, name, n);
	else if (sink_wants(sink, name))
		buf_add_uint(&out, n);
}

/* Zero is no value. */
ALWAYS_INLINE void
field_number(const struct sink *sink, const char *name, uint64_t n)
{
	if (n == 0)
		field_text(sink, name, STR_NONE);
	else
		field_count(sink, name, n);
}

ALWAYS_INLINE void
field_bool(const struct sink *sink, const char *name, bool value)
{
	if (sink->wanted.ptr == NULL)
		json_put_bool(&json, name, value);
	else
		field_text(sink, name, value ? STR("true") : STR("false"));
}

static void
item_write(struct str text, void *arg)
{
	struct sink *sink = arg;

	if (sink->wanted.ptr == NULL) {
		json_put_str(&json, NULL, text);
		return;
	}
	if (sink->items++ > 0)
		buf_add(&out, STR(", "));
	text_add_visible(&out, text);
}

typedef void list_split(
    struct str list, void (*visit)(struct str item, void *arg), void *arg);

ALWAYS_INLINE void
field_list(
    struct sink *sink, const char *name, struct str list, list_split *split)
{
	if (list.ptr == NULL) {
		field_text(sink, name, STR_NONE);
	} else if (sink->wanted.ptr == NULL) {
		json_open_array(&json, name);
		split(list, item_write, sink);
		json_close_array(&json);
	} else if (sink_wants(sink, name)) {
		split(list, item_write, sink);
	}
}

static void
words_each(
    struct str list, void (*visit)(struct str item, void *arg), void *arg)
{
	struct str word;

	while (str_next_word(&list, &word))
		visit(word, arg);
}

/* A cell reads "critical=1, advisory=0, informational=0". */
static void
integrity_write(const struct sink *sink, const struct integrity *integrity)
{
	const unsigned *counts = integrity->counts;

	if (!integrity->checked) {
		field_text(sink, "integrity", STR_NONE);
	} else if (sink->wanted.ptr == NULL) {
		json_open_object(&json, "integrity");
		for (enum severity i = 0; i < SEVERITIES; i++)
			json_put_uint(&json, severity_name(i), counts[i]);
		json_close_object(&json);
	} else if (sink_wants(sink, "integrity")) {
		for (enum severity i = 0; i < SEVERITIES; i++)
			buf_printf(&out, "%s%s=%u", i > 0 ? ", " : "",
			    severity_name(i), counts[i]);
	}
}

static void
record_write(struct sink *sink, const struct record *record)
{
	char number[NUMBER_FULL_SIZE];
	bool bundled = record->level == LEVEL_BUNDLE;

	if (sink_takes(sink, "pith_number"))
		field_plain(sink, "pith_number",
		    str_make(
			record_number(record, number), sizeof(number) - 1));
	field_digest(sink, "canonical_sha256", &record->digest);
	field_text(sink, "arxiv", record_arxiv_id(record));
	field_number(sink, "version", record->version);
	scratch.len = 0;
	if (sink_takes(sink, "doi"))
		field_text(sink, "doi",
		    record_arxiv_doi(record, &scratch) ? buf_str(&scratch)
						       : STR_NONE);
	field_text(sink, "title", record->title);
	field_list(sink, "authors", record->authors, names_each_signed);
	field_text(sink, "primary_cat", record->primary_cat);
	field_list(sink, "cross_cats", record->cross_cats, words_each);
	field_text(sink, "submitted_at", record->submitted_at);
	field_text(sink, "license", record->license);
	field_text(sink, "built_at", record->built_at);
	field_plain(sink, "verified", str_from(level_name(record->level)));
	integrity_write(sink, &record->integrity);
	if (bundled)
		field_count(sink, "corrections", record->corrections);
	else
		field_text(sink, "corrections", STR_NONE);
	field_digest(
	    sink, "bundle_sha256", bundled ? &record->bundle_digest : NULL);
}

/* The calendar would be a tenth of a row's cost, so the last date is kept. */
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

static void
answer_write(struct sink *sink, const struct row *row)
{
	record_write(sink, row->record);
	field_text(sink, "matched_by", str_from(match_name(row->match)));
	if (row->checked_at > 0 && sink_takes(sink, "checked_at"))
		field_plain(sink, "checked_at", time_text(row->checked_at));
	else
		field_text(sink, "checked_at", STR_NONE);
	field_bool(sink, "stale", row->stale);
	if (row->latest_version > row->record->version)
		field_number(sink, "latest_known_version", row->latest_version);
	field_text(sink, "origin", row->origin);
	if (change_name(row->change) != NULL)
		field_text(sink, "change", str_from(change_name(row->change)));
}

/* What arXiv says, and nobody has signed. */
static void
paper_write(struct sink *sink, const struct paper *paper)
{
	field_list(sink, "publisher_dois",
	    paper->dois.len > 0 ? paper->dois : STR(""), words_each);
	if (!paper->detailed)
		return;
	field_text(sink, "journal_ref",
	    paper->journal_ref.len > 0 ? paper->journal_ref : STR_NONE);
	field_bool(sink, "withdrawn", paper->withdrawn);
}

/* A cell has only their ids. */
static void
suggestions_write(struct sink *sink, const struct identity *identity)
{
	const struct suggested_paper *papers = identity->suggestions;

	if (sink_wants(sink, "suggestions"))
		for (size_t i = 0; i < identity->suggestion_count; i++)
			item_write(papers[i].arxiv, sink);
	if (sink->wanted.ptr != NULL)
		return;
	json_open_array(&json, "suggestions");
	for (size_t i = 0; i < identity->suggestion_count; i++) {
		json_open_object(&json, NULL);
		json_put_str(&json, "arxiv", papers[i].arxiv);
		json_put_str(&json, "title", papers[i].title);
		json_close_object(&json);
	}
	json_close_array(&json);
}

static void
computed_write(struct sink *sink, const struct row *row)
{
	const struct paper *paper = row->computed;
	char number[NUMBER_FULL_SIZE];

	field_text(sink, "computed_number",
	    str_from(number_full(&paper->digest, paper->year, number)));
	if (!row->describe_computed)
		return;
	field_text(sink, "arxiv", paper->id);
	field_number(sink, "version", paper->version);
	field_text(sink, "title", paper->title);
	field_list(sink, "authors", paper->authors, names_each);
	field_text(sink, "verified", STR_NONE);
	field_text(
	    sink, "matched_by", str_from(match_name(MATCH_ARXIV_METADATA)));
}

static void
row_write(struct sink *sink, const struct row *row)
{
	if (row->input.ptr != NULL)
		field_text(sink, "input", row->input);
	if (row->file != NULL)
		field_text(sink, "file", str_from(row->file));
	if (row->line > 0)
		field_number(sink, "line", row->line);
	field_plain(sink, "status", str_from(status_name(row->status)));
	if (row->alias != NULL && sink_takes(sink, "alias")) {
		scratch.len = 0;
		alias_format(row->alias, &scratch);
		field_text(sink, "alias", buf_str(&scratch));
	}
	if (row->record != NULL)
		answer_write(sink, row);
	else if (row->arxiv.len > 0)
		field_text(sink, "arxiv", row->arxiv);
	if (row->identity != NULL && row->identity->via != NULL &&
	    row->record != NULL)
		field_text(sink, "via", str_from(row->identity->via));
	if (row->confirmed_by != NULL)
		field_text(sink, "confirmed_by", str_from(row->confirmed_by));
	if (row->error != NULL)
		field_text(sink, "error", str_from(row->error));
	if (row->candidates.len > 0)
		field_list(sink, "candidates", row->candidates, words_each);
	if (row->computed != NULL)
		computed_write(sink, row);
	if (row->paper != NULL || row->computed != NULL)
		paper_write(
		    sink, row->paper != NULL ? row->paper : row->computed);
	if (row->identity != NULL && row->suggests)
		suggestions_write(sink, row->identity);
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
		if (result->identity.certain) {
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
	struct sink sink = { STR_NONE, 0 };

	row_begin();
	row_write(&sink, row);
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
