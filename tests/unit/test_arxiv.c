/* arXiv's two sources, and the numbers computed from them. */
#include <stdio.h>

#include "alias/alias.h"
#include "arxiv/arxiv.h"
#include "base/limits.h"
#include "base/timestamp.h"
#include "unit.h"

#define ID "\"id\":\"2101.00001\","
#define TEXTS "\"title\":\"T\",\"abstract\":\"A\","
#define CATS "\"categories\":\"cs.DL\","
#define V1(date) "\"versions\":[{\"version\":\"v1\",\"created\":\"" date "\"}]"
#define GOOD_V1 V1("Fri, 1 Jan 2021 00:00:00 GMT")

#define LIST(body) "<OAI-PMH><ListRecords>" body "</ListRecords></OAI-PMH>"
#define HEADER(id)                                              \
	"<header><identifier>oai:arXiv.org:" id "</identifier>" \
	"<datestamp>2021-03-04</datestamp></header>"
#define RAW_START(id)                                               \
	"<metadata><arXivRaw><id>" id "</id><version version='v1'>" \
	"<date>Thu, 31 Dec 2020 23:59:59 GMT</date></version>"      \
	"<categories>math.CO math.MP cs.DL math-ph</categories>"
#define RAW_END "</arXivRaw></metadata></record>"
#define PLAIN "<title>T</title><abstract>A</abstract>"
#define RECORD(id, rest) "<record>" HEADER(id) RAW_START(id) rest RAW_END

/* The made-up paper below, as paper_describe gives it. */
#define MADE_UP                                                           \
	"2101.00001 v10 2021-03-04|Caf\xc3\x89 & $x$ tea|B. One, A. Two|" \
	"10.1000/abc 10.1000/x(1)|pith:2020:NQDRIXJZS5NKM2XZSKW3ZQ5REY\n"

static void
paper_describe(const struct paper *paper, const struct error *why, void *out)
{
	char time[TIMESTAMP_SIZE], number[NUMBER_FULL_SIZE];

	if (why != NULL) {
		buf_printf(out, "bad: %s\n", why->text);
		return;
	}
	buf_printf(out, "%.*s v%u %.10s|%.*s|%.*s|%.*s|%s\n",
	    STR_ARG(paper->id), paper->version,
	    timestamp_format(paper->updated, time), STR_ARG(paper->title),
	    STR_ARG(paper->authors), STR_ARG(paper->dois),
	    paper->deleted ? "deleted"
			   : number_full(&paper->digest, paper->year, number));
}

static void
line_describe(struct str line, struct buf *out)
{
	struct buf hold = { 0 };
	struct paper paper;
	struct error err;
	enum status status = snapshot_read_line(line, &paper, &hold, &err);

	if (status == STATUS_OK) {
		paper_describe(&paper, NULL, out);
	} else {
		assert_int_equal(status, STATUS_INVALID);
		paper_describe(NULL, &err, out);
	}
	buf_free(&hold);
}

/* Replaces out with a line for each record.  The page's token is freed. */
static struct oai_page
answer_describe(struct str xml, struct buf *out)
{
	struct oai_page page;
	struct error err;

	out->len = 0;
	if (oai_read(xml, &page, paper_describe, out, &err) != STATUS_OK) {
		assert_int_equal(err.status, STATUS_NETWORK);
		buf_printf(out, "failed: %s\n", err.text);
	}
	if (page.token.len > 0)
		buf_printf(out, "next: %s\n", buf_cstr(&page.token));
	buf_free(&page.token);
	return page;
}

static size_t
count_of(struct str text, const char *part)
{
	size_t count = 0, at;

	for (; (at = str_find(text, str_from(part))) < text.len; count++)
		text = str_skip(text, at + 1);
	return count;
}

static void
sample_describe(const char *name, struct buf *out)
{
	struct buf file = { 0 };

	unit_read_sample(name, &file);
	for (struct str rest = buf_str(&file); rest.len > 0;)
		line_describe(str_cut(&rest, '\n'), out);
	buf_free(&file);
}

