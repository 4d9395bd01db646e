/* pith pack: writes the cache, or part of it, to one file. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/card.h"
#include "cli/chosen.h"
#include "cli/progress.h"
#include "mirror/packfile.h"

struct packing {
	bool to_stdout;
	struct draft draft;
	struct packfile_writer *writer;
	uint64_t count, size;
};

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
totals_print(const struct packing *packing, const struct call *call)
{
	/* With items, the rows are theirs. */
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
run(const struct call *call)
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
	if (chosen_select(&selection, INPUTS_ITEMS, call, &worst)) {
		progress_start("documents");
		if (pack_write(&packing, &selection, path, &err) != STATUS_OK) {
			say_error(&err);
			worst = status_worse(worst, err.status);
		} else if (!interrupted()) {
			totals_print(&packing, call);
		}
		untrusted_note(selection.untrusted);
	}
	chosen_free(&selection);
	return status_exit_code(worst);
}

const struct command command_pack = {
	.name = "pack",
	.arguments = "FILE [ITEM...]",
	.summary = "write the cache, or part of it, to one file",
	.examples = "pack everything.pack\npack paper.pack refs.bib",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
