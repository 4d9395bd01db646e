/* The LMDB wrapper, with sound files and with damaged ones. */
#include <lmdb.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "db/db.h"
#include "unit.h"

/* LMDB's pages, and places in the header that starts each of them. */
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))
#define AT_FLAGS ((MDB_VERSION_MAJOR > 0 ? 2 : 1) * sizeof(size_t) + 2)
#define AT_COUNT (AT_FLAGS + 2)
#define AT_SLOTS (AT_FLAGS + 6)

static const struct db_schema schema = { .file = "test.mdb",
	.format = 1,
	.remedy = "start again",
	.tables = { "first", "second" } };

/* Entries of the first table.  Entry n is size bytes, each of them n. */
struct span {
	unsigned from, to;
	size_t size;
	enum status ends; /* what a write says when it is done */
	unsigned found;
	bool wrong;
	struct buf value;
};

static struct str
key_make(char bytes[4], unsigned n)
{
	encode_be(bytes, n, 4);
	return str_make(bytes, 4);
}

static struct str
value_make(struct span *span, unsigned n)
{
	memset(buf_reserve(&span->value, span->size), (int)n, span->size);
	return str_make(span->value.ptr, span->size);
}

static enum status
span_put(struct db_txn *txn, void *arg, struct error *err)
{
	struct span *span = arg;
	char key[4];

	for (unsigned n = span->from; n < span->to; n++)
		if (db_put(txn, 0, key_make(key, n), value_make(span, n),
			err) != STATUS_OK)
			return STATUS_STORAGE;
	return span->ends;
}

static enum status
span_delete(struct db_txn *txn, void *arg, struct error *err)
{
	struct span *span = arg;
	char key[4];

	for (unsigned n = span->from; n < span->to; n++)
		if (db_delete(txn, 0, key_make(key, n), err) != STATUS_OK)
			return STATUS_STORAGE;
	return STATUS_OK;
}

static bool
span_visit(struct str key, struct str value, void *arg)
{
	struct span *span = arg;
	unsigned n = (unsigned)decode_be(key.ptr, key.len);

	if (n >= span->to)
		return false;
	span->found++;
	span->wrong |= n < span->from || !str_eq(value, value_make(span, n));
	return true;
}

static enum status
span_get(struct db_txn *txn, void *arg, struct error *err)
{
	struct span *span = arg;
	struct str value;
	char key[4];

	for (unsigned n = span->from; n < span->to; n++) {
		if (db_get(txn, 0, key_make(key, n), &value, err) != STATUS_OK)
			return STATUS_STORAGE;
		if (value.ptr != NULL)
			span_visit(key_make(key, n), value, span);
	}
	return STATUS_OK;
}

static enum status
span_scan(struct db_txn *txn, void *arg, struct error *err)
{
	struct span *span = arg;
	char key[4];

	return db_scan(
	    txn, 0, key_make(key, span->from), span_visit, span, err);
}

static enum status
span_write(struct db *db, db_work *work, struct span span)
{
	struct error err;
	enum status status = db_write(db, work, &span, &err);

	buf_free(&span.value);
	return status;
}

static void
fill(struct db *db, unsigned from, unsigned to, size_t size)
{
	struct span span = { .from = from, .to = to, .size = size };

	assert_int_equal(span_write(db, span_put, span), STATUS_OK);
}

/* How many entries below to are there; -1 on an error.  None may be wrong. */
static int
count(struct db *db, db_work *work, unsigned to, size_t size, struct error *err)
{
	struct span span = { .to = to, .size = size };
	enum status status = db_read(db, work, &span, err);

	buf_free(&span.value);
	assert_false(span.wrong);
	assert_true(status == STATUS_OK || status == STATUS_STORAGE);
	return status == STATUS_OK ? (int)span.found : -1;
}

static void
count_check(struct db *db, unsigned to, size_t size, int want)
{
	struct error err;

	assert_int_equal(count(db, span_get, to, size, &err), want);
	assert_int_equal(count(db, span_scan, to, size, &err), want);
}

