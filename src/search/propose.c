/*
 * Proposes the papers that a reference may mean.  It does not guess which part
 * of running text is the title or the authors, but looks all of it up, in three
 * ways: by whole titles, by first author and numbers, and by rare words.  To
 * miss the paper is the only mistake that matters, as the judge rejects others.
 */
#include <stdlib.h>

#include "search/private.h"

/*
 * A title in running text starts at one of the last few boundaries, and is of
 * moderate length.  A longer one has words enough to be found by their votes.
 */
#define TITLE_STARTS 6
#define TITLE_LEAST_BYTES 8
#define TITLE_MOST_BYTES 150

/* The first author's surname is among so many words, initials aside. */
#define SURNAME_WORDS 6

/*
 * Words vote, the rarest first, until their postings use up a budget of
 * BUDGET_LEAST plus a share of the corpus.  Lest none vote, the rarest two may
 * each have BUDGET_TIMES that many.
 */
#define BUDGET_LEAST 2000
#define BUDGET_DIVISOR 160
#define BUDGET_TIMES 3

/* The best few are proposed, unless they are far behind the very best. */
#define VOTE_PAPERS 10
#define VOTE_LEAST_PERCENT 40

struct word {
	struct str text;
	size_t count; /* of its postings */
};

/* What a reference offers to be looked up. */
struct clues {
	struct buf titles; /* of struct hashed */
	struct buf people; /* folded words that start with the first author's */
	struct numbers numbers;
	struct buf text;  /* all its folded words */
	struct buf words; /* of struct word, for each distinct one */
};

/* The stretches of text that end at the word at hand, one for each start. */
struct stretches {
	struct stretch {
		uint64_t hash;
		size_t len;
	} items[TITLE_STARTS];
	size_t starts; /* so far; the oldest gives way to the next */
};

struct proposing {
	struct search *search;
	search_visit *visit;
	void *arg;
	struct cache_entries entries;
	struct buf hold;
	struct error failure; /* the first */
};

static void
title_add(struct clues *clues, uint64_t hash)
{
	struct hashed hashed = hashed_title(hash);

	buf_add(&clues->titles, str_make(&hashed, sizeof(hashed)));
}

/* Removes the text up to the next punctuation that could precede a title. */
static struct str
phrase_next(struct str *text)
{
	struct str phrase = str_head(*text, 0);

	while (phrase.len < text->len) {
		char c = text->ptr[phrase.len++];

		if (c == '\\' && phrase.len < text->len)
			phrase.len++; /* an accent, as in \"o */
		else if (c != '\0' && strchr(".,;:?!()[]\"\n", c) != NULL)
			break;
	}
	*text = str_skip(*text, phrase.len);
	return phrase;
}

static void
stretches_extend(struct stretches *all, struct str word, struct clues *clues)
{
	for (size_t i = 0; i < all->starts && i < TITLE_STARTS; i++) {
		struct stretch *stretch = &all->items[i];

		stretch->hash = hash_words(stretch->hash, word);
		stretch->len += word.len;
		if (stretch->len >= TITLE_LEAST_BYTES &&
		    stretch->len <= TITLE_MOST_BYTES)
			title_add(clues, stretch->hash);
	}
}

/*
 * A title may start after punctuation or a year, and may end at any word, as in
 * "Moss R 2019 Kinks that gravitate Phys. Rev."
 */
static void
titles_add(struct clues *clues, struct str text)
{
	struct stretches all = { 0 };
	struct buf folded = { 0 };

	while (text.len > 0) {
		bool at_start = true;
		struct str word;

		folded.len = 0;
		words_add(&folded, phrase_next(&text));
		for (struct str rest = buf_str(&folded);
		     str_next_word(&rest, &word);) {
			if (at_start)
				all.items[all.starts++ % TITLE_STARTS] =
				    (struct stretch){ 0 };
			stretches_extend(&all, word, clues);
			at_start = ascii_is_digit(word.ptr[0]) &&
			    word.len >= sizeof("2019") - 1;
		}
	}
	buf_free(&folded);
}

static int
word_compare(const void *left, const void *right)
{
	const struct word *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? -1 : 1;
	return str_compare(a->text, b->text);
}

/* Sorts the rarest first, and gives their count. */
static struct word *
words_sort(struct clues *clues, size_t *count)
{
	struct word *words = (void *)clues->words.ptr;

	if ((*count = clues->words.len / sizeof(*words)) > 1)
		qsort(words, *count, sizeof(*words), word_compare);
	return words;
}

