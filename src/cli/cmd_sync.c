/* pith sync: imports what is new in mirrors made of packs. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/documents.h"
#include "cli/output.h"
#include "cli/row.h"
#include "mirror/mirror.h"
#include "net/url.h"
#include "search/search.h"

/* A missing key fails every document alike, so only the first are named. */
#define FAILURES_SAID 20

struct syncing {
	struct sync sync;
	struct import_totals totals;
	enum status worst;
};

static void
item_report(const struct import_item *item, void *arg)
{
	struct syncing *syncing = arg;
	struct import_totals *totals = &syncing->totals;

	import_totals_add(totals, item);
	progress_update(
	    totals->count, syncing->sync.bytes, syncing->sync.bytes_wanted);
}

/* err names the URL itself. */
static void
failure_report(
    struct syncing *syncing, const char *url, const struct error *err)
{
	struct buf shown = { 0 };

	url_add_public(&shown, str_from(url));
	if (syncing->totals.json)
		row_print(&(struct row){ .input = buf_str(&shown),
		    .status = err->status,
		    .error = err->text });
	say_error(err);
	syncing->worst = status_worse(syncing->worst, err->status);
	buf_free(&shown);
}

static void
problem_report(const char *url, const struct error *err, void *arg)
{
	struct error named = *err;

	if (strstr(err->text, url) == NULL)
		error_prefix(&named, "%s", url);
	failure_report(arg, url, &named);
}

/* A mirror's folder as a URL.  Its packs folder stands for the mirror too. */
static void
folder_url_add(struct buf *url, const char *real)
{
	char *inner = xasprintf("%s" PATH_PACKS, real);
	struct str path = str_from(real);

	if (str_ends_ci(path, "/packs") && access(inner, F_OK) != 0)
		path.len -= strlen("packs");
	buf_add(url, STR("file://"));
	for (size_t i = 0; i < path.len; i++)
		buf_printf(url,
		    strchr("%?#", path.ptr[i]) != NULL ? "%%%02X" : "%c",
		    path.ptr[i]);
	free(inner);
}

/* Makes the argument, a URL or a folder, the only mirror. */
static enum status
mirror_choose(
    struct settings *settings, const char *argument, struct error *err)
{
	char *real = realpath(argument, NULL);
	enum status status = STATUS_OK;
	struct buf url = { 0 };
	struct stat st;

	if (real != NULL && stat(real, &st) == 0 && S_ISDIR(st.st_mode))
		folder_url_add(&url, real);
	else if (strstr(argument, "://") != NULL)
		buf_add_cstr(&url, argument);
	else
		status = error_set(err, STATUS_INVALID,
		    "'%.*s' is neither a folder nor an https:// or file:// URL%s",
		    STR_ARG(str_from(argument)),
		    real != NULL ? "; to read one pack, use 'pith import'"
				 : "");
	settings->mirrors.count = 0;
	if (status == STATUS_OK)
		status = option_apply(
		    option_find(STR("mirror")), settings, buf_str(&url), err);
	buf_free(&url);
	free(real);
	return status;
}

static enum status
mirror_sync(struct syncing *syncing, const struct settings *settings,
    const char *url, struct error *err)
{
	if (settings->resolver.sources.offline && !url_is_file(str_from(url)))
		return error_set(err, STATUS_NOT_CACHED,
		    "%.*s is not asked with --offline; drop --offline (or PITH_OFFLINE), or sync from a folder",
		    STR_ARG(url_host(str_from(url))));
	return sync_run(&syncing->sync, url, err);
}

static void
totals_note(const struct syncing *syncing)
{
	const struct sync *sync = &syncing->sync;

	if (syncing->totals.count > 0)
		import_totals_note(&syncing->totals);
	if (sync->index_files > 0)
		note("the unsigned index: %" PRIu64 " papers added, %" PRIu64
		     " updated, %" PRIu64 " removed",
		    sync->papers.added, sync->papers.updated,
		    sync->papers.removed);
	if (syncing->totals.count + sync->index_files == 0 &&
	    syncing->worst == STATUS_OK && !interrupted())
		note("up to date: nothing new");
}

static int
run(const struct call *call)
{
	struct settings *settings = call->settings;
	const struct list *mirrors = &settings->mirrors;
	struct syncing syncing = { .sync = { .store = call->store,
				       .net = &settings->resolver.net,
				       .dir = settings->resolver.sources.cache,
				       .index = settings->index,
				       .again = settings->resolver.refresh,
				       .report = item_report,
				       .problem = problem_report,
				       .arg = &syncing },
		.totals = { .json = settings->json,
		    .failures_said = settings->verbose ? 0 : FAILURES_SAID } };
	size_t passed_over = 0;
	struct error err;

	if (call->count > 0 &&
	    mirror_choose(settings, call->args[0], &err) != STATUS_OK)
		return say_error(&err);
	if (mirrors->count == 0)
		return command_misused(&command_sync,
		    "no mirror is configured; give its URL or folder, or set PITH_MIRRORS");
	progress_start("documents");
	for (size_t i = 0; i < mirrors->count && !interrupted(); i++) {
		enum status status =
		    mirror_sync(&syncing, settings, mirrors->items[i], &err);

		if (status == STATUS_OK || interrupted())
			continue;
		/* A mirror with no packs is no failure if another has some. */
		if (status <= STATUS_NOT_FOUND &&
		    ++passed_over < mirrors->count)
			note("%s", err.text);
		else
			failure_report(&syncing, mirrors->items[i], &err);
	}
	if (syncing.sync.index_files > 0 && !interrupted())
		search_prepare(call->store->search);
	totals_note(&syncing);
	return status_exit_code(
	    status_worse(syncing.worst, syncing.totals.worst));
}

const struct command command_sync = {
	.name = "sync",
	.arguments = "[URL]",
	.summary = "take what is new in a mirror made of packs",
	.examples = "sync https://pith.lab.example\nsync --index",
	.most = 1,
	.run = run,
};
