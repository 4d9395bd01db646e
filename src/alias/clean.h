/* Undoes what PDFs, web pages, TeX and keyboards do to single characters. */

#ifndef PITH_ALIAS_CLEAN_H
#define PITH_ALIAS_CLEAN_H

#include "base/buf.h"
#include "base/error.h"

/*
 * Appends text trimmed, with invisible characters and TeX escapes removed, and
 * each run of spaces made one.  Ligatures and typographic or full-width forms
 * become ASCII, which sets *mended.  Fails on empty text, malformed UTF-8 and
 * control characters.
 */
enum status clean_text(
    struct str text, struct buf *out, bool *mended, struct error *err);

/* Whether c, which may be -1, is white space or invisible. */
bool clean_is_blank(int32_t c);

#endif
