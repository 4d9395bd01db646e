/*
 * Takes the furniture of printed pages out of text such as pdftotext's, where a
 * form feed ends each page: line numbers, page numbers, and running heads and
 * feet.  Left in, they would land in the middle of titles and identifiers.
 */

#include <stdlib.h>

#include "reflist/private.h"

/* The lines at the top or foot of a page that may be furniture. */
#define EDGE_LINES 3

/* A head recurs within this many pages, as left and right ones may differ. */
#define HEAD_PERIOD 2

/* Text in which more lines are bare numbers than one in this many has line
 * numbers. */
#define NUMBERED_SHARE 8

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define NUMBER_DIGITS 5
#define MAX_LABEL 1000

/* Longer text is no paper, and its lines would take much memory. */
#define MAX_LINES (4 * MIB)

struct line {
	struct str text; /* trimmed */
	unsigned page;
	bool dropped;
};

struct pages {
	struct line *lines;
	size_t count;
	unsigned last_page;
	bool has_furniture; /* even if it has no form feed, as pasted text */
};

/* The value of a word that is a short number, or 0. */
static unsigned
number_of(struct str word)
{
	return word.len > 0 && word.len <= NUMBER_DIGITS &&
		text_digits(word) == word.len
	    ? scan_value(word)
	    : 0;
}

/* Whether a line is "Page 7", "Page 7 of 9" or "- 7 -", as nothing else is. */
static bool
is_page_label(struct str line)
{
	bool dashed = str_take_ci(&line, "- ") && scan_suffix(&line, " -");

	if ((!dashed && !str_take_ci(&line, "page ")) ||
	    scan_digits(&line).len == 0)
		return false;
	return line.len == 0 ||
	    (str_take_ci(&line, " of ") && number_of(line) > 0);
}

/* Whether a line at a page's edge is its number: "7", "7/9", "12:7" or "xi". */
static bool
is_page_number(struct str line)
{
	struct str first = scan_until(&line, "/:"), roman = first;

	if (scan_while(&roman, "ivx").len > 0)
		return roman.len + line.len == 0;
	return number_of(first) > 0 && first.ptr[0] != '0' &&
	    (line.len == 0 || number_of(str_skip(line, 1)) > 0);
}

static void
lines_split(struct pages *p, struct str text)
{
	for (size_t i = 0; i < p->count; i++) {
		struct str line = str_cut(&text, '\n');
		bool label = is_page_label(str_trim(line));

		p->last_page += str_find_byte(line, '\f') < line.len;
		p->lines[i] =
		    (struct line){ str_trim(line), p->last_page, label };
		p->has_furniture |= label;
	}
}

/* A line's first or last word. */
static struct str
end_word(struct str line, bool last)
{
	size_t n = 0;

	while (n < line.len && n <= NUMBER_DIGITS &&
	    !ascii_is_space(line.ptr[last ? line.len - 1 - n : n]))
		n++;
	return last ? str_skip(line, line.len - n) : str_head(line, n);
}

/* The next line that is not blank, or count. */
static size_t
line_after(const struct pages *p, size_t i)
{
	do
		i++;
	while (i < p->count && p->lines[i].text.len == 0);
	return i < p->count ? i : p->count;
}

static unsigned
margin_number(const struct pages *p, size_t i, bool last)
{
	return i < p->count ? number_of(end_word(p->lines[i].text, last)) : 0;
}

/*
 * Removes the numbers that count up at one end of three lines or more, unless
 * they are years.  Returns how many there were.
 */
static size_t
margin_strip(struct pages *p, bool last)
{
	size_t stripped = 0;
	unsigned before = 0;

	for (size_t i = 0, next; i < p->count; i = next) {
		struct line *line = &p->lines[i];
		struct str word = end_word(line->text, last);
		unsigned n = number_of(word);

		next = line_after(p, i);
		if (n == 0 ||
		    ((before == 0 || n != before + 1) &&
			((n >= 1900 && n <= 2099) ||
			    margin_number(p, next, last) != n + 1 ||
			    margin_number(p, line_after(p, next), last) !=
				n + 2)))
			continue;
		before = n;
		stripped++;
		line->text = str_trim(last
			? str_head(line->text, line->text.len - word.len)
			: str_skip(line->text, word.len));
		line->dropped = line->text.len == 0;
	}
	return stripped;
}

