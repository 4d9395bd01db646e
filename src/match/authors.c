/*
 * Compares lists of authors.  A name is reduced to a set of folded words, one
 * of which is its family name, so that order, initials and particles do not
 * matter.
 */

#include <stdlib.h>

#include "base/digest.h"
#include "base/scan.h"
#include "match/names.h"
#include "match/private.h"
#include "match/words.h"

/* A list this long may stand for a collaboration, as "and others" does. */
#define MANY_AUTHORS 10

struct author_span {
	/* Offsets in words, which has the given names and then the family. */
	size_t start, family, end;
	bool collective;
};

struct authors {
	struct author_span *items;
	size_t count, cap, most;
	size_t people; /* the rest are collectives */
	bool others;   /* "et al." */
	struct buf words;
};

/* Appends folded words, each with a space after it.  Müller is Mueller. */
static void
words_add(struct buf *out, struct str text)
{
	size_t start = out->len, len = start;

	words_fold(out, text);
	for (size_t i = start; i < out->len; i++)
		if (out->ptr[i] != 'e' || len == start ||
		    strchr("aou", out->ptr[len - 1]) == NULL)
			out->ptr[len++] = out->ptr[i];
	out->len = len;
	if (len > start)
		buf_add_byte(out, ' ');
}

/* In "Ash CL", each letter is a name. */
static void
given_add(struct buf *out, struct str given)
{
	if (str_find_byte(given, ' ') < given.len ||
	    !name_has_initials_last(given))
		words_add(out, given);
	else
		for (size_t i = 0; i < given.len; i++)
			words_add(out, str_make(given.ptr + i, 1));
}

/* Whether a literal name is really a list of people, in one pair of braces. */
static bool
is_braced_list(struct str written, struct str literal)
{
	struct str word;
	bool joined = false;

	if (!str_starts(written, STR("{")) ||
	    str_find_byte(literal, '{') < literal.len)
		return false;
	while (scan_word(&literal, " ", &word)) {
		bool joins = scan_suffix(&word, ",") || str_is(word, "and");

		if (!str_is(word, "and") && name_is_collective(word))
			return false;
		joined |= joins;
	}
	return joined;
}

static void
author_add(struct str written, void *arg)
{
	struct authors *list = arg;
	struct author_span author = { .start = list->words.len };
	struct name name;

	if (str_starts_ci(written, "anonymous") ||
	    str_starts_ci(written, "{anonymous"))
		return;
	if (list->count == list->most) {
		list->others = true;
		return;
	}
	name_parse(&name, written);
	author.collective = name.kind == NAME_LITERAL;
	if (author.collective && is_braced_list(written, name.family)) {
		names_each_cited(name.family, author_add, list);
		name_free(&name);
		return;
	}
	/* Drop an affiliation's number that is stuck to the name: Ash2. */
	while (!author.collective && name.family.len > 2 &&
	    ascii_is_digit(name.family.ptr[name.family.len - 1]))
		name.family.len--;
	given_add(&list->words, name.given);
	author.family = list->words.len;
	words_add(&list->words, name.family);
	author.end = list->words.len;
	list->others |= name.kind == NAME_OTHERS;
	name_free(&name);
	if (author.end == author.family)
		return;
	if (list->count == list->cap) {
		list->cap = 2 * list->cap + 8;
		list->items =
		    xreallocarray(list->items, list->cap, sizeof(author));
	}
	list->items[list->count++] = author;
	list->people += !author.collective;
}

static void
authors_read(struct authors *list, struct str line, size_t most)
{
	*list = (struct authors){ .most = most };
	names_each_cited(line, author_add, list);
}

static void
authors_free(struct authors *list)
{
	free(list->items);
	buf_free(&list->words);
}

/* The words of one author. */
struct author {
	struct str all, family;
	bool collective;
};

static struct author
author_at(const struct authors *list, size_t i)
{
	const struct author_span *author = &list->items[i];
	struct str words = str_head(buf_str(&list->words), author->end);

	return (struct author){ str_skip(words, author->start),
		str_skip(words, author->family), author->collective };
}

static bool
has_word(struct str words, struct str wanted)
{
	struct str word;

	while (str_next_word(&words, &word))
		if (str_eq(word, wanted))
			return true;
	return false;
}

