/* Loads libcurl at run time. */

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#include "net/libcurl.h"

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
