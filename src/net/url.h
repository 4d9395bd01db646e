/* The little that pith needs to know about URLs without loading libcurl. */

#ifndef PITH_NET_URL_H
#define PITH_NET_URL_H

#include "base/buf.h"

/* The scheme, host and port. */
struct str url_origin(struct str url);

/* The host alone; an IPv6 address keeps its brackets. */
struct str url_host(struct str url);

bool url_is_https(struct str url);
bool url_is_file(struct str url);

/* Appends the path that a file:// URL names. */
void url_file_path(struct str url, struct buf *path);

/* Appends url without any user name and password, for showing. */
void url_add_public(struct buf *out, struct str url);

/*
 * Whether text is an IPv4 or IPv6 address, perhaps in brackets or with a zone,
 * that belongs to the public Internet.  Anything that is no address is not.
 */
bool address_is_public(const char *text);

/*
 * Whether a URL's host is a literal address that is not public, or "localhost".
 */
bool host_is_private(const char *host);

#endif
