/* CSV, TSV and Markdown tables. */

#include "transcript.h"

#define A "arxiv:2502.04063"
#define B "arxiv:2301.13062"

#define CHOOSE(column, text) \
	transcript(READER_ANY, column, STR(text), DETAIL_IDS)

static void
separators_are_found(void **state)
{
	(void)state;
	assert_ids("title,arxiv\nA; b,2502.04063\n", "2 " A ";");
	assert_ids("title;arxiv\nA, b;2502.04063\n", "2 " A ";");
	assert_ids("title\tarXiv ID\nA, b\t2502.04063", "2 " A ";");
	assert_ids("title|arxiv\nA|2502.04063\n", "2 " A ";");
	assert_ids("sep=^\nx^y\nA^2502.04063\n", "3 " A ";");
	assert_ids("# Papers\n\n| Title | Link |\n|:--|--:|\n"
		   "| a \\| b | [x](https://arxiv.org/abs/2502.04063) |\n",
	    "5 " A ";");
}

static void
headers_are_found(void **state)
{
	(void)state;
	assert_ids("Reading list,,\nby me, today\n,,\n#,Title,arXiv\n"
		   "1,A,2502.04063\n,,\n2,B,\n#,Title,arXiv\n",
	    "5 " A ";7 none;");
	assert_ids("Titel;Kennung\nA;2502.04063\n", "2 " A ";");
	assert_ids("My papers\narXiv ID\n2502.04063\n\"2502,04063\"\n",
	    "3 " A ";4 broken;");
	assert_ids("Articles\n2502.04063\n", "2 " A ";");
	assert_ids("arxiv,notes\n2502.04063\n2301.13062\n", "2 " A ";3 " B ";");
	assert_ids("arxiv,title\n", "");
}

static void
a_header_is_not_needed(void **state)
{
	(void)state;
	assert_ids("A,2502.04063\nB,2301.13062\n", "1 " A ";2 " B ";");
	assert_ids("10.5555/a,2020\n10.5555/b,2021\n",
	    "1 doi:10.5555/a;2 doi:10.5555/b;");
	assert_ids("9901001,A\n2502.04063,B\n", "1 broken;2 " A ";");
	assert_says("2502.04063, 2301.13062\n", "two different papers");
}

static void
quotes_are_respected(void **state)
{
	(void)state;
	assert_fields("key,title,arxiv\nk,\"A \"\"b\"\",\nc\",2502.04063\n",
	    "2502.04063|k|A \"b\", c;");
	assert_ids("title,arxiv\n\"a\nb\",2502.04063\nc,=\"2301.13062\"\n",
	    "2 " A ";4 " B ";");
	assert_ids("title,arxiv\n\"open,2502.04063\n\"b\",2301.13062\n",
	    "2 " A ";3 " B ";");
	assert_ids("arxiv,bibtex\n2502.04063,\"\n@misc{k, doi={10.5555/a}}\"\n",
	    "2 " A ";");
	assert_ids_around_large(
	    "arxiv,title\n2502.04063,", "\n2301.13062,b", "2 broken;3 " B ";");
}

static void
arxiv_is_preferred_row_by_row(void **state)
{
	(void)state;
	assert_ids(
	    "Key,Title,DOI,Url,Abstract Note,Extra\n"
	    "ABCD2345,a,10.5555/a,http://arxiv.org/abs/2502.04063,,\n"
	    "ABCD2346,b,10.5555/b,https://example.org/b,2502.04063,\n"
	    "ABCD2347,c,n/a,,,arXiv:2301.13062v2 [cs]\n"
	    "ABCD2347,d,,https://example.org/2502.04063,arXiv:2502.04063,\n",
	    "2 " A ";3 doi:10.5555/b;4 " B "v2;5 none;");
	assert_ids(
	    "id,doi,cited\n1,10.5555/a,2502.04063\n", "2 doi:10.5555/a;");
	assert_says("title,notes\na,2502.04063\n", "failed: found no column");
}

static void
short_numbers_must_be_announced(void **state)
{
	(void)state;
	assert_ids("Pith Number,title\nJ2UGH4KG,a\n", "2 pith:J2UGH4KG;");
	assert_ids("id,title\npith:J2UGH4KG,a\nABCD2345,b\n",
	    "2 pith:J2UGH4KG;3 broken;");
	assert_ids("Key,title\nABCD2345,keywords\n", "2 none;");
	assert_says("Key,notes\nABCD2345,keywords\n", "found no column");
}

