/*
 * One attempt at one transfer: the HTTP requests, and what their ending means.
 */

#ifndef PITH_NET_EXCHANGE_H
#define PITH_NET_EXCHANGE_H

#include "net/host.h"
#include "net/libcurl.h"

/* The bytes of bodies, shared by all attempts. */
struct budget {
	size_t receiving;
	size_t retained; /* by the caller */
};

bool budget_fits(const struct budget *budget, size_t more);

struct exchange {
	struct exchange *next;
	CURL *easy;
	const struct net_options *options;
	struct budget *budget;

	struct transfer *transfer; /* NULL while it is idle */
	struct report report;
	struct buf url; /* of the present hop */
	unsigned redirects;
	size_t charged;  /* to the budget */
	size_t overhead; /* headers, and bodies that are thrown away */

	struct curl_slist *headers;
	struct buf etag;
	enum {
		CUT_NOT,
		CUT_TOO_LARGE,
		CUT_NO_ROOM,
		CUT_OVERHEAD
	} cut; /* why we stopped it ourselves */
	bool address_refused;
	char reason[CURL_ERROR_SIZE];
};

enum exchange_step {
	EXCHANGE_RUN,    /* easy is ready to be run */
	EXCHANGE_ENDED,  /* transfer and report are filled in */
	EXCHANGE_NO_ROOM /* the body outgrew what the budget had left */
};

struct exchange *exchange_new(
    const struct net_options *options, struct budget *budget);
void exchange_free(struct exchange *x);

enum exchange_step exchange_begin(
    struct exchange *x, struct transfer *transfer);

/* Takes libcurl's result for the present hop. */
enum exchange_step exchange_resume(struct exchange *x, CURLcode result);

/* Returns the attempt's share of the budget. */
void exchange_end(struct exchange *x);

/* Fills in the answer for a body past its limit, from any kind of URL. */
void transfer_too_large(struct transfer *transfer);

#endif
