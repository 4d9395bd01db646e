/*
 * Gathers candidates for a reference: first the papers with its very title, and
 * only if none fits, those that share its rarer words.  The index has tables
 * for both, and so has a large cache.  Maps in memory cover the rest: a small
 * cache, and the records that arrive during the run.
 */

#include <stdlib.h>

#include "base/strmap.h"
#include "index/record_words.h"
#include "index/titles.h"
#include "match/phrases.h"
#include "match/words.h"

/* Papers compared for each likely title, and family names in its query. */
#define SIMILAR_PAPERS 20
#define QUERY_FAMILIES 3

/* A word that more cached titles have than this does not help to find one. */
#define COMMON_WORD 256

/* Lists of cached papers by key.  A paper is the offset of its id in ids. */
struct paper_map {
	struct strmap lists; /* each value is the offset of a struct chain */
	struct buf heads;    /* of struct chain */
	struct buf links;    /* of struct chain_link */
	bool built;
};

struct chain {
	size_t count, last; /* last is an index in links */
};

struct chain_link {
	size_t paper, previous;
};

struct titles {
	struct cache *cache;
	struct index *index;
	struct record_words *file; /* NULL if the maps cover the whole cache */
	bool opened;
	struct buf hits; /* of struct record_hit */
	struct buf ids;  /* each ends in NUL */
	struct paper_map by_title, by_word;
	struct paper_map *building;
	struct cache_entries entries;
	struct buf words;

	/* Of the look-up at hand. */
	const struct reference *reference;
	struct ranking *ranking;
	struct error *err;
	enum status status;
};

static struct chain *
paper_map_find(const struct paper_map *map, struct str key)
{
	struct str value = strmap_get(&map->lists, key);
	size_t at;

	if (value.ptr == NULL)
		return NULL;
	memcpy(&at, value.ptr, sizeof(at));
	return (struct chain *)(void *)(map->heads.ptr + at);
}

static void
paper_map_add(struct paper_map *map, struct str key, size_t paper)
{
	struct chain *list = paper_map_find(map, key);
	struct chain_link link = { paper, list != NULL ? list->last : 0 };
	struct chain added = { list != NULL ? list->count + 1 : 1,
		map->links.len / sizeof(link) };

	buf_add(&map->links, str_make(&link, sizeof(link)));
	if (list != NULL) {
		*list = added;
		return;
	}
	strmap_put(&map->lists, key, str_make(&map->heads.len, sizeof(size_t)));
	buf_add(&map->heads, str_make(&added, sizeof(added)));
}

/* Appends the papers of key, each a size_t, unless there are too many. */
static void
paper_map_read(const struct paper_map *map, struct str key, struct buf *out)
{
	const struct chain *list = paper_map_find(map, key);
	const struct chain_link *links = (const void *)map->links.ptr;

	if (list == NULL || list->count > COMMON_WORD)
		return;
	for (size_t i = 0, at = list->last; i < list->count; i++) {
		buf_add(out, str_make(&links[at].paper, sizeof(size_t)));
		at = links[at].previous;
	}
}

static void
paper_map_free(struct paper_map *map)
{
	strmap_free(&map->lists);
	buf_free(&map->heads);
	buf_free(&map->links);
}

struct titles *
titles_new(struct cache *cache, struct index *index)
{
	struct titles *t = xcalloc(1, sizeof(*t));

	t->cache = cache;
	t->index = index;
	return t;
}

void
titles_free(struct titles *t)
{
	if (t == NULL)
		return;
	record_words_close(t->file);
	buf_free(&t->hits);
	paper_map_free(&t->by_title);
	paper_map_free(&t->by_word);
	cache_entries_free(&t->entries);
	buf_free(&t->ids);
	buf_free(&t->words);
	free(t);
}

static void
record_map(struct titles *t, struct paper_map *map, const struct record *record)
{
	struct buf folded = { 0 };
	struct str word, rest;
	size_t paper = t->ids.len;
	uint64_t hash;

	if (record_arxiv_id(record).ptr == NULL || record->title.ptr == NULL)
		return;
	buf_add(&t->ids, record->source_id);
	buf_add_byte(&t->ids, '\0');
	words_fold(&folded, record->title);
	rest = buf_str(&folded);
	hash = words_hash(rest);
	if (map == &t->by_title)
		paper_map_add(map, str_make(&hash, sizeof(hash)), paper);
	while (map == &t->by_word && str_next_word(&rest, &word))
		paper_map_add(map, word, paper);
	buf_free(&folded);
}

void
titles_add(struct titles *t, const struct record *record)
{
	if (t->by_title.built)
		record_map(t, &t->by_title, record);
	if (t->by_word.built)
		record_map(t, &t->by_word, record);
}

/* The first failure is the one reported. */
static void
status_keep(struct titles *t, enum status status, const struct error *err)
{
	if (status != STATUS_OK && t->status == STATUS_OK) {
		t->status = status;
		*t->err = *err;
	}
}

static bool
entry_map(const struct cache_entry *entry, void *arg)
{
	struct titles *t = arg;

	record_map(t, t->building, &entry->record);
	return true;
}

