/* Plain lists, one alias a line: reading them, and writing them. */

#include "reflist/private.h"

/* What stands before a title in a list that has the mark. */
#define TITLE_LABEL "title: "

static bool
is_input(struct str line)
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

/* Whether a line that parses as a short Pith Number is a word, like "Abstract".
 */
static bool
is_word(struct str line, const struct alias *alias)
{
	bool lower = false, other = false;

	if (!alias_needs_label(alias) || text_digits(line) > 0)
		return false;
	for (size_t i = 0; i < line.len; i++)
		*(line.ptr[i] >= 'a' && line.ptr[i] <= 'z' ? &lower : &other) =
		    true;
	return lower && other;
}

static void
alias_read(const struct reflist *r, struct str line, struct reference *entry)
{
	entry->input = line;
	if (alias_parse(line, &entry->alias, &entry->error) != STATUS_OK &&
	    ((entry->input = comment_strip(line)).len == line.len ||
		alias_parse(entry->input, &entry->alias, &entry->error) !=
		    STATUS_OK)) {
		entry->kind = REFERENCE_BROKEN;
	} else if (r->options.mode != READER_LINES &&
	    (is_word(entry->input, &entry->alias) ||
		(r->no_aliases && alias_needs_label(&entry->alias)))) {
		entry->kind = REFERENCE_BROKEN;
		error_set(&entry->error, STATUS_INVALID,
		    "this looks like a word; if it is a Pith Number, write pith:%s",
		    entry->alias.value);
	}
}

/*
 * Makes a block of a line that has text around its identifiers.  Not if that
 * would drop a bare id, or the end of a DOI that has a space in it, or would
 * give a program two answers for one line.
 */
static bool
text_read(struct reflist *r, struct str line, unsigned long number)
{
	struct str rest = line;

	str_take_ci(&rest, "doi");
	scan_while(&rest, ": ");
	if (doi_starts(rest) || (!text_has(line, " ") && !text_has(line, "\t")))
		return false;
	block_start(&r->block, line, number,
	    (struct context){ .ids_only = true, .references = r->references });
	if (r->block.has_bare ||
	    (r->options.mode == READER_LINES && r->block.count > 1))
		r->block.count = 0;
	return r->block.count > 0;
}

static void
line_read(struct reflist *r, struct str line, unsigned long number,
    struct reference *entry)
{
	struct reference first;

	reference_init(entry, REFERENCE_ALIAS, line);
	entry->line = number;
	if (r->marked ? str_take_ci(&line, TITLE_LABEL) : r->options.titles) {
		entry->kind = REFERENCE_TITLE;
		entry->input = entry->title = line;
		return;
	}
	alias_read(r, line, entry);
	if (r->references)
		entry->text = STR("");

	/* To be checked, [Title](link) must give its caption too. */
	if ((entry->kind == REFERENCE_BROKEN || r->references) &&
	    text_read(r, entry->input, number) &&
	    block_next(&r->block, &first) &&
	    (first.kind == REFERENCE_ALIAS || r->block.count > 1))
		*entry = first;
	else if (entry->kind == REFERENCE_BROKEN && !r->references)
		list_suggest_title(entry);
}

bool
list_next(struct reflist *r, struct reference *entry)
{
	for (;;) {
		unsigned long number = r->feed.line;
		struct window line = feed_line(&r->feed, LIMIT_ENTRY_BYTES);

		if (line.edge == EDGE_OPEN)
			return false;
		feed_take_line(&r->feed, line);
		if (line.edge == EDGE_LIMIT) {
			fields_start(&r->fields, number, line.text);
			fields_fail(&r->fields, entry, "");
			error_append(&entry->error,
			    "longer than the limit of %zu KiB for an alias; give one alias a line",
			    LIMIT_ALIAS_BYTES / KIB);
			return true;
		}
		r->marked |=
		    number == 1 && str_starts(line.text, STR(LIST_MARK));

		/* "#SAT is hard" is a title; "# to read" is a comment. */
		if (is_input(line.text) ||
		    (r->options.titles && !r->marked && line.text.len > 1 &&
			line.text.ptr[0] == '#' &&
			ascii_is_alnum(line.text.ptr[1]))) {
			line_read(r, str_trim(line.text), number, entry);
			return true;
		}
	}
}

void
list_suggest_title(struct reference *entry)
{
	struct str rest = entry->input, word;
	size_t words = 0;

	while (str_next_word(&rest, &word))
		words += text_digits(word) == 0 && word.len > 2;
	if (words > (text_digits(entry->input) < 7 ? 0 : 2) &&
	    !text_is_link(entry->input))
		error_append(&entry->error,
		    "; to look a paper up by its title, use --title");
}

/* Whether a refused input, read back from a list, would not become a paper. */
static bool
stays_broken(struct str line)
{
	struct reader *reader =
	    reader_new(&(struct reader_options){ .mode = READER_ANY });
	struct reference entry;
	bool broken;

	reader_feed(reader, STR(LIST_MARK "\n"));
	reader_feed(reader, line);
	reader_finish(reader);
	broken = reader_next(reader, &entry) == READER_ENTRY &&
	    entry.kind == REFERENCE_BROKEN &&
	    reader_next(reader, &entry) == READER_END;
	reader_free(reader);
	return broken;
}

void
list_append(struct buf *list, const struct reference *entry)
{
	struct str input = str_trim(entry->input);
	struct buf line = { 0 };
	struct alias pin;

	if (reference_pin(entry, &pin)) {
		alias_format(&pin, &line);
	} else if (entry->kind == REFERENCE_TITLE) {
		buf_add(&line, STR(TITLE_LABEL));
		for (size_t i = 0; i < input.len; i++)
			buf_add_byte(&line,
			    ascii_is_space(input.ptr[i]) ? ' ' : input.ptr[i]);
	} else if (entry->kind == REFERENCE_ALIAS &&
	    (text_plain_span(input) < input.len ||
		is_word(input, &entry->alias))) {
		alias_format(&entry->alias, &line);
	} else {
		text_add_visible(&line, input);
	}
	if (entry->kind == REFERENCE_NO_IDENTIFIER ||
	    (entry->kind == REFERENCE_BROKEN &&
		((entry->key.ptr != NULL && !text_has_id(input) &&
		     !text_is_id_shaped(input)) ||
		    !stays_broken(buf_str(&line)))))
		buf_add(list, STR("# "));
	buf_add(list, buf_str(&line));
	buf_add_byte(list, '\n');
	buf_free(&line);
}

void
list_finish(struct buf *list, bool force)
{
	struct reader_options options = { .mode = READER_ANY, .whole = true };
	struct reader *reader = reader_new(&options);
	struct str text = buf_str(list);
	struct buf marked = { 0 };
	struct reference entry;

	reader_feed(reader, text);
	reader_finish(reader);
	reader_next(reader, &entry);
	if (text.len > 0 &&
	    (force || !reader_is_list(reader) ||
		str_starts(text, STR(TITLE_LABEL)) ||
		text_has(text, "\n" TITLE_LABEL))) {
		buf_add(&marked, STR(LIST_MARK "\n"));
		buf_add(&marked, text);
		buf_free(list);
		*list = marked;
	}
	reader_free(reader);
}
