/* Which paper a reference means, by its fields or by its running text. */

#include "match/ranking.h"
#include "unit.h"

#define TITLE "Sparse Kernels, Fast and Small"
#define AUTHORS "Ann Ash, Bo Birch"

static struct reference
text_reference(const char *text)
{
	return (struct reference){ .text = str_from(text) };
}

static void
running_text_is_bound_only_by_a_whole_title(void **state)
{
	static const struct {
		const char *text;
		bool binds, occurs;
	} rows[] = {
		{ "A. Ash and B. Birch. Sparse kernels, fast and small. 2025.",
		    true, true },
		{ "Ash, A., Birch, B.: Sparse ker- nels, fast and small. In: X (2025)",
		    true, true },
		{ "A. Ash et al., “Sparse kernels, fast and small,” in Proc. X.",
		    true, true },
		{ "A.~Ash\n{\\em Sparse {K}ernels, fast and small}\n2025", true,
		    true },
		{ "*Sparse Kernels, Fast and Small* (NeurIPS 2025)", true,
		    true },
		{ "Sparse Kernels, Fast and Small", true, true },
		{ "A. Ash, B. Birch, Sparse kernels, fast and small, in: Proc. X, 2025.",
		    true, true },
		{ "Ash AK, Birch B. Sparse kernels, fast and small;12:1-9.",
		    true, true },
		{ "A. Ash. Sparse kernels, fast and small; a reply.", false,
		    true },
		{ "D. Elm. Sparse kernels, fast and small. Acme Press.", false,
		    true },
		{ "A. Ash, D. Elm, E. Fir, F. Oak. Sparse kernels, fast and small.",
		    false, true },
		{ "Sparse Kernels, Fast and Small, by Di Elm", false, true },
		{ "A. Ash. Reply to\nSparse kernels, fast and small\n2025",
		    false, true },
		{ "A. Ash. Beyond sparse kernels, fast and small.", false,
		    true },
		{ "A. Ash. Sparse kernels, fast and small: a reply.", false,
		    true },
		{ "A. Ash. Sparse kernels, fast and small, revisited.", false,
		    true },
		{ "A. Ash. Sparse kernels, fast and small II. 2025.", false,
		    false },
		{ "A. Ash. Sparse kernels, fast and small. Part 2.", false,
		    false },
		{ "A. Ash. Sparse kernels, fast and small++.", false, false },
		{ "A. Ash. Sparse kernels, fast and smaller.", false, false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct reference reference = text_reference(rows[i].text);

		if (reference_fits(&reference, STR(TITLE), STR(AUTHORS)) !=
			rows[i].binds ||
		    title_fits(&reference, STR(TITLE)) != rows[i].occurs)
			fail_msg("%s", rows[i].text);
	}
}

static void
titles_are_told_from_names_and_venues(void **state)
{
	static const char *const rows[][2] = {
		{ "A. Ash et al. An invented title about something else. arXiv preprint, 2025.",
		    "An invented title about something else" },
		{ "Ann Ash and Bo Birch. 2025. Dense Graph Kernels. In Findings of the Society.",
		    "Dense Graph Kernels" },
		{ "A. Ash, B. Birch, Knots, with a view to links, J. Knots 3 (2020).",
		    "Knots, with a view to links" },
		{ "Knots That Never Come Undone\nby Bo Birch",
		    "Knots That Never Come Undone" },
		{ "A. Ash and B. Birch, Phys. Rev. D 12, 345 (2020).", "" },
		{ "Ann Ash, Bo van der Birch, Reviews of Modern Knots 12, 345.",
		    "" },
		{ "A. Ash et al. (ELK Collaboration), Nature 1, 2 (2020)", "" },
		{ "Ash A and Birch B~V 2020 {\\em J. Knots} 12", "" },
		{ "Ash A, Birch B and Cedar C 2020b Knots of very old",
		    "Knots of very old" },
		{ "A. Ash. ELK 2020 challenge on knots.",
		    "ELK 2020 challenge on knots" },
		{ "the code for this paper", "" },
		{ "Dense Graph Kernels\n", "Dense Graph Kernels" },
		{ "ELK\n: The detector that started it all", "" },
		{ "Read the paper", "" },
		{ "PDF", "" },
		{ "", "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct reference reference = text_reference(rows[i][0]);
		struct str title = STR("");

		reference_titles(&reference, &title, 1);
		assert_str(title, rows[i][1]);
		assert_int_equal(
		    title_differs(&reference, STR(TITLE)), title.len > 0);
	}
}

static void
add(struct ranking *ranking, const struct reference *reference, const char *id,
    const char *title, const char *authors)
{
	ranking_add(ranking, reference,
	    &(struct candidate){ str_from(id), str_from(title),
		str_from(authors), .is_signed = false });
}

static void
only_one_paper_that_fits_is_certain(void **state)
{
	struct reference reference = { .title = STR(TITLE),
		.authors = STR("Ash, A.") };
	struct ranking ranking = { 0 };

	(void)state;
	add(&ranking, &reference, "unrelated", "Strings on a Lattice", AUTHORS);
	assert_int_equal(ranking.count, 0);
	add(&ranking, &reference, "others", TITLE, "Di Elm");
	add(&ranking, &reference, "sequel", TITLE " II", AUTHORS);
	add(&ranking, &reference, "others", TITLE, NULL);
	assert_int_equal(ranking.outcome, RANKING_NONE);
	assert_int_equal(ranking.count, 2);
	add(&ranking, &reference, "right", TITLE, AUTHORS);
	add(&ranking, &reference, "right", TITLE, AUTHORS);
	assert_int_equal(ranking.outcome, RANKING_CERTAIN);
	assert_str(ranking.items[0].arxiv, "right");
	add(&ranking, &reference, "twin", TITLE, "Ann Ash");
	assert_int_equal(ranking.outcome, RANKING_AMBIGUOUS);
	assert_int_equal(ranking.count, LIMIT_SUGGESTIONS);
	ranking_free(&ranking);
}

static void
authors_that_differ_undo_a_bare_fit(void **state)
{
	struct reference reference = { .title = STR(TITLE),
		.authors = STR("Di Elm") };
	struct ranking ranking = { 0 };

	(void)state;
	add(&ranking, &reference, "paper", TITLE, NULL);
	assert_int_equal(ranking.outcome, RANKING_CERTAIN);
	add(&ranking, &reference, "paper", TITLE, AUTHORS);
	assert_int_equal(ranking.outcome, RANKING_NONE);
	ranking_free(&ranking);
}

/* Under the sanitizers, this looks for reads past the end of any text. */
static void
a_title_that_binds_also_occurs(void **state)
{
	static const char *const pieces[] = { " ", ".", ",", ":", "\n", "{",
		"}", "(", ")", "[", "$", "\\", "*", "A.", "Ash", " and ", "II",
		"12", "et al.", "arXiv:1", "http://", "<i>", "</i>", "é",
		"\xe2", "Knots of Old" };
	struct buf text = { 0 };
	uint64_t seed = 11;
	size_t bound = 0;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		struct reference reference = { 0 };
		char *exact;

		text.len = 0;
		for (uint64_t n = 1 + unit_random(&seed) % 10; n > 0; n--)
			buf_add_cstr(
			    &text, pieces[unit_random(&seed) % COUNT(pieces)]);
		exact = memcpy(xmalloc(text.len), buf_str(&text).ptr, text.len);
		reference.text = str_make(exact, text.len);
		authors_compare(reference.text, reference.text);
		if (title_differs(&reference, STR("Knots of Old")))
			assert_false(reference_fits(
			    &reference, STR("Knots of Old"), STR(AUTHORS)));
		bound += reference_fits(
		    &reference, STR("Knots of Old"), STR(AUTHORS));
		free(exact);
	}
	assert_true(bound > 100);
	buf_free(&text);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(running_text_is_bound_only_by_a_whole_title),
	cmocka_unit_test(titles_are_told_from_names_and_venues),
	cmocka_unit_test(only_one_paper_that_fits_is_certain),
	cmocka_unit_test(authors_that_differ_undo_a_bare_fit),
	cmocka_unit_test(a_title_that_binds_also_occurs),
};

SUITE(ranking, tests);
