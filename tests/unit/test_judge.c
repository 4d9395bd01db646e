/* Whether a reference means a work, by its fields or by its running text. */

#include "match/judge.h"
#include "unit.h"

#define TITLE "Sparse Kernels, Fast and Small"
#define AUTHORS "Ann Ash, Bo Birch"
#define DOI "10.5555/knots.12.3456"

#define SAME LIKENESS_SAME
#define SIMILAR LIKENESS_SIMILAR
#define OTHER LIKENESS_OTHER

static struct work
work_make(const char *title, const char *authors)
{
	return (struct work){ .described_by = DESCRIBED_BY_ARXIV,
		.arxiv = STR("2501.00001"),
		.title = str_from(title),
		.authors = str_from(authors),
		.dois = STR("10.5555/other " DOI),
		.year = 2025 };
}

static struct judgement
text_judge(const char *text, const struct work *work)
{
	return judge(&(struct reference){ .text = str_from(text) }, work);
}

static void
titles_are_graded(void **state)
{
	static const struct {
		const char *cited, *known;
		enum title_evidence want;
	} rows[] = {
		{ "Tidal pricing.", "Tidal Pricing", TITLE_SAME },
		{ "Tides", "Tides: Charging by the Hour", TITLE_SHORTENED },
		{ "Is it fast?", "Is It Fast? A Study", TITLE_SHORTENED },
		{ "A new knot detector", "ELK: A New Knot Detector",
		    TITLE_SHORTENED },
		{ "Deep knots", "A Deep Knots", TITLE_SHORTENED },
		{ "Knots (Extended Abstract)", "Knots", TITLE_SHORTENED },
		{ "Ancient Knots: Invited Talk", "Ancient Knots (Full Version)",
		    TITLE_SHORTENED },
		{ "Tides: Charging by the Hour", "Tides", TITLE_REWORDED },
		{ "Deep Tides", "Deep Tides (DT) Near Shore", TITLE_REWORDED },
		{ "Sparse kernel for a graph", "Sparse Kernels for Graphs",
		    TITLE_REWORDED },
		{ "Knots: Old Ones", "Knots: New Ones", TITLE_REWORDED },
		{ "Moons", "Moons. I. Europa", TITLE_REWORDED },
		{ "Jets at 7 TeV", "Jets at $\\sqrt{s}=7$ TeV",
		    TITLE_REWORDED },
		{ "Jets at 7 TeV", "Jets at 8 TeV", TITLE_OF_SERIES },
		{ "Knots", "Knots: Part II", TITLE_OF_SERIES },
		{ "Knots: II. Links", "Knots", TITLE_OF_SERIES },
		{ "KnotNet++: Maps", "KnotNet: Maps", TITLE_OF_SERIES },
		{ "Twisted gold", "Comment on \"Twisted Gold\"",
		    TITLE_OF_SERIES },
		{ "Comment on \"Twisted gold\"",
		    "Reply to Comment on \"Twisted Gold\"", TITLE_OF_SERIES },
		{ "Twisted gold", "Twisted Gold: Erratum", TITLE_REWORDED },
		{ "The knots II", "Knots", TITLE_OF_SERIES },
		{ "Erratum: Twisted gold", "Twisted Gold", TITLE_OF_SERIES },
		{ "On the tides of the sea", "On the knots of the net",
		    TITLE_UNRELATED },
		{ "?", "!", TITLE_UNRELATED },
		{ "Knots", NULL, TITLE_NOT_KNOWN },
		{ " ", "Knots", TITLE_NOT_CITED },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct reference reference = { .title =
						   str_from(rows[i].cited) };
		struct work work = work_make(rows[i].known, AUTHORS);
		enum title_evidence got = judge(&reference, &work).title;

		if (got != rows[i].want)
			fail_msg("%s against %s gives %d", rows[i].cited,
			    rows[i].known, got);
	}
}

