#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/card.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/suggest.h"
#include "resolve/explain.h"

static int
run_path(const struct call *call)
{
	const char *dir = call->settings->resolver.sources.cache;

	if (call->settings->json) {
		buf_add(&out, STR("{\"path\":"));
		text_add_json(&out, str_from(dir));
		row_close();
	} else {
		output_printf("%s", dir);
		card_end();
	}
	return 0;
}

static bool
level_count(const struct cache_entry *cached, void *arg)
{
	((uint64_t *)arg)[cached->record.level]++;
	return !interrupted();
}

static int
run_stats(const struct call *call)
{
	uint64_t levels[LEVEL_BUNDLE + 1] = { 0 }, untrusted = 0, records,
				       bytes = cache_size(call->store->cache);
	struct index_stats index = { 0 };
	struct error err;

	if (cache_scan(call->store->cache, level_count, levels, &untrusted,
		&err) != STATUS_OK)
		return say_error(&err);
	if (index_stats(call->store->index, &index, &err) != STATUS_OK)
		store_index_failed(call->store, &err);
	records = levels[LEVEL_BUNDLE] + levels[LEVEL_RECORD];
	if (call->settings->json) {
		buf_printf(&out,
		    "{\"records\":%" PRIu64 ",\"bundle_level\":%" PRIu64
		    ",\"record_level\":%" PRIu64 ",\"untrusted\":%" PRIu64
		    ",\"bytes\":%" PRIu64 ",\"index_papers\":%" PRIu64
		    ",\"index_bytes\":%" PRIu64,
		    records, levels[LEVEL_BUNDLE], levels[LEVEL_RECORD],
		    untrusted, bytes, index.papers, index.bytes);
		row_add(
		    "path", str_from(call->settings->resolver.sources.cache));
		row_close();
		return 0;
	}
	run_path(call);
	buf_printf(&out,
	    "  records  %" PRIu64 " verified (%" PRIu64 " bundle, %" PRIu64
	    " record), %.1f MB\n",
	    records, levels[LEVEL_BUNDLE], levels[LEVEL_RECORD],
	    (double)bytes / 1e6);
	buf_printf(&out,
	    "  index    %" PRIu64 " computed from arXiv, %.1f MB\n",
	    index.papers, (double)index.bytes / 1e6);
	untrusted_note(untrusted);
	return 0;
}

static void
progress_show(uint64_t records, void *arg)
{
	if (progress_is_due(arg))
		progress_draw(arg, records, 0, 0);
}

static struct cache_report
report_start(struct progress *progress)
{
	progress_start(progress, "records");
	return (struct cache_report){ .problem = say_text,
		.progress = progress_show,
		.stop = interrupted,
		.arg = progress };
}

/* good and bad are the words for the two counts. */
static void
report_print(const struct call *call, const struct cache_report *report,
    enum status status, const char *good, const char *bad)
{
	if (interrupted())
		return;
	if (call->settings->json)
		buf_printf(&out,
		    "{\"status\":\"%s\",\"%s\":%" PRIu64 ",\"%s\":%" PRIu64
		    ",\"untrusted\":%" PRIu64 "}\n",
		    status_name(status), good, report->sound, bad, report->lost,
		    report->untrusted);
	else
		buf_printf(&out, "%" PRIu64 " record%s %s, %" PRIu64 " %s\n",
		    report->sound, plural(report->sound), good, report->lost,
		    bad);
	untrusted_note(report->untrusted);
}

static int
run_check(const struct call *call)
{
	struct progress progress;
	struct cache_report report = report_start(&progress);
	struct error err;
	enum status status = cache_check(call->store->cache, &report, &err);

	if (status != STATUS_OK)
		say_error(&err);
	if (!interrupted() &&
	    index_check(call->store->index, &err) != STATUS_OK) {
		say_error(&err);
		status = STATUS_STORAGE;
	}
	report_print(call, &report, status, "verified", "failed");
	return status_exit_code(status);
}

