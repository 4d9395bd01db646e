/* The computed index, and the sorter beneath it. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "alias/alias.h"
#include "base/codec.h"
#include "base/file.h"
#include "base/timestamp.h"
#include "db/sorter.h"
#include "index/private.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, STATUS_OK)
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)
#define DELETED 0 /* as a version */

static struct index *the_index;
static struct error err;

static int
setup(void **state)
{
	int rc = unit_dir_make(state);

	the_index = index_new(*state);
	return rc;
}

static int
teardown(void **state)
{
	index_free(the_index);
	return unit_dir_remove(state);
}

/* Made-up paper n, valid until the next call.  Its DOI names its version. */
static struct paper *
paper_of(unsigned n, unsigned version, int day)
{
	static char id[32], doi[64];
	static struct paper paper;

	snprintf(id, sizeof(id), "2101.%05u", n);
	snprintf(doi, sizeof(doi), "10.1000/made.up.%u.v%u", n, version);
	paper = (struct paper){ .id = str_from(id),
		.deleted = version == DELETED,
		.version = version,
		.year = 2021,
		.updated = day * DAY,
		.title = STR("On the length of titles, which is mostly about "
			     "seventy characters"),
		.authors = STR("Ann Example, Bo Sample, Cy Madeup, Di Fictive "
			       "and Ed Notional"),
		.dois = str_from(doi) };
	digest_compute(paper.dois, &paper.digest);
	return &paper;
}

static struct index_tally
load_one(const struct paper *paper)
{
	struct index_load *load;
	struct index_tally tally;

	OK(index_load_begin(the_index, &load, &err));
	OK(index_load_add(load, paper, &err));
	OK(index_load_end(load, &tally, &err));
	return tally;
}

/*
 * Adds papers 1 to count in a scattered order.  count is no multiple of 7919.
 */
static enum status
papers_add(struct index_load *load, unsigned count, unsigned version)
{
	enum status status = STATUS_OK;

	for (unsigned i = 0; i < count && status == STATUS_OK; i++)
		status = index_load_add(
		    load, paper_of(i * 7919 % count + 1, version, 1), &err);
	return status;
}

static struct index_tally
load_many(unsigned count, unsigned version)
{
	struct index_load *load;
	struct index_tally tally;

	OK(index_load_begin(the_index, &load, &err));
	OK(papers_add(load, count, version));
	OK(index_load_end(load, &tally, &err));
	return tally;
}

static unsigned
version_cached(unsigned n)
{
	struct buf hold = { 0 };
	struct paper got = { 0 };
	enum status status =
	    index_get(the_index, paper_of(n, 1, 0)->id, &got, &hold, &err);

	buf_free(&hold);
	assert_in_range(status, STATUS_OK, STATUS_NOT_CACHED);
	return status == STATUS_OK ? got.version : DELETED;
}

static bool
count_visit(const struct paper *paper, void *count)
{
	assert_false(paper->deleted);
	++*(unsigned *)count;
	return true;
}

static unsigned
with_doi(struct str doi)
{
	unsigned count = 0;

	OK(index_find_doi(the_index, doi, count_visit, &count, &err));
	return count;
}

static unsigned
with_number(const struct paper *paper, size_t len)
{
	char number[NUMBER_SIZE];
	unsigned count = 0;

	number_from_digest(&paper->digest, number);
	OK(index_find_number(
	    the_index, str_make(number, len), count_visit, &count, &err));
	return count;
}

static void
assert_findable(unsigned n, unsigned version, unsigned times)
{
	assert_int_equal(with_doi(paper_of(n, version, 0)->dois), times);
	assert_int_equal(with_number(paper_of(n, version, 0), 8), times);
}

static struct index_stats
stats_checked(void)
{
	struct index_stats stats;

	OK(index_check(the_index, &err));
	OK(index_stats(the_index, &stats, &err));
	return stats;
}

static void
reading_makes_no_file(void **state)
{
	assert_int_equal(version_cached(1), DELETED);
	assert_findable(1, 1, 0);
	assert_int_equal(stats_checked().bytes, 0);
	OK(index_clear(the_index, &err));
	assert_int_equal(rmdir(*state), 0);
	OK(index_clear(the_index, &err));
	assert_int_not_equal(access(*state, F_OK), 0);
	assert_int_equal(load_many(1, 1).added, 1);
}