/* Lists each word of the text once.  Initials say too little to be listed. */
static void
words_list(struct clues *clues)
{
	struct word word = { 0 }, *words;
	size_t count, kept = 0;

	for (struct str rest = buf_str(&clues->text);
	     str_next_word(&rest, &word.text);)
		if (word.text.len > 1)
			buf_add(&clues->words, str_make(&word, sizeof(word)));
	words = words_sort(clues, &count);
	for (size_t i = 0; i < count; i++)
		if (kept == 0 || !str_eq(words[kept - 1].text, words[i].text))
			words[kept++] = words[i];
	clues->words.len = kept * sizeof(word);
}

static void
clues_gather(struct clues *clues, const struct reference *r)
{
	struct str people = r->authors.len > 0 ? r->authors : r->editors;
	struct str text = r->title;

	words_add(&clues->text, r->title);
	if (str_trim(buf_str(&clues->text)).len > 0) {
		title_add(clues, hash_words(0, buf_str(&clues->text)));
	} else {
		text = r->text;
		titles_add(clues, text);
		words_add(&clues->text, text);
	}
	/* A word that a line's end has split is whole again among these. */
	words_add_joined(&clues->text, text);
	words_add(&clues->text, people);
	words_list(clues);

	words_add(&clues->people, people.len > 0 ? people : r->text);
	numbers_add(&clues->numbers, r->volume);
	numbers_add(&clues->numbers, r->pages);
	numbers_add(&clues->numbers, r->issue);
	numbers_add(&clues->numbers, r->container);
	numbers_add(&clues->numbers, r->text);
}

static void
clues_free(struct clues *clues)
{
	buf_free(&clues->titles);
	buf_free(&clues->people);
	buf_free(&clues->text);
	buf_free(&clues->words);
}

/* About four times the binary logarithm of documents over count, plus one. */
static uint32_t
rarity(const struct corpus *corpus, size_t count)
{
	uint32_t weight = 1;

	for (uint64_t odds = 16 * corpus->covered.documents / count; odds > 16;
	     odds = odds * 84 / 100)
		weight++;
	return weight;
}

/* Replaces votes with their sum for each document that has at least so many. */
static void
votes_sum(struct postings *votes, size_t least)
{
	size_t kept = 0;

	postings_sort(votes);
	for (size_t first = 0, i = 0; i < votes->count; first = i) {
		struct posting sum = { votes->items[i].doc, 0 };

		for (; i < votes->count && votes->items[i].doc == sum.doc; i++)
			sum.value += votes->items[i].value;
		if (i - first >= least)
			votes->items[kept++] = sum;
	}
	votes->count = kept;
}

/* Appends the best few of those that have at least so many votes to hits. */
static void
votes_count(struct postings *votes, size_t least, struct postings *hits)
{
	votes_sum(votes, least);
	postings_rank(votes, VOTE_PAPERS);
	while (votes->count > 0 &&
	    votes->items[votes->count - 1].value * 100 <
		votes->items[0].value * VOTE_LEAST_PERCENT)
		votes->count--;
	postings_append(hits, votes);
	postings_free(votes);
}

static void
titles_find(
    struct corpus *corpus, const struct clues *clues, struct postings *hits)
{
	const struct hashed *titles = (const void *)clues->titles.ptr;
	size_t first = hits->count;

	for (size_t i = 0; i < clues->titles.len / sizeof(*titles); i++)
		corpus_get_hashed(corpus, titles[i], hits);
	for (size_t i = first; i < hits->count; i++)
		hits->items[i].value = UINT32_MAX;
}

static void
place_vote(struct corpus *corpus, struct hashed place, struct postings *votes)
{
	size_t first = votes->count;

	corpus_get_hashed(corpus, place, votes);
	for (size_t i = first; i < votes->count; i++)
		votes->items[i].value = rarity(corpus, votes->count - first);
}

/* Finds papers by their first author and two numbers, as volume and page. */
static void
places_find(
    struct corpus *corpus, const struct clues *clues, struct postings *hits)
{
	const struct numbers *numbers = &clues->numbers;
	struct str people = buf_str(&clues->people), surname;
	struct postings votes = { 0 };

