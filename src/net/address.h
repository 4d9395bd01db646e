/* Which addresses a signed hint may lead to.  Pure functions. */

#ifndef PITH_NET_ADDRESS_H
#define PITH_NET_ADDRESS_H

#include <stdbool.h>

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
