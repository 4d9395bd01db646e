/*
 * Sorted runs lie end to end in one file, but for the last, which stays in
 * memory.  A heap merges them.  A record is a header, a key and a value.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/file.h"
#include "base/limits.h"
#include "db/sorter.h"

#define KEY_LEN_SIZE 2
#define VALUE_LEN_SIZE 4
#define HEADER_SIZE (KEY_LEN_SIZE + VALUE_LEN_SIZE)
#define WINDOW (64 * KIB)

/* Most comparisons are settled by the prefix, without a cache miss. */
struct sort_key {
	uint64_t prefix;
	const char *record;
};

/*
 * The window holds at least the next record's header and key.  A long value is
 * read only in its turn, so that many runs never hold one each.
 */
struct run {
	struct buf window;
	size_t used;
	uint64_t next, end; /* the part of the file that is yet to be read */
};

struct sorter {
	const char *dir;
	size_t run_bytes;
	struct buf fresh; /* records in no run yet */
	size_t fresh_count;
	int fd;
	struct run *runs; /* a heap, while merging */
	size_t run_count;
	struct buf spare;
};

struct sorter *
sorter_new(const char *dir, size_t run_bytes)
{
	struct sorter *sorter = xmalloc(sizeof(*sorter));

	*sorter =
	    (struct sorter){ .dir = dir, .run_bytes = run_bytes, .fd = -1 };
	return sorter;
}

static void
sorter_empty(struct sorter *sorter)
{
	for (size_t i = 0; i < sorter->run_count; i++)
		buf_free(&sorter->runs[i].window);
	free(sorter->runs);
	buf_free(&sorter->fresh);
	buf_free(&sorter->spare);
	if (sorter->fd >= 0)
		close(sorter->fd);
	*sorter = (struct sorter){
		.dir = sorter->dir, .run_bytes = sorter->run_bytes, .fd = -1
	};
}

void
sorter_free(struct sorter *sorter)
{
	if (sorter != NULL)
		sorter_empty(sorter);
	free(sorter);
}

static enum status
file_status(const struct sorter *sorter, int rc, struct error *err)
{
	if (rc == 0)
		return STATUS_OK;
	return error_set(err, STATUS_STORAGE,
	    "cannot use a temporary file in %s: %s; if the disk is full, free some space and run the command again",
	    sorter->dir, strerror(rc));
}

static struct str
record_key(const char *record)
{
	return str_make(
	    record + HEADER_SIZE, (size_t)decode_be(record, KEY_LEN_SIZE));
}

static size_t
record_size(const char *record)
{
	return HEADER_SIZE + record_key(record).len +
	    (size_t)decode_be(record + KEY_LEN_SIZE, VALUE_LEN_SIZE);
}

static struct sort_key
sort_key_make(const char *record)
{
	struct str key = record_key(record);
	char prefix[sizeof(uint64_t)] = { 0 };

	memcpy(prefix, key.ptr,
	    key.len < sizeof(prefix) ? key.len : sizeof(prefix));
	return (struct sort_key){ decode_be(prefix, sizeof(prefix)), record };
}

static int
sort_key_compare(const void *left, const void *right)
{
	const struct sort_key *a = left, *b = right;
	int order;

	if (a->prefix != b->prefix)
		return a->prefix < b->prefix ? -1 : 1;
	order = str_compare(record_key(a->record), record_key(b->record));
	return order != 0 ? order
			  : (a->record > b->record) - (a->record < b->record);
}

/* Makes the fresh records, of which there are some, a run in memory. */
static struct run *
run_make(struct sorter *sorter)
{
	struct sort_key *keys = xcalloc(sorter->fresh_count, sizeof(*keys));
	const char *record = sorter->fresh.ptr;
	size_t count = sorter->run_count++;
	struct run *run;

	sorter->runs = xreallocarray(sorter->runs, count + 1, sizeof(*run));
	run = &sorter->runs[count];
	*run = (struct run){ .next = count > 0 ? run[-1].end : 0 };
	run->end = run->next + sorter->fresh.len;

	for (size_t i = 0; i < sorter->fresh_count; i++) {
		keys[i] = sort_key_make(record);
		record += record_size(record);
	}
	qsort(keys, sorter->fresh_count, sizeof(*keys), sort_key_compare);
	buf_reserve(&run->window, sorter->fresh.len);
	for (size_t i = 0; i < sorter->fresh_count; i++)
		buf_add(&run->window,
		    str_make(keys[i].record, record_size(keys[i].record)));
	free(keys);
	sorter->fresh.len = 0;
	sorter->fresh_count = 0;
	return run;
}

static int
run_spill(struct sorter *sorter, struct run *run)
{
	int rc = 0;

	if (sorter->fd < 0) {
		char *path = xasprintf("%s/.sort-XXXXXX", sorter->dir);

		sorter->fd = mkostemp(path, O_CLOEXEC);
		if (sorter->fd < 0 || unlink(path) != 0)
			rc = errno;
		free(path);
	}
	if (rc == 0)
		rc = file_write_all(sorter->fd, buf_str(&run->window));
	buf_free(&run->window);
	return rc;
}

