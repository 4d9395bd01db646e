/* pith show: prints records in full. */

#include "cli/batch.h"
#include "cli/card.h"
#include "cli/detail.h"
#include "record/canon.h"

struct show {
	const struct call *call;
	struct cache_entry cached;
	struct buf text;
	struct checks checks;
	struct error error;
};

/* What is shown has been verified just now, not only when it was stored. */
static enum status
document_load(struct show *show, const struct digest *digest)
{
	struct cache *cache = show->call->store->cache;
	struct verdict verdict;

	if (cache_document(cache, digest, &show->cached, &show->text,
		&show->error) != STATUS_OK)
		return show->error.status;
	if (checks_run(&show->checks, buf_str(&show->text),
		&show->call->settings->keys, &verdict,
		&show->error) != STATUS_OK)
		return cache_damaged(
		    cache, "a stored document does not verify", &show->error);
	verified_free(verdict.verified);
	return STATUS_OK;
}

static enum status
state_print(struct show *show)
{
	if (show->cached.record.level != LEVEL_BUNDLE)
		return error_set(&show->error, STATUS_NOT_CACHED,
		    "only the record is held, and it has no signed state; "
		    "'pith fetch' looks for its bundle");
	if (canon_write_member(
		&out, buf_str(&show->text), "state", &show->error) != STATUS_OK)
		return show->error.status;
	card_end();
	return STATUS_OK;
}

static enum status
document_print(struct show *show, struct row *row)
{
	const struct settings *settings = show->call->settings;
	enum status status = STATUS_OK;
	struct json_doc doc;

	row->record = &show->cached.record;
	if (settings->bundle) {
		if (row->record->level != LEVEL_BUNDLE)
			note("only the record is held, so that is what "
			     "follows; 'pith fetch' looks for its bundle");
		buf_add(&out, buf_str(&show->text));
	} else if (settings->state) {
		status = state_print(show);
	} else if (settings->json) {
		row_open(row);
		checks_add_to_row(&show->checks);
		row_close();
	} else {
		card_print(row);
		if ((status = json_doc_parse(&doc, buf_str(&show->text),
			 &show->error)) == STATUS_OK)
			detail_print(row->record, doc.root, &show->checks);
		json_doc_free(&doc);
	}
	return status;
}

static void
result_show(const struct result *result, void *arg)
{
	struct show *show = arg;
	struct row row = row_from_result(result);

	if (result_report(result)) {
		show->error.status = document_load(show, &row.record->digest);
		if (show->error.status == STATUS_OK &&
		    (show->error.status = document_print(show, &row)) ==
			STATUS_OK)
			return;
		say("%.*s: %s", STR_ARG(result->reference.input),
		    show->error.text);
		row = (struct row){ .input = row.input,
			.alias = row.alias,
			.status = show->error.status,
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
	if (strcmp(call->args[0], "-") == 0)
		return command_misused(
		    &command_show, "show takes one alias, not a list");
	batch_run(&batch, call);
	buf_free(&show.cached.bytes);
	buf_free(&show.text);
	checks_free(&show.checks);
	return status_exit_code(status_worse(batch.worst, show.error.status));
}

const struct command command_show = {
	.name = "show",
	.arguments = "ALIAS",
	.summary = "print a record in full, with each check made on it",
	.examples = "show 2502.04063\nshow --bundle 2502.04063 > bundle.json",
	.least = 1,
	.most = 1,
	.run = run,
};
