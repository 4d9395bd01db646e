/* Transfers from file:// URLs, which need no libcurl. */

#ifndef PITH_NET_LOCAL_H
#define PITH_NET_LOCAL_H

#include "net/net.h"

/* Reads the file and fills in the answer. */
void local_get(struct transfer *transfer);

/* Fills in the answer for a body past its limit, from any kind of URL. */
void transfer_too_large(struct transfer *transfer);

#endif
