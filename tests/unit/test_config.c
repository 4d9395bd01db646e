/* The syntax of the settings file, and which catalogs a setup turns on. */

#include <stdio.h>

#include "cli/settings.h"
#include "unit.h"

/* want has "line:name=[value] " for each setting, and ends with any error. */
static void
config_check(struct str text, const char *want)
{
	struct config config = { .rest = text };
	struct buf got = { 0 };
	struct error err;
	enum status status;

	while ((status = config_next(&config, &err)) == STATUS_OK &&
	    config.name.ptr != NULL)
		buf_printf(&got, "%lu:%.*s=[%.*s] ", config.line,
		    STR_ARG(config.name), STR_ARG(config.value));
	if (status != STATUS_OK) {
		assert_int_equal(status, STATUS_INVALID);
		buf_printf(&got, "%lu: %s", config.line, err.text);
	}
	assert_str(buf_str(&got), want);
	buf_free(&got);
}

static void
test_files_with_no_settings(void **state)
{
	(void)state;
	config_check(STR_NONE, "");
	config_check(STR("\xef\xbb\xbf"), "");
	config_check(STR("\n \t\r\n  # a = 1\n#"), "");
}

static void
test_line_ends(void **state)
{
	(void)state;
	config_check(STR("\xef\xbb\xbf"
			 "a=1\r\n\r\nb=2\r\rc=3\n\nd=4"),
	    "1:a=[1] 3:b=[2] 5:c=[3] 7:d=[4] ");
}

static void
test_bare_values(void **state)
{
	(void)state;
	config_check(STR("\ta = one  two \t"), "1:a=[one  two] ");
	config_check(STR("a = x=y#z # why"), "1:a=[x=y#z] ");
	config_check(STR("a =\nb = # why"), "1:a=[] 2:b=[] ");
	config_check(STR("a = it's $HOME\\n\\"), "1:a=[it's $HOME\\n\\] ");
}

static void
test_quoted_values(void **state)
{
	(void)state;
	config_check(STR("a = \" x # 'y' \" # why"), "1:a=[ x # 'y' ] ");
	config_check(STR("a = '\"\\'\nb=\"\""), "1:a=[\"\\] 2:b=[] ");
}

static void
test_errors_give_the_line(void **state)
{
	(void)state;
	config_check(STR("a=1\n\n[main]\nb=2"),
	    "1:a=[1] 3: '[main]' is not a setting; write name = value");
	config_check(
	    STR(" = 1"), "1: '= 1' is not a setting; write name = value");
	config_check(STR("a = \"x\ny\""),
	    "1: the quotes round the value of a do not enclose it");
	config_check(STR("a = 'x' y"),
	    "1: the quotes round the value of a do not enclose it");
	config_check(STR("\xff\xfe"
			 "a\0=\0"),
	    "1: it holds a NUL byte; save the file as UTF-8");
}

/*
 * want has a letter for each catalog, in the order of CATALOG_LIST: "d" for its
 * default, "-" for off, "u" for another URL.  Nothing is contacted.
 */
static void
catalogs_check(const char *dir, const char *text, const char *want)
{
	char *path = xasprintf("%s/config", dir);
	char name[] = "pith", cache[] = "--cache=x", flag[] = "--config";
	char *argv[] = { name, cache, flag, path, NULL };
	char got[CATALOG_COUNT + 1] = "";
	FILE *file = fopen(path, "w");
	struct list words = { 0 };
	struct settings s;
	struct error err;

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
	assert_int_equal(
	    settings_from_flags(&s, COUNT(argv) - 1, argv, &words, &err),
	    STATUS_OK);
	assert_int_equal(settings_complete(&s, "check", &err), STATUS_OK);
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const char *url = s.resolver.catalogs.urls[id];

		got[id] = url == NULL                             ? '-'
		    : strcmp(url, catalogs[id]->default_url) == 0 ? 'd'
								  : 'u';
	}
	assert_string_equal(got, want);
	settings_free(&s);
	free(path);
}

#define VARIABLE(id, symbol, flag, variable, help) variable,

static void
variables_unset(void)
{
	static const char *const names[] = { "PITH_REGISTRY", "PITH_ARXIV",
		"PITH_OFFLINE", "PITH_CATALOGS", CATALOG_LIST(VARIABLE) };

	for (size_t i = 0; i < COUNT(names); i++)
		unsetenv(names[i]);
}

static void
test_setup_that_names_its_hosts_gets_no_others(void **state)
{
	static const char *const cases[][2] = { { "", "ddddd" },
		{ "registry = " DEFAULT_REGISTRY "/", "ddddd" },
		{ "crossref = off", "-dddd" },
		{ "openalex = https://api.openalex.org", "ddddd" },
		{ "semantic-scholar = off", "--d-d" },
		{ "openalex = off\narxiv-search = https://localhost", "---du" },
		{ "openalex = off\ndatacite = https://localhost", "-u-dd" },
		{ "registry = off", "-----" }, { "arxiv = off", "-----" },
		{ "registry = https://localhost", "-----" },
		{ "arxiv = https://localhost", "-----" },
		{ "arxiv = off\nopenalex = https://api.openalex.org", "--d--" },
		{ "offline = yes\nopenalex = https://localhost", "-----" } };

	variables_unset();
	for (size_t i = 0; i < COUNT(cases); i++)
		catalogs_check(*state, cases[i][0], cases[i][1]);
}

/* These are the two forms that pith-config(5) gives. */
static void
test_reviewer_sends_nothing(void **state)
{
	variables_unset();
	catalogs_check(*state,
	    "openalex = off\nsemantic-scholar = off\narxiv-search = off\n",
	    "-----");
	catalogs_check(*state, "catalogs = off\n", "-----");
	setenv("PITH_CROSSREF", "https://localhost", 1);
	catalogs_check(*state, "catalogs = off\n", "-----");
	variables_unset();
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_files_with_no_settings),
	cmocka_unit_test(test_line_ends),
	cmocka_unit_test(test_bare_values),
	cmocka_unit_test(test_quoted_values),
	cmocka_unit_test(test_errors_give_the_line),
	cmocka_unit_test_setup_teardown(
	    test_setup_that_names_its_hosts_gets_no_others, unit_dir_make,
	    unit_dir_remove),
	cmocka_unit_test_setup_teardown(
	    test_reviewer_sends_nothing, unit_dir_make, unit_dir_remove),
};

SUITE(config, tests);
