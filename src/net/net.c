/* The queues: which transfer starts when, and what becomes of it. */
#include <poll.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "net/exchange.h"
#include "net/local.h"
#include "net/url.h"

#define STREAMS_PER_CONNECTION 50

struct net {
	struct net_options options;
	struct budget budget;
	struct host *hosts;
	TAILQ_HEAD(, transfer) finished;
	LIST_HEAD(, exchange) running, idle;
	unsigned active;
	CURLM *multi;   /* NULL until libcurl is needed */
	bool has_http1; /* some host needs a connection for each request */
};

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
	TAILQ_INIT(&net->finished);
	return net;
}

static void
exchanges_free(struct net *net, struct exchange *x)
{
	for (struct exchange *next; x != NULL; x = next) {
		next = LIST_NEXT(x, link);
		curl.multi_remove_handle(net->multi, x->easy);
		exchange_free(x);
	}
}

void
net_free(struct net *net)
{
	if (net == NULL)
		return;
	exchanges_free(net, LIST_FIRST(&net->running));
	exchanges_free(net, LIST_FIRST(&net->idle));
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
		*link = host_new(origin, policy);
	return *link;
}

bool
net_is_down(struct net *net, struct str url, const struct policy *policy)
{
	return monotonic_now() < host_find(net, url, policy)->aside_until;
}

void
net_start(struct net *net, struct transfer *t)
{
	t->host = host_find(net, buf_str(&t->url), t->policy);
	t->not_before = 0;
	t->failures = t->tried;
	t->timeouts = 0;
	t->finished = false;
	t->needs_room = url_is_file(buf_str(&t->url));
	TAILQ_INSERT_TAIL(&t->host->waiting, t, link);
}

static void
trace(const struct net *net, const struct transfer *t, int64_t started,
    const char *sequel)
{
	struct buf line = { 0 };

	if (net->options.trace == NULL)
		return;
	buf_add(&line, STR("GET "));
	url_add_public(&line, buf_str(&t->url));
	if (t->outcome == TRANSFER_BODY)
		buf_printf(&line, ": %s%zu bytes",
		    t->code != 0 ? "HTTP 200, " : "", t->body.len);
	else
		buf_printf(&line, ": %s",
		    t->outcome == TRANSFER_UNCHANGED ? "HTTP 304"
						     : t->error.text);
	buf_printf(&line, " (%lld ms%s)",
	    (long long)((monotonic_now() - started) / MILLISECOND), sequel);
	net->options.trace(buf_cstr(&line));
	buf_free(&line);
}

static void
transfer_finish(struct net *net, struct transfer *t)
{
	if (t->outcome != TRANSFER_BODY)
		buf_free(&t->body);
	net->budget.held += t->body.len;
	TAILQ_INSERT_TAIL(&net->finished, t, link);
}

static void
transfer_fail(struct net *net, struct transfer *t, const struct error *why)
{
	t->outcome = TRANSFER_FAILED;
	t->code = 0;
	t->error = *why;
	trace(net, t, monotonic_now(), ", not sent");
	transfer_finish(net, t);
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
	exchange_end(x);
	LIST_REMOVE(x, link);
	LIST_INSERT_HEAD(&net->idle, x, link);
	net->active--;
	t->host->active--;
	if (step == EXCHANGE_NO_ROOM) {
		t->needs_room = true;
	} else {
		again = host_note(t->host, t, &x->report, net->options.retries);
		trace(net, t, x->report.started, again ? ", will retry" : "");
	}
	if (again) {
		buf_free(&t->body);
		TAILQ_INSERT_HEAD(&t->host->waiting, t, link);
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
	struct exchange *x = LIST_FIRST(&net->idle);
	struct error err;

	if (url_is_file(buf_str(&t->url))) {
		local_get(t);
		trace(net, t, now, "");
		transfer_finish(net, t);
		return;
	}
	if (multi_ready(net, &err) != STATUS_OK) {
		transfer_fail(net, t, &err);
		return;
	}
	if (x != NULL)
		LIST_REMOVE(x, link);
	else
		x = exchange_new(&net->options, &net->budget);
	LIST_INSERT_HEAD(&net->running, x, link);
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
	    net->budget.receiving + net->budget.held == 0;
}

/* Fails the transfers that are not going to wait for host. */
static void
host_turn_away(struct net *net, struct host *host, int64_t now)
{
	for (struct transfer *t = TAILQ_FIRST(&host->waiting), *next; t != NULL;
	     t = next) {
		next = TAILQ_NEXT(t, link);
		if (now < host->aside_until || t->no_retry) {
			TAILQ_REMOVE(&host->waiting, t, link);
			transfer_fail(net, t, &host->why);
		}
	}
}

/* Starts one of host's waiting transfers, if it can. */
static bool
host_serve(struct net *net, struct host *host, int64_t now, int64_t *wake)
{
	struct transfer *t;

	if (now < host->aside_until || now < host->paused_until)
		host_turn_away(net, host, now);
	if (net->active >= net->options.jobs)
		return false;
	TAILQ_FOREACH (t, &host->waiting, link)
		if (transfer_is_ready(net, t, now, wake))
			break;
	if (t == NULL || !host_claim(host, now, wake))
		return false;
	TAILQ_REMOVE(&host->waiting, t, link);
	transfer_begin(net, t, now);
	return true;
}

/* Hosts take turns.  Returns how long it is safe to sleep. */
static int64_t
hosts_serve(struct net *net, int64_t timeout)
{
	int64_t now = monotonic_now(), wake = now + timeout;
	bool served;

	do {
		served = false;
		for (struct host *host = net->hosts; host != NULL;
		     host = host->next)
			served |= host_serve(net, host, now, &wake);
	} while (served);
	return TAILQ_EMPTY(&net->finished) ? wake - now : 0;
}

static void
multi_run(struct net *net)
{
	const CURLMsg *message;
	int left;

	curl.multi_perform(net->multi, &left);
	while ((message = curl.multi_info_read(net->multi, &left)) != NULL) {
		CURLcode result = message->data.result;
		struct exchange *x;
		long version = 0;
		char *private;

		curl.easy_getinfo(
		    message->easy_handle, CURLINFO_PRIVATE, &private);
		x = (void *)private;
		curl.easy_getinfo(x->easy, CURLINFO_HTTP_VERSION, &version);
		if (version != 0 && version < CURL_HTTP_VERSION_2_0 &&
		    !net->has_http1) {
			net->has_http1 = true;
			connections_cap(net);
		}
		curl.multi_remove_handle(net->multi, x->easy);
		exchange_settle(net, x, exchange_resume(x, result));
	}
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
net_wait(
    struct net *net, const int *fds, size_t count, int64_t timeout, size_t held)
{
	struct transfer *t;

	net->budget.held = held;
	timeout = hosts_serve(net, timeout);
	if (timeout > 0)
		sleep_on(net, fds, count, timeout);
	if (net->active > 0)
		multi_run(net);
	while ((t = TAILQ_FIRST(&net->finished)) != NULL) {
		TAILQ_REMOVE(&net->finished, t, link);
		t->finished = true;
		if (t->done != NULL)
			t->done(t);
	}
}

bool
net_get(struct net *net, struct transfer *transfer, bool (*stop)(void))
{
	net_start(net, transfer);
	while (!transfer->finished && (stop == NULL || !stop()))
		net_wait(net, NULL, 0, 200 * MILLISECOND, 0);
	return transfer->finished;
}
