/*
 * Decides from the start of a file whether it is a table, with which separator
 * and which header, and what each column is for.
 */

#include "reflist/private.h"

/* Headings */

/* What a column's heading says of it. */
enum column_kind {
	COLUMN_UNKNOWN,
	COLUMN_IDENTIFIER,  /* such as "arXiv ID" or "URL" */
	COLUMN_VAGUE,       /* such as "ID": the cells must bear it out */
	COLUMN_TEXT,        /* which may hold an identifier among other words */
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

/* For a heading made only of these words, the first listed decides. */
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

/* Whole headings, in letters only, separated by spaces.  "Extra" is Zotero's.
 */
static const struct heading_word wholes[] = {
	{ "key citekey citationkey bibtexkey", { COLUMN_KEY, ROLE_KEY } },
	{ "author authors", { COLUMN_DESCRIPTION, ROLE_AUTHORS } },
	{ "year publicationyear", { COLUMN_DESCRIPTION, ROLE_YEAR } },
	{ "reference", { COLUMN_VAGUE, ROLE_ALIAS } },
	{ "journal venue publication publicationtitle",
	    { COLUMN_TEXT, ROLE_JOURNAL } },
	{ "sourcetitle", { COLUMN_DESCRIPTION, ROLE_JOURNAL } },
	{ "editor editors", { COLUMN_DESCRIPTION, ROLE_EDITORS } },
	{ "volume", { COLUMN_DESCRIPTION, ROLE_VOLUME } },
	{ "issue", { COLUMN_DESCRIPTION, ROLE_ISSUE } },
	{ "pages pagestart", { COLUMN_DESCRIPTION, ROLE_PAGES } },
	{ "publisher", { COLUMN_DESCRIPTION, ROLE_PUBLISHER } },
	{ "itemtype", { COLUMN_DESCRIPTION, ROLE_TYPE } },
	{ "pithignore", { COLUMN_DESCRIPTION, ROLE_IGNORED } },
	{ "extra", { COLUMN_TEXT, ROLE_NOTE } },
};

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
		if (str_is_among(name, wholes[i].text))
			return wholes[i].use;
	if (text_has_any(name,
		"abstract|title|note|comment|remark|summary|description|author|year|keyword|related|cited|cites|seealso"))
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
		csv_row_is_spaced(row, s->separator)) &&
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

/* Makes the row the header if it is a better one than any above it. */
static bool
header_consider(
    struct csv_dialect *s, const struct csv_row *row, struct str column)
{
	size_t weight = header_weight(row, column);
	bool better;

	/* Unless it names an id's column, a row with values is data. */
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
		s.spaced_rows += csv_row_is_spaced(&row, separator);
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
			enum csv_content content =
			    csv_cell_classify(row.cells[i]);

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

	/* A column of titles is enough, unless another has identifiers. */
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
