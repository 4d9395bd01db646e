/*
 * One attempt at one transfer: setting libcurl up, the callbacks that bound
 * what it receives, and what the ending means.
 */

#include <sys/socket.h>
#include <sys/stat.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "net/exchange.h"
#include "net/url.h"

#define USER_AGENT "pith/" PACKAGE_VERSION

/* A body may be this large whatever is left of the budget. */
#define ALLOWANCE (64 * KIB)
#define MAX_OVERHEAD (256 * KIB)
#define LOCAL_PIECE (256 * KIB)
#define MAX_ETAG 200
#define MAX_RETRY_AFTER 86400

#define FAIL(x, kind, ...)                                              \
	(error_set(&(x)->transfer->error, STATUS_NETWORK, __VA_ARGS__), \
	    ended(x, TRANSFER_FAILED, kind))

#define LIBCURL_SYMBOL(name) { "curl_" #name, offsetof(struct libcurl, name) },

struct libcurl curl;

static const struct {
	const char *name;
	size_t offset;
} symbols[] = { LIBCURL_FUNCTIONS(LIBCURL_SYMBOL) };

enum status
libcurl_load(struct error *err)
{
	void *library = dlopen(LIBCURL_NAME, RTLD_LAZY | RTLD_LOCAL);

	/* Debian gives its GnuTLS build of the same library another name. */
	if (library == NULL) {
		error_set(err, STATUS_NETWORK,
		    "cannot load libcurl (%s); install it", dlerror());
		library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY | RTLD_LOCAL);
	}
	if (library == NULL)
		return STATUS_NETWORK;
	for (size_t i = 0; i < COUNT(symbols); i++) {
		void *function = dlsym(library, symbols[i].name);

		if (function == NULL)
			return error_set(err, STATUS_NETWORK,
			    "%s lacks %s; install libcurl 7.68 or later",
			    LIBCURL_NAME, symbols[i].name);
		memcpy((char *)&curl + symbols[i].offset, &function,
		    sizeof(function));
	}
	if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, STATUS_NETWORK,
		    "libcurl could not start; check how it is installed");
	return STATUS_OK;
}

static void
transfer_too_large(struct transfer *t)
{
	t->outcome = TRANSFER_TOO_LARGE;
	error_set(&t->error, STATUS_REJECTED, "larger than the limit of %zu %s",
	    t->limit % MIB == 0 ? t->limit / MIB : t->limit,
	    t->limit % MIB == 0 ? "MiB" : "bytes");
}

/* Gives the sink the next piece.  Returns 0, EFBIG or ECANCELED. */
static int
sink_feed(struct transfer *t, struct str bytes)
{
	if (bytes.len > t->limit - t->delivered)
		return EFBIG;
	t->delivered += bytes.len;
	return bytes.len == 0 || t->sink(t, bytes) ? 0 : ECANCELED;
}

static int
local_stream(const char *path, struct transfer *t)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), rc;
	size_t got;

	if (fd < 0)
		return errno;
	while ((rc = file_read_some(fd, &t->body, LOCAL_PIECE, &got)) == 0 &&
	    got > 0 && (rc = sink_feed(t, buf_str(&t->body))) == 0)
		t->body.len = 0;
	buf_free(&t->body);
	close(fd);
	return rc;
}

static int
local_read(const char *path, struct transfer *t)
{
	struct stat st;

	t->body.len = 0;
	if (stat(path, &st) != 0)
		return errno;
	/* A pipe or a device could keep us waiting for ever. */
	if (!S_ISREG(st.st_mode))
		return ENOENT;
	return t->sink != NULL ? local_stream(path, t)
			       : file_read(path, t->limit, &t->body);
}

void
exchange_local(struct transfer *t)
{
	struct buf path = { 0 };
	int rc;

	url_file_path(buf_str(&t->url), &path);
	rc = local_read(buf_cstr(&path), t);
	buf_free(&path);
	t->etag.len = 0;
	t->code = 0;
	t->outcome = TRANSFER_BODY;
	if (rc == EFBIG) {
		transfer_too_large(t);
	} else if (rc != 0) {
		t->outcome = rc == ENOENT || rc == ENOTDIR || rc == ENAMETOOLONG
		    ? TRANSFER_REFUSED
		    : TRANSFER_FAILED;
		error_set(&t->error, STATUS_NETWORK, "%s", strerror(rc));
	}
}

