/* Finds the identifier in a link.  Links are read, never visited. */

#ifndef PITH_ALIAS_LINK_H
#define PITH_ALIAS_LINK_H

#include "alias/wrap.h"
#include "base/buf.h"
#include "base/error.h"

/* Whether s is a link, with or without a scheme. */
bool link_is(struct str s);

/*
 * Appends the part of the link s that should be an identifier, and sets *label
 * to its kind.  The path is percent-decoded if decode is set.  Fails if the
 * host and path are of no known kind.
 */
enum status link_read(struct str s, bool decode, struct buf *out,
    enum label *label, struct error *err);

/* If s leads to another through a proxy or a login, appends that other. */
bool link_unwrap(struct str s, struct buf *out);

#endif