/* Makes a file of 400 entries, and reads it into image.  Returns its path. */
static char *
image_make(const char *dir, struct buf *image)
{
	struct db *db = db_new(dir, &schema);
	char *path = xstrdup(db_path(db));

	fill(db, 0, 400, 100);
	db_free(db);
	assert_int_equal(file_read(path, MIB, image), 0);
	return path;
}

/* Each look-up gives its entry or an error, and never "absent". */
static bool
is_noticed(const char *dir, const char *path, struct str image)
{
	struct db *db = db_new(dir, &schema);
	struct error err;
	int found;

	assert_int_equal(file_replace(path, image), 0);
	count(db, span_scan, 400, 100, &err);
	if ((found = count(db, span_get, 400, 100, &err)) < 0)
		assert_contains(err.text, "start again");
	else
		assert_int_equal(found, 400);
	db_free(db);
	return found < 0;
}

static void
page_damage(char *page, int round, uint64_t *seed)
{
	for (int i = 0; i <= round % 4; i++) {
		size_t at = unit_random(seed) % (round % 2 ? PAGE : 64);

		/* A lowered count shows only when the table is counted. */
		if (at != AT_COUNT && at != AT_COUNT + 1)
			page[at] = (char)unit_random(seed);
	}
	if (round % 10 == 0)
		memset(page, 0, PAGE);
}

static void
test_damaged_pages_give_no_wrong_answer(void **state)
{
	struct buf image = { 0 };
	char *path = image_make(*state, &image), *copy = xmalloc(image.len);
	unsigned noticed = 0;
	uint64_t seed = 1;

	for (int round = 0; round < 600; round++) {
		/* The first two pages say which commit is the last. */
		size_t page = 2 + unit_random(&seed) % (image.len / PAGE - 2);

		memcpy(copy, image.ptr, image.len);
		page_damage(copy + page * PAGE, round, &seed);
		noticed += is_noticed(*state, path, str_make(copy, image.len));
	}
	assert_true(noticed > 100);
	buf_free(&image);
	free(copy);
	free(path);
}

/* The page that holds entry 200. */
static char *
leaf_find(struct buf *image)
{
	size_t at = str_find(buf_str(image), STR("\0\0\0\xc8\xc8\xc8"));

	assert_true(at < image->len);
	return image->ptr + at / PAGE * PAGE;
}

/* The entry that it leads to is sound, and hides the one it should lead to. */
static void
test_a_slot_that_leads_to_another_entry(void **state)
{
	struct buf image = { 0 };
	char *path = image_make(*state, &image);
	char *slots = leaf_find(&image) + AT_SLOTS, sound[2];

	memcpy(sound, slots + 2 * 10, 2);
	for (size_t other = 0; other <= 20; other++) {
		memcpy(
		    slots + 2 * 10, other == 10 ? sound : slots + 2 * other, 2);
		assert_int_equal(
		    is_noticed(*state, path, buf_str(&image)), other != 10);
	}
	buf_free(&image);
	free(path);
}

/* The same in the root, where it hides a whole page. */
static void
test_a_slot_that_leads_to_another_page(void **state)
{
	struct buf image = { 0 };
	char *path = image_make(*state, &image), *slots = image.ptr, sound[2];

	while (slots[AT_FLAGS] != 1)
		slots += PAGE;
	slots += AT_SLOTS;
	for (size_t slot = 0; slot < 3; slot++) {
		memcpy(sound, slots + 2 * slot, 2);
		for (size_t step = 1; step < 3; step++) {
			memcpy(slots + 2 * slot,
			    slots + 2 * ((slot + step) % 3), 2);
			assert_true(is_noticed(*state, path, buf_str(&image)));
		}
		memcpy(slots + 2 * slot, sound, 2);
	}
	buf_free(&image);
	free(path);
}

/* LMDB would copy such a page, by those sizes, over the heap. */
static void
test_a_write_refuses_a_page_with_bad_sizes(void **state)
{
	struct span span = { .from = 200, .to = 201, .size = 100 };
	struct buf image = { 0 };
	char *path = image_make(*state, &image);
	struct db *db = db_new(*state, &schema);

	memset(leaf_find(&image) + AT_COUNT + 2, 0x7f, 2);
	assert_int_equal(file_replace(path, buf_str(&image)), 0);
	assert_int_equal(span_write(db, span_put, span), STATUS_STORAGE);
	assert_int_equal(span_write(db, span_delete, span), STATUS_STORAGE);
	db_free(db);
	buf_free(&image);
	free(path);
}

