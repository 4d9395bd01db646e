/* Picks numbers and ids out of the registry's web pages. */

#include "record/page.h"
#include "alias/arxiv_id.h"
#include "base/text.h"

#define ID_LABEL "arxiv:"
#define LONGEST_ID 32
#define HEADING_BYTES 512

bool
page_is_html(struct str text)
{
	return str_starts(str_trim(text_skip_bom(text)), STR("<"));
}

/* Whether s starts with a number that stands as a word. */
static bool
number_take(struct str s, char number[NUMBER_SIZE])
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
		    number_take(str_skip(*page, gap), number))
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
id_take(struct str s)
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
		if ((id = id_take(stretch)).ptr == NULL)
			continue;
		if (str_find(stretch, short_number) <
		    (at < HEADING_BYTES ? at : HEADING_BYTES))
			return id;
		if (first.ptr == NULL)
			first = id;
	}
	return first;
}
