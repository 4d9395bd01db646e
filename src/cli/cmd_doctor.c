/* pith doctor: prints each trial as it ends, and then what to change. */

#include "cli/card.h"
#include "cli/command.h"
#include "net/url.h"
#include "resolve/doctor.h"
#include "resolve/routes.h"

/* A paper that the registry is known to have. */
#define SAMPLE_ID "2502.04063"
#define SAMPLE_NUMBER "S7LOMCDFFAOHA62OLKBMD5VKGG"

struct diagnosis {
	bool json;
	const char *last_base;
	bool verified, finds_numbers, lacks_number, catalog_failed;
	enum status worst; /* among the sources */
};

static const char *
outcome_name(const struct trial *trial)
{
	static const char *const names[] = { [TRIAL_VERIFIED] = "verified",
		[TRIAL_ANSWERED] = "answered",
		[TRIAL_SKIPPED] = "skipped" };

	return trial->outcome == TRIAL_FAILED ? status_name(trial->error.status)
					      : names[trial->outcome];
}

static bool
trial_succeeded(const struct trial *trial)
{
	return trial->outcome == TRIAL_VERIFIED ||
	    trial->outcome == TRIAL_ANSWERED;
}

static void
trial_print_json(const struct trial *trial)
{
	struct json_writer *json = row_begin();

	json_put_cstr(json, "source", trial->source);
	json_put_cstr(json, "route", trial->route);
	json_put_bool(json, "confirmed", trial->confirmed);
	json_put_cstr(json, "outcome", outcome_name(trial));
	json_put_str(json, "url", trial->url.len > 0 ? trial->url : STR_NONE);
	json_put_cstr(json, "detail", trial->error.text);
	row_close();
}

static void
trial_print(struct diagnosis *diagnosis, const struct trial *trial)
{
	struct buf base = { 0 };

	url_add_public(&base, trial->base);
	if (trial->base.ptr != diagnosis->last_base) {
		output_style(STYLE_BOLD);
		output_printf("%s %s", trial->source, buf_cstr(&base));
		output_style(STYLE_PLAIN);
		card_end();
	}
	diagnosis->last_base = trial->base.ptr;
	output_style(trial_succeeded(trial)              ? STYLE_GOOD
		: trial->error.status > STATUS_NOT_FOUND ? STYLE_BAD
							 : STYLE_DIM);
	buf_printf(&out, "  %-14s", outcome_name(trial));
	output_style(STYLE_PLAIN);
	output_printf("%s", trial->route);
	if (!trial->is_catalog)
		output_printf(
		    " (%s route)", trial->confirmed ? "confirmed" : "inferred");
	if (trial->url.len > base.len)
		output_printf(" %.*s", STR_ARG(str_skip(trial->url, base.len)));
	buf_printf(&out, "\n  %-14s", "");
	output_printf("%s", trial->error.text);
	card_end();
	buf_free(&base);
}

static void
trial_note(const struct trial *trial, void *arg)
{
	struct diagnosis *d = arg;
	enum status status = trial->error.status;

	if (trial->is_catalog) {
		d->catalog_failed |= status > STATUS_NOT_FOUND;
	} else {
		d->verified |= trial->outcome == TRIAL_VERIFIED;
		d->finds_numbers |= trial_succeeded(trial) && !trial->by_number;
		d->lacks_number |=
		    trial->outcome == TRIAL_SKIPPED && trial->by_number;
		if (failure_outranks(status, d->worst))
			d->worst = status;
	}
	if (d->json)
		trial_print_json(trial);
	else
		trial_print(d, trial);
	output_flush();
}

/* Appends those of the ways to a number that are not in use yet. */
static void
ways_add(struct buf *to, const struct call *call)
{
	buf_add_cstr(to, "give full numbers");
	if (call->settings->resolver.sources.arxiv == NULL)
		buf_add_cstr(to, ", or turn --arxiv on");
	if (!index_is_loaded(call->store->index))
		buf_add_cstr(to, ", or run 'pith index'");
	buf_add_byte(to, '.');
}

static void
advice_add(struct buf *to, const struct diagnosis *d, const struct call *call)
{
	if (d->verified && d->finds_numbers) {
		buf_printf(to, "Aliases resolve from here%s",
		    d->catalog_failed ? "." : "; nothing needs to change.");
	} else if (d->verified) {
		buf_add_cstr(to,
		    "Full numbers resolve, but no route leads to one from an alias: ");
		ways_add(to, call);
	} else if (d->worst == STATUS_REJECTED) {
		buf_add_cstr(to,
		    "Documents arrive, but none verifies: see the reasons above, and try another --mirror.");
	} else if (d->worst == STATUS_NETWORK) {
		buf_add_cstr(to,
		    "No source could be asked: check the network, any proxy, --registry and --cacert, or add a --mirror.");
	} else if (d->lacks_number) {
		buf_add_cstr(to, "Its number could not be found: ");
		ways_add(to, call);
	} else {
		buf_add_cstr(to,
		    "No source has this paper: try 'pith doctor' with a full number that exists, or check --registry.");
	}
	if (d->catalog_failed)
		buf_add_cstr(to,
		    " A catalog failed, so some titles and publishers' DOIs may not resolve: try later, or turn it off.");
}

static int
examine(const struct call *call, const struct alias *alias,
    const struct lookup *lookup)
{
	struct diagnosis diagnosis = { .json = call->settings->json,
		.worst = STATUS_NOT_FOUND };
	struct doctor doctor = { &call->settings->resolver, alias, lookup,
		&call->settings->keys, "", trial_note, &diagnosis };
	struct buf advice = { 0 };

	if (call->count == 0)
		memcpy(doctor.number, SAMPLE_NUMBER, NUMBER_SIZE);
	/* With an index, the number that it computes is a route too. */
	diagnosis.finds_numbers = index_is_loaded(call->store->index) &&
	    lookup_has_computed(lookup, alias);
	if (doctor_run(&doctor))
		advice_add(&advice, &diagnosis, call);
	else
		buf_printf(&advice, "No source can be asked: %s.",
		    call->settings->resolver.sources.offline
			? "leave out --offline, or add a file:// --mirror"
			: "set --registry or --mirror");
	if (diagnosis.json)
		note("%s", buf_cstr(&advice));
	else if (!interrupted())
		buf_printf(&out, "\n%s\n", buf_cstr(&advice));
	buf_free(&advice);
	return diagnosis.verified ? 0 : status_exit_code(diagnosis.worst);
}

static int
run(const struct call *call)
{
	const char *text = call->count > 0 ? call->args[0] : SAMPLE_ID;
	struct lookup lookup = { 0 };
	struct alias alias;
	struct error err;
	int exit_code;

	if (alias_parse(str_from(text), &alias, &err) != STATUS_OK) {
		error_prefix(&err, "%s", text);
		return say_error(&err);
	}
	if (lookup_run(&lookup, call->store, &alias, &err) > STATUS_NOT_CACHED)
		say("warning: %s", err.text);
	exit_code = examine(call, &alias, &lookup);
	lookup_free(&lookup);
	return exit_code;
}

const struct command command_doctor = {
	.name = "doctor",
	.arguments = "[ALIAS]",
	.summary = "try each source, route and catalog, and say what to change",
	.examples = "doctor\ndoctor 2301.13062",
	.most = 1,
	.run = run,
};
