/*
 * Running text: .bbl, .tex, Markdown, HTML, XML and the text of documents.  No
 * format has a parser.  The text is only cut into blocks, and block.c makes
 * entries of each.  A block ends at a blank line, at the marker that starts an
 * item in any of those formats, or where another list of authors begins.
 */

#include "reflist/private.h"

/* The bounds on the length of a reference, its authors aside. */
#define ITEM_BYTES 1500
#define SHORTEST_REFERENCE 20

/* The blocks that tell whether a file with no heading is mostly references. */
#define SAMPLE_BLOCKS 200

/* Whether a line of plain text heads what may follow a paper's references. */
static bool
is_later_heading(struct str line)
{
	static const char *const starts[] = { "acknowledg", "affiliation",
		"appendi", "supplement" };
	static const char *const floats[] = { "fig. ", "figure ", "table " };
	struct str rest = line;

	for (size_t i = 0; i < COUNT(floats); i++)
		if (str_take_ci(&rest, floats[i]))
			return scan_while(&rest, "SI0123456789").len > 0;
	if (line.len > HEADING_BYTES || line.len < 4 || line.ptr[0] < 'A' ||
	    line.ptr[0] > 'Z')
		return false;
	for (size_t i = 0; i < COUNT(starts); i++)
		if (str_starts_ci(line, starts[i]))
			return true;

	/* "A Proofs" or "B.1 More Results". */
	rest = str_skip(line, 1);
	scan_while(&rest, ".0123456789");
	return line.ptr[0] <= 'F' && scan_byte(&rest, ' ') && rest.len > 3 &&
	    rest.ptr[0] >= 'A' && rest.ptr[0] <= 'Z' &&
	    scan_until(&rest, ".,").len > 0 && rest.len == 0;
}

/* What is known of a block whose end is being sought. */
struct cutter {
	struct str text; /* from its start to well past its end */
	enum zone zone;
	bool typeset;
	const char *unheaded; /* as in struct prose */
	struct marker own;
	struct byline byline;
	size_t body;   /* where its authors end, and the year if that follows */
	size_t year;   /* where its first year ends; SIZE_MAX if it has none */
	bool numbered; /* the next number follows soon */
};

static struct str
last_word(struct str text)
{
	size_t start;

	text = str_trim(text);
	for (start = text.len;
	     start > 0 && text.len - start < LIMIT_ALIAS_BYTES; start--)
		if (ascii_is_space(text.ptr[start - 1]))
			break;
	return str_skip(text, start);
}

static bool
is_link(struct str word)
{
	return text_is_link(word) || text_has_id(word);
}

/* Whether a reference could end with this text.  None ends with an initial. */
static bool
can_end(struct str text)
{
	struct str word = last_word(text);

	if (word.len == 0 ||
	    (word.len == 2 && word.ptr[1] == '.' && word.ptr[0] >= 'A' &&
		word.ptr[0] <= 'Z'))
		return false;
	return scan_is_in(word.ptr[word.len - 1], ".)]?\"0123456789") ||
	    str_ends_ci(word, "\u201d") ||
	    (text_digits(word) > 3 &&
		!scan_is_in(word.ptr[word.len - 1], ",:-")) ||
	    is_link(word);
}

/* Whether text starts as a title does, unlike "Phys. Rev." or "doi: 10.". */
static bool
starts_title(struct str text)
{
	struct str line = str_trim(scan_until(&text, "\n")), first, second;

	return str_next_word(&line, &first) && str_next_word(&line, &second) &&
	    !str_ends_ci(first, ".") &&
	    text_digits(first) < first.len / 2 + 1 && text_digits(second) < 2 &&
	    !is_link(first) && !is_link(second);
}

/* Whether text ends with the likes of ", 2020.". */
static bool
ends_with_year(struct str text)
{
	struct str year = last_word(text);

	text = str_head(text, (size_t)(year.ptr - text.ptr));
	return str_ends_ci(str_trim(text), ",") &&
	    year.len == strlen("2020.") && text_next_year(&year) != 0 &&
	    str_is(year, ".");
}

/*
 * Whether another reference starts at this offset, though no marker says so.
 * Titles and venues can look like names too.  So unless the names are certain,
 * the reference so far must be whole, and the new one must be in its style.
 */
