/* Decoded text that has arrived and has not been read yet. */

#ifndef PITH_REFLIST_FEED_H
#define PITH_REFLIST_FEED_H

#include <iconv.h>

#include "base/buf.h"

/* U+FFFD, which stands for bytes that are not in the encoding. */
#define REPLACEMENT "\xef\xbf\xbd"

struct text_feed {
	const char *encoding; /* NULL until it is chosen */
	const char *foreign;  /* what was read as other than UTF-8, or NULL */
	bool named;           /* the user chose the encoding */
	bool unknown;         /* iconv does not know it */
	iconv_t converter;    /* NULL until it is needed */
	struct buf pending;   /* bytes that cannot be decoded yet */
	const char *line_end; /* the last one, as it was written */
	bool settled, begun, after_cr;

	struct buf text;
	size_t at;          /* where in text the unread part starts */
	size_t searched;    /* unread bytes known to hold no line end */
	size_t wanted;      /* unread bytes needed before the next window */
	uint64_t offset;    /* bytes read so far */
	unsigned long line; /* of the first unread byte */
	bool discarding;    /* the rest of a line is still to be dropped */
	bool finished;
};

/* What follows a stretch of text. */
enum edge {
	EDGE_OPEN,  /* not known until more is fed */
	EDGE_LIMIT, /* more than was asked for */
	EDGE_END,   /* the end of the line, or of the file */
};

struct window {
	struct str text;
	enum edge edge;
};

/* Appends s in another encoding.  False if iconv cannot convert all of it. */
bool encoding_convert(
    const char *to, const char *from, struct str s, struct buf *out);

/*
 * encoding is a name for iconv.  If it is NULL, the file is UTF-16 or UTF-8,
 * and in UTF-8 a stray byte is Windows-1252.
 */
void feed_init(struct text_feed *feed, const char *encoding);
void feed_free(struct text_feed *feed);

/* Any text handed out before this call is no longer valid. */
void feed_add(struct text_feed *feed, struct str bytes, bool last);

static inline struct str
feed_rest(const struct text_feed *feed)
{
	return str_skip(buf_str(&feed->text), feed->at);
}

static inline bool
feed_is_spent(const struct text_feed *feed)
{
	return feed->finished && feed->at == feed->text.len;
}

void feed_take(struct text_feed *feed, size_t n);

/* Shows the next line, up to max bytes of it.  EDGE_OPEN if there is none. */
struct window feed_line(struct text_feed *feed, size_t max);

/* The same, but any of these bytes ends it.  One must be the line end. */
struct window feed_until(struct text_feed *feed, const char *ends, size_t max);

/* Drops the line just shown, with whatever part of it has yet to come. */
void feed_take_line(struct text_feed *feed, struct window line);

/*
 * Shows up to max unread bytes.  A parser that finds too few calls feed_wait
 * and starts again later.  Until the text has doubled it is shown none, which
 * keeps the total work linear.
 */
struct window feed_window(const struct text_feed *feed, size_t max);
void feed_wait(struct text_feed *feed, struct window window);

#endif
