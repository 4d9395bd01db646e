/* pith import: verifies and caches documents that are already at hand. */
#include <inttypes.h>

#include "cache/queue.h"
#include "cli/command.h"
#include "cli/documents.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/row.h"

struct import {
	bool json;
	struct importer *importer;
	struct progress progress;
	uint64_t count, failed, outcomes[PUT_BEHIND + 1];
	enum status worst;
};

static void
item_print(const struct import_item *item)
{
	static const char *const outcomes[] = {
		[PUT_ADDED] = "added",
		[PUT_REPLACED] = "updated",
		[PUT_SAME] = "unchanged",
		[PUT_BEHIND] = "superseded",
	};
	const struct import_job *job = &item->job;
	struct row row = { .input = str_from(item->name),
		.line = item->line,
		.status = job->error.status };

	if (row.status == STATUS_OK) {
		row.record = import_job_record(job);
		row.match = MATCH_RECORD;
		row.checked_at = job->put.freshness.checked_at;
		row.origin = row.input;
	} else {
		row.error = job->error.text;
	}
	row_open(&row);
	if (row.status == STATUS_OK)
		row_add("stored", str_from(outcomes[job->put.outcome]));
	row_close();
}

static void
item_report(const struct import_item *item, void *arg)
{
	struct import *import = arg;
	const struct import_job *job = &item->job;
	bool ok = job->error.status == STATUS_OK;
	struct buf place = { 0 };

	import->count++;
	++*(ok ? &import->outcomes[job->put.outcome] : &import->failed);
	import->worst = status_worse(import->worst, job->error.status);
	if (!ok || import_job_record(job)->title_unhashed) {
		document_add_place(item->name, item->line, &place);
		say("%s: %s", buf_cstr(&place),
		    ok ? "warning: " TITLE_UNHASHED : job->error.text);
		buf_free(&place);
	}
	if (import->json)
		item_print(item);
	if (progress_is_due(&import->progress))
		progress_draw(&import->progress, import->count, 0, 0);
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
	struct import import = { .json = call->settings->json };
	struct documents documents = {
		.visit = document_add, .idle = input_await, .arg = &import
	};

	progress_start(&import.progress, "documents");
	import.importer = importer_new(
	    call->store->cache, &call->settings->keys, item_report, &import);
	for (size_t i = 0; i < call->count; i++)
		documents_read(&documents, call->args[i]);
	importer_free(import.importer);
	documents_free(&documents);
	if (import.count == 0)
		return documents_none_found();
	note("%" PRIu64 " document%s: %" PRIu64 " added, %" PRIu64
	     " updated, %" PRIu64 " already cached, %" PRIu64 " failed",
	    import.count, plural(import.count), import.outcomes[PUT_ADDED],
	    import.outcomes[PUT_REPLACED],
	    import.outcomes[PUT_SAME] + import.outcomes[PUT_BEHIND],
	    import.failed);
	return status_exit_code(import.worst);
}

const struct command command_import = {
	.name = "import",
	.arguments = "PATH...",
	.summary = "verify and cache documents from files and folders",
	.examples = "import bundle.json\nimport /srv/pith",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