static void
people_are_graded(void **state)
{
	static const char trio[] =
	    "Ann Ash, Bo van der Birch and Cy M\\\"uller";
	static const struct {
		const char *cited, *known;
		enum people_evidence want;
	} rows[] = {
		{ "Ash, Ann and van der Birch, Bo and Müller, Cy", trio,
		    PEOPLE_ALL },
		{ "C. Mueller and B. Birch and A. Ash", trio, PEOPLE_ALL },
		{ "Ash, A., Birch, B., Muller, C.", trio, PEOPLE_ALL },
		{ "Ash A, Birch BV, Muller C", trio, PEOPLE_ALL },
		{ "Mike DeWitt", "Michael de Witt", PEOPLE_ALL },
		{ "Sergei Ash", "Sergey Ash", PEOPLE_ALL },
		{ "Ash, Jr., Al", "Al Ash, Jr.", PEOPLE_ALL },
		{ "E, Weinan and Ash, Ann", "Weinan E, Ann Ash", PEOPLE_ALL },
		{ "W. E and A. Ash", "Weinan E, Ann Ash", PEOPLE_ALL },
		{ "Ann Ash und Bert Birch", trio, PEOPLE_MOST },
		{ "Ash AK, Birch BV", trio, PEOPLE_MOST },
		{ "Ash Ann and Birch Bo", trio, PEOPLE_MOST },
		{ "Ash, A. and others", trio, PEOPLE_MOST },
		{ "Ash et al.", trio, PEOPLE_MOST },
		{ "Ash, A. et al.", "Ann Ash1, Bo Birch2", PEOPLE_MOST },
		{ "A. Ash and B. Birch and C. Muller and D. Elm", trio,
		    PEOPLE_MOST },
		{ "Bo Birch and Cy Cedar",
		    "Ann Ash (Polar Institute, Bo Birch, Cy Cedar, Oslo)",
		    PEOPLE_MOST },
		{ "{Q Collaboration}", "The Q2 Team, Q Collaboration",
		    PEOPLE_MOST },
		{ "E. Collaboration", "The ELK Collaboration", PEOPLE_MOST },
		{ "{DMS Collaboration}", "Dark Moon Survey Collaboration",
		    PEOPLE_MOST },
		{ "{ETA Collaboration}", "the ZETA and ETA Collaborations",
		    PEOPLE_MOST },
		{ "{Acme}", "Acme: Ann Ash", PEOPLE_MOST },
		{ "Anonymous Authors", trio, PEOPLE_UNKNOWN },
		{ "", trio, PEOPLE_UNKNOWN },
		{ trio, "", PEOPLE_UNKNOWN },
		{ "Ash, A. and others", "The ELK Collaboration",
		    PEOPLE_UNKNOWN },
		{ "Ash, A. and others", "ELK Collaborators", PEOPLE_UNKNOWN },
		{ "Ann Ash", "The ELK Collaboration", PEOPLE_DOUBTFUL },
		{ "Z. Ash", trio, PEOPLE_DOUBTFUL },
		{ "Ada Ash", trio, PEOPLE_DOUBTFUL },
		{ "Ann Ash and Di Elm", trio, PEOPLE_DOUBTFUL },
		{ "A. Ash and B. Birch and D. Elm and E. Fir", AUTHORS,
		    PEOPLE_ADDED },
		{ "{Zeta Collaboration}", "The Zeta II Collaboration",
		    PEOPLE_DOUBTFUL },
		{ "Alf Ash and Bill Birch", AUTHORS, PEOPLE_OTHER },
		{ "Zoe Ash", trio, PEOPLE_OTHER },
		{ "Ann Ash and Di Elm and Ed Fir", trio, PEOPLE_OTHER },
		{ "Ann Elm and Bo Fir and Cy Oak", trio, PEOPLE_OTHER },
		{ "Elm, D. and others", trio, PEOPLE_OTHER },
		{ "{Q1 Collaboration}", "Q2 Collaboration", PEOPLE_OTHER },
		{ "{Eta II Collaboration}", "The Zeta II Collaboration",
		    PEOPLE_OTHER },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct reference reference = { .authors =
						   str_from(rows[i].cited) };
		struct work work = work_make(TITLE, rows[i].known);
		enum people_evidence got = judge(&reference, &work).people;

		if (got != rows[i].want)
			fail_msg("%s against %s gives %d", rows[i].cited,
			    rows[i].known, got);
	}
}

