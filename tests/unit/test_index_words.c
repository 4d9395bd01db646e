/* The table of postings, the words of papers, links, and the index's stream. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/report.h"
#include "base/timestamp.h"
#include "index/private.h"
#include "index/transfer.h"
#include "match/words.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, STATUS_OK)
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

#define MODEL_WORDS 300
#define MODEL_DOCS 3000
#define DOC_STEP 1400003U /* so that documents need all 32 bits */

static struct index *the_index, *other;
static struct error err;

static int
setup(void **state)
{
	int rc = unit_dir_make(state);
	char *dir = xasprintf("%s/other", (char *)*state);

	the_index = index_new(*state);
	other = index_new(dir);
	free(dir);
	return rc;
}

static int
teardown(void **state)
{
	index_free(the_index);
	index_free(other);
	return unit_dir_remove(state);
}

/* A number below count, of which the small are far the commonest. */
static unsigned
skewed(uint64_t *seed, unsigned count)
{
	uint64_t n = unit_random(seed) % count;

	return (unsigned)(n >> unit_random(seed) % 9);
}

static struct str
model_word(unsigned n)
{
	static char word[128];

	/* Some are too long, and many are the start of another. */
	snprintf(word, sizeof(word), n % 50 == 49 ? "w%u-%080d" : "w%u", n, 0);
	return str_from(word);
}

static enum status
model_compare(struct db_txn *txn, void *arg, struct error *why)
{
	uint8_t(*model)[MODEL_DOCS] = arg;

	for (unsigned n = 0; n < MODEL_WORDS; n++) {
		struct postings got = { 0 };
		size_t at = 0;

		OK(postings_read(txn, TABLE_WORDS, model_word(n), false,
		    word_run_keep, &got, why));
		for (uint32_t doc = 0; doc < MODEL_DOCS; doc++) {
			if (model[n][doc] == TAG_REMOVE)
				continue;
			assert_true(at < got.count);
			assert_int_equal(got.items[at].doc, doc * DOC_STEP);
			assert_int_equal(got.items[at++].value, model[n][doc]);
		}
		assert_int_equal(at, got.count);
		postings_free(&got);
	}
	return STATUS_OK;
}

static void
postings_follow_a_model(void **state)
{
	static const unsigned rounds[] = { 1, 40000, 1, 3, 500, 1100000, 20,
		9000 };
	uint8_t(*model)[MODEL_DOCS] = xcalloc(MODEL_WORDS, sizeof(*model));
	struct edits *edits = edits_new(*state);
	uint64_t seed = 1;

	for (size_t round = 0; round < COUNT(rounds); round++) {
		for (unsigned i = 0; i < rounds[round]; i++) {
			unsigned n = skewed(&seed, MODEL_WORDS);
			uint32_t doc =
			    (uint32_t)(unit_random(&seed) % MODEL_DOCS);

			model[n][doc] = (uint8_t)skewed(&seed, 256);
			edits_add(edits, model_word(n), doc * DOC_STEP,
			    model[n][doc]);
		}
		OK(edits_store(edits, the_index->db, TABLE_WORDS, &err));
		OK(db_read(the_index->db, model_compare, model, &err));
	}
	for (unsigned n = 0; n < MODEL_WORDS; n++)
		for (uint32_t doc = 0; doc < MODEL_DOCS; doc++)
			if (model[n][doc] != TAG_REMOVE)
				edits_add(edits, model_word(n), doc * DOC_STEP,
				    model[n][doc] = TAG_REMOVE);
	OK(edits_store(edits, the_index->db, TABLE_WORDS, &err));
	OK(db_read(the_index->db, model_compare, model, &err));
	edits_free(edits);
	free(model);
}

static void
ids_are_documents_in_their_order(void **state)
{
	static const char *const ids[] = { "0704.0001", "1412.9999",
		"1501.00001", "9912.99999", "acc-phys/9411001",
		"hep-th/0001001", "hep-th/9901001", "math-ph/0703999",
		"math/0309136", "supr-con/9609004" };
	char text[DOC_ID_SIZE];
	uint32_t last = 0;

	(void)state;
	for (size_t i = 0; i < COUNT(ids); i++) {
		uint32_t doc = doc_from_id(str_from(ids[i]));

		assert_true(doc > last);
		assert_str(doc_id(doc, text), ids[i]);
		last = doc;
	}
	assert_int_equal(doc_from_id(STR("2100.00001")), 0);
	assert_int_equal(doc_from_id(STR("other/9901001")), 0);
	assert_int_equal(doc_from_id(STR_NONE), 0);
	assert_str(doc_id(UINT32_MAX, text), "");
}

