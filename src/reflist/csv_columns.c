/*
 * CSV, TSV and Markdown tables: decides from headings and contents what each
 * column is for, then reads one entry a row.
 */

#include "reflist/private.h"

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

struct column_use
csv_column_classify(struct str text)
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

bool
csv_names_match(struct str a, struct str b)
{
	char room_a[NAME_BYTES], room_b[NAME_BYTES];
	struct str name = name_fold(a, room_a);

	return name.len > 0 ? str_eq(name, name_fold(b, room_b))
			    : a.len > 0 && str_eq(a, b);
}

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

		*use = csv_column_classify(p->header.cells[i]);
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

	while (csv_sample_next(&sample, p->columns->separator, &row)) {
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
		if (csv_names_match(name, p->header.cells[i]))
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

enum status
csv_columns_plan(struct csv_columns *columns, struct window sample,
    const struct csv_dialect *dialect, struct str column, struct error *err)
{
	struct column_choice p = { .columns = columns };
	struct window first;

	columns->separator = dialect->separator;
	buf_set(&columns->header, dialect->header);
	sample.text = str_skip(sample.text, dialect->start);
	first.text = columns->header.len > 0 ? dialect->header : sample.text;
	first.edge = EDGE_END;
	csv_sample_next(&first, columns->separator, &p.header);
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
row_read(struct reflist *r, const struct csv_row *row, struct reference *entry)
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
	    (is_prose(columns, &row) && reading_pass(r, row.text, line, entry)))
		return true;
	if (row.extent > columns->width && columns->header.len > 0)
		overfull_read(r, &row, entry);
	else
		row_read(r, &row, entry);
	return true;
}
