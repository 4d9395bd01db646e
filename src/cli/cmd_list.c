/* pith list: lists the records in the cache. */

#include "cli/card.h"
#include "cli/command.h"

static bool
cached_print(const struct cache_entry *cached, void *arg)
{
	const struct settings *settings = arg;
	struct row row = row_from_cached(cached);

	(settings->json ? row_print : card_print_brief)(&row);
	return !interrupted();
}

static int
run(const struct call *call)
{
	uint64_t untrusted = 0;
	struct error err;

	if (cache_scan(call->store->cache, cached_print, call->settings,
		&untrusted, &err) != STATUS_OK)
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