/* Paper n, valid until the next call.  Its words change with its version. */
static struct paper *
paper_of(unsigned n, unsigned version)
{
	static char id[32], title[128], authors[64];
	static struct paper paper;
	uint64_t seed = (n + 1) * UINT64_C(0x9e3779b97f4a7c15) + version;
	unsigned w[5];

	for (size_t i = 0; i < COUNT(w); i++)
		w[i] = skewed(&seed, 200);
	snprintf(id, sizeof(id), "2101.%05u", n);
	snprintf(title, sizeof(title), "W%u, w%u-w%u%s of N%uV%u", w[0], w[1],
	    w[2], n % 3 == 0 ? " once more" : "", n, version);
	snprintf(authors, sizeof(authors), "A. W%u and B. W%u", w[3], w[4]);
	paper = (struct paper){ .id = str_from(id),
		.version = version,
		.year = 2021,
		.updated = version * DAY,
		.title = str_from(title),
		.authors = str_from(authors),
		.dois = STR(""),
		.detailed = true,
		.withdrawn = n % 7 == 0,
		.submitted = 1000 * DAY,
		.revised = n % 2 * 1001 * DAY,
		.journal_ref = STR("J. Made-up 1") };
	digest_compute(paper.title, &paper.digest);
	digest_compute(n % 5 == 0 ? paper.title : paper.id, &paper.unlicensed);
	return &paper;
}

static struct index_load *
load_start(unsigned first, unsigned last, unsigned version)
{
	struct index_load *load;

	OK(index_load_begin(the_index, &load, &err));
	for (unsigned n = first; n <= last; n++)
		OK(index_load_add(load, paper_of(n, version), &err));
	OK(index_load_checkpoint(load, STR("mark"), STR("set"), &err));
	return load;
}

static void
load_range(unsigned first, unsigned last, unsigned version)
{
	OK(index_load_end(load_start(first, last, version), NULL, &err));
}

struct scoring {
	struct query query;
	struct folded folded;
	struct postings hits;
};

static bool
paper_score(const struct paper *paper, void *arg)
{
	struct scoring *s = arg;
	uint32_t score;

	folded_set(&s->folded, paper->title, paper->authors);
	if ((score = query_score(&s->query, &s->folded)) > 0)
		postings_add(&s->hits, doc_from_id(paper->id), score);
	return true;
}

static void
assert_table_agrees_with_scan(void)
{
	static const char *const queries[] = { "w0", "w1", "w19", "w", "of",
		"w0 w1", "w2 more a", "w1 w1", "n1", "n10v1", "n10v2", "n10v3",
		"w1++", "zz" };
	struct index_totals totals;
	size_t found = 0;

	OK(index_totals_read(the_index->db, &totals, &err));
	assert_false(totals.loading || totals.wordless);
	for (size_t i = 0; i <= COUNT(queries); i++) {
		struct scoring scan = { 0 };
		struct postings hits = { 0 };

		query_add(&scan.query,
		    i < COUNT(queries) ? str_from(queries[i])
				       : paper_of(900, 1)->title);
		OK(index_scan(the_index, paper_score, &scan, &err));
		OK(index_search(the_index,
		    &(struct word_search){
			.kind = FIND_QUERY, .query = &scan.query },
		    &hits, &err));
		assert_int_equal(hits.count, scan.hits.count);
		found += hits.count;
		hits_rank(&hits, 7);
		hits_rank(&scan.hits, SIZE_MAX);
		if (hits.count > 0)
			assert_memory_equal(hits.items, scan.hits.items,
			    hits.count * sizeof(*hits.items));
		postings_free(&hits);
		postings_free(&scan.hits);
		folded_free(&scan.folded);
		query_free(&scan.query);
	}
	assert_true(found > 1000);
	OK(index_check(the_index, &err));
}

