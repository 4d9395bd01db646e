/* Puts names into paths safely, and picks numbers and ids out of pages. */

#include "record/site.h"
#include "alias/alias.h"
#include "base/text.h"

#define MAX_SEGMENT 240 /* file systems allow 255, and ".json" may follow */
#define MAX_NAME 1024
#define ID_LABEL "arxiv:"
#define LONGEST_ID 32
#define HEADING_BYTES 512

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

bool
page_is_html(struct str text)
{
	return str_starts(str_trim(text_skip_bom(text)), STR("<"));
}

/* Whether s starts with a number that stands as a word. */
static bool
number_read(struct str s, char number[NUMBER_SIZE])
{
	size_t n = 0;

	while (
	    n < s.len && n < NUMBER_LENGTH && number_char_value(s.ptr[n]) >= 0)
		n++;
	if (n < NUMBER_LENGTH || (n < s.len && ascii_is_alnum(s.ptr[n])))
		return false;
	memcpy(number, s.ptr, NUMBER_LENGTH);
	number[NUMBER_LENGTH] = '\0';
	return true;
}

/* Finds a number that starts gap bytes after mark. */
static bool
number_after(
    struct str *page, struct str mark, size_t gap, char number[NUMBER_SIZE])
{
	size_t at;

	while ((at = str_find(*page, mark)) < page->len) {
		*page = str_skip(*page, at + mark.len);
		if (page->len > gap &&
		    number_read(str_skip(*page, gap), number))
			return true;
	}
	return false;
}

bool
page_next_link(struct str *page, char number[NUMBER_SIZE])
{
	return number_after(page, STR("/pith/"), 0, number);
}

bool
page_subject(struct str page, char number[NUMBER_SIZE])
{
	struct str again = page;

	return number_after(&page, STR("pith:"), strlen("YYYY:"), number) ||
	    page_next_link(&again, number);
}

/* The id that s starts with, after any white space and tags; else absent. */
static struct str
id_at(struct str s)
{
	size_t n = 0;

	do
		s = str_trim(s);
	while (str_take_ci(&s, "&nbsp;") || str_take_ci(&s, "\xc2\xa0") ||
	    (str_take_ci(&s, "<") && str_cut(&s, '>').ptr != NULL));
	/* It ends in a digit, and a version may follow. */
	while (n < s.len && n < LONGEST_ID)
		if (ascii_is_digit(s.ptr[n++]) &&
		    (n == s.len || !ascii_is_digit(s.ptr[n])) &&
		    arxiv_id_is_normal(str_head(s, n)))
			return str_head(s, n);
	return STR_NONE;
}

struct str
page_arxiv_id(struct str page, struct str short_number)
{
	struct str first = STR_NONE;
	size_t at = str_find_ci(page, ID_LABEL);

	while (at < page.len) {
		struct str stretch, id;

		page = str_skip(page, at + strlen(ID_LABEL));
		stretch = str_head(page, at = str_find_ci(page, ID_LABEL));
		if ((id = id_at(stretch)).ptr == NULL)
			continue;
		if (str_find(stretch, short_number) <
		    (at < HEADING_BYTES ? at : HEADING_BYTES))
			return id;
		if (first.ptr == NULL)
			first = id;
	}
	return first;
}