bool
budget_fits(const struct budget *budget, size_t more)
{
	return budget->receiving + budget->retained + more <=
	    LIMIT_BYTES_IN_FLIGHT;
}

static bool
overhead_add(struct exchange *x, size_t len)
{
	x->overhead += len;
	if (x->overhead > MAX_OVERHEAD)
		x->cut = CUT_OVERHEAD;
	return x->cut == CUT_NOT;
}

/* Whether the status is that of a body, or of the rest of a streamed one. */
static bool
code_is_body(const struct transfer *t, long code)
{
	return code == 200 || (code == 206 && t->delivered > 0);
}

/* A server that ignores Range starts again, so what the sink has is skipped. */
static bool
body_stream(struct exchange *x, struct str bytes, long code)
{
	struct transfer *t = x->transfer;
	size_t seen = code == 200 ? t->delivered - x->position : 0;
	int rc =
	    sink_feed(t, str_skip(bytes, seen < bytes.len ? seen : bytes.len));

	if (rc != 0)
		x->cut = rc == EFBIG ? CUT_TOO_LARGE : CUT_BY_SINK;
	x->position += bytes.len;
	x->last_byte = monotonic_now();
	return rc == 0;
}

/*
 * Counts decoded bytes: libcurl's own limit misses chunked and compressed
 * bodies.
 */
static size_t
on_body(char *bytes, size_t one, size_t len, void *arg)
{
	struct exchange *x = arg;
	struct transfer *t = x->transfer;
	size_t total = t->body.len + len;
	long code = 0;

	(void)one;
	curl.easy_getinfo(x->easy, CURLINFO_RESPONSE_CODE, &code);
	if (!code_is_body(t, code) || x->challenge)
		return overhead_add(x, len) ? len : 0;
	if (t->sink != NULL)
		return body_stream(x, str_make(bytes, len), code) ? len : 0;
	x->last_byte = monotonic_now();
	if (total > t->limit)
		x->cut = CUT_TOO_LARGE;
	else if (total > ALLOWANCE && total > x->charged &&
	    !budget_fits(x->budget, len))
		x->cut = CUT_NO_ROOM;
	if (x->cut != CUT_NOT)
		return 0;
	buf_add(&t->body, str_make(bytes, len));
	if (total > x->charged) {
		x->budget->receiving += total - x->charged;
		x->charged = total;
	}
	return len;
}

/* Seconds or a date.  Negative if it is neither. */
static int64_t
retry_after_read(struct str value)
{
	uint64_t seconds = MAX_RETRY_AFTER;
	size_t digits = 0;
	time_t when;
	char *date;

	while (digits < value.len && ascii_is_digit(value.ptr[digits]))
		digits++;
	if (digits > 0 && digits == value.len) {
		str_to_uint(value, MAX_RETRY_AFTER, &seconds);
		return (int64_t)seconds * SECOND;
	}
	date = str_dup(value);
	when = curl.getdate(date, NULL);
	free(date);
	if (when < 0)
		return -1;
	when -= time(NULL);
	return (when < MAX_RETRY_AFTER ? when : MAX_RETRY_AFTER) * SECOND;
}

static bool
etag_is_sound(struct str etag)
{
	for (size_t i = 0; i < etag.len; i++)
		if (etag.ptr[i] <= ' ' || etag.ptr[i] > '~')
			return false;
	return etag.len <= MAX_ETAG;
}

static size_t
on_header(char *bytes, size_t one, size_t len, void *arg)
{
	struct exchange *x = arg;
	struct str line = str_make(bytes, len);

	(void)one;
	if (str_take_ci(&line, "etag:")) {
		if (etag_is_sound(str_trim(line)))
			buf_set(&x->etag, str_trim(line));
	} else if (str_take_ci(&line, "retry-after:")) {
		x->report.retry_after = retry_after_read(str_trim(line));
	} else if (str_take_ci(&line, "content-type:")) {
		x->transfer->html = str_starts_ci(str_trim(line), "text/html");
	} else if (str_starts_ci(line, "cf-mitigated:")) {
		x->challenge = true;
	}
	return overhead_add(x, len) ? len : 0;
}