/* Whether the text has line numbers that stand on lines of their own. */
static bool
has_number_lines(const struct pages *p)
{
	size_t numbers = 0, filled = 0;

	for (size_t i = 0; i < p->count; i++) {
		filled += p->lines[i].text.len > 0;
		numbers += number_of(p->lines[i].text) > 0;
	}
	return numbers >= 3 && numbers * NUMBERED_SHARE > filled;
}

/* The number of a line that starts with "12." or "[12]", or 0. */
static unsigned
label_number(struct str line, bool *alone)
{
	bool bracketed = scan_byte(&line, '[');
	unsigned n = number_of(scan_digits(&line));

	if (n >= MAX_LABEL || !scan_byte(&line, bracketed ? ']' : '.'))
		return 0;
	*alone = line.len == 0;
	return *alone || line.ptr[0] == ' ' ? n : 0;
}

/*
 * Without -raw, pdftotext sets an item's number apart from the item, and often
 * before another one.  A blank line is more use there.
 */
static void
stray_labels_clear(struct pages *p)
{
	bool seen[MAX_LABEL + 1] = { 0 }, alone = false;

	for (size_t i = 0; i < p->count; i++)
		seen[label_number(p->lines[i].text, &alone)] = true;
	for (size_t i = 0; i + 1 < p->count; i++) {
		unsigned n = label_number(p->lines[i].text, &alone);

		if (n > 0 && alone && p->lines[i + 1].text.len == 0 &&
		    (p->lines[i].text.ptr[0] == '[' ||
			(seen[n - 1] && seen[n + 1])))
			p->lines[i].text.len = 0;
	}
}

/* Appends a line less its spaces and short numbers, which change by the page.
 */
static void
head_key_add(struct buf *key, struct str text)
{
	while (text.len > 0) {
		struct str digits;

		buf_add(key, scan_until(&text, " 0123456789"));
		if ((digits = scan_digits(&text)).len > strlen("999"))
			buf_add(key, digits);
		scan_while(&text, " ");
	}
}

/*
 * Walks in from the top or the foot of a page, which is the lines from first up
 * to end.  Drops its number, and whatever a page nearby had in the same place.
 */
static void
edge_strip(
    struct pages *p, size_t first, size_t end, bool foot, struct strmap *seen)
{
	struct buf key = { 0 };
	size_t depth = 0;

	buf_add_byte(&key, foot ? 'f' : 't');
	for (size_t n = 0; n < end - first && depth < EDGE_LINES; n++) {
		size_t i = foot ? end - 1 - n : first + n, earlier = i;
		struct line *line = &p->lines[i];
		struct str place;

		if (line->text.len == 0 || line->dropped)
			continue;
		if (is_page_number(line->text)) {
			line->dropped = depth == 0;
			continue;
		}
		depth++;
		buf_add_byte(&key, '\n');
		head_key_add(&key, str_limit(line->text, KIB));
		if ((place = strmap_get(seen, buf_str(&key))).ptr != NULL)
			memcpy(&earlier, place.ptr, sizeof(earlier));
		strmap_put(seen, buf_str(&key), str_make(&i, sizeof(i)));
		if (earlier == i ||
		    line->page - p->lines[earlier].page > HEAD_PERIOD ||
		    (depth == 1 && text_words(line->text) < 2 &&
			!text_is_bibliography_heading(line->text)))
			continue;
		line->dropped = true;

		/* The first "References" is the heading itself. */
		if (!text_is_bibliography_heading(p->lines[earlier].text))
			p->lines[earlier].dropped = true;
	}
	buf_free(&key);
}

/*
 * With few pages a head may not recur.  It may then be a line such as "Meeting
 * on Things, May 2025", which has a year and is no part of a sentence.
 */
static bool
is_lone_head(struct str text)
{
	struct str rest = text;

	return text.len > 0 && text.ptr[0] >= 'A' && text.ptr[0] <= 'Z' &&
	    ascii_is_alnum(text.ptr[text.len - 1]) && !text_has(text, ". ") &&
	    text_next_year(&rest) != 0 && !text_has_id(text) &&
	    byline_read(text).people == 0;
}

/* Whether a line ends with a word in small letters, and no punctuation. */
static bool
breaks_off(struct str text)
{
	struct str word = end_word(text, true);

	return word.len > 0 && text_words(text) > 1 && !text_is_link(text) &&
	    scan_while(&word, SMALL_LETTERS).len > 0 && word.len == 0;
}

/*
 * Or it shows itself by interrupting a sentence.  If one breaks off at this
 * line and goes on a few lines later, across a page's end or number, drops what
 * lies between.  Says whether it did.
 */
