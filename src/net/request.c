/* Setting libcurl up for one request, and the callbacks that bound it. */
#include <netdb.h>
#include <stdlib.h>
#include <time.h>

#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "net/address.h"
#include "net/exchange.h"
#include "net/url.h"

#define USER_AGENT "pith/" PACKAGE_VERSION

/* A body may be this large whatever is left of the budget. */
#define ALLOWANCE (64 * KIB)
#define MAX_OVERHEAD (256 * KIB)
#define MAX_ETAG 200
#define MAX_RETRY_AFTER 86400

bool
budget_fits(const struct budget *budget, size_t more)
{
	return budget->receiving + budget->held + more <= LIMIT_BYTES_IN_FLIGHT;
}

static bool
overhead_add(struct exchange *x, size_t len)
{
	x->overhead += len;
	if (x->overhead > MAX_OVERHEAD)
		x->cut = CUT_OVERHEAD;
	return x->cut == CUT_NOT;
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
	if (code != 200)
		return overhead_add(x, len) ? len : 0;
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
condition_set(struct exchange *x)
{
	curl.slist_free_all(x->headers);
	x->headers = NULL;
	if (x->transfer->etag.len > 0) {
		char *line = xasprintf(
		    "If-None-Match: %s", buf_cstr(&x->transfer->etag));

		x->headers = curl.slist_append(NULL, line);
		free(line);
	}
	curl.easy_setopt(x->easy, CURLOPT_HTTPHEADER, x->headers);
}

/* Redirects are left off: exchange.c follows them, and so sees each hop. */
bool
request_prepare(struct exchange *x, int64_t time_left)
{
	CURL *easy = x->easy;

	curl.easy_reset(easy);
	curl.easy_setopt(easy, CURLOPT_URL, buf_cstr(&x->url));
	curl.easy_setopt(easy, CURLOPT_PRIVATE, x);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, x->reason);
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_USERAGENT, USER_AGENT);
	curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
	curl.easy_setopt(
	    easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
	curl.easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
	curl.easy_setopt(easy, CURLOPT_TIMEOUT_MS,
	    (long)(time_left > MILLISECOND ? time_left / MILLISECOND : 1));
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, x);
	curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl.easy_setopt(easy, CURLOPT_HEADERDATA, x);
	if (x->options->cacert != NULL) {
		curl.easy_setopt(easy, CURLOPT_CAINFO, x->options->cacert);
		curl.easy_setopt(easy, CURLOPT_CAPATH, (char *)NULL);
	}
	condition_set(x);
	return !x->transfer->policy->public_only || address_rule_apply(x);
}
