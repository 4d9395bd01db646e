/* Ranks the papers that search/ proposes for a reference. */
#include <stdlib.h>

#include "index/titles.h"
#include "search/search.h"

struct titles {
	struct search *search;
	const struct reference *reference;
	struct ranking *ranking;
};

struct titles *
titles_new(struct cache *cache, struct index *index)
{
	struct titles *t = xcalloc(1, sizeof(*t));

	t->search = search_new(cache, index);
	return t;
}

void
titles_free(struct titles *t)
{
	if (t != NULL)
		search_free(t->search);
	free(t);
}

void
titles_add(struct titles *t, const struct record *record)
{
	(void)t;
	(void)record;
}

static bool
paper_rank(
    const struct cache_entry *cached, const struct paper *paper, void *arg)
{
	struct titles *t = arg;
	struct work work =
	    work_from(cached != NULL ? &cached->record : NULL, paper);

	ranking_offer(t->ranking, t->reference, &work);
	return true;
}

enum status
titles_find(struct titles *t, const struct reference *reference,
    struct ranking *ranking, struct error *err)
{
	t->reference = reference;
	t->ranking = ranking;
	return search_propose(t->search, reference, paper_rank, t, err);
}
