/*
 * Splits delimited text into rows and cells, and decides from the start of a
 * file whether it is a table, with which separator and which header.
 */

#include "reflist/private.h"

static size_t
padding_skip(struct str s, size_t i, char separator)
{
	while (i < s.len && s.ptr[i] != separator &&
	    (s.ptr[i] == ' ' || s.ptr[i] == '\t'))
		i++;
	return i;
}

/*
 * Reads the cell at *at if it is quoted, and leaves *at at its end.  A stray
 * quote is an ordinary character.
 */
static bool
quoted_read(struct str s, char separator, size_t *at, struct str *cell)
{
	size_t open = padding_skip(s, *at, separator), close, end;

	if (open == s.len || s.ptr[open] != '"')
		return false;
	for (close = open + 1;; close += 2) {
		close += str_find_byte(str_skip(s, close), '"');
		if (close == s.len)
			return false;
		if (close + 1 == s.len || s.ptr[close + 1] != '"')
			break;
	}
	end = padding_skip(s, close + 1, separator);
	if (end < s.len && s.ptr[end] != separator && s.ptr[end] != '\n')
		return false;
	*cell = str_make(s.ptr + open + 1, close - open - 1);
	*at = end;
	return true;
}

static struct str
bare_read(struct str s, char separator, size_t *at)
{
	size_t start = *at, i = start;

	for (; i < s.len && s.ptr[i] != '\n'; i++)
		if (s.ptr[i] == separator &&
		    (separator != '|' || i == start || s.ptr[i - 1] != '\\'))
			break;
	*at = i;
	return str_make(s.ptr + start, i - start);
}

static void
cell_add(struct csv_row *row, struct str cell)
{
	if (row->count == CSV_CELLS)
		return;
	cell = str_trim(cell);

	/* A formula such as ="2502.04060" keeps a spreadsheet off the zero. */
	if (str_starts(cell, STR("=\""))) {
		cell = str_skip(cell, 1);
		while (cell.len >= 2 && cell.ptr[0] == '"' &&
		    cell.ptr[cell.len - 1] == '"')
			cell = str_make(cell.ptr + 1, cell.len - 2);
	}
	if (cell.len > 0 && !ascii_is_alnum(cell.ptr[0]) &&
	    alias_is_blank(cell))
		cell.len = 0;
	row->cells[row->count++] = cell;
	if (cell.len > 0) {
		row->filled++;
		row->extent = row->count;
	}
}

bool
csv_row_is_comment(struct str line)
{
	size_t next;

	if (!str_starts(line, STR("#")))
		return str_starts(line, STR("// ")) ||
		    (str_starts(line, STR("```")) && text_digits(line) == 0);
	next = padding_skip(line, 1, '\t');
	return next == line.len ||
	    str_find_byte(STR(",;|\t"), line.ptr[next]) == 4;
}

static bool
is_rule(struct str line)
{
	for (size_t i = 0; i < line.len; i++)
		if (str_find_byte(STR("|-:+= "), line.ptr[i]) == 6)
			return false;
	return true;
}

/* Returns where the row ends. */
static size_t
cells_read(struct str s, char separator, struct csv_row *row)
{
	for (size_t at = 0;; at++) {
		struct str cell;

		if (!quoted_read(s, separator, &at, &cell))
			cell = bare_read(s, separator, &at);
		cell_add(row, cell);
		if (at == s.len || s.ptr[at] == '\n')
			return at;
	}
}

/* Whether the row's first comma or semicolon is set as in a sentence. */
static bool
is_spaced(const struct csv_row *row, char separator)
{
	struct str rest = row->text;

	str_cut(&rest, separator);
	return scan_is_in(separator, ",;") && row->text.ptr[0] != '"' &&
	    str_starts(rest, STR(" "));
}

/* Whether what starts as a comment is a row, such as "#SAT,2502.04063". */
static bool
is_hash_row(struct str line, char separator, struct csv_row *row)
{
	if (line.ptr[0] != '#' || separator == SEPARATOR_NONE)
		return false;
	cells_read(line, separator, row);
	for (size_t i = 1; i < row->count; i++)
		if (csv_cell_classify(row->cells[i]) != CONTENT_OTHER)
			return true;
	row->text = line;
	return row->count > 1 && ascii_is_alnum(line.ptr[1]) &&
	    !is_spaced(row, separator);
}

