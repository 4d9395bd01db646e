/* The queues: which transfer starts when, and what becomes of it. */

#include <poll.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/timestamp.h"
#include "net/exchange.h"
#include "net/url.h"

#define STREAMS_PER_CONNECTION 50
#define PAUSE_WORTH_SHOWING (1500 * MILLISECOND)

struct net {
	struct net_options options;
	struct budget budget;
	struct host *hosts;
	struct transfer_queue finished;
	struct exchange *exchanges; /* running or idle */
	unsigned active;
	CURLM *multi;   /* NULL until libcurl is needed */
	bool has_http1; /* some host needs a connection for each request */
};

/* Puts t before *at, which is a link of queue. */
static void
queue_insert(
    struct transfer_queue *queue, struct transfer **at, struct transfer *t)
{
	if ((t->next = *at) == NULL)
		queue->end = &t->next;
	*at = t;
}

static void
queue_append(struct transfer_queue *queue, struct transfer *t)
{
	queue_insert(
	    queue, queue->first != NULL ? queue->end : &queue->first, t);
}

static struct transfer *
queue_remove(struct transfer_queue *queue, struct transfer **at)
{
	struct transfer *t = *at;

	if ((*at = t->next) == NULL)
		queue->end = at;
	return t;
}

void
transfer_free(struct transfer *transfer)
{
	buf_free(&transfer->url);
	buf_free(&transfer->etag);
	buf_free(&transfer->body);
}

struct net *
net_new(const struct net_options *options)
{
	struct net *net = xcalloc(1, sizeof(*net));

	net->options = *options;
	return net;
}

void
net_free(struct net *net)
{
	if (net == NULL)
		return;
	for (struct exchange *x = net->exchanges, *next; x != NULL; x = next) {
		next = x->next;
		curl.multi_remove_handle(net->multi, x->easy);
		exchange_free(x);
	}
	if (net->multi != NULL) {
		curl.multi_cleanup(net->multi);
		curl.global_cleanup();
	}
	for (struct host *host = net->hosts, *next; host != NULL; host = next) {
		next = host->next;
		host_free(host);
	}
	free(net);
}

static struct host *
host_find(struct net *net, struct str url, const struct policy *policy)
{
	struct str origin = url_origin(url);
	struct host **link = &net->hosts;

	while (*link != NULL &&
	    ((*link)->policy != policy || !str_is_ci(origin, (*link)->origin)))
		link = &(*link)->next;
	if (*link == NULL)
		*link = host_new(origin, policy, &net->options);
	return *link;
}

bool
net_is_down(struct net *net, struct str url, const struct policy *policy)
{
	return monotonic_now() < host_find(net, url, policy)->cooldown_until;
}

void
net_forgive(struct net *net, struct str url, const struct policy *policy)
{
	host_forgive(host_find(net, url, policy));
}

void
net_start(struct net *net, struct transfer *t)
{
	t->host = host_find(net, buf_str(&t->url), t->policy);
	t->not_before = 0;
	t->failures = t->tried;
	t->timeouts = 0;
	t->finished = false;
	t->delivered = 0;
	t->retryable = false;
	t->retry_after = -1;
	t->needs_room = t->sink == NULL && url_is_file(buf_str(&t->url));
	queue_append(&t->host->waiting, t);
}

static void
trace(const struct transfer *t, int64_t started, const char *sequel)
{
	struct buf line = { 0 };

	if (!report_hooks.tracing)
		return;
	buf_add(&line, STR("GET "));
	url_add_public(&line, buf_str(&t->url));
	if (t->outcome == TRANSFER_BODY)
		buf_printf(&line, ": %s%zu bytes",
		    t->code != 0 ? "HTTP 200, " : "",
		    t->body.len + t->delivered);
	else
		buf_printf(&line, ": %s",
		    t->outcome == TRANSFER_UNCHANGED ? "HTTP 304"
						     : t->error.text);
	buf_printf(&line, " (%lld ms%s)",
	    (long long)((monotonic_now() - started) / MILLISECOND), sequel);
	report_printf(REPORT_TRACE, "%s", buf_cstr(&line));
	buf_free(&line);
}