/* LMDB takes it for two billion empty keys, and would search them for ever. */
static void
test_a_blank_page_with_stray_flags(void **state)
{
	struct buf image = { 0 };
	char *path = image_make(*state, &image), *page = leaf_find(&image);
	uint16_t flags = 0x21;

	memset(page, 0, PAGE);
	memcpy(page + AT_FLAGS, &flags, sizeof(flags));
	assert_true(is_noticed(*state, path, buf_str(&image)));
	buf_free(&image);
	free(path);
}

static void
test_a_cut_file_is_damage(void **state)
{
	struct buf image = { 0 };
	char *path = image_make(*state, &image);

	for (size_t len = 0; len < image.len; len += PAGE / 2)
		assert_true(is_noticed(*state, path, str_make(image.ptr, len)));
	assert_false(is_noticed(*state, path, buf_str(&image)));
	buf_free(&image);
	free(path);
}

static void
test_a_file_cut_while_open(void **state)
{
	struct db *db = db_new(*state, &schema);
	struct error err;

	fill(db, 0, 4000, 100);
	assert_int_equal(truncate(db_path(db), (off_t)db_size(db) / 2), 0);
	assert_int_equal(count(db, span_get, 4000, 100, &err), -1);
	assert_contains(err.text, "test.mdb is damaged");
	db_free(db);
}

static void
test_reading_creates_nothing(void **state)
{
	char *dir = xasprintf("%s/not/yet", (char *)*state);
	struct db *db = db_new(dir, &schema);

	count_check(db, 9, 0, 0);
	assert_int_equal(access(dir, F_OK), -1);
	assert_int_equal(db_size(db), 0);
	fill(db, 0, 3, 0);
	count_check(db, 9, 0, 3);
	db_free(db);
	free(dir);
}

static void
test_put_delete_and_abort(void **state)
{
	struct span doomed = { .from = 250, .to = 999 };
	struct span failed = { .to = 999, .size = 7, .ends = STATUS_INVALID };
	struct db *db = db_new(*state, &schema);

	fill(db, 100, 300, 10);
	fill(db, 0, 300, 50);
	count_check(db, 999, 50, 300);
	assert_int_equal(span_write(db, span_delete, doomed), STATUS_OK);
	assert_int_equal(span_write(db, span_put, failed), STATUS_INVALID);
	db_free(db);
	db = db_new(*state, &schema);
	count_check(db, 999, 50, 250);
	count_check(db, 20, 50, 20);
	db_free(db);
}

static void *
grow(void *db)
{
	struct span span = { .from = 2, .to = 40, .size = MIB };

	return span_write(db, span_put, span) == STATUS_OK ? db : NULL;
}

static void
test_the_map_grows_under_a_reader(void **state)
{
	struct db *db = db_new(*state, &schema);
	pthread_t writer;
	void *result;

	fill(db, 0, 2, MIB);
	assert_int_equal(pthread_create(&writer, NULL, grow, db), 0);
	for (int i = 0; i < 50; i++)
		count_check(db, 2, MIB, 2);
	pthread_join(writer, &result);
	assert_non_null(result);
	count_check(db, 99, MIB, 40);
	db_free(db);
}

static void
test_a_later_format_is_left_alone(void **state)
{
	struct buf before = { 0 }, after = { 0 };
	struct db_schema later = schema;
	struct error err;
	struct db *db;

	later.format++;
	db = db_new(*state, &later);
	fill(db, 0, 1, 1);
	db_free(db);
	db = db_new(*state, &schema);
	assert_int_equal(file_read(db_path(db), MIB, &before), 0);
	assert_int_equal(count(db, span_get, 1, 1, &err), -1);
	assert_contains(err.text, "is in format 2");
	assert_int_equal(
	    span_write(db, span_put, (struct span){ .to = 2 }), STATUS_STORAGE);
	assert_int_equal(db_remove(db, &err), STATUS_STORAGE);
	assert_int_equal(file_read(db_path(db), MIB, &after), 0);
	assert_true(str_eq(buf_str(&before), buf_str(&after)));
	db_free(db);
	buf_free(&before);
	buf_free(&after);
}

