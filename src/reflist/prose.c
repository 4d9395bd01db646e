/*
 * Running text: .bbl, .tex, Markdown, HTML, the output of pdftotext, and tagged
 * or XML exports.  No format has a parser.  The text is only cut into blocks,
 * at blank lines and at the markers that start an item in any of them, and
 * block.c makes entries of each block.
 */

#include "alias/scan.h"
#include "match/names.h"
#include "reflist/format.h"
#include "reflist/text_ids.h"

/* How far a numbered reference may run over page breaks to the next. */
#define ITEM_BYTES 1500

/* The longest label in square brackets. */
#define LABEL_BYTES 60

static const struct {
	const char *opener, *closer;
	enum mark mark;
} inline_markers[] = {
	{ "\\bibitem", "\\end{thebib", MARK_CITATION },
	{ "\\bib{", "\\end{bib", MARK_CITATION },
	{ "\\harvarditem", "\\end{thebib", MARK_CITATION },
	{ "\\entry", "\\endentry", MARK_CITATION },
	{ "\\item", "\\end{", MARK_BULLET },
	{ "<li", "</li", MARK_BULLET },
	{ "<dt", "</dl", MARK_BULLET },
	{ "<tr", "</tr", MARK_ROW },
	{ "<b:source", "</b:source", MARK_CITATION },
	{ "<biblstruct", "</biblstruct", MARK_CITATION },
	{ "<citation", "</citation", MARK_CITATION },
	{ "<entry", "</entry", MARK_CITATION },
	{ "<item", "</item", MARK_CITATION },
	{ "<mods", "</mods", MARK_CITATION },
	{ "<pubmedarticle", "</pubmedarticle", MARK_CITATION },
	{ "<record", "</record", MARK_CITATION },
	{ "<ref", "</ref", MARK_CITATION },
};

struct prose {
	bool begun;
	bool has_bibliography;
	uint64_t bibliography; /* the offset of its heading */
	bool fenced;           /* within a Markdown code block */
};

/* Whether text starts with the whole name of this command or tag. */
static bool
starts_with_name(struct str text, const char *name)
{
	return str_take_ci(&text, name) &&
	    (text.len == 0 || scan_is_in(name[strlen(name) - 1], "{b") ||
		!(ascii_is_alpha(text.ptr[0]) ||
		    scan_is_in(text.ptr[0], "-_:")));
}

/* The marker of a command or a tag, which counts anywhere in a line. */
static struct marker
marker_read_inline(struct str text)
{
	struct marker marker = { 0 };
	struct str rest = text;

	for (size_t i = 0;
	     i < COUNT(inline_markers) && marker.mark == MARK_NONE; i++) {
		if (!starts_with_name(text, inline_markers[i].opener))
			continue;
		marker.mark = inline_markers[i].mark;
		marker.closer = inline_markers[i].closer;
	}

	/* A tag stays, as its attributes may hold an identifier. */
	if (marker.mark == MARK_NONE || !scan_byte(&rest, '\\'))
		return marker;
	scan_letters(&rest, "");
	if (marker.mark == MARK_CITATION) {
		group_take(&rest, '[', ']');
		if (str_starts_ci(text, "\\harvarditem")) {
			group_take(&rest, '{', '}');
			group_take(&rest, '{', '}');
		}
		marker.key = group_take(&rest, '{', '}');
		scan_while(&marker.key, "%\n");
	}
	marker.len = text.len - rest.len;
	return marker;
}

static bool
space_take(struct str *s)
{
	return s->len == 0 || s->ptr[0] == '\n' || scan_while(s, " \t").len > 0;
}

/* Removes "[12] ", "[ES20] ", "[Example et al., 2020] " or "[^3]: ". */
static bool
citation_label_take(struct str *s, unsigned *number)
{
	struct str rest = *s, label;
	uint64_t value;

	if (!scan_byte(&rest, '['))
		return false;
	scan_byte(&rest, '^');
	label = str_limit(rest, LABEL_BYTES);
	label = scan_until(&label, "[]");
	rest = str_skip(rest, label.len);
	if ((label.len > 12 && !text_has(label, ", ")) ||
	    text_digits(label) == 0 || text_digits(label) > 6 ||
	    text_has_id(label) || !scan_byte(&rest, ']'))
		return false;
	scan_byte(&rest, ':');
	if (!space_take(&rest))
		return false;
	*number = str_to_uint(label, 999999, &value) ? (unsigned)value : 0;
	*s = rest;
	return true;
}

/* A heading such as "Related Work" has no punctuation. */
static bool
line_lists_authors(struct str text)
{
	struct str line = scan_until(&text, "\n"), rest = line;

	return scan_until(&rest, ".,").len < line.len &&
	    text_may_start_with_author(line);
}