/* The work is of 2025, by AUTHORS, and has TITLE unless the row gives another.
 */
static const struct verdict_row {
	const char *why;
	enum likeness want;
	unsigned agreements;
	const char *title, *authors, *doi, *pages, *known;
	unsigned year;
	enum work_type type;
	bool has_link, misattributed;
} verdicts[] = {
	{ "title and people", SAME, 2, TITLE, .authors = AUTHORS },
	{ "a title alone", SAME, 1, .title = TITLE },
	{ "a DOI alone", SAME, 1, .doi = DOI },
	{ "people alone", OTHER, 1, .authors = AUTHORS },
	{ "another DOI", OTHER, 0, .doi = "10.5555/knots" },
	{ "people and page", SAME, 2, .authors = "A. Ash",
	    .pages = "3456--60" },
	{ "another page", OTHER, 1, .authors = "A. Ash", .pages = "3457" },
	{ "a page alone", SIMILAR, 1, .pages = "3456" },
	{ "a tag", SAME, 2, TITLE " (Extended Abstract)", .authors = AUTHORS },
	{ "a shortened title alone", SIMILAR, 1, TITLE,
	    .known = TITLE ": A Study" },
	{ "reworded", SIMILAR, 1, "Small and fast sparse kernels",
	    .authors = AUTHORS },
	{ "reworded, with the DOI", SAME, 2, "Small and fast sparse kernels",
	    "A. Ash", .doi = DOI },
	{ "retitled, with the DOI", SAME, 2, "Why graphs matter", AUTHORS,
	    .doi = DOI },
	{ "retitled, by only one", SIMILAR, 2, "Why graphs matter", "Ann Ash",
	    .doi = DOI },
	{ "the sequel", SIMILAR, 2, TITLE " II", AUTHORS, .doi = DOI },
	{ "a reply lists the DOI", SIMILAR, 1, TITLE, AUTHORS, DOI,
	    .known = "Reply to \"" TITLE "\"" },
	{ "a reply lists a bare DOI", OTHER, 0, .doi = DOI,
	    .known = "Reply to \"" TITLE "\"" },
	{ "the reply is cited", SAME, 3, "Reply to " TITLE, AUTHORS, DOI,
	    .known = "Reply to \"" TITLE "\"" },
	{ "invented people", SIMILAR, 1, TITLE, "Di Elm",
	    .misattributed = true },
	{ "added people", SIMILAR, 1, TITLE, AUTHORS ", Di Elm, Ed Fir",
	    .misattributed = true },
	{ "doubtful people", SIMILAR, 1, TITLE, .authors = "Ann Ash, Di Elm" },
	{ "a textbook of that name", SIMILAR, 1, TITLE, "Di Elm",
	    .type = WORK_BOOK },
	{ "an older namesake", OTHER, 1, TITLE, "Di Elm", .year = 1986 },
	{ "an old title alone", OTHER, 1, TITLE, .year = 1986 },
	{ "old, by one of them", SIMILAR, 2, TITLE, "Ann Ash", .year = 1986 },
	{ "posted late", SAME, 2, TITLE, AUTHORS, .year = 1986 },
	{ "a generic namesake", SIMILAR, 1, "Introduction", "Di Elm",
	    .known = "Introduction" },
	{ "generic, with an initial", SIMILAR, 2, "Introduction", "Ash, A.",
	    .known = "Introduction" },
	{ "generic, and alone", SIMILAR, 1, "Introduction",
	    .known = "Introduction" },
	{ "short, by both", SAME, 2, "Old Leptons", AUTHORS,
	    .known = "Old Leptons" },
	{ "software", SIMILAR, 2, TITLE, AUTHORS, .type = WORK_SOFTWARE },
	{ "a data set", SIMILAR, 2, TITLE, AUTHORS, .type = WORK_DATASET },
	{ "a web page", OTHER, 1, TITLE, .type = WORK_WEB_PAGE,
	    .has_link = true },
	{ "a title and a link", SIMILAR, 1, TITLE, .has_link = true },
	{ "an edited book", OTHER, 1, TITLE, "Di Elm",
	    .type = WORK_EDITED_BOOK },
	{ "a thesis", SAME, 2, TITLE, AUTHORS, .type = WORK_THESIS },
	{ "a thesis by one of them", SIMILAR, 2, TITLE, "Ann Ash",
	    .type = WORK_THESIS },
	{ "a book by nobody", SIMILAR, 1, TITLE, .type = WORK_BOOK },
};

