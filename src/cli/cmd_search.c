/* pith search: finds words in the titles and authors that are stored. */
#include "cli/card.h"
#include "cli/command.h"
#include "index/search.h"

#define TERMINAL_LIMIT 20

static bool
hit_print(
    const struct cache_entry *cached, const struct paper *paper, void *arg)
{
	const struct settings *settings = arg;
	struct row row = {
		.status = STATUS_NOT_CACHED,
		.computed = paper,
		.describe_computed = true,
		.error =
		    "known only from arXiv's unsigned metadata; 'pith resolve' fetches its record"
	};

	if (cached != NULL) {
		row = row_from_cached(cached);
		if (paper != NULL && paper->version > cached->record.version)
			row.latest_version = paper->version;
	}
	row.paper = paper;
	(settings->json ? row_print : card_print_brief)(&row);
	return !interrupted();
}

static int
outcome_report(const struct search *search)
{
	untrusted_note(search->untrusted);
	if (search->found > search->visited && !interrupted())
		note("%" PRIu64 " more; add words, or give --limit %" PRIu64
		     " for all",
		    search->found - search->visited, search->found);
	if (search->found > 0)
		return 0;
	if (!index_is_loaded(search->index))
		note(
		    "nothing stored here matches; 'pith index' adds all of arXiv's titles and authors");
	else if (!search->query.substring)
		note(
		    "no title or author matches; try fewer words, or --substring to look inside words");
	else
		note("no title or author matches");
	return status_exit_code(STATUS_NOT_FOUND);
}

static int
run(const struct call *call)
{
	struct settings *settings = call->settings;
	struct search search = { .cache = call->store->cache,
		.index = call->store->index,
		.query.substring = settings->substring,
		.limit = output_is_terminal() ? TERMINAL_LIMIT : SIZE_MAX,
		.visit = hit_print,
		.arg = settings };
	struct error err;
	int exit_code;

	if (settings->limit > 0)
		search.limit = settings->limit;
	for (size_t i = 0; i < call->count; i++)
		query_add(&search.query, str_from(call->args[i]));
	if (search.query.words.len == 0)
		exit_code = command_misused(
		    &command_search, "there is no word to search for");
	else if (search_run(&search, &err) != STATUS_OK)
		exit_code = say_error(&err);
	else
		exit_code = outcome_report(&search);
	query_free(&search.query);
	return exit_code;
}

const struct command command_search = {
	.name = "search",
	.arguments = "WORD...",
	.summary = "search the stored titles and authors, best match first",
	.examples =
	    "search compiler backend\nsearch --limit 5 --json vaswani attention",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