/* How third_put and refill end; STATUS_NETWORK stands for a kill. */
static enum status ending;

static enum status
ending_give(struct error *err)
{
	if (ending == STATUS_NETWORK)
		raise(SIGKILL);
	return error_set(err, ending, "as arranged");
}

/* Runs body in another process, and gives the signal that ended it, or 0. */
static int
child_run(void (*body)(const char *dir), const char *dir)
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		body(dir);
		_exit(0);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WIFSIGNALED(status) ? WTERMSIG(status) : -WEXITSTATUS(status);
}

static const struct db_schema schema_2 = { .file = "test.mdb",
	.format = 2,
	.remedy = "start again",
	.tables = { "first", "second", "third" } };

static enum status
third_put(struct db_txn *txn, void *arg, struct error *err)
{
	(void)arg;
	if (db_put(txn, 2, STR("key"), STR("x"), err) != STATUS_OK)
		return STATUS_STORAGE;
	return ending_give(err);
}

static enum status
third_check(struct db_txn *txn, void *arg, struct error *err)
{
	unsigned count = *(unsigned *)arg;
	struct str value;

	assert_int_equal(db_count(txn, 2), count);
	assert_int_equal(db_get(txn, 2, STR("key"), &value, err), STATUS_OK);
	assert_int_equal(value.len, count);
	return STATUS_OK;
}

static void
assert_third(struct db *db, unsigned count)
{
	struct error err;

	assert_int_equal(db_read(db, third_check, &count, &err), STATUS_OK);
}

static void
migrate_by_writing(const char *dir)
{
	struct db *db = db_new(dir, &schema_2);
	struct error err;

	db_write(db, third_put, NULL, &err);
	db_free(db);
}

static void
test_a_migration_loses_nothing(void **state)
{
	struct db *db = db_new(*state, &schema);

	fill(db, 0, 5, 1);
	db_free(db);
	db = db_new(*state, &schema_2);
	assert_third(db, 0);

	/* This reader has the file open while other processes migrate it. */
	ending = STATUS_NETWORK;
	assert_int_equal(child_run(migrate_by_writing, *state), SIGKILL);
	ending = STATUS_INVALID;
	assert_int_equal(child_run(migrate_by_writing, *state), 0);
	assert_third(db, 0);
	count_check(db, 9, 1, 5);
	ending = STATUS_OK;
	assert_int_equal(child_run(migrate_by_writing, *state), 0);
	assert_third(db, 1);
	fill(db, 5, 7, 1);
	count_check(db, 9, 1, 7);
	db_free(db);
}

static void
test_a_writer_notices_a_later_format(void **state)
{
	struct db *db = db_new(*state, &schema);

	fill(db, 0, 5, 1);
	assert_int_equal(child_run(migrate_by_writing, *state), 0);
	assert_int_equal(
	    span_write(db, span_put, (struct span){ .to = 2 }), STATUS_STORAGE);
	db_free(db);
}

static void
write_in_vain(const char *dir)
{
	struct db *db = db_new(dir, &schema);
	struct span span = { .to = 9 };
	struct error err;

	if (db_try_write(db, span_delete, &span, &err) != STATUS_NOT_CACHED ||
	    count(db, span_get, 9, 1, &err) != 5)
		_exit(1);
}

static enum status
refill(struct db *fresh, void *dir, struct error *err)
{
	fill(fresh, 0, 3, 2);
	assert_int_equal(child_run(write_in_vain, dir), 0);
	return ending_give(err);
}

static void
rewrite(const char *dir)
{
	struct db *db = db_new(dir, &schema);
	struct error err;

	assert_int_equal(db_rewrite(db, refill, (void *)dir, &err), ending);
	db_free(db);
}