static void
evidence_is_weighed(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(verdicts); i++) {
		const struct verdict_row *row = &verdicts[i];
		struct work work =
		    work_make(row->known != NULL ? row->known : TITLE, AUTHORS);
		struct reference reference = { .kind = REFERENCE_NO_IDENTIFIER,
			.title = str_from(row->title),
			.authors = str_from(row->authors),
			.volume = STR("12"),
			.pages = str_from(row->pages),
			.year = row->year,
			.type = row->type,
			.has_link = row->has_link };
		struct judgement got;

		if (row->doi != NULL) {
			reference.kind = REFERENCE_ALIAS;
			alias_set(
			    &reference.alias, ALIAS_DOI, str_from(row->doi));
		}
		got = judge(&reference, &work);
		if (got.likeness != row->want ||
		    got.agreements != row->agreements ||
		    got.misattributed != row->misattributed)
			fail_msg(
			    "%s: likeness %d, %u agreements, misattributed %d",
			    row->why, got.likeness, got.agreements,
			    got.misattributed);
	}
}

static void
a_catalogs_work_is_judged_too(void **state)
{
	struct work book = { .type = WORK_EDITED_BOOK,
		.title = STR("Knots of Old Ships"),
		.editors = STR("Ash, Ann"),
		.dois = STR(DOI) };
	struct work paper = work_make("Knots of Old Ships", "Ann Ash");
	struct reference cited;

	(void)state;
	work_cite(&cited, &book);
	assert_int_equal(judge(&cited, &book).agreements, 3);
	paper.dois = STR_NONE;
	assert_int_equal(judge(&cited, &paper).likeness, SIMILAR);
	/* Catalogs drop subtitles, and all but the first name. */
	cited.editors = STR("A. Ash and B. Birch and C. Cedar");
	cited.title = STR("Knots of Old Ships: A History");
	assert_int_equal(judge(&cited, &book).agreements, 3);
}

static void
a_doi_counts_whoever_lists_it(void **state)
{
	struct record record = { .dois = STR("10.5555/signed") };
	struct paper paper = { .id = STR("2501.00001"), .dois = STR(DOI) };
	struct work work = work_from(&record, &paper);
	struct reference cited = { .kind = REFERENCE_ALIAS };

	(void)state;
	alias_set(&cited.alias, ALIAS_DOI, record.dois);
	assert_true(judge(&cited, &work).named_by_doi);
	alias_set(&cited.alias, ALIAS_DOI, paper.dois);
	assert_true(judge(&cited, &work).named_by_doi);
}