void
csv_row_read(struct str text, char separator, struct csv_row *row)
{
	struct str line = str_head(text, str_find_byte(text, '\n'));
	bool skipped;

	row->count = row->filled = row->extent = 0;
	skipped = csv_row_is_comment(line) ? !is_hash_row(line, separator, row)
					   : is_rule(line);
	row->count = row->filled = row->extent = 0;
	row->text =
	    skipped ? line : str_head(text, cells_read(text, separator, row));
	row->size = row->text.len + (row->text.len < text.len);
}

/* Rows that may stand above a header, and rows looked at in all. */
#define HEADER_ROWS 30
#define SAMPLE_ROWS 200

/* From so many rows on, commas that have spaces after them must be regular. */
#define PROSE_ROWS 4

/* A header needs this weight to be believed whatever lies below it. */
#define WEIGHT_SURE 2

enum csv_content
csv_cell_classify(struct str cell)
{
	struct alias alias;
	struct error err;

	if (cell.len == 0)
		return CONTENT_OTHER;
	if (alias_parse(cell, &alias, &err) == STATUS_OK)
		return alias_needs_label(&alias) ? CONTENT_OTHER
						 : CONTENT_IDENTIFIER;
	return text_is_id_shaped(cell) ? CONTENT_DAMAGED : CONTENT_OTHER;
}

bool
csv_sample_next(struct window *sample, char separator, struct csv_row *row)
{
	while (sample->text.len > 0) {
		csv_row_read(sample->text, separator, row);
		sample->text = str_skip(sample->text, row->size);
		if (sample->text.len == 0 && sample->edge != EDGE_END)
			break;
		if (row->filled > 0)
			return true;
	}
	return false;
}

/* Whether the row is a sentence or a list item that has a link in it. */
static bool
is_sentence(const struct csv_dialect *s, const struct csv_row *row)
{
	enum mark mark = marker_read(row->text).mark;

	return s->separator != '|' && s->weight < WEIGHT_SURE &&
	    (mark == MARK_BULLET || mark == MARK_CITATION ||
		is_spaced(row, s->separator)) &&
	    text_has_id(row->text);
}

/* Counts the row if it holds an identifier, and says whether it does. */
static bool
data_count(struct csv_dialect *s, const struct csv_row *row)
{
	struct alias alias;
	struct error err;
	bool whole, split = false;

	if (row->count == 1 || text_is_id_shaped(str_trim(row->text))) {
		whole = row->count > 1 ||
		    csv_cell_classify(row->cells[0]) != CONTENT_OTHER;
		s->whole_rows += whole;
		return whole;
	}
	if (is_sentence(s, row))
		return false;
	for (size_t i = 0; i < row->count && !split; i++)
		split = csv_cell_classify(row->cells[i]) != CONTENT_OTHER;
	whole = alias_parse(row->text, &alias, &err) == STATUS_OK &&
	    !alias_needs_label(&alias);

	/* A DOI may hold a separator; those of the SICI kind always do. */
	if (whole && split && alias.kind == ALIAS_DOI &&
	    (s->separator != ';' || !text_has(row->text, ";2-"))) {
		s->doubtful++;
		whole = false;
	}
	s->whole_rows += whole;
	s->split_rows += split && !whole;
	return whole || split;
}

static size_t
header_weight(const struct csv_row *row, struct str column)
{
	size_t weight = 0;

	for (size_t i = 0; i < row->count; i++) {
		struct column_use use = csv_column_classify(row->cells[i]);
		enum column_kind kind = use.kind;

		if (csv_names_match(column, row->cells[i]))
			weight += CSV_CELLS;
		else if (kind == COLUMN_IDENTIFIER || kind == COLUMN_VAGUE)
			weight += kind == COLUMN_VAGUE ? 1 : WEIGHT_SURE;
		else if (kind != COLUMN_UNKNOWN &&
		    (row->filled > 1 || use.role == ROLE_TITLE) &&
		    text_words(row->cells[i]) <= 4)
			weight++;
	}
	return weight;
}

