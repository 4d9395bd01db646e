/* Formats that label their fields: BibTeX, RIS, CSL-JSON, YAML, XML and more.
 */

#include <stdlib.h>

#include "transcript.h"

#define A "arxiv:2502.04063"
#define B "arxiv:2301.13062"
#define NUMBER "pith:2018:J2UGH4KGL2HKFZFWSVNIFJ3LSM"

#define assert_entry(fields, want) \
	assert_ids("@misc{k, " fields "}", "1 " want ";")

static void
bibtex_syntax(void **state)
{
	(void)state;
	assert_entry("eprint\xc2\xa0= {2502.04063}", A);
	assert_ids("% @misc{old, eprint={2301.13062}}\nmail me@example.org\n"
		   "@String{Pre = \"arXiv:\"} @PREAMBLE{\"\\def\\x{}\"}\n"
		   "@comment{\n@misc{gone, eprint={2301.13062}}\n}\n"
		   "@ARTICLE (k, % why\n JOURNAL = pre # {2502} # \".04063\",\n"
		   " year = 2025,)",
	    "7 " A ";");
	assert_fields("@book{a:b, title = \"{\\\"O}n {X}\n  y\", subtitle={Z}}"
		      "@misc{title={T}, doi={10.5555/a}}",
	    "a:b|a:b|{\\\"O}n {X} y: Z;10.5555/a||T;");
	assert_ids(
	    "@misc{k, annote={\n@misc{j, eprint={2301.13062}}}}", "1 none;");
}

static void
bibtex_faults_cost_one_entry(void **state)
{
	(void)state;
	assert_ids(
	    "@misc{a, title={{{open}\n@misc{b, eprint={2502.04063}}\n"
	    "@misc{c, title=\"open}\n@misc{d, title={x} year=1}\n"
	    "@misc e, title={x}}\n"
	    "@misc{f, eprint={2301.13062}}\n@misc{g, eprint={2502.04063}",
	    "1 broken;2 " A ";3 broken;4 broken;5 broken;6 " B ";7 broken;");
	assert_says("@misc{d, title={x} year=1}",
	    "comma or the closing brace, at the field \"title\"");
	assert_ids_around_large("@misc{a, abstract={",
	    "}}\n@misc{b, eprint={2502.04063}}", "1 broken;2 " A ";");
}

static void
eprint_types_are_respected(void **state)
{
	(void)state;
	assert_entry("eprint={2502.04063}, archivePrefix={arXiv}", A);
	assert_entry("eprint={2502.04063}, eprinttype={hdl}", "none");
	assert_entry("eprint={https://example.org/1.pdf}", "none");
	assert_entry("eprint={12345678}, doi={10.5555/a}", "doi:10.5555/a");
	assert_entry("eprint={2502.0406}, doi={10.5555/a}", "broken");
	assert_entry(
	    "eprint={9901001}, archiveprefix={arXiv}, primaryclass={hep-th}",
	    "arxiv:hep-th/9901001");
}

static void
own_fields_give_the_identifier(void **state)
{
	(void)state;
	assert_entry("journal={arXiv preprint arXiv:2502.04063}", A);
	assert_entry("journal={CoRR}, volume={abs/2502.04063}", A);
	assert_entry("volume={2502.04063}, journal={ArXiv e-prints}", A);
	assert_entry("volume={2502.04063}, journal={Nature}", "none");
	assert_entry(
	    "howpublished={At \\url{https://arxiv.org/abs/2502.04063}, 2025}",
	    A);
	assert_entry("note={Preprint, {arXiv}: 2502.04063, 12 pages}", A);
	assert_entry("doi={10.5555/a\\_b}, url={https://doi.org/10.5555/c}",
	    "doi:10.5555/a_b");
	assert_entry("doi={10.5555/a}, url={arxiv.org/pdf/2502.04063}", A);
	assert_entry("doi={10.5555/ab c}", "broken");
	assert_entry("doi={10.5555/a, 10.5555/erratum}", "doi:10.5555/a");
	assert_entry(
	    "url={https://arxiv.org/abs/2502.0406}, doi={10.5555/a}", "broken");
	assert_entry("pith={" NUMBER "}", NUMBER);
	assert_entry("note={Archived as pith:J2UGH4KG today}", "pith:J2UGH4KG");
}

