/*
 * Compares titles by key: their folded words, with the signs that can tell two
 * titles apart.  Spaces in a key mean nothing, as "pre-trained" and a word that
 * was hyphenated at the end of a line show.
 */

#include "base/scan.h"
#include "match/private.h"
#include "match/words.h"
#include "tex/tex.h"

/* The least similarity of two titles that may be one paper's. */
#define SIMILAR_PERCENT 35

/* What a title is worth that lacks only a subtitle of the other, or a tag. */
#define SHORTENED_PERCENT 85

/* Runs of three letters are counted in a table of 2^TRIGRAM_BITS cells. */
#define TRIGRAM_BITS 14

/*
 * Removes the spaces and shifts that *key starts with, and returns the shifts,
 * encoded.  A shift raises or lowers text.  A tilde may be a space or a sign.
 */
static uint64_t
shifts_take(struct str *key, bool *tilde)
{
	uint64_t shifts = 0;

	for (*tilde = false; key->len > 0; *key = str_skip(*key, 1)) {
		char c = key->ptr[0];

		if (c == '^' || c == '_' || c == '-')
			shifts = shifts << 8 | (unsigned char)c;
		else if (c == '~')
			*tilde = true;
		else if (c != ' ')
			break;
	}
	return shifts;
}

/*
 * Shifts that only one key has are formatting that the other lost, so RuO2 is
 * RuO$_2$; shifts that both have must be equal, so $x^2$ is not $x_2$.
 */
static bool
keys_match(struct str a, struct str b)
{
	for (;;) {
		bool a_tilde, b_tilde;
		uint64_t ours = shifts_take(&a, &a_tilde),
			 theirs = shifts_take(&b, &b_tilde);

		if (ours != theirs && ours != 0 && theirs != 0)
			return false;
		if ((a_tilde && scan_byte(&b, SIGN_ABOUT)) ||
		    (b_tilde && scan_byte(&a, SIGN_ABOUT)))
			continue;
		if (a.len == 0 || b.len == 0)
			return a.len == b.len;
		if (scan_count(&a, 1).ptr[0] != scan_count(&b, 1).ptr[0])
			return false;
	}
}

static bool
titles_fold_alike(struct str a, struct str b, bool again)
{
	struct buf first = { 0 }, second = { 0 };
	bool equal;

	words_fold_signs(&first, a, again);
	words_fold_signs(&second, b, again);
	equal = keys_match(buf_str(&first), buf_str(&second));
	buf_free(&first);
	buf_free(&second);
	return equal;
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
	equal = titles_fold_alike(escaped, title, false) ||
	    titles_fold_alike(buf_str(&once), title, false);
	buf_free(&once);
	return equal;
}

bool
title_matches(struct str a, struct str b)
{
	return str_eq(a, b) || titles_fold_alike(a, b, true) ||
	    escaped_matches(a, b) || escaped_matches(b, a);
}

static bool
word_is_filler(struct str word)
{
	static const char fillers[][5] = { "a", "an", "and", "at", "by", "for",
		"from", "in", "of", "on", "the", "to", "via", "with" };

	for (size_t i = 0; i < COUNT(fillers) && word.len < sizeof(*fillers);
	     i++)
		if (fillers[i][0] == word.ptr[0] && str_is(word, fillers[i]))
			return true;
	return false;
}

/* Whether a word belongs to a tag, such as "(Extended Abstract)". */
static bool
word_is_tag(struct str word)
{
	static const char *const words[] = { "abstract", "demo", "extended",
		"full", "invited", "long", "paper", "poster", "preliminary",
		"report", "short", "student", "talk", "technical", "version" };

	return scan_is_listed(word, words, COUNT(words));
}

/* Whether a word says what form a work has, and nothing of its subject. */
static bool
word_is_form(struct str word)
{
	static const char *const words[] = { "concluding", "editorial", "final",
		"introduction", "lecture", "lectures", "notes", "overview",
		"preface", "proceedings", "remarks", "review", "status",
		"summary", "survey", "tutorial" };

	return word_is_tag(word) || scan_is_listed(word, words, COUNT(words));
}

static size_t
count_words_but(struct str text, bool (*is_skipped)(struct str word))
{
	struct buf folded = { 0 };
	struct str word;
	size_t count = 0;

	words_fold(&folded, text);
	for (struct str rest = buf_str(&folded); str_next_word(&rest, &word);)
		count += !word_is_filler(word) && !is_skipped(word);
	buf_free(&folded);
	return count;
}

