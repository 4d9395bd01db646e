#include <poll.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "resolve/intake.h"

/* A commit starts when any of these is reached. */
#define BATCH_AGE (250 * MILLISECOND)
#define BATCH_COUNT (LIMIT_WINDOW / 2)
#define BATCH_BYTES (LIMIT_BYTES_IN_FLIGHT / 4)

struct batch {
	struct job job;
	struct store *store;
	struct put *first, *last;
	size_t count, weight;
	int64_t opened;
	struct error error;
};

struct intake {
	struct store *store;
	const struct keyring *keys;
	struct pool *verifiers, *writer;
	struct batch filling, writing;
	size_t weight;
};

void
parcel_clear(struct parcel *parcel)
{
	buf_free(&parcel->text);
	buf_free(&parcel->put.frame);
	verified_free(parcel->verdict.verified);
	*parcel = (struct parcel){ 0 };
}

struct intake *
intake_new(struct store *store, const struct keyring *keys)
{
	struct intake *intake = xcalloc(1, sizeof(*intake));

	intake->store = store;
	intake->keys = keys;
	intake->verifiers = pool_new(0, POOL_AS_FINISHED);
	intake->writer = pool_new(1, POOL_AS_FINISHED);
	return intake;
}

void
intake_free(struct intake *intake)
{
	if (intake == NULL)
		return;
	pool_free(intake->verifiers);
	pool_free(intake->writer);
	free(intake);
}

static void
parcel_verify(struct job *job)
{
	struct parcel *p = (struct parcel *)job;

	p->error.status = document_verify(
	    buf_str(&p->text), p->intake->keys, NULL, &p->verdict, &p->error);
	if (p->error.status == STATUS_OK && p->intake->store != NULL)
		put_prepare(&p->put, p->verdict.verified);
	buf_free(&p->text);
}

static void
parcel_enter(struct intake *intake, struct parcel *p, size_t weight,
    void (*done)(struct parcel *))
{
	p->intake = intake;
	p->done = done;
	p->weight = weight;
	intake->weight += weight;
}

static void
parcel_leave(struct parcel *p)
{
	p->intake->weight -= p->weight;
	p->done(p);
}

void
intake_verify(
    struct intake *intake, struct parcel *parcel, void (*done)(struct parcel *))
{
	parcel_enter(intake, parcel, parcel->text.len, done);
	parcel->job.run = parcel_verify;
	pool_submit(intake->verifiers, &parcel->job);
}

void
intake_commit(
    struct intake *intake, struct parcel *parcel, void (*done)(struct parcel *))
{
	struct batch *batch = &intake->filling;

	parcel_enter(intake, parcel, parcel->put.frame.len, done);
	parcel->put.next = NULL;
	if (batch->count++ == 0) {
		batch->first = &parcel->put;
		batch->opened = monotonic_now();
	} else {
		batch->last->next = &parcel->put;
	}
	batch->last = &parcel->put;
	batch->weight += parcel->weight;
}

static void
batch_write(struct job *job)
{
	struct batch *batch = (struct batch *)job;

	batch->error.status =
	    store_put(batch->store, batch->first, &batch->error);
}

static void
batch_report(const struct batch *batch)
{
	for (struct put *put = batch->first, *next; put != NULL; put = next) {
		struct parcel *p =
		    (void *)((char *)put - offsetof(struct parcel, put));

		next = put->next;
		if ((p->error.status = batch->error.status) != STATUS_OK)
			p->error = batch->error;
		parcel_leave(p);
	}
}

/*
 * How long until the batch being filled must be written; negative if there is
 * no such time.
 */
static int64_t
batch_time_left(const struct intake *intake)
{
	const struct batch *batch = &intake->filling;
	int64_t left;

	if (batch->count == 0 || pool_pending(intake->writer) > 0)
		return -1;
	left = batch->opened + BATCH_AGE - monotonic_now();
	return left < 0 || batch->count >= BATCH_COUNT ||
		batch->weight >= BATCH_BYTES
	    ? 0
	    : left;
}

bool
intake_poll(struct intake *intake, bool idle)
{
	struct job *job;
	bool ran = false;
	int64_t left;

	while ((job = pool_collect(intake->verifiers, false)) != NULL) {
		parcel_leave((struct parcel *)job);
		ran = true;
	}
	if (pool_collect(intake->writer, false) != NULL) {
		batch_report(&intake->writing);
		ran = true;
	}
	left = batch_time_left(intake);
	if (left == 0 ||
	    (left > 0 && idle && !ran && intake_verifying(intake) == 0)) {
		intake->writing = intake->filling;
		intake->writing.store = intake->store;
		intake->writing.job.run = batch_write;
		intake->filling = (struct batch){ 0 };
		pool_submit(intake->writer, &intake->writing.job);
		/* The caller is to poll again before it sleeps. */
		ran = true;
	}
	return ran;
}

int64_t
intake_watch(const struct intake *intake, int fds[INTAKE_FDS])
{
	int64_t left = batch_time_left(intake);

	fds[0] = pool_fd(intake->verifiers);
	fds[1] = pool_fd(intake->writer);
	return left >= 0 ? left : BATCH_AGE;
}

size_t
intake_verifying(const struct intake *intake)
{
	return pool_pending(intake->verifiers);
}

void
intake_step(struct intake *intake, int fd, bool idle)
{
	struct pollfd watched[INTAKE_FDS + 1];
	int fds[INTAKE_FDS + 1] = { [INTAKE_FDS] = fd };
	int64_t timeout;

	if (intake_poll(intake, idle))
		return;
	timeout = intake_watch(intake, fds);
	for (size_t i = 0; i < COUNT(fds); i++)
		watched[i] = (struct pollfd){ fds[i], POLLIN, 0 };
	poll(watched, COUNT(watched), (int)(timeout / MILLISECOND) + 1);
}

void
intake_drain(struct intake *intake)
{
	while (intake_verifying(intake) + pool_pending(intake->writer) +
		intake->filling.count >
	    0)
		intake_step(intake, -1, true);
}

size_t
intake_weight(const struct intake *intake)
{
	return intake->weight;
}
