#include <poll.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "resolve/bulk.h"

/* Enough to keep the workers fed while this thread sleeps. */
#define QUEUE_FULL 256
#define QUEUE_LOW 128
#define DOZE_MS_ONE_CORE 20

struct bulk {
	struct intake *intake;
	bool stores;
	bulk_report *report;
	void *arg;
	struct bulk_item *first, **last;
	size_t count;
	int doze_ms;
};

struct bulk *
bulk_new(struct store *store, const struct keyring *keys, bulk_report *report,
    void *arg)
{
	struct bulk *bulk = xmalloc(sizeof(*bulk));

	*bulk = (struct bulk){ intake_new(store, keys), store != NULL, report,
		arg, NULL, &bulk->first, 0,
		(int)(DOZE_MS_ONE_CORE / pool_cores()) };
	return bulk;
}

struct bulk_item *
bulk_item_new(const char *name, unsigned long line)
{
	struct bulk_item *item = xcalloc(1, sizeof(*item));

	item->name = name != NULL ? xstrdup(name) : NULL;
	item->line = line;
	item->parcel.put.freshness.checked_at = timestamp_now();
	return item;
}

static void
on_committed(struct parcel *parcel)
{
	((struct bulk_item *)parcel)->done = true;
}

static void
on_verified(struct parcel *parcel)
{
	struct bulk *bulk = parcel->owner;

	if (parcel->error.status == STATUS_OK && bulk->stores)
		intake_commit(bulk->intake, parcel, on_committed);
	else
		on_committed(parcel);
}

void
bulk_item_free(struct bulk_item *item)
{
	parcel_clear(&item->parcel);
	buf_free(&item->note);
	free(item->name);
	free(item);
}

static void
finished_report(struct bulk *bulk)
{
	struct bulk_item *item;

	while ((item = bulk->first) != NULL && item->done) {
		if ((bulk->first = item->next) == NULL)
			bulk->last = &bulk->first;
		bulk->count--;
		bulk->report(item, bulk->arg);
		bulk_item_free(item);
	}
}

static void
bulk_step(struct bulk *bulk, int fd, bool idle)
{
	intake_step(bulk->intake, fd, idle);
	finished_report(bulk);
}

void
bulk_add(struct bulk *bulk, struct bulk_item *item)
{
	*bulk->last = item;
	bulk->last = &item->next;
	bulk->count++;
	item->parcel.owner = bulk;
	item->done = item->parcel.error.status != STATUS_OK;
	if (!item->done)
		intake_verify(bulk->intake, &item->parcel, on_verified);
	intake_poll(bulk->intake, false);
	finished_report(bulk);
	if (intake_verifying(bulk->intake) >= QUEUE_FULL)
		while (intake_verifying(bulk->intake) > QUEUE_LOW) {
			/*
			 * Being woken for each document would cost the workers
			 * more than this.
			 */
			poll(NULL, 0, bulk->doze_ms);
			bulk_step(bulk, -1, false);
		}
	while (bulk->count >= LIMIT_WINDOW ||
	    intake_weight(bulk->intake) >
		LIMIT_BYTES_IN_FLIGHT - LIMIT_DOCUMENT_BYTES)
		bulk_step(bulk, -1, true);
}

void
bulk_wait(struct bulk *bulk, int fd)
{
	bulk_step(bulk, fd, false);
}

void
bulk_free(struct bulk *bulk)
{
	while (bulk->count > 0)
		bulk_step(bulk, -1, true);
	intake_free(bulk->intake);
	free(bulk);
}
