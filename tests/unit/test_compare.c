/* Folding words, and telling whether two titles are one. */

#include "match/private.h"
#include "match/words.h"
#include "unit.h"

/* The index finds a title by its letters, so equal titles must share them. */
static bool
letters_are_equal(struct str a, struct str b)
{
	struct buf letters[2] = { { 0 }, { 0 } }, words = { 0 };
	bool equal;

	for (size_t i = 0; i < COUNT(letters); i++) {
		words.len = 0;
		words_fold(&words, i == 0 ? a : b);
		for (struct str rest = buf_str(&words); rest.len > 0;)
			buf_add(&letters[i], str_cut(&rest, ' '));
	}
	equal = str_eq(buf_str(&letters[0]), buf_str(&letters[1]));
	buf_free(&letters[0]);
	buf_free(&letters[1]);
	buf_free(&words);
	return equal;
}

static void
check_pairs(const char *const (*pairs)[2], size_t count, bool match)
{
	for (size_t i = 0; i < count; i++) {
		struct str a = str_from(pairs[i][0]), b = str_from(pairs[i][1]);

		if (title_matches(a, b) != match ||
		    title_matches(b, a) != match)
			fail_msg("%s against %s", a.ptr, b.ptr);
		if (match && !letters_are_equal(a, b))
			fail_msg("%s and %s have other letters", a.ptr, b.ptr);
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
		{ "Poincar\\'e maps", "Poincare Maps" },
		{ "Pre-trained: models & data?",
		    "Pretrained models, and data" },
		{ "RuO$_2$ at $10^3$ K",
		    "RuO<sub>2</sub> at 10<sup>3</sup> K" },
		{ "RuO$_2$ in $e^+e^-$", "RuO2 in e+e-" },
		{ "$\\Delta$ in C^3", "\u2206 in C\u02c63" },
		{ "RuO$_2$",
		    "<m:math a=\"b\"><m:mi>RuO</m:mi><m:mn>2</m:mn><m:annotation>RuO_2</m:annotation></m:math>" },
		{ "In vivo", "&lt;i&gt;In vivo&lt;/i&gt;" },
		{ "$\\infty$-groups at $\\sqrt{s}$",
		    "infinity groups at sqrt(s)" },
		{ "$B\\to K$", "B --> K" },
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
		{ "Net++: a model", "Net: a model" },
		{ "A* search", "A search" },
		{ "The mean <n> grows", "The mean grows" },
		{ "over $\\Q$", "over $\\Z$" },
		{ "中文", "中国" },
	};

	(void)state;
	check_pairs(pairs, COUNT(pairs), false);
}

/* Each is tried after text that is already there, and beside plain words. */
static void
words_are_folded(void **state)
{
	static const char *const rows[][2] = {
		{ "", "" },
		{ " AZ az @-09. ", "az az 09" },
		{ "G\\\"{O}del", "godel" },
		{ "Øre Łódź Gauß {\\AE}r Đ", "ore lodz gauss aer d" },
		{ "A\n B", "a b" },
		{ "A  B", "a b" },
		{ "A--B", "a b" },
		{ "Dr~Yew's", "dr yew s" },
		{ "H$_2$O H_2O H₂O H<sub>2</sub>O", "h2o h2o h2o h2o" },
		{ "$\\Lambda$ ε Жук", "lambda epsilon жук" },
		{ "A&amp;B\xff", "a and b" },
	};
	struct buf got = { 0 }, want = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		want.len = 0;
		buf_printf(&want, "X%s", rows[i][1]);
		buf_set(&got, STR("X"));
		words_fold(&got, str_from(rows[i][0]));
		assert_str(buf_str(&got), buf_cstr(&want));
	}
	buf_free(&got);
	buf_free(&want);
}

/* Empty braces change nothing, but send text the slow way. */
static void
both_ways_of_folding_agree(void **state)
{
	struct buf text = { 0 }, fast = { 0 }, slow = { 0 };
	uint64_t seed = 7;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		text.len = fast.len = slow.len = 0;
		for (uint64_t n = unit_random(&seed) % 9; n > 0; n--)
			buf_add_byte(&text, (char)(unit_random(&seed) % 128));
		words_fold(&fast, buf_str(&text));
		buf_add(&text, STR(" {}"));
		words_fold(&slow, buf_str(&text));
		if (strpbrk(buf_cstr(&text), "\\$^_") == NULL &&
		    strlen(text.ptr) == text.len)
			assert_str(buf_str(&fast), buf_cstr(&slow));
	}
	buf_free(&text);
	buf_free(&fast);
	buf_free(&slow);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(spellings_of_one_title_match),
	cmocka_unit_test(different_titles_do_not),
	cmocka_unit_test(words_are_folded),
	cmocka_unit_test(both_ways_of_folding_agree),
};

SUITE(compare, tests);
