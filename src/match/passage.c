/*
 * Finds a work's title and people in running text, which marks neither.  The
 * text is cut into phrases at its punctuation.  A title must be a run of whole
 * phrases, and its authors are the names that stand just before it.  Knowing
 * the title that is sought spares us a rule for each style of citation.
 */

#include <stdlib.h>
#include <utf8proc.h>

#include "alias/scan.h"
#include "base/text.h"
#include "match/names.h"
#include "match/private.h"
#include "match/ranking.h"
#include "match/words.h"

/* No title has more phrases. */
#define MAX_RUN 24

/* A run this similar to a title is meant as it, wherever the run stands. */
#define EVIDENT_SIMILARITY 65

/* Fewer words than this are as likely a name or a venue as a title. */
#define TITLE_WORDS 3

/* What may stand between two phrases. */
enum mark {
	MARK_STOP = 1 << 0,
	MARK_COMMA = 1 << 1,
	MARK_COLON = 1 << 2, /* or a dash */
	MARK_QUOTE = 1 << 3,
	MARK_BRACKET = 1 << 4,
	MARK_LINE = 1 << 5, /* where the reader saw a boundary in the markup */
	MARK_CAPITAL =
	    1 << 6 /* only a capital, in a style with no punctuation */
};

struct phrase {
	struct str text;
	size_t start, end;      /* of its words in folded */
	unsigned before, after; /* sets of marks */
	size_t shared; /* letters of its words that the title has too */
};

struct phrases {
	struct phrase *at;
	size_t count;
	struct buf storage, folded;
	size_t names_end; /* the phrases before this are a list of people */
};

/* The phrases from first up to but not including end. */
struct run {
	size_t first, end;
};

/* Removes the punctuation that *s starts with, if it ends a phrase. */
static unsigned
mark_scan(struct str *s)
{
	static const struct {
		const char *text;
		enum mark mark;
	} marks[] = { { "\"", MARK_QUOTE }, { "``", MARK_QUOTE },
		{ "''", MARK_QUOTE }, { "\u201c", MARK_QUOTE },
		{ "\u201d", MARK_QUOTE }, { "\u2018", MARK_QUOTE },
		{ "\u00ab", MARK_QUOTE }, { "\u00bb", MARK_QUOTE },
		{ " - ", MARK_COLON }, { " -- ", MARK_COLON },
		{ " \u2013 ", MARK_COLON }, { "\u2014", MARK_COLON },
		{ ";", MARK_COMMA }, { "\n", MARK_LINE }, { "\t", MARK_LINE },
		{ "}{", MARK_LINE } };
	char c = s->ptr[0];

	for (size_t i = 0; i < COUNT(marks); i++)
		if (c == marks[i].text[0] && str_take_ci(s, marks[i].text))
			return marks[i].mark;
	/* Not the marks inside "2.5" and "1,000". */
	if (!scan_is_in(c, "()[]") &&
	    (!scan_is_in(c, ".?!,:") ||
		(s->len > 1 && ascii_is_alnum(s->ptr[1]))))
		return 0;
	*s = str_skip(*s, 1);
	return c == ','            ? MARK_COMMA
	    : c == ':'             ? MARK_COLON
	    : scan_is_in(c, ".?!") ? MARK_STOP
				   : MARK_BRACKET;
}

/* The length of what s starts with and no phrase can end inside of. */
static size_t
unit_length(struct str s)
{
	size_t n = 1;

	if (s.ptr[0] == '\\' && s.len > 1)
		return 2;
	if (s.ptr[0] == '$') {
		while (n < s.len && n < 100 && s.ptr[n] != '$')
			n++;
		return n < s.len && s.ptr[n] == '$' ? n + 1 : 1;
	}
	while (
	    ascii_is_alnum(s.ptr[0]) && n < s.len && ascii_is_alnum(s.ptr[n]))
		n++;
	return n;
}

