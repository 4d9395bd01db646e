/*
 * Cleans up an identifier: undoes what PDFs, web pages, TeX and keyboards do to
 * its characters, then strips the labels, macros, quotes and brackets around
 * it.
 */

#include <utf8proc.h>

#include "alias/private.h"
#include "base/scan.h"
#include "base/text.h"

static const struct {
	int32_t first, last;
	const char *ascii;
} repairs[] = {
	{ 0x00ab, 0x00ab, "\"" },
	{ 0x00bb, 0x00bb, "\"" },
	{ 0x2010, 0x2015, "-" },
	{ 0x2018, 0x201b, "'" },
	{ 0x201c, 0x201f, "\"" },
	{ 0x2212, 0x2212, "-" },
	{ 0x27e8, 0x27e8, "<" },
	{ 0x27e9, 0x27e9, ">" },
	{ 0x3001, 0x3001, "," },
	{ 0x3002, 0x3002, "." },
	{ 0x300c, 0x300f, "\"" },
	{ 0xfb00, 0xfb00, "ff" },
	{ 0xfb01, 0xfb01, "fi" },
	{ 0xfb02, 0xfb02, "fl" },
	{ 0xfb03, 0xfb03, "ffi" },
	{ 0xfb04, 0xfb04, "ffl" },
	{ 0xfb05, 0xfb06, "st" },
	{ 0xfe58, 0xfe58, "-" },
	{ 0xfe63, 0xfe63, "-" },
};

static const struct {
	const char *name;
	char byte;
} tex_names[] = {
	{ "textunderscore", '_' },
	{ "textless", '<' },
	{ "textgreater", '>' },
};

static bool
is_invisible(int32_t c)
{
	return c >= 0x80 &&
	    (utf8proc_category(c) == UTF8PROC_CATEGORY_CF ||
		utf8proc_get_property(c)->ignorable);
}

static bool
is_control(int32_t c)
{
	return c < ' ' || (c >= 0x7f && c <= 0x9f) || c == 0x2028 ||
	    c == 0x2029;
}

bool
clean_is_blank(int32_t c)
{
	return c >= 0 && (text_is_space(c) || is_invisible(c));
}

static struct str
trim_blanks(struct str s)
{
	struct str kept = STR_NONE;

	while (s.len > 0) {
		const char *at = s.ptr;

		if (clean_is_blank(text_next(&s)))
			continue;
		if (kept.ptr == NULL)
			kept.ptr = at;
		kept.len = (size_t)(s.ptr - kept.ptr);
	}
	return kept;
}

static enum status
refuse_blank(struct str text, struct error *err)
{
	error_set(err, STATUS_INVALID, "the input is empty");
	while (text.len > 0) {
		int32_t c = text_next(&text);

		if (c >= 0x80)
			return error_append(
			    err, " apart from U+%04X", (unsigned)c);
	}
	return STATUS_INVALID;
}

/* Removes an escape such as \_, \\_ or {\_} and returns its byte, else NUL. */
static char
take_tex_escape(struct str *text)
{
	struct str s = *text;
	bool braced = scan_byte(&s, '{');
	char byte = '\0';

	if (!scan_byte(&s, '\\'))
		return '\0';
	scan_byte(&s, '\\');
	if (s.len > 0 && scan_is_in(s.ptr[0], "_%#&$"))
		byte = scan_count(&s, 1).ptr[0];
	for (size_t i = 0; byte == '\0' && i < COUNT(tex_names); i++) {
		if (!str_take_ci(&s, tex_names[i].name))
			continue;
		byte = tex_names[i].byte;
		if (!str_take_ci(&s, "{}"))
			scan_byte(&s, ' ');
	}
	if (byte == '\0' || (braced && !scan_byte(&s, '}')))
		return '\0';
	*text = s;
	return byte;
}

/* Appends the ASCII that c stands for, if it does. */
static bool
add_repaired(struct buf *out, int32_t c)
{
	if (c >= 0xff01 && c <= 0xff5e) {
		buf_add_byte(out, (char)(c - 0xff01 + '!'));
		return true;
	}
	for (size_t i = 0; i < COUNT(repairs) && c >= repairs[i].first; i++) {
		if (c <= repairs[i].last) {
			buf_add_cstr(out, repairs[i].ascii);
			return true;
		}
	}
	return false;
}

static enum status
check_char(int32_t c, char first_byte, struct error *err)
{
	if (c < 0)
		return error_set(err, STATUS_INVALID,
		    "byte 0x%02X is not valid UTF-8; convert the text to UTF-8",
		    (unsigned char)first_byte);
	if (is_control(c))
		return error_set(err, STATUS_INVALID,
		    "holds the control character U+%04X; give one alias, on one line",
		    (unsigned)c);
	if (c == 0xfffd)
		return error_set(err, STATUS_INVALID,
		    "holds U+FFFD, the mark of a character lost in conversion; copy the alias again from its source");
	return STATUS_OK;
}