enum status
sorter_add(
    struct sorter *sorter, struct str key, struct str value, struct error *err)
{
	char header[HEADER_SIZE];
	size_t used =
	    sorter->fresh.len + sorter->fresh_count * sizeof(struct sort_key);

	if (used > 0 &&
	    used + HEADER_SIZE + key.len + value.len > sorter->run_bytes &&
	    file_status(sorter, run_spill(sorter, run_make(sorter)), err) !=
		STATUS_OK)
		return err->status;
	encode_be(header, key.len, KEY_LEN_SIZE);
	encode_be(header + KEY_LEN_SIZE, value.len, VALUE_LEN_SIZE);
	buf_add(&sorter->fresh, str_make(header, sizeof(header)));
	buf_add(&sorter->fresh, key);
	buf_add(&sorter->fresh, value);
	sorter->fresh_count++;
	return STATUS_OK;
}

static struct str
run_rest(const struct run *run)
{
	return str_skip(buf_str(&run->window), run->used);
}

/* Appends the run's next size bytes from the file. */
static int
run_read(int fd, struct run *run, struct buf *out, size_t size)
{
	if (size > run->end - run->next)
		return EIO;
	while (size > 0) {
		ssize_t n =
		    pread(fd, buf_reserve(out, size), size, (off_t)run->next);

		if (n <= 0)
			return n < 0 ? errno : EIO;
		out->len += (size_t)n;
		run->next += (size_t)n;
		size -= (size_t)n;
	}
	return 0;
}

/* Brings the next key into the window, unless the run is over. */
static int
run_fill(int fd, struct run *run)
{
	struct str rest = run_rest(run);
	int rc = 0;

	while (rc == 0 && (rest.len > 0 || run->next < run->end) &&
	    (rest.len < HEADER_SIZE ||
		rest.len < HEADER_SIZE + record_key(rest.ptr).len)) {
		uint64_t left = run->end - run->next;

		buf_drop(&run->window, run->used);
		run->used = 0;
		rc = run_read(fd, run, &run->window,
		    left > 0 && left < WINDOW ? (size_t)left : WINDOW);
		rest = run_rest(run);
	}
	return rc;
}

/* Removes the run's next record. */
static int
run_take(struct sorter *sorter, struct run *run, struct str *record)
{
	struct str rest = run_rest(run);
	size_t size = record_size(rest.ptr);
	int rc;

	if (size <= rest.len) {
		*record = str_head(rest, size);
		run->used += size;
		return 0;
	}
	buf_set(&sorter->spare, rest);
	run->used += rest.len;
	rc = run_read(sorter->fd, run, &sorter->spare, size - rest.len);
	*record = buf_str(&sorter->spare);
	return rc;
}

static bool
run_precedes(const struct run *a, const struct run *b)
{
	int order = str_compare(
	    record_key(run_rest(a).ptr), record_key(run_rest(b).ptr));

	return order != 0 ? order < 0 : a->end < b->end;
}

static void
heap_sink(struct run *runs, size_t count, size_t i)
{
	for (size_t child; (child = 2 * i + 1) < count; i = child) {
		struct run parent = runs[i];

		if (child + 1 < count &&
		    run_precedes(&runs[child + 1], &runs[child]))
			child++;
		if (!run_precedes(&runs[child], &parent))
			break;
		runs[i] = runs[child];
		runs[child] = parent;
	}
}

static int
heap_build(struct sorter *sorter)
{
	int rc = 0;

	if (sorter->fresh_count > 0) {
		struct run *last = run_make(sorter);

		last->next = last->end;
		buf_free(&sorter->fresh);
	}
	for (size_t i = sorter->run_count; rc == 0 && i-- > 0;)
		if ((rc = run_fill(sorter->fd, &sorter->runs[i])) == 0)
			heap_sink(sorter->runs, sorter->run_count, i);
	return rc;
}

static enum status
least_visit(
    struct sorter *sorter, sorter_visit *visit, void *arg, struct error *err)
{
	struct run *top = sorter->runs;
	struct str record, key;

	if (file_status(sorter, run_take(sorter, top, &record), err) !=
	    STATUS_OK)
		return err->status;
	key = record_key(record.ptr);
	if (visit(key, str_skip(record, HEADER_SIZE + key.len), arg, err) !=
		STATUS_OK ||
	    file_status(sorter, run_fill(sorter->fd, top), err) != STATUS_OK)
		return err->status;
	if (run_rest(top).len == 0) {
		buf_free(&top->window);
		*top = sorter->runs[--sorter->run_count];
	}
	heap_sink(sorter->runs, sorter->run_count, 0);
	return STATUS_OK;
}

enum status
sorter_drain(
    struct sorter *sorter, sorter_visit *visit, void *arg, struct error *err)
{
	enum status status = file_status(sorter, heap_build(sorter), err);

	while (status == STATUS_OK && sorter->run_count > 0)
		status = least_visit(sorter, visit, arg, err);
	sorter_empty(sorter);
	return status;
}