static bool
names_start_reference(const struct cutter *c, size_t at, bool after_blank)
{
	struct str before = str_head(c->text, at), rest = str_skip(c->text, at);
	struct str word = last_word(before);
	bool ended = after_blank || can_end(before), has_year = c->year < at;
	struct byline next;

	if (at <= c->body ||
	    text_words(str_limit(str_skip(before, c->body), KIB)) == 0)
		return false;

	/* Some author-year styles end a reference with no punctuation. */
	if (!ended &&
	    (!c->byline.dated || scan_is_in(word.ptr[word.len - 1], ",&-:")))
		return false;
	next = byline_read(rest);
	if (next.dated && (next.initials || next.certain))
		return ended || !c->numbered;
	if (!ended || c->numbered || next.len == 0)
		return false;
	if (next.certain)
		return !c->byline.dated || next.initials ||
		    next.surname_first || next.ditto || after_blank;
	if (c->byline.dated && !next.dated) {
		struct str after = rest, line = str_cut(&after, '\n');

		return starts_title(str_skip(rest, next.len)) &&
		    (ends_with_year(line) ||
			ends_with_year(str_cut(&after, '\n')));
	}
	if (next.dated)
		return has_year &&
		    (next.people > 0 ||
			starts_title(str_skip(rest, next.dated_len)));
	return after_blank ||
	    (has_year &&
		(next.people > 1 || rest.ptr[next.len - 1] == ',' ||
		    (next.surname_first && c->byline.surname_first) ||
		    starts_title(str_skip(rest, next.len))));
}

/* Whether the block and the line after it each name a paper and link to it. */
static bool
is_paper_a_line(struct str before, struct str line)
{
	before = str_trim(before);
	return before.len <= ITEM_BYTES && !text_has(before, "\n") &&
	    line.ptr[0] == ascii_upper(line.ptr[0]) &&
	    is_link(last_word(before)) && text_words(before) > 3 &&
	    text_words(line) > 3 && text_has_id(line) &&
	    !is_link(scan_until(&line, " "));
}

/* A wrapped line may well start with "2019. " or "90. ". */
static bool
number_starts_item(const struct cutter *c, struct marker next, struct str rest)
{
	unsigned own = c->own.number;

	if (next.number >= 1900 && next.number <= 2099 && own < 1899)
		return false;
	if (c->own.mark == MARK_BULLET &&
	    (own == 0 || (next.number + 1 >= own && next.number <= own + 20)))
		return true;
	return c->zone == ZONE_BIBLIOGRAPHY &&
	    byline_read(str_skip(rest, next.len)).certain;
}

/* Whether the line at this offset starts another block. */
static bool
line_starts_block(const struct cutter *c, size_t at)
{
	struct str before = str_head(c->text, at), rest = str_skip(c->text, at);
	size_t gap = scan_while(&rest, " \t\n\f").len;
	struct str line = str_head(rest, str_find_byte(rest, '\n'));
	bool blank = text_has(str_make(rest.ptr - gap, gap), "\n");
	bool listed = c->zone == ZONE_BIBLIOGRAPHY;
	struct marker next = marker_read(rest);

	if (c->own.mark == MARK_HEADING || c->own.mark == MARK_ROW ||
	    rest.len == 0 ||
	    (blank && !c->numbered && !(c->typeset && listed)) ||
	    str_starts(line, STR("```")) || bibtex_opens_clearly(rest) ||
	    text_is_bibliography_heading(line))
		return true;
	if (next.mark != MARK_NONE && next.number == c->own.number + 1)
		return true;

	/* A wrapped title may have "[12]" in it. */
	if (next.mark == MARK_CITATION)
		return next.number == 0 || c->byline.len == 0 || blank ||
		    can_end(before) ||
		    byline_read(str_skip(rest, next.len)).len > 0;
	if (c->numbered)
		return names_start_reference(c, at + gap, false);
	if (next.mark == MARK_BULLET && next.number > 1)
		return blank || number_starts_item(c, next, rest);

	/* In print, a line may start with the dash of "May 19 - 22". */
	if (next.mark != MARK_NONE && !(c->typeset && listed))
		return true;
	if (listed && c->year < at && can_end(before) &&
	    (blank || (at > c->body + 1 && is_later_heading(line))))
		return true;

	/* Where the title comes first, only the year shows the end. */
	if (listed && c->body == 0 && c->text.ptr[0] != '<' &&
	    ends_with_year(before) && !ascii_is_digit(line.ptr[0]) &&
	    (line.ptr[0] < 'a' || line.ptr[0] > 'z') && !is_link(line))
		return true;
	if (!listed && c->own.mark != MARK_NONE)
		return false;
	return is_paper_a_line(before, line) ||
	    ((listed || c->byline.len > 0) &&
		names_start_reference(c, at + gap, blank));
}

