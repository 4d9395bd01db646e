#include "alias/alias.h"
#include "base/text.h"
#include "unit.h"

#define N "J2UGH4KGL2HKFZFWSVNIFJ3LSM"
#define ID "2502.04063"

struct row {
	const char *input;
	const char *want; /* a normal form, or facts separated by '|' */
};

/* What the message must name, for each refusal in aliases.tsv. */
static const struct row table_facts[] = {
	{ "2502.0406", "five digits|2502.04060 (final zero lost)|2502.00406" },
	{ "704.0001", "leading zero|0704.0001" },
	{ "704.001", "zeros at both ends|0704.0010" },
	{ "2502,04063", "decimal comma|" ID },
	{ "1412.06980", "four digits|before 1501|1412.6980|1412.0698" },
	{ "2502.040631", "extra digit" },
	{ "2513.00001", "month 13" },
	{ "2502.00000", "numbering starts at 1" },
	{ ID "v0", "versions start at v1" },
	{ "9901001", "archive is missing|hep-th/9901001" },
	{ "hep-th/990100", "seven digits" },
	{ "hep-xx/9901001", "unknown arXiv archive hep-xx" },
	{ ID " 2301.13062", ID "|2301.13062" },
	{ "https://www.alphaxiv.org/abs/2609.some-title", "holds no arXiv id" },
	{ "https://example.org/prices/" ID, "unknown host example.org" },
	{ "10.48550/arXiv.2502.0406", "damaged arXiv id 2502.0406" },
	{ "10.1145/ab c", "space" },
	{ "https://doi.org/abc12", "shortDOI|full DOI" },
	{ "\\u200B", "empty apart from U+200B" },
	{ "pith:J2UGH4KGL2", "8, 12, 16 or 26" },
	{ "pith:S7L0MCDF", "\"0\" is not base32|letter O" },
};

/* Each of these is arxiv:2502.04063. */
static const char *const spellings[] = {
	"=\"" ID "\"",
	"'" ID,
	"\u201c" ID "\u201d",
	"\u3000arXiv\uff1a\uff12502\uff0e04063\u2009",
	"- **arXiv:** `" ID "`",
	"{arXiv}:" ID " [cs]",
	"arXiv ID:~" ID,
	"arXiv." ID,
	"arXiv e-prints, arXiv:" ID,
	"arXiv preprint arXiv:" ID " (2025).",
	"CoRR, vol. abs/" ID ", Feb. 2025",
	"oai:arXiv.org:" ID,
	"oai%3AarXiv.org%3A" ID,
	"cs.PL/" ID,
	ID ".tar.gz",
	"arxiv.org/abs/" ID,
	"//export.arxiv.org:443/e-print/" ID,
	"HTTPS://ARXIV.ORG/ABS/" ID,
	"https://arxiv.org/" ID,
	"https://arxiv.org/ftp/arxiv/papers/2502/" ID ".pdf",
	"https://ar5iv.labs.arxiv.org/html/" ID,
	"ar5iv.org/abs/" ID,
	"hf.co/papers/" ID,
	"https://arxiv.org.proxy.example.edu:2048/abs/" ID,
	"https://0-www-arxiv-org.library.example.edu/abs/" ID,
	"https://arxiv-org-443.webvpn.example.edu/abs/" ID,
	"https://vpn.example.edu/https/arxiv.org/abs/" ID,
	"https://vpn.example.edu/abs/,DanaInfo=arxiv.org,SSL+" ID,
	"https://old.example.org/web/2025/https://arxiv.org/abs/" ID,
	"proxy.example.edu/login?a=1&qurl=https://arxiv.org/abs/" ID "&b=2",
	"https://proxy.example.edu/login?url=https%3A//arxiv.org/abs/" ID,
	"https%3A%2F%2Farxiv.org%2Fabs%2F" ID,
	"[download](https://arxiv.org/pdf/" ID ")",
	"[Graphs, trees; more](https://arxiv.org/abs/" ID ")",
	"\\href{https://arxiv.org/abs/" ID "}{arXiv:" ID "}",
	"arXiv:10.48550/arXiv." ID,
	"pith.science/p/" ID "/",
	"https://pith.science/pith/" ID "/claims.json",
	"https://pith.science/pith/" ID "/integrity.json",
	"https://lab.example.edu/m/pith/10.48550/arxiv." ID "/bundle.json",
};

