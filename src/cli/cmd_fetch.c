
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/batch.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/row.h"

#define FAILED_FLUSH_AT (32 * KIB)

struct tally {
	bool json;
	uint64_t fetched, cached, stale;
	uint64_t failures[STATUS_STORAGE + 1];
	struct draft *failed; /* NULL without --failed */
	struct buf lines;     /* on their way there */
};

/*
 * One line that reads back as the same input.  What never was an alias is kept
 * for the eye.
 */
static void
failure_keep(struct tally *tally, const struct result *result)
{
	if (result->reference.kind == REFERENCE_NO_IDENTIFIER ||
	    (result->reference.kind == REFERENCE_BROKEN &&
		result->reference.key.ptr != NULL))
		buf_add(&tally->lines, STR("# "));
	if (result->reference.kind == REFERENCE_ALIAS &&
	    text_plain_span(result->reference.input) <
		result->reference.input.len)
		alias_format(&result->reference.alias, &tally->lines);
	else
		text_add_visible(&tally->lines, result->reference.input);
	buf_add_byte(&tally->lines, '\n');
	if (tally->lines.len >= FAILED_FLUSH_AT) {
		draft_write(tally->failed, buf_str(&tally->lines));
		tally->lines.len = 0;
	}
}

static void
result_count(const struct result *result, void *arg)
{
	struct tally *tally = arg;

	if (!result_report(result)) {
		tally->failures[result->error.status]++;
		if (tally->failed != NULL)
			failure_keep(tally, result);
	} else {
		++*(result->origin.len > 0 ? &tally->fetched : &tally->cached);
		tally->stale += result->stale;
	}
	if (tally->json) {
		struct row row = row_from_result(result);

		row_print(&row);
	}
}

static void
totals_say(const struct tally *tally, uint64_t count, double seconds)
{
	const char *before = " (";
	struct buf line = { 0 };

	buf_printf(&line,
	    "%" PRIu64 " input%s: %" PRIu64 " fetched, %" PRIu64 " cached",
	    count, plural(count), tally->fetched, tally->cached);
	if (tally->stale > 0)
		buf_printf(&line, " (%" PRIu64 " stale)", tally->stale);
	buf_printf(&line, ", %" PRIu64 " failed",
	    count - tally->fetched - tally->cached);
	for (enum status status = 0; status <= STATUS_STORAGE; status++)
		if (tally->failures[status] > 0) {
			buf_printf(&line, "%s%" PRIu64 " %s", before,
			    tally->failures[status], status_name(status));
			before = ", ";
		}
	note("%s%s in %.1f s%s", buf_cstr(&line), before[0] == ',' ? ")" : "",
	    seconds,
	    interrupted() ? "; stopped early, and the same command carries on"
			  : "");
	buf_free(&line);
}

/* Follows a link to the file that it stands for, making that if need be. */
static const char *
failed_path(struct settings *settings)
{
	const char *path = settings->failed;
	struct stat st;
	char *real;

	if (path == NULL || lstat(path, &st) != 0 || !S_ISLNK(st.st_mode))
		return path;
	if (access(path, F_OK) != 0)
		input_close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
	real = realpath(path, NULL);
	return real != NULL ? settings_keep(settings, real) : path;
}

static int
failed_error(const char *path, int rc)
{
	say("cannot write %s: %s; give --failed another file", path,
	    strerror(rc));
	return status_exit_code(STATUS_STORAGE);
}

/*
 * The file may be the input, so it is replaced only once all of that has been
 * answered.
 */
static int
failed_finish(struct tally *tally, const char *path, bool complete)
{
	draft_write(tally->failed, buf_str(&tally->lines));
	buf_free(&tally->lines);
	if (complete)
		return draft_commit(tally->failed, true);
	draft_discard(tally->failed);
	note(
	    "%s is left as it was, since not every input was read and answered",
	    path);
	return 0;
}

static int
run(const struct call *call)
{
	const char *path = failed_path(call->settings);
	struct tally tally = { .json = call->settings->json };
	struct batch batch = { .kind = INPUTS_ITEMS,
		.progress = true,
		.visit = result_count,
		.arg = &tally };
	int64_t started = monotonic_now();
	struct draft draft;
	int rc;

	if (path != NULL && (rc = draft_open(tally.failed = &draft, path)) != 0)
		return failed_error(path, rc);
	call->settings->resolver.upgrade = true;
	batch_run(&batch, call);
	totals_say(
	    &tally, batch.count, (double)(monotonic_now() - started) / SECOND);
	if (path != NULL &&
	    (rc = failed_finish(&tally, path, batch.complete)) != 0)
		return failed_error(path, rc);
	return status_exit_code(batch.worst);
}

const struct command command_fetch = {
	.name = "fetch",
	.arguments = "ITEM...",
	.summary = "cache every paper in lists, tables and bibliographies",
	.examples = "fetch reading-list.txt refs.bib 2502.04063\n"
		    "fetch --column eprint --failed failed.txt papers.csv\n"
		    "fetch --max-age 7d --json - < ids.txt",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
