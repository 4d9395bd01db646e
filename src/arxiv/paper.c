/* From arXiv's fields to the record that the registry would hash. */
#include <stdlib.h>

#include "alias/arxiv_id.h"
#include "alias/doi.h"
#include "arxiv/paper.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "record/canon.h"
#include "record/texthash.h"

#define MAX_VERSION 9999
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

	return str_take_ci(&label, "v") && str_to_uint(label, MAX_VERSION, &n)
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

/* The keys are in canonical order, so no tree is built and sorted. */
static void
record_write(struct buf *out, const struct paper_fields *fields,
    const struct categories *cats, int64_t submitted)
{
	char time[TIMESTAMP_SIZE];

	texthash_add(
	    out, "{\"metadata\":{\"abstract_canon_sha256\":", fields->abstract);
	buf_add_cstr(out, ",\"cross_cats_sorted\":[");
	for (size_t i = 1; i < cats->count; i++)
		string_add(out, i > 1 ? "," : "", cats->names[i]);
	string_add(out, "],\"license\":", str_trim(fields->license));
	string_add(out, ",\"primary_cat\":", cats->names[0]);
	string_add(out,
	    ",\"submitted_at\":", str_from(timestamp_format(submitted, time)));
	texthash_add(out, ",\"title_canon_sha256\":", fields->title);
	string_add(out, "},\"schema_version\":\"1.0\",\"source\":{\"id\":",
	    str_trim(fields->id));
	buf_add_cstr(out, ",\"kind\":\"arxiv\",\"version\":");
	buf_add_uint(out, fields->version);
	buf_add_cstr(out, "}}");
}

/* Authors type this field, so a DOI may come as a link or with a comma. */
static void
dois_add(struct buf *out, struct str list)
{
	size_t start = out->len;
	struct str doi;

	while (str_next_word(&list, &doi)) {
		doi = str_skip(doi, str_find(doi, STR("10.")));
		while (
		    doi.len > 0 && strchr(".,;:", doi.ptr[doi.len - 1]) != NULL)
			doi.len--;
		if (str_find_byte(doi, '/') == doi.len)
			continue;
		if (out->len > start)
			buf_add_byte(out, ' ');
		doi_add_folded(out, doi);
	}
}

static void
strings_keep(
    const struct paper_fields *fields, struct paper *paper, struct buf *hold)
{
	size_t title, authors, dois;

	buf_set(hold, paper->id);
	title = hold->len;
	text_collapse(hold, fields->title);
	authors = hold->len;
	text_collapse(hold, fields->authors);
	dois = hold->len;
	dois_add(hold, fields->doi);

	paper->id = str_make(hold->ptr, title);
	paper->title = str_make(hold->ptr + title, authors - title);
	paper->authors = str_make(hold->ptr + authors, dois - authors);
	paper->dois = str_make(hold->ptr + dois, hold->len - dois);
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
	int64_t submitted;

	if (paper_begin(fields, paper, err) != STATUS_OK)
		return err->status;
	if (missing != NULL)
		return error_set(err, STATUS_INVALID, "%.*s has no %s",
		    STR_ARG(paper->id), missing);
	if (!categories_read(fields->categories, &cats))
		return error_set(err, STATUS_INVALID,
		    "%.*s has over %d categories", STR_ARG(paper->id),
		    MAX_CATEGORIES);
	if (!date_read(fields->submitted, &submitted))
		return error_set(err, STATUS_INVALID,
		    "%.*s has the date '%.*s' for v1, where one like 'Mon, 8 Dec 1997 18:59:11 GMT' belongs",
		    STR_ARG(paper->id), STR_ARG(fields->submitted));

	paper->version = fields->version;
	paper->year = timestamp_year(submitted);
	hold->len = 0;
	record_write(hold, fields, &cats, submitted);
	digest_compute(buf_str(hold), &paper->digest);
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
