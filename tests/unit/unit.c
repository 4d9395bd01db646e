#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "unit.h"

void
unit_assert_str(struct str got, const char *want, const char *file, int line)
{
	if (got.ptr != NULL && str_is(got, want))
		return;
	print_error("got \"%.*s\", wanted \"%s\"\n", (int)got.len,
	    got.ptr != NULL ? got.ptr : "", want);
	_fail(file, line);
}

void
unit_assert_contains(
    const char *text, const char *part, const char *file, int line)
{
	if (strstr(text, part) != NULL)
		return;
	print_error("\"%s\" lacks \"%s\"\n", text, part);
	_fail(file, line);
}

static void
read_from(const char *dir, const char *name, struct buf *out)
{
	char *path = xasprintf("%s/%s", dir, name);
	int rc = file_read(path, 64 * MIB, out);

	free(path);
	assert_int_equal(rc, 0);
}

void
unit_read_data(const char *name, struct buf *out)
{
	read_from(TEST_DATA, name, out);
}

void
unit_read_sample(const char *name, struct buf *out)
{
	const char *dir = getenv("PITH_TEST_SAMPLES");

	if (dir == NULL || access(dir, R_OK) != 0) {
		print_message("skipped: PITH_TEST_SAMPLES names no folder\n");
		skip();
	} else {
		read_from(dir, name, out);
	}
}

int
unit_dir_make(void **state)
{
	const char *tmp = getenv("TMPDIR");

	*state = xasprintf("%s/pith-unit-XXXXXX", tmp != NULL ? tmp : "/tmp");
	return mkdtemp(*state) != NULL ? 0 : -1;
}

static int
remove_one(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	(void)st;
	(void)type;
	(void)ftw;
	return remove(path);
}

int
unit_dir_remove(void **state)
{
	int rc = nftw(*state, remove_one, 16, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return rc;
}

uint64_t
unit_random(uint64_t *seed)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	*seed ^= *seed << 17;
	return *seed;
}