static void
transfer_finish(struct net *net, struct transfer *t)
{
	if (t->outcome != TRANSFER_BODY)
		buf_free(&t->body);
	net->budget.retained += t->body.len;
	queue_append(&net->finished, t);
}

static void
transfer_fail(struct net *net, struct transfer *t, const struct error *why)
{
	int64_t now = monotonic_now();

	t->outcome = TRANSFER_FAILED;
	t->code = 0;
	t->retry_after = t->host->paused_until - now;
	t->retryable = t->no_retry && now >= t->host->cooldown_until;
	t->error = *why;
	trace(t, now, ", not sent");
	transfer_finish(net, t);
}

static void
exchange_release(struct net *net, struct exchange *x)
{
	exchange_end(x);
	x->transfer->host->active--;
	x->transfer = NULL;
	net->active--;
}

/* Acts on what an exchange has come to. */
static void
exchange_settle(struct net *net, struct exchange *x, enum exchange_step step)
{
	struct transfer *t = x->transfer;
	bool again = true;

	if (step == EXCHANGE_RUN) {
		if (curl.multi_add_handle(net->multi, x->easy) != CURLM_OK)
			alloc_fail();
		return;
	}
	exchange_release(net, x);
	t->host->contacted = true;
	if (step == EXCHANGE_NO_ROOM) {
		t->needs_room = true;
	} else {
		again = host_note(t->host, t, &x->report, monotonic_now());
		trace(t, x->report.started, again ? ", will retry" : "");
	}
	if (again) {
		buf_free(&t->body);
		queue_insert(&t->host->waiting, &t->host->waiting.first, t);
	} else {
		transfer_finish(net, t);
	}
}

/*
 * Without a cap, libcurl opens a connection for each request that finds the
 * others full.
 */
static void
connections_cap(struct net *net)
{
	unsigned jobs = net->options.jobs;

	curl.multi_setopt(net->multi, CURLMOPT_MAX_HOST_CONNECTIONS,
	    (long)(net->has_http1 || jobs <= STREAMS_PER_CONNECTION
		    ? jobs
		    : 1 + jobs / STREAMS_PER_CONNECTION));
}

static enum status
multi_ready(struct net *net, struct error *err)
{
	if (net->multi != NULL)
		return STATUS_OK;
	if (libcurl_load(err) != STATUS_OK)
		return STATUS_NETWORK;
	if ((net->multi = curl.multi_init()) == NULL)
		alloc_fail();
	curl.multi_setopt(
	    net->multi, CURLMOPT_MAXCONNECTS, 4L * net->options.jobs);
	connections_cap(net);
	return STATUS_OK;
}

static void
transfer_begin(struct net *net, struct transfer *t, int64_t now)
{
	struct exchange *x = net->exchanges;
	struct error err;

	if (url_is_file(buf_str(&t->url))) {
		exchange_local(t);
		trace(t, now, "");
		transfer_finish(net, t);
		return;
	}
	if (multi_ready(net, &err) != STATUS_OK) {
		transfer_fail(net, t, &err);
		return;
	}
	while (x != NULL && x->transfer != NULL)
		x = x->next;
	if (x == NULL) {
		x = exchange_new(&net->options, &net->budget);
		x->next = net->exchanges;
		net->exchanges = x;
	}
	net->active++;
	t->host->active++;
	exchange_settle(net, x, exchange_begin(x, t));
}

static bool
transfer_is_ready(
    const struct net *net, const struct transfer *t, int64_t now, int64_t *wake)
{
	if (now < t->not_before) {
		if (t->not_before < *wake)
			*wake = t->not_before;
		return false;
	}
	/* A limit above the whole budget is met by going alone. */
	return !t->needs_room || budget_fits(&net->budget, t->limit) ||
	    net->budget.receiving + net->budget.retained == 0;
}