size_t
title_count_topical(struct str title)
{
	return count_words_but(title, word_is_form);
}

/* The runs of three letters in two titles, and how many both have. */
struct overlap {
	size_t counts[2], shared;
};

/* Comparing such runs, and not words, forgives typos and plurals. */
static struct overlap
overlap_measure(const struct buf folded[2])
{
	uint8_t unmatched[1 << TRIGRAM_BITS] = { 0 };
	struct overlap overlap = { 0 };

	for (size_t side = 0; side < 2; side++) {
		struct str rest = buf_str(&folded[side]), word;

		while (str_next_word(&rest, &word)) {
			uint32_t run = (uint8_t)word.ptr[0];

			if (word_is_filler(word))
				continue;
			for (size_t i = 1; i <= word.len; i++) {
				uint8_t *cell;

				run = (run & 0xffff) << 8 |
				    (i < word.len ? (uint8_t)word.ptr[i] : 0U);
				cell = &unmatched[run * 0x9e3779b1U >>
				    (32 - TRIGRAM_BITS)];
				overlap.counts[side]++;
				if (side == 0) {
					if (*cell < UINT8_MAX)
						(*cell)++;
				} else if (*cell > 0) {
					(*cell)--;
					overlap.shared++;
				}
			}
		}
	}
	return overlap;
}

static bool
word_is_part(struct str word)
{
	return str_is(word, "part") || str_is(word, "paper") ||
	    str_is(word, "volume");
}

bool
title_starts_numbered(struct str folded)
{
	struct str word = STR("");

	str_next_word(&folded, &word);
	if (word_is_part(word))

		str_next_word(&folded, &word);
	else if (word.len > 0 && ascii_is_digit(word.ptr[0]))
		return word.len == 1;
	for (size_t i = 0; i < word.len; i++)
		if (strchr("ivx123456789", word.ptr[i]) == NULL)
			return false;
	return word.len > 0 && word.len <= 4;
}

/* Whether words start with the number of a later part, which other lacks. */
static bool
part_is_new(struct str words, struct str other)
{
	struct str number = STR(""), word;

	if (!title_starts_numbered(words))
		return false;
	while (str_next_word(&words, &number) && word_is_part(number))
		continue;
	while (scan_word(&other, " =<>~^_", &word))
		if (str_eq(word, number))
			return false;
	return !str_is(number, "i") && !str_is(number, "1");
}

/* Whether two titles run alike until one says "II" or "++". */
static bool
titles_are_of_a_series(struct str a, struct str b)
{
	struct buf keys[2] = { { 0 }, { 0 } };
	size_t same = 0, word = 0;
	bool series = false;

	for (size_t i = 0; i < COUNT(keys); i++) {
		words_fold_signs(&keys[i], i == 0 ? a : b, true);
		buf_add_byte(&keys[i], ' ');
	}
	for (; same < keys[0].len && same < keys[1].len &&
	     keys[0].ptr[same] == keys[1].ptr[same];
	     same++)
		if (keys[0].ptr[same] == ' ')
			word = same;
	for (size_t i = 0; i < COUNT(keys) && same > 0; i++) {
		struct str key = buf_str(&keys[i]);

		series |=
		    str_starts(str_trim(str_skip(key, same)), STR("++")) ||
		    part_is_new(str_skip(key, word),
			str_skip(buf_str(&keys[1 - i]), word));
	}
	buf_free(&keys[0]);
	buf_free(&keys[1]);
	return series;
}

enum comment_kind {
	COMMENT_NONE,
	COMMENT_PROPER, /* by others */
	COMMENT_REPLY,
	COMMENT_APPENDED /* an erratum, addendum or supplement */
};

static enum comment_kind
comment_kind(struct str folded)
{
	static const struct {
		const char *start;
		enum comment_kind kind;
	} kinds[] = { { "comment on ", COMMENT_PROPER },
		{ "comment to ", COMMENT_PROPER },
		{ "rejoinder", COMMENT_REPLY }, { "reply", COMMENT_REPLY },
		{ "response to comment", COMMENT_REPLY },
		{ "response to the comment", COMMENT_REPLY },
		{ "addendum", COMMENT_APPENDED },
		{ "author correction", COMMENT_APPENDED },
		{ "corrigendum", COMMENT_APPENDED },
		{ "errata", COMMENT_APPENDED }, { "erratum", COMMENT_APPENDED },
		{ "publisher s note", COMMENT_APPENDED },
		{ "supplemental material", COMMENT_APPENDED },
		{ "supplementary material", COMMENT_APPENDED } };

	str_take_ci(&folded, "a ");
	for (size_t i = 0; i < COUNT(kinds) && folded.len > 0; i++)
		if (folded.ptr[0] == kinds[i].start[0] &&
		    str_starts_ci(folded, kinds[i].start))
			return kinds[i].kind;
	return COMMENT_NONE;
}

