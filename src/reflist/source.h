/* Decoded text that has arrived and has not been read yet. */

#ifndef PITH_REFLIST_SOURCE_H
#define PITH_REFLIST_SOURCE_H

#include "reflist/decode.h"

struct source {
	struct decoder decoder;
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

void source_init(struct source *source);
void source_free(struct source *source);

/* Any text handed out before this call is no longer valid. */
void source_feed(struct source *source, struct str bytes, bool last);

static inline struct str
source_rest(const struct source *source)
{
	return str_skip(buf_str(&source->text), source->at);
}

static inline bool
source_is_spent(const struct source *source)
{
	return source->finished && source->at == source->text.len;
}

void source_take(struct source *source, size_t n);

/* Shows the next line, up to max bytes of it.  EDGE_OPEN if there is none. */
struct window source_line(struct source *source, size_t max);

/* Drops the line just shown, with whatever part of it has yet to come. */
void source_take_line(struct source *source, struct window line);

/*
 * Shows up to max unread bytes.  A parser that finds too few calls source_wait
 * and starts again later.  Until the text has doubled it is shown none, which
 * keeps the total work linear.
 */
struct window source_window(const struct source *source, size_t max);
void source_wait(struct source *source, struct window window);

#endif
