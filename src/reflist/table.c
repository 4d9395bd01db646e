/* CSV, TSV and Markdown tables: splits rows into cells, and makes each an
 * entry. */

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
	return next == line.len || !scan_is_in(line.ptr[next], ",;|\t");
}

static bool
is_rule(struct str line)
{
	scan_while(&line, "|-:+= ");
	return line.len == 0;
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

bool
csv_row_is_spaced(const struct csv_row *row, char separator)
{
	struct str rest = row->text;

	str_cut(&rest, separator);
	return scan_is_in(separator, ",;") && row->text.ptr[0] != '"' &&
	    str_starts(rest, STR(" "));
}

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
	    !csv_row_is_spaced(row, separator);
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

/* Gives the entry a cell that describes it, with each doubled quote made one.
 */
static void
detail_offer(struct fields *fields, enum role role, struct str cell)
{
	struct buf value = { 0 };

	for (size_t i = 0; i < cell.len; i++) {
		buf_add_byte(&value, cell.ptr[i]);
		i += str_starts(str_skip(cell, i), STR("\"\""));
	}
	if (role_names_people(role))
		fields_offer_names(fields, role, buf_str(&value));
	else
		fields_describe(fields, role, buf_str(&value));
	buf_free(&value);
}

static void
cell_offer(struct reflist *r, size_t column, struct str cell)
{
	static const char *const names[] = { [ROLE_ARXIV] = "arxiv",
		[ROLE_DOI] = "doi",
		[ROLE_NUMBER] = "pith",
		[ROLE_ALIAS] = "id",
		[ROLE_EPRINT] = "eprint",
		[ROLE_LINK] = "url",
		[ROLE_JOURNAL] = "journal",
		[ROLE_NOTE] = "note" };
	enum role role = r->columns.roles[column];

	fields_offer(&r->fields, str_from(names[role]), role, cell);
}

/* The cell, joined to the next if a decimal comma cut an id in two. */
static struct str
cell_rejoin(const struct csv_row *row, size_t column)
{
	struct str cell = row->cells[column];

	if (column + 1 < row->count) {
		struct str next = row->cells[column + 1];
		struct str both = str_make(
		    cell.ptr, (size_t)(next.ptr - cell.ptr) + next.len);

		if (text_is_id_shaped(both))
			return both;
	}
	return cell;
}

/*
 * A separator that should have been quoted moves the later cells into the
 * wrong columns.  Only the first can be trusted, unless it is a DOI, which the
 * separator may have cut.
 */
static void
overfull_read(
    struct reflist *r, const struct csv_row *row, struct reference *entry)
{
	const struct csv_columns *columns = &r->columns;
	size_t first = columns->separator == '|' && row->cells[0].len == 0;

	for (size_t i = first; i < row->count; i++) {
		struct str cell = cell_rejoin(row, i);

		if (i == first || cell.len > row->cells[i].len)
			cell_offer(r, i, cell);
	}
	fields_finish(&r->fields, entry);
	if (entry->kind == REFERENCE_BROKEN ||
	    (entry->kind == REFERENCE_ALIAS && entry->alias.kind != ALIAS_DOI))
		return;
	fields_fail(&r->fields, entry,
	    "the row has more cells than the table has columns; put quotes around any cell that holds the separator");
}

static void
cells_offer(
    struct reflist *r, const struct csv_row *row, struct reference *entry)
{
	const struct csv_columns *columns = &r->columns;

	for (size_t i = 0; i < row->count; i++) {
		if (columns->details[i] != ROLE_NONE)
			detail_offer(
			    &r->fields, columns->details[i], row->cells[i]);
		if (columns->roles[i] != ROLE_NONE)
			cell_offer(r, i, cell_rejoin(row, i));
	}
	fields_finish(&r->fields, entry);
	if (r->references && !columns->has_titles)
		entry->text = STR("");
}

/* Whether a row of Markdown has links or titles that its columns would miss. */
static bool
is_prose(const struct csv_columns *columns, const struct csv_row *row)
{
	size_t papers = 0;

	for (size_t i = 0; i < row->count && columns->markdown; i++) {
		struct str cell = row->cells[i];

		if (!text_has_id(cell))
			continue;
		if (columns->roles[i] == ROLE_NONE ||
		    row->extent > columns->width ||
		    (!columns->has_titles && cell_has_caption(cell)) ||
		    csv_cell_classify(cell) != CONTENT_IDENTIFIER ||
		    (text_has(cell, "arxiv") && ++papers > 1))
			return true;
	}
	return false;
}

/* Whether the next line is the first after a table in Markdown. */
static bool
is_past_end(const struct csv_columns *columns, struct str text)
{
	scan_while(&text, " \t");
	return columns->markdown && text.len > 0 && text.ptr[0] != '|';
}

/* Tables that were joined end to end repeat their header. */
static bool
is_data(const struct csv_columns *columns, const struct csv_row *row)
{
	return row->filled > 0 &&
	    !str_eq(text_skip_bom(row->text), buf_str(&columns->header));
}

bool
table_next(struct reflist *r, struct reference *entry)
{
	const struct csv_columns *columns = &r->columns;
	unsigned long line;
	struct csv_row row;

	do {
		struct str rest = feed_rest(&r->feed);

		if (rest.len == 0)
			return false;
		if (is_past_end(columns, rest)) {
			r->next = prose_next;
			return prose_next(r, entry);
		}
		line = r->feed.line;
		csv_row_read(rest, columns->separator, &row);
		feed_take(&r->feed, row.size);
	} while (!is_data(columns, &row));

	r->bare_cells = true;
	r->commented =
	    columns->markdown && header_has_comments(buf_str(&columns->header));
	fields_start(&r->fields, line, row.text);
	if (fields_fail_large(&r->fields, entry, row.text.len) ||
	    (is_prose(columns, &row) &&
		stray_text_read(r, row.text, line, entry)))
		return true;
	if (row.extent > columns->width && columns->header.len > 0)
		overfull_read(r, &row, entry);
	else
		cells_offer(r, &row, entry);
	return true;
}
