/*
 * Finds where each name of an author line starts and ends.  There are three
 * kinds of line: arXiv's, the signed one that is made of it, and a reference's.
 */

#include "match/names.h"
#include "alias/scan.h"
#include "base/text.h"
#include "match/words.h"
#include "tex/tex.h"

struct name_splitter {
	name_visit *visit;
	void *context;
	struct buf last;  /* the last name, which a suffix may yet follow */
	struct buf field; /* what has come since the last separator */
	bool unbalanced;  /* a bracket never closed, so none is trusted now */
	bool inverts;     /* "Ash, A." is one name */
	bool after_comma; /* only a comma separates last from field */
};

static bool
has_letter(struct str written)
{
	struct buf text = { 0 };
	bool found = false;

	tex_decode(&text, written);
	for (size_t i = 0; i < text.len && !found; i++)
		found = ascii_is_alpha(text.ptr[i]) ||
		    (unsigned char)text.ptr[i] > 0xc2;
	buf_free(&text);
	return found;
}

static void
last_visit(struct name_splitter *s)
{
	if (s->last.len > 0)
		s->visit(buf_str(&s->last), s->context);
	s->last.len = 0;
}

/* How many words text has that are not particles, such as "van". */
static size_t
name_length(struct str text)
{
	struct str word;
	size_t count = 0;

	while (str_next_word(&text, &word))
		count += !name_is_particle(word) && !name_is_suffix(word);
	return count;
}

/* Whether "first, second" is one name with its family name first. */
static bool
is_inverted(struct str first, struct str second)
{
	struct str word = STR(""), rest = second;

	while (str_next_word(&rest, &word))
		if (name_is_collective(word))
			return false;
	if (str_starts_ci(second, "et ") || str_is(second, "others") ||
	    str_ends_ci(first, "collaboration"))
		return false;
	return name_length(first) <= 1 ||
	    (!name_has_initials_last(first) &&
		(words_count(second) == 1 || name_has_initials_last(second)));
}

/* Puts given names before the family name that came last. */
static void
last_invert(struct name_splitter *s, struct str given)
{
	struct buf name = { 0 };

	text_collapse(&name, given);
	buf_add_byte(&name, ' ');
	buf_add(&name, buf_str(&s->last));
	buf_free(&s->last);
	s->last = name;
	last_visit(s);
}

static void
field_end(struct name_splitter *s)
{
	struct str field = str_trim(buf_str(&s->field));
	bool inverted = s->inverts && s->after_comma && s->last.len > 0 &&
	    is_inverted(buf_str(&s->last), field);

	if (s->last.len > 0 && name_is_suffix(field)) {
		buf_add(&s->last, STR(", "));
		buf_add(&s->last, field);
	} else if (inverted && has_letter(field)) {
		last_invert(s, field);
	} else if (has_letter(field)) {
		last_visit(s);
		text_collapse(&s->last, field);
	}
	s->field.len = 0;
	s->after_comma = false;
}

/*
 * Removes phrase from the start of *rest if no letter or hyphen continues it.
 */
static bool
phrase_take(struct str *rest, const char *phrase)
{
	struct str after = *rest;

	if (!str_take_ci(&after, phrase) ||
	    (after.len > 0 && strchr(" ,;(", after.ptr[0]) == NULL))
		return false;
	*rest = after;
	return true;
}

/* Whether rest is the "and" of "the ZETA and ETA Collaborations". */
static bool
joins_collaborations(struct str rest)
{
	struct str tail;

	if (!phrase_take(&rest, "and"))
		return false;
	tail = str_trim(scan_until(&rest, ",;:("));
	return str_ends_ci(tail, " collaborations") && words_count(tail) <= 3 &&
	    !str_starts_ci(tail, "the ");
}

/* Reads the words that end a name, if *rest starts with such. */
static bool
joiner_take(struct name_splitter *s, struct str *rest)
{
	static const char *const joiners[] = { "and", "&", "\\&", "&amp;",
		"for the", "on behalf of the", "on behalf of" };
	static const char *const others[] = { "et al", "et al.", "et. al",
		"et. al.", "et.al", "et.al.", "et~al", "et~al." };
	struct str from = *rest;

	for (size_t i = 0; i < COUNT(joiners); i++) {
		if (phrase_take(rest, joiners[i])) {
			field_end(s);
			return true;
		}
	}
	for (size_t i = 0; i < COUNT(others); i++) {
		if (phrase_take(rest, others[i])) {
			field_end(s);
			buf_add(
			    &s->field, str_head(from, from.len - rest->len));
			field_end(s);
			return true;
		}
	}
	return false;
}

