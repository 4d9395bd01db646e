/* pith import: verifies and caches documents that are already at hand. */
#include "cli/command.h"
#include "cli/documents.h"
#include "cli/output.h"

struct import {
	struct importer *importer;
	struct import_totals totals;
};

static void
item_report(const struct import_item *item, void *arg)
{
	struct import_totals *totals = arg;

	import_totals_add(totals, item);
	progress_update(totals->count, 0, 0);
}

static void
document_add(const struct document *document, void *arg)
{
	struct import *import = arg;
	struct import_item *item =
	    import_item_new(document->path, document->line);

	if (document->error != NULL)
		item->job.error = *document->error;
	buf_set(&item->job.text, document->text);
	importer_add(import->importer, item);
}

static void
input_await(int fd, void *arg)
{
	output_flush();
	importer_wait(((struct import *)arg)->importer, fd);
}

static int
run(const struct call *call)
{
	struct import import = { .totals.json = call->settings->json };
	struct documents documents = {
		.visit = document_add, .idle = input_await, .arg = &import
	};

	progress_start("documents");
	import.importer = importer_new(call->store->cache,
	    &call->settings->keys, item_report, &import.totals);
	for (size_t i = 0; i < call->count; i++)
		documents_read(&documents, call->args[i]);
	importer_free(import.importer);
	documents_free(&documents);
	if (import.totals.count + documents.packs == 0)
		return documents_none_found();
	import_totals_note(&import.totals);
	return status_exit_code(import.totals.worst);
}

const struct command command_import = {
	.name = "import",
	.arguments = "PATH...",
	.summary = "verify and cache documents from files, packs and folders",
	.examples =
	    "import bundle.json\nimport everything.pack\nimport /srv/pith",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
