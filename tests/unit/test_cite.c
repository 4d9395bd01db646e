/* The citation formats, and the TeX that goes into them. */

#include "base/json.h"
#include "cite/cite.h"
#include "match/private.h"
#include "tex/private.h"
#include "unit.h"

#define NUMBER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NOTE "Authors are sorted, not in the order of the paper"

static struct citation
made_up(void)
{
	return (struct citation){ .number = STR("pith:2025:" NUMBER),
		.arxiv = STR("2501.00001"),
		.doi = STR("10.48550/arXiv.2501.00001"),
		.title = STR("G\\\"odel &\n  $\\pi^2$"),
		.authors = STR("\\'Eva van Esch, Jr., Q Collaboration, et al"),
		.primary_cat = STR("cs.DL"),
		.date = STR("2025-01-02T03:04:05Z") };
}

static const char *
cited(struct buf *out, enum cite_format format, const struct citation *citation,
    size_t count)
{
	out->len = 0;
	for (size_t i = 0; i < count; i++)
		cite_write(format, citation, i, out);
	cite_finish(format, count, out);
	return buf_cstr(out);
}

static void
each_format_is_written(void **state)
{
	struct citation citation = made_up();
	struct buf out = { 0 };

	(void)state;
	assert_string_equal(cited(&out, CITE_BIBTEX, &citation, 1),
	    "@misc{arxiv:2501.00001,\n"
	    "  title = {{G{\\\"o}del \\& $\\pi^2$}},\n"
	    "  author = {van Esch, Jr., {\\'E}va and {Q Collaboration}"
	    " and others},\n"
	    "  year = {2025},\n"
	    "  note = {arXiv:2501.00001},\n"
	    "  eprint = {2501.00001},\n"
	    "  archivePrefix = {arXiv},\n"
	    "  primaryClass = {cs.DL},\n"
	    "  doi = {10.48550/arXiv.2501.00001},\n"
	    "  url = {https://arxiv.org/abs/2501.00001},\n"
	    "  pith = {pith:2025:" NUMBER "},\n"
	    "  pithwarning = {" NOTE "},\n}\n");
	assert_contains(cited(&out, CITE_BIBLATEX, &citation, 1),
	    "@online{arxiv:2501.00001,\n"
	    "  title = {{Gödel \\& $\\pi^2$}},\n"
	    "  author = {van Esch, Jr., Éva and {Q Collaboration} and others},\n"
	    "  date = {2025-01-02},\n"
	    "  eprint = {2501.00001},\n"
	    "  eprinttype = {arxiv},\n"
	    "  eprintclass = {cs.DL},\n");
	assert_string_equal(cited(&out, CITE_RIS, &citation, 1),
	    "TY  - GEN\nID  - arxiv:2501.00001\nTI  - Gödel & π²\n"
	    "AU  - van Esch, Éva, Jr.\nAU  - Q Collaboration\nAU  - et al.\n"
	    "PY  - 2025\nDA  - 2025/01/02/\nPB  - arXiv\n"
	    "AN  - arXiv:2501.00001\nDO  - 10.48550/arXiv.2501.00001\n"
	    "UR  - https://arxiv.org/abs/2501.00001\n"
	    "N1  - pith:2025:" NUMBER "\nN1  - " NOTE "\nER  - \n");
	assert_string_equal(cited(&out, CITE_LATEX, &citation, 2),
	    "\\usepackage{pith}\n\\pithnumber{" NUMBER "}\n"
	    "\\pithnumber{" NUMBER "}\n");
	assert_contains(cited(&out, CITE_CSL_JSON, &citation, 1),
	    "{\"family\": \"Esch\", \"given\": \"Éva\", "
	    "\"non-dropping-particle\": \"van\", \"suffix\": \"Jr.\"},\n"
	    "      {\"literal\": \"Q Collaboration\"}");
	assert_contains(out.ptr, "\"number\": \"arXiv:2501.00001\"");
	assert_contains(out.ptr, NOTE);
	buf_free(&out);
}

