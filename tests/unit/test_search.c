/* Postings, searches and proposals, over an index that keeps changing. */
#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/timestamp.h"
#include "search/private.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, STATUS_OK)
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

#define MODEL_TERMS 300
#define MODEL_DOCS 3000
#define DOC_STEP UINT64_C(3000000000000001) /* so that all 63 bits are used */

static const struct keyring no_keys;
static struct cache *cache;
static struct index *the_index;
static struct search *search;
static struct error err;

static int
setup(void **state)
{
	int rc = unit_dir_make(state);

	cache = cache_new(*state, &no_keys);
	the_index = index_new(*state);
	search = search_new(cache, the_index);
	return rc;
}

static int
teardown(void **state)
{
	search_free(search);
	index_free(the_index);
	cache_free(cache);
	return unit_dir_remove(state);
}

/* A number below count, of which the small are far the commonest. */
static unsigned
skewed(uint64_t *seed, unsigned count)
{
	uint64_t n = unit_random(seed) % count;

	return (unsigned)(n >> unit_random(seed) % 9);
}

/* Some are too long, and many are the start of another. */
static struct str
model_term(unsigned n)
{
	static char term[2 * TERM_MAX];

	snprintf(term, sizeof(term), n % 50 == 49 ? "w%u-%0300d" : "w%u", n, 0);
	return str_from(term);
}

static bool
run_keep(const struct run *run, void *out)
{
	run_decode(run->bytes, out);
	return true;
}

