/* Pacing a host, backing off when it fails, and giving up on it for a while. */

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
#define FIRST_COOLDOWN (60 * SECOND)
#define MAX_COOLDOWN (900 * SECOND)

/* One bad path is not a dead host: a cooldown takes this many. */
#define FAILURES_FOR_COOLDOWN 5

struct host *
host_new(struct str origin, const struct policy *policy)
{
	struct host *host = xcalloc(1, sizeof(*host));

	host->origin = str_dup(origin);
	host->policy = policy;
	host->next_cooldown = FIRST_COOLDOWN;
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
host_cool_down(
    struct host *host, int64_t now, int64_t at_least, const struct error *why)
{
	if (now < host->cooldown_until)
		return;
	host->cooldown_until = now +
	    (at_least > host->next_cooldown ? at_least : host->next_cooldown);
	if (host->next_cooldown < MAX_COOLDOWN)
		host->next_cooldown *= 2;
	host->why = *why;
}

static bool
host_is_dead(
    const struct host *host, const struct report *report, unsigned retries)
{
	if (report->error_class == ERROR_UNUSABLE ||
	    report->retry_after > MAX_PAUSE)
		return true;
	/*
	 * One round of time-outs may be our own stall, such as a suspended
	 * laptop.
	 */
	if (host->timeouts >= 2 && host->failures >= 2)
		return true;
	if (report->error_class == ERROR_UNREACHABLE)
		return host->rounds > retries;
	return host->rounds > retries + 1 &&
	    host->failures >= FAILURES_FOR_COOLDOWN;
}

/*
 * Counts a failure.  Failures close together make one round, so that a brief
 * outage does not look like a dead host merely because many were in flight.
 */
static void
host_count_failure(struct host *host, const struct transfer *transfer,
    const struct report *report, unsigned retries, int64_t now)
{
	host->failures += transfer->failures == 1;
	if (report->started >= host->next_round) {
		host->rounds++;
		host->timeouts += report->error_class == ERROR_TIMEOUT;
		host->next_round = now +
		    (report->error_class == ERROR_TIMEOUT
			    ? 0
			    : backoff(host->rounds) / 2);
	}
	if (host_is_dead(host, report, retries)) {
		host_cool_down(
		    host, now, report->retry_after, &transfer->error);
	} else if (report->error_class == ERROR_THROTTLED ||
	    (host->failures >= FAILURES_FOR_COOLDOWN &&
		report->error_class != ERROR_TIMEOUT)) {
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
	if (report->error_class == ERROR_NONE) {
		host->rounds = host->failures = host->timeouts = 0;
		host->next_cooldown = FIRST_COOLDOWN;
	}
	if (report->error_class == ERROR_NONE ||
	    report->error_class == ERROR_FINAL)
		return false;

	transfer->failures++;
	transfer->timeouts += report->error_class == ERROR_TIMEOUT;
	transfer->not_before = now + backoff(transfer->failures);
	/*
	 * A server may choke on a path that we guessed, and be well otherwise.
	 */
	if (!transfer->guessed || transfer->code < 500 ||
	    report->error_class != ERROR_TRANSIENT)
		host_count_failure(host, transfer, report, retries, now);
	/* A time-out is dear, so it gets one more try at most. */
	return now >= host->cooldown_until && !transfer->no_retry &&
	    transfer->failures <= retries && transfer->timeouts <= 1;
}
