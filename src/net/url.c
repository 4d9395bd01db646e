#include "net/url.h"
#include "base/text.h"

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
