/* Running text: what counts as an identifier, and where a reference ends. */

#include "transcript.h"

#define A "arxiv:2502.04063"
#define B "arxiv:2301.13062"

/* In the second line of a paragraph. */
#define assert_found(text, want)                                        \
	assert_ids("It was shown a while ago,\nand not by us, in " text \
		   " among others.\n",                                  \
	    want)
#define assert_nothing(text)                                             \
	assert_says("It was shown a while ago,\nand not by us, in " text \
		    " among others.\n",                                  \
	    "failed: found no entries")

#define CHECK(text, detail) \
	transcript(READER_REFERENCES, NULL, STR(text), detail)
#define assert_cited(text, want) \
	assert_string_equal(CHECK(text, DETAIL_IDS), want)
#define assert_texts(text, want) \
	assert_string_equal(CHECK(text, DETAIL_TEXT), want)

static void
identifiers_are_seen_through_markup(void **state)
{
	(void)state;
	assert_found("(arXiv:2502.04063).", "2 " A ";");
	assert_found("{\\em CoRR}, abs/2502.04063,", "2 " A ";");
	assert_found("\\showeprint[arxiv]{2502.04063}~[cs.LG]", "2 " A ";");
	assert_found(
	    "\\verb{eprint}\n\\verb 2502.04063\n\\endverb", "3 " A ";");
	assert_found(
	    "\\href{https://arxiv.org/abs/2502.04063}{arXiv:2502.04063v2}",
	    "2 " A "v2;");
	assert_found(
	    "**[[pdf](https://arxiv.org/pdf/2502.04063.pdf)]**", "2 " A ";");
	assert_found("<a href='//arxiv.org/abs/2502.04063'>it</a>", "2 " A ";");
	assert_found("<id type=\"arxiv\">2502.04063</id>", "2 " A ";");
	assert_found("论文https://arxiv.org/abs/2502.04063，很好", "2 " A ";");
	assert_found(
	    "https://arxiv.org/html/2502.04063v1/x1.png", "2 " A "v1;");
	assert_found("arXiv:2502.04063, 2301.13062", "2 " A ";2 " B ";");
	assert_found("[hep-th/9901001] or math.GT/0309136",
	    "2 arxiv:hep-th/9901001;2 arxiv:math/0309136;");
	assert_found("\\doi{10.5555/978{\\_}1\\textunderscore 2}.",
	    "2 doi:10.5555/978_1_2;");
	assert_found(
	    "(doi:10.5555/S0(05)8-6), 2020", "2 doi:10.5555/s0(05)8-6;");
	assert_found("<d>10.5555/(SICI)1(1999)7:1&lt;2::AID&gt;3.0.CO;2-X</d>",
	    "2 doi:10.5555/(sici)1(1999)7:1<2::aid>3.0.co;2-x;");
	assert_ids("- [x] 2502.04063 read\n- some more words\n", "1 " A ";");
	assert_found("\\pithnumber{J2UGH4KG} or pith:S7LOMCDF.",
	    "2 pith:J2UGH4KG;2 pith:S7LOMCDF;");
}

static void
words_and_numbers_are_not_identifiers(void **state)
{
	(void)state;
	assert_ids("analysis\nKeywords\n", "1 broken;2 broken;");
	assert_nothing("2502.04063 seconds");
	assert_nothing("a run of\n2502.04063\nsteps");
	assert_nothing("the pith analysis, J2UGH4KG or\nanalysis\n");
	assert_nothing("10.5/20 points, arXiv 2012.05 and arXiv:XXXX.XXXXX");
	assert_nothing("https://example.org/abs/2502.04063");
	assert_nothing(
	    "http://delivery.acm.org/10.1145/3190000/3186116/p499.pdf");
}

static void
damage_is_reported(void **state)
{
	(void)state;
	assert_found("arXiv:2502.0406", "2 broken;");
	assert_found("https://arxiv.org/abs/2502.040631", "2 broken;");
	assert_found("arXiv:1412.6980З", "2 broken;");
	assert_ids(
	    "Read these papers soon:\n\n- 2502.0406\n- 2301.13062 first\n",
	    "3 broken;4 " B ";");
}

