/* What every unit test includes. */

#ifndef PITH_TESTS_UNIT_UNIT_H
#define PITH_TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/buf.h"
#include "base/error.h"

/* Each tests/unit/test_NAME.c defines one of these, and main.c lists them. */
struct suite {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
};

#define SUITE(name, tests) \
	const struct suite suite_##name = { #name, tests, COUNT(tests) }

#define assert_str(got, want) unit_assert_str(got, want, __FILE__, __LINE__)
#define assert_contains(text, part) \
	unit_assert_contains(text, part, __FILE__, __LINE__)

void unit_assert_str(
    struct str got, const char *want, const char *file, int line);
void unit_assert_contains(
    const char *text, const char *part, const char *file, int line);

/* Reads a file from tests/data. */
void unit_read_data(const char *name, struct buf *out);

/*
 * Reads a published registry or arXiv document from the folder named by
 * PITH_TEST_SAMPLES.  Skips the test if there is no such folder.
 */
void unit_read_sample(const char *name, struct buf *out);

/* A cmocka setup and teardown; *state is the path of an empty folder. */
int unit_dir_make(void **state);
int unit_dir_remove(void **state);

/* The next number of a repeatable sequence; *seed must not be 0. */
uint64_t unit_random(uint64_t *seed);

#endif
