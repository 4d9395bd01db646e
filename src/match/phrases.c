/*
 * Cuts a reference in running text into phrases, and guesses which are its
 * title and its authors.  The reader has taken out links and identifiers, and
 * put a line end wherever markup showed a boundary.  A wrong guess at the title
 * can cost a suggestion or raise a mismatch, but binds nothing: that takes a
 * run of phrases that is a known paper's whole title.
 */

#include "match/phrases.h"
#include "alias/scan.h"
#include "match/names.h"
#include "match/words.h"

/* The phrases of one reference that are looked at, and of one title. */
#define MAX_PHRASES 128
#define MAX_RUN 8

/* Fewer words than this are as likely a name or a venue as a title. */
#define TITLE_WORDS 3

/* So many words are one name and a venue, not a list of people. */
#define LONE_AUTHOR_WORDS 4

struct phrase {
	struct str text;
	char before, after; /* the punctuation beside it; 0 at either end */
	bool starred;       /* Markdown's emphasis opens before it */
};

struct phrases {
	struct phrase at[MAX_PHRASES];
	size_t count;
};

static bool
starts_any(struct str text, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (str_starts_ci(text, list[i]))
			return true;
	return false;
}

/* The length of the punctuation that s starts with, if it ends a phrase. */
static size_t
break_length(struct str s)
{
	static const char *const breaks[] = { "}{", ":}", "- ", "\u2013 ",
		"\u2014", "\u201c", "\u201d", "\u2018", "\u00ab", "\u00bb" };

	for (size_t i = 0; i < COUNT(breaks); i++)
		if (s.ptr[0] == breaks[i][0] && str_starts_ci(s, breaks[i]))
			return strlen(breaks[i]);
	/* Not those of "2.5" and "1,000". */
	return scan_is_in(s.ptr[0], "\"()[];\t\n") ||
	    (scan_is_in(s.ptr[0], ".,:?!") &&
		(s.len == 1 || !ascii_is_alnum(s.ptr[1])));
}

/* The length of what s starts with and no break can be inside of. */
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
	/* A word may end in a hyphen, at the end of a line. */
	while (ascii_is_alnum(s.ptr[0]) && n < s.len &&
	    (ascii_is_alnum(s.ptr[n]) || s.ptr[n] == '-'))
		n++;
	return n;
}

static void
phrase_add(struct phrases *list, struct phrase phrase)
{
	struct str text = str_trim(phrase.text);
	bool worded = false;

	while (str_take_ci(&text, "}"))
		text = str_trim(text);
	phrase.starred = str_take_ci(&text, "*");
	for (size_t i = 0; i < text.len; i++)
		worded |= ascii_is_alnum(text.ptr[i]) || (text.ptr[i] & 0x80);
	phrase.text = text;
	if (worded && list->count < MAX_PHRASES)
		list->at[list->count++] = phrase;
}

/* The length of a year that ends the authors, as in "Ash A 2020 Knots". */
static size_t
year_break_length(const struct phrases *list, struct str phrase, struct str s)
{
	size_t n = scan_digits(&s).len;

	if (n != strlen("2020") || !str_ends_ci(phrase, " ") ||
	    words_count(str_trim(phrase)) < 2 ||
	    !name_has_initials_last(phrase) ||
	    (list->count > 0 &&
		!name_has_initials_last(list->at[list->count - 1].text)))
		return 0;
	return n + (s.len > 0 && ascii_is_alpha(s.ptr[0]));
}

static void
phrases_read(struct phrases *list, struct str text)
{
	struct phrase phrase = { .text = str_head(text, 0) };

	for (list->count = 0; text.len > 0 && list->count < MAX_PHRASES;) {
		size_t n = break_length(text);
		char mark = text.ptr[0];

		if (n == 0 &&
		    (n = year_break_length(list, phrase.text, text)) > 0)
			mark = '.';
		if (n == 0) {
			n = unit_length(text);
			phrase.text.len += n;
			text = str_skip(text, n);
			continue;
		}
		phrase.after = mark;
		phrase_add(list, phrase);
		text = str_skip(text, n);
		phrase = (struct phrase){ str_head(text, 0),
			.before = phrase.after };
	}
	phrase_add(list, phrase);
}

