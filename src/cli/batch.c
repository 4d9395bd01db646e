#include <inttypes.h>

#include "base/text.h"
#include "cli/batch.h"
#include "cli/output.h"
#include "cli/progress.h"

/* A queue this long at arXiv, in a list this long, is worth a word. */
#define ARXIV_QUEUE_NOTED 4
#define ARXIV_LIST_NOTED 10

/* Entries read before the resolver gets a turn. */
#define READ_AHEAD 256

struct run {
	struct batch *batch;
	const struct call *call;
	struct inputs inputs;
	struct resolver *resolver;
	struct progress progress;
	uint64_t total; /* 0 if it cannot be known */
	bool counted, arxiv_noted;
};

static uint64_t
total_get(struct run *run)
{
	if (!run->counted)
		run->total = inputs_count(&run->inputs);
	run->counted = true;
	return run->total;
}

static void
results_deliver(struct run *run)
{
	struct batch *batch = run->batch;
	const struct result *result;

	while (
	    !interrupted() && (result = resolver_take(run->resolver)) != NULL) {
		batch->count++;
		batch->worst = status_worse(batch->worst, result->error.status);
		batch->visit(result, batch->arg);
	}
}

static void
arxiv_wait_note(struct run *run)
{
	int64_t interval = run->call->settings->resolver.sources.arxiv_interval;
	unsigned jobs = run->call->settings->resolver.net.jobs;
	char time[DURATION_SIZE];
	uint64_t left;

	if (run->arxiv_noted || interval == 0 ||
	    resolver_at_arxiv(run->resolver) <
		(jobs < ARXIV_QUEUE_NOTED ? jobs : ARXIV_QUEUE_NOTED))
		return;
	run->arxiv_noted = true;
	left = total_get(run) > run->batch->count
	    ? run->total - run->batch->count
	    : resolver_pending(run->resolver);
	if (left >= ARXIV_LIST_NOTED)
		note("arXiv is asked for each paper's number, once every %g s: "
		     "the %" PRIu64
		     " inputs %s may take %s; 'pith index' avoids this wait",
		    (double)interval / SECOND, left,
		    run->total > 0 ? "left" : "read so far",
		    duration_format((int64_t)left * interval, time));
}

/* Submits entries until that would mean waiting.  Returns why it stopped. */
static enum inputs_step
entries_submit(struct run *run)
{
	enum inputs_step step = INPUTS_ENTRY;
	struct reference entry;

	for (size_t ahead = 0; ahead < READ_AHEAD && step == INPUTS_ENTRY &&
	     !interrupted() && resolver_pending(run->resolver) < LIMIT_WINDOW;
	     ahead++) {
		step = inputs_next(&run->inputs, &entry);
		if (step == INPUTS_READ)
			store_recheck(run->call->store);
		if (step != INPUTS_ENTRY)
			break;
		resolver_submit(run->resolver, &entry, run->inputs.file);
	}
	return step;
}

void
batch_run(struct batch *batch, const struct call *call)
{
	struct run run = { .batch = batch, .call = call };
	enum inputs_step step = INPUTS_READ;

	run.inputs = (struct inputs){ .kind = batch->kind,
		.args = call->args,
		.count = call->count,
		.column = call->settings->column };
	run.resolver = resolver_new(
	    &call->settings->resolver, call->store, &call->settings->keys);
	if (batch->progress)
		progress_start(&run.progress, "done");
	while (!interrupted() &&
	    (step != INPUTS_END || resolver_pending(run.resolver) > 0)) {
		bool has_input;

		step = entries_submit(&run);
		has_input = (step == INPUTS_ENTRY || step == INPUTS_READ) &&
		    resolver_pending(run.resolver) < LIMIT_WINDOW;
		if (step == INPUTS_STARVED ||
		    resolver_pending(run.resolver) > 0) {
			/* Whoever feeds us may be waiting for these answers. */
			if (!has_input)
				output_flush();
			resolver_wait(run.resolver,
			    step == INPUTS_STARVED ? run.inputs.fd : -1,
			    !has_input);
			results_deliver(&run);
			arxiv_wait_note(&run);
		}
		if (progress_is_due(&run.progress))
			progress_draw(&run.progress, batch->count, batch->count,
			    total_get(&run));
	}
	output_flush();
	batch->complete = !interrupted() && !run.inputs.incomplete;
	resolver_free(run.resolver);
	inputs_close(&run.inputs);
}

void
result_add_place(const struct result *result, struct buf *to)
{
	if (result->reference.line > 0)
		buf_printf(to, "%s:%lu: ", input_name(result->file),
		    result->reference.line);
}

static void
doubts_say(const struct result *result, const char *who)
{
	static bool link_noted;

	if (result->stale)
		say("warning: %s: the cached answer is stale, as it could not "
		    "be refreshed: %s",
		    who, result->error.text);
	if (result->bundle_failed)
		say("warning: %s: only the record is held, as its bundle could "
		    "not be had: %s",
		    who, result->error.text);
	if (result->lookup.cached->record.title_unhashed)
		say("warning: %s: " TITLE_UNHASHED, who);
	if (result->lookup.match == MATCH_ARXIV_METADATA && !link_noted) {
		note("%s: " LINK_UNSIGNED
		     "; so is that of any other publisher's DOI found through "
		     "the index",
		    who);
		link_noted = true;
	}
}

bool
result_report(const struct result *result)
{
	bool ok = result->error.status == STATUS_OK;
	bool repaired = result->reference.kind == REFERENCE_ALIAS &&
	    result->reference.alias.repaired;
	struct buf who = { 0 }, alias = { 0 };

	if (ok && !repaired && !result->stale && !result->bundle_failed &&
	    !result->lookup.cached->record.title_unhashed &&
	    result->lookup.match != MATCH_ARXIV_METADATA)
		return true;
	result_add_place(result, &who);
	text_add_visible(&who, str_quotable(result->reference.input));
	if (repaired) {
		alias_format(&result->reference.alias, &alias);
		note("%s: repaired characters that came from a PDF, and read "
		     "it as %s",
		    buf_cstr(&who), buf_cstr(&alias));
	}
	if (ok)
		doubts_say(result, buf_cstr(&who));
	else
		say("%s: %s", buf_cstr(&who), result->error.text);
	buf_free(&who);
	buf_free(&alias);
	return ok;
}
