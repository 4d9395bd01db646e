/* A user's search: the documents that have every word, ranked. */
#include "search/private.h"

#define WHOLE_TITLE_SCORE 1000000

/* The characters of a number that a record's document holds. */
#define RECORD_CHARS (RECORD_BITS / 5)

struct querying {
	struct search *search;
	struct query *query;
	/* The words as typed, and without their hyphens if that differs. */
	struct buf words, joined;
	uint64_t hash; /* of the text as a title */
	struct postings records, papers;

	/* While the hits are being visited. */
	struct cache_entries entries;
	struct buf hold;
	bool stopped;
};

/* Removes "et al" from the start of folded words. */
static bool
et_al_skip(struct str *words)
{
	struct str rest = *words, et, al;

	if (!str_next_word(&rest, &et) || !str_is(et, "et") ||
	    !str_next_word(&rest, &al) || !str_is(al, "al"))
		return false;
	*words = rest;
	return true;
}

/* Lists the words to find.  "c++" takes the place of the plain "c". */
static void
words_choose(struct buf *out, struct str text)
{
	struct buf plain = { 0 }, with_sign = { 0 };
	struct str rest, signs, word;

	words_add(&plain, text);
	words_add_signed(&with_sign, text);
	signs = str_trim(buf_str(&with_sign));
	buf_set(out, signs);
	for (rest = buf_str(&plain);;) {
		if (et_al_skip(&rest))
			continue;
		if (!str_next_word(&rest, &word))
			break;
		if (str_starts(signs, word) && signs.len > word.len &&
		    strchr("+#*", signs.ptr[word.len]) != NULL) {
			str_cut(&signs, ' ');
		} else {
			buf_add_byte(out, ' ');
			buf_add(out, word);
		}
	}
	buf_free(&plain);
	buf_free(&with_sign);
}

static void
query_parse(struct querying *q, struct str text)
{
	struct buf copy = { 0 };

	words_choose(&q->words, text);
	for (struct str rest = text; rest.len > 0;)
		buf_add(&copy, str_cut(&rest, '-'));
	if (copy.len < text.len)
		words_choose(&q->joined, buf_str(&copy));
	copy.len = 0;
	words_add(&copy, text);
	q->hash = hash_words(0, buf_str(&copy));
	buf_free(&copy);
}

/*
 * A whole word beats a part of one; then a title beats an author, and a short
 * title a long one.  Every hit has every word, so their rarity decides nothing.
 */
static uint32_t
word_score(enum fit fit, uint32_t tag)
{
	return fit * (tag < TAG_TITLE ? 200 : 200 + 3000 / (tag + 4));
}

/* For the first word: every posting is a hit. */
static void
hits_collect(enum fit fit, const struct postings *some, void *hits)
{
	for (size_t i = 0; i < some->count; i++)
		postings_add(hits, some->items[i].doc,
		    word_score(fit, some->items[i].value));
}

/* For another word: raises each document in scores to its best score for it. */
static void
scores_raise(enum fit fit, const struct postings *some, void *scores)
{
	for (size_t i = 0, cursor = 0; i < some->count; i++) {
		struct posting *hit =
		    postings_find(scores, some->items[i].doc, &cursor);
		uint32_t score =
		    hit != NULL ? word_score(fit, some->items[i].value) : 0;

		if (hit != NULL && score > hit->value)
			hit->value = score;
	}
}

/* Drops the hits that lack a word, and adds its score to the rest. */
static void
hits_narrow(
    struct corpus *corpus, struct pattern pattern, struct postings *hits)
{
	struct postings scores = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < hits->count; i++)
		postings_add(&scores, hits->items[i].doc, 0);
	corpus_read(corpus, pattern, scores_raise, &scores);
	for (size_t i = 0; i < scores.count; i++) {
		hits->items[i].value += scores.items[i].value;
		if (scores.items[i].value > 0)
			hits->items[kept++] = hits->items[i];
	}
	hits->count = kept;
	postings_free(&scores);
}

/* The rarest word gives the hits, so that the others need no memory. */
static void
words_find(struct corpus *corpus, struct str words, enum fit least,
    struct postings *hits)
{
	struct str rest, word, rarest = STR_NONE;
	size_t fewest = SIZE_MAX;

	for (rest = words; str_next_word(&rest, &word);) {
		size_t count =
		    corpus_count(corpus, pattern_make(word, least), fewest);

		if (count < fewest) {
			fewest = count;
			rarest = word;
		}
	}
	if (rarest.ptr == NULL)
		return;
	corpus_read(corpus, pattern_make(rarest, least), hits_collect, hits);
	postings_unite(hits);
	for (rest = words; hits->count > 0 && str_next_word(&rest, &word);)
		if (word.ptr != rarest.ptr)
			hits_narrow(corpus, pattern_make(word, least), hits);
}

/* Leaves the hits in order of document. */
static void
query_find(struct corpus *corpus, void *arg, struct postings *hits)
{
	const struct querying *q = arg;
	enum fit least = q->query->substring ? FIT_INSIDE : FIT_START;
	struct postings more = { 0 };

	words_find(corpus, buf_str(&q->words), least, hits);
	words_find(corpus, buf_str(&q->joined), least, &more);
	postings_append(hits, &more);
	postings_unite(hits);

	more.count = 0;
	corpus_get_hashed(corpus, hashed_title(q->hash), &more);
	for (size_t i = 0, cursor = 0; i < more.count; i++) {
		struct posting *hit =
		    postings_find(hits, more.items[i].doc, &cursor);

		if (hit != NULL)
			hit->value += WHOLE_TITLE_SCORE;
	}
	postings_free(&more);
}

static size_t
room_left(const struct querying *q)
{
	return q->stopped ? 0 : q->query->limit - (size_t)q->query->visited;
}