/* Whether the shorter ends the longer, spaces aside: DeWitt and de Witt. */
static bool
ends_alike(struct str a, struct str b)
{
	size_t letters = 0;

	while (a.len > 0 && b.len > 0) {
		if (a.ptr[a.len - 1] == ' ')
			a.len--;
		else if (b.ptr[b.len - 1] == ' ')
			b.len--;
		else if (a.ptr[--a.len] == b.ptr[--b.len])
			letters++;
		else
			return false;
	}
	return letters >= 4 && a.len + b.len <= strlen("vander");
}

/* How likely two names are to be one person's.   */
enum kinship {
	KIN_NONE,
	KIN_FAMILY, /* the rest may yet be a nickname or a middle name */
	KIN_SAME
};

static enum kinship
given_name_compare(struct str a, struct str b)
{
	size_t shorter = a.len < b.len ? a.len : b.len, same = 0;

	while (same < shorter && a.ptr[same] == b.ptr[same])
		same++;
	/* A., Alex and Alexander are one name, and so are Sergei and Sergey. */
	if (same == shorter || (same >= 4 && same + 1 == shorter))
		return KIN_SAME;
	return same > 0 || shorter == 1 ? KIN_FAMILY : KIN_NONE;
}

/* Compares the words of two names, but for the family name that they share. */
static enum kinship
given_names_compare(struct str a, struct str b, struct str family)
{
	enum kinship best = KIN_NONE;
	struct str ours, theirs;
	bool compared = false;

	while (str_next_word(&a, &ours)) {
		for (struct str rest = b; str_next_word(&rest, &theirs);) {
			enum kinship kin = given_name_compare(ours, theirs);

			if (str_eq(ours, family) || str_eq(theirs, family))
				continue;
			best = kin > best ? kin : best;
			compared = true;
		}
	}
	return compared ? best : KIN_SAME;
}

static enum kinship
people_kinship(struct author a, struct author b)
{
	struct str ours = words_last(a.family), theirs = words_last(b.family);

	if (str_eq(ours, theirs))
		return given_names_compare(a.all, b.all, ours);
	/* Names in the other order, or with a second family name. */
	if ((ours.len > 1 && has_word(b.all, ours) &&
		given_names_compare(a.all, b.all, ours) == KIN_SAME) ||
	    (theirs.len > 1 && has_word(a.all, theirs) &&
		given_names_compare(a.all, b.all, theirs) == KIN_SAME))
		return KIN_SAME;
	return ends_alike(a.family, b.family) && a.all.ptr[0] == b.all.ptr[0]
	    ? KIN_SAME
	    : KIN_NONE;
}

/* Whether a word tells one body from another, as "ATLAS" does. */
static bool
word_names_body(struct str word)
{
	return !str_is(word, "the") && !str_is(word, "of") &&
	    !str_is(word, "for") && !name_is_collective(word) &&
	    !title_starts_numbered(word);
}

/* Whether word is the initials of some words in a row: "DES", or just "D". */
static bool
abbreviates(struct str word, struct str words)
{
	struct buf initials = { 0 };
	struct str next;
	bool found;

	while (str_next_word(&words, &next))
		if (word.len > 1 || word_names_body(next))
			buf_add_byte(&initials, next.ptr[0]);
	found = str_find(buf_str(&initials), word) < initials.len;
	buf_free(&initials);
	return found;
}

/*
 * Whether a word that names body is among words.  If abbreviated is set, it may
 * instead be short for some of them.
 */
static bool
body_occurs(struct str body, struct str words, bool abbreviated)
{
	struct str word;

	while (str_next_word(&body, &word))
		if (word_names_body(word) &&
		    (has_word(words, word) ||
			(abbreviated && abbreviates(word, words))))
			return true;
	return false;
}

/* The "ii" of Belle II, or nothing. */
static struct str
body_number(struct str body)
{
	struct str word;

	while (str_next_word(&body, &word))
		if (title_starts_numbered(word))
			return word;
	return STR("");
}

/* At least one of the two is a collective. */
static enum kinship
bodies_kinship(struct author a, struct author b)
{
	bool both = a.collective && b.collective;

	if (!body_occurs(a.family, b.family, both) &&
	    !body_occurs(b.family, a.family, both))
		return KIN_NONE;
	return str_eq(body_number(a.family), body_number(b.family))
	    ? KIN_SAME
	    : KIN_FAMILY;
}

static bool
has_whole_given_name(struct author author)
{
	struct str given =
		       str_head(author.all, author.all.len - author.family.len),
		   word;

	while (str_next_word(&given, &word))
		if (word.len > 1)
			return true;
	return false;
}

struct tally {
	size_t people[KIN_SAME + 1]; /* those cited, by their best kinship */
	enum kinship body;           /* the best that involves a collective */
	bool whole; /* someone is known by more than initials */
};

