/* Splitting author lines, and taking names apart. */

#include "base/json.h"
#include "match/names.h"
#include "unit.h"

static void
add_written(struct str written, void *out)
{
	buf_printf(out, "<%.*s>", STR_ARG(written));
}

/* A person is <given|particle|family|suffix>. */
static void
add_parts(struct str written, void *out)
{
	struct name name;

	name_parse(&name, written);
	if (name.kind == NAME_PERSON)
		buf_printf(out, "<%.*s|%.*s|%.*s|%.*s>", STR_ARG(name.given),
		    STR_ARG(name.particle), STR_ARG(name.family),
		    STR_ARG(name.suffix));
	else
		add_written(
		    name.kind == NAME_OTHERS ? STR("...") : name.family, out);
	name_free(&name);
}

static void
check_rows(const char *const (*rows)[2], size_t count,
    void (*visit)(struct str, void *))
{
	struct buf out = { 0 };

	for (size_t i = 0; i < count; i++) {
		out.len = 0;
		names_each(str_from(rows[i][0]), visit, &out);
		assert_str(buf_str(&out), rows[i][1]);
	}
	buf_free(&out);
}

static void
lines_are_split(void **state)
{
	static const char *const rows[][2] = {
		{ NULL, "" },
		{ " , (1) and ; 2", "" },
		{ "A. Ash, B.\n  Birch, and C. Cedar",
		    "<A. Ash><B. Birch><C. Cedar>" },
		{ "Andy Sand & Anders Band; R\\'e \\& Ren&eacute; Yew",
		    "<Andy Sand><Anders Band><R\\'e><Ren&eacute; Yew>" },
		{ "A. Ash (1 and 2) and B. Birch (2) ((1) X, Y (2) Z)",
		    "<A. Ash><B. Birch>" },
		{ "A. Ash (X) B. Birch (Y)", "<A. Ash><B. Birch>" },
		{ "Wei (Will) Ash, B. Birch$^{1,2}$", "<Wei Ash><B. Birch>" },
		{ "A. Ash (X, B. Birch", "<A. Ash><B. Birch>" },
		{ "A. Ash, Jr., B. Birch", "<A. Ash, Jr.><B. Birch>" },
		{ "A. Ash et al. (for the Q Team)", "<A. Ash><et al.>" },
		{ "A. Ash for the Q Collaboration",
		    "<A. Ash><Q Collaboration>" },
		{ "Q Collaboration: A.\\,Ash", "<Q Collaboration><A.\\,Ash>" },
		{ "A. Ash for the ZETA and ETA Collaborations, B. Birch",
		    "<A. Ash><ZETA and ETA Collaborations><B. Birch>" },
		{ "A. Ash and the ZETA and ETA Collaborations",
		    "<A. Ash><the ZETA and ETA Collaborations>" },
		{ "{Ash, Birch and Co}", "<{Ash, Birch and Co}>" },
	};

	(void)state;
	check_rows(rows, COUNT(rows), add_written);
}

static void
names_are_taken_apart(void **state)
{
	static const char *const rows[][2] = {
		{ "Ash", "<||Ash|>" },
		{ "J.-P.R.Ash", "<J.-P. R.||Ash|>" },
		{ "Ann van der Esch", "<Ann|van der|Esch|>" },
		{ "Luz de la Haya III", "<Luz|de la|Haya|III>" },
		{ "Ugo Di Pino, Di Wu", "<Ugo||Di Pino|><Di||Wu|>" },
		{ "Al Ash, Jr.", "<Al||Ash|Jr.>" },
		{ "Weinan E, Ash A", "<Weinan||E|><A||Ash|>" },
		{ "Ken Ii", "<Ken||Ii|>" },
		{ "Eva Pino y Haya", "<Eva||Pino y Haya|>" },
		{ "Berezin A. B.", "<A. B.||Berezin|>" },
		{ "Fran\\c cois~{\\O}st", "<François||Øst|>" },
		{ "The Q Collaboration, et al", "<The Q Collaboration><...>" },
		{ "{Ash Works} and others", "<Ash Works><...>" },
	};

	(void)state;
	check_rows(rows, COUNT(rows), add_parts);
}

