/*
 * Puts a cached record into a mirror, under each alias that would resolve to it
 * here.
 */

#ifndef PITH_MIRROR_EXPORT_H
#define PITH_MIRROR_EXPORT_H

#include "mirror/tree.h"
#include "resolve/lookup.h"

/* An alias that no path can spell is left out, with a warning. */
enum status publish_record(struct tree *tree, struct store *store,
    const struct digest *digest, struct error *err);

#endif
