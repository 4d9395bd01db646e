#include "match/compare.h"
#include "unit.h"

static void
check_pairs(const char *const (*pairs)[2], size_t count, bool match)
{
	for (size_t i = 0; i < count; i++) {
		struct str a = str_from(pairs[i][0]), b = str_from(pairs[i][1]);

		if (title_matches(a, b) != match ||
		    title_matches(b, a) != match)
			fail_msg("%s against %s", a.ptr, b.ptr);
	}
}

static void
spellings_of_one_title_match(void **state)
{
	static const char *const pairs[][2] = {
		{ "Deep {RNA} Folding.", "{{deep rna\n  folding}}" },
		{ "Schr\\\"odinger, Erd\\H os, Mart\\'{\\i}n, Gau\\ss",
		    "SCHRÖDINGER, Erdős, Marti\u0301n, Gauß" },
		{ "R\\&D at 5\\% of \\$1", "R&amp;D at 5% of &#36;1" },
		{ "\\emph{In vivo} {\\bf tests}", "In vivo tests" },
		{ "Navier--Stokes --- again", "Navier-Stokes — again" },
		{ "``Fine'' isn't", "\"Fine\" isn’t" },
		{ "Part~2", "Part 2" },
		{ "at z~2", "at $z \\sim 2$" },
		{ "$\\alpha$-decay of $B\\to\\pi\\pi$",
		    "&alpha;-decay of B → ππ" },
		{ "H$_2$O at $10^{-3}$ and $90^\\circ$",
		    "H₂O at 10⁻³ and 90°" },
		{ "over $\\Q$ and $\\mathbb{R}$", "over Q and ℝ" },
		{ "$\\pi^2$", "\\${\\textbackslash}pi{\\textasciicircum}2\\$" },
		{ "Caf&eacute; ﬁles", "Caf\x7f\\'e files" },
	};

	(void)state;
	check_pairs(pairs, COUNT(pairs), true);
}

static void
different_titles_do_not(void **state)
{
	static const char *const pairs[][2] = {
		{ "On graphs", "On groups" },
		{ "On graphs", "On graphs II" },
		{ "It is not so", "It is so" },
		{ "On graphs", "" },
		{ "At 2.5 TeV", "At 25 TeV" },
		{ "Rank 1 2", "Rank 12" },
		{ "$e^+$", "$e^-$" },
		{ "$H^{--}$", "$H^{-}$" },
		{ "$x^2$", "$x_2$" },
		{ "$10^3$", "103" },
		{ "$a<b$", "$a>b$" },
		{ "$a\\sim b$", "$a b$" },
		{ "$\\alpha$", "$\\beta$" },
		{ "$B\\bar B$", "$BB$" },
		{ "C++", "C" },
		{ "over $\\Q$", "over $\\Z$" },
		{ "中文", "中国" },
	};

	(void)state;
	check_pairs(pairs, COUNT(pairs), false);
}

/* Each is tried at every place in a block, and after text already there. */
static void
search_text_is_folded(void **state)
{
	static const char *const rows[][2] = {
		{ "", "" },
		{ "AZ az @-09", "az az @-09" },
		{ "G\\\"{O}del", "godel" },
		{ "Øre Łódź Gauß {\\AE}r Đ", "ore lodz gauss aer d" },
		{ "A\n B", "a b" },
		{ "A  B", "a b" },
		{ "A--B", "a-b" },
		{ "Dr~Yew", "dr yew" },
		{ "H$_2$O H_2O H₂O", "h2o h2o h2o" },
		{ "$\\Lambda$ ε Жук", "lambda epsilon жук" },
		{ "A&amp;B\xff", "a&b" },
	};
	static const char padding[] = "qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq";
	struct buf text = { 0 }, got = { 0 }, want = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		for (int n = 0; n < 3 * (int)sizeof(padding); n++) {
			int before = n / 3, after = n % 3 * 8;

			text.len = want.len = 0;
			buf_printf(&text, "%.*s%s%.*s", before, padding,
			    rows[i][0], after, padding);
			buf_printf(&want, "X%.*s%s%.*s", before, padding,
			    rows[i][1], after, padding);
			buf_set(&got, STR("X"));
			search_fold(&got, buf_str(&text));
			assert_str(buf_str(&got), buf_cstr(&want));
		}
	}
	buf_free(&text);
	buf_free(&got);
	buf_free(&want);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(spellings_of_one_title_match),
	cmocka_unit_test(different_titles_do_not),
	cmocka_unit_test(search_text_is_folded),
};

SUITE(compare, tests);
