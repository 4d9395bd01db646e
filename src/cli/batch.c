/*
 * Feeds a command's inputs to the resolver and its results to the command, and
 * says on standard error what every command says of a result.
 */

#include <inttypes.h>

#include "base/text.h"
#include "cli/batch.h"
#include "cli/output.h"

/*
 * When this many inputs wait for arXiv, in a list this long, the user is told
 * of the index.
 */
#define ARXIV_QUEUE_NOTED 4
#define ARXIV_LIST_NOTED 10

/* Entries read before the resolver gets a turn. */
#define READ_AHEAD 64

/* As a result's file, it marks one of an entry's further identifiers. */
static const char other_id[] = "";

struct batch_state {
	struct batch *batch;
	const struct call *call;
	struct inputs inputs;
	struct resolver *resolver;
	uint64_t total; /* 0 if it cannot be known */
	bool counted, arxiv_noted;
	bool starved; /* it has waited for input */
};

static uint64_t
total_get(struct batch_state *run)
{
	if (!run->counted)
		run->total = inputs_count(&run->inputs);
	run->counted = true;
	return run->total;
}

static void
results_deliver(struct batch_state *run)
{
	struct batch *batch = run->batch;
	const struct result *result;

	while (
	    !interrupted() && (result = resolver_next(run->resolver)) != NULL) {
		if (batch->visit_other != NULL && result->file == other_id) {
			batch->visit_other(result, batch->arg);
			continue;
		}
		batch->count++;
		batch->worst = status_worse(batch->worst, result->error.status);
		batch->visit(result, batch->arg);
	}
}

/* A refresh asks arXiv whatever the index says. */
static const char *
arxiv_wait_advice(const struct call *call)
{
	const struct resolver_options *wanted = &call->settings->resolver;

	if (wanted->refresh || wanted->max_age >= 0)
		return "; with --arxiv off, only the registry is asked";
	return index_is_loaded(call->store->index)
	    ? ""
	    : "; 'pith index' avoids this wait";
}

static void
arxiv_wait_note(struct batch_state *run)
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
		note(
		    "arXiv is asked for each paper's number, once every %g s: the %" PRIu64
		    " inputs %s may take %s%s",
		    (double)interval / SECOND, left,
		    run->total > 0 ? "left" : "read so far",
		    duration_format((int64_t)left * interval, time),
		    arxiv_wait_advice(run->call));
}

static bool
window_has_room(const struct batch_state *run)
{
	return resolver_pending(run->resolver) < LIMIT_WINDOW;
}

/* One entry may have more identifiers than the window has room for. */
static void
reference_submit(struct batch_state *run, const struct reference *reference,
    const char *file)
{
	while (!window_has_room(run) && !interrupted()) {
		resolver_wait(run->resolver, -1, true);
		results_deliver(run);
	}
	if (window_has_room(run))
		resolver_submit(run->resolver, reference, file);
}

static void
other_ids_submit(struct batch_state *run, const struct reference *entry)
{
	struct str ids = entry->ids, field;
	struct reference other;
	struct alias alias;

	while (reference_next_id(&ids, &field, &alias))
		if (alias.kind != entry->alias.kind ||
		    !str_eq(alias_value(&alias), alias_value(&entry->alias))) {
			reference_init(&other, REFERENCE_ALIAS, field);
			alias_copy(&other.alias, &alias);
			reference_submit(run, &other, other_id);
		}
}

/* Submits entries until that would mean waiting.  Returns why it stopped. */
static enum inputs_step
entries_submit(struct batch_state *run)
{
	enum inputs_step step = INPUTS_ENTRY;
	struct reference entry;

	for (size_t ahead = 0;
	     ahead < READ_AHEAD && !interrupted() && window_has_room(run) &&
	     (step = inputs_next(&run->inputs, &entry)) == INPUTS_ENTRY;
	     ahead++) {
		if (run->batch->visit_other != NULL &&
		    entry.kind == REFERENCE_ALIAS && entry.text.ptr == NULL)
			other_ids_submit(run, &entry);
		reference_submit(run, &entry, run->inputs.file);
	}
	if (step == INPUTS_READ)
		resolver_recheck(run->resolver, run->starved);
	if (step != INPUTS_ENTRY)
		run->starved = step == INPUTS_STARVED;
	return step;
}