static void
broken_lines_are_joined(void **state)
{
	(void)state;
	assert_found("arXiv:\n2502.04063", "2 " A ";");
	assert_found("arXiv:2502.\n04063", "2 " A ";");
	assert_found("https://arxiv.org/abs/ 2502.04063", "2 " A ";");
	assert_found("\\url{https://arxiv.org/ab%\ns/2502.04063}", "2 " A ";");
	assert_found("10.18653/v1/\nN19-1423.", "2 doi:10.18653/v1/n19-1423;");
	assert_found(
	    "doi: 10.1109/CVPR.2016.\n90.", "2 doi:10.1109/cvpr.2016.90;");
	assert_found("https://doi.org/10.\n1145/12", "2 doi:10.1145/12;");
	assert_found(
	    "doi:10.5555/S0(02)\n00366-3.", "2 doi:10.5555/s0(02)00366-3;");
	assert_found(
	    "doi:10.5555/286\n942.286957.", "2 doi:10.5555/286942.286957;");
	assert_found("doi:10.5555/(SICI)1(1999/\n06)7:1<2::AID>3.0.CO;2-X",
	    "2 doi:10.5555/(sici)1(1999/06)7:1<2::aid>3.0.co;2-x;");
	assert_found("doi:10.5555/a1\n.2023.7", "2 doi:10.5555/a1.2023.7;");
	assert_nothing("http://link.aps.org/supplemental/10.5555/a.1");
	assert_found("doi:10.5555/a\n2020.", "2 doi:10.5555/a;");
	assert_found("doi:10.5555/a.\nThe 3", "2 doi:10.5555/a;");
	assert_found(
	    "doi:10.5555/a.\n10.5555/b", "2 doi:10.5555/a;3 doi:10.5555/b;");
}

static void
text_is_not_taken_for_a_list_or_a_table(void **state)
{
	const struct reader_options file = { .mode = READER_ANY,
		.whole = true };

	(void)state;
	assert_ids(
	    "arXiv:2502.04063v1 [cs.LG] 6 Feb 2025\n\nA Title of Ours\nAbstract\nWe say some things.\n",
	    "1 " A "v1;");
	assert_ids(
	    "Article\n\nThis has the title, author, year\nand so on, as in\narXiv:2502.04063, which we\nlike very much.\n",
	    "5 " A ";");
	assert_ids(
	    "A. Example, One, arXiv:2502.04063, 2025.\nB. Sample, Two, arXiv:2301.13062, 2023.\n",
	    "1 " A ";2 " B ";");
	assert_string_equal(
	    transcript_with(file,
		STR("https://doi.org/10.5555/a\nOn a Thing\nby some people\nwho say so\nat some length\nin this paper\nand no other\n"),
		DETAIL_IDS),
	    "1 doi:10.5555/a;");
	assert_ids(
	    "A. Example, arXiv\nwords, more words\n(2025), arXiv:2502.04063.\nB. Sample, Two\nand so on\n",
	    "3 " A ";");
	assert_ids(
	    "<html><style>\n@media(x){a{b:c}}\n</style><p>See arXiv:2502.04063",
	    "3 " A ";");
	assert_ids("### [One](https://arxiv.org/abs/2502.04063)\n", "1 " A ";");
}