static void
csl_is_one_array(void **state)
{
	struct citation citation = made_up();
	struct buf out = { 0 };

	(void)state;
	for (size_t count = 0; count < 3; count++) {
		struct json_doc doc;
		struct error err;

		cited(&out, CITE_CSL_JSON, &citation, count);
		assert_int_equal(
		    json_doc_parse(&doc, buf_str(&out), &err), STATUS_OK);
		assert_int_equal(json_array_size(doc.root), count);
		json_doc_free(&doc);
	}
	buf_free(&out);
}

static void
fields_follow_what_is_known(void **state)
{
	struct citation citation = made_up();
	struct citation bare = { .number = citation.number };
	struct buf out = { 0 };

	(void)state;
	assert_string_equal(cited(&out, CITE_BIBTEX, &bare, 1),
	    "@misc{pith:2025:" NUMBER ",\n"
	    "  url = {https://pith.science/pith/" NUMBER "},\n"
	    "  pith = {pith:2025:" NUMBER "},\n}\n");
	citation.version = 3;
	citation.authors_in_order = true;
	assert_contains(
	    cited(&out, CITE_BIBTEX, &citation, 1), "{arxiv:2501.00001v3,");
	assert_contains(out.ptr, "eprint = {2501.00001v3}");
	assert_null(strstr(out.ptr, NOTE));
	assert_true(cite_order_matters(STR("A. Ash and B. Birch")));
	assert_false(cite_order_matters(STR("A. Ash (X, Jr., Y), et al.")));
	assert_false(cite_order_matters(STR_NONE));
	buf_free(&out);
}

static void
format_names_are_exact(void **state)
{
	enum cite_format format;

	(void)state;
	assert_true(cite_format_parse("csl-json", &format));
	assert_int_equal(format, CITE_CSL_JSON);
	assert_false(cite_format_parse("csl", &format));
}

/* What lies between the first `before` in text and the next `after`. */
static struct str
between(const char *text, const char *before, const char *after)
{
	const char *start = strstr(text, before);

	if (start == NULL)
		return STR("");
	start += strlen(before);
	return str_make(start, str_find(str_from(start), str_from(after)));
}

static void
titles_are_made_safe(void **state)
{
	static const char *const rows[][2] = {
		{ "a & \\& % \\% # \\# _ \\_",
		    "a \\& \\& \\% \\% \\# \\# \\_ \\_" },
		{ "$\\frac{a}{b}\\le x_1^\\alpha$",
		    "$\\frac{a}{b}\\le x_1^\\alpha$" },
		{ "\\emph{E. coli}", "{}\\emph{E. coli}" },
		{ "a} {\\it b", "a {\\textit{b}}" },
		{ "a $5 or $10", "a \\$5 or \\$10" },
		{ "x^2 > \\",
		    "x{\\textasciicircum}2 {\\textgreater} {\\textbackslash}" },
		{ "z~2, Fig.~3", "z{\\textasciitilde}2, Fig.~3" },
		{ "$a^b^c_$", "$a^b{}^c_{}$" },
		{ "$\\left(\\Q\\frac$", "$(Q\\frac{}{}$" },
		{ "a \\input{x}", "a {\\textbackslash}input {x}" },
		{ "$^^5c$", "$^{^5}c$" },
		{ "a\x01\x1b\xff\u200bb\n\nc", "ab c" },
		{ "α é í ﬁ ² – 中",
		    "$\\alpha$ {\\'e} {\\'i} fi $^2$ -- {[U+4E2D]}" },
		{ "z \\raisebox{-0.5ex}\\textasciitilde 3",
		    "z {\\textasciitilde}3" },
		{ "a\\hspace*{1em}\\textcolor[rgb]{1,0,0}{b} \\unicode{x3b1}\\unicode{27}",
		    "a {b} $\\alpha$" },
		{ "ễ ẽ ạ", "{\\~{\\^e{}}} {\\~{e{}}} {\\d{a}}" },
		{ "α\u0302 \\beta", "{\\^{$\\alpha$}} $\\beta$" },
	};
	struct citation citation = made_up();
	struct buf out = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		citation.title = str_from(rows[i][0]);
		assert_str(between(cited(&out, CITE_BIBTEX, &citation, 1),
			       "title = {{", "}},\n"),
		    rows[i][1]);
	}
	buf_free(&out);
}

