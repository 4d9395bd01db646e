#include "base/json_outline.h"
#include "base/text.h"

/* A shorter string is not worth taking out and putting back. */
#define SHORTEST_TAKEN 4

/* Returns the offset of the quote that closes the string opened at start. */
static size_t
string_end(struct str text, size_t start)
{
	size_t i = start, slashes;

	do {
		i += 1 + str_find_byte(str_skip(text, i + 1), '"');
		for (slashes = 0; text.ptr[i - 1 - slashes] == '\\';)
			slashes++;
	} while (i < text.len && slashes % 2 == 1);
	return i;
}

struct outline
outline_take(struct str text)
{
	struct outline o = { .values = 1 };
	bool opened = false;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		if (ascii_is_space(c))
			continue;
		/* Each value but the root follows a comma or an opening. */
		if (c == ',' || (opened && c != '}' && c != ']'))
			o.values++;
		opened = c == '{' || c == '[';
		if (opened && ++o.depth > o.deepest)
			o.deepest = o.depth;
		else if ((c == '}' || c == ']') && o.depth > 0)
			o.depth--;
		else if (c == '"')
			i = string_end(text, i);
	}
	return o;
}

static bool
is_key(struct str text, size_t end)
{
	while (++end < text.len && ascii_is_space(text.ptr[end]))
		continue;
	return end < text.len && text.ptr[end] == ':';
}

void
outline_abridge(struct str text, struct buf *out, struct buf *taken)
{
	size_t copied = 0;

	buf_reserve(out, text.len);
	for (size_t i = 0; i < text.len; i++) {
		struct str value;
		size_t start = i + 1;

		if (text.ptr[i] != '"')
			continue;
		value = str_skip(text, start);
		value.len = text_plain_span(value);
		i = start + value.len;
		if (i == text.len || text.ptr[i] != '"') {
			i = string_end(text, start - 1);
		} else if ((value.len == 0 || value.len >= SHORTEST_TAKEN) &&
		    !is_key(text, i)) {
			buf_add(out, str_skip(str_head(text, start), copied));
			buf_add(taken, str_make(&value, sizeof(value)));
			copied = i;
		}
	}
	buf_add(out, str_skip(text, copied));
}