/* Fails the transfers that are not going to wait for host. */
static void
host_fail_waiting(struct net *net, struct host *host, int64_t now)
{
	static const struct error silent = { STATUS_NETWORK,
		"it does not answer; try again later" };
	bool down = now < host->cooldown_until;
	bool paused = now < host->paused_until;
	bool is_silent = now < host->silent_until;

	if (!down && !paused && !is_silent)
		return;
	for (struct transfer **at = &host->waiting.first; *at != NULL;)
		if (down || (paused && (*at)->no_retry))
			transfer_fail(
			    net, queue_remove(&host->waiting, at), &host->why);
		else if (is_silent && (*at)->short_wait)
			transfer_fail(
			    net, queue_remove(&host->waiting, at), &silent);
		else
			at = &(*at)->next;
}

/* Says why nothing is happening, once for each long pause. */
static void
pause_announce(struct host *host, int64_t now)
{
	int64_t left = host->paused_until - now;
	struct buf text = { 0 };

	if (left < PAUSE_WORTH_SHOWING ||
	    host->paused_until - host->announced < PAUSE_WORTH_SHOWING)
		return;
	host->announced = host->paused_until;
	url_add_public(&text, str_from(host->origin));
	buf_printf(&text, " is busy or limits requests; waiting %lld s",
	    (long long)((left + SECOND / 2) / SECOND));
	report_printf(REPORT_NOTE, "%s", buf_cstr(&text));
	buf_free(&text);
}

static bool
hosts_share_pace(const struct host *a, const struct host *b)
{
	return a->policy->pace_path != NULL &&
	    str_is(str_from(b->policy->pace_path), a->policy->pace_path);
}

/* arXiv's search can hang for minutes, and OAI-PMH must not wait for it. */
static bool
host_must_give_way(const struct net *net, const struct host *host)
{
	for (const struct host *other = net->hosts;
	     host->policy->optional && other != NULL; other = other->next)
		if (!other->policy->optional && other->waiting.first != NULL &&
		    hosts_share_pace(host, other))
			return true;
	return false;
}

static bool
host_has_slot(const struct net *net, const struct host *host)
{
	if (net->active >= net->options.jobs || host_must_give_way(net, host))
		return false;
	/* Until libcurl knows if a connection can be shared, it opens more. */
	if (!host->contacted && host->active > 0)
		return false;
	for (const struct host *other = net->hosts; other != NULL;
	     other = other->next)
		if (other->active > 0 && hosts_share_pace(host, other))
			return false;
	return true;
}

/* Starts one of host's waiting transfers, if it can. */
static bool
host_serve(struct net *net, struct host *host, int64_t now, int64_t *wake)
{
	struct transfer **at = &host->waiting.first;

	host_fail_waiting(net, host, now);
	if (host_has_slot(net, host)) {
		while (*at != NULL && !transfer_is_ready(net, *at, now, wake))
			at = &(*at)->next;
		if (*at != NULL && host_claim(host, now, wake)) {
			transfer_begin(
			    net, queue_remove(&host->waiting, at), now);
			return true;
		}
	}
	/* host_claim may have learned of a pause. */
	host_fail_waiting(net, host, now);
	if (host->waiting.first != NULL)
		pause_announce(host, now);
	return false;
}

/*
 * Hosts take turns: one that is served goes last.  Returns how long it is safe
 * to sleep.
 */
static int64_t
hosts_serve(struct net *net, int64_t timeout)
{
	int64_t now = monotonic_now(), wake = now + timeout;
	struct host **link = &net->hosts, *host;

	while ((host = *link) != NULL) {
		if (!host_serve(net, host, now, &wake)) {
			link = &host->next;
			continue;
		}
		for (*link = host->next; *link != NULL;)
			link = &(*link)->next;
		*link = host;
		host->next = NULL;
		link = &net->hosts;
	}
	return net->finished.first == NULL ? wake - now : 0;
}

static void
exchange_finish(struct net *net, struct exchange *x, CURLcode result)
{
	long version = 0;

	curl.easy_getinfo(x->easy, CURLINFO_HTTP_VERSION, &version);
	if (version != 0)
		x->transfer->host->multiplexes =
		    version >= CURL_HTTP_VERSION_2_0;
	if (version != 0 && version < CURL_HTTP_VERSION_2_0 &&
	    !net->has_http1) {
		net->has_http1 = true;
		connections_cap(net);
	}
	curl.multi_remove_handle(net->multi, x->easy);
	exchange_settle(net, x, exchange_resume(x, result));
}