static bool
word_next(struct str *text, struct str *word)
{
	return scan_word(text, " ~", word);
}

static struct str
word_first(struct str text)
{
	struct str word;

	word_next(&text, &word);
	return word;
}

static struct str
word_last(struct str text)
{
	struct str word, last = STR("");

	while (word_next(&text, &word))
		last = word;
	return last;
}

static bool
has_capital(struct str word)
{
	while (word.len > 0) {
		int32_t c = text_next(&word);

		if (c > 0 && utf8proc_tolower(c) != c)
			return true;
	}
	return false;
}

/* Whether s starts with a year such as "2020" or "2020b", and how long it is.
 */
static size_t
year_length(struct str s)
{
	struct str digits = scan_digits(&s), letters = scan_letters(&s, "");

	return digits.len == strlen("2020") && letters.len <= 1 &&
		scan_is_in(digits.ptr[0], "12")
	    ? digits.len + letters.len
	    : 0;
}

/* Whether text ends as only a name does: in initials, "et al." or "Team". */
static bool
ends_as_name(struct str text)
{
	struct str word = word_last(text);

	scan_suffix(&word, "}");
	return name_is_initials(word) || str_is(word, "al") ||
	    str_is_ci(word, "collaboration");
}

/* Ends a phrase at a mark.  One with no words is a part of the punctuation. */
static void
phrase_add(struct phrases *list, struct str text, unsigned *marks)
{
	struct phrase phrase = { str_trim(text), list->folded.len, 0, *marks, 0,
		0 };

	words_fold(&list->folded, text);
	phrase.end = list->folded.len;
	if (phrase.end == phrase.start)
		return;
	while (str_take_ci(&phrase.text, "}"))
		phrase.text = str_trim(phrase.text);
	buf_add_byte(&list->folded, ' ');
	buf_add(&list->storage, str_make(&phrase, sizeof(phrase)));
	list->at = (void *)list->storage.ptr;
	if (list->count > 0)
		list->at[list->count - 1].after = *marks;
	list->count++;
	*marks = 0;
}

static struct str
run_text(const struct phrases *list, struct run run)
{
	struct str last = list->at[run.end - 1].text;
	const char *start = list->at[run.first].text.ptr;
	struct str text =
	    str_make(start, (size_t)(last.ptr - start) + last.len);

	/* Markdown's emphasis.  A star that nothing opened is that of "A*". */
	while (str_take_ci(&text, "*"))
		scan_suffix(&text, "*");
	return text;
}

static struct str
run_words(const struct phrases *list, struct run run)
{
	return str_skip(
	    str_head(buf_str(&list->folded), list->at[run.end - 1].end),
	    list->at[run.first].start);
}

static struct str
phrase_words(const struct phrases *list, size_t i)
{
	return run_words(list, (struct run){ i, i + 1 });
}

static bool
phrase_is_year(const struct phrases *list, size_t i)
{
	struct str words = phrase_words(list, i);

	return year_length(words) == words.len || str_is(words, "n d");
}

static bool
phrase_follows_initial(const struct phrases *list, size_t i)
{
	return i > 0 && list->at[i].before == MARK_STOP &&
	    name_is_initials(word_last(list->at[i - 1].text));
}

/* Whether, by its case, a phrase is no more than "Ann van Ash and B". */
static bool
phrase_is_names(const struct phrases *list, size_t i)
{
	static const char *const joiners[] = { "&", "\\&", "al", "and", "et",
		"others" };
	struct str text = list->at[i].text, word;
	size_t length = phrase_follows_initial(list, i);

	if (name_is_collective(word_last(phrase_words(list, i))) &&
	    has_capital(text))
		return words_count(phrase_words(list, i)) < 12;
	while (word_next(&text, &word)) {
		scan_while(&word, "{");
		scan_suffix(&word, "}");
		if (scan_is_listed(word, joiners, COUNT(joiners)))
			length = 0;
		else if (word.len == 0 || name_is_particle(word) ||
		    name_is_initials(word) || word.ptr[0] == '\\')
			continue;
		else if (ascii_is_digit(word.ptr[0]) || !has_capital(word) ||
		    ++length > 3)
			return false;
	}
	return true;
}