static const struct row accepted[] = {
	{ "0704.0001", "arxiv:0704.0001" },
	{ "HEP-TH/9107001V3", "arxiv:hep-th/9107001v3" },
	{ "arxiv.org/pdf/math.GT/0309136v2.pdf", "arxiv:math/0309136v2" },
	{ "10.48550/arXiv." ID "v2", "arxiv:" ID "v2" },
	{ "[" ID "v2](arxiv.org/abs/" ID ")", "arxiv:" ID "v2" },
	{ "file:///pith/m/pith/hep-th/9912144v1.json",
	    "arxiv:hep-th/9912144v1" },
	{ "http://localhost:8080/.well-known/pith/" N "/bundle.json",
	    "pith:" N },
	{ "https://pith.science/pith/" N "/state.json", "pith:" N },
	{ "mirror.example.org/pith/" N, "pith:" N },
	{ "pith.science/pith/j2ugh4kg.json", "pith:J2UGH4KG" },
	{ "[J2UGH4KG](https://pith.science/pith/" N ")", "pith:" N },
	{ "PITH:2018:j2ugh4kg", "pith:2018:J2UGH4KG" },
	{ "Pith Number: " N, "pith:" N },
	{ "ARXIV234", "pith:ARXIV234" },
	{ "10.5555/\u00c9T\u00e9", "doi:10.5555/\u00c9t\u00e9" },
	{ "10.5555/a%2Fb?c#d", "doi:10.5555/a%2fb?c#d" },
	{ "https://doi.org/10.5555/a%252Fb%23?x#y", "doi:10.5555/a%2fb#" },
	{ "https://pith.science/api/pith-number/J2UGH4KG/graph.json",
	    "pith:J2UGH4KG" },
	{ "https://example.org/content/pdf/10.5555%2Fa.1.pdf",
	    "doi:10.5555/a.1" },
	{ "https://example.org/article/10.5555/a/b/figures/2",
	    "doi:10.5555/a/b" },
	{ "https://example.org/article?id=10.5555/a&type=x", "doi:10.5555/a" },
	{ "https://academic.oup.com/j/article/doi/10.5555/j/a1/4567890",
	    "doi:10.5555/j/a1" },
	{ "https://doi.org/10.5555/a/", "doi:10.5555/a/" },
	{ "https://scirate.com/arxiv/" ID, "arxiv:" ID },
	{ "https://doi.org/10.5555/a%2E", "doi:10.5555/a" },
	{ "https://doi.org/10.5555/a%3C1%3E.CO;2-#",
	    "doi:10.5555/a<1>.co;2-#" },
	{ "[x](https://doi.org/10.5555/a(1))", "doi:10.5555/a(1)" },
	{ "\\doi{10.5555/a{\\textless}1\\textgreater{}b\\\\_c}",
	    "doi:10.5555/a<1>b_c" },
	{ "physics.example.org/doi/10.5555/a/abstract", "doi:10.5555/a" },
	{ "https://pub.example.org/doi/10.5555/a?url=https://doi.org/10.5555/b",
	    "doi:10.5555/a" },
	{ "medrxiv.org/content/10.1101/123456.full.pdf", "doi:10.1101/123456" },
	{ "https://doi.org/10.1101/123456v2.full",
	    "doi:10.1101/123456v2.full" },
};