static bool
interruption_strip(struct pages *p, size_t first)
{
	size_t i = first, between = 0;
	bool numbered = false;

	if (!breaks_off(p->lines[first].text))
		return false;
	while ((i = line_after(p, i)) < p->count && between <= EDGE_LINES) {
		struct str text = p->lines[i].text;

		if (scan_is_in(text.ptr[0], SMALL_LETTERS) &&
		    !text_has(str_limit(text, HEADING_BYTES / 2), "doi:"))
			break;
		if (marker_read(text).mark == MARK_CITATION ||
		    breaks_off(text) ||
		    scan_is_in(text.ptr[text.len - 1], ",-"))
			return false;
		numbered |= is_page_number(text);
		between++;
	}

	/* With no other sign of a page, a lone number may be the sentence's
	 * own. */
	if (i == p->count || between == 0 || between > EDGE_LINES ||
	    (p->lines[i].page == p->lines[first].page &&
		(!numbered ||
		    (between == 1 && number_of(p->lines[i - 1].text) > 0))))
		return false;
	while (--i > first)
		p->lines[i].dropped = true;
	return true;
}

static void
edges_strip(struct pages *p)
{
	struct strmap seen = { 0 };

	for (size_t first = 0, end = 0; first < p->count; first = end) {
		struct line *top = &p->lines[first];

		while (end < p->count && p->lines[end].page == top->page)
			end++;
		edge_strip(p, first, end, false, &seen);
		edge_strip(p, first, end, true, &seen);
		top->dropped |= first > 0 && p->last_page <= 2 * HEAD_PERIOD &&
		    is_lone_head(top->text);
	}
	strmap_free(&seen);
}

/*
 * In a link that was set with room to stretch, pdftotext sees words: "10 . 1016
 * / j . jcp".  No sentence has a space before its full stop.
 */
static void
line_add(struct buf *out, struct str text)
{
	bool stretched = text_has(text, " . ") || str_ends_ci(text, " .") ||
	    text_has(text, " / ");

	for (size_t i = 0; i < text.len; i++) {
		struct str next = str_skip(text, i + 1);

		if (!stretched || text.ptr[i] != ' ' ||
		    !scan_is_in(next.ptr[0], "./_-") ||
		    (next.len > 1 && next.ptr[1] != ' ')) {
			buf_add_byte(out, text.ptr[i]);
		} else {
			buf_add_byte(out, next.ptr[0]);
			i += 2;
		}
	}
	buf_add_byte(out, '\n');
}

/* Blank lines next to furniture go with it, as they part nothing. */
static void
lines_join(const struct pages *p, struct buf *out, struct buf *numbers)
{
	bool blank = false, furniture = false;

	for (uint32_t i = 0; i < p->count; i++) {
		const struct line *line = &p->lines[i];

		furniture |=
		    line->dropped || (i > 0 && line->page != line[-1].page);
		blank |= line->text.len == 0;
		if (line->dropped || line->text.len == 0)
			continue;
		if (blank && !furniture) {
			buf_add_byte(out, '\n');
			buf_add(numbers, str_make(&i, sizeof(i)));
		}
		line_add(out, line->text);
		buf_add(numbers, str_make(&i, sizeof(i)));
		blank = furniture = false;
	}
}

bool
pages_clean(struct str text, struct buf *out, struct buf *lines)
{
	struct pages p = { 0 };
	bool numbered, typeset;

	for (struct str rest = text; rest.len > 0; str_cut(&rest, '\n'))
		p.count++;
	if (p.count == 0 || p.count > MAX_LINES)
		return false;
	p.lines = xcalloc(p.count, sizeof(*p.lines));
	lines_split(&p, text);
	numbered = has_number_lines(&p);

	/* Columns can carry a page's number into the middle of the page. */
	for (size_t i = 0; i < p.count; i++)
		p.lines[i].dropped |= number_of(p.lines[i].text) > 0 &&
		    (numbered ||
			(i > 0 && p.lines[i - 1].text.len == 0 &&
			    is_page_number(p.lines[i].text)));
	if (!numbered)
		numbered = margin_strip(&p, false) + margin_strip(&p, true) >
		    p.count / 2;
	for (size_t i = 0;
	     i < p.count && p.last_page <= HEAD_PERIOD && !numbered; i++)
		p.has_furniture |= interruption_strip(&p, i);
	if ((typeset = numbered || p.has_furniture || p.last_page > 0)) {
		edges_strip(&p);
		stray_labels_clear(&p);
		lines_join(&p, out, lines);
	}
	free(p.lines);
	return typeset;
}