static bool
address_allow(struct exchange *x, const char *address)
{
	if (!address_is_public(address))
		x->address_refused = true;
	return address_is_public(address);
}

static curl_socket_t
on_socket(void *arg, curlsocktype purpose, struct curl_sockaddr *to)
{
	char address[NI_MAXHOST];

	(void)purpose;
	if (getnameinfo(&to->addr, to->addrlen, address, sizeof(address), NULL,
		0, NI_NUMERICHOST) != 0 ||
	    !address_allow(arg, address))
		return CURL_SOCKET_BAD;
	return socket(to->family, to->socktype, to->protocol);
}

#if LIBCURL_VERSION_NUM >= 0x075000
/* A connection that was opened for a source of the user's may be reused. */
static int
on_connected(
    void *arg, char *remote, char *local, int remote_port, int local_port)
{
	(void)local;
	(void)remote_port;
	(void)local_port;
	return address_allow(arg, remote) ? CURL_PREREQFUNC_OK
					  : CURL_PREREQFUNC_ABORT;
}
#endif

static bool
proxy_is_set(void)
{
	static const char *const names[] = { "https_proxy", "HTTPS_PROXY",
		"all_proxy", "ALL_PROXY" };

	for (size_t i = 0; i < COUNT(names); i++)
		if (str_from(getenv(names[i])).len > 0)
			return true;
	return false;
}

/*
 * Behind a proxy the socket leads to the proxy, so only a literal address can
 * be judged; and nothing may go round the proxy unjudged.
 */
static bool
address_rule_apply(struct exchange *x)
{
	struct buf host = { 0 };
	bool private;

	text_add_unpercent(&host, url_host(buf_str(&x->url)));
	private = host_is_private(buf_cstr(&host));
	buf_free(&host);
	if (private)
		return false;
	if (proxy_is_set())
		return curl.easy_setopt(x->easy, CURLOPT_NOPROXY, "") ==
		    CURLE_OK;
	curl.easy_setopt(x->easy, CURLOPT_OPENSOCKETFUNCTION, on_socket);
	curl.easy_setopt(x->easy, CURLOPT_OPENSOCKETDATA, x);
#if LIBCURL_VERSION_NUM >= 0x075000
	curl.easy_setopt(x->easy, CURLOPT_PREREQDATA, x);
	if (curl.easy_setopt(x->easy, CURLOPT_PREREQFUNCTION, on_connected) ==
	    CURLE_OK)
		return true;
#endif
	return curl.easy_setopt(x->easy, CURLOPT_FRESH_CONNECT, 1L) == CURLE_OK;
}

static void
header_add(struct exchange *x, const char *line)
{
	if ((x->headers = curl.slist_append(x->headers, line)) == NULL)
		alloc_fail();
}

static void
headers_set(struct exchange *x)
{
	struct transfer *t = x->transfer;
	char line[MAX_ETAG + 32];

	curl.slist_free_all(x->headers);
	x->headers = NULL;
	if (t->etag.len > 0) {
		snprintf(line, sizeof(line), "If-None-Match: %.*s",
		    STR_ARG(buf_str(&t->etag)));
		header_add(x, line);
	}
	if (t->delivered > 0) {
		snprintf(line, sizeof(line), "Range: bytes=%zu-", t->delivered);
		header_add(x, line);
	}
	if (t->secret != NULL &&
	    str_eq(url_origin(buf_str(&x->url)), url_origin(buf_str(&t->url))))
		header_add(x, t->secret);
	curl.easy_setopt(x->easy, CURLOPT_HTTPHEADER, x->headers);
}

