/* Puts a number or an alias into a path, where that is safe. */

#include "record/paths.h"

#define MAX_SEGMENT 240 /* file systems allow 255, and ".json" may follow */
#define MAX_NAME 1024

void
path_add(struct buf *out, const char *pattern, struct str name)
{
	struct str text = str_from(pattern);
	size_t at = str_find(text, STR("%s"));

	buf_add(out, str_head(text, at));
	buf_add(out, name);
	buf_add(out, str_skip(text, at + 2));
}

bool
path_name_stays_inside(struct str name)
{
	if (name.len == 0 || name.len > MAX_NAME)
		return false;
	for (size_t i = 0; i < name.len; i++)
		if ((unsigned char)name.ptr[i] <= ' ' || name.ptr[i] == '\\')
			return false;
	while (name.len > 0) {
		struct str segment = str_cut(&name, '/');

		if (str_is(segment, ".") || str_is(segment, ".."))
			return false;
	}
	return true;
}

bool
path_name_is_safe(struct str name)
{
	if (!path_name_stays_inside(name) || name.ptr[name.len - 1] == '/')
		return false;
	while (name.len > 0) {
		size_t len = str_cut(&name, '/').len;

		if (len == 0 || len > MAX_SEGMENT)
			return false;
	}
	return true;
}
