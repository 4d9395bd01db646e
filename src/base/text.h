/* UTF-8, and the escaping that keeps foreign text from becoming syntax. */

#ifndef PITH_BASE_TEXT_H
#define PITH_BASE_TEXT_H

#include "base/buf.h"

/*
 * Removes the first character of *s, which is not empty, and returns it.  For
 * malformed UTF-8, removes one byte and returns -1.
 */
int32_t text_next(struct str *s);

void text_add_char(struct buf *out, int32_t c);
bool text_is_ascii(struct str s);

/* How many leading bytes are printable ASCII other than '"' and '\'. */
size_t text_plain_span(struct str s);

/*
 * Appends s in quotes, and returns true, if it is one such span and not empty.
 */
bool text_add_quoted_plain(struct buf *out, struct str s);

/* Unicode white space, as Python's str.split() knows it. */
bool text_is_space(int32_t c);

/* Drops a leading UTF-8 byte order mark. */
struct str text_skip_bom(struct str s);

/* Appends s trimmed, with each run of white space made one space. */
void text_collapse(struct buf *out, struct str s);

/*
 * Appends s for a terminal or a TSV cell: controls, direction overrides and
 * malformed bytes become backslash escapes.
 */
void text_add_visible(struct buf *out, struct str s);

/* Appends s as a quoted JSON string, with the same characters escaped. */
void text_add_json(struct buf *out, struct str s);

/* Appends s percent-encoded, but for unreserved bytes and those in keep. */
void text_add_percent(struct buf *out, struct str s, const char *keep);

/* Appends s with each well-formed %XX decoded. */
void text_add_unpercent(struct buf *out, struct str s);

/* Writes 2 * len lower-case hex digits, and no NUL. */
void text_hex(char *hex, const void *bytes, size_t len);

/* The value of a hex digit, or -1. */
int text_hex_value(int c);

#endif
