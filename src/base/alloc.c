/* Allocation that ends the program rather than return NULL. */

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"

_Noreturn void
alloc_fail(void)
{
	report_fatal("out of memory; what was stored is kept");
}

static void *
checked(void *ptr)
{
	if (ptr == NULL)
		alloc_fail();
	return ptr;
}

void *
xmalloc(size_t size)
{
	return checked(malloc(size > 0 ? size : 1));
}

void *
xcalloc(size_t count, size_t size)
{
	return checked(calloc(count > 0 ? count : 1, size));
}

void *
xreallocarray(void *ptr, size_t count, size_t size)
{
	if (count == 0)
		count = 1;
	if (size == 0 || count > SIZE_MAX / size)
		alloc_fail();
	return checked(realloc(ptr, count * size));
}

char *
xstrdup(const char *s)
{
	return checked(strdup(s));
}

char *
xasprintf(const char *fmt, ...)
{
	va_list ap;
	char *s;
	int n;

	va_start(ap, fmt);
	n = vasprintf(&s, fmt, ap);
	va_end(ap);
	return checked(n < 0 ? NULL : s);
}
