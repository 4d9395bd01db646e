/*
 * Finds the paper that a reference means by its title, among the cache's
 * records and the index's papers.  No network.  For one thread.
 */

#ifndef PITH_INDEX_TITLES_H
#define PITH_INDEX_TITLES_H

#include "cache/cache.h"
#include "index/index.h"
#include "match/ranking.h"

struct titles;

/* Keeps both, and reads nothing until the first titles_find. */
struct titles *titles_new(struct cache *cache, struct index *index);
void titles_free(struct titles *titles);

/*
 * Adds the candidates for reference to ranking.  If the cache or the index
 * cannot be read, ranking still has what the other gave.
 */
enum status titles_find(struct titles *titles,
    const struct reference *reference, struct ranking *ranking,
    struct error *err);

/* Makes a record that has just entered the cache findable. */
void titles_add(struct titles *titles, const struct record *record);

#endif