/* Whether s is a single word that the steps below would leave as it is. */
static bool
is_clean(struct str s)
{
	return s.len > 0 && text_plain_span(s) == s.len &&
	    str_find_byte(s, ' ') == s.len;
}

enum status
clean_text(struct str text, struct buf *out, bool *repaired, struct error *err)
{
	struct str s;

	if (is_clean(text)) {
		buf_add(out, text);
		return STATUS_OK;
	}
	s = trim_blanks(text);
	if (s.len == 0)
		return refuse_blank(text, err);
	while (s.len > 0) {
		char first = s.ptr[0], escaped = take_tex_escape(&s);
		int32_t c = escaped != '\0' ? escaped : text_next(&s);

		if (check_char(c, first, err) != STATUS_OK)
			return STATUS_INVALID;
		if (add_repaired(out, c))
			*repaired = true;
		else if (!clean_is_blank(c))
			text_add_char(out, c);
		else if (!is_invisible(c) && !str_ends_ci(buf_str(out), " "))
			buf_add_byte(out, ' ');
	}
	return STATUS_OK;
}

/* A label that ends in a letter counts only if a separator follows it. */
static const struct {
	const char *text;
	enum label label;
} labels[] = {
	{ "arxiv", LABEL_ARXIV },
	{ "oai:arxiv.org:", LABEL_ARXIV },
	{ "info:arxiv/", LABEL_ARXIV },
	{ "corr", LABEL_ARXIV },
	{ "abs/", LABEL_ARXIV },
	{ "\\arxiv{", LABEL_ARXIV },
	{ "doi://", LABEL_DOI },
	{ "doi", LABEL_DOI },
	{ "info:doi/", LABEL_DOI },
	{ "\\doi{", LABEL_DOI },
	{ "urn:doi:", LABEL_DOI_URN },
	{ "pith", LABEL_NUMBER },
	{ "\\pithnumber{", LABEL_NUMBER },
	{ "available at", LABEL_NONE },
	{ "e-print", LABEL_NONE },
	{ "e-prints", LABEL_NONE },
	{ "eprint", LABEL_NONE },
	{ "id", LABEL_NONE },
	{ "number", LABEL_NONE },
	{ "preprint", LABEL_NONE },
	{ "url", LABEL_NONE },
	{ "vol. ", LABEL_NONE },
	{ "\\eprint{", LABEL_NONE },
	{ "\\href{", LABEL_NONE },
	{ "\\nolinkurl{", LABEL_NONE },
	{ "\\texttt{", LABEL_NONE },
	{ "\\url{", LABEL_NONE },
	{ "=\"", LABEL_NONE }, /* a spreadsheet's way to keep a cell as text */
	{ "- ", LABEL_NONE },
};

static bool
take_separator(struct str *s)
{
	/* As in arXiv.2502.04063, but not arxiv.org. */
	if (s->len > 1 && ascii_is_digit(s->ptr[1]) && scan_byte(s, '.'))
		return true;
	return scan_while(s, ":, ~}").len > 0;
}

static bool
take_label(struct str *s, enum label *label)
{
	for (size_t i = 0; s->len > 0 && i < COUNT(labels); i++) {
		struct str rest = *s;

		if (labels[i].text[0] != ascii_lower(s->ptr[0]) ||
		    !str_take_ci(&rest, labels[i].text) ||
		    (ascii_is_alpha(rest.ptr[-1]) && !take_separator(&rest)))
			continue;
		if (labels[i].label != LABEL_NONE)
			*label = labels[i].label;
		*s = rest;
		return true;
	}
	return false;
}

/* Drops final punctuation, quotes, and brackets that close nothing in s. */
static struct str
trim_end(struct str s)
{
	static const char brackets[] = "()[]{}<>";
	size_t open[sizeof(brackets) / 2] = { 0 }, end = 0;

	for (size_t i = 0; i < s.len; i++) {
		size_t at = str_find_byte(str_from(brackets), s.ptr[i]);

		if (brackets[at] == '\0') {
			if (!scan_is_in(s.ptr[i], ".,;: \"'`*"))
				end = i + 1;
		} else if (at % 2 == 0) {
			open[at / 2]++;
			end = i + 1;
		} else if (open[at / 2] > 0) {
			open[at / 2]--;
			end = i + 1;
		}
	}
	return str_head(s, end);
}

struct str
wrap_strip(struct str s, enum label *label)
{
	/*
	 * No identifier starts with a bracket, so leading ones can all go. That
	 * leaves their closing brackets unmatched, and trim_end drops those.
	 */
	do
		scan_while(&s, "([{< \"'`*");
	while (take_label(&s, label));
	return trim_end(s);
}
