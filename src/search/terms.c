/*
 * The terms under which a document is found: the words of its title and
 * authors, its whole title, and its first author paired with each number in its
 * journal reference and DOIs.  Segments store them, so a change to what this
 * file or words_fold makes needs a new SEGMENT_FORMAT.
 */
#include "match/words.h"
#include "search/private.h"

/* Authors beyond so many words, about 20 people, are tagged TAG_CROWD. */
#define AUTHOR_WORDS 50
#define NUMBER_MAX 9999999

#define FNV_PRIME UINT64_C(0x100000001b3)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

uint64_t
hash_words(uint64_t hash, struct str folded)
{
	for (size_t i = 0; i < folded.len; i++)
		if (folded.ptr[i] != ' ')
			hash = (hash ^ (uint8_t)folded.ptr[i]) * FNV_PRIME;
	return hash;
}

/* Multiplying mixes best into the top 28 bits, so those are used. */
static struct hashed
hashed_make(enum term_kind kind, uint64_t hash)
{
	uint32_t bits = (uint32_t)((hash ^ hash >> 32) * GOLDEN_RATIO >> 36);

	return (struct hashed){ { (char)kind, (char)(bits | 0x80),
				    (char)(bits >> 7 | 0x80) },
		bits >> 14 };
}

struct hashed
hashed_title(uint64_t hash)
{
	return hashed_make(TERM_TITLE, hash);
}

struct hashed
hashed_place(struct str surname, uint32_t number)
{
	return hashed_make(
	    TERM_PLACE, (hash_words(0, surname) ^ number) * FNV_PRIME);
}

/* Leading zeros and letters, as in page 030001 or L23, are left out. */
void
numbers_add(struct numbers *numbers, struct str text)
{
	while (text.len > 0 && numbers->count < COUNT(numbers->items)) {
		size_t digits = 0, at = 0;
		uint64_t number;

		while (digits < text.len && ascii_is_digit(text.ptr[digits]))
			digits++;
		if (digits > 0 &&
		    str_to_uint(str_head(text, digits), NUMBER_MAX, &number)) {
			while (
			    at < numbers->count && numbers->items[at] != number)
				at++;
			if (at == numbers->count)
				numbers->items[numbers->count++] =
				    (uint32_t)number;
		}
		text = str_skip(text, digits > 0 ? digits : 1);
	}
}

void
words_add(struct buf *words, struct str text)
{
	buf_add_byte(words, ' ');
	words_fold(words, text);
}

/* Whether text has one of the bytes in set. */
static bool
has_any(struct str text, const char *set)
{
	for (; *set != '\0'; set++)
		if (str_find_byte(text, *set) < text.len)
			return true;
	return false;
}

/*
 * The sign counts after any word if it is "++", and after one letter if it is
 * "#" or "*".  Without it, C++ would match anyone's initial.
 */
void
words_add_signed(struct buf *words, struct str text)
{
	struct buf folded = { 0 }, word = { 0 };

	/* TeX can spell them too, as can UTF-8 that starts with E2. */
	if (has_any(text, "+#*\\\xe2"))
		words_fold_signs(&folded, text, true);
	for (struct str rest = buf_str(&folded); rest.len > 0;
	     rest = str_skip(rest, 1)) {
		char c = rest.ptr[0];
		size_t sign = 0;

		if (word.len > 0 && str_starts(rest, STR("++")))
			sign = 2;
		else if (word.len == 1 && ascii_is_alpha(word.ptr[0]))
			sign = c == '#' || c == '*';
		if (sign > 0) {
			buf_add_byte(words, ' ');
			buf_add(words, buf_str(&word));
			buf_add(words, str_head(rest, sign));
		}
		if (ascii_is_alnum(c) || (unsigned char)c >= 0x80)
			buf_add_byte(&word, c);
		else if (c != '^' && c != '_')
			word.len = 0;
	}
	buf_free(&folded);
	buf_free(&word);
}

