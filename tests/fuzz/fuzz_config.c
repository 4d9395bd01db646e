/* The configuration file: each setting, written out again, reads the same. */

#include "base/buf.h"
#include "cli/settings.h"
#include "fuzz.h"

static bool
holds(struct str s, char c)
{
	return str_find_byte(s, c) < s.len;
}

static void
setting_check(struct str name, struct str value)
{
	/* A value with both kinds of quote can only have been bare. */
	const char *quote = !holds(value, '"') ? "\""
	    : !holds(value, '\'')              ? "'"
					       : "";
	struct config again = { 0 };
	struct buf text = { 0 };
	struct error err;

	REQUIRE(name.len > 0 && value.ptr != NULL);
	buf_printf(&text, "\n%.*s = %s%.*s%s # why", (int)name.len, name.ptr,
	    quote, (int)value.len, value.ptr, quote);
	again.rest = buf_str(&text);
	REQUIRE(config_next(&again, &err) == STATUS_OK);
	REQUIRE(str_eq(again.name, name) && str_eq(again.value, value));
	REQUIRE(again.line == 2 && again.rest.len == 0);
	buf_free(&text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct config config = { .rest = str_make(data, size) };
	struct error err;

	while (config_next(&config, &err) == STATUS_OK) {
		if (config.name.ptr == NULL) {
			REQUIRE(config.rest.len == 0);
			return 0;
		}
		setting_check(config.name, config.value);
	}
	REQUIRE(err.status == STATUS_INVALID);
	REQUIRE(config.line >= 1 && config.line <= size);
	return 0;
}