static void
published_numbers_are_computed(void **state)
{
	struct buf table = { 0 }, got = { 0 };
	size_t count = 0;

	(void)state;
	sample_describe("arxiv/papers.jsonl", &got);
	assert_int_equal(count_of(buf_str(&got), "|pith:"), 99);
	unit_read_sample("arxiv/published-numbers.tsv", &table);
	for (struct str rest = buf_str(&table); rest.len > 0; count++) {
		struct str id = str_cut(&rest, '\t');
		struct str number = str_cut(&rest, '\n');
		struct str line =
		    str_skip(buf_str(&got), str_find(buf_str(&got), id));

		line = str_cut(&line, '\n');
		assert_true(line.len > number.len);
		assert_true(
		    str_eq(str_skip(line, line.len - number.len), number));
	}
	assert_int_equal(count, 50);
	buf_free(&table);
	buf_free(&got);
}

static void
real_snapshot_is_read(void **state)
{
	struct buf got = { 0 };

	(void)state;
	sample_describe("arxiv/snapshot-200.jsonl", &got);
	assert_int_equal(count_of(buf_str(&got), "|pith:"), 200);
	assert_contains(buf_cstr(&got), "0704.0001 v2 2008-11-26|");
	assert_contains(got.ptr, "|10.1103/physrevd.76.013009|pith:2007:");
	buf_free(&got);
}

static void
real_answers_are_read(void **state)
{
	static const struct {
		const char *name, *part;
		enum oai_outcome outcome;
	} samples[] = {
		{ "2015-error-badResumptionToken", "", OAI_BAD_TOKEN },
		{ "2015-error-idDoesNotExist", "", OAI_NO_SUCH_ID },
		{ "2015-error-noRecordsMatch", "", OAI_NO_RECORDS },
		{ "2015-getrecord-1302.2146", "1302.2146 v2 2013-04-03|",
		    OAI_RECORDS },
		{ "2015-listrecords", "next: 726959|1001\n", OAI_RECORDS },
		{ "2026-getrecord-1207.7214", "|The ATLAS Collaboration|",
		    OAI_RECORDS },
		{ "2026-getrecord-1706.03762", "||pith:2017:", OAI_RECORDS },
		{ "2026-getrecord-hep-th_9711200",
		    "|10.1023/a:1026654312961|pith:1997:", OAI_RECORDS },
	};
	struct buf xml = { 0 }, got = { 0 };
	char name[64];

	(void)state;
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct oai_page page;

		snprintf(
		    name, sizeof(name), "arxiv/oai%s.xml", samples[i].name);
		unit_read_sample(name, &xml);
		page = answer_describe(buf_str(&xml), &got);
		assert_int_equal(page.outcome, samples[i].outcome);
		assert_true(page.response_date > 0);
		assert_contains(buf_cstr(&got), samples[i].part);
		assert_int_equal(count_of(buf_str(&got), "failed: "), 0);
		assert_int_equal(count_of(buf_str(&got), "|pith:"),
		    count_of(buf_str(&xml), "<record>"));
	}
	buf_free(&xml);
	buf_free(&got);
}

/* The number was computed with Python's json and hashlib. */
static void
both_sources_give_one_number(void **state)
{
	struct buf got = { 0 };

	(void)state;
	line_describe(
	    STR("{" ID "\"title\":\" Caf\\u00c9 &\\n  $x$ tea\","
		"\"abstract\":\"  We \\\"Brew\\\"\\nit.\\n\","
		"\"authors\":\"B. One,\\n  A. Two\","
		"\"categories\":\"math.CO math.MP cs.DL math-ph\","
		"\"license\":\"http://example.org/l\","
		"\"doi\":\"10.1000/ABC, n/a https://doi.org/10.1000/X(1).\","
		"\"update_date\":\"2021-03-04\",\"versions\":["
		"{\"version\":\"v10\",\"created\":null},{\"version\":\"v1\","
		"\"created\":\"Thu, 31 Dec 2020 23:59:59 GMT\"}]}\r"),
	    &got);
	assert_str(buf_str(&got), MADE_UP);
	answer_describe(
	    STR(LIST(RECORD("2101.00001",
		"<version version='v10'><date>later</date></version>"
		"<title>Caf&#xc9; &amp; <i>$x$</i> tea</title>"
		"<x:authors>B. One, A. Two</x:authors>"
		"<license>http://example.org/l</license>"
		"<doi>10.1000/ABC</doi><doi>10.1000/x(1)</doi>"
		"<abstract><![CDATA[We \"Brew\"]]> it.</abstract>"))),
	    &got);
	assert_str(buf_str(&got), MADE_UP);
	buf_free(&got);
}

