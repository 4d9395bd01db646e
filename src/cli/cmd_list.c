/* pith list: lists the records in the cache. */

#include "cli/card.h"
#include "cli/command.h"

struct lister {
	const struct call *call;
	struct lookup lookup;
};

static bool
cached_print(const struct cache_entry *cached, void *arg)
{
	struct lister *lister = arg;
	struct row row = row_from_cached(cached);

	if (lister->call->settings->json) {
		lookup_read_paper(&lister->lookup, lister->call->store,
		    record_arxiv_id(row.record));
		if (lister->lookup.indexed)
			row.paper = &lister->lookup.paper;
		row_print(&row);
	} else {
		card_print_brief(&row);
	}
	return !interrupted();
}

static int
run(const struct call *call)
{
	struct lister lister = { .call = call };
	uint64_t untrusted = 0;
	struct error err;
	enum status status = cache_scan(
	    call->store->cache, cached_print, &lister, &untrusted, &err);

	lookup_free(&lister.lookup);
	if (status != STATUS_OK)
		return say_error(&err);
	untrusted_note(untrusted);
	return 0;
}

const struct command command_list = {
	.name = "list",
	.arguments = "",
	.summary = "list the verified records in the cache",
	.examples = "list\nlist --json",
	.run = run,
};
