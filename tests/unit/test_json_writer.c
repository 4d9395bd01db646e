/* The JSON writer's commas, escapes and layout. */

#include "base/json.h"
#include "unit.h"

static void
sample_check(unsigned spread, const char *wanted)
{
	struct buf out = { 0 };
	struct json_writer json = { .out = &out, .spread = spread };

	json_open_object(&json, NULL);
	json_open_array(&json, "a");
	json_close_array(&json);
	json_open_array(&json, "b");
	json_put_uint(&json, NULL, 0);
	json_open_object(&json, NULL);
	json_put_bool(&json, "c", true);
	json_put_cstr(&json, "d", NULL);
	json_close_object(&json);
	json_put_plain(&json, NULL, STR(""));
	json_close_array(&json);
	json_put_str(&json, "e", STR("\"\0\xff"));
	json_close_object(&json);
	assert_string_equal(buf_cstr(&out), wanted);
	buf_free(&out);
}

static void
compact_has_no_spaces(void **state)
{
	(void)state;
	sample_check(0,
	    "{\"a\":[],\"b\":[0,{\"c\":true,\"d\":null},\"\"],\"e\":\"\\\"\\u0000\\ufffd\"}");
}

static void
only_the_outer_levels_are_spread(void **state)
{
	(void)state;
	sample_check(1,
	    "{\n"
	    "  \"a\": [],\n"
	    "  \"b\": [0, {\"c\": true, \"d\": null}, \"\"],\n"
	    "  \"e\": \"\\\"\\u0000\\ufffd\"\n"
	    "}");
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(compact_has_no_spaces),
	cmocka_unit_test(only_the_outer_levels_are_spread),
};

SUITE(json_writer, tests);