/* Reads a line with one more field.  The paper lasts until the next call. */
static const struct paper *
paper_with(const char *name, const char *value)
{
	static struct buf hold;
	static struct paper paper;
	char *line =
	    xasprintf("{" ID TEXTS CATS GOOD_V1 ",\"%s\":\"%s\"}", name, value);
	struct error err;

	assert_int_equal(
	    snapshot_read_line(str_from(line), &paper, &hold, &err), STATUS_OK);
	free(line);
	return &paper;
}

static void
dois_are_read_as_aliases(void **state)
{
	static const char *const cases[][2] = {
		{ "10.1000/A,10.1000/b;10.1000/c, 10.1000/d.",
		    "10.1000/a 10.1000/b 10.1000/c 10.1000/d" },
		{ "(10.1000/a) [10.1000/b(2)]", "10.1000/a 10.1000/b(2)" },
		{ "doi:10.1000/a DOI: 10.1000/ b", "10.1000/a 10.1000/b" },
		{ "https://doi.org/10.1000/a%28b%29", "10.1000/a(b)" },
		{ "10.1002/(SICI)1-2(1)3:4<5::AID-A6>3.0.CO;2-7",
		    "10.1002/(sici)1-2(1)3:4<5::aid-a6>3.0.co;2-7" },
		{ "10.48550/arXiv.2101.00002 none 10.1000", "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_str(paper_with("doi", cases[i][0])->dois, cases[i][1]);
}

static void
comments_tell_of_withdrawal(void **state)
{
	static const char *const withdrawn[] = {
		"This paper has been\\n  withdrawn by the author due to an error",
		"5 pages. Withdrawn", "WITHDRAWN: Lemma 2 is false",
		"arXiv admin note: This submission has been withdrawn by arXiv administrators",
		"This version has been withdrawn by arXiv administrators",
		"The authors have decided to withdraw this manuscript",
		"paper withdrawn from arXiv"
	};
	static const char *const standing[] = { "",
		"Replaces the withdrawn paper arXiv:2001.00001",
		"Theorem 3 has been withdrawn", "v2 was withdrawn by mistake",
		"This paper was withdrawn from the conference",
		"We withdraw the claim of Section 2", "On alcohol withdrawal" };

	(void)state;
	for (size_t i = 0; i < COUNT(withdrawn); i++)
		assert_true(paper_with("comments", withdrawn[i])->withdrawn);
	for (size_t i = 0; i < COUNT(standing); i++)
		assert_false(paper_with("comments", standing[i])->withdrawn);
}

static void
the_number_without_a_licence_is_computed(void **state)
{
	struct digest bare = paper_with("license", "")->digest;
	const struct paper *paper =
	    paper_with("license", "http://example.org/");

	(void)state;
	assert_true(digest_eq(&paper->unlicensed, &bare));
	assert_false(digest_eq(&paper->digest, &bare));
}

static void
details_describe(const struct paper *paper, const struct error *why, void *out)
{
	char first[TIMESTAMP_SIZE], latest[TIMESTAMP_SIZE];

	assert_null(why);
	buf_printf(out, "%.10s %.10s %d %.*s\n",
	    timestamp_format(paper->submitted, first),
	    timestamp_format(paper->revised, latest), paper->withdrawn,
	    STR_ARG(paper->journal_ref));
}

#define OAI_VERSION(n, type)                      \
	"<version version='v" n "'><date>Mon, " n \
	" Feb 2021 00:00:00 GMT</date>" type "</version>"
#define GONE "<source_type>I</source_type>"

static void
only_the_latest_version_withdraws(void **state)
{
	static const char *const cases[][2] = {
		{ "<journal-ref> J.\n 1</journal-ref>",
		    "2020-12-31 2020-12-31 0 J. 1\n" },
		{ OAI_VERSION("2", GONE), "2020-12-31 2021-02-02 1 \n" },
		{ OAI_VERSION("2", GONE) OAI_VERSION("3", ""),
		    "2020-12-31 2021-02-03 0 \n" },
		{ OAI_VERSION("3", GONE) OAI_VERSION("2", ""),
		    "2020-12-31 2021-02-03 1 \n" },
	};
	struct buf xml = { 0 }, got = { 0 };
	struct oai_page page;
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		xml.len = got.len = 0;
		buf_printf(
		    &xml, LIST(RECORD("2101.00001", PLAIN "%s")), cases[i][0]);
		assert_int_equal(oai_read(buf_str(&xml), &page,
				     details_describe, &got, &err),
		    STATUS_OK);
		assert_str(buf_str(&got), cases[i][1]);
	}
	buf_free(&xml);
	buf_free(&got);
}

static void
bad_lines_say_why(void **state)
{
	static const char *const cases[][2] = {
		{ "{" ID, ", at column 19" },
		{ "[]", "not a JSON object" },
		{ "{" TEXTS CATS GOOD_V1 "}", "it has no id" },
		{ "{\"id\":2101.0001}", "made a number" },
		{ "{\"id\":\"2101.00001v1\"}", "is not an arXiv id" },
		{ "{" ID CATS GOOD_V1 "}", "2101.00001 has no title" },
		{ "{" ID "\"title\":\"T\"}", "has no abstract" },
		{ "{" ID TEXTS GOOD_V1 "}", "has no categories" },
		{ "{" ID TEXTS CATS "\"versions\":[]}", "has no versions" },
		{ "{" ID TEXTS CATS "\"versions\":[\"v1\"]}",
		    "without a label" },
		{ "{" ID TEXTS CATS "\"versions\":[{\"version\":\"v2\"}]}",
		    "has no date for v1" },
		{ "{" ID TEXTS CATS "\"license\":1," GOOD_V1 "}", "license" },
		{ "{" ID TEXTS CATS V1("Tue, 30 Feb 2021 00:00:00 GMT") "}",
		    "the date 'Tue, 30 Feb" },
		{ "{" ID TEXTS CATS V1("Fri, 1 Jan 2021 00:00:00 EST") "}",
		    "the date 'Fri" },
	};
	struct buf got = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		got.len = 0;
		line_describe(str_from(cases[i][0]), &got);
		assert_contains(buf_cstr(&got), cases[i][1]);
	}
	buf_free(&got);
}

