/* Finds where the documents of a file begin and end, without parsing them. */
#include "record/splitter.h"
#include "base/limits.h"
#include "base/text.h"
#include "record/verify.h"

/* Takes the next line that is not blank.  False if it has not ended yet. */
static bool
line_take(struct str *rest, bool ended, struct str *line)
{
	do {
		if (rest->len == 0 ||
		    (!ended && str_find_byte(*rest, '\n') == rest->len))
			return false;
		*line = str_cut(rest, '\n');
	} while (str_trim(*line).len == 0);
	return true;
}

static bool
is_whole_object(struct str line)
{
	return str_starts(text_skip_bom(line), STR("{")) &&
	    !json_is_truncated(line);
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
		    : SPLIT_WHOLE;
	else if (s->ended)
		s->mode = SPLIT_WHOLE;
	else if (s->input.len > LIMIT_DOCUMENT_BYTES &&
	    (!has_first || rest.len > LIMIT_DOCUMENT_BYTES))
		s->mode = SPLIT_LINES;
}

static bool
lines_next(struct splitter *s, struct str *document, unsigned long *line)
{
	for (;;) {
		struct str rest = str_skip(buf_str(&s->input), s->used);
		size_t end = s->searched +
		    str_find_byte(str_skip(rest, s->searched), '\n');
		bool complete = end < rest.len || s->ended,
		     was_skipping = s->skipping;

		if (rest.len == 0 && s->ended)
			s->mode = SPLIT_DONE;
		if (rest.len == 0 ||
		    (!complete && !s->skipping &&
			end <= LIMIT_DOCUMENT_BYTES)) {
			buf_drop(&s->input, s->used);
			s->used = 0;
			s->searched = end;
			return false;
		}
		*document = str_head(rest, end);
		*line = s->line + 1;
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
	if (s->mode == SPLIT_LINES)
		return lines_next(s, document, line);
	if (s->mode != SPLIT_WHOLE ||
	    (!s->ended && s->input.len <= LIMIT_DOCUMENT_BYTES))
		return false;
	s->mode = SPLIT_DONE;
	*document = buf_str(&s->input);
	*line = 0;
	return true;
}
