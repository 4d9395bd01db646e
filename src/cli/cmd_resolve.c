/* pith resolve: looks aliases up, and prints a card or a row for each. */

#include "cli/batch.h"
#include "cli/card.h"

struct printer {
	const struct settings *settings;
	bool started;
};

static void
result_print(const struct result *result, void *arg)
{
	struct printer *printer = arg;
	const struct settings *settings = printer->settings;
	struct row row = row_from_result(result);
	bool ok = result_report(result);

	if (settings->json) {
		row_print(&row);
	} else if (settings->fields != NULL) {
		fields_print(&row, settings->fields);
	} else if (ok) {
		if (printer->started)
			card_end();
		printer->started = true;
		card_print(&row);
	}
}

static int
run(const struct call *call)
{
	struct printer printer = { call->settings, false };
	struct batch batch = {
		.kind = INPUTS_ALIASES, .visit = result_print, .arg = &printer
	};
	struct error err;

	if (call->settings->fields != NULL && call->settings->json)
		return command_misused(
		    &command_resolve, "give --field or --json, not both");
	if (fields_check(call->settings->fields, &err) != STATUS_OK)
		return say_error(&err);
	batch_run(&batch, call);
	return status_exit_code(batch.worst);
}

const struct command command_resolve = {
	.name = "resolve",
	.arguments = "ALIAS...",
	.summary = "look a paper up; on a miss fetch, verify and cache it",
	.examples =
	    "resolve 2502.04063\n"
	    "resolve https://doi.org/10.48550/arXiv.2502.04063 pith:S7LOMCDF\n"
	    "resolve --field pith_number,title - < ids.txt",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
