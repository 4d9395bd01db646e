/* Whatever alias_parse accepts is well formed, and reads back as itself. */

#include "alias/alias.h"
#include "base/text.h"
#include "fuzz.h"

static void
check_value(const struct alias *alias)
{
	struct str value = alias_value(alias);

	REQUIRE(strlen(alias->value) == alias->len && is_utf8(value));
	REQUIRE(arxiv_id_is_normal(value) == (alias->kind == ALIAS_ARXIV));
	REQUIRE(doi_starts(value) == (alias->kind == ALIAS_DOI));
	REQUIRE(alias->version == 0 || alias->kind == ALIAS_ARXIV);
	if (alias->kind != ALIAS_NUMBER) {
		REQUIRE(alias->year == 0 && !alias->labelled);
		return;
	}
	REQUIRE(value.len <= NUMBER_LENGTH);
	for (size_t i = 0; i < value.len; i++)
		REQUIRE(number_char_value(value.ptr[i]) >= 0);
}

/* Unless they were encoded, an id's digits stand in the text just so. */
static void
check_digits(struct str text, const struct alias *alias)
{
	struct str digits = alias_value(alias);

	if (alias->kind != ALIAS_ARXIV || !text_is_ascii(text) ||
	    str_find_byte(text, '%') < text.len ||
	    str_find_ci(text, "danainfo") < text.len)
		return;
	while (!ascii_is_digit(digits.ptr[0]))
		digits = str_skip(digits, 1);
	REQUIRE(str_find(text, digits) < text.len);
}

static void
check_round_trip(const struct alias *alias)
{
	struct buf normal = { 0 };
	struct alias again;
	struct error err;

	alias_format(alias, &normal);
	REQUIRE(alias_parse(buf_str(&normal), &again, &err) == STATUS_OK);
	REQUIRE(again.kind == alias->kind && again.year == alias->year &&
	    again.version == alias->version && !again.repaired);
	REQUIRE(str_eq(alias_value(&again), alias_value(alias)));
	buf_free(&normal);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str text = str_make(data, size);
	struct alias alias;
	struct error err = { 0 };

	if (alias_parse(text, &alias, &err) != STATUS_OK) {
		REQUIRE(err.status == STATUS_INVALID && err.text[0] != '\0');
		return 0;
	}
	REQUIRE(!alias_is_blank(text) && is_utf8(text));
	check_value(&alias);
	check_digits(text, &alias);
	check_round_trip(&alias);
	return 0;
}
