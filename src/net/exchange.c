#include <stdlib.h>

#include "base/json.h"
#include "base/limits.h"
#include "base/timestamp.h"
#include "net/exchange.h"
#include "net/local.h"
#include "net/url.h"

#define FAIL(x, kind, ...)                                              \
	(error_set(&(x)->transfer->error, STATUS_NETWORK, __VA_ARGS__), \
	    ended(x, TRANSFER_FAILED, kind))

struct exchange *
exchange_new(const struct net_options *options, struct budget *budget)
{
	struct exchange *x = xcalloc(1, sizeof(*x));

	x->options = options;
	x->budget = budget;
	if ((x->easy = curl.easy_init()) == NULL)
		alloc_fail();
	return x;
}

void
exchange_free(struct exchange *x)
{
	curl.easy_cleanup(x->easy);
	curl.slist_free_all(x->headers);
	buf_free(&x->url);
	buf_free(&x->etag);
	free(x);
}

static enum exchange_step
ended(struct exchange *x, enum transfer_outcome outcome, enum trouble trouble)
{
	/* Where a redirect leads says nothing against the host that gave it. */
	if (x->redirects > 0 && trouble == TROUBLE_UNUSABLE)
		trouble = TROUBLE_FINAL;
	if (x->redirects > 0 && trouble == TROUBLE_UNREACHABLE)
		trouble = TROUBLE_PASSING;
	if (trouble != TROUBLE_THROTTLED)
		x->report.retry_after = -1;
	x->report.trouble = trouble;
	x->transfer->outcome = outcome;
	return EXCHANGE_ENDED;
}

static enum exchange_step
address_refused(struct exchange *x)
{
	return FAIL(x, TROUBLE_UNUSABLE,
	    "%.*s is not a public address; '--hints any' allows it",
	    STR_ARG(url_host(buf_str(&x->url))));
}

static enum exchange_step
hop_begin(struct exchange *x)
{
	x->transfer->body.len = x->etag.len = x->overhead = 0;
	x->transfer->code = 0;
	x->report.retry_after = -1;
	x->cut = CUT_NOT;
	x->address_refused = false;
	x->reason[0] = '\0';
	if (!request_prepare(
		x, x->report.started + x->options->timeout - monotonic_now()))
		return address_refused(x);
	return EXCHANGE_RUN;
}

enum exchange_step
exchange_begin(struct exchange *x, struct transfer *transfer)
{
	x->transfer = transfer;
	x->report.started = monotonic_now();
	x->redirects = 0;
	x->charged = transfer->needs_room ? transfer->limit : 0;
	x->budget->receiving += x->charged;
	buf_set(&x->url, buf_str(&transfer->url));
	return hop_begin(x);
}

void
exchange_end(struct exchange *x)
{
	x->budget->receiving -= x->charged;
	x->charged = 0;
}

static enum exchange_step
redirect_follow(struct exchange *x)
{
	char *to = NULL;

	curl.easy_getinfo(x->easy, CURLINFO_REDIRECT_URL, &to);
	if (to == NULL)
		return FAIL(x, TROUBLE_FINAL, "HTTP %ld, with nowhere to go",
		    x->transfer->code);
	if (!url_is_https(str_from(to)))
		return FAIL(x, TROUBLE_FINAL,
		    "refused a redirect that leaves HTTPS, to %.200s", to);
	if (x->redirects == LIMIT_REDIRECTS)
		return FAIL(x, TROUBLE_FINAL, "more than %d redirects",
		    LIMIT_REDIRECTS);
	x->redirects++;
	buf_set(&x->url, str_from(to));
	return hop_begin(x);
}

/* An aborted HTTP/2 stream can look complete, so the JSON itself is asked. */
static bool
body_is_cut(struct exchange *x)
{
	struct str body = str_trim(buf_str(&x->transfer->body));
	curl_off_t promised = -1, received = 0;

	curl.easy_getinfo(
	    x->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &promised);
	curl.easy_getinfo(x->easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
	return x->transfer->json &&
	    (promised != received || !str_ends_ci(body, "}")) &&
	    json_is_truncated(body);
}

static enum exchange_step
answer_judge(struct exchange *x)
{
	struct transfer *t = x->transfer;

	if (t->code == 200 && body_is_cut(x))
		return FAIL(x, TROUBLE_PASSING, "the answer was cut short");
	if (t->code == 200) {
		buf_set(&t->etag, buf_str(&x->etag));
		return ended(x, TRANSFER_BODY, TROUBLE_NONE);
	}
	if (t->code == 304 && t->etag.len > 0)
		return ended(x, TRANSFER_UNCHANGED, TROUBLE_NONE);
	if (t->code >= 300 && t->code < 400)
		return redirect_follow(x);
	if (t->code == 429 || t->code == 503) {
		if (x->report.retry_after > LIMIT_RETRY_AFTER_SECONDS * SECOND)
			return FAIL(x, TROUBLE_THROTTLED,
			    "HTTP %ld, with a Retry-After of over %d s; try "
			    "again later",
			    t->code, LIMIT_RETRY_AFTER_SECONDS);
		return FAIL(x, TROUBLE_THROTTLED,
		    "HTTP %ld; try again later, or with a lower --rate",
		    t->code);
	}
	if (t->code >= 400 && t->code < 500) {
		error_set(&t->error, STATUS_NETWORK, "HTTP %ld", t->code);
		return ended(x, TRANSFER_REFUSED, TROUBLE_NONE);
	}
	return FAIL(x, t->code >= 500 ? TROUBLE_PASSING : TROUBLE_FINAL,
	    "HTTP %ld; try again later", t->code);
}

static enum exchange_step
failure_judge(struct exchange *x, CURLcode result)
{
	const char *why =
	    x->reason[0] != '\0' ? x->reason : curl.easy_strerror(result);

	switch (result) {
	case CURLE_OPERATION_TIMEDOUT:
		return FAIL(x, TROUBLE_TIMEOUT,
		    "timed out after %g s; try again, or raise --timeout",
		    (double)x->options->timeout / SECOND);
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
		return FAIL(x, TROUBLE_UNREACHABLE,
		    "%s; check the address and the network, or use --offline",
		    why);
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return FAIL(x, TROUBLE_UNUSABLE,
		    "%s; give the certificate's authority with --cacert", why);
	case CURLE_URL_MALFORMAT:
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_BAD_CONTENT_ENCODING:
		return FAIL(x, TROUBLE_FINAL, "%s", why);
	default:
		return FAIL(x, TROUBLE_PASSING, "%s; try again", why);
	}
}

enum exchange_step
exchange_resume(struct exchange *x, CURLcode result)
{
	struct transfer *t = x->transfer;

	curl.easy_getinfo(x->easy, CURLINFO_RESPONSE_CODE, &t->code);
	switch (x->cut) {
	case CUT_NO_ROOM:
		return EXCHANGE_NO_ROOM;
	case CUT_TOO_LARGE:
		transfer_too_large(t);
		return ended(x, TRANSFER_TOO_LARGE, TROUBLE_FINAL);
	case CUT_OVERHEAD:
		/* An error page need not be read for its status to count. */
		return t->code > 200
		    ? answer_judge(x)
		    : FAIL(x, TROUBLE_FINAL, "the headers never end");

	case CUT_NOT:
		break;
	}
	/*
	 * A host may have one address that was refused, and another that
	 * worked.
	 */
	if (x->address_refused &&
	    (result == CURLE_COULDNT_CONNECT ||
		result == CURLE_ABORTED_BY_CALLBACK))
		return address_refused(x);
	return result == CURLE_OK ? answer_judge(x) : failure_judge(x, result);
}
