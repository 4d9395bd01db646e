/* Spots identifiers, whole or damaged, in text that holds other things too. */

#include "reflist/text_ids.h"

static bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

/* Whether the first byte of s, which follows `before`, parts two words. */
static bool
is_word_break(char before, struct str s)
{
	struct str after = str_skip(s, 1);
	char next = after.len > 0 ? after.ptr[0] : ' ';

	switch (s.ptr[0]) {
	case '~':
		return before != '/';
	case '"':
		return true;
	case '}':
		return next == '{';
	case ']':
		return next == '(';
	case '[':
		return ascii_is_digit(before);
	case '<':
		return next == '/' || ascii_is_alpha(next);
	case '>':
		return ascii_is_alpha(before) || before == '"';
	case ',':
	case ';':
		return str_starts_ci(after, "http") ||
		    str_starts_ci(after, "arxiv");
	default:
		return false;
	}
}

void
text_ids_prepare(struct buf *out, struct str text)
{
	bool in_command = false;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		/* A command's name stays, as a word: \arxiv is a label. */
		if (in_command && !ascii_is_alpha(c)) {
			buf_add_byte(out, ' ');
			in_command = false;
		}
		if (c == '\\')
			in_command =
			    i + 1 < text.len && ascii_is_alpha(text.ptr[i + 1]);
		if ((c == '\\' && in_command) ||
		    is_word_break(
			i > 0 ? text.ptr[i - 1] : ' ', str_skip(text, i)))
			buf_add_byte(out, ' ');
		else if (!is_one_of(c, "\\{}"))
			buf_add_byte(out, c);
	}
}

static struct str
punctuation_skip(struct str word)
{
	while (word.len > 0 && !ascii_is_alnum(word.ptr[0]))
		word = str_skip(word, 1);
	return word;
}

/* Whether word may stand between a label and its identifier. */
static bool
is_filler(struct str word)
{
	static const char *const fillers[] = { "", "preprint", "e-print",
		"e-prints", "eprint", "id", "identifier", "no", "number" };

	for (size_t i = 0; i < COUNT(fillers); i++)
		if (str_is_ci(word, fillers[i]))
			return true;
	return false;
}

bool
text_ids_next(struct str *text, struct text_id *m)
{
	struct str word;

	m->as_arxiv = m->as_pith = false;
	while (str_next_word(text, &word)) {
		word = punctuation_skip(word);
		while (
		    word.len > 0 && is_one_of(word.ptr[word.len - 1], ".,;:"))
			word.len--;
		if (text_digits(word) > 0 || str_starts_ci(word, "pith:") ||
		    text_is_link(word) || (m->as_pith && word.len == 26)) {
			m->as_arxiv |= str_take_ci(&word, "abs/");
			m->word = word;
			return true;
		}
		if (is_filler(word))
			continue;
		m->as_arxiv = str_is_ci(word, "arxiv");
		m->as_pith =
		    str_is_ci(word, "pith") || str_is_ci(word, "pithnumber");
	}
	return false;
}

struct str
text_ids_own_part(struct str note)
{
	static const char *const cues[] = { "admin note", "overlap", "see also",
		"cf.", "supersede", "extends", "extension of", "builds on",
		"based on", "comment on", "reply to", "response to",
		"companion", "follow-up", "sequel", "continuation of",
		"erratum", "related", "cited by", "cites" };

	for (size_t i = 0; i < COUNT(cues); i++)
		note.len = str_find_ci(note, cues[i]);
	return note;
}

size_t
text_digits(struct str text)
{
	size_t n = 0;

	for (size_t i = 0; i < text.len; i++)
		n += ascii_is_digit(text.ptr[i]);
	return n;
}

static struct str
digits_take(struct str *s)
{
	struct str digits = str_head(*s, 0);

	while (digits.len < s->len && ascii_is_digit(s->ptr[digits.len]))
		digits.len++;
	*s = str_skip(*s, digits.len);
	return digits;
}

bool
text_is_id_shaped(struct str text)
{
	struct str date = digits_take(&text);
	uint64_t yymm;

	if (date.len < 3 || date.len > 4 || !str_to_uint(date, 9999, &yymm) ||
	    yymm < 704 || yymm % 100 < 1 || yymm % 100 > 12)
		return false;
	if (!str_take_ci(&text, ".") && !str_take_ci(&text, ","))
		return false;
	if (digits_take(&text).len == 0)
		return false;
	if (str_take_ci(&text, "v"))
		digits_take(&text);
	return text.len == 0;
}

bool
text_is_numeric(struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!is_one_of(text.ptr[i], "0123456789.,' Ee+v"))
			return false;
	return text_digits(text) >= 3;
}

bool
text_claims_arxiv(struct str text)
{
	return text_digits(text) >= 4 &&
	    (str_starts_ci(text, "arxiv:") ||
		text_has(text, "arxiv.org/abs/") ||
		text_has(text, "arxiv.org/pdf/") ||
		text_has(text, "10.48550/arxiv"));
}

bool
text_is_link(struct str text)
{
	return text_has(text, "://") || str_starts_ci(text, "www.");
}
