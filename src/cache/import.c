#include <poll.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "cache/import.h"

/* Enough to keep the workers fed while this thread sleeps. */
#define QUEUE_FULL 256
#define QUEUE_LOW 128
#define DOZE_MS_ONE_CORE 20

struct importer {
	struct import_queue *queue;
	bool stores;
	importer_report *report;
	void *arg;
	struct import_item *first, **last;
	size_t count;
	int doze_ms;
};

struct importer *
importer_new(struct cache *cache, const struct keyring *keys,
    importer_report *report, void *arg)
{
	struct importer *importer = xmalloc(sizeof(*importer));

	*importer = (struct importer){ import_queue_new(cache, keys),
		cache != NULL, report, arg, NULL, &importer->first, 0,
		(int)(DOZE_MS_ONE_CORE / pool_cores()) };
	return importer;
}

struct import_item *
import_item_new(const char *name, unsigned long line)
{
	struct import_item *item = xcalloc(1, sizeof(*item));

	item->name = name != NULL ? xstrdup(name) : NULL;
	item->line = line;
	item->job.put.freshness.checked_at = timestamp_now();
	return item;
}

static void
on_committed(struct import_job *job)
{
	((struct import_item *)job)->done = true;
}

static void
on_verified(struct import_job *job)
{
	struct importer *importer = job->owner;

	if (job->error.status == STATUS_OK && importer->stores)
		import_queue_commit(importer->queue, job, on_committed);
	else
		on_committed(job);
}

void
import_item_free(struct import_item *item)
{
	import_job_clear(&item->job);
	buf_free(&item->note);
	free(item->name);
	free(item);
}

static void
finished_report(struct importer *importer)
{
	struct import_item *item;

	while ((item = importer->first) != NULL && item->done) {
		if ((importer->first = item->next) == NULL)
			importer->last = &importer->first;
		importer->count--;
		importer->report(item, importer->arg);
		import_item_free(item);
	}
}

static void
importer_step(struct importer *importer, int fd, bool idle)
{
	import_queue_step(importer->queue, fd, idle);
	finished_report(importer);
}

void
importer_add(struct importer *importer, struct import_item *item)
{
	*importer->last = item;
	importer->last = &item->next;
	importer->count++;
	item->job.owner = importer;
	item->done = item->job.error.status != STATUS_OK;
	if (!item->done)
		import_queue_verify(importer->queue, &item->job, on_verified);
	import_queue_poll(importer->queue, false);
	finished_report(importer);
	if (import_queue_verifying(importer->queue) >= QUEUE_FULL)
		while (import_queue_verifying(importer->queue) > QUEUE_LOW) {
			/*
			 * Being woken for each document would cost the workers
			 * more than this.
			 */
			poll(NULL, 0, importer->doze_ms);
			importer_step(importer, -1, false);
		}
	while (importer->count >= LIMIT_WINDOW ||
	    import_queue_weight(importer->queue) >
		LIMIT_BYTES_IN_FLIGHT - LIMIT_DOCUMENT_BYTES)
		importer_step(importer, -1, true);
}

void
importer_wait(struct importer *importer, int fd)
{
	importer_step(importer, fd, false);
}

void
importer_free(struct importer *importer)
{
	while (importer->count > 0)
		importer_step(importer, -1, true);
	import_queue_free(importer->queue);
	free(importer);
}