static const struct row refused[] = {
	{ "", "empty" },
	{ "arXiv: ()", "no identifier" },
	{ "refs.bib", "not an arXiv id|DOI|Pith Number" },
	{ "h\u0435p-th/9901001", "U+0435" },
	{ "2502.0406\u00b3", "five digits" },
	{ "10.5555/a\xff", "0xFF|UTF-8" },
	{ "https://doi.org/10.5555/a%FF", "UTF-8" },
	{ "https://doi.org/10.5555/a%00b", "U+0000" },
	{ "10.5555/a\x1b[0m", "control|U+001B" },
	{ "10.5555/a\nb", "U+000A" },
	{ "10.5555/a\ufffd", "U+FFFD" },
	{ "2.50204063E+03", "scientific notation" },
	{ "9,901E+06", "scientific notation" },
	{ "1E+07", "scientific notation" },
	{ "2,502.04063", "thousands separator" },
	{ "2.502,04063", "thousands separator" },
	{ "704,001", "decimal comma|both ends|0704.0010" },
	{ "2502.040630", "extra digit" },
	{ "250204063", "point" },
	{ "703001", "archive is missing|leading zeros" },
	{ "0703.0001", "from 0704" },
	{ "hep-th/0704001", "9107 to 0703" },
	{ "hep-th/9106001", "9107 to 0703" },
	{ "hep-th/9900001", "month 00" },
	{ "hep-th/9901000", "starts at 1" },
	{ ID "v01", "leading zero" },
	{ ID "v4294967297", "at most 4 digits" },
	{ ID " v2", "unexpected \" v2\"" },
	{ "1412.6980 1", "unexpected" },
	{ ID ",2025", "unexpected" },
	{ "https://arxiv.org/abs/" ID "/v2", "unexpected \"/v2\"" },
	{ "arXiv:ABCDEFGH", "not an arXiv id" },
	{ "doi:" ID, "not a DOI" },
	{ "10.1145/", "not a DOI" },
	{ "10/abc12", "shortDOI" },
	{ "10.48550/other", "damaged arXiv DOI" },
	{ "10.5555/a\\b", "backslash" },
	{ "https://doi.org/10.5555%252Fa", "not a DOI" },
	{ "https://doi.org/", "holds no DOI" },
	{ "https://arxiv.org/list/cs/2502", "holds no arXiv id" },
	{ "https://huggingface.co/datasets/" ID, "holds no arXiv id" },
	{ "https://not-arxiv.org/abs/" ID, "unknown host not-arxiv.org" },
	{ "https://arxiv.org@example.org/abs/" ID, "unknown host example.org" },
	{ "https://example.org/pith/keywords", "unknown host" },
	{ "https://example.org/?ref=https://arxiv.org/abs/" ID,
	    "unknown host" },
	{ "file:///tmp/" ID, "no host" },
	{ "https://arxiv.org/abs/" ID "?a b", "space" },
	{ "a.org/?u=a.org/?u=a.org/?u=a.org/?u=a.org/?u=a.org/?u=a.org/"
	  "?u=a.org/?u=a.org/",
	    "nested" },
	{ "2502.0\xd0\x9e"
	  "063",
	    "U+041E" },
	{ "arXiv:25\xd0\x9e"
	  "2.04063",
	    "U+041E" },
	{ "pith:J2UGH4\xd0\x9aG", "U+041A" },
	{ "2502.0O063", "letter O" },
	{ "pith:18:" N, "four-digit year" },
	{ "S7L1MCDF", "\"1\" is not base32|I or L" },
	{ "J2UGH4KGL2", "8, 12, 16 or 26|has 10" },
};

static void
assert_reads_as(struct str input, const char *want)
{
	struct buf normal = { 0 };
	struct alias alias;
	struct error err;

	if (alias_parse(input, &alias, &err) != STATUS_OK)
		fail_msg("%.*s: %s", STR_ARG(input), err.text);
	alias_format(&alias, &normal);
	assert_str(buf_str(&normal), want);
	assert_int_equal(strlen(alias.value), alias.len);
	buf_free(&normal);
}

/* The normal form must read back as itself, too. */
static void
assert_accepted(struct str input, const char *want)
{
	assert_reads_as(input, want);
	assert_reads_as(str_from(want), want);
}

static void
assert_refused(struct str input, const char *facts)
{
	struct alias alias;
	struct error err;

	if (alias_parse(input, &alias, &err) != STATUS_INVALID)
		fail_msg("%.*s was read as %s", STR_ARG(input), alias.value);
	for (struct str rest = str_from(facts); rest.len > 0;) {
		char *fact = str_dup(str_cut(&rest, '|'));

		assert_contains(err.text, fact);
		free(fact);
	}
}

