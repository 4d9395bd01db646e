/* pith cache: where the cache is, what is in it, and its repair. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/str.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "cli/options.h"
#include "cli/output.h"
#include "index/harvest.h"

#define REMOVE_BATCH 1024 /* aliases to a commit */

struct stats {
	const struct keyring *keys;
	uint64_t levels[LEVEL_BUNDLE + 1], untrusted;
};

/* One alias, which is reported once its batch has been committed. */
struct removal {
	struct reference reference; /* its error says how it went */
	struct buf storage;
	/* The records that it removes, or is ambiguous between. */
	struct buf numbers;
};

struct remover {
	const struct call *call;
	struct removal *batch;
	size_t count;
	struct buf digests; /* of the batch, end to end */
	struct strmap seen; /* the same, as a set */
	struct cache_entry cached;
	enum status worst;
};

static int
run_path(const struct call *call)
{
	const char *dir = call->settings->resolver.sources.cache;

	if (call->settings->json) {
		json_put_cstr(row_begin(), "path", dir);
		row_close();
	} else {
		output_printf("%s", dir);
		card_end();
	}
	return 0;
}

static bool
record_count(const struct cache_entry *cached, void *arg)
{
	struct stats *stats = arg;

	if (record_is_trusted(&cached->record, stats->keys))
		stats->levels[cached->record.level]++;
	else
		stats->untrusted++;
	return !interrupted();
}

/* The time up to which the index is complete; NULL if that is not known. */
static const char *
coverage_format(struct index *index, char text[TIMESTAMP_SIZE])
{
	struct coverage coverage;
	int64_t until;

	coverage_read(index, &coverage);
	until = coverage_until(&coverage);
	coverage_free(&coverage);
	return until > 0 ? timestamp_format(until, text) : NULL;
}

static int
run_stats(const struct call *call)
{
	struct stats stats = { .keys = &call->settings->keys };
	uint64_t *levels = stats.levels, records;
	uint64_t bytes = cache_size(call->store->cache);
	struct index_stats index = { 0 };
	char time[TIMESTAMP_SIZE];
	const char *until = coverage_format(call->store->index, time);
	struct error err;

	if (cache_scan_since(
		call->store->cache, 0, record_count, &stats, &err) != STATUS_OK)
		return say_error(&err);
	if (index_stats(call->store->index, &index, &err) != STATUS_OK)
		store_index_failed(call->store, &err);
	if (interrupted())
		return 0;
	records = levels[LEVEL_BUNDLE] + levels[LEVEL_RECORD];
	if (call->settings->json) {
		struct json_writer *json = row_begin();

		json_put_uint(json, "records", records);
		json_put_uint(json, "bundle_level", levels[LEVEL_BUNDLE]);
		json_put_uint(json, "record_level", levels[LEVEL_RECORD]);
		json_put_uint(json, "untrusted", stats.untrusted);
		json_put_uint(json, "bytes", bytes);
		json_put_uint(json, "index_papers", index.papers);
		json_put_uint(json, "index_bytes", index.bytes);
		if (until != NULL)
			json_put_cstr(json, "index_complete_to", until);
		json_put_cstr(
		    json, "path", call->settings->resolver.sources.cache);
		row_close();
		return 0;
	}
	run_path(call);
	buf_printf(&out,
	    "  records  %" PRIu64 " verified (%" PRIu64 " bundle, %" PRIu64
	    " record), %.1f MB\n",
	    records, levels[LEVEL_BUNDLE], levels[LEVEL_RECORD],
	    (double)bytes / 1e6);
	buf_printf(&out, "  index    %" PRIu64 " computed from arXiv, %.1f MB",
	    index.papers, (double)index.bytes / 1e6);
	if (until != NULL)
		buf_printf(
		    &out, ", complete up to %.*s", (int)DATE_LENGTH, until);
	buf_add_byte(&out, '\n');
	untrusted_note(stats.untrusted);
	if (index.undetailed > 0)
		note(INDEX_RELOAD_ADVICE, index.undetailed);
	return 0;
}

/* good and bad are the words for the two counts. */
static void
report_print(const struct call *call, const struct cache_report *report,
    enum status status, const char *good, const char *bad)
{
	if (interrupted())
		return;
	if (call->settings->json) {
		struct json_writer *json = row_begin();

		json_put_cstr(json, "status", status_name(status));
		json_put_uint(json, good, report->sound);
		json_put_uint(json, bad, report->lost);
		json_put_uint(json, "untrusted", report->untrusted);
		row_close();
	} else {
		buf_printf(&out, "%" PRIu64 " record%s %s, %" PRIu64 " %s\n",
		    report->sound, plural(report->sound), good, report->lost,
		    bad);
	}
	untrusted_note(report->untrusted);
}