static void
words_follow_loads_and_puts(void **state)
{
	struct index_load *load;
	struct paper *paper;

	(void)state;
	OK(index_put(the_index, paper_of(500, 1), &err));
	load_range(1, 1000, 1);
	assert_table_agrees_with_scan();
	load_range(5, 40, 2);
	assert_table_agrees_with_scan();
	OK(index_put(the_index, paper_of(10, 3), &err));
	OK(index_put(the_index, paper_of(1001, 1), &err));
	(paper = paper_of(11, 4))->deleted = true;
	OK(index_put(the_index, paper, &err));
	assert_table_agrees_with_scan();

	/* The load has yet to remove the words that the put brings back. */
	load = load_start(100, 110, 2);
	OK(index_put(the_index, paper_of(100, 1), &err));
	OK(index_load_end(load, NULL, &err));
	assert_table_agrees_with_scan();
}

static bool
id_note(const struct paper *paper, void *out)
{
	buf_printf(out, "%.*s ", STR_ARG(paper->id));
	return true;
}

static void
titles_are_found_whole_and_by_rare_words(void **state)
{
	struct word_search search = { .kind = FIND_TITLE };
	struct buf words = { 0 }, got = { 0 };

	(void)state;
	load_range(1, 1000, 1);
	words_fold(&words, paper_of(77, 1)->title);
	search.title = words_hash(buf_str(&words));
	OK(index_find_words(the_index, &search, id_note, &got, &err));
	search = (struct word_search){ .kind = FIND_SIMILAR,
		.words = STR("w0 of n78v1 unheard"),
		.limit = 1 };
	OK(index_find_words(the_index, &search, id_note, &got, &err));
	search.words = STR("unheard");
	search.limit = 5;
	OK(index_find_words(the_index, &search, id_note, &got, &err));
	assert_str(buf_str(&got), "2101.00077 2101.00078 ");
	buf_free(&words);
	buf_free(&got);
}

static void
link_put(struct index *index, const char *key, const char *ids, int day)
{
	struct link link = { day * DAY, STR("catalog"), str_from(ids), STR("T"),
		STR_NONE, 2020, true, 5 };

	OK(index_link_put(index, str_from(key), &link, &err));
}

static void
assert_link(struct index *index, const char *key, const char *ids)
{
	struct buf hold = { 0 };
	struct link link;

	OK(index_link_get(index, str_from(key), &link, &hold, &err));
	assert_str(link.arxiv, ids);
	assert_str(link.origin, "catalog");
	assert_true(link.retracted && link.year == 2020 && link.flags == 5);
	buf_free(&hold);
}

static bool
stop_at_once(void)
{
	return true;
}

static void
single_writes_wait_for_no_writer(void **state)
{
	struct buf hold = { 0 };
	struct paper paper;
	int fd;

	link_put(the_index, "first", "", 1);
	fd = open(db_path(the_index->db), O_RDONLY);
	assert_int_equal(flock(fd, LOCK_EX), 0);
	link_put(the_index, "second", "2101.00001", 1);
	OK(index_put(the_index, paper_of(1, 1), &err));
	for (int reopened = 0; reopened < 2; reopened++) {
		assert_link(the_index, "second", "2101.00001");
		OK(index_get(
		    the_index, STR("2101.00001"), &paper, &hold, &err));
		if (reopened == 0)
			close(fd);
		index_free(the_index);
		the_index = index_new(*state);
	}
	assert_false(index_is_loaded(the_index));
	load_range(2, 3, 1);
	assert_true(index_is_loaded(the_index));
	report_hooks.stop = stop_at_once;
	assert_int_equal(
	    index_rewrite(the_index, true, &err), STATUS_NOT_CACHED);
	report_hooks.stop = NULL;
	OK(index_rewrite(the_index, true, &err));
	assert_link(the_index, "first", "");
	buf_free(&hold);
}

static enum status
bytes_keep(struct str bytes, void *out, struct error *why)
{
	(void)why;
	buf_add(out, bytes);
	return STATUS_OK;
}

static enum status
stream_import(struct str bytes, size_t piece, struct index_tally *tally)
{
	enum status status = STATUS_OK;
	struct index_import *import;
	struct index_load *load;
	struct error end;

	OK(index_load_begin(other, &load, &err));
	import = index_import_begin(load);
	for (size_t n; status == STATUS_OK && bytes.len > 0;
	     bytes = str_skip(bytes, n)) {
		n = piece < bytes.len ? piece : bytes.len;
		status = index_import_add(import, str_head(bytes, n), &err);
	}
	status = status_worse(status, index_import_end(import, &end));
	OK(index_load_end(load, tally, &end));
	return status;
}

