/* Results for people: labelled lines, wrapped to the terminal. */

#include "cli/card.h"
#include "base/text.h"
#include "check/check.h"
#include "match/names.h"
#include "tex/tex.h"

#define AUTHORS_SHOWN 10
#define LABEL_WIDTH 12

static bool line_is_labelled;

void
card_label(const char *label)
{
	output_style(STYLE_DIM);
	buf_printf(&out, "  %-*s ", LABEL_WIDTH, label);
	output_style(STYLE_PLAIN);
	line_is_labelled = true;
}

void
card_end(void)
{
	if (line_is_labelled)
		output_wrap(LABEL_WIDTH + 3);
	line_is_labelled = false;
	buf_add_byte(&out, '\n');
	output_maybe_flush();
}

void
card_add_prose(struct str text)
{
	struct buf line = { 0 };

	text_collapse(&line, text);
	text_add_visible(&out, buf_str(&line));
	buf_free(&line);
}

void
card_line(const char *label, struct str text)
{
	if (text.len == 0)
		return;
	card_label(label);
	card_add_prose(text);
	card_end();
}

static void
author_add(struct str name, void *arg)
{
	size_t *count = arg;
	struct buf decoded = { 0 };

	if (++*count > AUTHORS_SHOWN)
		return;
	if (*count > 1)
		buf_add(&out, STR(", "));
	/* The signed line keeps arXiv's TeX accents. */
	if (str_find_byte(name, '\\') < name.len) {
		tex_to_unicode(&decoded, name);
		name = buf_str(&decoded);
	}
	card_add_prose(name);
	buf_free(&decoded);
}

/* A sum, so that two lists of the same names agree in any order. */
static void
author_sum(struct str name, void *sum)
{
	*(uint64_t *)sum += checksum(name, 0);
}

static bool
same_authors(const struct record *record, const struct paper *paper)
{
	uint64_t signed_sum = 0, arxiv_sum = 0;

	names_each_signed(record->authors, author_sum, &signed_sum);
	names_each(paper->authors, author_sum, &arxiv_sum);
	return signed_sum == arxiv_sum;
}

/*
 * The signed line is sorted.  The index has the paper's own order, but it is
 * unsigned and describes the latest version, so it may reorder the signed names
 * and never replace them.
 */
static void
authors_print(const struct record *record, const struct paper *paper)
{
	bool is_signed = record->authors.len > 0;
	bool ordered = paper != NULL && paper->authors.len > 0 &&
	    (is_signed ? same_authors(record, paper)
		       : paper->version == record->version);
	size_t count = 0;

	if (!is_signed && !ordered)
		return;
	card_label("authors");
	if (ordered)
		names_each(paper->authors, author_add, &count);
	else
		names_each_signed(record->authors, author_add, &count);
	if (count > AUTHORS_SHOWN)
		buf_printf(&out, " and %zu more", count - AUTHORS_SHOWN);
	if (!is_signed)
		buf_add(&out, STR(" (says arXiv; unsigned)"));
	else if (count > 1)
		buf_add_cstr(
		    &out, ordered ? " (in arXiv's order)" : " (alphabetical)");
	card_end();
}

static void
source_add(struct str kind, struct str id, unsigned version)
{
	text_add_visible(&out, str_is(kind, "arxiv") ? STR("arXiv") : kind);
	buf_add_byte(&out, ':');
	text_add_visible(&out, id);
	if (version > 0)
		buf_printf(&out, "v%u", version);
}

void
card_add_source(const struct record *record)
{
	source_add(record->source_kind, record->source_id, record->version);
}

static void
level_add(const struct record *record)
{
	output_style(record != NULL && record->level == LEVEL_BUNDLE
		? STYLE_GOOD
		: STYLE_DOUBT);
	buf_add_cstr(
	    &out, record != NULL ? level_name(record->level) : "computed");
	output_style(STYLE_PLAIN);
}

