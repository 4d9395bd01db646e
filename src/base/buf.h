/* Growing byte buffers.  A zeroed struct buf is an empty one. */

#ifndef PITH_BASE_BUF_H
#define PITH_BASE_BUF_H

#include <assert.h>

#include "base/alloc.h"
#include "base/str.h"

struct buf {
	char *ptr;
	size_t len;
	size_t cap;
};

void buf_grow(struct buf *buf, size_t extra);
void buf_free(struct buf *buf);

/* Makes room for extra bytes and returns it.  The caller advances len. */
static inline char *
buf_reserve(struct buf *buf, size_t extra)
{
	if (buf->ptr == NULL || extra > buf->cap - buf->len)
		buf_grow(buf, extra);
	return buf->ptr + buf->len;
}

static inline void
buf_add(struct buf *buf, struct str s)
{
	if (s.len == 0)
		return;
	assert(s.ptr != NULL);
	memcpy(buf_reserve(buf, s.len), s.ptr, s.len);
	buf->len += s.len;
}

static inline void
buf_add_cstr(struct buf *buf, const char *s)
{
	buf_add(buf, str_make(s, strlen(s)));
}

static inline void
buf_add_byte(struct buf *buf, char c)
{
	*buf_reserve(buf, 1) = c;
	buf->len++;
}

/* Replaces the contents with s, which must lie elsewhere. */
static inline void
buf_set(struct buf *buf, struct str s)
{
	buf->len = 0;
	buf_add(buf, s);
}

/* The contents, valid until the buffer next changes. */
static inline struct str
buf_str(const struct buf *buf)
{
	return str_make(buf->ptr != NULL ? buf->ptr : "", buf->len);
}

/*
 * Copies the strings into storage, which is overwritten, and points them at
 * their copies.  An absent string stays absent.
 */
void buf_keep_all(
    struct buf *storage, struct str *const *strings, size_t count);

const char *buf_cstr(struct buf *buf);

void buf_add_uint(struct buf *buf, uint64_t n);
void buf_printf(struct buf *buf, const char *fmt, ...) PRINTF_LIKE(2, 3);

/* Removes the first n bytes. */
void buf_drop(struct buf *buf, size_t n);

#endif