static void
other_mentions_do_not(void **state)
{
	(void)state;
	assert_entry("abstract={arXiv:2502.04063}, title={2502.04063}", "none");
	assert_entry("url={https://example.org/arxiv/2502.04063}", "none");
	assert_entry("note={keywords}, journal={Genetics}", "none");
	assert_entry("note={costs 2502.04063 euros}", "none");
	assert_entry(
	    "note={arXiv admin note: text overlap with arXiv:2502.04063}",
	    "none");
	assert_entry(
	    "eprint={2502.04063}, note={Corrects arXiv:2301.13062v2}", A);
}

static void
fields_must_agree(void **state)
{
	(void)state;
	assert_fields(
	    "@misc{k, eprint={2502.04063}, url={arxiv.org/abs/2502.04063v2}}",
	    "arxiv.org/abs/2502.04063v2|k|;");
	assert_entry(
	    "note={we used arXiv:2502.04063v3}, eprint={2502.04063}", A "v3");
	assert_entry(
	    "url={arxiv.org/abs/2502.04063v2}, eprint={2502.04063v1}", A "v1");
	assert_says(
	    "@misc{k, eprint={2502.04063}, doi={10.48550/arXiv.2301.13062}}",
	    "two different papers");
	assert_entry("eprint={2502.04063}, eprint={2301.13062}", "broken");
}

static void
ris_records(void **state)
{
	(void)state;
	assert_fields(
	    "Provider: x\n\nTY  - JOUR\nID  - k\nTI  - One\n  two\n"
	    "AB  - arXiv:2301.13062\nDO  - 10.5555/a\n"
	    "UR  - https://example.org/\nhttp://arxiv.org/abs/2502.04063\nER  "
	    "-\n",
	    "http://arxiv.org/abs/2502.04063|k|One two;");
	assert_ids(
	    "TY  - JOUR\nJO  - arXiv preprint arXiv:2502.04063\n"
	    "TY  - JOUR\nT1  - x\nER  - \n\nTY  - JOUR\nDO  - 10.5555/cu",
	    "1 " A ";3 none;7 broken;");
	assert_ids_around_large("TY  - JOUR\nAB  - ",
	    "\nER  -\nTY  - JOUR\nN1  - arXiv:2502.04063\nER  -",
	    "1 broken;4 " A ";");
}

static void
csl_shapes(void **state)
{
	(void)state;
	assert_ids("```json\n[{\"arxiv\":\"2502.04063\"}]\n```\n", "2 " A ";");
	assert_ids(
	    "[{\"DOI\":\"10.5555/a\",\"abstract\":\"}] arXiv:2301.13062\"},\n"
	    "{\"number\":\"arXiv:2502.04063\"}]",
	    "1 doi:10.5555/a;2 " A ";");
	assert_ids("{\"note\":\"arXiv: 2502.04063\"}\n{}\n", "1 " A ";2 none;");
	assert_ids(
	    "{\"n\":[1],\"items\":[\n{\"arxiv\":\"2502.04063\"}],\"z\":{}}",
	    "2 " A ";");
	assert_ids("[\"2502.04063\", \"2301.13062\"]", "1 " A ";1 " B ";");
	assert_fields("{\"id\":7,\"title\":\"<i>a</i> <b <span "
		      "class=\\\"nocase\\\">c</span>\"}",
	    "7|7|a <b c;");
}

