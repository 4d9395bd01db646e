/*
 * CSV, TSV and Markdown tables.  From the start of a file we decide whether it
 * is a table, with which separator and header, and what each column is for.
 * Then each row is an entry.
 */

#include "reflist/private.h"

/* Rows and cells */

/* The separator of a table that has one column. */
#define SEPARATOR_NONE '\n'

struct csv_row {
	struct str text; /* without its line end */
	size_t size;     /* with it */
	size_t count;
	size_t filled;               /* cells that are not empty */
	size_t extent;               /* cells up to the last of those */
	struct str cells[CSV_CELLS]; /* trimmed; inner quotes still doubled */
};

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

enum csv_content {
	CONTENT_OTHER,
	CONTENT_DAMAGED, /* what is left of an arXiv id */
	CONTENT_IDENTIFIER,
};

static enum csv_content
cell_classify(struct str cell)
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
		if (cell_classify(row->cells[i]) != CONTENT_OTHER)
			return true;
	row->text = line;
	return row->count > 1 && ascii_is_alnum(line.ptr[1]) &&
	    !is_spaced(row, separator);
}

/* Reads the first row.  A comment or a Markdown rule is one with no cells. */
static void
row_read(struct str text, char separator, struct csv_row *row)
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

/* Headings */

/* What a column's heading says of it. */
enum column_kind {
	COLUMN_UNKNOWN,
	COLUMN_IDENTIFIER,  /* such as "arXiv ID" or "URL" */
	COLUMN_VAGUE,       /* such as "ID": the cells must bear it out */
	COLUMN_VENUE,       /* which may hold an identifier among other words */
	COLUMN_DESCRIPTION, /* the title, say, or the volume */
	COLUMN_KEY,
	COLUMN_OTHER, /* known not to hold the row's own identifier */
};

struct column_use {
	enum column_kind kind;
	enum role role;
};

#define NAME_BYTES 128

struct heading_word {
	const char *text;
	struct column_use use;
};

/* A heading made of these alone is known by whichever is listed first. */
static const struct heading_word words[] = {
	{ "doi", { COLUMN_IDENTIFIER, ROLE_DOI } },
	{ "arxiv", { COLUMN_IDENTIFIER, ROLE_ARXIV } },
	{ "pith", { COLUMN_IDENTIFIER, ROLE_NUMBER } },
	{ "eprint", { COLUMN_IDENTIFIER, ROLE_EPRINT } },
	{ "preprint", { COLUMN_IDENTIFIER, ROLE_EPRINT } },
	{ "url", { COLUMN_IDENTIFIER, ROLE_LINK } },
	{ "link", { COLUMN_IDENTIFIER, ROLE_LINK } },
	{ "title", { COLUMN_DESCRIPTION, ROLE_TITLE } },
	{ "identifier", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "id", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "alias", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "paper", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "article", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "document", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "input", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "number", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "no", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "pdf", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "short", { COLUMN_UNKNOWN, ROLE_NONE } },
	{ "full", { COLUMN_UNKNOWN, ROLE_NONE } },
	{ "or", { COLUMN_UNKNOWN, ROLE_NONE } },
	{ "es", { COLUMN_UNKNOWN, ROLE_NONE } },
	{ "s", { COLUMN_UNKNOWN, ROLE_NONE } },
};

static const struct heading_word wholes[] = {
	{ "key", { COLUMN_KEY, ROLE_KEY } },
	{ "citekey", { COLUMN_KEY, ROLE_KEY } },
	{ "citationkey", { COLUMN_KEY, ROLE_KEY } },
	{ "bibtexkey", { COLUMN_KEY, ROLE_KEY } },
	{ "author", { COLUMN_DESCRIPTION, ROLE_AUTHORS } },
	{ "authors", { COLUMN_DESCRIPTION, ROLE_AUTHORS } },
	{ "year", { COLUMN_DESCRIPTION, ROLE_YEAR } },
	{ "publicationyear", { COLUMN_DESCRIPTION, ROLE_YEAR } },
	{ "reference", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "journal", { COLUMN_VENUE, ROLE_JOURNAL } },
	{ "venue", { COLUMN_VENUE, ROLE_JOURNAL } },
	{ "publication", { COLUMN_VENUE, ROLE_JOURNAL } },
	{ "publicationtitle", { COLUMN_VENUE, ROLE_JOURNAL } },
	{ "sourcetitle", { COLUMN_DESCRIPTION, ROLE_JOURNAL } },
	{ "editor", { COLUMN_DESCRIPTION, ROLE_EDITORS } },
	{ "editors", { COLUMN_DESCRIPTION, ROLE_EDITORS } },
	{ "volume", { COLUMN_DESCRIPTION, ROLE_VOLUME } },
	{ "issue", { COLUMN_DESCRIPTION, ROLE_ISSUE } },
	{ "pages", { COLUMN_DESCRIPTION, ROLE_PAGES } },
	{ "pagestart", { COLUMN_DESCRIPTION, ROLE_PAGES } },
	{ "publisher", { COLUMN_DESCRIPTION, ROLE_PUBLISHER } },
	{ "itemtype", { COLUMN_DESCRIPTION, ROLE_TYPE } },
	{ "pithignore", { COLUMN_DESCRIPTION, ROLE_IGNORED } },
	{ "extra", { COLUMN_VENUE, ROLE_NOTE } }, /* Zotero's */
};

