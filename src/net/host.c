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
enum pace_slot {
	PACE_TURN,
	PACE_PAUSE
};

enum pace_write {
	PACE_READ,  /* only look */
	PACE_CLAIM, /* write if the time has passed */
	PACE_EXTEND /* write if that makes it later */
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

/*
 * Returns how far off the time in a slot is, and may move it to delay from now.
 * Where the file cannot be had, each run keeps its own pace.
 */
static int64_t
pace_share(
    const char *path, enum pace_slot slot, enum pace_write how, int64_t delay)
{
	int flags = how == PACE_READ ? O_RDONLY : O_RDWR | O_CREAT, fd;
	int64_t now, wait = 0;
	char stored[8];
	off_t at = (off_t)(slot * sizeof(stored));

	if (path == NULL)
		return 0;
	if ((fd = open(path, flags | O_CLOEXEC, 0666)) < 0 &&
	    (how == PACE_READ || file_make_parent(path) != 0 ||
		(fd = open(path, flags | O_CLOEXEC, 0666)) < 0))
		return 0;
	flock(fd, how == PACE_READ ? LOCK_SH : LOCK_EX);
	now = timestamp_now();
	if (pread(fd, stored, sizeof(stored), at) == sizeof(stored))
		wait =
		    (int64_t)(decode_be(stored, sizeof(stored)) & INT64_MAX) -
		    now;
	/* No run writes such a time: the clock has been set back. */
	if (wait > (slot == PACE_TURN ? MAX_PAUSE + delay : DAY))
		wait = 0;
	encode_be(stored, (uint64_t)(now + delay), sizeof(stored));
	if (how != PACE_READ && wait <= (how == PACE_EXTEND ? delay : 0) &&
	    pwrite(fd, stored, sizeof(stored), at) < 0)
		wait = 0;
	close(fd);
	return wait;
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
	int64_t wait = pace_share(host->pace_path, PACE_PAUSE, PACE_READ, 0);
	struct error why;

	if (wait > 0) {
		error_set(&why, STATUS_NETWORK,
		    "it asked for a pause (Retry-After), of which %lld s are left; try again then",
		    (long long)(wait / SECOND) + 1);
		host_obey(host, now, wait, &why);
	} else if (policy->pace_path != NULL || policy->interval > 0) {
		host->next_start = now +
		    pace_share(policy->pace_path != NULL ? policy->pace_path
							 : host->pace_path,
			PACE_TURN, PACE_CLAIM, policy->interval);
	}
}

bool
host_claim(struct host *host, int64_t now, int64_t *wake)
{
	if (host->active >= host->window)
		return false;
	if (now >= host->next_start)
		host_read_pace(host, now);
	if (now < host->next_start) {
		if (host->next_start < *wake)
			*wake = host->next_start;
		return false;
	}
	host->next_start = now + host->policy->interval;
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
		pace_share(host->pace_path, PACE_PAUSE, PACE_EXTEND,
		    report->retry_after);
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
	/* A time-out is dear: one more try, or none if others can stand in. */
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
		pace_share(policy->pace_path, PACE_TURN, PACE_EXTEND,
		    policy->optional || now < host->cooldown_until
			? policy->interval
			: host->next_start - now);
	}
	return again;
}