static void
csl_faults_cost_one_item(void **state)
{
	(void)state;
	assert_ids(
	    "[{\"id\":\"a\",\n{\"arxiv\":\"2502.04063\"},\n{\"id\":\"b,\n"
	    "\"x\":1},\n{\"id\":,},\n{\"arxiv\":\"2301.13062\"},\n",
	    "1 broken;2 " A ";3 broken;5 broken;6 " B ";7 broken;");
	assert_ids_around_large("[{\"abstract\":\"",
	    "\"},\n{\"arxiv\":\"2502.04063\"}]", "1 broken;2 " A ";");
}

#define assert_facts(text, want) \
	assert_string_equal(READ(text, DETAIL_FACTS), want)

static void
every_format_gives_authors_year_and_venue(void **state)
{
	(void)state;
	assert_facts(
	    "@article{k, author={Example, Ada and\n Bo Sample}, year=2025, journal={Notes},"
	    "eprint={2502.04063}, doi={10.5555/A}, pith={pith:J2UGH4KG}}",
	    "Example, Ada and Bo Sample|2025|published|doi=10.5555/a pith=J2UGH4KG eprint=2502.04063 ;");
	assert_facts(
	    "@article{k, date={2024-05}, journal={arXiv preprint arXiv:2502.04063}}",
	    "|2024|preprint|journal=2502.04063 ;");
	assert_facts(
	    "TY  - GEN\nAU  - Example, Ada\nAU  - Sample, Bo\nPY  - 2025/02//\nN1  - arXiv:2502.04063\nER  -",
	    "Example, Ada and Sample, Bo|2025|preprint|n1=2502.04063 ;");
	assert_facts(
	    "{\"author\":[{\"family\":\"Example\",\"given\":\"Ada\",\"non-dropping-particle\":\"van\"},"
	    "{\"literal\":\"The Team\"}],\"issued\":{\"date-parts\":[[2025,2]]},\"container-title\":[\"Notes\"]}",
	    "van Example, Ada and The Team|2025|published|;");
	assert_facts(
	    "title,authors,year,arxiv\nT,\"Ada Example, Bo Sample\",2025,2502.04063\nT,\"Example, A.; Sample, B.\",,\n",
	    "Ada Example and Bo Sample|2025|preprint|arxiv=2502.04063 ;Example, A. and Sample, B.|0||;");
}

static void
odd_types_and_names_are_read(void **state)
{
	(void)state;
	assert_ids(
	    "@web_page{a, eprint={2502.04063}}\n@article-journal2{b, a@b.c:d={x}, eprint={2301.13062}}\n"
	    "@['A', 'B']{c, eprint={2502.04063}}\n@{d, eprint={2301.13062}}",
	    "1 " A ";2 " B ";3 " A ";4 " B ";");
	assert_fields("@misc{M{\\\"u}ller,}@misc(k(1), title={T})",
	    "M{\\\"u}ller|M{\\\"u}ller|;k(1)|k(1)|T;");
	assert_entry("Bdsk-Url-1={https://arxiv.org/abs/2502.04063}", A);
	assert_entry("code_url={https://doi.org/10.5555/a}", "none");
}

static void
text_between_entries_is_read(void **state)
{
	(void)state;
	assert_ids(
	    "@misc{a, title={x}}\nAdd https://arxiv.org/abs/2502.04063 later\n% not arXiv:2301.13062\n"
	    "misc{b, url={https://doi.org/10.5555/a}}",
	    "1 none;2 " A ";4 doi:10.5555/a;");
	assert_ids(
	    "@misc{a, title={x} year=1,\n url={arxiv.org/abs/2502.04063}}\n\narXiv:2301.13062",
	    "1 broken;4 " B ";");
	assert_ids(
	    "TY  - GEN\nER  -\narXiv:2502.04063\nUR  - https://doi.org/10.5555/a\n\n"
	    "TY  - GEN\nER\nDO  - 10.5555/b",
	    "1 none;3 " A ";4 doi:10.5555/a;6 none;8 doi:10.5555/b;");
	assert_ids(
	    "{\"cells\":[{\"source\":[\"see https:\\/\\/arxiv.org\\/abs\\/2502.04063\\n\"]}]}",
	    "1 " A ";");
	assert_ids("TY  - GEN\nER  -\nUR  - arXiv:2502.04063\nTY  - GEN\nER  -",
	    "1 none;3 " A ";4 none;");
	assert_fields("TI  - T\nDO  - 10.5555/a\nER  -\n", "10.5555/a||T;");
	assert_says("@string{a = {b}}", "failed: found no entries");
	assert_ids("% nothing yet\n@comment{really}\n", "");
}