/*
 * The length of the bracketed text that rest starts with.  A bracket that is
 * never closed reaches only to the next comma, so that later names are kept.
 */
static size_t
bracket_length(struct name_splitter *s, struct str rest, char closer)
{
	size_t depth = 1, i;

	for (i = 1; i < rest.len && !s->unbalanced; i++) {
		if (rest.ptr[i] == '\\')
			i++;
		else if (rest.ptr[i] == closer && --depth == 0)
			return i + 1;
		else if (rest.ptr[i] == rest.ptr[0] && rest.ptr[i] != closer)
			depth++;
	}
	s->unbalanced = true;
	for (i = 1; i < rest.len && rest.ptr[i] != ','; i++)
		if (rest.ptr[i] == closer)
			return i + 1;
	return i;
}

/* Whether text has two words before any separator or bracket. */
static bool
starts_full_name(struct str text)
{
	text = str_trim(text);
	for (size_t i = 0; i + 1 < text.len; i++) {
		if (strchr(",;([$", text.ptr[i]) != NULL)
			return false;
		if (text.ptr[i] == ' ' || text.ptr[i] == '.') {
			struct str rest = str_trim(str_skip(text, i + 1));

			return rest.len > 0 &&
			    strchr(",;([$", rest.ptr[0]) == NULL &&
			    !phrase_take(&rest, "and");
		}
	}
	return false;
}

/* Skips an affiliation, a nickname or a footnote mark. */
static void
remark_skip(struct name_splitter *s, struct str *rest, char closer)
{
	*rest = str_skip(*rest, bracket_length(s, *rest, closer));
	/* Between two full names, it stands where a comma was forgotten. */
	if (starts_full_name(*rest) && starts_full_name(buf_str(&s->field)))
		field_end(s);
}

/* The length of what rest starts with and no separator can be inside of. */
static size_t
unit_length(struct name_splitter *s, struct str rest)
{
	size_t n = 1;

	if (rest.ptr[0] == '{')
		return bracket_length(s, rest, '}');
	if (rest.ptr[0] == '\\' && rest.len > 1)
		return 2;
	if (rest.ptr[0] != '&')
		return 1;
	while (
	    n < rest.len && (ascii_is_alnum(rest.ptr[n]) || rest.ptr[n] == '#'))
		n++;
	return n > 1 && n < rest.len && rest.ptr[n] == ';' ? n + 1 : 1;
}

static void
splitter_step(struct name_splitter *s, struct str *rest)
{
	char c = rest->ptr[0];

	if ((s->field.len == 0 || s->field.ptr[s->field.len - 1] == ' ') &&
	    !joins_collaborations(*rest) && joiner_take(s, rest))
		return;
	if (c == ',' || c == ';' || c == ':') {
		field_end(s);
		s->after_comma = c == ',';
		*rest = str_skip(*rest, 1);
	} else if (c == '(' || c == '[') {
		remark_skip(s, rest, c == '(' ? ')' : ']');
	} else if (str_starts(*rest, STR("$^")) ||
	    str_starts(*rest, STR("${}^"))) {
		remark_skip(s, rest, '$');
	} else {
		size_t len = unit_length(s, *rest);

		/* Spaces left by remarks must not pile up. */
		if (c != ')' &&
		    (c != ' ' ||
			(s->field.len > 0 &&
			    s->field.ptr[s->field.len - 1] != ' ')))
			buf_add(&s->field, str_head(*rest, len));
		*rest = str_skip(*rest, len);
	}
}

static void
line_split(struct str line, bool inverts, name_visit *visit, void *context)
{
	struct name_splitter s = {
		.visit = visit, .context = context, .inverts = inverts
	};
	struct buf collapsed = { 0 };

	text_collapse(&collapsed, line);
	for (struct str rest = buf_str(&collapsed); rest.len > 0;)
		splitter_step(&s, &rest);
	field_end(&s);
	last_visit(&s);
	buf_free(&collapsed);
	buf_free(&s.last);
	buf_free(&s.field);
}