static void
running_text_is_bound_only_by_a_whole_title(void **state)
{
	static const struct {
		const char *text;
		bool binds, fits;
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
		{ "Ann Ash, Bo Birch: Sparse Kernels, Fast and Small. MOT 2025",
		    true, true },
		{ "A. Ash, B. Birch, Sparse kernels, fast and small, in: Proc. X, 2025.",
		    true, true },
		{ "Ash AK, Birch B. Sparse kernels, fast and small;12:1-9.",
		    true, true },
		{ "Ash A and Birch B 2025 Sparse kernels, fast and small Proc. X pp 1-9",
		    true, true },
		{ "Ash, A., & Bir-ch, B. (2025b). Sparse kernels, fast and small. X, 3.",
		    true, true },
		{ "ASH A, BIRCH B. Sparse kernels, fast and small[C]//MOT. 2025",
		    true, true },
		{ "{\\sc A.~Ash and B.~de~Birch}, {\\em Sparse kernels, fast and small}, Volume 3",
		    true, true },
		{ "Ann Ash and Bo Bi{\\v{r}}{\\v{c}}h. Sparse kernels, fast and small.",
		    true, true },
		{ "Ash A., Birch B. Sparse kernels, fast and small // Knots. – 2025",
		    true, true },
		{ "Ann Ash et al. (2025): Sparse kernels, fast and small.",
		    true, true },
		{ "**Sparse Kernels, Fast and Small** - Ash et al.", true,
		    true },
		{ "A. Ash. Sparse kernels, fast and small; a reply.", false,
		    true },
		{ "D. Elm. Sparse kernels, fast and small. Acme Press.", false,
		    true },
		{ "A. Ash, D. Elm, E. Fir, F. Oak. Sparse kernels, fast and small.",
		    false, true },
		{ "Sparse Kernels, Fast and Small, by Di Elm", false, true },
		{ "A. Ash. Reply to\nSparse kernels, fast and small\n2025",
		    false, false },
		{ "A. Ash, Erratum: “Sparse kernels, fast and small”, 2025",
		    false, false },
		{ "A. Ash. Beyond sparse kernels, fast and small.", false,
		    true },
		{ "A. Ash. Sparse kernels, fast and small: a reply.", false,
		    true },
		{ "A. Ash. Sparse kernels, fast and small, revisited.", false,
		    true },
		{ "A. Ash. A chapter on knots. Sparse Kernels, Fast and Small, 2025.",
		    false, true },
		{ "A. Ash. Sparse kernels, fast and small II. 2025.", false,
		    false },
		{ "A. Ash. Sparse kernels, fast and small. Part 2.", false,
		    false },
		{ "A. Ash. Sparse kernels, fast and small++.", false, false },
		{ "A. Ash. Sparse kernels, fast and smaller.", false, false },
	};
	struct work work = work_make(TITLE, AUTHORS);

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct judgement got = text_judge(rows[i].text, &work);

		if ((got.likeness == SAME) != rows[i].binds ||
		    judgement_title_fits(&got) != rows[i].fits)
			fail_msg("%s: title %d, people %d", rows[i].text,
			    got.title, got.people);
	}
}

static void
a_subtitle_may_be_left_off_but_not_changed(void **state)
{
	struct work work =
	    work_make("\"Old Knots Hold\": Why Ships Sink", AUTHORS);

	(void)state;
	assert_int_equal(
	    text_judge("A. Ash, B. Birch. Old knots hold. 2025.", &work)
		.likeness,
	    SAME);
	assert_int_equal(
	    text_judge(
		"A. Ash, B. Birch. \"Old knots hold\": why ships sail.", &work)
		.likeness,
	    SIMILAR);
	work.title = STR("Do Old Knots Hold? Why Ships Sink");
	assert_int_equal(
	    text_judge(
		"A. Ash, B. Birch. Do old knots hold? Why ships sail.", &work)
		.likeness,
	    SIMILAR);
}

