/*
 * The markup of running text, be it TeX, Markdown, HTML or XML, all understood
 * at once and only as far as references need: what starts an item, what heads a
 * bibliography, and which words are left when the markup is taken away.
 */

#include "reflist/private.h"
#include "tex/tex.h"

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
	{ "<article key", "</article", MARK_CITATION },
	{ "<inproceedings", "</inproceedings", MARK_CITATION },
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

/* A heading such as "2 Related Work" has no initials. */
static bool
line_lists_authors(struct str text)
{
	struct str line = str_limit(text, KIB);

	return byline_read(scan_until(&line, "\n")).initials;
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
	if (scan_while(s, " \t").len == 0 &&
	    (*number == 0 || !line_lists_authors(*s)))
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
	str_take_ci(&rest, ".. "); /* reStructuredText's */
	marker = marker_read_inline(rest);
	if (marker.mark == MARK_NONE)
		marker.mark = mark_take(&rest, &marker.number);
	if (marker.mark == MARK_NONE)
		return (struct marker){ 0 };
	marker.len += line.len - rest.len;
	return marker;
}

/* Removes what numbers a heading or sets it off, in any markup. */
static struct str
heading_words(struct str line)
{
	struct str rest;

	line = str_limit(line, 2 * HEADING_BYTES);
	while (scan_byte(&line, '<') || scan_byte(&line, '\\')) {
		scan_until(&line, ">{");
		scan_while(&line, ">{");
	}
	scan_while(&line, " \t\f#*_=0123456789.");
	rest = line;
	if (scan_while(&rest, "IVX").len > 0 && str_take_ci(&rest, ". "))
		line = rest;
	line = scan_until(&line, "<}");
	while (line.len > 0 && scan_is_in(line.ptr[line.len - 1], " *_=:."))
		line.len--;
	return line;
}

bool
text_is_bibliography_heading(struct str line)
{
	struct str words = heading_words(line);
	char joined[HEADING_BYTES];
	size_t len = 0;

	if (str_starts(str_trim(line), STR("\\begin{thebibliography}")))
		return true;

	/* Small capitals come out of a PDF as "R EFERENCES". */
	for (size_t i = 0; i < words.len && len < sizeof(joined); i++)
		if (words.ptr[i] != ' ')
			joined[len++] = words.ptr[i];

	/* A sentence may end with a line that says "references.". */
	return len > 0 && (joined[0] < 'a' || !text_has(line, ".")) &&
	    str_is_among(str_make(joined, len),
		"bibliografía bibliographie bibliography citedliterature literatur literaturecited literaturverzeichnis notesandreferences referencelist references referencesandnotes referencescited referencias références workscited");
}

bool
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
	return next.mark != MARK_NONE;
}

struct str
group_take(struct str *s, char opener, char closer)
{
	struct str rest = *s;
	size_t depth = 0;

	scan_while(&rest, " %\n");
	if (!scan_byte(&rest, opener))
		return STR_NONE;
	for (size_t i = 0; i < rest.len && i < LIMIT_ALIAS_BYTES; i++) {
		if (rest.ptr[i] == closer && depth == 0) {
			*s = str_skip(rest, i + 1);
			return str_head(rest, i);
		}
		if (rest.ptr[i] == '\\' &&
		    str_starts(str_skip(rest, i), STR("\\bibitem")))
			break;
		depth += rest.ptr[i] == '{';
		depth -= rest.ptr[i] == '}' && depth > 0;
	}
	return STR_NONE;
}

/*
 * Removes a command that only lays a reference out, and returns what stands for
 * it.  NULL for any other.
 */