static struct tally
authors_tally(const struct authors *cited, const struct authors *known)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < cited->count; i++) {
		struct author ours = author_at(cited, i);
		enum kinship best = KIN_NONE;

		for (size_t j = 0; j < known->count && best < KIN_SAME; j++) {
			struct author theirs = author_at(known, j);
			bool is_body = ours.collective || theirs.collective;
			enum kinship *most = is_body ? &tally.body : &best;
			enum kinship kin = is_body
			    ? bodies_kinship(ours, theirs)
			    : people_kinship(ours, theirs);

			if (kin > *most)
				*most = kin;
		}
		tally.people[best] += !ours.collective;
		tally.whole |= best == KIN_SAME && has_whole_given_name(ours);
	}
	return tally;
}

static bool
is_crowd(const struct authors *list)
{
	return list->others || list->people >= MANY_AUTHORS;
}

/* For two lists that both name people, and share no collaboration. */
static enum people_evidence
people_grade(const struct authors *cited, const struct authors *known,
    const struct tally *tally)
{
	size_t fewer =
	    cited->people < known->people ? cited->people : known->people;
	/* The work has more authors than it lists. */
	bool open = known->others || known->people < known->count;
	size_t same = tally->people[KIN_SAME],
	       strangers = tally->people[KIN_NONE];
	/* A family name alone counts for half of a person. */
	size_t halves = 2 * same + tally->people[KIN_FAMILY];

	if (halves <= fewer)
		return (halves == fewer && (same > 0 || fewer == 1)) ||
			(is_crowd(cited) && open)
		    ? PEOPLE_DOUBTFUL
		    : PEOPLE_OTHER;
	/* Publication may add an author or two, but not as many again. */
	if (!open && strangers >= 2 && 2 * strangers >= cited->people)
		return PEOPLE_ADDED;
	return strangers == 0 && cited->people == known->people &&
		!cited->others
	    ? PEOPLE_ALL
	    : PEOPLE_MOST;
}

static struct people_match
authors_grade(const struct authors *cited, const struct authors *known)
{
	struct tally tally = authors_tally(cited, known);
	struct people_match match = { PEOPLE_DOUBTFUL, false };

	/*
	 * If the work lists only a collaboration, a long list of cited people
	 * may be its members, so nothing can be concluded.
	 */
	if (cited->count == 0 || known->count == 0 ||
	    (known->people == 0 && cited->people == cited->count &&
		tally.body == KIN_NONE && is_crowd(cited))) {
		match.evidence = PEOPLE_UNKNOWN;
	} else if (tally.body == KIN_SAME) {
		match.evidence = PEOPLE_MOST;
	} else if (cited->people > 0 && known->people > 0) {
		match.evidence = people_grade(cited, known, &tally);
		match.is_slight = tally.people[KIN_SAME] <= 1 && !tally.whole;
	} else if (cited->people < cited->count &&
	    known->people < known->count && tally.body == KIN_NONE) {
		match.evidence = PEOPLE_OTHER; /* two collaborations */
	}
	return match;
}

struct people_match
people_compare(struct str cited, size_t most, struct str known)
{
	struct authors ours, theirs;
	struct people_match match;

	authors_read(&ours, cited, most);
	authors_read(&theirs, known, ours.count > 0 ? SIZE_MAX : 0);
	match = authors_grade(&ours, &theirs);
	authors_free(&ours);
	authors_free(&theirs);
	return match;
}

bool
people_occur(struct str known, struct str text, size_t enough)
{
	struct authors list;
	struct buf words = { 0 };
	size_t found = 0;

	authors_read(&list, known, SIZE_MAX);
	words_add(&words, text);
	if (list.count == 1)
		enough = 1;
	for (size_t i = 0; i < list.count && found < enough; i++) {
		struct author author = author_at(&list, i);

		found += author.collective
		    ? enough *
			body_occurs(author.family, buf_str(&words), false)
		    : has_word(buf_str(&words), words_last(author.family));
	}
	authors_free(&list);
	buf_free(&words);
	return found >= enough;
}

/* A sum of checksums is the same in any order. */
static uint64_t
families_sum(struct str line)
{
	struct authors list;
	uint64_t sum = 0;

	authors_read(&list, line, SIZE_MAX);
	for (size_t i = 0; i < list.count; i++)
		sum += checksum(author_at(&list, i).family, 0);
	authors_free(&list);
	return sum;
}

bool
authors_match(struct str a, struct str b)
{
	return families_sum(a) == families_sum(b);
}