/* Whether a list of people must end with phrase i, by the mark after it. */
static bool
names_must_end(const struct phrases *list, size_t i)
{
	const struct phrase *phrase = &list->at[i];

	if (phrase->after & (MARK_QUOTE | MARK_LINE | MARK_COLON))
		return true;
	return phrase->after == MARK_STOP && !ends_as_name(phrase->text) &&
	    phrase->end - phrase->start > 2;
}

/* Whether phrases that could each be names are, together, a list of people. */
static bool
run_is_people(const struct phrases *list, struct run run)
{
	struct str words = run_words(list, run);
	unsigned after = list->at[run.end - 1].after;

	for (size_t i = run.first; i < run.end; i++)
		if (ends_as_name(list->at[i].text) &&
		    (run.end - run.first > 1 ||
			after & (MARK_STOP | MARK_COMMA)))
			return true;
	/* One name with no initials may as well be a laboratory or a topic. */
	return words_count(words) > 1 && !str_starts(words, STR("the ")) &&
	    !str_starts(words, STR("on ")) &&
	    (after & (MARK_STOP | MARK_BRACKET) ||
		(after != 0 && words_count(words) > 3));
}

/* Where the list of people that the text starts with ends; 0 if it has none. */
static size_t
names_find_end(const struct phrases *list)
{
	struct run run = { 0, 0 };
	size_t certain = 0; /* the end of the last name that has initials */

	while (run.end < list->count && phrase_is_names(list, run.end)) {
		size_t i = run.end++;
		bool joined = str_find(phrase_words(list, i), STR("and ")) <
		    phrase_words(list, i).len;

		if (ends_as_name(list->at[i].text) ||
		    phrase_follows_initial(list, i) ||
		    (joined && list->at[i].before != MARK_COMMA) ||
		    str_starts(phrase_words(list, i), STR("and ")))
			certain = run.end;
		if (names_must_end(list, i) ||
		    str_is(word_last(phrase_words(list, i)), "al"))
			break;
	}
	/* After "A. Ash", a phrase such as "Dense Kernels" is no name. */
	if (certain > 0 && name_is_initials(word_first(list->at[0].text)))
		run.end = certain;
	return run.end > 0 && run_is_people(list, run) ? run.end : 0;
}

/*
 * Some styles, as in "Ash A 2020 Knots of old Topology 12", have no punctuation
 * after the authors.  There a title may end before any capital or digit.
 */
static void
phrases_read(struct phrases *list, struct str text)
{
	struct str phrase = str_head(text, 0);
	unsigned marks = 0;
	bool bare = false;

	*list = (struct phrases){ 0 };
	while (text.len > 0) {
		unsigned mark = mark_scan(&text);
		bool spaced = mark == 0 && str_ends_ci(phrase, " ");
		size_t year = spaced && !bare ? year_length(text) : 0;

		if (year > 0 && ends_as_name(phrase) && phrase.len < 100 &&
		    words_count(str_trim(phrase)) > 1 &&
		    (list->count == 0 ||
			ends_as_name(list->at[list->count - 1].text))) {
			phrase_add(list, phrase, &marks);
			marks |= MARK_STOP;
			phrase = scan_count(&text, year);
			mark = MARK_STOP;
			bare = true;
		} else if (spaced && bare && phrase.len > 1 &&
		    (text.ptr[0] < 'a' || text.ptr[0] > 'z')) {
			mark = MARK_CAPITAL;
		} else if (mark == 0) {
			phrase.len += scan_count(&text, unit_length(text)).len;
			continue;
		}
		phrase_add(list, phrase, &marks);
		marks |= mark;
		phrase = str_head(text, 0);
	}
	phrase_add(list, phrase, &marks);
	if (marks != 0 && list->count > 0)
		list->at[list->count - 1].after = marks;
	list->names_end = names_find_end(list);
}

