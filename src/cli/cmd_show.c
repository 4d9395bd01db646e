/* pith show: prints records in full. */

#include "cli/batch.h"
#include "cli/card.h"
#include "record/canon.h"

struct show {
	const struct call *call;
	struct cache_entry cached;
	struct buf text;
	struct error error;
	enum status worst;
	size_t count; /* of records printed */
};

/*
 * A single bundle is printed byte for byte.  Several each end with a newline.
 */
static void
bundle_print(const struct show *show, const struct record *record)
{
	const struct call *call = show->call;

	if (record->level != LEVEL_BUNDLE)
		note(
		    "only the record is cached, so that is what follows; 'pith fetch' looks for its bundle");
	buf_add(&out, buf_str(&show->text));
	if ((call->count > 1 || strcmp(call->args[0], "-") == 0) &&
	    !str_ends_ci(buf_str(&show->text), "\n"))
		buf_add_byte(&out, '\n');
}

static enum status
state_print(struct show *show, const struct record *record)
{
	if (record->level != LEVEL_BUNDLE)
		return error_set(&show->error, STATUS_NOT_CACHED,
		    "only the record is cached, and it has no signed state; 'pith fetch' looks for its bundle");
	if (canon_write_member(
		&out, buf_str(&show->text), "state", &show->error) != STATUS_OK)
		return show->error.status;
	card_end();
	return STATUS_OK;
}

static enum status
document_print(
    struct show *show, const struct row *row, const struct checks *checks)
{
	const struct settings *settings = show->call->settings;
	enum status status;
	struct json_doc doc;

	if (settings->bundle) {
		bundle_print(show, row->record);
		return STATUS_OK;
	}
	if (settings->state)
		return state_print(show, row->record);
	status = json_doc_parse(&doc, buf_str(&show->text), &show->error);
	if (status == STATUS_OK && settings->json) {
		detail_print_json(row, doc.root, checks);
	} else if (status == STATUS_OK) {
		if (show->count++ > 0)
			card_end();
		detail_print(row, doc.root, checks);
	}
	json_doc_free(&doc);
	return status;
}

/* What is shown has been verified just now, not only when it was stored. */
static enum status
record_show(struct show *show, struct row row)
{
	struct cache *cache = show->call->store->cache;
	struct verdict verdict = { 0 };
	struct checks checks = { 0 };
	enum status status;

	if (cache_document(cache, &row.record->digest, &show->cached,
		&show->text, &show->error) != STATUS_OK)
		return show->error.status;
	if (checks_run(&checks, buf_str(&show->text),
		&show->call->settings->keys, &verdict,
		&show->error) == STATUS_OK) {
		row.record = verified_record(verdict.verified);
		status = document_print(show, &row, &checks);
	} else {
		status = cache_damaged(
		    cache, "a stored document does not verify", &show->error);
	}
	verified_free(verdict.verified);
	checks_free(&checks);
	output_maybe_flush();
	return status;
}

static void
result_show(const struct result *result, void *arg)
{
	struct show *show = arg;
	struct row row = row_from_result(result);

	if (result_report(result)) {
		enum status status = record_show(show, row);

		if (status == STATUS_OK)
			return;
		show->worst = status_worse(show->worst, status);
		say("%.*s: %s", STR_ARG(result->reference.input),
		    show->error.text);
		row = (struct row){ .input = row.input,
			.line = row.line,
			.alias = row.alias,
			.status = status,
			.error = show->error.text };
	}
	if (show->call->settings->json)
		row_print(&row);
}

static int
run(const struct call *call)
{
	struct show show = { .call = call };
	struct batch batch = {
		.kind = INPUTS_ALIASES, .visit = result_show, .arg = &show
	};

	if (call->settings->bundle && call->settings->state)
		return command_misused(
		    &command_show, "give --bundle or --state, not both");
	batch_run(&batch, call);
	buf_free(&show.cached.bytes);
	buf_free(&show.text);
	return status_exit_code(status_worse(batch.worst, show.worst));
}

const struct command command_show = {
	.name = "show",
	.arguments = "ALIAS...",
	.summary = "print records in full, with each check made on them",
	.examples = "show 2502.04063\nshow --bundle 2502.04063 > bundle.json",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
