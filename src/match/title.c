/*
 * Compares titles by key: their folded words, with the signs that can tell two
 * titles apart.  Spaces in a key mean nothing, as "pre-trained" and a word that
 * was hyphenated at the end of a line show.
 */

#include <stdlib.h>

#include "match/compare.h"
#include "match/words.h"
#include "tex/tex.h"

/* The least similarity of two titles that may be one paper's. */
#define SIMILAR_PERCENT 35

/* Similarity looks no further into a title than this many bytes. */
#define MAX_TRIGRAMS 512

/*
 * Removes the spaces and the marks of raised or lowered text that *key starts
 * with, and returns the marks, encoded.  A tilde may be a space or a sign.
 */
static uint64_t
marks_take(struct str *key, bool *tilde)
{
	uint64_t marks = 0;

	for (*tilde = false; key->len > 0; *key = str_skip(*key, 1)) {
		char c = key->ptr[0];

		if (c == '^' || c == '_' || c == '-')
			marks = marks << 8 | (unsigned char)c;
		else if (c == '~')
			*tilde = true;
		else if (c != ' ')
			break;
	}
	return marks;
}

static bool
sign_take(struct str *key, char sign)
{
	bool found = key->len > 0 && key->ptr[0] == sign;

	*key = str_skip(*key, found);
	return found;
}

/*
 * Removes the key of title from the start of the key *text, if it is there.
 * Marks that only one has are formatting that the other lost, so RuO2 is
 * RuO$_2$; marks that both have must be equal, so $x^2$ is not $x_2$.
 */
static bool
key_take(struct str *text, struct str title)
{
	while (title.len > 0) {
		struct str rest = *text;
		bool text_tilde, title_tilde;
		uint64_t ours = marks_take(&title, &title_tilde);
		uint64_t theirs = marks_take(&rest, &text_tilde);

		if (ours != theirs && ours != 0 && theirs != 0)
			return false;
		if (title.len == 0)
			break;
		if (!(text_tilde && sign_take(&title, SIGN_ABOUT)) &&
		    !(title_tilde && sign_take(&rest, SIGN_ABOUT))) {
			if (!sign_take(&rest, title.ptr[0]))
				return false;
			title = str_skip(title, 1);
		}
		*text = rest;
	}
	return true;
}

static bool
keys_equal(struct str a, struct str b, bool again)
{
	struct buf first = { 0 }, second = { 0 };
	struct str rest;
	bool equal, tilde;

	words_fold_signs(&first, a, again);
	words_fold_signs(&second, b, again);
	rest = buf_str(&first);
	equal = key_take(&rest, buf_str(&second));
	marks_take(&rest, &tilde);
	buf_free(&first);
	buf_free(&second);
	return equal && rest.len == 0;
}

/* Whether escaped is title, as written or once its escapes are undone. */
static bool
escaped_matches(struct str escaped, struct str title)
{
	struct buf once = { 0 };
	bool equal;

	if (str_find_byte(escaped, '\\') == escaped.len &&
	    str_find_byte(escaped, '&') == escaped.len)
		return false;
	tex_to_unicode(&once, escaped);
	equal = keys_equal(escaped, title, false) ||
	    keys_equal(buf_str(&once), title, false);
	buf_free(&once);
	return equal;
}

bool
title_matches(struct str a, struct str b)
{
	return str_eq(a, b) || keys_equal(a, b, true) ||
	    escaped_matches(a, b) || escaped_matches(b, a);
}

static int
trigram_compare(const void *a, const void *b)
{
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return (x > y) - (x < y);
}

/* Words that say nothing of a paper's subject. */
static bool
word_is_filler(struct str word)
{
	static const char fillers[][10] = { "a", "an", "and", "at", "by", "for",
		"from", "in", "of", "on", "report", "technical", "the", "to",
		"via", "with" };

	for (size_t i = 0; i < COUNT(fillers) && word.len < sizeof(*fillers);
	     i++)
		if (fillers[i][0] == word.ptr[0] && str_is(word, fillers[i]))
			return true;
	return false;
}