static void
a_stream_carries_all_and_then_the_changes(void **state)
{
	struct buf sent = { 0 }, back = { 0 };
	struct index_stamp before, after;
	struct index_tally tally;

	(void)state;
	load_range(1, 5000, 1);
	link_put(the_index, "newer", "2101.00002", 5);
	link_put(other, "newer", "2101.00001", 4);
	OK(index_stamp(the_index, &before, &err));
	OK(index_export(the_index, 0, bytes_keep, &sent, &err));
	OK(stream_import(buf_str(&sent), 7, &tally));
	assert_int_equal(tally.added, 5000);
	OK(index_export(other, 0, bytes_keep, &back, &err));
	assert_true(str_eq(buf_str(&sent), buf_str(&back)));

	load_range(1, 5000, 1);
	OK(index_rewrite(the_index, false, &err));
	OK(index_stamp(the_index, &after, &err));
	assert_memory_equal(&before, &after, sizeof(after));
	load_range(8, 9, 2);
	link_put(the_index, "miss", "", 9);
	link_put(other, "miss", "2101.00003", 1);
	sent.len = 0;
	OK(index_export(the_index, before.serial, bytes_keep, &sent, &err));
	OK(stream_import(buf_str(&sent), SIZE_MAX, &tally));
	assert_true(tally.updated == 2 && tally.unchanged == 0);
	assert_link(other, "newer", "2101.00002");
	assert_link(other, "miss", "2101.00003");
	buf_free(&sent);
	buf_free(&back);
}

static enum status
forged_import(const struct paper *paper)
{
	struct index_entry entry = { .paper = *paper, .direct = true };
	struct buf stream = { 0 }, value = { 0 };
	enum status status;

	index_entry_encode(&entry, &value);
	buf_add(&stream, STR("pith-index 1\n\1"));
	encode_str(&stream, paper->id);
	encode_str(&stream, buf_str(&value));
	buf_add(&stream, STR("\0\1\1"));
	status = stream_import(buf_str(&stream), SIZE_MAX, NULL);
	buf_free(&stream);
	buf_free(&value);
	return status;
}

static void
a_stream_is_not_trusted(void **state)
{
	struct buf bytes = { 0 };
	struct paper *paper, got;

	(void)state;
	(paper = paper_of(1, 1))->id = STR("../2101.00001");
	assert_int_equal(forged_import(paper), STATUS_REJECTED);
	(paper = paper_of(1, 1))->title = STR("\xff");
	assert_int_equal(forged_import(paper), STATUS_REJECTED);
	assert_int_equal(forged_import(paper_of(1, 0)), STATUS_REJECTED);
	paper = paper_of(1, 1);
	paper->updated = paper->asked = 90000 * DAY;
	OK(forged_import(paper));
	OK(index_get(other, paper->id, &got, &bytes, &err));
	assert_true(got.updated <= timestamp_now() && got.asked == 0);

	assert_int_equal(
	    stream_import(STR("pith-index 1\n"), 1, NULL), STATUS_REJECTED);
	assert_int_equal(stream_import(STR("pith-index 2\n\0\1\1"), 1, NULL),
	    STATUS_REJECTED);
	buf_set(&bytes, STR("pith-index 1\n\1\xff\xff\xff\x7f"));
	memset(buf_reserve(&bytes, 9 * MIB), 'x', 9 * MIB);
	bytes.len += 9 * MIB;
	assert_int_equal(
	    stream_import(buf_str(&bytes), MIB, NULL), STATUS_REJECTED);
	assert_contains(err.text, "too long");
	buf_free(&bytes);
}

static const struct CMUnitTest tests[] = {
	TEST(postings_follow_a_model),
	cmocka_unit_test(ids_are_documents_in_their_order),
	TEST(words_follow_loads_and_puts),
	TEST(titles_are_found_whole_and_by_rare_words),
	TEST(single_writes_wait_for_no_writer),
	TEST(a_stream_carries_all_and_then_the_changes),
	TEST(a_stream_is_not_trusted),
};

SUITE(index_words, tests);