/* Whether "[13]" follows "[12]" closely, whatever lies between. */
static bool
has_successor(const struct cutter *c)
{
	struct str rest = str_limit(c->text, c->body + ITEM_BYTES);
	size_t items = 0;

	if (c->own.number == 0 ||
	    (c->own.mark != MARK_CITATION && c->zone != ZONE_BIBLIOGRAPHY))
		return false;
	for (str_cut(&rest, '\n'); rest.len > 0 && items == 0;
	     str_cut(&rest, '\n')) {
		struct marker next = marker_read(rest);

		if (next.mark == c->own.mark &&
		    next.number == c->own.number + 1)
			return true;
		items += next.mark == MARK_CITATION ||
		    next.mark == MARK_HEADING ||
		    (c->typeset && rest.ptr[0] == '\n' &&
			c->own.mark == MARK_BULLET);
	}
	return false;
}

/*
 * Whether a reference starts in the middle of a line, after a whole one: with
 * the next number, with authors and a year, or after a semicolon, as when
 * physicists cite several works under one number.
 */
static bool
reference_starts_inline(const struct cutter *c, size_t at)
{
	struct str rest = str_skip(c->text, at);
	struct marker next;

	/* The heading itself may be on that one line. */
	if (str_starts(rest, STR("[1] ")) &&
	    text_is_bibliography_heading(str_head(c->text, at)))
		return true;
	if (at <= c->year ||
	    (c->zone != ZONE_BIBLIOGRAPHY && c->own.len + c->byline.len == 0))
		return false;
	if (rest.ptr[-1] == ' ' && !ascii_is_digit(rest.ptr[0]) &&
	    rest.ptr[0] != '[') {
		struct byline byline = byline_read(rest);

		return at > c->body + SHORTEST_REFERENCE && byline.dated &&
		    byline.certain && can_end(str_head(c->text, at));
	}
	if (rest.ptr[-1] != ';') {
		next = marker_read(rest);
		return next.number > 1 && next.number < 1900 &&
		    (c->own.number == 0 ? rest.ptr[0] == '['
					: next.number == c->own.number + 1) &&
		    byline_read(str_skip(rest, next.len)).people > 0;
	}
	rest = str_trim(str_limit(rest, ITEM_BYTES));
	return c->byline.initials && rest.len > 2 && rest.ptr[1] == '.' &&
	    text_digits(last_word(str_head(c->text, at))) > 0 &&
	    byline_read(rest).initials;
}

static struct cutter
cutter_make(const struct prose *prose, struct str text)
{
	struct cutter c = { .text = text,
		.zone = prose->zone,
		.typeset = prose->typeset,
		.unheaded = prose->unheaded,
		.own = marker_read(text) };
	struct str line = str_limit(text, 2 * HEADING_BYTES), rest;

	line = scan_until(&line, "\n");
	c.byline = byline_read(str_skip(text, c.own.len));
	if (str_starts(text, STR("```")) ||
	    text_is_bibliography_heading(line) ||
	    (c.zone == ZONE_BIBLIOGRAPHY && c.own.mark == MARK_NONE &&
		!c.byline.certain && is_later_heading(line)))
		c.own.mark = MARK_HEADING;
	c.body = c.own.len + c.byline.dated_len;
	rest = str_limit(str_skip(text, c.own.len + c.byline.len), ITEM_BYTES);
	c.year = c.byline.dated          ? c.body
	    : text_next_year(&rest) != 0 ? (size_t)(rest.ptr - text.ptr)
					 : SIZE_MAX;
	c.numbered = has_successor(&c);
	return c;
}

/*
 * Nothing need mark the end of the last reference.  So if it has run on into
 * sentences, or for too long, it is cut at the first line that could end it.
 */
static size_t
overrun_cut(const struct cutter *c, size_t len)
{
	if (c->zone != ZONE_BIBLIOGRAPHY || c->numbered || c->body == 0 ||
	    c->own.closer != NULL)
		return len;
	for (size_t at = c->body + 2; at < len; at++) {
		struct str rest = str_make(c->text.ptr + at, len - at);

		if (rest.ptr[-1] != '\n' || at <= c->year ||
		    rest.ptr[0] == ascii_lower(rest.ptr[0]) ||
		    str_starts(rest, STR("URL")) ||
		    !can_end(str_head(c->text, at)))
			continue;
		return rest.len > ITEM_BYTES / 2 ||
			text_sentence_words(rest) > 2
		    ? at
		    : len;
	}
	return len;
}

