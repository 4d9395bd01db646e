/* pith export: writes the cache as a static mirror. */
#include <inttypes.h>

#include "cli/batch.h"
#include "cli/card.h"
#include "cli/progress.h"
#include "mirror/tree.h"

struct export
{
	const struct call *call;
	struct tree tree;
	struct progress progress;
	uint64_t count;
	struct error error;
	enum status worst;
};

/* A failure to write ends the export: the next file would fare no better. */
static bool
row_export(struct export *export, struct row *row)
{
	struct error *err = &export->error;

	if (row->record != NULL &&
	    (row->status = tree_add_record(
		 &export->tree, &row->record->digest, err)) != STATUS_OK) {
		say_error(err);
		row->record = NULL;
		row->error = err->text;
	}
	if (export->call->settings->json)
		row_print(row);
	export->count += row->status == STATUS_OK;
	export->worst = status_worse(export->worst, row->status);
	if (progress_is_due(&export->progress))
		progress_draw(&export->progress, export->count, 0, 0);
	return row->status != STATUS_STORAGE && !interrupted();
}

static bool
cached_export(const struct cache_entry *cached, void *arg)
{
	struct row row = row_from_cached(cached);

	return row_export(arg, &row);
}

static void
result_export(const struct result *result, void *arg)
{
	struct row row = row_from_result(result);

	result_report(result);
	row_export(arg, &row);
}

static void
chosen_export(struct export *export)
{
	struct batch batch = {
		.kind = INPUTS_ALIASES, .visit = result_export, .arg = export
	};
	struct call aliases = *export->call;

	aliases.args++;
	aliases.count--;
	aliases.settings->resolver.sources.offline = true;
	aliases.settings->resolver.sources.mirror_count = 0;
	aliases.settings->resolver.advice = "; get it with 'pith fetch' first";
	batch_run(&batch, &aliases);
}

static int
run(const struct call *call)
{
	struct export export = { .call = call,
		.tree = { .dir = call->args[0],
		    .store = call->store,
		    .keys = &call->settings->keys } };
	const char *base_url = call->settings->base_url;
	uint64_t untrusted = 0;
	enum status status;
	struct error err;

	if (export.tree.dir[0] == '\0')
		return command_misused(
		    &command_export, "the folder's name is empty");
	progress_start(&export.progress, "records");
	status = tree_add_manifest(
	    &export.tree, str_from(base_url != NULL ? base_url : ""), &err);
	if (status == STATUS_OK && call->count == 1)
		status = cache_scan(call->store->cache, cached_export, &export,
		    &untrusted, &err);
	else if (status == STATUS_OK)
		chosen_export(&export);
	tree_free(&export.tree);
	untrusted_note(untrusted);
	if (status != STATUS_OK)
		return say_error(&err);
	note("%" PRIu64 " record%s in %s: %" PRIu64 " file%s written, %" PRIu64
	     " removed",
	    export.count, plural(export.count), export.tree.dir,
	    export.tree.written, plural(export.tree.written),
	    export.tree.removed);
	return status_exit_code(export.worst);
}

const struct command command_export = {
	.name = "export",
	.arguments = "DIR [ALIAS...]",
	.summary = "write the cache, or part of it, as a static mirror",
	.examples = "export /srv/pith\nexport for-a-friend 2502.04063",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