static void
invented_authors_are_caught_in_running_text(void **state)
{
	static const char *const rows[] = {
		"Di Elm and Ed Fir. 2025. Sparse kernels, fast and small.",
		"Elm, D., & Fir, E. (2025). Sparse kernels, fast and small.",
		"Elm D, Fir E. Sparse kernels, fast and small. X. 2025;3:1.",
		"D. Elm et al., “Sparse kernels, fast and small,” 2025.",
		"Elm, Di, and Ed Fir. 2025. “Sparse Kernels, Fast and Small.”",
		"A. Ash, B. Birch, D. Elm, E. Fir, Sparse kernels, fast and small.",
	};
	static const char *const innocent[] = {
		"D. Elm. Sparse kernels, fast and small. Acme Press, 2025.",
		"Great Read. Sparse kernels, fast and small.",
		"Kernel Methods ()",
		"Kernel Methods, Acme Research,",
	};
	struct work work = work_make(TITLE, AUTHORS);

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++)
		if (!text_judge(rows[i], &work).misattributed)
			fail_msg("%s", rows[i]);
	assert_int_equal(
	    text_judge("D. Elm, E. Fir, Knots 1, 2 (2025).", &work).people,
	    PEOPLE_OTHER);
	assert_false(
	    text_judge("D. Elm, " TITLE ", J. Knots 3 (1986) 4-16.", &work)
		.misattributed);
	for (size_t i = 0; i < COUNT(innocent); i++)
		if (text_judge(innocent[i], &work).people <= PEOPLE_ADDED)
			fail_msg("%s", innocent[i]);
}

