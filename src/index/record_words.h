/* Finding the records of a large cache by their words, without a scan. */

#ifndef PITH_INDEX_RECORD_WORDS_H
#define PITH_INDEX_RECORD_WORDS_H

#include "cache/cache.h"
#include "index/private.h"

struct record_hit {
	struct digest digest;
	uint32_t paper; /* its document in the index */
	uint32_t score;
};

struct record_words;

/*
 * Covers the records that the cache has now.  NULL if the cache is small, or
 * the words cannot be had: the caller is then to scan the cache.
 */
struct record_words *record_words_open(
    struct cache *cache, struct index *index);
void record_words_close(struct record_words *words);

/* How many records it leaves out for want of a key. */
uint64_t record_words_untrusted(const struct record_words *words);

/*
 * Replaces records with a struct record_hit for each that search finds.  False
 * if words is NULL or cannot be read.
 */
bool record_words_find(struct record_words *words,
    const struct word_search *search, struct buf *records);

#endif
