/* pith check: prints what is wrong with a bibliography, and may mend it. */

#include <inttypes.h>

#include "base/text.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "cli/fix.h"
#include "cli/problems.h"
#include "cli/progress.h"
#include "match/ranking.h"
#include "match/words.h"

struct checking {
	bool json;
	bool brief; /* list only the entries that need action */
	struct index *index;
	struct checker checker;
	struct fix *fix; /* NULL without --fix */
	uint64_t entries, verdicts[VERDICTS], errors, notes;
	enum status worst;
};

static void
entry_print_json(
    const struct checker *checker, const struct reference *reference)
{
	struct json_writer *json = row_open(&checker->row);
	struct str title = reference->title;

	/* Of running text, the part that was taken for a title. */
	if (checker->verdict == VERDICT_TITLE_MISMATCH)
		reference_titles(reference, &title, 1);
	json_put_str(json, "key", reference->key);
	json_put_cstr(json, "verdict", verdict_name(checker->verdict));
	json_put_str(json, "cited_title", title);
	json_open_array(json, "problems");
	for (enum problem i = 0; i < PROBLEMS; i++) {
		if (checker->problems[i].len == 0)
			continue;
		json_open_object(json, NULL);
		json_put_cstr(json, "kind", problem_name(i));
		json_put_cstr(json, "level", problem_level(i));
		json_put_str(json, "message", buf_str(&checker->problems[i]));
		json_close_object(json);
	}
	json_close_array(json);
	json_open_array(json, "notes");
	for (struct str rest = buf_str(&checker->remarks); rest.len > 0;)
		json_put_str(json, NULL, str_cut(&rest, '\0'));
	for (enum problem i = PROBLEM_NEWER_VERSION; i < PROBLEMS; i++)
		if (checker->problems[i].len > 0)
			json_put_str(
			    json, NULL, buf_str(&checker->problems[i]));
	json_close_array(json);
	row_close();
}

static void
verdict_print(const struct checking *c, const struct result *result)
{
	const struct checker *checker = &c->checker;
	enum entry_verdict verdict = checker->verdict;

	output_printf("%.*s: ", (int)checker->place.len, checker->place.ptr);
	output_style(verdict >= VERDICT_TITLE_MISMATCH ? STYLE_BAD
		: verdict == VERDICT_MATCH && checker->errors == 0
		? STYLE_GOOD
		: STYLE_DOUBT);
	buf_add_cstr(&out, verdict_name(verdict));
	output_style(STYLE_PLAIN);
	if (checker->problems[PROBLEM_IDENTIFIER_CONFLICT].len > 0) {
		/* The problem's own line says why. */
	} else if (verdict == VERDICT_UNRESOLVED) {
		/* With no key, the input has named the entry already. */
		if (result->reference.key.len > 0)
			output_printf(
			    ": %.*s", STR_ARG(result->reference.input));
		output_printf(": %s", checker->row.error);
	} else if (checker->row.record != NULL) {
		buf_add(&out, STR(", compared with "));
		card_add_source(checker->row.record);
	} else if (result->arxiv.len > 0) {
		output_printf(
		    ": it is arXiv:%.*s, whose record could not be had",
		    STR_ARG(result->arxiv));
	} else if (verdict == VERDICT_NOT_COVERED) {
		output_printf(": nothing here maps %s to a record%s",
		    result->reference.alias.value,
		    index_is_loaded(c->index) ? "" : "; 'pith index' may");
	}
	buf_add_byte(&out, '\n');
}

/* Beside the signed title it is left as written, as markup may be the fault. */
static void
cited_print(struct str title, bool as_written)
{
	struct buf plain = { 0 };

	words_add_plain(&plain, title);
	card_line("cited", as_written ? title : buf_str(&plain));
	buf_free(&plain);
}

