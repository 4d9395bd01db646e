#include "reflist/source.h"

void
source_init(struct source *source)
{
	*source = (struct source){ .line = 1 };
}

void
source_free(struct source *source)
{
	decoder_free(&source->decoder);
	buf_free(&source->text);
}

static void
advance(struct source *source, size_t n)
{
	source->at += n;
	source->offset += n;
	source->searched = source->wanted = 0;
}

/* Drops the rest of a line whose first `known` bytes do not end it. */
static void
line_discard(struct source *source, size_t known)
{
	struct str rest = source_rest(source);
	size_t n = known;

	if (n < rest.len && rest.ptr[n] != '\n')
		n += str_find_byte(str_skip(rest, n), '\n');
	source->discarding = n == rest.len;
	if (!source->discarding) {
		source->line++;
		n++;
	}
	advance(source, n);
}

void
source_feed(struct source *source, struct str bytes, bool last)
{
	/* Never move more than has been read since the last move. */
	if (source->at >= source->text.len - source->at) {
		buf_drop(&source->text, source->at);
		source->at = 0;
	}
	decoder_run(&source->decoder, bytes, last, &source->text);
	source->finished = last;
	if (source->discarding)
		line_discard(source, 0);
}

void
source_take(struct source *source, size_t n)
{
	const char *text = source_rest(source).ptr;

	for (size_t i = 0; i < n; i++)
		source->line += text[i] == '\n';
	if (n > 0)
		advance(source, n);
}

/* The first max bytes or fewer of s, which is longer, as whole characters. */
static struct window
window_cut(struct str s, size_t max)
{
	while (max > 0 && ((uint8_t)s.ptr[max] & 0xc0) == 0x80)
		max--;
	return (struct window){ str_head(s, max), EDGE_LIMIT };
}

struct window
source_line(struct source *source, size_t max)
{
	struct str rest = source_rest(source);
	size_t n = source->searched;

	n += str_find_byte(str_skip(rest, n), '\n');
	source->searched = n;
	if (n > max)
		return window_cut(rest, max);
	if (n < rest.len || (source->finished && n > 0))
		return (struct window){ str_head(rest, n), EDGE_END };
	return (struct window){ str_head(rest, 0), EDGE_OPEN };
}

void
source_take_line(struct source *source, struct window line)
{
	line_discard(source, line.text.len);
}

struct window
source_window(const struct source *source, size_t max)
{
	struct str rest = source_rest(source);

	if (rest.len > max)
		return window_cut(rest, max);
	if (source->finished)
		return (struct window){ rest, EDGE_END };
	if (rest.len < source->wanted)
		rest.len = 0;
	return (struct window){ rest, EDGE_OPEN };
}

void
source_wait(struct source *source, struct window window)
{
	if (window.text.len > 0)
		source->wanted = 2 * window.text.len;
}
