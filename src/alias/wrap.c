#include "alias/wrap.h"
#include "alias/scan.h"
#include "base/alloc.h"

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
	 * No identifier starts with a bracket.  Once those are gone, their
	 * partners are the ones that close nothing.
	 */
	do
		scan_while(&s, "([{< \"'`*");
	while (take_label(&s, label));
	return trim_end(s);
}