/* Redirects are left off: redirect_follow must see each hop. */
static bool
request_prepare(struct exchange *x, int64_t time_left)
{
	const struct transfer *t = x->transfer;
	CURL *easy = x->easy;

	curl.easy_reset(easy);
	curl.easy_setopt(easy, CURLOPT_URL, buf_cstr(&x->url));
	curl.easy_setopt(easy, CURLOPT_PRIVATE, x);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, x->reason);
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_USERAGENT, USER_AGENT);
	curl.easy_setopt(
	    easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
	/*
	 * From 8.23, libcurl makes a request that waits for an HTTP/1.1
	 * connection wait for its first answer, which may never come.
	 */
	curl.easy_setopt(easy, CURLOPT_PIPEWAIT, (long)t->host->multiplexes);
	if (t->sink == NULL) {
		curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
		curl.easy_setopt(easy, CURLOPT_TIMEOUT_MS,
		    (long)(time_left > MILLISECOND ? time_left / MILLISECOND
						   : 1));
	}
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, x);
	curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl.easy_setopt(easy, CURLOPT_HEADERDATA, x);
	if (x->options->cacert != NULL) {
		curl.easy_setopt(easy, CURLOPT_CAINFO, x->options->cacert);
		curl.easy_setopt(easy, CURLOPT_CAPATH, (char *)NULL);
	}
	headers_set(x);
	return !t->policy->public_only || address_rule_apply(x);
}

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
ended(struct exchange *x, enum transfer_outcome outcome,
    enum error_class error_class)
{
	/* Where a redirect leads says nothing against the host that gave it. */
	if (x->redirects > 0 && error_class == ERROR_UNUSABLE)
		error_class = ERROR_FINAL;
	if (x->redirects > 0 && error_class == ERROR_UNREACHABLE)
		error_class = ERROR_TRANSIENT;
	if (error_class != ERROR_THROTTLED)
		x->report.retry_after = -1;
	x->report.error_class = error_class;
	x->transfer->retry_after = x->report.retry_after;
	x->transfer->outcome = outcome;
	return EXCHANGE_ENDED;
}

static enum exchange_step
address_refused(struct exchange *x)
{
	return FAIL(x, ERROR_UNUSABLE,
	    "%.*s is not a public address; '--hints any' allows it",
	    STR_ARG(url_host(buf_str(&x->url))));
}

static enum exchange_step
hop_begin(struct exchange *x)
{
	x->transfer->body.len = x->etag.len = x->overhead = x->position = 0;
	x->transfer->code = 0;
	x->transfer->html = false;
	x->report.retry_after = -1;
	x->cut = CUT_NOT;
	x->address_refused = x->challenge = false;
	x->reason[0] = '\0';
	if (!request_prepare(
		x, x->report.started + x->timeout - monotonic_now()))
		return address_refused(x);
	return EXCHANGE_RUN;
}

