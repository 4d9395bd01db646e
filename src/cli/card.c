/* Results for people: labelled lines, wrapped to the terminal. */

#include "cli/card.h"
#include "base/text.h"
#include "cli/progress.h"
#include "match/names.h"

#define AUTHORS_SHOWN 10

void
card_label(const char *label)
{
	output_style(STYLE_DIM);
	buf_printf(&out, "  %-12s ", label);
	output_style(STYLE_PLAIN);
}

void
card_end(void)
{
	buf_add_byte(&out, '\n');
	output_maybe_flush();
}

/* arXiv breaks long titles across lines. */
static void
prose_add(struct str text)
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
	prose_add(text);
	card_end();
}

static void
author_add(struct str name, void *arg)
{
	size_t *count = arg;

	if (++*count > AUTHORS_SHOWN)
		return;
	if (*count > 1)
		buf_add(&out, STR(", "));
	prose_add(name);
}

static void
authors_print(struct str authors)
{
	size_t count = 0;

	if (authors.len == 0)
		return;
	card_label("authors");
	names_each_signed(authors, author_add, &count);
	if (count > AUTHORS_SHOWN)
		buf_printf(&out, " and %zu more", count - AUTHORS_SHOWN);
	if (count > 1)
		buf_add(&out, STR(" (alphabetical)"));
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
		    STR("only the record is signed, so authors and abstract "
			"are left out"));
	if (row->match == MATCH_ARXIV_METADATA)
		card_line("", STR(LINK_UNSIGNED));

	card_label("checked");
	output_printf("%s ago, from %s%.*s%s",
	    duration_format(timestamp_now() - row->checked_at, age),
	    str_is(row->origin, "cache") ? "the " : "", STR_ARG(row->origin),
	    row->stale ? "; stale, as a refresh failed" : "");
	card_end();
}

void
card_print(const struct row *row)
{
	const struct record *record = row->record;
	char number[NUMBER_FULL_SIZE];

	output_style(STYLE_BOLD);
	buf_add_cstr(&out, record_number(record, number));
	output_style(STYLE_PLAIN);
	card_end();
	card_line("title", record->title);
	authors_print(record->authors);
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
	trust_print(row);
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
	prose_add(record != NULL ? record->title : paper->title);
	card_end();
}

void
untrusted_note(uint64_t count)
{
	if (count > 0)
		note("%llu record%s left out, signed by a key that is not "
		     "trusted now; see --trust-key",
		    (unsigned long long)count, plural(count));
}