static const char *
command_skip(struct str *s)
{
	struct str rest = str_skip(*s, 1), name = scan_letters(&rest, "@");

	if (name.len == 0 &&
	    (scan_byte(&rest, ' ') || scan_byte(&rest, '\n'))) {
		*s = rest;
		return " ";
	}
	if (str_is(name, "bysame") || str_is(name, "vrule")) {
		*s = rest;
		if (str_is(name, "vrule"))
			scan_until(s, ",{}\\");
		return "\u2014";
	}
	if (name.len == 0 || tex_is_known(name))
		return NULL;
	*s = rest;

	/* Their first argument is a label, or a second copy of the title. */
	if (str_is_among(name,
		"apacinsertmetastar apacrefatitle apacrefbtitle begin bibfield bibinfo bibitemshut end field label list name natexlab strng verb"))
		group_take(s, '{', '}');
	if (str_is(name, "natexlab"))
		return "";
	return str_is(name, "harvardand") || str_is(name, "BBA") ? " and "
								 : "\n";
}

/* Removes a tag and returns what stands for it, or returns NULL. */
static const char *
tag_skip(struct str *s)
{
	struct str tag = scan_count(s, markup_tag_length(*s)), name;

	if (tag.len == 0)
		return NULL;
	scan_while(&tag, "</");
	name = scan_letters(&tag, "");

	/* The "b" of Word's <b:Title> is a namespace. */
	if (scan_byte(&tag, ':'))
		name = scan_letters(&tag, "");
	return str_is_among(name,
		   "b em i italic math mi mn mo mrow msub msubsup msup mtext sc span strong style sub sup")
	    ? ""
	    : "\n";
}

const char *
glyph_spelling(char c)
{
	static const char *const cork[' '] = { [0x10] = "\n",
		"\n",
		[0x15] = "\u2013",
		"\u2014",
		[0x1b] = "ff",
		"fi",
		"fl",
		"ffi",
		"ffl" };

	return (uint8_t)c < COUNT(cork) ? cork[(uint8_t)c] : NULL;
}

static bool
is_small(char c)
{
	return c >= 'a' && c <= 'z';
}

/*
 * What stands for the end of a line.  A hyphen there between small letters most
 * often divides a word, and is dropped; a catalog would not find
 * "homo-geneous".
 */
static const char *
line_end_skip(struct buf *words, struct str next)
{
	struct str before = buf_str(words);

	while (scan_suffix(&before, " "))
		words->len--;
	if (!scan_suffix(&before, "-") || str_ends_ci(before, " "))
		return " ";
	if (words->len > 1 && is_small(words->ptr[words->len - 2]) &&
	    next.len > 0 && is_small(next.ptr[0]))
		words->len--;
	return "";
}

/* Removes layout from the start of *s and returns what stands for it. */
static const char *
layout_skip(struct buf *words, struct str *s)
{
	static const char *const boundaries[] = { "**", "``", "''", "\"", "|",
		"](", "][", "“", "”", "„", "«", "»", "// " };

	if (scan_byte(s, '\n'))
		return line_end_skip(words, *s);
	if (glyph_spelling(s->ptr[0]) != NULL)
		return glyph_spelling(scan_count(s, 1).ptr[0]);
	if (s->ptr[0] == '<')
		return tag_skip(s);
	if (s->ptr[0] == '\\')
		return command_skip(s);
	if (str_take_ci(s, "%\n") || scan_byte(s, '\f'))
		return "";
	for (size_t i = 0; i < COUNT(boundaries); i++)
		if (str_take_ci(s, boundaries[i]))
			return "\n";
	return scan_byte(s, '[') ? "\n" : NULL;
}

void
markup_move(struct buf *words, struct str *s, const char *end)
{
	while (s->ptr < end) {
		const char *meant =
		    ascii_is_alnum(s->ptr[0]) || s->ptr[0] == ' '
		    ? NULL
		    : layout_skip(words, s);

		if (meant != NULL)
			buf_add_cstr(words, meant);
		else /* A backslash protects the quote in \"o. */
			buf_add(words,
			    scan_count(s,
				s->ptr[0] == '\\' && s->ptr + 1 < end ? 2 : 1));
	}
	buf_add_byte(words, '\n');
}

void
markup_remove(struct buf *out, struct str text)
{
	markup_move(out, &text, text.ptr + text.len);
}