/* Removes "12.", "12)" or "(12)"; or "12" alone, if authors follow it. */
static bool
item_number_take(struct str *s, unsigned *number)
{
	struct str rest = *s;
	bool bracketed = scan_byte(&rest, '(');
	struct str digits = scan_digits(&rest);

	if (digits.len == 0 || digits.len > (bracketed ? 3 : 6))
		return false;
	if (!scan_byte(&rest, ')') &&
	    (bracketed ||
		!(scan_byte(&rest, '.') ||
		    (digits.len <= 3 && line_lists_authors(rest)))))
		return false;
	*number = scan_value(digits);
	*s = rest;
	return true;
}

static enum mark
mark_take(struct str *s, unsigned *number)
{
	static const char *const record_starts[] = { "%0 ", "PMID- ", "PT J",
		"PT C", "RT Journal" };

	for (size_t i = 0; i < COUNT(record_starts); i++) {
		if (str_starts(*s, str_from(record_starts[i]))) {
			scan_until(s, " ");
			return MARK_TAGGED;
		}
	}
	/* ADS and refer open a record with tags that also occur within one. */
	if ((str_starts(*s, STR("%R ")) || str_starts(*s, STR("%A "))) &&
	    text_has(str_limit(*s, ITEM_BYTES), "\n%T ")) {
		scan_until(s, " ");
		*number = 1;
		return MARK_TAGGED;
	}
	if (citation_label_take(s, number))
		return MARK_CITATION;
	if (scan_byte(s, '|'))
		return MARK_ROW;
	if (scan_while(s, "#").len > 0)
		return space_take(s) ? MARK_HEADING : MARK_NONE;
	if (!item_number_take(s, number) &&
	    !(scan_byte(s, '-') || scan_byte(s, '*') || scan_byte(s, '+') ||
		str_take_ci(s, "•")))
		return MARK_NONE;
	if (scan_while(s, " \t").len == 0)
		return MARK_NONE;
	if (!str_take_ci(s, "[ ] "))
		str_take_ci(s, "[x] ");
	return MARK_BULLET;
}

struct marker
marker_read(struct str line)
{
	struct str rest = line;
	struct marker marker;

	scan_while(&rest, " \t\f>");
	marker = marker_read_inline(rest);
	if (marker.mark == MARK_NONE)
		marker.mark = mark_take(&rest, &marker.number);
	if (marker.mark == MARK_NONE)
		return (struct marker){ 0 };
	marker.len += line.len - rest.len;
	return marker;
}

/* Whether word could be a name or an initial.  "DOI" and "arXiv" could not. */
static bool
is_name(struct str word)
{
	static const char *const others[] = { "accessed", "available", "doi",
		"figure", "in", "isbn", "issn", "publisher", "retrieved", "url",
		"section", "table", "the", "we" };
	struct str letters = word;

	return word.len > 0 &&
	    ((word.ptr[0] >= 'A' && word.ptr[0] <= 'Z') ||
		(uint8_t)word.ptr[0] >= 0x80) &&
	    text_digits(word) == 0 && !text_has(word, ":") &&
	    !scan_is_listed(scan_letters(&letters, ""), others, COUNT(others));
}

static bool
is_name_part(struct str word)
{
	static const char *const particles[] = { "da", "de", "del", "den",
		"der", "di", "van", "von" };

	return is_name(word) ||
	    scan_is_listed(word, particles, COUNT(particles));
}

bool
text_may_start_with_author(struct str text)
{
	struct str word;

	return scan_word(&text, " ~\n", &word) && is_name_part(word) &&
	    scan_word(&text, " ~\n(", &word) &&
	    (is_name_part(word) || text_next_year(&word) != 0);
}

bool
text_starts_with_names(struct str text)
{
	struct str word;

	for (size_t n = 1; n <= 4 && scan_word(&text, " ~\n", &word); n++) {
		bool ends = str_ends_ci(word, ",") ||
		    (word.len > 3 && str_ends_ci(word, "."));
		bool stop;

		if (n > 1 && str_is(word, "et"))
			return true;
		if (n > 1 && (str_is(word, "and") || str_is(word, "&")))
			ends = true;
		else if (!is_name_part(word))
			return false;
		if (!ends)
			continue;
		stop = str_ends_ci(word, ".");
		if (!scan_word(&text, " ~\n(", &word))
			return false;
		if (!is_name(word))
			return (n > 1 ||
				   scan_is_in(word.ptr[word.len - 1], ".,)")) &&
			    text_next_year(&word) != 0;
		/* "Acta Phys. Polon." and "Comput. Logic" are journals. */
		if (stop)
			return n > 1 && !str_ends_ci(word, ".");
		return n > 1 || word.len <= 5 ||
		    scan_is_in(word.ptr[word.len - 1], ".,");
	}
	return false;
}