/* Whether next goes on from last, so that no title ends between them. */
static bool
phrase_continues(const struct phrase *last, const struct phrase *next)
{
	static const char *const imprints[] = { "in ", "by ", "vol", "pp",
		"arxiv", "preprint", "to appear", "submitted", "accepted" };
	struct buf words = { 0 };
	bool continues;

	/* As in: Comment on "Knots". */
	if (!scan_is_in(last->after, ".,?") &&
	    (str_ends_ci(last->text, " on") || str_ends_ci(last->text, " to")))
		return true;
	/* A colon starts a subtitle, unless it ends the authors. */
	if (last->after == ':')
		return !name_has_initials_last(last->text) ||
		    words_count(last->text) > 2;
	if (scan_is_in(last->after, ",;") && next->before == last->after &&
	    next->text.ptr[0] >= 'a' && next->text.ptr[0] <= 'z')
		return !(str_is(next->text, "in") && next->after == ':') &&
		    !starts_any(next->text, imprints, COUNT(imprints));
	if (next->text.len > strlen("Part VIII") ||
	    !scan_is_in(last->after, ".,(-") ||
	    ascii_is_digit(next->text.ptr[0]))
		return false;
	words_fold(&words, next->text);
	continues = words.len > 1 && title_is_sequel(buf_str(&words));
	buf_free(&words);
	return continues;
}

static struct str
run_text(const struct phrases *list, size_t first, size_t last)
{
	const char *start = list->at[first].text.ptr;
	struct str end = list->at[last].text;

	/* A star that nothing opened is that of "A*". */
	end.len -= list->at[first].starred && str_ends_ci(end, "*");
	return str_make(start, (size_t)(end.ptr - start) + end.len);
}

static bool
run_can_end(const struct phrases *list, size_t last)
{
	return last + 1 == list->count ||
	    !phrase_continues(&list->at[last], &list->at[last + 1]);
}

void
phrases_each_run(struct str text, run_visit *visit, void *arg)
{
	struct phrases list;
	bool ends[MAX_PHRASES];

	phrases_read(&list, text);
	for (size_t i = 0; i < list.count; i++)
		ends[i] = run_can_end(&list, i);
	for (size_t first = 0; first < list.count; first++) {
		if (first > 0 && !ends[first - 1])
			continue;
		for (size_t last = first;
		     last < list.count && last < first + MAX_RUN; last++)
			if (ends[last] &&
			    !visit(run_text(&list, first, last), arg))
				return;
	}
}

struct finder {
	struct str title, found;
	struct buf words;
	uint64_t hash;
};

static uint64_t
finder_hash(struct finder *f, struct str text)
{
	f->words.len = 0;
	words_fold(&f->words, text);
	return words_hash(buf_str(&f->words));
}

static bool
run_compare(struct str run, void *arg)
{
	struct finder *f = arg;

	if (finder_hash(f, run) == f->hash && title_matches(run, f->title))
		f->found = run;
	return f->found.ptr == NULL;
}

struct str
phrases_find(struct str text, struct str title)
{
	struct finder f = { .title = title };

	f.hash = finder_hash(&f, title);
	/* One word is as likely a name or a venue. */
	if (words_count(buf_str(&f.words)) > 1 && title_occurs(title, text))
		phrases_each_run(text, run_compare, &f);
	buf_free(&f.words);
	return f.found;
}

/* Whether a folded word shows that its phrase is about the publication. */
static bool
word_is_imprint(struct str word)
{
	static const char *const words[] = { "accepted", "accessed", "advances",
		"al", "annals", "appear", "arxiv", "available",
		"communications", "collaboration", "conference", "edition",
		"journal", "lecture", "letters", "notices", "phys", "preprint",
		"press", "proc", "proceedings", "publishing", "rev", "review",
		"submitted", "symposium", "thesis", "trans", "transactions",
		"university", "workshop" };

	return scan_is_listed(word, words, COUNT(words));
}

/* Whether, by its case, text is no more than "Ann van Ash and Bo Birch". */
static bool
reads_as_names(struct str text)
{
	static const char *const articles[] = { "an ", "on ", "the " };
	struct str word;
	size_t length = 0;

	if (starts_any(text, articles, COUNT(articles)) ||
	    str_find_byte(text, ':') < text.len)
		return false;
	while (str_next_word(&text, &word)) {
		if (str_is(word, "and") || str_is(word, "&") ||
		    (str_ends_ci(word, ",") && length < 3))
			length = 0;
		else if (name_is_particle(word) || str_is(word, "by"))
			continue;
		else if ((word.ptr[0] >= 'a' && word.ptr[0] <= 'z') ||
		    ++length > 3)
			return false;
	}
	return true;
}

/* Whether the first count phrases are a list of people. */
static bool
names_people(const struct phrases *list, size_t count)
{
	const struct phrase *at = list->at;

	for (size_t i = 0; i < count; i++)
		if (scan_is_in(at[i].after, ".(") &&
		    ((name_has_initials_last(at[i].text) &&
			 words_count(at[i].text) <= 3) ||
			str_ends_ci(at[i].text, " al") ||
			str_ends_ci(at[i].text, "~al")))
			return true;
	if (count == 0 || at[0].before != '\0' ||
	    !scan_is_in(at[0].after, ".,") || !reads_as_names(at[0].text))
		return false;
	/* As in "Ash, Ann, Bo Birch, and Cy Cedar". */
	for (size_t i = 1;
	     i < count && at[i - 1].after == ',' && reads_as_names(at[i].text);
	     i++)
		if (str_starts(at[i].text, STR("and ")) ||
		    str_find(at[i].text, STR(" and ")) < at[i].text.len)
			return true;
	return words_count(at[0].text) > 1;
}