static void
crossref_parents_are_followed(void **state)
{
	(void)state;
	assert_fields(
	    "@misc{a, crossref={P}}\n@misc{b, title={Own}, crossref={p}}\n"
	    "@misc{p, title={T}, eprint={2502.04063}}\n@misc{c, crossref={p}, eprint={2301.13062}}",
	    "2502.04063|a|T;b|b|Own;2502.04063|p|T;2301.13062|c|T;");
	assert_facts(
	    "@inproceedings{a, title={T}, crossref={v}}\n@proceedings{v, year=2020, doi={10.5555/v}}",
	    "|2020|published|;|2020|published|doi=10.5555/v ;");
	assert_facts(
	    "@misc{a, eprint={2502.04063}, crossref={p}}\n@article{p, journal={Notes}}",
	    "|0|published|eprint=2502.04063 ;|0|published|;");
	assert_says("@misc{a, crossref={gone}}",
	    "crossref \"gone\" is not in this file");
	assert_ids("@misc{a, crossref={a}}", "1 none;");
}

static void
json_fields_may_be_numbers_or_nested(void **state)
{
	(void)state;
	assert_ids(
	    "{\"a\\\"1.5\":-1.5e3,\"eprint\":2502.04060}\n{\"eprint\":2502.0406}",
	    "1 arxiv:2502.04060;2 broken;");
	assert_ids("[2502.04060,\n2301.13062]", "1 arxiv:2502.04060;2 " B ";");
	assert_fields(
	    "{\"ok\":1,\"message\":{\"items\":[{\"DOI\":\"10.5555/a\",\"title\":[\"T\"]}],\"n\":[1]}}",
	    "10.5555/a||T;");
	assert_ids(
	    "{\"title\":\"T\",\"identifiers\":[{\"value\":\"arXiv:2502.04063\"}]}",
	    "1 " A ";");
	assert_ids("{\"eprint\":2.50204063e3}", "1 broken;");
	assert_ids(
	    "{\"title\":\"T\",\"externalIds\":{\"ArXiv\":\"2502.04063\"}}\n"
	    "{\"title\":\"T\",\"relation\":{\"doi\":\"10.5555/a\"}}",
	    "1 " A ";2 none;");
}

#define WORK "One of them|Example, Ada and Sample, Bo|Notes|4|17|2020;"
#define assert_work(text, want) \
	assert_string_equal(    \
	    transcript(READER_REFERENCES, NULL, STR(text), DETAIL_WORK), want)

static void
every_format_gives_the_place(void **state)
{
	(void)state;
	assert_work(
	    "@article{k, title={One of them}, author={Example, Ada and Sample, Bo}, journal={Notes}, volume=4, eid={17}, year=2020, funding_text 1={x}, Author Keywords = {y}}",
	    WORK);
	assert_work(
	    "TY  - JOUR\nTI  - One of them\nAU  - Example, Ada\nAU  - Sample, Bo\nT2  - Notes\nVL  - 4\nSP  - 17\nPY  - 2020\nER  -\n",
	    WORK);
	assert_work(
	    "{\"title\":\"One of them\",\"author\":[\"Example, Ada\",{\"family\":\"Sample\",\"given\":\"Bo\"}],\"container-title\":\"Notes\",\"volume\":4,\"page\":\"17\",\"issued\":2020}",
	    WORK);
	assert_work(
	    "Authors,Title,Year,Source title,Volume,Page start,DOI\n\"Example, Ada; Sample, Bo\",One of them,2020,Notes,4,17,\n",
	    WORK);
}

