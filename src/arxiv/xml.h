/* expat, in bounded memory and with no DTD. */

#ifndef PITH_ARXIV_XML_H
#define PITH_ARXIV_XML_H

#include "base/error.h"
#include "base/str.h"

#define XML_MAX_DEPTH 32

/*
 * Names come without their namespace prefix, and text as UTF-8, in pieces.
 * When open or close fails, nothing more is called.
 */
struct xml_handler {
	enum status (*open)(const char *name, const char **attributes,
	    void *arg, struct error *err);
	enum status (*close)(void *arg, struct error *err);
	void (*text)(struct str text, void *arg);
};

/*
 * Its own failures are STATUS_NETWORK, as XML only ever comes from there.  With
 * no handler, it only checks that xml is well formed.
 */
enum status xml_read(struct str xml, const struct xml_handler *handler,
    void *arg, struct error *err);

/* STR_NONE if there is no such attribute. */
struct str xml_attribute(const char **attributes, const char *name);

#endif