static void
test_a_rewrite_is_all_or_nothing(void **state)
{
	struct db *db = db_new(*state, &schema);
	char *draft = xasprintf("%s-rebuilt", db_path(db));
	struct error err;
	struct stat st;

	fill(db, 0, 5, 1);
	assert_int_equal(chmod(db_path(db), 0660), 0);
	ending = STATUS_NETWORK;
	assert_int_equal(child_run(rewrite, *state), SIGKILL);
	assert_int_equal(access(draft, F_OK), 0);
	ending = STATUS_INVALID;
	assert_int_equal(child_run(rewrite, *state), 0);
	assert_int_equal(access(draft, F_OK), -1);
	db_recheck(db);
	count_check(db, 9, 1, 5);

	ending = STATUS_OK;
	assert_int_equal(child_run(rewrite, *state), 0);
	fill(db, 3, 4, 2);
	count_check(db, 9, 2, 4);
	assert_int_equal(stat(db_path(db), &st), 0);
	assert_int_equal(st.st_mode & 0777, 0660);
	assert_int_equal(db_remove(db, &err), STATUS_OK);
	count_check(db, 9, 2, 0);
	db_free(db);
	free(draft);
}

static void
fatal_check(enum report_level level, const char *text)
{
	_exit(level == REPORT_FATAL &&
		    strstr(text, "test.mdb, which may be damaged; start again")
		? 6
		: 1);
}

/* Whatever handles a crash, be it cmocka or a sanitizer, is put aside. */
static struct db *
crash_prepare(const char *dir)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	signal(SIGABRT, SIG_DFL);
	report_hooks.message = fatal_check;
	return db_new(dir, &schema);
}

static void
fault_make(void)
{
	*(volatile char *)mmap(
	    NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0) = 1;
}

static void
fault_after_a_write(const char *dir)
{
	fill(crash_prepare(dir), 0, 1, 1);
	fault_make();
}

static void
abort_after_a_write(const char *dir)
{
	fill(crash_prepare(dir), 0, 1, 1);
	abort();
}

static void
signal_after_a_write(const char *dir)
{
	fill(crash_prepare(dir), 0, 1, 1);
	raise(SIGSEGV);
}

static void
fault_after_a_read(const char *dir)
{
	count_check(crash_prepare(dir), 9, 1, 1);
	fault_make();
}

static void
test_only_a_writer_blames_a_crash_on_the_file(void **state)
{
	int signal;

	assert_int_equal(child_run(fault_after_a_write, *state), -6);
	assert_int_equal(child_run(abort_after_a_write, *state), -6);
	assert_int_equal(child_run(signal_after_a_write, *state), SIGSEGV);
	signal = child_run(fault_after_a_read, *state);
	assert_true(signal == SIGSEGV || signal == SIGBUS);
}

static void
test_a_write_follows_a_deleted_file(void **state)
{
	struct db *db = db_new(*state, &schema);

	fill(db, 0, 5, 1);
	assert_int_equal(unlink(db_path(db)), 0);
	fill(db, 5, 7, 1);
	assert_true(db_size(db) > 0);
	count_check(db, 9, 1, 2);
	db_free(db);
}

#define TEST(name) \
	cmocka_unit_test_setup_teardown(name, unit_dir_make, unit_dir_remove)

static const struct CMUnitTest tests[] = {
	TEST(test_damaged_pages_give_no_wrong_answer),
	TEST(test_a_slot_that_leads_to_another_entry),
	TEST(test_a_slot_that_leads_to_another_page),
	TEST(test_a_write_refuses_a_page_with_bad_sizes),
	TEST(test_a_blank_page_with_stray_flags),
	TEST(test_a_cut_file_is_damage),
	TEST(test_a_file_cut_while_open),
	TEST(test_reading_creates_nothing),
	TEST(test_put_delete_and_abort),
	TEST(test_the_map_grows_under_a_reader),
	TEST(test_a_later_format_is_left_alone),
	TEST(test_a_migration_loses_nothing),
	TEST(test_a_writer_notices_a_later_format),
	TEST(test_a_rewrite_is_all_or_nothing),
	TEST(test_only_a_writer_blames_a_crash_on_the_file),
	TEST(test_a_write_follows_a_deleted_file),
};

SUITE(db, tests);
