/* pith index: loads a snapshot or a harvest into the index, or clears it. */
#include <inttypes.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/row.h"
#include "index/harvest.h"
#include "index/snapshot_load.h"

struct indexing {
	const struct call *call;
	struct index_load *load;
	uint64_t size; /* of the snapshot; 0 if unknown */
	uint64_t skipped;
};

static void
line_skip(unsigned long line, const struct error *why, void *arg)
{
	struct indexing *indexing = arg;

	indexing->skipped++;
	say("%s:%lu: %s; skipped", input_name(indexing->call->args[0]), line,
	    why->text);
}

static bool
snapshot_progress(uint64_t papers, uint64_t bytes, void *arg)
{
	struct indexing *indexing = arg;

	progress_update(papers, bytes, indexing->size);
	return !interrupted();
}

static enum status
snapshot_index(struct indexing *indexing, struct error *err)
{
	struct snapshot_observer observer = { line_skip, snapshot_progress,
		indexing };
	const char *path = indexing->call->args[0];
	enum status status = STATUS_INVALID;
	int fd = input_open(path, err);

	if (fd >= 0) {
		indexing->size = input_size(fd);
		status = snapshot_load(fd, indexing->load, &observer, err);
		input_close(fd);
	}
	return status == STATUS_INVALID
	    ? error_prefix(err, "%s", input_name(path))
	    : status;
}

static enum status
harvest_index(struct indexing *indexing, struct error *err)
{
	const struct settings *settings = indexing->call->settings;
	struct sources *sources = sources_new(&settings->resolver.sources);
	struct harvest harvest = { .set = settings->set,
		.from = settings->from };
	enum status status;

	if (sources->arxiv == NULL) {
		status = error_set(err, STATUS_INVALID,
		    "a harvest needs arXiv; run it without --offline, and with --arxiv not off");
	} else {
		harvest.url = sources->arxiv->base.ptr;
		harvest.policy = sources->arxiv->policy;
		status = harvest_run(&harvest, &settings->resolver.net,
		    indexing->call->store->index, indexing->load, err);
	}
	indexing->skipped = harvest.skipped;
	sources_free(sources);
	return status;
}

static void
tally_print(const struct indexing *indexing, const struct index_tally *t,
    enum status status)
{
	uint64_t unchanged = t->unchanged + t->outdated;

	if (indexing->call->settings->json) {
		struct json_writer *json = row_begin();

		json_put_cstr(json, "status", status_name(status));
		json_put_uint(json, "added", t->added);
		json_put_uint(json, "updated", t->updated);
		json_put_uint(json, "unchanged", unchanged);
		json_put_uint(json, "removed", t->removed);
		json_put_uint(json, "skipped", indexing->skipped);
		row_close();
	}
	note("papers: %" PRIu64 " added, %" PRIu64 " updated, %" PRIu64
	     " unchanged, %" PRIu64 " removed, %" PRIu64 " skipped, in %.1f s",
	    t->added, t->updated, unchanged, t->removed, indexing->skipped,
	    progress_seconds());
}

static int
index_fill(const struct call *call)
{
	struct indexing indexing = { .call = call };
	struct index_tally tally;
	struct index_stats stats;
	struct error err, end;
	enum status status;

	if (index_load_begin(call->store->index, &indexing.load, &err) !=
	    STATUS_OK)
		return say_error(&err);
	progress_start("papers");
	status = call->settings->harvest ? harvest_index(&indexing, &err)
					 : snapshot_index(&indexing, &err);
	if (status_line_is_shown())
		status_line_set("writing the index");
	/* What was read before a failure is kept. */
	if (index_load_end(indexing.load, &tally, &end) != STATUS_OK)
		return say_error(&end);
	if (status == STATUS_OK || tally.added + tally.updated > 0)
		tally_print(&indexing, &tally, status);
	if (status != STATUS_OK)
		return say_error(&err);
	if (index_stats(call->store->index, &stats, &err) == STATUS_OK &&
	    stats.undetailed > 0)
		note(INDEX_RELOAD_ADVICE, stats.undetailed);
	return 0;
}

static int
run(const struct call *call)
{
	const struct settings *settings = call->settings;
	struct error err;

	if (call->count + settings->harvest + settings->clear != 1)
		return command_misused(&command_index,
		    "give one of a snapshot, --harvest and --clear");
	if (!settings->harvest &&
	    (settings->set != NULL || settings->from != NULL))
		return command_misused(
		    &command_index, "--set and --from go with --harvest");
	if (!settings->clear)
		return index_fill(call);
	if (index_clear(call->store->index, &err) != STATUS_OK)
		return say_error(&err);
	note("the index is empty; verified records are untouched");
	return 0;
}

const struct command command_index = {
	.name = "index",
	.arguments = "FILE | --harvest | --clear",
	.summary = "compute every paper's number from arXiv's metadata",
	.examples =
	    "index arxiv-metadata-oai-snapshot.json\nindex --harvest --set cs --from 2025-01-01",
	.most = 1,
	.run = run,
};