static void
trust_print(const struct row *row)
{
	const struct record *record = row->record;
	char age[DURATION_SIZE], hex[FINGERPRINT_HEX_SIZE];

	card_label("verified");
	level_add(record);
	if (fingerprint_is_pinned(record->signers.ptr))
		buf_add(&out, STR(", signed by the registry's key"));
	else
		buf_printf(&out, ", signed by your trusted key %s",
		    fingerprint_hex(record->signers.ptr, hex));
	card_end();
	if (record->level == LEVEL_RECORD)
		card_line("",
		    STR("only the record is signed, not its authors or abstract"));
	card_line("", str_from(match_note(row->match)));

	card_label("checked");
	output_printf("%s ago, from %s%.*s%s",
	    duration_format(timestamp_now() - row->checked_at, age),
	    str_is(row->origin, "cache") ? "the " : "", STR_ARG(row->origin),
	    row->stale ? "; stale, as a refresh failed" : "");
	if (row->change == CHANGE_NEW_VERSION)
		buf_add(&out, STR("; this version is new"));
	else if (row->change == CHANGE_UPDATED)
		buf_add(&out, STR("; the record has changed"));
	card_end();
}

/* Warns of a problem of this kind with the paper, if it has one. */
static void
caution_print(const struct row *row, enum problem problem)
{
	struct buf text = { 0 };

	if (problem_add_caution(
		&text, problem, row->record, row->paper, row->identity)) {
		card_label("warning");
		output_style(
		    problem == PROBLEM_CORRECTION ? STYLE_DOUBT : STYLE_BAD);
		buf_add(&out, buf_str(&text));
		output_style(STYLE_PLAIN);
		card_end();
	}
	buf_free(&text);
}

void
card_print_head(const struct row *row)
{
	const struct record *record = row->record;
	char number[NUMBER_FULL_SIZE];

	output_style(STYLE_BOLD);
	buf_add_cstr(&out, record_number(record, number));
	output_style(STYLE_PLAIN);
	card_end();
	card_line("title", record->title);
	authors_print(record, row->paper);
	card_label("source");
	card_add_source(record);
	if (record->primary_cat.len > 0)
		output_printf(" [%.*s]", STR_ARG(record->primary_cat));
	output_printf(", submitted %.*s",
	    STR_ARG(str_head(record->submitted_at,
		str_find_byte(record->submitted_at, 'T'))));
	if (row->latest_version > record->version)
		buf_printf(&out, "; there is a v%u", row->latest_version);
	card_end();
	if (record_arxiv_id(record).ptr != NULL) {
		card_label("url");
		arxiv_url_add(&out, record->source_id, record->version);
		card_end();
	}
	trust_print(row);
	caution_print(row, PROBLEM_WITHDRAWN);
	caution_print(row, PROBLEM_RETRACTED);
}

void
card_print(const struct row *row)
{
	card_print_head(row);
	caution_print(row, PROBLEM_INTEGRITY);
	caution_print(row, PROBLEM_CORRECTION);
}

void
card_print_brief(const struct row *row)
{
	const struct record *record = row->record;
	const struct paper *paper = row->computed;
	char number[NUMBER_FULL_SIZE];

	buf_printf(&out, "%s  ",
	    record != NULL ? record_number(record, number)
			   : number_full(&paper->digest, paper->year, number));
	level_add(record);
	buf_add_cstr(&out, record != NULL ? "    " : "  ");
	if (record != NULL)
		card_add_source(record);
	else
		source_add(STR("arxiv"), paper->id, paper->version);
	buf_add(&out, STR("  "));
	card_add_prose(record != NULL ? record->title : paper->title);
	card_end();
}

void
untrusted_note(uint64_t count)
{
	if (count > 0)
		note(
		    "%llu record%s left out, signed by a key that is not trusted now; see --trust-key",
		    (unsigned long long)count, plural(count));
}
