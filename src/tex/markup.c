#include "tex/markup.h"

/* The length of the formatting tag that s starts with, or 0. */
static size_t
tag_length(struct str s)
{
	static const char *const names[] = { "i", "b", "em", "strong", "sub",
		"sup", "sc", "scp", "span" };
	size_t start = str_starts(s, STR("</")) ? 2 : 1, end = start;
	bool known = false;

	while (end < s.len && ascii_is_alpha(s.ptr[end]))
		end++;
	for (size_t i = 0; i < COUNT(names); i++)
		known |=
		    str_is_ci(str_make(s.ptr + start, end - start), names[i]);
	if (known && str_starts_ci(str_skip(s, start), "span "))
		while (end < s.len && s.ptr[end] != '>' && s.ptr[end] != '<')
			end++;
	return known && end < s.len && s.ptr[end] == '>' ? end + 1 : 0;
}

void
markup_strip(struct buf *out, struct str text)
{
	while (text.len > 0) {
		size_t n = text.ptr[0] == '<' ? tag_length(text) : 0;

		if (n == 0)
			buf_add_byte(out, text.ptr[n++]);
		text = str_skip(text, n);
	}
}
