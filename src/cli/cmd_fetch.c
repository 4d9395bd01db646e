/* pith fetch: caches many papers, and says what changed and what failed. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alias/alias.h"
#include "base/file.h"
#include "cli/batch.h"
#include "cli/output.h"
#include "cli/row.h"

/* The file that --failed names. */
struct failed_file {
	const char *path; /* NULL without the flag */
	int fd;           /* of a stream; otherwise -1, and draft is open */
	struct draft draft;
	struct buf list;
};

struct fetch_tally {
	bool json;
	uint64_t changes[CHANGE_COUNT]; /* of the answers */
	uint64_t stale[CHANGE_COUNT];
	uint64_t failures[STATUS_STORAGE + 1];
	struct failed_file failed;
};

/* Follows a link to the file that it stands for, making that if need be. */
static const char *
link_follow(const char *path, struct settings *settings)
{
	struct stat st;
	char *real;

	if (lstat(path, &st) != 0 || !S_ISLNK(st.st_mode))
		return path;
	if (access(path, F_OK) != 0)
		input_close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
	real = realpath(path, NULL);
	return real != NULL ? settings_keep(settings, real) : path;
}

static enum status
failed_error(const struct failed_file *failed, int rc, struct error *err)
{
	if (rc == 0)
		return STATUS_OK;
	return error_set(err, STATUS_STORAGE,
	    "cannot write %s: %s; give --failed another file", failed->path,
	    strerror(rc));
}

/*
 * Only a list is ever replaced.  A device, a pipe or our own output is written
 * to instead.
 */
static enum status
failed_open(
    struct failed_file *failed, struct settings *settings, struct error *err)
{
	struct stat st;
	bool exists;
	int own;

	failed->fd = -1;
	if ((failed->path = settings->failed) == NULL)
		return STATUS_OK;
	exists = stat(failed->path, &st) == 0;
	own = exists ? file_own_output(&st) : -1;
	if (own >= 0 || (exists && !S_ISREG(st.st_mode))) {
		failed->fd = own >= 0
		    ? fcntl(own, F_DUPFD_CLOEXEC, 0)
		    : open(failed->path, O_WRONLY | O_CLOEXEC);
		return failed_error(failed, failed->fd < 0 ? errno : 0, err);
	}
	if (exists && !input_is_list(failed->path, settings->encoding))
		return error_set(err, STATUS_INVALID,
		    "%s is not a plain list of aliases, so it will not be replaced; give --failed another file",
		    failed->path);
	failed->path = link_follow(failed->path, settings);
	return failed_error(
	    failed, draft_open(&failed->draft, failed->path), err);
}

/* An entry that was found by its title can be asked for again by its id. */
static void
failed_add(struct failed_file *failed, const struct result *result)
{
	struct reference by_id;

	if (result->reference.kind == REFERENCE_TITLE ||
	    result->identity.match != MATCH_TITLE) {
		list_append(&failed->list, &result->reference);
		return;
	}
	reference_init(&by_id, REFERENCE_ALIAS, result->arxiv);
	alias_set(&by_id.alias, ALIAS_ARXIV, result->arxiv);
	list_append(&failed->list, &by_id);
}

/* The file may be the input, so all of that must have been answered. */
static enum status
failed_close(struct failed_file *failed, const struct settings *settings,
    bool complete, struct error *err)
{
	int rc = 0;

	if (failed->path == NULL)
		return STATUS_OK;
	list_finish(&failed->list,
	    settings->column != NULL || settings->encoding != NULL ||
		settings->title);
	if (failed->fd >= 0) {
		rc = file_write_all(failed->fd, buf_str(&failed->list));
		close(failed->fd);
	} else if (complete) {
		draft_write(&failed->draft, buf_str(&failed->list));
		rc = draft_commit(&failed->draft, true);
	} else {
		draft_discard(&failed->draft);
		note(
		    "%s is left as it was, since not every input was read and answered",
		    failed->path);
	}
	buf_free(&failed->list);
	return failed_error(failed, rc, err);
}

