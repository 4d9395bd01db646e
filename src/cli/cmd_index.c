/* pith index: loads a snapshot or a harvest into the index, or clears it. */
#include <inttypes.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/row.h"
#include "index/harvest.h"
#include "search/search.h"

struct indexing {
	const struct call *call;
	struct index_load *load;
	uint64_t skipped;
};

static enum status
snapshot_index(struct indexing *indexing, struct error *err)
{
	const char *path = indexing->call->args[0];
	struct snapshot snapshot = { .fd = input_open(path, err),
		.name = input_name(path) };
	enum status status = STATUS_INVALID;

	if (snapshot.fd >= 0) {
		snapshot.size = input_size(snapshot.fd);
		status = snapshot_load(&snapshot, indexing->call->store->index,
		    indexing->load, err);
		input_close(snapshot.fd);
	}
	indexing->skipped = snapshot.skipped;
	return status == STATUS_INVALID ? error_prefix(err, "%s", snapshot.name)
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

/* Says how old the index is, since that decides when the registry is asked. */
static void
coverage_print(struct index *index, const struct settings *settings)
{
	char date[TIMESTAMP_SIZE];
	struct coverage coverage;
	int64_t until;

	coverage_read(index, &coverage);
	if ((until = coverage_until(&coverage)) > 0)
		note("the papers in the index are current as of %.*s",
		    (int)DATE_LENGTH, timestamp_format(until, date));
	else if (settings->set == NULL && settings->from == NULL)
		note(
		    "the index holds papers of unknown age, so the registry will be asked about their versions; to date them, load a whole snapshot, or run 'pith index --harvest --from 2005-09-16'");
	coverage_free(&coverage);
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
	search_prepare(call->store->search);
	if (status == STATUS_OK || tally.added + tally.updated > 0)
		tally_print(&indexing, &tally, status);
	if (status != STATUS_OK)
		return say_error(&err);
	if (!interrupted())
		coverage_print(call->store->index, call->settings);
	if (call->settings->harvest)
		note(ARXIV_THANKS);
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
	search_prepare(call->store->search);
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