static void
a_bad_record_costs_only_itself(void **state)
{
	struct buf got = { 0 };
	struct oai_page page = answer_describe(
	    STR(LIST(
		"<record><header status='deleted'><identifier>"
		"oai:arXiv.org:math/0309136</identifier>"
		"<datestamp>2020-01-02</datestamp></header></record>"
		"<record>" HEADER(
		    "2101.00002") "</record>"
				  "<record>" HEADER("2101.00003") RAW_START(
				      "2101.00004") PLAIN RAW_END RECORD("2101."
									 "0000"
									 "5",
				      "<version/>" PLAIN) RECORD("2101.00006",
				      "<title>T</title>") RECORD("2101.00007",
				      PLAIN) "<resumptionToken "
					     "completeListSize='70'> "
					     "a%3Db\n</resumptionToken>")),
	    &got);

	(void)state;
	assert_contains(buf_cstr(&got),
	    "math/0309136 v0 2020-01-02||||deleted\n"
	    "bad: 2101.00002 has no arXivRaw metadata\n"
	    "bad: 2101.00003 has the metadata of '2101.00004'\n"
	    "bad: 2101.00005 has a version without a label such as 'v1'\n"
	    "bad: 2101.00006 has no abstract\n"
	    "2101.00007 v1 2021-03-04|T|||pith:2020:");
	assert_contains(got.ptr, "\nnext: a%3Db\n");
	assert_int_equal(page.list_size, 70);
	assert_int_equal(page.response_date, 0);
	buf_free(&got);
}

static void
protocol_errors_are_outcomes(void **state)
{
	struct buf got = { 0 };
	struct oai_page page = answer_describe(
	    STR("<OAI-PMH><responseDate>1970-01-02T00:00:00Z</responseDate>"
		"<error code='idDoesNotExist'/></OAI-PMH>"),
	    &got);

	(void)state;
	assert_int_equal(page.outcome, OAI_NO_SUCH_ID);
	assert_int_equal(page.response_date, DAY);
	assert_str(buf_str(&got), "");
	buf_free(&got);
}

