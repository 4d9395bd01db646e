/*
 * The way into the cache: documents are verified on all cores, and committed in
 * batches on a thread of their own.  Callbacks run on the caller's thread.
 */

#ifndef PITH_RESOLVE_INTAKE_H
#define PITH_RESOLVE_INTAKE_H

#include "base/pool.h"
#include "store/store.h"

/* One document on its way.  Zero it first. */
struct parcel {
	struct job job;
	struct buf text; /* the caller fills it; verification frees it */
	struct put put;  /* the caller sets freshness and confirms */
	void *owner;

	struct verdict verdict;
	struct error error; /* how the last stage went */

	struct intake *intake;
	void (*done)(struct parcel *parcel);
	size_t weight;
};

/* Frees what a parcel holds, and leaves it zeroed. */
void parcel_clear(struct parcel *parcel);

static inline const struct record *
parcel_record(const struct parcel *parcel)
{
	return verified_record(parcel->verdict.verified);
}

/* With a NULL store, nothing may be committed. */
struct intake *intake_new(struct store *store, const struct keyring *keys);

void intake_free(struct intake *intake);

void intake_verify(struct intake *intake, struct parcel *parcel,
    void (*done)(struct parcel *));

/* Takes a parcel that passed, or one with only put.digest and put.freshness. */
void intake_commit(struct intake *intake, struct parcel *parcel,
    void (*done)(struct parcel *));

/*
 * Calls the callbacks that are due, and starts a commit if it is time, or if
 * idle says that no more parcels are coming for now.  Returns whether any ran.
 */
bool intake_poll(struct intake *intake, bool idle);

/* What to wait on before the next poll: fds, or at most the time returned. */
#define INTAKE_FDS 2
int64_t intake_watch(const struct intake *intake, int fds[INTAKE_FDS]);

/* Polls; if nothing was due, sleeps until something is, or fd is readable. */
void intake_step(struct intake *intake, int fd, bool idle);

/* Steps until no parcel is being verified, awaits a commit, or is in one. */
void intake_drain(struct intake *intake);

size_t intake_verifying(const struct intake *intake);

/* The bytes that parcels under way hold. */
size_t intake_weight(const struct intake *intake);

#endif