bool
text_ends_with_year(struct str text)
{
	struct str year;

	text = str_trim(text);
	if (!scan_suffix(&text, ".") || text.len < 8)
		return false;
	text.len -= ascii_is_alpha(text.ptr[text.len - 1]);
	year = str_skip(text, text.len - 4);
	text.len -= 4;

	if (text_next_year(&year) == 0 ||
	    !ascii_is_space(text.ptr[text.len - 1]))
		return false;

	/* After "Ash. " or "Ash, A., ", it is the year that follows the
	 * authors. */
	text.len--;
	return !str_ends_ci(text, ".") && !str_ends_ci(text, " al.,") &&
	    !(scan_suffix(&text, ".,") && name_has_initials_last(text));
}

bool
text_is_bibliography_heading(struct str line)
{
	static const char *const titles[] = { "bibliography",
		"literature cited", "references", "references and notes",
		"works cited" };

	scan_while(&line, " \t\f#*0123456789.");
	if (str_starts(line, STR("\\begin{thebibliography}")))
		return true;
	return scan_is_listed(
		   str_trim(scan_letters(&line, " ")), titles, COUNT(titles)) &&
	    scan_while(&line, "*:").len < 4 && line.len == 0;
}

/* The offset of the first bibliography's heading, or text.len. */
static size_t
bibliography_find(struct str text)
{
	for (struct str rest = text; rest.len > 0;) {
		struct str line = str_cut(&rest, '\n');

		if (text_is_bibliography_heading(line))
			return (size_t)(line.ptr - text.ptr);
	}
	return text.len;
}

/*
 * Whether a new reference starts between two lines that have no marker, as in
 * an author-year list that has lost its hanging indent.
 */
static bool
is_unmarked_start(struct str before, struct str line, bool bibliography)
{
	struct str rest = before, last = before, first = line;
	bool linked;

	if (!is_name(scan_until(&first, " ")))
		return false;
	if (bibliography && text_ends_with_year(before))
		return true;
	if (before.len > ITEM_BYTES)
		return false;
	while (last.len > 0 && !ascii_is_space(last.ptr[last.len - 1]))
		last.len--;
	last = str_skip(before, last.len);
	linked = text_is_link(last) || text_has_id(last);

	/* A paper a line: each has some words, and ends with its link. */
	if (linked && !text_has(before, "\n") && text_words(before) > 3 &&
	    text_words(line) > 3 && text_has_id(line))
		return true;
	if (text_next_year(&rest) == 0)
		return false;
	if (bibliography && linked && str_ends_ci(last, "."))
		return true;
	return (linked || (last.len > 3 && str_ends_ci(last, "."))) &&
	    text_starts_with_names(line) &&
	    (bibliography || text_starts_with_names(before));
}

/* Whether the line after a block's text so far starts another block. */
static bool
line_starts_block(
    struct marker own, struct str before, struct str rest, bool bibliography)
{
	struct str line = str_head(rest, str_find_byte(rest, '\n'));
	struct marker next = marker_read(rest);

	if (own.mark == MARK_HEADING || own.mark == MARK_ROW ||
	    str_trim(line).len == 0 || str_starts(str_trim(line), STR("```")) ||
	    bibtex_opens_clearly(rest) || text_is_bibliography_heading(line))
		return true;
	if (own.mark == MARK_TAGGED)
		return next.mark == MARK_TAGGED && next.number == 0;

	/* A wrapped line may well start with "2019. " or "90. ". */
	if (next.mark == MARK_BULLET && next.number > 1)
		return own.mark == MARK_BULLET &&
		    (own.number == 0 ? next.number < 1900 || next.number > 2099
				     : next.number + 1 >= own.number &&
				next.number <= own.number + 20);
	return next.mark != MARK_NONE ||
	    (own.mark == MARK_NONE &&
		is_unmarked_start(before, line, bibliography));
}

/* Where "[13]" follows "[12]" closely, whatever lies between.  Else 0. */
static size_t
successor_find(struct str text, struct marker own)
{
	struct str rest = str_limit(text, ITEM_BYTES);

	if (own.mark != MARK_CITATION || own.number == 0)
		return 0;
	for (str_cut(&rest, '\n'); rest.len > 0; str_cut(&rest, '\n')) {
		struct marker next = marker_read(rest);

		if (next.mark == MARK_CITATION)
			return next.number == own.number + 1
			    ? (size_t)(rest.ptr - text.ptr)
			    : 0;
		if (next.mark != MARK_NONE && next.number == 0)
			break;
	}
	return 0;
}