static int
run_rebuild(const struct call *call)
{
	struct progress progress;
	struct cache_report report = report_start(&progress);
	struct error err;
	enum status status = cache_rebuild(call->store->cache, &report, &err);

	if (status == STATUS_STORAGE) {
		error_append(&err, "; the old file is unchanged");
		return say_error(&err);
	}
	report_print(call, &report, STATUS_OK, "recovered", "lost");
	if (status == STATUS_NOT_CACHED && !interrupted())
		note("%s", err.text);
	else if (!interrupted())
		note(
		    "a record that you had removed may have come back, and one "
		    "whose every trace was destroyed is not counted as lost");
	if (report.kept != NULL)
		say("not everything in the old file could be read or verified, "
		    "so it is kept as %s; to try again, rebuild a copy of it "
		    "named records.mdb in another folder",
		    report.kept);
	free(report.kept);
	return 0;
}

/* A bare id names the paper, so every version of it goes. */
static enum status
alias_remove(const struct call *call, const struct alias *alias,
    struct lookup *lookup, struct error *err)
{
	enum status status = lookup_run(lookup, call->store, alias, err);
	char number[NUMBER_FULL_SIZE];

	if (status == STATUS_NOT_CACHED)
		return explain_not_cached(
		    alias, lookup, "; 'pith list' shows what is", err);
	for (size_t i = 0; status == STATUS_OK && i < lookup->entries.count;
	     i++) {
		const struct record *record = &lookup->entries.items[i].record;

		if (binding_check(alias, buf_str(&lookup->via), record) !=
			MATCH_NONE &&
		    (status = cache_remove(call->store->cache, &record->digest,
			 1, err)) == STATUS_OK)
			note("removed %s", record_number(record, number));
	}
	return status;
}

static int
run_remove(const struct call *call)
{
	enum status worst = STATUS_OK;
	struct lookup lookup = { 0 };

	for (size_t i = 1; i < call->count && !interrupted(); i++) {
		struct row row = { .input = str_from(call->args[i]) };
		struct alias alias;
		struct error err;

		if ((row.status = alias_parse(row.input, &alias, &err)) ==
		    STATUS_OK)
			row.status = alias_remove(
			    call, row.alias = &alias, &lookup, &err);
		if (row.status == STATUS_AMBIGUOUS)
			row.candidates = buf_str(&lookup.candidates);
		if (row.status != STATUS_OK)
			say("%s: %s", call->args[i], row.error = err.text);
		if (call->settings->json)
			row_print(&row);
		worst = status_worse(worst, row.status);
	}
	lookup_free(&lookup);
	return status_exit_code(worst);
}

static int
run(const struct call *call)
{
	static const struct {
		const char *name;
		int (*run)(const struct call *call);
	} actions[] = {
		{ "path", run_path },
		{ "stats", run_stats },
		{ "check", run_check },
		{ "rebuild", run_rebuild },
		{ "remove", run_remove },
	};
	struct suggestion suggestion = { .typed = str_from(call->args[0]) };
	struct error err;

	for (size_t i = 0; i < COUNT(actions); i++) {
		suggestion_offer(&suggestion, actions[i].name);
		if (!str_is(suggestion.typed, actions[i].name))
			continue;
		if ((call->count > 1) != (actions[i].run == run_remove))
			return command_misused(&command_cache,
			    call->count > 1 ? "too many arguments"
					    : "an alias is missing");
		return actions[i].run(call);
	}
	error_set(&err, STATUS_INVALID, "unknown action '%s'", call->args[0]);
	if (suggestion.best != NULL)
		error_append(
		    &err, " (did you mean 'pith cache %s'?)", suggestion.best);
	return command_misused(&command_cache, err.text);
}

const struct command command_cache = {
	.name = "cache",
	.arguments = "path|stats|check|rebuild|remove ALIAS...",
	.summary = "look after the cache",
	.examples = "cache stats\ncache check\ncache remove 2502.04063",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
