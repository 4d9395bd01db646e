/*
 * libcurl, loaded on first use: linking it would cost a cached look-up ten
 * times over.
 */

#ifndef PITH_NET_LIBCURL_H
#define PITH_NET_LIBCURL_H

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/error.h"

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

#endif
