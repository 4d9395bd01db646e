/* Recognises a file's format by its content. */

#ifndef PITH_REFLIST_SNIFF_H
#define PITH_REFLIST_SNIFF_H

#include "reflist/format.h"

/*
 * Sets *format, unless more text is needed, and leaves the source where that
 * format should start.  Fails with STATUS_INVALID if the file is of no use in
 * this mode.  column is the user's choice, or is absent.
 */
enum status sniff(struct reading *reading, enum reader_mode mode,
    struct str column, const struct format **format, struct error *err);

#endif