static void
signed_lines_lose_their_affiliations(void **state)
{
	static const char *const rows[][2] = {
		{ "Ann Ash, Bo Birch, Jr., Cher",
		    "<Ann Ash><Bo Birch, Jr.><Cher>" },
		{ "(2) Lunar Institute, 3) ((1) Polar Institute, Ada Example (1), Bo Sample (2",
		    "<Ada Example><Bo Sample>" },
		{ "Ann Ash (Dept. of Ice, Bo Birch, Norway), Oslo, Polar University",
		    "<Ann Ash><Bo Birch>" },
		{ "Ann Ash (Polar Institute, Norway) and Bo Birch (Lunar Institute)",
		    "<Ann Ash><Bo Birch>" },
		{ "Ann Ash, Bo Birch and Cy Cedar",
		    "<Ann Ash><Bo Birch><Cy Cedar>" },
		{ "Ann Ash, and Bo Birch", "<Ann Ash><Bo Birch>" },
		{ ":, Ann Ash, ELK Collaboration",
		    "<Ann Ash><ELK Collaboration>" },
		{ "Acme, Ann Ash (Oslo)", "<Acme><Ann Ash>" },
	};
	struct buf out = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT(rows); i++) {
		out.len = 0;
		names_each_signed(str_from(rows[i][0]), add_written, &out);
		assert_str(buf_str(&out), rows[i][1]);
	}
	buf_free(&out);
}

/* arXiv spaces initials in its own way, so spaces are left out. */
static void
add_squeezed(struct buf *out, struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.ptr[i] != ' ')
			buf_add_byte(out, text.ptr[i]);
}

static void
add_arxiv_row(
    struct buf *out, struct str family, struct str given, struct str suffix)
{
	/* arXiv takes this one particle for a given name. */
	if (str_ends_ci(given, " El")) {
		buf_add(out, STR("El"));
		given.len -= strlen(" El");
	}
	add_squeezed(out, family);
	buf_add_byte(out, '|');
	add_squeezed(out, given);
	buf_printf(out, "|%.*s\n", STR_ARG(suffix));
}

static void
add_as_arxiv(struct str written, void *out)
{
	struct name name;

	name_parse(&name, written);
	add_squeezed(out, name.particle);
	if (name.kind != NAME_OTHERS)
		add_arxiv_row(out, name.family, name.given, name.suffix);
	name_free(&name);
}

static void
check_paper(const json_t *paper)
{
	struct buf got = { 0 }, want = { 0 };
	const json_t *parts;
	size_t i;

	json_array_foreach (json_object_get(paper, "authors_parsed"), i, parts)
		add_arxiv_row(&want, json_str(json_array_get(parts, 0)),
		    json_str(json_array_get(parts, 1)),
		    json_str(json_array_get(parts, 2)));
	names_each(json_get_str(paper, "authors"), add_as_arxiv, &got);
	assert_str(buf_str(&got), buf_cstr(&want));
	buf_free(&got);
	buf_free(&want);
}

static void
real_lines_agree_with_arxiv(void **state)
{
	struct buf file = { 0 };
	size_t papers = 0;

	(void)state;
	unit_read_sample("arxiv/snapshot-200.jsonl", &file);
	for (struct str rest = buf_str(&file); rest.len > 0; papers++) {
		struct json_doc doc;
		struct error err;

		assert_int_equal(
		    json_doc_parse(&doc, str_cut(&rest, '\n'), &err),
		    STATUS_OK);
		check_paper(doc.root);
		json_doc_free(&doc);
	}
	assert_int_equal(papers, 200);
	buf_free(&file);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(lines_are_split),
	cmocka_unit_test(names_are_taken_apart),
	cmocka_unit_test(signed_lines_lose_their_affiliations),
	cmocka_unit_test(real_lines_agree_with_arxiv),
};

SUITE(names, tests);
