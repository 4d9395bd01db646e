/*
 * pith pack and pith export: write the cache, or the records that are named, to
 * one file or as a static mirror.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "cli/output.h"
#include "mirror/mirror.h"
#include "mirror/packfile.h"

#define SORT_BYTES (2 * MIB)
#define FETCH_ADVICE "; get it with 'pith fetch' first"

struct choice {
	struct sorter *digests;
	bool json;
	uint64_t count;
	struct error error;
};

struct packing {
	bool to_stdout;
	struct draft draft;
	struct packfile_writer *writer;
	uint64_t count, size;
};

struct export_call {
	const struct call *call;
	struct export_folder folder;
	struct tree *tree;
	uint64_t count;
	struct error error;
	enum status worst;
	bool failed; /* to write: the next file would fare no better */
};

static void
result_choose(const struct result *result, void *arg)
{
	struct choice *choice = arg;
	struct row row = row_from_result(result);

	if (result_report(result) && choice->error.status == STATUS_OK) {
		choice->count++;
		choice->error.status = sorter_add(choice->digests,
		    digest_str(&row.record->digest), STR(""), &choice->error);
	}
	if (choice->json)
		row_print(&row);
}

/*
 * Selects what the arguments after the first name, or with none, the whole
 * cache.  Reports the inputs that fail, and sets *worst.  False if there is
 * nothing to write. Free selection->named either way.
 */
static bool
selection_make(struct selection *selection, enum inputs_kind kind,
    const struct call *call, enum status *worst)
{
	struct choice choice = { .json = call->settings->json };
	struct batch batch = {
		.kind = kind, .visit = result_choose, .arg = &choice
	};
	const char *dir = getenv("TMPDIR");

	*selection = (struct selection){ .cache = call->store->cache };
	*worst = STATUS_OK;
	if (call->count == 1)
		return true;
	selection->named = choice.digests = sorter_new(
	    dir != NULL && dir[0] != '\0' ? dir : "/tmp", SORT_BYTES);
	batch_run_cached(&batch, call, FETCH_ADVICE);
	*worst = status_worse(batch.worst, choice.error.status);
	if (choice.error.status != STATUS_OK) {
		say_error(&choice.error);
	} else if (choice.count == 0 && !interrupted()) {
		say("%s: not written, as the arguments name no cached record",
		    call->args[0]);
		*worst = status_worse(*worst, STATUS_NOT_CACHED);
	}
	return choice.count > 0 && *worst != STATUS_STORAGE && !interrupted();
}

static void
bytes_write(struct str bytes, void *arg)
{
	struct packing *packing = arg;

	packing->size += bytes.len;
	if (packing->to_stdout) {
		buf_add(&out, bytes);
		output_flush();
	} else {
		draft_write(&packing->draft, bytes);
	}
}

static bool
document_pack(const struct record *record, struct str text, void *arg)
{
	struct packing *packing = arg;

	(void)record;
	packfile_writer_add(packing->writer, text);
	packing->count++;
	progress_update(packing->count, 0, 0);
	return packing->draft.failure == 0 && !interrupted();
}

/* Whether the pack has no document, and would replace one that has some. */
static bool
would_empty(const struct packing *packing, const char *path)
{
	struct stat st;

	return packing->count == 0 && stat(path, &st) == 0 &&
	    S_ISREG(st.st_mode) && (uint64_t)st.st_size > packing->size;
}

/* A file is replaced only by a whole pack. */
static enum status
pack_write(struct packing *packing, struct selection *selection,
    const char *path, struct error *err)
{
	int rc = packing->to_stdout ? 0 : draft_open(&packing->draft, path);
	enum status status = STATUS_OK;
	bool whole;

	if (rc == 0) {
		packing->writer = packfile_writer_new(bytes_write, packing);
		status =
		    selection_scan(selection, 0, document_pack, packing, err);
		whole = status == STATUS_OK && !interrupted();
		packfile_writer_end(packing->writer, whole);
		if (packing->to_stdout)
			return status;
		if (whole && would_empty(packing, path))
			status = error_set(err, STATUS_NOT_CACHED,
			    "%s is left as it is, because the cache has no record to put in it; check --cache and --trust-key, or delete the file",
			    path);
		if (whole && status == STATUS_OK)
			rc = draft_commit(&packing->draft, true);
		else
			draft_discard(&packing->draft);
	}
	if (rc != 0)
		return error_set(err, STATUS_STORAGE, "cannot write %s: %s",
		    path, strerror(rc));
	return status;
}