/* One of these anywhere in a heading rules the column out. */
static const char *const others[] = { "abstract", "title", "note", "comment",
	"remark", "summary", "description", "author", "year", "keyword",
	"related", "cited", "cites", "seealso" };

/* Writes the letters and digits of text in lower case, as many as fit. */
static struct str
name_fold(struct str text, char name[NAME_BYTES])
{
	size_t n = 0;

	for (size_t i = 0; i < text.len && n < NAME_BYTES; i++)
		if (ascii_is_alnum(text.ptr[i]) || (uint8_t)text.ptr[i] >= 0x80)
			name[n++] = ascii_lower(text.ptr[i]);
	return str_make(name, n);
}

/* The first-listed of the words that make up name; NULL if others are in it. */
static const struct heading_word *
words_match(struct str name)
{
	const struct heading_word *best = NULL;

	while (name.len > 0) {
		const struct heading_word *word = words;

		while (!str_take_ci(&name, word->text))
			if (++word == words + COUNT(words))
				return NULL;
		if (best == NULL || word < best)
			best = word;
	}
	return best;
}

static struct column_use
column_classify(struct str text)
{
	char room[NAME_BYTES];
	struct str name = name_fold(text, room);
	const struct heading_word *word = words_match(name);

	if (word != NULL)
		return word->use;
	for (size_t i = 0; i < COUNT(wholes); i++)
		if (str_is(name, wholes[i].text))
			return wholes[i].use;
	for (size_t i = 0; i < COUNT(others); i++)
		if (text_has(name, others[i]))
			return (struct column_use){ COLUMN_OTHER, ROLE_NONE };
	return (struct column_use){ COLUMN_UNKNOWN, ROLE_NONE };
}

/* Whether two headings differ only in case, spacing and punctuation. */
static bool
names_match(struct str a, struct str b)
{
	char room_a[NAME_BYTES], room_b[NAME_BYTES];
	struct str name = name_fold(a, room_a);

	return name.len > 0 ? str_eq(name, name_fold(b, room_b))
			    : a.len > 0 && str_eq(a, b);
}

/* Separator and header */

/* What a sample looks like when it is split at one separator. */
struct csv_dialect {
	char separator;
	struct str header; /* absent if there is none */
	size_t start;      /* where the data begins */
	size_t weight;     /* how sure the header's names make us */
	size_t header_cells;
	size_t split_rows; /* rows with an identifier in one cell of several */
	size_t doubtful;   /* those of them that could be a single DOI */
	size_t width;      /* of the header, or of the first such row */
	size_t rows, regular_rows; /* below the header; those that fit it */
	size_t exact_rows;         /* those that have just its width */
	size_t
	    spaced_rows; /* those with a space after a separator, as in prose */
	size_t whole_rows; /* rows that are an identifier from end to end */
};

/* Rows that may stand above a header, and rows looked at in all. */
#define HEADER_ROWS 30
#define SAMPLE_ROWS 200

/* From so many rows on, commas that have spaces after them must be regular. */
#define PROSE_ROWS 4

/* A header needs this weight to be believed whatever lies below it. */
#define WEIGHT_SURE 2

