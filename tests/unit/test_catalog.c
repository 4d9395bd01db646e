/* The catalogs' URLs and answers.  Nothing is sent. */

#include "catalog/private.h"
#include "unit.h"

static const struct catalog_options loopback = {
	.urls = { [CATALOG_CROSSREF] = "https://localhost/cr",
	    [CATALOG_DATACITE] = "https://localhost/dc",
	    [CATALOG_OPENALEX] = "https://localhost/oa",
	    [CATALOG_SEMANTIC_SCHOLAR] = "https://localhost/s2",
	    [CATALOG_ARXIV_SEARCH] = "https://localhost/query" },
	.keys[CATALOG_OPENALEX] = " secret\r\nX-Other: 1"
};
static const struct policy arxiv = { .interval = 3, .pace_path = "pace" };

static void
url_check(enum catalog_id id, enum question question, const char *text,
    const char *want)
{
	struct transfer transfer = { 0 };
	struct endpoint endpoint;

	endpoint_init(&endpoint, id, &loopback, &arxiv);
	endpoint_request(&endpoint, &catalogs[id]->routes[question],
	    str_from(text), &transfer);
	assert_contains(buf_cstr(&transfer.url), want);
	if (id == CATALOG_OPENALEX)
		assert_string_equal(
		    transfer.secret, "Authorization: Bearer secret");
	else
		assert_null(transfer.secret);
	transfer_free(&transfer);
	endpoint_free(&endpoint);
}

static void
test_text_stays_text(void **state)
{
	(void)state;
	url_check(CATALOG_OPENALEX, QUESTION_DOI, "10.1/a?b#c&d,e%f/",
	    "/oa/works/doi:10.1/a%3Fb%23c%26d%2Ce%25f/?select=");
	url_check(CATALOG_SEMANTIC_SCHOLAR, QUESTION_DOI, "10.1/../../x",
	    "/s2/paper/DOI:10.1%2F..%2F..%2Fx?fields=");
	url_check(CATALOG_SEMANTIC_SCHOLAR, QUESTION_TITLE, "C++ &fields=x",
	    "match?query=C%2B%2B%20%26fields%3Dx&fields=");
	url_check(CATALOG_ARXIV_SEARCH, QUESTION_TITLE, "a\") OR au:(b*\\",
	    "/query?search_query=ti:a%20AND%20ti:or%20AND%20ti:au&max_results=");
	url_check(CATALOG_DATACITE, QUESTION_PREPRINT, "10.1/a\" OR \\",
	    "relatedIdentifier:%2210.1%2Fa%5C%22%20OR%20%5C%5C%22%20AND%20");
	url_check(CATALOG_CROSSREF, QUESTION_CITATION, "A. B &rows=9",
	    "/cr/works?query.bibliographic=A.%20B%20%26rows%3D9&rows=");
}

