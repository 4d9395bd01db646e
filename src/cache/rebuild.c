#include <stdlib.h>

#include "base/strmap.h"
#include "cache/import.h"
#include "cache/rebuild.h"
#include "cache/salvage.h"

struct run {
	struct upkeep *upkeep;
	struct cache *cache;
	const struct keyring *keys;
	struct importer *importer;
	struct error failure;
	bool refused; /* an intact document did not verify */
	struct buf scratch;
	struct cache_entries found;
	struct strmap missing; /* the digests of lost records */
};

static void
problem(struct run *run, const char *number, const char *text)
{
	char *line = xasprintf("%s: %s", number, text);

	run->upkeep->problem(line);
	free(line);
}

/* Enough of a record to tell whether two are the same. */
static void
facts_write(const struct record *record, struct buf *out)
{
	buf_set(out, digest_str(&record->digest));
	record_pack(record, out);
}

static void
check_report(const struct import_item *item, void *arg)
{
	struct run *run = arg;
	const char *why = item->job.error.text;

	if (item->job.error.status == STATUS_OK) {
		facts_write(import_job_record(&item->job), &run->scratch);
		why = str_eq(buf_str(&run->scratch), buf_str(&item->note))
		    ? NULL
		    : "its summary differs from its document";
	}
	if (why != NULL)
		problem(run, item->name, why);
	++*(why != NULL ? &run->upkeep->lost : &run->upkeep->sound);
	run->upkeep->progress(
	    run->upkeep->sound + run->upkeep->lost, run->upkeep->arg);
}

static bool
check_visit(const struct cache_entry *cached, void *arg)
{
	struct run *run = arg;
	char number[NUMBER_FULL_SIZE];
	struct import_item *item =
	    import_item_new(record_number(&cached->record, number), 0);
	struct import_job *job = &item->job;
	struct cache_entry current = { 0 };

	/*
	 * The summary is read again, with its document: a writer may have
	 * replaced both.
	 */
	job->error.status = cache_document(run->cache, &cached->record.digest,
	    &current, &job->text, &job->error);
	if (job->error.status == STATUS_OK)
		facts_write(&current.record, &item->note);
	buf_free(&current.bytes);
	if (job->error.status == STATUS_NOT_CACHED)
		import_item_free(item);
	else
		importer_add(run->importer, item);
	return !run->upkeep->stop();
}

enum status
upkeep_check(struct upkeep *upkeep, struct cache *cache,
    const struct keyring *keys, struct error *err)
{
	struct run run = { .upkeep = upkeep, .cache = cache };
	enum status status;

	run.importer = importer_new(NULL, keys, check_report, &run);
	status = cache_scan(cache, check_visit, &run, &upkeep->untrusted, err);
	importer_free(run.importer);
	buf_free(&run.scratch);
	if (status == STATUS_OK && upkeep->lost > 0)
		return cache_damaged(cache, "not every record verifies", err);
	return status == STATUS_OK && !upkeep->stop() ? cache_check(cache, err)
						      : status;
}

static void
rebuild_report(const struct import_item *item, void *arg)
{
	struct run *run = arg;
	const struct import_job *job = &item->job;

	if (job->error.status == STATUS_STORAGE)
		run->failure = job->error;
	else if (job->error.status != STATUS_OK)
		run->refused = true;
	else if (job->put.outcome == PUT_ADDED)
		run->upkeep->progress(++run->upkeep->sound, run->upkeep->arg);
}

static bool
document_visit(struct buf *text, const struct freshness *freshness, void *arg)
{
	struct run *run = arg;
	struct import_item *item = import_item_new(NULL, 0);

	item->job.text = *text;
	*text = (struct buf){ 0 };
	item->job.put.freshness.checked_at = freshness->checked_at;
	importer_add(run->importer, item);
	return run->failure.status == STATUS_OK && !run->upkeep->stop();
}

/* A summary names what was lost: its record, or the best copy of it. */
static bool
summary_visit(const struct cache_entry *cached, void *arg)
{
	struct run *run = arg;
	const struct record *record = &cached->record;
	const struct cache_entries *found = &run->found;
	char number[NUMBER_FULL_SIZE], *text;

	run->failure.status = cache_find(run->cache, ALIAS_NUMBER,
	    str_from(number_from_digest(&record->digest, number)), &run->found,
	    &run->failure);
	if (run->failure.status != STATUS_OK)
		return false;
	if (found->untrusted > 0 ||
	    (found->count > 0 &&
		(!record_is_trusted(record, run->keys) ||
		    record_compare_copies(record, &found->items[0].record) <=
			0)) ||
	    strmap_add(&run->missing, digest_str(&record->digest), "") != NULL)
		return true;
	run->upkeep->lost++;
	text = xasprintf(found->count > 0
		? "lost, but for an older copy (%.*s:%.*s); fetch it with "
		  "--refresh"
		: "lost (%.*s:%.*s); unless you had removed it, fetch it again",
	    STR_ARG(record->source_kind), STR_ARG(record->source_id));
	problem(run, record_number(record, number), text);
	free(text);
	return true;
}

static bool
sound_count(const struct cache_entry *cached, void *arg)
{
	(void)cached;
	((struct upkeep *)arg)->sound++;
	return true;
}

static enum status
rebuild_run(struct run *run, struct salvage *salvage, struct error *err)
{
	struct upkeep *upkeep = run->upkeep;
	struct keyring stored_under = { 0 };

	run->cache = salvage_target(salvage);
	salvage_keys(salvage, &stored_under);
	run->importer =
	    importer_new(run->cache, &stored_under, rebuild_report, run);
	salvage_documents(salvage, document_visit, run);
	importer_free(run->importer);
	keyring_free(&stored_under);
	if (run->failure.status == STATUS_OK && !upkeep->stop())
		salvage_summaries(salvage, summary_visit, run);
	/*
	 * The totals are those of the new file, in which each record counts
	 * once.
	 */
	upkeep->sound = 0;
	if (run->failure.status == STATUS_OK)
		run->failure.status = cache_scan(run->cache, sound_count,
		    upkeep, &upkeep->untrusted, &run->failure);
	if (run->failure.status != STATUS_OK) {
		*err = run->failure;
		return err->status;
	}
	if (upkeep->stop())
		return STATUS_OK;
	/* What could be read another day is not thrown away. */
	return salvage_install(salvage,
	    run->refused || salvage_unreadable(salvage) > 0 ? &upkeep->kept
							    : NULL,
	    err);
}

enum status
upkeep_rebuild(struct upkeep *upkeep, struct cache *cache, const char *dir,
    const struct keyring *keys, struct error *err)
{
	struct run run = { .upkeep = upkeep, .keys = keys };
	struct salvage *salvage;
	enum status status = salvage_begin(cache, dir, &salvage, err);

	if (status == STATUS_OK)
		status = salvage != NULL ? rebuild_run(&run, salvage, err)
					 : error_set(err, STATUS_NOT_CACHED,
					       "there is no cache in %s", dir);
	salvage_free(salvage);
	cache_entries_free(&run.found);
	strmap_free(&run.missing);
	return status;
}