/* The table writes \uXXXX for a character; any other backslash is itself. */
static void
unescape(struct str s, struct buf *out)
{
	out->len = 0;
	while (s.len > 0) {
		int32_t c = 0;

		if (s.len < 6 || !str_starts(s, STR("\\u")) ||
		    text_hex_value(s.ptr[2]) < 0) {
			buf_add_byte(out, s.ptr[0]);
			s = str_skip(s, 1);
			continue;
		}
		for (size_t i = 2; i < 6; i++)
			c = c * 16 + text_hex_value(s.ptr[i]);
		text_add_char(out, c);
		s = str_skip(s, 6);
	}
}

static const char *
facts_for(struct str input)
{
	for (size_t i = 0; i < COUNT(table_facts); i++)
		if (str_is(input, table_facts[i].input))
			return table_facts[i].want;
	fail_msg("no facts are listed for %.*s", STR_ARG(input));
	return "";
}

static void
test_table(void **state)
{
	struct buf table = { 0 }, input = { 0 };
	size_t errors = 0;

	(void)state;
	unit_read_data("aliases.tsv", &table);
	for (struct str rest = buf_str(&table); rest.len > 0;) {
		struct str line = str_cut(&rest, '\n');
		struct str written = str_cut(&line, '\t');
		char *want = str_dup(str_cut(&line, '\t'));

		unescape(written, &input);
		if (strcmp(want, "error") == 0) {
			assert_refused(buf_str(&input), facts_for(written));
			errors++;
		} else {
			assert_accepted(buf_str(&input), want);
		}
		free(want);
	}
	assert_int_equal(errors, COUNT(table_facts));
	buf_free(&table);
	buf_free(&input);
}

static void
test_more_rows(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(spellings); i++)
		assert_accepted(str_from(spellings[i]), "arxiv:" ID);
	for (size_t i = 0; i < COUNT(accepted); i++)
		assert_accepted(str_from(accepted[i].input), accepted[i].want);
	for (size_t i = 0; i < COUNT(refused); i++)
		assert_refused(str_from(refused[i].input), refused[i].want);
	assert_refused(STR(ID "\0"), "U+0000");
}

static void
assert_pair_refused(const char *first, const char *second)
{
	static const char *const gaps[] = { " ", ",", ";", "|", ", ", " and " };
	struct buf text = { 0 };

	for (size_t i = 0; i < COUNT(gaps); i++) {
		text.len = 0;
		buf_printf(&text, "%s%s%s", first, gaps[i], second);
		assert_refused(buf_str(&text), "more than one identifier");
	}
	buf_free(&text);
}

static void
test_two_identifiers(void **state)
{
	static const char *const papers[] = { ID, "hep-th/9901001", "10.5555/a",
		"https://arxiv.org/abs/2301.13062?a=b", "doi.org/10.5555/b#c",
		"pith:S7LOMCDF", N };

	(void)state;
	for (size_t i = 0; i < COUNT(papers); i++)
		for (size_t j = 0; j < COUNT(papers); j++)
			if (i != j)
				assert_pair_refused(papers[i], papers[j]);
	assert_refused(
	    STR("[see 2301.13062](arxiv.org/abs/" ID ")"), ID "|2301.13062");
	assert_refused(STR("[" ID "v1](arxiv.org/abs/" ID "v2)"), "v1|v2");
	assert_refused(
	    STR("[a](https://doi.org/10.5555/a)[b](https://doi.org/10.5555/b)"),
	    "one at a time");
	assert_refused(STR("doi.org/10.5555/a%2C10.5555/b"), "10.5555/b");
	assert_refused(
	    STR("a.org/?url=doi.org/10.5555/a&url=doi.org/10.5555/b"),
	    "unknown host");
}

static struct alias
parsed(const char *text)
{
	struct alias alias;
	struct error err;

	assert_int_equal(alias_parse(str_from(text), &alias, &err), STATUS_OK);
	return alias;
}

