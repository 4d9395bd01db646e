/*
 * One attempt at one transfer: the HTTP requests, and what their ending means.
 */

#ifndef PITH_NET_EXCHANGE_H
#define PITH_NET_EXCHANGE_H

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "net/host.h"

/*
 * libcurl is loaded on first use, since linking it would make a cached look-up
 * ten times slower.  These are the functions that are taken from it.
 */
/* clang-format off */
#define LIBCURL_FUNCTIONS(X) \
	X(global_init) X(global_cleanup) X(getdate) \
	X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) \
	X(easy_getinfo) X(easy_strerror) \
	X(multi_init) X(multi_cleanup) X(multi_setopt) X(multi_add_handle) \
	X(multi_remove_handle) X(multi_perform) X(multi_poll) \
	X(multi_info_read) X(slist_append) X(slist_free_all)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): name is being declared */
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name;

extern struct libcurl {
	LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} curl;

/* Fills in curl.  Each success is paired with a curl.global_cleanup(). */
enum status libcurl_load(struct error *err);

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
	int64_t timeout;
	struct buf url; /* of the present hop */
	unsigned redirects;
	size_t charged;  /* to the budget */
	size_t overhead; /* headers, and bodies that are thrown away */

	size_t position;   /* in a streamed body */
	int64_t last_byte; /* when the body last grew; at first, the start */
	bool challenge;    /* the answer is a test for browsers */

	struct curl_slist *headers;
	struct buf etag;
	enum {
		CUT_NOT,
		CUT_TOO_LARGE,
		CUT_NO_ROOM,
		CUT_OVERHEAD,
		CUT_BY_SINK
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

/* Whether a streamed body, which libcurl does not time, has fallen silent. */
bool exchange_is_stalled(const struct exchange *x, int64_t now);

/* Reads a file:// URL, which needs no libcurl, and fills in the answer. */
void exchange_local(struct transfer *transfer);

/* Ends an attempt that outlasted its short wait, and has left libcurl. */
enum exchange_step exchange_give_up(struct exchange *x);

#endif
