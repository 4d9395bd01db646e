#include "record/page.h"
#include "base/text.h"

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