static void
test_title_is_sought_by_its_plain_words(void **state)
{
	static const char *const cases[][2] = {
		{ "Heat, and {Light}-Cones", "heat,and,light,cones" },
		{ "Decays of $B_s^0$ in H$_2$O at 7 TeV",
		    "decays,of,in,at,7,tev" },
		{ "Schr\\\"odinger cats and Bell's test", "cats,and,test" },
		{ "Tides on <i>icy</i> moons: a survey", "tides,on,icy,moons" },
		{ "Tides: a survey", "tides,a,survey" },
		{ "Schrödinger", "schrodinger" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct buf words = { 0 };

		url_add_words(&words, str_from(cases[i][0]), ",");
		assert_str(buf_str(&words), cases[i][1]);
		buf_free(&words);
	}
}

static void
work_print(struct buf *out, const struct work *w)
{
	buf_printf(out, "%.*s|%.*s|%.*s|%.*s", STR_ARG(w->arxiv),
	    STR_ARG(w->title),
	    STR_ARG(str_head(
		w->authors, w->authors.len < 32 ? w->authors.len : 32)),
	    STR_ARG(w->dois));
	if (w->publisher.len > 0 && w->title.len == 0)
		buf_printf(out, "|%.*s", STR_ARG(w->publisher));
	if (w->type == WORK_CONFERENCE_PAPER)
		buf_printf(out, "|in %.*s|%.*s|%.*s|%u", STR_ARG(w->container),
		    STR_ARG(w->volume), STR_ARG(w->pages), w->year);
	buf_add_byte(out, ';');
}

/* want has each work as work_print gives it, or is "failed". */
static void
answer_check(enum catalog_id id, enum question question, struct str body,
    const char *want)
{
	struct transfer transfer = { .outcome = TRANSFER_BODY, .code = 200 };
	struct listing listing = { 0 };
	struct endpoint endpoint;
	struct buf got = { 0 };
	struct error err;

	endpoint_init(&endpoint, id, &loopback, &arxiv);
	buf_add(&transfer.body, body);
	if (endpoint_read(&endpoint, &catalogs[id]->routes[question], &transfer,
		&listing, &err) != STATUS_OK) {
		assert_int_equal(err.status, STATUS_NETWORK);
		buf_add_cstr(&got, "failed");
	}
	for (size_t i = 0; i < listing.count; i++)
		work_print(&got, listing.works[i]);
	assert_str(buf_str(&got), want);
	buf_free(&got);
	listing_free(&listing);
	transfer_free(&transfer);
	endpoint_free(&endpoint);
}

static void
test_recorded_answers(void **state)
{
	static const struct {
		enum catalog_id id;
		enum question question;
		const char *file, *want;
	} cases[] = {
		{ CATALOG_CROSSREF, QUESTION_DOI,
		    "services/crossref-acm-subtitle.json",
		    "|Vector Quotient Filters: Overcoming the Time/Space Trade-Off in Filter Design|Pandey, Prashant and Conway, Ale|10.1145/3448016.3452841|in Proceedings of the 2021 International Conference on Management of Data||1386-1399|2021;" },
		{ CATALOG_CROSSREF, QUESTION_CITATION,
		    "services/crossref-query.json",
		    "|Communicating Ecology||10.1093/obo/9780199830060-0238;|Chemical Ecology|Kessler, André|10.1093/obo/9780199830060-0023;" },
		{ CATALOG_CROSSREF, QUESTION_AGENCY,
		    "services/crossref-agency.json", "||||crossref;" },
		{ CATALOG_CROSSREF, QUESTION_DOI, "services/crossref-404.txt",
		    "failed" },
		{ CATALOG_DATACITE, QUESTION_PREPRINT,
		    "services/datacite-doi-to-arxiv.json",
		    "1304.1068|Nanometer scale quantum thermometry in a living cell|Kucsko, G. and Maurer, P. C. and|10.1038/nature12373;" },
		{ CATALOG_DATACITE, QUESTION_DOI,
		    "services/datacite-lipics-doi.json",
		    "|The Minimum Size of Qubit Unextendible Product Bases|Johnston, Nathaniel|10.4230/lipics.tqc.2013.93|in LIPIcs, Volume 22, TQC 2013|22|93-105|2013;" },
		{ CATALOG_DATACITE, QUESTION_DOI,
		    "services/datacite-arxiv-doi.json",
		    "1902.02534|Crowdsourcing open citations with CROCI -- An analysis of the current status of open citations, and a proposal|Heibi, Ivan and Peroni, Silvio a|;" },
		{ CATALOG_OPENALEX, QUESTION_DOI, "services/openalex-work.json",
		    "|Triose Phosphate Isomerase Deficiency Is Caused by Altered Dimerization–Not Catalytic Inactivity–of the Mutant Enzymes|Markus Ralser and Gino Heeren an|;" },
		{ CATALOG_SEMANTIC_SCHOLAR, QUESTION_DOI,
		    "services/s2-paper-by-doi-with-arxiv.json",
		    "2304.05376|Augmenting large language models with chemistry tools|Andrés M Bran and Sam Cox and O|;" },
		{ CATALOG_SEMANTIC_SCHOLAR, QUESTION_TITLE,
		    "services/s2-match-with-arxiv.json",
		    "1706.03762|Attention is All you Need|Ashish Vaswani and Noam M. Shaze|;" },
		{ CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
		    "services/arxiv-api_1706.03762.xml",
		    "1706.03762|Attention Is All You Need|Ashish Vaswani and Noam Shazeer |;" },
		{ CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
		    "services/arxiv-api_1207.7214.xml",
		    "1207.7214|Observation of a new particle in the search for the Standard Model Higgs boson with the ATLAS detector at the LHC|The ATLAS Collaboration|10.1016/j.physletb.2012.08.020;" },
		{ CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
		    "services/arxiv-api_zero_results.xml", "" },
		{ CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
		    "services/arxiv-api_bad-id-400.xml", "failed" },
		{ CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
		    "services/arxiv-rate_exceeded.txt", "failed" },
		{ CATALOG_OPENALEX, QUESTION_DOI, "services/openalex-404.txt",
		    "failed" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct buf body = { 0 };

		unit_read_sample(cases[i].file, &body);
		answer_check(cases[i].id, cases[i].question, buf_str(&body),
		    cases[i].want);
		buf_free(&body);
	}
}

static void
test_every_field_is_optional(void **state)
{
	(void)state;
	answer_check(CATALOG_OPENALEX, QUESTION_DOI,
	    STR("{\"title\":null,\"authorships\":[null,{\"author\":null,\"raw_author_name\":\"A B\"}],\"locations\":[7,{\"landing_page_url\":null},{\"landing_page_url\":\"http://arxiv.org/abs/1501.00001v2\"},{\"landing_page_url\":\"https://doi.org/10.48550/arxiv.1501.00001\"}]}"),
	    "1501.00001||A B|;");
	answer_check(CATALOG_SEMANTIC_SCHOLAR, QUESTION_DOI,
	    STR("{\"externalIds\":{\"ArXiv\":\"../x\"},\"title\":\"A\\n\\tB\",\"authors\":3}"),
	    "|A B||;");
	answer_check(CATALOG_SEMANTIC_SCHOLAR, QUESTION_TITLE,
	    STR("{\"data\":[null]}"), "");
	answer_check(CATALOG_SEMANTIC_SCHOLAR, QUESTION_TITLE,
	    STR("{\"data\":1}"), "failed");
	answer_check(CATALOG_SEMANTIC_SCHOLAR, QUESTION_DOI,
	    STR("{\"message\":\"Busy\"}"), "failed");
	answer_check(CATALOG_OPENALEX, QUESTION_DOI, STR("[]"), "failed");
	answer_check(CATALOG_CROSSREF, QUESTION_CITATION,
	    STR("{\"message\":{\"items\":[null,{\"DOI\":\"10.1/A\",\"title\":[],\"author\":[{\"name\":\"X Collaboration\"},7],\"issued\":{\"date-parts\":[[null]]}}]}}"),
	    "||X Collaboration|10.1/a;");
	answer_check(CATALOG_CROSSREF, QUESTION_CITATION, STR("{}"), "failed");
	answer_check(CATALOG_DATACITE, QUESTION_PREPRINT,
	    STR("{\"data\":[{\"attributes\":{\"doi\":\"10.48550/arXiv.hep-ph/9901001\",\"relatedIdentifiers\":[{\"relationType\":\"Cites\",\"relatedIdentifier\":\"10.1/a\"}]}}]}"),
	    "hep-ph/9901001|||;");
	answer_check(
	    CATALOG_DATACITE, QUESTION_TITLE, STR("{\"errors\":[]}"), "failed");
	answer_check(CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
	    STR("<feed><entry/></feed>"), "");
	answer_check(CATALOG_ARXIV_SEARCH, QUESTION_TITLE, STR("<html></html>"),
	    "failed");
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_text_stays_text),
	cmocka_unit_test(test_title_is_sought_by_its_plain_words),
	cmocka_unit_test(test_recorded_answers),
	cmocka_unit_test(test_every_field_is_optional),
};

SUITE(catalog, tests);