static void
phrases_free(struct phrases *list)
{
	buf_free(&list->storage);
	buf_free(&list->folded);
}

/* Whether a folded word shows that its phrase is about the publication. */
static bool
word_is_imprint(struct str word)
{
	static const char *const words[] = { "accepted", "accessed", "advances",
		"annals", "appear", "arxiv", "available", "collaboration",
		"communications", "conference", "edited", "edition", "journal",
		"lecture", "letters", "notices", "pages", "phys", "pp",
		"preprint", "press", "proc", "proceedings", "publishing", "rev",
		"review", "submitted", "symposium", "thesis", "trans",
		"transactions", "university", "vol", "volume", "workshop" };

	return scan_is_listed(word, words, COUNT(words));
}

/* Whether one title may end before phrase i, or start with it. */
static bool
is_boundary(const struct phrases *list, size_t i)
{
	struct str words, word;
	unsigned marks;

	if (i == 0 || i == list->count || i == list->names_end)
		return true;
	marks = list->at[i].before;
	words = phrase_words(list, i);
	word = word_last(phrase_words(list, i - 1));
	/* As in: Comment on "Knots". */
	if (!(marks & (MARK_STOP | MARK_COMMA)) &&
	    (str_is(word, "on") || str_is(word, "to")))
		return false;
	/* A colon starts a subtitle, unless it ends the authors. */
	if (marks & MARK_COLON &&
	    !(marks & (MARK_STOP | MARK_QUOTE | MARK_LINE)))
		return ends_as_name(list->at[i - 1].text) &&
		    words_count(phrase_words(list, i - 1)) <= 2;
	word = word_first(words);
	if (marks == MARK_COMMA && !has_capital(word_first(list->at[i].text)) &&
	    !ascii_is_digit(word.ptr[0]))
		return str_is(word, "in") || str_is(word, "by") ||
		    word_is_imprint(word) || word_is_imprint(word_last(words));
	/* A lone letter or digit is more often an initial or a volume. */
	return marks & (MARK_QUOTE | MARK_LINE) || words.len == 1 ||
	    words.len > strlen("part viii") || ascii_is_digit(word.ptr[0]) ||
	    !title_starts_numbered(words);
}

/* Whether a run is a journal's name, by the volume that ends or follows it. */
static bool
run_has_volume(const struct phrases *list, struct run run)
{
	const struct phrase *last = &list->at[run.end - 1];
	struct str next, word = word_last(run_words(list, run));

	if (last->after & (MARK_STOP | MARK_QUOTE) || run.end == list->count)
		return false;
	next = word_first(phrase_words(list, run.end));
	return ascii_is_digit(next.ptr[next.len - 1]) &&
	    (year_length(next) == 0 || ascii_is_digit(word.ptr[word.len - 1]));
}

/* Whether a run reads as a title.  set_off is by quotes or after the authors.
 */
static bool
run_is_title(const struct phrases *list, struct run run, bool set_off)
{
	struct str text = run_text(list, run), rest = run_words(list, run),
		   word;
	bool quoted = list->at[run.first].before & MARK_QUOTE;
	size_t count = 0, imprint = SIZE_MAX;

	while (str_next_word(&rest, &word)) {
		if (imprint == SIZE_MAX && word_is_imprint(word))
			imprint = count;
		count += word.len > 1 && !ascii_is_digit(word.ptr[0]);
	}
	/* A long title may hold a word such as "review", though not first. */
	if (imprint != SIZE_MAX && !(set_off && imprint > 0 && count > 4))
		return false;
	/* "In Findings of" starts a venue, but "In situ" a title. */
	if (str_starts(text, STR("In")) && text.len > 3 &&
	    (text.ptr[2] == ':' ||
		(text.ptr[2] == ' ' &&
		    has_capital(word_first(str_skip(text, 3))))))
		return false;
	return count >= TITLE_WORDS && has_capital(word_first(text)) &&
	    (quoted || !run_has_volume(list, run)) &&
	    !(count <= 4 && str_ends_ci(text, " paper"));
}