static void
result_count(const struct result *result, void *arg)
{
	struct fetch_tally *tally = arg;
	bool ok = result_report(result);

	if (ok)
		tally->changes[result->change]++;
	else
		tally->failures[result->error.status]++;
	tally->stale[result->change] += ok && result->stale;
	if (tally->failed.path != NULL && (!ok || result->stale))
		failed_add(&tally->failed, result);
	if (tally->json) {
		struct row row = row_from_result(result);

		row_print(&row);
	}
}

static void
count_add(struct buf *list, uint64_t count, const char *name)
{
	if (count > 0)
		buf_printf(list, "%s%" PRIu64 " %s", list->len > 0 ? ", " : "",
		    count, name);
}

/* Appends how many answers brought news, or how many did not. */
static void
answers_add(struct buf *line, const struct fetch_tally *tally, bool news)
{
	uint64_t count = 0, stale = 0;

	for (enum change i = 0; i < CHANGE_COUNT; i++)
		if (news == (i != CHANGE_NONE && i != CHANGE_UNCHANGED)) {
			count += tally->changes[i];
			stale += tally->stale[i];
		}
	buf_printf(line, "%" PRIu64 " %s", count, news ? "fetched" : "cached");
	if (stale > 0)
		buf_printf(line, " (%" PRIu64 " stale)", stale);
	buf_add(line, STR(", "));
}

/* "9 inputs: 2 fetched, 7 cached, 0 failed in 0.1 s; 2 updated, 7 unchanged" */
static void
totals_say(const struct fetch_tally *tally, uint64_t count, double seconds)
{
	struct buf line = { 0 }, causes = { 0 }, changes = { 0 };
	uint64_t failed = 0;

	answers_add(&line, tally, true);
	answers_add(&line, tally, false);
	for (enum status status = 0; status <= STATUS_STORAGE; status++) {
		count_add(
		    &causes, tally->failures[status], status_name(status));
		failed += tally->failures[status];
	}
	buf_printf(&line, "%" PRIu64 " failed", failed);
	if (failed > 0)
		buf_printf(&line, " (%s)", buf_cstr(&causes));
	for (enum change i = CHANGE_ADDED; i < CHANGE_COUNT; i++)
		count_add(&changes, tally->changes[i], change_name(i));
	note("%" PRIu64 " input%s: %s in %.1f s%s%s%s", count, plural(count),
	    buf_cstr(&line), seconds, changes.len > 0 ? "; " : "",
	    buf_cstr(&changes),
	    interrupted() ? "; stopped early, and the same command carries on"
			  : "");
	buf_free(&line);
	buf_free(&causes);
	buf_free(&changes);
}

/* The cached papers, as --all lists them. */
struct listed_paper {
	char *name;
	unsigned version;
	int64_t confirmed;
};

struct paper_list {
	struct listed_paper *items;
	size_t count, cap;
};

/* A paper of another source than arXiv has only its number for a name. */
static bool
paper_add(const struct cache_entry *cached, void *arg)
{
	struct paper_list *list = arg;
	struct str id = record_arxiv_id(&cached->record);
	bool has_id = arxiv_id_is_normal(id);
	int64_t confirmed = entry_time(cached, has_id);
	char number[NUMBER_FULL_SIZE];

	if (list->count == list->cap) {
		list->cap = 2 * list->cap + 64;
		list->items =
		    xreallocarray(list->items, list->cap, sizeof(*list->items));
	}
	list->items[list->count++] = (struct listed_paper){ has_id
		    ? str_dup(id)
		    : xstrdup(record_number(&cached->record, number)),
		cached->record.version,
		confirmed <= timestamp_now() ? confirmed : 0 };
	return !interrupted();
}