/* Notices what libcurl does not report: a first connection, and a delay. */
static void
exchange_watch(struct net *net, struct exchange *x, int64_t now)
{
	struct host *host = x->transfer->host;
	curl_off_t connected = 0;

	if (!host->contacted) {
		curl.easy_getinfo(
		    x->easy, CURLINFO_PRETRANSFER_TIME_T, &connected);
		host->contacted = connected > 0;
	}
	if (host_is_late(host, x->report.started, now) &&
	    x->transfer->short_wait) {
		curl.multi_remove_handle(net->multi, x->easy);
		exchange_settle(net, x, exchange_give_up(x));
	} else if (now - x->report.started > host->policy->interval + SECOND &&
	    host_must_give_way(net, host)) {
		curl.multi_remove_handle(net->multi, x->easy);
		/* It starts again later, at the cost of no try. */
		queue_append(&host->waiting, x->transfer);
		exchange_release(net, x);
	} else if (exchange_is_stalled(x, now)) {
		exchange_finish(net, x, CURLE_OPERATION_TIMEDOUT);
	}
}

static void
multi_run(struct net *net)
{
	int64_t now = monotonic_now();
	const CURLMsg *message;
	char *private;
	int left;

	curl.multi_perform(net->multi, &left);
	while ((message = curl.multi_info_read(net->multi, &left)) != NULL) {
		curl.easy_getinfo(
		    message->easy_handle, CURLINFO_PRIVATE, &private);
		exchange_finish(net, (void *)private, message->data.result);
	}
	for (struct exchange *x = net->exchanges; x != NULL; x = x->next)
		if (x->transfer != NULL)
			exchange_watch(net, x, now);
}

static void
sleep_on(struct net *net, const int *fds, size_t count, int64_t timeout)
{
	int ms = (int)((timeout + MILLISECOND - 1) / MILLISECOND);
	struct curl_waitfd extra[NET_MAX_WATCHED];
	struct pollfd plain[NET_MAX_WATCHED];
	unsigned n = 0;

	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0) {
			extra[n] =
			    (struct curl_waitfd){ fds[i], CURL_WAIT_POLLIN, 0 };
			plain[n++] = (struct pollfd){ fds[i], POLLIN, 0 };
		}
	if (net->active > 0)
		curl.multi_poll(net->multi, extra, n, ms, NULL);
	else
		poll(plain, n, ms);
}

void
net_wait(struct net *net, const int *fds, size_t count, int64_t timeout,
    size_t retained)
{
	struct transfer *t;

	net->budget.retained = retained;
	timeout = hosts_serve(net, timeout);
	if (timeout > 0)
		sleep_on(net, fds, count, timeout);
	if (net->active > 0)
		multi_run(net);
	while (net->finished.first != NULL) {
		t = queue_remove(&net->finished, &net->finished.first);
		t->finished = true;
		task_wake_all(&t->waiter);
	}
}

static bool
queue_withdraw(struct transfer_queue *queue, const struct transfer *t)
{
	struct transfer **at = &queue->first;

	while (*at != NULL && *at != t)
		at = &(*at)->next;
	return *at != NULL && queue_remove(queue, at) != NULL;
}

static void
transfer_cancel(struct net *net, struct transfer *t)
{
	struct exchange *x = net->exchanges;

	if (!queue_withdraw(&t->host->waiting, t) &&
	    !queue_withdraw(&net->finished, t)) {
		while (x->transfer != t)
			x = x->next;
		curl.multi_remove_handle(net->multi, x->easy);
		exchange_release(net, x);
	}
	buf_free(&t->body);
	t->outcome = TRANSFER_FAILED;
	t->code = 0;
	t->retryable = false;
	error_set(&t->error, STATUS_NETWORK, "interrupted");
}

bool
net_get(struct net *net, struct transfer *t)
{
	net_start(net, t);
	while (!t->finished && !task_cancelled())
		if (task_has_thread())
			task_wait(&t->waiter, TASK_FOREVER);
		else
			net_wait(net, NULL, 0, 200 * MILLISECOND, 0);
	if (!t->finished)
		transfer_cancel(net, t);
	return t->finished;
}