static void
bad_answers_fail(void **state)
{
	static const char *const cases[][2] = {
		{ "", "cut short" },
		{ "<OAI-PMH><ListRecords><record>", "cut short" },
		{ "Rate exceeded.", "not well-formed" },
		{ LIST("&x;"), "undefined entity" },
		{ "<!doctype html><p>", "not well-formed" },
		{ "<!DOCTYPE html><html/>", "a web page" },
		{ "<!DOCTYPE a [<!ENTITY x 'y'>]>" LIST("&x;"), "a DOCTYPE" },
		{ "<feed/>", "starts with <feed>" },
		{ "<OAI-PMH/>", "neither records nor an error" },
		{ "<OAI-PMH><error code='badArgument'>no</error></OAI-PMH>",
		    "'badArgument': no" },
	};
	struct buf got = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		answer_describe(str_from(cases[i][0]), &got);
		assert_contains(buf_cstr(&got), "failed: ");
		assert_contains(got.ptr, cases[i][1]);
	}
	buf_free(&got);
}

static void
answers_are_bounded(void **state)
{
	static const struct {
		const char *start, *unit, *end, *want;
		size_t count;
	} cases[] = {
		{ "", "<a>", "", "nested deeper", 100 },
		{ "<a b='", "12345678", "'/>", "markup needs more", 2 * MIB },
		{ "<resumptionToken>", "12345678", "</resumptionToken>",
		    "token is too long", MIB + 1 },
		{ "<record>" HEADER("2101.00001")
			RAW_START("2101.00001") "<title>",
		    "12345678", "</title>" RAW_END, "bad: 2101.00001 is longer",
		    MIB },
		{ "", RECORD("2101.00001", PLAIN),
		    "<resumptionToken>on</resumptionToken>", "next: on",
		    20000 },
	};
	struct buf xml = { 0 }, got = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		buf_set(&xml, STR("<OAI-PMH><ListRecords>"));
		buf_add_cstr(&xml, cases[i].start);
		for (size_t n = 0; n < cases[i].count; n++)
			buf_add_cstr(&xml, cases[i].unit);
		buf_printf(&xml, "%s</ListRecords></OAI-PMH>", cases[i].end);
		answer_describe(buf_str(&xml), &got);
		assert_contains(buf_cstr(&got), cases[i].want);
	}
	buf_free(&xml);
	buf_free(&got);
}

static void
urls_keep_arguments_apart(void **state)
{
	struct buf url = { 0 };

	(void)state;
	oai_url_get(&url, "b", STR("math/0309136"));
	assert_str(buf_str(&url),
	    "b?verb=GetRecord&identifier=oai:arXiv.org:math/"
	    "0309136&metadataPrefix=arXivRaw");
	url.len = 0;
	oai_url_list(&url, "b?k=1", NULL, NULL);
	assert_str(
	    buf_str(&url), "b?k=1&verb=ListRecords&metadataPrefix=arXivRaw");
	url.len = 0;
	oai_url_list(&url, "b", "a:b&c", "2020-01-02");
	assert_str(buf_str(&url),
	    "b?verb=ListRecords&metadataPrefix=arXivRaw&set=a:b%26c&from=2020-"
	    "01-02");
	url.len = 0;
	oai_url_resume(&url, "b", STR("a%3Db|1"));
	assert_str(
	    buf_str(&url), "b?verb=ListRecords&resumptionToken=a%253Db%7C1");
	buf_free(&url);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(published_numbers_are_computed),
	cmocka_unit_test(real_snapshot_is_read),
	cmocka_unit_test(real_answers_are_read),
	cmocka_unit_test(both_sources_give_one_number),
	cmocka_unit_test(dois_are_read_as_aliases),
	cmocka_unit_test(comments_tell_of_withdrawal),
	cmocka_unit_test(the_number_without_a_licence_is_computed),
	cmocka_unit_test(only_the_latest_version_withdraws),
	cmocka_unit_test(bad_lines_say_why),
	cmocka_unit_test(a_bad_record_costs_only_itself),
	cmocka_unit_test(protocol_errors_are_outcomes),
	cmocka_unit_test(bad_answers_fail),
	cmocka_unit_test(answers_are_bounded),
	cmocka_unit_test(urls_keep_arguments_apart),
};

SUITE(arxiv, tests);
