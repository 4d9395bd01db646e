/*
 * Finds a work's title and people in running text, which marks neither.  The
 * text is cut into phrases at its punctuation.  A title must be a run of whole
 * phrases, and its authors are the names that stand just before it.  Knowing
 * the title that is sought spares us a rule for each style of citation.
 *
 * Only if the title is not there do we guess which run is the text's own.  A
 * wrong guess can cost a suggestion or raise a mismatch, but binds only if it
 * is the work's title less a subtitle or a tag.
 */

#include <utf8proc.h>

#include "base/scan.h"
#include "base/text.h"

#include "match/private.h"
#include "match/words.h"

/* Fewer words than this are as likely a name or a venue as a title. */
#define TITLE_WORDS 3

/* The most words in a name, but for initials and particles. */
#define NAME_WORDS 3

/* What may stand between two phrases. */
enum punctuation {
	PUNCT_STOP = 1 << 0,
	PUNCT_COMMA = 1 << 1,
	PUNCT_COLON = 1 << 2, /* or a dash */
	PUNCT_QUOTE = 1 << 3,
	PUNCT_OPEN = 1 << 4, /* a bracket */
	PUNCT_CLOSE = 1 << 5,
	PUNCT_LINE = 1 << 6,   /* the reader saw a boundary in the markup */
	PUNCT_CAPITAL = 1 << 7 /* no punctuation; see phrases_read */
};

struct phrase {
	struct str text;
	size_t start, end;      /* of its words in folded */
	unsigned before, after; /* sets of enum punctuation */
	bool bracketed;         /* a bracket is open around it */
	bool capital;           /* its first word has a capital letter */
	bool names;    /* by its case it could be "Ann van Ash and B" */
	bool initials; /* it ends as only a name does: "Ash B", "et al" */
};

struct phrases {
	struct phrase *at;
	size_t count;
	struct buf storage, folded, plain;
	size_t names_end; /* the phrases before this are a list of people */
};

/* The phrases from first up to but not including end. */
struct run {
	size_t first, end;
};

