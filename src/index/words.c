/*
 * Finding papers by their words.  While the table of words cannot be used, as
 * in an old index that may not be written, the papers are scanned.
 */
#include <stdlib.h>

#include "index/private.h"
#include "match/words.h"

/*
 * A search for similar titles reads the lists of the rarest words until it has
 * this many postings, and of a long text considers only so many words.
 */
#define SIMILAR_POSTINGS 20000
#define SIMILAR_WORDS 64
/* If all its words are common it reads two lists, unless they exceed this. */
#define COMMON_POSTINGS 100000

struct rarity {
	struct str word;
	size_t count;
};

/* A search of the index. */
struct finding {
	struct word_search search;
	struct postings *hits;
	struct folded folded; /* the paper that a scan is at */
};

static enum status
title_find(uint64_t hash, struct db_txn *txn, unsigned table,
    struct postings *hits, struct error *err)
{
	struct title_term term = title_term_make(hash);
	size_t kept = 0;

	if (postings_read(txn, table, str_make(term.word, sizeof(term.word)),
		false, word_run_keep, hits, err) != STATUS_OK)
		return err->status;
	for (size_t i = 0; i < hits->count; i++)
		if (hits->items[i].value == term.tag)
			hits->items[kept++] = hits->items[i];
	hits->count = kept;
	return STATUS_OK;
}

/* A scan does not know how rare a word is; its length stands in for that. */
static uint32_t
similar_score(struct str words, const struct folded *folded)
{
	struct str word;
	uint32_t score = 0;

	for (size_t i = 0; i < SIMILAR_WORDS && str_next_word(&words, &word);
	     i++)
		if (word.len > 3 &&
		    (words_contain(buf_str(&folded->title), word) ||
			words_contain(buf_str(&folded->authors), word)))
			score += (uint32_t)word.len;
	return score;
}

static bool
rarity_count(const struct word_run *run, void *arg)
{
	struct rarity *rarity = arg;

	rarity->count += run->count;
	return rarity->count <= COMMON_POSTINGS;
}

static int
rarity_compare(const void *left, const void *right)
{
	const struct rarity *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? -1 : 1;
	return str_compare(a->word, b->word);
}

/* About four times the binary logarithm of papers over count. */
static uint32_t
rarity_weight(uint64_t papers, size_t count)
{
	uint32_t weight = 1;

	for (uint64_t odds = 16 * papers / count; odds > 16;
	     odds = odds * 84 / 100)
		weight++;
	return weight;
}

/*
 * Sums the weights of each document, which lie above its tags.  Of two titles
 * with the same words, the shorter has fewer that were not asked for.
 */
static void
weights_sum(struct postings *hits)
{
	size_t kept = 0;

	postings_sort(hits);
	for (size_t i = 0; i < hits->count;) {
		uint32_t doc = hits->items[i].doc, sum = 0, length = 0;

		for (; i < hits->count && hits->items[i].doc == doc; i++) {
			uint32_t tag = hits->items[i].value & UINT8_MAX;

			sum += hits->items[i].value >> 8;
			length = tag > length ? tag : length;
		}
		if (length == TAG_AUTHOR)
			length = UINT8_MAX;
		hits->items[kept++] =
		    (struct posting){ doc, sum * 4 + UINT8_MAX - length };
	}
	hits->count = kept;
}

static enum status
similar_find(struct str rest, struct db_txn *txn, unsigned table, uint64_t docs,
    struct postings *hits, struct error *err)
{
	struct rarity words[SIMILAR_WORDS];
	struct str word;
	size_t count = 0;

