/*
 * Inserts fields into a BibTeX file.  The file is decoded to find each entry's
 * layout, and then decoded again, only as far as each insertion, to learn where
 * that lies among the original bytes.  Those bytes are copied, never converted.
 */

#include "base/scan.h"
#include "reflist/private.h"

static const char *const field_names[BIB_FIELD_COUNT] = {
	[BIB_EPRINT] = "eprint",
	[BIB_ARCHIVE_PREFIX] = "archivePrefix",
	[BIB_PRIMARY_CLASS] = "primaryClass",
	[BIB_DOI] = "doi",
	[BIB_PITH] = "pith",
};

/* The white space of a field: before its name, before the =, and after it. */
enum {
	GAP_INDENT,
	GAP_NAME,
	GAP_VALUE,
	GAP_COUNT
};

struct spacing {
	size_t name_len;
	struct str gaps[GAP_COUNT];
};

/* How an entry is laid out. */
struct layout {
	const char *point; /* where the new fields go */
	bool on_lines;     /* each field has a line of its own */
	bool comma_first;  /* and starts with the comma */
	bool quoted, capitals;
	struct str comma_indent;
	struct spacing last;
	struct spacing other; /* of a field whose name has another length */
	unsigned taken;
};

bool
bibtex_can_insert(struct str value)
{
	for (size_t i = 0; i < value.len; i++)
		if (value.ptr[i] <= ' ' || value.ptr[i] > '~' ||
		    scan_is_in(value.ptr[i], "{}\"\\"))
			return false;
	return value.len > 0;
}

/* The spaces and tabs that s ends with. */
static struct str
blank_end(struct str s)
{
	size_t start = s.len;

	while (start > 0 && scan_is_in(s.ptr[start - 1], " \t"))
		start--;
	return str_skip(s, start);
}

