/* From arXiv's fields to the record that the registry would hash. */
#include "alias/alias.h"
#include "arxiv/arxiv.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "record/canon.h"

#define MAX_CATEGORIES 256

struct categories {
	size_t count;
	/* The primary, then the rest sorted. */
	struct str names[MAX_CATEGORIES];
};

unsigned
paper_version(struct str label)
{
	uint64_t n;

	return str_take_ci(&label, "v") &&
		str_to_uint(label, PAPER_MAX_VERSION, &n)
	    ? (unsigned)n
	    : 0;
}

/* Reads "Mon, 8 Dec 1997 18:59:11 GMT". */
static bool
date_read(struct str s, int64_t *timestamp)
{
	str_cut(&s, ',');
	s = str_trim(s);
	return (timestamp_parse_as(s, "%d %b %Y %T GMT", timestamp) ||
		   timestamp_parse_as(s, "%d %b %Y %T UTC", timestamp) ||
		   timestamp_parse_as(s, "%d %b %Y %T +0000", timestamp)) &&
	    *timestamp >= 0;
}

static bool
categories_read(struct str list, struct categories *cats)
{
	struct str name;

	for (cats->count = 0; str_next_word(&list, &name); cats->count++) {
		size_t i = cats->count;

		if (i == MAX_CATEGORIES)
			return false;
		for (; i > 1 && str_compare(cats->names[i - 1], name) > 0; i--)
			cats->names[i] = cats->names[i - 1];
		cats->names[i] = name;
	}
	return cats->count > 0;
}

static void
string_add(struct buf *out, const char *before, struct str s)
{
	buf_add_cstr(out, before);
	canon_write_string(out, s, CANON_UTF8);
}

static void
texthash_add(struct buf *out, const char *before, struct str text)
{
	char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	texthash_compute(text, &digest);
	string_add(out, before, str_from(digest_hex(&digest, hex)));
}

/*
 * Hashes the record with its licence and without.  out is scratch space.  The
 * keys are in canonical order, so no tree is built and sorted.
 */
static void
digests_compute(struct paper *paper, const struct paper_fields *fields,
    const struct categories *cats, struct buf *out)
{
	char time[TIMESTAMP_SIZE];
	size_t license_start, license_end;

	out->len = 0;
	texthash_add(
	    out, "{\"metadata\":{\"abstract_canon_sha256\":", fields->abstract);
	buf_add_cstr(out, ",\"cross_cats_sorted\":[");
	for (size_t i = 1; i < cats->count; i++)
		string_add(out, i > 1 ? "," : "", cats->names[i]);
	buf_add_cstr(out, "],\"license\":");
	license_start = out->len + 1;
	string_add(out, "", str_trim(fields->license));
	license_end = out->len - 1;
	string_add(out, ",\"primary_cat\":", cats->names[0]);
	string_add(out, ",\"submitted_at\":",
	    str_from(timestamp_format(paper->submitted, time)));
	texthash_add(out, ",\"title_canon_sha256\":", fields->title);
	string_add(out, "},\"schema_version\":\"1.0\",\"source\":{\"id\":",
	    str_trim(fields->id));
	buf_add_cstr(out, ",\"kind\":\"arxiv\",\"version\":");
	buf_add_uint(out, fields->version);
	buf_add_cstr(out, "}}");
	digest_compute(buf_str(out), &paper->digest);

	memmove(out->ptr + license_start, out->ptr + license_end,
	    out->len - license_end);
	out->len -= license_end - license_start;
	digest_compute(buf_str(out), &paper->unlicensed);
}

/*
 * Removes the next DOI.  A DOI may hold commas and semicolons, so they separate
 * only where another DOI follows.
 */
static struct str
doi_take(struct str *list)
{
	struct str rest = str_trim(*list), doi;
	size_t len = 0;

	while (len < rest.len && !ascii_is_space(rest.ptr[len]) &&
	    !((rest.ptr[len] == ',' || rest.ptr[len] == ';') &&
		doi_starts(str_skip(rest, len + 1))))
		len++;
	doi = str_head(rest, len);
	*list = str_skip(rest, len + (len < rest.len));
	return doi;
}

/* Authors type this field by hand, so each DOI goes through alias_parse. */
static void
dois_add(struct buf *out, struct str list)
{
	size_t start = out->len;
	struct buf joined = { 0 };
	struct alias alias;
	struct error ignored;

	while (list.len > 0) {
		struct str doi = doi_take(&list);

		/* As in "10.1103/ PhysRev.1". */
		if (doi_starts(doi) && doi.len == doi_prefix_length(doi) + 1) {
			buf_set(&joined, doi);
			buf_add(&joined, doi_take(&list));
			doi = buf_str(&joined);
		}
		if (alias_parse(doi, &alias, &ignored) != STATUS_OK ||
		    alias.kind != ALIAS_DOI)
			continue;
		if (out->len > start)
			buf_add_byte(out, ' ');
		buf_add(out, alias_value(&alias));
	}
	buf_free(&joined);
}

/* Removes the next run of letters and digits. */
static struct str
word_take(struct str *s)
{
	struct str word;

	while (s->len > 0 && !ascii_is_alnum(s->ptr[0]))
		*s = str_skip(*s, 1);
	for (word = str_head(*s, 0);
	     word.len < s->len && ascii_is_alnum(s->ptr[word.len]);)
		word.len++;
	*s = str_skip(*s, word.len);
	return word;
}