static void
format_1_is_fixed(void **state)
{
	static const char want[] =
	    "\x02\x80\xa3\x05\x03\x80\xa3\x05\x01\x03\xe5\x0f"
	    "0123456789abcdefg\x02T\x01\x07"
	    "10.1/a";
	struct paper paper = { STR("2101.00001"), false, 3, 2021,
		{ "0123456789abcdefghij" }, DAY, SECOND, STR("T"), STR(""),
		STR("10.1/a"), .detailed = false };
	char prefix[HINT_PREFIX_SIZE];
	struct index_entry entry;
	struct buf encoded = { 0 };

	(void)state;
	OK(index_entry_make(&paper, true, &entry, &err));
	index_entry_encode(&entry, &encoded);
	assert_int_equal(encoded.len, sizeof(want) - 1);
	assert_memory_equal(encoded.ptr, want, encoded.len);
	assert_str(index_hint_number(&paper.digest, prefix), "n01234");
	assert_str(index_hint_doi(STR("abc"), prefix), "d\xba\x78\x16\xbf\x8f");
	while (encoded.len-- > 0)
		assert_false(
		    index_entry_decode(paper.id, buf_str(&encoded), &entry));
	buf_free(&encoded);
}

static void
newer_wins(void **state)
{
	static const struct {
		bool direct;
		unsigned version;
		int day;
		unsigned cached;
		struct index_tally tally;
	} steps[] = {
		{ false, 2, 10, 2, { .added = 1 } },
		{ false, 2, 10, 2, { .unchanged = 1 } },
		{ false, 1, 20, 2, { .outdated = 1 } },
		{ false, 3, 0, 3, { .updated = 1 } },
		{ false, 3, 30, 3, { .unchanged = 1 } },
		{ false, DELETED, 29, 3, { .outdated = 1 } },
		{ false, DELETED, 30, DELETED, { .removed = 1 } },
		{ false, 4, 30, DELETED, { .outdated = 1 } },
		{ false, 4, 31, 4, { .added = 1 } },
		{ true, 2, 5, 2, { 0 } },
		{ false, 4, 31, 2, { .outdated = 1 } },
		{ false, DELETED, 31, 2, { .outdated = 1 } },
		{ false, 4, 32, 4, { .updated = 1 } },
		{ true, DELETED, 1, DELETED, { 0 } },
		{ false, 4, 32, DELETED, { .outdated = 1 } },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(steps); i++) {
		struct paper *paper =
		    paper_of(1, steps[i].version, steps[i].day);
		struct index_tally tally = { 0 };

		if (steps[i].direct)
			OK(index_put(the_index, paper, &err));
		else
			tally = load_one(paper);
		assert_memory_equal(&tally, &steps[i].tally, sizeof(tally));
		assert_int_equal(version_cached(1), steps[i].cached);
		assert_int_equal(
		    stats_checked().papers, steps[i].cached != DELETED);
		for (unsigned version = 1; version <= 4; version++)
			assert_findable(1, version, version == steps[i].cached);
	}
}

static void
dates_order_one_version(void **state)
{
	struct paper *paper = paper_of(1, 1, 10);

	(void)state;
	load_one(paper);
	paper->title = STR("Corrected on the same day");
	assert_int_equal(load_one(paper).updated, 1);
	assert_int_equal(load_one(paper_of(1, 1, 9)).outdated, 1);
	assert_int_equal(load_one(paper_of(1, 1, 11)).updated, 1);
}

static void
shared_prefixes_and_dois_give_all(void **state)
{
	struct paper first = *paper_of(1, 1, 1), second = first;

	(void)state;
	second.id = STR("math/0309136");
	second.digest.bytes[5] ^= 0x80;
	load_one(&first);
	load_one(&second);
	assert_int_equal(with_number(&first, 8), 2);
	assert_int_equal(with_number(&first, 12), 1);
	assert_int_equal(with_number(&second, NUMBER_LENGTH), 1);
	assert_int_equal(with_doi(first.dois), 2);
}

static enum status
old_hint_put(struct db_txn *txn, void *key, struct error *why)
{
	return db_put(txn, TABLE_HINTS, *(struct str *)key, STR(""), why);
}

static void
a_hint_of_format_1_counts_once(void **state)
{
	const struct paper *paper = paper_of(1, 1, 1);
	char bytes[] = "prefix2101.00001";
	struct str key = str_make(bytes, sizeof(bytes) - 1);

	(void)state;
	load_one(paper);
	index_hint_doi(paper->dois, bytes);
	OK(db_write(the_index->db, old_hint_put, &key, &err));
	OK(index_put(the_index, paper, &err));
	assert_findable(1, 1, 1);
}

static void
long_fields_are_kept(void **state)
{
	struct buf authors = { 0 }, dois = { 0 }, hold = { 0 };
	struct paper paper = *paper_of(1, 1, 1), got;

	(void)state;
	for (unsigned i = 0; i < 30000; i++)
		buf_printf(&authors, "Author Number%u, ", i);
	buf_printf(&dois, "10.1/a 10.1/%03000d", 7);
	paper.authors = buf_str(&authors);
	paper.dois = buf_str(&dois);
	load_one(&paper);
	OK(index_get(the_index, paper.id, &got, &hold, &err));
	assert_true(str_eq(got.authors, paper.authors));
	assert_true(str_eq(got.id, paper.id));
	assert_int_equal(with_doi(str_skip(paper.dois, 7)), 1);
	assert_int_equal(with_doi(STR("10.1/a")), 1);
	paper.id = paper.dois;
	assert_int_equal(index_get(the_index, paper.id, &got, &hold, &err),
	    STATUS_NOT_CACHED);
	assert_int_equal(index_put(the_index, &paper, &err), STATUS_INVALID);
	buf_free(&authors);
	buf_free(&dois);
	buf_free(&hold);
}