/* Lists each run of three letters in the words of title, sorted. */
static size_t
trigrams_list(struct str title, uint32_t trigrams[MAX_TRIGRAMS])
{
	struct buf folded = { 0 };
	struct str word;
	size_t count = 0;

	words_fold(&folded, title);
	for (struct str rest = buf_str(&folded); str_next_word(&rest, &word);) {
		uint32_t window = 0;

		if (word_is_filler(word))
			continue;
		for (size_t i = 0; i <= word.len && count < MAX_TRIGRAMS; i++) {
			window = (window & 0xffff) << 8 |
			    (i < word.len ? (unsigned char)word.ptr[i] : 0);
			if (i > 0)
				trigrams[count++] = window;
		}
	}
	buf_free(&folded);
	qsort(trigrams, count, sizeof(*trigrams), trigram_compare);
	return count;
}

/* Dice's coefficient over trigrams, which forgives typos and plurals. */
unsigned
title_similarity(struct str a, struct str b)
{
	uint32_t ours[MAX_TRIGRAMS], theirs[MAX_TRIGRAMS];
	size_t m = trigrams_list(a, ours), n = trigrams_list(b, theirs);
	size_t shared = 0;

	for (size_t i = 0, j = 0; i < m && j < n;) {
		int order = trigram_compare(&ours[i], &theirs[j]);

		shared += order == 0;
		i += order <= 0;
		j += order >= 0;
	}
	return shared == 0 ? 0 : (unsigned)(200 * shared / (m + n));
}

bool
title_is_sequel(struct str folded)
{
	struct str word = STR("");

	str_next_word(&folded, &word);
	if (str_is(word, "part") || str_is(word, "paper"))
		str_next_word(&folded, &word);
	else if (word.len > 0 && ascii_is_digit(word.ptr[0]))
		return word.len == 1;
	for (size_t i = 0; i < word.len; i++)
		if (strchr("ivx123456789", word.ptr[i]) == NULL)
			return false;
	return word.len > 0 && word.len <= 4;
}

bool
title_lacks_subtitle(struct str cited, struct str title)
{
	struct buf subtitle = { 0 };
	size_t end = str_find(title, STR(": "));
	bool lacks;

	if (end == title.len)
		end = str_find(title, STR("? "));
	if (end == title.len)
		end = str_find(title, STR(" - "));
	if (end == title.len)
		return false;
	if (str_find_byte(title, ' ') > end &&
	    words_count(str_trim(cited)) > 2 &&
	    title_matches(cited, str_skip(title, end + 1)))
		return true;
	if (!title_matches(cited, str_head(title, end)))
		return false;
	words_fold(&subtitle, str_skip(title, end));
	lacks = !title_is_sequel(buf_str(&subtitle));
	buf_free(&subtitle);
	return lacks;
}

enum title_likeness
title_compare(struct str a, struct str b)
{
	if (title_matches(a, b))
		return TITLE_SAME;
	return title_similarity(a, b) >= SIMILAR_PERCENT ||
		title_lacks_subtitle(a, b) || title_lacks_subtitle(b, a)
	    ? TITLE_SIMILAR
	    : TITLE_UNRELATED;
}

/* Signs that are Markdown or HTML rather than part of the word beside them. */
static bool
is_word_edge(char c)
{
	return strchr(" *_<>~#=.", c) != NULL;
}

/* Whether a title that has just been read from a key ends where rest starts. */
static bool
title_ends(struct str rest)
{
	struct str next = str_trim(rest);

	if (rest.len == 0)
		return true;
	/* A lone digit or letter is more often a volume or an initial. */
	if (next.len > 1 && (next.ptr[1] == ' ' || ascii_is_digit(next.ptr[0])))
		return is_word_edge(rest.ptr[0]);
	return is_word_edge(rest.ptr[0]) && !title_is_sequel(next);
}

bool
title_occurs(struct str title, struct str text)
{
	struct buf needle = { 0 }, key = { 0 };
	bool found = false;

	words_fold_signs(&needle, title, true);
	words_fold_signs(&key, text, true);
	for (size_t i = 0; i < key.len && needle.len > 0 && !found; i++) {
		struct str rest = str_skip(buf_str(&key), i);

		found = (i == 0 || is_word_edge(key.ptr[i - 1])) &&
		    key_take(&rest, buf_str(&needle)) && title_ends(rest);
	}
	buf_free(&needle);
	buf_free(&key);
	return found;
}