/* The title that starts at first.  It ends at a mark like the one before it. */
static struct run
run_extend(const struct phrases *list, size_t first)
{
	unsigned before = list->at[first].before;
	unsigned enders = MARK_QUOTE | MARK_LINE | MARK_STOP;
	struct run run = { first, first + 1 };

	if (before & MARK_QUOTE)
		enders = MARK_QUOTE | MARK_LINE;
	else if (first == 0 || before & MARK_COMMA)
		enders |= MARK_COMMA | MARK_BRACKET;
	for (; run.end < list->count && run.end - first < MAX_RUN; run.end++) {
		const struct phrase *last = &list->at[run.end - 1];

		if (is_boundary(list, run.end) &&
		    (last->after & enders || phrase_is_year(list, run.end) ||
			(last->after == MARK_CAPITAL &&
			    words_count(last->text) > 2)))
			break;
	}
	return run;
}

/*
 * Whether a phrase may stand where the title is expected, and be no part of it:
 * a year, a few words in brackets, or a name in the first cell of a table's
 * row.
 */
static bool
phrase_is_aside(const struct phrases *list, size_t i)
{
	const struct phrase *phrase = &list->at[i];

	if (phrase_is_year(list, i))
		return true;
	return words_count(phrase_words(list, i)) < TITLE_WORDS &&
	    (i == 0 ? phrase->after == MARK_LINE
		    : (phrase->before & phrase->after & MARK_BRACKET) != 0);
}

/* A title is in quotes, or else follows the authors and any year. */
static struct run
title_guess(const struct phrases *list)
{
	struct run run;
	size_t first = list->names_end;

	for (size_t i = 0; i < list->count; i++)
		if (list->at[i].before & MARK_QUOTE && is_boundary(list, i) &&
		    (i == 0 || list->at[i - 1].after & MARK_QUOTE) &&
		    run_is_title(list, run = run_extend(list, i), true) &&
		    list->at[run.end - 1].after & MARK_QUOTE)
			return run;
	while (first < list->count && phrase_is_aside(list, first))
		first++;
	if (first < list->count &&
	    run_is_title(
		list, run = run_extend(list, first), list->names_end > 0))
		return run;
	return (struct run){ 0, 0 };
}

struct str
passage_guess_title(struct str text)
{
	struct phrases list;
	struct run run;
	struct str title;

	phrases_read(&list, text);
	run = title_guess(&list);
	title = run.end > 0 ? run_text(&list, run) : STR_NONE;
	phrases_free(&list);
	return title;
}

/* Whether folded words start with letters, spaces aside, up to a word's end. */
static bool
words_start_with(struct str words, struct str letters, size_t *length)
{
	size_t i = 0;

	for (size_t k = 0; k < letters.len; i++)
		if (i == words.len ||
		    (words.ptr[i] != ' ' && words.ptr[i] != letters.ptr[k++]))
			return false;
	*length = i;
	return i == words.len || words.ptr[i] == ' ';
}

static bool
letters_occur(const struct phrases *list, struct str letters)
{
	struct str rest = buf_str(&list->folded);
	size_t length;

	for (; rest.len > 0; str_cut(&rest, ' '))
		if (words_start_with(rest, letters, &length))
			return true;
	return false;
}

