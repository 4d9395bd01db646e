/* pith export: writes the cache as a static mirror. */
#include <inttypes.h>

#include "cli/card.h"
#include "cli/chosen.h"
#include "cli/progress.h"

struct export_call {
	const struct call *call;
	struct export_folder folder;
	struct tree *tree;
	uint64_t count;
	struct error error;
	enum status worst;
	bool failed; /* to write: the next file would fare no better */
};

static bool
row_export(struct export_call *e, struct row *row)
{
	if (row->record != NULL &&
	    (row->status = tree_add_record(
		 e->tree, &row->record->digest, &e->error)) != STATUS_OK) {
		say_error(&e->error);
		row->record = NULL;
		row->error = e->error.text;
	}
	if (e->call->settings->json)
		row_print(row);
	e->count += row->status == STATUS_OK;
	e->worst = status_worse(e->worst, row->status);
	e->failed = row->status == STATUS_STORAGE;
	progress_update(e->count, 0, 0);
	return !e->failed && !interrupted();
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
	struct export_call *e = arg;
	struct row row = row_from_result(result);

	if (e->failed)
		return;
	result_report(result);
	row_export(e, &row);
}

/* NULL if --base-url was not given, and empty if it is off. */
static const char *
base_url_given(const struct settings *settings)
{
	if (settings->base_url == NULL &&
	    settings->given >> (option_find(STR("base-url")) - options) & 1)
		return "";
	return settings->base_url;
}

static enum status
tree_export(struct export_call *e, struct error *err)
{
	struct batch batch = {
		.kind = INPUTS_ALIASES, .visit = result_export, .arg = e
	};
	const struct export_folder *folder = &e->folder;
	uint64_t untrusted = 0;
	enum status status;

	e->tree = tree_new(&e->folder);
	status = tree_start(e->tree, base_url_given(e->call->settings), err);
	if (status == STATUS_OK && e->call->count == 1) {
		if ((status = tree_sweep(e->tree, err)) == STATUS_OK)
			status = cache_scan(folder->store->cache, cached_export,
			    e, &untrusted, err);
	} else if (status == STATUS_OK) {
		chosen_resolve(&batch, e->call);
	}
	tree_free(e->tree);
	untrusted_note(untrusted);
	if (status == STATUS_OK)
		note("%" PRIu64 " record%s in %s: %" PRIu64
		     " file%s written, %" PRIu64 " removed",
		    e->count, plural(e->count), folder->dir, folder->written,
		    plural(folder->written), folder->removed);
	return status;
}

static void
totals_print(const struct export_call *e, const struct export_totals *totals)
{
	/* With aliases, the rows are theirs. */
	if (e->call->settings->json && e->call->count == 1) {
		struct json_writer *json = row_begin();

		json_put_cstr(json, "status", status_name(STATUS_OK));
		json_put_uint(json, "documents", totals->documents);
		json_put_uint(json, "bytes", totals->bytes);
		json_put_uint(json, "packs", totals->packs);
		row_close();
	}
	note("%" PRIu64 " document%s added to %s, which has %" PRIu64
	     " pack%s: %" PRIu64 " file%s written, %" PRIu64 " removed",
	    totals->documents, plural(totals->documents), e->folder.dir,
	    totals->packs, plural(totals->packs), e->folder.written,
	    plural(e->folder.written), e->folder.removed);
}

static enum status
packs_export(struct export_call *e, struct error *err)
{
	struct export_totals totals = { 0 };
	enum status status = STATUS_OK;
	struct selection selection;

	if (e->call->settings->base_url != NULL)
		note(
		    "--base-url is ignored: packs do not record where they are served");
	if (chosen_select(&selection, INPUTS_ALIASES, e->call, &e->worst) &&
	    (status = export_packs(&e->folder, &selection, &totals, err)) ==
		STATUS_OK) {
		untrusted_note(selection.untrusted);
		totals_print(e, &totals);
	}
	chosen_free(&selection);
	return status;
}

static int
run(const struct call *call)
{
	struct export_call e = { .call = call,
		.folder = { .dir = call->args[0], .store = call->store } };
	enum status status;
	struct error err;

	if (e.folder.dir[0] == '\0')
		return command_misused(
		    &command_export, "the folder's name is empty");
	if (strcmp(e.folder.dir, "-") == 0)
		return command_misused(&command_export,
		    "a mirror is a folder; for standard output, run 'pith pack -'");
	if (folder_open(&e.folder, &err) != STATUS_OK)
		return say_error(&err);
	progress_start("records");
	status = call->settings->packs ? packs_export(&e, &err)
				       : tree_export(&e, &err);
	folder_close(&e.folder);
	return status == STATUS_OK ? status_exit_code(e.worst)
				   : say_error(&err);
}

const struct command command_export = {
	.name = "export",
	.arguments = "DIR [ALIAS...]",
	.summary = "write the cache, or part of it, as a static mirror",
	.examples =
	    "export --packs /srv/pith\nexport /srv/pith\nexport for-a-friend 2502.04063",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
