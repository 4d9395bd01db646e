/* The parts of the growing buffer that are not worth inlining. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"

void
buf_grow(struct buf *buf, size_t extra)
{
	size_t cap = buf->cap < 64 ? 64 : buf->cap + buf->cap / 2;

	if (extra > SIZE_MAX / 2 - buf->len)
		alloc_fail();
	if (cap < buf->len + extra)
		cap = buf->len + extra;
	buf->ptr = xreallocarray(buf->ptr, cap, 1);
	buf->cap = cap;
}

void
buf_free(struct buf *buf)
{
	free(buf->ptr);
	*buf = (struct buf){ 0 };
}

const char *
buf_cstr(struct buf *buf)
{
	*buf_reserve(buf, 1) = '\0';
	return buf->ptr;
}

void
buf_add_uint(struct buf *buf, uint64_t n)
{
	char digits[20];
	size_t at = sizeof(digits);

	if (n < 10) {
		buf_add_byte(buf, (char)('0' + n));
		return;
	}
	do
		digits[--at] = (char)('0' + n % 10);
	while ((n /= 10) > 0);
	buf_add(buf, str_make(digits + at, sizeof(digits) - at));
}

void
buf_printf(struct buf *buf, const char *fmt, ...)
{
	size_t room = 128;
	va_list ap;

	for (;;) {
		int n;

		va_start(ap, fmt);
		n = vsnprintf(buf_reserve(buf, room), room, fmt, ap);
		va_end(ap);
		if (n < 0)
			alloc_fail();
		if ((size_t)n < room) {
			buf->len += (size_t)n;
			return;
		}
		room = (size_t)n + 1;
	}
}

void
buf_drop(struct buf *buf, size_t n)
{
	if (n > 0 && n < buf->len)
		memmove(buf->ptr, buf->ptr + n, buf->len - n);
	buf->len -= n;
}

void
buf_keep_all(struct buf *storage, struct str *const *strings, size_t count)
{
	size_t size = 0;
	char *to;

	for (size_t i = 0; i < count; i++)
		size += strings[i]->len;
	storage->len = 0;
	to = buf_reserve(storage, size);
	storage->len = size;
	for (size_t i = 0; i < count; i++)
		if (strings[i]->ptr != NULL) {
			strings[i]->ptr =
			    memcpy(to, strings[i]->ptr, strings[i]->len);
			to += strings[i]->len;
		}
}