static void
references_end_at_markers(void **state)
{
	(void)state;
	assert_texts(
	    "\\begin{thebibliography}{9}\n\\bibitem[{A et~al.(2025)}]{a} A. Example.\n\n"
	    "\\newblock \\bibinfo{title}{Schr\\\"{o}dinger at $z\\sim 3$}, arXiv:2502.04063"
	    "\\bibitem{b} B. Sample, A Book.\n\\end{thebibliography}\n",
	    "a|A. Example.\n{Schr\\\"{o}dinger at $z\\sim 3$},;b|B. Sample, A Book.;");
	assert_cited(
	    "[1] A. Example. One, pages 85-\n90. Press,\n\n7\n\n\farXiv:2502.04063.\n[2] B. Sample. Two books.\n",
	    "1 " A ";7 none;");
	assert_cited(
	    "[ES+\n25] One. arXiv:2502.04063\n[Example et al., 2023] Two of them\n",
	    "1 " A ";3 none;");
	assert_cited(
	    "1. One of them,\n2019. arXiv:2502.04063\n2. Two of them\n",
	    "1 " A ";3 none;");
	assert_texts(
	    "<ol><li><p><a href=\"https://arxiv.org/abs/2502.04063\">RuO<sub>2</sub> films</a></p></li><li>Two of them</li></ol>",
	    "|RuO2 films;|Two of them;");
	assert_cited(
	    "<?xml?><records><record><t>One</t><u>arXiv:2502.04063</u></record><record><t>Two of them</t></record></records>",
	    "1 " A ";1 none;");
}

static void
references_without_markers_end_at_authors(void **state)
{
	(void)state;
	assert_cited(
	    "Ada Example said in 2020 that this is so, and we agree.\n\nReferences\n"
	    "Ada Example and Bo Sample. 2020.\nOne Long Title. In Proceedings\nof Notes.\n"
	    "Example, A. Two. arXiv preprint\narXiv:2502.04063, 2025.\nURL https://arxiv.org/abs/2502.04063.\n"
	    "ExampleAI. Three of them. Report, 2024.\nExampleAI. Four of them. arXiv:2301.13062, 2023.\n",
	    "4 none;7 " A ";10 none;11 " B ";");
	assert_cited(
	    "References\nExample, A., 2020. One of them.\nActa Phys. Polon. 1, arXiv:2502.04063.\n"
	    "Sample, B., 2021. Two of them. Trans.\nComput. Logic 2, arXiv:2301.13062.\n",
	    "2 " A ";4 " B ";");
}

static void
items_are_numbered_in_many_ways(void **state)
{
	(void)state;
	assert_cited(
	    "References\n(1) Example, A. One of them\n(2019) in print.\n(2) Sample, B. Two of them.\n",
	    "2 none;4 none;");
	assert_cited(
	    "2 Related Work of Others\n\n1 Example A. One of them. 2019.\n2 Sample B, Example A. Two.\n",
	    "3 none;4 none;");
	/* A wrapped range looks like an item, which must not take in the rest.
	 */
	assert_cited(
	    "<html>\n<div>A. Example, One of them, 2012, May 19\n- 22.</div>\n<div>B. Sample, Two of them, 2020.</div>\n",
	    "2 none;4 none;");
}

static void
a_series_of_references_goes_on(void **state)
{
	(void)state;
	assert_cited(
	    "References\n\nExample A (2019) One of them, at last\n\n"
	    "Sample, Bodo K., and Ada Example. 2020. Two of them.\n\n"
	    "———. 2021. Three of them, in short.\n\n"
	    "Sample, B., Example, A., 2022.\nFour of them, wrapped. Press.\n\n"
	    "We proved all of this in 2020 already.\n\n"
	    "Large Models of 2020 are described below.\n",
	    "3 none;5 none;7 none;9 none;");
}

static void
a_rule_stands_for_the_last_authors(void **state)
{
	(void)state;
	assert_texts(
	    "References\nExample, A. (in press). One. J.\n, 2021. Two of them.\n",
	    "|Example, A. (in press). One. J.;|Example, A. 2021. Two of them.;");
	assert_cited(
	    "[1] A. Example. One.\n[2] ———, arXiv:2502.04063 and arXiv:2301.13062\n",
	    "1 none;2 " A ";2 " B ";");
	assert_texts(
	    "[1] A. Example, “Tidal Pricing,” J. 3, 2024.\n[2] ——, “Two,” J. 4, 2025.\n",
	    "|A. Example,\nTidal Pricing,\nJ. 3, 2024.;|A. Example,\nTwo,\nJ. 4, 2025.;");
	assert_texts(
	    "\\bibitem{a}\nA. Example, \\emph{One of them}.\n"
	    "\\bibitem{b}\n\\bysame, \\emph{Two of them}.\n"
	    "\\bibitem{c}\n\\leavevmode\\vrule height 2pt, {\\em Three of them}.\n",
	    "a|A. Example, \\emph{One of them}.;b|A. Example, \\emph{Two of them}.;c|A. Example, {\\em Three of them}.;");
	assert_texts(
	    "[1] A. Example, Quantum Groups, Press, 2020.\n[2] , Two of them, 2021.\n",
	    "|A. Example, Quantum Groups, Press, 2020.;|A. Example, Two of them, 2021.;");
}