/* Whether a run is a sentence of its own, after the authors. */
static bool
run_follows_names(const struct phrases *list, size_t first, size_t last)
{
	const struct phrase *at = list->at;

	return names_people(list, first) &&
	    scan_is_in(at[first].before, ".:\n") &&
	    scan_is_in(at[last].after, ".?\n") &&
	    !(at[first].before == '.' &&
		name_has_initials_last(at[first - 1].text));
}

/* Whether a run is all of a link's caption, and names no second person. */
static bool
run_is_caption(const struct phrases *list, size_t first, size_t last)
{
	const struct phrase *phrase = &list->at[first];

	return last == 0 && (phrase->after == '\n' || phrase->after == '\0') &&
	    str_find(phrase->text, STR(" and ")) == phrase->text.len;
}

/* Whether a run is a journal's name, by the volume that ends or follows it. */
static bool
run_has_volume(const struct phrases *list, size_t last)
{
	struct str text = list->at[last].text;
	struct str next =
	    last + 1 < list->count ? list->at[last + 1].text : STR("");
	size_t digits = 0;

	while (digits < next.len && ascii_is_digit(next.ptr[digits]))
		digits++;
	return (digits > 0 && digits < strlen("2020")) ||
	    (list->at[last].after != '.' &&
		ascii_is_digit(text.ptr[text.len - 1]));
}

/*
 * The number of words in run, or 0 if they show that it is no title.  A long
 * run that is set off as a title may hold such a word, though not as its first.
 */
static size_t
run_count_words(struct str run, bool set_off)
{
	struct buf words = { 0 };
	struct str word;
	size_t count = 0, imprint = SIZE_MAX;

	words_fold(&words, run);
	for (struct str rest = buf_str(&words); str_next_word(&rest, &word);) {
		if (imprint == SIZE_MAX && word_is_imprint(word))
			imprint = count;
		count += word.len > 1 && !ascii_is_digit(word.ptr[0]);
	}
	buf_free(&words);
	return imprint == SIZE_MAX || (set_off && imprint > 0 && count > 4)
	    ? count
	    : 0;
}

/* "In Findings of" starts a venue, but "In situ" a title. */
static bool
starts_venue(struct str run)
{
	return str_starts(run, STR("In:")) ||
	    (str_starts(run, STR("In ")) &&
		(run.ptr[3] < 'a' || run.ptr[3] > 'z'));
}

/* Higher for a run that is likelier to be the title; 0 if it reads as none. */
static size_t
run_weigh(const struct phrases *list, size_t first, size_t last)
{
	const struct phrase *head = &list->at[first];
	struct str run = run_text(list, first, last);
	/* 0xe2 starts a curly quote. */
	bool quoted = scan_is_in(head->before, "[\"\xe2");
	bool placed = run_follows_names(list, first, last);
	size_t count = run_count_words(run, quoted || placed);

	if ((run.ptr[0] >= 'a' && run.ptr[0] <= 'z') ||
	    count + placed < TITLE_WORDS || str_ends_ci(run, " al") ||
	    str_ends_ci(run, "~al") ||
	    (count <= 4 && str_ends_ci(run, " paper")))
		return 0;
	if (!quoted &&
	    (run_has_volume(list, last) || starts_venue(run) ||
		(!placed && !run_is_caption(list, first, last) &&
		    reads_as_names(run))))
		return 0;
	if (quoted || placed)
		return 2 * MAX_PHRASES - first;
	return count < MAX_PHRASES ? count : MAX_PHRASES;
}

/* Whether a colon or a dash follows the first phrase. */
static bool
comment_follows(const struct phrases *list)
{
	const char *at = list->at[0].text.ptr + list->at[0].text.len;

	for (; list->count > 1 && at < list->at[1].text.ptr; at++)
		if (*at == ':' || *at == '-')
			return true;
	return false;
}

/*
 * The last phrase of the title that first starts.  Where the title is set off
 * by quotes or full stops, commas and brackets are its own.
 */
