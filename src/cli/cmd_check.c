/* pith check: prints what is wrong with a bibliography, and may fix it. */

#include <inttypes.h>

#include "check/check.h"
#include "cli/batch.h"
#include "cli/card.h"
#include "match/words.h"

struct totals {
	uint64_t entries, verdicts[VERDICTS], errors, notes;
	uint64_t confirmed, found_nowhere, unchecked;
};

struct checking {
	bool json;
	bool brief;   /* list only the entries that need action */
	bool several; /* files, which then get totals of their own */
	struct index *index;
	struct checker checker;
	struct fix *fix;  /* NULL without --fix */
	const char *file; /* that the last entry came from */
	struct totals of_file, of_run;
	enum status worst;
};

static void
entry_print_json(const struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct row row = row_from_result(result);
	struct str title = checker->verdict == VERDICT_TITLE_MISMATCH
	    ? checker->judgement.cited_title
	    : reference->title;
	struct json_writer *json;

	if (checker->record != NULL)
		row.record = checker->record;
	row.arxiv = result->arxiv;
	row.error = checker->error;
	row.confirmed_by = checker->confirmed_by;
	row.suggests = true;
	json = row_open(&row);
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
	output_style(checker->status != STATUS_OK ? STYLE_BAD
		: verdict == VERDICT_MATCH        ? STYLE_GOOD
						  : STYLE_DOUBT);
	buf_add_cstr(&out, verdict_name(verdict));
	output_style(STYLE_PLAIN);
	if (verdict == VERDICT_UNRESOLVED && !checker->misdescribes) {
		/* With no key, the input has named the entry already. */
		if (result->reference.key.len > 0)
			output_printf(
			    ": %.*s", STR_ARG(result->reference.input));
		output_printf(": %s", checker->error);
	} else if (checker->record != NULL) {
		buf_add(&out, STR(", compared with "));
		card_add_source(checker->record);
	} else if (checker->name.len > 0) {
		output_printf(": it is %.*s, whose record could not be had",
		    STR_ARG(buf_str(&checker->name)));
	} else if (verdict == VERDICT_NOT_COVERED &&
	    checker->confirmed_by == NULL) {
		output_printf(": nothing here maps %s to a record%s",
		    result->reference.alias.value,
		    index_is_loaded(c->index) ? "" : "; 'pith index' may");
	}
	if (checker->confirmed_by != NULL)
		output_printf(
		    ", confirmed by %s", catalog_label(checker->confirmed_by));
	buf_add_byte(&out, '\n');
}

/* Beside a signed title, the markup is left in: it may be what differs. */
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
	const struct buf *problems = checker->problems;
	bool mismatch = checker->verdict == VERDICT_TITLE_MISMATCH;
	struct str title = reference_title(&result->reference);

	verdict_print(c, result);
	if (mismatch)
		cited_print(checker->judgement.cited_title, true);
	else if (problems[PROBLEM_REWORDED].len > 0 ||
	    problems[PROBLEM_SIMILAR_TITLE].len > 0 ||
	    problems[PROBLEM_UNKNOWN_TITLE].len > 0 ||
	    problems[PROBLEM_DOI_TITLE].len > 0)
		cited_print(
		    title.len > 0 ? title : result->reference.text, false);
	if (mismatch)
		card_line("verified", checker->record->title);
	for (enum problem i = 0; i < PROBLEMS; i++)
		card_line(problem_level(i), buf_str(&problems[i]));
	for (struct str rest = buf_str(&checker->remarks);
	     rest.len > 0 && (!c->brief || mismatch || result->stale);)
		card_line("note", str_cut(&rest, '\0'));
	output_maybe_flush();
}

static void
totals_count(struct totals *totals, const struct checker *checker)
{
	totals->entries++;
	totals->verdicts[checker->verdict]++;
	totals->errors += checker->errors;
	totals->notes += checker->notes;
	totals->confirmed += checker->confirmed_by != NULL;
	totals->found_nowhere += checker->found_nowhere;
	totals->unchecked += checker->problems[PROBLEM_UNCHECKED].len > 0;
}

