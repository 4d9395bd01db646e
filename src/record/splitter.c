/* Finds where the documents of a file begin and end, without parsing them. */
#include "base/limits.h"
#include "base/text.h"
#include "record/verify.h"

/* Keeps the search for a brace from running far past the end of a line. */
#define SEARCH_STEP 1024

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

/* What comes before the brace at at, less a byte order mark. */
static struct str
brace_before(struct str text, size_t at)
{
	text = str_head(text, at);
	if (str_ends_ci(text, BYTE_ORDER_MARK))
		text.len -= STR(BYTE_ORDER_MARK).len;
	return text;
}

/* The last byte that is not a space; NUL if there is none. */
static char
last_byte(struct str text)
{
	while (text.len > 0 && ascii_is_space(text.ptr[text.len - 1]))
		text.len--;
	return text.len > 0 ? text.ptr[text.len - 1] : '\0';
}

enum seam {
	SEAM_NO,
	SEAM_YES,
	SEAM_UNKNOWN /* until more has come */
};

/*
 * Whether the brace at at opens a document that follows another with no line
 * end between, as cat(1) joins them.  JSON has }{ only inside a string, and
 * then a quote after it ends the string, so that no name can come next.
 */
static enum seam
seam_at(struct str text, size_t at)
{
	if (last_byte(brace_before(text, at)) != '}')
		return SEAM_NO;
	while (++at < text.len && ascii_is_space(text.ptr[at]))
		continue;
	if (at + 1 >= text.len)
		return SEAM_UNKNOWN;
	return text.ptr[at] == '"' && !ascii_is_space(text.ptr[at + 1]) &&
		strchr(",:]}", text.ptr[at + 1]) == NULL
	    ? SEAM_YES
	    : SEAM_NO;
}

static bool
has_seam(struct str text)
{
	for (size_t at = 0;
	     (at += str_find_byte(str_skip(text, at), '{')) < text.len; at++)
		if (seam_at(text, at) == SEAM_YES)
			return true;
	return false;
}

/*
 * Decides from the first two lines how the file is laid out.  The second is
 * needed to recognize JSON Lines whose first line is damaged.
 */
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
	else if (has_seam(has_first ? first : rest) ||
	    (has_first && opens_object(rest) && is_whole_object(first)) ||
	    (!s->ended &&
		(has_first ? rest.len : s->input.len) > LIMIT_DOCUMENT_BYTES))
		s->mode = SPLIT_LINES;
	else if (s->ended)
		s->mode = SPLIT_WHOLE;
}

/* A brace that starts a line, where JSON allows no value, starts a document. */
static bool
indented_ends(struct str before)
{
	return str_ends_ci(before, "\n") &&
	    strchr(":[,", last_byte(before)) == NULL;
}

/* Moves searched to the next brace, or in JSON Lines, newline. */
static bool
stop_find(struct splitter *s, struct str rest)
{
	while (s->searched < rest.len) {
		struct str step = str_skip(rest, s->searched);
		size_t at;

		if (step.len > SEARCH_STEP)
			step.len = SEARCH_STEP;
		at = str_find_byte(step, '{');
		if (s->mode == SPLIT_LINES)
			at = str_find_byte(str_head(step, at), '\n');
		s->searched += at;
		if (at < step.len)
			return true;
	}
	return false;
}

/*
 * Where the document at the start of rest ends: at a newline, or at the first
 * byte of the next.  rest.len if it has not ended.
 */
static size_t
document_end(struct splitter *s, struct str rest)
{
	for (; stop_find(s, rest); s->searched++) {
		struct str before = str_head(rest, s->searched);
		enum seam seam;

		if (rest.ptr[s->searched] == '\n') {
			if (s->skipping ||
			    !str_is(str_trim(text_skip_bom(before)), "{"))
				return before.len;
			s->mode = SPLIT_INDENTED;
			continue;
		}
		before = brace_before(rest, s->searched);
		if (s->mode == SPLIT_INDENTED && indented_ends(before))
			return before.len - 1;
		if ((seam = seam_at(rest, s->searched)) != SEAM_NO)
			return seam == SEAM_YES || s->ended ? before.len
							    : rest.len;
	}
	return rest.len;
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
		     was_skipping = s->skipping,
		     at_newline = end < rest.len && rest.ptr[end] == '\n';

		s->used += empty;
		s->line += empty;
		if (rest.len == 0 && s->ended)
			s->mode = SPLIT_DONE;
		if (rest.len == 0 ||
		    (!complete && !s->skipping &&
			end <= LIMIT_DOCUMENT_BYTES)) {
			buf_drop(&s->input, s->used);
			s->used = 0;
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
		s->used += end + at_newline;
		s->searched = 0;
		s->line += at_newline;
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