static void
pack_totals_print(const struct packing *packing, const struct call *call)
{
	/*
	 * If items were named, each has had its own row, so there is none for
	 * the pack.
	 */
	if (call->settings->json && call->count == 1) {
		struct json_writer *json = row_begin();

		json_put_cstr(json, "status", status_name(STATUS_OK));
		json_put_uint(json, "documents", packing->count);
		json_put_uint(json, "bytes", packing->size);
		row_close();
	}
	note("%" PRIu64 " document%s in %s, %" PRIu64 " bytes", packing->count,
	    plural(packing->count),
	    packing->to_stdout ? "the pack" : call->args[0], packing->size);
}

/*
 * Guards against 'pith pack refs.bib', with the pack's name forgotten: only a
 * pack, an empty file, or a file that is named as a pack may be replaced.
 */
static bool
is_an_input(const char *path)
{
	struct buf start = { 0 };
	struct stat st;
	bool input;

	if (str_ends_ci(str_from(path), ".pack") ||
	    str_ends_ci(str_from(path), ".zst") || stat(path, &st) != 0 ||
	    !S_ISREG(st.st_mode))
		return false;
	file_read(path, PACKFILE_MAGIC_SIZE, &start);
	input = start.len > 0 && !packfile_detect(buf_str(&start));
	buf_free(&start);
	return input;
}

static int
pack_run(const struct call *call)
{
	const char *path = call->args[0];
	struct packing packing = { .to_stdout = strcmp(path, "-") == 0 };
	struct selection selection;
	enum status worst;
	struct error err;

	if (path[0] == '\0')
		return command_misused(
		    &command_pack, "the file's name is empty");
	if (packing.to_stdout &&
	    (call->settings->json || isatty(STDOUT_FILENO)))
		return command_misused(&command_pack,
		    call->settings->json
			? "--json and the pack cannot share standard output"
			: "a pack is not text: name a file, or use a pipe");
	if (!packing.to_stdout && is_an_input(path)) {
		say("%s is not a pack, and would be overwritten; to pack the papers that it names, run 'pith pack FILE %s'; to replace it, delete it first",
		    path, path);
		return status_exit_code(STATUS_INVALID);
	}
	if (selection_make(&selection, INPUTS_ITEMS, call, &worst)) {
		progress_start("documents");
		if (pack_write(&packing, &selection, path, &err) != STATUS_OK) {
			say_error(&err);
			worst = status_worse(worst, err.status);
		} else if (!interrupted()) {
			pack_totals_print(&packing, call);
		}
		untrusted_note(selection.untrusted);
	}
	sorter_free(selection.named);
	return status_exit_code(worst);
}

const struct command command_pack = {
	.name = "pack",
	.arguments = "FILE [ITEM...]",
	.summary = "write the cache, or part of it, to one file",
	.examples = "pack everything.pack\npack paper.pack refs.bib",
	.least = 1,
	.most = SIZE_MAX,
	.run = pack_run,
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
		batch_run_cached(&batch, e->call, FETCH_ADVICE);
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
export_totals_print(
    const struct export_call *e, const struct export_totals *totals)
{
	/*
	 * If aliases were named, each has had its own row, so there is none for
	 * the export.
	 */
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
	if (selection_make(&selection, INPUTS_ALIASES, e->call, &e->worst) &&
	    (status = export_packs(&e->folder, &selection, &totals, err)) ==
		STATUS_OK) {
		untrusted_note(selection.untrusted);
		export_totals_print(e, &totals);
	}
	sorter_free(selection.named);
	return status;
}

static int
export_run(const struct call *call)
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
	.run = export_run,
};