static void
layout_is_no_part_of_a_title(void **state)
{
	(void)state;
	assert_texts("[1] One of\n12\n\fthem.\n[2] Two of\n\n13\n\n\fthem.\n",
	    "|One of them.;|Two of them.;");
	assert_texts("[1] Homo- \ngeneous Non-\nAbelian Things\n",
	    "|Homogeneous Non-Abelian Things;");
	assert_texts("- One of 2019\n- Two of 2020\n- Three of 2021\n",
	    "|One of 2019;|Two of 2020;|Three of 2021;");
	assert_texts(
	    "[1] One of\nPage 3 of 9\nthem and\n4/9\n\fD. Other et al.\nmore.\n",
	    "|One of them and more.;");
	assert_texts("[1] One of\n11\nPreprint. Under review.\nthem all.\n",
	    "|One of them all.;");
	assert_texts(
	    "7\tReferences\n8\t[1] One of\n9\tthem.\n", "|One of them.;");
	assert_texts("[1] One of\nxi\n\fthem.\n", "|One of them.;");
	assert_texts("[1] Three of\n14\nthem.\n", "|Three of 14 them.;");
	assert_texts(
	    "References\n[1] One of\nFoot of 2024, page 7\n\fOur Paper 8\nthem.\n[2] Two of\nFoot of 2024, page 8\n\fOur Paper 9\nthose.\n",
	    "|One of them.;|Two of those.;");
	assert_texts(
	    "41 References\n42 [1] One of\n43 them.\n44 [2] Two of\n45 them.\n",
	    "|One of them.;|Two of them.;");
	assert_cited(
	    "References 1\n[1] One of 2\nthem, arXiv: 3\n2502.04063. 4\n[2] Two of them. 5\n",
	    "2 " A ";5 none;");
	assert_cited("[1] One of them. DOI: 10 . 5555 / a . b .\n2020.1.\n\f",
	    "1 doi:10.5555/a.b.2020.1;");
}

static void
every_style_of_byline_starts_a_reference(void **state)
{
	(void)state;
	assert_cited(
	    "References\nAda Example. 2020. One of them.\n甲乙, 丙丁. 2021. 其二. 学报.\n",
	    "2 none;3 none;");
	assert_cited(
	    "References\nExample, Ada and Bo Sample, “One of them.”\nSample, Bo and Cy Other (2020) “Two.”\nOther, Cy, Bo Sample, and Ada Example, “Three.”\n",
	    "2 none;3 none;4 none;");
	assert_cited(
	    "References\nAda Example und Bo Sample. 2020. One.\nZ. Other. Two of them. In MOT, 2020.\nA. Example et B. Sample, Three, 2021.\nEXAMPLE, Ada; SAMPLE, Bo. Four of them, 2022.\n",
	    "2 none;3 none;4 none;5 none;");
	assert_cited(
	    "References\n\"One of them\" by Ada\nExample, 2020.\n\"Two of them\" by Bo Sample, 2021.\n",
	    "2 none;4 none;");
	assert_cited(
	    "References\nA. Example and B. Sample. One of them.\nJ. Comput. Phys. 4, 2020.\nC. Placeholder. Two of them. In H.\nEditor, I. Editor, editors, Notes, 2021.\nLearned Society.\nD. van Other, E. Else. Three.\n",
	    "2 none;4 none;7 none;");
	assert_cited(
	    "References\nExample A., Sample B., 2010, Phys.\nRev., D8, 1\nZETA Collaboration 2011, JINST, 5, P1\nXing Z.-z., 2012a, ApJ, 7, 1\n",
	    "2 none;4 none;5 none;");
	assert_cited(
	    "References\nExample, Ada, and Bo Sample. 2020. “One of\nThem All.”\nSample, Bo. n.d. “Two.”\nWorld Office for Things. 2021. Three of them.\n",
	    "2 none;4 none;5 none;");
	assert_cited(
	    "References\nExample, Ada. 2006. One of them, 15\n\u20131570.\n. 2007. Two of them.\nSample, Bo, ed. 2010. Three of them.\n",
	    "2 none;4 none;5 none;");
	assert_cited(
	    "Works Cited\nExample, Ada. One of Them. Press, 1994.\nSample, Bo. Foreword. Two of Them, 1973.\n",
	    "2 none;3 none;");
	assert_texts(
	    "References\nExample, A., et al. 2010, JINST, 5, P1\n—. 2011, ApJ, 7, 1\n",
	    "|Example, A., et al. 2010, JINST, 5, P1;|Example, A., et al. 2011, ApJ, 7, 1;");
}

