/* Pacing a host, backing off when it fails, and giving up on it for a while. */

#include <sys/file.h>

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/timestamp.h"
#include "net/host.h"
#include "net/url.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define MAX_BACKOFF (16 * SECOND)
#define MAX_PAUSE (LIMIT_RETRY_AFTER_SECONDS * SECOND)
#define SHORT_WAIT (LIMIT_SHORT_WAIT_SECONDS * SECOND)
#define FIRST_COOLDOWN (60 * SECOND)
#define MAX_COOLDOWN (900 * SECOND)

/* One bad path is not a dead host: a cooldown takes this many. */
#define FAILURES_FOR_COOLDOWN 5
/* How often in a row an optional service may throttle before it is left out. */
#define OPTIONAL_ROUNDS 3

/*
 * A pace file holds two timestamps, before which no run may ask: the next turn
 * at the host's rate, and the end of the pause that it last asked for.
 */
#define PACE_SLOT_SIZE 8

enum pace_slot {
	PACE_TURN = 0,
	PACE_PAUSE = PACE_SLOT_SIZE
};

static int64_t
later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static unsigned
widest_window(const struct host *host)
{
	unsigned jobs = host->options->jobs;

	if (host->policy->most_active > 0)
		return host->policy->most_active;
	return host->policy->optional ? (jobs + 3) / 4 : jobs;
}

struct host *
host_new(struct str origin, const struct policy *policy,
    const struct net_options *options)
{
	struct host *host = xcalloc(1, sizeof(*host));
	struct buf name = { 0 };

	host->origin = str_dup(origin);
	host->policy = policy;
	host->options = options;
	host->window = widest_window(host);
	host->next_cooldown = FIRST_COOLDOWN;
	if (options->cache != NULL && !str_starts_ci(origin, "file:")) {
		url_add_public(&name, origin);
		buf_add(&name, str_from(policy->name));
		host->pace_path = xasprintf("%s/pace-%016llx", options->cache,
		    (unsigned long long)checksum(buf_str(&name), 0));
	}
	buf_free(&name);
	return host;
}

void
host_free(struct host *host)
{
	free(host->origin);
	free(host->pace_path);
	free(host);
}