/* A chain gives each pair: "pre-training-free" has "trainingfree" too. */
void
words_add_joined(struct buf *words, struct str text)
{
	static const char hyphens[] = "-\xe2"; /* Unicode's start with E2 */
	struct buf folded = { 0 };
	struct str chain, parts, left, right;

	if (!has_any(text, hyphens))
		return;
	while (str_next_word(&text, &chain)) {
		if (!has_any(chain, hyphens))
			continue;
		folded.len = 0;
		words_fold(&folded, chain);
		parts = buf_str(&folded);
		for (str_next_word(&parts, &left);
		     str_next_word(&parts, &right); left = right) {
			buf_add_byte(words, ' ');
			buf_add(words, left);
			buf_add(words, right);
		}
	}
	buf_free(&folded);
}

static void
hashed_add(struct table *table, struct hashed hashed, uint64_t doc)
{
	table_add(
	    table, str_make(hashed.term, sizeof(hashed.term)), doc, hashed.tag);
}

static void
title_add(struct table *table, const struct document *d, struct buf *words)
{
	struct str rest, word;
	size_t tag = TAG_TITLE;

	words->len = 0;
	words_add(words, d->title);
	hashed_add(table, hashed_title(hash_words(0, buf_str(words))), d->doc);
	for (rest = buf_str(words);
	     tag < TAG_LONGEST && str_next_word(&rest, &word);)
		tag++;
	words_add_signed(words, d->title);
	words_add_joined(words, d->title);
	for (rest = buf_str(words); str_next_word(&rest, &word);)
		table_add(table, word, d->doc, (uint32_t)tag);
}

static void
authors_add(struct table *table, const struct document *d, struct buf *words)
{
	struct str rest, word;

	words->len = 0;
	words_add(words, d->authors);
	rest = buf_str(words);
	for (size_t i = 0; str_next_word(&rest, &word); i++)
		table_add(table, word, d->doc,
		    i < AUTHOR_WORDS ? TAG_AUTHOR : TAG_CROWD);
}

/* Removes the first name from a list.  A bracket ends it, as a comma does. */
static struct str
name_next(struct str *authors)
{
	struct str name = str_head(*authors, 0);

	for (; authors->len > 0; name.len++) {
		bool is_and = str_starts(*authors, STR(" and "));
		char c = authors->ptr[0];

		*authors = str_skip(*authors, is_and ? sizeof(" and") : 1);
		if (is_and || c == ',' || c == ';' || c == ':' || c == '(')
			break;
	}
	return name;
}

/* The last word of a folded name that tells it from others; or absent. */
static struct str
name_surname(struct str name, bool *is_group)
{
	struct str surname = STR_NONE, word;

	*is_group = false;
	while (str_next_word(&name, &word)) {
		if (str_starts(word, STR("collab")) || str_is(word, "team") ||
		    str_is(word, "group") || str_is(word, "consortium"))
			*is_group = true;
		else if (str_is(word, "et") && str_starts(name, STR(" al")))
			break;
		else if (word.len > 1 && !str_is(word, "jr") &&
		    !str_is(word, "ii") && !str_is(word, "iii"))
			surname = word;
	}
	return surname;
}

/* A paper by "X Collaboration: A. Name, ..." may be cited under either. */
static void
places_add(struct table *table, const struct document *d, struct buf *words)
{
	struct numbers numbers = { 0 };
	struct str dois = d->dois, authors = d->authors, doi;
	bool is_group;

	numbers_add(&numbers, d->journal_ref);
	while (str_next_word(&dois, &doi)) {
		str_cut(&doi, '/'); /* the publisher's prefix */
		numbers_add(&numbers, doi);
	}
	if (numbers.count < 2)
		return;
	for (size_t people = 0; people < d->leaders && authors.len > 0;
	     people += !is_group) {
		struct str surname;

		words->len = 0;
		words_add(words, name_next(&authors));
		surname = name_surname(buf_str(words), &is_group);
		for (size_t i = 0; surname.len > 0 && i < numbers.count; i++)
			hashed_add(table,
			    hashed_place(surname, numbers.items[i]), d->doc);
	}
}

/* The title comes first, so that a word in both has the title's tag. */
void
terms_add(
    struct table *table, const struct document *document, struct buf *scratch)
{
	title_add(table, document, scratch);
	authors_add(table, document, scratch);
	places_add(table, document, scratch);
}
