/* The input as stored postings, and as what arXiv says of a paper. */
#include "fuzz.h"
#include "search/private.h"

static void
postings_check(struct str input)
{
	struct postings first = { 0 }, second = { 0 };
	struct posting last = { 0 };
	struct buf bytes = { 0 };

	run_decode(input, &first);
	REQUIRE(first.count <= input.len);
	for (size_t i = 0; i < first.count; last = first.items[i++]) {
		first.items[i].value %= 1U << 16;
		bytes.len +=
		    posting_encode(buf_reserve(&bytes, POSTING_MAX_BYTES), last,
			first.items[i]);
	}
	run_decode(buf_str(&bytes), &second);
	REQUIRE(second.count == first.count);
	for (size_t i = 0; i < first.count; i++)
		REQUIRE(second.items[i].doc == first.items[i].doc &&
		    second.items[i].value == first.items[i].value);
	postings_unite(&second);
	for (size_t i = 0, cursor = 0; i < first.count; i++)
		REQUIRE(postings_find(&second, first.items[i].doc, &cursor) !=
		    NULL);
	postings_free(&first);
	postings_free(&second);
	buf_free(&bytes);
}

/* A segment's keys depend on these. */
static bool
term_check(const struct run *run, void *arg)
{
	(void)arg;
	REQUIRE(run->term.len > 0 && run->term.len <= TERM_MAX);
	REQUIRE(str_find_byte(run->term, '\0') == run->term.len);
	return true;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str input = str_make(data, size);
	struct table table = { 0 };
	struct buf scratch = { 0 };

	postings_check(input);
	if (is_utf8(input))
		terms_add(&table,
		    &(struct document){ 1, input, input, input, input, 3 },
		    &scratch);
	table_read(&table, NULL, term_check, NULL);
	table_free(&table);
	buf_free(&scratch);
	return 0;
}
