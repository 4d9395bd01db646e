#include "reflist/csv_columns.h"
#include "reflist/heading.h"

struct column {
	struct heading heading;
	size_t filled, identifiers, damaged;
};

struct plan {
	struct layout *layout;
	struct row header; /* the first row, if there is no header */
	size_t margin;     /* 1 if rows start with a bar, as Markdown's do */
	size_t count;
	struct column columns[ROW_CELLS];
};

static void
headings_read(struct plan *p)
{
	for (size_t i = p->header.count; i-- > 0;) {
		p->columns[i].heading = heading_classify(p->header.cells[i]);
		if (p->columns[i].heading.kind == HEADING_TITLE)
			p->layout->title = i;
		if (p->columns[i].heading.kind == HEADING_KEY)
			p->layout->key = i;
	}
}

static void
cells_count(struct plan *p, struct window sample)
{
	struct row row;

	while (sample_next(&sample, p->layout->separator, &row)) {
		if (row.count > p->count)
			p->count = row.count;
		for (size_t i = 0; i < row.count; i++) {
			enum content content = content_classify(row.cells[i]);

			p->columns[i].filled += row.cells[i].len > 0;
			p->columns[i].identifiers +=
			    content == CONTENT_IDENTIFIER;
			p->columns[i].damaged += content == CONTENT_DAMAGED;
		}
	}
}

static enum status
columns_list(const struct plan *p, struct error *err)
{
	const char *lead = "; the columns are";

	if (p->layout->header.len == 0)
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

/* The column that name stands for, or ROW_CELLS. */
static size_t
column_find(const struct plan *p, struct str name)
{
	size_t named = p->layout->header.len > 0 ? p->header.count : 0;
	uint64_t number;

	for (size_t i = 0; i < named; i++)
		if (str_eq(name, p->header.cells[i]))
			return i;
	for (size_t i = 0; i < named; i++)
		if (heading_matches(name, p->header.cells[i]))
			return i;
	if (str_to_uint(name, ROW_CELLS, &number) && number > 0 &&
	    number + p->margin <= p->count)
		return (size_t)number - 1 + p->margin;
	return ROW_CELLS;
}

static enum status
column_choose(struct plan *p, struct str name, struct error *err)
{
	size_t i = column_find(p, name);
	struct heading heading;

	if (i == ROW_CELLS) {
		error_set(err, STATUS_INVALID, "there is no column \"%.*s\"",
		    STR_ARG(name));
		return columns_list(p, err);
	}
	heading = p->columns[i].heading;
	if (heading.role != ROLE_NONE)
		p->layout->roles[i] = heading.role;
	else if (heading.kind == HEADING_UNKNOWN || heading.kind == HEADING_KEY)
		p->layout->roles[i] = ROLE_ALIAS;
	else
		p->layout->roles[i] = ROLE_NOTE;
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
named_assign(struct plan *p)
{
	bool found = false;

	for (size_t i = 0; i < p->count; i++) {
		const struct column *c = &p->columns[i];

		if (c->heading.kind == HEADING_VAGUE && p->header.filled > 1 &&
		    !holds_identifiers(c) && !holds_damage(c))
			continue;
		p->layout->roles[i] = c->heading.role;
		if (c->heading.role == ROLE_NUMBER)
			found |= c->filled > 0;
		else if (c->heading.role != ROLE_NONE)
			found |= c->identifiers + c->damaged > 0;
	}
	return found;
}

/* Uses the columns of unknown purpose that pass test.  Says whether any do. */
static bool
unnamed_assign(struct plan *p, bool (*test)(const struct column *))
{
	bool found = false;

	for (size_t i = 0; i < p->count; i++) {
		enum heading_kind kind = p->columns[i].heading.kind;

		if ((kind == HEADING_UNKNOWN || kind == HEADING_KEY) &&
		    test(&p->columns[i])) {
			p->layout->roles[i] = ROLE_ALIAS;
			found = true;
		}
	}
	return found;
}

static enum status
columns_guess(struct plan *p, struct error *err)
{
	if (named_assign(p) || unnamed_assign(p, holds_identifiers) ||
	    unnamed_assign(p, holds_damage))
		return STATUS_OK;

	/* The identifiers may begin further down than the sample goes. */
	for (size_t i = 0; i < p->count; i++)
		if (p->layout->roles[i] != ROLE_NONE)
			return STATUS_OK;
	error_set(err, STATUS_INVALID,
	    "found no column of arXiv ids, DOIs or Pith Numbers; choose one "
	    "with --column");
	return columns_list(p, err);
}

enum status
layout_plan(struct layout *layout, struct window sample,
    const struct survey *survey, struct str column, struct error *err)
{
	struct plan p = { .layout = layout };
	struct window first;

	layout->separator = survey->separator;
	layout->title = layout->key = ROW_CELLS;
	buf_set(&layout->header, survey->header);
	sample.text = str_skip(sample.text, survey->start);
	first.text = layout->header.len > 0 ? survey->header : sample.text;
	first.edge = EDGE_END;
	sample_next(&first, layout->separator, &p.header);
	p.count = layout->width = p.header.count;
	p.margin = layout->separator == '|' && p.count > 2 &&
	    p.header.cells[0].len == 0 && p.header.extent < p.count;
	if (layout->header.len > 0)
		headings_read(&p);
	cells_count(&p, sample);
	return column.ptr != NULL ? column_choose(&p, column, err)
				  : columns_guess(&p, err);
}

void
layout_free(struct layout *layout)
{
	buf_free(&layout->header);
}