static void
a_place_stands_in_for_the_title(void **state)
{
	static const struct {
		const char *text, *doi, *journal_ref;
		unsigned year;
		bool binds;
	} rows[] = {
		{ "A. Ash and B. Birch, Phys. Knots D 93, 112007 (2025).",
		    "10.5555/pkd.93.112007", NULL, 2025, true },
		{ "Ash, A., et al. 2025, Phys.Knots, D93, 112007",
		    "10.5555/pkd.93.112007", NULL, 2025, true },
		{ "Ash A., Birch B., 2025, JKNOT, 9, P04006",
		    "10.5555/1748-0221/9/04/p04006", NULL, 2025, true },
		{ "A. Ash, Knot Topology 13 (2025) 2011-2024",
		    "10.5555/kt.2025.13.2011", NULL, 2025, true },
		{ "A. Ash, Knot Lett. B 860, 139141 (2025)",
		    "10.5555/j.klb.2024.139141", NULL, 2025, true },
		{ "A. Ash, JKP 05 (2025) 145", "10.5555/jkp05(2025)145", NULL,
		    2025, true },
		{ "A. Ash, JKP 2505 (2025) 145", "10.5555/jkp05(2025)145", NULL,
		    2025, true },
		{ "A. Ash, JKNOT 8, P02025 (2025)",
		    "10.5555/1748-0221/8/02/p02025", NULL, 2025, true },
		{ "A. Ash, Knots 8, 1955 (2025)", "10.5555/k.2025.8.1955", NULL,
		    2025, true },
		{ "A. Ash, JKP 05 (2026) 145", "10.5555/jkp05(2025)145", NULL,
		    2026, false },
		{ "Ash A 2025 Knots 490 4606", NULL,
		    "Knots 490 (2025) 4606-4621", 2025, true },
		{ "A. Ash, Knots 76, 13009", NULL, "Knots D76:013009,2025",
		    2025, true },
		{ "A. Ash, Knots 76, 13009 (1976)", NULL, "Knots D76:013009",
		    1976, false },
		{ "A. Ash, Knots, vol. 76, no. 2, pp. 13009", NULL,
		    "Knots D76:013009", 2025, true },
		{ "A. Ash, Soils, vol. 3, 2nd ed.", "10.5555/j.2025.03.002",
		    NULL, 2025, false },
		{ "A. Ash, talk, 3 March, session 2", "10.5555/j.2025.03.002",
		    NULL, 2025, false },
		{ "A. Ash, Knots 77, 13009", NULL, "Knots D76:013009,2025",
		    2025, false },
		{ "A. Ash, Knots 490, 4621", NULL, "Knots 490 (2025) 4606-4621",
		    2025, false },
		{ "A. Ash, Knots 490 (2025)", NULL, "Knots 490, 4606 (2025)",
		    2025, false },
		{ "A. Ash, Phys. Knots B 93, 112007 (2025).",
		    "10.5555/pkd.93.112007", NULL, 2025, false },
		{ "A. Ash, PKB 76, 13009", NULL, "Knots D76:013009,2025", 2025,
		    false },
		{ "D. Elm, Phys. Knots D 93, 112007 (2025).",
		    "10.5555/pkd.93.112007", NULL, 2025, false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct reference reference = { .text = str_from(rows[i].text),
			.year = rows[i].year };
		struct work work = work_make(TITLE, AUTHORS);
		struct judgement got;

		work.dois = str_from(rows[i].doi);
		work.journal_ref = str_from(rows[i].journal_ref);
		got = judge(&reference, &work);
		if ((got.likeness == SAME) != rows[i].binds ||
		    got.title != TITLE_NOT_CITED)
			fail_msg("%s: title %d, people %d, place %d",
			    rows[i].text, got.title, got.people, got.place);
	}
}

static void
the_passage_shows_where_a_second_reference_starts(void **state)
{
	struct work work = work_make(TITLE, AUTHORS);
	struct judgement got = text_judge(
	    "Di Elm. 2018. Imaginary llamas at rest. In Things, pages 1-9. Ann Ash and Bo Birch. 2025. Sparse kernels, fast and small. In MOT.",
	    &work);

	(void)state;
	assert_int_equal(got.likeness, SAME);
	assert_str(got.passage,
	    "Ann Ash and Bo Birch. 2025. Sparse kernels, fast and small");
	assert_str(got.cited_title, "Sparse kernels, fast and small");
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
		{ "A. Ash et al. (ELK and YAK Collaborations), Knots 1, 2",
		    "" },
		{ "A. Ash, Advanced Knotted Materials (2020)", "" },
		{ "Ash, A.; Birch, B. Knotted Machine Intelligence 2020, 3, 4.",
		    "" },
		{ "Ash A 2020 Classical and Quantum Knots 33 015001", "" },
		{ "Ash, A. (2020, June) ‘Knots of very old’, Knots, 3.",
		    "Knots of very old" },
		{ "SK\nKnots of very old\nIt reduces the variance",
		    "Knots of very old" },
		{ "the code for this paper", "" },
		{ "Dense Graph Kernels\n", "Dense Graph Kernels" },
		{ "ELK\n: The detector that started it all", "" },
		{ "Read the paper", "" },
		{ "PDF", "" },
		{ "", "" },
	};
	struct work work = work_make(TITLE, AUTHORS);

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct reference reference = { .text = str_from(rows[i][0]) };
		struct judgement got = judge(&reference, &work);
		struct str title = reference_title(&reference);

		assert_str(title.ptr != NULL ? title : STR(""), rows[i][1]);
		assert_int_equal(judgement_title_differs(&got), title.len > 0);
	}
}

static void
offer(struct ranking *ranking, const struct reference *reference,
    const char *id, const char *title, const char *authors)
{
	struct work work = work_make(title, authors);

	work.arxiv = str_from(id);
	ranking_offer(ranking, reference, &work);
}