static void
a_segment_gives_back_what_was_spilled(void **state)
{
	static const struct db_schema schema = { "model.mdb", 1, "",
		.tables = { "words" } };
	static const struct stamp stamp = { UINT64_MAX, 2, 3, 4 };
	uint16_t(*model)[MODEL_DOCS] = xcalloc(MODEL_TERMS, sizeof(*model));
	struct sorter *sorter = sorter_new(*state, 50 * KIB);
	struct db *db = db_new(*state, &schema);
	struct table table = { 0 };
	struct stamp stored;
	uint64_t seed = 1;

	for (unsigned i = 0; i < MODEL_DOCS; i++) {
		unsigned doc = i * 7919 % MODEL_DOCS; /* in no order */

		for (int words = 0; words < 20; words++) {
			unsigned n = skewed(&seed, MODEL_TERMS),
				 tag = 1 + skewed(&seed, 20000);

			if (model[n][doc] == 0)
				model[n][doc] = (uint16_t)tag;
			table_add(
			    &table, model_term(n), (doc + 1) * DOC_STEP, tag);
		}
		if (i % 500 == 499)
			OK(segment_spill(&table, sorter, &err));
	}
	OK(segment_write(db, sorter, &stamp, &err));
	stored = segment_stamp(db);
	assert_memory_equal(&stored, &stamp, sizeof(stamp));
	for (unsigned n = 0; n < MODEL_TERMS; n++) {
		struct pattern pattern = pattern_make(model_term(n), FIT_WHOLE);
		struct postings got = { 0 };
		size_t at = 0;

		OK(segment_read(db, &pattern, run_keep, &got, &err));
		for (unsigned doc = 0; doc < MODEL_DOCS; doc++) {
			if (model[n][doc] == 0)
				continue;
			assert_true(at < got.count);
			assert_int_equal(
			    got.items[at].doc, (doc + 1) * DOC_STEP);
			assert_int_equal(got.items[at++].value, model[n][doc]);
		}
		assert_int_equal(at, got.count);
		postings_free(&got);
	}
	db_free(db);
	sorter_free(sorter);
	free(model);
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
	snprintf(title, sizeof(title), "W%u, w%u w%u%s of N%uV%u", w[0], w[1],
	    w[2], n % 3 == 0 ? " once more" : "", n, version);
	snprintf(authors, sizeof(authors), "A. W%u and B. W%u", w[3], w[4]);
	paper = (struct paper){ .id = str_from(id),
		.version = version,
		.updated = version * DAY,
		.title = str_from(title),
		.authors = str_from(authors),
		.dois = STR(""),
		.detailed = true };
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

struct expected {
	struct query query;
	bool found[4 * INDEX_LOG_PAPERS];
};

static bool
paper_mark(
    const struct cache_entry *cached, const struct paper *paper, void *arg)
{
	struct expected *e = arg;
	uint64_t n;

	assert_null(cached);
	assert_true(
	    str_to_uint(str_skip(paper->id, 5), COUNT(e->found) - 1, &n));
	e->found[n] = !e->found[n];
	return true;
}

/* What a search should find, without postings. */
static bool
paper_expect(const struct paper *paper, void *arg)
{
	struct expected *e = arg;
	struct buf text = { 0 }, sought = { 0 };
	struct str words = e->query.text, word;
	bool all = true;

	words_add(&text, paper->title);
	words_add(&text, paper->authors);
	while (all && str_next_word(&words, &word)) {
		buf_set(&sought, e->query.substring ? STR("") : STR(" "));
		buf_add(&sought, word);
		all = str_find(buf_str(&text), buf_str(&sought)) < text.len;
	}
	buf_free(&text);
	buf_free(&sought);
	return !all || paper_mark(NULL, paper, e);
}

static void
assert_search_agrees_with_scan(void)
{
	static const char *const queries[] = { "w0", "w19", "w", "w0 w1",
		"w2 more a", "w1 w1", "n1", "n10v1", "n10v2", "n10v3", "0v2",
		"zz" };
	uint64_t found = 0;

	for (size_t i = 0; i < 2 * COUNT(queries); i++) {
		struct expected e = { .query = {
					  .text = str_from(queries[i / 2]),
					  .substring = i % 2 == 1,
					  .limit = SIZE_MAX,
					  .visit = paper_mark,
					  .arg = &e } };

		OK(index_scan(the_index, paper_expect, &e, &err));
		OK(search_query(search, &e.query, &err));
		assert_null(memchr(e.found, true, sizeof(e.found)));
		assert_int_equal(e.query.found, e.query.visited);
		found += e.query.found;
	}
	assert_true(found > 500);
}

static void
searches_follow_loads_and_puts(void **state)
{
	struct corpus *papers = &search->papers;
	struct paper *paper;
	struct stamp base;

	(void)state;
	load_range(1, 500, 1);
	assert_search_agrees_with_scan();
	load_range(5, 8, 2);
	assert_search_agrees_with_scan();
	assert_int_equal(db_size(papers->file), 0);

	load_range(1, 2000, 1);
	assert_search_agrees_with_scan();
	base = segment_stamp(papers->file);
	assert_int_equal(base.documents, 2000);
	load_range(5, 40, 2);
	assert_search_agrees_with_scan();
	OK(index_put(the_index, paper_of(10, 3), &err));
	OK(index_put(the_index, paper_of(2001, 1), &err));
	(paper = paper_of(11, 4))->deleted = true;
	OK(index_put(the_index, paper, &err));
	assert_search_agrees_with_scan();
	assert_int_equal(segment_stamp(papers->file).identity, base.identity);

	load_range(900, 3000, 2);
	assert_search_agrees_with_scan();
	assert_int_equal(papers->tail.count, 0);

	OK(index_clear(the_index, &err));
	search_prepare(search);
	assert_int_equal(db_size(papers->file), 0);
}

static void
a_segment_is_made_again_after_a_load_and_not_during_it(void **state)
{
	struct query query = { STR("of"), .limit = 0 };
	struct index_load *load;

	(void)state;
	load_range(1, 1500, 1);
	search_prepare(search);
	load = load_start(1501, 3000, 1);
	OK(search_query(search, &query, &err));
	assert_int_equal(query.found, 1500);
	OK(index_load_end(load, NULL, &err));
	OK(search_query(search, &query, &err));
	assert_int_equal(query.found, 3000);
}

static void
a_damaged_segment_is_made_again(void **state)
{
	char *path = xasprintf("%s/search-index.mdb", (char *)*state);
	struct buf file = { 0 };

	load_range(1, 2000, 1);
	search_prepare(search);
	assert_int_equal(file_read(path, 10 * MIB, &file), 0);
	file.ptr[str_find(buf_str(&file), STR("more"))] ^= 1;
	assert_int_equal(file_replace(path, buf_str(&file)), 0);
	assert_search_agrees_with_scan();
	buf_free(&file);
	free(path);
}

static void
paper_put(unsigned n, const char *title, const char *authors,
    const char *journal_ref, const char *dois)
{
	struct paper *paper = paper_of(n, 9);

	paper->title = str_from(title);
	paper->authors = str_from(authors);
	paper->journal_ref = str_from(journal_ref);
	paper->dois = str_from(dois);
	OK(index_put(the_index, paper, &err));
}

static bool
id_note(const struct cache_entry *cached, const struct paper *paper, void *out)
{
	(void)cached;
	buf_printf(out, "%.*s ", STR_ARG(str_skip(paper->id, 8)));
	return true;
}

/* ids are the last two digits of those that are proposed first. */
static void
assert_proposes(struct reference reference, const char *ids)
{
	struct buf got = { 0 };

	OK(search_propose(search, &reference, id_note, &got, &err));
	if (*ids != '\0' && got.len > strlen(ids))
		got.len = strlen(ids);
	assert_str(buf_str(&got), ids);
	buf_free(&got);
}

static void
assert_text_proposes(const char *text, const char *ids)
{
	assert_proposes((struct reference){ .text = str_from(text) }, ids);
}

static void
assert_all_are_proposed(void)
{
	assert_proposes(
	    (struct reference){ .title = STR("{O}nce More") }, "11 12 ");
	assert_text_proposes(
	    "Q. Nobody (2020). Once mo-re. In: W0 w1, 1.", "11 12 ");
	assert_text_proposes(
	    "Moss R 2019 Gravi-tating kinks of solitons Made-up J", "13 ");
	assert_proposes(
	    (struct reference){ .title = STR("Kinks that gravitate") }, "13 ");
	assert_text_proposes("R. Tarn, Phys. Rev. D 98, 030001 (2018).", "14 ");
	assert_text_proposes("Tarn, R., et al. 2009, ApJ, 700, L23", "15 ");
	assert_text_proposes("ZETA Collaboration, JHEP 05 (2015) 123", "16 ");
	assert_text_proposes("G. Voss et al., JHEP 05 (2015) 123", "16 ");
	assert_proposes(
	    (struct reference){ .authors = STR("Tarn, Ren\\'e and others"),
		.volume = STR("700"),
		.pages = STR("L23--L27") },
	    "15 ");
	assert_text_proposes("Q. Nobody, Phys. Rev. D 98, 030001 (2018).", "");
	assert_text_proposes("...", "");
	assert_proposes((struct reference){ 0 }, "");
}

static void
papers_are_proposed_by_title_place_and_words(void **state)
{
	(void)state;
	load_range(1, 2000, 1);
	search_prepare(search);
	paper_put(11, "Once more", "A. W0", "", "");
	paper_put(12, "Once, more!", "B. W1", "", "");
	paper_put(13, "Gravitating Kinks", "Ren\\'e Moss", "", "");
	paper_put(14, "First", "Ren\xc3\xa9 Tarn Jr and A. W0", "",
	    "10.1103/physrevd.98.030001");
	paper_put(15, "Second", "R. Tarn (Somewhere), A. W0",
	    "Astrophys.J.700:L23,2009", "");
	paper_put(16, "Third", "The ZETA Collaboration: G. Vo\xc3\x9f et al",
	    "", "10.1007/jhep05(2015)123");
	assert_all_are_proposed();
	assert_true(search->papers.tail.count > 0);
	load_range(2001, 3500, 1);
	assert_all_are_proposed();
	assert_int_equal(search->papers.tail.count, 0);
}

static bool
visit_count(
    const struct cache_entry *cached, const struct paper *paper, void *count)
{
	(void)cached;
	*(unsigned *)count += str_is(paper->title, "Introduction");
	return true;
}

static void
every_paper_with_the_title_is_proposed(void **state)
{
	struct index_load *load;
	unsigned count = 0;

	(void)state;
	load = load_start(1, 1500, 1);
	for (unsigned n = 1; n <= 300; n++) {
		struct paper *paper = paper_of(n, 2);

		paper->title = STR("Introduction");
		OK(index_load_add(load, paper, &err));
	}
	OK(index_load_end(load, NULL, &err));
	OK(search_propose(search,
	    &(struct reference){ .title = STR("Introduction") }, visit_count,
	    &count, &err));
	assert_int_equal(count, 300);
}

static const struct CMUnitTest tests[] = {
	TEST(a_segment_gives_back_what_was_spilled),
	TEST(searches_follow_loads_and_puts),
	TEST(a_segment_is_made_again_after_a_load_and_not_during_it),
	TEST(a_damaged_segment_is_made_again),
	TEST(papers_are_proposed_by_title_place_and_words),
	TEST(every_paper_with_the_title_is_proposed),
};

SUITE(search, tests);
