#include "cli/checks.h"
#include "base/text.h"
#include "cli/output.h"

static const struct {
	const char *name;
	enum style style;
} results[] = {
	[CHECK_PASSED] = { "ok", STYLE_GOOD },
	[CHECK_NOTE] = { "note", STYLE_DIM },
	[CHECK_WARNING] = { "warning", STYLE_DOUBT },
};

static void
on_check(enum check_result result, const char *text, void *arg)
{
	struct checks *checks = arg;

	pack_uint(&checks->lines, result);
	pack_str(&checks->lines, str_from(text));
}

static void
on_event(bool valid, void *arg)
{
	buf_add_byte(&((struct checks *)arg)->invalid, (char)!valid);
}

enum status
checks_run(struct checks *checks, struct str text, const struct keyring *keys,
    struct verdict *verdict, struct error *err)
{
	struct verify_observer observer = { on_check, on_event, checks };
	enum status status =
	    document_verify(text, keys, &observer, verdict, err);

	checks->creation = verdict->creation;
	return status;
}

void
checks_free(struct checks *checks)
{
	buf_free(&checks->lines);
	buf_free(&checks->invalid);
}

void
checks_print(const struct checks *checks)
{
	for (struct unpack in = { buf_str(&checks->lines), false };
	     in.rest.len > 0;) {
		uint64_t result = unpack_uint(&in);

		output_style(results[result].style);
		buf_printf(&out, "  %-8s", results[result].name);
		output_style(STYLE_PLAIN);
		text_add_visible(&out, unpack_str(&in));
		buf_add_byte(&out, '\n');
	}
}

void
checks_add_to_row(const struct checks *checks)
{
	buf_add(&out, STR(",\"checks\":["));
	for (struct unpack in = { buf_str(&checks->lines), false };
	     in.rest.len > 0;) {
		buf_printf(&out, "{\"result\":\"%s\",\"check\":",
		    results[unpack_uint(&in)].name);
		text_add_json(&out, unpack_str(&in));
		buf_add_cstr(&out, in.rest.len > 0 ? "}," : "}");
	}
	buf_add_byte(&out, ']');
}