/* How much of a title's letters a run has, less what else it has, up to 101. */
static size_t
run_weigh(const struct phrases *list, struct run run, struct str letters)
{
	struct str words = run_words(list, run);
	size_t shared = 0, length;

	if (words_start_with(words, letters, &length) && length == words.len)
		return 101;
	for (size_t i = run.first; i < run.end; i++)
		shared += list->at[i].shared;
	return 200 * (shared < letters.len ? shared : letters.len) /
	    (words.len - words_count(words) + 1 + letters.len);
}

/* The run between two boundaries that is most like a title's letters. */
static struct run
run_find(struct phrases *list, struct str letters)
{
	struct run best = { 0, 0 }, run;
	size_t most = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct str rest = phrase_words(list, i), word;

		while (str_next_word(&rest, &word))
			if (word.len > 1 &&
			    str_find(letters, word) < letters.len)
				list->at[i].shared += word.len;
	}
	for (run.first = 0; run.first < list->count; run.first++) {
		if (list->at[run.first].before == MARK_CAPITAL ||
		    !is_boundary(list, run.first))
			continue;
		for (run.end = run.first + 1;
		     run.end <= list->count && run.end - run.first <= MAX_RUN;
		     run.end++) {
			size_t weight = run_weigh(list, run, letters);

			if (weight > most && is_boundary(list, run.end)) {
				most = weight;
				best = run;
			}
			if (run_words(list, run).len > 3 * letters.len + 60)
				break;
		}
	}
	return best;
}

/* The list of people that stands before a title, and any year between them. */
static struct run
names_before(const struct phrases *list, size_t title)
{
	struct run run = { title, title };

	while (run.end > 0 && phrase_is_year(list, run.end - 1))
		run.end--;
	for (run.first = run.end; run.first > 0 &&
	     phrase_is_names(list, run.first - 1) &&
	     (run.first == run.end || !names_must_end(list, run.first - 1));)
		run.first--;
	if (run.first == run.end || !run_is_people(list, run))
		run.first = run.end = 0;
	return run;
}

/* Appends names without markup, or the hyphens that line ends left in them. */
static void
names_add_plain(struct buf *out, struct str names)
{
	size_t len = 0;

	words_add_plain(out, names);
	for (size_t i = 0; i < out->len; i++)
		if (out->ptr[i] != '-' || i + 1 == out->len ||
		    out->ptr[i + 1] < 'a' || out->ptr[i + 1] > 'z')
			out->ptr[len++] = out->ptr[i];
	out->len = len;
}

/* Appends the phrases outside title.  Returns the most words that one has. */
static size_t
remainder_add(struct buf *out, const struct phrases *list, struct run title)
{
	size_t longest = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct str rest = phrase_words(list, i), word;
		size_t count = 0;

		if (i >= title.first && i < title.end)
			continue;
		buf_add(out, rest);
		buf_add_byte(out, ' ');
		/* One word after the title is taken for its venue. */
		while (str_next_word(&rest, &word))
			if (!ascii_is_digit(word.ptr[0]))
				count += i < title.first ? 2 : 1;
		longest = count > longest ? count : longest;
	}
	return longest;
}

/*
 * Names cannot be told from other words for certain.  So they contradict only
 * if the text starts with them, and the work's people are not elsewhere in it.
 * With no title to show where they end, only the first is compared.
 */
static struct people_match
people_find(const struct phrases *list, struct run names, struct run title,
    struct str known)
{
	struct people_match match = { PEOPLE_UNKNOWN, false };
	struct buf rest = { 0 }, plain = { 0 };
	size_t longest = remainder_add(&rest, list, title);
	enum people_evidence occur = people_occur(known, buf_str(&rest));