static void
one_line_may_hold_several_references(void **state)
{
	(void)state;
	assert_cited(
	    "References [1] A. Example, One of them (2020). [2] B. Sample, Two of them (2021).",
	    "1 none;1 none;");
	assert_cited(
	    "Example, A. (2020). One of them. Notes, 1. Sample, B. (2021). Two of them. Notes, 2.",
	    "1 none;1 none;");
	assert_cited(
	    "References\n[1] A. Example, J. 1, 2 (2020); B. Sample, J. 3, 4 (2021).\n[2] Here is an endnote.\n",
	    "2 none;2 none;3 none;");
	assert_texts(
	    "1. Example A. One of them. 2020;2:3. 2. Sample B. Two of them. 2021.\n",
	    "|Example A. One of them. 2020;2:3.;|Sample B. Two of them. 2021.;");
	assert_texts(
	    "[1] A. Example, J. Things 1, 2 (2020); B. Sample, J. Things 3, 4 (2021). [2] C. Other, Rings of [3] Atoms (2022).\n",
	    "|A. Example, J. Things 1, 2 (2020);;|B. Sample, J. Things 3, 4 (2021).;|C. Other, Rings of\n3] Atoms (2022).;");
}

static void
a_bibliography_has_bounds(void **state)
{
	(void)state;
	assert_cited(
	    "Cite us as\n@misc{us, title={Ours}}\nReferences\n[1] A. Example, One (2020).\n",
	    "2 none;4 none;");
	assert_cited(
	    "References\n[1] A. Example, One (2020).\nPaper Checklist\n1. Claims match the scope\n2. Limits are given too\n",
	    "2 none;");
	assert_cited(
	    "References\n[1] A. Example, J. Things 1, 2 (2025). arXiv:\n2502.04063\n",
	    "2 " A ";");
	assert_cited(
	    "Ada Example and Bo Sample\n[2] showed it in 2020.\n1. First we bound it.\n\f[1] A. Example, One (2020).\n[2] B. Sample, Two (2021).\nAppendix A: Proofs\n1. First we bound it.\nExample and Sample (2020) agree.\n",
	    "4 none;5 none;");
	assert_cited(
	    "R EFERENCES\nA. Example. One of them, 2020.\nFigure 3: We saw this in 2020.\nB. Sample and C. Other. Two of them, 2021.\n\f",
	    "2 none;4 none;");
	assert_cited(
	    "## References\n- One of them\n### Books\n- Two of them\n## To do\n- Ring the dentist\n",
	    "2 none;4 none;");
}

#define assert_privacy(text, want) \
	assert_string_equal(CHECK(text, DETAIL_PRIVACY), want)

