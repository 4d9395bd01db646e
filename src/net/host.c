#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/pack.h"
#include "base/timestamp.h"
#include "net/host.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define MAX_BACKOFF (16 * SECOND)
#define MAX_PAUSE (LIMIT_RETRY_AFTER_SECONDS * SECOND)
#define FIRST_ASIDE (60 * SECOND)
#define MAX_ASIDE (900 * SECOND)

/* One bad path is not a dead host: it takes this many to set one aside. */
#define VICTIMS_FOR_ASIDE 5

struct host *
host_new(struct str origin, const struct policy *policy)
{
	struct host *host = xcalloc(1, sizeof(*host));

	host->origin = str_dup(origin);
	host->policy = policy;
	host->aside_for = FIRST_ASIDE;
	TAILQ_INIT(&host->waiting);
	return host;
}

void
host_free(struct host *host)
{
	free(host->origin);
	free(host);
}

/*
 * The pace file holds the time before which no run may ask.  Returns how long
 * that still is; if it has passed, or if force, moves it to delay from now.
 * Where the file cannot be had, each run keeps its own pace.
 */
static int64_t
pace_share(const struct policy *policy, int64_t delay, bool force)
{
	int64_t now, wait = 0;
	char stored[8];
	int fd;

	file_make_parent(policy->pace_path);
	if ((fd = open(policy->pace_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) <
	    0)
		return 0;
	flock(fd, LOCK_EX);
	now = timestamp_now();
	if (pread(fd, stored, sizeof(stored), 0) == sizeof(stored))
		wait =
		    (int64_t)(unpack_be(stored, sizeof(stored)) & INT64_MAX) -
		    now;
	/* The clock has been set back. */
	if (wait > MAX_PAUSE + policy->interval)
		wait = 0;
	pack_be(stored, (uint64_t)(now + delay), sizeof(stored));
	if ((wait <= 0 || (force && wait < delay)) &&
	    pwrite(fd, stored, sizeof(stored), 0) < 0)
		wait = 0;
	close(fd);
	return wait;
}

bool
host_claim(struct host *host, int64_t now, int64_t *wake)
{
	const struct policy *policy = host->policy;

	if (policy->pace_path != NULL) {
		if (host->active > 0)
			return false;
		if (now >= host->next_start)
			host->next_start =
			    now + pace_share(policy, policy->interval, false);
	}
	if (now < host->next_start) {
		if (host->next_start < *wake)
			*wake = host->next_start;
		return false;
	}
	host->next_start = now + policy->interval;
	return true;
}

static void
host_pause(struct host *host, int64_t now, int64_t delay)
{
	if (host->next_start < now + delay)
		host->next_start = now + delay;
	if (host->policy->pace_path != NULL)
		pace_share(host->policy, delay, true);
}

/*
 * Doubles with each failure; up to half as much again keeps clients out of
 * step.
 */
static int64_t
backoff(unsigned failures)
{
	int64_t delay = FIRST_BACKOFF;

	while (failures-- > 1 && delay < MAX_BACKOFF)
		delay *= 2;
	return delay + randombytes_uniform((uint32_t)(delay / 2));
}

static void
host_set_aside(
    struct host *host, int64_t now, int64_t at_least, const struct error *why)
{
	if (now < host->aside_until)
		return;
	host->aside_until =
	    now + (at_least > host->aside_for ? at_least : host->aside_for);
	if (host->aside_for < MAX_ASIDE)
		host->aside_for *= 2;
	host->why = *why;
}

static bool
host_is_dead(
    const struct host *host, const struct report *report, unsigned retries)
{
	if (report->trouble == TROUBLE_UNUSABLE ||
	    report->retry_after > MAX_PAUSE)
		return true;
	/*
	 * One round of time-outs may be our own stall, such as a suspended
	 * laptop.
	 */
	if (host->timeouts >= 2 && host->victims >= 2)
		return true;
	if (report->trouble == TROUBLE_UNREACHABLE)
		return host->rounds > retries;
	return host->rounds > retries + 1 && host->victims >= VICTIMS_FOR_ASIDE;
}

/*
 * Holds a failure against the host.  Rounds are spaced out, so a blip is only
 * one.
 */
static void
host_blame(struct host *host, const struct transfer *transfer,
    const struct report *report, unsigned retries, int64_t now)
{
	host->victims += transfer->failures == 1;
	if (report->started >= host->next_round) {
		host->rounds++;
		host->timeouts += report->trouble == TROUBLE_TIMEOUT;
		host->next_round = now +
		    (report->trouble == TROUBLE_TIMEOUT
			    ? 0
			    : backoff(host->rounds) / 2);
	}
	if (host_is_dead(host, report, retries)) {
		host_set_aside(
		    host, now, report->retry_after, &transfer->error);
	} else if (report->trouble == TROUBLE_THROTTLED ||
	    (host->victims >= VICTIMS_FOR_ASIDE &&
		report->trouble != TROUBLE_TIMEOUT)) {
		host_pause(host, now,
		    report->retry_after > 0 ? report->retry_after
					    : backoff(host->rounds));
		host->paused_until = host->next_start;
		host->why = transfer->error;
	}
}

bool
host_note(struct host *host, struct transfer *transfer,
    const struct report *report, unsigned retries)
{
	int64_t now = monotonic_now();

	/*
	 * A shared pace counts from the answer, so a slow handshake cannot
	 * shorten it.
	 */
	if (host->policy->pace_path != NULL)
		host_pause(host, now, host->policy->interval);
	if (report->trouble == TROUBLE_NONE) {
		host->rounds = host->victims = host->timeouts = 0;
		host->aside_for = FIRST_ASIDE;
	}
	if (report->trouble == TROUBLE_NONE || report->trouble == TROUBLE_FINAL)
		return false;

	transfer->failures++;
	transfer->timeouts += report->trouble == TROUBLE_TIMEOUT;
	transfer->not_before = now + backoff(transfer->failures);
	/*
	 * A server may choke on a path that we guessed, and be well otherwise.
	 */
	if (!transfer->guessed || transfer->code < 500 ||
	    report->trouble != TROUBLE_PASSING)
		host_blame(host, transfer, report, retries, now);
	/* A time-out is dear, so it gets one more try at most. */
	return now >= host->aside_until && !transfer->no_retry &&
	    transfer->failures <= retries && transfer->timeouts <= 1;
}