bool
title_is_comment(struct str title)
{
	struct buf folded = { 0 };
	bool is_comment;

	words_fold(&folded, title);
	is_comment = comment_kind(buf_str(&folded)) != COMMENT_NONE;
	buf_free(&folded);
	return is_comment;
}

/* Where the subtitle of title starts, or a last bracket; else its length. */
static size_t
subtitle_find(struct str title)
{
	static const char *const marks[] = { ": ", ":} ", "? ", " - ", " -- ",
		" \u2013 " };
	size_t end = title.len;

	if (str_find_byte(title, ')') + 1 == title.len)
		end = str_find(title, STR(" ("));

	for (size_t i = 0; i < COUNT(marks); i++) {
		size_t at = str_find(title, str_from(marks[i]));

		end = at < end ? at : end;
	}
	return end;
}

/* title less a leading article, and a last tag such as "(Invited Paper)". */
static struct str
title_core(struct str title)
{
	size_t last = 0;

	scan_while(&title, " {");
	if (!str_take_ci(&title, "a ") && !str_take_ci(&title, "an "))
		str_take_ci(&title, "the ");
	for (size_t i = 0; i < title.len; i++)
		if (scan_is_in(title.ptr[i], ":(["))
			last = i;
	return last > 0 &&
		count_words_but(str_skip(title, last), word_is_tag) == 0
	    ? str_head(title, last)
	    : title;
}

/*
 * Whether part is whole without its subtitle, or else without the one-word name
 * that it starts with, as in "ELK: A New Detector".
 */
static bool
title_is_part(struct str part, struct str whole)
{
	size_t end = subtitle_find(whole);

	if (end == whole.len || title_is_comment(str_skip(whole, end)))
		return false;
	return title_matches(part, str_head(whole, end)) ||
	    (str_find_byte(whole, ' ') > end && words_count(part) > 2 &&
		title_matches(part, title_core(str_skip(whole, end + 1))));
}

/* Grades two titles that are not the same, but have much in common. */
static enum title_evidence
titles_grade(struct str cited, struct str known, const struct buf words[2],
    unsigned similarity)
{
	cited = title_core(cited);
	known = title_core(known);
	if (comment_kind(buf_str(&words[0])) !=
		comment_kind(buf_str(&words[1])) ||
	    titles_are_of_a_series(cited, known))
		return TITLE_OF_SERIES;
	if (title_matches(cited, known) || title_is_part(cited, known))
		return TITLE_SHORTENED;
	if (title_is_part(known, cited))
		return TITLE_CONTAINED;
	return similarity >= SIMILAR_PERCENT ? TITLE_REWORDED : TITLE_UNRELATED;
}

void
title_weigh(struct judgement *j, struct str cited, struct str known)
{
	struct buf words[2] = { { 0 }, { 0 } };
	struct overlap overlap;
	size_t *counts = overlap.counts;

	words_fold(&words[0], cited);
	words_fold(&words[1], known);
	overlap = overlap_measure(words);
	j->cited_title = cited;
	/* Dice's coefficient. */
	j->similarity = (unsigned)(200 * overlap.shared /
	    (counts[0] + counts[1] + (overlap.shared == 0)));
	if (cited.len == 0 || known.len == 0)
		j->title = cited.len == 0 ? TITLE_NOT_CITED : TITLE_NOT_KNOWN;
	else if (words[1].len > 0 && title_matches(cited, known))
		j->title = TITLE_SAME;
	else if (j->similarity >= SIMILAR_PERCENT ||
	    2 * overlap.shared > counts[0] || 2 * overlap.shared > counts[1])
		j->title = titles_grade(cited, known, words, j->similarity);
	else
		j->title = TITLE_UNRELATED;
	if (j->title == TITLE_SAME)
		j->similarity = 100;
	else if (j->title >= TITLE_CONTAINED &&
	    j->similarity < SHORTENED_PERCENT)
		j->similarity = SHORTENED_PERCENT;
	buf_free(&words[0]);
	buf_free(&words[1]);
}