static void
test_flags(void **state)
{
	(void)state;
	assert_false(parsed("keywords").labelled);
	assert_false(parsed(" \"" N "\"").labelled);
	assert_true(parsed("pith:keywords").labelled);
	assert_true(parsed("(pith: keywords)").labelled);
	assert_true(parsed("\\pithnumber{" N "}").labelled);
	assert_true(parsed("pith.science/pith/" N).labelled);
	assert_true(parsed("hep\u2011th/9901001").repaired);
	assert_true(parsed("10.5555/\ufb01").repaired);
	assert_true(parsed("doi.org/10.5555/a%E2%80%93b").repaired);
	assert_false(parsed("\u201c10.5555/a-b\u201d").repaired);
	assert_false(parsed("2502.\u200b04063").repaired);
	assert_true(alias_is_blank(STR("")));
	assert_true(alias_is_blank(STR("\ufeff \t\u00a0\u200b\r\n")));
	assert_false(alias_is_blank(STR(" \xff")));
	assert_false(alias_is_blank(STR("\0")));
}

static void
test_limit(void **state)
{
	struct buf text = { 0 };

	(void)state;
	buf_add(&text, STR("doi:10.5555/"));
	while (text.len < LIMIT_ALIAS_BYTES)
		buf_add_byte(&text, 'a');
	assert_accepted(buf_str(&text), buf_cstr(&text));
	buf_add_byte(&text, 'a');
	assert_refused(buf_str(&text), "4 KiB");
	assert_refused(str_skip(buf_str(&text), 4), "4 KiB");
	buf_free(&text);
}

/* A spreadsheet drops zeros from an id; what is left never names a paper. */
static void
test_lost_zeros(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 500; i++) {
		unsigned month = (unsigned)(8 + unit_random(&seed) % 20) * 100 +
		    (unsigned)(1 + unit_random(&seed) % 12);
		char *id = xasprintf("%04u.%0*u", month, month < 1501 ? 4 : 5,
		    (unsigned)(1 + unit_random(&seed) % 999) * 10);
		struct str cell = str_from(id);

		assert_true(arxiv_id_is_normal(cell));
		while (str_ends_ci(cell, "0"))
			cell.len--;
		str_take_ci(&cell, "0");
		assert_refused(cell, id);
		free(id);
	}
}

static void
test_normal_ids(void **state)
{
	static const char *const others[] = { "", "2502.04063v1", "2502.0406",
		" 2502.04063", "arXiv:2502.04063", "HEP-TH/9901001",
		"math.GT/0309136", "hep-ph/1701.00123", "../9901001" };

	(void)state;
	assert_true(arxiv_id_is_normal(STR("solv-int/9701001")));
	assert_false(arxiv_id_is_normal(STR_NONE));
	for (size_t i = 0; i < COUNT(others); i++)
		assert_false(arxiv_id_is_normal(str_from(others[i])));
}

static void
test_number_encoding(void **state)
{
	char full[NUMBER_FULL_SIZE];
	struct digest digest;

	(void)state;
	digest_compute(STR("abc"), &digest);
	assert_string_equal(number_full(&digest, 2025, full),
	    "pith:2025:XJ4BNP4PAHH6UQKBIDPF3LRCEO");
	assert_int_equal(number_char_value('A'), 0);
	assert_int_equal(number_char_value('7'), 31);
	assert_int_equal(number_char_value('a'), -1);
	assert_int_equal(number_char_value('8'), -1);
}

static void
test_number_prefixes(void **state)
{
	(void)state;
	for (size_t len = 1; len <= NUMBER_LENGTH; len++) {
		char number[NUMBER_SIZE], least[NUMBER_SIZE];
		struct str prefix = str_make(number, len);
		struct digest digest, lowest;

		digest_compute(str_make(N, len), &digest);
		number_from_digest(&digest, number);
		number_lowest_digest(prefix, &lowest);
		assert_true(number_has_prefix(&digest, prefix));
		assert_true(number_has_prefix(&lowest, prefix));
		assert_int_equal(
		    strspn(number_from_digest(&lowest, least) + len, "A"),
		    NUMBER_LENGTH - len);
		number[len - 1] = number[len - 1] == 'A' ? 'B' : 'A';
		assert_false(number_has_prefix(&digest, prefix));
	}
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_table),
	cmocka_unit_test(test_more_rows),
	cmocka_unit_test(test_two_identifiers),
	cmocka_unit_test(test_flags),
	cmocka_unit_test(test_limit),
	cmocka_unit_test(test_lost_zeros),
	cmocka_unit_test(test_normal_ids),
	cmocka_unit_test(test_number_encoding),
	cmocka_unit_test(test_number_prefixes),
};

SUITE(alias, tests);