static void
entry_print(const struct checking *c, const struct result *result)
{
	const struct checker *checker = &c->checker;
	bool mismatch = checker->verdict == VERDICT_TITLE_MISMATCH;
	struct str title;

	verdict_print(c, result);
	if ((mismatch || checker->problems[PROBLEM_SIMILAR_TITLE].len > 0 ||
		checker->problems[PROBLEM_UNKNOWN_TITLE].len > 0 ||
		checker->problems[PROBLEM_DOI_TITLE].len > 0) &&
	    reference_titles(&result->reference, &title, 1) > 0)
		cited_print(title, mismatch);
	if (mismatch)
		card_line("verified", checker->row.record->title);
	for (enum problem i = 0; i < PROBLEMS; i++)
		card_line(problem_level(i), buf_str(&checker->problems[i]));
	for (struct str rest = buf_str(&checker->remarks);
	     rest.len > 0 && (!c->brief || mismatch || result->stale);)
		card_line("note", str_cut(&rest, '\0'));
	output_maybe_flush();
}

static void
other_note(const struct result *result, void *arg)
{
	struct checking *c = arg;

	checker_add_other(&c->checker, result);
}

static void
entry_check(const struct result *result, void *arg)
{
	struct checking *c = arg;
	const struct checker *checker = &c->checker;
	bool failed;

	checker_entry(&c->checker, result);
	failed = checker->verdict >= VERDICT_TITLE_MISMATCH;
	c->entries++;
	c->verdicts[checker->verdict]++;
	c->errors += checker->errors;
	c->notes += checker->notes;
	if (failed)
		c->worst = status_worse(c->worst,
		    status_worse(result->error.status, STATUS_NOT_FOUND));
	if (c->fix != NULL)
		fix_add(c->fix, checker, result);
	/* No line means that the file as a whole is unusable. */
	if (result->reference.line == 0)
		result_report(result);
	if (c->brief && !failed && !result->stale &&
	    checker->errors + checker->notes == 0)
		return;
	if (c->json)
		entry_print_json(checker, &result->reference);
	else if (result->reference.line > 0)
		entry_print(c, result);
}

static void
totals_say(const struct checking *c)
{
	struct buf totals = { 0 };

	for (enum entry_verdict verdict = 0; verdict < VERDICTS; verdict++)
		if (c->verdicts[verdict] > 0)
			buf_printf(&totals, "%s %" PRIu64 " %s",
			    totals.len > 0 ? "," : ":", c->verdicts[verdict],
			    verdict_name(verdict));
	if (c->errors + c->notes > 0)
		buf_printf(&totals, "; %" PRIu64 " error%s, %" PRIu64 " note%s",
		    c->errors, plural(c->errors), c->notes, plural(c->notes));
	note("%" PRIu64 " checked%s", c->entries, buf_cstr(&totals));
	buf_free(&totals);
}

static int
run(const struct call *call)
{
	struct settings *settings = call->settings;
	struct checking c = { .json = settings->json,
		.index = call->store->index,
		.brief = !settings->verbose &&
		    (settings->problems ||
			(output_is_terminal() && !settings->json)) };
	struct batch batch = { .kind = INPUTS_BIBLIOGRAPHIES,
		.progress = true,
		.visit = entry_check,
		.visit_other = other_note,
		.arg = &c };
	struct error err;

	if (settings->fix && (c.fix = fix_new(call, &err)) == NULL)
		return say_error(&err);
	settings->resolver.other_version = true;
	settings->resolver.review = true;
	/* Only arXiv's metadata lists the publisher's DOI. */
	settings->resolver.authors = settings->fix;
	batch_run(&batch, call);
	totals_say(&c);
	if (c.fix != NULL && !interrupted())
		c.worst = status_worse(c.worst, fix_write(c.fix));
	if (settings->strict && c.errors > 0)
		c.worst = status_worse(c.worst, STATUS_NOT_FOUND);
	fix_free(c.fix);
	checker_free(&c.checker);
	return status_exit_code(c.worst);
}

const struct command command_check = {
	.name = "check",
	.arguments = "FILE...",
	.summary = "compare a bibliography with the signed records",
	.examples =
	    "check refs.bib\ncheck --strict --problems paper.bbl\ncheck --fix refs.bib",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