static size_t
title_last(const struct phrases *list, size_t first)
{
	const struct phrase *at = list->at;
	size_t last = first, end;

	while (!run_can_end(list, last))
		last++;
	if (at[first].before == ',' || (first == 0 && names_people(list, 1)) ||
	    (first > 0 && at[first].before == '.' &&
		name_has_initials_last(at[first - 1].text)))
		return last;
	for (end = last; end + 1 < list->count &&
	     (!run_can_end(list, end) ||
		 (scan_is_in(at[end].after, ",()") &&
		     scan_is_in(at[end + 1].before, ",()")));
	     end++)
		if (name_has_initials_last(at[end + 1].text) &&
		    at[end + 1].after == '.')
			return last;
	return end - first < MAX_RUN && run_weigh(list, first, end) > 0 ? end
									: last;
}

size_t
phrases_titles(struct str text, struct str *titles, size_t most)
{
	struct phrases list;
	struct str runs[MAX_PHRASES];
	size_t weights[MAX_PHRASES], count = 0, found;

	phrases_read(&list, text);
	for (size_t first = 0, last; first < list.count; first = last + 1) {
		last = title_last(&list, first);
		runs[count] = run_text(&list, first, last);
		weights[count] = run_weigh(&list, first, last);
		count += weights[count] > 0;
		/* A name and a comment, as in "[ELK](link): a detector". */
		if (run_is_caption(&list, first, last) &&
		    comment_follows(&list) && count == 0)
			break;
	}
	for (found = 0; found < most && found < count; found++) {
		size_t best = 0;

		for (size_t i = 1; i < count; i++)
			if (weights[i] > weights[best])
				best = i;
		titles[found] = runs[best];
		weights[best] = 0;
	}
	return found;
}

/* Appends the phrases of text, and returns the most words that one has. */
static size_t
remainder_add(struct buf *out, struct str text)
{
	struct phrases list;
	size_t longest = 0;

	phrases_read(&list, text);
	for (size_t i = 0; i < list.count; i++) {
		struct str word, rest = list.at[i].text;
		size_t words = 0;

		buf_add(out, rest);
		buf_add_byte(out, ' ');
		while (str_next_word(&rest, &word))
			words += !ascii_is_digit(word.ptr[0]);
		longest = words > longest ? words : longest;
	}
	return longest;
}

/* The list of people that comes before a title, or STR_NONE. */
static struct str
lead_names(struct str lead)
{
	struct phrases list;

	phrases_read(&list, lead);
	if (!names_people(&list, list.count))
		return STR_NONE;
	/* One name and a comma may as well be a laboratory or a topic. */
	if (list.count == 1 && list.at[0].after == ',' &&
	    str_find(list.at[0].text, STR(" and ")) == list.at[0].text.len)
		return STR_NONE;
	/* A year may follow them. */
	while (ascii_is_digit(list.at[list.count - 1].text.ptr[0]) &&
	    list.count > 1)
		list.count--;
	return run_text(&list, 0, list.count - 1);
}

/* Whether text gives a single author, as in "Ash et al." or "Ash, 2020". */
static bool
names_only_one(struct str text)
{
	struct str word;
	size_t words = 0;

	while (scan_word(&text, " ~", &word)) {
		if (str_is(word, "al") || str_is(word, "others"))
			return true;
		words += word.len > 1 && !ascii_is_digit(word.ptr[0]);
	}
	return words <= LONE_AUTHOR_WORDS;
}

/*
 * Names cannot be told from other words for certain.  So they disagree only if
 * a list of people precedes the title, and no author is anywhere in the text.
 */
enum authors_likeness
phrases_compare_authors(struct str text, struct str title, struct str authors)
{
	struct buf rest = { 0 }, plain = { 0 };
	struct str before = text, after = STR(""), names = STR_NONE;
	enum authors_likeness likeness, occur;
	size_t longest;

	if (title.ptr != NULL) {
		before = str_head(text, (size_t)(title.ptr - text.ptr));
		after = str_skip(text, before.len + title.len);
		names = lead_names(before);
	}
	/* One word after the title is taken for its venue. */
	longest = 2 * remainder_add(&rest, before);
	longest += remainder_add(&rest, after);
	occur = authors_occur(authors, buf_str(&rest));
	if (names.ptr != NULL) {
		/* Here braces only choose a font, and hold no name together. */
		words_add_plain(&plain, names);
		likeness = authors_compare(buf_str(&plain), authors);
	} else if (occur != AUTHORS_DISAGREE) {
		likeness =
		    names_only_one(buf_str(&rest)) ? AUTHORS_AGREE : occur;
	} else {
		likeness = longest <= 1 ? AUTHORS_UNKNOWN : AUTHORS_DOUBTFUL;
	}
	/* The members of a collaboration are not listed, so none can occur. */
	plain.len = 0;
	authors_add_families(&plain, authors, 1);
	if ((occur != AUTHORS_DISAGREE || plain.len == 0) &&
	    likeness == AUTHORS_DISAGREE)
		likeness = AUTHORS_DOUBTFUL;
	buf_free(&rest);
	buf_free(&plain);
	return likeness;
}