static const struct paper_map *
paper_map_need(struct titles *t, struct paper_map *map)
{
	struct error err;

	if (!map->built) {
		map->built = true;
		t->building = map;
		status_keep(
		    t, cache_scan(t->cache, entry_map, t, NULL, &err), &err);
	}
	return map;
}

/* Every cached version is a candidate, as titles change between them. */
static void
cached_rank(struct titles *t, struct str id)
{
	struct error err;
	enum status status =
	    cache_find(t->cache, ALIAS_ARXIV, id, &t->entries, &err);

	status_keep(t, status, &err);
	for (size_t i = 0; status == STATUS_OK && i < t->entries.count; i++) {
		const struct record *record = &t->entries.items[i].record;

		ranking_add(t->ranking, t->reference,
		    &(struct candidate){ record->source_id, record->title,
			record->authors, .is_signed = true });
	}
}

static void
mapped_rank(struct titles *t, size_t paper)
{
	cached_rank(t, str_from(t->ids.ptr + paper));
}

/* Ranks what the cache's file finds.  If that fails, the maps take over. */
static void
filed_rank(struct titles *t, const struct word_search *search)
{
	char id[DOC_ID_SIZE];

	if (t->file == NULL)
		return;
	if (!record_words_find(t->file, search, &t->hits)) {
		record_words_close(t->file);
		t->file = NULL;
		t->by_title.built = t->by_word.built = false;
		return;
	}
	for (size_t at = 0; at < t->hits.len; at += sizeof(struct record_hit))
		cached_rank(t,
		    doc_id(((struct record_hit *)(void *)(t->hits.ptr + at))
			       ->paper,
			id));
}

static bool
paper_rank(const struct paper *paper, void *arg)
{
	struct titles *t = arg;

	ranking_add(t->ranking, t->reference,
	    &(struct candidate){
		paper->id, paper->title, paper->authors, .is_signed = false });
	return true;
}

static bool
same_find(struct str title, void *arg)
{
	struct titles *t = arg;
	struct buf papers = { 0 };
	struct error err;
	struct word_search search = { .kind = FIND_TITLE };

	t->words.len = 0;
	words_fold(&t->words, title);
	search.title = words_hash(buf_str(&t->words));
	filed_rank(t, &search);
	paper_map_read(paper_map_need(t, &t->by_title),
	    str_make(&search.title, sizeof(search.title)), &papers);
	for (size_t i = 0; i < papers.len / sizeof(size_t); i++)
		mapped_rank(t, ((const size_t *)(void *)papers.ptr)[i]);
	status_keep(
	    t, index_find_words(t->index, &search, paper_rank, t, &err), &err);
	buf_free(&papers);
	return true;
}

static int
size_compare(const void *a, const void *b)
{
	size_t x = *(const size_t *)a, y = *(const size_t *)b;

	return (x > y) - (x < y);
}

/* Ranks the cached papers whose titles have the most of these words. */
static void
mapped_rank_similar(struct titles *t, struct str words)
{
	const struct paper_map *map = paper_map_need(t, &t->by_word);
	struct buf found = { 0 };
	struct str word;
	size_t *papers, count, most = 0, left = SIMILAR_PAPERS;

	while (str_next_word(&words, &word))
		paper_map_read(map, word, &found);
	if (found.len == 0)
		return;
	papers = (void *)found.ptr;
	count = found.len / sizeof(*papers);
	qsort(papers, count, sizeof(*papers), size_compare);
	for (size_t i = 0; i + most < count; i++)
		while (i + most < count && papers[i + most] == papers[i])
			most++;
	for (size_t votes = most; 2 * votes > most; votes--) {
		for (size_t i = 0, end = 0; i < count && left > 0; i = end) {
			while (end < count && papers[end] == papers[i])
				end++;
			if (end - i == votes) {
				mapped_rank(t, papers[i]);
				left--;
			}
		}
	}
	buf_free(&found);
}

static void
similar_find(struct titles *t, struct str title)
{
	struct word_search search = { .kind = FIND_SIMILAR,
		.limit = SIMILAR_PAPERS };
	struct error err;
	size_t title_len;

	t->words.len = 0;
	words_fold(&t->words, title);
	title_len = t->words.len;
	authors_add_families(&t->words, t->reference->authors, QUERY_FAMILIES);
	search.words = buf_str(&t->words);
	filed_rank(t, &search);
	mapped_rank_similar(t, str_head(search.words, title_len));
	status_keep(
	    t, index_find_words(t->index, &search, paper_rank, t, &err), &err);
}

enum status
titles_find(struct titles *t, const struct reference *reference,
    struct ranking *ranking, struct error *err)
{
	struct str likely;

	t->reference = reference;
	t->ranking = ranking;
	t->err = err;
	t->status = STATUS_OK;
	if (!t->opened &&
	    (t->file = record_words_open(t->cache, t->index)) != NULL)
		t->by_title.built = t->by_word.built = true;
	t->opened = true;
	if (str_trim(reference->title).len > 0)
		same_find(reference->title, t);
	else
		phrases_each_run(reference->text, same_find, t);
	if (ranking->outcome == RANKING_NONE &&
	    reference_titles(reference, &likely, 1) > 0)
		similar_find(t, likely);
	return t->status;
}