/* Whether a block starts at this offset, which is past the first byte. */
static bool
block_starts(const struct cutter *c, size_t at)
{
	const char *p = c->text.ptr + at;
	bool starts_line = p[-1] == '\n';

	/* A run of blank lines is judged once, at its first. */
	if (starts_line && c->own.closer == NULL &&
	    (at == 1 || p[-2] != '\n') &&
	    (p == c->unheaded || line_starts_block(c, at)))
		return true;
	if ((*p == '<' || *p == '\\') && at > c->own.len &&
	    markup_starts_block(c->own, str_skip(c->text, at), starts_line))
		return true;
	return (*p == '[' || p[-1] == ';' ||
		   (p[-1] == ' ' &&
		       (ascii_is_digit(*p) ? c->own.mark == MARK_BULLET
					   : c->byline.dated && !c->numbered &&
				   at > 1 && p[-2] == '.'))) &&
	    reference_starts_inline(c, at);
}

/* The length of the block, going by its layout. */
static size_t
block_measure(const struct cutter *c, enum edge edge)
{
	const char *text = c->text.ptr;
	size_t end = c->own.len > 0 ? c->own.len : 1;

	while (end < c->text.len && !block_starts(c, end))
		end++;
	if (end < c->text.len || edge != EDGE_LIMIT ||
	    overrun_cut(c, end) < end)
		return overrun_cut(c, end);

	/* It is too long, so cut it where that splits no identifier. */
	for (size_t i = end; i > end / 2; i--)
		if (scan_is_in(text[i - 1], "\n\",") ||
		    (i < end - LIMIT_ALIAS_BYTES && text[i - 1] == ' '))
			return i;
	return end;
}

/*
 * Where a known paper's authors begin in a block that already holds a
 * reference.  The layout gave no sign there, but two papers mean two
 * references.  Returns the block's length if there is no such place.
 */
static size_t
second_paper_find(
    const struct reflist *r, const struct cutter *c, struct str text)
{
	size_t after = c->body + SHORTEST_REFERENCE, at;
	struct buf line = { 0 };

	if (r->options.paper_find == NULL || c->numbered ||
	    c->own.closer != NULL ||
	    (c->zone != ZONE_BIBLIOGRAPHY && c->zone != ZONE_LIST) ||
	    c->byline.len == 0 || text.len < after + SHORTEST_REFERENCE)
		return text.len;
	for (size_t i = 0; i < text.len && i < after + ITEM_BYTES; i++)
		buf_add_byte(&line, text.ptr[i] == '\n' ? ' ' : text.ptr[i]);
	at = r->options.paper_find(buf_str(&line), after, r->options.paper_arg);
	buf_free(&line);

	/* Go back over the given names.  After "In", they are a book's editors.
	 */
	for (size_t i = at;
	     i > after && at - i < HEADING_BYTES && at < text.len; i--)
		if (ascii_is_space(text.ptr[i - 1]) &&
		    can_end(str_head(text, i)))
			return i > c->year &&
				!str_starts_ci(str_skip(text, i), "in ")
			    ? i
			    : text.len;
	return text.len;
}

/* Remembers what a table's header says.  Returns whether the block is one. */
static bool
header_read(struct reflist *r, struct str block, struct str after)
{
	if (marker_read(block).mark != MARK_ROW ||
	    !(text_has(block, "<th") ||
		(text_has(scan_while(&after, "|:- "), "-") &&
		    scan_until(&after, "\n").len == 0)))
		return false;
	r->bare_cells = text_has_any(block, "arxiv|eprint| id ");
	r->commented = header_has_comments(block);
	return true;
}

/* Follows the headings into a bibliography, and in Markdown out of it again. */
static void
zone_update(struct prose *prose, struct str block)
{
	struct str rest = block;
	size_t level = scan_while(&rest, "#").len;

	if (prose->fenced ||
	    (prose->zone != ZONE_BODY && prose->zone != ZONE_BIBLIOGRAPHY))
		return;
	if (text_is_bibliography_heading(str_trim(block))) {
		prose->zone = ZONE_BIBLIOGRAPHY;
		prose->heading_level = level;
	} else if (level > 0 && level <= prose->heading_level &&
	    str_starts(rest, STR(" "))) {
		prose->zone = ZONE_BODY;
	}
}

/* Whether most of the first blocks start with authors, and give a year. */
static bool
is_mostly_references(const struct prose *prose, struct str text)
{
	struct block block = { 0 };
	size_t blocks = 0, references = 0;

	for (size_t n = 0; n < SAMPLE_BLOCKS && (text = str_trim(text)).len > 0;
	     n++) {
		struct cutter c =
		    cutter_make(prose, str_limit(text, LIMIT_BLOCK_BYTES));

		block_start(&block,
		    scan_count(&text, block_measure(&c, EDGE_END)), 1,
		    (struct context){ .ids_only = true, .references = true });
		if (block.mark == MARK_HEADING ||
		    text_words(buf_str(&block.words)) < 3)
			continue;
		blocks++;
		references += block.cites_surely;
	}
	block_free(&block);
	return 2 * references > blocks;
}

