/* Searching the cache and the index together, with each paper given once. */
#include <stdlib.h>

#include "index/record_words.h"
#include "index/search.h"

struct searching {
	struct search *search;
	struct word_search sought;
	struct folded folded;
	struct buf records; /* of struct record_hit */
	struct postings hits;

	/* While the index's hits are being visited. */
	struct cache_entries entries;
	struct postings promoted;
	size_t skipped;
	bool stopped;
	struct error failure;
};

static bool
record_score(const struct cache_entry *cached, void *arg)
{
	struct searching *s = arg;
	const struct record *record = &cached->record;
	struct record_hit hit = { .digest = record->digest };

	folded_set(&s->folded, record->title, record->authors);
	if ((hit.score = query_score(&s->search->query, &s->folded)) > 0) {
		hit.paper = doc_from_id(record_arxiv_id(record));
		buf_add(&s->records, str_make(&hit, sizeof(hit)));
	}
	return true;
}

static int
record_hit_compare(const void *left, const void *right)
{
	const struct record_hit *a = left, *b = right;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	if (a->paper != b->paper)
		return a->paper < b->paper ? -1 : 1;
	return memcmp(a->digest.bytes, b->digest.bytes, DIGEST_SIZE);
}

static enum status
records_find(struct searching *s, struct error *err)
{
	struct search *search = s->search;
	struct record_words *words = search->query.substring
	    ? NULL
	    : record_words_open(search->cache, search->index);
	bool found = record_words_find(words, &s->sought, &s->records);

	if (found)
		search->untrusted = record_words_untrusted(words);
	record_words_close(words);
	if (found)
		return STATUS_OK;
	s->records.len = 0;
	return cache_scan(
	    search->cache, record_score, s, &search->untrusted, err);
}

static bool
hit_visit(struct searching *s, const struct cache_entry *cached,
    const struct paper *paper)
{
	struct search *search = s->search;

	search->visited++;
	s->stopped = !search->visit(cached, paper, search->arg);
	return !s->stopped;
}

/* The record with this number, or NULL.  A failure is kept in s. */
static const struct cache_entry *
record_get(struct searching *s, const struct digest *digest)
{
	char number[NUMBER_SIZE];

	s->failure.status = cache_find(s->search->cache, ALIAS_NUMBER,
	    str_from(number_from_digest(digest, number)), &s->entries,
	    &s->failure);
	s->stopped = s->failure.status != STATUS_OK;
	return !s->stopped && s->entries.count > 0 ? s->entries.items : NULL;
}

static void
records_visit(struct searching *s)
{
	struct search *search = s->search;
	struct record_hit *hits = (void *)s->records.ptr;
	size_t count = s->records.len / sizeof(*hits);
	struct buf hold = { 0 };

	if (count > 1)
		qsort(hits, count, sizeof(*hits), record_hit_compare);
	search->found = count;
	for (size_t i = 0;
	     i < count && search->visited < search->limit && !s->stopped; i++) {
		const struct cache_entry *cached =
		    record_get(s, &hits[i].digest);
		struct error ignored;
		struct paper paper;

		if (cached == NULL)
			search->found--;
		else if (index_get(search->index,
			     record_arxiv_id(&cached->record), &paper, &hold,
			     &ignored) == STATUS_OK)
			hit_visit(s, cached, &paper);
		else
			hit_visit(s, cached, NULL);
	}
	buf_free(&hold);
}

/* Drops the index's hits for papers that have a record among the hits. */
static void
papers_drop_found(struct searching *s)
{
	const struct record_hit *records = (void *)s->records.ptr;
	struct postings found = { 0 }, *hits = &s->hits;
	size_t kept = 0;

	for (size_t i = 0; i < s->records.len / sizeof(*records); i++)
		postings_add(&found, records[i].paper, 0);
	postings_sort(&found);
	postings_sort(hits);
	for (size_t i = 0, at = 0; i < hits->count; i++) {
		while (at < found.count &&
		    found.items[at].doc < hits->items[i].doc)
			at++;
		if (at == found.count ||
		    found.items[at].doc != hits->items[i].doc)
			hits->items[kept++] = hits->items[i];
	}
	hits->count = kept;
	postings_free(&found);
}

/* A record may lack the words that arXiv has, as a lone one lacks authors. */
static bool
paper_promote(const struct paper *paper, void *arg)
{
	struct searching *s = arg;
	const struct cache_entry *cached = record_get(s, &paper->digest);

	if (cached == NULL)
		return !s->stopped;
	postings_add(&s->promoted, doc_from_id(paper->id), 0);
	return hit_visit(s, cached, paper);
}

static bool
paper_visit(const struct paper *paper, void *arg)
{
	struct searching *s = arg;

	if (s->skipped == s->promoted.count ||
	    s->promoted.items[s->skipped].doc != doc_from_id(paper->id))
		return hit_visit(s, NULL, paper);
	s->skipped++;
	return true;
}

static enum status
papers_search(struct searching *s, struct error *err)
{
	struct search *search = s->search;

	if (index_search(search->index, &s->sought, &s->hits, err) != STATUS_OK)
		return err->status;
	papers_drop_found(s);
	search->found += s->hits.count;
	hits_rank(&s->hits, search->limit - (size_t)search->visited);
	if (cache_size(search->cache) > 0 &&
	    index_visit_docs(search->index, &s->hits, paper_promote, s, err) !=
		STATUS_OK)
		return err->status;
	return s->stopped
	    ? STATUS_OK
	    : index_visit_docs(search->index, &s->hits, paper_visit, s, err);
}

enum status
search_run(struct search *search, struct error *err)
{
	struct searching s = { .search = search,
		.sought = { .kind = FIND_QUERY, .query = &search->query } };
	enum status status = records_find(&s, err);

	if (status == STATUS_OK)
		records_visit(&s);
	if (status == STATUS_OK && !s.stopped)
		status = papers_search(&s, err);
	if (s.failure.status != STATUS_OK) {
		*err = s.failure;
		status = err->status;
	}
	folded_free(&s.folded);
	buf_free(&s.records);
	postings_free(&s.hits);
	cache_entries_free(&s.entries);
	postings_free(&s.promoted);
	return status;
}
