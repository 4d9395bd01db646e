/* CSV, TSV and Markdown tables: one entry a row. */

#include "base/text.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* Appends the cell on one line, with each doubled quote made one. */
static void
cell_copy(struct buf *out, struct str cell)
{
	size_t to = out->len, from = to;

	text_collapse(out, cell);
	while (from < out->len) {
		char c = out->ptr[from++];

		out->ptr[to++] = c;
		if (c == '"' && from < out->len && out->ptr[from] == '"')
			from++;
	}
	out->len = to;
}

/* The cell, joined to the next if a decimal comma cut an id in two. */
static struct str
cell_rejoin(const struct row *row, size_t column)
{
	struct str cell = row->cells[column];

	if (column + 1 < row->count) {
		struct str next = row->cells[column + 1];
		struct str both = str_make(
		    cell.ptr, (size_t)(next.ptr - cell.ptr) + next.len);

		if (mention_is_id_shaped(both))
			return both;
	}
	return cell;
}

/*
 * A separator that should have been quoted moves the later cells into the
 * wrong columns.  Only the first can be trusted, unless it is a DOI, which the
 * separator may have cut.
 */
static enum reader_result
overfull_read(struct reading *r, const struct row *row, struct reference *entry)
{
	const struct layout *layout = &r->layout;
	size_t first = layout->separator == '|' && row->cells[0].len == 0;

	r->draft.title.len = 0;
	for (size_t i = first; i < row->count; i++) {
		struct str cell = cell_rejoin(row, i);

		if (i == first || cell.len > row->cells[i].len)
			draft_offer(&r->draft, layout->roles[i], cell);
	}
	draft_finish(&r->draft, entry);
	if (entry->kind == REFERENCE_BROKEN ||
	    (entry->kind == REFERENCE_ALIAS && entry->alias.kind != ALIAS_DOI))
		return READER_ENTRY;
	return draft_fail(&r->draft, entry,
	    "the row has more cells than the table has columns; put quotes "
	    "around any cell that holds the separator");
}

static enum reader_result
cells_offer(struct reading *r, const struct row *row, struct reference *entry)
{
	const struct layout *layout = &r->layout;

	if (row->extent > layout->width && layout->header.len > 0)
		return overfull_read(r, row, entry);
	cell_copy(&r->draft.key, row_cell(row, layout->key));
	cell_copy(&r->draft.title, row_cell(row, layout->title));
	for (size_t i = 0; i < row->count; i++)
		if (layout->roles[i] != ROLE_NONE)
			draft_offer(
			    &r->draft, layout->roles[i], cell_rejoin(row, i));
	return draft_finish(&r->draft, entry);
}

/* Tables that were joined end to end repeat their header. */
static bool
is_data(const struct layout *layout, const struct row *row)
{
	return row->filled > 0 &&
	    !str_eq(text_skip_bom(row->text), buf_str(&layout->header));
}

static enum reader_result
table_next(struct reading *r, struct reference *entry)
{
	struct source *source = &r->source;
	struct row row;

	for (;;) {
		struct window w = source_window(source, LIMIT_ENTRY_BYTES);
		unsigned long line = source->line;

		if (w.text.len == 0)
			return READER_HUNGRY;
		if (row_read(w, r->layout.separator, &row)) {
			source_take(source, row.size);
			if (!is_data(&r->layout, &row))
				continue;
			draft_start(&r->draft, line, row.text);
			return cells_offer(r, &row, entry);
		}
		if (w.edge == EDGE_OPEN) {
			source_wait(source, w);
			return READER_HUNGRY;
		}
		w = source_line(source, LIMIT_ENTRY_BYTES);
		source_take_line(source, w);
		draft_start(&r->draft, line, w.text);
		return draft_fail_large(&r->draft, entry);
	}
}

const struct format format_table = { .next = table_next };
