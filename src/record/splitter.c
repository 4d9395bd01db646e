/* Finds where the documents of a file begin and end, without parsing them. */
#include "record/splitter.h"
#include "base/limits.h"
#include "base/text.h"
#include "record/verify.h"

/* How many newlines text starts with. */
static size_t
empty_lines(struct str text)
{
	size_t count = 0;

	while (count < text.len && text.ptr[count] == '\n')
		count++;
	return count;
}

/* Takes the next line that is not blank.  False if it has not ended yet. */
static bool
line_take(struct str *rest, bool ended, struct str *line)
{
	do {
		*rest = str_skip(*rest, empty_lines(*rest));
		if (rest->len == 0 ||
		    (!ended && str_find_byte(*rest, '\n') == rest->len))
			return false;
		*line = str_cut(rest, '\n');
	} while (str_trim(*line).len == 0);
	return true;
}

static bool
opens_object(struct str line)
{
	return str_starts(text_skip_bom(line), STR("{"));
}

static bool
is_whole_object(struct str line)
{
	return opens_object(line) && !json_is_truncated(line);
}

/* Two lines settle it; the second speaks for a file whose first is damaged. */
static void
mode_decide(struct splitter *s)
{
	struct str rest = buf_str(&s->input), first, second;
	bool has_first = line_take(&rest, s->ended, &first);

	if (has_first && line_take(&rest, s->ended, &second))
		s->mode = is_whole_object(first) ||
			(is_whole_object(second) && document_is_pith(second))
		    ? SPLIT_LINES
		    : opens_object(first) ? SPLIT_INDENTED
					  : SPLIT_WHOLE;
	else if (s->ended)
		s->mode = SPLIT_WHOLE;
	else if (s->input.len > LIMIT_DOCUMENT_BYTES &&
	    (!has_first || rest.len > LIMIT_DOCUMENT_BYTES))
		s->mode = SPLIT_LINES;
}

/*
 * Finds the newline that ends a document of several lines: one that is followed
 * by a brace where JSON allows no value.  Returns rest.len if there is none
 * yet.
 */
static size_t
indented_end(struct splitter *s, struct str rest)
{
	for (size_t at = s->searched; at < rest.len; at++) {
		char c = rest.ptr[at];

		if (c == '\n' && at + 1 < rest.len && rest.ptr[at + 1] == '{' &&
		    strchr(":[,", s->last) == NULL)
			return at;
		if (!ascii_is_space(c))
			s->last = c;
	}
	return rest.len;
}

/* Where the document at the start of rest ends; rest.len if it has not. */
static size_t
document_end(struct splitter *s, struct str rest)
{
	size_t end;

	if (s->mode == SPLIT_INDENTED)
		return indented_end(s, rest);
	end = s->searched + str_find_byte(str_skip(rest, s->searched), '\n');
	if (end == rest.len || s->skipping ||
	    !str_is(str_trim(str_head(rest, end)), "{"))
		return end;
	s->mode = SPLIT_INDENTED;
	s->searched = 0;
	return indented_end(s, rest);
}

static unsigned long
newlines_count(struct str text)
{
	unsigned long count = 0;

	for (size_t i = 0; i < text.len; i++)
		count += text.ptr[i] == '\n';
	return count;
}

static bool
lines_next(struct splitter *s, struct str *document, unsigned long *line)
{
	for (;;) {
		struct str rest = str_skip(buf_str(&s->input), s->used);
		size_t empty = s->mode == SPLIT_LINES && !s->skipping
		    ? empty_lines(rest)
		    : 0;
		size_t end = document_end(s, rest = str_skip(rest, empty));
		bool complete = end < rest.len || s->ended,
		     was_skipping = s->skipping;

		s->used += empty;
		s->line += empty;
		if (rest.len == 0 && s->ended)
			s->mode = SPLIT_DONE;
		if (rest.len == 0 ||
		    (!complete && !s->skipping &&
			end <= LIMIT_DOCUMENT_BYTES)) {
			buf_drop(&s->input, s->used);
			s->used = 0;
			/* What follows the last byte may make it an end. */
			s->searched = end - (end > 0);
			return false;
		}
		*document = str_head(rest, end);
		*line = s->line + 1;
		if (s->mode == SPLIT_INDENTED) {
			if (s->line == 0 && end == rest.len)
				*line = 0;
			s->line += newlines_count(*document);
			s->mode = complete ? SPLIT_LINES : SPLIT_INDENTED;
		}
		s->used += end + (end < rest.len);
		s->searched = 0;
		s->line += complete;
		s->skipping = !complete;
		if (!was_skipping && str_trim(*document).len > 0)
			return true;
	}
}

bool
splitter_next(struct splitter *s, struct str *document, unsigned long *line)
{
	if (s->mode == SPLIT_UNDECIDED)
		mode_decide(s);
	if (s->mode == SPLIT_LINES || s->mode == SPLIT_INDENTED)
		return lines_next(s, document, line);
	if (s->mode != SPLIT_WHOLE ||
	    (!s->ended && s->input.len <= LIMIT_DOCUMENT_BYTES))
		return false;
	s->mode = SPLIT_DONE;
	*document = buf_str(&s->input);
	*line = 0;
	return true;
}