/* Removes the punctuation that *s starts with, if it ends a phrase. */
static unsigned
punctuation_take(struct str *s)
{
	static const char *const quotes[] = { "\"", "``", "''", " '", "',",
		"'.", "\u00ab", "\u00bb", "\u2018", "\u2019,", "\u2019.",
		",\u2019", ".\u2019", "\u201c", "\u201d", "\u201e" };
	static const char *const dashes[] = { " - ", " -- ", " \u2013 ",
		"\u2014" };
	char c = s->ptr[0];

	if (ascii_is_alnum(c))
		return 0;
	for (size_t i = 0; i < COUNT(quotes); i++)
		if (c == quotes[i][0] && str_take_ci(s, quotes[i]))
			return PUNCT_QUOTE;
	for (size_t i = 0; i < COUNT(dashes); i++)
		if (c == dashes[i][0] && str_take_ci(s, dashes[i]))
			return PUNCT_COLON;
	if (str_take_ci(s, "\n") || str_take_ci(s, "\t") ||
	    str_take_ci(s, "//"))
		return PUNCT_LINE;
	/* Not the marks inside "2.5" and "1,000". */
	if (!scan_is_in(c, "()[];") &&
	    (!scan_is_in(c, ".?!,:") ||
		(s->len > 1 && ascii_is_alnum(s->ptr[1]))))
		return 0;
	*s = str_skip(*s, 1);
	if (scan_is_in(c, "()[]"))
		return scan_is_in(c, "([") ? PUNCT_OPEN : PUNCT_CLOSE;
	/* A question may end a title, or be followed by its subtitle. */
	if (c == '?')
		return PUNCT_STOP | PUNCT_COLON;
	return c == ':'           ? PUNCT_COLON
	    : scan_is_in(c, ",;") ? PUNCT_COMMA
				  : PUNCT_STOP;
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

static struct str
word_first(struct str words)
{
	return str_cut(&words, ' ');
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

/* The length of the year, such as "2020" or "2020b", that s starts with. */
static size_t
year_length(struct str s)
{
	struct str digits = scan_digits(&s), letters = scan_letters(&s, "");

	return digits.len == strlen("2020") && letters.len <= 1 &&
		scan_is_in(digits.ptr[0], "12")
	    ? digits.len + letters.len
	    : 0;
}

/*
 * Sets capital, names and initials.  length is 1 if the phrase continues a name
 * whose initial came before, and otherwise 0.
 */
static void
phrase_classify(struct phrase *phrase, struct str plain, size_t length)
{
	static const char *const joiners[] = { "&", "al", "and", "et", "others",
		"und" };
	static const char *const bodies[] = { "collaboration", "collaborations",
		"consortium", "team" };
	struct str word, last = words_last(plain);
	bool is_body = scan_is_listed(last, bodies, COUNT(bodies));

	phrase->capital = has_capital(word_first(plain));
	phrase->initials =
	    is_body || name_is_initials(last) || str_is(last, "al");
	phrase->names = true;
	while (!is_body && phrase->names && str_next_word(&plain, &word))
		if (scan_is_listed(word, joiners, COUNT(joiners)))
			length = 0;
		else if (!name_is_initials(word) && !name_is_particle(word))
			phrase->names = !ascii_is_digit(word.ptr[0]) &&
			    has_capital(word) && ++length <= NAME_WORDS;
}

/* Whether phrase end - 1 and the marks after it end in the likes of "A.". */
static bool
ends_in_initial(const struct phrases *list, size_t end, unsigned marks)
{
	return end > 0 && marks == PUNCT_STOP && list->at[end - 1].initials;
}

/* Adds a phrase that follows *marks.  One with no words is only punctuation. */
static void
phrase_add(struct phrases *list, struct str text, unsigned *marks)
{
	struct phrase phrase = { .start = list->folded.len, .before = *marks };

	words_fold(&list->folded, text);
	phrase.end = list->folded.len;
	if (list->count > 0)
		list->at[list->count - 1].after = *marks;
	if (phrase.end == phrase.start)
		return;
	phrase.bracketed = *marks & PUNCT_OPEN ||
	    (list->count > 0 && list->at[list->count - 1].bracketed &&
		!(*marks & PUNCT_CLOSE));
	scan_while(&text, " ~}");
	phrase.text = str_trim(text);
	list->plain.len = 0;
	words_add_plain(&list->plain, phrase.text);
	phrase_classify(&phrase, buf_str(&list->plain),
	    ends_in_initial(list, list->count, *marks));
	buf_add_byte(&list->folded, ' ');
	buf_add(&list->storage, str_make(&phrase, sizeof(phrase)));
	list->at = (void *)list->storage.ptr;
	list->count++;
	*marks = 0;
}

static struct str
run_text(const struct phrases *list, struct run run)
{
	struct str text, last;

	if (run.end == 0)
		return STR_NONE;
	text = list->at[run.first].text;
	last = list->at[run.end - 1].text;
	text.len = (size_t)(last.ptr - text.ptr) + last.len;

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
phrase_is_number(const struct phrases *list, size_t i)
{
	struct str words = phrase_words(list, i);

	scan_while(&words, "0123456789 ");
	return words.len == 0;
}

/* Whether a phrase can stand between authors and title: a year, or a remark. */
static bool
phrase_is_aside(const struct phrases *list, size_t i)
{
	return phrase_is_year(list, i) || (i > 0 && list->at[i].bracketed);
}

/* Whether a list of people cannot go on after a phrase.  "St." can. */
static bool
names_must_end(const struct phrase *phrase)
{
	return phrase->after & (PUNCT_QUOTE | PUNCT_LINE | PUNCT_COLON) ||
	    (phrase->after == PUNCT_STOP && !phrase->initials &&
		phrase->end - phrase->start > 2);
}

static bool
run_has_initials(const struct phrases *list, struct run run)
{
	for (size_t i = run.first; i < run.end; i++)
		if (list->at[i].initials)
			return true;
	return false;
}

/* Whether phrases that could each be names are, together, a list of people. */
static bool
run_is_people(const struct phrases *list, struct run run)
{
	struct str words;
	unsigned after;

	if (run.first == run.end)
		return false;
	words = run_words(list, run);
	after = list->at[run.end - 1].after;
	if (after == 0 || words_count(words) < 2)
		return false;
	if (run_has_initials(list, run) &&
	    (run.end > run.first + 1 || after != PUNCT_LINE))
		return true;
	/* One name with no initials may as well be a laboratory or a topic. */
	return !str_starts(words, STR("the ")) &&
	    !str_starts(words, STR("on ")) &&
	    (after & (PUNCT_STOP | PUNCT_OPEN) ||
		words_count(words) > NAME_WORDS);
}

/* Where the list of people that the text starts with ends; 0 if it has none. */
static size_t
names_find_end(const struct phrases *list)
{
	struct run run = { 0, 0 };
	size_t certain = 0; /* after the last sure name */

	while (run.end < list->count && list->at[run.end].names) {
		const struct phrase *phrase = &list->at[run.end];
		struct str words = phrase_words(list, run.end);

		if (phrase->initials ||
		    ends_in_initial(list, run.end, phrase->before))
			certain = run.end + 1;
		run.end++;
		if (names_must_end(phrase) || str_is(words_last(words), "al"))
			break;
	}
	/* After "A. Ash", a phrase such as "Dense Kernels" is no name. */
	if (certain > 0 && list->at[0].initials)
		run.end = certain;
	return run_is_people(list, run) ? run.end : 0;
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
		unsigned mark = punctuation_take(&text);
		bool spaced =
		    mark == 0 && phrase.len > 1 && str_ends_ci(phrase, " ");

		if (spaced && !bare && year_length(text) > 0 &&
		    (list->count == 0 || list->at[list->count - 1].initials) &&
		    (name_has_initials_last(phrase) ||
			str_ends_ci(phrase, "al ") ||
			str_ends_ci(phrase, "al} ")) &&
		    words_count(phrase) > 2) {
			phrase_add(list, phrase, &marks);
			phrase = scan_count(&text, year_length(text));
			marks = mark = PUNCT_STOP;
			bare = true;
		} else if (spaced && bare &&
		    (text.ptr[0] < 'a' || text.ptr[0] > 'z')) {
			mark = PUNCT_CAPITAL;
		} else if (mark == 0) {
			phrase.len += scan_count(&text, unit_length(text)).len;
			continue;
		}
		phrase_add(list, phrase, &marks);
		marks |= mark;
		phrase = str_head(text, 0);
	}
	phrase_add(list, phrase, &marks);
	list->names_end = names_find_end(list);
}

static void
phrases_free(struct phrases *list)
{
	buf_free(&list->storage);
	buf_free(&list->folded);
	buf_free(&list->plain);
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
	struct str words, before, first;
	unsigned marks;

	if (i == 0 || i == list->count || i == list->names_end)
		return true;
	marks = list->at[i].before;
	words = phrase_words(list, i);
	before = phrase_words(list, i - 1);
	first = word_first(words);
	/* As in: Comment on "Knots". */
	if (!(marks & (PUNCT_STOP | PUNCT_COMMA)) &&
	    (str_ends_ci(before, " on") || str_ends_ci(before, " to")))
		return false;
	if (marks & (PUNCT_QUOTE | PUNCT_LINE))
		return !(marks & PUNCT_COLON) || !title_is_comment(before);
	/*
	 * A colon starts a subtitle, and so is no boundary, unless it follows a
	 * full stop or a bracket, or "Ash et al." comes after it.
	 */
	if (marks & PUNCT_COLON)
		return marks & (PUNCT_STOP | PUNCT_CLOSE) ||
		    str_ends_ci(words, " et al");
	/* A lone letter, a number or "Journal" starts the next field. */
	if (words.len == 1 || ascii_is_digit(first.ptr[0]) ||
	    word_is_imprint(first))
		return true;
	if (marks == PUNCT_COMMA && !list->at[i].capital)
		return str_is(first, "in") || str_is(first, "by") ||
		    word_is_imprint(words_last(words));
	return words.len > strlen("part viii") || !title_starts_numbered(words);
}

/* Whether a run is a journal's name, by the volume that ends or follows it. */
static bool
run_has_volume(const struct phrases *list, struct run run)
{
	struct str next, words = run_words(list, run);

	if (run.end == list->count ||
	    list->at[run.end].before & (PUNCT_STOP | PUNCT_QUOTE))
		return false;
	if (phrase_is_year(list, run.end) && run.end + 1 < list->count &&
	    list->at[run.end].after == PUNCT_COMMA)
		run.end++;
	next = word_first(phrase_words(list, run.end));
	return ascii_is_digit(next.ptr[next.len - 1]) &&
	    (year_length(next) == 0 ||
		ascii_is_digit(words.ptr[words.len - 1]));
}

/* Whether a run reads as a title, and not as a venue or a remark. */
static bool
run_is_title(const struct phrases *list, struct run run)
{
	struct str text = run_text(list, run), rest = run_words(list, run),
		   word;
	bool quoted = list->at[run.first].before & PUNCT_QUOTE;
	size_t count = 0, imprint = SIZE_MAX;

	while (str_next_word(&rest, &word)) {
		if (imprint == SIZE_MAX && word_is_imprint(word))
			imprint = count;
		count += word.len > 1 && !ascii_is_digit(word.ptr[0]);
	}
	/* A long title may hold a word such as "review", though not first. */
	if (imprint != SIZE_MAX &&
	    (imprint == 0 || count <= 4 || (!quoted && list->names_end == 0)))
		return false;
	/* "In Findings of" starts a venue, but "In situ" a title. */
	if (str_starts(text, STR("In:")) ||
	    (str_starts(text, STR("In ")) &&
		has_capital(word_first(str_skip(text, 3)))))
		return false;
	/* After a comma, a few capitalized words are likelier a journal. */
	if (!quoted && list->at[run.first].before & PUNCT_COMMA &&
	    list->at[run.first].names && run.end == run.first + 1)
		return false;
	return count >= TITLE_WORDS && list->at[run.first].capital &&
	    !run_has_volume(list, run) &&
	    !(count <= 4 && str_ends_ci(text, " paper"));
}

/* The title that starts at first.  It ends at a mark like the one before it. */
static struct run
run_extend(const struct phrases *list, size_t first)
{
	unsigned before = list->at[first].before;
	unsigned enders = PUNCT_QUOTE | PUNCT_LINE;
	struct run run = { first, first + 1 };

	if (!(before & PUNCT_QUOTE))
		enders |= list->names_end == 0 || before & PUNCT_COMMA
		    ? PUNCT_STOP | PUNCT_COMMA | PUNCT_OPEN
		    : PUNCT_STOP;
	for (; run.end < list->count; run.end++) {
		const struct phrase *last = &list->at[run.end - 1];

		if ((last->after & enders || phrase_is_number(list, run.end) ||
			(last->after == PUNCT_CAPITAL &&
			    words_count(last->text) > 2)) &&
		    is_boundary(list, run.end))
			break;
	}
	return run;
}

/* A title comes first, or else follows the authors.  It may be empty. */
static struct run
title_guess(const struct phrases *list)
{
	size_t expected = list->names_end;
	struct run run;

	/* A short name may come first, as in a row of a table. */
	if (expected == 0 && list->count > 1 &&
	    words_count(phrase_words(list, 0)) < TITLE_WORDS &&
	    (list->at[0].after == PUNCT_LINE ||
		list->at[0].after == PUNCT_CLOSE))
		expected++;
	while (expected < list->count && phrase_is_aside(list, expected))
		expected++;
	if (expected < list->count &&
	    run_is_title(list, run = run_extend(list, expected)))
		return run;
	return (struct run){ 0, 0 };
}

struct str
passage_guess_title(struct str text)
{
	struct phrases list;

	phrases_read(&list, text);
	text = run_text(&list, title_guess(&list));
	phrases_free(&list);
	return text;
}

/*
 * If words start by spelling letters, spaces aside, and a word ends there,
 * returns the length of that start.  Otherwise returns 0.
 */
static size_t
letters_span(struct str words, struct str letters)
{
	size_t i = 0;

	for (size_t k = 0; k < letters.len; i++)
		if (i == words.len ||
		    (words.ptr[i] != ' ' && words.ptr[i] != letters.ptr[k++]))
			return 0;
	return i == words.len || words.ptr[i] == ' ' ? i : 0;
}

static bool
letters_occur(const struct phrases *list, struct str letters)
{
	for (struct str rest = buf_str(&list->folded); rest.len > 0;
	     str_cut(&rest, ' '))
		if (letters_span(rest, letters) > 0)
			return true;
	return false;
}

/* The first run between boundaries that spells letters; perhaps empty. */
static struct run
run_find(const struct phrases *list, struct str letters)
{
	for (struct run run = { 0, 0 }; run.first < list->count; run.first++) {
		const struct phrase *first = &list->at[run.first];
		size_t end = first->start +
		    letters_span(str_skip(buf_str(&list->folded), first->start),
			letters);

		run.end = run.first + 1;
		while (list->at[run.end - 1].end < end)
			run.end++;
		if (list->at[run.end - 1].end == end &&
		    first->before != PUNCT_CAPITAL &&
		    is_boundary(list, run.first) && is_boundary(list, run.end))
			return run;
	}
	return (struct run){ 0, 0 };
}

/* The list of people that stands before a title, and any aside between them. */
static struct run
names_before(const struct phrases *list, size_t title)
{
	struct run run = { title, title };

	while (run.end > 0 && phrase_is_aside(list, run.end - 1))
		run.end--;
	run.first = run.end;
	while (run.first > 0 && list->at[run.first - 1].names &&
	    (run.first == run.end || !names_must_end(&list->at[run.first - 1])))
		run.first--;
	return run_is_people(list, run) ? run : (struct run){ 0, 0 };
}

/* The run that is the text's own title: the one that is sought, or a guess. */
static struct run
title_find(const struct phrases *list, struct str letters)
{
	struct run run = run_find(list, letters), guess = title_guess(list);
	/* After another title, with no authors of its own, it is a venue. */
	bool is_venue = list->names_end > 0 && guess.end > 0 &&
	    run.first >= guess.end && names_before(list, run.first).end == 0;

	return run.end > 0 && !is_venue ? run : guess;
}

/* Looks for the known people in the words outside the title. */
static struct people_match
people_seek(const struct phrases *list, struct run title, struct str known)
{
	struct people_match match = { PEOPLE_UNKNOWN, true };
	struct buf rest = { 0 };
	bool wordy = false, only_one;

	for (size_t i = 0; i < list->count; i++) {
		struct str words = phrase_words(list, i), word;
		size_t count = 0;

		if (i >= title.first && i < title.end)
			continue;
		buf_add_byte(&rest, ' ');
		buf_add(&rest, words);
		while (str_next_word(&words, &word))
			count += !ascii_is_digit(word.ptr[0]);
		/* One word after the title is taken for its venue. */
		wordy |= count > (i >= title.end);
	}
	/* As in "Knots of Old (Ash, 2020)". */
	only_one = words_count(buf_str(&rest)) <= 5 ||
	    str_find(buf_str(&rest), STR(" et al")) < rest.len;
	if (people_occur(known, buf_str(&rest), only_one ? 1 : 2))
		match.evidence = PEOPLE_MOST;
	else if (wordy)
		match.evidence = PEOPLE_DOUBTFUL;
	buf_free(&rest);
	return match;
}

/* Whether phrase i shows that the title before it is a book's. */
static bool
is_publisher(const struct phrases *list, size_t i)
{
	static const char *const words[] = { "ed", "edition", "edn", "press",
		"publishing", "springer", "verlag", "wiley" };

	return i > 0 && i < list->count &&
	    scan_is_listed(
		words_last(phrase_words(list, i)), words, COUNT(words));
}

/*
 * Capitalized words may be a topic or a remark, so it takes more to say that
 * they are the wrong authors than the right ones.  They must start the text,
 * and show two signs of being a citation's: initials, a title, or a year with
 * no link. A book's authors are never called wrong, as many books share a
 * title.
 */
static bool
names_are_certain(const struct phrases *list, struct run names,
    struct run title, bool is_dated)
{
	bool has_title = title.end > 0;
	bool listed = run_has_initials(list, names) ||
	    (has_title && words_count(run_words(list, names)) > NAME_WORDS);

	return names.first == 0 && listed + has_title + is_dated >= 2 &&
	    !is_publisher(list, title.end);
}

/* With no title to show where the names end, only the first is compared. */
static struct people_match
people_find(
    struct phrases *list, struct run names, struct run title, struct str known)
{
	struct people_match match;

	if (names.end == 0)
		return people_seek(list, title, known);
	/* Here braces only choose a font, and hold no name together. */
	list->plain.len = 0;
	words_add_plain(&list->plain, run_text(list, names));
	match = people_compare(
	    buf_str(&list->plain), title.end > 0 ? PEOPLE_COMPARED : 1, known);
	/* As in "A. Ash et al. (ELK)", for a paper that ELK signed. */
	if (match.evidence == PEOPLE_UNKNOWN &&
	    people_seek(list, title, known).evidence == PEOPLE_MOST)
		match.evidence = PEOPLE_MOST;

	return match;
}

/* The latest year outside the title, or 0.  An earlier one may be a page. */
static unsigned
year_find(const struct phrases *list, struct run title)
{
	uint64_t latest = 0, year;

	for (size_t i = 0; i < list->count; i++) {
		struct str rest = phrase_words(list, i), word;

		while ((i < title.first || i >= title.end) &&
		    str_next_word(&rest, &word))
			if (year_length(word) == word.len &&
			    str_to_uint(scan_digits(&word), LAST_YEAR, &year) &&
			    year >= FIRST_YEAR && year > latest)
				latest = year;
	}
	return (unsigned)latest;
}

struct people_match
passage_compare(struct judgement *j, const struct reference *reference,
    struct str title, struct str people)
{
	struct people_match match = { PEOPLE_UNKNOWN, false };
	struct phrases list;
	struct buf words = { 0 }, letters = { 0 };
	struct run run = { 0, 0 }, names;

	phrases_read(&list, reference->text);
	words_fold(&words, title);
	for (struct str rest = buf_str(&words); rest.len > 0;)
		buf_add(&letters, str_cut(&rest, ' '));
	if (!reference->is_mention)
		run = title_find(&list, buf_str(&letters));
	title_weigh(j, run_text(&list, run), title);
	if (j->cited_year == 0 && !reference->is_mention)
		j->cited_year = year_find(&list, run);
	/* A subtitle is not left off if another one follows. */
	if (j->title == TITLE_SHORTENED &&
	    list.at[run.end - 1].after & PUNCT_COLON)
		j->title = TITLE_CONTAINED;
	if (j->title < TITLE_CONTAINED && j->title != TITLE_OF_SERIES &&
	    letters_occur(&list, buf_str(&letters)))
		j->title = TITLE_CONTAINED;
	names = names_before(&list, run.first);
	if (names.end == 0 && (run.end == 0 || run.first >= list.names_end))
		names.end = list.names_end;
	if (!reference->is_mention && str_trim(people).len > 0)
		match = people_find(&list, names, run, people);
	if (match.evidence <= PEOPLE_ADDED &&
	    !names_are_certain(
		&list, names, run, j->cited_year != 0 && !reference->has_link))
		match.evidence = PEOPLE_DOUBTFUL;
	if (j->title >= TITLE_REWORDED && run.end > 0)
		j->passage = run_text(&list,
		    (struct run){
			names.end > 0 ? names.first : run.first, run.end });
	buf_free(&words);
	buf_free(&letters);
	phrases_free(&list);
	return match;
}
