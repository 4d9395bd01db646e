/*
 * unit [SUITE ...] runs the named suites, or all of them, and prints a line
 * that starts with "ok" or "not ok" for each test.
 */
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define SUITES(X)        \
	X(address)       \
	X(alias)         \
	X(arxiv)         \
	X(base)          \
	X(bibtex_insert) \
	X(cache)         \
	X(canon)         \
	X(catalog)       \
	X(cite)          \
	X(compare)       \
	X(config)        \
	X(coverage)      \
	X(db)            \
	X(host)          \
	X(identify)      \
	X(index)         \
	X(index_changes) \
	X(json_writer)   \
	X(judge)         \
	X(names)         \
	X(packfile)      \
	X(reader)        \
	X(reader_biblio) \
	X(reader_prose)  \
	X(reader_table)  \
	X(search)        \
	X(snapshot_load) \
	X(splitter)      \
	X(transfer)      \
	X(verify)

#define DECLARE(name) extern const struct suite suite_##name;
#define ADDRESS(name) &suite_##name,

#define EXIT_REPORTED \
	3 /* cmocka has told of the failure; no sanitizer uses it */
#define HANG_SECONDS 120

SUITES(DECLARE)

static const struct suite *const suites[] = { SUITES(ADDRESS) };

/*
 * Each test has its own process.  A crash or a leak is then pinned on one test,
 * and the handlers that src/db/fault.c installs once go in after cmocka's.
 */
static bool
test_run(const struct suite *suite, const struct CMUnitTest *test)
{
	int status, failures;
	pid_t pid;

	fflush(stdout);
	if ((pid = fork()) == 0) {
		alarm(HANG_SECONDS);
		failures =
		    _cmocka_run_group_tests(suite->name, test, 1, NULL, NULL);
		exit(failures == 0 ? 0 : EXIT_REPORTED);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		err(2, "cannot run %s", test->name);
	if (WIFSIGNALED(status))
		printf("not ok - %s: %s: %s\n", suite->name, test->name,
		    strsignal(WTERMSIG(status)));
	else if (status != 0 && WEXITSTATUS(status) != EXIT_REPORTED)
		printf("not ok - %s: %s: exit code %d\n", suite->name,
		    test->name, WEXITSTATUS(status));
	return status == 0;
}

static bool
suite_run(const struct suite *suite)
{
	bool passed = true;

	for (size_t i = 0; i < suite->count; i++)
		passed &= test_run(suite, &suite->tests[i]);
	return passed;
}

static const struct suite *
suite_find(const char *name)
{
	for (size_t i = 0; i < COUNT(suites); i++)
		if (strcmp(suites[i]->name, name) == 0)
			return suites[i];
	errx(2, "there is no suite named %s", name);
}

int
main(int argc, char **argv)
{
	bool passed = true;

	cmocka_set_message_output(CM_OUTPUT_TAP);
	for (size_t i = 0; argc == 1 && i < COUNT(suites); i++)
		passed &= suite_run(suites[i]);
	for (int i = 1; i < argc; i++)
		passed &= suite_run(suite_find(argv[i]));
	return passed ? 0 : 1;
}