static void
packages_are_not_needed(void **state)
{
	struct citation citation = made_up();
	struct buf out = { 0 };

	(void)state;
	citation.title = STR("$\\mathbb{R}\\mathbb{C}$");
	citation.authors = STR("A. Dąb], QØ Team");
	cited(&out, CITE_BIBTEX, &citation, 1);
	assert_str(str_head(buf_str(&out), str_find(buf_str(&out), STR("@m"))),
	    "@preamble{\"\\providecommand{\\mathbb}{\\mathbf}\"}\n"
	    "@preamble{\"\\ProvideTextCommandDefault{\\k}"
	    "{\\UseTextAccent{T1}{\\k}}\"}\n");
	assert_contains(
	    out.ptr, "author = {D{\\k{a}}b{]}, A. and {Q}{\\O}{ Team}}");
	buf_free(&out);
}

static void
every_command_can_be_found(void **state)
{
	(void)state;
	for (size_t i = 0; i < tex_command_count; i++)
		assert_ptr_equal(
		    tex_command_named(str_from(tex_commands[i].name)),
		    &tex_commands[i]);
}

static void
title_make(struct buf *title, uint64_t *seed)
{
	static const char *const pieces[] = { "{", "}", "$", "$", "^", "_",
		"\\", "~", "&", "amp;", "%", "-", "'", "`", "\"", " ", " ", "a",
		"B", "1", "2", ".", "<", "[", "U+00E9]", "\\Q", "é", "α", "²",
		"ℝ", "中", "\u0301", "\x01", "\\(", "\\)" };

	title->len = 0;
	for (uint64_t n = unit_random(seed) % 16; n > 0; n--) {
		uint64_t pick = unit_random(seed);

		if (pick % 5 == 0)
			buf_printf(title, "\\%s ",
			    tex_commands[pick / 5 % tex_command_count].name);
		else
			buf_add_cstr(title, pieces[pick / 5 % COUNT(pieces)]);
	}
}

static void
check_read_back(struct buf *title, struct str written)
{
	if (!title_matches(buf_str(title), written))
		fail_msg("%s became %.*s", buf_cstr(title), STR_ARG(written));
}

static void
written_titles_match_their_source(void **state)
{
	struct citation citation = { .number = STR("pith:2025:" NUMBER) };
	struct buf title = { 0 }, out = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 3000; i++) {
		struct json_doc doc;
		struct error err;

		title_make(&title, &seed);
		citation.title = buf_str(&title);
		check_read_back(&title,
		    between(cited(&out, CITE_BIBTEX, &citation, 1), "title = {",
			"},\n"));
		check_read_back(&title,
		    between(cited(&out, CITE_BIBLATEX, &citation, 1),
			"title = {", "},\n"));
		check_read_back(&title,
		    between(
			cited(&out, CITE_RIS, &citation, 1), "TI  - ", "\n"));
		cited(&out, CITE_CSL_JSON, &citation, 1);
		assert_int_equal(
		    json_doc_parse(&doc, buf_str(&out), &err), STATUS_OK);
		check_read_back(
		    &title, json_get_str(json_array_get(doc.root, 0), "title"));
		json_doc_free(&doc);
	}
	buf_free(&title);
	buf_free(&out);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(each_format_is_written),
	cmocka_unit_test(csl_is_one_array),
	cmocka_unit_test(fields_follow_what_is_known),
	cmocka_unit_test(format_names_are_exact),
	cmocka_unit_test(titles_are_made_safe),
	cmocka_unit_test(packages_are_not_needed),
	cmocka_unit_test(every_command_can_be_found),
	cmocka_unit_test(written_titles_match_their_source),
};

SUITE(cite, tests);
