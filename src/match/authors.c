/*
 * Compares lists of authors.  A name is reduced to a bag of folded words, one
 * of which is its family name, so that order, initials and particles do not
 * matter.
 */

#include <stdlib.h>

#include "alias/scan.h"
#include "base/digest.h"
#include "match/compare.h"
#include "match/names.h"
#include "match/words.h"

/* Of a reference's authors, the first so many are compared. */
#define MAX_CITED 32

/* A list this long may stand for a collaboration, as "and others" does. */
#define MANY_AUTHORS 10

struct author {
	/* Offsets in words, which has the given names and then the family. */
	size_t start, family, end;
	bool collective;
};

struct authors {
	struct author *items;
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
	struct author author = { .start = list->words.len };
	struct name name;

	if (list->count == list->most)
		return;
	name_parse(&name, written);
	author.collective = name.kind == NAME_LITERAL;
	if (author.collective && is_braced_list(written, name.family)) {
		names_each_cited(name.family, author_add, list);
		name_free(&name);
		return;
	}
	/* Some keep the number of their affiliation. */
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
struct bag {
	struct str all, family;
	bool collective;
};

static struct bag
bag_of(const struct authors *list, size_t i)
{
	const struct author *author = &list->items[i];
	struct str words = str_head(buf_str(&list->words), author->end);

	return (struct bag){ str_skip(words, author->start),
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

static struct str
last_word(struct str words)
{
	struct str word, last = STR("");

	while (str_next_word(&words, &word))
		last = word;
	return last;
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

/*
 * Whether some given name of a could be one of b's: Mike, M. and Michael.  A
 * name with no word but family fits any.
 */
static bool
given_names_fit(struct str a, struct str b, struct str family)
{
	struct str ours, theirs;
	bool compared = false;

	while (str_next_word(&a, &ours)) {
		for (struct str rest = b; str_next_word(&rest, &theirs);) {
			if (str_eq(ours, family) || str_eq(theirs, family))
				continue;
			if (ours.ptr[0] == theirs.ptr[0] &&
			    (ours.len == 1 || theirs.len == 1 ||
				ours.ptr[1] == theirs.ptr[1]))
				return true;
			compared = true;
		}
	}
	return !compared;
}

/* Whether two bodies share a word that names them, such as ATLAS. */
static bool
collectives_fit(struct str a, struct str b)
{
	struct str word;

	while (str_next_word(&a, &word))
		if (!str_is(word, "the") && !str_is(word, "of") &&
		    !str_is(word, "for") && !name_is_collective(word) &&
		    has_word(b, word))
			return true;
	return false;
}

/* 2 for the same author, 1 for the same family name alone, else 0. */
static unsigned
bags_score(struct bag a, struct bag b)
{
	struct str ours = last_word(a.family), theirs = last_word(b.family);

	if (a.collective || b.collective)
		return collectives_fit(a.family, b.family) ? 2 : 0;
	if (str_eq(ours, theirs))
		return given_names_fit(a.all, b.all, ours) ? 2 : 1;
	/* Names in the other order, or with a second family name. */
	if ((ours.len > 1 && has_word(b.all, ours) &&
		given_names_fit(a.all, b.all, ours)) ||
	    (theirs.len > 1 && has_word(a.all, theirs) &&
		given_names_fit(a.all, b.all, theirs)))
		return 2;
	return ends_alike(a.family, b.family) && a.all.ptr[0] == b.all.ptr[0]
	    ? 2
	    : 0;
}

struct tally {
	size_t score;    /* of the cited people; 2 for each who is known */
	size_t people;   /* on the shorter list */
	bool same_group; /* a cited collective is known, or the reverse */
};

static struct tally
authors_tally(const struct authors *cited, const struct authors *known)
{
	struct tally tally = { .people = cited->people < known->people
		    ? cited->people
		    : known->people };

	for (size_t i = 0; i < cited->count; i++) {
		struct bag ours = bag_of(cited, i);
		unsigned best = 0;

		for (size_t j = 0; j < known->count && best < 2; j++) {
			struct bag theirs = bag_of(known, j);
			unsigned score = bags_score(ours, theirs);

			if (ours.collective || theirs.collective)
				tally.same_group |= score > 0;
			else if (score > best)
				best = score;
		}
		tally.score += best;
	}
	return tally;
}

static enum authors_likeness
authors_judge(const struct authors *cited, const struct authors *known)
{
	struct tally tally = authors_tally(cited, known);
	bool crowd = cited->others || cited->people >= MANY_AUTHORS;
	bool open = known->others || known->people < known->count;

	if (cited->count == 0 || known->count == 0)
		return AUTHORS_UNKNOWN;
	if (tally.same_group)
		return AUTHORS_AGREE;
	if (cited->people == 0)
		return known->people < known->count ? AUTHORS_DISAGREE
						    : AUTHORS_DOUBTFUL;
	if (known->people == 0 && cited->people < cited->count)
		return AUTHORS_DISAGREE;
	if (known->people == 0)
		return crowd ? AUTHORS_UNKNOWN : AUTHORS_DOUBTFUL;
	/* Publication may add authors, but seldom more than twice as many. */
	if (tally.score > tally.people)
		return open || 3 * tally.score >= 2 * cited->people
		    ? AUTHORS_AGREE
		    : AUTHORS_DOUBTFUL;
	return tally.score == tally.people || (crowd && open)
	    ? AUTHORS_DOUBTFUL
	    : AUTHORS_DISAGREE;
}

enum authors_likeness
authors_compare(struct str cited, struct str known)
{
	struct authors ours, theirs;
	enum authors_likeness likeness;

	authors_read(&ours, cited, MAX_CITED);
	authors_read(&theirs, known, ours.count > 0 ? SIZE_MAX : 0);
	likeness = authors_judge(&ours, &theirs);
	authors_free(&ours);
	authors_free(&theirs);
	return likeness;
}

enum authors_likeness
authors_occur(struct str known, struct str text)
{
	struct authors list;
	struct buf words = { 0 };
	size_t found = 0, enough;

	authors_read(&list, known, SIZE_MAX);
	words_add(&words, text);
	enough = list.count > 1 ? 2 : 1;
	for (size_t i = 0; i < list.count && found < enough; i++) {
		struct bag bag = bag_of(&list, i);

		found += bag.collective
		    ? enough * collectives_fit(bag.family, buf_str(&words))
		    : has_word(buf_str(&words), last_word(bag.family));
	}
	authors_free(&list);
	buf_free(&words);
	return found == 0    ? AUTHORS_DISAGREE
	    : found < enough ? AUTHORS_DOUBTFUL
			     : AUTHORS_AGREE;
}

struct families {
	struct buf *out;
	size_t left;
};

static void
family_add(struct str written, void *arg)
{
	struct families *families = arg;
	struct name name;

	if (families->left == 0)
		return;
	name_parse(&name, written);
	if (name.kind == NAME_PERSON) {
		buf_add_byte(families->out, ' ');
		words_fold(families->out, name.family);
		families->left--;
	}
	name_free(&name);
}

void
authors_add_families(struct buf *out, struct str line, size_t most)
{
	names_each_cited(line, family_add, &(struct families){ out, most });
}

/* A sum of checksums is the same in any order. */
static uint64_t
families_sum(struct str line)
{
	struct authors list;
	uint64_t sum = 0;

	authors_read(&list, line, SIZE_MAX);
	for (size_t i = 0; i < list.count; i++)
		sum += checksum(bag_of(&list, i).family, 0);
	authors_free(&list);
	return sum;
}

bool
authors_match(struct str a, struct str b)
{
	return families_sum(a) == families_sum(b);
}