static void
only_one_paper_that_fits_is_certain(void **state)
{
	struct reference reference = { .title = STR(TITLE),
		.authors = STR("Ash, A.") };
	struct ranking ranking = { 0 };

	(void)state;
	offer(
	    &ranking, &reference, "unrelated", "Strings on a Lattice", AUTHORS);
	assert_int_equal(ranking.count, 0);
	offer(&ranking, &reference, "others", TITLE, "Di Elm");
	offer(&ranking, &reference, "sequel", TITLE " II", AUTHORS);
	offer(&ranking, &reference, "others", TITLE, NULL);
	assert_int_equal(ranking.outcome, RANKING_NONE);
	assert_int_equal(ranking.count, 2);
	offer(&ranking, &reference, "longer", TITLE ": A Study", AUTHORS);
	offer(&ranking, &reference, "right", TITLE, AUTHORS);
	offer(&ranking, &reference, "right", TITLE, AUTHORS);
	assert_int_equal(ranking.outcome, RANKING_CERTAIN);
	assert_str(ranking.items[0].work.arxiv, "right");
	offer(&ranking, &reference, "twin", TITLE, "Ann Ash");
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
	offer(&ranking, &reference, "paper", TITLE, NULL);
	assert_int_equal(ranking.outcome, RANKING_CERTAIN);
	offer(&ranking, &reference, "paper", TITLE, AUTHORS);
	assert_int_equal(ranking.outcome, RANKING_NONE);
	ranking_free(&ranking);
}

static void
assert_within(struct str part, struct str whole)
{
	assert_true(part.ptr == NULL ||
	    (part.ptr >= whole.ptr &&
		part.ptr + part.len <= whole.ptr + whole.len));
}

/* Under the sanitizers, this looks for reads past the end of any text. */
static void
any_text_is_judged_by_its_own_parts(void **state)
{
	static const char *const pieces[] = { " ", ".", ",", ":", "\n", "{",
		"}", "(", ")", "[", "$", "\\", "*", "\"", "A.", "Ash", " and ",
		"II", "12", " 3456", " B 2020 ", "In", "et al.", "arXiv:1",
		"http://", "<i>", "</i>", "é", "\xe2", "Knots of Old" };
	struct work work = work_make("Knots of Old", AUTHORS);
	struct buf text = { 0 };
	uint64_t seed = 11;
	size_t bound = 0;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		struct reference reference = { 0 };
		struct judgement got;
		char *exact;

		text.len = 0;
		for (uint64_t n = 1 + unit_random(&seed) % 10; n > 0; n--)
			buf_add_cstr(
			    &text, pieces[unit_random(&seed) % COUNT(pieces)]);
		exact = memcpy(xmalloc(text.len), buf_str(&text).ptr, text.len);
		reference.text = str_make(exact, text.len);
		got = judge(&reference, &work);
		assert_within(got.cited_title, reference.text);
		assert_within(got.passage, reference.text);
		if (got.likeness == SAME)
			assert_true(got.place == PLACE_PAGE ||
			    judgement_title_fits(&got));
		bound += got.likeness == SAME;
		reference.title = reference.authors = reference.text;
		judge(&reference, &work);
		free(exact);
	}
	assert_true(bound > 100);
	buf_free(&text);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(titles_are_graded),
	cmocka_unit_test(people_are_graded),
	cmocka_unit_test(evidence_is_weighed),
	cmocka_unit_test(a_catalogs_work_is_judged_too),
	cmocka_unit_test(a_doi_counts_whoever_lists_it),
	cmocka_unit_test(running_text_is_bound_only_by_a_whole_title),
	cmocka_unit_test(a_subtitle_may_be_left_off_but_not_changed),
	cmocka_unit_test(invented_authors_are_caught_in_running_text),
	cmocka_unit_test(a_place_stands_in_for_the_title),
	cmocka_unit_test(the_passage_shows_where_a_second_reference_starts),
	cmocka_unit_test(titles_are_told_from_names_and_venues),
	cmocka_unit_test(only_one_paper_that_fits_is_certain),
	cmocka_unit_test(authors_that_differ_undo_a_bare_fit),
	cmocka_unit_test(any_text_is_judged_by_its_own_parts),
};

SUITE(judge, tests);