	if (names.end > 0) {
		names_add_plain(&plain, run_text(list, names));
		match = people_compare(buf_str(&plain),
		    title.end > 0 ? PEOPLE_COMPARED : 1, known);
		if (match.evidence == PEOPLE_UNKNOWN && occur == PEOPLE_MOST)
			match.evidence = PEOPLE_MOST;
		else if (match.evidence <= PEOPLE_ADDED &&
		    (names.first > 0 ||
			(match.evidence == PEOPLE_OTHER &&
			    occur == PEOPLE_MOST)))
			match.evidence = PEOPLE_DOUBTFUL;
	} else if (occur == PEOPLE_MOST) {
		match.evidence = PEOPLE_MOST;
		match.is_slight = true;
	} else if (occur == PEOPLE_DOUBTFUL &&
	    (words_count(str_trim(buf_str(&rest))) <= 4 ||
		str_find(buf_str(&rest), STR(" et al ")) < rest.len)) {
		/* As in "Knots of Old (Ash, 2020)". */
		match = (struct people_match){ PEOPLE_MOST, true };
	} else if (longest > 1) {
		match.evidence = PEOPLE_DOUBTFUL;
	}
	buf_free(&rest);
	buf_free(&plain);
	return match;
}

/* Appends a title's folded words with no spaces between them. */
static void
letters_add(struct buf *out, struct str title)
{
	size_t len = 0;

	words_fold(out, title);
	for (size_t i = 0; i < out->len; i++)
		if (out->ptr[i] != ' ')
			out->ptr[len++] = out->ptr[i];
	out->len = len;
}

/* Compares title with the run that is meant as it, and returns that run. */
static struct run
title_find(struct judgement *j, struct phrases *list, struct str title,
    struct str letters)
{
	struct run run = run_find(list, letters), guess = title_guess(list);
	/* After another title, and with no authors of its own, it is a venue.
	 */
	bool is_venue = list->names_end > 0 && guess.end > 0 &&
	    run.first >= guess.end && names_before(list, run.first).end == 0;

	if (run.end > 0 && !is_venue) {
		title_weigh(j, run_text(list, run), title);
		if (j->similarity >= EVIDENT_SIMILARITY &&
		    (j->title == TITLE_SAME || run.first == guess.first ||
			!run_has_volume(list, run)))
			return run;
		*j = (struct judgement){ 0 };
	}
	if (guess.end > 0 && letters.len > 0) {
		title_weigh(j, run_text(list, guess), title);
	} else if (guess.end > 0) {
		j->title = TITLE_NOT_KNOWN;
		j->cited_title = run_text(list, guess);
	}
	return guess;
}

struct people_match
passage_compare(struct judgement *j, const struct reference *reference,
    struct str title, struct str people)
{
	struct people_match match = { PEOPLE_UNKNOWN, false };
	struct phrases list;
	struct buf letters = { 0 };
	struct run run = { 0, 0 }, names;

	phrases_read(&list, reference->text);
	letters_add(&letters, title);
	if (!reference->is_mention)
		run = title_find(j, &list, title, buf_str(&letters));
	if (j->title < TITLE_CONTAINED && j->title != TITLE_OF_SERIES &&
	    letters.len > 0 && letters_occur(&list, buf_str(&letters)))
		j->title = TITLE_CONTAINED;
	names = names_before(&list, run.first);
	if (names.end == 0 && (run.end == 0 || run.first >= list.names_end))
		names = (struct run){ 0, list.names_end };
	if (!reference->is_mention && str_trim(people).len > 0)
		match = people_find(&list, names, run, people);
	if (j->title >= TITLE_REWORDED && run.end > 0)
		j->passage = run_text(&list,
		    (struct run){
			names.end > 0 ? names.first : run.first, run.end });
	buf_free(&letters);
	phrases_free(&list);
	return match;
}

void
phrases_each_run(struct str text, run_visit *visit, void *arg)
{
	struct phrases list;

	phrases_read(&list, text);
	for (size_t i = 0; i < list.count; i++)
		for (size_t end = i + 1;
		     end <= list.count && end < i + 12 && is_boundary(&list, i);
		     end++)
			if (is_boundary(&list, end))
				visit(run_text(&list, (struct run){ i, end }),
				    arg);
	phrases_free(&list);
}