static int
run_check(const struct call *call)
{
	struct cache_report report = { 0 };
	struct error err;
	enum status status;

	progress_start("records");
	status = cache_check(call->store->cache, &report, &err);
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
	struct cache_report report = { 0 };
	struct error err;
	enum status status;

	progress_start("records");
	status = cache_rebuild(call->store->cache, &report, &err);
	if (status == STATUS_STORAGE) {
		error_append(&err, "; the old file is unchanged");
		return say_error(&err);
	}
	report_print(call, &report, STATUS_OK, "recovered", "lost");
	if (status == STATUS_NOT_CACHED && !interrupted())
		note("%s", err.text);
	else if (!interrupted())
		note(
		    "a record that you had removed may have come back, and one whose every trace was destroyed is not counted as lost");
	if (report.kept != NULL)
		say("not everything in the old file could be read or verified, so it is kept as %s; to try again, rebuild a copy of it named records.mdb in another folder",
		    report.kept);
	free(report.kept);
	return 0;
}

/* A bare id or a DOI names the paper, so every version of it goes. */
static bool
is_named(const struct result *result, const struct record *record)
{
	const struct alias *alias = &result->reference.alias;
	const struct record *answer = &result->lookup.cached->record;

	if (alias->kind == ALIAS_NUMBER)
		return digest_eq(&record->digest, &answer->digest);
	return record_same_paper(record, answer) &&
	    (alias->version == 0 || alias->version == record->version);
}

/* Look-ups run ahead, so an earlier batch may have removed a record since. */
static void
removal_plan(
    struct remover *r, const struct result *result, struct removal *removal)
{
	const struct cache_entries *entries = &result->lookup.entries;
	char number[NUMBER_FULL_SIZE];
	struct error err;

	for (size_t i = 0; i < entries->count; i++) {
		const struct record *record = &entries->items[i].record;

		if (!is_named(result, record) ||
		    strmap_add(&r->seen, digest_str(&record->digest), "") !=
			NULL ||
		    cache_get(r->call->store->cache, &record->digest,
			&r->cached, &err) == STATUS_NOT_CACHED)
			continue;
		buf_add(&r->digests, digest_str(&record->digest));
		buf_printf(
		    &removal->numbers, "%s ", record_number(record, number));
	}
	if (removal->numbers.len == 0)
		error_set(&removal->reference.error, STATUS_NOT_CACHED,
		    "not in the cache: an earlier alias has removed it");
}

static void
removal_report(struct remover *r, const struct removal *removal)
{
	const struct reference *reference = &removal->reference;
	struct str numbers = buf_str(&removal->numbers), number;
	struct row row = { .input = reference->input,
		.status = reference->error.status };

	if (reference->kind == REFERENCE_ALIAS)
		row.alias = &reference->alias;
	if (row.status == STATUS_AMBIGUOUS)
		row.candidates = numbers;
	if (row.status != STATUS_OK)
		say("%.*s: %s", STR_ARG(row.input),
		    row.error = reference->error.text);
	while (row.status == STATUS_OK && str_next_word(&numbers, &number))
		note("removed %.*s", STR_ARG(number));
	if (r->call->settings->json)
		row_print(&row);
	r->worst = status_worse(r->worst, row.status);
}

static void
removals_commit(void *arg)
{
	struct remover *r = arg;
	struct error err = { .status = STATUS_OK };

	if (r->digests.len > 0)
		err.status = cache_remove(r->call->store->cache,
		    (const struct digest *)r->digests.ptr,
		    r->digests.len / DIGEST_SIZE, &err);
	for (size_t i = 0; i < r->count; i++) {
		if (r->batch[i].reference.error.status == STATUS_OK &&
		    err.status != STATUS_OK)
			r->batch[i].reference.error = err;
		removal_report(r, &r->batch[i]);
	}
	output_flush();
	r->count = r->digests.len = 0;
	strmap_free(&r->seen);
}

static void
removal_add(const struct result *result, void *arg)
{
	struct remover *r = arg;
	struct removal *removal = &r->batch[r->count++];

	reference_copy(
	    &removal->reference, &result->reference, &removal->storage);
	removal->reference.error = result->error;
	removal->numbers.len = 0;
	if (result->error.status == STATUS_OK)
		removal_plan(r, result, removal);
	else if (result->error.status == STATUS_AMBIGUOUS)
		buf_set(&removal->numbers, buf_str(&result->lookup.candidates));
	if (r->count == REMOVE_BATCH)
		removals_commit(r);
}

static int
run_remove(const struct call *call)
{
	struct remover r = { .call = call,
		.batch = xcalloc(REMOVE_BATCH, sizeof(*r.batch)) };
	/* Whoever feeds us may be waiting for answers, so commit when idle. */
	struct batch batch = { .kind = INPUTS_ALIASES,
		.visit = removal_add,
		.idle = removals_commit,
		.arg = &r };

	batch_run_cached(&batch, call, "; 'pith list' shows what is");
	if (!interrupted())
		removals_commit(&r);
	for (size_t i = 0; i < REMOVE_BATCH; i++) {
		buf_free(&r.batch[i].storage);
		buf_free(&r.batch[i].numbers);
	}
	free(r.batch);
	buf_free(&r.digests);
	strmap_free(&r.seen);
	buf_free(&r.cached.bytes);
	return status_exit_code(r.worst);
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
	.examples =
	    "cache stats\ncache check\ncache remove 2502.04063\ncache remove - < ids.txt",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
