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

/* What the three searches share. */
struct finding {
	struct postings *hits;
	uint64_t hash;       /* for index_find_title */
	struct str words;    /* for index_find_similar */
	struct query *query; /* for index_search */
	struct folded folded;
	uint32_t (*score)(const struct finding *finding); /* of folded */
};

static bool
paper_score(const struct paper *paper, void *arg)
{
	struct finding *f = arg;
	uint32_t score;

	folded_set(&f->folded, paper->title, paper->authors);
	if ((score = f->score(f)) > 0)
		postings_add(f->hits, doc_from_id(paper->id), score);
	return true;
}

/* Fills hits through work if the words are as good as need, or by a scan. */
static enum status
finding_run(struct index *index, struct finding *f, db_work *work,
    enum words_state need, struct error *err)
{
	enum words_state state = WORDS_UNUSABLE;
	enum status status;

	if (work != NULL &&
	    index_words_prepare(index, &state, err) != STATUS_OK)
		return err->status;
	if (state >= need)
		return db_read(index->db, work, f, err);
	f->hits->count = 0;
	status = index_scan(index, paper_score, f, err);
	folded_free(&f->folded);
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

static uint32_t
title_score(const struct finding *f)
{
	return words_hash(buf_str(&f->folded.title)) == f->hash;
}

static enum status
title_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct finding *f = arg;
	struct title_term term = title_term_make(f->hash);
	size_t kept = 0;

	if (postings_read(txn, TABLE_WORDS,
		str_make(term.word, sizeof(term.word)), false, word_run_keep,
		f->hits, err) != STATUS_OK)
		return err->status;
	for (size_t i = 0; i < f->hits->count; i++)
		if (f->hits->items[i].value == term.tag)
			f->hits->items[kept++] = f->hits->items[i];
	f->hits->count = kept;
	return STATUS_OK;
}

enum status
index_find_title(struct index *index, uint64_t hash, index_visit *visit,
    void *arg, struct error *err)
{
	struct postings hits = { 0 };
	struct finding f = { &hits, hash, .score = title_score };
	enum status status =
	    finding_run(index, &f, title_work, WORDS_BEHIND, err);

	if (status == STATUS_OK)
		status = index_visit_docs(index, &hits, visit, arg, err);
	postings_free(&hits);
	return status;
}

/* A scan does not know how rare a word is; its length stands in for that. */
static uint32_t
similar_score(const struct finding *f)
{
	struct str words = f->words, word;
	uint32_t score = 0;

	for (size_t i = 0; i < SIMILAR_WORDS && str_next_word(&words, &word);
	     i++)
		if (word.len > 3 &&
		    (words_contain(buf_str(&f->folded.title), word) ||
			words_contain(buf_str(&f->folded.authors), word)))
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
similar_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct finding *f = arg;
	struct postings *hits = f->hits;
	struct rarity words[SIMILAR_WORDS];
	struct str rest = f->words, word;
	uint64_t papers = db_count(txn, TABLE_PAPERS);
	size_t count = 0;

	while (count < SIMILAR_WORDS && str_next_word(&rest, &word)) {
		if (words_contain(rest, word))
			continue;
		words[count] = (struct rarity){ word, 0 };
		if (postings_read(txn, TABLE_WORDS, word, false, rarity_count,
			&words[count], err) != STATUS_OK)
			return err->status;
		count += words[count].count > 0;
	}
	qsort(words, count, sizeof(*words), rarity_compare);
	for (size_t i = 0; i < count &&
	     hits->count + words[i].count <=
		 (i < 2 ? COMMON_POSTINGS : SIMILAR_POSTINGS);
	     i++) {
		uint32_t weight = rarity_weight(papers, words[i].count);
		size_t at = hits->count;

		if (postings_read(txn, TABLE_WORDS, words[i].word, false,
			word_run_keep, hits, err) != STATUS_OK)
			return err->status;
		for (; at < hits->count; at++)
			hits->items[at].value |= weight << 8;
	}
	weights_sum(hits);
	return STATUS_OK;
}

enum status
index_find_similar(struct index *index, struct str words, size_t limit,
    index_visit *visit, void *arg, struct error *err)
{
	struct postings hits = { 0 };
	struct finding f = { &hits, .words = words, .score = similar_score };
	enum status status =
	    finding_run(index, &f, similar_work, WORDS_BEHIND, err);

	hits_rank(&hits, limit);
	if (status == STATUS_OK)
		status = index_visit_docs(index, &hits, visit, arg, err);
	postings_free(&hits);
	return status;
}

static uint32_t
search_score(const struct finding *f)
{
	return query_score(f->query, &f->folded);
}

static enum status
search_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct finding *f = arg;

	return query_run(f->query, txn, TABLE_WORDS, f->hits, err);
}

enum status
index_search(struct index *index, struct query *query, struct postings *hits,
    struct error *err)
{
	struct finding f = { hits, .query = query, .score = search_score };

	return finding_run(index, &f, query->substring ? NULL : search_work,
	    WORDS_COMPLETE, err);
}
