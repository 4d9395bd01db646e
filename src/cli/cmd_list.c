/* pith list: lists the records in the cache. */

#include "cli/card.h"
#include "cli/command.h"

struct lister {
	const struct call *call;
	struct paper paper;
	struct buf paper_bytes;
};

/* What the index has on a record's paper, or NULL. */
static const struct paper *
paper_find(struct lister *lister, const struct record *record)
{
	struct store *store = lister->call->store;
	struct str id = record_arxiv_id(record);
	enum status status = STATUS_NOT_CACHED;
	struct error err;

	if (id.len > 0)
		status = index_get(store->index, id, &lister->paper,
		    &lister->paper_bytes, &err);
	if (status == STATUS_STORAGE)
		store_index_failed(store, &err);
	return status == STATUS_OK ? &lister->paper : NULL;
}

static bool
cached_print(const struct cache_entry *cached, void *arg)
{
	struct lister *lister = arg;
	struct row row = row_from_cached(cached);

	if (lister->call->settings->json) {
		row.paper = paper_find(lister, row.record);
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

	buf_free(&lister.paper_bytes);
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