/* Appends "; 3 match" or the like, unless count is 0.  Later ones get ", ". */
static void
total_add(
    struct buf *line, const char **before, uint64_t count, const char *what)
{
	if (count == 0)
		return;
	buf_printf(line, "%s%" PRIu64 " %s", *before, count, what);
	*before = ", ";
}

/* file is NULL for the totals of the whole run. */
static void
totals_say(const struct totals *totals, const char *file)
{
	struct buf line = { 0 };
	const char *before = ": ";

	if (file != NULL)
		buf_printf(&line, "%s: ", input_name(file));
	buf_printf(&line, "%" PRIu64 " checked", totals->entries);
	for (enum entry_verdict i = 0; i < VERDICTS; i++)
		total_add(&line, &before, totals->verdicts[i], verdict_name(i));
	before = "; ";
	total_add(&line, &before, totals->confirmed, "confirmed by a catalog");
	total_add(&line, &before, totals->found_nowhere, "found nowhere");
	total_add(&line, &before, totals->unchecked, "unchecked");
	if (totals->errors + totals->notes > 0)
		buf_printf(&line, "; %" PRIu64 " error%s, %" PRIu64 " note%s",
		    totals->errors, plural(totals->errors), totals->notes,
		    plural(totals->notes));
	note("%s", buf_cstr(&line));
	buf_free(&line);
}

/* Ends the current file's totals.  file is the next, or NULL. */
static void
file_change(struct checking *c, const char *file)
{
	if (c->several && c->file != NULL)
		totals_say(&c->of_file, c->file);
	c->of_file = (struct totals){ 0 };
	c->file = file;
}

static void
other_check(const struct result *result, void *arg)
{
	struct checking *c = arg;

	checker_add_other(&c->checker, result);
}

static void
entry_check(const struct result *result, void *arg)
{
	struct checking *c = arg;
	const struct checker *checker = &c->checker;

	if (result->file != c->file)
		file_change(c, result->file);
	checker_run(&c->checker, result);
	totals_count(&c->of_file, checker);
	totals_count(&c->of_run, checker);
	c->worst = status_worse(c->worst, checker->status);
	if (c->fix != NULL)
		fix_add(c->fix, checker, result);
	/* No line means that the file as a whole is unusable. */
	if (result->reference.line == 0)
		result_report(result);
	if (c->brief && checker->status == STATUS_OK && checker->notes == 0)
		return;
	if (c->json)
		entry_print_json(checker, result);
	else if (result->reference.line > 0)
		entry_print(c, result);
}

static int
run(const struct call *call)
{
	struct settings *settings = call->settings;
	struct checking c = { .json = settings->json,
		.brief = !settings->verbose &&
		    (settings->problems ||
			(output_is_terminal() && !settings->json)),
		.several = call->count > 1,
		.index = call->store->index,
		.checker.strict = settings->strict };
	struct batch batch = { .kind = INPUTS_BIBLIOGRAPHIES,
		.progress = true,
		.visit = entry_check,
		.visit_other = other_check,
		.arg = &c };
	struct error err;

	for (size_t i = 0; i < settings->ignore.count; i++)
		if (problems_parse(str_from(settings->ignore.items[i]),
			&c.checker.ignore, &err) != STATUS_OK) {
			error_prefix(&err, "--ignore");
			return say_error(&err);
		}
	if (settings->fix &&
	    (c.fix = fix_new(
		 call->args, call->count, settings->encoding, &err)) == NULL)
		return say_error(&err);
	review_enable(
	    &settings->resolver, settings->fix ? REVIEW_FIX : REVIEW_CHECK);
	batch_run(&batch, call);
	file_change(&c, NULL);
	totals_say(&c.of_run, NULL);
	if (c.fix != NULL && !interrupted())
		c.worst = status_worse(c.worst, fix_write(c.fix));
	fix_free(c.fix);
	checker_free(&c.checker);
	return status_exit_code(c.worst);
}

const struct command command_check = {
	.name = "check",
	.arguments = "FILE...",
	.summary = "compare a bibliography with the signed records",
	.examples = "check refs.bib\ncheck paper.pdf\ncheck --fix refs.bib\n"
		    "check --strict --ignore year refs.bib",
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
