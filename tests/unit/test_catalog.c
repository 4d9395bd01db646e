/* The catalogs' URLs and answers.  Nothing is sent. */

#include "catalog/catalog.h"
#include "unit.h"

static const struct catalog_options loopback = { .openalex =
						     "https://localhost/oa",
	.semantic_scholar = "https://localhost/s2",
	.arxiv_search = "https://localhost/query",
	.keys[CATALOG_OPENALEX] = " secret\r\nX-Other: 1" };
static const struct policy arxiv = { .interval = 3, .pace_path = "pace" };

static void
url_check(enum catalog_id id, enum question question, const char *text,
    const char *want)
{
	struct transfer transfer = { 0 };
	struct endpoint endpoint;

	endpoint_init(&endpoint, id, &loopback, &arxiv);
	endpoint_request(&endpoint, question, str_from(text), &transfer);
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
	    "/query?search_query=ti:%22a%20OR%20au%20b%22&max_results=");
}

/* want has "id|title|authors|dois;" for each work, or is "failed". */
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
	if (endpoint_read(&endpoint, question, &transfer, &listing, &err) !=
	    STATUS_OK) {
		assert_int_equal(err.status, STATUS_NETWORK);
		buf_add_cstr(&got, "failed");
	}
	for (const struct listed *w = listing.works;
	     w < listing.works + listing.count; w++)
		buf_printf(&got, "%s|%s|%.32s|%s;", w->arxiv, w->title,
		    w->authors, w->dois);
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
	answer_check(CATALOG_ARXIV_SEARCH, QUESTION_TITLE,
	    STR("<feed><entry/></feed>"), "");
	answer_check(CATALOG_ARXIV_SEARCH, QUESTION_TITLE, STR("<html></html>"),
	    "failed");
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_text_stays_text),
	cmocka_unit_test(test_recorded_answers),
	cmocka_unit_test(test_every_field_is_optional),
};

SUITE(catalog, tests);