/* Whether a command or a tag ends the block.  An item may hold a <div>. */
static bool
markup_starts_block(struct marker own, struct str rest, bool starts_line)
{
	static const char *const breaks[] = { "<p", "<div", "<h1", "<h2", "<h3",
		"<h4", "\\begin{thebib", "\\section", "\\subsection" };
	struct marker next = marker_read_inline(rest);

	if (own.closer != NULL)
		return starts_with_name(rest, own.closer) ||
		    (next.mark != MARK_NONE &&
			(own.mark != MARK_CITATION ||
			    next.closer == own.closer));
	for (size_t i = 0;
	     i < COUNT(breaks) && (own.mark == MARK_NONE || starts_line); i++)
		if (starts_with_name(rest, breaks[i]))
			return true;
	return next.mark != MARK_NONE && own.mark != MARK_TAGGED;
}

/* The length of the block that starts a window. */
static size_t
block_measure(struct window w, bool bibliography)
{
	struct str text = w.text, head = str_limit(text, ITEM_BYTES);
	struct marker own = marker_read(text);
	size_t end = successor_find(text, own);

	if (end > 0)
		return end;
	if (str_starts(text, STR("```")) ||
	    text_is_bibliography_heading(scan_until(&head, "\n")))
		own.mark = MARK_HEADING;
	for (end = own.len > 0 ? own.len : 1; end < text.len; end++) {
		char c = text.ptr[end];

		if (c == '\n' && own.closer == NULL &&
		    line_starts_block(own, str_head(text, end),
			str_skip(text, end + 1), bibliography))
			return end;
		if ((c == '<' || c == '\\') && end > own.len &&
		    markup_starts_block(
			own, str_skip(text, end), text.ptr[end - 1] == '\n'))
			return end;
	}

	/* It is too long, so cut it where that splits no identifier. */
	for (size_t i = end; w.edge == EDGE_LIMIT && i > end / 2; i--)
		if (scan_is_in(text.ptr[i - 1], "\n\",") ||
		    (i < end - LIMIT_ALIAS_BYTES && text.ptr[i - 1] == ' '))
			return i;
	return end;
}

/* Notes what a table's header says.  Returns whether the block is one. */
static bool
header_note(struct reflist *r, struct str block, struct str after)
{
	static const char *const names[] = { "arxiv", "eprint", " id " };

	scan_byte(&after, '\n');
	if (marker_read(block).mark != MARK_ROW ||
	    !(text_has(block, "<th") ||
		(text_has(scan_while(&after, "|:- "), "-") &&
		    scan_until(&after, "\n").len == 0)))
		return false;
	r->bare_cells = text_has_any(block, names, COUNT(names));
	r->commented = header_has_comments(block);
	return true;
}

static void
block_read(struct reflist *r, struct prose *prose, struct window w)
{
	bool past = r->feed.offset >= prose->bibliography;
	struct setting setting = { .references = r->references,
		.body = prose->has_bibliography && !past,
		.bibliography = prose->has_bibliography && past };
	struct str text =
	    scan_count(&w.text, block_measure(w, setting.bibliography));

	prose->fenced ^= str_starts(text, STR("```"));
	setting.wanted = !header_note(r, text, w.text) && !prose->fenced;
	setting.bare_cells = r->bare_cells;
	setting.commented = r->commented;
	block_start(&r->block, text, r->feed.line, setting);
	feed_take(&r->feed, text.len);
}

static enum reader_result
prose_next(struct reflist *r, struct reference *entry)
{
	struct prose *prose = r->state;

	if (!prose->begun) {
		struct window w =
		    feed_window(&r->feed, LIMIT_BIBLIOGRAPHY_SEARCH_BYTES);

		if (w.edge == EDGE_OPEN)
			return READER_HUNGRY;
		prose->bibliography = bibliography_find(w.text);
		prose->has_bibliography = prose->bibliography < w.text.len;
		prose->bibliography += r->feed.offset;
		prose->begun = true;
	}
	while (!block_next(&r->block, entry)) {
		struct window w = feed_window(&r->feed, LIMIT_BLOCK_BYTES);
		size_t space = scan_while(&w.text, " \t\n\f").len;
		enum bibtex_step step;

		if (w.edge == EDGE_OPEN || space + w.text.len == 0)
			return READER_HUNGRY;
		if (space > 0) {
			feed_take(&r->feed, space);
		} else if (!bibtex_opens_clearly(w.text)) {
			block_read(r, prose, w);
		} else if ((step = bibtex_item_read(r, entry)) !=
		    BIBTEX_SILENT) {
			return step == BIBTEX_ENTRY ? READER_ENTRY
						    : READER_HUNGRY;
		}
	}
	return READER_ENTRY;
}

const struct format format_prose = { .state_size = sizeof(struct prose),
	.next = prose_next };
