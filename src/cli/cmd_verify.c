/* pith verify: checks documents, and stores nothing. */

#include "cli/card.h"
#include "cli/command.h"
#include "cli/documents.h"

struct verify {
	const struct settings *settings;
	enum status worst;
	uint64_t count;
};

static void
verdict_print(
    const struct row *row, const struct checks *checks, const char *place)
{
	char number[NUMBER_FULL_SIZE];

	output_style(STYLE_BOLD);
	output_printf("%s", place);
	output_style(STYLE_PLAIN);
	card_end();
	checks_print(checks);
	output_style(row->record != NULL ? STYLE_GOOD : STYLE_BAD);
	if (row->record != NULL)
		output_printf("  verified at level %s: %s",
		    level_name(row->record->level),
		    record_number(row->record, number));
	else
		output_printf("  FAILED  %s",
		    row->status == STATUS_REJECTED ? "rejected" : "not read");
	output_style(STYLE_PLAIN);
	card_end();
}

static void
document_check(const struct document *document, void *arg)
{
	struct verify *verify = arg;
	struct row row = { .input = str_from(document->path),
		.line = document->line,
		.origin = str_from(document->path),
		.match = MATCH_RECORD };
	struct verdict verdict = { 0 };
	struct checks checks = { 0 };
	struct buf place = { 0 };
	struct error err;

	if (document->error != NULL)
		row.status = (err = *document->error).status;
	else
		row.status = checks_run(&checks, document->text,
		    &verify->settings->keys, &verdict, &err);
	if (row.status == STATUS_OK)
		row.record = verified_record(verdict.verified);
	else
		row.error = err.text;
	document_add_place(document->path, document->line, &place);
	if (verify->settings->json) {
		checks_put(row_open(&row), &checks);
		row_close();
	} else if (document->error == NULL) {
		verdict_print(&row, &checks, buf_cstr(&place));
	}
	if (row.error != NULL)
		say("%s: %s", buf_cstr(&place), row.error);
	verify->worst = status_worse(verify->worst, row.status);
	verify->count++;
	verified_free(verdict.verified);
	checks_free(&checks);
	buf_free(&place);
}

static int
run(const struct call *call)
{
	struct verify verify = { .settings = call->settings };
	struct documents documents = { .visit = document_check,
		.arg = &verify };

	for (size_t i = 0; i < call->count; i++)
		documents_read(&documents, call->args[i]);
	documents_free(&documents);
	return verify.count > 0 ? status_exit_code(verify.worst)
				: documents_none_found();
}

const struct command command_verify = {
	.name = "verify",
	.arguments = "FILE...",
	.summary = "check signed documents, and store nothing",
	.examples = "verify bundle.json",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
