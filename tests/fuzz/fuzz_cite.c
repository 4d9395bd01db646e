/* Cites a paper whose title, author line and venue are all the input. */

#include "base/json.h"
#include "base/text.h"
#include "cite/cite.h"
#include "fuzz.h"
#include "match/private.h"
#include "match/words.h"

/* What lies between the first `before` in text and the next `after`. */
static struct str
between(struct str text, struct str before, struct str after)
{
	size_t at = str_find(text, before);

	if (at == text.len)
		return STR("");
	text = str_skip(text, at + before.len);
	return str_head(text, str_find(text, after));
}

static void
biblatex_check(struct str text, struct str title)
{
	struct str field = between(text, STR("\n  title = {"), STR("},\n"));
	long depth = 0;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		REQUIRE(c == '\n' || ((unsigned char)c >= ' ' && c != 0x7f));
		depth += (c == '{') - (c == '}');
		REQUIRE(depth >= 0 && (c != '\n' || depth <= 1));
		REQUIRE((c != '%' && c != '&') || text.ptr[i - 1] == '\\');
	}
	REQUIRE(depth == 0);
	REQUIRE(str_find(text, STR("^^")) == text.len);
	REQUIRE(str_find(text, STR("\\input")) == text.len);
	REQUIRE(title_matches(title, field));
}

static void
bibtex_check(struct str text, struct str title)
{
	REQUIRE(text_is_ascii(text));
	biblatex_check(text, title);
}

static void
csl_check(struct str text, struct str title)
{
	struct json_doc doc;
	struct error err;

	REQUIRE(json_doc_parse(&doc, text, &err) == STATUS_OK);
	REQUIRE(title_matches(
	    title, json_get_str(json_array_get(doc.root, 0), "title")));
	json_doc_free(&doc);
}

static void
ris_check(struct str text, struct str title)
{
	REQUIRE(
	    title_matches(title, between(text, STR("\nTI  - "), STR("\n"))));
	while (text.len > 0) {
		struct str line = str_cut(&text, '\n');

		REQUIRE(line.len >= 6 && memcmp(line.ptr + 2, "  - ", 4) == 0);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const checks[])(struct str, struct str) = {
		[CITE_BIBTEX] = bibtex_check,
		[CITE_BIBLATEX] = biblatex_check,
		[CITE_CSL_JSON] = csl_check,
		[CITE_RIS] = ris_check,
	};
	struct str input = str_make(data, size);
	struct citation citation = { .title = input, .authors = input };
	struct buf out = { 0 };

	citation.number = STR("pith:2025:ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	citation.publication = (struct publication){
		.kind = (enum cite_kind)(size % (CITE_MASTERS_THESIS + 1))
	};
	/* A venue that is one command, as \apj is, is kept on purpose. */
	if (citation.publication.kind != CITE_PREPRINT &&
	    !str_starts(input, STR("\\input")))
		citation.publication.venue = citation.publication.pages = input;
	for (size_t format = 0; format < COUNT(checks); format++) {
		cite_write((enum cite_format)format, &citation, 0, &out);
		cite_finish((enum cite_format)format, 1, &out);
		REQUIRE(is_utf8(buf_str(&out)));
		checks[format](buf_str(&out), input);
		out.len = 0;
	}
	words_fold(&out, input);
	REQUIRE(is_utf8(buf_str(&out)));
	buf_free(&out);
	return 0;
}
