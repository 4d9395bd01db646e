#include <search.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/limits.h"
#include "reflist/macros.h"

struct macro {
	struct macro *older;
	struct str name, value; /* both lie in text */
	char text[];
};

static int
macro_compare(const void *left, const void *right)
{
	struct str a = ((const struct macro *)left)->name;
	struct str b = ((const struct macro *)right)->name;

	if (a.len != b.len)
		return a.len < b.len ? -1 : 1;
	for (size_t i = 0; i < a.len; i++)
		if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i]))
			return ascii_lower(a.ptr[i]) - ascii_lower(b.ptr[i]);
	return 0;
}

bool
macros_define(struct macros *macros, struct str name, struct str value)
{
	size_t size = sizeof(struct macro) + name.len + value.len;
	struct macro key = { .name = name }, *macro;

	/* Whatever happens next, the old value no longer holds. */
	tdelete(&key, &macros->tree, macro_compare);
	if (value.len > LIMIT_ALIAS_BYTES ||
	    size > LIMIT_ENTRY_BYTES - macros->bytes)
		return false;
	macro = xmalloc(size);
	memcpy(macro->text, name.ptr, name.len);
	memcpy(macro->text + name.len, value.ptr, value.len);
	macro->name = str_make(macro->text, name.len);
	macro->value = str_make(macro->text + name.len, value.len);
	macro->older = macros->newest;
	macros->newest = macro;
	macros->bytes += size;
	if (tsearch(macro, &macros->tree, macro_compare) == NULL)
		alloc_fail();
	return true;
}

struct str
macros_expand(const struct macros *macros, struct str name)
{
	struct macro key = { .name = name };
	struct macro *const *found = tfind(&key, &macros->tree, macro_compare);

	return found != NULL ? (*found)->value : name;
}

void
macros_free(struct macros *macros)
{
	while (macros->newest != NULL) {
		struct macro *macro = macros->newest;

		macros->newest = macro->older;
		tdelete(macro, &macros->tree, macro_compare);
		free(macro);
	}
}