static bool
order_visit(const struct paper *paper, void *arg)
{
	unsigned *seen = arg;

	assert_true(str_eq(paper->id, paper_of(++*seen, 1, 0)->id));
	if (*seen == 5)
		OK(index_put(the_index, paper, &err));
	return *seen < 4000;
}

static void
scan_is_ordered_and_may_write(void **state)
{
	unsigned seen = 0;

	(void)state;
	load_many(5000, 1);
	OK(index_scan(the_index, order_visit, &seen, &err));
	assert_int_equal(seen, 4000);
}

/* A later key that is there first keeps LMDB from filling any page. */
static void
the_file_stays_small(void **state)
{
	const unsigned count = 20000;

	(void)state;
	OK(index_put(the_index, paper_of(99999, 1, 1), &err));
	for (unsigned version = 1; version <= 3; version++) {
		struct index_tally tally = load_many(count, version);

		assert_int_equal(tally.added + tally.updated, count);
		assert_in_range(stats_checked().bytes / count, 200, 400);
		assert_findable(count, version, 1);
		assert_findable(99999, 1, 1);
	}
	assert_int_equal(load_many(count, 3).unchanged, count);
	assert_int_equal(stats_checked().papers, count + 1);
}

static void
a_killed_load_is_completed(void **state)
{
	struct buf mark = { 0 };
	struct index_load *load;
	int how;
	pid_t child = fork();

	(void)state;
	if (child == 0) {
		if (index_load_begin(the_index, &load, &err) == STATUS_OK &&
		    papers_add(load, 100, 1) == STATUS_OK &&
		    index_load_checkpoint(load, STR(""), STR("page 2"), &err) ==
			STATUS_OK)
			papers_add(load, 200, 2);
		raise(SIGKILL);
	}
	assert_int_equal(waitpid(child, &how, 0), child);
	assert_int_equal(stats_checked().papers, 100);
	assert_int_equal(version_cached(100), 1);
	OK(index_load_begin(the_index, &load, &err));
	OK(index_load_end(load, NULL, &err));
	assert_findable(100, 1, 1);
	OK(index_bookmark(the_index, STR(""), &mark, &err));
	assert_str(buf_str(&mark), "page 2");
	OK(index_clear(the_index, &err));
	OK(index_bookmark(the_index, STR(""), &mark, &err));
	assert_str(buf_str(&mark), "");
	buf_free(&mark);
}

static void
a_load_admits_puts_but_no_other_load(void **state)
{
	struct index_load *load, *second;

	(void)state;
	OK(index_load_begin(the_index, &load, &err));
	OK(papers_add(load, 10, 1));
	assert_int_equal(
	    index_load_begin(the_index, &second, &err), STATUS_STORAGE);
	assert_contains(err.text, "another 'pith index'");
	assert_int_equal(index_clear(the_index, &err), STATUS_STORAGE);
	OK(index_put(the_index, paper_of(3, 2, 1), &err));
	assert_findable(3, 2, 1);
	OK(index_load_end(load, NULL, &err));
	assert_int_equal(version_cached(3), 2);
	assert_int_equal(stats_checked().papers, 10);
}

/* Loads while no file may grow past limit. */
static enum status
load_cramped(unsigned count, rlim_t limit)
{
	void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
	struct rlimit before, during;
	struct index_load *load;
	enum status status;

	OK(index_load_begin(the_index, &load, &err));
	getrlimit(RLIMIT_FSIZE, &before);
	during = (struct rlimit){ limit, before.rlim_max };
	setrlimit(RLIMIT_FSIZE, &during);
	papers_add(load, count, 1);
	status = index_load_end(load, NULL, &err);
	setrlimit(RLIMIT_FSIZE, &before);
	signal(SIGXFSZ, handler);
	return status;
}

struct reader {
	atomic_bool stop;
	unsigned wrong;
};

static void *
reader_run(void *arg)
{
	struct reader *reader = arg;
	struct buf hold = { 0 };
	struct error why;
	struct paper got;

	while (!reader->stop)
		reader->wrong += index_get(the_index, STR("2101.00001"), &got,
				     &hold, &why) != STATUS_OK ||
		    !str_starts(got.title, STR("On the length"));
	buf_free(&hold);
	return NULL;
}