void
batch_run(struct batch *batch, const struct call *call)
{
	struct batch_state run = { .batch = batch, .call = call };
	enum inputs_step step = INPUTS_READ;

	run.inputs = (struct inputs){ .kind = batch->kind,
		.args = call->args,
		.count = call->count,
		.search = call->store->search,
		.column = call->settings->column,
		.encoding = call->settings->encoding,
		.titles = call->settings->title };
	run.resolver = resolver_new(
	    &call->settings->resolver, call->store, &call->settings->keys);
	if (batch->progress)
		progress_start("done");
	while (!interrupted() &&
	    (step != INPUTS_END || resolver_pending(run.resolver) > 0)) {
		bool has_input;

		step = entries_submit(&run);
		has_input = (step == INPUTS_ENTRY || step == INPUTS_READ) &&
		    window_has_room(&run);
		if (step == INPUTS_STARVED ||
		    resolver_pending(run.resolver) > 0) {
			if (batch->idle != NULL &&
			    resolver_pending(run.resolver) == 0)
				batch->idle(batch->arg);
			/* Whoever feeds us may be waiting for these answers. */
			if (!has_input)
				output_flush();
			resolver_wait(run.resolver,
			    step == INPUTS_STARVED ? run.inputs.fd : -1,
			    !has_input);
			results_deliver(&run);
			arxiv_wait_note(&run);
		}
		if (progress_is_due())
			progress_update(
			    batch->count, batch->count, total_get(&run));
	}
	output_flush();
	batch->complete = !interrupted() && !run.inputs.incomplete;
	resolver_free(run.resolver);
	inputs_close(&run.inputs);
}

void
batch_run_cached(
    struct batch *batch, const struct call *call, const char *advice)
{
	struct resolver_options *resolver = &call->settings->resolver;
	struct call items = *call;

	items.args++;
	items.count--;
	resolver->sources.offline = true;
	resolver->sources.mirror_count = 0;
	resolver->max_age = -1;
	resolver->advice = advice;
	batch_run(batch, &items);
}

void
result_add_place(const struct result *result, struct buf *to)
{
	if (result->reference.line > 0)
		buf_printf(to, "%s:%lu: ", input_name(result->file),
		    result->reference.line);
}

/* Each kind of unsigned link is noted once in a run. */
static bool
link_needs_note(enum match match, bool noting)
{
	static unsigned noted;
	bool needed = match_note(match) != NULL && !(noted & 1U << match);

	noted |= (unsigned)noting << match;
	return needed;
}

static void
doubts_say(const struct result *result, const char *who)
{
	enum match match = result->lookup.match;
	const char *via = result->identity.via;

	if (result->stale)
		say("warning: %s: the answer is stale, as it could not be confirmed: %s",
		    who, result->error.text);
	if (result->bundle_failed)
		say("warning: %s: only the record is cached, as its bundle could not be had: %s",
		    who, result->error.text);
	if (result->lookup.cached->record.title_unhashed)
		say("warning: %s: " TITLE_UNHASHED, who);
	if (link_needs_note(match, true))
		note("%s: %s%s%s%s", who, match_note(match),
		    via != NULL ? " (via " : "", via != NULL ? via : "",
		    via != NULL ? ")" : "");
}

static void
failure_say(const struct result *result, const char *who)
{
	static bool skip_noted;
	const struct identity *identity = &result->identity;

	if (!result->skipped)
		say("%s: %s", who, result->error.text);
	else if (!skip_noted)
		say("%s: not asked for, as the cache takes no more; nor is any later input that needs a download",
		    who);
	skip_noted |= result->skipped;
	for (size_t i = 0; i < identity->suggestion_count; i++)
		say("%s: did you mean arXiv:%.*s, \"%.*s\"?", who,
		    STR_ARG(identity->suggestions[i]->arxiv),
		    STR_ARG(identity->suggestions[i]->title));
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
	    !link_needs_note(result->lookup.match, false))
		return true;
	result_add_place(result, &who);
	text_add_visible(&who, str_quotable(result->reference.input));
	if (repaired) {
		alias_format(&result->reference.alias, &alias);
		note(
		    "%s: repaired characters that came from a PDF, and read it as %s",
		    buf_cstr(&who), buf_cstr(&alias));
	}
	if (ok)
		doubts_say(result, buf_cstr(&who));
	else
		failure_say(result, buf_cstr(&who));
	buf_free(&who);
	buf_free(&alias);
	return ok;
}