/*
 * Finds out whether the text has a bibliography.  Some journals print one with
 * no heading, and then it starts at the first item's number.
 */
static void
bibliography_find(struct prose *prose, struct str text)
{
	const char *first_item = NULL;

	prose->zone = ZONE_BODY;
	for (struct str rest = text; rest.len > 0;) {
		struct str from = rest, line = str_cut(&rest, '\n');
		struct marker marker;

		if (text_is_bibliography_heading(line))
			return;
		if (prose->typeset && first_item == NULL &&
		    (marker = marker_read(line)).number == 1 &&
		    byline_read(str_skip(from, marker.len)).initials)
			first_item = line.ptr;
	}
	prose->unheaded = first_item;
	if (first_item != NULL)
		return;
	prose->zone = ZONE_NOTES;
	if (is_mostly_references(prose, text))
		prose->zone = ZONE_LIST;
}

/* In TeX, blanks each comment.  A % that ends a line or is in a link stays. */
static void
tex_comments_blank(char *text, size_t len)
{
	bool in_comment = false;

	if (!text_has_any(str_make(text, len),
		"\\begin{thebibliography}|\\begin{document}"))
		return;
	for (size_t i = 0; i < len; i++) {
		in_comment = text[i] != '\n' &&
		    (in_comment ||
			(text[i] == '%' &&
			    (i == 0 || ascii_is_space(text[i - 1]))));
		if (in_comment)
			text[i] = ' ';
	}
}

static void
prose_begin(struct reflist *r)
{
	struct prose *prose = &r->prose;
	struct buf clean = { 0 };

	prose->begun = true;
	if (feed_rest(&r->feed).len > 0)
		tex_comments_blank(
		    r->feed.text.ptr + r->feed.at, feed_rest(&r->feed).len);
	prose->typeset =
	    pages_clean(feed_rest(&r->feed), &clean, &prose->lines);
	if (prose->typeset) {
		prose->first_line = r->feed.line;
		buf_free(&r->feed.text);
		r->feed.text = clean;
		r->feed.at = r->feed.searched = 0;
		r->feed.line = 1;
	}
	bibliography_find(prose, feed_rest(&r->feed));
}

unsigned long
prose_source_line(const struct prose *prose, unsigned long line)
{
	const uint32_t *lines = (const void *)prose->lines.ptr;

	return prose->first_line + lines[line - 1];
}

/* Reads the block that starts the window.  Says whether entry was filled in. */
static bool
block_read(struct reflist *r, struct window w, struct reference *entry)
{
	struct prose *prose = &r->prose;
	struct context context = { .references = r->references,
		.typeset = prose->typeset };
	struct cutter c;
	struct str text;
	bool found;

	if (w.text.ptr == prose->unheaded) {
		prose->zone = ZONE_BIBLIOGRAPHY;
		r->block.in_list = true;
	}
	c = cutter_make(prose, w.text);
	text = str_head(w.text, block_measure(&c, w.edge));
	text.len = second_paper_find(r, &c, text);
	w.text = str_skip(w.text, text.len);
	context.is_heading = c.own.mark == MARK_HEADING && c.own.len == 0;
	zone_update(prose, text);
	prose->fenced ^= str_starts(text, STR("```"));
	context.zone = prose->zone;
	context.ids_only = header_read(r, text, w.text) || prose->fenced;
	context.bare_cells = r->bare_cells;
	context.commented = r->commented;
	if (!(found = labelled_read(r, text, entry))) {
		block_start(&r->block, text, r->feed.line, context);
		found = block_next(&r->block, entry);
	}
	feed_take(&r->feed, text.len);
	return found;
}

bool
prose_next(struct reflist *r, struct reference *entry)
{
	if (!r->prose.begun)
		prose_begin(r);
	for (;;) {
		struct str rest = feed_rest(&r->feed);

		feed_take(&r->feed, scan_while(&rest, " \t\n\f").len);
		if (rest.len == 0)
			return false;
		if (bibtex_opens_clearly(rest)
			? bibtex_item_read(r, entry)
			: block_read(r,
			      feed_window(&r->feed, LIMIT_BLOCK_BYTES), entry))
			return true;
	}
}
