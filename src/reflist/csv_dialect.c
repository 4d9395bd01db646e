#include "reflist/csv_dialect.h"
#include "reflist/heading.h"
#include "reflist/text_ids.h"

/* Rows that may stand above a header, and rows looked at in all. */
#define HEADER_ROWS 30
#define SURVEY_ROWS 200

/* A header needs this weight to be believed whatever lies below it. */
#define WEIGHT_SURE 2

enum content
content_classify(struct str cell)
{
	struct alias alias;
	struct error err;

	if (cell.len == 0)
		return CONTENT_OTHER;
	if (alias_parse(cell, &alias, &err) == STATUS_OK)
		return alias_needs_label(&alias) ? CONTENT_OTHER
						 : CONTENT_IDENTIFIER;
	return mention_is_id_shaped(cell) ? CONTENT_DAMAGED : CONTENT_OTHER;
}

bool
sample_next(struct window *sample, char separator, struct row *row)
{
	while (sample->text.len > 0) {
		/* A quote that is never closed must not hide the rest. */
		struct window closed = { sample->text, EDGE_END };

		row_read(closed, separator, row);
		sample->text = str_skip(sample->text, row->size);
		if (sample->text.len == 0 && sample->edge != EDGE_END)
			break;
		if (row->filled > 0)
			return true;
	}
	return false;
}

/* Counts the row if it holds an identifier, and says whether it does. */
static bool
data_count(struct survey *s, const struct row *row)
{
	struct alias alias;
	struct error err;
	bool whole, split = false;

	if (row->count == 1 || mention_is_id_shaped(str_trim(row->text))) {
		whole = row->count > 1 ||
		    content_classify(row->cells[0]) != CONTENT_OTHER;
		s->whole_rows += whole;
		return whole;
	}
	for (size_t i = 0; i < row->count && !split; i++)
		split = content_classify(row->cells[i]) != CONTENT_OTHER;
	whole = alias_parse(row->text, &alias, &err) == STATUS_OK &&
	    !alias_needs_label(&alias);

	/* A DOI may hold a separator; those of the SICI kind always do. */
	if (whole && split && alias.kind == ALIAS_DOI &&
	    (s->separator != ';' || !mention_has(row->text, ";2-"))) {
		s->doubtful++;
		whole = false;
	}
	s->whole_rows += whole;
	s->split_rows += split && !whole;
	return whole || split;
}

static size_t
header_weight(const struct row *row, struct str column)
{
	size_t weight = 0;

	for (size_t i = 0; i < row->count; i++) {
		enum heading_kind kind = heading_classify(row->cells[i]).kind;

		if (heading_matches(column, row->cells[i]))
			weight += ROW_CELLS;
		else if (kind == HEADING_IDENTIFIER || kind == HEADING_VAGUE)
			weight += kind == HEADING_VAGUE ? 1 : WEIGHT_SURE;
		else if (kind != HEADING_UNKNOWN && row->filled > 1)
			weight++;
	}
	return weight;
}

static bool
has_values(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (mention_digits(row->cells[i]) >= 4 ||
		    mention_is_link(row->cells[i]))
			return true;
	return false;
}

/* Takes the row as the header if it makes a better one than any above it. */
static bool
header_consider(struct survey *s, const struct row *row, struct str column)
{
	size_t weight = header_weight(row, column);
	bool better;

	/* Short of a sure name, a row with values is data that lacks an id. */
	if (weight < WEIGHT_SURE && has_values(row))
		return false;
	if ((row->filled > 1) != (s->header_cells > 1))
		better = row->filled > 1;
	else if (weight != s->weight)
		better = weight > s->weight;
	else
		better = row->filled > 1 ? row->filled > s->header_cells
					 : weight > 0;
	if (better) {
		s->header = row->text;
		s->weight = weight;
		s->header_cells = row->filled;
	}
	return better;
}

static struct survey
survey_with(struct window sample, char separator, struct str column)
{
	struct survey s = { .separator = separator };
	size_t size = sample.text.len;
	bool above_data = true, only_titles = true;
	struct row row;

	for (size_t n = 0;
	     n < SURVEY_ROWS && sample_next(&sample, separator, &row); n++) {
		if (data_count(&s, &row) || n == HEADER_ROWS)
			above_data = false;
		if (!above_data)
			continue;
		only_titles &= row.filled == 1 && separator != SEPARATOR_NONE;
		if (header_consider(&s, &row, column) ||
		    (only_titles && s.header.ptr == NULL))
			s.start = size - sample.text.len;
	}
	return s;
}

static size_t
sure_weight(const struct survey *s)
{
	return s->header_cells > 1 && s->weight >= WEIGHT_SURE ? s->weight : 0;
}

static bool
is_table(const struct survey *s)
{
	bool one_doi =
	    s->split_rows == 1 && s->doubtful == 1 && s->header.ptr == NULL;

	return sure_weight(s) > 0 ||
	    (s->split_rows > s->whole_rows && !one_doi);
}

static bool
is_better(const struct survey *a, const struct survey *b)
{
	if (sure_weight(a) != sure_weight(b))
		return sure_weight(a) > sure_weight(b);
	return a->split_rows > b->split_rows;
}

/* Excel's way to name the separator: a first line such as "sep=;". */
static bool
declared_survey(struct window sample, struct str column, struct survey *s)
{
	struct str rest = sample.text, line = str_cut(&rest, '\n');
	size_t skipped = sample.text.len - rest.len;

	str_take_ci(&line, "\"");
	if (!str_take_ci(&line, "sep=") || line.len == 0 ||
	    (uint8_t)line.ptr[0] >= 0x80 || line.ptr[0] == '"')
		return false;
	sample.text = rest;
	*s = survey_with(sample, line.ptr[0], column);
	s->start += skipped;
	return true;
}

bool
survey_take(struct window sample, struct str column, struct survey *best)
{
	/* The rarer a character is in text, the sooner it wins a tie. */
	static const char separators[] = { '\t', '|', ';', ',' };
	bool found = false;

	if (declared_survey(sample, column, best))
		return true;
	for (size_t i = 0; i < COUNT(separators); i++) {
		struct survey s = survey_with(sample, separators[i], column);

		if (is_table(&s) && (!found || is_better(&s, best))) {
			*best = s;
			found = true;
		}
	}
	if (found)
		return true;
	*best = survey_with(sample, SEPARATOR_NONE, column);
	return best->header.ptr != NULL;
}