static void
result_visit(struct querying *q, const struct cache_entry *cached,
    const struct paper *paper)
{
	q->query->visited++;
	q->stopped = !q->query->visit(cached, paper, q->query->arg);
}

/* Sets *cached to the record that is document doc, or to NULL if none is. */
static enum status
record_get(struct querying *q, uint64_t doc, const struct cache_entry **cached,
    struct error *err)
{
	struct digest start = { { 0 } };
	char number[NUMBER_SIZE];

	*cached = NULL;
	encode_be(start.bytes, doc << (64 - RECORD_BITS), sizeof(doc));
	if (cache_find(q->search->cache, ALIAS_NUMBER,
		str_make(number_from_digest(&start, number), RECORD_CHARS),
		&q->entries, err) != STATUS_OK)
		return err->status;
	for (size_t i = 0; i < q->entries.count; i++) {
		const struct record *record = &q->entries.items[i].record;

		if (record_doc(record_arxiv_id(record), &record->digest) == doc)
			*cached = &q->entries.items[i];
	}
	return STATUS_OK;
}

/* Visits the best of the records that fit.  They all stay in q->records. */
static enum status
records_visit(struct querying *q, struct error *err)
{
	struct postings best = { 0 };
	enum status status = STATUS_OK;

	postings_append(&best, &q->records);
	postings_rank(&best, room_left(q));
	for (size_t i = 0; status == STATUS_OK && i < best.count && !q->stopped;
	     i++) {
		const struct cache_entry *cached;
		struct error ignored;
		struct paper paper;
		bool indexed;

		status = record_get(q, best.items[i].doc, &cached, err);
		if (cached == NULL)
			continue;
		indexed = index_get(q->search->index,
			      record_arxiv_id(&cached->record), &paper,
			      &q->hold, &ignored) == STATUS_OK;
		result_visit(q, cached, indexed ? &paper : NULL);
	}
	postings_free(&best);
	return status;
}

/* Moves from papers to out those that have a record among records. */
static void
papers_split(struct postings *papers, const struct postings *records,
    struct postings *out)
{
	size_t kept = 0, at = 0;

	for (size_t i = 0; i < papers->count; i++) {
		struct posting hit = papers->items[i];

		while (at < records->count &&
		    records->items[at].doc >> RECORD_BITS < hit.doc)
			at++;
		if (at < records->count &&
		    records->items[at].doc >> RECORD_BITS == hit.doc)
			postings_add(out, hit.doc, hit.value);
		else
			papers->items[kept++] = hit;
	}
	papers->count = kept;
}

/*
 * Visits the best of hits in the index.  With later, it visits only those whose
 * latest version is cached, and adds the others to later.
 */
static enum status
papers_visit(struct querying *q, struct postings *hits, struct postings *later,
    struct error *err)
{
	postings_rank(hits, later != NULL ? SIZE_MAX : room_left(q));
	for (size_t i = 0; i < hits->count && room_left(q) > 0; i++) {
		const struct cache_entry *cached = NULL;
		struct posting hit = hits->items[i];
		char id[DOC_ID_SIZE];
		struct paper paper;
		enum status status = index_get(q->search->index,
		    doc_id((uint32_t)hit.doc, id), &paper, &q->hold, err);

		if (status == STATUS_NOT_CACHED)
			continue;
		if (status == STATUS_OK && later != NULL)
			status = record_get(q,
			    record_doc(paper.id, &paper.digest), &cached, err);
		if (status != STATUS_OK)
			return status;
		if (later != NULL && cached == NULL)
			postings_add(later, hit.doc, hit.value);
		else
			result_visit(q, cached, &paper);
	}
	return STATUS_OK;
}

static void
all_find(struct corpus *corpus, void *arg, struct postings *hits)
{
	(void)arg;
	corpus_get(corpus, ALL_TERM, hits);
	postings_sort(hits);
}

/*
 * A record may lack words that arXiv has, as a lone record lacks its authors.
 * If the index finds its paper, it still comes before those with no record.
 */
static enum status
papers_search(struct querying *q, struct error *err)
{
	struct search *search = q->search;
	struct postings cached = { 0 };
	enum status status = corpus_search(
	    &search->papers, false, query_find, q, &q->papers, err);

	papers_split(&q->papers, &q->records, &cached);
	cached.count = 0; /* those were found as records */
	q->query->found += q->papers.count;
	if (status == STATUS_OK && q->papers.count > 0 && room_left(q) > 0) {
		status = corpus_search(
		    &search->records, false, all_find, NULL, &q->records, err);
		papers_split(&q->papers, &q->records, &cached);
	}
	if (status == STATUS_OK)
		status = papers_visit(q, &cached, &q->papers, err);
	if (status == STATUS_OK)
		status = papers_visit(q, &q->papers, NULL, err);
	postings_free(&cached);
	return status;
}

enum status
search_query(struct search *search, struct query *query, struct error *err)
{
	struct querying q = { .search = search, .query = query };
	enum status status;

	query_parse(&q, query->text);
	status = q.words.len > 0
	    ? corpus_search(
		  &search->records, true, query_find, &q, &q.records, err)
	    : error_set(err, STATUS_INVALID, "there is no word to search for");
	query->visited = 0;
	query->found = q.records.count;
	query->untrusted = search->records.covered.untrusted;
	if (status == STATUS_OK)
		status = records_visit(&q, err);
	if (status == STATUS_OK && !q.stopped)
		status = papers_search(&q, err);
	buf_free(&q.words);
	buf_free(&q.joined);
	postings_free(&q.records);
	postings_free(&q.papers);
	cache_entries_free(&q.entries);
	buf_free(&q.hold);
	return status;
}