static bool
has_values(const struct csv_row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (text_digits(row->cells[i]) >= 4 ||
		    text_is_link(row->cells[i]))
			return true;
	return false;
}

/* Takes the row as the header if it makes a better one than any above it. */
static bool
header_consider(
    struct csv_dialect *s, const struct csv_row *row, struct str column)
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
		s->width = row->count;
		s->rows = s->regular_rows = s->exact_rows = s->spaced_rows = 0;
	}
	return better;
}

static struct csv_dialect
dialect_try(struct window sample, char separator, struct str column)
{
	struct csv_dialect s = { .separator = separator };
	size_t size = sample.text.len;
	bool above_data = true, only_titles = true;
	struct csv_row row;

	for (size_t n = 0;
	     n < SAMPLE_ROWS && csv_sample_next(&sample, separator, &row);
	     n++) {
		bool data = data_count(&s, &row);

		if (data && s.width == 0)
			s.width = row.count;
		s.rows++;
		s.exact_rows += row.count == s.width;
		s.spaced_rows += is_spaced(&row, separator);
		s.regular_rows += data ||
		    (row.count > 1 && row.count <= s.width &&
			2 * row.count > s.width);
		if (data || n == HEADER_ROWS)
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
sure_weight(const struct csv_dialect *s)
{
	return s->header_cells > 1 && s->weight >= WEIGHT_SURE ? s->weight : 0;
}

static bool
is_table(const struct csv_dialect *s)
{
	bool one_doi =
	    s->split_rows == 1 && s->doubtful == 1 && s->header.ptr == NULL;

	return (sure_weight(s) > 0 ||
		   (s->split_rows > s->whole_rows && !one_doi)) &&
	    2 * s->regular_rows >= s->rows &&
	    (s->rows < PROSE_ROWS || 4 * s->spaced_rows < s->rows ||
		5 * s->exact_rows >= 4 * s->rows);
}

static bool
is_better(const struct csv_dialect *a, const struct csv_dialect *b)
{
	if (sure_weight(a) != sure_weight(b))
		return sure_weight(a) > sure_weight(b);
	return a->split_rows > b->split_rows;
}

/* Excel's way to name the separator: a first line such as "sep=;". */
static bool
dialect_declared(struct window sample, struct str column, struct csv_dialect *s)
{
	struct str rest = sample.text, line = str_cut(&rest, '\n');
	size_t skipped = sample.text.len - rest.len;

	str_take_ci(&line, "\"");
	if (!str_take_ci(&line, "sep=") || line.len == 0 ||
	    (uint8_t)line.ptr[0] >= 0x80 || line.ptr[0] == '"')
		return false;
	sample.text = rest;
	*s = dialect_try(sample, line.ptr[0], column);
	s->start += skipped;
	return true;
}

bool
csv_dialect_find(
    struct window sample, struct str column, struct csv_dialect *best)
{
	/* The rarer a character is in text, the sooner it wins a tie. */
	static const char separators[] = { '\t', '|', ';', ',' };
	bool found = false;

	if (dialect_declared(sample, column, best))
		return true;
	for (size_t i = 0; i < COUNT(separators); i++) {
		struct csv_dialect s =
		    dialect_try(sample, separators[i], column);

		if (is_table(&s) && (!found || is_better(&s, best))) {
			*best = s;
			found = true;
		}
	}
	if (found)
		return true;
	*best = dialect_try(sample, SEPARATOR_NONE, column);

	/*
	 * A line of prose may well say "Article" or "DOI.".  So the rows must
	 * be identifiers, or else the heading must come first and be over
	 * titles.
	 */
	return best->header.ptr != NULL &&
	    (2 * best->regular_rows >=
		    best->rows + (best->header.ptr != sample.text.ptr) ||
		(best->header.ptr == sample.text.ptr &&
		    !text_has_id(sample.text)));
}