enum exchange_step
exchange_begin(struct exchange *x, struct transfer *transfer)
{
	x->transfer = transfer;
	x->timeout = x->options->timeout *
	    (transfer->timeout_factor > 0 ? transfer->timeout_factor : 1);
	x->report.started = x->last_byte = monotonic_now();
	x->report.arriving = false;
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

bool
exchange_is_stalled(const struct exchange *x, int64_t now)
{
	return x->transfer->sink != NULL && now - x->last_byte > x->timeout;
}

enum exchange_step
exchange_give_up(struct exchange *x)
{
	return FAIL(x, ERROR_LATE, "no answer within %d s; try again later",
	    LIMIT_SHORT_WAIT_SECONDS);
}

static enum exchange_step
redirect_follow(struct exchange *x)
{
	char *to = NULL;

	curl.easy_getinfo(x->easy, CURLINFO_REDIRECT_URL, &to);
	if (to == NULL)
		return FAIL(x, ERROR_FINAL, "HTTP %ld, with nowhere to go",
		    x->transfer->code);
	if (!url_is_https(str_from(to)))
		return FAIL(x, ERROR_FINAL,
		    "refused a redirect that leaves HTTPS, to %.*s",
		    STR_ARG(url_origin(str_from(to))));
	if (x->redirects == LIMIT_REDIRECTS)
		return FAIL(
		    x, ERROR_FINAL, "more than %d redirects", LIMIT_REDIRECTS);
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

static bool
is_throttling(const struct transfer *t)
{
	bool arxiv = t->policy->pace_path != NULL;

	return t->code == 429 || t->code == 503 ||
	    (t->code == 403 && (arxiv || t->policy->forbidden_throttles)) ||
	    (t->code == 406 && arxiv) ||
	    (arxiv &&
		str_starts_ci(str_trim(buf_str(&t->body)), "Rate exceeded"));
}

static enum exchange_step
throttling_judge(struct exchange *x)
{
	struct transfer *t = x->transfer;
	int64_t seconds = x->report.retry_after / SECOND;

	if (t->code == 200) {
		t->code = 429;
		return FAIL(x, ERROR_THROTTLED,
		    "it answered \"Rate exceeded\"; try again later");
	}
	if (seconds > LIMIT_RETRY_AFTER_SECONDS)
		return FAIL(x, ERROR_THROTTLED,
		    "HTTP %ld, with a Retry-After of over %d s (%lld s); try again later",
		    t->code, LIMIT_RETRY_AFTER_SECONDS, (long long)seconds);
	return FAIL(x, ERROR_THROTTLED, "HTTP %ld; try again later%s", t->code,
	    t->policy->optional || t->policy->pace_path != NULL
		? ""
		: ", or with a lower --rate");
}

static enum exchange_step
answer_judge(struct exchange *x)
{
	struct transfer *t = x->transfer;

	if (x->challenge)
		return FAIL(x, ERROR_THROTTLED,
		    "HTTP %ld, with a challenge that is meant for browsers; try again later, or from another network",
		    t->code);
	if (is_throttling(t))
		return throttling_judge(x);
	if (t->code == 200 && body_is_cut(x))
		return FAIL(x, ERROR_TRANSIENT, "the answer was cut short");
	if (code_is_body(t, t->code)) {
		buf_set(&t->etag, buf_str(&x->etag));
		return ended(x, TRANSFER_BODY, ERROR_NONE);
	}
	if (t->code == 304 && t->etag.len > 0)
		return ended(x, TRANSFER_UNCHANGED, ERROR_NONE);
	if (t->code >= 300 && t->code < 400)
		return redirect_follow(x);
	if (t->code == 408 || t->code >= 500)
		return FAIL(
		    x, ERROR_TRANSIENT, "HTTP %ld; try again later", t->code);
	if (t->code < 400)
		return FAIL(
		    x, ERROR_FINAL, "HTTP %ld; try again later", t->code);
	error_set(&t->error, STATUS_NETWORK, "HTTP %ld", t->code);
	return ended(x, TRANSFER_REFUSED, ERROR_NONE);
}

static enum exchange_step
failure_judge(struct exchange *x, CURLcode result)
{
	const char *why =
	    x->reason[0] != '\0' ? x->reason : curl.easy_strerror(result);

	switch (result) {
	case CURLE_OPERATION_TIMEDOUT:
		x->report.arriving =
		    x->last_byte > x->report.started + x->timeout / 2 &&
		    x->transfer->sink == NULL;
		return FAIL(x, ERROR_TIMEOUT,
		    "timed out after %g s; try again, or raise --timeout",
		    (double)x->timeout / SECOND);
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
		return FAIL(x, ERROR_UNREACHABLE,
		    "%s; check the address and the network", why);
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return FAIL(x, ERROR_UNUSABLE,
		    "%s; give the certificate's authority with --cacert", why);
	case CURLE_URL_MALFORMAT:
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_BAD_CONTENT_ENCODING:
		return FAIL(x, ERROR_FINAL, "%s", why);
	default:
		return FAIL(x, ERROR_TRANSIENT, "%s; try again", why);
	}
}

enum exchange_step
exchange_resume(struct exchange *x, CURLcode result)
{
	struct transfer *t = x->transfer;

	curl.easy_getinfo(x->easy, CURLINFO_RESPONSE_CODE, &t->code);
	/* A long download may break any number of times, if it gets on. */
	if (t->code == 206 && x->position >= MIB)
		t->failures = t->timeouts = 0;
	switch (x->cut) {
	case CUT_NO_ROOM:
		return EXCHANGE_NO_ROOM;
	case CUT_TOO_LARGE:
		transfer_too_large(t);
		return ended(x, TRANSFER_TOO_LARGE, ERROR_FINAL);
	case CUT_BY_SINK:
		return FAIL(x, ERROR_FINAL, "%s", strerror(ECANCELED));
	case CUT_OVERHEAD:
		/* An error page need not be read for its status to count. */
		return t->code >= 300 || x->challenge
		    ? answer_judge(x)
		    : FAIL(x, ERROR_FINAL, "the headers never end");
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