static void
damaged_ids_are_refused(void **state)
{
	(void)state;
	assert_says("arxiv,doi\n2502.0406,10.5555/a\n", "2502.04060");
	assert_ids(
	    "arxiv;doi\n2,50E+03;10.5555/a\n704,0001;\n", "2 broken;3 broken;");
	assert_fields("arxiv,cites\n2502,04063,2301.13062\n", "2502,04063||;");
	assert_fields("n,arxiv,title\n1,2502,04063\n", "2502,04063||04063;");
	assert_ids("a,2502.0406\nb,704.0001\n", "1 broken;2 broken;");
}

static void
shifted_cells_are_not_trusted(void **state)
{
	(void)state;
	assert_ids(
	    "score,cites,arxiv\n1,5,2301.13062,2502.04063\n", "2 broken;");
	assert_ids("arxiv,title\n2502.04063,a, b\n", "2 " A ";");
	assert_ids("doi,title\n10.5555/a,b,c\n", "2 broken;");
}

static void
a_column_can_be_chosen(void **state)
{
	(void)state;
	assert_string_equal(
	    CHOOSE("see_also", "arxiv,See also\n2502.04063,2301.13062"),
	    "2 " B ";");
	assert_string_equal(CHOOSE("2", "2502.04063,2301.13062"), "1 " B ";");
	assert_string_equal(
	    CHOOSE("1", "|x|y|\n|-|-|\n|2502.04063|2301.13062|"), "3 " A ";");
	assert_string_equal(CHOOSE("1", "2502.04063\n"), "1 " A ";");
	assert_string_equal(CHOOSE("doi", "arxiv,Year\n2502.04063,2025"),
	    "failed: there is no column \"doi\"; the columns are "
	    "\"arxiv\", \"Year\"");
	assert_contains(CHOOSE("3", "a,2502.04063"), "from 1 to 2");
}

static void
a_row_may_start_with_a_hash(void **state)
{
	(void)state;
	assert_ids(
	    "title,arxiv\n#SAT,2502.04063\n# later, maybe\n#1 way,2301.13062\n",
	    "2 " A ";4 " B ";");
	assert_ids("title,arxiv\n#P,\n#not, this\n", "2 none;");
	assert_ids("#SAT,2502.04063\nB,2301.13062\n", "1 " A ";2 " B ";");
}

static void
no_link_around_a_table_is_lost(void **state)
{
	(void)state;
	assert_ids("After arXiv:2301.13062\ntitle,arxiv\nA,2502.04063\n",
	    "1 " B ";3 " A ";");
	assert_ids(
	    "|Title|arXiv|Notes|\n|-|-|-|\n|a|2502.04063|see arXiv:2301.13062|\n\nAnd doi:10.5555/a.\n\n"
	    "|Year|arXiv|\n|-|-|\n|2023|2301.13062|\n\n|Cost|\n|-|\n|2502.04063|\n",
	    "3 " A ";3 " B ";5 doi:10.5555/a;9 " B ";");
	assert_ids(
	    "|Title|Year|\n|-|-|\n|[a](https://arxiv.org/abs/2502.04063)|2025|\n",
	    "3 " A ";");
}

static void
titles_alone_make_a_table(void **state)
{
	(void)state;
	assert_fields("Title,Year\nOne,2025\n", "One||One;");
	assert_fields("title\nOne, and two\n", "One, and two||One, and two;");
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(a_row_may_start_with_a_hash),
	cmocka_unit_test(no_link_around_a_table_is_lost),
	cmocka_unit_test(titles_alone_make_a_table),
	cmocka_unit_test(separators_are_found),
	cmocka_unit_test(headers_are_found),
	cmocka_unit_test(a_header_is_not_needed),
	cmocka_unit_test(quotes_are_respected),
	cmocka_unit_test(arxiv_is_preferred_row_by_row),
	cmocka_unit_test(short_numbers_must_be_announced),
	cmocka_unit_test(damaged_ids_are_refused),
	cmocka_unit_test(shifted_cells_are_not_trusted),
	cmocka_unit_test(a_column_can_be_chosen),
};

SUITE(reader_table, tests);