	while (count < SIMILAR_WORDS && str_next_word(&rest, &word)) {
		if (words_contain(rest, word))
			continue;
		words[count] = (struct rarity){ word, 0 };
		if (postings_read(txn, table, word, false, rarity_count,
			&words[count], err) != STATUS_OK)
			return err->status;
		count += words[count].count > 0;
	}
	qsort(words, count, sizeof(*words), rarity_compare);
	for (size_t i = 0; i < count &&
	     hits->count + words[i].count <=
		 (i < 2 ? COMMON_POSTINGS : SIMILAR_POSTINGS);
	     i++) {
		uint32_t weight = rarity_weight(docs, words[i].count);
		size_t at = hits->count;

		if (postings_read(txn, table, words[i].word, false,
			word_run_keep, hits, err) != STATUS_OK)
			return err->status;
		for (; at < hits->count; at++)
			hits->items[at].value |= weight << 8;
	}
	weights_sum(hits);
	return STATUS_OK;
}

enum status
word_search_run(const struct word_search *search, struct db_txn *txn,
    unsigned table, uint64_t docs, struct postings *hits, struct error *err)
{
	hits->count = 0;
	if (search->kind == FIND_QUERY)
		return query_run(search->query, txn, table, hits, err);
	if (search->kind == FIND_TITLE)
		return title_find(search->title, txn, table, hits, err);
	if (similar_find(search->words, txn, table, docs, hits, err) !=
	    STATUS_OK)
		return err->status;
	hits_rank(hits, search->limit);
	return STATUS_OK;
}

static enum status
finding_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct finding *f = arg;

	return word_search_run(&f->search, txn, TABLE_WORDS,
	    db_count(txn, TABLE_PAPERS), f->hits, err);
}

static bool
paper_score(const struct paper *paper, void *arg)
{
	struct finding *f = arg;
	const struct word_search *search = &f->search;
	uint32_t score;

	folded_set(&f->folded, paper->title, paper->authors);
	if (search->kind == FIND_QUERY)
		score = query_score(search->query, &f->folded);
	else if (search->kind == FIND_TITLE)
		score = words_hash(buf_str(&f->folded.title)) == search->title;
	else
		score = similar_score(search->words, &f->folded);
	if (score > 0)
		postings_add(f->hits, doc_from_id(paper->id), score);
	return true;
}

/* A query must miss no paper, so it will not use words that are behind. */
enum status
index_search(struct index *index, const struct word_search *search,
    struct postings *hits, struct error *err)
{
	struct finding f = { .search = *search, .hits = hits };
	enum words_state state = WORDS_UNUSABLE;
	enum status status;

	if ((search->kind != FIND_QUERY || !search->query->substring) &&
	    index_words_prepare(index, &state, err) != STATUS_OK)
		return err->status;
	if (state >=
	    (search->kind == FIND_QUERY ? WORDS_COMPLETE : WORDS_BEHIND))
		return db_read(index->db, finding_work, &f, err);
	hits->count = 0;
	status = index_scan(index, paper_score, &f, err);
	if (search->kind == FIND_SIMILAR)
		hits_rank(hits, search->limit);
	folded_free(&f.folded);
	return status;
}

enum status
index_visit_docs(struct index *index, const struct postings *docs,
    index_visit *visit, void *arg, struct error *err)
{
	enum status status = STATUS_OK;
	struct buf hold = { 0 };

	for (size_t i = 0; i < docs->count && status <= STATUS_NOT_CACHED;
	     i++) {
		char id[DOC_ID_SIZE];
		struct paper paper;

		status = index_get(
		    index, doc_id(docs->items[i].doc, id), &paper, &hold, err);
		if (status == STATUS_OK && !visit(&paper, arg))
			break;
	}
	buf_free(&hold);
	return status == STATUS_NOT_CACHED ? STATUS_OK : status;
}

enum status
index_find_words(struct index *index, const struct word_search *search,
    index_visit *visit, void *arg, struct error *err)
{
	struct postings hits = { 0 };
	enum status status = index_search(index, search, &hits, err);

	if (status == STATUS_OK)
		status = index_visit_docs(index, &hits, visit, arg, err);
	postings_free(&hits);
	return status;
}
