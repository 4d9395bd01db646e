#include "reflist/csv_row.h"
#include "alias/alias.h"
#include "reflist/text_ids.h"

enum quoting {
	QUOTING_NONE, /* a stray quote is an ordinary character */
	QUOTING_CLOSED,
	QUOTING_UNDECIDED,
};

static size_t
padding_skip(struct str s, size_t i, char separator)
{
	while (i < s.len && s.ptr[i] != separator &&
	    (s.ptr[i] == ' ' || s.ptr[i] == '\t'))
		i++;
	return i;
}

/* Reads the cell at *at if it is quoted, and leaves *at at its end. */
static enum quoting
quoted_read(struct window w, char separator, size_t *at, struct str *cell)
{
	struct str s = w.text;
	size_t open = padding_skip(s, *at, separator), close, end;

	if (open == s.len || s.ptr[open] != '"')
		return QUOTING_NONE;
	for (close = open + 1;; close += 2) {
		close += str_find_byte(str_skip(s, close), '"');
		if (close == s.len)
			return w.edge == EDGE_END ? QUOTING_NONE
						  : QUOTING_UNDECIDED;
		if (close + 1 == s.len || s.ptr[close + 1] != '"')
			break;
	}
	end = padding_skip(s, close + 1, separator);
	if (end < s.len && s.ptr[end] != separator && s.ptr[end] != '\n')
		return QUOTING_NONE;
	*cell = str_make(s.ptr + open + 1, close - open - 1);
	*at = end;
	return QUOTING_CLOSED;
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
cell_add(struct row *row, struct str cell)
{
	if (row->count == ROW_CELLS)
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
row_is_comment(struct str line)
{
	size_t next;

	if (!str_starts(line, STR("#")))
		return str_starts(line, STR("// ")) ||
		    (str_starts(line, STR("```")) && mention_digits(line) == 0);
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

static bool
cells_read(struct window w, char separator, struct row *row, size_t *at)
{
	for (;; ++*at) {
		struct str cell;
		enum quoting quoting = quoted_read(w, separator, at, &cell);

		if (quoting == QUOTING_UNDECIDED)
			return false;
		if (quoting == QUOTING_NONE)
			cell = bare_read(w.text, separator, at);
		cell_add(row, cell);
		if (*at == w.text.len || w.text.ptr[*at] == '\n')
			return true;
	}
}

bool
row_read(struct window w, char separator, struct row *row)
{
	struct str line = str_head(w.text, str_find_byte(w.text, '\n'));
	size_t end = 0;

	row->count = row->filled = row->extent = 0;
	if (row_is_comment(line) || is_rule(line))
		end = line.len;
	else if (!cells_read(w, separator, row, &end))
		return false;
	row->text = str_head(w.text, end);
	row->size = end < w.text.len ? end + 1 : end;
	return end < w.text.len || w.edge == EDGE_END;
}