/* Of one paper's records, the one that a bare id would give comes first. */
static int
compare_by_name(const void *one, const void *other)
{
	const struct listed_paper *a = one, *b = other;
	int order = strcmp(a->name, b->name);

	if (order == 0 && a->version != b->version)
		return a->version > b->version ? -1 : 1;
	return order != 0
	    ? order
	    : (a->confirmed < b->confirmed) - (a->confirmed > b->confirmed);
}

static int
compare_by_age(const void *one, const void *other)
{
	const struct listed_paper *a = one, *b = other;

	if (a->confirmed != b->confirmed)
		return a->confirmed < b->confirmed ? -1 : 1;
	return strcmp(a->name, b->name);
}

/*
 * Lists each cached paper once.  The longest unconfirmed come first, so that a
 * series of interrupted runs gets through them all.
 */
static enum status
papers_list(struct cache *cache, struct paper_list *list, struct error *err)
{
	size_t kept = 0;

	if (cache_scan(cache, paper_add, list, NULL, err) != STATUS_OK)
		return err->status;
	if (list->count == 0)
		return STATUS_OK;
	qsort(list->items, list->count, sizeof(*list->items), compare_by_name);
	for (size_t i = 0; i < list->count; i++)
		if (kept > 0 &&
		    strcmp(list->items[i].name, list->items[kept - 1].name) ==
			0)
			free(list->items[i].name);
		else
			list->items[kept++] = list->items[i];
	list->count = kept;
	qsort(list->items, kept, sizeof(*list->items), compare_by_age);
	return STATUS_OK;
}

static int
items_fetch(const struct call *call)
{
	struct fetch_tally tally = { .json = call->settings->json };
	struct batch batch = { .kind = INPUTS_ITEMS,
		.progress = true,
		.visit = result_count,
		.arg = &tally };
	int64_t started = monotonic_now();
	struct error err;

	if (failed_open(&tally.failed, call->settings, &err) != STATUS_OK)
		return say_error(&err);
	call->settings->resolver.upgrade = true;
	batch_run(&batch, call);
	totals_say(
	    &tally, batch.count, (double)(monotonic_now() - started) / SECOND);
	if (failed_close(&tally.failed, call->settings, batch.complete, &err) !=
	    STATUS_OK)
		return say_error(&err);
	return status_exit_code(batch.worst);
}

/* Fetches every cached paper, and then the items of call. */
static int
all_fetch(const struct call *call)
{
	struct call all = *call;
	struct paper_list list = { 0 };
	struct error err;
	int exit_code;

	call->settings->resolver.later_versions = true;
	if (papers_list(call->store->cache, &list, &err) == STATUS_OK) {
		all.count = list.count + call->count;
		all.args = xcalloc(all.count + 1, sizeof(*all.args));
		for (size_t i = 0; i < all.count; i++)
			all.args[i] = i < list.count
			    ? list.items[i].name
			    : call->args[i - list.count];
		exit_code = items_fetch(&all);
		free(all.args);
	} else {
		exit_code = say_error(&err);
	}
	for (size_t i = 0; i < list.count; i++)
		free(list.items[i].name);
	free(list.items);
	return exit_code;
}

static int
run(const struct call *call)
{
	const struct settings *settings = call->settings;

	if (!settings->all && call->count == 0)
		return command_misused(
		    &command_fetch, "give an item, or --all");
	if (!settings->all)
		return items_fetch(call);
	if (settings->title)
		return command_misused(
		    &command_fetch, "give --all or --title, not both");
	if (!settings->resolver.refresh && settings->resolver.max_age < 0)
		note(
		    "without --refresh or --max-age, --all only seeks missing bundles and the later versions that the index knows of");
	return all_fetch(call);
}

const struct command command_fetch = {
	.name = "fetch",
	.arguments = "ITEM...",
	.summary = "cache every paper in lists, tables and bibliographies",
	.examples = "fetch reading-list.txt refs.bib 2502.04063\n"
		    "fetch --column eprint --failed failed.txt papers.csv\n"
		    "fetch --all --max-age 7d --json",
	.most = SIZE_MAX,
	.run = run,
};