/* Removes the next row that is not empty.  False when the sample is used up. */
static bool
sample_next(struct window *sample, char separator, struct csv_row *row)
{
	while (sample->text.len > 0) {
		row_read(sample->text, separator, row);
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
		    cell_classify(row->cells[0]) != CONTENT_OTHER;
		s->whole_rows += whole;
		return whole;
	}
	if (is_sentence(s, row))
		return false;
	for (size_t i = 0; i < row->count && !split; i++)
		split = cell_classify(row->cells[i]) != CONTENT_OTHER;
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
		struct column_use use = column_classify(row->cells[i]);
		enum column_kind kind = use.kind;

		if (names_match(column, row->cells[i]))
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
	     n < SAMPLE_ROWS && sample_next(&sample, separator, &row); n++) {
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

/* Finds the best way to split the sample, and says whether it is a table. */
static bool
dialect_find(struct window sample, struct str column, struct csv_dialect *best)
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

/* The use of each column */

struct column {
	struct column_use use;
	size_t filled, identifiers, damaged;
};

struct column_choice {
	struct csv_columns *columns;
	struct csv_row header; /* the first row, if there is no header */
	size_t margin; /* 1 if rows start with a bar, as Markdown's do */
	size_t count;
	struct column tally[CSV_CELLS];
};

static void
header_read(struct column_choice *p)
{
	bool seen[ROLE_COUNT] = { 0 };

	for (size_t i = 0; i < p->header.count; i++) {
		struct column_use *use = &p->tally[i].use;

		*use = column_classify(p->header.cells[i]);
		if (use->kind != COLUMN_DESCRIPTION && use->kind != COLUMN_KEY)
			continue;
		if (!seen[use->role])
			p->columns->details[i] = use->role;
		seen[use->role] = true;
		use->role = ROLE_NONE;
	}
	p->columns->has_titles = seen[ROLE_TITLE];
}

static void
cells_count(struct column_choice *p, struct window sample)
{
	struct csv_row row;

	while (sample_next(&sample, p->columns->separator, &row)) {
		if (row.count > p->count)
			p->count = row.count;
		for (size_t i = 0; i < row.count; i++) {
			enum csv_content content = cell_classify(row.cells[i]);

			p->tally[i].filled += row.cells[i].len > 0;
			p->tally[i].identifiers +=
			    content == CONTENT_IDENTIFIER;
			p->tally[i].damaged += content == CONTENT_DAMAGED;
		}
	}
}

static enum status
columns_list(const struct column_choice *p, struct error *err)
{
	const char *lead = "; the columns are";

	if (p->columns->header.len == 0)
		return error_append(err,
		    "; the table has no header, so give a number from 1 to %zu",
		    p->count > p->margin ? p->count - p->margin : 1);
	for (size_t i = 0; i < p->header.count; i++) {
		if (p->header.cells[i].len == 0)
			continue;
		error_append(
		    err, "%s \"%.*s\"", lead, STR_ARG(p->header.cells[i]));
		lead = ",";
	}
	return err->status;
}

/* The column that name stands for, or CSV_CELLS. */
static size_t
column_find(const struct column_choice *p, struct str name)
{
	size_t named = p->columns->header.len > 0 ? p->header.count : 0;
	uint64_t number;

	for (size_t i = 0; i < named; i++)
		if (str_eq(name, p->header.cells[i]))
			return i;
	for (size_t i = 0; i < named; i++)
		if (names_match(name, p->header.cells[i]))
			return i;
	if (str_to_uint(name, CSV_CELLS, &number) && number > 0 &&
	    number + p->margin <= p->count)
		return (size_t)number - 1 + p->margin;
	return CSV_CELLS;
}

static enum status
column_choose(struct column_choice *p, struct str name, struct error *err)
{
	size_t i = column_find(p, name);
	struct column_use use;

	if (i == CSV_CELLS) {
		error_set(err, STATUS_INVALID, "there is no column \"%.*s\"",
		    STR_ARG(name));
		return columns_list(p, err);
	}
	use = p->tally[i].use;
	if (use.role != ROLE_NONE)
		p->columns->roles[i] = use.role;
	else if (use.kind == COLUMN_UNKNOWN || use.kind == COLUMN_KEY)
		p->columns->roles[i] = ROLE_ALIAS;
	else
		p->columns->roles[i] = ROLE_NOTE;
	return STATUS_OK;
}

static bool
holds_identifiers(const struct column *c)
{
	return c->identifiers > 0 &&
	    2 * (c->identifiers + c->damaged) >= c->filled;
}

static bool
holds_damage(const struct column *c)
{
	return c->damaged > 0 && 2 * c->damaged >= c->filled;
}

/* Uses the columns that are named for it.  Says whether any holds an id. */
static bool
named_assign(struct column_choice *p)
{
	bool found = false;

	for (size_t i = 0; i < p->count; i++) {
		const struct column *c = &p->tally[i];

		if (c->use.kind == COLUMN_VAGUE && p->header.filled > 1 &&
		    !holds_identifiers(c) && !holds_damage(c))
			continue;
		p->columns->roles[i] = c->use.role;
		if (c->use.role == ROLE_NUMBER)
			found |= c->filled > 0;
		else if (c->use.role != ROLE_NONE)
			found |= c->identifiers + c->damaged > 0;
	}
	return found;
}

/* Uses the columns of unknown purpose that pass test.  Says whether any do. */
static bool
unnamed_assign(struct column_choice *p, bool (*test)(const struct column *))
{
	bool found = false;

	for (size_t i = 0; i < p->count; i++) {
		enum column_kind kind = p->tally[i].use.kind;

		if ((kind == COLUMN_UNKNOWN || kind == COLUMN_KEY) &&
		    test(&p->tally[i])) {
			p->columns->roles[i] = ROLE_ALIAS;
			found = true;
		}
	}
	return found;
}

static enum status
columns_guess(struct column_choice *p, struct error *err)
{
	bool titles = p->columns->has_titles;

	if (named_assign(p) || unnamed_assign(p, holds_identifiers) ||
	    unnamed_assign(p, holds_damage))
		return STATUS_OK;

	/* The identifiers may begin further down than the sample goes. */
	for (size_t i = 0; i < p->count; i++)
		if (p->columns->roles[i] != ROLE_NONE)
			return STATUS_OK;

	/* Titles will do, unless that would pass identifiers over. */
	for (size_t i = 0; i < p->count; i++)
		titles &= p->tally[i].identifiers == 0;
	if (titles)
		return STATUS_OK;
	error_set(err, STATUS_INVALID,
	    "found no column of arXiv ids, DOIs or Pith Numbers; choose one with --column");
	return columns_list(p, err);
}

static enum status
columns_plan(struct csv_columns *columns, struct window sample,
    const struct csv_dialect *dialect, struct str column, struct error *err)
{
	struct column_choice p = { .columns = columns };
	struct window first;

	columns->separator = dialect->separator;
	buf_set(&columns->header, dialect->header);
	sample.text = str_skip(sample.text, dialect->start);
	first.text = columns->header.len > 0 ? dialect->header : sample.text;
	first.edge = EDGE_END;
	sample_next(&first, columns->separator, &p.header);
	p.count = columns->width = p.header.count;
	p.margin = columns->separator == '|' && p.count > 2 &&
	    p.header.cells[0].len == 0 && p.header.extent < p.count;
	columns->markdown = p.margin > 0 && column.ptr == NULL;
	if (columns->header.len > 0)
		header_read(&p);
	cells_count(&p, sample);
	return column.ptr != NULL ? column_choose(&p, column, err)
				  : columns_guess(&p, err);
}

bool
table_recognise(struct csv_columns *columns, struct window sample,
    struct str column, size_t *start, struct error *err)
{
	struct csv_dialect dialect;
	struct error failure;

	if (!dialect_find(sample, column, &dialect) && column.ptr == NULL)
		return false;
	*start = dialect.start;

	/* Markdown has links anywhere, and a sentence can pass for a header. */
	if (columns_plan(columns, sample, &dialect, column, &failure) ==
	    STATUS_OK)
		return !columns->markdown ||
		    !text_has_id(str_head(sample.text, *start));
	if (column.ptr == NULL && text_has_id(sample.text) &&
	    (columns->markdown || text_has(dialect.header, ", ")))
		return false;
	*err = failure;
	return true;
}

/* Entries */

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
	if (role == ROLE_AUTHORS || role == ROLE_EDITORS)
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
		    cell_classify(cell) != CONTENT_IDENTIFIER ||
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
		row_read(rest, columns->separator, &row);
		feed_take(&r->feed, row.size);
	} while (!is_data(columns, &row));

	r->bare_cells = true;
	r->commented =
	    columns->markdown && header_has_comments(buf_str(&columns->header));
	fields_start(&r->fields, line, row.text);
	if (fields_fail_large(&r->fields, entry, row.text.len) ||
	    (is_prose(columns, &row) && reading_pass(r, row.text, line, entry)))
		return true;
	if (row.extent > columns->width && columns->header.len > 0)
		overfull_read(r, &row, entry);
	else
		cells_offer(r, &row, entry);
	return true;
}