	for (size_t words = 0; numbers->count >= 2 && words < SURNAME_WORDS &&
	     str_next_word(&people, &surname);) {
		if (surname.len < 2 || ascii_is_digit(surname.ptr[0]))
			continue;
		words++;
		for (size_t i = 0; i < numbers->count; i++)
			place_vote(corpus,
			    hashed_place(surname, numbers->items[i]), &votes);
	}
	votes_count(&votes, 2, hits);
}

/*
 * A list of hundreds of authors holds most surnames, so names far down such a
 * list (TAG_CROWD) do not vote.
 */
static void
word_vote(
    struct corpus *corpus, const struct word *word, struct postings *votes)
{
	uint32_t weight = rarity(corpus, word->count);
	size_t kept = votes->count;

	corpus_get(corpus, word->text, votes);
	for (size_t i = kept; i < votes->count; i++)
		if (votes->items[i].value != TAG_CROWD)
			votes->items[kept++] =
			    (struct posting){ votes->items[i].doc, weight };
	votes->count = kept;
}

static void
words_find(struct corpus *corpus, struct clues *clues, struct postings *hits)
{
	struct word *words = (void *)clues->words.ptr;
	size_t count = clues->words.len / sizeof(*words), voters = 0;
	size_t budget =
	    BUDGET_LEAST + (size_t)corpus->covered.documents / BUDGET_DIVISOR;
	struct postings votes = { 0 };

	for (size_t i = 0; i < count; i++)
		words[i].count =
		    corpus_count(corpus, pattern_make(words[i].text, FIT_WHOLE),
			BUDGET_TIMES * budget);
	words = words_sort(clues, &count);
	for (size_t i = 0; i < count; i++) {
		if (words[i].count == 0)
			continue;
		if (voters++ < 2 ? words[i].count > BUDGET_TIMES * budget
				 : votes.count + words[i].count > budget)
			break;
		word_vote(corpus, &words[i], &votes);
	}
	votes_count(&votes, 1, hits);
}

static void
clues_find(struct corpus *corpus, void *clues, struct postings *hits)
{
	if (corpus->covered.documents == 0)
		return;
	titles_find(corpus, clues, hits);
	places_find(corpus, clues, hits);
	words_find(corpus, clues, hits);
}

/* Returns whether status is STATUS_OK, and keeps the first real failure. */
static bool
succeeded(struct proposing *p, enum status status, const struct error *err)
{
	if (status != STATUS_OK && status != STATUS_NOT_CACHED &&
	    p->failure.status == STATUS_OK)
		p->failure = *err;
	return status == STATUS_OK;
}

/* Every cached version is visited, as titles change between them. */
static bool
paper_visit(struct proposing *p, struct str id)
{
	struct error err;
	struct paper found, *paper = &found;
	enum status status =
	    index_get(p->search->index, id, paper, &p->hold, &err);

	if (!succeeded(p, status, &err))
		paper = NULL;
	status =
	    cache_find(p->search->cache, ALIAS_ARXIV, id, &p->entries, &err);
	if (!succeeded(p, status, &err) || p->entries.count == 0)
		return paper == NULL || p->visit(NULL, paper, p->arg);
	for (size_t i = 0; i < p->entries.count; i++)
		if (!p->visit(&p->entries.items[i], paper, p->arg))
			return false;
	return true;
}

enum status
search_propose(struct search *search, const struct reference *reference,
    search_visit *visit, void *arg, struct error *err)
{
	struct proposing p = { .search = search, .visit = visit, .arg = arg };
	struct postings records = { 0 }, papers = { 0 };
	struct clues clues = { 0 };
	char id[DOC_ID_SIZE];
	enum status status;

	clues_gather(&clues, reference);
	status = corpus_search(
	    &search->records, false, clues_find, &clues, &records, err);
	succeeded(&p, status, err);
	status = corpus_search(
	    &search->papers, false, clues_find, &clues, &papers, err);
	succeeded(&p, status, err);
	for (size_t i = 0; i < records.count; i++)
		if (records.items[i].doc >> RECORD_BITS < DOC_LIMIT)
			postings_add(&papers,
			    records.items[i].doc >> RECORD_BITS,
			    records.items[i].value);
	postings_unite(&papers);
	postings_rank(&papers, SIZE_MAX);
	for (size_t i = 0; i < papers.count; i++)
		if (!paper_visit(&p, doc_id((uint32_t)papers.items[i].doc, id)))
			break;
	clues_free(&clues);
	postings_free(&records);
	postings_free(&papers);
	cache_entries_free(&p.entries);
	buf_free(&p.hold);
	*err = p.failure;
	return err->status;
}
