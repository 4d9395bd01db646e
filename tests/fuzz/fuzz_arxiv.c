/* The input as an OAI-PMH answer, a snapshot's line, and the index's values. */
#include "alias/alias.h"
#include "arxiv/arxiv.h"
#include "base/text.h"
#include "fuzz.h"
#include "index/private.h"

static void
text_check(struct str text)
{
	REQUIRE(is_utf8(text));
	REQUIRE(str_trim(text).len == text.len);
	REQUIRE(str_find(text, STR("  ")) == text.len);
	REQUIRE(str_find_byte(text, '\n') == text.len);
}

static void
round_trip(const struct index_entry *entry)
{
	const struct paper *a = &entry->paper;
	struct buf encoded = { 0 };
	struct index_entry back;
	const struct paper *b = &back.paper;

	index_entry_encode(entry, &encoded);
	REQUIRE(index_entry_decode(a->id, buf_str(&encoded), &back));
	REQUIRE(a->deleted == b->deleted && a->version == b->version &&
	    a->year == b->year && a->updated == b->updated);
	REQUIRE(memcmp(a->digest.bytes, b->digest.bytes, NUMBER_BYTES) == 0);
	REQUIRE(str_eq(a->title, b->title) && str_eq(a->authors, b->authors) &&
	    str_eq(a->dois, b->dois));
	REQUIRE(a->detailed == b->detailed && a->withdrawn == b->withdrawn &&
	    a->submitted == b->submitted &&
	    str_eq(a->journal_ref, b->journal_ref));
	buf_free(&encoded);
}

static void
paper_check(const struct paper *paper, const struct error *why, void *arg)
{
	struct index_entry entry;
	struct error err;

	(void)arg;
	if (why != NULL) {
		REQUIRE(why->status == STATUS_INVALID && why->text[0] != '\0');
		return;
	}
	REQUIRE(arxiv_id_is_normal(paper->id) && paper->updated >= 0);
	REQUIRE(paper->deleted || (paper->version > 0 && paper->year <= 9999));
	text_check(paper->title);
	text_check(paper->authors);
	text_check(paper->dois);
	text_check(paper->journal_ref);
	REQUIRE(index_entry_make(paper, false, &entry, &err) == STATUS_OK);
	round_trip(&entry);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str input = str_make(data, size);
	struct index_entry entry;
	struct buf hold = { 0 };
	struct oai_page page;
	struct paper paper;
	struct error err;
	enum status status = oai_read(input, &page, paper_check, NULL, &err);

	REQUIRE(status == STATUS_OK || status == STATUS_NETWORK);
	buf_free(&page.token);

	status = snapshot_read_line(input, &paper, &hold, &err);
	paper_check(&paper, status == STATUS_OK ? NULL : &err, NULL);

	buf_set(&hold, input);
	oai_drop_malformed(&hold, paper_check, NULL);
	REQUIRE(hold.len <= size);
	buf_free(&hold);

	if (index_entry_decode(STR("2101.00001"), input, &entry))
		round_trip(&entry);
	return 0;
}
