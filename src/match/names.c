/*
 * Reads author lines, which are free text.  The first half of this file takes
 * one name apart.  The second finds where each name starts and ends, in three
 * kinds of line: arXiv's, the signed one that is made of it, and a reference's.
 */

#include "match/names.h"
#include "base/scan.h"
#include "base/text.h"
#include "match/private.h"
#include "match/words.h"
#include "tex/tex.h"

/* No person's name has more words. */
#define MAX_WORDS 12

struct words {
	struct str at[MAX_WORDS];
	size_t count;
};

/* Whether word is Jr, III or the like. */
static bool
name_is_suffix(struct str word)
{
	if (str_ends_ci(word, "."))
		word.len--;
	/* Numerals must be in capitals, as Ii is a Japanese family name. */
	return str_is_ci(word, "jr") || str_is_ci(word, "sr") ||
	    str_is(word, "II") || str_is(word, "III") || str_is(word, "IV");
}

static bool
is_lower(struct str word)
{
	str_take_ci(&word, "'"); /* as in "van 't" */
	return word.len > 0 && word.ptr[0] >= 'a' && word.ptr[0] <= 'z';
}

bool
name_is_particle(struct str word)
{
	static const char *const any_case[] = { "da", "dal", "dalla", "de",
		"degli", "dei", "del", "dell'", "della", "delle", "den", "der",
		"di", "dos", "du", "el", "la", "le", "st.", "ter", "van",
		"vanden", "vander", "von" };
	/* With a capital, these are more often given names. */
	static const char *const lower_case[] = { "'t", "af", "al", "ben",
		"bin", "das", "des", "do", "het", "ibn", "in", "las", "lo",
		"los", "op", "te", "ten", "v.", "vom", "zu", "zum", "zur" };

	return scan_is_listed(word, any_case, COUNT(any_case)) ||
	    (is_lower(word) &&
		scan_is_listed(word, lower_case, COUNT(lower_case)));
}

bool
name_is_collective(struct str word)
{
	static const char *const words[] = { "and", "association", "center",
		"centre", "collab", "collab.", "collaboration",
		"collaborations", "collaborators", "committee", "community",
		"consortium", "experiment", "foundation", "group", "initiative",
		"institute", "investigators", "laboratory", "network",
		"observatory", "project", "survey", "team", "university" };

	return scan_is_listed(word, words, COUNT(words)) ||
	    str_ends_ci(word, "-collaboration") ||
	    str_find_byte(word, ',') < word.len;
}

bool
name_is_initials(struct str word)
{
	size_t letters = 0;

	for (size_t i = 0; i < word.len; i++) {
		if (word.ptr[i] >= 'A' && word.ptr[i] <= 'Z')
			letters++;
		else if (strchr(".-~{}", word.ptr[i]) == NULL)
			return false;
	}
	return letters > 0 && letters <= 3 && !name_is_suffix(word);
}

bool
name_has_initials_last(struct str written)
{
	return name_is_initials(words_last(written));
}

static bool
is_others(struct str text)
{
	if (!str_take_ci(&text, "et"))
		return str_is(text, "others");
	str_take_ci(&text, ".");
	text = str_trim(text);
	return str_is_ci(text, "al") || str_is_ci(text, "al.");
}

/* Appends text with "J.P.Doe" spaced out, and no comma before a suffix. */
static void
add_spaced(struct buf *out, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		struct str rest = str_skip(text, i + 1);

		if (text.ptr[i] == ',' && rest.len <= sizeof(" III.") &&
		    name_is_suffix(str_trim(rest)))
			continue;
		buf_add_byte(out, text.ptr[i]);
		if (text.ptr[i] == '.' && rest.len > 0 &&
		    (ascii_is_alpha(rest.ptr[0]) ||
			(unsigned char)rest.ptr[0] >= 0x80))
			buf_add_byte(out, ' ');
	}
}

/* False if text is not the name of a person. */
static bool
words_split(struct words *words, struct str text)
{
	struct str word;

	while (str_next_word(&text, &word)) {
		if (words->count == MAX_WORDS || name_is_collective(word))
			return false;
		/* BibTeX takes a lone hyphen for a gap, not for a word. */
		if (word.ptr[0] == '-' && word.ptr[word.len - 1] == '-')
			return false;
		words->at[words->count++] = word;
	}
	return words->count > 0;
}

/* The words from first up to but not including end. */
static struct str
words_range(const struct words *words, size_t first, size_t end)
{
	const struct str *from = &words->at[first], *last;

	if (first == end)
		return STR("");
	last = &words->at[end - 1];
	return str_make(from->ptr, (size_t)(last->ptr - from->ptr) + last->len);
}

