/*
 * Turns a file's bytes, as they arrive, into UTF-8 whose lines end in LF, and
 * hands that out by the line or by the window.  The text does not depend on how
 * the bytes were divided.
 */

#include <errno.h>

#include "reflist/private.h"

/* How far into a long first line we look for the zero bytes of UTF-16. */
#define PROBE_BYTES 128

/* No encoding takes more bytes than this for a character, nor gives more. */
#define CHAR_BYTES 16

/*
 * Names UTF-16, or else UTF-8.  NULL if more bytes are needed, but never more
 * than the first line, whose writer may be awaiting an answer.
 */
static const char *
encoding_choose(struct str head, bool last)
{
	const char *p = head.ptr;

	if (str_starts(head, STR("\xff\xfe")))
		return "UTF-16LE";
	if (str_starts(head, STR("\xfe\xff")))
		return "UTF-16BE";
	for (size_t i = 1; i < head.len && i <= PROBE_BYTES; i++) {
		if (i >= 2 && p[i] == 0 && p[i - 2] == 0 &&
		    ((p[i - 1] >= ' ' && p[i - 1] <= '~') ||
			ascii_is_space(p[i - 1])))
			return i % 2 == 1 ? "UTF-16LE" : "UTF-16BE";
		if (scan_is_in(p[i], "\r\n") && (i > 2 || p[i - 1] != 0))
			return "UTF-8";
	}
	return last || head.len > PROBE_BYTES ? "UTF-8" : NULL;
}

/* Converts from the start of *s.  Returns 0, or the errno that stopped it. */
static int
bytes_convert(iconv_t converter, struct str *s, struct buf *out)
{
	char *from = (char *)s->ptr;
	int rc = E2BIG;

	while (rc == E2BIG) {
		size_t room = 2 * s->len + CHAR_BYTES;
		char *to = buf_reserve(out, room);

		rc = iconv(converter, &from, &s->len, &to, &room) == (size_t)-1
		    ? errno
		    : 0;
		out->len = (size_t)(to - out->ptr);
	}
	s->ptr = from;
	return rc;
}

bool
encoding_convert(
    const char *to, const char *from, struct str s, struct buf *out)
{
	iconv_t converter = iconv_open(to, from);
	int rc;

	if ((intptr_t)converter == -1)
		return false;
	rc = bytes_convert(converter, &s, out);
	iconv_close(converter);
	return rc == 0;
}

/* As bytes_convert, for text that is already UTF-8. */
static int
utf8_copy(struct str *s, struct buf *out)
{
	struct str rest = *s;
	size_t sound = 0;

	while (rest.len > 0 &&
	    ((uint8_t)rest.ptr[0] < 0x80 ? scan_count(&rest, 1).len > 0
					 : text_next(&rest) >= 0))
		sound = s->len - rest.len;
	buf_add(out, scan_count(s, sound));
	if (s->len == 0)
		return 0;
	return s->len < 4 && (uint8_t)s->ptr[s->len - 1] >= 0x80 ? EINVAL
								 : EILSEQ;
}

/* Appends bytes as UTF-8, and returns those that must wait for more. */
static struct str
decode(struct text_feed *feed, struct str s, bool last, struct buf *out)
{
	size_t unit = str_starts_ci(str_from(feed->encoding), "UTF-16") ? 2 : 1;

	while (s.len > 0) {
		int rc = feed->converter != NULL
		    ? bytes_convert(feed->converter, &s, out)
		    : utf8_copy(&s, out);
		struct str bad;

		if (rc == 0 || (rc == EINVAL && !last))
			break;
		bad = scan_count(&s, s.len < unit ? s.len : unit);
		if (!feed->named && unit == 1 &&
		    encoding_convert("UTF-8", "WINDOWS-1252", bad, out))
			feed->foreign = "Windows-1252";
		else
			buf_add(out, STR(REPLACEMENT));
	}

	/* Some converters keep a letter back in case an accent follows. */
	if (last && feed->converter != NULL)
		bytes_convert(feed->converter, &(struct str){ NULL, 0 }, out);
	return s;
}

/* Appends text with every line end made LF, and no byte order mark. */
static void
lines_add(struct text_feed *feed, struct str text)
{
	if (!feed->begun && text.len > 0) {
		text = text_skip_bom(text);
		feed->begun = true;
	}
	while (text.len > 0) {
		struct str run;

		if (feed->after_cr && scan_byte(&text, '\n'))
			feed->line_end = "\r\n";
		run = scan_count(&text, str_find_byte(text, '\r'));
		buf_add(&feed->text, run);
		if (str_find_byte(run, '\n') < run.len)
			feed->line_end = "\n";
		feed->after_cr = scan_byte(&text, '\r');
		if (feed->after_cr) {
			buf_add_byte(&feed->text, '\n');
			feed->line_end = "\r";
		}
	}
}

