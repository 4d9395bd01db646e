/* Finds where each name of an author line starts and ends. */

#include "match/names.h"
#include "base/text.h"
#include "tex/tex.h"

struct splitter {
	void (*visit)(struct str name, void *context);
	void *context;
	struct buf cached; /* the last name, which a suffix may yet follow */
	struct buf field;  /* what has come since the last separator */
	bool unbalanced;   /* a bracket never closed, so none is trusted now */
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
cached_visit(struct splitter *s)
{
	if (s->cached.len > 0)
		s->visit(buf_str(&s->cached), s->context);
	s->cached.len = 0;
}

static void
field_end(struct splitter *s)
{
	struct str field = str_trim(buf_str(&s->field));

	if (s->cached.len > 0 && name_is_suffix(field)) {
		buf_add(&s->cached, STR(", "));
		buf_add(&s->cached, field);
	} else if (has_letter(field)) {
		cached_visit(s);
		text_collapse(&s->cached, field);
	}
	s->field.len = 0;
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

/* Reads the words that end a name, if *rest starts with such. */
static bool
joiner_take(struct splitter *s, struct str *rest)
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
bracket_length(struct splitter *s, struct str rest, char closer)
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
aside_skip(struct splitter *s, struct str *rest, char closer)
{
	*rest = str_skip(*rest, bracket_length(s, *rest, closer));
	/* Between two full names, it stands where a comma was forgotten. */
	if (starts_full_name(*rest) && starts_full_name(buf_str(&s->field)))
		field_end(s);
}

/* The length of what rest starts with and no separator can be inside of. */
static size_t
unit_length(struct splitter *s, struct str rest)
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
splitter_step(struct splitter *s, struct str *rest)
{
	char c = rest->ptr[0];

	if ((s->field.len == 0 || s->field.ptr[s->field.len - 1] == ' ') &&
	    joiner_take(s, rest))
		return;
	if (c == ',' || c == ';' || c == ':') {
		field_end(s);
		*rest = str_skip(*rest, 1);
	} else if (c == '(' || c == '[') {
		aside_skip(s, rest, c == '(' ? ')' : ']');
	} else if (str_starts(*rest, STR("$^")) ||
	    str_starts(*rest, STR("${}^"))) {
		aside_skip(s, rest, '$');
	} else {
		size_t len = unit_length(s, *rest);

		/* Spaces left by asides must not pile up. */
		if (c != ')' &&
		    (c != ' ' ||
			(s->field.len > 0 &&
			    s->field.ptr[s->field.len - 1] != ' ')))
			buf_add(&s->field, str_head(*rest, len));
		*rest = str_skip(*rest, len);
	}
}

void
names_each(struct str line, void (*visit)(struct str name, void *context),
    void *context)
{
	struct splitter s = { .visit = visit, .context = context };
	struct buf collapsed = { 0 };

	text_collapse(&collapsed, line);
	for (struct str rest = buf_str(&collapsed); rest.len > 0;)
		splitter_step(&s, &rest);
	field_end(&s);
	cached_visit(&s);
	buf_free(&collapsed);
	buf_free(&s.cached);
	buf_free(&s.field);
}

void
names_each_signed(struct str line,
    void (*visit)(struct str name, void *context), void *context)
{
	struct str name = STR_NONE;

	while (line.len > 0) {
		struct str part = str_trim(str_cut(&line, ','));

		if (name.len > 0 && part.len > 0 &&
		    part.len <= strlen("III.") && name_is_suffix(part)) {
			name.len = (size_t)(part.ptr - name.ptr) + part.len;
			continue;
		}
		if (name.len > 0)
			visit(name, context);
		name = part;
	}
	if (name.len > 0)
		visit(name, context);
}