/* Whether the name is written as "Ivanov A. B.", "Ivanov AB" or "WU A". */
static bool
is_family_first(const struct words *words)
{
	for (size_t i = 1; i < words->count; i++)
		if (!name_is_initials(words->at[i]))
			return false;
	/* But the E of "Weinan E" is a family name. */
	if (words->count == 2 &&
	    (str_is(words->at[1], "E") || str_is(words->at[1], "O")))
		return false;
	return words->count > 1 && !str_ends_ci(words->at[0], ".") &&
	    (!name_is_initials(words->at[0]) ||
		words->at[1].len < words->at[0].len);
}

/* Where the family name starts, with any particle. */
static size_t
family_start(const struct words *words)
{
	size_t last = words->count - 1;

	for (size_t i = 0; i < last; i++) {
		struct str word = words->at[i];

		if (name_is_particle(word) && (i > 0 || is_lower(word)))
			return i;
		/* "Ortega y Gasset" is one family name. */
		if (i > 1 && (str_is(word, "y") || str_is(word, "i")))
			return i - 1;
	}
	return last;
}

static void
person_fill(struct name *name, struct words *words)
{
	size_t start, family;

	if (words->count > 2 && name_is_suffix(words->at[words->count - 1]))
		name->suffix = words->at[--words->count];
	if (is_family_first(words)) {
		name->family = words->at[0];
		name->given = words_range(words, 1, words->count);
		return;
	}
	family = start = family_start(words);
	while (family + 1 < words->count &&
	    name_is_particle(words->at[family]) && is_lower(words->at[family]))
		family++;
	name->given = words_range(words, 0, start);
	name->particle = words_range(words, start, family);
	name->family = words_range(words, family, words->count);
}

/* Whether braces hold the whole of written, which asks that it stay whole. */
static bool
is_braced(struct str written)
{
	size_t depth = 0;

	for (size_t i = 0; i < written.len; i++) {
		depth += written.ptr[i] == '{';
		if (depth == 0 || (written.ptr[i] == '}' && --depth == 0))
			return i > 0 && i + 1 == written.len;
	}
	return false;
}

void
name_parse(struct name *name, struct str written)
{
	struct buf text = { 0 };
	struct words words = { 0 };

	*name = (struct name){ .kind = NAME_PERSON };
	tex_to_unicode(&text, written);
	add_spaced(&name->storage, buf_str(&text));
	if (is_others(buf_str(&text))) {
		name->kind = NAME_OTHERS;
	} else if (!is_braced(written) &&
	    words_split(&words, buf_str(&name->storage))) {
		person_fill(name, &words);
	} else {
		name->kind = NAME_LITERAL;
		buf_set(&name->storage, buf_str(&text));
		name->family = buf_str(&name->storage);
	}
	buf_free(&text);
}

void
name_free(struct name *name)
{
	buf_free(&name->storage);
}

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

/* How many words text has, but for "van" and the like.  Di Wu has two. */
static size_t
name_length(struct str text)
{
	struct str word;
	size_t count = 0;

	while (str_next_word(&text, &word))
		count += !name_is_suffix(word) &&
		    (!name_is_particle(word) ||
			(count == 0 && word.ptr[0] < 'a'));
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
		(name_length(second) == 1 || name_has_initials_last(second)));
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
phrase_skip(struct str *rest, const char *phrase)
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

	if (!phrase_skip(&rest, "and"))
		return false;
	tail = str_trim(scan_until(&rest, ",;:("));
	return str_ends_ci(tail, " collaborations") && words_count(tail) <= 3 &&
	    !str_starts_ci(tail, "the ");
}

/* Reads the words that end a name, if *rest starts with such. */
static bool
joiner_read(struct name_splitter *s, struct str *rest)
{
	static const char *const joiners[] = { "and", "und", "&", "\\&",
		"&amp;", "for the", "on behalf of the", "on behalf of" };
	static const char *const others[] = { "et al", "et al.", "et. al",
		"et. al.", "et.al", "et.al.", "et~al", "et~al." };
	struct str from = *rest;

	for (size_t i = 0; i < COUNT(joiners); i++) {
		if (phrase_skip(rest, joiners[i])) {
			field_end(s);
			return true;
		}
	}
	for (size_t i = 0; i < COUNT(others); i++) {
		if (phrase_skip(rest, others[i])) {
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
			    !phrase_skip(&rest, "and");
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
	    !joins_collaborations(*rest) && joiner_read(s, rest))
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
piece_next(struct str *line)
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
		struct str piece = piece_next(&line);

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