/* As in a long list, whose look-ups run ahead while arXiv's answers come in. */
static void
a_reader_on_another_thread_sees_whole_papers(void **state)
{
	struct reader reader = { false, 0 };
	enum status status = STATUS_OK;
	pthread_t thread;
	int fd;

	(void)state;
	OK(index_put(the_index, paper_of(1, 1, 1), &err));
	fd = open(db_path(the_index->db), O_RDONLY);
	assert_int_equal(flock(fd, LOCK_EX), 0);
	assert_int_equal(pthread_create(&thread, NULL, reader_run, &reader), 0);
	for (unsigned i = 2; i <= 20000 && status == STATUS_OK; i++)
		status = index_put(the_index, paper_of(1, i, 1), &err);
	reader.stop = true;
	pthread_join(thread, NULL);
	close(fd);
	OK(status);
	assert_int_equal(reader.wrong, 0);
	assert_int_equal(version_cached(1), 20000);
}

static void
a_full_disk_keeps_what_was_stored(void **state)
{
	(void)state;
	assert_int_equal(load_cramped(20000, 3 * MIB), STATUS_STORAGE);
	assert_contains(err.text, "disk is full");
	assert_in_range(stats_checked().papers, 1, 19999);
	assert_int_equal(load_cramped(0, MIB), STATUS_STORAGE);
	OK(index_put(the_index, paper_of(1, 1, 1), &err));
	assert_int_equal(load_cramped(90000, MIB), STATUS_STORAGE);
	assert_contains(err.text, "temporary file");
	load_many(20000, 1);
	assert_findable(2, 1, 1);
	assert_findable(20000, 1, 1);
}

static void
damage_names_the_remedy(void **state)
{
	char *path = xasprintf("%s/index.mdb", (char *)*state);
	struct buf file = { 0 };

	load_many(1, 1);
	assert_int_equal(file_read(path, MIB, &file), 0);
	file.ptr[str_find(buf_str(&file), STR("Bo Sample"))] ^= 1;
	assert_int_equal(file_replace(path, buf_str(&file)), 0);
	index_recheck(the_index);
	assert_int_equal(index_check(the_index, &err), STATUS_STORAGE);
	assert_contains(err.text, "run 'pith index --clear'");
	OK(index_clear(the_index, &err));
	assert_int_equal(stats_checked().papers, 0);
	buf_free(&file);
	free(path);
}

struct sorted {
	struct buf key;
	uint64_t serial, count;
};

/* A value is its serial number, some filler, and the serial number again. */
static enum status
sorted_visit(struct str key, struct str value, void *arg, struct error *why)
{
	struct sorted *last = arg;
	uint64_t serial = decode_be(value.ptr, 4);
	int order = str_compare(buf_str(&last->key), key);

	(void)why;
	assert_int_equal(decode_be(value.ptr + value.len - 4, 4), serial);
	assert_true(order < 0 || (order == 0 && last->serial < serial));
	buf_set(&last->key, key);
	last->serial = serial;
	last->count++;
	return STATUS_OK;
}

static void
sorter_is_stable_across_runs(void **state)
{
	static char value[400 * KIB];
	struct sorter *sorter = sorter_new(*state, 300 * KIB);
	uint64_t seed = 1;

	for (unsigned count = 30000; count > 0; count /= 10) {
		struct sorted last = { 0 };

		for (unsigned i = 1; i <= count; i++) {
			size_t len = 8 +
			    unit_random(&seed) %
				(i % 999 == 0 ? sizeof(value) - 8 : 50);
			char key[12];

			for (size_t k = 0; k < sizeof(key); k++)
				key[k] = (char)(unit_random(&seed) % 2 * 0xff);
			encode_be(value, i, 4);
			encode_be(value + len - 4, i, 4);
			OK(sorter_add(sorter,
			    str_make(key, unit_random(&seed) % 13),
			    str_make(value, len), &err));
		}
		OK(sorter_drain(sorter, sorted_visit, &last, &err));
		assert_int_equal(last.count, count);
		buf_free(&last.key);
	}
	sorter_free(sorter);
}

static const struct CMUnitTest tests[] = {
	TEST(reading_makes_no_file),
	TEST(format_1_is_fixed),
	TEST(newer_wins),
	TEST(dates_order_one_version),
	TEST(shared_prefixes_and_dois_give_all),
	TEST(a_hint_of_format_1_counts_once),
	TEST(long_fields_are_kept),
	TEST(scan_is_ordered_and_may_write),
	TEST(the_file_stays_small),
	TEST(a_killed_load_is_completed),
	TEST(a_load_admits_puts_but_no_other_load),
	TEST(a_reader_on_another_thread_sees_whole_papers),
	TEST(a_full_disk_keeps_what_was_stored),
	TEST(damage_names_the_remedy),
	TEST(sorter_is_stable_across_runs),
};

SUITE(index, tests);
