/* The syntax of the configuration file. */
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

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_files_with_no_settings),
	cmocka_unit_test(test_line_ends),
	cmocka_unit_test(test_bare_values),
	cmocka_unit_test(test_quoted_values),
	cmocka_unit_test(test_errors_give_the_line),
};

SUITE(config, tests);