/* Opens and locks a pace file.  If that fails, each run keeps its own pace. */
static int
pace_open(const char *path, bool to_write)
{
	int flags = (to_write ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, fd;

	if (path == NULL)
		return -1;
	fd = open(path, flags, 0666);
	if (fd < 0 && to_write && file_make_parent(path) == 0)
		fd = open(path, flags, 0666);
	if (fd >= 0)
		flock(fd, to_write ? LOCK_EX : LOCK_SH);
	return fd;
}

/* How far off the time in a slot is.  Beyond most, the clock was set back. */
static int64_t
pace_read(int fd, enum pace_slot slot, int64_t most)
{
	char stored[PACE_SLOT_SIZE];
	int64_t wait;

	if (pread(fd, stored, sizeof(stored), slot) != sizeof(stored))
		return 0;
	wait = (int64_t)(decode_be(stored, sizeof(stored)) & INT64_MAX) -
	    timestamp_now();
	return wait > 0 && wait <= most ? wait : 0;
}

static bool
pace_write(int fd, enum pace_slot slot, int64_t wait)
{
	char stored[PACE_SLOT_SIZE];

	encode_be(stored, (uint64_t)(timestamp_now() + wait), sizeof(stored));
	return pwrite(fd, stored, sizeof(stored), slot) == sizeof(stored);
}

/* Makes other runs wait at least so long. */
static void
pace_extend(const char *path, enum pace_slot slot, int64_t wait)
{
	int fd = pace_open(path, true);

	if (fd < 0)
		return;
	if (pace_read(fd, slot, slot == PACE_TURN ? MAX_PAUSE + wait : DAY) <
	    wait)
		pace_write(fd, slot, wait);
	close(fd);
}

/* What is left of a pause that some run was asked for. */
static int64_t
pace_pause_left(const char *path)
{
	int fd = pace_open(path, false);
	int64_t wait;

	if (fd < 0)
		return 0;
	wait = pace_read(fd, PACE_PAUSE, DAY);
	close(fd);
	return wait;
}

/* Takes the next turn and returns 0, or else how long it is until it can. */
static int64_t
pace_claim(const char *path, const struct policy *policy)
{
	int64_t early = policy->burst * policy->interval, wait;
	int fd = pace_open(path, true);

	if (fd < 0)
		return 0;
	wait = pace_read(fd, PACE_TURN, MAX_PAUSE + early + policy->interval);
	if (wait <= early)
		pace_write(fd, PACE_TURN, wait + policy->interval);
	close(fd);
	return later(wait - early, 0);
}

static void
host_pause(struct host *host, int64_t until, const struct error *why)
{
	host->next_start = later(host->next_start, until);
	host->paused_until = later(host->paused_until, until);
	host->why = *why;
}

static void
host_cool_down(struct host *host, int64_t now, const struct error *why)
{
	if (now < host->cooldown_until)
		return;
	host->cooldown_until = now + host->next_cooldown;
	if (host->next_cooldown < MAX_COOLDOWN)
		host->next_cooldown *= 2;
	host->why = *why;
}

void
host_forgive(struct host *host)
{
	host->rounds = host->failures = host->timeouts = 0;
	host->cooldown_until = host->silent_until = 0;
	host->next_cooldown = FIRST_COOLDOWN;
}

/* Obeys a Retry-After: by waiting or, if it is long, by failing meanwhile. */
static void
host_obey(
    struct host *host, int64_t now, int64_t delay, const struct error *why)
{
	host_pause(host, now + delay, why);
	if (delay > (host->policy->optional ? SHORT_WAIT : MAX_PAUSE))
		host->cooldown_until = later(host->cooldown_until, now + delay);
}

static void
host_read_pace(struct host *host, int64_t now)
{
	const struct policy *policy = host->policy;
	int64_t wait = pace_pause_left(host->pace_path);
	struct error why;

	if (wait > 0) {
		error_set(&why, STATUS_NETWORK,
		    "it asked for a pause (Retry-After), of which %lld s are left; try again then",
		    (long long)(wait / SECOND) + 1);
		host_obey(host, now, wait, &why);
	} else if (policy->pace_path != NULL || policy->interval > 0) {
		host->next_start = now +
		    pace_claim(policy->pace_path != NULL ? policy->pace_path
							 : host->pace_path,
			policy);
	}
}

bool
host_claim(struct host *host, int64_t now, int64_t *wake)
{
	const struct policy *policy = host->policy;

	if (host->active >= host->window)
		return false;
	if (now >= host->next_start)
		host_read_pace(host, now);
	if (now < host->next_start) {
		if (host->next_start < *wake)
			*wake = host->next_start;
		return false;
	}
	host->next_turn = later(host->next_turn, now) + policy->interval;
	host->next_start = host->next_turn - policy->burst * policy->interval;
	return true;
}

bool
host_is_late(struct host *host, int64_t started, int64_t now)
{
	if (now - started <= SHORT_WAIT)
		return false;
	if (host->answered < started)
		host->silent_until = now + FIRST_COOLDOWN;
	return true;
}

/* Doubles with each failure; a random part keeps clients out of step. */
static int64_t
backoff(unsigned failures)
{
	int64_t delay = FIRST_BACKOFF;

	while (failures-- > 1 && delay < MAX_BACKOFF)
		delay *= 2;
	return delay + randombytes_uniform((uint32_t)(delay / 2));
}

static bool
host_is_dead(const struct host *host, enum error_class error_class)
{
	unsigned retries = host->options->retries;

	if (error_class == ERROR_UNUSABLE)
		return true;
	/* One round of time-outs may be our own stall: a suspended laptop. */
	if (host->timeouts >= (host->policy->optional ? 1U : 2U) &&
	    host->failures >= 2)
		return true;
	if (error_class == ERROR_UNREACHABLE)
		return host->rounds > retries;
	if (error_class == ERROR_THROTTLED && host->policy->optional)
		return host->rounds > OPTIONAL_ROUNDS;
	return host->rounds > retries + 1 &&
	    host->failures >= FAILURES_FOR_COOLDOWN;
}

/*
 * Failures close together make one round, so that a brief outage does not look
 * like a dead host merely because many requests were in flight.
 */
static void
host_count_failure(struct host *host, const struct transfer *transfer,
    const struct report *report, int64_t now)
{
	enum error_class error_class = report->error_class;
	bool timeout = error_class == ERROR_TIMEOUT;

	host->failures += transfer->failures == 1;
	if (report->started >= host->next_round || host->rounds == 0) {
		host->rounds++;
		host->timeouts += timeout;
		host->next_round =
		    now + (timeout ? 0 : backoff(host->rounds) / 2);
	}
	if (report->retry_after > 0) {
		pace_extend(host->pace_path, PACE_PAUSE, report->retry_after);
		host_obey(host, now, report->retry_after, &transfer->error);
	} else if (error_class == ERROR_THROTTLED ||
	    (host->failures >= FAILURES_FOR_COOLDOWN && !timeout)) {
		host_pause(host, now + backoff(host->rounds), &transfer->error);
	}
	if (host_is_dead(host, error_class))
		host_cool_down(host, now, &transfer->error);
}

/*
 * On a slow link, requests that share it can all time out, where fewer would
 * arrive.  Returns whether this time-out was of that kind, and so our own
 * doing.
 */
static bool
window_narrow(struct host *host, const struct report *report, int64_t now)
{
	if (report->started < host->narrowed)
		return true;
	if (!report->arriving || host->active == 0)
		return false;
	host->window = (host->active + 4) / 4;
	host->narrowed = now;
	return true;
}

static void
host_count_success(struct host *host, const struct transfer *transfer,
    int64_t started, int64_t now)
{
	host->answered = now;
	host->silent_until = 0;
	host->rounds = host->failures = host->timeouts = 0;
	host->next_cooldown = FIRST_COOLDOWN;
	/* A quick miss says nothing of the link's speed. */
	if (host->window < widest_window(host) &&
	    transfer->outcome == TRANSFER_BODY &&
	    now - started < host->options->timeout / 4)
		host->window++;
}

static bool
host_learn(struct host *host, struct transfer *transfer,
    const struct report *report, int64_t now)
{
	enum error_class error_class = report->error_class;
	bool again;

	if (error_class == ERROR_NONE)
		host_count_success(host, transfer, report->started, now);
	transfer->retryable = error_class == ERROR_LATE;
	if (error_class == ERROR_NONE || error_class == ERROR_FINAL ||
	    error_class == ERROR_LATE)
		return false;
	if (error_class == ERROR_TIMEOUT && window_narrow(host, report, now))
		return true;

	transfer->failures++;
	transfer->timeouts += error_class == ERROR_TIMEOUT;
	transfer->not_before = now + backoff(transfer->failures);
	/* A server may choke on a path that we guessed, yet be well. */
	if (!transfer->guessed || transfer->code < 500 ||
	    error_class != ERROR_TRANSIENT)
		host_count_failure(host, transfer, report, now);
	/*
	 * Each time-out costs the whole --timeout, so a request is tried again
	 * only after its first one, and never at an optional service.
	 */
	again = now >= host->cooldown_until &&
	    transfer->failures <= host->options->retries &&
	    transfer->timeouts <= (host->policy->optional ? 0U : 1U);
	transfer->retryable = again && transfer->no_retry;
	return again && !transfer->no_retry;
}

bool
host_note(struct host *host, struct transfer *transfer,
    const struct report *report, int64_t now)
{
	const struct policy *policy = host->policy;
	bool again = host_learn(host, transfer, report, now);

	/*
	 * arXiv's pace counts from the answer, so that a slow handshake cannot
	 * shorten it.  An optional service does not pass its pauses on.
	 */
	if (policy->pace_path != NULL) {
		host->next_start =
		    later(host->next_start, now + policy->interval);
		pace_extend(policy->pace_path, PACE_TURN,
		    policy->optional || now < host->cooldown_until
			? policy->interval
			: host->next_start - now);
	}
	return again;
}