static void
field_measure(struct layout *layout, const struct bibtex_parser *p)
{
	const char *name_end = p->field.ptr + p->field.len;
	struct str middle =
	    str_make(name_end, (size_t)(p->written.ptr - name_end));
	struct str line = p->lead;
	struct spacing spacing = { p->field.len,
		{ blank_end(p->lead), STR(""), blank_end(middle) } };

	spacing.gaps[GAP_NAME] = scan_while(&middle, " \t");
	if (spacing.name_len != layout->last.name_len)
		layout->other = layout->last;
	layout->last = spacing;
	layout->on_lines = text_has(line, "\n");
	while (text_has(line, "\n"))
		str_cut(&line, '\n');
	layout->comma_indent = scan_while(&line, " \t");
	layout->comma_first = layout->on_lines && line.len > 0;
	if (scan_is_in(p->written.ptr[0], "{\""))
		layout->quoted = p->written.ptr[0] == '"';
	line = p->field;
	layout->capitals =
	    scan_while(&line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ").len == p->field.len;
}

/*
 * New fields follow the last value, unless that would part it from a comment.
 * Only after ASCII is the decoder sure to have nothing pending.
 */
static void
point_consider(struct layout *layout, const struct bibtex_parser *p)
{
	const char *end = p->written.ptr + p->written.len;
	struct str after =
	    str_make(end, (size_t)(p->rest.ptr - end) + p->rest.len);

	scan_while(&after, " \t,");
	if ((layout->point == NULL || !str_starts(after, STR("%"))) &&
	    (uint8_t)end[-1] < 0x80)
		layout->point = end;
}

/* False if text does not start with a whole entry. */
static bool
entry_measure(struct layout *layout, struct str text)
{
	struct bibtex_parser p = { .rest = text };

	*layout =
	    (struct layout){ .last.gaps = { STR(" "), STR(" "), STR(" ") } };
	if (!str_starts(text, STR("@")) || !bibtex_head_take(&p))
		return false;
	bibtex_key_take(&p);
	point_consider(layout, &p);
	while (bibtex_field_next(&p)) {
		field_measure(layout, &p);
		point_consider(layout, &p);
	}
	buf_free(&p.value);
	layout->taken = p.taken;
	if (layout->point == NULL)
		layout->point = p.written.ptr + p.written.len;
	return p.closed && p.key.len > 0;
}

/* The gap that stretches to keep the columns straight, or GAP_COUNT. */
static size_t
elastic_gap(const struct layout *layout)
{
	size_t last = layout->last.name_len, other = layout->other.name_len;

	for (size_t gap = 0; gap < GAP_COUNT && layout->on_lines && other > 0;
	     gap++) {
		last += layout->last.gaps[gap].len;
		other += layout->other.gaps[gap].len;
		if (last == other)
			return gap;
	}
	return GAP_COUNT;
}

static void
gap_write(
    struct buf *out, const struct layout *layout, size_t gap, size_t name_len)
{
	struct str model = layout->last.gaps[gap];
	size_t width = model.len + layout->last.name_len;

	if (gap != elastic_gap(layout) || text_has(model, "\t"))
		buf_add(out, model);
	else
		buf_printf(out, "%*s",
		    width > name_len ? (int)(width - name_len) : 1, "");
}

static void
field_write(struct buf *out, const struct layout *layout, const char *line_end,
    const char *name, struct str value)
{
	size_t len = strlen(name);

	if (layout->comma_first) {
		buf_add_cstr(out, line_end);
		buf_add(out, layout->comma_indent);
	}
	buf_add_byte(out, ',');
	if (layout->on_lines && !layout->comma_first)
		buf_add_cstr(out, line_end);
	gap_write(out, layout, GAP_INDENT, len);
	for (size_t i = 0; i < len; i++)
		buf_add_byte(
		    out, layout->capitals ? ascii_upper(name[i]) : name[i]);
	gap_write(out, layout, GAP_NAME, len);
	buf_add_byte(out, '=');
	gap_write(out, layout, GAP_VALUE, len);
	buf_add_byte(out, layout->quoted ? '"' : '{');
	buf_add(out, value);
	buf_add_byte(out, layout->quoted ? '"' : '}');
}

/*
 * Moves bytes from *rest to out until they decode to offset bytes of text.  A
 * byte decodes to at most 4, and the decoder holds back at most 3, so a step of
 * an eighth of the distance left cannot pass offset.
 */
static bool
copy_until(
    struct text_feed *feed, struct str *rest, uint64_t offset, struct buf *out)
{
	while (feed->offset < offset && rest->len > 0) {
		size_t step = (size_t)(offset - feed->offset) / 8 + 1;
		struct str bytes =
		    scan_count(rest, step < rest->len ? step : rest->len);

		feed_add(feed, bytes, false);
		buf_add(out, bytes);
		feed_take(feed, feed_rest(feed).len);
	}
	return feed->offset == offset && feed->pending.len == 0;
}

/* Copies up to an entry's new fields, and writes those. */
static bool
fields_insert(struct text_feed *feed, const struct text_feed *whole,
    struct str *rest, const struct layout *layout, const struct str *values,
    struct buf *out)
{
	struct buf fields = { 0 };
	bool done = copy_until(
	    feed, rest, (uint64_t)(layout->point - whole->text.ptr), out);
	const char *line_end =
	    feed->line > 1 ? feed->line_end : whole->line_end;
	size_t start;

	for (size_t i = 0; i < BIB_FIELD_COUNT; i++)
		if ((layout->taken & 1U << i) == 0 &&
		    bibtex_can_insert(values[i]))
			field_write(&fields, layout, line_end, field_names[i],
			    values[i]);
	start = out->len;
	done = done &&
	    encoding_convert(whole->encoding, "UTF-8", buf_str(&fields), out);

	/* In the middle of the file, a byte order mark would be text. */
	for (size_t at = start; at < out->len; at++)
		done &= (uint8_t)out->ptr[at] < 0xfe;
	buf_free(&fields);
	return done;
}

enum status
bibtex_insert(struct str original, const char *encoding,
    const struct bibtex_addition *additions, size_t count, struct buf *out,
    struct error *err)
{
	enum status status = STATUS_OK;
	struct text_feed whole, feed;
	struct layout layout;

	feed_init(&whole, encoding);
	feed_add(&whole, original, true);
	feed_init(&feed, whole.encoding);
	feed.named = whole.named;
	for (size_t i = 0; i < count && status == STATUS_OK; i++) {
		uint64_t offset = additions[i].offset;

		if (offset >= whole.text.len || offset < feed.offset ||
		    !entry_measure(
			&layout, str_skip(feed_rest(&whole), (size_t)offset)))
			status = error_set(err, STATUS_INVALID,
			    "the entries are not where they were read; was the file changed meanwhile?");
		else if (!fields_insert(&feed, &whole, &original, &layout,
			     additions[i].values, out))
			status = error_set(err, STATUS_INVALID,
			    "cannot add fields to a file in %s; convert it to UTF-8 first",
			    whole.foreign != NULL ? whole.foreign
						  : whole.encoding);
	}
	buf_add(out, original);
	feed_free(&whole);
	feed_free(&feed);
	return status;
}