/* Opens the converter, if the first bytes are enough to choose it. */
static bool
encoding_settle(struct text_feed *feed, struct str head, bool last)
{
	struct str name = str_from(feed->encoding);

	if (feed->named && !last &&
	    (head.len < 2 || str_starts(STR(LIST_MARK), head)))
		return false;

	/* iconv would hide UTF-16's byte order, which editing needs. */
	if (str_starts(head, STR(LIST_MARK)) || str_is_ci(name, "UTF8"))
		feed->encoding = "UTF-8";
	else if (name.ptr == NULL ||
	    (str_is_ci(name, "UTF-16") && head.len > 1 &&
		(uint8_t)head.ptr[0] >= 0xfe))
		feed->encoding = encoding_choose(head, last);
	feed->settled = feed->encoding != NULL;
	if (feed->settled && !str_is_ci(str_from(feed->encoding), "UTF-8")) {
		feed->converter = iconv_open("UTF-8", feed->encoding);
		feed->unknown = (intptr_t)feed->converter == -1;
		feed->foreign = feed->encoding;
	}
	return feed->settled;
}

static void
bytes_add(struct text_feed *feed, struct str bytes, bool last)
{
	struct buf text = { 0 };

	buf_add(&feed->pending, bytes);
	bytes = buf_str(&feed->pending);
	if ((!feed->settled && !encoding_settle(feed, bytes, last)) ||
	    feed->unknown)
		return;
	buf_drop(
	    &feed->pending, bytes.len - decode(feed, bytes, last, &text).len);
	lines_add(feed, buf_str(&text));
	buf_free(&text);
}

void
feed_init(struct text_feed *feed, const char *encoding)
{
	*feed = (struct text_feed){ .line = 1,
		.line_end = "\n",
		.encoding = encoding,
		.named = encoding != NULL };
}

void
feed_free(struct text_feed *feed)
{
	if (feed->converter != NULL && !feed->unknown)
		iconv_close(feed->converter);
	buf_free(&feed->pending);
	buf_free(&feed->text);
}

static void
advance(struct text_feed *feed, size_t n)
{
	feed->at += n;
	feed->offset += n;
	feed->searched = 0;
}

/* Drops the rest of a line whose first `known` bytes do not end it. */
static void
line_discard(struct text_feed *feed, size_t known)
{
	struct str rest = feed_rest(feed);
	size_t n = known;

	if (n < rest.len && rest.ptr[n] != '\n')
		n += str_find_byte(str_skip(rest, n), '\n');
	feed->discarding = n == rest.len;
	if (!feed->discarding) {
		feed->line++;
		n++;
	}
	advance(feed, n);
}

void
feed_add(struct text_feed *feed, struct str bytes, bool last)
{
	/* Never move more than has been read since the last move. */
	if (feed->at >= feed->text.len - feed->at) {
		buf_drop(&feed->text, feed->at);
		feed->at = 0;
	}
	bytes_add(feed, bytes, last);
	feed->finished = last;
	if (feed->discarding)
		line_discard(feed, 0);
}

void
feed_take(struct text_feed *feed, size_t n)
{
	const char *text = feed_rest(feed).ptr;

	for (size_t i = 0; i < n; i++)
		feed->line += text[i] == '\n';
	if (n > 0)
		advance(feed, n);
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
feed_line(struct text_feed *feed, size_t max)
{
	struct str rest = feed_rest(feed);
	size_t n = feed->searched;

	n += str_find_byte(str_skip(rest, n), '\n');
	feed->searched = n;
	if (n > max)
		return window_cut(rest, max);
	if (n < rest.len || (feed->finished && n > 0))
		return (struct window){ str_head(rest, n), EDGE_END };
	return (struct window){ str_head(rest, 0), EDGE_OPEN };
}

void
feed_take_line(struct text_feed *feed, struct window line)
{
	line_discard(feed, line.text.len);
}

struct window
feed_window(const struct text_feed *feed, size_t max)
{
	struct str rest = feed_rest(feed);

	if (rest.len > max)
		return window_cut(rest, max);
	return (struct window){ rest, feed->finished ? EDGE_END : EDGE_OPEN };
}
