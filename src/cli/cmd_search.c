/* pith search: finds words in the titles and authors that are stored. */
#include "cli/card.h"
#include "cli/command.h"
#include "match/compare.h"

struct query {
	const struct call *call;
	struct buf words; /* folded */
	struct buf folded;
	struct cache_entries entries;
	uint64_t hits;
	struct error error;
};

static bool
matches(struct query *q, struct str title, struct str authors)
{
	struct str rest = buf_str(&q->words), word;

	q->folded.len = 0;
	search_fold(&q->folded, title);
	buf_add_byte(&q->folded, '\n');
	search_fold(&q->folded, authors);
	while (str_next_word(&rest, &word))
		if (str_find(buf_str(&q->folded), word) == q->folded.len)
			return false;
	return true;
}

static void
hit_print(struct query *q, struct row row)
{
	q->hits++;
	(q->call->settings->json ? row_print : card_print_brief)(&row);
}

static bool
cached_visit(const struct cache_entry *cached, void *arg)
{
	if (matches(arg, cached->record.title, cached->record.authors))
		hit_print(arg, row_from_cached(cached));
	return !interrupted();
}

/* A paper whose record is held is shown as that, and once. */
static bool
paper_visit(const struct paper *paper, void *arg)
{
	struct query *q = arg;
	char number[NUMBER_SIZE];
	const struct cache_entry *cached;

	if (!matches(q, paper->title, paper->authors))
		return !interrupted();
	q->error.status = cache_find(q->call->store->cache, ALIAS_NUMBER,
	    str_from(number_from_digest(&paper->digest, number)), &q->entries,
	    &q->error);
	if (q->error.status != STATUS_OK)
		return false;
	cached = q->entries.items;
	if (q->entries.count == 0)
		hit_print(q,
		    (struct row){ .status = STATUS_NOT_CACHED,
			.computed = paper,
			.describe_computed = true,
			.error = "known only from arXiv's unsigned metadata; "
				 "'pith resolve' fetches its record" });
	else if (!matches(q, cached->record.title, cached->record.authors))
		hit_print(q, row_from_cached(cached));
	return !interrupted();
}

static int
query_run(struct query *q)
{
	struct store *store = q->call->store;
	uint64_t untrusted = 0;
	struct error err;

	if (str_trim(buf_str(&q->words)).len == 0)
		return command_misused(
		    &command_search, "there is no word to search for");
	if (cache_scan(store->cache, cached_visit, q, &untrusted, &err) !=
		STATUS_OK ||
	    index_scan(store->index, paper_visit, q, &err) != STATUS_OK)
		return say_error(&err);
	if (q->error.status != STATUS_OK)
		return say_error(&q->error);
	untrusted_note(untrusted);
	if (q->hits > 0)
		return 0;
	note("nothing held here matches; 'pith index' adds all of arXiv's "
	     "titles and authors");
	return status_exit_code(STATUS_NOT_FOUND);
}

static int
run(const struct call *call)
{
	struct query q = { .call = call };
	int exit_code;

	for (size_t i = 0; i < call->count; i++) {
		search_fold(&q.words, str_from(call->args[i]));
		buf_add_byte(&q.words, ' ');
	}
	exit_code = query_run(&q);
	buf_free(&q.words);
	buf_free(&q.folded);
	cache_entries_free(&q.entries);
	return exit_code;
}

const struct command command_search = {
	.name = "search",
	.arguments = "WORD...",
	.summary = "search the titles and authors held locally",
	.examples = "search compiler backend",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