#define PAPER_WORDS \
	"paper article manuscript submission preprint work draft note"

/*
 * Whether a clause says that this paper is withdrawn, and not one of its
 * claims, an earlier version, another paper, or its submission to a journal.
 */
static bool
clause_withdraws(struct str clause)
{
	bool about_paper = true;

	while (clause.len > 0) {
		struct str word = word_take(&clause), rest = clause;
		struct str next = word_take(&rest), after = word_take(&rest);

		if (str_is_among(word, "withdraw withdrawn withdrawing") &&
		    str_is_among(next, "this the our my") &&
		    str_is_among(after, PAPER_WORDS))
			return true;
		if (str_is_ci(word, "withdrawn"))
			return about_paper &&
			    !str_is_among(next, "claim result version and") &&
			    (!str_is_ci(next, "from") ||
				str_is_ci(after, "arxiv"));
		about_paper = about_paper &&
		    str_is_among(word,
			PAPER_WORDS
			" version this the our it has have been is was being now temporarily");
	}
	return false;
}

/* The snapshot has no flag for a withdrawal, only what the comments say. */
static bool
is_withdrawn(const struct paper_fields *fields)
{
	struct str rest = fields->comments;

	if (str_trim(fields->source_type).len > 0)
		return str_find_byte(fields->source_type, 'I') <
		    fields->source_type.len;
	if (str_find_ci(rest, "withdraw") == rest.len)
		return false;
	while (rest.len > 0) {
		size_t len = 0;

		while (len < rest.len && strchr(".,;:", rest.ptr[len]) == NULL)
			len++;
		if (clause_withdraws(str_head(rest, len)))
			return true;
		rest = str_skip(rest, len + (len < rest.len));
	}
	return false;
}

static void
strings_keep(
    const struct paper_fields *fields, struct paper *paper, struct buf *hold)
{
	size_t title, authors, dois, journal;

	buf_set(hold, paper->id);
	title = hold->len;
	text_collapse(hold, fields->title);
	authors = hold->len;
	text_collapse(hold, fields->authors);
	dois = hold->len;
	dois_add(hold, fields->doi);
	journal = hold->len;
	text_collapse(hold, fields->journal_ref);

	paper->id = str_make(hold->ptr, title);
	paper->title = str_make(hold->ptr + title, authors - title);
	paper->authors = str_make(hold->ptr + authors, dois - authors);
	paper->dois = str_make(hold->ptr + dois, journal - dois);
	paper->journal_ref = str_make(hold->ptr + journal, hold->len - journal);
}

void
paper_copy(struct paper *to, const struct paper *from, struct buf *hold)
{
	struct str *strings[] = { &to->id, &to->title, &to->authors, &to->dois,
		&to->journal_ref };

	*to = *from;
	buf_keep_all(hold, strings, COUNT(strings));
}

/* Sets what live and deleted records share. */
static enum status
paper_begin(
    const struct paper_fields *fields, struct paper *paper, struct error *err)
{
	*paper = (struct paper){ .id = str_trim(fields->id) };
	if (paper->id.len == 0)
		return error_set(err, STATUS_INVALID, "it has no id");
	if (!arxiv_id_is_normal(paper->id))
		return error_set(err, STATUS_INVALID,
		    "'%.*s' is not an arXiv id", STR_ARG(paper->id));
	if (!timestamp_parse(str_trim(fields->updated), &paper->updated) ||
	    paper->updated < 0)
		paper->updated = 0;
	return STATUS_OK;
}

static const char *
field_missing(const struct paper_fields *fields)
{
	if (fields->title.ptr == NULL)
		return "title";
	if (fields->abstract.ptr == NULL)
		return "abstract";
	if (str_trim(fields->categories).len == 0)
		return "categories";
	if (fields->version == 0)
		return "versions";
	return fields->submitted.len == 0 ? "date for v1" : NULL;
}

enum status
paper_make(const struct paper_fields *fields, struct paper *paper,
    struct buf *hold, struct error *err)
{
	const char *missing = field_missing(fields);
	struct categories cats;

	if (paper_begin(fields, paper, err) != STATUS_OK)
		return err->status;
	if (missing != NULL)
		return error_set(err, STATUS_INVALID, "%.*s has no %s",
		    STR_ARG(paper->id), missing);
	if (!categories_read(fields->categories, &cats))
		return error_set(err, STATUS_INVALID,
		    "%.*s has over %d categories", STR_ARG(paper->id),
		    MAX_CATEGORIES);
	if (!date_read(fields->submitted, &paper->submitted))
		return error_set(err, STATUS_INVALID,
		    "%.*s has the date '%.*s' for v1, where one like 'Mon, 8 Dec 1997 18:59:11 GMT' belongs",
		    STR_ARG(paper->id), STR_ARG(fields->submitted));

	paper->version = fields->version;
	paper->year = timestamp_year(paper->submitted);
	if (fields->version == 1)
		paper->revised = paper->submitted;
	else if (!date_read(fields->revised, &paper->revised) ||
	    paper->revised < paper->submitted)
		paper->revised = 0;
	paper->detailed = true;
	paper->withdrawn = is_withdrawn(fields);
	digests_compute(paper, fields, &cats, hold);
	strings_keep(fields, paper, hold);
	return STATUS_OK;
}

enum status
paper_make_deleted(
    const struct paper_fields *fields, struct paper *paper, struct error *err)
{
	enum status status = paper_begin(fields, paper, err);

	paper->deleted = true;
	return status;
}