void
names_each(struct str line, name_visit *visit, void *context)
{
	line_split(line, false, visit, context);
}

/*
 * The part of a piece of the signed line that lies outside brackets which
 * opened in another piece: of "USA) and Bo Sample (2", "and Bo Sample (2".
 * Sets *broken if a bracket opens or closes in another piece.
 */
static struct str
piece_outside(struct str piece, bool *broken)
{
	size_t depth = 0, start = 0;

	for (size_t i = 0; i < piece.len; i++) {
		if (piece.ptr[i] == '(')
			depth++;
		else if (piece.ptr[i] == ')' && depth > 0)
			depth--;
		else if (piece.ptr[i] == ')')
			start = i + 1;
	}
	*broken |= depth > 0 || start > 0;
	piece = str_trim(str_skip(piece, start));
	/* "(2) Lunar Institute" is an item of the list of affiliations. */
	return str_starts(piece, STR("(")) ? STR("") : piece;
}

/* Whether a piece with no bracket reads as part of an address. */
static bool
piece_is_address(struct str piece)
{
	static const char *const stems[] = { "academ", "center", "centre",
		"centro", "college", "depart", "dept", "dipart", "division",
		"ecole", "facul", "inst.", "instit", "istit", "laborat",
		"national", "observat", "physi", "research", "school", "scien",
		"united", "univ" };
	struct str word;
	size_t words = 0;

	for (; str_next_word(&piece, &word); words++) {
		if (ascii_is_digit(word.ptr[word.len - 1]) ||
		    str_is(word, "of"))
			return true;
		for (size_t i = 0; i < COUNT(stems); i++)
			if (str_starts_ci(word, stems[i]))
				return true;
	}
	return words == 1;
}

static bool
has_byte(struct str s, char c)
{
	return s.len > 0 && memchr(s.ptr, c, s.len) != NULL;
}

/* Whether s has "and ".  memmem would slow every row of a bulk look-up. */
static bool
has_and(struct str s)
{
	for (size_t i = str_find_byte(s, 'd'); i + 1 < s.len;
	     i += 1 + str_find_byte(str_skip(s, i + 1), 'd'))
		if (s.ptr[i + 1] == ' ' && i >= 2 && s.ptr[i - 1] == 'n' &&
		    s.ptr[i - 2] == 'a')
			return true;
	return false;
}

/* Removes the next piece of the signed line, with any "Jr." that follows. */
static struct str
piece_take(struct str *line)
{
	struct str piece = str_trim(str_cut(line, ',')), rest = *line, next;

	if (piece.len == 0 || rest.len < strlen("Jr") ||
	    strchr("IJSjs", rest.ptr[rest.ptr[0] == ' ']) == NULL)
		return piece;
	next = str_trim(str_cut(&rest, ','));
	if (next.len <= strlen("III.") && name_is_suffix(next)) {
		piece.len = (size_t)(next.ptr - piece.ptr) + next.len;
		*line = rest;
	}
	return piece;
}

void
names_each_signed(struct str line, name_visit *visit, void *context)
{
	bool brackets = has_byte(line, '(') || has_byte(line, ')');
	bool plain = !brackets && !has_and(line), broken = false;

	for (struct str rest = line; brackets && rest.len > 0;)
		piece_outside(str_cut(&rest, ','), &broken);
	while (line.len > 0) {
		struct str piece = piece_take(&line);

		if (plain &&
		    (piece.len > 1 || (piece.len > 0 && piece.ptr[0] != ':')))
			visit(piece, context);
		else if (!broken || has_byte(piece, '(') ||
		    has_byte(piece, ')') || !piece_is_address(piece))
			names_each(
			    piece_outside(piece, &broken), visit, context);
	}
}

/* Whether the pieces between commas are in order, as in the signed line. */
static bool
line_is_sorted(struct str line)
{
	struct str last = STR("");

	while (line.len > 0) {
		struct str piece = str_trim(str_cut(&line, ','));

		if (str_compare(last, piece) > 0)
			return false;
		last = piece;
	}
	return true;
}

void
names_each_cited(struct str line, name_visit *visit, void *context)
{
	if (has_byte(line, '(') && line_is_sorted(line))
		names_each_signed(line, visit, context);
	else
		line_split(line, true, visit, context);
}
