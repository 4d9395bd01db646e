/* Plain lists: one alias a line. */

#include "base/text.h"
#include "reflist/format.h"

bool
list_is_input(struct str line)
{
	if (line.len > 0 && ascii_is_alnum(line.ptr[0]))
		return true;
	line = str_trim(text_skip_bom(line));
	return !str_starts(line, STR("#")) && !alias_is_blank(line);
}

/* What precedes a comment.  Within a word, # is part of a link or a DOI. */
static struct str
comment_strip(struct str line)
{
	for (size_t i = 1; i < line.len; i++)
		if (line.ptr[i] == '#' && ascii_is_space(line.ptr[i - 1]))
			return str_trim(str_head(line, i));
	return line;
}

static enum reader_result
line_read(struct str line, unsigned long number, struct reference *entry)
{
	reference_init(entry, REFERENCE_ALIAS, STR_NONE);
	entry->line = number;
	entry->input = line;
	if (alias_parse(line, &entry->alias, &entry->error) == STATUS_OK)
		return READER_ENTRY;
	entry->input = comment_strip(line);
	if (entry->input.len == line.len ||
	    alias_parse(entry->input, &entry->alias, &entry->error) !=
		STATUS_OK)
		entry->kind = REFERENCE_BROKEN;
	return READER_ENTRY;
}

static enum reader_result
list_next(struct reading *r, struct reference *entry)
{
	for (;;) {
		unsigned long number = r->feed.line;
		struct window line = feed_line(&r->feed, LIMIT_ENTRY_BYTES);

		if (line.edge == EDGE_OPEN)
			return READER_HUNGRY;
		feed_take_line(&r->feed, line);
		if (line.edge == EDGE_LIMIT) {
			fields_start(&r->fields, number, line.text);
			fields_fail(&r->fields, entry, "longer than the limit");
			error_append(&entry->error,
			    " of %zu KiB for an alias; give one alias a line",
			    LIMIT_ALIAS_BYTES / KIB);
			return READER_ENTRY;
		}
		if (list_is_input(line.text))
			return line_read(str_trim(line.text), number, entry);
	}
}

const struct format format_list = { .next = list_next };
