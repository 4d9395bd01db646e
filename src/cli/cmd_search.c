/* pith search: finds words in the titles and authors that are stored. */
#include "cli/card.h"
#include "cli/command.h"
#include "search/search.h"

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
outcome_report(const struct query *query, struct index *index)
{
	untrusted_note(query->untrusted);
	if (query->found > query->visited && !interrupted())
		note("%" PRIu64 " more; add words, or give --limit %" PRIu64
		     " for all",
		    query->found - query->visited, query->found);
	if (query->found > 0)
		return 0;
	if (!index_is_loaded(index))
		note(
		    "nothing stored here matches; 'pith index' adds all of arXiv's titles and authors");
	else if (!query->substring)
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
	struct query query = { .substring = settings->substring,
		.limit = output_is_terminal() ? TERMINAL_LIMIT : SIZE_MAX,
		.visit = hit_print,
		.arg = settings };
	struct buf text = { 0 };
	struct error err;
	enum status status;

	if (settings->limit > 0)
		query.limit = settings->limit;
	for (size_t i = 0; i < call->count; i++)
		buf_printf(&text, "%s ", call->args[i]);
	query.text = buf_str(&text);
	status = search_query(call->store->search, &query, &err);
	buf_free(&text);
	if (status == STATUS_INVALID)
		return command_misused(&command_search, err.text);
	return status == STATUS_OK ? outcome_report(&query, call->store->index)
				   : say_error(&err);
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