static void
tagged_records_name_their_fields(void **state)
{
	(void)state;
	assert_work(
	    "%0 Book\n%T One of\n them\n%A Example, Ada\n%A Sample, Bo\n%J Notes\n%V 4\n%P 17\n%D 2020\n%0 Book\n%T Two\n",
	    WORK "Two|||||0;");
	assert_work(
	    "PMID- 1\nVI  - 4\nDP  - 2020 May\nTI  - One of\n      them\nPG  - 17\nFAU - Example, Ada\nAU  - Example A\nFAU - Sample, Bo\nJT  - Notes\n",
	    WORK);
	assert_work(
	    "FN Export\nVR 1.0\nPT J\nAU Example, Ada\n   Sample, Bo\nTI One of\n   them\nSO Notes\nCR Other C, 2019, DOI 10.5555/other\nPY 2020\nVL 4\nBP 17\nER\n\nEF\n",
	    WORK);
	assert_ids(
	    "%R 2025x\n%A Example, A.\n%T One\n%U arXiv:2502.04063\n\n%A Example, A.\n%A Sample, B.\n%T Two of them\n%R 10.5555/a\n",
	    "1 " A ";6 doi:10.5555/a;");
	assert_ids("%A comment\n@misc{k, eprint={2502.04063}}\n", "2 " A ";");
}

static void
nested_yaml_belongs_to_its_item(void **state)
{
	(void)state;
	assert_work(
	    "---\nreferences:\n- author:\n  - family: Example\n    given: Ada\n  - given: Bo\n    family: Sample\n  container-title: Notes\n  issued:\n  - year: 2020\n  page: 17\n  title: \"One of\n    them\"\n  volume: 4\n- title: >-\n    Two\n---\n",
	    WORK "Two|||||0;");
	assert_work(
	    "one:\n  title: One of them # read\n  author:\n    - Example, Ada\n    - Sample, Bo\n  date: 2020-05\n  page: 17\n  parent:\n    title: Notes\n    volume: 4\n",
	    WORK);
	assert_ids(
	    "cff-version: 1.2.0\ntitle: Tool\nidentifiers:\n  - type: doi\n    value: 10.5555/tool\npreferred-citation:\n  title: One\n  abstract: After arXiv:2301.13062\n  url: https://arxiv.org/abs/2502.04063\nlicense: MIT\n",
	    "1 doi:10.5555/tool;7 " A ";");
	assert_ids(
	    "---\ntitle: Notes\n---\n- arXiv:2502.04063\n- arXiv:2301.13062\n",
	    "4 " A ";5 " B ";");
	assert_ids(
	    "title: Notes\nlinks:\n- arXiv:2502.04063\n- arXiv:2301.13062\n",
	    "3 " A ";4 " B ";");
	assert_ids(
	    "---\ntitle: Notes\n---\n\nWe like arXiv:2502.04063 a lot.\n",
	    "5 " A ";");
}