static void
only_references_may_be_sent(void **state)
{
	(void)state;
	assert_privacy(
	    "- Ask Dee about the merger\n- Get the test results\n- A Good Paper arXiv:2502.04063\n",
	    "!1;!2;!3;");
	assert_privacy(
	    "- A. Example, B. Sample. One of them, 2020.\n- Ask Dr. Dee about the merger, 2020\n- B. Sample. Two of them, 2021.\n",
	    "1;!2;3;");
	assert_privacy(
	    "- Our plan beats arXiv:2502.04063\n- So does our idea arXiv:2301.13062\n",
	    "!1;!2;");
	assert_privacy(
	    "References\n\nProf. Dee Other, Some University, dee@example.org\n",
	    "!3;");
	assert_privacy(
	    "References\n[1] A. Example, One (2020).\n[2] Here we use units in which c is 1.\n[3] D. Other (private communication).\n",
	    "2;!3;!4;");
	assert_privacy("title: Our handbook\nauthor: Dee Other\n", "!1;");
	assert_texts(
	    "\\begin{thebibliography}{9}\n% \\bibitem{x} D. Other, A remark, 2020.\n\\bibitem{a} A. Example, One, 2020. % a secret\n",
	    "a|A. Example, One, 2020.;");
	assert_texts(
	    "References\n[1] A. Example. One. 2020.\nTo the editor\nI think that this is my work.\n",
	    "|A. Example. One. 2020.;");
	assert_privacy(
	    "- Our secret rests on arXiv:2502.04063\n\n# References\n\n- One of them\n",
	    "!1;5;");
	assert_privacy(
	    "References\n\nWe used these:\n\n- One of them\n\nTo do\n\n- Ring the dentist\n- File taxes for 2024\n",
	    "5;!10;");
	assert_privacy("Notes.\n\\bibitem{a} One of them\n", "2;");
}

static void
a_mention_need_not_give_the_title(void **state)
{
	(void)state;
	assert_texts(
	    "We build on arXiv:2502.04063 here.\n", "~|We build on\nhere.;");
	assert_texts(
	    "- One, arXiv:2502.04063, and its sequel arXiv:2301.13062\n",
	    "|One,\nand its sequel;~|and its sequel;");
	assert_texts("2502.04063\n", "|;");
	assert_texts(
	    "One Title Of Ours arXiv:2502.04063\nAnother Title Of Ours arXiv:2301.13062\n",
	    "|One Title Of Ours;|Another Title Of Ours;");
	assert_string_equal(
	    CHECK("[1] One. doi:10.5555/a. arXiv:2502.04063\n", DETAIL_FACTS),
	    "|0|published|text=10.5555/a text=2502.04063 ;");
	assert_cited(
	    "- [Contents of this](#c)\n- [Tool](https://example.org) - it does things\n- A Real Title\n",
	    "3 none;");
}

static void
a_long_line_loses_no_identifier(void **state)
{
	struct buf text = { 0 }, want = { 0 };

	(void)state;
	for (unsigned i = 1; text.len < 3 * LIMIT_BLOCK_BYTES; i++) {
		buf_printf(&text, "and then there is arXiv:2502.%05u ", i);
		buf_printf(&want, "1 arxiv:2502.%05u;", i);
	}
	assert_ids(buf_cstr(&text), buf_cstr(&want));
	buf_free(&text);
	buf_free(&want);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(identifiers_are_seen_through_markup),
	cmocka_unit_test(words_and_numbers_are_not_identifiers),
	cmocka_unit_test(damage_is_reported),
	cmocka_unit_test(broken_lines_are_joined),
	cmocka_unit_test(text_is_not_taken_for_a_list_or_a_table),
	cmocka_unit_test(references_end_at_markers),
	cmocka_unit_test(references_without_markers_end_at_authors),
	cmocka_unit_test(items_are_numbered_in_many_ways),
	cmocka_unit_test(a_series_of_references_goes_on),
	cmocka_unit_test(a_rule_stands_for_the_last_authors),
	cmocka_unit_test(layout_is_no_part_of_a_title),
	cmocka_unit_test(a_mention_need_not_give_the_title),
	cmocka_unit_test(every_style_of_byline_starts_a_reference),
	cmocka_unit_test(one_line_may_hold_several_references),
	cmocka_unit_test(a_bibliography_has_bounds),
	cmocka_unit_test(only_references_may_be_sent),
	cmocka_unit_test(a_long_line_loses_no_identifier),
};

SUITE(reader_prose, tests);
