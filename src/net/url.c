/* Taking URLs apart, and telling public addresses from private ones. */

#include <sys/socket.h>

#include <arpa/inet.h>
#include <netinet/in.h>

#include "base/text.h"
#include "net/url.h"

static size_t
scheme_length(struct str url)
{
	size_t at = str_find(url, STR("://"));

	return at < url.len ? at + 3 : 0;
}

struct str
url_origin(struct str url)
{
	size_t n = scheme_length(url);

	while (n < url.len && url.ptr[n] != '/' && url.ptr[n] != '?' &&
	    url.ptr[n] != '#')
		n++;
	return str_head(url, n);
}

/* Where the host starts, past any user name and password. */
static size_t
host_offset(struct str url)
{
	size_t start = scheme_length(url), n = url_origin(url).len;

	while (n > start && url.ptr[n - 1] != '@')
		n--;
	return n;
}

struct str
url_host(struct str url)
{
	struct str host = str_skip(url_origin(url), host_offset(url));
	size_t bracket = str_find_byte(host, ']');

	return str_head(
	    host, bracket < host.len ? bracket + 1 : str_find_byte(host, ':'));
}

bool
url_is_https(struct str url)
{
	return str_starts_ci(url, "https://") && url_host(url).len > 0;
}

bool
url_is_file(struct str url)
{
	return str_starts_ci(url, "file:///") ||
	    str_starts_ci(url, "file://localhost/");
}

void
url_file_path(struct str url, struct buf *path)
{
	text_add_unpercent(path, str_skip(url, url_origin(url).len));
}

void
url_add_public(struct buf *out, struct str url)
{
	buf_add(out, str_head(url, scheme_length(url)));
	buf_add(out, str_skip(url, host_offset(url)));
}

struct range {
	uint8_t prefix[16];
	unsigned bits;
};

static const struct range special4[] = {
	{ { 0 }, 8 },             /* this host */
	{ { 10 }, 8 },            /* private */
	{ { 100, 64 }, 10 },      /* carrier-grade NAT */
	{ { 127 }, 8 },           /* loopback */
	{ { 169, 254 }, 16 },     /* link-local */
	{ { 172, 16 }, 12 },      /* private */
	{ { 192, 0, 0 }, 24 },    /* protocol assignments */
	{ { 192, 0, 2 }, 24 },    /* documentation */
	{ { 192, 168 }, 16 },     /* private */
	{ { 198, 18 }, 15 },      /* benchmarking */
	{ { 198, 51, 100 }, 24 }, /* documentation */
	{ { 203, 0, 113 }, 24 },  /* documentation */
	{ { 224 }, 3 },           /* multicast, reserved, broadcast */
};

static const struct range global6 = { { 0x20 }, 3 };
static const struct range teredo = { { 0x20, 0x01, 0, 0 }, 32 };
static const struct range documentation6 = { { 0x20, 0x01, 0x0d, 0xb8 }, 32 };

/* These carry an IPv4 address straight after their prefix. */
static const struct range wrappers[] = {
	{ { [10] = 0xff, 0xff }, 96 },   /* mapped */
	{ { 0, 0x64, 0xff, 0x9b }, 96 }, /* NAT64 */
	{ { 0x20, 0x02 }, 16 },          /* 6to4 */
};

static bool
range_holds(const struct range *range, const uint8_t *address)
{
	unsigned whole = range->bits / 8, rest = range->bits % 8;

	return memcmp(address, range->prefix, whole) == 0 &&
	    (rest == 0 ||
		(address[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static bool
is_public4(const uint8_t *address)
{
	for (size_t i = 0; i < COUNT(special4); i++)
		if (range_holds(&special4[i], address))
			return false;
	return true;
}

static bool
is_public6(const uint8_t *address)
{
	for (size_t i = 0; i < COUNT(wrappers); i++)
		if (range_holds(&wrappers[i], address))
			return is_public4(address + wrappers[i].bits / 8);
	return range_holds(&global6, address) &&
	    !range_holds(&teredo, address) &&
	    !range_holds(&documentation6, address);
}

/* 1 if public, 0 if not, and -1 if text is no address. */
static int
classify(const char *text)
{
	char bare[INET6_ADDRSTRLEN];
	uint8_t address[16];
	size_t len;

	text += text[0] == '[';
	if ((len = strcspn(text, "%]")) >= sizeof(bare))
		return -1;
	memcpy(bare, text, len);
	bare[len] = '\0';
	if (inet_pton(AF_INET, bare, address) == 1)
		return is_public4(address);
	return inet_pton(AF_INET6, bare, address) == 1 ? is_public6(address)
						       : -1;
}

bool
address_is_public(const char *text)
{
	return classify(text) == 1;
}

bool
host_is_private(const char *host)
{
	struct str name = str_from(host), label;
	int kind = classify(host);

	if (kind >= 0)
		return kind == 0;
	if (str_ends_ci(name, "."))
		name.len--;
	do
		label = str_cut(&name, '.');
	while (name.len > 0);
	/* No real name ends in a number: that is an address in disguise. */
	return str_is_ci(label, "localhost") || label.len == 0 ||
	    ascii_is_digit(label.ptr[0]);
}