static void
xml_and_tex_name_their_fields(void **state)
{
	(void)state;
	assert_work(
	    "<?xml?><record><authors><author><style>Example, Ada</style></author><author>Sample, Bo</author></authors><titles><title><style>One of them</style></title><secondary-title>Notes</secondary-title></titles><pages>17</pages><volume>4</volume><dates><year>2020</year></dates></record>",
	    WORK);
	assert_work(
	    "<?xml?><PubmedArticle><Journal><Volume>4</Volume><Year>2020</Year><Title>Notes</Title></Journal><ArticleTitle>One <i>of</i> them</ArticleTitle><MedlinePgn>17</MedlinePgn><Author><LastName>Example</LastName><ForeName>Ada</ForeName></Author><Author><LastName>Sample</LastName><ForeName>Bo</ForeName></Author><ReferenceList><Reference><Citation>Two</Citation></Reference></ReferenceList></PubmedArticle>",
	    WORK);
	assert_work(
	    "<?xml?><b:Source><b:Title>Two</b:Title><b:Author><b:Person><b:Last>Example</b:Last><b:First>Ada</b:First></b:Person></b:Author></b:Source>",
	    "Two|Example, Ada||||0;");
	assert_ids(
	    "<?xml?><entry><id>http://arxiv.org/abs/2502.04063</id><title>One</title><summary>After arXiv:2301.13062</summary></entry>",
	    "1 " A ";");
	assert_work(
	    "\\bibitem{a} \\bibfield {author} {\\bibinfo {author} {\\bibnamefont Example}\\ \\emph {et~al.},\\ }\\bibfield {journal} {\\bibinfo {journal} {Notes}\\ }\\textbf {\\bibinfo {volume} {4}},\\ \\bibinfo {pages} {17} (\\bibinfo {year} {2020})",
	    "|Example and others|Notes|4|17|2020;");
	assert_work(
	    "\\entry{a}{article}{}\\name{author}{2}{}{{{hash=1}{family={Example}, familyi={E}, given={Ada}}}{{hash=2}{family={Sample}, given={Bo}}}}\\field{journaltitle}{Notes}\\field{title}{One of them}\\field{volume}{4}\\field{year}{2020}\\field{pages}{17}\\endentry",
	    WORK);
}

static void
types_are_told_by_name_or_by_address(void **state)
{
	static const struct {
		const char *text;
		enum work_type type;
	} cases[] = {
		{ "@book{k, editor={A. Example}}", WORK_EDITED_BOOK },
		{ "@book{k, author={A. Example}}", WORK_BOOK },
		{ "@misc{k, howpublished={\\url{https://example.org/x}}}",
		    WORK_WEB_PAGE },
		{ "@misc{k, journal={GitHub repository}, url={https://example.org/x}}",
		    WORK_WEB_PAGE },
		{ "@misc{k, doi={10.5281/zenodo.123}}", WORK_DATASET },
		{ "@misc{k, url={https://example.org/x.pdf}}", WORK_UNKNOWN },
		{ "@online{k, url={https://arxiv.org/abs/2502.04063}}",
		    WORK_UNKNOWN },
		{ "TY  - COMP\nER  -\n", WORK_SOFTWARE },
		{ "{\"type\":\"paper-conference\",\"title\":\"T\"}",
		    WORK_CONFERENCE_PAPER },
		{ "[1] Example, A. (2020). One [Computer software]. Press.",
		    WORK_SOFTWARE },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_int_equal(
		    strtol(transcript(READER_REFERENCES, NULL,
			       str_from(cases[i].text), DETAIL_TYPE),
			NULL, 10),
		    cases[i].type);
	assert_work(
	    "@misc{k, author={A. Example and others}, collaboration={ETA}}",
	    "|A. Example and others and {ETA Collaboration}||||0;");
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(types_are_told_by_name_or_by_address),
	cmocka_unit_test(every_format_gives_the_place),
	cmocka_unit_test(tagged_records_name_their_fields),
	cmocka_unit_test(nested_yaml_belongs_to_its_item),
	cmocka_unit_test(xml_and_tex_name_their_fields),
	cmocka_unit_test(every_format_gives_authors_year_and_venue),
	cmocka_unit_test(odd_types_and_names_are_read),
	cmocka_unit_test(text_between_entries_is_read),
	cmocka_unit_test(crossref_parents_are_followed),
	cmocka_unit_test(json_fields_may_be_numbers_or_nested),
	cmocka_unit_test(bibtex_syntax),
	cmocka_unit_test(bibtex_faults_cost_one_entry),
	cmocka_unit_test(eprint_types_are_respected),
	cmocka_unit_test(own_fields_give_the_identifier),
	cmocka_unit_test(other_mentions_do_not),
	cmocka_unit_test(fields_must_agree),
	cmocka_unit_test(ris_records),
	cmocka_unit_test(csl_shapes),
	cmocka_unit_test(csl_faults_cost_one_item),
};

SUITE(reader_biblio, tests);
